//! Paths that give up. Such a path ends in a guard that always fails and a jump to the end of the element, so that
//! every block lies inside the element loop. Where it can, the branch that leads there becomes a guard.

use cranelift_entity::SecondaryMap;
use sunda_ir::{BinaryOp, Block, BlockData, Cause, Cfg, Function, Guard, Loops, Op, Stamp, Terminator, UnaryOp, Value};

/// Ends each path at its first guard that always fails, and leaves endless loops to the JVM.
pub(crate) fn cut_paths(func: &mut Function) -> bool {
    let Some(end) = func.element_end() else { return false };
    let mut changed = cut_endless_loops(func, end);
    changed |= part_exits(func);
    let to_end = Terminator::Jump(end, Vec::new());
    for block in Cfg::new(func).order {
        let in_element = |inst: Value| func[inst].op.guard().is_some_and(|guard| guard.state.is_some());
        let Some(last) = func[block].insts.iter().position(|&inst| func.gives_up(inst) && in_element(inst)) else {
            continue;
        };
        // Work since the last effect is wasted, and the first guard in it has a state from before that work. The
        // interpreter does not step into calls, though, so it needs the later state to see a class or reach a loop.
        let insts = &func[block].insts[..=last];
        let after_effect = insts.iter().rposition(|&inst| func[inst].op.has_effect()).map_or(0, |effect| effect + 1);
        let needs_own_state = func[insts[last]]
            .op
            .guard()
            .is_some_and(|guard| matches!(guard.cause, Cause::Class | Cause::Unsupported) || guard.cause.is_loop_end());
        let state_before = |index: usize| func[insts[index]].op.guard().and_then(Guard::state_before);
        let first =
            (after_effect..last).find(|&index| !needs_own_state && state_before(index).is_some()).unwrap_or(last);
        let guard = insts[last];
        let earliest = state_before(first);
        changed |= first + 1 != func[block].insts.len() || func[block].end != to_end;
        if let Op::Guard(guard) = &mut func[guard].op
            && earliest.is_some()
        {
            guard.state = earliest;
            guard.was_branch = false;
        }
        func[block].insts.splice(first.., [guard]);
        func[block].end = to_end.clone();
    }
    changed
}

/// Gives each way out of a plain loop a guard of its own, where several meet: its test and a `break`, or the parts of an
/// `&&`. Each branch can then become a guard.
fn part_exits(func: &mut Function) -> bool {
    let leaves =
        |inst: Value| func[inst].op.guard().filter(|guard| guard.cause == Cause::Leaves && func.gives_up(inst));
    let exit_of = |(block, data): (Block, &BlockData)| match data.insts[..] {
        [only] => Some((block, only, leaves(only)?)),
        _ => None,
    };
    let exits = Vec::from_iter(func.blocks.iter().filter_map(exit_of));
    if exits.is_empty() {
        return false;
    }
    let cfg = Cfg::new(func);
    let mut changed = false;
    // The element loop's header has two predecessors as well.
    for (exit, inst, guard) in exits.into_iter().filter(|(exit, ..)| cfg.forward_preds(*exit).count() > 1) {
        let Some(state) = guard.state else { continue };
        for &way in &cfg.preds[exit] {
            let args = func[way].end.args().to_vec();
            let passed =
                |value| func[exit].params.iter().position(|&param| param == value).map_or(value, |nth| args[nth]);
            let mut own = func.states[state].clone();
            own.replace_values(passed);
            let own = Guard { state: Some(func.states.push(own)), ..guard };
            let never = func[inst].args[0];
            func.append(way, Op::Guard(own), &[never], Stamp::Void);
            func[way].end = func[exit].end.clone();
        }
        changed = true;
    }
    changed
}

fn cut_endless_loops(func: &mut Function, end: Block) -> bool {
    let cfg = Cfg::new(func);
    let mut reaches_end = SecondaryMap::<Block, bool>::new();
    let mut work = vec![end];
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut reaches_end[block], true) {
            work.extend(&cfg.preds[block]);
        }
    }
    let mut changed = false;
    for &header in cfg.order.iter().filter(|&&block| !reaches_end[block]) {
        if let (Some(state), Some(preheader)) = (func[header].entry_state, cfg.idom(header)) {
            let never = func.boolean(false);
            let guard = Guard::new(Cause::Unsupported, Guard::NO_SITE, Some(state));
            func.append(preheader, Op::Guard(guard), &[never], Stamp::Void);
            changed = true;
        }
    }
    changed
}

/// Says whether there were any.
pub(crate) fn branches_to_guards(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg);
    let mut changed = false;
    for &block in &cfg.order {
        let Terminator::Branch(condition, targets) = func[block].end else { continue };
        let Some(side) = targets.iter().position(|&target| only_gives_up(func, target)) else { continue };
        // The loop could become endless, and without a state at its entry it could not be cut.
        if matches!(func[targets[1 - side]].end, Terminator::Jump(header, _)
            if cfg.is_back_edge(targets[1 - side], header) && func[header].entry_state.is_none())
        {
            continue;
        }
        if keeps_a_loop(func, &loops, block, targets[side]) {
            continue;
        }
        let stays = if side == 0 { func.build(block, Op::Unary(UnaryOp::Not), &[condition]) } else { condition };
        let moved = std::mem::take(&mut func[targets[side]]).insts;
        for inst in moved {
            if let Op::Guard(guard) = func[inst].op {
                // Only elements that would have taken the branch can fail it.
                let holds = func.build(block, Op::Binary(BinaryOp::Or), &[stays, func[inst].args[0]]);
                func[inst].op = Op::Guard(Guard { was_branch: true, ..guard });
                func[inst].args[0] = holds;
            }
            func[block].insts.push(inst);
        }
        func[block].end = Terminator::Jump(targets[1 - side], Vec::new());
        changed = true;
    }
    changed
}

/// Whether a loop around the edge has no exit but to give up, and must not become endless: it has no state at which it
/// could be cut, or it is worth running before the JVM does what only that can, or leaves a plain loop.
fn keeps_a_loop(func: &Function, loops: &Loops, from: Block, to: Block) -> bool {
    let cause = func[to].insts.last().and_then(|&last| func[last].op.guard()).map(|guard| guard.cause);
    loops.around(from).filter(|&id| loops[id].parent.is_some()).any(|id| {
        let successors = loops[id].blocks.iter().flat_map(|&block| func[block].end.successors());
        let mut exits = successors.filter(|&&next| !loops.contains(id, next));
        (matches!(cause, Some(Cause::Unsupported | Cause::Leaves)) || func[loops[id].header].entry_state.is_none())
            && exits.all(|&exit| only_gives_up(func, exit))
    })
}

/// Whether the block does nothing but compute a frame state, in a way that is cheap and safe before its branch. It may
/// also choose among several, as the cases of a switch do, if it only computes: nothing then rests on its guards.
fn only_gives_up(func: &Function, block: Block) -> bool {
    let Some((&last, rest)) = func[block].insts.split_last() else { return false };
    let computes = |op: Op| op.is_arithmetic() && !matches!(op, Op::Math(_));
    let loads = |op: Op| matches!(op, Op::Refine | Op::Length | Op::Load(_));
    let chooses = |op: Op| op.guard().is_some_and(|guard| guard.was_branch);
    let ops = || rest.iter().map(|&inst| func[inst].op);
    // A plain loop stays counted.
    let pauses = func[last].op.guard().is_some_and(|guard| guard.cause == Cause::Pause);
    func.gives_up(last)
        && !pauses
        && (ops().all(|op| computes(op) || loads(op)) || ops().all(|op| computes(op) || chooses(op)))
}
