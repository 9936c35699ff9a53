//! What the compiler expects of a kernel before it has made one.

use serde::{Deserialize, Serialize};
use std::time::Duration;
use strum::IntoStaticStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Forecast {
    /// The kernel's speed, where Java's is 100.
    pub speed: u32,
    /// The processor time that it takes to compile.
    pub cost: Duration,
    pub hindrance: Hindrance,
}

/// From this speed on, a kernel is expected to gain. It may then be compiled on an advance.
pub const PROMISING: u32 = 150;

impl Forecast {
    /// How many times as fast as Java.
    pub fn gain(&self) -> f64 {
        f64::from(self.speed) / 100.0
    }

    pub(crate) fn expectation(&self) -> String {
        match self.speed {
            PROMISING.. => format!("a kernel to be about {:.1} times as fast", self.gain()),
            _ => format!("little of a kernel, since {}", self.hindrance),
        }
    }
}

/// What holds a kernel back most. Its name in kebab case is a code that reports keep for good.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Hindrance {
    #[error("its lanes load or store at scattered places")]
    ScatteredLoads,
    #[error("most of its lanes are idle, in short loops or where elements take different paths")]
    IdleLanes,
    #[error("its lanes take turns at a shared place, an ordered sum or a call into the JVM")]
    TakingTurns,
    #[default]
    #[error("it does little but move memory, which Java does as fast")]
    Memory,
    #[error("the JVM runs its loops in lanes already")]
    VectorizedAlready,
    #[error("most of the work is in its terminal operation, such as a comparator or a collector, which Java runs")]
    TerminalWork,
}

/// Why lanes run along none of a nest's loops, other than for two accesses that may meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
pub enum Obstacle {
    #[error("it is not known beforehand how often it, or a loop inside it, goes round")]
    Uncounted,
    #[error("an iteration needs a value that the one before has computed")]
    CarriedValue,
    #[error("an iteration adds to a total, and may stop at a check or a branch that cannot be made beforehand")]
    TotalAndCheck,
    #[error("an iteration may stop at a check or a branch after it has stored")]
    CheckAfterStore,
    #[default]
    #[error("its loops are too short, or their accesses too scattered")]
    NoGain,
}
