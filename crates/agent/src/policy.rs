//! Whether Java or the kernel runs the next slice of a pipeline.
//!
//! Both are timed on real slices, in *epochs*. An epoch covers a whole stream where it can, since elements differ in
//! cost. The faster side runs, and the other gets one epoch now and then, ever more seldom while it keeps losing.

use std::time::Duration;

const MILLISECOND: f64 = 1e6;
/// A pipeline is compiled once it has spent this long in Java.
const HOT: f64 = 50.0 * MILLISECOND;
const SLICE: f64 = MILLISECOND;
const MIN_EPOCH: f64 = 2.0 * MILLISECOND;
const MAX_EPOCH: f64 = 200.0 * MILLISECOND;
/// The winner runs at least this many times as long as the loser's epoch lost, and at most so long before the next.
/// A close loser is thus soon tried again, which matters while the JIT is still improving Java.
const PATIENCE: f64 = 24.0;
const MAX_PATIENCE: f64 = 60_000.0 * MILLISECOND;
/// Streams that take less time in Java are not watched: while Java may yet lose, and once it has won.
const WORTH_WATCHING: [f64; 2] = [0.05 * MILLISECOND, 0.5 * MILLISECOND];
/// A kernel's slices are multiples of this, so that only a leaf's last vector has idle lanes.
const GRAIN: u64 = sunda_kernel::MAX_LANES as u64;
const MAX_SLICE: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Java,
    Kernel,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub nanos: f64,
    pub elements: u64,
    /// How often the kernel was left for the JVM, less the elements that went back.
    pub exits: u64,
}

impl Work {
    pub fn took(self, time: Duration) -> Work {
        Work { nanos: time.as_nanos() as f64, ..self }
    }

    pub fn is_storm(self) -> bool {
        self.exits >= 256 && self.exits * 8 > self.elements
    }

    pub fn add(&mut self, more: Work) {
        *self = Work {
            nanos: self.nanos + more.nanos,
            elements: self.elements + more.elements,
            exits: self.exits + more.exits,
        };
    }

    fn per_element(self) -> Option<f64> {
        (self.elements > 0).then(|| self.nanos / self.elements as f64)
    }
}

/// What to run next. It is handed back with what it took.
#[derive(Clone, Copy)]
pub struct Turn {
    pub side: Side,
    pub elements: u64,
    kernels: u32,
}

pub struct Policy {
    is_eager: bool,
    /// How many kernels have arrived.
    kernels: u32,
    best: Side,
    running: Side,
    epoch: Work,
    /// By side: its last whole epoch, and its slices of late.
    last: [Work; 2],
    recent: [Work; 2],
    /// The time that both sides have taken, and that Java has.
    in_all: f64,
    in_java: f64,
    patience: f64,
    waited: f64,
}

impl Policy {
    pub fn new(is_eager: bool) -> Policy {
        let (kernels, epoch, last, recent, in_all, in_java, patience, waited) = Default::default();
        Policy {
            is_eager,
            kernels,
            best: Side::Java,
            running: Side::Java,
            epoch,
            last,
            recent,
            in_all,
            in_java,
            patience,
            waited,
        }
    }

    pub fn wants_kernel(&self) -> bool {
        self.is_eager || self.in_java >= HOT
    }

    /// Whether a kernel was tried, and is not in use.
    pub fn has_lost(&self) -> bool {
        self.best == Side::Java && self.last[Side::Kernel as usize].elements > 0
    }

    /// How many times as fast as Java the kernel was, when each was last timed.
    pub fn gain(&self) -> Option<f64> {
        Some(self.last[Side::Java as usize].per_element()? / self.last[Side::Kernel as usize].per_element()?)
    }

    pub fn time_spent(&self) -> Duration {
        Duration::from_nanos(self.in_all as u64)
    }

    /// How long one thread would take for so many elements, on the better side.
    pub fn estimate(&self, elements: u64) -> Duration {
        let each = self.last[self.best as usize].per_element().or(self.recent[self.best as usize].per_element());
        Duration::from_nanos((each.unwrap_or(0.0) * elements as f64) as u64)
    }

    /// The size below which a stream is left alone.
    pub fn least_size(&self) -> u64 {
        let per_element = self.recent[Side::Java as usize].per_element().filter(|_| !self.is_eager);
        per_element.map_or(0, |nanos| (WORTH_WATCHING[usize::from(self.has_lost())] / nanos) as u64)
    }

    /// A new kernel gets the next epoch, and slices that began before it do not count.
    pub fn kernel_arrived(&mut self) {
        let java = Side::Java as usize;
        if self.last[java].elements == 0 {
            self.last[java] = self.recent[java];
        }
        (self.kernels, self.best, self.running) = (self.kernels + 1, Side::Java, Side::Kernel);
        (self.epoch, self.patience, self.recent[Side::Kernel as usize]) = Default::default();
    }

    pub fn next(&self, has_kernel: bool) -> Turn {
        let side = if has_kernel { self.running } else { Side::Java };
        let fitting =
            self.recent[side as usize].per_element().map_or(1, |nanos| (SLICE / nanos) as u64).clamp(1, MAX_SLICE);
        Turn {
            side,
            elements: if side == Side::Kernel { fitting.next_multiple_of(GRAIN) } else { fitting },
            kernels: self.kernels,
        }
    }

