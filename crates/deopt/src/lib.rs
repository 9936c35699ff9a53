//! How an element that gave up is described, on every device: its [`Frame`], the [`OopMap`] that finds the
//! references in it, and the [`DebugInfo`] that turns it back into Java frames. `docs/deoptimization.md` gives the
//! three formats. The crate knows neither the JVM nor any code generator.
#![forbid(unsafe_code)]

mod check;
mod debug_info;
mod frame;
mod oop_map;
mod stream;

pub use check::{Mismatch, Stored, TableChecker};
pub use debug_info::{DebugInfo, Deopt, ObjectInfo, ScopeInfo, Source, ValueKind};
pub use frame::{Frame, FrameShape, Location, Word};
pub use oop_map::OopMap;
pub use stream::{Reader, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the data is cut short")]
    Cut,
    #[error("the data is corrupt: {0}")]
    Corrupt(&'static str),
    #[error("nothing is recorded for pc offset {0}")]
    UnknownPc(i32),
    #[error("the frame has no {0:?} of that size")]
    NoSuchLocation(Location),
    #[error("a frame cannot hold more than 65,535 stack slots")]
    TooManySlots,
}
