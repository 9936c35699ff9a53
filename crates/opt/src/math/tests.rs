//! The functions against a reference of 256 bits. Constant operands make the builder compute as it goes.

use super::*;
use astro_float::{BigFloat, Consts, RoundingMode};
use sunda_ir::Output;
use sunda_ir::interpret::{Heap, Mode, run};

const BITS: usize = 256;
const NEAREST: RoundingMode = RoundingMode::ToEven;
const FUNCTIONS: [MathFn; 9] = [
    MathFn::Exp,
    MathFn::Log,
    MathFn::Log10,
    MathFn::Sin,
    MathFn::Cos,
    MathFn::Tan,
    MathFn::Tanh,
    MathFn::Cbrt,
    MathFn::Pow,
];
const EDGES: [f64; 12] = [0.0, 5e-324, 1e-310, 0.5, 1.0, 2.0, 3.0, 1e22, 709.9, f64::MAX, f64::INFINITY, f64::NAN];

fn compute(args: [f64; 2], formula: impl for<'a> Fn(&[Term<'a>]) -> Term<'a>) -> f64 {
    let mut func = Function::new(Output::Nothing);
    let entry = func.entry();
    let args = args.map(|arg| func.constant(Kind::F64, arg.to_bits()));
    let builder = Builder::new(&mut func, entry);
    let result = formula(&args.map(|arg| builder.term(arg))).value;
    f64::from_bits(func.as_constant(result).unwrap())
}

/// It is built from its fields, since the library reads subnormal doubles wrongly.
fn big(x: f64) -> BigFloat {
    let scale = 2f64.powi(if x.abs() < 1.0 { 200 } else { 0 });
    BigFloat::from_f64(x * scale, BITS).div(&BigFloat::from_f64(scale, BITS), BITS, NEAREST)
}

fn reference(function: MathFn, args: [f64; 2], constants: &mut Consts) -> BigFloat {
    let [x, y] = args.map(big);
    match function {
        MathFn::Exp => x.exp(BITS, NEAREST, constants),
        MathFn::Log => x.ln(BITS, NEAREST, constants),
        MathFn::Log10 => x.ln(BITS, NEAREST, constants).div(&big(10.0).ln(BITS, NEAREST, constants), BITS, NEAREST),
        MathFn::Sin => x.sin(BITS, NEAREST, constants),
        MathFn::Cos => x.cos(BITS, NEAREST, constants),
        MathFn::Tan => x.tan(BITS, NEAREST, constants),
        MathFn::Tanh => x.tanh(BITS, NEAREST, constants),
        MathFn::Cbrt => x.cbrt(BITS, NEAREST),
        _ => x.ln(BITS, NEAREST, constants).mul(&y, BITS, NEAREST).exp(BITS, NEAREST, constants),
    }
}

fn draw(function: MathFn, random: &mut fastrand::Rng) -> [f64; 2] {
    let mut spread = |most: f64| (2.0 * random.f64() - 1.0) * most;
    let any = spread(1.0) * spread(1070.0).exp2().min(f64::MAX);
    let small = spread(1.0) * spread(8.0).exp2();
    let choice = spread(1.0);
    let x = match function {
        MathFn::Exp if choice < 0.0 => spread(727.0) - 18.0,
        MathFn::Sin | MathFn::Cos | MathFn::Tan if choice < -0.5 => (small * 1e6).round() * std::f64::consts::FRAC_PI_2,
        MathFn::Log | MathFn::Log10 | MathFn::Pow if choice < -0.5 => 1.0 + small / 1000.0,
        MathFn::Exp | MathFn::Tanh => small,
        _ => [any, small][usize::from(choice > 0.2)],
    };
    let x = if matches!(function, MathFn::Log | MathFn::Log10 | MathFn::Pow) { x.abs() } else { x };
    [x, spread(if choice.to_bits() & 256 == 0 { 40.0 } else { 705.0 }) / x.ln()]
}

#[test]
fn results_are_within_an_ulp_and_estimates_within_their_bound() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut constants = Consts::new().unwrap();
    for function in FUNCTIONS {
        for _ in 0..2000 {
            let args = draw(function, &mut random);
            let ours = compute(args, |args| within_ulp(function, args));
            let truth = reference(function, args, &mut constants);
            let ulp = ours.abs().next_up() - ours.abs();
            let is_within = |ulps: f64, rest: f64| {
                let error = truth.sub(&big(ours), BITS, NEAREST).div(&big(ulp), BITS, NEAREST);
                error.sub(&big(rest), BITS, NEAREST).abs() < big(ulps)
            };
            assert!(is_within(0.8, 0.0), "{function}{args:?} is not {ours}");
            let rest = compute(args, |args| {
                let Estimate { is_usual, pair, result } = estimate(function, args);
                is_usual.select(pair.low / pair.high * (result / ulp), f64::NAN)
            });
            assert!(
                margin(function).is_none() || rest.is_nan() || is_within(0.02, rest),
                "{function}{args:?} is far off"
            );
        }
    }
}

#[test]
fn special_operands_follow_java() {
    let edges = || EDGES.into_iter().flat_map(|edge| [edge, -edge]);
    for (x, y) in edges().flat_map(|x| edges().map(move |y| (x, y))) {
        let power = if y.is_nan() || (x.abs() == 1.0 && y.is_infinite()) { f64::NAN } else { x.powf(y) };
        let expected = [x.exp(), x.ln(), x.log10(), x.sin(), x.cos(), x.tan(), x.tanh(), x.cbrt(), power];
        for (function, expected) in FUNCTIONS.into_iter().zip(expected) {
            let ours = compute([x, y], |args| within_ulp(function, args));
            let slack = u64::from(expected.is_finite() && (expected.fract() != 0.0 || expected.abs() > 1e16));
            let agrees = ours.to_bits().abs_diff(expected.to_bits()) <= slack || (ours.is_nan() && expected.is_nan());
            assert!(agrees, "{function}({x:e}, {y:e}) is {expected:e}, not {ours:e}");
        }
    }
}

#[test]
fn remainders_are_exact() {
    let text = "kernel ordered f64
          x: f64 = arg 1
          y: f64 = arg 2
          zero: i32 = const 0
          never: bool = const 0
        block entry
          jump element zero
        block element index: i32
          rest: f64 = math remainder x y
          done: void = emit rest
          branch never again end
        block again
          jump element index
        block end
          return";
    let mut func = sunda_ir::text::parse(text).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    expand(&mut func, Expansion::Remainders);
    for _ in 0..5000 {
        let [x, y] = [(); 2].map(|()| match random.u8(..4) {
            0 => EDGES[random.usize(..EDGES.len())],
            1 => f64::from_bits(random.u64(..)),
            _ => f64::from(random.i32(-9999..9999)) / 10.0,
        });
        let ran =
            run(&func, &mut Heap::new(Mode::Compressed, 8), &[1, x.to_bits(), y.to_bits()], |_, _, _| 0.0).unwrap();
        assert!(
            ran.emitted == [(x % y).to_bits()] || (f64::from_bits(ran.emitted[0]).is_nan() && (x % y).is_nan()),
            "{x} % {y}"
        );
    }
}
