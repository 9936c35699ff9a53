//! The test programs on CUDA, and on OpenCL if the host has that, against the plain JVM.

use crate::java::{Classes, beside};
use anyhow::{Result, ensure};
use serde_json::Value;

/// Each line is a class, and after a tab the least number of its pipelines that must run on the device.
pub const LIST: &str = "programs.tsv";
pub const FOLDER: &str = "classes/programs";

/// Gives the number of failures.
pub fn run() -> Result<usize> {
    let (classes, mut failures) = (Classes::bundled(FOLDER)?, 0);
    let has_opencl = classes.with_sunda(&["--device", "opencl"], &["-version"]).is_ok();
    let list = std::fs::read_to_string(beside(LIST)?)?;
    for device in ["cuda"].into_iter().chain(has_opencl.then_some("opencl")) {
        for (class, kernels) in list.lines().filter_map(|line| line.split_once('\t')) {
            let outcome = check(&classes, class, kernels.parse()?, device);
            failures += usize::from(outcome.is_err());
            println!("{class} on {device}: {}", outcome.map_or_else(|error| error.to_string(), |()| "ok".into()));
        }
    }
    Ok(failures)
}

fn check(classes: &Classes, class: &str, kernels: usize, device: &str) -> Result<()> {
    let args = ["-XX:-OmitStackTraceInFastThrow", class];
    let (plain, (ours, pipelines)) =
        (classes.plain(&args)?, classes.with_sunda(&["--eager", "--device", device], &args)?);
    let difference = plain.printed.lines().zip(ours.printed.lines()).find(|(plain, ours)| plain != ours);
    ensure!(plain.printed == ours.printed, "the output differs: {difference:?}");
    let reasons: Vec<&str> = pipelines.iter().filter_map(|pipeline| pipeline["gpu_reason"].as_str()).collect();
    let on_device = pipelines.iter().filter(|pipeline: &&Value| pipeline["device"] == device).count();
    let has_fault = reasons.iter().any(|reason| reason.contains("driver") || reason.contains("failed"));
    ensure!(on_device >= kernels && !has_fault, "{on_device} of {kernels} pipelines ran on the GPU: {reasons:?}");
    Ok(())
}
