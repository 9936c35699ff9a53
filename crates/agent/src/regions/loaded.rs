//! A kernel on its device, with all that the agent must know to run it.

use crate::directory::Listed;
use crate::state::agent;
use crate::switch;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use sunda_deopt::Deopt;
use sunda_device::Kernel;
use sunda_devices::Target;
use sunda_dump::{Origin, Record};
use sunda_front::{Argument, Flag};
use sunda_hotspot::{Activation, Class, Needs, Symbols};
use sunda_ir::{Cause, MethodId};
use sunda_kernel::{Compiled, Style};
use sunda_reason::{Exit, Reason};

/// A bytecode in any compilation: the serial number of a method's body, and an index in it.
pub type Position = (u64, u32);

/// Where a kernel starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    Elements(Target, Style),
    /// In the middle of an element that has these frames, on the processor.
    Resume(Vec<Position>),
}

impl Start {
    pub fn at(frames: &[Activation]) -> Start {
        Start::Resume(frames.iter().map(|frame| (frame.body.serial, frame.bci)).collect())
    }

    pub fn target(&self) -> Target {
        if let Start::Elements(target, _) = *self { target } else { Target::PROCESSOR }
    }

    pub fn style(&self) -> Style {
        if let Start::Elements(_, style) = *self { style } else { Style::default() }
    }

    pub fn is_resume(&self) -> bool {
        matches!(self, Start::Resume(_))
    }

    pub fn is_rival(&self) -> bool {
        !self.is_resume() && *self != Start::first(self.target())
    }

    /// That of the first kernel for whole elements.
    pub fn first(target: Target) -> Start {
        Start::Elements(target, agent().options.style())
    }
}

/// Where a guard came from.
pub struct GuardSite {
    pub position: Position,
    pub exit: Arc<Exit>,
    /// The method in which the exit's place lies.
    pub shown: MethodId,
    /// See [`super::late_exits`].
    pub is_late: bool,
}

/// What goes with a kernel's code.
pub struct Context {
    pub start: Start,
    /// See [`sunda_dump::Names::title`].
    pub title: String,
    pub arguments: Vec<Argument>,
    pub flags: Vec<Flag>,
    /// Whether it has flags, and an inner loop that may keep it from them for long.
    pub may_miss_flags: bool,
    pub symbols: Symbols,
    /// The class that the kernel takes the region's receiver to have.
    pub receiver: Arc<Class>,
    /// By [`sunda_ir::Guard::site`].
    pub sites: Vec<GuardSite>,
    /// See [`super::region::Plan::ignores_split`].
    pub ignores_split: bool,
    /// Whether an element may wait for another, which must then be on a thread of its own.
    pub may_wait: bool,
    /// Whether every element leaves the kernel before any loop, at something that no kernel can do.
    pub exits_at_once: bool,
    /// See [`sunda_front::Translation::computes_keys`].
    pub computes_keys: bool,
    pub needs: Needs,
    /// What [`super::lessons::Lessons::classes_met`] was when the kernel was compiled.
    pub classes_met: u32,
    /// See [`sunda_front::Translation::emitters`].
    pub emitters: Vec<(MethodId, u32)>,
}

impl Context {
    /// A guard that the compiler has added has none.
    pub fn site_of(&self, deopt: &Deopt) -> Option<&GuardSite> {
        // The number of a check that accesses are apart is an index into the kernel's checks.
        self.sites.get(deopt.site as usize).filter(|_| cause_of(deopt) != Some(Cause::Alias))
    }
}

pub fn cause_of(deopt: &Deopt) -> Option<Cause> {
    Cause::from_repr(deopt.cause as u8)
}

const MAX_SHORT_STAYS: u32 = 32;

/// It ticks whenever a kernel arrives. Uses between two arrivals need no order.
static ARRIVALS: AtomicU64 = AtomicU64::new(0);

pub struct Loaded {
    pub kernel: Kernel,
    pub context: Context,
    /// Whether its exits have taught something that a new kernel would know.
    pub is_outdated: AtomicBool,
    /// In nanoseconds: the time of its slices, and the part that went into finishing elements.
    pub time: AtomicU64,
    pub time_finishing: AtomicU64,
    /// For a kernel that elements go back to: how often they have left it again at once, less what longer stays make up for.
    pub short_stays: AtomicU32,
    last_use: AtomicU64,
    /// Twice the number of the switch's changes when it was last looked at, and one more if it was off.
    switched: AtomicU64,
    _listed: Listed,
}

impl Loaded {
    pub fn new(origin: Origin, compiled: Compiled, context: Context) -> Result<Loaded, Reason> {
        let record = Record { origin, tables: compiled.tables.clone(), digest: Record::digest_of(&compiled.object) };
        let kernel = Kernel::load(&*context.start.target(), compiled)?;
        Ok(Loaded {
            kernel,
            context,
            is_outdated: false.into(),
            time: 0.into(),
            time_finishing: 0.into(),
            short_stays: 0.into(),
            switched: 0.into(),
            last_use: ARRIVALS.fetch_add(1, Relaxed).into(),
            _listed: Listed::new(&record),
        })
    }

    /// Whether elements had better not go back to it.
    pub fn is_futile(&self) -> bool {
        self.short_stays.load(Relaxed) >= MAX_SHORT_STAYS
    }

    pub fn is_switched_off(&self) -> bool {
        let changes = switch::changes();
        let mut switched = self.switched.load(Relaxed);
        if switched / 2 != changes {
            let classes = Vec::from_iter(self.context.symbols.bodies.iter().map(|body| body.method.class.java_name()));
            switched = 2 * changes + u64::from(switch::with(|switch| switch.stops(&classes)));
            self.switched.store(switched, Relaxed);
        }
        switched % 2 == 1
    }

    pub fn note_use(&self) {
        self.last_use.store(ARRIVALS.load(Relaxed), Relaxed);
    }

    /// Later uses have higher numbers.
    pub fn last_use(&self) -> u64 {
        self.last_use.load(Relaxed)
    }
}
