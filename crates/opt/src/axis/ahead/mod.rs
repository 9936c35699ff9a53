//! Lanes for a plain loop whose iterations compute much, and then do something that must happen in order: `list.add`,
//! `setRGB`, a tally, a `break`. Takes the Java stage.
//!
//! The *front* of an iteration has no effect, and needs nothing that earlier iterations compute or store. It runs in
//! lanes for all iterations of a launch, and leaves its results in scratch memory. The *tail* then runs them one at a
//! time, with all their effects and with frame states of their own.
//!
//! ```text
//! for (k = 0; k < count; k++) in lanes: if (front stops) good = min(good, k) else words[k] = front(k)
//! for (k = 0; k < good; k++) carried = tail(carried, k, words[k])
//! ```
//!
//! Nothing has happened when a guard of the front fails, so it can go back to the loop's start. One that the program may
//! well fail *stops* the launch in front of that iteration instead, and Java runs it. No store of the loop may meet a load
//! of the front, unless that comes first in the same iteration. The front runs iterations that Java may never reach, so
//! its loops must [end soon](run_ahead).
//!
//! Arrays that only the front uses are [each lane's own](own_arrays), so to fill one is no effect.

mod own_arrays;
mod rewrite;

use super::run_ahead;
use crate::checks::{self, Checks};
use crate::tables::Tables;
use rustc_hash::FxHashSet;
use sunda_analysis::{Answer, Check, Dependences, Iterations, MemoryAccess, Nest};
use sunda_ir::{Arena, Block, Counted, Function, Loop, Op, Pair, Place, State, Terminator, Value};

/// The most iterations of one launch.
pub(crate) const AHEAD: u32 = 512;
const MAX_CHECKS: usize = 32;
const MAX_TABLES: usize = 4;
/// The most values that go through scratch memory.
const MAX_WORDS: usize = 10;

pub(super) struct Plan {
    header: Block,
    counted: Counted,
    /// The front's blocks. The last runs in each iteration, and the tail starts in it.
    front: Vec<Block>,
    /// The instructions that belong to the tail, wherever they are.
    late: FxHashSet<Value>,
    pub tail: Vec<Value>,
    /// Those in front of the loop or of a load, and those in front of a store.
    early_checks: Checks,
    late_checks: Checks,
    tables: Vec<Tables>,
    /// The arenas of scratch memory in which each lane has its own words.
    own_arenas: Vec<Arena>,
}

/// What keeps a load apart from a store.
enum Precaution {
    /// With the state for its guard.
    Check(Check, State),
    Tables(Tables),
}

pub(super) fn plan(func: &Function, nest: &Nest, id: Loop, failed_checks: &[Pair]) -> Option<Plan> {
    let with_own = |arenas: &[Arena]| {
        let plan = plan_with(func, nest, id, arenas, failed_checks)?;
        arenas.iter().all(|&arena| plan.only_front_uses(func, nest, arena)).then_some(plan)
    };
    own_arrays::choices(func, nest).iter().find_map(|arenas| with_own(arenas))
}

fn plan_with(func: &Function, nest: &Nest, id: Loop, own_arenas: &[Arena], failed_checks: &[Pair]) -> Option<Plan> {
    let data = &nest[id];
    let counted =
        nest.counted(func, id).filter(|it| func.as_int(it.start) == Some(0) && it.step == 1 && !it.inclusive)?;
    let on_entry = func[data.header].entry_state?;
    if nest.cfg.preds[data.latch] != [counted.test] || func.insts_in(&data.blocks).any(|it| func[it].op.synchronizes())
    {
        return None;
    }
    let (conflicting, needed) = sort_loads(func, nest, id, own_arenas, failed_checks);
    let late = find_late(func, nest, id, &counted, own_arenas, conflicting);
    let front = longest_front(func, nest, id, &counted, &late)?;
    let is_early = |inst: Value| !late.contains(&inst) && nest.homes[inst].is_some_and(|home| front.contains(&home));

    let mut early_checks = run_ahead::limit_within(func, nest, id, &front, failed_checks)?;
    let mut late_checks = Checks::default();
    let mut tables = Vec::new();
    for (_, precaution) in needed.into_iter().filter(|(load, _)| is_early(*load)) {
        match precaution {
            Precaution::Check(check, state) if state == on_entry => early_checks.add(check, Some(state)),
            Precaution::Check(check, state) => late_checks.add(check, Some(state)),
            Precaution::Tables(more) => more.add_to(&mut tables),
        }
    }
    let tail = func.insts_in(&data.blocks).filter(|&inst| !is_early(inst)).collect();
    let own_arenas = own_arenas.to_vec();
    let plan = Plan { header: data.header, counted, front, late, tail, early_checks, late_checks, tables, own_arenas };
    let fits = plan.early_checks.count() + plan.late_checks.count() <= MAX_CHECKS
        && plan.tables.len() <= MAX_TABLES
        && plan.words(func, nest).is_some_and(|words| (1..=MAX_WORDS).contains(&words));
    fits.then_some(plan)
}

