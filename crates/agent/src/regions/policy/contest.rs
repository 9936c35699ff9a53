//! One device's kernels against their baseline: when the first is compiled, when its rivals are, and which
//! [race](super::race) a slice belongs to. Regions of different sizes may have different winners, so each class of
//! sizes has a race of its own.

use super::race::{Race, Side};
use super::work::{MILLISECOND, Work};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::Duration;
use sunda_kernel::Style;
use sunda_reason::Reason;

/// Rivals may cost this part of the time that the region runs, or of the time that its kernel saves if that is less.
const FOR_RIVALS: f64 = 1.0 / 3.0;
/// They get this part of its time even if it saves nothing.
const LEAST_FOR_RIVALS: f64 = 0.01;
/// A rival is expected to cost so many times as much as the last kernel.
const DEARER: f64 = 1.4;
/// A kernel with this gain has lost narrowly.
const CLOSE: f64 = 0.75;
const SLICE: f64 = MILLISECOND;
const MAX_SLICE: u64 = 1 << 30;
/// Regions that take less time in the baseline are not watched: whoever has won, and while no kernel is to run them.
const WORTH_A_KERNEL: f64 = 0.05 * MILLISECOND;
const WORTH_WATCHING: f64 = 5.0 * MILLISECOND;

/// Times are in nanoseconds, added up over all threads.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    /// Whether the user has asked for the kernel. It then runs whatever it costs, unless it fails.
    pub is_forced: bool,
    /// How long the baseline must have run before a kernel is compiled, and at least between two compilations.
    pub hot: f64,
    /// How long one run of the region must take in the baseline for a kernel to be tried on it.
    pub least_run: f64,
    /// And how many elements it must have.
    pub least_size: u64,
    /// A kernel's first slice also pays for setting it up. So it does not count, unless it takes longer than this.
    pub longest_warm_up: f64,
}

/// Who should run a slice, if their kernels are there.
pub struct Sides {
    /// It goes first.
    pub challenger: Option<Side>,
    pub champion: Side,
}

/// What to run next. It is handed back with what it took.
#[derive(Clone, Copy)]
pub struct Turn {
    side: Side,
    pub elements: u64,
    /// That of the region.
    size: u64,
    generation: u32,
}

impl Turn {
    pub fn is_baseline(self) -> bool {
        self.side == Side::Baseline
    }

    pub(super) fn size(self) -> u64 {
        self.size
    }

    pub(super) fn as_baseline(self) -> Turn {
        Turn { side: Side::Baseline, ..self }
    }
}

pub struct Contest {
    terms: Terms,
    /// The style of the first kernel.
    first: Style,
    /// By [size class](class_of), and that of the latest slice.
    races: BTreeMap<u32, Race>,
    latest: u32,
    /// Those of each kernel that has arrived.
    rivals: FxHashMap<Style, Vec<Style>>,
    /// It grows whenever the kernels change.
    generation: u32,
    /// What has been put aside for a rival since the last kernel arrived, and what that is expected to cost.
    purse: f64,
    price: f64,
    /// Whether the baseline has been [cold](Work::is_cold), and whether that is over.
    was_cold: bool,
    has_warmed: bool,
    /// The baseline's slices of late, in regions of any size.
    baseline: Work,
    baseline_nanos: f64,
    all_nanos: f64,
    all_elements: u64,
    /// The kernel that has arrived, until it has run a slice.
    unused: Option<Style>,
    /// Whether it has been a kernel's turn.
    has_asked: bool,
    /// What last kept a kernel from running, other than its speed.
    setback: Option<Reason>,
    /// See [`Contest::take_news`].
    told: Option<bool>,
}

/// Sizes within a factor of four or so are alike.
pub fn class_of(size: u64) -> u32 {
    size.max(1).ilog2() / 2
}

impl Contest {
    pub(super) fn new(terms: Terms, first: Style) -> Contest {
        let champion = if terms.is_forced { Side::Kernel(first) } else { Side::Baseline };
        Contest {
            terms,
            first,
            races: [(0, Race::new(champion, first, terms.is_forced))].into(),
            latest: 0,
            rivals: FxHashMap::default(),
            generation: 0,
            purse: 0.0,
            price: 0.0,
            was_cold: false,
            has_warmed: false,
            baseline: Work::default(),
            baseline_nanos: 0.0,
            all_nanos: 0.0,
            all_elements: 0,
            unused: None,
            has_asked: false,
            setback: None,
            told: None,
        }
    }

    fn race(&self) -> &Race {
        &self.races[&self.latest]
    }

    /// It becomes the latest.
    fn race_for(&mut self, size: u64) -> &mut Race {
        let class = class_of(size);
        if !self.races.contains_key(&class) {
            self.races.insert(class, self.race().sibling());
        }
        self.latest = class;
        self.races.get_mut(&class).expect("it has just been made")
    }

    fn has_kernel(&self) -> bool {
        !self.rivals.is_empty()
    }

    pub fn wants_kernel(&self) -> bool {
        self.terms.is_forced || self.baseline_nanos >= self.terms.hot
    }

