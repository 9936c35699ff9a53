//! Chores. `./x` builds the project and then calls this.

mod demo;
mod deopt;
mod java;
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
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Demo => demo::run(),
        Chore::Bench { names, rounds, options } => {
            let (deopt, workloads): (Vec<_>, Vec<_>) = names.iter().cloned().partition(|name| name == "deopt");
            if names.is_empty() || !workloads.is_empty() {
                workloads::run(&workloads, rounds, &options)?;
            }
            if names.is_empty() || !deopt.is_empty() { deopt::run(rounds) } else { Ok(()) }
        }
    }
}
