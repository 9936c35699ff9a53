//! Gives an inner loop an int that counts its iterations from 0, if they can be [counted](Stretch) beforehand. Takes the
//! Java stage.
//!
//! Lanes run only along such loops. This makes one of a loop that goes down, by any step, on a long, up to `x + k <= n`,
//! or until an iterator's cursor equals a size. A check in front makes sure that the old test would have ended it there.
//! A window that moves with an outer loop gets such a counter too, so that its length is the same in all lanes.

use crate::checks::append_guard;
use crate::clamp;
use crate::cursor::Cursor;
use crate::simple_loop::SimpleLoop;
use sunda_analysis::{Nest, Stretch};
use sunda_ir::{BinaryOp, Block, Condition, Counted, Function, Kind, Loop, Op, Pair, Stamp, Terminator, Value};

/// Two ints that are no further from zero add up without wrapping around.
const SMALL: i64 = (1 << 30) - 2;

/// Says whether there were any.
pub(crate) fn recount(func: &mut Function, failed_checks: &[Pair]) -> bool {
    let mut nest = Nest::new(func);
    let root = clamp::plain_loop(func, &nest);
    let mut has_changed = false;
    for id in nest.inner_loops().filter(|&id| Some(id) != root) {
        let recounted = match SimpleLoop::counting_up(func, &nest, id) {
            Some(simple) => recount_window(func, &nest, id, &simple, failed_checks),
            None => recount_loop(func, &nest, id, failed_checks),
        };
        if recounted.is_some() {
            nest.homes = nest.cfg.homes(func);
            has_changed = true;
        }
    }
    has_changed
}

pub(crate) fn recount_loop(func: &mut Function, nest: &Nest, id: Loop, failed_checks: &[Pair]) -> Option<()> {
    let data = &nest[id];
    let [tester] = nest.cfg.preds[data.latch][..] else { return None };
    let Terminator::Branch(test, targets) = func[tester].end else { return None };
    let exits = data.blocks.iter().flat_map(|&block| func[block].end.successors());
    let [&exit] = Vec::from_iter(exits.filter(|&&next| !nest.loops.contains(id, next)))[..] else { return None };
    if !targets.contains(&exit) {
        return None;
    }
    let Stretch { holds, iterations, is_exact } = Stretch::of(func, nest, id, test, targets[0] == data.latch)?;
    if !is_exact.is_true() {
        let state = func[data.header].entry_state.filter(|_| !failed_checks.contains(&Pair::NO_ACCESSES))?;
        let is_exact = is_exact.build(func, data.preheader);
        append_guard(func, data.preheader, is_exact, vec![Pair::NO_ACCESSES], Some(state));
    }
    log::debug!("{id} gets a counter");

    // The test comes at the end of an iteration, so there is one more than those in which it holds.
    let [holds, more] =
        [holds, iterations.plus_constant(1).convert(Kind::I32)].map(|it| it.build(func, data.preheader));
    let one = func.int(Kind::I32, 1);
    let trips = func.build(data.preheader, Op::Select, &[holds, more, one]);
    add_counter(func, nest, id, [tester, exit], trips);
    Some(())
}

/// For a loop such as `for (a = i - r; a <= i + r; a++)`, whose ends move together along the loop around it.
fn recount_window(func: &mut Function, nest: &Nest, id: Loop, simple: &SimpleLoop, failed: &[Pair]) -> Option<()> {
    let Counted { start, limit, inclusive, test, .. } = simple.counted;
    let state = func[simple.header].entry_state.filter(|_| !failed.contains(&Pair::NO_ACCESSES))?;
    let outermost = nest.loops.around(simple.header).filter(|&outer| outer != nest.elements).last()?;
    let [from, to] = [start, limit].map(|end| nest.affine(func, outermost, end));
    let width = to.minus(&from);
    if outermost == id || from.is_invariant() || !width.is_invariant() {
        return None;
    }
    log::debug!("{id} is a window, and gets a counter");
    // With both of these small, the limit is their sum as a whole number.
    let width = width.to_int(func).build(func, simple.preheader);
    for int in [start, width] {
        let is_small = is_small(func, simple.preheader, int);
        append_guard(func, simple.preheader, is_small, vec![Pair::NO_ACCESSES], Some(state));
    }
    let mut cursor = Cursor::at(func, simple.preheader);
    let trips = cursor.with(BinaryOp::Add, width, inclusive.into());
    let trips = cursor.with(BinaryOp::Max, trips, 1);
    add_counter(func, nest, id, [test, simple.exit], trips);
    Some(())
}

/// Builds the condition that an int is no further from zero than [`SMALL`].
pub(crate) fn is_small(func: &mut Function, block: Block, int: Value) -> Value {
    let shifted = Cursor::at(func, block).with(BinaryOp::Add, int, SMALL);
    let span = func.int(Kind::I32, 2 * SMALL);
    Cursor::at(func, block).compare(Condition::Below, shifted, span)
}

/// Its test takes the place of the one with which the first block ends.
pub(crate) fn add_counter(func: &mut Function, nest: &Nest, id: Loop, [tester, exit]: [Block; 2], trips: Value) {
    let data = &nest[id];
    let counter = func.add_param(data.header, Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1));
    let mut cursor = Cursor::at(func, tester);
    let next = cursor.with(BinaryOp::Add, counter, 1);
    cursor.branch(Condition::Lt, next, trips, [data.latch, exit]);
    let zero = func.int(Kind::I32, 0);
    for (block, value) in [(data.preheader, zero), (data.latch, next)] {
        if let Terminator::Jump(_, args) = &mut func[block].end {
            args.push(value);
        }
    }
}
