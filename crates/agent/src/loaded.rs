//! A kernel on its device, with all that the agent must know to run it.

use crate::agent;
use crate::directory::Listed;
use crate::eviction::LastUse;
use crate::why::Why;
use std::sync::Arc;
use sunda_deopt::DebugInfo;
use sunda_front::Argument;
use sunda_hotspot::{Activation, Class, Needs, Symbols};
use sunda_ir::MethodId;
use sunda_kernel::{Compiled, Origin, Record, Style, Tables, Target};

/// Where a kernel starts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Start {
    Elements(Target, Style),
    /// In the middle of an element, on the processor: the serial numbers and bytecode indexes of its frames.
    Resume(Vec<(u64, u32)>),
}

impl Start {
    pub fn at(frames: &[Activation]) -> Start {
        Start::Resume(frames.iter().map(|frame| (frame.body.serial, frame.bci)).collect())
    }

    pub fn target(&self) -> Target {
        if let Start::Elements(target, _) = *self { target } else { Target::Cpu }
    }

    pub fn style(&self) -> Style {
        if let Start::Elements(_, style) = *self { style } else { Style::default() }
    }

    /// That of the first kernel for whole elements.
    pub fn first(target: Target) -> Start {
        Start::Elements(target, agent().options.style())
    }
}

/// What goes with a kernel's code.
pub struct Context {
    pub start: Start,
    /// See [`sunda_kernel::Names::title`].
    pub title: String,
    pub arguments: Vec<Argument>,
    pub symbols: Symbols,
    /// The class that the kernel takes its first sink to have.
    pub sink: Arc<Class>,
    /// For each guard's site: its bytecode, and that in words.
    pub sites: Vec<((u64, u32), Why)>,
    /// Whether the stream's result would be the same with any other leaves.
    pub ignores_split: bool,
    /// Whether an element may wait for another, which must then be on a thread of its own.
    pub may_wait: bool,
    pub needs: Needs,
    /// See [`sunda_front::Translation::emitters`].
    pub emitters: Vec<(MethodId, u32)>,
}

pub enum Kernel {
    Cpu(sunda_cpu::Kernel),
    Gpu(sunda_gpu::Kernel),
}

impl Kernel {
    fn load(target: Target, compiled: Compiled) -> Result<Kernel, String> {
        match target {
            Target::Cpu => sunda_cpu::load(compiled).map(Kernel::Cpu).map_err(|error| error.to_string()),
            _ => sunda_gpu::load(target, compiled).map(Kernel::Gpu).map_err(|error| error.to_string()),
        }
    }

    pub fn tables(&self) -> &Tables {
        match self {
            Kernel::Cpu(kernel) => &kernel.tables,
            Kernel::Gpu(kernel) => &kernel.tables,
        }
    }

    pub fn debug_info(&self) -> &DebugInfo {
        match self {
            Kernel::Cpu(kernel) => &kernel.debug_info,
            Kernel::Gpu(kernel) => &kernel.debug_info,
        }
    }
}

pub struct Loaded {
    pub kernel: Kernel,
    pub context: Context,
    pub last_use: LastUse,
    pub _listed: Listed,
}

impl Loaded {
    pub fn new(origin: Origin, compiled: Compiled, context: Context) -> Result<Loaded, String> {
        if origin.job.func.uses_segments() {
            sunda_cpu::catch_bad_pages()?;
        }
        let record = Record { origin, tables: compiled.tables.clone(), digest: Record::digest_of(&compiled.object) };
        let kernel = Kernel::load(context.start.target(), compiled)?;
        let loaded = Loaded { kernel, context, last_use: LastUse::now(), _listed: Listed::new(&record) };
        crate::perf::announce(&loaded);
        Ok(loaded)
    }
}
