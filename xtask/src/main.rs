//! Chores. `./x` builds the project and then calls this.

mod demo;
mod deopt;
mod gpu;
mod java;
mod math;
mod workloads;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Chore {
    /// Runs the example with and without Sunda
    Demo,
    /// Times workloads with and without Sunda
    Bench {
        /// Workloads, or `deopt` for the costs of giving up and of safepoints; by default all
        names: Vec<String>,
        /// Each JVM is run this often, in turns, and its best time counts
        #[arg(long, default_value_t = 3)]
        rounds: usize,
        /// Options for `sunda run`
        #[arg(last = true)]
        options: Vec<String>,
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
        Chore::Math { millions } => math::run(millions),
        Chore::GpuBundle => gpu::bundle::make(),
        Chore::Gpu { parts } => gpu::run(&parts),
        Chore::Bench { names, rounds, options } => {
            let (deopt, workloads): (Vec<_>, Vec<_>) = names.iter().cloned().partition(|name| name == "deopt");
            if names.is_empty() || !workloads.is_empty() {
                workloads::run(&workloads, rounds, &options)?;
            }
            if names.is_empty() || !deopt.is_empty() { deopt::run(rounds) } else { Ok(()) }
        }
    }
}
