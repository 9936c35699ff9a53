//! Keeps a place that a loop updates in a variable, as in `body.force += pull`. Takes the Java stage.
//!
//! All that the loop stores to that kind of place must be such places, and it may not synchronize. The value is stored where the
//! loop is left, and only if the loop has changed it, since other threads may own the place otherwise. A store just
//! before the loop counts as a change, which spares the loop from keeping track.
//!
//! A loop with others inside it keeps only words of scratch memory so, and only if it then has no effect.
//!
//! If that leaves the loop without an effect, its guards go back to its start. It may then load from other arrays too,
//! as in `c[i][j] += a[i][k] * b[k][j]`, behind checks that they are others. Otherwise the value is also stored in
//! front of a guard that is about to fail.

use crate::checks::Checks;
use crate::cursor::Cursor;
use crate::replacements::Replacements;
use crate::rewind;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;
use sunda_analysis::{Answer, Check, Dependences, Iterations, MemoryAccess, Nest};
use sunda_ir::{Block, Bytecode, Function, JavaType, Kind, Loop, Op, Pair, Place, Stamp, Terminator, Value, alias};

/// Each guard in the loop gets a branch, so there may be only so many.
const MAX_GUARDS: usize = 16;
/// Of one kind, in one loop.
const MAX_PLACES: usize = 8;

struct Promoted {
    place: Place,
    /// As the loop's first store to it has it.
    address: Vec<Value>,
    store: MemoryAccess,
    /// Those of the load in front of the loop, and of the stores behind it.
    load_origin: Option<Bytecode>,
    store_origin: Option<Bytecode>,
    /// That the loop's other accesses to this kind of place go elsewhere.
    checks: Vec<Check>,
}

#[derive(Default)]
struct Plan {
    places: Vec<Promoted>,
    /// The loop's guards, if they go back to its start.
    rewound: Option<Vec<(Value, Op)>>,
}

/// What stands for a place at some point of the loop.
#[derive(Clone, Copy)]
struct Variable {
    value: Value,
    /// Whether the value has yet to be stored.
    is_dirty: Value,
}

/// Says whether there were any.
pub(crate) fn promote(func: &mut Function, failed_checks: &[Pair]) -> bool {
    let nest = Nest::new(func);
    let is_worth = |&id: &Loop| !plan(func, &nest, id, failed_checks).places.is_empty();
    let mut chosen: Vec<Loop> = Vec::new();
    for id in nest.inner_loops().filter(is_worth) {
        if chosen.iter().all(|&outer| !nest.loops.contains(outer, nest[id].header)) {
            chosen.push(id);
        }
    }
    let headers = Vec::from_iter(chosen.into_iter().map(|id| nest[id].header));
    for &header in &headers {
        let nest = Nest::new(func);
        let id = nest.loops.headed_by(header).expect("no loop goes away");
        let plan = plan(func, &nest, id, failed_checks);
        log::debug!("{id} keeps {} places in variables", plan.places.len());
        rewrite(func, &nest, id, plan);
    }
    !headers.is_empty()
}

fn plan(func: &Function, nest: &Nest, id: Loop, failed_checks: &[Pair]) -> Plan {
    let ops = || func.insts_in(&nest[id].blocks).map(|inst| func[inst].op);
    if ops().any(Op::synchronizes) || ops().filter_map(Op::guard).count() > MAX_GUARDS {
        return Plan::default();
    }
    let dependences = Dependences::new(func, nest, id, Iterations::Any, failed_checks);
    let aliases: BTreeSet<u32> = dependences.accesses().iter().map(|access| access.alias).collect();
    let mut places: Vec<Promoted> =
        aliases.into_iter().filter_map(|alias| find_all(func, nest, id, &dependences, alias)).flatten().collect();

    let is_promoted = |op: Op| places.iter().any(|place| op == Op::Store(place.place));
    let loses_all_effects = ops().all(|op| !op.has_effect() || is_promoted(op));
    let can_rewind = loses_all_effects && func[nest[id].header].entry_state.is_some();
    let rewound = if can_rewind { rewind::guards_to_entry(func, nest, id) } else { None };
    let is_only_scratch = places.iter().all(|place| alias::is_private(place.store.alias));
    if nest.loops.has_inner_loops(id) && !(is_only_scratch && rewound.is_some()) {
        return Plan::default();
    }
    if rewound.is_none() {
        let checked = Vec::from_iter(places.iter().filter(|place| !place.checks.is_empty()).map(|it| it.store.alias));
        places.retain(|place| !checked.contains(&place.store.alias));
    }
    Plan { places, rewound }
}

