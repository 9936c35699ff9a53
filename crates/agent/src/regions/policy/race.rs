//! The race between a baseline and one device's kernels, for regions of about one size.
//!
//! The *champion* runs. In a *trial* it takes turns with a challenger, an epoch each, until one is clearly faster or
//! each has had three. The baseline and the best kernel challenge each other again and again, ever more seldom while
//! the result stays the same. Each rival of the best kernel gets one trial. A kernel that [fails](Work::has_failed)
//! loses at once.

use super::work::{EPOCHS, MILLISECOND, MIN_EPOCH, Record, Work};
use rustc_hash::FxHashMap;
use sunda_kernel::Style;

/// The ratio of costs that settles a trial, by the challenger's epochs so far.
const MARGINS: [f64; EPOCHS] = [2.0, 1.25, 1.0];
/// A challenger must be this much faster to take over.
const EDGE: f64 = 1.02;
/// The winner runs at least this many times as long as the loser's trial lost, and at most so long before the next.
const PATIENCE: f64 = 48.0;
/// The same for the surplus of a kernel's slow run: the first time that it loses by one, the second, and later. The
/// first may be the JVM warming up to finish an element.
const PATIENCE_FOR_SURPLUS: [f64; 3] = [3.0, 12.0, 36.0];
/// A win against cold Java lasts at most this long, times the gain.
const PROVISIONAL: f64 = 50.0 * MILLISECOND;
/// HotSpot's interpreter loses to any kernel by more than this.
const MOST_PROVISIONAL_GAIN: f64 = 6.0;
const MAX_PATIENCE: f64 = 60_000.0 * MILLISECOND;
/// A challenging kernel's epoch ends once it has lost this much.
const TOLERATED_LOSS: f64 = 4.0 * MILLISECOND;
/// A champion whose cost has grown so much since its last trial is challenged at once, and so is one that has clearly
/// fallen behind the loser.
const CHANGE: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// What runs if none of the device's kernels does.
    Baseline,
    Kernel(Style),
}

#[derive(Clone, Copy)]
struct Trial {
    challenger: Side,
    is_up: bool,
    nanos: f64,
}

#[derive(Clone)]
pub(super) struct Race {
    pub champion: Side,
    /// The best kernel so far.
    pub kernel: Style,
    /// Whether the baseline runs only while the kernel fails.
    is_forced: bool,
    trial: Option<Trial>,
    records: FxHashMap<Side, Record>,
    /// The styles that have had a trial.
    pub tried: Vec<Style>,
    /// Since the baseline and the kernel last met: the champion's cost then, and the time that it has run, and must.
    judged: Option<f64>,
    waited: f64,
    patience: f64,
    /// How many trials in a row the kernel has lost.
    pub defeats: u32,
    /// How often it has lost after a slow run.
    slow_defeats: usize,
    /// Whether the baseline's last slice was [cold](Work::is_cold).
    is_cold: bool,
}

impl Race {
    pub fn new(champion: Side, kernel: Style, is_forced: bool) -> Race {
        Race {
            champion,
            kernel,
            is_forced,
            trial: None,
            records: FxHashMap::default(),
            tried: vec![kernel],
            judged: None,
            waited: 0.0,
            patience: 0.0,
            defeats: 0,
            slow_defeats: 0,
            is_cold: false,
        }
    }

    /// For regions of another size. It starts with the same champion, and knows no more.
    pub fn sibling(&self) -> Race {
        Race::new(self.champion, self.kernel, self.is_forced)
    }

    /// The challenger, if it is its turn.
    pub fn challenger(&self) -> Option<Side> {
        self.trial.filter(|trial| trial.is_up).map(|trial| trial.challenger)
    }

    /// The baseline and the kernel have met, and no trial is under way.
    pub fn is_settled(&self) -> bool {
        self.trial.is_none() && self.judged.is_some()
    }

    /// Whether a kernel runs, or is on trial.
    pub fn needs_watching(&self) -> bool {
        self.champion != Side::Baseline || self.trial.is_some()
    }

    pub fn has_run(&self) -> bool {
        !self.records.is_empty()
    }

    pub fn record_of(&self, side: Side) -> Option<&Record> {
        self.records.get(&side)
    }

    pub fn cost(&self, side: Side) -> Option<f64> {
        self.record_of(side)?.cost()
    }

    pub fn challenge(&mut self, challenger: Side) {
        if let Some(record) = self.records.get_mut(&challenger) {
            record.start_again();
            // One slow run must not keep a kernel out for good.
            if challenger != Side::Baseline {
                record.forgive();
            }
        }
        if let Side::Kernel(style) = challenger
            && !self.tried.contains(&style)
        {
            self.tried.push(style);
        }
        self.trial = (challenger != self.champion).then_some(Trial { challenger, is_up: true, nanos: 0.0 });
    }

    /// The best kernel has changed, so what was known about it does not count.
    pub fn renew(&mut self) {
        self.forget(Side::Kernel(self.kernel));
        self.patience = 0.0;
        self.defeats = 0;
        if self.champion == Side::Baseline {
            self.challenge(Side::Kernel(self.kernel));
        }
    }

    /// There will be no such kernel.
    pub fn withdraw(&mut self, style: Style, instead: Style) {
        self.trial.take_if(|trial| trial.challenger == Side::Kernel(style));
        if self.kernel == style {
            *self = Race { tried: self.tried.clone(), ..Race::new(Side::Baseline, instead, self.is_forced) };
        }
    }

