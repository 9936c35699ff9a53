//! `sin`, `cos` and `tan`, from an angle's number of quarter turns and what is left of it.

use super::Estimate;
use super::pair::{Pair, ROUNDER, factorial};
use super::term::{Operand, Term};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};
use sunda_ir::{BinaryOp, Condition, Kind, MathFn};

const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
/// Up to here those three parts are enough.
const MAX_ANGLE: f64 = (1u64 << 40) as f64;
/// The bits of `2 / pi`, with one word in front of the point.
const TURNS_PER_RADIAN: [u64; 20] = [
    0,
    0xA2F9_836E_4E44_1529,
    0xFC27_57D1_F534_DDC0,
    0xDB62_9599_3C43_9041,
    0xFE51_63AB_DEBB_C561,
    0xB724_6E3A_424D_D2E0,
    0x0649_2EEA_09D1_921C,
    0xFE1D_EB1C_B129_A73E,
    0xE882_35F5_2EBB_4484,
    0xE99C_7026_B45F_7E41,
    0x3991_D639_8353_39F4,
    0x9C84_5F8B_BDF9_283B,
    0x1FF8_97FF_DE05_980F,
    0xEF2F_118B_5A0A_6D1F,
    0x6D36_7ECF_27CB_09B7,
    0x4F46_3F66_9E5F_EA2D,
    0x7527_BAC7_EBE5_F17B,
    0x3D07_39F7_8A52_92EA,
    0x6BFB_5FB1_1F8D_5D08,
    0x5603_3046_FC7B_6BAB,
];

pub(super) fn estimate(function: MathFn, x: Term) -> Estimate {
    let shifted = x.fma(FRAC_2_PI, ROUNDER);
    let quarters = shifted - ROUNDER;
    let second = Pair::product(quarters, -QUARTER_TURN[1]);
    let rest =
        Pair::sum(quarters.fma(-QUARTER_TURN[0], x), second.high).nudge(quarters.fma(-QUARTER_TURN[2], second.low));
    let pair = of_reduced(function, shifted.bits(), rest);
    let result = if function == MathFn::Cos { pair.high } else { x.equals(0.0).select(x, pair.high) };
    Estimate { is_usual: x.abs().below(MAX_ANGLE), pair, result }
}

pub(super) fn unusual(function: MathFn, x: Term) -> Term {
    let (quarters, rest) = reduce_huge(x.abs());
    let of_size = of_reduced(function, quarters, rest).high;
    let signed = if function == MathFn::Cos { of_size } else { x.below(0.0).select(-of_size, of_size) };
    x.abs().below(f64::INFINITY).select(signed, f64::NAN)
}

/// `quarters` is a long, of which two bits count.
fn of_reduced<'a>(function: MathFn, quarters: Term<'a>, rest: Pair<'a>) -> Pair<'a> {
    let square = rest.times(rest).map(|part| -part);
    let sin = rest.times(square.series((0..10).map(|n| factorial(2 * n + 1)), 2));
    let cos = square.series((0..10).map(|n| factorial(2 * n)), 3);
    let quarters = quarters + i64::from(function == MathFn::Cos);
    let is_even = (quarters & 1).equals(0);
    if function == MathFn::Tan {
        return Pair::select(is_even, sin, cos)
            .over(Pair::select(is_even, cos, sin.map(|part| -part)).rounded())
            .rounded();
    }
    let sign = (quarters & 2) << 62;
    Pair::select(is_even, sin, cos).rounded().map(|part| part.bits().binary(BinaryOp::Xor, sign).as_double())
}

/// As in Payne and Hanek, *Radian Reduction for Trigonometric Functions* (1983): only 192 bits of `2 / pi` matter.
fn reduce_huge(x: Term) -> (Term, Pair) {
    let mantissa = x.bits() & ((1 << 52) - 1) | 1 << 52;
    let first_bit = (x.bits() >> 52) - (1075 - 62);
    let words = [0, 1, 2, 3].map(|nth| {
        let candidates = TURNS_PER_RADIAN[nth..][..17].iter().zip(0..);
        candidates.fold(0.beside(x), |word, (&bits, index)| (first_bit >> 6).equals(index).select(bits as i64, word))
    });
    let window = [0, 1, 2].map(|nth| words[nth] << first_bit | words[nth + 1] >> 1 >> !first_bit);
    let high_half =
        |nth: usize| mantissa.binary(BinaryOp::MulHigh, window[nth]) + window[nth].below(0).select(mantissa, 0);
    let middle = mantissa * window[1] + high_half(2);
    let top = mantissa * window[0] + high_half(1) + middle.compare(Condition::Below, high_half(2)).select(1, 0);

    // The fraction, with its sign, in three parts that doubles hold exactly.
    let high = top << 2 | middle >> 62;
    let low = middle << 2;
    let parts = [(high & !0x7FF, -64), ((high & 0x7FF) << 42 | low >> 22, -106), (low & ((1 << 22) - 1), -128)];
    let [first, second, third] = parts.map(|(bits, exponent)| bits.to(Kind::F64) * 2f64.powi(exponent));
    let fraction = Pair::sum(first, second).nudge(third).rounded();
    ((top + (1 << 61)) >> 62, fraction.times(Pair::constant([QUARTER_TURN[0], QUARTER_TURN[1]], x)))
}
