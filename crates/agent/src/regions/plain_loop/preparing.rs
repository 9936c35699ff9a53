//! Gets a loop's kernel ready while its gate is still closed.

use super::code::PlainLoop;
use super::planner::Offered;
use crate::regions::loaded::Start;
use crate::regions::{build, funding};
use std::sync::atomic::Ordering::Relaxed;
use sunda_devices::Target;
use sunda_hotspot::Env;
use sunda_kernel::PROMISING;
use sunda_reason::{Construct, Forecast, Reason};

/// How far a loop has got with its kernel.
#[derive(Debug)]
pub enum Progress {
    Compiling,
    Ready(Forecast),
    /// The front end needs to see the objects in its locals.
    NeedsSamples,
    /// It would have a good kernel without that, and a better one with it.
    WantsSamples,
    Refused(Reason),
}

impl PlainLoop {
    /// Has its kernel compiled, as far as it can pay for that, without entering the loop. Its class must be kept alive.
    /// None is compiled whose forecast is below the speed.
    pub fn prepare(&self, env: Env, least_speed: u32) -> Progress {
        self.account.least_speed.store(least_speed, Relaxed);
        if self.has_been_entered.load(Relaxed) && self.account.refusal_on(Target::PROCESSOR).is_some() {
            return Progress::NeedsSamples;
        }
        if let Some(Reason::Unpromising(forecast)) = self.account.refusal_on(Target::PROCESSOR)
            && self.account.wants_samples.load(Relaxed)
            && forecast.speed >= least_speed.max(PROMISING)
        {
            self.account.known_speed.store(forecast.speed, Relaxed);
            return Progress::WantsSamples;
        }
        let start = Start::first(Target::PROCESSOR);
        let obtain = || build::obtain(&self.account, &Offered::unseen(env, self), &start, &[]);
        let loaded = self.account.refusal.is_none().then(obtain).flatten();
        match (loaded, self.account.refusal_on(Target::PROCESSOR)) {
            (Some(loaded), _) => Progress::Ready(loaded.kernel.tables.forecast),
            (_, Some(Reason::AlwaysExits(exit))) if exit.construct == Construct::UnexpectedClass => {
                Progress::NeedsSamples
            }
            (_, Some(reason)) => Progress::Refused(reason),
            (None, None) => Progress::Compiling,
        }
    }

    /// For one that [needs samples](Progress::NeedsSamples): whether its next run would have a kernel compiled, or run one.
    pub fn is_worth_a_look(&self, env: Env) -> bool {
        let start = Start::first(Target::PROCESSOR);
        let can_pay = |forecast| {
            funding::budget(&self.account, &Offered::unseen(env, self), &start)
                .is_none_or(|budget| budget.covers(forecast))
        };
        let is_worth = match self.account.refusal_on(Target::PROCESSOR) {
            _ if self.account.refusal.is_some() => false,
            None => return true,
            Some(reason) => !self.has_been_entered.load(Relaxed) || reason.forecast().is_some_and(can_pay),
        };
        if is_worth {
            self.account.kernels.abandon(&start);
        }
        is_worth
    }
}
