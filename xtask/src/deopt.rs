//! What it costs to give up, to reach a safepoint, and to run a program whose elements all give up.

use crate::java::Classes;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::time::Duration;

pub fn run(rounds: usize) -> Result<()> {
    let classes = Classes::compile(&["benches/deopt", "tests/programs/Show.java", "tests/programs/deopt/Storm.java"])?;
    let has = |pipelines: &[Value], field| pipelines.iter().all(|pipeline| pipeline[field].as_u64() > Some(0));

    let (run, pipelines) = classes.with_sunda(&["--eager"], &["GiveUp"])?;
    ensure!(has(&pipelines, "deopts") && has(&pipelines, "kernel_elements"), "GiveUp measured nothing: {pipelines:?}");
    let micros = run.printed.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    println!(
        "an element that gives up: {:.2} µs; one that also goes back into its loop: {:.2} µs",
        micros[0], micros[1]
    );

    let args = ["-Xlog:safepoint", "Safepoints"];
    let (plain, (ours, pipelines)) = (classes.plain(&args)?, classes.with_sunda(&["--eager"], &args)?);
    ensure!(has(&pipelines, "kernel_elements"), "Safepoints ran no kernel: {pipelines:?}");
    let [plain, ours] = [time_to_safepoint(&plain.printed)?, time_to_safepoint(&ours.printed)?];
    println!("time to reach a safepoint, 99th percentile: {ours:.0?} in a kernel, {plain:.0?} in Java");

    let mut best = [Duration::MAX; 2];
    for _ in 0..rounds {
        best = [best[0].min(classes.plain(&["Storm"])?.time), best[1].min(classes.with_sunda(&[], &["Storm"])?.0.time)];
    }
    println!(
        "Storm, start to exit: {:.0?} with Sunda, {:.2} times the JVM's",
        best[1],
        best[1].div_duration_f64(best[0])
    );
    Ok(())
}

fn time_to_safepoint(log: &str) -> Result<Duration> {
    let nanos = |line: &str| line.split_once("Reaching safepoint: ")?.1.split(' ').next()?.parse().ok();
    let mut times: Vec<u64> = log.lines().filter_map(nanos).collect();
    times.sort_unstable();
    times.get(times.len() * 99 / 100).copied().map(Duration::from_nanos).context("the JVM logged no safepoint")
}
