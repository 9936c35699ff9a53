//! Moves what does not change out of loops, guards included, and then [bounds checks](crate::bounds). Takes the Java
//! stage.
//!
//! A load moves once its operands have, and those are refined by its guards, so it stays behind them. A guard that
//! moves takes the state of the loop's entry. It may then fail for an iteration that would never have run; the
//! element is still finished correctly, and the next compilation lowers the guard's `max_hoists`.
//!
//! A branch often protects the guards behind it, as `y > 0` does `rows[y - 1]`. So a guard [stays](may_leave) on a path
//! that may not run in any iteration.

use crate::numbering::stored_in;
use crate::{bounds, clamp};
use rustc_hash::FxHashSet;
use sunda_analysis::Nest;
use sunda_ir::alias::{WATCHED, is_private};
use sunda_ir::{Block, Evidence, Function, Guard, Loop, Op, Terminator, Value};

pub(crate) fn hoist(func: &mut Function) {
    hoist_with(func, true);
}

/// A plain loop keeps its bounds checks, since other passes may yet show how often it goes round.
pub(crate) fn hoist_early(func: &mut Function) {
    hoist_with(func, false);
}

/// All bounds checks that change stay where they are.
pub(crate) fn hoist_invariants_only(func: &mut Function) {
    let mut nest = Nest::new(func);
    nest.loops.iter().rev().for_each(|id| hoist_invariants(func, &mut nest, id));
}

fn hoist_with(func: &mut Function, is_loop_settled: bool) {
    let mut nest = Nest::new(func);
    let plain_loop = clamp::plain_loop(func, &nest);
    for id in nest.loops.iter().rev() {
        hoist_invariants(func, &mut nest, id);
        if Some(id) == plain_loop && clamp::clamp(func, &nest, id, is_loop_settled) {
            nest.homes = nest.cfg.homes(func);
        }
        if (is_loop_settled || Some(id) != plain_loop) && bounds::hoist(func, &nest, id) {
            nest.homes = nest.cfg.homes(func);
        }
    }
}

/// Moves only within the loop: out of those that lie inside it.
pub(crate) fn hoist_inside(func: &mut Function, header: Block) {
    let mut nest = Nest::new(func);
    let outer = nest.loops.headed_by(header).expect("it is a loop's");
    for id in nest.loops.iter().rev() {
        if id != outer && nest.loops.contains(outer, nest[id].header) {
            hoist_invariants(func, &mut nest, id);
        }
    }
}

/// The guard as it would be in front of the loop, if it may go there.
pub(crate) fn hoisted(func: &Function, nest: &Nest, id: Loop, guard: Guard) -> Option<Guard> {
    let state = func[nest[id].header].entry_state;
    let has_place = state.is_some() || id == nest.elements;
    if !has_place || guard.hoists >= guard.max_hoists {
        return None;
    }
    Some(Guard { state, was_branch: false, hoists: guard.hoists + 1, ..guard })
}

fn hoist_invariants(func: &mut Function, nest: &mut Nest, id: Loop) {
    let stored = stored_in(func, &nest[id].blocks);
    let tested = branch_conditions(func, &nest[id].blocks);
    let ordered = behind_synchronization(func, nest, id);
    for block in nest.own_blocks(id).collect::<Vec<_>>() {
        let frequency = frequency(func, nest, id, block);
        for inst in std::mem::take(&mut func[block].insts) {
            let is_invariant = func[inst].args.iter().all(|&arg| nest.is_invariant(id, arg));
            let moved = match func[inst].op {
                _ if !is_invariant || func.gives_up(inst) => None,
                // Code that tests a condition itself expects it to be false at times.
                Op::Guard(_) if tested.contains(&func.polarity(func[inst].args[0]).0) => None,
                Op::Guard(guard) if !may_leave(guard, frequency) => None,
                Op::Guard(guard) => hoisted(func, nest, id, guard).map(Op::Guard),
                op if op.is_arithmetic() || op == Op::Refine => Some(op),
                op if op.alias() == Some(WATCHED) || (op.alias() > Some(0) && ordered.contains(&inst)) => None,
                // Only its place keeps a load from scratch memory behind the stores that made the array.
                op => op.alias().is_some_and(|alias| !stored.contains(&alias) && !is_private(alias)).then_some(op),
            };
            let home = if moved.is_some() { nest[id].preheader } else { block };
            func[inst].op = moved.unwrap_or(func[inst].op);
            func[home].insts.push(inst);
            nest.homes[inst] = Some(home);
        }
    }
}

/// In which iterations of a loop one of its blocks runs.
#[derive(Clone, Copy)]
enum Frequency {
    Each,
    /// The branches that lead to it differ from one iteration to the next.
    Some,
    /// One of them is the same for all iterations.
    PerhapsNone,
}

fn frequency(func: &Function, nest: &Nest, id: Loop, block: Block) -> Frequency {
    let is_conditional = |block: &Block| !bounds::always_runs(func, nest, id, *block);
    let mut frequency = Frequency::Each;
    for dominator in nest.cfg.dominators(block).take_while(is_conditional) {
        frequency = Frequency::Some;
        // The test in front of an inner loop only spares it an empty range.
        let enters_loop = nest.loops.iter().any(|inner| nest[inner].preheader == dominator);
        if let Some(parent) = nest.cfg.idom(dominator).filter(|_| !enters_loop)
            && let Terminator::Branch(condition, _) = func[parent].end
            && nest.is_invariant(id, condition)
        {
            return Frequency::PerhapsNone;
        }
    }
    frequency
}

fn may_leave(guard: Guard, frequency: Frequency) -> bool {
    match frequency {
        Frequency::Each => true,
        Frequency::Some => guard.evidence != Evidence::Doubted,
        Frequency::PerhapsNone => guard.evidence == Evidence::Held,
    }
}

fn branch_conditions(func: &Function, blocks: &[Block]) -> FxHashSet<Value> {
    let condition_of = |&block: &Block| match func[block].end {
        Terminator::Branch(condition, _) => Some(condition),
        _ => None,
    };
    blocks.iter().filter_map(condition_of).collect()
}

/// The instructions that may have to see what other threads have stored while the loop runs.
fn behind_synchronization(func: &Function, nest: &Nest, id: Loop) -> FxHashSet<Value> {
    let insts = || func.insts_in(&nest[id].blocks);
    if id != nest.elements {
        let synchronizes = insts().any(|inst| func[inst].op.synchronizes());
        return if synchronizes { insts().collect() } else { FxHashSet::default() };
    }
    // Elements are in no order, and each launch loads anew. Only a result can tell one that other threads have stored.
    let in_ends = nest[id].blocks.iter().flat_map(|&block| func[block].end.args());
    let args = insts().flat_map(|inst| &func[inst].args).chain(in_ends);
    let used: FxHashSet<Value> = args.copied().filter(|&arg| func[arg].op.synchronizes()).collect();
    insts().skip_while(|inst| !used.contains(inst)).collect()
}
