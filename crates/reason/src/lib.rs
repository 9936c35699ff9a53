//! Why something runs in Java, and what would help.
#![forbid(unsafe_code)]

mod construct;

pub use construct::Construct;
