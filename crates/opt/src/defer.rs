//! Keeps a place that a plain loop updates in a variable, as in `this.total += x`, an iterator's cursor or the state of a
//! stream's last sink. Takes the Java stage.
//!
//! The kernel never stores there. Such a kernel ends only at guards, so each frame state in the loop lists the place as
//! a [pending store](PendingStore), and the JVM does that before it goes on. To all later passes it is a local like any
//! other. The loop's own entry state lists none, since memory is then up to date.
//!
//! The place's address must stay the same, all else that the loop accesses of that kind must lie elsewhere, and the loop
//! may not synchronize. Another thread that reads the place sees it change once in each slice, which Java allows.

use crate::checks::Checks;
use crate::clamp;
use crate::replacements::Replacements;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;
use sunda_analysis::{Answer, Check, Dependences, Iterations, MemoryAccess, Nest};
use sunda_ir::{Block, Function, Kind, Loop, Op, Pair, PendingStore, Place, Slot, Stamp, State, Terminator, Value};

const MAX_PLACES: usize = 12;

struct Deferred {
    place: Place,
    store: MemoryAccess,
    /// That the loop's other accesses to this kind of place go elsewhere.
    checks: Vec<Check>,
}

/// Says whether there were any.
pub(crate) fn defer(func: &mut Function, failed_checks: &[Pair]) -> bool {
    let nest = Nest::new(func);
    let Some(id) = clamp::plain_loop(func, &nest) else { return false };
    let successors = nest[id].blocks.iter().flat_map(|&block| func[block].end.successors());
    let exits = Vec::from_iter(successors.copied().filter(|&next| !nest.loops.contains(id, next)));
    let gives_up = |&exit: &Block| func[exit].insts.last().is_some_and(|&last| func.gives_up(last));
    let synchronizes =
        func.insts_in(&nest[id].blocks).chain(func.insts_in(&exits)).any(|inst| func[inst].op.synchronizes());
    if synchronizes
        || !exits.iter().all(|exit| gives_up(exit) && nest.cfg.preds[*exit].len() == 1)
        || func[nest[id].header].entry_state.is_none()
    {
        return false;
    }

    let dependences = Dependences::new(func, &nest, id, Iterations::Any, failed_checks);
    let mut aliases = BTreeSet::from_iter(dependences.accesses().iter().map(|access| access.alias));
    aliases.retain(|&alias| func.insts_in(&exits).all(|inst| func[inst].op.alias() != Some(alias)));
    let mut places = Vec::new();
    for found in aliases.into_iter().filter_map(|alias| find_all(func, &nest, id, &dependences, alias)) {
        if places.len() + found.len() <= MAX_PLACES {
            places.extend(found);
        }
    }
    if !places.is_empty() {
        log::debug!("{id} leaves {} stores to the JVM", places.len());
        rewrite(func, &nest, id, &exits, &places);
    }
    !places.is_empty()
}

/// The places with this alias number that the loop stores to at one address each.
fn find_all(func: &Function, nest: &Nest, id: Loop, dependences: &Dependences, alias: u32) -> Option<Vec<Deferred>> {
    let accesses = || dependences.accesses().iter().filter(|access| access.alias == alias);
    let is_fixed = |access: &MemoryAccess| func.address(access.inst).iter().all(|&part| nest.is_invariant(id, part));
    let mut places: Vec<Deferred> = Vec::new();
    for &store in accesses().filter(|access| access.stores && is_fixed(access)) {
        if places.iter().any(|place| place.store.has_address_of(&store)) {
            continue;
        }
        let Op::Store(place @ (Place::Field { .. } | Place::Element(_))) = func[store.inst].op else { return None };
        let mut checks = Vec::new();
        for other in accesses() {
            if other.has_address_of(&store) {
                is_kept_whole(func, other, place).then_some(())?;
                continue;
            }
            match dependences.ask(&store, other) {
                Answer::Independent => {}
                Answer::IndependentIf(check) if check.before.is_none() => checks.push(check),
                _ => return None,
            }
        }
        places.push(Deferred { place, store, checks });
    }
    Some(places)
}

