//! Where kernels come from: the cache, or the compiler's process.

mod cgroup;
mod dumping;
pub mod permit;
pub mod queue;
pub mod stored;
