//! One state that stands for those of several paths, for merges and for loop headers.
//!
//! The states have the same frames, but their virtual objects may differ in number, class and links. So the slots are
//! joined one by one, and the objects are built as slots lead to them:
//!
//! - Where no path has a virtual object, the slot gets a [`Cell`] with each path's value.
//! - Otherwise it gets an object of the first such class. On a path that has something else there, that object does not
//!   exist, the something else is its fallback, and its fields are *absent*: any value will do.
//! - Slots that hold the same things, path by path, get the same object. That keeps sharing, and ends cycles.
//!
//! Taking one path's values from all cells therefore gives back that path's state, but for one thing: an object of that
//! path may have become several, because slots that shared it hold different things on another path. Those copies get
//! one identity on that path, which makes them [aliases](super::aliases).

use super::objects::compact;
use super::stack::value_of;
use super::{Ended, Parsed, Parser};
use sunda_ir::{Block, FrameState, Function, Kind, Op, Scope, Slot, Stamp, Value, VirtualObject};
use sunda_reason::Construct;

/// The most objects in a union. Linked ones multiply at each merge, and what follows their links recurses.
const MAX_OBJECTS: usize = 256;

/// What each path has in one slot, unless it is absent there.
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
    /// For each of the objects, what the slots that it stands for hold on each path.
    keys: Vec<Vec<Option<Slot>>>,
    /// For each of the objects, which it is a copy of on each path.
    sources: Vec<Vec<Option<u32>>>,
}

fn present(slot: Slot) -> Option<Slot> {
    if slot == Slot::Dead { None } else { Some(slot) }
}

impl Parser<'_> {
    /// A state may come with the last block of its path, which may get more instructions. The current block and state
    /// are not kept.
    pub(super) fn unify(&mut self, states: &[(&FrameState, Option<Block>)]) -> Parsed<Union> {
        let first = states[0].0;
        debug_assert!(states.iter().all(|(state, _)| state.scopes.len() == first.scopes.len()));
        let mut unifier = Unifier {
            func: &mut self.func,
            states,
            cells: Vec::new(),
            objects: Vec::new(),
            keys: Vec::new(),
            sources: Vec::new(),
        };
        let scopes = (0..first.scopes.len()).map(|depth| unifier.join_scope(depth)).collect();
        let Unifier { mut cells, objects, sources, .. } = unifier;
        if objects.len() > MAX_OBJECTS {
            self.state = first.clone();
            self.refuse(Construct::LinkedObjects);
            return Err(Ended);
        }

        for (path, &(state, block)) in states.iter().enumerate() {
            let copies =
                |source: u32| Vec::from_iter((0..objects.len()).filter(|&copy| sources[copy][path] == Some(source)));
            let copied: Vec<u32> = (0..state.objects.len() as u32).filter(|&source| copies(source).len() > 1).collect();
            if let Some(block) = block
                && !copied.is_empty()
            {
                self.block = block;
                self.state = state.clone();
                self.assign_identities(&copied);
            }
            for source in copied {
                let identity = if block.is_some() { self.identity(source) } else { self.unknown(Kind::I64) };
                for copy in copies(source) {
                    cells[cell_index(objects[copy].fields[VirtualObject::IDENTITY])][path] = Some(identity);
                }
            }
        }
        let mut state = FrameState { scopes, objects };
        compact(&mut state);
        Ok(Union { state, cells })
    }

    /// A value that equals no other, and that no block defines.
    pub(super) fn unknown(&mut self, kind: Kind) -> Value {
        self.func.new_inst(Op::Param, &[], Stamp::any(kind))
    }
}

pub(super) fn cell_index(slot: Slot) -> usize {
    value_of(slot).as_u32() as usize
}

impl Unifier<'_> {
    fn join_scope(&mut self, depth: usize) -> Scope {
        let scopes: Vec<&Scope> = self.states.iter().map(|(state, _)| &state.scopes[depth]).collect();
        let mut join_all = |part: fn(&Scope) -> &[Slot]| {
            let on_paths = |index| scopes.iter().map(|scope| present(part(scope)[index])).collect();
            (0..part(scopes[0]).len()).map(|index| self.join(on_paths(index))).collect()
        };
        Scope { locals: join_all(|scope| &scope.locals), stack: join_all(|scope| &scope.stack), ..*scopes[0] }
    }

    /// The union's slot for what each path has in one place.
    fn join(&mut self, slots: Vec<Option<Slot>>) -> Slot {
        let object_at = |path: usize| match slots[path] {
            Some(Slot::Object(index)) => Some((index, &self.states[path].0.objects[index as usize])),
            _ => None,
        };
        let Some((_, head)) = (0..slots.len()).find_map(object_at) else {
            if slots.iter().all(Option::is_none) {
                return Slot::Dead;
            }
            self.cells.push(slots.iter().map(|slot| slot.map(value_of)).collect());
            return Slot::Value(Value::from_u32(self.cells.len() as u32 - 1));
        };
        // An object also serves a slot that is absent on some paths, but not while its fallback is being joined: it
        // cannot be its own fallback.
        let serves = |(key, object): (&Vec<Option<Slot>>, &VirtualObject)| {
            let has_fallback = object.fields.len() > VirtualObject::FALLBACK;
            key.iter().zip(&slots).all(|(ours, wanted)| ours == wanted || (wanted.is_none() && has_fallback))
        };
        if let Some(index) = self.keys.iter().zip(&self.objects).position(serves) {
            return Slot::Object(index as u32);
        } else if self.objects.len() > MAX_OBJECTS {
            return Slot::Dead;
        }

        let is_alike =
            |(_, other): &(u32, &VirtualObject)| other.class == head.class && other.fields.len() == head.fields.len();
        let sources: Vec<_> = (0..slots.len()).map(|path| object_at(path).filter(is_alike)).collect();
        let index = self.objects.len();
        let is_false = Slot::Value(self.func.boolean(false));
        self.objects.push(VirtualObject { class: head.class, fields: Vec::new() });
        self.keys.push(slots.clone());
        self.sources.push(sources.iter().map(|source| source.map(|(index, _)| index)).collect());
        for field in 0..head.fields.len() {
            let on_path = |(source, slot): (&Option<(u32, &VirtualObject)>, &Option<Slot>)| match (source, field) {
                (Some((_, source)), _) => present(source.fields[field]),
                (None, VirtualObject::EXISTS) => slot.map(|_| is_false),
                (None, VirtualObject::FALLBACK) => *slot,
                (None, _) => None,
            };
            let joined = self.join(sources.iter().zip(&slots).map(on_path).collect());
            self.objects[index].fields.push(joined);
        }
        Slot::Object(index as u32)
    }
}
