//! Chooses where the lanes run: across elements, or along inner loops of one element. Takes the Java stage.
//!
//! An inner loop can take the lanes if its iterations are [independent], if it is a [search], or once it is [split]. A
//! plain loop can also compute [ahead] of its effects. Of
//! the ways to place them, the one with the least [estimated cost](cost) wins. A tie goes to the inner loops, since
//! streams of rows are often too short to fill the lanes.

mod ahead;
mod cost;
mod grid;
mod independent;
mod run_ahead;
mod search;
mod split;
mod totals;

pub(crate) use ahead::AHEAD;
pub(crate) use cost::{LONGEST_SEARCH, rarity, trips};
pub(crate) use grid::{join_grid, spread_plain_loop};

use crate::pass::simplify;
use crate::{Axis, Options, clamp, counters, math, rows, tile};
use independent::{Proof, Refusal, Together};
use split::Split;
use sunda_analysis::{Motions, Nest};
use sunda_ir::{Block, Function, Loop, Op, Pair, Value};
use sunda_reason::Obstacle;

/// The most instructions of a loop that is taken to wait for its own results.
const MAX_LATENCY_BOUND: usize = 400;
const MANY_TRIPS: f64 = 64.0;

pub(crate) struct Preference {
    pub axis: Axis,
    /// Whether the other might prove better.
    pub is_in_doubt: bool,
    /// Whether the other is possible at all, as far as the inner loops tell.
    pub has_choice: bool,
}

/// A way to run a loop: with lanes along it, or along some of the loops inside it.
struct Choice {
    cost: f64,
    /// Of the loops that take the lanes.
    proofs: Vec<Proof>,
    /// The headers of the searches that do.
    searches: Vec<Block>,
    splits: Vec<Split>,
    /// The first accesses that kept the lanes from a loop, with inner loops before outer ones.
    conflict: Option<Pair>,
    /// Whatever else did, with outer loops before inner ones.
    obstacle: Option<Obstacle>,
}

/// Where the lanes have gone.
#[derive(Clone, Copy)]
pub(crate) enum Marked {
    Loops,
    Ahead,
    None(Unmarked),
}

/// Why no inner loop has the lanes.
#[derive(Clone, Copy)]
pub(crate) struct Unmarked {
    pub conflict: Option<Pair>,
    pub obstacle: Obstacle,
}

impl Choice {
    fn costing(cost: f64) -> Choice {
        Choice { cost, proofs: Vec::new(), searches: Vec::new(), splits: Vec::new(), conflict: None, obstacle: None }
    }

    fn has_lanes(&self) -> bool {
        !self.proofs.is_empty() || !self.searches.is_empty() || !self.splits.is_empty()
    }
}

impl Axis {
    pub(crate) fn other(self) -> Axis {
        if self == Axis::Elements { Axis::InnerLoops } else { Axis::Elements }
    }

    /// Whether the lanes run along this loop.
    pub(crate) fn runs_along(self, func: &Function, nest: &Nest, id: Loop) -> bool {
        match self {
            Axis::Elements => id == nest.elements,
            Axis::InnerLoops => func[nest[id].header].in_lanes,
        }
    }
}

pub(crate) fn preference(func: &Function, options: &Options) -> Preference {
    let nest = Nest::new(func);
    if tile::plan(func, &nest, options).is_some_and(|plan| plan.fills_lanes(func, &nest)) {
        return Preference { axis: Axis::InnerLoops, is_in_doubt: true, has_choice: true };
    }
    let inner = best_inside(func, &nest, nest.elements, &options.failed_checks);
    if !inner.has_lanes() {
        return Preference { axis: Axis::Elements, is_in_doubt: false, has_choice: false };
    }
    let copied = rows::loads_to_copy(func, &options.failed_checks);
    let across = cost::in_lanes(func, &nest, nest.elements, &copied) * 2f64.powi(options.short_leaves.into());
    let ratio = inner.cost / across;
    log::debug!("lanes along inner loops would cost {ratio:.2} times as much as across elements");
    Preference {
        axis: if ratio <= cost::TIE { Axis::InnerLoops } else { Axis::Elements },
        is_in_doubt: ratio.max(1.0 / ratio) <= cost::DOUBT,
        has_choice: true,
    }
}

