//! Makes the archive: Sunda, a small Java runtime, the compiled programs, and the hand-written CUDA.

use super::{CASES, Case, benchmarks, conformance};
use crate::java::{beside, compile_into, jdk_tool, root, run, sources};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

const NAME: &str = "sunda-gpu";
const MAX_BYTES: u64 = 45 << 20;
const PROGRAMS: [&str; 7] = ["basics", "deopt", "gc", "hazards", "pipelines", "pitfalls", "resume"];
/// Those that only a GPU's own ways need.
const SPECIAL: [&str; 5] = ["GridBatches", "GridLoops", "GridSums", "GridTiles", "Steps"];

pub fn make() -> Result<()> {
    let staging = tempfile::tempdir()?;
    let (folder, archive) = (staging.path().join(NAME), root().join(format!("target/{NAME}.tar.xz")));
    let mut jlink = Command::new(jdk_tool("jlink"));
    run(jlink
        .args(["--add-modules", "java.base", "--no-header-files", "--no-man-pages", "--output"])
        .arg(folder.join("jdk")))?;
    for program in ["sunda", "sunda-compiler", "sunda-cuda", "sunda-opencl", "libsunda.so", "xtask"] {
        run(Command::new("strip").arg(beside(program)?).arg("-o").arg(folder.join(program)))?;
    }
    fs::copy(root().join("benches/gpu").join(benchmarks::REFERENCE), folder.join(benchmarks::REFERENCE))?;
    add_programs(&folder)?;
    CASES.iter().try_for_each(|case| add_workload(case, &folder))?;

    run(Command::new("tar").env("XZ_OPT", "-T0 -3").arg("-cJf").arg(&archive).arg("-C").arg(staging.path()).arg(NAME))?;
    let bytes = archive.metadata()?.len();
    ensure!(bytes <= MAX_BYTES, "the archive has {bytes} bytes, and the limit is {MAX_BYTES}");
    println!("target/{NAME}.tar.xz has {} MiB. Unpack it on the GPU's host, and run {NAME}/xtask gpu.", bytes >> 20);
    Ok(())
}

fn add_programs(folder: &Path) -> Result<()> {
    let (mut programs, mut list) = (sources(&PROGRAMS.map(|name| format!("tests/programs/{name}")))?, String::new());
    programs.sort();
    programs.extend(SPECIAL.map(|name| root().join(format!("tests/programs/special/{name}.java"))));
    for program in &programs {
        let text = fs::read_to_string(program)?;
        let expected = text
            .lines()
            .next()
            .filter(|line| !line.contains("cpu-only") && !line.contains("not-cuda"))
            .unwrap_or_default();
        let kernels = expected.split(' ').find_map(|word| word.strip_prefix("kernels=")).unwrap_or("0");
        list += &format!("{}\t{kernels}\n", program.file_stem().unwrap_or_default().display());
    }
    fs::write(folder.join(conformance::LIST), list)?;
    programs.push(root().join("tests/programs/Show.java"));
    compile_into(&folder.join(conformance::FOLDER), &programs)
}

/// The sizes are constants, as in the workloads on the processor, so the source is changed.
fn add_workload(case: &Case, folder: &Path) -> Result<()> {
    let (scratch, file) = (tempfile::tempdir()?, format!("{}.java", case.workload));
    let places = ["benches/gpu", "benches/workloads"].map(|place| root().join(place).join(&file));
    let mut text =
        fs::read_to_string(places.iter().find(|place| place.exists()).context("there is no such workload")?)?;
    for (name, value) in case.constants {
        let (before, after) =
            text.split_once(&format!(" {name} = ")).with_context(|| format!("{file} has no {name}"))?;
        text = format!("{before} {name} = {value}{}", after.trim_start_matches(char::is_numeric));
    }
    fs::write(scratch.path().join(&file), text)?;
    let shared = sources(&["benches/gpu/Runs.java", "benches/workloads/Workload.java", "benches/workloads/Data.java"])?;
    compile_into(&folder.join(case.folder()), &[shared, vec![scratch.path().join(file)]].concat())
}
