//! The analysis of loops and memory, which every pass asks. `docs/analysis.md` has an outline with examples.
//!
//! Each layer rests on the one before:
//!
//! 1. [`Nest`]: the blocks and loops of a function.
//! 2. [`Affine`]: an integer as a sum of variables times coefficients.
//! 3. [`Progression`] and [`Trips`]: the values that such a sum takes as one loop runs, and how long that runs.
//! 4. [`MemoryAccess`]: where a load or a store goes.
//! 5. [`Dependences`]: whether two accesses can touch the same memory in two iterations.
//!
//! [`Motion`] is the coarser view that lanes need, and [`Ownership`] is a guess for the report.
//!
//! Nothing here changes a function while it analyses. What must be computed at run time is an [`Expr`], which becomes
//! instructions only when a pass builds it.
#![forbid(unsafe_code)]

mod access;
mod affine;
mod check;
mod dependence;
mod expr;
mod linear;
mod motion;
mod nest;
mod ownership;
mod progression;
mod stretch;
mod trips;

pub use access::MemoryAccess;
pub use affine::Affine;
pub use check::Check;
pub use dependence::{Answer, Dependence, Dependences, Iterations, Why};
pub use expr::Expr;
pub use motion::{Motion, Motions};
pub use nest::Nest;
pub use ownership::Ownership;
pub use progression::Progression;
pub use stretch::Stretch;
pub use trips::Trips;
