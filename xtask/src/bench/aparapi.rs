//! Sunda's OpenCL kernels beside those of `benches/aparapi`, on the same runtime.

use super::workloads::HARNESS;
use super::{Bench, SECONDS};
use crate::java::{Classes, jars};
use anyhow::{Result, ensure};

const FOLDER: &str = "benches/aparapi";
const WORKLOADS: [&str; 2] = ["Mandelbrot", "NBody"];
/// With these, no run is left to the processor while the runtime builds a kernel.
const OPENCL: [&str; 5] = ["--eager", "--device", "opencl", "--opencl-device", "1"];

pub fn table(bench: &Bench) -> Result<String> {
    let classes = Classes::compile(&["benches/workloads"])?;
    let rewritten = Classes::compile_against(&[&HARNESS[..], &[FOLDER]].concat(), &jars(FOLDER, &[])?)?;
    let mut text =
        format!("{}The runtime is {}.\n\n", super::machine(bench)?, rewritten.plain(&["FirstDevice"])?.printed);
    text += "| Workload | JVM ms | Sunda ms | Aparapi ms | Aparapi has the JVM's bits |\n|---|--:|--:|--:|---|\n";
    for name in WORKLOADS {
        let args = ["Bench", name, SECONDS];
        let [plain, ours, theirs] = bench.best(|| {
            let (run, pipelines) = bench.with_sunda(&classes, &OPENCL, &args)?;
            ensure!(pipelines.iter().any(|pipeline| pipeline["device"] == "opencl"), "{name} did not run on OpenCL");
            Ok([classes.plain(&args)?.timing()?, run.timing()?, rewritten.plain(&args)?.timing()?])
        })?;
        ensure!(plain.1 == ours.1, "the checksum of {name} differs");
        let is_exact = if plain.1 == theirs.1 { "Yes" } else { "No" };
        text += &format!("| {name} | {:.1} | {:.1} | {:.1} | {is_exact} |\n", plain.0, ours.0, theirs.0);
    }
    Ok(text)
}
