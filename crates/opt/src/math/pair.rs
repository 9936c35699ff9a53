//! A number as the sum of two doubles, as in Dekker, *A Floating-Point Technique for Extending the Available
//! Precision* (1971).

use super::term::{Operand, Term};

/// Adding this to a double below 2^51 in size rounds it to an integer, which is then in the low bits.
pub(super) const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub high: Term<'a>,
    pub low: Term<'a>,
}

/// `1 / n` as a constant pair.
pub(super) fn reciprocal(n: f64) -> [f64; 2] {
    [1.0 / n, (-1.0 / n).mul_add(n, 1.0) / n]
}

pub(super) fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

impl<'a> Pair<'a> {
    pub fn of(high: Term<'a>) -> Pair<'a> {
        Pair { high, low: 0.0.beside(high) }
    }

    pub fn constant([high, low]: [f64; 2], beside: Term<'a>) -> Pair<'a> {
        Pair { high: high.beside(beside), low: low.beside(beside) }
    }

    pub fn sum(x: Term<'a>, y: Term<'a>) -> Pair<'a> {
        let high = x + y;
        let from_y = high - x;
        Pair { high, low: (x - (high - from_y)) + (y - from_y) }
    }

    /// `x` must be zero, or no smaller than `y` in size.
    pub fn ordered_sum(x: Term<'a>, y: Term<'a>) -> Pair<'a> {
        let high = x + y;
        Pair { high, low: (x - high) + y }
    }

    pub fn product(x: Term<'a>, y: impl Operand<'a>) -> Pair<'a> {
        let high = x * y;
        Pair { high, low: x.fma(y, -high) }
    }

    /// With the high part rounded from the sum.
    pub fn rounded(self) -> Pair<'a> {
        Pair::ordered_sum(self.high, self.low)
    }

    /// Adds something small.
    pub fn nudge(self, by: Term<'a>) -> Pair<'a> {
        Pair { low: self.low + by, ..self }
    }

    pub fn map(self, each: impl Fn(Term<'a>) -> Term<'a>) -> Pair<'a> {
        Pair { high: each(self.high), low: each(self.low) }
    }

    pub fn select(condition: Term<'a>, x: Pair<'a>, y: Pair<'a>) -> Pair<'a> {
        Pair { high: condition.select(x.high, y.high), low: condition.select(x.low, y.low) }
    }

    pub fn times(self, y: Pair<'a>) -> Pair<'a> {
        let Pair { high, low } = Pair::product(self.high, y.high);
        Pair { high, low: self.high.fma(y.low, self.low.fma(y.high, low)) }
    }

    pub fn over(self, y: Pair<'a>) -> Pair<'a> {
        let inverse = 1.0.beside(y.high) / y.high;
        let high = self.high * inverse;
        Pair { high, low: (-high).fma(y.low, (-high).fma(y.high, self.high) + self.low) * inverse }
    }

    /// The sum of `self^n / divisors[n]`. The first `precise` terms are added as pairs. Each of those must be at least
    /// twice all that follows it, and the last one at least the rest.
    pub fn series(self, divisors: impl IntoIterator<Item = f64>, precise: usize) -> Pair<'a> {
        let x = self.high;
        let mut factors = Vec::from_iter(divisors.into_iter().map(reciprocal));
        let tail = factors.drain(precise..).rev().map(|[factor, _]| factor.beside(x));
        let mut sum = (tail.reduce(|sum, factor| sum.fma(x, factor)).expect("a series has a tail"), None);
        for [factor, rest] in factors.into_iter().rev() {
            let high = x.fma(sum.0, factor);
            let mut low = self.low.fma(sum.0, x.fma(sum.0, factor.beside(x) - high));
            if rest != 0.0 {
                low = low + rest;
            }
            sum = (high, Some(sum.1.map_or(low, |earlier| x.fma(earlier, low))));
        }
        Pair { high: sum.0, low: sum.1.expect("a series has a precise term") }
    }
}
