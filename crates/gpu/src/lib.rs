//! Kernels on GPUs. A CUDA device works on an [image](image) of what the kernel can reach, so a launch that fails
//! leaves the heap as it was. An HSA device works on the heap in place.

mod block;
mod cuda;
mod hsa;
mod image;

use std::time::Duration;
use sunda_host::{Arg, ExternalCode, Handle, Host, Ran};
use sunda_ir::Layout;
use sunda_kernel::{Compiled, Grid, Target};

/// Why a GPU ran nothing, in words for the report. The heap is untouched.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("NVIDIA's driver, libcuda.so.1, is not installed")]
    NoDriver,
    #[error("NVIDIA's driver is for CUDA {}.{}, and Sunda needs 11.0 or later", .0 / 1000, .0 % 1000 / 10)]
    OldDriver(i32),
    #[error("the GPU has too little memory for what the kernel can reach")]
    Memory,
    #[error("the GPU's driver answered {1} to {0}")]
    Driver(&'static str, String),
    #[error("{0} is not on the PATH; Debian has it in hsail-tools and gccbrig-11")]
    NoTool(&'static str),
    #[error("the kernel cannot be loaded: {0}")]
    Load(String),
    #[error("two of its elements update the same place")]
    Conflict,
    #[error("an element left the kernel half done, and others may update the same places")]
    HalfDone,
    /// With the number of the lowest element that is known to.
    #[error("too many of its elements leave the kernel")]
    Storm(u32),
    #[error("it can reach {0}, which is too much to copy")]
    Reach(&'static str),
}

impl From<sunda_deopt::Error> for Error {
    fn from(error: sunda_deopt::Error) -> Error {
        Error::Load(error.to_string())
    }
}

pub enum Code {
    Cuda(cuda::Module),
    Hsa(hsa::Library),
}

pub type Kernel = ExternalCode<Code>;

/// Whether the machine has such a device. The first call for CUDA takes some tenths of a second.
pub fn find(target: Target) -> Result<(), Error> {
    if target == Target::Cuda { cuda::find() } else { hsa::find() }
}

pub fn cuda_name() -> Option<String> {
    cuda::NAME.get().cloned()
}

pub fn load(target: Target, Compiled { object, tables }: Compiled) -> Result<Kernel, Error> {
    let code = if target == Target::Cuda {
        Code::Cuda(cuda::Module::load(object)?)
    } else {
        Code::Hsa(hsa::Library::load(&object)?)
    };
    tables.grid.as_ref().ok_or(Error::Load("it is not for a GPU".into()))?;
    Ok(Kernel::new(code, tables)?)
}

/// What one launch needs.
pub struct Call<'a> {
    pub kernel: &'a Kernel,
    /// The first is the number of elements.
    pub args: &'a [Arg],
    pub host: &'a mut dyn Host,
    pub layout: Layout,
    /// While not entered: whether an object has the place of an alias number.
    pub has_place: &'a dyn Fn(Handle, u32) -> bool,
    /// A seed, and in how many items each forced guard fails once.
    pub force: Option<(u64, u32)>,
    /// So many elements may give up without a [storm](Error::Storm), however few there are.
    pub least_records: u32,
    /// Gets the ordered values, side by side.
    pub buffer: &'a mut Vec<u64>,
    /// The time in the kernel itself is added to this.
    pub busy: &'a mut Duration,
}

/// What [`Call::least_records`] should be, so that a launch of a warp cannot be a storm.
pub const LEAST_RECORDS: u32 = 32;

impl Call<'_> {
    /// Runs all the elements, or in place the first of them. The frames' handles are valid until the next call.
    ///
    /// # Safety
    /// The arguments must be what the kernel was compiled for, and the layout that of the host's heap.
    pub unsafe fn run(self) -> Result<Ran, Error> {
        // SAFETY: the caller vouches for all.
        unsafe {
            match &self.kernel.code {
                Code::Cuda(module) => cuda::run(module, self),
                Code::Hsa(library) => Ok(library.run(self)),
            }
        }
    }

    fn count(&self) -> u32 {
        self.args[0].word(|_| 0) as u32
    }
}

fn grid(kernel: &Kernel) -> &Grid {
    kernel.tables.grid.as_ref().expect("loading has checked it")
}
