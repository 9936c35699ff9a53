//! A plain loop as a region. Its elements are its iterations, and its kernel takes a [slice](sunda_bytecode::HookedLoop::slice) of them
//! as one element with an inner loop. So lanes run only where the compiler shows that nobody can tell.
//!
//! The loop's own frame runs it in Java, and so calls the [`driver`], which says how many iterations it is to run next.
//! One of the [`gpus`] runs all that are left in one launch.

mod code;
pub mod driver;
mod gpus;
mod planner;
mod preparing;

pub use code::PlainLoop;
pub use preparing::Progress;