/// The places with this alias number that the loop stores to, if all can be promoted.
fn find_all(func: &Function, nest: &Nest, id: Loop, dependences: &Dependences, alias: u32) -> Option<Vec<Promoted>> {
    let mut places: Vec<Promoted> = Vec::new();
    for &store in dependences.accesses().iter().filter(|access| access.alias == alias && access.stores) {
        if places.iter().all(|place| !place.store.has_address_of(&store)) {
            places.push(find(func, nest, id, dependences, store).filter(|_| places.len() < MAX_PLACES)?);
        }
    }
    Some(places)
}

fn find(func: &Function, nest: &Nest, id: Loop, dependences: &Dependences, store: MemoryAccess) -> Option<Promoted> {
    let accesses = || dependences.accesses().iter().filter(|access| access.alias == store.alias);
    let Op::Store(place @ (Place::Field { .. } | Place::Element(_) | Place::Scratch(_))) = func[store.inst].op else {
        return None;
    };
    let address = func.address(store.inst);
    // What all elements share takes turns, which must stay short. A narrow value would have to be cut.
    let is_own = alias::is_private(store.alias) || address.iter().any(|&part| !nest.is_invariant(nest.elements, part));
    let is_fixed = address.iter().all(|&part| nest.is_invariant(id, part));
    let is_whole = matches!(place.ty(), JavaType::Int | JavaType::Long | JavaType::Float | JavaType::Double);
    // Arrays of several types may use one word of scratch memory in turn.
    let has_type = |other: &MemoryAccess| matches!(func[other.inst].op, Op::Load(it) | Op::Store(it) if it == place);
    let has_one_type = accesses().filter(|other| other.has_address_of(&store)).all(has_type);
    if !(is_own && is_fixed && is_whole && has_one_type) {
        return None;
    }
    let mut checks = Vec::new();
    for other in accesses().filter(|other| !other.has_address_of(&store)) {
        // One field of two objects, as in `this.x += other.x`, is too often that of one.
        store.index?;
        match dependences.ask(&store, other) {
            Answer::Independent => {}
            Answer::IndependentIf(check) if check.objects.is_none() => checks.push(check),
            Answer::IndependentIf(check) => checks.push(check.only_objects()?),
            Answer::Dependent(_) => return None,
        }
    }
    let load = accesses().find(|access| !access.stores && access.has_address_of(&store)).unwrap_or(&store);
    let [load_origin, store_origin] = [load, &store].map(|access| func[access.inst].origin);
    Some(Promoted { place, address: address.to_vec(), store, load_origin, store_origin, checks })
}

