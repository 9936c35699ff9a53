//! The report: what goes into it, and when it is written.

pub mod gather;
pub mod meter;
mod pipeline;
pub mod saving;
mod why;
