//! Running totals, such as a sum, a count or a maximum, that a loop in lanes carries round.
//!
//! Each iteration computes its own *term*, starting from the operation's identity, and a [fold](Op::Fold) adds the
//! lanes' terms to the total in order. That is the same if the total is never looked at within the loop, and only one
//! operation is applied to it. Where the operation is not associative, an iteration may apply it only once.

use crate::simple_loop::SimpleLoop;
use rustc_hash::FxHashMap;
use sunda_analysis::Nest;
use sunda_ir::{BinaryOp, Block, Function, Kind, Op, Terminator, Value};

#[derive(Clone, Copy)]
pub(super) struct Total {
    /// Its place among the loop's parameters.
    index: usize,
    op: BinaryOp,
    pub is_ordered: bool,
}

/// The values that a total takes within an iteration, each with how often the operation has been applied. An inner loop
/// counts as twice.
type Chain = FxHashMap<Value, u32>;

/// One for each parameter but the counter. Nothing else may be used behind the loop.
pub(super) fn find(func: &Function, nest: &Nest, simple: &SimpleLoop) -> Option<Vec<Total>> {
    let params = func[simple.header].params.iter().enumerate();
    let others = params.filter(|(_, param)| **param != simple.counted.counter);
    let totals: Vec<Total> = others.map(|(index, _)| follow(func, nest, simple, index)).collect::<Option<_>>()?;
    let carried = simple.carried(func);
    let is_total = |result: &Value| totals.iter().any(|total| carried[total.index] == *result);
    simple.results(func, nest).iter().all(is_total).then_some(totals)
}

/// Follows a parameter through the iteration. It may only be operated on and passed along, and must come round again.
fn follow(func: &Function, nest: &Nest, simple: &SimpleLoop, index: usize) -> Option<Total> {
    let param = func[simple.header].params[index];
    let mut chain = Chain::from_iter([(param, 0)]);
    let mut op = None;
    for &block in &simple.blocks {
        if block != simple.header {
            follow_params(func, nest, block, &mut chain);
        }
        for &inst in &func[block].insts {
            let times: Vec<Option<u32>> = func[inst].args.iter().map(|arg| chain.get(arg).copied()).collect();
            let (applied, times) = match (func[inst].op, &times[..]) {
                _ if times.iter().all(Option::is_none) => continue,
                (Op::Binary(BinaryOp::Sub), &[Some(times), None]) => (BinaryOp::Add, times),
                (Op::Binary(applied), &[Some(times), None] | &[None, Some(times)]) => (applied, times),
                _ => return None,
            };
            if *op.get_or_insert(applied) != applied {
                return None;
            }
            chain.insert(inst, times + 1);
        }
    }
    if !simple.blocks.iter().chain([&simple.latch]).all(|&block| stays_in_chain(func, block, &chain)) {
        return None;
    }
    let op = op?;
    let kind = func.kind(param);
    let is_ordered = !op.is_associative(kind);
    let times = chain[&simple.carried(func)[index]];
    if kind == Kind::Bool || op.neutral(kind).is_none() || (is_ordered && times > 1) {
        return None;
    }
    Some(Total { index, op, is_ordered })
}

/// Adds the block's parameters that get the total on every way forward.
fn follow_params(func: &Function, nest: &Nest, block: Block, chain: &mut Chain) {
    let repeats = if nest.loops.headed_by(block).is_some() { 2 } else { 0 };
    for (position, &param) in func[block].params.iter().enumerate() {
        let mut incoming = nest.cfg.forward_preds(block).map(|pred| chain.get(&func[pred].end.args()[position]));
        if let Some(most) = incoming.try_fold(0, |most, times| Some(most.max(*times?))) {
            chain.insert(param, most + repeats);
        }
    }
}

/// Whether the block's end passes the total only to the chain, and nothing else to it.
fn stays_in_chain(func: &Function, block: Block, chain: &Chain) -> bool {
    match &func[block].end {
        Terminator::Jump(target, args) => {
            let mut passed = func[*target].params.iter().zip(args);
            passed.all(|(param, arg)| chain.contains_key(param) == chain.contains_key(arg))
        }
        other => other.args().iter().all(|arg| !chain.contains_key(arg)),
    }
}

impl Total {
    /// No frame state in the loop may be used any more, since it would hold a term in place of the total.
    pub fn fold(self, func: &mut Function, nest: &Nest, simple: &SimpleLoop) {
        let param = func[simple.header].params[self.index];
        let term = simple.carried(func)[self.index];
        let kind = func.kind(param);
        let neutral = func.constant(kind, self.op.neutral(kind).expect("it was found to have one"));
        let start_afresh = |arg: &mut Value| *arg = if *arg == param { neutral } else { *arg };
        for &block in &simple.blocks {
            func[block].end.args_mut().iter_mut().for_each(start_afresh);
            for inst in func[block].insts.clone() {
                func[inst].args.iter_mut().for_each(start_afresh);
            }
        }
        let folded = func.build(simple.counted.test, Op::Fold(self.op), &[param, term]);
        func[simple.latch].end.args_mut()[self.index] = folded;
        simple.replace_behind(func, nest, FxHashMap::from_iter([(term, folded)]));
    }
}
