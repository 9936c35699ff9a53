//! `exp`, `log`, and what is made of them.

use super::Estimate;
use super::pair::{Pair, ROUNDER, factorial, reciprocal};
use super::term::{Operand, Term};
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};
use sunda_ir::{BinaryOp, MathFn, UnaryOp};

/// The first part has 40 bits, so its product with an exponent is exact.
const LN_2: [f64; 2] = [0.693_147_180_560_117_7, -1.723_944_452_561_483_5e-13];
const TO_BASE_10: [f64; 2] = [LOG10_E, 1.098_319_650_216_765e-17];
/// Up to here, `exp` gives a normal double.
const MAX_EXPONENT: f64 = 700.0;
/// `pow` magnifies the error of its logarithm by the size of its exponent to the base e.
const MAX_POW_EXPONENT: f64 = 40.0;
/// The VM's `pow` is less accurate for huge powers of numbers near one.
const MAX_POWER: f64 = 1024.0;
/// `tanh` is its operand below the first, and one above the second.
const TANH_RANGE: [f64; 2] = [1e-9, 22.0];

pub(super) fn estimate<'a>(function: MathFn, args: &[Term<'a>]) -> Estimate<'a> {
    let x = args[0];
    let unscaled = |is_usual, pair: Pair<'a>| Estimate { is_usual, pair, result: pair.high };
    let scaled = |is_usual, exponent| {
        let (pair, twos) = exp(exponent);
        Estimate { is_usual, pair, result: (pair.high.bits() + (twos << 52)).as_double() }
    };
    match function {
        MathFn::Exp => scaled(x.abs().below(MAX_EXPONENT), Pair::of(x)),
        MathFn::Log | MathFn::Log10 => unscaled(is_normal(x), in_base(function, log(x, 0.0))),
        MathFn::Pow => {
            let exponent = log(x, 0.0).times(Pair::of(args[1]));
            scaled(
                is_normal(x) & args[1].abs().below(MAX_POWER) & exponent.high.abs().below(MAX_POW_EXPONENT),
                exponent,
            )
        }
        MathFn::Cbrt => {
            let root = scaled(is_normal(x.abs()), third(log(x.abs(), 0.0)));
            Estimate { result: root.result.signed_as(x), ..root }
        }
        MathFn::Tanh => {
            let (pair, twos) = exp(Pair::of(x.abs() * 2.0));
            let grown = pair.map(|part| part * power_of_two(twos));
            let [less, more] = [-1.0, 1.0].map(|one| Pair::sum(grown.high, one.beside(x)).nudge(grown.low));
            let pair = less.over(more).rounded();
            let is_usual = x.abs().above(TANH_RANGE[0]) & x.abs().below(TANH_RANGE[1]);
            Estimate { is_usual, pair, result: pair.high.signed_as(x) }
        }
        _ => unreachable!("{function} has no estimate"),
    }
}

pub(super) fn unusual<'a>(function: MathFn, args: &[Term<'a>]) -> Term<'a> {
    let x = args[0];
    let is_plain = x.abs().above(0.0) & x.abs().below(f64::INFINITY);
    match function {
        MathFn::Exp => any_exp(Pair::of(x)),
        MathFn::Log | MathFn::Log10 => {
            let finite = is_plain.select(in_base(function, any_log(x)).high, x);
            x.below(0.0).select(f64::NAN, x.equals(0.0).select(f64::NEG_INFINITY, finite))
        }
        MathFn::Pow => pow(x, args[1], is_plain),
        MathFn::Cbrt => is_plain.select(any_exp(third(any_log(x))).signed_as(x), x),
        _ => x.abs().above(1.0).select(1.0.beside(x).signed_as(x), x),
    }
}

/// Whether it is positive, finite and not subnormal.
fn is_normal(x: Term) -> Term {
    !x.below(f64::MIN_POSITIVE) & x.below(f64::INFINITY)
}

/// Of a long in the range of a double's exponents. Only its low bits count.
fn power_of_two(exponent: Term) -> Term {
    ((exponent + 1023) << 52).as_double()
}

fn third(x: Pair) -> Pair {
    x.times(Pair::constant(reciprocal(3.0), x.high))
}

fn in_base(function: MathFn, natural: Pair) -> Pair {
    if function == MathFn::Log { natural } else { natural.times(Pair::constant(TO_BASE_10, natural.high)).rounded() }
}

/// A pair near one, and a long whose low bits are the power of two that it stands for.
fn exp(x: Pair) -> (Pair, Term) {
    let shifted = x.high.fma(LOG2_E, ROUNDER);
    let twos = shifted - ROUNDER;
    let rest = Pair::sum(twos.fma(-LN_2[0], x.high), twos.fma(-LN_2[1], x.low));
    (rest.series((0..=14).map(factorial), 3).rounded(), shifted.bits())
}

fn any_exp(x: Pair) -> Term {
    let bound = 760.0.beside(x.high);
    let (pair, twos) = exp(Pair::select(x.high.abs().below(bound), x, Pair::of(bound.signed_as(x.high))));
    // The power may be beyond a double, so it is applied in two halves.
    let twos = twos - ROUNDER.to_bits() as i64;
    let half = twos.binary(BinaryOp::Shr, 1);
    x.high.equals(x.high).select(pair.high * power_of_two(half) * power_of_two(twos - half), x.high)
}

/// Of a normal `x` times two to the power of `twos`, by the series of `2 * atanh((m - 1) / (m + 1))`.
fn log<'a>(x: Term<'a>, twos: impl Operand<'a>) -> Pair<'a> {
    let one = 1.0.beside(x);
    let least = FRAC_1_SQRT_2.to_bits() as i64;
    let shifted = x.bits() + (1f64.to_bits() as i64 - least);
    let twos = ((shifted >> 52) + ROUNDER.to_bits() as i64).as_double() - (ROUNDER + 1023.0) + twos;
    let mantissa = ((shifted & ((1 << 52) - 1)) + least).as_double();
    let ratio = Pair::of(mantissa - one).over(Pair::ordered_sum(one, mantissa));
    let odd = (0..13).map(|n| f64::from(2 * n + 1));
    let part = ratio.map(|part| part * 2.0).times(ratio.times(ratio).series(odd, 2));
    Pair::ordered_sum(twos * LN_2[0], part.high).nudge(twos.fma(LN_2[1], part.low)).rounded()
}

/// Of the size of any finite `x` but zero.
fn any_log(x: Term) -> Pair {
    let is_tiny = x.abs().below(f64::MIN_POSITIVE);
    log(x.abs() * is_tiny.select(2f64.powi(54), 1.0), is_tiny.select(-54.0, 0.0))
}

/// The special cases are those of `Math.pow`, which are not all C's.
fn pow<'a>(x: Term<'a>, y: Term<'a>, is_plain: Term<'a>) -> Term<'a> {
    let is_whole = |y: Term<'a>| y.unary(UnaryOp::Rint).equals(y);
    // Zero and infinity have logarithms that no exponent can tame.
    let endless = Pair::of(x.equals(0.0).select(f64::NEG_INFINITY, x.abs()));
    let size = any_exp(Pair::select(is_plain, any_log(x), endless).times(Pair::of(y)));
    let is_odd = is_whole(y) & !is_whole(y * 0.5);
    let signed = (is_odd & x.bits().below(0)).select(-size, size);
    let is_complex = x.below(0.0) & is_plain & !is_whole(y);
    y.equals(0.0).select(1.0, is_complex.select(f64::NAN, signed))
}
