//! Keeps lanes from losing each other's updates. Takes the lowered stage.
//!
//! One thread loses none of its own `counts[k]++`, so its lanes may lose none. Where an element may both load and
//! store a kind of place, the first of these that works is used:
//!
//! 1. Its stores lie apart from every other element's.
//! 2. The accesses fall into [groups] that do not meet, and each only loads, only stores, or has stores that lie apart.
//! 3. The accesses go into an [exclusive region](region), which lanes that store to the same place take in turns.
//! 4. Elements run one at a time.
//!
//! An element that only reads what another one writes races under threads too, and needs nothing.

mod groups;
mod region;

pub(crate) use groups::unproven;

use crate::Options;
use groups::Group;
use region::Passage;
use sunda_analysis::{Iterations, MemoryAccess, Nest};
use sunda_ir::{Function, Pair, Value, alias};
use sunda_kernel::MAX_LANES;

/// Gives two accesses at which the lanes go one at a time, if there are such. If elements cannot run side by side at
/// all, the error has two that forbid it, and the function is half changed.
pub(crate) fn separate_lanes(func: &mut Function, options: &Options) -> Result<Option<Pair>, Pair> {
    let iterations = if options.style.refills { Iterations::Different } else { Iterations::Within(MAX_LANES as u32) };
    let groups = unproven(func, iterations, &options.failed_checks);
    let nest = Nest::new(func);
    let mut regions: Vec<Group> = Vec::new();
    for group in groups {
        // While a lane waits for its turn, the memory that it has found open could be freed.
        if group.accesses[0].alias == alias::NATIVE && func.uses_segments() {
            return Err(group.conflict);
        }
        if let Some(updates) = as_updates(func, &nest, &group) {
            regions.extend(updates);
            continue;
        }
        // The fields of one object share a region, since there is no frame state between their stores.
        let object = only_object(&group).filter(|&object| !nest.is_invariant(nest.elements, object));
        match regions.iter_mut().find(|other| object.is_some() && only_object(other) == object) {
            Some(other) => other.accesses.extend(group.accesses),
            None => regions.push(group),
        }
    }
    let mut bottleneck = None;
    for region in &regions {
        match region::make_exclusive(func, region, &options.failed_checks) {
            Some(Passage::Together) => {}
            Some(Passage::OneAtATime) => bottleneck = bottleneck.or(Some(region.conflict)),
            None => {
                log::debug!("elements run one at a time, because of {}", region.conflict);
                return Err(region.conflict);
            }
        }
    }
    Ok(bottleneck)
}

/// The object that all the stores go to.
fn only_object(group: &Group) -> Option<Value> {
    let mut objects = group.stores().map(|store| store.base);
    let first = objects.next()?;
    objects.all(|other| other == first).then_some(first)
}

/// The accesses in pairs, if all are a load and then, in the same block, a store to the same address. Each such
/// update can be exclusive by itself.
fn as_updates(func: &Function, nest: &Nest, group: &Group) -> Option<Vec<Group>> {
    let as_update = |pair: &[MemoryAccess]| {
        let [load, store] = pair else { return None };
        let is_together = nest.homes[load.inst] == nest.homes[store.inst] && load.has_address_of(store);
        let conflict = func.pair_of(load.inst, store.inst);
        (is_together && !load.stores && store.stores).then(|| Group { accesses: pair.to_vec(), conflict })
    };
    group.accesses.chunks(2).map(as_update).collect()
}
