//! Takes a plain loop's own test out of its iterations. Takes the Java stage.
//!
//! The kernel of a plain loop counts its iterations from 0 up to an argument, and then pauses. The test that the
//! program wrote is a guard inside. Mostly the iterations in which that holds can be [counted](Stretch)
//! beforehand. The kernel runs no more than those, which it may, since Java
//! goes on from any pause. So loops that go down, by any step, or on a long all become the one kind that lanes run along.
//!
//! The guard moves in front of the loop, where it tests the first iteration. So does one whose condition never changes.
//!
//! A loop that may leave in other ways too runs no further than its arrays go. Its bounds checks can then move out of it,
//! and do not fail for iterations that it would never have run.

use sunda_analysis::{Expr, Nest, Stretch};
use sunda_ir::{Block, Cause, Function, Guard, Kind, Loop, Op, Stamp, Terminator, Value};

/// The loop that may pause, if the kernel is a plain loop's.
pub(crate) fn plain_loop(func: &Function, nest: &Nest) -> Option<Loop> {
    let pauses = |inst: Value| func[inst].op.guard().is_some_and(|guard| guard.cause == Cause::Pause);
    let has_pause = func.insts_in(&nest.cfg.order).any(pauses);
    nest.inner_loops().find(|&id| has_pause && nest[id].parent == Some(nest.elements))
}

/// Says whether the loop has changed.
pub(crate) fn clamp(func: &mut Function, nest: &Nest, id: Loop, minds_bounds: bool) -> bool {
    let Some(counted) = nest.counted(func, id) else { return false };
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
    for block in nest.own_blocks(id) {
        for inst in func[block].insts.clone() {
            if let Op::Guard(guard @ Guard { cause: Cause::Leaves, .. }) = func[inst].op
                && let Some(Stretch { holds, iterations, .. }) = stretch(func, nest, id, block, func[inst].args[0])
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
    let guards = |cause| {
        let has_cause = |&inst: &Value| func[inst].op.guard().is_some_and(|guard| guard.cause == cause);
        Vec::from_iter(func.insts_in(&nest[id].blocks).filter(has_cause))
    };
    if minds_bounds && !guards(Cause::Leaves).is_empty() {
        for inst in guards(Cause::Bounds) {
            let block = nest.homes[inst].filter(|&block| nest.loops.innermost(block) == Some(id));
            let Some(within) = block.and_then(|block| stretch(func, nest, id, block, func[inst].args[0])) else {
                continue;
            };
            let holds = within.holds.build(func, preheader);
            let leaves = Guard { max_hoists: 0, ..Guard::new(Cause::Leaves, Guard::NO_SITE, state) };
            func.append(preheader, Op::Guard(leaves), &[holds], Stamp::Void);
            most = most.min(&within.iterations);
            is_clamped = true;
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

fn stretch(func: &Function, nest: &Nest, id: Loop, block: Block, test: Value) -> Option<Stretch> {
    if nest.is_invariant(id, test) && func.as_constant(test).is_none() {
        let [holds, is_exact] = [Expr::value(func, test), Expr::boolean(false)];
        Some(Stretch { holds, iterations: Expr::long(i32::MAX.into()), is_exact })
    } else {
        Stretch::of(func, nest, id, test, true).filter(|_| nest.cfg.dominates(block, nest[id].latch))
    }
}
