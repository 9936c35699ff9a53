//! What slices have taken, and what one side's slices say about its cost.
//!
//! Costs come from *epochs*. An epoch covers a whole region where it can, since elements differ in cost. Noise only
//! ever slows a side down, so the least of its last few epochs counts.

use std::time::Duration;

/// Times are in nanoseconds.
pub(super) const MILLISECOND: f64 = 1e6;
pub(super) const MIN_EPOCH: f64 = 2.0 * MILLISECOND;
const MAX_EPOCH: f64 = 200.0 * MILLISECOND;
pub(super) const EPOCHS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub nanos: f64,
    pub elements: u64,
    /// How often the kernel was left for the JVM, less the elements that went back.
    pub exits: u64,
    /// Whether a launch was thrown away.
    pub is_discarded: bool,
}

impl Work {
    pub fn took(self, time: Duration) -> Work {
        Work { nanos: time.as_nanos() as f64, ..self }
    }

    pub fn has_too_many_exits(self) -> bool {
        self.exits >= 256 && self.exits * 8 > self.elements
    }

    /// Whether its kernel is unfit, however fast it is.
    pub(super) fn has_failed(self) -> bool {
        self.is_discarded || self.has_too_many_exits()
    }

    fn add(&mut self, more: Work) {
        self.nanos += more.nanos;
        self.elements += more.elements;
        self.exits += more.exits;
        self.is_discarded |= more.is_discarded;
    }

    /// Adds to a sum in which older slices count less and less.
    pub(super) fn add_recent(&mut self, more: Work) {
        if self.nanos > 4.0 * MIN_EPOCH && self.elements > 1 {
            *self = Work { nanos: self.nanos / 2.0, elements: self.elements.div_ceil(2), ..Work::default() };
        }
        self.add(more);
    }

    pub(super) fn per_element(self) -> Option<f64> {
        (self.elements > 0).then(|| self.nanos / self.elements as f64)
    }
}

#[derive(Clone, Default)]
pub(super) struct Record {
    pub recent: Work,
    epoch: Work,
    /// The latest comes last.
    epochs: Vec<Work>,
}

impl Record {
    /// Gives the epoch that the slice ends, if any. One ends early if it has taken longer than `hopeless`.
    pub fn add(&mut self, work: Work, size: u64, hopeless: f64) -> Option<Work> {
        self.recent.add_recent(work);
        self.epoch.add(work);
        let Work { nanos, elements, .. } = self.epoch;
        let is_over = (elements >= size || nanos >= MAX_EPOCH.min(hopeless)) && nanos >= MIN_EPOCH;
        let epoch = (is_over || self.epoch.has_failed()).then(|| std::mem::take(&mut self.epoch))?;
        self.epochs.push(epoch);
        self.epochs.drain(..self.epochs.len().saturating_sub(EPOCHS));
        Some(epoch)
    }

    /// In nanoseconds for an element.
    pub fn cost(&self) -> Option<f64> {
        self.epochs.iter().filter_map(|epoch| epoch.per_element()).reduce(f64::min).or(self.recent.per_element())
    }

    pub fn epochs(&self) -> usize {
        self.epochs.len()
    }

    /// Of the last epoch, or of the first so far.
    pub fn last_nanos(&self) -> f64 {
        self.epochs.last().unwrap_or(&self.epoch).nanos
    }
}
