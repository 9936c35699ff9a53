//! Half floats, with the bits that the processor's own conversions give. HotSpot uses those even in its interpreter.
//! They differ from the JDK's bytecode for NaNs, which become quiet and keep only the high bits of their payload.
//! A GPU has other NaNs, so there they are computed with ints.

use super::{Call, Outcome};
use crate::parse::{Parsed, Parser, value_of};
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, Op, Slot, UnaryOp, Value};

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

/// `Float.float16ToFloat`.
pub fn half_to_float(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    convert(parser, call, |parser, half| {
        if !parser.capabilities().on_java_thread {
            return widen(parser, half);
        }
        let bits = parser.build(Op::Unary(UnaryOp::WidenHalf), &[half]);
        parser.build(Op::Bitcast(Kind::F32), &[bits])
    })
}

/// `Float.floatToFloat16`.
pub fn float_to_half(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    convert(parser, call, |parser, float| {
        if !parser.capabilities().on_java_thread {
            return narrow(parser, float);
        }
        let bits = parser.build(Op::Bitcast(Kind::I32), &[float]);
        parser.build(Op::Unary(UnaryOp::NarrowToHalf), &[bits])
    })
}

fn convert(parser: &mut Parser, call: Call, conversion: fn(&mut Parser, Value) -> Value) -> Parsed<Outcome> {
    if !parser.vm.has_hardware_halves() {
        return Ok(Outcome::Declined);
    }
    let result = conversion(parser, value_of(parser.peek(0)));
    call.returns(parser, result)
}

fn widen(parser: &mut Parser, half: Value) -> Value {
    let magnitude = parser.binary_with(BinaryOp::And, half, HALF_SIGN - 1);
    let moved = parser.binary_with(BinaryOp::Shl, magnitude, EXTRA_BITS);

    let units = parser.build(Op::Convert(Kind::F32), &[magnitude]);
    let unit = parser.func.constant(Kind::F32, UNIT.to_bits().into());
    let subnormal = parser.binary(BinaryOp::Mul, units, unit);
    let subnormal = parser.build(Op::Bitcast(Kind::I32), &[subnormal]);
    let normal = parser.binary_with(BinaryOp::Add, moved, BIAS);
    let infinite = parser.binary_with(BinaryOp::Or, moved, FLOAT_INFINITY);
    let nan = parser.binary_with(BinaryOp::Or, infinite, HALF_QUIET << EXTRA_BITS);

    let cases = [(LEAST_NORMAL_HALF, subnormal), (HALF_INFINITY, normal), (HALF_INFINITY + 1, infinite)];
    let bits = first_below(parser, magnitude, cases, nan);
    let sign = parser.binary_with(BinaryOp::And, half, HALF_SIGN);
    let sign = parser.binary_with(BinaryOp::Shl, sign, 16);
    let bits = parser.binary(BinaryOp::Or, bits, sign);
    parser.build(Op::Bitcast(Kind::F32), &[bits])
}

/// It rounds to the nearest and to even.
fn narrow(parser: &mut Parser, float: Value) -> Value {
    let bits = parser.build(Op::Bitcast(Kind::I32), &[float]);
    let magnitude = parser.binary_with(BinaryOp::And, bits, i32::MAX.into());
    let truncated = parser.binary_with(BinaryOp::Ushr, magnitude, EXTRA_BITS);

    // Adding one half rounds to a multiple of the unit.
    let absolute = parser.build(Op::Bitcast(Kind::F32), &[magnitude]);
    let one_half = parser.func.constant(Kind::F32, 0.5f32.to_bits().into());
    let sum = parser.binary(BinaryOp::Add, absolute, one_half);
    let sum = parser.build(Op::Bitcast(Kind::I32), &[sum]);
    let subnormal = parser.binary_with(BinaryOp::Sub, sum, 0.5f32.to_bits().into());

    let is_odd = parser.binary_with(BinaryOp::And, truncated, 1);
    let rounded = parser.binary_with(BinaryOp::Add, magnitude, (1 << (EXTRA_BITS - 1)) - 1 - BIAS);
    let rounded = parser.binary(BinaryOp::Add, rounded, is_odd);
    let normal = parser.binary_with(BinaryOp::Ushr, rounded, EXTRA_BITS);

    let infinite = parser.int(HALF_INFINITY as i32);
    let payload = parser.binary_with(BinaryOp::And, truncated, LEAST_NORMAL_HALF - 1);
    let nan = parser.binary_with(BinaryOp::Or, payload, HALF_INFINITY | HALF_QUIET);

    let as_float = |half: i64| (half << EXTRA_BITS) + BIAS;
    let cases =
        [(as_float(LEAST_NORMAL_HALF), subnormal), (as_float(HALF_INFINITY), normal), (FLOAT_INFINITY + 1, infinite)];
    let half = first_below(parser, magnitude, cases, nan);
    let sign = parser.binary_with(BinaryOp::Ushr, bits, 16);
    let sign = parser.binary_with(BinaryOp::And, sign, HALF_SIGN);
    let half = parser.binary(BinaryOp::Or, half, sign);
    value_of(parser.narrowed(JavaType::Short, Slot::Value(half)))
}

/// The value of the first case whose bound lies above the magnitude.
fn first_below(parser: &mut Parser, magnitude: Value, cases: [(i64, Value); 3], otherwise: Value) -> Value {
    cases.into_iter().rev().fold(otherwise, |later, (bound, value)| {
        let applies = parser.compare_with(Condition::Lt, magnitude, bound);
        parser.select(applies, value, later)
    })
}
