//! What a device is: something that states its [capabilities](Capabilities), and compiles, loads and launches kernels.
//!
//! Each device is a crate, which exports a [`Device`] as `DEVICE` and a [`BackEnd`] as `compile`. The two are apart
//! because they run in different processes, and the agent must not link the compiler. Only the list in `sunda-devices`
//! names such a crate.

mod back_end;
mod call;
mod resident;

pub use back_end::{BackEnd, Llvm, Machine, Product};
pub use call::{Baseline, Call, Discarded, ForcedExits, Usage};
pub use resident::{Holding, Resident};

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use sunda_deopt::{DebugInfo, OopMap};
use sunda_host::Ran;
use sunda_kernel::{Capabilities, Compiled, Tables};
use sunda_reason::Reason;

/// What a device is told before it is looked for.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The one in which the agent lies.
    pub folder: PathBuf,
    /// Whether the user has asked for this device.
    pub is_named: bool,
    /// A position in [`Device::models`], from 1, or a part of a name there.
    pub model: Option<String>,
}

pub trait Device: Sync {
    /// As users write it after `--device`, and as the report has it.
    fn name(&self) -> &'static str;

    fn capabilities(&self) -> Capabilities;

    /// Whether `--device auto` may use it.
    fn is_tried_by_default(&self) -> bool;

    /// It comes before all that follows, and only the first call counts.
    fn set_up(&self, _: &Settings) {}

    /// Whether the machine has it. The first call may open a driver, and take some tenths of a second.
    fn find(&self) -> Result<(), Reason>;

    /// Its maker's name for it, once it has been found.
    fn model(&self) -> Option<String> {
        None
    }

    /// All that [`Settings::model`] can choose among, if it offers a choice.
    fn models(&self) -> Vec<String> {
        Vec::new()
    }

    /// Takes what its back end has made.
    fn load(&self, object: Vec<u8>, tables: &Tables) -> Result<Box<dyn Code>, Reason>;

    /// The process is about to end, and its other threads are to stay out of the driver from now on.
    fn close(&self) {}
}

/// A kernel's code, loaded on its device.
pub trait Code: Send + Sync {
    /// Runs the first elements, at least one, and perhaps all. The frames' handles are valid until the next call.
    ///
    /// # Safety
    /// See [`Call::run`]. This must be the code of the call's kernel.
    unsafe fn run(&self, call: Call) -> Result<Ran, Discarded>;

    /// Its instructions, if the processor runs them, for a profiler.
    fn machine_code(&self) -> Option<&[u8]> {
        None
    }
}

/// Code on some device, and what is needed to read its frames.
pub struct Kernel {
    /// No other kernel has it.
    pub serial: u32,
    pub code: Box<dyn Code>,
    /// Without the oop map and the debug information.
    pub tables: Tables,
    pub oop_map: OopMap,
    pub debug_info: DebugInfo,
}

impl Kernel {
    pub fn load(device: &dyn Device, Compiled { object, mut tables }: Compiled) -> Result<Kernel, Reason> {
        static LOADED: AtomicU32 = AtomicU32::new(0);
        if tables.grid.is_some() == device.capabilities().on_java_thread {
            return Err(Reason::load_fault("it is for another kind of device"));
        }
        let oop_map = OopMap::from_words(std::mem::take(&mut tables.oop_map)).map_err(Reason::load_fault)?;
        let debug_info = DebugInfo::from_bytes(std::mem::take(&mut tables.debug_info)).map_err(Reason::load_fault)?;
        Ok(Kernel {
            serial: LOADED.fetch_add(1, Relaxed),
            code: device.load(object, &tables)?,
            tables,
            oop_map,
            debug_info,
        })
    }
}
