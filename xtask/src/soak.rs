//! Runs kernels for a long time among allocations, collections and classes that are unloaded.

use crate::java::Classes;
use anyhow::{Context, Result, ensure};

/// The heap has a fixed size, and the C library gives back what is free, so that growth is native memory in use.
const FLAGS: [&str; 4] = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:TrimNativeHeapInterval=2000"];
/// In KiB, from the second quarter of the run to the last.
const MAX_GROWTH: i64 = 2048;

pub fn run(minutes: f64) -> Result<()> {
    let classes = Classes::compile(&["benches/soak"])?;
    // A report keeps what it knows of unloaded pipelines, so only this first run has one.
    let (_, pipelines) = classes.with_sunda(&["--eager"], &[&FLAGS[..], &["Soak", "1"]].concat())?;
    ensure!(pipelines.iter().all(|pipeline| pipeline["device"] == "cpu"), "it ran in Java: {pipelines:?}");

    let seconds = format!("{:.0}", 60.0 * minutes);
    let printed = classes.with_options(&["--eager"], &[&FLAGS[..], &["Soak", &seconds]].concat())?.printed;
    let rounds: Vec<(&str, &str)> = printed.lines().filter_map(|line| line.split_once(' ')).collect();
    ensure!(rounds.iter().all(|(wrong, _)| *wrong == "0"), "some elements came out wrong");
    let mut memory: Vec<i64> = rounds.iter().map(|(_, kib)| kib.parse()).collect::<Result<_, _>>()?;
    let quarter = Some(memory.len() / 4).filter(|&rounds| rounds > 0).context("the run was too short")?;
    let medians: Vec<i64> =
        memory.chunks_exact_mut(quarter).take(4).map(|part| *part.select_nth_unstable(quarter / 2).1).collect();
    println!(
        "{} class loaders came and went, with no wrong value. KiB of memory in each quarter: {medians:?}",
        rounds.len()
    );
    ensure!(medians[3] - medians[1] <= MAX_GROWTH, "memory has grown");
    Ok(())
}
