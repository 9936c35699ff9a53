//! The front end: from the bytecode of a stream's sinks and lambdas to one SSA function.
//!
//! It interprets bytecode abstractly. Its state is a frame state, so the state of a guard is a copy of it. Calls are
//! inlined, objects that the element makes stay virtual, and whatever a kernel cannot do becomes a guard that always
//! fails. Handlers are never compiled: an element that throws gives up, and the JVM runs them.
//!
//! The crate sees the VM only through [`Vm`], and knows the JDK only through [`library`]. Its tests are in
//! `tests/front`.
#![forbid(unsafe_code)]

mod flow;
pub mod library;
mod parse;
mod profile;
mod request;
mod vm;

pub use parse::{operator, translate};
pub use profile::Profile;
pub use request::{
    Argument, Continuation, Emission, Entry, Flag, NoEffects, Refusal, Request, Resumed, ResumedScope, Site, Source,
    Stacked, Translation,
};
pub use vm::{ClassInfo, FieldInfo, FieldValue, Lambda, MathSupport, MethodInfo, Sample, Seen, Vm};
