//! Where kernels come from: the cache, or the compiler's process.

mod cgroup;
mod dumping;
pub mod queue;
pub mod stored;
