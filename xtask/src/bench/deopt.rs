//! What it costs to give up, to reach a safepoint, and to run a program whose elements all give up.

use super::Bench;
use crate::java::Classes;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::time::Duration;

pub fn table(bench: &Bench) -> Result<String> {
    let classes = Classes::compile(&["benches/deopt", "tests/programs/Show.java", "tests/programs/deopt/Storm.java"])?;
    let has = |pipelines: &[Value], field| pipelines.iter().all(|pipeline| pipeline[field].as_u64() > Some(0));

    let (run, pipelines) = classes.with_sunda(&["--eager"], &["GiveUp"])?;
    ensure!(has(&pipelines, "deopts") && has(&pipelines, "kernel_elements"), "GiveUp measured nothing: {pipelines:?}");
    let micros = run.printed.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let mut text = String::from("| What | Measured | Target |\n|---|---|---|\n");
    text += &format!("| An element that gives up and is finished | {:.1} µs | 10 µs |\n", micros[0]);
    text += &format!("| One that also goes back into its loop | {:.1} µs | |\n", micros[1]);

    let args = ["-Xlog:safepoint", "Safepoints"];
    let (plain, (ours, pipelines)) = (classes.plain(&args)?, classes.with_sunda(&["--eager"], &args)?);
    ensure!(has(&pipelines, "kernel_elements"), "Safepoints ran no kernel: {pipelines:?}");
    let [plain, ours] =
        [time_to_safepoint(&plain.printed)?, time_to_safepoint(&ours.printed)?].map(|time| time.as_micros());
    text += &format!(
        "| Time to reach a safepoint, 99th percentile: in a kernel; in Java | {ours} µs; {plain} µs | 1 ms |\n"
    );

    let both = || Ok([classes.plain(&["Storm"])?, bench.with_sunda(&classes, &[], &["Storm"])?.0]);
    let [(plain, ()), (ours, ())] = bench.best(|| both().map(|runs| runs.map(|run| (run.time.as_secs_f64(), ()))))?;
    let what = "`Storm`, whose rare path becomes its only one: time from start to exit, over the JVM's";
    Ok(text + &format!("| {what} | {:.2} | 1.2 |\n", ours / plain))
}

fn time_to_safepoint(log: &str) -> Result<Duration> {
    let nanos = |line: &str| line.split_once("Reaching safepoint: ")?.1.split(' ').next()?.parse().ok();
    let mut times: Vec<u64> = log.lines().filter_map(nanos).collect();
    times.sort_unstable();
    times.get(times.len() * 99 / 100).copied().map(Duration::from_nanos).context("the JVM logged no safepoint")
}