/// Whether a variable can stand for the place in this access: it is a number, and a store cuts nothing off.
fn is_kept_whole(func: &Function, access: &MemoryAccess, place: Place) -> bool {
    let all = place.ty().memory_stamp().widened();
    let fits = |value: &Value| all.meet(func[*value].stamp) == all;
    match func[access.inst].op {
        _ if all.kind() == Kind::Ref => false,
        Op::Store(stored) => stored == place && func[access.inst].args.last().is_some_and(fits),
        op => op == Op::Load(place),
    }
}

fn rewrite(func: &mut Function, nest: &Nest, id: Loop, exits: &[Block], places: &[Deferred]) {
    let data = &nest[id];
    let mut checks = Checks::default();
    for check in places.iter().flat_map(|place| &place.checks) {
        checks.add(check.clone(), func[data.header].entry_state);
    }
    checks.insert(func, nest, id);

    let mut pending = Vec::new();
    for Deferred { place, store, .. } in places {
        let address = func.address(store.inst).to_vec();
        let first = func.build(data.preheader, Op::Load(*place), &address);
        func[first].origin = func[store.inst].origin;
        let alias = func.int(Kind::I32, place.alias().into());
        pending.push(PendingStore {
            alias,
            object: store.base,
            index: store.index.unwrap_or(alias),
            first,
            last: first,
        });
    }
    let mut at_start = SecondaryMap::<Block, Vec<Value>>::new();
    for &merge in data.blocks.iter().filter(|&&block| nest.cfg.preds[block].len() > 1) {
        let stamp_of = |place: &Deferred| -> Stamp { place.place.ty().memory_stamp().widened() };
        at_start[merge] = places.iter().map(|place| func.add_param(merge, stamp_of(place))).collect();
    }
    pass_on(func, data.preheader, &Vec::from_iter(pending.iter().map(|store| store.first)));

    let mut replacements = Replacements::default();
    for &block in data.blocks.iter().chain(exits) {
        let mut values = at_start[block].clone();
        for inst in std::mem::take(&mut func[block].insts) {
            let access = MemoryAccess::of(func, inst);
            match access.and_then(|access| places.iter().position(|place| place.store.has_address_of(&access))) {
                Some(nth) if func[inst].op.has_effect() => {
                    values[nth] = *func[inst].args.last().expect("it has a value")
                }
                Some(nth) => replacements.insert(inst, values[nth]),
                None => func[block].insts.push(inst),
            }
            if let Op::Guard(mut guard) = func[inst].op {
                guard.state = guard.state.map(|state| with_pending(func, state, &pending, &values));
                func[inst].op = Op::Guard(guard);
            }
        }
        for next in func[block].end.successors().to_vec().into_iter().filter(|_| !exits.contains(&block)) {
            if nest.cfg.preds[next].len() == 1 {
                at_start[next] = values.clone();
                continue;
            }
            pass_on(func, block, &values);
            if nest.loops.headed_by(next).is_some_and(|inner| nest[inner].preheader == block) {
                func[next].entry_state =
                    func[next].entry_state.map(|state| with_pending(func, state, &pending, &values));
            }
        }
    }
    replacements.apply(func);
}

fn with_pending(func: &mut Function, state: State, pending: &[PendingStore<Value>], values: &[Value]) -> State {
    let mut state = func.states[state].clone();
    let stores = pending.iter().zip(values).map(|(store, &last)| PendingStore { last, ..*store });
    state.scopes[0].locals.extend(stores.flat_map(PendingStore::into_slots).map(Slot::Value));
    func.states.push(state)
}

fn pass_on(func: &mut Function, block: Block, values: &[Value]) {
    if let Terminator::Jump(_, args) = &mut func[block].end {
        args.extend(values);
    }
}
