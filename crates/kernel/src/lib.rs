//! What the agent, the compiler process and a running kernel agree on. It knows neither the JVM nor LLVM.
#![forbid(unsafe_code)]

mod capabilities;
mod context;
mod decoded;
pub mod dump;
mod grid;
mod job;
mod options;
mod record;
mod tables;

pub use capabilities::{Capabilities, Memory};
pub use context::{Context, ENTRY_SYMBOL, MAX_LANES, RANDOM_STEP, Service, column_of};
pub use grid::{Grid, HSAIL_ENTRY, HSAIL_TOOLS, IN_PLACE_ITEMS, Launch, Reach, Use, image_layout};
pub use job::{Compiled, Dump, Failure, Job, Reply, Style, Tables, Target, Tuning, receive, send};
pub use options::{
    CachePlace, Capability, Device, Isa, MathMode, OPTIONS_VARIABLE, Options, OptionsError, Owner, Scopes,
};
pub use record::{Directory, MethodNames, Names, Origin, Record};
pub use tables::{FrameLayout, TableBuilder, value_kind};

/// The hidden subcommand that makes `sunda` serve [`Job`]s on its standard streams.
pub const COMPILER_COMMAND: &str = "compiler";
/// The compiler process ends rather than take more time for a job, or more memory, than this.
pub const COMPILER_TIME: std::time::Duration = std::time::Duration::from_secs(30);
pub const COMPILER_BYTES: u64 = 200 << 20;
/// Names a file to which each kernel's forms are appended, from the IR to the assembly.
pub const DUMP_VARIABLE: &str = "SUNDA_DUMP";
/// The folders in which a JVM looks for a library that `-Xrun` names.
pub const LIBRARY_PATH_PROPERTY: &str = "sun.boot.library.path";

/// The message of a panic, for a report.
pub fn panic_text(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("an unknown fault").into()
}
