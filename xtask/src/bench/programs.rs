//! Whole programs: a library, a single stream, and what Sunda adds to a JVM's start and to its memory.

use super::{Bench, median, workloads};
use crate::java::{Classes, Run};
use anyhow::{Result, ensure};

/// A heap of a fixed size, so that its growth does not hide Sunda's.
const FIXED_HEAP: [&str; 3] = ["-Xms400m", "-Xmx400m", "-XX:+AlwaysPreTouch"];
/// Starts are short, so each round has this many pairs, and the median of their differences counts.
const STARTS: usize = 40;
/// As many as a usual kernel has.
const STATEMENTS: usize = 10;

fn millis(run: Run) -> (f64, String) {
    (1000.0 * run.time.as_secs_f64(), run.printed)
}

/// What `Footprint` printed, in MiB.
fn peaks(printed: &str) -> Result<Vec<f64>> {
    printed.lines().map(|line| Ok(line.parse::<f64>()? / 1024.0)).collect()
}

pub fn table(bench: &Bench) -> Result<String> {
    let (classes, mut text) =
        (Classes::compile(&["benches/programs"])?, String::from("| What | Measured | Target |\n|---|---|---|\n"));
    let gain = workloads::ejml(bench)?;
    text += &format!("| EJML's three threaded dense products at 600 x 600, together | {gain:.1}x | 1.5x |\n");

    let [plain, ours] =
        bench.best(|| Ok([classes.plain(&["Once"])?, bench.with_sunda(&classes, &[], &["Once"])?.0].map(millis)))?;
    ensure!(plain.1 == ours.1, "the output of Once differs");
    let (seconds, gain) = (plain.0 / 1000.0, plain.0 / ours.0);
    text += &format!(
        "| One stream of {seconds:.1} s, run once with an empty cache, from start to exit | {gain:.1}x | 3x |\n"
    );

    for (kind, what) in [("none", "no stream"), ("sequential", "only a sequential stream")] {
        let args = ["Footprint", kind];
        let (mut delays, mut growths) = (Vec::new(), Vec::new());
        for _ in 0..STARTS * bench.rounds {
            let [plain, ours] = [classes.plain(&args)?, classes.with_options(&[], &args)?].map(millis);
            delays.push(ours.0 - plain.0);
            growths.push(peaks(&ours.1)?[0] - peaks(&plain.1)?[0]);
        }
        let [later, more] = [delays, growths].map(median);
        text += &format!(
            "| A program with {what}: added time; added memory | {later:.1} ms; {more:.1} MiB | 10 ms; 5 MiB |\n"
        );
    }

    let (mut growths, mut compiler) = (Vec::new(), 0.0);
    for elements in ["2000000", "20000000"] {
        let args = [&FIXED_HEAP[..], &["Footprint", elements]].concat();
        let (plain, (ours, pipelines)) = (classes.plain(&args)?, bench.with_sunda(&classes, &[], &args)?);
        ensure!(pipelines.iter().any(|pipeline| pipeline["device"] == "cpu"), "Footprint ran no kernel: {pipelines:?}");
        let ours = peaks(&ours.printed)?;
        growths.push(format!("{:.0} MiB", ours[0] - peaks(&plain.printed)?[0]));
        compiler = ours[1..].iter().copied().fold(compiler, f64::max);
    }
    text += &format!(
        "| The JVM's added peak memory with kernels; at ten times the input | {} | 64 MiB |\n",
        growths.join("; ")
    );
    text += &format!("| The compiler's peak memory meanwhile | {compiler:.0} MiB | 200 MiB |\n");
    let [small, large] = [compile_time(bench, STATEMENTS)?, compile_time(bench, 10 * STATEMENTS)?];
    let what = format!("Time to compile a body of {STATEMENTS} loops and branches; one of ten times as many");
    Ok(text + &format!("| {what} | {small:.0} ms; {large:.0} ms | About linear |\n"))
}

/// In milliseconds, with the front end's share.
fn compile_time(bench: &Bench, statements: usize) -> Result<f64> {
    let statement = |n: usize| match n % 2 {
        0 => format!("for (int k = 0; k < rounds; k++) x = x * 0.5 + data[k + {n}];\n"),
        _ => format!("if (x > {n}) out[i] += data[i + {n}] / x; else x += Math.sqrt(x + {n});\n"),
    };
    let (body, folder) = (String::from_iter((0..statements).map(statement)), tempfile::tempdir()?);
    let source = folder.path().join("Large.java");
    std::fs::write(&source, include_str!("../../../benches/Large.java.in").replace("BODY", &body))?;
    let classes = Classes::compile(&[&source.to_string_lossy()])?;
    let [(millis, ())] = bench.best(|| {
        let (run, pipelines) = bench.with_sunda(&classes, &["--eager"], &["Large"])?;
        ensure!(pipelines[0]["device"] == "cpu", "{statements} statements ran in Java: {pipelines:?}");
        Ok([(run.printed.trim().parse()?, ())])
    })?;
    Ok(millis)
}
