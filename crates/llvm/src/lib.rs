//! LLVM's IR as text: lane code as a module, and the means for a back end to write other code. It does not link LLVM.
#![forbid(unsafe_code)]

pub mod arithmetic;
mod emit;
mod lanes;
mod memory;
mod narrow;
mod pause;
mod prefetch;
mod rows;
pub mod text;
mod traces;

pub use emit::module;
