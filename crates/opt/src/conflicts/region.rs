//! Exclusive regions: the least stretch of code, with one way in and one way out, that holds some accesses, inside
//!
//! ```text
//! do { turn = first_at(keys); if (turn) { region } } while (!turn)
//! ```
//!
//! To one element that is the region itself. In lanes it runs once if their keys differ, and otherwise again for
//! those that had to wait, lowest first. The keys are the address stored to or else the objects stored to, if those
//! are known on the way in. Without keys, lanes go one at a time.
//!
//! A lane that gives up inside is finished only after the others have had their turns, so its frame may hold nothing
//! that it loaded there. The guards inside therefore take a state from before the region. If one follows a store and
//! cannot, lanes must have the objects to themselves, and a lane that would have to wait gives up instead.

use super::is_store;
use crate::analysis::Analysis;
use crate::rewind;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{Block, Cause, Cfg, Function, Guard, Kind, Loop, Op, Stamp, Terminator, Value};

/// The most objects that lanes compare with each other.
const MAX_OBJECTS: usize = 4;

pub(super) fn make_exclusive(func: &mut Function, accesses: &[Value], may_alias: bool) -> Option<()> {
    let analysis = Analysis::new(func);
    let stores: Vec<&[Value]> =
        accesses.iter().filter(|&&access| is_store(func, access)).map(|&store| func.address(store)).collect();
    let mut objects: Vec<Value> = stores.iter().map(|address| address[0]).collect();
    objects.sort_unstable();
    objects.dedup();
    let one_address = stores.iter().all(|&other| other == stores[0]).then(|| stores[0].to_vec());

    let blocks: Vec<Block> = accesses.iter().filter_map(|&access| analysis.homes[access]).collect();
    // Objects that an element has to itself are compared once, outside the loops in which they do not change.
    let owned = |id: Loop| {
        objects
            .iter()
            .all(|&object| !analysis.is_invariant(object) && analysis.loops.is_invariant(id, &analysis.homes, object))
    };
    let mut levels = analysis
        .loops
        .around(blocks[0])
        .filter(|&id| blocks.iter().all(|&block| analysis.loops.contains(id, block)) && !owned(id));
    let (entry, exit) =
        levels.find_map(|level| enclose(func, &analysis, level, &blocks)).expect("the whole element is a region");

    count_at_end(func, &analysis);
    let last = func[exit].insts.iter().rposition(|inst| accesses.contains(inst));
    let after = func.split_block(exit, last.map_or(0, |last| last + 1));
    let first = func[entry].insts.iter().position(|inst| accesses.contains(inst));
    let body = func.split_block(entry, first.unwrap_or(func[entry].insts.len()));
    let exit = if exit == entry { body } else { exit };

    let cfg = Cfg::new(func);
    let homes = cfg.homes(func);
    let known = |keys: &Vec<Value>| keys.iter().all(|&key| homes[key].is_none_or(|home| cfg.dominates(home, entry)));
    let objects = Some(objects).filter(|objects| objects.len() <= MAX_OBJECTS && known(objects));

    let inside = between(func, body, exit, |_| true)?;
    let insts = inside.iter().flat_map(|&block| &func[block].insts);
    let guards: Vec<(Value, Guard)> = insts.filter_map(|&inst| Some((inst, func[inst].op.guard()?))).collect();
    let (end, start) = (func[entry].insts.len(), analysis.loops[analysis.elements].header);
    let state = rewind::state_at(func, &cfg, (entry, end), Some(start));
    // A class is learned from the state of its guard.
    let must_stay = |(_, guard): &(Value, Guard)| state.is_none() || guard.cause == Cause::Class;
    if guards.iter().any(must_stay) || rewind::guard_follows_effect(func, entry, &inside) {
        let is_once = analysis.loops.innermost(entry) == Some(analysis.elements);
        let objects =
            objects.filter(|all| is_once && !may_alias && !all.iter().any(|&one| analysis.is_invariant(one)))?;
        let is_first = func.append(entry, Op::FirstAt, &objects, Stamp::any(Kind::Bool));
        func.append(entry, Op::Guard(Guard::new(Cause::Alias, Guard::NO_SITE, Some(state?))), &[is_first], Stamp::Void);
        return Some(());
    }
    for (inst, guard) in guards {
        func[inst].op = Op::Guard(Guard { state, was_branch: false, ..guard });
    }
    wrap(func, &cfg, [entry, body, exit, after], &inside, &one_address.filter(known).or(objects).unwrap_or_default());
    Some(())
}

