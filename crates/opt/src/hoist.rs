//! Moves what does not change out of loops, guards included. Takes the Java stage.
//!
//! A load moves once its operands have, and those are refined by its guards, so it stays behind them. A guard that
//! moves takes the state of the loop's entry. It may then fail for an iteration or a branch that would never have
//! run; the element is still finished correctly, and the next compilation lowers the guard's `max_hoists`.

use crate::bounds::Bounds;
use crate::numbering::stored_in;
use rustc_hash::FxHashSet;
use sunda_ir::alias::{WATCHED, is_private};
use sunda_ir::{Cfg, Function, Guard, Homes, Loop, Loops, Op, Terminator, Value};

pub(crate) fn hoist(func: &mut Function) {
    let cfg = Cfg::new(func);
    let (loops, mut homes) = (Loops::new(&cfg), cfg.homes(func));
    for id in loops.iter().rev() {
        hoist_invariants(func, &loops, &mut homes, id);
        if let Some(bounds) = Bounds::new(func, &cfg, &loops, &homes, id) {
            bounds.hoist(func);
            homes = cfg.homes(func);
        }
    }
}

/// The guard as it would be in front of the loop, if it may go there.
pub(crate) fn hoisted(func: &Function, loops: &Loops, id: Loop, guard: Guard) -> Option<Guard> {
    let state = func[loops[id].header].entry_state;
    let has_place = state.is_some() || loops[id].parent.is_none();
    (has_place && guard.hoists < guard.max_hoists).then_some(Guard {
        state,
        was_branch: false,
        hoists: guard.hoists + 1,
        ..guard
    })
}

fn hoist_invariants(func: &mut Function, loops: &Loops, homes: &mut Homes, id: Loop) {
    let data = &loops[id];
    let stored = stored_in(func, &data.blocks);
    // Code that tests a condition itself expects it to be false at times.
    let tested: FxHashSet<Value> = (data.blocks.iter())
        .filter_map(
            |&block| if let Terminator::Branch(condition, _) = func[block].end { Some(condition) } else { None },
        )
        .collect();
    let ordered = behind_synchronization(func, loops, id);
    for &block in data.blocks.iter().filter(|&&block| loops.innermost(block) == Some(id)) {
        for inst in std::mem::take(&mut func[block].insts) {
            let invariant = func[inst].args.iter().all(|&arg| loops.is_invariant(id, homes, arg));
            let moved = match func[inst].op {
                _ if !invariant || func.gives_up(inst) => None,
                Op::Guard(_) if tested.contains(&func.polarity(func[inst].args[0]).0) => None,
                Op::Guard(guard) => hoisted(func, loops, id, guard).map(Op::Guard),
                op if op.is_arithmetic() || op == Op::Refine => Some(op),
                op if op.alias() == Some(WATCHED) || (op.alias() > Some(0) && ordered.contains(&inst)) => None,
                // Only its place keeps a load from scratch memory behind the stores that made the array.
                op => op.alias().is_some_and(|alias| !stored.contains(&alias) && !is_private(alias)).then_some(op),
            };
            let home = if moved.is_some() { data.preheader } else { block };
            func[inst].op = moved.unwrap_or(func[inst].op);
            func[home].insts.push(inst);
            homes[inst] = Some(home);
        }
    }
}

/// The instructions that may have to see what other threads have stored while the loop runs.
fn behind_synchronization(func: &Function, loops: &Loops, id: Loop) -> FxHashSet<Value> {
    let insts = || func.insts_in(&loops[id].blocks);
    if loops[id].parent.is_some() {
        let synchronizes = insts().any(|inst| func[inst].op.synchronizes());
        return insts().filter(|_| synchronizes).collect();
    }
    // Elements are in no order, and each launch loads anew. Only a result can tell one that other threads have stored.
    let blocks = loops[id].blocks.iter().map(|&block| &func[block]);
    let args = insts().flat_map(|inst| &func[inst].args).chain(blocks.flat_map(|data| data.end.args()));
    let used: FxHashSet<Value> = args.copied().filter(|&arg| func[arg].op.synchronizes()).collect();
    insts().skip_while(|inst| !used.contains(inst)).collect()
}
