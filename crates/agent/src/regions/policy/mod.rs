//! Who runs the next slice of a region, and which kernels are worth compiling.
//!
//! Each device has a [contest](Contest), in which its kernels race against a *baseline*. The processor's baseline is
//! Java. A GPU's is whatever the processor's contest chooses. So the contests form a ladder, and a slice goes to the
//! highest device whose kernel is up. All are timed on real slices, by [one clock](super::clock), and follow the same
//! rules. Only their [terms](Terms) differ.

mod contest;
mod ledger;
mod race;
#[cfg(test)]
mod tests;
mod work;

pub use contest::{Contest, Turn, class_of};
pub use ledger::Ledger;
pub use race::Side;
pub use work::Work;

use contest::Terms;
use std::time::Duration;
use sunda_devices::Target;
use sunda_kernel::Budget;
use sunda_options::{DeviceChoice, Options};
use work::MILLISECOND;

/// A region is compiled for the processor once it has spent this long in Java.
const HOT: f64 = 50.0 * MILLISECOND;
/// The most that it takes to set a kernel up on the processor.
const WARM_UP: f64 = 5.0 * MILLISECOND;
/// For a GPU it must have spent this long on the processor, and one run of it must last so long there.
const VERY_HOT: f64 = 2000.0 * MILLISECOND;
const WORTH_A_LAUNCH: f64 = 0.2 * MILLISECOND;
/// With fewer elements, nearly all of a GPU would be idle.
const ENOUGH_FOR_A_GPU: u64 = 64;
/// The part of its savings that a region may spend on a kernel that it lacks.
const REINVESTED: f64 = 0.25;
const SECOND: f64 = 1000.0 * MILLISECOND;

pub struct Policy {
    pub ledger: Ledger,
    /// The processor's comes first.
    ladder: Vec<(Target, Contest)>,
}

impl Policy {
    pub fn new(options: &Options, processors: u32) -> Policy {
        Policy::with_terms(HOT, WORTH_A_LAUNCH * f64::from(processors), ENOUGH_FOR_A_GPU, options)
    }

    /// A plain loop has an account only once the sampler has found it hot. The size of its regions is not that of its runs, so its
    /// driver asks whether one [is worth a launch](Policy::is_worth_a_launch).
    pub fn for_loop(options: &Options) -> Policy {
        Policy::with_terms(0.0, 0.0, 0, options)
    }

    /// `hot` is for the processor, and the least run and size are for a GPU.
    fn with_terms(hot: f64, least_run: f64, least_size: u64, options: &Options) -> Policy {
        let terms = |target: Target| {
            if target.capabilities().on_java_thread {
                return Terms {
                    is_forced: options.eager,
                    hot,
                    least_run: 0.0,
                    least_size: 0,
                    longest_warm_up: WARM_UP,
                };
            }
            let is_forced = options.device == DeviceChoice::Named(target);
            Terms { is_forced, hot: VERY_HOT, least_run, least_size, longest_warm_up: f64::INFINITY }
        };
        let contests = options.device.targets().map(|target| (target, Contest::new(terms(target), options.style())));
        Policy { ledger: Ledger::default(), ladder: contests.collect() }
    }

    fn rung(&self, target: Target) -> usize {
        self.ladder.iter().position(|(other, _)| *other == target).expect("the options allow the device")
    }

    pub fn contest(&mut self, target: Target) -> &mut Contest {
        let rung = self.rung(target);
        &mut self.ladder[rung].1
    }

    pub fn on_processor(&self) -> &Contest {
        &self.ladder[0].1
    }

    /// Until then, no device is asked.
    pub fn is_hot(&self) -> bool {
        self.on_processor().wants_kernel()
    }

    /// The size below which a region is only sampled.
    pub fn least_size(&self) -> u64 {
        // A GPU's baseline is the processor's best, whichever that is.
        if self.is_gpu_hopeful() { self.on_processor().tiny_size() } else { self.on_processor().least_size() }
    }

    /// So many elements have run in Java, in regions that were not watched, and in no more time than this.
    pub fn pass(&mut self, elements: u64, most: Duration) {
        self.ladder.iter_mut().for_each(|(_, contest)| contest.pass(elements, most.as_nanos() as f64));
    }

    /// For a kernel that the processor lacks. The region is certain to run so many elements.
    pub fn budget(&self, size: u64) -> Budget {
        let contest = self.on_processor();
        let saved = self.ledger.saved().unwrap_or_default().on_processors;
        Budget {
            so_far: contest.time_spent().as_secs_f64(),
            ahead: contest.time_ahead(size) / SECOND,
            is_cold: !contest.has_warmed(),
            balance: (saved.min(REINVESTED * saved) - self.ledger.spent) / SECOND,
            has_winner: contest.is_kernel_in_use(),
            ..Budget::default()
        }
    }

    pub fn budget_for_rival(&self) -> Budget {
        Budget { balance: self.on_processor().purse() / SECOND, has_winner: true, ..Budget::default() }
    }

    /// Whether one is on trial, or in use for regions of any size.
    pub fn is_gpu_hopeful(&self) -> bool {
        self.ladder[1..].iter().any(|(_, contest)| contest.is_kernel_in_use() || contest.is_on_trial())
    }

    /// Whether a run of a plain loop with so many iterations could repay a launch.
    pub fn is_worth_a_launch(&self, iterations: u64) -> bool {
        let best = [self.on_processor().baseline_cost(), self.on_processor().kernel_cost()]
            .into_iter()
            .flatten()
            .reduce(f64::min);
        iterations >= ENOUGH_FOR_A_GPU && best.is_some_and(|each| each * iterations as f64 >= WORTH_A_LAUNCH)
    }

    pub fn turn(&mut self, target: Target, side: Side, size: u64) -> Turn {
        self.contest(target).turn(side, size)
    }

    /// A slice is also one of the baseline of each contest above its own.
    pub fn record(&mut self, target: Target, turn: Turn, work: Work) {
        let rung = self.rung(target);
        self.ledger.record(turn.size(), turn.is_baseline(), work);
        self.ladder[rung].1.record(turn, work);
        for (_, above) in &mut self.ladder[rung + 1..] {
            above.record(turn.as_baseline(), Work { exits: 0, is_discarded: false, is_cold: false, ..work });
        }
    }

    /// How many times as fast as Java the device's best kernel was, when each was last timed.
    pub fn gain(&self, target: Target) -> Option<f64> {
        let gain = self.on_processor().baseline_cost()? / self.ladder[self.rung(target)].1.kernel_cost()?;
        let most = self
            .ledger
            .most_gain_over_cold
            .filter(|_| target == Target::PROCESSOR && !self.on_processor().has_warm_baseline());
        Some(most.map_or(gain, |most| gain.min(most)))
    }
}