/// Paths that give up pass by the end of a region, so the next element's number may not come from inside one.
fn count_at_end(func: &mut Function, analysis: &Analysis) {
    let (latch, Some(end)) = (analysis.loops[analysis.elements].latch, func.element_end()) else { return };
    let shared = func[latch].end.args()[0];
    let own = func.insts.push(func[shared].clone());
    for inst in func[end].insts.clone() {
        func[inst].args.iter_mut().filter(|arg| **arg == shared).for_each(|arg| *arg = own);
    }
    func[end].insts.insert(0, own);
    func[latch].end.args_mut()[0] = own;
}

/// The last entry and the first exit in one iteration of `level` that have all of `blocks` between them.
fn enclose(
    func: &Function,
    Analysis { cfg, loops, .. }: &Analysis,
    level: Loop,
    blocks: &[Block],
) -> Option<(Block, Block)> {
    let common = blocks.iter().copied().reduce(|a, b| cfg.common_dominator(a, b));
    let on_level = |block: &Block| loops.innermost(*block) == Some(level);
    std::iter::successors(common, |&block| cfg.idom(block)).filter(on_level).find_map(|entry| {
        let mut exits =
            loops[level].blocks.iter().copied().filter(|exit| on_level(exit) && cfg.dominates(entry, *exit));
        let exit = exits.find(|&exit| {
            between(func, entry, exit, |block| {
                loops.contains(level, block) && block != loops[level].header && cfg.dominates(entry, block)
            })
            .is_some_and(|inside| {
                // A path that gives up ends without the exit, and one from the exit could join it.
                let is_closed = |&block: &Block| {
                    block == entry || block == exit || cfg.preds[block].iter().all(|p| *p != exit && inside.contains(p))
                };
                blocks.iter().all(|block| inside.contains(block)) && inside.iter().all(is_closed)
            })
        });
        Some((entry, exit?))
    })
}

/// The blocks from `entry` to `exit`, unless a path leads to a block that is not `allowed`. Paths that give up end.
fn between(func: &Function, entry: Block, exit: Block, allowed: impl Fn(Block) -> bool) -> Option<FxHashSet<Block>> {
    let (mut inside, mut work) = (FxHashSet::from_iter([exit]), vec![entry]);
    while let Some(block) = work.pop() {
        if inside.insert(block) && !func[block].insts.last().is_some_and(|&last| func.gives_up(last)) {
            let successors = func[block].end.successors();
            successors.iter().all(|&next| allowed(next)).then(|| work.extend(successors))?;
        }
    }
    Some(inside)
}

/// `before` jumps to `body`, and `exit` to `after`.
fn wrap(
    func: &mut Function,
    cfg: &Cfg,
    [before, body, exit, after]: [Block; 4],
    inside: &FxHashSet<Block>,
    keys: &[Value],
) {
    let homes = cfg.homes(func);
    let [header, wait, join, again] = [(); 4].map(|()| func.new_block());
    let mut carried: FxHashMap<Value, Value> = FxHashMap::default();
    let (mut results, mut fillers) = (Vec::new(), Vec::new());
    let mut carry = |func: &mut Function, value: Value| {
        if !homes[value].is_some_and(|home| inside.contains(&home)) {
            return value;
        }
        *carried.entry(value).or_insert_with(|| {
            results.push(value);
            fillers.push(func.constant(func.kind(value), 0));
            func.add_param(join, Stamp::any(func.kind(value)))
        })
    };
    for &block in cfg.order.iter().filter(|block| !inside.contains(block)) {
        for inst in func[block].insts.clone() {
            func[inst].args = func[inst].args.clone().into_iter().map(|arg| carry(func, arg)).collect();
            if let Op::Guard(guard @ Guard { state: Some(state), .. }) = func[inst].op {
                let mut state = func.states[state].clone();
                state.replace_values(|value| carry(func, value));
                func[inst].op = Op::Guard(Guard { state: Some(func.states.push(state)), ..guard });
            }
        }
        for index in 0..func[block].end.args().len() {
            func[block].end.args_mut()[index] = carry(func, func[block].end.args()[index]);
        }
    }
    let turn = func.append(header, Op::FirstAt, keys, Stamp::any(Kind::Bool));
    func[before].end = Terminator::Jump(header, Vec::new());
    func[header].end = Terminator::Branch(turn, [body, wait]);
    func[exit].end = Terminator::Jump(join, results);
    func[wait].end = Terminator::Jump(join, fillers);
    func[again].end = Terminator::Jump(header, Vec::new());
    let done = func.new_block();
    func[join].end = Terminator::Branch(turn, [done, again]);
    func[done].end = Terminator::Jump(after, Vec::new());
}
