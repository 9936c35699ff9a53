//! The operands with which a routine is followed and tested. They decide how much runs in lanes, and never a result.

use sunda_ir::MathFn;

const SAMPLES: u32 = 1024;

/// One for each path that is worth a place in a kernel, the most usual first.
///
/// The other functions have none. Programs often give `sin` and `cos` huge angles, for which HotSpot takes a long way round.
pub(crate) fn typical(function: MathFn) -> &'static [[f64; 2]] {
    match function {
        MathFn::Exp => &[[-0.7, 0.0], [0.0, 0.0]],
        MathFn::Log | MathFn::Log10 => &[[2.7, 0.0]],
        MathFn::Pow => &[[2.7, 1.3], [1.01, 7.0], [2.7, 2.0], [2.7, 0.5]],
        _ => &[],
    }
}

/// Their digits are spread evenly, so that they reach from one end of a table to the other.
pub(crate) fn samples(function: MathFn) -> Vec<[f64; 2]> {
    let sample = |n: u32| {
        let share = (f64::from(n) + 0.37) / f64::from(SAMPLES);
        let scattered = (f64::from(n) * std::f64::consts::GOLDEN_RATIO).fract();
        let scale = 2f64.powi(n as i32 % 7 - 3);
        match function {
            MathFn::Exp => [(scattered - 0.5) * 100.0 * scale, 0.0],
            _ if n % 8 == 7 => [0.97 + 0.09 * share, 40.0 * (scattered - 0.5)],
            _ => [(1.0 + share) * scale, 8.0 * (scattered - 0.5)],
        }
    };
    typical(function).iter().copied().chain((0..SAMPLES).map(sample)).collect()
}
