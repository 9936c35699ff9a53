//! Takes a plain loop's own test out of its iterations. Takes the Java stage.
//!
//! The kernel of a plain loop counts its iterations from 0 up to an argument, and then pauses. The test that the
//! program wrote is a guard inside. If that compares a value which moves by a fixed step with one that stays, the
//! iterations in which it holds can be counted beforehand. The kernel runs no more than those, which it may, since Java
//! goes on from any pause. So loops that go down, by any step, or on a long all become the one kind that lanes run along.
//!
//! Only iterations in which the moving value has not passed the other are counted. So it has not wrapped around in
//! them. The guard moves in front of the loop, and tests the first iteration.

use sunda_analysis::{Expr, Nest, Progression};
use sunda_ir::{BinaryOp, Cause, Condition, Function, Guard, Kind, Loop, Op, Stamp, Terminator, Value};

/// A value in the first iteration, and what each iteration adds. Both are longs.
struct Line {
    start: Expr,
    step: Expr,
}

/// The test holds in the first iteration if `holds` does, and then in so many in a row.
struct Stretch {
    holds: Expr,
    iterations: Expr,
}

/// The loop that may pause, if the kernel is a plain loop's.
pub(crate) fn plain_loop(func: &Function, nest: &Nest) -> Option<Loop> {
    let pauses = |inst: Value| func[inst].op.guard().is_some_and(|guard| guard.cause == Cause::Pause);
    let has_pause = func.insts_in(&nest.cfg.order).any(pauses);
    nest.inner_loops().find(|&id| has_pause && nest[id].parent == Some(nest.elements))
}

/// Says whether the loop has changed.
pub(crate) fn clamp(func: &mut Function, nest: &Nest, id: Loop) -> bool {
    let Some(counted) = nest.counted(func, id).filter(|_| plain_loop(func, nest) == Some(id)) else { return false };
    let Terminator::Branch(test, targets) = func[counted.test].end else { return false };
    let is_pause = |inst: Value| func[inst].op.guard().is_some_and(|guard| guard.cause == Cause::Pause);
    let counts_slice = func.as_int(counted.start) == Some(0) && counted.step == 1 && !counted.inclusive;
    let state = func[nest[id].header].entry_state;
    if !counts_slice || state.is_none() || !func.insts_in(&targets).any(is_pause) {
        return false;
    }

    let preheader = nest[id].preheader;
    let mut most = Expr::value(func, counted.limit).convert(Kind::I64);
    let mut is_clamped = false;
    for block in nest.own_blocks(id).filter(|&block| nest.cfg.dominates(block, nest[id].latch)) {
        for inst in func[block].insts.clone() {
            if let Op::Guard(guard @ Guard { cause: Cause::Leaves, .. }) = func[inst].op
                && let Some(Stretch { holds, iterations }) = stretch(func, nest, id, func[inst].args[0])
            {
                func[inst].op = Op::Guard(Guard { state, was_branch: false, ..guard });
                func[inst].args[0] = holds.build(func, preheader);
                func[block].insts.retain(|&other| other != inst);
                func[preheader].insts.push(inst);
                most = most.min(&iterations);
                is_clamped = true;
            }
        }
    }
    if is_clamped {
        let most = most.max(&Expr::long(1)).convert(Kind::I32).build(func, preheader);
        let operands = Vec::from_iter(func[test].args.iter().map(|&arg| if arg == counted.limit { most } else { arg }));
        let new_test = func.append(counted.test, func[test].op, &operands, Stamp::any(Kind::Bool));
        func[counted.test].end = Terminator::Branch(new_test, targets);
    }
    is_clamped
}

fn stretch(func: &Function, nest: &Nest, id: Loop, test: Value) -> Option<Stretch> {
    let (comparison, is_positive) = func.polarity(test);
    let (Op::Compare(condition), &[x, y]) = (func[comparison].op, &func[comparison].args[..]) else { return None };
    let is_x_still = nest.is_invariant(id, x);
    if is_x_still == nest.is_invariant(id, y) || !func.kind(x).is_int() {
        return None;
    }
    let (moving, still) = if is_x_still { (y, x) } else { (x, y) };
    let (Line { start, step }, kind) = line(func, nest, id, moving)?;
    let (goes_up, may_equal) = match (condition, is_positive) {
        (Condition::Lt | Condition::Le, _) => (is_x_still != is_positive, (condition == Condition::Le) == is_positive),
        // It would go on once it has passed the other, and Java then runs it.
        (Condition::Eq, false) => (step.as_constant()? > 0, false),
        _ => return None,
    };
    // An int that is compared with a long must not wrap around on its way there.
    let (least, greatest) = Stamp::any(kind).range()?;
    let bound = Expr::value(func, still).convert(Kind::I64);
    let bound = if goes_up { bound.min(&Expr::long(greatest as i64)) } else { bound.max(&Expr::long(least as i64)) };
    let (low, high, speed) = if goes_up { (start, bound, step) } else { (bound, start, step.negated()) };
    if speed.as_constant().is_some_and(|speed| speed <= 0) {
        return None;
    }

    let holds = if may_equal { low.is_at_most(&high) } else { low.is_less(&high) };
    // A distance that is too great for a long seems negative, and then only one iteration is counted.
    let distance = high.minus(&low).plus_constant(i64::from(may_equal) - 1).max(&Expr::long(0));
    let later = distance.quotient(&speed.max(&Expr::long(1))).min(&Expr::long(i32::MAX.into()));
    Some(Stretch { holds: holds.and(&Expr::long(0).is_less(&speed)), iterations: later.plus_constant(1) })
}

/// Also gives the kind in which the value wraps around.
fn line(func: &Function, nest: &Nest, id: Loop, value: Value) -> Option<(Line, Kind)> {
    let value = func.unrefined(value);
    if func.kind(value) == Kind::I32 {
        let Progression { start, stride, .. } = nest.progression(func, id, value).filter(Progression::is_exact)?;
        let [start, step] = [start, stride].map(|form| form.to_int(func).convert(Kind::I64));
        return Some((Line { start, step }, Kind::I32));
    }
    match (func[value].op, &func[value].args[..]) {
        (Op::Convert(Kind::I64), &[int]) if func.kind(int) == Kind::I32 => line(func, nest, id, int),
        (Op::Binary(BinaryOp::Add), &[moving, offset]) if nest.is_invariant(id, offset) => {
            let (Line { start, step }, kind) = line(func, nest, id, moving)?;
            (kind == Kind::I64).then(|| (Line { start: start.plus(&Expr::value(func, offset)), step }, kind))
        }
        _ => {
            let (_, induction) = nest.induction(func, value).filter(|(home, _)| *home == id)?;
            let step = Expr::value(func, induction.step);
            let step = if induction.subtracts { step.negated() } else { step };
            Some((Line { start: Expr::value(func, induction.start), step }, Kind::I64))
        }
    }
}
