//! Accesses to arrays, wherever they lie. A virtual array of references escapes when it is stored to at an index that
//! is not constant.

use super::branches::index_stamp;
use super::guesses::Loaded;
use super::samples::Provenance;
use super::stack::{slot_count, value_of};
use super::{Parsed, Parser};
use crate::ClassInfo;
use sunda_ir::{Arena, BinaryOp, Condition, JavaType, Op, Place, Slot, Value};
use sunda_reason::Construct;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Heap(Value),
    /// From this word on.
    Scratch(Value),
    /// A virtual object, whose contents are the elements.
    Virtual(u32),
}

impl Parser<'_> {
    /// The arena of a virtual array of primitives.
    pub(crate) fn arena_of(&mut self, index: u32) -> Option<Arena> {
        let element = self.vm.class(self.object(index).class).element;
        element.filter(|&ty| ty != JavaType::Object).map(|ty| Arena::of(ty.kind()))
    }

    /// The first word of a virtual array of primitives.
    pub(super) fn scratch_start(&self, index: u32) -> Value {
        value_of(self.contents(index)[1])
    }

    /// It is -1 unless the object is an array.
    pub(super) fn virtual_length(&mut self, index: u32) -> Value {
        match self.vm.class(self.object(index).class).element {
            None => self.int(-1),
            Some(JavaType::Object) => self.int(self.contents(index).len() as i32),
            Some(_) => value_of(self.contents(index)[0]),
        }
    }

    /// The array in a resolved slot, and its length. It is checked for null.
    pub(crate) fn array_in(&mut self, slot: Slot) -> Parsed<(Storage, Value)> {
        if let Slot::Object(index) = slot {
            let start = self.arena_of(index).map(|_| self.scratch_start(index));
            // A loop's header forgets that a length is not negative.
            let length = self.virtual_length(index);
            let length = if self.func[length].stamp.is_non_negative() {
                length
            } else {
                self.binary_with(BinaryOp::And, length, i32::MAX.into())
            };
            return Ok((start.map_or(Storage::Virtual(index), Storage::Scratch), length));
        }
        let array = self.non_null(value_of(slot))?;
        let length = match self.provenance.get(&self.func.unrefined(array)) {
            Some(&Provenance::Constant(sample)) => self.vm.sample_length(sample),
            _ => None,
        };
        let length = if let Some(length) = length { self.int(length as i32) } else { self.build(Op::Length, &[array]) };
        Ok((Storage::Heap(array), length))
    }

    /// The array and the index under `above` slots, both checked. A virtual array gets a constant.
    pub(crate) fn element_address(&mut self, above: usize) -> Parsed<(Storage, Value)> {
        let (storage, length) = self.array_in(self.peek(above + 1))?;
        let index = value_of(self.peek(above));
        if let Storage::Virtual(object) = storage
            && self.func.as_constant(index).is_none()
        {
            self.escape(&[Slot::Object(object)])?;
            return self.element_address(above);
        }
        let in_bounds = self.compare(Condition::Below, index, length);
        let guard = self.guard(in_bounds, Construct::IndexOutOfBounds)?;
        if let (Storage::Heap(array), Some(index)) = (storage, self.func.as_int(index)) {
            let samples = self.samples(array).into_iter().flatten();
            let lengths = Vec::from_iter(samples.filter_map(|sample| self.vm.sample_length(sample)));
            self.note_evidence(guard, lengths.into_iter().map(|length| (0..length.into()).contains(&index)));
        }
        Ok((storage, self.refine(index, guard, index_stamp())))
    }

    fn virtual_position(&self, index: Value) -> usize {
        self.func.as_int(index).expect("a virtual array has a constant index") as usize
    }

    /// Not of a virtual array.
    pub(crate) fn get_element(&mut self, storage: Storage, ty: JavaType, index: Value) -> Value {
        match storage {
            Storage::Heap(array) => self.load(Place::Element(ty), &[array, index]),
            Storage::Scratch(start) => {
                let word = self.binary(BinaryOp::Add, index, start);
                self.load_scratch(ty.kind(), word)
            }
            Storage::Virtual(_) => unreachable!("its elements are slots"),
        }
    }

    /// Not of a virtual array. The value has been narrowed.
    pub(crate) fn set_element(&mut self, storage: Storage, ty: JavaType, index: Value, value: Value) {
        match storage {
            Storage::Heap(array) => _ = self.build(Op::Store(Place::Element(ty)), &[array, index, value]),
            Storage::Scratch(start) => {
                let word = self.binary(BinaryOp::Add, index, start);
                self.store_scratch(word, value);
            }
            Storage::Virtual(_) => unreachable!("its elements are slots"),
        }
    }

    pub(super) fn array_length(&mut self) -> Parsed {
        self.with_non_null(0, &|this| {
            // Bounds checks keep the true length, since loads depend on them and not on the guess.
            let length = match this.array_in(this.peek(0))? {
                (Storage::Heap(array), length) => this.guessed(length, Loaded::Length(array))?,
                (_, length) => length,
            };
            this.replace_top(1, Slot::Value(length));
            Ok(())
        })
    }

    pub(super) fn array_load(&mut self, ty: JavaType) -> Parsed {
        self.with_non_null(1, &|this| {
            if let Slot::Object(object) = this.peek(1)
                && this.arena_of(object).is_none()
                && this.func.as_constant(value_of(this.peek(0))).is_none()
            {
                let length = this.virtual_length(object);
                let in_bounds = this.compare(Condition::Below, value_of(this.peek(0)), length);
                this.guard(in_bounds, Construct::IndexOutOfBounds)?;
                return this.load_virtual_from(0);
            }
            let element = match this.element_address(0)? {
                (Storage::Virtual(object), index) => this.contents(object)[this.virtual_position(index)],
                (storage, index) => Slot::Value(this.get_element(storage, ty, index)),
            };
            this.replace_top(2, element);
            Ok(())
        })
    }

    /// A load from a virtual array of references, whose index is in bounds and at least `position`. Each possible index
    /// gets a path.
    fn load_virtual_from(&mut self, position: usize) -> Parsed {
        let Slot::Object(object) = self.peek(1) else { unreachable!("the array has stayed virtual") };
        let length = self.contents(object).len();
        if length == 0 {
            return self.give_up(Construct::IndexOutOfBounds);
        }
        let load = |this: &mut Self, _| {
            this.replace_top(2, this.contents(object)[position]);
            Ok(())
        };
        let is_there = self.compare_with(Condition::Eq, value_of(self.peek(0)), position as i64);
        if position + 1 == length {
            return load(self, is_there);
        }
        self.if_else(is_there, &load, &|this, _| this.load_virtual_from(position + 1))
    }

    /// Before stores to an array. One of a reference is at the top of the stack.
    pub(crate) fn prepare_write(&mut self, storage: Storage, ty: JavaType) -> Parsed {
        if let Storage::Heap(_) = storage { self.prepare_store(ty) } else { self.require_own_frames() }
    }

    pub(super) fn array_store(&mut self, ty: JavaType) -> Parsed {
        if ty == JavaType::Object {
            return self.with_non_null(2, &|this| this.with_resolved(0, &Self::store_reference));
        }
        let slots = slot_count(ty.kind());
        self.with_non_null(slots + 1, &|this| {
            let (storage, index) = this.element_address(slots)?;
            this.prepare_write(storage, ty)?;
            let mut value = this.peek(slots - 1);
            if let Slot::Object(object) = this.peek(slots + 1) {
                let element = this.vm.class(this.object(object).class).element;
                value = this.narrowed(element.unwrap_or(ty), value);
            } else if let Storage::Heap(array) = storage {
                value = Slot::Value(if ty == JavaType::Byte {
                    this.byte_or_boolean(array, value_of(value))
                } else {
                    value_of(value)
                });
            }
            this.set_element(storage, ty, index, value_of(value));
            this.pop_slots(slots + 2);
            Ok(())
        })
    }

    /// One bytecode stores both bytes and booleans, and of a boolean it keeps one bit.
    fn byte_or_boolean(&mut self, array: Value, value: Value) -> Value {
        if self.func[value].stamp.range().is_some_and(|(lo, hi)| lo >= 0 && hi <= 1) {
            return value;
        }
        let class = self.class_of(array);
        let booleans = self.vm.primitive_array(JavaType::Boolean);
        let is_boolean = self.is_class(class, booleans);
        let one_bit = self.int(1);
        let all_bits = self.int(-1);
        let mask = self.select(is_boolean, one_bit, all_bits);
        self.binary(BinaryOp::And, value, mask)
    }

    fn store_reference(&mut self) -> Parsed {
        let (storage, index) = self.element_address(1)?;
        if let Storage::Heap(_) = storage {
            self.require_cpu(Construct::GpuReferenceStore)?;
        }
        if self.peek(0) == Slot::Value(self.func.null()) {
            return self.store_fitting(storage, index);
        }
        let is_array = |info: &ClassInfo| info.element == Some(JavaType::Object);
        let array = if let Storage::Heap(array) = storage { Slot::Value(array) } else { self.peek(2) };
        self.by_class(array, &is_array, &|this, _, class| {
            let component = this.vm.component(class);
            let fits = this.is_instance(this.peek(0), component, true)?;
            this.guard(fits, Construct::UnexpectedClass)?;
            this.store_fitting(storage, index)
        })
    }

    /// The reference at the top of the stack is one that the array may hold.
    fn store_fitting(&mut self, storage: Storage, index: Value) -> Parsed {
        if let Storage::Virtual(object) = storage {
            self.set_content(object, self.virtual_position(index), self.peek(0))?;
        } else {
            self.prepare_store(JavaType::Object)?;
            self.set_element(storage, JavaType::Object, index, value_of(self.peek(0)));
        }
        self.pop_slots(3);
        Ok(())
    }
}
