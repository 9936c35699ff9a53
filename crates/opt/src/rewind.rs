//! Frame states for places that have none of their own. Work that had no effect can be done again, so an earlier
//! state serves.

use crate::hoist::hoisted;
use rustc_hash::FxHashSet;
use sunda_ir::{Block, Cause, Cfg, FrameState, Function, Guard, Loop, Loops, Op, State, Value};

/// A state from which an element can carry on that stands in front of instruction `index` of the block. If it has had
/// no effect since the block `start`, that may be a state without scopes, which runs it again.
pub(crate) fn state_at(
    func: &mut Function,
    cfg: &Cfg,
    (mut block, mut index): (Block, usize),
    start: Option<Block>,
) -> Option<State> {
    loop {
        for &inst in func[block].insts[..index].iter().rev() {
            let state = func[inst].op.guard().and_then(Guard::state_before);
            if state.is_some() || func[inst].op.has_effect() {
                return state;
            }
        }
        if Some(block) == start {
            return Some(func.states.push(FrameState::default()));
        }
        let dominator = cfg.idom(block)?;
        let (mut passed, mut work) = (FxHashSet::from_iter([dominator]), cfg.preds[block].clone());
        while let Some(between) = work.pop() {
            if passed.insert(between) {
                work.extend((!has_effect(func, &func[between].insts)).then_some(&cfg.preds[between])?);
            }
        }
        (block, index) = (dominator, func[dominator].insts.len());
    }
}

/// The guards of a loop as they would be with the state of its entry, if all may take that. The loop must then have no
/// effect. They count as hoisted, so one that fails keeps its own state in the next kernel.
pub(crate) fn guards_to_entry(func: &Function, loops: &Loops, id: Loop) -> Option<Vec<(Value, Op)>> {
    let guards = func.insts_in(&loops[id].blocks).filter_map(|inst| Some((inst, func[inst].op.guard()?)));
    let rewound = |(inst, guard): (Value, Guard)| {
        let is_check = guard.cause.throws() || matches!(guard.cause, Cause::Alias | Cause::Guess);
        Some((inst, Op::Guard(hoisted(func, loops, id, guard).filter(|_| is_check)?)))
    };
    guards.map(rewound).collect()
}

/// Whether some guard of the blocks can follow an effect of theirs, on a path that stays in them and avoids `head`.
pub(crate) fn guard_follows_effect(func: &Function, head: Block, blocks: &FxHashSet<Block>) -> bool {
    let has_guard = |insts: &[Value]| insts.iter().any(|&inst| func[inst].op.guard().is_some());
    let (mut after, mut work) = (FxHashSet::default(), Vec::new());
    for &block in blocks {
        let insts = &func[block].insts;
        if let Some(effect) = insts.iter().position(|&inst| func[inst].op.has_effect()) {
            if has_guard(&insts[effect..]) {
                return true;
            }
            work.push(block);
        }
    }
    while let Some(block) = work.pop() {
        let next = func[block].end.successors().iter().filter(|&next| *next != head && blocks.contains(next));
        work.extend(next.filter(|&&next| after.insert(next)));
    }
    after.iter().any(|&block| has_guard(&func[block].insts))
}

fn has_effect(func: &Function, insts: &[Value]) -> bool {
    insts.iter().any(|&inst| func[inst].op.has_effect())
}
