//! Guesses where the program has a data race, for the report. No code depends on the guess.
//!
//! A race is likely where an element loads and stores an address that is not [its own](Ownership), as in
//! `counts[data[i]]++`, or stores its own value at one that all elements have.

use rustc_hash::FxHashSet;
use sunda_analysis::{MemoryAccess, Nest, Ownership};
use sunda_ir::{Function, Op, Place, Value};

/// The longest chain of fields that is followed to an object which all elements have.
const MAX_FIELDS: u32 = 4;

pub(crate) fn likely(func: &Function) -> Vec<Place> {
    let nest = Nest::new(func);
    let mut ownership = Ownership::new(func, &nest);
    let accesses = || func.insts_in(&nest[nest.elements].blocks).filter_map(|inst| MemoryAccess::of(func, inst));
    let loaded: FxHashSet<_> = accesses().map(|access| (func[access.inst].op, access.base, access.index)).collect();
    let mut races = Vec::new();
    for store in accesses() {
        let Op::Store(place) = func[store.inst].op else { continue };
        let is_common = |value: &Value| is_common(func, &nest, *value, MAX_FIELDS);
        let (stored, address) = func[store.inst].args.split_last().expect("a store has a value");
        let is_overwritten = address.iter().all(is_common) && !is_common(stored);
        let is_updated = loaded.contains(&(Op::Load(place), store.base, store.index));
        if (is_overwritten || is_updated)
            && !races.contains(&place)
            && !ownership.is_own(&store)
            && !may_be_new(func, &nest, store.base)
        {
            races.push(place);
        }
    }
    races
}

/// Whether the element has made the object itself, on some path.
fn may_be_new(func: &Function, nest: &Nest, object: Value) -> bool {
    let mut seen = FxHashSet::default();
    let mut work = vec![object];
    while let Some(value) = work.pop().map(|value| func.unrefined(value)) {
        match (func[value].op, nest.homes[value]) {
            _ if !seen.insert(value) => {}
            (Op::Allocate | Op::Load(Place::Scratch(_)), _) => return true,
            (Op::Select, _) => work.extend(&func[value].args[1..]),
            (Op::Param, Some(block)) => {
                let position = func[block].params.iter().position(|&param| param == value).expect("its home has it");
                work.extend(nest.cfg.preds[block].iter().map(|&pred| func[pred].end.args()[position]));
            }
            _ => {}
        }
    }
    false
}

/// Whether it is the same for all elements, or is loaded through so many fields from what is.
fn is_common(func: &Function, nest: &Nest, value: Value, fields: u32) -> bool {
    let value = func.unrefined(value);
    let is_field = fields > 0 && matches!(func[value].op, Op::Load(Place::Field { .. }));
    nest.is_invariant(nest.elements, value) || (is_field && is_common(func, nest, func[value].args[0], fields - 1))
}
