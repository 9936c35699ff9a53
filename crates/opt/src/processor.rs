//! What differs between processors, as far as the choice of a kernel goes. Costs are rough cycles for each lane.
//!
//! Those of Zen 5 are measured. The others follow published tables of instruction timings.

use sunda_kernel::Isa;

#[derive(Clone, Copy, Debug)]
pub struct Processor {
    pub isa: Isa,
    /// Its generation, if it is one of AMD's.
    pub zen: Option<u8>,
}

impl Default for Processor {
    fn default() -> Processor {
        Processor { isa: Isa::Avx512, zen: None }
    }
}

impl Processor {
    /// The time that LLVM takes on it, as a part of that on a usual server.
    pub fn compiling(self) -> f64 {
        if self.zen >= Some(5) { 0.52 } else { 1.0 }
    }

    /// Whether HotSpot's routines for `Math` nearly always round correctly there. On AArch64 `sin` and `cos` are off by up to a whole ulp,
    /// so no estimate can tell their last bit.
    pub(crate) fn has_accurate_routines(self) -> bool {
        self.isa != Isa::Neon
    }

    /// How many vector registers a loop can keep its sums in, beside its operands.
    pub(crate) fn registers_for_sums(self) -> u32 {
        if self.isa == Isa::Avx2 { 10 } else { 16 }
    }

    /// Intel's own gathers are quicker, but not with the microcode that most of its servers run. NEON has none.
    pub(crate) fn gather(self) -> f64 {
        if self.isa == Isa::Neon { 2.0 } else { 1.2 }
    }

    /// Zen 4 scatters in microcode. Without AVX-512, each lane stores by itself.
    pub(crate) fn scatter(self) -> f64 {
        match (self.isa, self.zen) {
            (Isa::Avx512, Some(4)) => 4.0,
            (Isa::Avx512, _) => 1.5,
            _ => 2.5,
        }
    }

    /// What it adds to a store of consecutive values, each of so many bytes, if only some lanes are on.
    pub(crate) fn partial_store(self, bytes: u32) -> f64 {
        match self.isa {
            Isa::Avx512 => 0.0,
            // Each lane branches.
            _ if bytes < 4 || self.isa == Isa::Neon => 4.0,
            // It is microcode there.
            _ if matches!(self.zen, Some(..=3)) => 1.5,
            _ => 0.0,
        }
    }
}
