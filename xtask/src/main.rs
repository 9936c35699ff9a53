//! Chores. `./x` builds the project and then calls this.

mod bench;
mod demo;
mod dist;
mod fuzz;
mod gpu;
mod java;
mod math;
mod soak;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Chore {
    /// Runs the example with and without Sunda
    Demo,
    /// Packs the archives and the jar for users, from builds that `./x dist` has linked for it
    Dist,
    /// Times workloads and programs with and without Sunda
    Bench(bench::Bench),
    /// Looks for differences from the plain JVM, or from the IR's interpreter
    Fuzz(fuzz::Fuzz),
    /// Runs kernels among collections and class unloading, and watches the JVM's native memory
    Soak {
        #[arg(default_value_t = 20.0)]
        minutes: f64,
    },
    /// Compares the bits of Math in kernels with the JVM's
    Math {
        /// Millions of operands for each function
        #[arg(default_value_t = 1000)]
        millions: u32,
    },
    /// Packs what a GPU's host needs to check and time Sunda
    GpuBundle,
    /// In that bundle: runs the conformance programs, and the benchmarks at some sizes
    Gpu {
        #[arg(value_parser = ["check", "tiny", "usual", "large"], default_values = ["check", "usual", "large"])]
        parts: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Demo => demo::run(),
        Chore::Dist => dist::make(),
        Chore::Math { millions } => math::run(millions),
        Chore::Fuzz(fuzz) => fuzz.run(),
        Chore::Soak { minutes } => soak::run(minutes),
        Chore::GpuBundle => gpu::bundle::make(),
        Chore::Gpu { parts } => gpu::run(&parts),
        Chore::Bench(bench) => bench.run(),
    }
}
