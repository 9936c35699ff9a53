//! What an account counts, mostly for the report.

use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;
use sunda_device::Usage;
use sunda_devices::Target;
use sunda_hotspot::{Body, Env};
use sunda_kernel::{Style, Tables};
use sunda_reason::{Exit, Forecast, Reason};

#[derive(Clone, Default)]
pub struct Figures {
    /// The elements that kernels have finished, by device.
    pub kernel_elements: FxHashMap<Target, u64>,
    pub on_gpus: Usage,
    pub compilations: u64,
    pub compile_time: Duration,
    pub cache_hits: u64,
    /// How the processor's kernels have used their lanes.
    pub lanes: FxHashMap<Style, Lanes>,
    /// Where its kernels have seemed to race, in words.
    pub races: BTreeSet<String>,
    /// The two accesses that keep the lanes of the processor's first kernel from running side by side, in words.
    pub conflict: Option<[String; 2]>,
    /// What the compiler expected of the processor's kernels.
    pub forecasts: FxHashMap<Style, Forecast>,
    pub exits: FxHashMap<Arc<Exit>, Taken>,
    /// Why no element can get through its kernel, if there is one all the same.
    pub stopped_by: Option<Reason>,
    /// Whether it is a loop that has been left to Java, since its runs are short.
    pub has_short_runs: bool,
    /// How often a loop's kernel has found no iteration that it could run.
    pub empty_launches: u64,
    /// Whether it is a loop, and another of its nest was last preferred to it.
    pub is_passed_over: bool,
    /// Whether it is a loop between whose iterations data has stayed on a GPU.
    pub has_stepped: bool,
    /// What the user's controls have last kept it from a kernel for.
    pub held_back_by: Option<Reason>,
    /// The KiB of stack that a thread lacked, if one did.
    pub lacked_stack: Option<u64>,
    /// The time of the kernels' slices, and the part in which Java took the values that they emitted.
    pub time_in_slices: Duration,
    pub time_delivering: Duration,
    /// How often the interpreter has run compiled bytecode.
    pub continuations: u64,
    /// Those of its exits, by their words.
    pub places: BTreeMap<String, Place>,
}

/// How often elements gave up at one place, and how long it took to finish them.
#[derive(Clone, Copy, Default)]
pub struct Taken {
    pub count: u64,
    pub time: Duration,
}

impl Taken {
    /// Gives the new count.
    pub fn add(&mut self, time: Duration) -> u64 {
        self.count += 1;
        self.time += time;
        self.count
    }
}

/// A line of the program.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// Such as `NBody.java:10`.
    pub words: String,
    /// With its class.
    pub method: Option<String>,
    pub jar: Option<String>,
}

impl Place {
    pub fn in_method(env: Env, body: &Body, words: String) -> Place {
        Place { words, method: Some(body.name()), jar: body.method.class.jar(env) }
    }
}

impl Figures {
    /// No time means that the cache had the kernel.
    pub fn add_compilation(&mut self, took: Option<Duration>) {
        match took {
            Some(time) => {
                self.compilations += 1;
                self.compile_time += time;
            }
            None => self.cache_hits += 1,
        }
    }

    pub fn elements_on(&self, target: Target) -> u64 {
        self.kernel_elements.get(&target).copied().unwrap_or(0)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Lanes {
    pub lanes: u32,
    pub across_elements: bool,
    pub elements: u64,
    /// The elements for which their vectors had room.
    pub room: u64,
}

impl Lanes {
    pub fn add(&mut self, tables: &Tables, elements: u64) {
        self.lanes = tables.lanes;
        self.across_elements = tables.across_elements;
        self.elements += elements;
        self.room += elements.next_multiple_of(tables.width().into());
    }
}
