//! Any maker's GPU as a device: OpenCL C from item code, and the runtime that builds and runs it.
//!
//! The runtime is never loaded into the JVM. It compiles, starts threads and takes over signals that the JVM needs. So it
//! lives in a process of its own, `sunda-opencl`, whose crash or hang costs only the launch that is under way.

mod client;
pub mod protocol;
mod queue;
mod source;

use client::Client;
use protocol::{Abilities, Building};
use queue::RemoteQueue;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use sunda_device::{Call, Code, Device, Discarded, Llvm, Settings};
use sunda_gpu::own_memory::{self, Workspaces};
use sunda_host::Ran;
use sunda_kernel::{Capabilities, Compiled, Dump, Job, Memory, Reply, Tables};
use sunda_reason::Reason;

pub static DEVICE: OpenCl = OpenCl { settings: OnceLock::new(), client: OnceLock::new() };

pub struct OpenCl {
    settings: OnceLock<Settings>,
    client: OnceLock<Result<Client, Reason>>,
}

/// What the back end makes.
#[derive(Serialize, Deserialize)]
struct Object {
    source: String,
    needs: Abilities,
}

/// A kernel that the runtime has built, by its number there.
struct Built(u64);

impl OpenCl {
    fn client(&self) -> Result<&Client, Reason> {
        let start = || Client::start(self.settings.get_or_init(Settings::default));
        self.client.get_or_init(start).as_ref().map_err(Reason::clone)
    }
}

impl Device for OpenCl {
    fn name(&self) -> &'static str {
        "opencl"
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
        self.client().map(drop)
    }

    fn model(&self) -> Option<String> {
        Some(self.client.get()?.as_ref().ok()?.model.name.clone())
    }

    fn models(&self) -> Vec<String> {
        let models = client::models(self.settings.get_or_init(Settings::default)).unwrap_or_default();
        models.into_iter().map(|model| model.name).collect()
    }

    fn load(&self, object: Vec<u8>, _: &Tables) -> Result<Box<dyn Code>, Reason> {
        let Object { source, needs } = postcard::from_bytes(&object).map_err(Reason::load_fault)?;
        let client = self.client()?;
        if let Some(lacking) = client.abilities.first_lacking(needs) {
            return Err(Reason::GpuLacks(lacking.into()));
        }
        Ok(Box::new(Built(client.building.ask(&Building::Build(source))?)))
    }
}

impl Code for Built {
    unsafe fn run(&self, call: Call) -> Result<Ran, Discarded> {
        static WORKSPACES: Workspaces<RemoteQueue> = Workspaces::new();
        WORKSPACES.keep_tidy();
        // SAFETY: the caller vouches for the call.
        unsafe { own_memory::run(&WORKSPACES, &self.0, call) }
    }
}

impl Drop for Built {
    fn drop(&mut self) {
        _ = DEVICE.client().and_then(|client| client.launching.tell(&protocol::Launching::Unload(self.0), None));
    }
}

/// The runtime compiles the text when it is loaded, so LLVM has no part in this.
pub fn compile(job: Job, _: &dyn Llvm, dump: Dump) -> Reply {
    let (program, tables) = sunda_items::compile(job, dump)?;
    let object = Object { needs: source::needs(&program), source: source::kernel(program) };
    dump.show("opencl", &object.source);
    Ok(Compiled { object: postcard::to_stdvec(&object).map_err(Reason::compiler_fault)?, tables })
}
