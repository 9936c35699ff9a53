//! What a site counts only for the report.

use rustc_hash::FxHashMap;
use std::time::Duration;
use sunda_kernel::{Style, Tables};

#[derive(Clone, Copy, Default)]
pub struct Compilations {
    pub count: u64,
    pub time: Duration,
    pub cache_hits: u64,
}

impl Compilations {
    /// No time means that the cache had the kernel.
    pub fn add(&mut self, took: Option<Duration>) {
        *(if took.is_some() { &mut self.count } else { &mut self.cache_hits }) += 1;
        self.time += took.unwrap_or_default();
    }
}

/// How the processor's kernels have used their lanes, by style.
pub type LaneUse = FxHashMap<Style, Lanes>;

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
        let room = self.room + elements.next_multiple_of(tables.width().into());
        let (lanes, across_elements) = (tables.lanes, tables.across_elements);
        *self = Lanes { lanes, across_elements, elements: self.elements + elements, room };
    }
}
