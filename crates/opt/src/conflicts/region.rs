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

use super::Group;
use crate::checks;
use crate::rewind::{self, Earlier};
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_analysis::Nest;
use sunda_ir::{Block, Cause, Cfg, FrameState, Function, Guard, Kind, Loop, Op, Pair, Stamp, Terminator, Value};

/// The most objects that lanes compare with each other.
const MAX_OBJECTS: usize = 4;

/// `before` jumps to `first`, and `last` to `after`.
struct Region {
    before: Block,
    first: Block,
    last: Block,
    after: Block,
    blocks: FxHashSet<Block>,
}

/// How lanes get through a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passage {
    /// Side by side, but for those whose keys happen to be the same.
    Together,
    /// They have no keys, or only objects of which one is the same for all elements.
    OneAtATime,
}

/// Gives `None` if it cannot.
pub(super) fn make_exclusive(func: &mut Function, group: &Group, failed_checks: &[Pair]) -> Option<Passage> {
    let nest = Nest::new(func);
    // An earlier region may have given these accesses other operands.
    let addresses: Vec<Vec<Value>> = group.stores().map(|store| func.address(store.inst).to_vec()).collect();
    let mut objects: Vec<Value> = addresses.iter().map(|address| address[0]).collect();
    objects.sort_unstable();
    objects.dedup();
    let accesses: Vec<Value> = group.accesses.iter().map(|access| access.inst).collect();
    let region = cut_out(func, &nest, &accesses, &objects)?;

    let cfg = Cfg::new(func);
    let homes = cfg.homes(func);
    let is_known = |key: &Value| homes[*key].is_none_or(|home| cfg.dominates(home, region.before));
    let can_compare_objects = objects.len() <= MAX_OBJECTS && objects.iter().all(is_known);
    let has_one_address = addresses.iter().all(|other| *other == addresses[0]) && addresses[0].iter().all(is_known);

    let may_be_own = objects.iter().all(|&object| !nest.is_invariant(nest.elements, object));

    let end = func[region.before].insts.len();
    let state = match rewind::state_at(func, &cfg, nest[nest.elements].header, region.before, end) {
        Some(Earlier::State(state)) => Some(state),
        Some(Earlier::Start) => Some(func.states.push(FrameState::default())),
        None => None,
    };
    let insts = region.blocks.iter().flat_map(|&block| &func[block].insts);
    let guards: Vec<(Value, Guard)> = insts.filter_map(|&inst| Some((inst, func[inst].op.guard()?))).collect();
    // A class is learned from the state of its guard.
    let can_go_back = |(_, guard): &(Value, Guard)| state.is_some() && guard.cause != Cause::Class;
    if guards.iter().all(can_go_back) && !rewind::guard_follows_effect(func, region.before, &region.blocks) {
        for (inst, guard) in guards {
            func[inst].op = Op::Guard(Guard { state, was_branch: false, ..guard });
        }
        let keys: &[Value] = if has_one_address {
            &addresses[0]
        } else if can_compare_objects {
            &objects
        } else {
            &[]
        };
        log::debug!("lanes take turns at {}, by {} keys", group.conflict, keys.len());
        take_turns(func, &cfg, &region, keys);
        let keys_may_differ = has_one_address || (can_compare_objects && may_be_own);
        return Some(if keys_may_differ { Passage::Together } else { Passage::OneAtATime });
    }

    let runs_once = nest.loops.innermost(region.before) == Some(nest.elements);
    let pairs = pairs_of_stores(func, group);
    let has_failed = pairs.iter().any(|pair| failed_checks.contains(pair));
    if !(can_compare_objects && runs_once && may_be_own) || has_failed || state.is_none() {
        return None;
    }
    let is_first = func.append(region.before, Op::FirstAt, &objects, Stamp::any(Kind::Bool));
    checks::append_guard(func, region.before, is_first, pairs, state);
    Some(Passage::Together)
}

/// Those that a guard keeps apart by giving each lane its own objects.
fn pairs_of_stores(func: &Function, group: &Group) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for store in group.stores() {
        for other in group.stores().filter(|other| other.alias == store.alias) {
            checks::add_pair(&mut pairs, func.pair_of(store.inst, other.inst));
        }
    }
    pairs
}

