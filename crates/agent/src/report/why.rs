//! The true reason why a pipeline ran in Java, or why its kernel gained little.

use crate::regions::account::Account;
use crate::regions::devices;
use crate::regions::figures::Figures;
use crate::state::agent;
use std::sync::atomic::Ordering::Relaxed;
use sunda_devices::Target;
use sunda_reason::{Hindrance, Obstacle, Reason};

/// A kernel in whose slices Java takes this part of the time for its values has little of the work.
const TERMINAL_WORK: f64 = 0.7;
/// An exit is to blame if it is taken once for so many elements that a kernel finished. It gets advice much sooner.
const TO_BLAME: u64 = 16;
const TO_ADVISE: u64 = 1000;
/// So many empty launches keep no kernel from being used.
const FEW_LAUNCHES: u64 = 100;

/// What is known of the account that speaks for a pipeline.
pub struct Findings<'a> {
    pub account: &'a Account,
    pub figures: &'a Figures,
    /// How many times as fast as Java the processor's kernel was.
    pub kernel_gain: Option<f64>,
    pub has_lost: bool,
}

impl Findings<'_> {
    pub fn why_in_java(&self) -> Reason {
        let Findings { account, figures, .. } = *self;
        match account.refusal_on(Target::PROCESSOR) {
            _ if figures.has_stepped => return Reason::Steps,
            None | Some(Reason::Unpromising(_)) if figures.is_passed_over && !self.has_lost => {
                return Reason::OtherLoop;
            }
            Some(reason @ Reason::Unpromising(_)) => {
                return figures.stopped_by.clone().or_else(|| self.frequent_exit(TO_BLAME)).unwrap_or(reason);
            }
            Some(reason) => return reason,
            None if let Some(reason) = figures.held_back_by.clone().filter(|_| !self.has_lost) => return reason,
            None => {}
        }
        if let Some(reason) = self.frequent_exit(TO_BLAME).or_else(|| self.costly_exit()) {
            return reason;
        }
        let is_hot = account.policy.lock().is_hot();
        let is_too_short = !is_hot && account.shared.tiny_size.load(Relaxed) > 0;
        // With `eager` a loop waits for its kernel, so that has not come too late.
        let has_only_empty_runs =
            account.label.is_loop && agent().options.eager && account.shared.elements.load(Relaxed) == 0;
        // A run ends with at most one empty launch. With more of them than iterations, the counter goes where no kernel follows.
        let in_kernel = figures.elements_on(Target::PROCESSOR);
        match (figures.lacked_stack, figures.conflict.clone()) {
            _ if figures.has_short_runs || has_only_empty_runs => Reason::ShortLoop,
            _ if figures.empty_launches > in_kernel.max(FEW_LAUNCHES) => Reason::NoLanes(Obstacle::Uncounted),
            _ if figures.empty_launches > (in_kernel / TO_BLAME).max(FEW_LAUNCHES) => Reason::ShortLoop,
            _ if self.is_terminal_work() => Reason::NoFaster(Hindrance::TerminalWork),
            (_, Some([one, other])) if self.has_lost => Reason::Dependence(one, other),
            _ if self.has_lost => Reason::NoFaster(self.hindrance().unwrap_or_default()),
            (Some(stack), _) => Reason::SmallStack(stack),
            _ if is_too_short => Reason::ShortStreams,
            _ if is_hot => Reason::EndedEarly,
            _ => Reason::TooShort,
        }
    }

    /// For a pipeline that ran in a kernel: an exit that would be worth avoiding.
    pub fn exit_to_avoid(&self) -> Option<Reason> {
        self.frequent_exit(TO_ADVISE)
    }

    /// The commonest, if it is taken once for so many elements that a kernel finished.
    fn frequent_exit(&self, elements: u64) -> Option<Reason> {
        let finished: u64 = self.figures.kernel_elements.values().sum();
        let (exit, taken) = self.figures.exits.iter().max_by_key(|(exit, taken)| (taken.count, exit.to_string()))?;
        (taken.count * elements >= finished).then(|| Reason::OftenExits(Box::new((**exit).clone())))
    }

    /// One without whose time the kernel would have won clearly.
    fn costly_exit(&self) -> Option<Reason> {
        let (exit, taken) = self.figures.exits.iter().max_by_key(|(_, taken)| taken.time)?;
        let share = taken.time.div_duration_f64(self.figures.time_in_slices);
        let would_win = self.kernel_gain? > 2.0 * (1.0 - share);
        (self.has_lost && share > 0.5 && would_win).then(|| Reason::OftenExits(Box::new((**exit).clone())))
    }

    pub fn is_terminal_work(&self) -> bool {
        self.figures.time_delivering > self.figures.time_in_slices.mul_f64(TERMINAL_WORK)
            && self.kernel_gain.is_some_and(|gain| gain < 1.0 / TERMINAL_WORK)
    }

    /// What the runs have shown, and otherwise what the compiler expected of the best kernel.
    pub fn hindrance(&self) -> Option<Hindrance> {
        let best = self.account.policy.lock().on_processor().best();
        let is_half_empty = self.figures.lanes.get(&best).is_some_and(|lanes| 2 * lanes.elements <= lanes.room);
        let expected = self.figures.forecasts.get(&best)?.hindrance;
        Some(if self.is_terminal_work() {
            Hindrance::TerminalWork
        } else if is_half_empty {
            Hindrance::IdleLanes
        } else {
            expected
        })
    }
}

pub fn why_not_on(gpu: Target, account: &Account) -> Reason {
    if account.figures.lock().has_stepped {
        return Reason::Steps;
    }
    let refusal = devices::why_missing(gpu).or_else(|| account.refusal_on(gpu));
    refusal.unwrap_or_else(|| account.policy.lock().contest(gpu).obstacle())
}
