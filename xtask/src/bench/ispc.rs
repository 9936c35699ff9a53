//! The workloads that `benches/ispc` has, written by hand.

use crate::java::{root, run};
use anyhow::Result;
use std::process::Command;
use tempfile::TempDir;

const SECONDS: &str = "0.5";

/// One program for each gang width that is worth trying.
pub struct Ispc {
    folder: TempDir,
    targets: [&'static str; 2],
}

impl Ispc {
    /// For the widest instructions that the processor has, or for AVX2.
    pub fn build(is_for_avx2: bool) -> Result<Ispc> {
        let is_wide = !is_for_avx2 && std::fs::read_to_string("/proc/cpuinfo")?.contains("avx512dq");
        let targets = if is_wide { ["avx512skx-i32x16", "avx512skx-i16x32"] } else { ["avx2-i32x8", "avx2-i32x16"] };
        let (folder, sources) = (tempfile::tempdir()?, root().join("benches/ispc"));
        for target in targets {
            let ispc = [
                "-O3",
                "--pic",
                "--opt=disable-fma",
                "--woff",
                "-o",
                "kernels.o",
                "-h",
                "kernels.h",
                &format!("--target={target}"),
            ];
            run(Command::new("ispc").args(ispc).arg(sources.join("kernels.ispc")).current_dir(&folder))?;
            let gcc = ["-O2", "-fopenmp", "-I.", "kernels.o", "-lm", "-o", target];
            run(Command::new("gcc").arg(sources.join("main.c")).args(gcc).current_dir(&folder))?;
        }
        Ok(Ispc { folder, targets })
    }

    /// Those of the better width, if there is such a workload.
    pub fn millis(&self, workload: &str) -> Option<f64> {
        let time =
            |target| run(Command::new(self.folder.path().join(target)).args([workload, SECONDS])).ok()?.timing().ok();
        self.targets.into_iter().filter_map(time).map(|(millis, _)| millis).reduce(f64::min)
    }
}
