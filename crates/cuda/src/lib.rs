//! NVIDIA's GPUs as a device: PTX from item code, and the driver that runs it.

mod driver;
mod ptx;
mod stream;

use driver::{Current, Module};
use stream::Stream;
use sunda_device::{Call, Code, Device, Discarded, Llvm, Machine, Product};
use sunda_gpu::own_memory::{self, Workspaces};
use sunda_host::Ran;
use sunda_kernel::{Capabilities, Compiled, Dump, Job, Memory, Reply, Tables};
use sunda_reason::Reason;

pub static DEVICE: Cuda = Cuda;

pub struct Cuda;

impl Device for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { on_java_thread: false, memory: Memory::Own }
    }

    fn is_tried_by_default(&self) -> bool {
        true
    }

    fn find(&self) -> Result<(), Reason> {
        driver::find()
    }

    fn model(&self) -> Option<String> {
        driver::NAME.get().cloned()
    }

    fn load(&self, ptx: Vec<u8>, _: &Tables) -> Result<Box<dyn Code>, Reason> {
        Ok(Box::new(Module::load(ptx)?))
    }
}

impl Code for Module {
    unsafe fn run(&self, call: Call) -> Result<Ran, Discarded> {
        static WORKSPACES: Workspaces<Stream> = Workspaces::new();
        let _current = Current::new()?;
        // SAFETY: the caller vouches for the call.
        unsafe { own_memory::run(&WORKSPACES, self, call) }
    }
}

/// The object is the text of PTX for Volta and CUDA 11.0. The driver compiles that for any later GPU.
pub fn compile(job: Job, llvm: &dyn Llvm, dump: Dump) -> Reply {
    let (program, tables) = sunda_items::compile(job, dump)?;
    let machine = Machine {
        triple: "nvptx64-nvidia-cuda",
        processor: "sm_70".into(),
        features: "+ptx70".into(),
        passes: "default<O2>",
        product: Product::Assembly,
        assembly_name: "ptx",
    };
    Ok(Compiled { object: llvm.compile(&ptx::module(&program), &machine, dump)?, tables })
}
