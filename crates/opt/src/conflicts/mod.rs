//! Keeps lanes from losing each other's updates. Takes the lowered stage.
//!
//! One thread loses none of its own `counts[k]++`, so its lanes may lose none. Where an element may both load and
//! store a location, the first of these that works is used:
//!
//! 1. Its stores lie apart from every other element's, by their stride.
//! 2. The objects are the same for all elements, and a guard shows that those stored to are not those loaded from.
//! 3. The accesses go into an [exclusive region](region), which lanes that store to the same place take in turns.
//! 4. Elements run one at a time.
//!
//! An element that only reads what another one writes races under threads too, and needs nothing.

mod region;
mod stride;

use crate::analysis::Analysis;
use crate::bounds::At;
use std::collections::BTreeMap;
use sunda_ir::{BinaryOp, Cause, Condition, Function, Guard, Op, Stamp, UnaryOp, Value, alias};

/// The most pairs of objects that are compared in front of a kernel, for one kind of place.
const MAX_PAIRS: usize = 256;

/// With `may_alias`, no guard is added. Gives `None` if elements cannot run side by side; the function is then half
/// changed.
pub(crate) fn separate_lanes(func: &mut Function, may_alias: bool) -> Option<()> {
    let is_watching = func.uses_segments();
    let mut regions: Vec<Vec<Value>> = Vec::new();
    let (groups, analysis) = (unproven(func, may_alias), Analysis::new(func));
    for accesses in groups {
        // While a lane waits for its turn, the memory that it has found open could be freed.
        if is_watching && func[accesses[0]].op.alias() == Some(alias::NATIVE) {
            return None;
        } else if let Some(pairs) = updates(func, &analysis, &accesses) {
            regions.extend(pairs);
            continue;
        }
        // The fields of one object share a region, since there is no frame state between their stores.
        let object = only_object(func, &accesses).filter(|&object| !analysis.is_invariant(object));
        match regions.iter_mut().find(|other| object.is_some() && only_object(func, other) == object) {
            Some(other) => other.extend(accesses),
            None => regions.push(accesses),
        }
    }
    regions.iter().try_for_each(|region| region::make_exclusive(func, region, may_alias))
}

/// The object that all the stores go to.
fn only_object(func: &Function, accesses: &[Value]) -> Option<Value> {
    let mut objects = accesses.iter().filter(|&&access| is_store(func, access)).map(|&store| func[store].args[0]);
    objects.next().filter(|&first| objects.all(|other| other == first))
}

/// The groups of accesses for which neither of the first two ways works.
pub(crate) fn unproven(func: &mut Function, may_alias: bool) -> Vec<Vec<Value>> {
    let analysis = Analysis::new(func);
    let mut by_alias: BTreeMap<u32, Vec<Value>> = BTreeMap::new();
    for inst in func.insts_in(&analysis.loops[analysis.elements].blocks) {
        let shared = func[inst].op.alias().filter(|&number| !alias::is_private(number));
        shared.into_iter().for_each(|alias| by_alias.entry(alias).or_default().push(inst));
    }
    let mut unproven = Vec::new();
    for (alias, accesses) in by_alias {
        if is_safe(func, &analysis, &accesses, false) {
            continue;
        }
        let may_split = !may_alias && func.objects_are_disjoint(alias);
        let groups = if may_split { split_by_object(func, &analysis, &accesses) } else { None };
        unproven.extend(
            groups.unwrap_or(vec![accesses]).into_iter().filter(|group| !is_safe(func, &analysis, group, !may_alias)),
        );
    }
    unproven
}

fn is_store(func: &Function, access: Value) -> bool {
    func[access].op.has_effect()
}

fn is_safe(func: &mut Function, analysis: &Analysis, accesses: &[Value], may_guard: bool) -> bool {
    let stores: Vec<Value> = accesses.iter().copied().filter(|&access| is_store(func, access)).collect();
    if stores.is_empty() || stores.len() == accesses.len() {
        return true;
    }
    let indexes: Option<Vec<Value>> = stores.iter().map(|&store| func.address(store).get(1).copied()).collect();
    let Some(apart) = indexes.and_then(|indexes| stride::lie_apart(func, analysis, &indexes)) else { return false };
    match func.as_constant(apart) {
        Some(bits) => bits != 0,
        None => may_guard.then(|| guard(func, analysis, apart)).is_some(),
    }
}

fn guard(func: &mut Function, analysis: &Analysis, condition: Value) {
    let At(func, block) = analysis.in_front(func);
    func.append(block, Op::Guard(Guard::new(Cause::Alias, Guard::NO_SITE, None)), &[condition], Stamp::Void);
}

/// The accesses to each object, behind a guard that each object stored to is none of the others.
fn split_by_object(func: &mut Function, analysis: &Analysis, accesses: &[Value]) -> Option<Vec<Vec<Value>>> {
    let mut by_object: BTreeMap<Value, Vec<Value>> = BTreeMap::new();
    accesses.iter().for_each(|&access| by_object.entry(func[access].args[0]).or_default().push(access));
    let stored = by_object.iter().filter(|(_, group)| group.iter().any(|&access| is_store(func, access)));
    let pairs: Vec<_> =
        stored.flat_map(|(&a, _)| by_object.keys().filter(move |&&b| a != b).map(move |&b| (a, b))).collect();
    if pairs.len() > MAX_PAIRS || !by_object.keys().all(|&object| analysis.is_invariant(object)) {
        return None;
    }
    let mut at = analysis.in_front(func);
    let any_same = pairs.into_iter().fold(at.0.boolean(false), |any, (a, b)| {
        let same = at.compare(Condition::Eq, a, b);
        at.binary(BinaryOp::Or, any, same)
    });
    let distinct = at.0.build(at.1, Op::Unary(UnaryOp::Not), &[any_same]);
    guard(func, analysis, distinct);
    Some(by_object.into_values().collect())
}

/// The accesses in pairs, if all are a load and then, in the same block, a store to the same address. Each such
/// update can be exclusive by itself.
fn updates(func: &Function, analysis: &Analysis, accesses: &[Value]) -> Option<Vec<Vec<Value>>> {
    let is_update = |pair: &[Value]| match *pair {
        [load, store] => {
            let together = analysis.homes[load] == analysis.homes[store] && func.address(load) == func.address(store);
            together && !is_store(func, load) && is_store(func, store)
        }
        _ => false,
    };
    accesses.chunks(2).map(|pair| is_update(pair).then(|| pair.to_vec())).collect()
}
