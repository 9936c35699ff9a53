//! Frame states for places that have none of their own. Work that had no effect can be done again, so an earlier
//! state serves.

use crate::hoist::hoisted;
use rustc_hash::FxHashSet;
use sunda_analysis::Nest;
use sunda_ir::{Block, Cause, Cfg, Function, Guard, Loop, Op, State, Value};

/// Where an element can carry on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Earlier {
    State(State),
    /// At its own start, as it has had no effect.
    Start,
}

/// For an element that stands in front of the instruction at this position of the block. `start` is the element's
/// first block.
pub(crate) fn state_at(func: &Function, cfg: &Cfg, start: Block, mut block: Block, position: usize) -> Option<Earlier> {
    let mut insts = &func[block].insts[..position];
    loop {
        for &inst in insts.iter().rev() {
            if let Some(state) = func[inst].op.guard().and_then(Guard::state_before) {
                return Some(Earlier::State(state));
            } else if func[inst].op.has_effect() {
                return None;
            }
        }
        if block == start {
            return Some(Earlier::Start);
        }
        let dominator = cfg.idom(block)?;
        if has_effect_between(func, cfg, dominator, block) {
            return None;
        }
        block = dominator;
        insts = &func[block].insts;
    }
}

/// Whether some path from the end of a block's dominator to its start has an effect.
fn has_effect_between(func: &Function, cfg: &Cfg, dominator: Block, block: Block) -> bool {
    let mut passed = FxHashSet::from_iter([dominator]);
    let mut work = cfg.preds[block].clone();
    while let Some(between) = work.pop() {
        if passed.insert(between) {
            if func[between].insts.iter().any(|&inst| func[inst].op.has_effect()) {
                return true;
            }
            work.extend(&cfg.preds[between]);
        }
    }
    false
}

/// The guards of a loop as they would be with the state of its entry, if all may take that. The loop must then have no
/// effect. They count as hoisted, so one that fails keeps its own state in the next kernel.
pub(crate) fn guards_to_entry(func: &Function, nest: &Nest, id: Loop) -> Option<Vec<(Value, Op)>> {
    let mut rewound = Vec::new();
    for inst in func.insts_in(&nest[id].blocks) {
        let Op::Guard(guard) = func[inst].op else { continue };
        // The interpreter needs the state of any other, to get past it.
        let is_rare = matches!(guard.cause, Cause::Alias | Cause::Guess | Cause::Class | Cause::Untaken);
        if !guard.cause.throws() && !is_rare {
            return None;
        }
        rewound.push((inst, Op::Guard(hoisted(func, nest, id, guard)?)));
    }
    Some(rewound)
}

/// Whether some guard of the blocks can follow an effect of theirs, on a path that stays in them and avoids `head`.
pub(crate) fn guard_follows_effect(func: &Function, head: Block, blocks: &FxHashSet<Block>) -> bool {
    let has_guard = |insts: &[Value]| insts.iter().any(|&inst| func[inst].op.guard().is_some());
    let mut work = Vec::new();
    for &block in blocks {
        let insts = &func[block].insts;
        if let Some(effect) = insts.iter().position(|&inst| func[inst].op.has_effect()) {
            if has_guard(&insts[effect..]) {
                return true;
            }
            work.push(block);
        }
    }
    let mut after_effect = FxHashSet::default();
    while let Some(block) = work.pop() {
        for &next in func[block].end.successors() {
            if next != head && blocks.contains(&next) && after_effect.insert(next) {
                work.push(next);
            }
        }
    }
    after_effect.iter().any(|&block| has_guard(&func[block].insts))
}

/// The last guard on every way to an instruction that has a state for all who reach it, and lies behind the definition of
/// a value. A check of that value can stand in front of it.
pub(crate) fn guard_before(func: &Function, nest: &Nest, inst: Value, value: Value) -> Option<(Value, State)> {
    let home = nest.homes[value]?;
    let dominators = std::iter::successors(nest.homes[inst], |&block| nest.cfg.idom(block).filter(|_| block != home));
    let backwards = dominators.flat_map(|block| func[block].insts.iter().rev().copied());
    let mut between = backwards.skip_while(|&other| other != inst).take_while(|&other| other != value);
    between.find_map(|other| Some((other, func[other].op.guard()?.state_before()?)))
}
