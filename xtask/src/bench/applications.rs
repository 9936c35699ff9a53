//! Programs and library jobs that were written without Sunda in mind, from start to exit, and a server's latency.

use super::Bench;
use crate::java::{Classes, jars};
use anyhow::{Context, Result, ensure};

const EVERYDAY: [&str; 11] = [
    "GuardedNeighbours",
    "InnerDoubleSum",
    "SortThenOther",
    "ImagePixels",
    "RareText",
    "NearestCentre",
    "MaxByKey",
    "TreeWalk",
    "SmallMargins",
    "BigIntegerBody",
    "Yields",
];
const LIBRARY_JOBS: [&str; 6] = ["ejml.multF32", "ejml.qr", "smile.logit", "smile.gram", "smile.knn", "smile.forest"];
/// Each nest of `Loops` with its number of runs, and then loops on other threads.
const LOOPS: [&str; 19] = [
    "Loops KMeans 930",
    "Loops Blur 290",
    "Loops Mandelbrot 180",
    "Loops Bodies 450",
    "Loops Product 130",
    "Loops Jacobi 430",
    "Loops Gemm 270",
    "Loops Options 1100",
    "Loops Atax 1600",
    "Loops Covariance 100",
    "Loops Floyd 64",
    "Loops Lu 520",
    "Loops Sparse 7200",
    "Loops Fft 3200",
    "Loops Sor 2000",
    "ChunkPerCore",
    "NotAStream loop",
    "NotAStream chunks",
    "NotAStream blocks",
];
const LOOP_JOBS: [&str; 3] = ["math3.kmeans", "math3.corr", "ojalgo.solve"];
/// The elements of one request: too few for any kernel, and enough to be sampled by the agent.
const REQUESTS: [&str; 2] = ["500", "8000"];
/// Each round of the server has so many pairs of runs, of so many seconds.
const PAIRS: usize = 7;
const SERVING: &str = "2";

pub fn table(bench: &Bench) -> Result<String> {
    compare(bench, &Classes::compile(&["benches/everyday"])?, &EVERYDAY, &LIBRARY_JOBS)
}

pub fn loops(bench: &Bench) -> Result<String> {
    compare(bench, &Classes::compile(&["benches/loops", "benches/everyday"])?, &LOOPS, &LOOP_JOBS)
}

/// Each program is a class with its arguments.
fn compare(bench: &Bench, classes: &Classes, programs: &[&str], jobs: &[&str]) -> Result<String> {
    let libraries = Classes::compile_against(&["benches/libraries"], &jars("benches/libraries", &[])?)?;
    let programs = programs.iter().map(|&name| (name, classes, Vec::from_iter(name.split(' '))));
    let jobs = jobs.iter().map(|&name| (name, &libraries, vec!["Library", name]));
    let mut text = super::machine(bench)?;
    text += "\n| Program | JVM s | Sunda s | Gain | Won s | The report's estimate |\n|---|--:|--:|--:|--:|--:|\n";
    for (name, classes, args) in programs.chain(jobs) {
        let round = || {
            let plain = classes.plain(&args)?;
            let (ours, report) = bench.with_report(classes, &[], &args)?;
            ensure!(plain.printed == ours.printed, "the output of {name} differs");
            let estimate = report["won_seconds"].as_f64().context("the report has no estimate")?;
            Ok([(plain.time.as_secs_f64(), 0.0), (ours.time.as_secs_f64(), estimate)])
        };
        let [(plain, _), (ours, estimate)] = bench.best(round)?;
        text += &format!(
            "| {name} | {plain:.2} | {ours:.2} | **{:.2}** | {:.2} | {estimate:.2} |\n",
            plain / ours,
            plain - ours
        );
    }
    Ok(text)
}

pub fn latency(bench: &Bench) -> Result<String> {
    let classes = Classes::compile(&["benches/programs"])?;
    let mut text =
        String::from("| Elements | Latency | JVM µs | Sunda µs | Ratio | Target |\n|--:|---|--:|--:|--:|--:|\n");
    for elements in REQUESTS {
        let args = ["Latency", elements, SERVING];
        let mut pairs = Vec::new();
        for _ in 0..PAIRS * bench.rounds {
            // A report would time every stream.
            let runs = [classes.plain(&args)?, classes.with_options(&["--cache", "off"], &args)?];
            let [plain, ours] =
                runs.map(|run| run.printed.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>());
            pairs.push([plain?, ours?]);
        }
        for (index, what) in ["Median", "99th percentile"].into_iter().enumerate() {
            let [plain, ours] = [0, 1].map(|side| super::median(pairs.iter().map(|pair| pair[side][index]).collect()));
            text += &format!("| {elements} | {what} | {plain:.1} | {ours:.1} | {:.2} | 1.05 |\n", ours / plain);
        }
    }
    Ok(text)
}
