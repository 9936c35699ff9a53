//! What a region can pay for a kernel.
//!
//! Nobody knows how long a program will go on, so whatever is spent on compiling may be lost. A region therefore
//! stakes only a part of the time that it has run: a small part on a kernel that looks no better than Java, and a
//! larger one on a kernel that looks good. Work that is known to lie ahead is no bet, and savings are money in hand.

use serde::{Deserialize, Serialize};
use std::time::Duration;
pub use sunda_reason::PROMISING;
use sunda_reason::{Forecast, Reason};

/// By the least [speed](Forecast::speed): the part of its time so far that a region stakes, and of the time ahead.
const STAKES: [(u32, f64, f64); 5] =
    [(EXCELLENT, 0.25, 0.25), (GOOD, 0.08, 0.15), (PROMISING, 0.03, 0.1), (DOUBTFUL, 0.015, 0.015), (0, 0.005, 0.005)];
/// A kernel that is predicted to be this fast may yet win. It also stands for a speed that nobody knows.
pub const DOUBTFUL: u32 = 80;
const GOOD: u32 = 180;
pub const EXCELLENT: u32 = 220;
/// A compilation that takes longer than this is costly, and yields to the program.
const COSTLY: Duration = Duration::from_millis(200);

/// What the user lets the compiler do, whatever a region can pay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Permit {
    #[default]
    Any,
    /// A kernel may cost no more.
    UpTo(Duration),
    OnlyForecast,
}

impl Permit {
    pub fn covers(self, cost: Duration) -> bool {
        !matches!(self, Permit::UpTo(most) if cost > most)
    }

    /// The error says why the kernel is not compiled.
    pub fn admit(self, forecast: Forecast) -> Result<(), Reason> {
        match self {
            Permit::OnlyForecast => Err(Reason::Observed(forecast)),
            _ if self.covers(forecast.cost) => Ok(()),
            _ => Err(Reason::CompilerShare(forecast)),
        }
    }
}

/// Times are seconds on a processor, added up over all threads.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Budget {
    /// How long the region has run.
    pub so_far: f64,
    /// How long the rest of its current run would take.
    pub ahead: f64,
    /// Whether that comes from code which HotSpot has yet to optimize. It may then be ten times too long, and only a
    /// promising kernel is worth the risk.
    pub is_cold: bool,
    /// What it may spend of its savings, less all that it has spent.
    pub balance: f64,
    /// What it gets whatever it has earned: for an excellent kernel, and for one that is only promising.
    pub advance: f64,
    pub small_advance: f64,
    /// Whether it has a kernel that wins, so that another can wait.
    pub has_winner: bool,
    /// Whether no kernel is to count as promising, whatever its forecast.
    pub is_doubtful: bool,
    /// A slower kernel is of no use, since a loop inside has one that is nearly as good.
    pub least_speed: u32,
    /// What was forecast for the same loop without a look at its objects. A kernel that has had one is no slower.
    pub known_speed: u32,
}

impl Budget {
    /// What it can pay for a kernel of this speed.
    pub fn for_speed(&self, speed: u32) -> Duration {
        let speed = speed.max(self.known_speed);
        if speed < self.least_speed {
            return Duration::ZERO;
        }
        let speed = if self.is_doubtful { DOUBTFUL } else { speed };
        let (_, of_past, of_future) = STAKES.into_iter().find(|stakes| speed >= stakes.0).expect("the last fits all");
        let ahead = if self.is_cold && speed < PROMISING { 0.0 } else { self.ahead };
        let earned = of_past * self.so_far + of_future * ahead + self.balance;
        let advance = match speed {
            EXCELLENT.. => self.advance,
            PROMISING.. => self.small_advance,
            _ => 0.0,
        };
        Duration::try_from_secs_f64(earned.max(advance)).unwrap_or_default()
    }

    /// What it can pay for the best of kernels.
    pub fn most(&self) -> Duration {
        self.for_speed(u32::MAX)
    }

    pub fn covers(&self, forecast: Forecast) -> bool {
        forecast.cost <= self.for_speed(forecast.speed)
    }

    /// The error says why the kernel must wait.
    pub fn admit(&self, forecast: Forecast) -> Result<(), Reason> {
        if self.covers(forecast) {
            Ok(())
        } else if self.is_doubtful {
            Err(Reason::Unpromising(Forecast { speed: DOUBTFUL, ..forecast }))
        } else if forecast.speed < PROMISING.max(self.least_speed) {
            Err(Reason::Unpromising(forecast))
        } else {
            Err(Reason::CostlyToCompile(forecast))
        }
    }

    /// How far the compiler is to yield to the program's threads, as for `nice`. Against one of them it gets half a
    /// processor with 0, two fifths with 2, and a quarter with 5. A low priority only spreads the cost, so a kernel
    /// that will repay it many times is not held back long.
    pub fn niceness(&self, forecast: Forecast) -> i32 {
        match forecast.speed {
            PROMISING.. if forecast.cost <= COSTLY && !self.has_winner => 0,
            EXCELLENT.. => 2,
            _ => 5,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forecast(speed: u32, millis: u64) -> Forecast {
        Forecast { speed, cost: Duration::from_millis(millis), ..Forecast::default() }
    }

    #[test]
    fn only_a_cheap_and_promising_kernel_gets_the_advance() {
        let budget = Budget { so_far: 0.05, advance: 0.15, ..Budget::default() };
        assert_eq!(budget.admit(forecast(800, 100)), Ok(()));
        assert_eq!(budget.admit(forecast(800, 900)), Err(Reason::CostlyToCompile(forecast(800, 900))));
        assert_eq!(budget.admit(forecast(90, 30)), Err(Reason::Unpromising(forecast(90, 30))));
    }

    #[test]
    fn a_kernel_that_would_not_beat_an_inner_loops_is_never_paid_for() {
        let budget = Budget { so_far: 100.0, least_speed: 230, ..Budget::default() };
        assert_eq!(budget.admit(forecast(200, 30)), Err(Reason::Unpromising(forecast(200, 30))));
        assert!(budget.covers(forecast(230, 30)));
    }

    #[test]
    fn only_a_cheap_and_promising_first_kernel_has_the_programs_priority() {
        let budget = Budget::default();
        assert_eq!(budget.niceness(forecast(800, 100)), 0);
        assert!(budget.niceness(forecast(800, 900)) > 0 && budget.niceness(forecast(90, 30)) > 0);
        assert!(Budget { has_winner: true, ..budget }.niceness(forecast(800, 100)) > 0);
    }

    #[test]
    fn only_a_promising_kernel_is_paid_for_by_what_cold_code_has_ahead() {
        let budget = Budget { ahead: 20.0, ..Budget::default() };
        let cold = Budget { is_cold: true, ..budget };
        assert!(budget.covers(forecast(90, 100)) && !cold.covers(forecast(90, 100)) && cold.covers(forecast(160, 100)));
    }

    #[test]
    fn any_kernel_is_paid_for_in_the_end_and_debts_put_that_off() {
        let budget = Budget { so_far: 10.0, ..Budget::default() };
        assert!(budget.covers(forecast(90, 100)) && budget.covers(forecast(800, 1000)));
        assert!(!budget.covers(forecast(50, 100)) && Budget { so_far: 30.0, ..budget }.covers(forecast(50, 100)));
        assert!(!Budget { balance: -0.1, ..budget }.covers(forecast(90, 100)));
        assert_eq!(Budget { balance: -9.0, ..budget }.most(), Duration::ZERO);
    }
}
