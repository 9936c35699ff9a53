//! Replaces a bounds check on each iteration of a counted loop by one check of both ends in front of it.
//!
//! The index must be `start + stride * k` in iteration `k`, in int arithmetic. That sum is taken in 64 bits, where it
//! cannot wrap. If it is in bounds for the first and the last iteration, it is for all between, and there it equals the
//! int.

use crate::hoist::hoisted;
use sunda_analysis::{Expr, Nest, Progression, Trips};
use sunda_ir::{
    BinaryOp, Block, Cause, Condition, Counted, Evidence, Function, Guard, Kind, Loop, Op, Pair, Terminator, Value,
};

/// Says whether the loop is counted, and so may have changed.
pub(crate) fn hoist(func: &mut Function, nest: &Nest, id: Loop) -> bool {
    let Some(counted) = nest.counted(func, id) else { return false };
    let trips = Trips::of(func, &counted);
    let preheader = nest[id].preheader;
    for block in nest.own_blocks(id) {
        let is_conditional = !always_runs(func, nest, id, block);
        for inst in func[block].insts.clone() {
            if let Op::Guard(guard) = func[inst].op
                && is_about_range(func, guard)
                && !(is_conditional && may_be_protected(func, nest, id, &counted, block, inst))
                && !nest.is_invariant(id, func[inst].args[0])
                && let Some(guard) = hoisted(func, nest, id, guard)
                && let Some(condition) = at_both_ends(func, nest, id, &trips, func[inst].args[0])
            {
                func[inst].op = Op::Guard(guard);
                func[inst].args[0] = condition.build(func, preheader);
                func[block].insts.retain(|&other| other != inst);
                func[preheader].insts.push(inst);
            }
        }
    }
    true
}

/// Some checks only make sure that a counter does not wrap around.
fn is_about_range(func: &Function, guard: Guard) -> bool {
    guard.cause == Cause::Bounds
        || (guard.cause == Cause::Alias && func.checks[guard.site as usize] == [Pair::NO_ACCESSES])
}

/// Whether a branch on the way to the block may be there to keep the guard's index in bounds, as in `if (x > 0) a[x -
/// 1]`. One on the data seldom is, and neither is `if (j != i)` in front of `a[j]`.
fn may_be_protected(func: &Function, nest: &Nest, id: Loop, counted: &Counted, block: Block, guard: Value) -> bool {
    let check = func[guard].args[0];
    let is_counter = func[check].args.first().is_some_and(|&index| func.unrefined(index) == counted.counter);
    let is_about_data = |condition: Value| {
        let is_data = |&operand: &Value| !func.kind(operand).is_int() || nest.progression(func, id, operand).is_none();
        match func[condition].op {
            _ if nest.is_invariant(id, condition) => false,
            Op::Compare(Condition::Eq) if is_counter => true,
            Op::Compare(_) => func[condition].args.iter().any(is_data),
            _ => false,
        }
    };
    let conditional = nest.cfg.dominators(block).take_while(|&block| !always_runs(func, nest, id, block));
    let mut ends = conditional.filter_map(|block| Some(&func[nest.cfg.idom(block)?].end));
    id == nest.elements
        || func[guard].op.guard().is_some_and(|guard| guard.evidence == Evidence::Doubted)
        || ends.any(|end| matches!(*end, Terminator::Branch(condition, _) if !is_about_data(condition)))
}

/// Whether each iteration that does not give up or leave passes the block.
pub(crate) fn always_runs(func: &Function, nest: &Nest, id: Loop, block: Block) -> bool {
    let cfg = &nest.cfg;
    let end = if id == nest.elements { func.element_end() } else { None };
    let finishes = |pred: &&Block| !func[**pred].insts.last().is_some_and(|&last| func.gives_up(last));
    match end {
        Some(end) => cfg.preds[end].iter().filter(finishes).all(|&pred| cfg.dominates(block, pred)),
        None => cfg.dominates(block, nest[id].latch),
    }
}

/// A condition under which `check` holds in all iterations. It may be one that has left a loop inside this one.
fn at_both_ends(func: &Function, nest: &Nest, id: Loop, trips: &Trips, check: Value) -> Option<Expr> {
    match (func[check].op, &func[check].args[..]) {
        _ if nest.is_invariant(id, check) => Some(Expr::value(func, check)),
        (Op::Binary(BinaryOp::And), &[one, other]) => {
            Some(at_both_ends(func, nest, id, trips, one)?.and(&at_both_ends(func, nest, id, trips, other)?))
        }
        (Op::Compare(Condition::Below), &[index, length])
            if nest.is_invariant(id, length) && func[length].stamp.is_non_negative() =>
        {
            let length = Expr::value(func, length);
            if func.kind(index) == Kind::I32 {
                let [first, last] = ends(func, nest, id, trips, index)?;
                return Some(trips.holds.and(&first.is_below(&length)).and(&last.is_below(&length.convert(Kind::I64))));
            }
            let (start, extent) = as_last_index(func, nest, id, index)?;
            let [first, last] = ends(func, nest, id, trips, start)?;
            let fits = |start: &Expr| start.plus(&extent).is_below(&length);
            let never_wraps =
                last.is_below(&Expr::long(1 << 31)).and(&Expr::long(0).is_at_most(&first.convert(Kind::I64)));
            Some(trips.holds.and(&never_wraps).and(&fits(&first.convert(Kind::I64))).and(&fits(&last)))
        }
        _ => None,
    }
}

/// An int in the first iteration, and as a long that has not wrapped around in the last.
fn ends(func: &Function, nest: &Nest, id: Loop, trips: &Trips, index: Value) -> Option<[Expr; 2]> {
    let progression = nest.progression(func, id, index).filter(Progression::is_exact)?;
    let first = progression.start.to_int(func);
    let last = first.convert(Kind::I64).plus(&trips.last.times(&progression.stride.to_long(func)));
    Some([first, last])
}

/// The parts of `(long) start + extent`, which is how an inner loop's last index was computed. The extent is the same
/// in all iterations, so the sum lies between its first value and its last. One that overflows is negative.
fn as_last_index(func: &Function, nest: &Nest, id: Loop, index: Value) -> Option<(Value, Expr)> {
    let (Op::Binary(BinaryOp::Add), &[x, y]) = (func[index].op, &func[index].args[..]) else { return None };
    let [wide, extent] = if nest.is_invariant(id, x) { [y, x] } else { [x, y] };
    let (Op::Convert(Kind::I64), &[start]) = (func[wide].op, &func[wide].args[..]) else { return None };
    (func.kind(start) == Kind::I32 && nest.is_invariant(id, extent)).then(|| (start, Expr::value(func, extent)))
}
