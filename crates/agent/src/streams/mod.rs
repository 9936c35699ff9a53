//! Parallel streams as regions. A *leaf* of a stream's fork/join tree is the part that one thread is offered.

mod chain;
#[cfg(test)]
mod contract;
pub mod hook;
mod leaf;
mod naming;
mod natives;
mod nesting;
mod sums;
