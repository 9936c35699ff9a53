//! The analysis of loops and memory, which every pass asks.
#![forbid(unsafe_code)]

mod nest;

pub use nest::Nest;