    pub fn record(&mut self, turn: Turn, work: Work, stream_size: u64) {
        let recent = &mut self.recent[turn.side as usize];
        if recent.nanos > 4.0 * MIN_EPOCH && recent.elements > 1 {
            *recent = Work { nanos: recent.nanos / 2.0, elements: recent.elements.div_ceil(2), exits: 0 };
        }
        recent.add(work);
        self.in_all += work.nanos;
        self.in_java += if turn.side == Side::Java { work.nanos } else { 0.0 };
        if turn.side != self.running || turn.kernels != self.kernels {
            return;
        }
        self.epoch.add(work);
        let Work { nanos, elements, .. } = self.epoch;
        let whole_stream = self.last[Side::Java as usize].per_element().map(|each| each * stream_size as f64);
        let is_hopeless = self.running == Side::Kernel && whole_stream.is_some_and(|java| nanos > 2.0 * java);
        let is_over = elements >= stream_size || nanos >= MAX_EPOCH || is_hopeless;
        if (is_over && nanos >= MIN_EPOCH) || self.epoch.is_storm() {
            self.last[self.running as usize] = std::mem::take(&mut self.epoch);
            self.judge();
        }
    }

    fn judge(&mut self) {
        let [java, kernel] = self.last;
        let winner = match self.gain() {
            _ if self.kernels == 0 => return,
            _ if self.is_eager && kernel.is_storm() => Side::Java,
            Some(gain) if !self.is_eager && gain < 1.0 => Side::Java,
            _ => Side::Kernel,
        };
        let (loser, losing) = if winner == Side::Java { (Side::Kernel, kernel) } else { (Side::Java, java) };
        if winner != self.best || self.running != self.best {
            let doubled = if winner == self.best { 2.0 * self.patience } else { 0.0 };
            let lost = self.gain().map_or(1.0, |gain| 1.0 - gain.min(1.0 / gain)) * losing.nanos.max(MIN_EPOCH);
            self.patience = doubled.max(PATIENCE * lost).max(losing.nanos).min(MAX_PATIENCE);
            (self.best, self.running, self.waited) = (winner, winner, 0.0);
            return;
        }
        self.waited += self.last[winner as usize].nanos;
        if self.waited >= self.patience && !(self.is_eager && loser == Side::Java) {
            self.running = loser;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: u64 = 100_000;

    /// Runs streams whose elements take so many nanoseconds on each side, and gives the mean for one.
    fn simulate(policy: &mut Policy, streams: u64, costs: [f64; 2], exits_each: u64) -> f64 {
        let mut total = 0.0;
        for _ in 0..streams {
            let mut left = SIZE;
            while left > 0 {
                if policy.wants_kernel() && policy.kernels == 0 {
                    policy.kernel_arrived();
                }
                let turn = policy.next(policy.kernels > 0);
                let exits_each = if turn.side == Side::Kernel { exits_each } else { 0 };
                // A slice ends as soon as it storms.
                let elements = turn.elements.min(left).min(if exits_each > 0 { 256 } else { SIZE });
                let exits = exits_each * elements;
                let work = Work { nanos: elements as f64 * costs[turn.side as usize], elements, exits };
                policy.record(turn, work, SIZE);
                (total, left) = (total + work.nanos, left - elements);
            }
        }
        total / (streams * SIZE) as f64
    }

    #[test]
    fn the_faster_side_runs_nearly_all() {
        assert!(simulate(&mut Policy::new(false), 5000, [80.0, 10.0], 0) < 10.5);
        assert!(simulate(&mut Policy::new(false), 500, [80.0, 900.0], 0) < 83.0);
    }

    #[test]
    fn it_follows_a_change_and_the_change_back() {
        let mut policy = Policy::new(false);
        simulate(&mut policy, 200, [80.0, 10.0], 0);
        assert!(simulate(&mut policy, 200, [80.0, 3000.0], 1) < 85.0);
        assert!(policy.has_lost());
        assert!(simulate(&mut policy, 5000, [80.0, 10.0], 0) < 15.0);
    }

    #[test]
    fn java_wins_back_a_close_race_once_it_is_warm() {
        let mut policy = Policy::new(false);
        simulate(&mut policy, 4, [440.0, 400.0], 0);
        assert!(!policy.has_lost());
        simulate(&mut policy, 8, [200.0, 400.0], 0);
        assert!(policy.has_lost());
    }

    #[test]
    fn an_eager_kernel_runs_unless_it_storms() {
        assert_eq!(simulate(&mut Policy::new(true), 100, [10.0, 80.0], 0), 80.0);
        assert!(simulate(&mut Policy::new(true), 500, [80.0, 3000.0], 1) < 85.0);
    }

    #[test]
    fn short_work_is_neither_watched_nor_compiled() {
        let mut policy = Policy::new(false);
        simulate(&mut policy, 10, [2.0, 1.0], 0);
        assert_eq!((policy.wants_kernel(), policy.least_size()), (false, 25_000));
    }
}
