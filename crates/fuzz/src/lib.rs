//! Differential fuzzers. Each case comes from a seed. The tests run a few, and `./x fuzz` runs many.

pub mod ir;
pub mod java;
pub mod machine;
pub mod reports;
