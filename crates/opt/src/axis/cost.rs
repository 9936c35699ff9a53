//! Rough costs of code, in vector instructions for a vector's worth of elements. What decides is mostly whether the
//! accesses in the innermost loops are gathers.

use super::search::is_search;
use super::totals::Total;
use sunda_analysis::{Motions, Nest};
use sunda_ir::{Block, Function, Loop, Op, Value};

/// Costs that lie within this factor count as equal.
pub(super) const TIE: f64 = 1.2;
/// Costs that lie within this factor are worth a trial.
pub(super) const DOUBT: f64 = 4.0;

/// The vector that the model is about. Every cost that depends on its width is written in terms of this.
const LANES: f64 = 16.0;
/// Scalar instructions are issued faster than wide ones.
const SCALAR: f64 = LANES / 2.0;
const GATHER: f64 = LANES * 1.25;
/// Each lane waits for the one before.
const FOLD_IN_ORDER: f64 = LANES * 5.0;
/// Lanes that each have a search of their own wait for the longest, which is so many times the mean.
pub(crate) const LONGEST_SEARCH: f64 = 3.0;
/// The instructions with which a split loop's tail counts, and loads what the front has left.
const HANDOVER: f64 = 5.0;
/// What a launch costs each of the iterations that are computed ahead.
const SHARE_OF_LAUNCH: f64 = 60.0;
const MATH: f64 = 60.0;
const DIVISION: f64 = 6.0;
/// The iterations of a loop that has neither known bounds nor a profile. More count for no more in the choice of axis.
const USUAL_TRIPS: f64 = 64.0;
/// How often a rare way is taken.
const RARELY: f64 = 1.0 / 32.0;

/// The blocks of the loop, without those of the loops inside it.
pub(super) fn without_lanes(func: &Function, nest: &Nest, id: Loop) -> f64 {
    nest.own_blocks(id).map(|block| frequency(func, nest, block) * SCALAR * of_block(func, block, |_| false)).sum()
}

/// The whole loop, with a lane for each iteration. The `copied` loads will go to [copies](crate::rows) of their rows.
pub(super) fn in_lanes(func: &Function, nest: &Nest, id: Loop, copied: &[Value]) -> f64 {
    let motions = Motions::along(func, nest, id);
    let is_gather = |inst| motions.is_gather(func, inst) && !copied.contains(&inst);
    let searches = Vec::from_iter(nest.innermost_loops().filter(|&inner| inner != id && is_search(func, nest, inner)));
    let waiting = |block| if searches.iter().any(|&it| nest.loops.contains(it, block)) { LONGEST_SEARCH } else { 1.0 };
    let weighted = |&block: &Block| rounds(func, nest, block) * waiting(block) * of_block(func, block, is_gather);
    let idle_lanes = (LANES / trips(func, nest, id)).max(1.0);
    nest[id].blocks.iter().map(weighted).sum::<f64>() * idle_lanes * rarity(func, nest, nest[id].header)
}

/// A search with its scout, which goes about a vector too far. One iteration then runs without lanes.
pub(super) fn of_scout(func: &Function, nest: &Nest, id: Loop) -> f64 {
    let trips = trips(func, nest, id);
    in_lanes(func, nest, id, &[]) * (1.0 + LANES / trips) + without_lanes(func, nest, id) / trips
}

/// That of a split loop.
pub(super) fn of_tail(func: &Function, nest: &Nest, id: Loop, insts: &[Value]) -> f64 {
    let own: f64 = insts.iter().map(|&inst| of_inst(func, inst, |_| false)).sum();
    frequency(func, nest, nest[id].header) * SCALAR * (own + HANDOVER)
}

/// That of a loop which computes ahead. It may have loops of its own.
pub(super) fn of_late_tail(func: &Function, nest: &Nest, id: Loop, insts: &[Value]) -> f64 {
    let often = |inst: Value| nest.homes[inst].map_or(0.0, |block| frequency(func, nest, block));
    let own: f64 = insts.iter().map(|&inst| often(inst) * of_inst(func, inst, |_| false)).sum();
    SCALAR * (own + frequency(func, nest, nest[id].header) * (HANDOVER + SHARE_OF_LAUNCH))
}

pub(super) fn of_folds(func: &Function, nest: &Nest, id: Loop, totals: &[Total]) -> f64 {
    let each = |total: &Total| if total.is_ordered { FOLD_IN_ORDER } else { 1.0 };
    frequency(func, nest, nest[id].header) * totals.iter().map(each).sum::<f64>()
}

fn of_block(func: &Function, block: Block, is_gather: impl Fn(Value) -> bool) -> f64 {
    1.0 + func[block].insts.iter().map(|&inst| of_inst(func, inst, &is_gather)).sum::<f64>()
}

fn of_inst(func: &Function, inst: Value, is_gather: impl Fn(Value) -> bool) -> f64 {
    match func[inst].op {
        Op::Math(_) => MATH,
        op if op.is_arithmetic() && !func.is_cheap(inst) => DIVISION,
        _ if is_gather(inst) => GATHER,
        _ => 1.0,
    }
}

pub(crate) fn trips(func: &Function, nest: &Nest, id: Loop) -> f64 {
    let range = nest.counted(func, id).and_then(|counted| counted.range(func));
    let usual = func[nest[id].header].trips.map_or(USUAL_TRIPS, f64::from);
    range.map_or(usual, |(lo, hi)| usual.min((hi - lo + 1) as f64))
}

/// Below 1 for a block behind a [rare](sunda_ir::BlockData::is_rare) way.
pub(crate) fn rarity(func: &Function, nest: &Nest, block: Block) -> f64 {
    if nest.cfg.dominators(block).any(|block| func[block].is_rare) { RARELY } else { 1.0 }
}

fn frequency(func: &Function, nest: &Nest, block: Block) -> f64 {
    rounds(func, nest, block) * rarity(func, nest, block)
}

fn rounds(func: &Function, nest: &Nest, block: Block) -> f64 {
    nest.loops.around(block).map(|id| trips(func, nest, id).min(USUAL_TRIPS)).product()
}
