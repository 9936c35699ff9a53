//! What the compiler and the runtime agree on about a kernel: the job that asks for it, its calling conventions, and
//! its tables. It knows neither the JVM nor any device.
#![forbid(unsafe_code)]

mod budget;
mod capabilities;
mod context;
mod grid;
mod isa;
mod job;
mod reach;
mod value_kind;

pub use budget::{Budget, DOUBTFUL, EXCELLENT, PROMISING, Permit};
pub use capabilities::{Capabilities, Memory};
pub use context::{Context, ENTRY_SYMBOL, MAX_LANES, RANDOM_STEP, Service, column_of};
pub use grid::{ArrayHeader, Grid, IN_PLACE_ITEMS, Launch, WARP, image_layout};
pub use isa::Isa;
pub use job::{Compiled, Dump, Job, LoopLanes, MathMode, Reply, Style, Tables, Tuning};
pub use reach::{Reach, Term, Use};
pub use value_kind::value_kind;
