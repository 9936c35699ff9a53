//! Half floats, with the bits that the processor's own conversions give. HotSpot uses those even in its interpreter.
//! They differ from the JDK's bytecode for NaNs, which become quiet and keep only the high bits of their payload.

use super::Parser;
use super::stack::primitive;
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, Op, Slot, Value};

const HALF_SIGN: i64 = 0x8000;
const HALF_INFINITY: i64 = 0x7C00;
const HALF_QUIET: i64 = 0x200;
const LEAST_NORMAL_HALF: i64 = 0x400;
const FLOAT_INFINITY: i64 = 0x7F80_0000;
/// A float has so many more bits of fraction.
const EXTRA_BITS: i64 = 13;
/// The difference of the exponents' biases, where a float has its exponent.
const BIAS: i64 = (127 - 15) << 23;
/// The value of a subnormal half's lowest bit. That is also the spacing of the floats from one half to one.
const UNIT: f32 = 1.0 / 16_777_216.0;

impl Parser<'_> {
    /// `Float.float16ToFloat`.
    pub(super) fn widen_half(&mut self, half: Value) -> Value {
        let magnitude = self.with(BinaryOp::And, half, HALF_SIGN - 1);
        let moved = self.with(BinaryOp::Shl, magnitude, EXTRA_BITS);

        let units = self.build(Op::Convert(Kind::F32), &[magnitude]);
        let unit = self.func.constant(Kind::F32, UNIT.to_bits().into());
        let subnormal = self.binary(BinaryOp::Mul, units, unit);
        let subnormal = self.build(Op::Bitcast(Kind::I32), &[subnormal]);
        let normal = self.with(BinaryOp::Add, moved, BIAS);
        let infinite = self.with(BinaryOp::Or, moved, FLOAT_INFINITY);
        let nan = self.with(BinaryOp::Or, infinite, HALF_QUIET << EXTRA_BITS);

        let cases = [(LEAST_NORMAL_HALF, subnormal), (HALF_INFINITY, normal), (HALF_INFINITY + 1, infinite)];
        let bits = self.first_below(magnitude, cases, nan);
        let sign = self.with(BinaryOp::And, half, HALF_SIGN);
        let sign = self.with(BinaryOp::Shl, sign, 16);
        let bits = self.binary(BinaryOp::Or, bits, sign);
        self.build(Op::Bitcast(Kind::F32), &[bits])
    }

    /// `Float.floatToFloat16`, which rounds to the nearest and to even.
    pub(super) fn narrow_to_half(&mut self, float: Value) -> Value {
        let bits = self.build(Op::Bitcast(Kind::I32), &[float]);
        let magnitude = self.with(BinaryOp::And, bits, i32::MAX.into());
        let truncated = self.with(BinaryOp::Ushr, magnitude, EXTRA_BITS);

        // Adding one half rounds to a multiple of the unit.
        let absolute = self.build(Op::Bitcast(Kind::F32), &[magnitude]);
        let one_half = self.func.constant(Kind::F32, 0.5f32.to_bits().into());
        let sum = self.binary(BinaryOp::Add, absolute, one_half);
        let sum = self.build(Op::Bitcast(Kind::I32), &[sum]);
        let subnormal = self.with(BinaryOp::Sub, sum, 0.5f32.to_bits().into());

        let is_odd = self.with(BinaryOp::And, truncated, 1);
        let rounded = self.with(BinaryOp::Add, magnitude, (1 << (EXTRA_BITS - 1)) - 1 - BIAS);
        let rounded = self.binary(BinaryOp::Add, rounded, is_odd);
        let normal = self.with(BinaryOp::Ushr, rounded, EXTRA_BITS);

        let infinite = self.int(HALF_INFINITY as i32);
        let payload = self.with(BinaryOp::And, truncated, LEAST_NORMAL_HALF - 1);
        let nan = self.with(BinaryOp::Or, payload, HALF_INFINITY | HALF_QUIET);

        let as_float = |half: i64| (half << EXTRA_BITS) + BIAS;
        let cases = [
            (as_float(LEAST_NORMAL_HALF), subnormal),
            (as_float(HALF_INFINITY), normal),
            (FLOAT_INFINITY + 1, infinite),
        ];
        let half = self.first_below(magnitude, cases, nan);
        let sign = self.with(BinaryOp::Ushr, bits, 16);
        let sign = self.with(BinaryOp::And, sign, HALF_SIGN);
        let half = self.binary(BinaryOp::Or, half, sign);
        primitive(self.narrowed(JavaType::Short, Slot::Value(half)))
    }

    /// The value of the first case whose bound lies above the magnitude.
    fn first_below(&mut self, magnitude: Value, cases: [(i64, Value); 3], otherwise: Value) -> Value {
        cases.into_iter().rev().fold(otherwise, |later, (bound, value)| {
            let applies = self.compare_with(Condition::Lt, magnitude, bound);
            self.build(Op::Select, &[applies, value, later])
        })
    }
}
