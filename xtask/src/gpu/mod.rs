//! The archive that tries Sunda on a GPU's host, and what runs there. This program travels in it, as `xtask`.

mod benchmarks;
pub mod bundle;
mod conformance;

use anyhow::{Result, ensure};

/// A workload at one size.
struct Case {
    workload: &'static str,
    size: &'static str,
    /// The constants that its source then has, by name.
    constants: &'static [(&'static str, u32)],
}

const CASES: [Case; 12] = [
    Case { workload: "NBody", size: "tiny", constants: &[("N", 300)] },
    Case { workload: "Mandelbrot", size: "tiny", constants: &[("width", 96), ("height", 64), ("limit", 256)] },
    Case { workload: "MatMul", size: "tiny", constants: &[("N", 50)] },
    Case { workload: "Steps", size: "tiny", constants: &[("N", 70), ("STEPS", 20)] },
    Case { workload: "NBody", size: "usual", constants: &[("N", 6144)] },
    Case { workload: "Mandelbrot", size: "usual", constants: &[("width", 1024), ("height", 768), ("limit", 256)] },
    Case { workload: "MatMul", size: "usual", constants: &[("N", 500)] },
    Case { workload: "Steps", size: "usual", constants: &[("N", 512), ("STEPS", 100)] },
    Case { workload: "NBody", size: "large", constants: &[("N", 131_072)] },
    Case { workload: "Mandelbrot", size: "large", constants: &[("width", 8192), ("height", 8192), ("limit", 1000)] },
    Case { workload: "MatMul", size: "large", constants: &[("N", 4096)] },
    Case { workload: "Steps", size: "large", constants: &[("N", 4096), ("STEPS", 1000)] },
];

impl Case {
    /// Within the bundle.
    fn folder(&self) -> String {
        format!("classes/{}-{}", self.workload, self.size)
    }
}

/// In an unpacked bundle. `parts` are `check` and sizes.
pub fn run(parts: &[String]) -> Result<()> {
    let (mut failures, wants) = (0, |part: &str| parts.iter().any(|wanted| wanted == part));
    if wants("check") {
        failures += conformance::run()?;
    }
    failures += benchmarks::run(CASES.iter().filter(|case| wants(case.size)))?;
    ensure!(failures == 0, "{failures} failed");
    Ok(())
}
