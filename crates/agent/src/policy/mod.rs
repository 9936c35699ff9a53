//! Whether Java or a kernel runs the next slice of a pipeline, and which kernels are worth compiling.
//!
//! All sides are timed on real slices, by the thread's own time on a processor. So a thread that is throttled, or that
//! waits for a core or for a collection, does not count that against the side that it was running.

mod race;
#[cfg(test)]
mod tests;
mod work;

pub use work::Work;

use race::Race;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::Duration;
use sunda_kernel::Style;

const MILLISECOND: f64 = 1e6;
/// A pipeline is compiled once it has spent this long in Java.
const HOT: f64 = 50.0 * MILLISECOND;
/// A rival is compiled once the pipeline has run this many times as long as the last compilation took, and at least so long.
const REPAID: f64 = 3.0;
/// While Java is the champion a rival is less likely to pay, so it takes this many times as long to repay.
const UNLIKELY: f64 = 4.0;
/// A kernel with this gain has lost narrowly.
const CLOSE: f64 = 0.75;
const SLICE: f64 = MILLISECOND;
const MAX_SLICE: u64 = 1 << 30;
/// Streams that take less time in Java are not watched: while Java may yet lose, and once it has won.
const WORTH_WATCHING: [f64; 2] = [0.05 * MILLISECOND, 0.5 * MILLISECOND];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Java,
    Kernel(Style),
}

/// What to run next. It is handed back with what it took.
#[derive(Clone, Copy)]
pub struct Turn {
    pub side: Side,
    pub elements: u64,
    stream_size: u64,
    arrivals: u32,
}

pub struct Policy {
    is_eager: bool,
    /// The style of the first kernel.
    first: Style,
    /// By [size class](class_of), and that of the latest slice.
    races: BTreeMap<u32, Race>,
    latest: u32,
    /// Those of each kernel that has arrived.
    rivals: FxHashMap<Style, Vec<Style>>,
    arrivals: u32,
    /// How long the pipeline must yet run before another kernel is compiled.
    debt: f64,
    /// Java's slices of late, in streams of any size.
    in_java: Work,
    java_nanos: f64,
    all_nanos: f64,
}

/// Sizes within a factor of four or so are alike.
fn class_of(stream_size: u64) -> u32 {
    stream_size.max(1).ilog2() / 2
}

impl Policy {
    pub fn new(is_eager: bool, first: Style) -> Policy {
        let (latest, rivals, arrivals, debt, in_java, java_nanos, all_nanos) = Default::default();
        let champion = if is_eager { Side::Kernel(first) } else { Side::Java };
        let races = [(latest, Race::new(champion, first, is_eager))].into();
        Policy { is_eager, first, races, latest, rivals, arrivals, debt, in_java, java_nanos, all_nanos }
    }

    fn race(&self) -> &Race {
        &self.races[&self.latest]
    }

    fn race_for(&mut self, stream_size: u64) -> &mut Race {
        let before = std::mem::replace(&mut self.latest, class_of(stream_size));
        let new = (!self.races.contains_key(&self.latest)).then(|| self.races[&before].sibling());
        self.races.entry(self.latest).or_insert_with(|| new.expect("it was missing"))
    }

    pub fn wants_kernel(&self) -> bool {
        self.is_eager || self.java_nanos >= HOT
    }

    /// The style of the best kernel so far.
    pub fn best(&self) -> Style {
        self.race().kernel
    }

    /// Whether a kernel was tried, and is not in use.
    pub fn has_lost(&self) -> bool {
        let race = self.race();
        race.champion == Side::Java && (race.is_settled() || race.cost(Side::Kernel(race.kernel)).is_some())
    }

    /// How many times as fast as Java the kernel was, when each was last timed.
    pub fn gain(&self) -> Option<f64> {
        let java = self.race().cost(Side::Java).or(self.in_java.per_element())?;
        Some(java / self.race().cost(Side::Kernel(self.best()))?)
    }

