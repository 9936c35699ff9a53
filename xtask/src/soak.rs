//! Runs kernels for a long time among allocations, collections and classes that are unloaded.

use crate::java::Classes;
use anyhow::{Context, Result, ensure};

/// The heap has a fixed size, and the C library gives back what is free, so that growth is native memory in use.
const FLAGS: [&str; 4] = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:TrimNativeHeapInterval=2000"];
/// In KiB, from the second quarter of the run to the last, beyond the JVM's pools for code and classes.
const MAX_GROWTH: i64 = 2048;

pub fn run(minutes: f64) -> Result<()> {
    let classes = Classes::compile(&["benches/soak"])?;
    // A report keeps what it knows of unloaded pipelines, so only this first run has one.
    let (_, pipelines) = classes.with_sunda(&["--eager"], &[&FLAGS[..], &["Soak", "1"]].concat())?;
    ensure!(pipelines.iter().all(|pipeline| pipeline["device"] == "cpu"), "it ran in Java: {pipelines:?}");

    let seconds = format!("{:.0}", 60.0 * minutes);
    let printed = classes.with_options(&["--eager"], &[&FLAGS[..], &["Soak", &seconds]].concat())?.printed;
    let numbers = |line: &str| line.split(' ').map(str::parse).collect::<Result<Vec<i64>, _>>();
    let rounds: Vec<Vec<i64>> = printed.lines().map(numbers).collect::<Result<_, _>>()?;
    ensure!(rounds.iter().all(|round| round[0] == 0), "some elements came out wrong");
    let quarter = Some(rounds.len() / 4).filter(|&rounds| rounds > 0).context("the run was too short")?;
    let [memory, pools] = [1, 2].map(|column| {
        let mut all = Vec::from_iter(rounds.iter().map(|round| round[column]));
        Vec::from_iter(all.chunks_exact_mut(quarter).take(4).map(|part| *part.select_nth_unstable(quarter / 2).1))
    });
    println!("{} class loaders came and went, with no wrong value.", rounds.len());
    println!("KiB in each quarter: {memory:?}, of which the JIT's code and the classes have {pools:?}");
    ensure!(memory[3] - memory[1] - (pools[3] - pools[1]).max(0) <= MAX_GROWTH, "memory has grown");
    Ok(())
}
