//! Virtual objects: those that the element has made and that nothing else can see. Their fields are slots of the state.
//!
//! Where paths have met, an object may exist in some lanes only. In the others, a reference to it stands for its
//! *fallback*, which is another virtual object, a value, or null. A slot is *resolved* if it is a value or an object
//! that exists in all lanes. Bytecodes that look into an object branch until that is so.

use super::stack::value_of;
use super::{Parsed, Parser};
use crate::library::Trait;
use sunda_ir::{BinaryOp, ClassId, Condition, FrameState, Kind, Scope, Slot, Value, VirtualObject};
use sunda_reason::Construct;

const EXISTS: usize = VirtualObject::EXISTS;
const FALLBACK: usize = VirtualObject::FALLBACK;

/// The virtual objects that the slots lead to, without passing the `fenced` ones.
pub(crate) fn reachable<'s>(
    state: &FrameState,
    roots: impl IntoIterator<Item = &'s Slot>,
    fenced: &[Slot],
) -> Vec<u32> {
    let mut found = Vec::new();
    let mut work = Vec::from_iter(roots.into_iter().copied());
    while let Some(slot) = work.pop() {
        if let Slot::Object(index) = slot
            && !found.contains(&index)
            && !fenced.contains(&slot)
        {
            found.push(index);
            work.extend(&state.objects[index as usize].fields);
        }
    }
    found
}

/// Drops the virtual objects that nothing refers to, and numbers the rest in the order in which they are reached. Two
/// states whose objects are linked alike then have their slots in the same order.
pub(super) fn compact(state: &mut FrameState) {
    let old = std::mem::take(&mut state.objects);
    // The old index of each object, by its new one.
    let mut reached: Vec<u32> = Vec::new();
    let renumber = |slot: &mut Slot, reached: &mut Vec<u32>| {
        let Slot::Object(index) = slot else { return };
        let position = reached.iter().position(|other| other == index).unwrap_or_else(|| {
            reached.push(*index);
            reached.len() - 1
        });
        *index = position as u32;
    };
    state.slots_mut().for_each(|slot| renumber(slot, &mut reached));
    while let Some(&index) = reached.get(state.objects.len()) {
        let mut object = old[index as usize].clone();
        object.fields.iter_mut().for_each(|slot| renumber(slot, &mut reached));
        state.objects.push(object);
    }
}

impl Parser<'_> {
    pub(crate) fn new_virtual(&mut self, class: ClassId, contents: impl IntoIterator<Item = Slot>) -> Slot {
        let exists = Slot::Value(self.func.boolean(true));
        let identity = Slot::Value(self.func.int(Kind::I64, 0));
        let header = [exists, Slot::Dead, identity];
        self.state.objects.push(VirtualObject { class, fields: header.into_iter().chain(contents).collect() });
        Slot::Object(self.state.objects.len() as u32 - 1)
    }

    pub(crate) fn object(&self, index: u32) -> &VirtualObject {
        &self.state.objects[index as usize]
    }

    pub(crate) fn contents(&self, index: u32) -> &[Slot] {
        &self.object(index).fields[VirtualObject::HEADER..]
    }

    pub(super) fn exists(&self, index: u32) -> Value {
        value_of(self.object(index).fields[EXISTS])
    }

    pub(super) fn fallback(&mut self, index: u32) -> Slot {
        let null = Slot::Value(self.func.null());
        match self.object(index).fields[FALLBACK] {
            Slot::Dead => null,
            slot => slot,
        }
    }

    pub(super) fn live_objects(&self) -> Vec<u32> {
        reachable(&self.state, self.state.scopes.iter().flat_map(Scope::slots), &[])
    }

    pub(super) fn replace_object(&mut self, index: u32, by: Slot) {
        self.state.slots_mut().filter(|slot| **slot == Slot::Object(index)).for_each(|slot| *slot = by);
    }

    fn assume_exists(&mut self, index: u32) {
        let fields = &mut self.state.objects[index as usize].fields;
        fields[EXISTS] = Slot::Value(self.func.boolean(true));
        fields[FALLBACK] = Slot::Dead;
    }

    /// Parses the current bytecode with the slot under `above` others being a value, or an object that exists.
    pub(super) fn with_resolved(&mut self, above: usize, then: &dyn Fn(&mut Self) -> Parsed) -> Parsed {
        let Slot::Object(index) = self.peek(above) else { return then(self) };
        if self.func.as_constant(self.exists(index)) == Some(1) {
            return then(self);
        }
        let if_it_exists = |this: &mut Self, _| {
            this.assume_exists(index);
            then(this)
        };
        self.if_else(self.exists(index), &if_it_exists, &|this, _| {
            let fallback = this.fallback(index);
            this.replace_object(index, fallback);
            this.with_resolved(above, then)
        })
    }

    /// The same for a bytecode that throws on null, so that null needs no path of its own.
    pub(crate) fn with_non_null(&mut self, above: usize, then: &dyn Fn(&mut Self) -> Parsed) -> Parsed {
        self.exclude_null(above)?;
        self.with_resolved(above, then)
    }

    /// Does nothing unless the slot is a virtual object.
    pub(super) fn exclude_null(&mut self, above: usize) -> Parsed {
        let slot @ Slot::Object(index) = self.peek(above) else { return Ok(()) };
        let null = Slot::Value(self.func.null());
        let is_null = self.same(slot, null);
        let is_object = self.not(is_null);
        self.guard(is_object, Construct::NullPointer)?;
        if self.fallback(index) == null {
            self.assume_exists(index);
        }
        Ok(())
    }

    /// Whether two references are equal.
    pub(crate) fn same(&mut self, a: Slot, b: Slot) -> Value {
        match (a, b) {
            _ if a == b => self.func.boolean(true),
            (Slot::Object(index), other) | (other, Slot::Object(index)) => {
                let is_it = self.is_object(index, other);
                self.by_existence(index, is_it, |this, fallback| this.same(fallback, other))
            }
            _ => self.compare(Condition::Eq, value_of(a), value_of(b)),
        }
    }

    /// Whether the slot stands for an object that exists.
    fn is_object(&mut self, index: u32, slot: Slot) -> Value {
        let Slot::Object(other) = slot else { return self.func.boolean(false) };
        let are_one = self.are_aliases(index, other);
        self.by_existence(other, are_one, |this, fallback| this.is_object(index, fallback))
    }

    /// A condition that is `if_it_does` where the object exists, and elsewhere what `if_not` makes of its fallback.
    fn by_existence(&mut self, index: u32, if_it_does: Value, if_not: impl FnOnce(&mut Self, Slot) -> Value) -> Value {
        let exists = self.exists(index);
        let fallback = self.fallback(index);
        if self.func.as_constant(exists) == Some(1) {
            return if_it_does;
        }
        let is_missing = self.not(exists);
        let if_not = if_not(self, fallback);
        let where_it_exists = self.all(&[exists, if_it_does]);
        let elsewhere = self.all(&[is_missing, if_not]);
        self.binary(BinaryOp::Or, where_it_exists, elsewhere)
    }

    pub(super) fn new_object(&mut self, class: ClassId) -> Parsed<Slot> {
        self.require_initialized(class)?;
        let Some(fields) = self.vm.virtual_fields(class) else {
            if self.class_has(class, Trait::Text) {
                return self.give_up(Construct::NewString);
            }
            let class = self.class_name(class);
            return self.give_up(Construct::SpecialObject { class });
        };
        let zeros: Vec<Slot> = fields.iter().map(|field| Slot::Value(self.func.constant(field.ty.kind(), 0))).collect();
        Ok(self.new_virtual(class, zeros))
    }
}
