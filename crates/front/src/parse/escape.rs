//! Allocates virtual objects, once the heap or the last sink is to see them.
//!
//! The program must not be able to tell that an object was made late. So it escapes together with all that it refers to
//! and all that may be its [aliases](super::aliases), and every slot that named one of them gets the reference. No
//! virtual copy is left that could differ from the heap, and aliases share one allocation.
//!
//! An allocation may give up. All of them come before the state changes, so the JVM then rebuilds the objects from the
//! frame state, and those that were already allocated are garbage that nothing refers to.

use super::arrays::Storage;
use super::objects::reachable;
use super::stack::value_of;
use super::{Parsed, Parser};
use crate::Argument;
use rustc_hash::FxHashMap;
use sunda_ir::{ClassId, JavaType, Op, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

/// The reference that each virtual object has got. It is only used where the object exists.
type Allocated = FxHashMap<u32, Value>;

impl Parser<'_> {
    /// The length is -1 unless it is an array.
    pub(crate) fn allocate(&mut self, class: ClassId, length: Value) -> Parsed<Value> {
        self.require_cpu(Construct::GpuAllocation)?;
        let args = [self.argument(Argument::Mirror(class), Stamp::NON_NULL), self.class_word(class), length];
        let object = self.build(Op::Allocate, &args);
        let is_made = self.is_not_zero(object);
        let guard = self.guard(is_made, Construct::HeapFull)?;
        Ok(self.refine(object, guard, Stamp::exactly(class)))
    }

    /// So many slots at the top of the stack.
    pub(crate) fn escape_top(&mut self, slots: usize) -> Parsed {
        self.escape(&Vec::from_iter((0..slots).map(|above| self.peek(above))))
    }

    pub(super) fn escape_all(&mut self) -> Parsed {
        self.drop_dead_locals();
        self.escape(&Vec::from_iter(self.live_objects().into_iter().map(Slot::Object)))
    }

    /// Afterwards the state has values in place of these slots, and of all that they lead to.
    pub(crate) fn escape(&mut self, roots: &[Slot]) -> Parsed {
        let members = self.with_aliases(roots);
        // An alias on a recursion's stack would stay virtual.
        if self.recursion.is_some() {
            members.iter().try_for_each(|&index| self.require_unaliased(index))?;
        }
        let null = self.func.null();
        let mut made = Allocated::default();
        for (nth, &index) in members.iter().enumerate() {
            let mut shared = null;
            for &earlier in &members[..nth] {
                let are_aliases = self.are_aliases(earlier, index);
                let is_alias = self.all(&[self.exists(earlier), are_aliases]);
                shared = self.select(is_alias, made[&earlier], shared);
            }
            let class = self.object(index).class;
            let length = self.virtual_length(index);
            let is_unshared = self.is_zero(shared);
            let is_new = self.all(&[self.exists(index), is_unshared]);
            made.insert(index, self.if_then(is_new, shared, |this, _| this.allocate(class, length))?);
        }
        let references: Vec<Value> = members.iter().map(|&index| self.reference(Slot::Object(index), &made)).collect();
        // Aliases are filled twice, with the same values.
        for &index in &members {
            self.if_then(self.exists(index), null, |this, _| this.fill(index, &made).map(|()| null))?;
        }
        for (index, reference) in members.into_iter().zip(references) {
            self.replace_object(index, Slot::Value(reference));
        }
        Ok(())
    }

    /// The objects that the slots lead to, their possible aliases, what those lead to, and so on.
    fn with_aliases(&self, roots: &[Slot]) -> Vec<u32> {
        let mut roots = roots.to_vec();
        let live = self.live_objects();
        loop {
            let members = reachable(&self.state, &roots, &[]);
            let is_alias =
                |other: &&u32| !members.contains(other) && members.iter().any(|&one| self.may_be_aliases(one, **other));
            match live.iter().find(is_alias) {
                Some(&alias) => roots.push(Slot::Object(alias)),
                None => return members,
            }
        }
    }

    /// What the slot holds once the objects are allocated.
    fn reference(&mut self, slot: Slot, made: &Allocated) -> Value {
        let Slot::Object(index) = slot else { return value_of(slot) };
        let fallback = self.fallback(index);
        let fallback = self.reference(fallback, made);
        self.select(self.exists(index), made[&index], fallback)
    }

    /// Stores the contents of an object that has just been allocated, and so is all zeros.
    fn fill(&mut self, index: u32, made: &Allocated) -> Parsed {
        let class = self.object(index).class;
        let object = made[&index];
        let element = self.vm.class(class).element;
        if let Some(ty) = element.filter(|&ty| ty != JavaType::Object) {
            let ty = ty.in_array();
            let scratch = Storage::Scratch(self.scratch_start(index));
            let length = self.virtual_length(index);
            return self.counted_loop(length, &|this, position| {
                let value = this.get_element(scratch, ty, position);
                this.build(Op::Init(Place::Element(ty)), &[object, position, value]);
                Ok(())
            });
        }
        let fields = if element.is_none() { self.vm.virtual_fields(class) } else { None };
        for (position, slot) in self.contents(index).to_vec().into_iter().enumerate() {
            let value = self.reference(slot, made);
            let at = self.int(position as i32);
            match &fields {
                _ if self.func.as_constant(value) == Some(0) => continue,
                Some(fields) => self.build(Op::Init(fields[position].place()), &[object, value]),
                None => self.build(Op::Init(Place::Element(JavaType::Object)), &[object, at, value]),
            };
        }
        Ok(())
    }
}
