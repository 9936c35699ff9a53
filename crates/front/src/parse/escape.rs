//! Allocates virtual objects, once the heap or the last sink is to see them.

use super::arrays::Storage;
use super::objects::reachable;
use super::stack::primitive;
use super::{Parsed, Parser};
use crate::Argument;
use rustc_hash::FxHashMap;
use sunda_ir::{ClassId, JavaType, Op, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    /// The length is -1 unless it is an array.
    pub(super) fn allocate(&mut self, class: ClassId, length: Value) -> Parsed<Value> {
        self.require_cpu(Construct::GpuAllocation)?;
        let args = [self.argument(Argument::Mirror(class), Stamp::NON_NULL), self.class_word(class), length];
        let object = self.build(Op::Allocate, &args);
        let is_made = self.is_not_zero(object);
        let guard = self.guard(is_made, Construct::HeapFull)?;
        Ok(self.refine(object, guard, Stamp::exactly(class)))
    }

    /// So many slots at the top of the stack.
    pub(super) fn escape_top(&mut self, slots: usize) -> Parsed {
        self.escape(&Vec::from_iter((0..slots).map(|above| self.peek(above))))
    }

    pub(super) fn escape_all(&mut self) -> Parsed {
        self.drop_dead_locals();
        self.escape(&Vec::from_iter(self.live_objects().into_iter().map(Slot::Object)))
    }

    /// Afterwards the state has values in place of these slots, and of all that they lead to.
    pub(super) fn escape(&mut self, roots: &[Slot]) -> Parsed {
        let members = self.with_twins(roots);
        if self.recursion.is_some() {
            members.iter().try_for_each(|&index| self.require_no_twins(index))?;
        }
        let (null, mut made) = (self.func.null(), FxHashMap::default());
        for (nth, &index) in members.iter().enumerate() {
            let mut shared = null;
            for &earlier in &members[..nth] {
                let is_twin = [self.exists(earlier), self.are_twins(earlier, index)];
                let is_twin = self.all(&is_twin);
                shared = self.build(Op::Select, &[is_twin, made[&earlier], shared]);
            }
            let (class, length) = (self.object(index).class, self.virtual_length(index));
            let is_new = [self.exists(index), self.is_zero(shared)];
            let is_new = self.all(&is_new);
            made.insert(index, self.when(is_new, shared, |this, _| this.allocate(class, length))?);
        }
        let references: Vec<Value> = members.iter().map(|&index| self.reference(Slot::Object(index), &made)).collect();
        // Twins are filled twice, with the same values.
        for &index in &members {
            self.when(self.exists(index), null, |this, _| this.fill(index, &made).map(|()| null))?;
        }
        members.into_iter().zip(references).for_each(|(index, value)| self.replace_object(index, Slot::Value(value)));
        Ok(())
    }

    fn with_twins(&self, roots: &[Slot]) -> Vec<u32> {
        let (mut roots, live) = (roots.to_vec(), self.live_objects());
        loop {
            let members = reachable(&self.state, &roots, &[]);
            let is_twin =
                |other: &&u32| !members.contains(other) && members.iter().any(|&one| self.may_be_twins(one, **other));
            match live.iter().find(is_twin) {
                Some(&twin) => roots.push(Slot::Object(twin)),
                None => return members,
            }
        }
    }

    fn reference(&mut self, slot: Slot, made: &FxHashMap<u32, Value>) -> Value {
        let Slot::Object(index) = slot else { return primitive(slot) };
        let instead = self.instead(index);
        let choice = [self.exists(index), made[&index], self.reference(instead, made)];
        self.build(Op::Select, &choice)
    }

    fn fill(&mut self, index: u32, made: &FxHashMap<u32, Value>) -> Parsed {
        let (class, object) = (self.object(index).class, made[&index]);
        let element = self.vm.class(class).element;
        if let Some(ty) = element.filter(|&ty| ty != JavaType::Object) {
            let (ty, scratch) = (ty.in_array(), Storage::Scratch(primitive(self.contents(index)[1])));
            let length = self.virtual_length(index);
            return self.repeat(length, &|this, position| {
                let value = this.get_element(scratch, ty, position);
                this.build(Op::Init(Place::Element(ty)), &[object, position, value]);
                Ok(())
            });
        }
        let fields = element.is_none().then(|| self.vm.virtual_fields(class)).flatten();
        for (position, slot) in self.contents(index).to_vec().into_iter().enumerate() {
            let (value, at) = (self.reference(slot, made), self.int(position as i32));
            match &fields {
                _ if self.func.as_constant(value) == Some(0) => continue,
                Some(fields) => self.build(Op::Init(fields[position].place()), &[object, value]),
                None => self.build(Op::Init(Place::Element(JavaType::Object)), &[object, at, value]),
            };
        }
        Ok(())
    }
}
