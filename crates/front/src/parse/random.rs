//! Random numbers that have no seed of the program's, and so may come from sequences of Sunda's own.

use super::{Parsed, Parser};
use sunda_ir::{BinaryOp, Kind, Op, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    /// The next seed of the element's own sequence.
    pub(super) fn random_seed(&mut self) -> Parsed<Value> {
        self.require_effects().map(|()| self.build(Op::Random, &[]))
    }

    /// `Math.random`, from a seed that is mixed as in Steele, Lea and Flood, *Fast Splittable Pseudorandom Number
    /// Generators* (2014).
    pub(super) fn random_double(&mut self) -> Parsed<Value> {
        let site = self.site_here(Construct::GpuRandomInLoop);
        if self.hindsight.left_to_java.contains_key(&site.shown) {
            return self.give_up(Construct::GpuRandomInLoop);
        }
        let mut bits = self.random_seed()?;
        // In Java all threads update one seed, which orders what they do before and after.
        if self.capabilities().on_java_thread {
            self.build(Op::Fence, &[]);
        } else {
            self.shared_draws.push((bits, site));
        }
        for (shift, factor) in [(30, 0xBF58_476D_1CE4_E5B9_u64), (27, 0x94D0_49BB_1331_11EB), (31, 1)] {
            let high = self.with(BinaryOp::Ushr, bits, shift);
            let mixed = self.binary(BinaryOp::Xor, bits, high);
            bits = self.with(BinaryOp::Mul, mixed, factor as i64);
        }
        let digits = self.with(BinaryOp::Ushr, bits, 11);
        let (number, unit) = (
            self.build(Op::Convert(Kind::F64), &[digits]),
            self.func.constant(Kind::F64, (f64::EPSILON / 2.0).to_bits()),
        );
        Ok(self.binary(BinaryOp::Mul, number, unit))
    }
}
