//! What one job may take. Time is that on a processor, so a busy machine makes a job slow and never makes it fail.

use rustix::time::{ClockId, clock_gettime};
use std::sync::OnceLock;
use std::time::Duration;
use sunda_kernel::{Budget, Permit};
use sunda_reason::{Forecast, Reason};
use sunda_wire::{COMPILER_BYTES, COMPILER_TIME};

/// Memory is taken to grow by no more than this between two looks.
const GROWTH_BYTES: u64 = 16 << 20;
/// A job is given up once it has taken so many times what its region can pay, and at least so long.
const OVERRUN: u32 = 4;
const LEAST_OVERRUN: Duration = Duration::from_millis(500);

pub struct Limits {
    budget: Option<Budget>,
    permit: Permit,
    started: Duration,
    /// The one that was admitted.
    forecast: OnceLock<Forecast>,
}

pub fn processor_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

impl Limits {
    pub fn new(budget: Option<Budget>, permit: Permit) -> Limits {
        Limits { budget, permit, started: processor_time(), forecast: OnceLock::new() }
    }

    pub fn may_admit(&self, cost: Duration) -> Result<(), Reason> {
        let at_best = |cost| Forecast { speed: u32::MAX, cost, ..Forecast::default() };
        // Most kernels cost about twice their least, and each further look has the front end run again.
        if !self.permit.covers(cost) {
            return self.permit.admit(at_best(2 * cost));
        }
        let short = self.budget.filter(|budget| !budget.covers(at_best(cost)));
        short.map_or(Ok(()), |budget| budget.admit(at_best(2 * cost)))
    }

    /// On the thread that compiles. On Linux each thread has its own priority.
    pub fn admit(&self, forecast: Forecast) -> Result<(), Reason> {
        self.permit.admit(forecast)?;
        let Some(budget) = self.budget else { return Ok(()) };
        budget.admit(forecast)?;
        _ = self.forecast.set(forecast);
        _ = rustix::process::nice(budget.niceness(forecast));
        Ok(())
    }

    /// The limit that the job has reached, if any.
    pub fn excess(&self) -> Option<Reason> {
        let used = processor_time().saturating_sub(self.started);
        let forecast = self.forecast.get().copied().unwrap_or(Forecast { speed: u32::MAX, ..Forecast::default() });
        let overrun = self.budget.map(|budget| (OVERRUN * budget.for_speed(forecast.speed)).max(LEAST_OVERRUN));
        if resident_bytes() + GROWTH_BYTES > COMPILER_BYTES {
            Some(Reason::CompilerLimit(format!("it needed more than {} MiB", COMPILER_BYTES >> 20)))
        } else if used > COMPILER_TIME {
            Some(Reason::CompilerLimit(format!("it took more than {COMPILER_TIME:?}")))
        } else if overrun.is_some_and(|overrun| used > overrun) {
            Some(Reason::CostlyToCompile(Forecast { cost: 2 * used, ..forecast }))
        } else {
            None
        }
    }
}

/// The peak that `getrusage` gives is inherited from the JVM.
fn resident_bytes() -> u64 {
    let pages = std::fs::read_to_string("/proc/self/statm").ok().and_then(|text| text.split(' ').nth(1)?.parse().ok());
    pages.unwrap_or(0u64) * rustix::param::page_size() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_time_on_a_processor_counts() {
        let limits = Limits::new(Some(Budget::default()), Permit::Any);
        std::thread::sleep(2 * LEAST_OVERRUN);
        assert_eq!(limits.excess(), None);
        while processor_time() <= limits.started + LEAST_OVERRUN {}
        assert!(matches!(limits.excess(), Some(Reason::CostlyToCompile(forecast)) if forecast.cost > LEAST_OVERRUN));
    }
}