    /// The style of the best kernel so far.
    pub fn best(&self) -> Style {
        self.race().kernel
    }

    /// Whether a kernel was tried, and is not in use.
    pub fn has_lost(&self) -> bool {
        let race = self.race();
        race.champion == Side::Baseline
            && (race.is_settled() || race.defeats > 0 || self.gain().is_some_and(|gain| gain <= 1.0))
    }

    pub(super) fn is_on_trial(&self) -> bool {
        self.has_kernel() && self.race().needs_watching()
    }

    /// How many trials in a row the kernel has lost, if no kernel is in use.
    pub fn defeats(&self) -> u32 {
        if self.is_kernel_in_use() { 0 } else { self.race().defeats }
    }

    /// Whether a kernel has run regions of some size, and is their champion.
    pub fn is_kernel_in_use(&self) -> bool {
        self.races.values().any(|race| race.champion != Side::Baseline && race.cost(race.champion).is_some())
    }

    /// Whether a kernel is in use or has lost, if that is known and has changed since this was last asked.
    pub fn take_news(&mut self) -> Option<bool> {
        let is_used = self.is_kernel_in_use();
        let is_known = is_used || self.defeats() > 0;
        (is_known && self.told.replace(is_used) != Some(is_used)).then_some(is_used)
    }

    /// In nanoseconds for an element, as last timed.
    pub fn baseline_cost(&self) -> Option<f64> {
        self.race().cost(Side::Baseline).or(self.baseline.per_element())
    }

    /// The baseline's, unless the kernel runs whatever it costs.
    pub fn cost_to_beat(&self) -> Option<f64> {
        self.baseline_cost().filter(|_| !self.terms.is_forced)
    }

    pub(super) fn kernel_cost(&self) -> Option<f64> {
        self.race().cost(Side::Kernel(self.best()))
    }

    /// How many times as fast as the baseline the best kernel is.
    pub fn gain(&self) -> Option<f64> {
        Some(self.baseline_cost()? / self.kernel_cost()?)
    }

    pub fn time_spent(&self) -> Duration {
        Duration::from_nanos(self.all_nanos as u64)
    }

    /// How long the rest of the region's first run would take in the baseline, if it has so many elements.
    pub(super) fn time_ahead(&self, size: u64) -> f64 {
        // HotSpot's first compiler makes code that is so much slower than its last.
        const COLD: f64 = 3.0;
        let each = self.baseline.per_element().unwrap_or(0.0) / if self.has_warmed { 1.0 } else { COLD };
        each * size.saturating_sub(self.all_elements) as f64
    }

    pub(super) fn has_warmed(&self) -> bool {
        self.has_warmed
    }

    /// Whether its latest slices were not cold.
    pub(super) fn has_warm_baseline(&self) -> bool {
        self.has_warmed || !self.was_cold
    }

    pub(super) fn purse(&self) -> f64 {
        self.purse
    }

    /// Why its kernels have run no more than they have, if it is a GPU's.
    pub fn obstacle(&self) -> Reason {
        match &self.setback {
            Some(setback) => setback.clone(),
            None if self.has_lost() && !self.terms.is_forced => Reason::GpuNoFaster,
            None if self.has_asked => Reason::GpuLate,
            None => Reason::GpuTooShort,
        }
    }

    fn size_that_takes(&self, nanos: f64) -> u64 {
        self.baseline.per_element().filter(|_| !self.terms.is_forced).map_or(0, |each| (nanos / each) as u64)
    }

    pub(super) fn tiny_size(&self) -> u64 {
        self.size_that_takes(WORTH_A_KERNEL)
    }

    pub(super) fn least_size(&self) -> u64 {
        let watched = self.races.iter().find(|(_, race)| self.has_kernel() && race.needs_watching() && race.has_run());
        let least_watched = watched.map_or(u64::MAX, |(class, _)| 1 << (2 * class));
        least_watched.clamp(self.tiny_size(), self.size_that_takes(WORTH_WATCHING))
    }

    pub fn note_setback(&mut self, reason: Reason) {
        self.setback = Some(reason);
    }

    /// A kernel for whole elements is ready. It was expected to cost so much.
    pub fn kernel_arrived(&mut self, style: Style, rivals: Vec<Style>, cost: Duration) {
        self.rivals.insert(style, rivals);
        self.unused = Some(style);
        self.purse = 0.0;
        self.price = (DEARER * cost.as_nanos() as f64).max(FOR_RIVALS * self.terms.hot);
        self.renew(Some(style));
    }

    /// The best kernels have changed, or only that of this style. Slices that began before do not count.
    pub fn renew(&mut self, style: Option<Style>) {
        self.generation += 1;
        self.races.values_mut().filter(|race| style.is_none_or(|style| style == race.kernel)).for_each(Race::renew);
    }

    /// There is no kernel of this style.
    pub fn withdraw(&mut self, style: Style) {
        self.races.values_mut().for_each(|race| race.withdraw(style, self.first));
    }

    /// The rival has turned out to cost more than has been put aside.
    pub fn postpone(&mut self, style: Style, cost: Duration) {
        self.price = cost.as_nanos() as f64;
        self.races.values_mut().for_each(|race| race.postpone(style));
    }

