//! What an account counts, mostly for the report.

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use sunda_devices::Target;
use sunda_kernel::{Style, Tables};
use sunda_reason::Exit;

#[derive(Clone, Default)]
pub struct Figures {
    /// The elements that kernels have finished, by the device that started them.
    pub kernel_elements: FxHashMap<Target, u64>,
    /// The time that GPUs have spent in the kernels themselves.
    pub gpu_time: Duration,
    pub compilations: u64,
    pub compile_time: Duration,
    pub cache_hits: u64,
    /// How the processor's kernels have used their lanes.
    pub lanes: FxHashMap<Style, Lanes>,
    /// Where its kernels have seemed to race, in words.
    pub races: BTreeSet<String>,
    /// The two accesses that keep the lanes of the processor's first kernel from running side by side, in words.
    pub conflict: Option<[String; 2]>,
    /// How often elements gave up.
    pub exits: FxHashMap<Arc<Exit>, u64>,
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
