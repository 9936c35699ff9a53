//! `Math`'s functions as arithmetic in the IR, so that they run in lanes and on GPUs.
//!
//! Where the VM's routine could be followed, lanes [take its own steps](traced).
//!
//! Otherwise, for its *usual* operands each function is estimated as a [pair](pair::Pair), to within 0.02 ulp. Rounding that
//! meets the specification of `Math`. It also gives the VM's own bits, unless the pair lies so near the middle between
//! two doubles that the error of the VM's routine could decide. Such lanes, and unusual operands, call the routine.

mod exponential;
mod pair;
mod remainder;
mod term;
#[cfg(test)]
mod tests;
mod traced;
mod trigonometry;

use crate::replacements::Replacements;
use crate::{Options, Processor};
use pair::Pair;
use rustc_hash::FxHashSet;
use sunda_ir::{Cfg, Function, Kind, Loops, MathFn, Op, Terminator, Trace, Value};
use sunda_kernel::MathMode;
use term::{Builder, Term};

#[derive(Clone, Copy)]
pub(crate) enum Expansion<'a> {
    /// Only `%`, which is exact.
    Remainders,
    /// With the VM's bits.
    Exact(&'a [Trace], Processor),
    WithinUlp,
}

impl Expansion<'_> {
    pub fn of(options: &Options) -> Expansion<'_> {
        if options.math == MathMode::Ulp {
            Expansion::WithinUlp
        } else {
            Expansion::Exact(&options.traces, options.processor)
        }
    }
}

struct Estimate<'a> {
    is_usual: Term<'a>,
    /// Its high part is its sum, rounded.
    pair: Pair<'a>,
    /// The high part, scaled if need be.
    result: Term<'a>,
}

/// In ulp: how far beyond 0.5 the error of the VM's routine may go, plus the error of an estimate. HotSpot promises
/// no such bounds. `./x math` measures them, and `docs/math.md` has the figures.
fn margin(function: MathFn) -> Option<f64> {
    match function {
        MathFn::Exp | MathFn::Log | MathFn::Sin | MathFn::Cos | MathFn::Pow => Some(1.0 / 16.0),
        _ => None,
    }
}

/// Whether most lanes get the VM's bits from an estimate, which is one long chain of operations.
pub(crate) fn is_estimated(function: MathFn) -> bool {
    margin(function).is_some()
}

pub(crate) fn expand(func: &mut Function, expansion: Expansion) {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg);
    let wide = needed_as_doubles(func, &cfg);
    let mut replacements = Replacements::default();
    for &block in &cfg.order {
        for (index, inst) in func[block].insts.clone().into_iter().enumerate().rev() {
            let Op::Math(function) = func[inst].op else { continue };
            let applies = match expansion {
                Expansion::Remainders => function == MathFn::Remainder,
                Expansion::Exact(traces, processor) => {
                    let can_tell = processor.has_accurate_routines() || !wide.contains(&inst);
                    ((is_estimated(function) && can_tell) || trace_of(function, traces).is_some())
                        && loops.innermost(block).is_some()
                }
                // It has no estimate.
                Expansion::WithinUlp if function == MathFn::Sinh => false,
                Expansion::WithinUlp => function.method().is_some_and(|(class, _)| class == "java/lang/Math"),
            };
            if !applies {
                continue;
            }
            let rest = func.split_block(block, index + 1);
            let args = func[inst].args.clone();
            func[block].insts.pop();
            let builder = Builder::new(func, block);
            let args: Vec<Term> = args.iter().map(|&arg| builder.term(arg)).collect();
            let result = match expansion {
                Expansion::Remainders => remainder::of(args[0], args[1]),
                Expansion::Exact(traces, _) if let Some(trace) = trace_of(function, traces) => {
                    traced::along(&trace.paths, function, &args)
                }
                Expansion::Exact(..) => exact(function, &args, wide.contains(&inst)),
                Expansion::WithinUlp => within_ulp(function, &args),
            };
            replacements.insert(inst, result.value);
            builder.end(Terminator::Jump(rest, Vec::new()));
        }
    }
    replacements.apply(func);
}

fn trace_of(function: MathFn, traces: &[Trace]) -> Option<&Trace> {
    traces.iter().find(|trace| trace.function == function)
}

/// The values that are used in any other way than to narrow them to floats.
fn needed_as_doubles(func: &Function, cfg: &Cfg) -> FxHashSet<Value> {
    let blocks = || cfg.order.iter().map(|&block| &func[block]);
    let insts = blocks().flat_map(|data| &data.insts).filter(|&&inst| func[inst].op != Op::Convert(Kind::F32));
    insts.flat_map(|&inst| func.uses(inst)).chain(blocks().flat_map(|data| data.end.args()).copied()).collect()
}

fn estimate<'a>(function: MathFn, args: &[Term<'a>]) -> Estimate<'a> {
    match function {
        MathFn::Sin | MathFn::Cos | MathFn::Tan => trigonometry::estimate(function, args[0]),
        _ => exponential::estimate(function, args),
    }
}

fn within_ulp<'a>(function: MathFn, args: &[Term<'a>]) -> Term<'a> {
    let Estimate { is_usual, result, .. } = estimate(function, args);
    is_usual.or_else(result, || match function {
        MathFn::Sin | MathFn::Cos | MathFn::Tan => trigonometry::unusual(function, args[0]),
        _ => exponential::unusual(function, args),
    })
}

fn exact<'a>(function: MathFn, args: &[Term<'a>], is_wide: bool) -> Term<'a> {
    let Estimate { is_usual, pair, result } = estimate(function, args);
    let is_certain = match margin(function).filter(|_| is_wide) {
        // Ziv's test: the low part, stretched by the margin, still rounds away.
        Some(margin) => pair.low.fma(0.5 / (0.5 - margin), pair.high).equals(pair.high),
        None => {
            let [below, above] = [-4.0, 4.0].map(|ulps| (result * (1.0 + ulps * f64::EPSILON)).to(Kind::F32));
            below.equals(above)
        }
    };
    (is_usual & is_certain).or_else(result, || args[0].apply(Op::Math(function), &args[1..]))
}