/// Splits blocks so that the region has whole ones.
fn cut_out(func: &mut Function, nest: &Nest, accesses: &[Value], objects: &[Value]) -> Option<Region> {
    let homes: Vec<Block> = accesses.iter().filter_map(|&access| nest.homes[access]).collect();
    let holds_all = |id: Loop| homes.iter().all(|&block| nest.loops.contains(id, block));
    // Objects that an element has to itself are compared once, outside the loops in which they do not change.
    let has_own_objects = |id: Loop| {
        objects.iter().all(|&object| !nest.is_invariant(nest.elements, object) && nest.is_invariant(id, object))
    };
    let mut levels = nest.loops.around(homes[0]).filter(|&id| holds_all(id) && !has_own_objects(id));
    let (entry, exit) = levels.find_map(|id| enclose(func, nest, id, &homes)).expect("the whole element is a region");

    count_at_end(func, nest);
    let last_access = func[exit].insts.iter().rposition(|inst| accesses.contains(inst));
    let after = func.split_block(exit, last_access.map_or(0, |position| position + 1));
    let first_access = func[entry].insts.iter().position(|inst| accesses.contains(inst));
    let first = func.split_block(entry, first_access.unwrap_or(func[entry].insts.len()));
    let last = if exit == entry { first } else { exit };
    Some(Region { before: entry, first, last, after, blocks: between(func, first, last, |_| true)? })
}

/// Paths that give up pass by the end of a region, so the next element's number may not come from inside one.
fn count_at_end(func: &mut Function, nest: &Nest) {
    let Some(end) = func.element_end() else { return };
    let latch = nest[nest.elements].latch;
    let shared = func[latch].end.args()[0];
    let own = func.insts.push(func[shared].clone());
    for inst in func[end].insts.clone() {
        func[inst].args.iter_mut().filter(|arg| **arg == shared).for_each(|arg| *arg = own);
    }
    func[end].insts.insert(0, own);
    func[latch].end.args_mut()[0] = own;
}

/// The last entry and the first exit in one iteration of the loop that have all of `blocks` between them.
fn enclose(func: &Function, nest: &Nest, id: Loop, blocks: &[Block]) -> Option<(Block, Block)> {
    let cfg = &nest.cfg;
    let encloses = |entry: Block, exit: Block| {
        let may_enter =
            |block| nest.loops.contains(id, block) && block != nest[id].header && cfg.dominates(entry, block);
        let Some(inside) = between(func, entry, exit, may_enter) else { return false };
        // A path that gives up ends without the exit, and one from the exit could join it.
        let is_closed = |&block: &Block| {
            block == entry
                || block == exit
                || cfg.preds[block].iter().all(|pred| *pred != exit && inside.contains(pred))
        };
        blocks.iter().all(|block| inside.contains(block)) && inside.iter().all(is_closed)
    };
    let common = blocks.iter().copied().reduce(|a, b| cfg.common_dominator(a, b));
    let dominators = std::iter::successors(common, |&block| cfg.idom(block));
    dominators.filter(|&entry| nest.loops.innermost(entry) == Some(id)).find_map(|entry| {
        let exit = nest.own_blocks(id).find(|&exit| cfg.dominates(entry, exit) && encloses(entry, exit))?;
        Some((entry, exit))
    })
}

/// The blocks from `entry` to `exit`, unless a path leads to one that it may not enter. Paths that give up end.
fn between(func: &Function, entry: Block, exit: Block, may_enter: impl Fn(Block) -> bool) -> Option<FxHashSet<Block>> {
    let mut inside = FxHashSet::from_iter([exit]);
    let mut work = vec![entry];
    while let Some(block) = work.pop() {
        if inside.insert(block) && !func[block].insts.last().is_some_and(|&last| func.gives_up(last)) {
            let successors = func[block].end.successors();
            if !successors.iter().all(|&next| may_enter(next)) {
                return None;
            }
            work.extend(successors);
        }
    }
    Some(inside)
}

/// Puts the loop round the region. Its values that are used behind it become parameters of the block where the lanes
/// that had their turn meet those that wait, which pass zeros.
fn take_turns(func: &mut Function, cfg: &Cfg, region: &Region, keys: &[Value]) {
    let homes = cfg.homes(func);
    let [header, wait, join, again, done] = func.new_blocks();
    let mut params: FxHashMap<Value, Value> = FxHashMap::default();
    let mut results = Vec::new();
    let mut carry = |func: &mut Function, value: Value| {
        if !homes[value].is_some_and(|home| region.blocks.contains(&home)) {
            return value;
        }
        *params.entry(value).or_insert_with(|| {
            results.push(value);
            func.add_param(join, Stamp::any(func.kind(value)))
        })
    };
    for &block in cfg.order.iter().filter(|block| !region.blocks.contains(block)) {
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
    let zeros = results.iter().map(|&result| func.constant(func.kind(result), 0)).collect();
    let has_turn = func.append(header, Op::FirstAt, keys, Stamp::any(Kind::Bool));
    func[region.before].end = Terminator::Jump(header, Vec::new());
    func[header].end = Terminator::Branch(has_turn, [region.first, wait]);
    func[region.last].end = Terminator::Jump(join, results);
    func[wait].end = Terminator::Jump(join, zeros);
    func[join].end = Terminator::Branch(has_turn, [done, again]);
    func[again].end = Terminator::Jump(header, Vec::new());
    func[done].end = Terminator::Jump(region.after, Vec::new());
}
