//! What GPUs have in common at run time: the [launch block](Block), and for those with [their own memory](own_memory)
//! the whole protocol of copy, launch and commit. It knows no driver.

pub mod block;
mod image;
mod moves;
pub mod own_memory;

use sunda_device::Kernel;
use sunda_kernel::Grid;

pub fn grid(kernel: &Kernel) -> &Grid {
    kernel.tables.grid.as_ref().expect("loading has checked it")
}
