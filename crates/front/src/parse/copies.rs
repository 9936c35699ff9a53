//! `System.arraycopy`, and `clone` of an array, as loops.

use super::arrays::Storage;
use super::stack::primitive;
use super::{Parsed, Parser};
use crate::ClassInfo;
use sunda_ir::{BinaryOp, ClassId, Condition, JavaType, Op, Slot, Stamp, Value};
use sunda_reason::Construct;

fn is_array(class: &ClassInfo) -> bool {
    class.element.is_some()
}

impl Parser<'_> {
    pub(super) fn array_copy(&mut self) -> Parsed {
        self.dereferenced(4, &|this| this.dereferenced(2, &Self::copy_resolved))
    }

    fn copy_resolved(&mut self) -> Parsed {
        for above in [4, 2] {
            if let Slot::Object(index) = self.peek(above)
                && self.arena_of(index).is_none()
            {
                self.escape(&[Slot::Object(index)])?;
            }
        }
        let (source, target) = (self.checked_reference(4)?, self.checked_reference(2)?);
        self.by_class(source, &is_array, &|this, source, class| {
            let target = match target {
                Slot::Object(index) if this.object(index).class == class => target,
                Slot::Object(_) => return this.give_up(Construct::ArrayStore),
                _ => Slot::Value(this.require_class(primitive(target), class, Construct::MixedArrayCopy)?),
            };
            let ty = this.vm.class(class).element.unwrap_or(JavaType::Object).in_array();
            let ((from, from_length), (to, to_length)) = (this.array_in(source)?, this.array_in(target)?);
            let [from_start, to_start, count] = [3, 1, 0].map(|above| primitive(this.peek(above)));
            let from_start = this.check_range(from_start, count, from_length)?;
            let to_start = this.check_range(to_start, count, to_length)?;
            if let Storage::Heap(_) = to {
                this.prepare_store(ty)?;
            }
            let overtakes = [this.same(source, target), this.compare(Condition::Lt, from_start, to_start)];
            let is_backward = this.all(&overtakes);
            this.repeat(count, &|this, nth| {
                let last = this.with(BinaryOp::Add, count, -1);
                let from_end = this.binary(BinaryOp::Sub, last, nth);
                let nth = this.build(Op::Select, &[is_backward, from_end, nth]);
                let [from_index, to_index] = [from_start, to_start].map(|start| this.binary(BinaryOp::Add, start, nth));
                let value = this.get_element(from, ty, from_index);
                this.set_element(to, ty, to_index, value);
                Ok(())
            })?;
            this.pop_slots(5);
            Ok(())
        })
    }

    /// Gives the start, known to be in range.
    fn check_range(&mut self, start: Value, count: Value, length: Value) -> Parsed<Value> {
        let (zero, signs, room) =
            (self.int(0), self.binary(BinaryOp::Or, start, count), self.binary(BinaryOp::Sub, length, count));
        let fits = [self.compare(Condition::Le, zero, signs), self.compare(Condition::Le, start, room)];
        let fits = self.all(&fits);
        let guard = self.guard(fits, Construct::IndexOutOfBounds)?;
        Ok(self.refine(start, guard, Stamp::any(sunda_ir::Kind::I32)))
    }

    /// The receiver is resolved, and has this class.
    pub(super) fn clone_array(&mut self, receiver: Slot, class: ClassId) -> Parsed {
        let ty = self.vm.class(class).element.unwrap_or(JavaType::Object).in_array();
        let copy = match self.array_in(receiver)? {
            (Storage::Virtual(index), _) => self.new_virtual(class, self.contents(index).to_vec()),
            (from, length) => {
                let copy = if ty == JavaType::Object {
                    self.allocate(class, length).map(Slot::Value)
                } else {
                    self.new_array(class, length, false)
                }?;
                let (to, _) = self.array_in(copy)?;
                self.repeat(length, &|this, index| {
                    let value = this.get_element(from, ty, index);
                    match to {
                        Storage::Heap(array) => {
                            _ = this.build(Op::Init(sunda_ir::Place::Element(ty)), &[array, index, value])
                        }
                        _ => this.set_element(to, ty, index, value),
                    }
                    Ok(())
                })?;
                copy
            }
        };
        self.replace_top(1, copy);
        Ok(())
    }
}