    pub fn time_spent(&self) -> Duration {
        Duration::from_nanos(self.all_nanos as u64)
    }

    /// How long one thread would take for so many elements, on the better side.
    pub fn estimate(&self, elements: u64) -> Duration {
        let each = self.race().cost(self.race().champion).or(self.in_java.per_element());
        Duration::from_nanos((each.unwrap_or(0.0) * elements as f64) as u64)
    }

    /// The size below which a stream is left alone.
    pub fn least_size(&self) -> u64 {
        let has_java_won = self.races.values().all(|race| race.champion == Side::Java) && self.has_lost();
        let per_element = self.in_java.per_element().filter(|_| !self.is_eager);
        per_element.map_or(0, |nanos| (WORTH_WATCHING[usize::from(has_java_won)] / nanos) as u64)
    }

    /// A kernel for whole elements has taken so long to make.
    pub fn kernel_arrived(&mut self, style: Style, rivals: Vec<Style>, took: Duration) {
        self.rivals.insert(style, rivals);
        self.debt = (REPAID * took.as_nanos() as f64).max(HOT);
        self.renew(Some(style));
    }

    /// The best kernels have changed, or only that of this style. Slices that began before do not count.
    pub fn renew(&mut self, style: Option<Style>) {
        self.arrivals += 1;
        self.races.values_mut().filter(|race| style.is_none_or(|style| style == race.kernel)).for_each(Race::renew);
    }

    /// There will be no kernel of this style.
    pub fn withdraw(&mut self, style: Style) {
        self.races.values_mut().for_each(|race| race.withdraw(style, self.first));
    }

    /// The sides that should run a slice of a stream, if their kernels are there: the challenger, and the champion.
    /// Until there is any kernel, the first one is the challenger.
    pub fn sides(&mut self, stream_size: u64) -> [Option<Side>; 2] {
        let first = (self.rivals.is_empty() && self.wants_kernel()).then_some(Side::Kernel(self.first));
        let race = self.race_for(stream_size);
        [race.challenger().or(first.filter(|&first| first != race.champion)), Some(race.champion)]
    }

    pub fn turn(&mut self, side: Side, stream_size: u64) -> Turn {
        let in_java = self.in_java.per_element();
        let each = self.race_for(stream_size).record_of(side).and_then(|record| record.recent.per_element());
        let each = each.or(in_java.filter(|_| side == Side::Java));
        let elements = each.map_or(1, |nanos| (SLICE / nanos) as u64).clamp(1, MAX_SLICE);
        Turn { side, elements, stream_size, arrivals: self.arrivals }
    }

    pub fn record(&mut self, Turn { side, stream_size, arrivals, .. }: Turn, work: Work) {
        self.all_nanos += work.nanos;
        if side == Side::Java {
            self.in_java.add_recent(work);
            self.java_nanos += work.nanos;
        } else if arrivals != self.arrivals {
            return;
        }
        self.debt -= work.nanos / if self.race().champion == Side::Java { UNLIKELY } else { 1.0 };
        let has_kernel = !self.rivals.is_empty();
        self.race_for(stream_size).record(side, work, stream_size, has_kernel);
        if let Some(rival) = self.next_rival() {
            self.race_for(stream_size).challenge(Side::Kernel(rival));
        }
    }

    /// More or fewer lanes will not save a kernel that has lost by far.
    fn next_rival(&self) -> Option<Style> {
        let (race, is_close) = (self.race(), self.gain().is_some_and(|gain| gain > CLOSE));
        let is_time = race.is_settled() && self.debt <= 0.0 && !self.is_eager;
        let is_promising =
            |rival: &Style| !race.tried.contains(rival) && (is_close || rival.doublings == race.kernel.doublings);
        self.rivals.get(&race.kernel).filter(|_| is_time)?.iter().copied().find(is_promising)
    }
}