/// Gives the loads that a store may meet, and what keeps each other load apart from them.
fn sort_loads(
    func: &Function,
    nest: &Nest,
    id: Loop,
    own_arenas: &[Arena],
    failed: &[Pair],
) -> (Vec<Value>, Vec<(Value, Precaution)>) {
    let [in_any, in_others] = [Iterations::Any, Iterations::Within(AHEAD)]
        .map(|iterations| Dependences::new(func, nest, id, iterations, failed));
    let accesses = in_any.accesses();
    let mut conflicting = Vec::new();
    let mut needed = Vec::new();
    let is_shared_load = |access: &MemoryAccess| !access.stores && !own_arrays::is_in(func, access.inst, own_arenas);
    for (position, load) in accesses.iter().enumerate().filter(|(_, access)| is_shared_load(access)) {
        let ask = |(nth, store): (usize, &MemoryAccess)| {
            let loads_first = position < nth && [load, store].iter().any(|it| nest.loop_of(it.inst) == Some(id));
            let check = match if loads_first { &in_others } else { &in_any }.ask(store, load) {
                Answer::Independent => return None,
                Answer::IndependentIf(check) => checks::for_early_load(func, nest, id, check),
                Answer::Dependent(_) => None,
            };
            // It goes by the store alone, so it is still made after a check of the pair's indexes has failed.
            let blamed = func.pair_of(store.inst, store.inst);
            let tables = Tables::apart(func, nest, id, [store, load], blamed).filter(|_| !failed.contains(&blamed));
            Some(tables.map(Precaution::Tables).or(check.map(|(check, state)| Precaution::Check(check, state))))
        };
        match accesses.iter().enumerate().filter(|(_, it)| it.stores).filter_map(ask).collect::<Option<Vec<_>>>() {
            Some(precautions) => needed.extend(precautions.into_iter().map(|precaution| (load.inst, precaution))),
            None => conflicting.push(load.inst),
        }
    }
    (conflicting, needed)
}

/// All that has an effect, or follows from one or from what the loop carries.
fn find_late(
    func: &Function,
    nest: &Nest,
    id: Loop,
    counted: &Counted,
    own_arenas: &[Arena],
    conflicting: Vec<Value>,
) -> FxHashSet<Value> {
    let mut late = FxHashSet::from_iter(func[nest[id].header].params.iter().copied().chain(conflicting));
    late.remove(&counted.counter);
    loop {
        let before = late.len();
        let mut follows_late_guard = false;
        for data in nest[id].blocks.iter().map(|&block| &func[block]) {
            for &inst in &data.insts {
                let op = func[inst].op;
                let has_late_operand = func[inst].args.iter().any(|it| late.contains(it));
                let is_late = match op {
                    // Only its place keeps it behind its bounds check.
                    _ if own_arrays::is_in(func, inst, own_arenas) => follows_late_guard || has_late_operand,
                    Op::Allocate | Op::Load(Place::Watched { .. }) => true,
                    // It may stand for a branch that has become such a guard.
                    Op::Anchor => follows_late_guard,
                    _ => (op.is_pinned() && op.guard().is_none()) || has_late_operand,
                };
                late.extend(is_late.then_some(inst));
                follows_late_guard |= is_late && op.guard().is_some();
            }
            if let Terminator::Jump(target, args) = &data.end {
                let passed = func[*target].params.iter().zip(args).filter(|(_, arg)| late.contains(arg));
                late.extend(Vec::from_iter(passed.map(|(&param, _)| param)));
            }
        }
        if late.len() == before {
            return late;
        }
    }
}

/// Only blocks that run in each iteration can hand instructions on to the tail, and no edge of the front leaves the loop.
fn longest_front(
    func: &Function,
    nest: &Nest,
    id: Loop,
    counted: &Counted,
    late: &FxHashSet<Value>,
) -> Option<Vec<Block>> {
    let data = &nest[id];
    let always = Vec::from_iter(nest.own_blocks(id).filter(|&block| nest.cfg.dominates(block, counted.test)));
    let up_to = |last: Block| {
        let before = data.blocks.iter().copied().filter(|&block| !nest.cfg.dominates(last, block));
        Vec::from_iter(before.chain([last]))
    };
    let can_be_front = |blocks: &Vec<Block>| {
        blocks.iter().all(|block| {
            let is_last = Some(block) == blocks.last();
            let params = if *block == data.header { &[][..] } else { &func[*block].params };
            let insts = if always.contains(block) { &[][..] } else { &func[*block].insts };
            let end = if is_last { &[][..] } else { func[*block].end.args() };
            (is_last || func[*block].end.successors().iter().all(|next| blocks.contains(next)))
                && !params.iter().chain(insts).chain(end).any(|value| late.contains(value))
        })
    };
    always.iter().rev().map(|&last| up_to(last)).find(can_be_front)
}
