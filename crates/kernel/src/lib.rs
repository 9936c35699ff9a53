//! What the agent, the compiler process and a running kernel agree on. It knows neither the JVM nor LLVM.
#![forbid(unsafe_code)]

mod context;
mod job;
mod options;

pub use context::{Context, ENTRY_SYMBOL, MAX_LANES};
pub use job::{Compiled, Job, Reply, Tables, Tuning, receive, send};
pub use options::{Device, Isa, MathMode, Options, OptionsError};

/// The hidden subcommand that makes `sunda` serve [`Job`]s on its standard streams.
pub const COMPILER_COMMAND: &str = "compiler";
