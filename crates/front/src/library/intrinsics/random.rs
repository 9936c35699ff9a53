//! Random numbers that have no seed of the program's, and so may come from sequences of Sunda's own.

use super::{Call, Outcome};
use crate::Argument;
use crate::parse::{Parsed, Parser};
use sunda_ir::{BinaryOp, Kind, Op, Stamp, Value};
use sunda_reason::Construct;

pub const THREAD_RANDOM: &str = "java/util/concurrent/ThreadLocalRandom";

/// The shifts and the factors that mix a seed, from Steele, Lea and Flood, *Fast Splittable Pseudorandom Number
/// Generators* (2014).
const MIX: [(i64, u64); 3] = [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB), (31, 1)];

/// `ThreadLocalRandom.current`.
pub fn thread_random(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let class = parser.vm.method(call.method).holder;
    let random = parser.argument(Argument::ThreadRandom, Stamp::exactly(class));
    call.returns(parser, random)
}

/// `ThreadLocalRandom.nextSeed`.
pub fn next_seed(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let seed = draw(parser)?;
    call.returns(parser, seed)
}

/// The next seed of the element's own sequence.
pub(super) fn draw(parser: &mut Parser) -> Parsed<Value> {
    parser.require_effects()?;
    Ok(parser.build(Op::Random, &[]))
}

/// `Math.random`.
pub fn math_random(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let site = parser.site_here(Construct::GpuRandomInLoop);
    if parser.findings.left_to_java.contains_key(&site.shown) {
        return parser.give_up(site.what);
    }
    let bits = draw(parser)?;
    // In Java all threads update one seed, which orders what they do before and after.
    if parser.capabilities().on_java_thread {
        parser.build(Op::Fence, &[]);
    } else {
        parser.shared_draws.push((bits, site));
    }
    let fraction = fraction_of(parser, bits);
    call.returns(parser, fraction)
}

/// Random bits.
pub(super) fn mixed(parser: &mut Parser, seed: Value) -> Value {
    let mut bits = seed;
    for (shift, factor) in MIX {
        let high = parser.binary_with(BinaryOp::Ushr, bits, shift);
        let mixed = parser.binary(BinaryOp::Xor, bits, high);
        bits = parser.binary_with(BinaryOp::Mul, mixed, factor as i64);
    }
    bits
}

/// A double from 0 to below 1.
fn fraction_of(parser: &mut Parser, seed: Value) -> Value {
    let bits = mixed(parser, seed);
    let digits = parser.binary_with(BinaryOp::Ushr, bits, (u64::BITS - f64::MANTISSA_DIGITS).into());
    let number = parser.build(Op::Convert(Kind::F64), &[digits]);
    let unit = parser.func.constant(Kind::F64, (f64::EPSILON / 2.0).to_bits());
    parser.binary(BinaryOp::Mul, number, unit)
}
