//! Moves a load of the element's own out of a loop that stores to other arrays of its type, behind checks that they are
//! others, as for `me[0]` in `row[j] = me[0] * other[j]`. In lanes it would be a gather for each iteration. Takes the
//! Java stage, once all else has been [hoisted](crate::hoist).
//!
//! Out of a plain loop it also moves fields, as it does the size of one list in a loop that adds to others.

use crate::checks::{self, Checks};
use crate::clamp;
use sunda_analysis::{Answer, Dependences, Iterations, MemoryAccess, Nest};
use sunda_ir::{Function, Loop, Op, Pair, Place};

/// Of one loop.
const MAX_CHECKS: usize = 16;

/// Says whether there were any.
pub(crate) fn hoist_loads(func: &mut Function, failed_checks: &[Pair]) -> bool {
    let mut nest = Nest::new(func);
    let mut has_moved = false;
    for id in nest.inner_loops().rev() {
        let state = func[nest[id].header].entry_state;
        if state.is_none() || func.insts_in(&nest[id].blocks).any(|inst| func[inst].op.synchronizes()) {
            continue;
        }
        let dependences = Dependences::new(func, &nest, id, Iterations::Any, failed_checks);
        let mut checks = Checks::default();
        let mut loads = Vec::new();
        for load in dependences.accesses().iter().filter(|access| is_candidate(func, &nest, id, access)) {
            if let Some(needed) = checks::against_stores(&dependences, load).filter(|_| checks.count() < MAX_CHECKS) {
                needed.into_iter().for_each(|check| checks.add(check, state));
                loads.push(load.inst);
            }
        }
        if loads.is_empty() {
            continue;
        }
        log::debug!("{} loads leave {id} past its stores", loads.len());
        checks.insert(func, &nest, id);
        for &block in &nest[id].blocks {
            func[block].insts.retain(|inst| !loads.contains(inst));
        }
        func[nest[id].preheader].insts.extend(loads);
        nest.homes = nest.cfg.homes(func);
        has_moved = true;
    }
    has_moved
}

/// Says whether there were any.
pub(crate) fn hoist_fields(func: &mut Function, failed_checks: &[Pair]) -> bool {
    let nest = Nest::new(func);
    let Some(id) = clamp::plain_loop(func, &nest) else { return false };
    if func.insts_in(&nest[id].blocks).any(|inst| func[inst].op.synchronizes()) {
        return false;
    }
    let dependences = Dependences::new(func, &nest, id, Iterations::Any, failed_checks);
    let is_fixed_field = |load: &&MemoryAccess| {
        matches!(func[load.inst].op, Op::Load(Place::Field { .. })) && nest.is_invariant(id, func.address(load.inst)[0])
    };
    let mut checks = Checks::default();
    let mut loads = Vec::new();
    for load in dependences.accesses().iter().filter(is_fixed_field) {
        let stores = dependences.accesses().iter().filter(|access| access.stores);
        let needed = stores.filter_map(|store| match dependences.ask(store, load) {
            Answer::Independent => None,
            Answer::IndependentIf(check) => Some(checks::for_early_load(func, &nest, id, check)),
            Answer::Dependent(_) => Some(None),
        });
        if let Some(needed) = needed.collect::<Option<Vec<_>>>().filter(|_| checks.count() < MAX_CHECKS) {
            needed.into_iter().for_each(|(check, state)| checks.add(check, Some(state)));
            loads.push(load.inst);
        }
    }
    checks.insert(func, &nest, id);
    for &block in &nest[id].blocks {
        func[block].insts.retain(|inst| !loads.contains(inst));
    }
    func[nest[id].preheader].insts.extend(&loads);
    !loads.is_empty()
}

/// Its operands are refined by its guards, so those lie in front of the loop too.
fn is_candidate(func: &Function, nest: &Nest, id: Loop, access: &MemoryAccess) -> bool {
    let address = func.address(access.inst);
    matches!(func[access.inst].op, Op::Load(Place::Element(_)))
        && address.iter().all(|&part| nest.is_invariant(id, part))
        && address.iter().any(|&part| !nest.is_invariant(nest.elements, part))
}
