//! Keeps a place that an innermost loop updates in a variable, as in `body.force += pull`. Takes the Java stage.
//!
//! The loop may store to no other place of that kind, and may not synchronize. The value is stored where the
//! loop is left, and only if the loop has changed it, since other threads may own the place otherwise. A store just
//! before the loop counts as a change, which spares the loop from keeping track.
//!
//! If that leaves the loop without an effect, its guards go back to its start. It may then load from other objects too,
//! as in `c[i][j] += a[i][k] * b[k][j]`, behind guards that they are others. Otherwise the value is also stored in front
//! of a guard that is about to fail.

use crate::analysis::Analysis;
use crate::numbering::Replacements;
use crate::rewind;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use sunda_ir::{
    Block, Cause, Condition, Function, Guard, JavaType, Kind, Loop, Op, Place, Stamp, Terminator, UnaryOp, Value, alias,
};

/// Each guard in the loop gets a branch, so there may be only so many.
const MAX_GUARDS: usize = 8;

struct Promoted {
    place: Place,
    address: Vec<Value>,
    /// The loads from that kind of place in other objects.
    strangers: Vec<Value>,
}

struct Plan {
    places: Vec<Promoted>,
    /// The loop's guards, if they go back to its start.
    rewound: Option<Vec<(Value, Op)>>,
}

/// For each place: its value, and whether that has yet to be stored.
type Held = Vec<[Value; 2]>;

pub(crate) fn promote(func: &mut Function, may_alias: bool) {
    let analysis = Analysis::new(func);
    let is_innermost = |&id: &Loop| id != analysis.elements && !analysis.loops.has_inner_loops(id);
    let loops = analysis
        .loops
        .iter()
        .filter(is_innermost)
        .filter(|&id| !plan(func, &analysis, id, may_alias).places.is_empty());
    for header in loops.map(|id| analysis.loops[id].header).collect::<Vec<_>>() {
        let analysis = Analysis::new(func);
        if let Some(id) = analysis.loops.headed_by(header) {
            rewrite(func, &analysis, id, plan(func, &analysis, id, may_alias));
        }
    }
}

fn plan(func: &Function, analysis: &Analysis, id: Loop, may_alias: bool) -> Plan {
    let (data, mut places) = (&analysis.loops[id], find(func, analysis, id));
    places.retain(|place| place.strangers.is_empty() || !may_alias);
    let is_kept = |inst: Value| places.iter().any(|place| func[inst].op == Op::Store(place.place));
    let is_quiet = func.insts_in(&data.blocks).all(|inst| !func[inst].op.has_effect() || is_kept(inst));
    let rewound = rewind::guards_to_entry(func, &analysis.loops, id);
    let rewound = rewound.filter(|_| is_quiet && func[data.header].entry_state.is_some());
    places.retain(|place| place.strangers.is_empty() || rewound.is_some());
    Plan { places, rewound }
}

fn find(func: &Function, analysis: &Analysis, id: Loop) -> Vec<Promoted> {
    let insts = || func.insts_in(&analysis.loops[id].blocks);
    let is_ordered = |inst: Value| func[inst].op.synchronizes();
    if insts().any(is_ordered) || insts().filter(|&inst| func[inst].op.guard().is_some()).count() > MAX_GUARDS {
        return Vec::new();
    }
    let mut by_alias: BTreeMap<u32, Vec<Value>> = BTreeMap::new();
    for inst in insts() {
        func[inst].op.alias().into_iter().for_each(|alias| by_alias.entry(alias).or_default().push(inst));
    }
    let plain = |access: Value| Vec::from_iter(func.address(access).iter().map(|&part| func.unrefined(part)));
    let promoted =
        by_alias.into_iter().filter(|(number, _)| !alias::is_private(*number)).filter_map(|(_, accesses)| {
            let (store, place) = accesses.iter().find_map(|&access| match func[access].op {
                Op::Store(place @ (Place::Field { .. } | Place::Element(_))) => Some((access, place)),
                _ => None,
            })?;
            let address = func.address(store);
            // What all elements share takes turns, which must stay short. A narrow value would have to be cut.
            let is_own = address.iter().any(|&part| !analysis.is_invariant(part));
            let is_fixed = address.iter().all(|&part| analysis.loops.is_invariant(id, &analysis.homes, part));
            let is_whole = matches!(place.ty(), JavaType::Int | JavaType::Long | JavaType::Float | JavaType::Double);
            let strangers: Vec<Value> =
                accesses.iter().copied().filter(|&access| plain(access) != plain(store)).collect();
            let is_stranger = |&load: &Value| {
                func[load].op == Op::Load(place) && address.len() == 2 && plain(load)[0] != plain(store)[0]
            };
            (is_own && is_fixed && is_whole && strangers.iter().all(is_stranger)).then(|| Promoted {
                place,
                address: address.to_vec(),
                strangers,
            })
        });
    promoted.collect()
}