fn rewrite(func: &mut Function, nest: &Nest, id: Loop, Plan { places, rewound }: Plan) {
    let data = &nest[id];
    for &(guard, op) in rewound.iter().flatten() {
        func[guard].op = op;
    }
    // The states of the loops inside it would find memory out of date.
    for &block in data.blocks.iter().filter(|&&block| nest.loops.headed_by(block).is_some()) {
        func[block].entry_state = func[data.header].entry_state;
    }
    let mut checks = Checks::default();
    for check in places.iter().flat_map(|place| &place.checks) {
        checks.add(check.clone(), func[data.header].entry_state);
    }
    checks.insert(func, nest, id);

    let mut at_start = SecondaryMap::<Block, Vec<Variable>>::new();
    for &merge in data.blocks.iter().filter(|&&block| nest.cfg.preds[block].len() > 1) {
        let params = |place: &Promoted| Variable {
            value: func.add_param(merge, Stamp::any(place.place.ty().kind())),
            is_dirty: func.add_param(merge, Stamp::any(Kind::Bool)),
        };
        at_start[merge] = places.iter().map(params).collect();
    }
    let first: Vec<Variable> = places.iter().map(|place| load(func, nest, data.preheader, place)).collect();
    pass_on(func, data.preheader, &first);

    let mut replacements = Replacements::default();
    for &original in &data.blocks {
        let mut block = original;
        let mut variables = at_start[original].clone();
        let end = std::mem::take(&mut func[block].end);
        for inst in std::mem::take(&mut func[block].insts) {
            let access = MemoryAccess::of(func, inst);
            let nth = access.and_then(|access| places.iter().position(|place| place.store.has_address_of(&access)));
            match nth {
                Some(nth) if func[inst].op.has_effect() => {
                    let value = func.stored_value(inst);
                    variables[nth] = Variable { value, is_dirty: func.boolean(true) };
                }
                Some(nth) => replacements.insert(inst, variables[nth].value),
                None if func[inst].op.guard().is_some() && rewound.is_none() => {
                    let holds = func[inst].args[0];
                    let fails = Cursor::at(func, block).not(holds);
                    block = only_if(func, block, fails, |func, inside| store(func, inside, &places, &variables));
                    // Its state is true only once the values have been stored, so no later guard may borrow that.
                    if let Op::Guard(guard) = &mut func[inst].op {
                        guard.was_branch = true;
                    }
                    func[block].insts.push(inst);
                }
                None => func[block].insts.push(inst),
            }
        }
        func[block].end = end.clone();
        for &next in end.successors() {
            if !nest.loops.contains(id, next) {
                let rest = func.split_block(next, 0);
                let last = store(func, next, &places, &variables);
                func[last].end = Terminator::Jump(rest, Vec::new());
            } else if nest.cfg.preds[next].len() > 1 {
                pass_on(func, block, &variables);
            } else {
                at_start[next] = variables.clone();
            }
        }
    }
    replacements.apply(func);
}

fn load(func: &mut Function, nest: &Nest, preheader: Block, place: &Promoted) -> Variable {
    let stores = stores_just_before(func, nest, preheader, place.store.alias);
    let is_dirty = func.boolean(stores.iter().any(|store| store.has_address_of(&place.store)));
    if let Some(last) = stores.first().filter(|last| last.has_address_of(&place.store))
        && func[last.inst].op == Op::Store(place.place)
    {
        return Variable { value: func.stored_value(last.inst), is_dirty };
    }
    let value = func.build(preheader, Op::Load(place.place), &place.address);
    func[value].origin = place.load_origin;
    Variable { value, is_dirty }
}

/// Those to one kind of place on the one path that leads straight to the end of the block, with the last first.
fn stores_just_before(func: &Function, nest: &Nest, block: Block, alias: u32) -> Vec<MemoryAccess> {
    let only_pred = |&block: &Block| if let [pred] = nest.cfg.preds[block][..] { Some(pred) } else { None };
    let earlier = std::iter::successors(Some(block), only_pred).flat_map(|block| func[block].insts.iter().rev());
    let unsynchronized = earlier.take_while(|&&inst| !func[inst].op.synchronizes());
    let accesses = unsynchronized.filter_map(|&inst| MemoryAccess::of(func, inst));
    accesses.filter(|access| access.stores && access.alias == alias).collect()
}

/// Adds the variables to the arguments of the block's jump.
fn pass_on(func: &mut Function, block: Block, variables: &[Variable]) {
    if let Terminator::Jump(_, args) = &mut func[block].end {
        args.extend(variables.iter().flat_map(|variable| [variable.value, variable.is_dirty]));
    }
}

/// Stores those that are dirty. Gives the block in which control goes on.
fn store(func: &mut Function, mut block: Block, places: &[Promoted], variables: &[Variable]) -> Block {
    for (place, variable) in places.iter().zip(variables) {
        block = only_if(func, block, variable.is_dirty, |func, inside| {
            let store = func.build(inside, Op::Store(place.place), &[&place.address[..], &[variable.value]].concat());
            func[store].origin = place.store_origin;
            inside
        });
    }
    block
}

/// `then` fills a block, and gives the one in which it ends. Gives the block in which both ways meet.
fn only_if(
    func: &mut Function,
    block: Block,
    condition: Value,
    then: impl FnOnce(&mut Function, Block) -> Block,
) -> Block {
    let [inside, beside, after] = func.new_blocks();
    func[block].end = Terminator::Branch(condition, [inside, beside]);
    for last in [then(func, inside), beside] {
        func[last].end = Terminator::Jump(after, Vec::new());
    }
    after
}
