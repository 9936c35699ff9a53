//! `nextGaussian`. That of `ThreadLocalRandom` has no seed of the program's, so only its distribution must be Java's. It is
//! drawn as in Box and Muller, *A Note on the Generation of Random Normal Deviates* (1958), which takes no branch. The
//! logarithm and the sine are series, good to 15 digits, since they need not have the bits of `Math`.

use super::random::{THREAD_RANDOM, draw, mixed};
use super::{Call, Outcome};
use crate::parse::{Parsed, Parser};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};
use sunda_ir::{BinaryOp, Kind, Op, Slot, UnaryOp, Value};
use sunda_reason::Construct;

const FRACTION_BITS: i64 = 52;
const BIAS: f64 = 1023.0;
/// Of each series.
const TERMS: u32 = 10;

/// `Random.nextGaussian`, which is synchronized. It calls only `nextDouble`, so a `Random` does not escape in it.
pub fn next_gaussian(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let class = call.receiver.and_then(|receiver| parser.exact_class(receiver));
    let is_plain = class == Some(parser.vm.method(call.method).holder);
    if is_plain && matches!(call.receiver, Some(Slot::Object(_))) {
        return Ok(Outcome::Declined);
    }
    if class.is_none_or(|class| &*parser.vm.class(class).name != THREAD_RANDOM) {
        let method = parser.method_name(call.method);
        return parser.give_up_to_wait(Construct::SynchronizedMethod { method });
    }
    let first = from_one_to_two(parser)?;
    let two = double(parser, 2.0);
    let above_zero = parser.binary(BinaryOp::Sub, two, first);
    let logarithm = logarithm(parser, above_zero);
    let square = with_double(parser, BinaryOp::Mul, logarithm, -2.0);
    let radius = parser.build(Op::Unary(UnaryOp::Sqrt), &[square]);

    // The sines of half a turn are spread as those of a whole one are.
    let second = from_one_to_two(parser)?;
    let centred = with_double(parser, BinaryOp::Sub, second, 1.5);
    let angle = with_double(parser, BinaryOp::Mul, centred, PI);
    let sine = sine(parser, angle);

    let gaussian = parser.binary(BinaryOp::Mul, radius, sine);
    call.returns(parser, gaussian)
}

/// A random double from 1 to below 2.
fn from_one_to_two(parser: &mut Parser) -> Parsed<Value> {
    let seed = draw(parser)?;
    let bits = mixed(parser, seed);
    let fraction = parser.binary_with(BinaryOp::Ushr, bits, 64 - FRACTION_BITS);
    Ok(as_fraction_of(parser, fraction, 1.0))
}

/// The double that has the exponent of this power of two, and these bits after its point.
fn as_fraction_of(parser: &mut Parser, fraction: Value, power: f64) -> Value {
    let bits = parser.binary_with(BinaryOp::Or, fraction, power.to_bits() as i64);
    parser.build(Op::Bitcast(Kind::F64), &[bits])
}

/// Of a positive, normal double. It is taken as `m * 2^e`, with `m` from √½ to √2, and `ln m = 2 atanh((m - 1) / (m + 1))`.
fn logarithm(parser: &mut Parser, x: Value) -> Value {
    let least = FRAC_1_SQRT_2.to_bits() as i64;
    let bits = parser.build(Op::Bitcast(Kind::I64), &[x]);
    let raised = parser.binary_with(BinaryOp::Add, bits, 1f64.to_bits() as i64 - least);

    // AVX2 cannot convert longs, but the last bits of 2^52 count ones.
    let ones = (1u64 << FRACTION_BITS) as f64;
    let biased = parser.binary_with(BinaryOp::Ushr, raised, FRACTION_BITS);
    let biased = as_fraction_of(parser, biased, ones);
    let exponent = with_double(parser, BinaryOp::Sub, biased, ones + BIAS);
    let of_power = with_double(parser, BinaryOp::Mul, exponent, LN_2);

    let fraction = parser.binary_with(BinaryOp::And, raised, (1 << FRACTION_BITS) - 1);
    let m = parser.binary_with(BinaryOp::Add, fraction, least);
    let m = parser.build(Op::Bitcast(Kind::F64), &[m]);
    let below = with_double(parser, BinaryOp::Sub, m, 1.0);
    let above = with_double(parser, BinaryOp::Add, m, 1.0);
    let ratio = parser.binary(BinaryOp::Div, below, above);
    let of_m = odd_series(parser, ratio, |term| 2.0 / f64::from(2 * term + 1));
    parser.binary(BinaryOp::Add, of_power, of_m)
}

/// Of an angle from -π/2 to π/2.
fn sine(parser: &mut Parser, angle: Value) -> Value {
    odd_series(parser, angle, |term| (1..=term).map(|k| -1.0 / f64::from(2 * k * (2 * k + 1))).product())
}

/// `c(0) x + c(1) x^3 + c(2) x^5 + …`
fn odd_series(parser: &mut Parser, x: Value, coefficient: impl Fn(u32) -> f64) -> Value {
    let square = parser.binary(BinaryOp::Mul, x, x);
    let mut sum = double(parser, coefficient(TERMS - 1));
    for term in (0..TERMS - 1).rev() {
        let addend = double(parser, coefficient(term));
        sum = parser.build(Op::Fma, &[sum, square, addend]);
    }
    parser.binary(BinaryOp::Mul, sum, x)
}

fn double(parser: &mut Parser, number: f64) -> Value {
    parser.func.constant(Kind::F64, number.to_bits())
}

fn with_double(parser: &mut Parser, op: BinaryOp, x: Value, number: f64) -> Value {
    let y = double(parser, number);
    parser.binary(op, x, y)
}
