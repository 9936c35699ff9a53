//! Rough costs of code, in vector instructions for a vector's worth of elements. What decides is mostly whether the
//! accesses in the innermost loops are gathers.

use super::totals::Total;
use crate::analysis::Analysis;
use cranelift_entity::SecondaryMap;
use sunda_ir::{BinaryOp, Block, Function, Loop, Op, Terminator, Value};

/// Costs that lie within this factor count as equal.
pub(super) const TIE: f64 = 1.2;
/// Costs that lie within this factor are worth a trial.
pub(super) const DOUBT: f64 = 4.0;
const LANES: f64 = 16.0;
/// Scalar instructions are issued faster than wide ones.
const SCALAR: f64 = LANES / 2.0;
const GATHER: f64 = 20.0;
const MATH: f64 = 60.0;
const DIVISION: f64 = 6.0;
/// Each lane waits for the one before.
const FOLD_IN_ORDER: f64 = LANES * 5.0;
/// The iterations of a loop whose bounds are not known.
const USUAL_TRIPS: f64 = 64.0;

/// How a value differs from one lane to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    #[default]
    Same,
    /// By one, unless it is clamped or wrapped at a border.
    One,
    Any,
}

/// The blocks of the loop, without those of the loops inside it.
pub(super) fn without_lanes(func: &Function, analysis: &Analysis, id: Loop) -> f64 {
    let own = analysis.loops[id].blocks.iter().filter(|&&block| analysis.loops.innermost(block) == Some(id));
    own.map(|&block| weight(func, analysis, block) * SCALAR * of_block(func, block, |_| false)).sum()
}

/// The whole loop, with a lane for each iteration.
pub(super) fn in_lanes(func: &Function, analysis: &Analysis, id: Loop) -> f64 {
    let is_gather = is_gather(func, analysis, id);
    let weighted = |&block: &Block| weight(func, analysis, block) * of_block(func, block, |inst| is_gather(func, inst));
    analysis.loops[id].blocks.iter().map(weighted).sum::<f64>() * (LANES / trips(func, analysis, id)).max(1.0)
}

fn of_block(func: &Function, block: Block, is_gather: impl Fn(Value) -> bool) -> f64 {
    let of_inst = |&inst: &Value| match func[inst].op {
        Op::Math(_) => MATH,
        op if op.is_arithmetic() && !func.is_cheap(inst) => DIVISION,
        _ if is_gather(inst) => GATHER,
        _ => 1.0,
    };
    1.0 + func[block].insts.iter().map(of_inst).sum::<f64>()
}

pub(super) fn of_folds(func: &Function, analysis: &Analysis, id: Loop, totals: &[Total]) -> f64 {
    let each = |total: &Total| if total.is_ordered { FOLD_IN_ORDER } else { 1.0 };
    weight(func, analysis, analysis.loops[id].header) * totals.iter().map(each).sum::<f64>()
}

/// A guess at whether an instruction goes to scattered places in the iterations of the loop.
pub(crate) fn is_gather(func: &Function, analysis: &Analysis, id: Loop) -> impl Fn(&Function, Value) -> bool + use<> {
    let steps = steps(func, analysis, id);
    move |func, inst| match *func.address(inst) {
        [object, ..] if steps[object] != Step::Same => true,
        [_, index] => steps[index] == Step::Any,
        _ => false,
    }
}

/// A guess at whether a value is the same in all iterations of the loop.
pub(crate) fn is_same_in_lanes(func: &Function, analysis: &Analysis, id: Loop) -> impl Fn(Value) -> bool + use<> {
    let steps = steps(func, analysis, id);
    move |value| steps[value] == Step::Same
}

fn trips(func: &Function, analysis: &Analysis, id: Loop) -> f64 {
    let most = analysis.counted(func, id).and_then(|counted| counted.range(func));
    most.map_or(USUAL_TRIPS, |(lo, hi)| USUAL_TRIPS.min((hi - lo + 1) as f64))
}

fn weight(func: &Function, analysis: &Analysis, block: Block) -> f64 {
    analysis.loops.around(block).map(|id| trips(func, analysis, id)).product()
}

fn steps(func: &Function, analysis: &Analysis, id: Loop) -> SecondaryMap<Value, Step> {
    let (data, mut steps) = (&analysis.loops[id], SecondaryMap::new());
    func[data.header].params.iter().for_each(|&counter| steps[counter] = Step::One);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &data.blocks {
            for &inst in &func[block].insts {
                let args: Vec<Step> = func[inst].args.iter().map(|&arg| steps[arg]).collect();
                steps[inst] = step_of(func[inst].op, &args);
            }
            if let Terminator::Jump(target, args) = &func[block].end {
                for (&param, &arg) in func[*target].params.iter().zip(args) {
                    changed |= steps[arg] > steps[param];
                    steps[param] = steps[param].max(steps[arg]);
                }
            }
        }
    }
    steps
}

fn step_of(op: Op, args: &[Step]) -> Step {
    use BinaryOp::{Add, Max, Min, Rem, Sub};
    match (op, args) {
        (Op::Refine | Op::Convert(_), [step, ..]) => *step,
        _ if args.iter().all(|&step| step == Step::Same) => Step::Same,
        (Op::Binary(Add | Sub | Min | Max | Rem), [Step::One, Step::Same]) => Step::One,
        (Op::Binary(Add | Min | Max), [Step::Same, Step::One]) => Step::One,
        _ => Step::Any,
    }
}
