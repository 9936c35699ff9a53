//! NVIDIA's GPUs as a device: PTX from item code, and the driver that runs it.

mod api;
mod choice;
mod driver;
mod ptx;
mod stream;

use choice::Gpu;
use driver::Module;
use std::sync::OnceLock;
use stream::Stream;
use sunda_device::{Call, Code, Device, Discarded, Llvm, Machine, Product, Settings};
use sunda_gpu::own_memory::{self, Workspaces};
use sunda_host::Ran;
use sunda_kernel::{Capabilities, Compiled, Dump, Job, Memory, Reply, Tables};
use sunda_reason::Reason;

pub static DEVICE: Cuda = Cuda { is_named: OnceLock::new(), gpu: OnceLock::new() };

pub struct Cuda {
    is_named: OnceLock<bool>,
    gpu: OnceLock<Result<Gpu, Reason>>,
}

impl Cuda {
    fn gpu(&self) -> Result<&Gpu, Reason> {
        self.gpu.get_or_init(|| choice::choose(self.is_named.get() == Some(&true))).as_ref().map_err(Reason::clone)
    }
}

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

    fn set_up(&self, settings: &Settings) {
        self.is_named.get_or_init(|| settings.is_named);
    }

    fn find(&self) -> Result<(), Reason> {
        self.gpu().map(drop)
    }

    fn model(&self) -> Option<String> {
        Some(self.gpu.get()?.as_ref().ok()?.name.clone())
    }

    fn load(&self, ptx: Vec<u8>, _: &Tables) -> Result<Box<dyn Code>, Reason> {
        Ok(Box::new(Module::load(ptx)?))
    }

    fn close(&self) {
        api::close();
    }
}

impl Code for Module {
    unsafe fn run(&self, call: Call) -> Result<Ran, Discarded> {
        static WORKSPACES: Workspaces<Stream> = Workspaces::new();
        WORKSPACES.keep_tidy();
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
