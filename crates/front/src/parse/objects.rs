//! Virtual objects. Where paths have met, one may exist in some lanes only, and two may be *twins*: the same object.

use super::stack::primitive;
use super::{Parsed, Parser};
use sunda_ir::{BinaryOp, ClassId, Condition, FrameState, Kind, MethodId, Op, Scope, Slot, Value, VirtualObject};
use sunda_reason::Construct;

const EXISTS: usize = VirtualObject::EXISTS;
const INSTEAD: usize = VirtualObject::INSTEAD;
const TWIN: usize = VirtualObject::TWIN;

/// The virtual objects that the slots lead to, without passing the `fenced` ones.
pub(super) fn reachable<'s>(
    state: &FrameState,
    roots: impl IntoIterator<Item = &'s Slot>,
    fenced: &[Slot],
) -> Vec<u32> {
    let (mut found, mut work) = (Vec::new(), Vec::from_iter(roots.into_iter().copied()));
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

impl Parser<'_> {
    pub(super) fn new_virtual(&mut self, class: ClassId, contents: impl IntoIterator<Item = Slot>) -> Slot {
        let header = [Slot::Value(self.func.boolean(true)), Slot::Dead, Slot::Value(self.func.int(Kind::I64, 0))];
        self.state.objects.push(VirtualObject { class, fields: header.into_iter().chain(contents).collect() });
        Slot::Object(self.state.objects.len() as u32 - 1)
    }

    pub(super) fn object(&self, index: u32) -> &VirtualObject {
        &self.state.objects[index as usize]
    }

    pub(super) fn contents(&self, index: u32) -> &[Slot] {
        &self.object(index).fields[VirtualObject::HEADER..]
    }

    pub(super) fn exists(&self, index: u32) -> Value {
        primitive(self.object(index).fields[EXISTS])
    }

    pub(super) fn instead(&mut self, index: u32) -> Slot {
        Some(self.object(index).fields[INSTEAD])
            .filter(|slot| *slot != Slot::Dead)
            .unwrap_or(Slot::Value(self.func.null()))
    }

    pub(super) fn live_objects(&self) -> Vec<u32> {
        reachable(&self.state, self.state.scopes.iter().flat_map(Scope::slots), &[])
    }

    pub(super) fn replace_object(&mut self, index: u32, by: Slot) {
        self.state.slots_mut().filter(|slot| **slot == Slot::Object(index)).for_each(|slot| *slot = by);
    }

    fn assume_exists(&mut self, index: u32) {
        let fields = &mut self.state.objects[index as usize].fields;
        (fields[EXISTS], fields[INSTEAD]) = (Slot::Value(self.func.boolean(true)), Slot::Dead);
    }

    /// Parses the current bytecode with the slot under `above` others being a value, or an object that exists.
    pub(super) fn resolved(&mut self, above: usize, then: &dyn Fn(&mut Self) -> Parsed) -> Parsed {
        let Slot::Object(index) = self.peek(above) else { return then(self) };
        if self.func.as_constant(self.exists(index)) == Some(1) {
            return then(self);
        }
        let if_it_exists = |this: &mut Self, _| {
            this.assume_exists(index);
            then(this)
        };
        self.either(self.exists(index), &if_it_exists, &|this, _| {
            let instead = this.instead(index);
            this.replace_object(index, instead);
            this.resolved(above, then)
        })
    }

    /// The same for a bytecode that throws on null, so that null needs no path of its own.
    pub(super) fn dereferenced(&mut self, above: usize, then: &dyn Fn(&mut Self) -> Parsed) -> Parsed {
        self.exclude_null(above)?;
        self.resolved(above, then)
    }

    /// Does nothing unless the slot is a virtual object.
    pub(super) fn exclude_null(&mut self, above: usize) -> Parsed {
        let slot @ Slot::Object(index) = self.peek(above) else { return Ok(()) };
        let null = Slot::Value(self.func.null());
        let is_null = self.same(slot, null);
        let is_object = self.not(is_null);
        self.guard(is_object, Construct::NullPointer)?;
        if self.instead(index) == null {
            self.assume_exists(index);
        }
        Ok(())
    }

    /// Whether two references are equal.
    pub(super) fn same(&mut self, a: Slot, b: Slot) -> Value {
        match (a, b) {
            _ if a == b => self.func.boolean(true),
            (Slot::Object(index), other) | (other, Slot::Object(index)) => {
                let is_it = self.is_object(index, other);
                self.by_existence(index, is_it, |this, instead| this.same(instead, other))
            }
            _ => self.compare(Condition::Eq, primitive(a), primitive(b)),
        }
    }

    /// Whether the slot stands for an object that exists.
    fn is_object(&mut self, index: u32, slot: Slot) -> Value {
        let Slot::Object(other) = slot else { return self.func.boolean(false) };
        let are_one = self.are_twins(index, other);
        self.by_existence(other, are_one, |this, instead| this.is_object(index, instead))
    }

    fn by_existence(&mut self, index: u32, if_it_does: Value, if_not: impl FnOnce(&mut Self, Slot) -> Value) -> Value {
        let (exists, instead) = (self.exists(index), self.instead(index));
        if self.func.as_constant(exists) == Some(1) {
            return if_it_does;
        }
        let (is_missing, if_not) = (self.not(exists), if_not(self, instead));
        let ways = [self.all(&[exists, if_it_does]), self.all(&[is_missing, if_not])];
        self.binary(BinaryOp::Or, ways[0], ways[1])
    }

    pub(super) fn twin_number(&self, index: u32) -> Value {
        primitive(self.object(index).fields[TWIN])
    }

    pub(super) fn are_twins(&mut self, a: u32, b: u32) -> Value {
        let numbers = [a, b].map(|index| self.twin_number(index));
        if a == b || !self.may_be_twins(a, b) {
            return self.func.boolean(a == b);
        }
        let conditions = [self.compare(Condition::Eq, numbers[0], numbers[1]), self.is_not_zero(numbers[0])];
        self.all(&conditions)
    }

    pub(super) fn may_be_twins(&self, a: u32, b: u32) -> bool {
        let [x, y] = [a, b].map(|index| self.func.as_constant(self.twin_number(index)));
        let is_alike = self.object(a).class == self.object(b).class && self.contents(a).len() == self.contents(b).len();
        a != b && is_alike && x != Some(0) && y != Some(0) && x.zip(y).is_none_or(|(x, y)| x == y)
    }

    /// The highest number that twins have, those on a recursion's stack too.
    pub(super) fn highest_twin_number(&mut self) -> Value {
        let marker = self.state.scopes.iter().find(|scope| scope.method == MethodId::STACKED);
        let stacked = marker.map(|scope| primitive(scope.locals[crate::Continuation::TWINS]));
        let numbers: Vec<Value> =
            self.live_objects().into_iter().map(|index| self.twin_number(index)).chain(stacked).collect();
        numbers.into_iter().fold(self.func.int(Kind::I64, 0), |highest, number| {
            if self.func.as_constant(number) == Some(0) { highest } else { self.binary(BinaryOp::Max, highest, number) }
        })
    }

    /// Gives each object a number that its copies will share, unless it has one.
    pub(super) fn number_twins(&mut self, objects: &[u32]) {
        if objects.is_empty() {
            return;
        }
        let highest = self.highest_twin_number();
        for (nth, &index) in (1..).zip(objects) {
            let old = self.twin_number(index);
            let choice = [self.is_zero(old), self.with(BinaryOp::Add, highest, nth), old];
            self.state.objects[index as usize].fields[TWIN] = Slot::Value(self.build(Op::Select, &choice));
        }
    }

    /// Before a change that could not reach the object's twins.
    pub(super) fn require_no_twins(&mut self, index: u32) -> Parsed {
        let is_single = self.is_zero(self.twin_number(index));
        self.guard(is_single, Construct::SharedNewObject).map(drop)
    }

    /// Sets one of the contents of an object that exists.
    pub(super) fn set_content(&mut self, index: u32, position: usize, value: Slot) -> Parsed {
        let mut twins = self.live_objects();
        twins.retain(|&other| self.may_be_twins(index, other));
        let is_value = |slot: Slot| matches!(slot, Slot::Value(_));
        let can_select = twins.iter().all(|&twin| is_value(value) && is_value(self.contents(twin)[position]));
        if self.recursion.is_some() || !can_select {
            self.require_no_twins(index)?;
            twins.clear();
        }
        for twin in twins {
            let choice = [self.are_twins(index, twin), primitive(value), primitive(self.contents(twin)[position])];
            let chosen = Slot::Value(self.build(Op::Select, &choice));
            self.state.objects[twin as usize].fields[VirtualObject::HEADER + position] = chosen;
        }
        self.state.objects[index as usize].fields[VirtualObject::HEADER + position] = value;
        Ok(())
    }

    pub(super) fn new_object(&mut self, class: ClassId) -> Parsed<Slot> {
        self.require_initialized(class)?;
        let Some(fields) = self.vm.virtual_fields(class) else {
            let class = self.class_name(class);
            return self.give_up(if class == "java.lang.String" {
                Construct::NewString
            } else {
                Construct::SpecialObject { class }
            });
        };
        let zeros: Vec<Slot> = fields.iter().map(|field| Slot::Value(self.func.constant(field.ty.kind(), 0))).collect();
        Ok(self.new_virtual(class, zeros))
    }
}
