//! The processor's instruction sets.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};
use sunda_reason::Reason;

/// An instruction set. Those of x86-64 include those before them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Isa {
    Avx2,
    Avx512,
    Neon,
}

impl Isa {
    /// How many fit in a register.
    pub fn ints(self) -> u32 {
        match self {
            Isa::Neon => 4,
            Isa::Avx2 => 8,
            Isa::Avx512 => 16,
        }
    }

    /// The best one that this processor has, or why Sunda does not run on it.
    #[cfg(target_arch = "aarch64")]
    pub fn of_host() -> Result<Isa, Reason> {
        Ok(Isa::Neon)
    }

    /// The best one that this processor has, or why Sunda does not run on it.
    #[cfg(target_arch = "x86_64")]
    pub fn of_host() -> Result<Isa, Reason> {
        use std::arch::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("fma") && has!("bmi2") && has!("lzcnt");
        let avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
        match (avx2, avx512) {
            (true, true) => Ok(Isa::Avx512),
            (true, false) => Ok(Isa::Avx2),
            (false, _) => Err(Reason::NoAvx2),
        }
    }
}
