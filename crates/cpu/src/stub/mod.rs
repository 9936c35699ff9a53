//! The ways into a kernel and out of it.
//!
//! - `call` runs a kernel. It notes its own stack pointer in `caller`, so that the kernel can be abandoned at any
//!   point, and gives zero or the [reason](sunda_host::Abandoned) for that.
//! - `pause` gives what a kernel calls. It preserves every register, so that polling costs a loop nothing. It abandons the
//!   kernel if [`crate::launch::paused`] gives a stack pointer.
//! - `abandon_from` changes the registers that a signal handler was given, so that the kernel is abandoned when that
//!   returns.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod processor;

pub use processor::{abandon_from, call, pause, pc};
