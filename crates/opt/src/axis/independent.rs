//! Shows that the iterations of an inner loop, run side by side, cannot be told from the same ones run in order.
//!
//! In a vector, each instruction runs for all lanes before the next one does. A lane that fails a guard gives up for
//! the whole element, which the JVM finishes from that lane's state. For that to be right, all earlier iterations must
//! be complete and no later one may have left a trace. So:
//!
//! 1. The loop counts up by one to its only exit, without wrapping around, and carries no other value round it or out
//!    of it but [totals](super::totals). A lane's state cannot hold those. So if it has totals and guards, it has no
//!    effect, and a guard goes back to its start.
//! 2. No guard follows a store within an iteration. So when one gives up, later ones can be kept from any effect. A
//!    vector takes both arms of a branch, though. If a guard can lie in one and a store in the other, the stores must
//!    wait for the end of the vector, and so the iteration may not load what it has stored.
//! 3. If it has guards, its inner loops [end soon](super::run_ahead), since a later iteration may be one that Java
//!    never reaches.
//! 4. No iteration touches what another that runs with it stores. Where the analysis cannot prove that, a check does.
//!    One store may meet itself, since the lanes of one instruction store in order.
//!
//! A grid needs no rule 2, since its launch is discarded if an item gives up. Its items run in any order, so it has no
//! totals, and no store may meet itself. The rows of a grid mostly go from one row of a matrix to the next, so there
//! [whole tables](crate::tables) are checked.

use super::run_ahead;
use super::totals::{self, Total};
use crate::checks::Checks;
use crate::hoist::hoist_inside;
use crate::rewind::{self, Earlier};
use crate::simple_loop::SimpleLoop;
use crate::tables::Tables;
use rustc_hash::FxHashSet;
use sunda_analysis::{Answer, Check, Dependences, Iterations, MemoryAccess, Nest, Trips};
use sunda_ir::{Block, Function, Loop, Op, Pair, State, Value};
use sunda_kernel::MAX_LANES;

const MAX_CHECKS: usize = 64;

/// Which iterations run side by side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Together {
    /// Those of one vector, in step.
    Vector,
    /// Any, in any order.
    Grid,
    /// The same, for a plain loop.
    Rows,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Refusal {
    /// Rule 1.
    NotSimple,
    MayWrap,
    CarriesValues,
    TotalsAndGuards,
    /// Rule 2.
    GuardAfterStore,
    /// Rule 3.
    EndlessInnerLoop,
    /// Rule 4.
    Conflict(Pair),
}

/// What a loop needs in order to take the lanes.
pub(super) struct Proof {
    id: Loop,
    simple: SimpleLoop,
    checks: Checks,
    tables: Vec<Tables>,
    pub totals: Vec<Total>,
    /// The guards that go back to the loop's start.
    rewound: Vec<(Value, Op)>,
}

impl Proof {
    /// Marks the loops, none of which lies in another.
    pub fn apply_all(proofs: Vec<Proof>, func: &mut Function, nest: &Nest) {
        let mut all_totals = Vec::new();
        let mut checked_inside = Vec::new();
        for Proof { id, simple, checks, tables, totals, rewound } in proofs {
            log::debug!("lanes run along {id}");
            func[simple.header].in_lanes = true;
            if checks.blocks_inside(nest).any(|block| nest.loops.innermost(block) != Some(id)) {
                checked_inside.push(simple.header);
            }
            checks.insert(func, nest, id);
            let on_entry = func[simple.header].entry_state;
            tables.into_iter().for_each(|tables| tables.insert_check(func, simple.preheader, on_entry));
            for (guard, op) in rewound {
                func[guard].op = op;
            }
            all_totals.push((simple, totals));
        }
        // Only now are all the states in place that may hold an earlier loop's result.
        for (simple, totals) in all_totals {
            totals.into_iter().for_each(|total| total.fold(func, nest, &simple));
        }
        checked_inside.into_iter().for_each(|header| hoist_inside(func, header));
    }
}

pub(super) fn prove(
    func: &Function,
    nest: &Nest,
    id: Loop,
    together: Together,
    failed_checks: &[Pair],
) -> Result<Proof, Refusal> {
    let data = &nest[id];
    let ops = || func.insts_in(&data.blocks).map(|inst| func[inst].op);
    let simple = SimpleLoop::counting_up(func, nest, id).ok_or(Refusal::NotSimple)?;
    let totals = totals::find(func, nest, &simple).ok_or(Refusal::CarriesValues)?;
    if together != Together::Vector && !totals.is_empty() {
        return Err(Refusal::CarriesValues);
    }

    let (mut checks, tables) = check_memory(func, nest, id, together, failed_checks).map_err(Refusal::Conflict)?;
    let checked_blocks: Vec<Block> = checks.blocks_inside(nest).collect();

    if together == Together::Vector {
        let blocks: FxHashSet<Block> = data.blocks.iter().copied().collect();
        if rewind::guard_follows_effect(func, data.header, &blocks) {
            return Err(Refusal::GuardAfterStore);
        }
        if func.reloads(&nest.cfg, data) && !guards_lead_to_stores(func, nest, id, &checked_blocks) {
            return Err(Refusal::GuardAfterStore);
        }
    }

    let mut rewound = Vec::new();
    if !totals.is_empty() {
        rewound = rewind::guards_to_entry(func, nest, id).ok_or(Refusal::TotalsAndGuards)?;
        let can_fail_inside = !rewound.is_empty() || !checked_blocks.is_empty();
        if can_fail_inside && ops().any(Op::has_effect) {
            return Err(Refusal::TotalsAndGuards);
        }
    }

    let never_wraps = Trips::of(func, &simple.counted).holds;
    if !never_wraps.is_true() {
        let state = func[data.header].entry_state;
        if state.is_none() || failed_checks.contains(&Pair::NO_ACCESSES) {
            return Err(Refusal::MayWrap);
        }
        checks.add(Check { pair: Pair::NO_ACCESSES, objects: None, before: None, indexes: Some(never_wraps) }, state);
    }

    if !checked_blocks.is_empty() || ops().any(|op| op.guard().is_some()) {
        checks.extend(run_ahead::limit(func, nest, id, failed_checks).ok_or(Refusal::EndlessInnerLoop)?);
    }
    Ok(Proof { id, simple, checks, tables, totals, rewound })
}

