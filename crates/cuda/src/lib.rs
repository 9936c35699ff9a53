//! NVIDIA's GPUs as a device: PTX from item code, and the driver that runs it.

mod api;
mod choice;
pub mod compiler;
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

pub static DEVICE: Cuda = Cuda { settings: OnceLock::new(), gpu: OnceLock::new() };

pub struct Cuda {
    settings: OnceLock<Settings>,
    gpu: OnceLock<Result<Gpu, Reason>>,
}

impl Cuda {
    fn settings(&self) -> &Settings {
        self.settings.get_or_init(Settings::default)
    }

    fn gpu(&self) -> Result<&Gpu, Reason> {
        self.gpu.get_or_init(|| choice::choose(self.settings().is_named)).as_ref().map_err(Reason::clone)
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
        self.settings.get_or_init(|| settings.clone());
    }

    fn find(&self) -> Result<(), Reason> {
        self.gpu().map(drop)
    }

    fn model(&self) -> Option<String> {
        Some(self.gpu.get()?.as_ref().ok()?.name.clone())
    }

    fn load(&self, mut ptx: Vec<u8>, _: &Tables) -> Result<Box<dyn Code>, Reason> {
        ptx.push(0);
        // A GPU that is not shared has no context for a second process.
        let image = if self.gpu()?.is_shared { compiler::compile(&ptx, self.settings())? } else { ptx };
        Ok(Box::new(Module::load(&image)?))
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
