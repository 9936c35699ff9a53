//! What the agent, the compiler process and a running kernel agree on. It knows neither the JVM nor LLVM.
#![forbid(unsafe_code)]

mod context;
mod job;
mod options;

pub use context::{Context, ENTRY_SYMBOL, MAX_LANES, column_of};
pub use job::{Compiled, Job, Reply, Tables, Tuning, receive, send};
pub use options::{Device, Isa, MathMode, Options, OptionsError};

/// The hidden subcommand that makes `sunda` serve [`Job`]s on its standard streams.
pub const COMPILER_COMMAND: &str = "compiler";

/// The message of a panic, for a report.
pub fn panic_text(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("an unknown fault").into()
}
