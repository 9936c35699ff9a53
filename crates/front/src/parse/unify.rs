//! One state that stands for those of several paths.
//!
//! Slots that hold the same virtual objects, path by path, get one object. Where a path has something else there, that
//! object does not exist on it, and its fields are *absent*: any value will do. An object that ends up in two places
//! becomes twins.

use super::guards::compact;
use super::{Ended, Parsed, Parser};
use sunda_ir::{Block, FrameState, Function, Op, Scope, Slot, Stamp, Value, VirtualObject};
use sunda_reason::Construct;

/// The most objects in a union. Linked ones multiply at each merge, and what follows their links recurses.
const MAX_OBJECTS: usize = 256;

/// What each path has in one slot.
pub(super) type Cell = Vec<Option<Value>>;

pub(super) struct Union {
    /// It is compact, and each value in it is an index into the cells.
    pub state: FrameState,
    pub cells: Vec<Cell>,
}

struct Unifier<'a> {
    func: &'a mut Function,
    states: &'a [(&'a FrameState, Option<Block>)],
    cells: Vec<Cell>,
    objects: Vec<VirtualObject>,
    /// For each of the objects: the slots that it stands for, and the object that it is on each path.
    keys: Vec<Vec<Option<Slot>>>,
    sources: Vec<Vec<Option<u32>>>,
}

fn present(slot: Slot) -> Option<Slot> {
    (slot != Slot::Dead).then_some(slot)
}

impl Parser<'_> {
    /// A state may come with the last block of its path. It changes the current block and state.
    pub(super) fn unify(&mut self, states: &[(&FrameState, Option<Block>)]) -> Parsed<Union> {
        let (cells, objects, keys, sources) = Default::default();
        let mut unifier = Unifier { func: &mut self.func, states, cells, objects, keys, sources };
        let mut scopes = Vec::new();
        for (depth, scope) in states[0].0.scopes.iter().enumerate() {
            let mut join = |part: fn(&Scope) -> &[Slot]| {
                let at = |index| states.iter().map(|(state, _)| present(part(&state.scopes[depth])[index])).collect();
                (0..part(scope).len()).map(|index| unifier.join(at(index))).collect()
            };
            scopes.push(Scope { locals: join(|scope| &scope.locals), stack: join(|scope| &scope.stack), ..*scope });
        }
        let Unifier { mut cells, objects, sources, .. } = unifier;
        if objects.len() > MAX_OBJECTS {
            self.state = states[0].0.clone();
            self.refuse(Construct::LinkedObjects);
            return Err(Ended);
        }

        for (path, &(state, block)) in states.iter().enumerate() {
            let copies = |source: u32| {
                (0..objects.len()).filter(|&copy| sources[copy][path] == Some(source)).collect::<Vec<_>>()
            };
            let twins: Vec<u32> = (0..state.objects.len() as u32).filter(|&source| copies(source).len() > 1).collect();
            if let (Some(block), [_, ..]) = (block, &twins[..]) {
                (self.block, self.state) = (block, state.clone());
                self.number_twins(&twins);
            }
            for source in twins {
                let number =
                    block.map(|_| self.twin_number(source)).unwrap_or_else(|| self.unknown(sunda_ir::Kind::I64));
                for copy in copies(source) {
                    cells[cell_index(objects[copy].fields[VirtualObject::TWIN])][path] = Some(number);
                }
            }
        }
        let mut state = FrameState { scopes, objects };
        compact(&mut state);
        Ok(Union { state, cells })
    }

    /// A value that equals no other, and that no block defines.
    pub(super) fn unknown(&mut self, kind: sunda_ir::Kind) -> Value {
        self.func.new_inst(Op::Param, &[], Stamp::any(kind))
    }
}

pub(super) fn cell_index(slot: Slot) -> usize {
    super::stack::primitive(slot).as_u32() as usize
}

impl Unifier<'_> {
    fn join(&mut self, slots: Vec<Option<Slot>>) -> Slot {
        let object_at = |path: usize| match slots[path] {
            Some(Slot::Object(index)) => Some((index, &self.states[path].0.objects[index as usize])),
            _ => None,
        };
        let Some((_, head)) = (0..slots.len()).find_map(object_at) else {
            if slots.iter().all(Option::is_none) {
                return Slot::Dead;
            }
            self.cells.push(slots.iter().map(|slot| slot.map(super::stack::primitive)).collect());
            return Slot::Value(Value::from_u32(self.cells.len() as u32 - 1));
        };
        // An object cannot stand instead of itself.
        let serves = |(key, object): (&Vec<Option<Slot>>, &VirtualObject)| {
            let is_settled = object.fields.len() > VirtualObject::INSTEAD;
            key.iter().zip(&slots).all(|(ours, wanted)| ours == wanted || (wanted.is_none() && is_settled))
        };
        if let Some(index) = self.keys.iter().zip(&self.objects).position(serves) {
            return Slot::Object(index as u32);
        } else if self.objects.len() > MAX_OBJECTS {
            return Slot::Dead;
        }

        let is_alike =
            |(_, other): &(u32, &VirtualObject)| other.class == head.class && other.fields.len() == head.fields.len();
        let sources: Vec<_> = (0..slots.len()).map(|path| object_at(path).filter(is_alike)).collect();
        let (index, no) = (self.objects.len(), Slot::Value(self.func.boolean(false)));
        self.objects.push(VirtualObject { class: head.class, fields: Vec::new() });
        self.keys.push(slots.clone());
        self.sources.push(sources.iter().map(|source| source.map(|(index, _)| index)).collect());
        for field in 0..head.fields.len() {
            let on_path = |(source, slot): (&Option<(u32, &VirtualObject)>, &Option<Slot>)| match (source, field) {
                (Some((_, source)), _) => present(source.fields[field]),
                (None, VirtualObject::EXISTS) => slot.map(|_| no),
                (None, VirtualObject::INSTEAD) => *slot,
                (None, _) => None,
            };
            let joined = self.join(sources.iter().zip(&slots).map(on_path).collect());
            self.objects[index].fields.push(joined);
        }
        Slot::Object(index as u32)
    }
}