/// See [`crate::Placement::is_waiting`]. Gathers and a large body would keep the processor busy meanwhile.
pub(crate) fn is_latency_bound(func: &Function, nest: &Nest, axis: Axis) -> bool {
    let waits = |id: Loop| {
        let motions = Motions::along(func, nest, id);
        let is_inner_gather = |inst: Value| nest.loop_of(inst) != Some(id) && motions.is_gather(func, inst);
        let insts = || func.insts_in(&nest[id].blocks);
        let has_math = insts().any(|inst| matches!(func[inst].op, Op::Math(function) if math::is_estimated(function)));
        let goes_round = nest.loops.has_inner_loops(id) && !insts().any(is_inner_gather);
        let fills_more_lanes = id == nest.elements || trips(func, nest, id) >= MANY_TRIPS;
        insts().count() <= MAX_LATENCY_BOUND && (has_math && fills_more_lanes || goes_round)
    };
    nest.loops.iter().any(|id| axis.runs_along(func, nest, id) && waits(id))
}

pub(crate) fn mark_inner_loops(func: &mut Function, failed_checks: &[Pair]) -> Marked {
    let mut nest = Nest::new(func);
    let plain_loop = clamp::plain_loop(func, &nest);
    let has_tile = nest.loops.iter().any(|id| func[nest[id].header].in_lanes);
    let ahead = plain_loop.filter(|_| !has_tile).and_then(|id| {
        let plan = ahead::plan(func, &nest, id, failed_checks)?;
        let cost = cost::in_lanes(func, &nest, id, &[]) + cost::of_late_tail(func, &nest, id, &plan.tail);
        Some((func.clone(), plan, cost))
    });
    if let Some(id) = plain_loop {
        counters::compute_results_of(func, &[id]);
        simplify(func);
        nest = Nest::new(func);
    }
    let best = best_inside(func, &nest, nest.elements, failed_checks);
    if let Some((original, plan, cost)) = ahead
        && cost * cost::TIE < best.cost
    {
        *func = original;
        plan.apply(func);
        return Marked::Ahead;
    }
    if !best.has_lanes() && !has_tile {
        return Marked::None(Unmarked { conflict: best.conflict, obstacle: best.obstacle.unwrap_or_default() });
    }
    Proof::apply_all(best.proofs, func, &nest);
    best.searches.into_iter().for_each(|header| search::add_scout(func, header));
    best.splits.into_iter().for_each(|split| split.apply(func));
    Marked::Loops
}

/// The best choice for a loop that runs one iteration at a time.
fn best_inside(func: &Function, nest: &Nest, id: Loop, failed_checks: &[Pair]) -> Choice {
    let mut all = Choice::costing(cost::without_lanes(func, nest, id));
    let is_open = |&child: &Loop| nest[child].parent == Some(id) && !func[nest[child].header].in_lanes;
    for child in nest.inner_loops().filter(is_open) {
        let mut best = best_inside(func, nest, child, failed_checks);
        match independent::prove(func, nest, child, Together::Vector, failed_checks) {
            Ok(proof) => {
                let cost = cost::in_lanes(func, nest, child, &[]) + cost::of_folds(func, nest, child, &proof.totals);
                if cost * cost::TIE < best.cost {
                    best = Choice { proofs: vec![proof], ..Choice::costing(cost) };
                }
            }
            Err(_) if search::is_search(func, nest, child) => {
                let cost = cost::of_scout(func, nest, child);
                if cost * cost::TIE < best.cost {
                    best = Choice { searches: vec![nest[child].header], ..Choice::costing(cost) };
                }
            }
            Err(Refusal::CarriesValues) if let Some(split) = split::plan(func, nest, child, failed_checks) => {
                let cost = cost::in_lanes(func, nest, child, &[]) + cost::of_tail(func, nest, child, &split.tail);
                if cost * cost::TIE < best.cost {
                    best = Choice { splits: vec![split], ..Choice::costing(cost) };
                }
            }
            Err(refusal) => {
                log::debug!("lanes cannot run along {child}: {refusal:?}");
                // What stops an outer loop says more, since an inner one is often an ordered sum.
                match refusal {
                    Refusal::Conflict(pair) => _ = best.conflict.get_or_insert(pair),
                    Refusal::CarriesValues => best.obstacle = Some(Obstacle::CarriedValue),
                    Refusal::TotalsAndGuards => best.obstacle = Some(Obstacle::TotalAndCheck),
                    Refusal::GuardAfterStore => best.obstacle = Some(Obstacle::CheckAfterStore),
                    Refusal::NotSimple | Refusal::MayWrap | Refusal::EndlessInnerLoop => {
                        best.obstacle = Some(Obstacle::Uncounted);
                    }
                }
            }
        }
        all.cost += best.cost;
        all.proofs.extend(best.proofs);
        all.searches.extend(best.searches);
        all.splits.extend(best.splits);
        all.conflict = all.conflict.or(best.conflict);
        all.obstacle = all.obstacle.or(best.obstacle);
    }
    all
}
