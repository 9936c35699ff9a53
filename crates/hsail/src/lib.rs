//! An HSA device, which works on the heap in place. GCC's finalizer makes its kernels into code for the processor.

mod arithmetic;
mod compile;
mod dispatch;
mod emit;
mod registers;

pub use compile::compile;

use sunda_device::{Code, Device};
use sunda_kernel::{Capabilities, Memory, Tables};
use sunda_reason::Reason;

/// The name of a kernel's function.
const ENTRY: &str = "elements";
/// The assembler and the finalizer.
const TOOLS: [&str; 2] = ["HSAILasm", "gccbrig-11"];

pub static DEVICE: Hsa = Hsa;

pub struct Hsa;

impl Device for Hsa {
    fn name(&self) -> &'static str {
        "hsail"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { on_java_thread: false, memory: Memory::Heap }
    }

    /// It is never faster than lanes.
    fn is_tried_by_default(&self) -> bool {
        false
    }

    fn find(&self) -> Result<(), Reason> {
        match TOOLS.into_iter().find(|tool| which::which(tool).is_err()) {
            Some(tool) => Err(Reason::NoTool { tool: tool.into(), packages: "hsail-tools and gccbrig-11".into() }),
            None => Ok(()),
        }
    }

    fn load(&self, object: Vec<u8>, _: &Tables) -> Result<Box<dyn Code>, Reason> {
        Ok(Box::new(dispatch::Library::load(&object)?))
    }
}
