//! What slices have taken, and what one side's slices say about its cost.
//!
//! Costs come from *epochs*. An epoch covers a whole region where it can, since elements differ in cost. Noise only
//! ever slows a side down, so the least of its last few epochs is its *usual* cost. An epoch that takes far longer is no
//! noise, and its *surplus* is spread over all the elements that the side has run.

use std::time::Duration;

/// Times are in nanoseconds.
pub(super) const MILLISECOND: f64 = 1e6;
pub(super) const MIN_EPOCH: f64 = 2.0 * MILLISECOND;
const MAX_EPOCH: f64 = 200.0 * MILLISECOND;
pub(super) const EPOCHS: usize = 3;
/// An epoch that costs more than so many times the usual has a surplus.
const SLOW: f64 = 2.0;
/// What lies further back than this in a side's own time counts less and less.
const MEMORY: f64 = 4000.0 * MILLISECOND;

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub nanos: f64,
    /// The part of those in which Java touched memory for the first time, if that was measured.
    pub nanos_in_faults: f64,
    pub elements: u64,
    /// How often the kernel was left for the JVM, less the elements that left late or went back.
    pub exits: u64,
    /// Whether a launch was thrown away.
    pub is_discarded: bool,
    /// Whether Java ran it, with code that HotSpot may not have finished optimizing.
    pub is_cold: bool,
    /// How many other threads were at work on the region meanwhile, each on a processor.
    pub other_threads: u32,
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
    /// All its epochs, and their surplus in nanoseconds.
    history: Work,
    surplus: f64,
    /// That of the last slow epoch in this trial, or since.
    last_surplus: f64,
}

impl Record {
    /// Gives the epoch that the slice ends, if any. One ends early if it is hopeless.
    pub fn add(&mut self, work: Work, size: u64, is_hopeless: impl FnOnce(Work) -> bool) -> Option<Work> {
        self.recent.add_recent(work);
        self.epoch.add(work);
        let Work { nanos, elements, .. } = self.epoch;
        let is_over = nanos >= MIN_EPOCH && (elements >= size || nanos >= MAX_EPOCH || is_hopeless(self.epoch));
        let epoch = (is_over || self.epoch.has_failed()).then(|| std::mem::take(&mut self.epoch))?;
        self.charge(epoch);
        self.epochs.push(epoch);
        self.epochs.drain(..self.epochs.len().saturating_sub(EPOCHS));
        Some(epoch)
    }

    fn charge(&mut self, epoch: Work) {
        if self.history.nanos > MEMORY {
            self.fade();
        }
        self.history.add(epoch);
        let expected = self.usual().map_or(epoch.nanos, |usual| usual * epoch.elements as f64);
        // A kernel that fails loses anyway.
        if epoch.nanos > SLOW * expected && !epoch.has_failed() {
            self.last_surplus = epoch.nanos - expected;
            self.surplus += self.last_surplus;
        }
    }

    /// The past counts half as much against what is to come.
    fn fade(&mut self) {
        self.history = Work { nanos: self.history.nanos / 2.0, elements: self.history.elements / 2, ..Work::default() };
        self.surplus /= 2.0;
    }

    /// For another trial.
    pub fn start_again(&mut self) {
        *self = Record { history: self.history, surplus: self.surplus, ..Record::default() };
    }

    /// Halves the surplus of an element. If slow runs come again, they soon outweigh that.
    pub fn forgive(&mut self) {
        self.fade();
        self.fade();
        self.surplus /= 2.0;
    }

    fn usual(&self) -> Option<f64> {
        self.epochs.iter().filter_map(|epoch| epoch.per_element()).reduce(f64::min)
    }

    /// In nanoseconds for an element.
    pub fn cost(&self) -> Option<f64> {
        Some(self.usual().or(self.recent.per_element())? + self.surplus / self.history.elements.max(1) as f64)
    }

    pub fn last_surplus(&self) -> f64 {
        self.last_surplus
    }

    pub fn epochs(&self) -> usize {
        self.epochs.len()
    }

    /// Of the last epoch, or of the first so far.
    pub fn last_nanos(&self) -> f64 {
        self.epochs.last().unwrap_or(&self.epoch).nanos
    }
}