    /// So many elements have run in regions that were not watched, in no more time than this.
    pub(super) fn pass(&mut self, elements: u64, most_nanos: f64) {
        let nanos = (elements as f64 * self.baseline.per_element().unwrap_or(0.0)).min(most_nanos);
        self.all_nanos += nanos;
        self.all_elements += elements;
        self.baseline_nanos += nanos;
        self.purse += LEAST_FOR_RIVALS * nanos;
        let has_kernel = self.has_kernel();
        self.races.entry(self.latest).and_modify(|race| race.pass(nanos, has_kernel));
    }

    /// The baseline has run for so long, with elements that nobody has counted.
    pub fn note_sampled(&mut self, time: Duration) {
        self.all_nanos += time.as_nanos() as f64;
        self.baseline_nanos += time.as_nanos() as f64;
    }

    /// What was measured of cold code does not count once there is better. Says whether the slice counts.
    fn note_warmth(&mut self, work: Work) -> bool {
        self.was_cold |= work.is_cold;
        if self.was_cold && !work.is_cold && !std::mem::replace(&mut self.has_warmed, true) {
            self.baseline = Work::default();
            self.races.values_mut().for_each(|race| race.forget(Side::Baseline));
        }
        !(work.is_cold && self.has_warmed)
    }

    /// Until there is any kernel, the first one is the challenger.
    pub fn sides(&mut self, size: u64) -> Sides {
        let run = self.baseline.per_element().unwrap_or(0.0) * size as f64;
        let is_small = size < self.terms.least_size;
        if !self.terms.is_forced && (run < self.terms.least_run || is_small) {
            if run >= self.terms.least_run && self.wants_kernel() {
                self.setback.get_or_insert(Reason::GpuElements);
            }
            return Sides { challenger: None, champion: Side::Baseline };
        }
        let first = (!self.has_kernel() && self.wants_kernel()).then_some(Side::Kernel(self.first));
        let race = self.race_for(size);
        let challenger = race.challenger().or(first.filter(|&first| first != race.champion));
        let champion = race.champion;
        self.has_asked |= challenger.unwrap_or(champion) != Side::Baseline;
        Sides { challenger, champion }
    }

    pub(super) fn turn(&mut self, side: Side, size: u64) -> Turn {
        let in_any_size = self.baseline.per_element().filter(|_| side == Side::Baseline);
        let in_this_size = self.race_for(size).record_of(side).and_then(|record| record.recent.per_element());
        let elements = in_this_size.or(in_any_size).map_or(1, |nanos| (SLICE / nanos) as u64).clamp(1, MAX_SLICE);
        Turn { side, elements, size, generation: self.generation }
    }

    pub(super) fn record(&mut self, Turn { side, size, generation, .. }: Turn, work: Work) {
        self.all_nanos += work.nanos;
        self.all_elements += work.elements;
        if side == Side::Baseline {
            if !self.note_warmth(work) {
                return;
            }
            self.baseline.add_recent(work);
            self.baseline_nanos += work.nanos;
        } else if generation != self.generation || self.note_warm_up(side, work) {
            return;
        }
        let saving = self.gain().filter(|_| side != Side::Baseline).map_or(0.0, |gain| (gain - 1.0).min(1.0));
        self.purse += work.nanos * (FOR_RIVALS * saving).max(LEAST_FOR_RIVALS);
        let has_kernel = self.has_kernel();
        let before = self.race_for(size).champion;
        let epoch = self.race_for(size).record(side, work, size, has_kernel);
        let champion = self.race().champion;
        if champion != before {
            log::debug!("{champion:?} takes over from {before:?} in regions of about {size} elements");
        }
        match epoch.filter(|_| side != Side::Baseline) {
            Some(epoch) if epoch.is_discarded => {}
            Some(epoch) if epoch.has_too_many_exits() => self.setback = Some(Reason::TooManyExits),
            // It has lost by its speed alone.
            Some(_) if champion == Side::Baseline && self.race().is_settled() && !self.terms.is_forced => {
                self.setback = None
            }
            _ => {}
        }
        if let Some(rival) = self.next_rival() {
            self.race_for(size).challenge(Side::Kernel(rival));
        }
    }

    /// Says whether the slice was one. See [`Terms::longest_warm_up`].
    fn note_warm_up(&mut self, side: Side, work: Work) -> bool {
        let is_first = !work.has_failed() && self.unused.take_if(|style| side == Side::Kernel(*style)).is_some();
        is_first && work.nanos <= self.terms.longest_warm_up
    }

    /// More or fewer lanes will not save a kernel that has lost by far.
    fn next_rival(&self) -> Option<Style> {
        let race = self.race();
        if !race.is_settled() || self.purse < self.price || self.terms.is_forced {
            return None;
        }
        let is_close = self.gain().is_some_and(|gain| gain > CLOSE);
        let is_promising =
            |rival: &Style| !race.tried.contains(rival) && (is_close || rival.doublings == race.kernel.doublings);
        self.rivals.get(&race.kernel)?.iter().copied().find(is_promising)
    }
}