fn rewrite(func: &mut Function, analysis: &Analysis, id: Loop, Plan { places, rewound }: Plan) {
    let places = &places[..];
    rewound.iter().flatten().for_each(|&(guard, op)| func[guard].op = op);
    let (data, [no, yes]) = (&analysis.loops[id], [false, true].map(|value| func.boolean(value)));
    let (mut at_start, mut replacements) = (SecondaryMap::<Block, Held>::new(), Replacements::default());
    for &block in data.blocks.iter().filter(|&&block| analysis.cfg.preds[block].len() > 1) {
        let params = |place: &Promoted| {
            [place.place.ty().kind(), Kind::Bool].map(|kind| func.add_param(block, Stamp::any(kind)))
        };
        at_start[block] = places.iter().map(params).collect();
    }
    let first = |place: &Promoted| {
        let is_changed = if is_just_stored(func, analysis, data.preheader, place) { yes } else { no };
        [func.build(data.preheader, Op::Load(place.place), &place.address), is_changed]
    };
    let first: Held = places.iter().map(first).collect();
    pass(func, data.preheader, &first);

    for &original in &data.blocks {
        let (mut block, mut held) = (original, at_start[original].clone());
        let end = std::mem::take(&mut func[block].end);
        for inst in std::mem::take(&mut func[block].insts) {
            let op = func[inst].op;
            match places.iter().position(|place| op.alias() == Some(place.place.alias())) {
                Some(nth) if op.has_effect() => {
                    held[nth] = [*func[inst].args.last().expect("a store has a value"), yes]
                }
                Some(nth) if places[nth].strangers.contains(&inst) => {
                    let objects = [func[inst].args[0], places[nth].address[0]];
                    let is_fixed = analysis.loops.is_invariant(id, &analysis.homes, objects[0]);
                    guard_distinct(func, if is_fixed { data.preheader } else { block }, objects, data.header);
                    func[block].insts.push(inst);
                }
                Some(nth) => replacements.insert(inst, held[nth][0]),
                None if op.guard().is_some() && rewound.is_none() => {
                    let fails = func.build(block, Op::Unary(UnaryOp::Not), &[func[inst].args[0]]);
                    block = only_if(func, block, fails, |func, inside| store(func, inside, places, &held));
                    func[block].insts.push(inst);
                }
                None => func[block].insts.push(inst),
            }
        }
        func[block].end = end.clone();
        for &next in end.successors() {
            if !analysis.loops.contains(id, next) {
                let rest = func.split_block(next, 0);
                let last = store(func, next, places, &held);
                func[last].end = Terminator::Jump(rest, Vec::new());
            } else if analysis.cfg.preds[next].len() > 1 {
                pass(func, block, &held);
            } else {
                at_start[next] = held.clone();
            }
        }
    }
    replacements.apply(func);
}

fn guard_distinct(func: &mut Function, block: Block, objects: [Value; 2], header: Block) {
    let same = func.build(block, Op::Compare(Condition::Eq), &objects);
    let distinct = func.build(block, Op::Unary(UnaryOp::Not), &[same]);
    let guard = Guard::new(Cause::Alias, Guard::NO_SITE, func[header].entry_state);
    func.append(block, Op::Guard(guard), &[distinct], Stamp::Void);
}

/// Whether the element stores to the place on the one path that leads straight to the end of the block.
fn is_just_stored(func: &Function, analysis: &Analysis, block: Block, place: &Promoted) -> bool {
    let only_pred = |&block: &Block| if let [pred] = analysis.cfg.preds[block][..] { Some(pred) } else { None };
    let earlier = std::iter::successors(Some(block), only_pred).flat_map(|block| func[block].insts.iter().rev());
    let is_same = |(&x, &y): (&Value, &Value)| func.unrefined(x) == func.unrefined(y);
    earlier.take_while(|&&inst| !func[inst].op.synchronizes()).any(|&inst| {
        func[inst].op == Op::Store(place.place) && func.address(inst).iter().zip(&place.address).all(is_same)
    })
}

fn pass(func: &mut Function, block: Block, held: &Held) {
    if let Terminator::Jump(_, args) = &mut func[block].end {
        args.extend(held.iter().flatten());
    }
}

/// Gives the block in which control goes on.
fn store(func: &mut Function, mut block: Block, places: &[Promoted], held: &Held) -> Block {
    for (place, &[value, is_changed]) in places.iter().zip(held) {
        block = only_if(func, block, is_changed, |func, inside| {
            func.build(inside, Op::Store(place.place), &[&place.address[..], &[value]].concat());
            inside
        });
    }
    block
}

fn only_if(
    func: &mut Function,
    block: Block,
    condition: Value,
    then: impl FnOnce(&mut Function, Block) -> Block,
) -> Block {
    let [inside, beside, after] = [(); 3].map(|()| func.new_block());
    func[block].end = Terminator::Branch(condition, [inside, beside]);
    for last in [then(func, inside), beside] {
        func[last].end = Terminator::Jump(after, Vec::new());
    }
    after
}
