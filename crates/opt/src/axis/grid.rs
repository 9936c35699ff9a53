//! Finds the loops whose iterations can be work-items of a GPU. Takes the Java stage.
//!
//! A grid has *rows*: the elements of a stream, or the iterations of a plain loop. One loop inside them may join it.

use super::cost;
use super::independent::{self, Proof, Together};
use crate::numbering::stored_in;
use crate::pass::simplify;
use crate::simple_loop::SimpleLoop;
use crate::{clamp, counters};
use sunda_analysis::Nest;
use sunda_ir::{Cause, Function, Loop, Pair, Value};
use sunda_kernel::WARP;

/// Makes sure that the iterations of a plain loop can be the rows, and says whether they can.
///
/// What lies behind the loop runs before them, in [the scout](sunda_kernel::Grid::is_loop). So it may need nothing of theirs,
/// and the loop's end must be known when it starts.
pub(crate) fn spread_plain_loop(func: &mut Function, failed_checks: &[Pair]) -> bool {
    let Some(id) = clamp::plain_loop(func, &Nest::new(func)) else { return false };
    counters::compute_results_of(func, &[id]);
    simplify(func);
    let nest = Nest::new(func);
    let Some(id) = loop_with_all_effects(func, &nest, nest.elements) else { return false };
    let is_alone = nest.loops.iter().filter(|&other| nest[other].parent == Some(nest.elements)).count() == 1;
    let is_plain = |simple: SimpleLoop| {
        func.as_int(simple.counted.start) == Some(0)
            && !simple.counted.inclusive
            && simple.results(func, &nest).is_empty()
    };
    let leaves = |inst: Value| func[inst].op.guard().is_some_and(|guard| guard.cause == Cause::Leaves);
    if func.scratch.bytes() > 0
        || !is_alone
        || !SimpleLoop::counting_up(func, &nest, id).is_some_and(is_plain)
        || func.insts_in(&nest[id].blocks).any(leaves)
    {
        return false;
    }
    let proof = independent::prove(func, &nest, id, Together::Rows, failed_checks);
    let Ok(proof) = proof.inspect_err(|refusal| log::debug!("{id} cannot be a grid: {refusal:?}")) else {
        return false;
    };
    Proof::apply_all(vec![proof], func, &nest);
    // That mark is for the loop that joins the grid.
    func[nest[id].header].in_lanes = false;
    true
}

/// Marks a loop inside the rows whose iterations may be work-items of their own. Gives the least number of items that a row
/// should have.
pub(crate) fn join_grid(func: &mut Function, failed_checks: &[Pair]) -> Option<u32> {
    if func.scratch.bytes() > 0 {
        return None;
    }
    let nest = Nest::new(func);
    let rows = clamp::plain_loop(func, &nest).unwrap_or(nest.elements);
    let id = loop_with_all_effects(func, &nest, rows)?;
    let proof = independent::prove(func, &nest, id, Together::Grid, failed_checks).ok()?;
    let [along, across] = [id, rows].map(|id| cost::in_lanes(func, &nest, id, &[]));
    let reads_better = along * cost::TIE < across;
    Proof::apply_all(vec![proof], func, &nest);
    Some(if reads_better { WARP } else { 1 })
}

/// The outermost loop inside this one that holds all that it stores, and all that it loads of that.
fn loop_with_all_effects(func: &Function, nest: &Nest, outer: Loop) -> Option<Loop> {
    let blocks = &nest[outer].blocks;
    let stored = stored_in(func, blocks);
    let matters = |&inst: &Value| {
        let op = func[inst].op;
        op.has_effect() || op.alias().is_some_and(|alias| stored.contains(&alias))
    };
    let outermost = |inst: Value| nest.loops.around(nest.homes[inst]?).find(|&id| nest[id].parent == Some(outer));
    let mut holders = func.insts_in(blocks).filter(matters).map(outermost);
    let id = holders.next()??;
    holders.all(|other| other == Some(id)).then_some(id)
}
