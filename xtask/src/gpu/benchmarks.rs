//! The plain JVM, the processor's lanes, CUDA with its copies, and hand-written CUDA.

use super::Case;
use crate::java::{self, Classes, Run, beside};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;

pub const REFERENCE: &str = "reference.cu";
/// Each JVM runs a workload so often, but starts no run after so many seconds.
const LIMITS: [&str; 2] = ["30", "15"];

/// Gives the number of failures.
pub fn run<'a>(cases: impl Iterator<Item = &'a Case>) -> Result<usize> {
    let (mut cases, reference, mut failures) = (cases.peekable(), beside("reference")?, 0);
    if cases.peek().is_none() {
        return Ok(0);
    }
    let mut nvcc = Command::new("nvcc");
    let built =
        java::run(nvcc.args(["-O3", "-fmad=false", "-arch=native", "-o"]).arg(&reference).arg(beside(REFERENCE)?));
    let reference =
        built.inspect_err(|error| println!("There is no hand-written CUDA: {error:#}")).ok().map(|_| &*reference);
    println!(
        "{:18}{:>10}{:>10}{:>10}{:>10}{:>10}{:>10}{:>15}",
        "milliseconds", "JVM", "cpu", "cuda", "kernel", "by hand", "JVM/cuda", "kernel/by hand"
    );
    for case in cases {
        let name = format!("{} {}", case.workload, case.size);
        match measure(case, reference) {
            Ok([jvm, cpu, cuda, kernel, hand]) => {
                println!(
                    "{name:18}{jvm:10.2}{cpu:10.2}{cuda:10.2}{kernel:10.2}{hand:10.2}{:10.2}{:15.2}",
                    jvm / cuda,
                    kernel / hand
                );
            }
            Err(error) => {
                failures += 1;
                println!("{name}: {error:#}");
            }
        }
    }
    Ok(failures)
}

fn measure(case: &Case, reference: Option<&Path>) -> Result<[f64; 5]> {
    let (classes, args) = (Classes::bundled(&case.folder())?, ["Runs", case.workload, LIMITS[0], LIMITS[1]]);
    let (jvm, checksum) = classes.plain(&args)?.timing()?;
    let millis = |run: &Run| {
        let (millis, ours) = run.timing()?;
        ensure!(ours == checksum, "the checksum {ours} is not the JVM's, {checksum}");
        Ok(millis)
    };
    let on_gpu = |args: &[&str]| {
        let (run, pipelines) = classes.with_sunda(&["--eager", "--device", "cuda"], args)?;
        ensure!(pipelines.iter().all(|pipeline| pipeline["device"] == "cuda"), "it left the GPU: {pipelines:?}");
        Ok((run, pipelines.iter().filter_map(|pipeline| pipeline["gpu_seconds"].as_f64()).sum::<f64>()))
    };
    let cpu = millis(&classes.with_sunda(&["--eager", "--device", "cpu"], &args)?.0)?;
    // The first run also sets the device up, so its time in the kernel is taken off.
    let ((cuda, in_all), (_, in_first)) = (on_gpu(&args)?, on_gpu(&["Runs", case.workload, "1", "0"])?);
    let runs: f64 = cuda.printed.split_whitespace().last().context("no runs")?.parse()?;
    let sizes = case.constants.iter().map(|(_, value)| value.to_string());
    let by_hand = reference.map(|program| millis(&java::run(Command::new(program).arg(case.workload).args(sizes))?));
    Ok([jvm, cpu, millis(&cuda)?, 1000.0 * (in_all - in_first) / (runs - 1.0), by_hand.unwrap_or(Ok(f64::NAN))?])
}
