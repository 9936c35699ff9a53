//! Finds the accesses at which one element could undo another's update.
//!
//! An update is lost only where two elements store to one place, and one of them has loaded from it. So a set of
//! accesses is safe if it has no load, if it has no store, or if its stores lie apart.
//!
//! Where that is not proved of all accesses to one kind of place, they are split by their objects. No store of one
//! group may then meet an access of another, so each can be judged alone. Objects that cannot be told apart, as after a
//! failed check, share a group. An object that changes may only be loaded from, and is compared where it is defined.

use crate::checks::Checks;
use crate::rewind::{self, Earlier};
use std::collections::BTreeMap;
use sunda_analysis::{Answer, Check, Dependences, Iterations, MemoryAccess, Nest};
use sunda_ir::{FrameState, Function, Pair, State, Value, alias};

/// The most guards that one kind of place gets in front of the kernel, to split it and again for each group.
const MAX_CHECKS: usize = 256;

/// Accesses that are not shown to be safe.
pub(crate) struct Group {
    /// In the order of the code.
    pub accesses: Vec<MemoryAccess>,
    /// Two of them that may meet.
    pub conflict: Pair,
}

impl Group {
    pub fn stores(&self) -> impl Iterator<Item = &MemoryAccess> {
        stores(&self.accesses)
    }
}

/// Adds guards in front of the element loop for what they can show, and gives the rest.
pub(crate) fn unproven(func: &mut Function, iterations: Iterations, failed_checks: &[Pair]) -> Vec<Group> {
    let nest = Nest::new(func);
    let start = func.states.push(FrameState::default());
    let dependences = Dependences::new(func, &nest, nest.elements, iterations, failed_checks);
    let neighbours = Dependences::new(func, &nest, nest.elements, Iterations::Within(2), failed_checks);
    let shared = dependences.accesses().iter().filter(|access| !alias::is_private(access.alias));
    let mut checks = Checks::default();
    let mut unproven = Vec::new();
    for accesses in group_by(shared, |access| access.alias) {
        // What is proved of neighbouring elements can fail for others only if an index wraps around, which is cheaper
        // to check than all the objects.
        if checks_for_safety(&neighbours, &accesses).is_some_and(|needed| needed.count() == 0)
            && let Some(needed) = checks_for_safety(&dependences, &accesses)
        {
            checks.extend(needed);
            continue;
        }
        let (groups, between_groups) =
            split(func, &nest, &dependences, &accesses, start).unwrap_or((vec![accesses], Checks::default()));
        checks.extend(between_groups);
        for accesses in groups {
            match checks_for_safety(&dependences, &accesses) {
                Some(needed) => checks.extend(needed),
                None => unproven.push(Group { conflict: conflict(func, &dependences, &accesses), accesses }),
            }
        }
    }
    checks.insert(func, &nest, nest.elements);
    unproven
}

fn stores(accesses: &[MemoryAccess]) -> impl Iterator<Item = &MemoryAccess> {
    accesses.iter().filter(|access| access.stores)
}

fn group_by<'a, K: Ord>(
    accesses: impl Iterator<Item = &'a MemoryAccess>,
    key: impl Fn(&MemoryAccess) -> K,
) -> Vec<Vec<MemoryAccess>> {
    let mut groups: BTreeMap<K, Vec<MemoryAccess>> = BTreeMap::new();
    for access in accesses {
        groups.entry(key(access)).or_default().push(*access);
    }
    groups.into_values().collect()
}

/// The checks of indexes under which the accesses are safe, if there are such.
fn checks_for_safety(dependences: &Dependences, accesses: &[MemoryAccess]) -> Option<Checks> {
    let mut needed = Checks::default();
    if accesses.iter().all(|access| access.stores) {
        return Some(needed);
    }
    for (nth, store) in stores(accesses).enumerate() {
        for other in stores(accesses).skip(nth) {
            match dependences.ask(store, other) {
                Answer::Independent => {}
                Answer::IndependentIf(check) if needed.count() < MAX_CHECKS => needed.add(check.only_indexes()?, None),
                _ => return None,
            }
        }
    }
    Some(needed)
}

/// The groups, and the checks that keep them apart. It is tried only if all elements store to the same objects. `start`
/// is the state of an element that has not begun.
fn split(
    func: &Function,
    nest: &Nest,
    dependences: &Dependences,
    accesses: &[MemoryAccess],
    start: State,
) -> Option<(Vec<Vec<MemoryAccess>>, Checks)> {
    if !stores(accesses).all(|store| nest.is_invariant(nest.elements, store.base)) {
        return None;
    }
    // Each object has the least of its group for a leader.
    let mut leaders: BTreeMap<Value, Value> = accesses.iter().map(|access| (access.base, access.base)).collect();
    let mut candidates = Vec::new();
    for store in stores(accesses) {
        for other in accesses {
            let both = [leaders[&store.base], leaders[&other.base]];
            if both[0] == both[1] {
                continue;
            }
            let check = match dependences.ask(store, other) {
                Answer::Independent => continue,
                Answer::IndependentIf(check) => {
                    check.only_objects().and_then(|it| place(func, nest, it, other.base, start))
                }
                Answer::Dependent(_) => None,
            };
            match check {
                Some(check) => candidates.push((store.base, other.base, check)),
                None => {
                    let merged = leaders.values_mut().filter(|leader| both.contains(leader));
                    merged.for_each(|leader| *leader = both[0].min(both[1]));
                }
            }
        }
    }
    let mut needed = Checks::default();
    for (one, other, (check, state)) in candidates {
        if leaders[&one] != leaders[&other] {
            needed.add(check, state);
        }
        if needed.count() > MAX_CHECKS {
            return None;
        }
    }
    Some((group_by(accesses.iter(), |access| leaders[&access.base]), needed))
}

/// Moves the check of an object that changes to just behind its definition, or else to the next guard there, and gives
/// the state for its own.
fn place(func: &Function, nest: &Nest, check: Check, object: Value, start: State) -> Option<(Check, Option<State>)> {
    if check.before.is_none() {
        return Some((check, None));
    }
    let block = nest.homes[object]?;
    let position = func[block].insts.iter().position(|&inst| inst == object).map_or(0, |position| position + 1);
    let rest = &func[block].insts[position..];
    let state_of = |inst: Value| func[inst].op.guard()?.state_before();
    let (before, state) = match rewind::state_at(func, &nest.cfg, nest[nest.elements].header, block, position) {
        Some(Earlier::State(state)) => (*rest.first()?, state),
        Some(Earlier::Start) => (*rest.first()?, start),
        None => rest.iter().find_map(|&inst| Some((inst, state_of(inst)?)))?,
    };
    Some((Check { before: Some(before), ..check }, Some(state)))
}

/// The two that tell a reader most: a store and the load of its own address, or else any load that it may meet.
fn conflict(func: &Function, dependences: &Dependences, accesses: &[MemoryAccess]) -> Pair {
    let pairs = stores(accesses).flat_map(|store| accesses.iter().map(move |other| (store, other)));
    let meeting = pairs.filter(|(store, other)| !matches!(dependences.ask(store, other), Answer::Independent));
    let best = meeting.min_by_key(|(store, other)| (other.stores, !store.has_address_of(other)));
    let (store, other) = best.expect("two of the stores may meet");
    func.pair_of(store.inst, other.inst)
}
