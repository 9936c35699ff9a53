//! Running totals, such as a sum, a count or a maximum, that a loop in lanes carries round.
//!
//! Each iteration computes its own *term*, starting from the operation's identity, and a [fold](Op::Fold) adds the
//! lanes' terms to the total in order. Where the operation is not associative, an iteration may apply it only once.

use crate::analysis::Analysis;
use crate::copies::Plain;
use rustc_hash::FxHashMap;
use sunda_ir::{BinaryOp, Function, Kind, Op, Terminator, Value};

#[derive(Clone, Copy)]
pub(super) struct Total {
    /// Its place among the loop's parameters.
    index: usize,
    op: BinaryOp,
    pub is_ordered: bool,
}

/// One for each parameter but the counter. Nothing else may be used behind the loop.
pub(super) fn find(func: &Function, analysis: &Analysis, plain: &Plain) -> Option<Vec<Total>> {
    let (params, carried) = (func[plain.header].params.iter().enumerate(), plain.carried(func));
    let others = params.filter(|(_, param)| **param != plain.counted.counter);
    let totals: Vec<Total> = others.map(|(index, _)| follow(func, analysis, plain, index)).collect::<Option<_>>()?;
    let is_total = |result: &Value| totals.iter().any(|total| carried[total.index] == *result);
    plain.results(func, analysis).iter().all(is_total).then_some(totals)
}

/// Follows a parameter through the iteration. It may only be operated on and passed along, and must come round again.
fn follow(func: &Function, analysis: &Analysis, plain: &Plain, index: usize) -> Option<Total> {
    // How often the operation has been applied to each value of the chain, where an inner loop counts as twice.
    let (param, mut op) = (func[plain.header].params[index], None);
    let mut chain = FxHashMap::from_iter([(param, 0)]);
    for &block in &plain.blocks {
        for (place, &merged) in func[block].params.iter().enumerate().filter(|_| block != plain.header) {
            let mut earlier = analysis.cfg.forward_preds(block).map(|pred| chain.get(&func[pred].end.args()[place]));
            if let Some(most) = earlier.try_fold(0, |most, times| Some(most.max(*times?))) {
                chain.insert(merged, most + 2 * u32::from(analysis.loops.headed_by(block).is_some()));
            }
        }
        for &inst in &func[block].insts {
            let times: Vec<Option<u32>> = func[inst].args.iter().map(|arg| chain.get(arg).copied()).collect();
            let (applied, times) = match (func[inst].op, &times[..]) {
                _ if times.iter().all(Option::is_none) => continue,
                (Op::Binary(BinaryOp::Sub), &[Some(times), None]) => (BinaryOp::Add, times),
                (Op::Binary(applied), &[Some(times), None] | &[None, Some(times)]) => (applied, times),
                _ => return None,
            };
            (*op.get_or_insert(applied) == applied).then(|| chain.insert(inst, times + 1))?;
        }
    }
    for &block in plain.blocks.iter().chain([&plain.latch]) {
        let is_kept = match &func[block].end {
            Terminator::Jump(target, args) => func[*target]
                .params
                .iter()
                .zip(args)
                .all(|(to, from)| chain.contains_key(to) == chain.contains_key(from)),
            other => other.args().iter().all(|arg| !chain.contains_key(arg)),
        };
        is_kept.then_some(())?;
    }
    let (op, kind) = (op?, func.kind(param));
    let is_ordered = !op.is_associative(kind);
    op.neutral(kind).filter(|_| kind != Kind::Bool && !(is_ordered && chain[&plain.carried(func)[index]] > 1))?;
    Some(Total { index, op, is_ordered })
}

impl Total {
    /// No frame state in the loop may be used any more, since it would hold a term in place of the total.
    pub fn fold(self, func: &mut Function, analysis: &Analysis, plain: &Plain) {
        let (param, term) = (func[plain.header].params[self.index], plain.carried(func)[self.index]);
        let kind = func.kind(param);
        let neutral = func.constant(kind, self.op.neutral(kind).expect("it was found to have one"));
        let start_afresh = |arg: &mut Value| *arg = if *arg == param { neutral } else { *arg };
        for &block in &plain.blocks {
            func[block].end.args_mut().iter_mut().for_each(start_afresh);
            func[block].insts.clone().into_iter().for_each(|inst| func[inst].args.iter_mut().for_each(start_afresh));
        }
        let folded = func.build(plain.counted.test, Op::Fold(self.op), &[param, term]);
        func[plain.latch].end.args_mut()[self.index] = folded;
        plain.replace_behind(func, analysis, FxHashMap::from_iter([(term, folded)]));
    }
}