    /// The rival gets its trial some other time.
    pub fn postpone(&mut self, style: Style) {
        if self.trial.take_if(|trial| trial.challenger == Side::Kernel(style)).is_some() {
            self.tried.retain(|&tried| tried != style);
        }
    }

    pub fn forget(&mut self, side: Side) {
        self.records.remove(&side);
    }

    /// `has_kernel` says whether there is any that could challenge the baseline. Gives the epoch that the slice ends.
    pub fn record(&mut self, side: Side, work: Work, size: u64, has_kernel: bool) -> Option<Work> {
        if side == Side::Baseline {
            self.is_cold = work.is_cold;
        }
        let to_beat = self.cost(self.champion).filter(|_| side != self.champion);
        let is_hopeless = |epoch: Work| {
            let Some(cost) = to_beat else { return false };
            let expected = cost * epoch.elements as f64;
            // Java runs on, since its time for whole streams is what the report sets the kernel's against.
            let has_lost_enough =
                side != Side::Baseline && epoch.nanos > (expected + TOLERATED_LOSS).max(MARGINS[1] * expected);
            has_lost_enough || epoch.nanos > MARGINS[0] * cost * size as f64
        };
        let epoch = self.records.entry(side).or_default().add(work, size, is_hopeless)?;
        match &mut self.trial {
            _ if side == self.champion && epoch.has_failed() => self.settle(Side::Baseline, side, epoch.nanos),
            Some(trial) if side == self.champion => trial.is_up = true,
            Some(trial) if side == trial.challenger => {
                trial.is_up = false;
                trial.nanos += epoch.nanos;
                let trial = *trial;
                self.judge(trial, epoch);
            }
            None if side == self.champion && has_kernel => self.wait(epoch.nanos),
            _ => {}
        }
        Some(epoch)
    }

    /// The baseline has run for so long in regions that were not watched.
    pub fn pass(&mut self, nanos: f64, has_kernel: bool) {
        if has_kernel && !self.needs_watching() {
            self.wait(nanos);
        }
    }

    fn wait(&mut self, nanos: f64) {
        self.waited += nanos;
        let other = if self.champion == Side::Baseline { Side::Kernel(self.kernel) } else { Side::Baseline };
        let is_behind = |now: f64| self.cost(other).is_some_and(|theirs| now > MARGINS[1] * theirs);
        let has_changed = self
            .cost(self.champion)
            .zip(self.judged)
            .is_some_and(|(now, then)| now > CHANGE * then || (now > MARGINS[1] * then && is_behind(now)));
        if (self.waited >= self.patience || has_changed) && !(self.is_forced && other == Side::Baseline) {
            self.challenge(other);
        }
    }

    fn judge(&mut self, Trial { challenger, nanos, .. }: Trial, epoch: Work) {
        let champion = self.champion;
        let margin = MARGINS[self.records[&challenger].epochs() - 1];
        let ratio = self.cost(challenger).zip(self.cost(champion)).map(|(theirs, ours)| EDGE * theirs / ours);
        let wins = match ratio {
            _ if epoch.has_failed() => false,
            _ if self.is_forced => true,
            // The champion gets an epoch to show that it was only disturbed.
            Some(ratio) if ratio < 1.0 && margin == MARGINS[0] && self.judged.is_some() => return,
            Some(ratio) if ratio.max(1.0 / ratio) >= margin => ratio < 1.0,
            _ => return,
        };
        if wins {
            self.settle(challenger, champion, self.record_of(champion).map_or(0.0, Record::last_nanos));
        } else {
            self.settle(champion, challenger, nanos);
        }
    }

    /// The loser has run for so long.
    fn settle(&mut self, winner: Side, loser: Side, nanos: f64) {
        if let Side::Kernel(style) = winner {
            self.kernel = style;
        }
        if winner == Side::Baseline || loser == Side::Baseline {
            let ratio = self.cost(winner).zip(self.cost(loser)).map_or(0.0, |(winner, loser)| winner / loser);
            let lost = if ratio <= EDGE { (1.0 - ratio).max(0.0) } else { 1.0 } * nanos.max(MIN_EPOCH);
            let doubled = if winner == self.champion { 2.0 * self.patience } else { 0.0 };
            let surplus = self.record_of(loser).filter(|_| loser != Side::Baseline).map_or(0.0, Record::last_surplus);
            let for_surplus = surplus * PATIENCE_FOR_SURPLUS[self.slow_defeats.min(PATIENCE_FOR_SURPLUS.len() - 1)];
            self.slow_defeats += usize::from(surplus > 0.0);
            let is_provisional = self.is_cold && loser == Side::Baseline && ratio > 0.0;
            let most =
                if is_provisional { PROVISIONAL * ratio.recip().min(MOST_PROVISIONAL_GAIN) } else { MAX_PATIENCE };
            self.patience = doubled.max(PATIENCE * lost).max(for_surplus).max(nanos).min(most);
            self.defeats = if winner == Side::Baseline { self.defeats + 1 } else { 0 };
            self.waited = 0.0;
        }
        self.champion = winner;
        self.trial = None;
        self.judged = self.cost(winner).or(Some(f64::MAX));
    }
}