/// The checks that rule 4 needs, or else the accesses that break it.
fn check_memory(
    func: &Function,
    nest: &Nest,
    id: Loop,
    together: Together,
    failed_checks: &[Pair],
) -> Result<(Checks, Vec<Tables>), Pair> {
    for inst in func.insts_in(&nest[id].blocks).filter(|&inst| func[inst].op.has_effect()) {
        let is_unknown = MemoryAccess::of(func, inst).is_none();
        // Lanes that store to one place do so in order, but only within one run of the instruction.
        let runs_again = together == Together::Vector && nest.loop_of(inst) != Some(id);
        if func[inst].op != Op::Random && (is_unknown || runs_again) {
            return Err(func.pair_of(inst, inst));
        }
    }
    let iterations = match together {
        Together::Vector => Iterations::Within(MAX_LANES as u32),
        Together::Grid | Together::Rows => Iterations::Different,
    };
    let dependences = Dependences::new(func, nest, id, iterations, failed_checks);
    let (mut checks, mut all_tables) = (Checks::default(), Vec::new());
    for (store, other) in dependences.pairs() {
        if together == Together::Vector && store.inst == other.inst {
            continue;
        }
        let pair = func.pair_of(store.inst, other.inst);
        let may_check_tables =
            together == Together::Rows && func[nest[id].header].entry_state.is_some() && !failed_checks.contains(&pair);
        let tables = || match store.base == other.base {
            true => Tables::distinct(func, nest, id, store, pair),
            false => Tables::apart(func, nest, id, [store, other], pair),
        };
        match dependences.ask(store, other) {
            Answer::Independent => {}
            _ if may_check_tables && let Some(tables) = tables() => tables.add_to(&mut all_tables),
            Answer::IndependentIf(check) if checks.count() < MAX_CHECKS => {
                let (check, state) = with_state(func, nest, id, together, check).ok_or(pair)?;
                checks.add(check, Some(state));
            }
            answer => {
                log::debug!("{} and {} in {id} are {answer}", store.inst, other.inst);
                return Err(pair);
            }
        }
    }
    Ok((checks, all_tables))
}

/// The check as it can be made, and the state for its guard. In the loop it can go only in front of a load that no
/// effect of the iteration precedes, by rule 2. There it is made often, so it only compares the objects.
fn with_state(func: &Function, nest: &Nest, id: Loop, together: Together, check: Check) -> Option<(Check, State)> {
    let on_entry = func[nest[id].header].entry_state;
    let Some(access) = check.before else { return Some((check, on_entry?)) };
    if together == Together::Rows
        && let Some(of_objects) = check.clone().only_objects()
    {
        // Nothing goes on from the state of a row that gives up.
        return Some((of_objects, on_entry?));
    }
    let block = nest.homes[access]?;
    let position = func[block].insts.iter().position(|&inst| inst == access)?;
    match rewind::state_at(func, &nest.cfg, nest[nest.elements].header, block, position) {
        Some(Earlier::State(state)) if !func[access].op.has_effect() => Some((check.only_objects()?, state)),
        _ => Some((check.only_indexes()?, on_entry?)),
    }
}

/// Whether each guard lies on the way to each store, so that none can be in the other arm of a branch.
fn guards_lead_to_stores(func: &Function, nest: &Nest, id: Loop, checked_blocks: &[Block]) -> bool {
    let blocks_with = |is: fn(Op) -> bool| {
        nest[id].blocks.iter().copied().filter(move |&block| func[block].insts.iter().any(|&inst| is(func[inst].op)))
    };
    let guarded: Vec<Block> = blocks_with(|op| op.guard().is_some()).chain(checked_blocks.iter().copied()).collect();
    blocks_with(Op::has_effect).all(|storing| {
        let mut on_the_way = FxHashSet::from_iter([nest[id].header]);
        let mut work = vec![storing];
        while let Some(block) = work.pop() {
            if on_the_way.insert(block) {
                work.extend(&nest.cfg.preds[block]);
            }
        }
        guarded.iter().all(|block| on_the_way.contains(block))
    })
}
