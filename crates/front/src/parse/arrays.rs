//! Arrays. One of primitives that the element makes lies in its scratch memory. A short one of references is a virtual
//! object like any other, until it gets an index that is not constant.

use super::classes::Origin;
use super::guesses::Loaded;
use super::stack::{primitive, size};
use super::{Parsed, Parser};
use sunda_ir::{Arena, BinaryOp, ClassId, Condition, JavaType, Kind, Op, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

/// The longest array in scratch memory, on the processor and on a GPU.
const MAX_SCRATCH_LENGTH: [u32; 2] = [2048, 128];
/// Keeps long arrays from falling on the same sets of a cache.
const STAGGER: u32 = 17;
/// The most words that an element has in one arena.
const MAX_WORDS: u32 = 1 << 16;
const MAX_VIRTUAL_LENGTH: i64 = 16;
/// Each multiplies the code that makes an array of arrays.
const MAX_DIMENSIONS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Heap(Value),
    /// From this word on.
    Scratch(Value),
    Virtual(u32),
}

impl Parser<'_> {
    /// Gives the first of so many new words of scratch memory.
    pub(super) fn reserve(&mut self, arena: Arena, words: u32) -> Option<u32> {
        let used = &mut self.func.scratch.0[arena as usize];
        (*used + words <= MAX_WORDS).then(|| std::mem::replace(used, *used + words))
    }

    pub(super) fn load_scratch(&mut self, kind: Kind, word: Value) -> Value {
        let null = self.func.null();
        self.build(Op::Load(Place::Scratch(JavaType::of(kind))), &[null, word])
    }

    pub(super) fn store_scratch(&mut self, word: Value, value: Value) {
        let null = self.func.null();
        self.build(Op::Store(Place::Scratch(JavaType::of(self.func.kind(value)))), &[null, word, value]);
    }

    /// The arena of a virtual array of primitives.
    pub(super) fn arena_of(&mut self, index: u32) -> Option<Arena> {
        let element = self.vm.class(self.object(index).class).element;
        element.filter(|&ty| ty != JavaType::Object).map(|ty| Arena::of(ty.kind()))
    }

    /// It is -1 unless the object is an array.
    pub(super) fn virtual_length(&mut self, index: u32) -> Value {
        match self.vm.class(self.object(index).class).element {
            None => self.int(-1),
            Some(JavaType::Object) => self.int(self.contents(index).len() as i32),
            Some(_) => primitive(self.contents(index)[0]),
        }
    }

    /// The array in a resolved slot, and its length. It is checked for null.
    pub(super) fn array_in(&mut self, slot: Slot) -> Parsed<(Storage, Value)> {
        if let Slot::Object(index) = slot {
            let start = self.arena_of(index).map(|_| primitive(self.contents(index)[1]));
            // A loop's header forgets that a length is not negative.
            let length = self.virtual_length(index);
            let length = if self.func[length].stamp.is_non_negative() {
                length
            } else {
                self.with(BinaryOp::And, length, i32::MAX.into())
            };
            return Ok((start.map_or(Storage::Virtual(index), Storage::Scratch), length));
        }
        let array = self.non_null(primitive(slot))?;
        let length = match self.origins.get(&self.func.unrefined(array)) {
            Some(&Origin::Constant(sample)) => self.vm.sample_length(sample),
            _ => None,
        };
        let length = if let Some(length) = length { self.int(length as i32) } else { self.build(Op::Length, &[array]) };
        Ok((Storage::Heap(array), length))
    }

    /// The array and the index under `above` slots, both checked. A virtual array gets a constant.
    pub(super) fn element_address(&mut self, above: usize) -> Parsed<(Storage, Value)> {
        let ((storage, length), index) = (self.array_in(self.peek(above + 1))?, primitive(self.peek(above)));
        if let (Storage::Virtual(object), None) = (storage, self.func.as_constant(index)) {
            self.escape(&[Slot::Object(object)])?;
            return self.element_address(above);
        }
        let in_bounds = self.compare(Condition::Below, index, length);
        let guard = self.guard(in_bounds, Construct::IndexOutOfBounds)?;
        Ok((storage, self.refine(index, guard, Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1))))
    }

    /// Not of a virtual array.
    pub(super) fn get_element(&mut self, storage: Storage, ty: JavaType, index: Value) -> Value {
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
    pub(super) fn set_element(&mut self, storage: Storage, ty: JavaType, index: Value, value: Value) {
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
        self.dereferenced(0, &|this| {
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
        self.dereferenced(1, &|this| {
            let element = match this.element_address(0)? {
                (Storage::Virtual(object), index) => {
                    this.contents(object)[this.func.as_int(index).unwrap_or(0) as usize]
                }
                (storage, index) => Slot::Value(this.get_element(storage, ty, index)),
            };
            this.replace_top(2, element);
            Ok(())
        })
    }

    pub(super) fn array_store(&mut self, ty: JavaType) -> Parsed {
        if ty == JavaType::Object {
            return self.dereferenced(2, &|this| this.resolved(0, &Self::store_reference));
        }
        let slots = size(ty.kind());
        self.dereferenced(slots + 1, &|this| {
            let ((storage, index), mut value) = (this.element_address(slots)?, this.peek(slots - 1));
            if let Slot::Object(object) = this.peek(slots + 1) {
                let element = this.vm.class(this.object(object).class).element;
                value = this.narrowed(element.unwrap_or(ty), value);
            } else if let Storage::Heap(array) = storage {
                this.prepare_store(ty)?;
                value = Slot::Value(if ty == JavaType::Byte {
                    this.byte_or_boolean(array, primitive(value))
                } else {
                    primitive(value)
                });
            }
            this.set_element(storage, ty, index, primitive(value));
            this.pop_slots(slots + 2);
            Ok(())
        })
    }

    /// One bytecode stores both bytes and booleans, and of a boolean it keeps one bit.
    fn byte_or_boolean(&mut self, array: Value, value: Value) -> Value {
        if self.func[value].stamp.range().is_some_and(|(lo, hi)| lo >= 0 && hi <= 1) {
            return value;
        }
        let (class, booleans) = (self.class_of(array), self.vm.primitive_array(JavaType::Boolean));
        let choice = [self.is_class(class, booleans), self.int(1), self.int(-1)];
        let mask = self.build(Op::Select, &choice);
        self.binary(BinaryOp::And, value, mask)
    }

    fn store_reference(&mut self) -> Parsed {
        let (storage, index) = self.element_address(1)?;
        if let Storage::Heap(_) = storage {
            self.require_cpu(Construct::GpuReferenceStore)?;
        }
        let is_array = |info: &crate::ClassInfo| info.element == Some(JavaType::Object);
        let array = if let Storage::Heap(array) = storage { Slot::Value(array) } else { self.peek(2) };
        self.by_class(array, &is_array, &|this, _, class| {
            let component = this.vm.component(class);
            let fits = this.is_instance(this.peek(0), component, true)?;
            this.guard(fits, Construct::UnexpectedClass)?;
            if let Storage::Virtual(object) = storage {
                this.set_content(object, this.func.as_int(index).unwrap_or(0) as usize, this.peek(0))?;
            } else {
                this.prepare_store(JavaType::Object)?;
                this.set_element(storage, JavaType::Object, index, primitive(this.peek(0)));
            }
            this.pop_slots(3);
            Ok(())
        })
    }

    /// The lengths are on the stack, the outermost deepest.
    pub(super) fn new_arrays(&mut self, class: ClassId, dimensions: usize) -> Parsed {
        if dimensions > MAX_DIMENSIONS {
            return self.give_up(Construct::ArrayDimensions);
        }
        let lengths: Vec<Value> = (0..dimensions).rev().map(|above| primitive(self.peek(above))).collect();
        for &length in &lengths {
            let zero = self.int(0);
            let is_valid = self.compare(Condition::Le, zero, length);
            self.guard(is_valid, Construct::NegativeArraySize)?;
        }
        let array = match lengths[..] {
            [length] => self.new_array(class, length, true)?,
            _ => Slot::Value(self.nested_arrays(class, &lengths)?),
        };
        self.replace_top(dimensions, array);
        Ok(())
    }

    fn nested_arrays(&mut self, class: ClassId, lengths: &[Value]) -> Parsed<Value> {
        let array = self.allocate(class, lengths[0])?;
        if lengths.len() > 1 {
            let component = self.vm.component(class);
            self.repeat(lengths[0], &|this, index| {
                let inner = this.nested_arrays(component, &lengths[1..])?;
                this.build(Op::Init(Place::Element(JavaType::Object)), &[array, index, inner]);
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// The length is not negative. Unless it `is_cleared`, an array in scratch memory starts as junk.
    pub(super) fn new_array(&mut self, class: ClassId, length: Value, is_cleared: bool) -> Parsed<Slot> {
        let ty = self.vm.class(class).element.unwrap_or(JavaType::Object);
        let (zero, limit) =
            (self.func.constant(ty.kind(), 0), MAX_SCRATCH_LENGTH[usize::from(!self.capabilities().on_java_thread)]);
        let (least, most) = self.func[length].stamp.range().unwrap_or_default();
        let is_large = least > limit.into() || (self.capabilities().on_java_thread && self.seen_here().is_unusual);
        let start = match self.func.as_int(length) {
            Some(length @ ..=MAX_VIRTUAL_LENGTH) if ty == JavaType::Object => {
                return Ok(self.new_virtual(class, vec![Slot::Value(zero); length as usize]));
            }
            _ if ty == JavaType::Object || is_large => None,
            _ => self.find_room(
                Arena::of(ty.kind()),
                if most < limit.into() { most.max(1) as u32 } else { limit + STAGGER },
            ),
        };
        let Some(start) = start else { return self.allocate(class, length).map(Slot::Value) };
        let fits = self.compare_with(Condition::Le, length, limit.into());
        let too_long = if self.capabilities().on_java_thread {
            Construct::LongArray { limit }
        } else {
            Construct::GpuLongArray { limit }
        };
        self.guard(fits, too_long)?;
        if is_cleared {
            self.repeat(length, &|this, index| {
                this.set_element(Storage::Scratch(start), ty, index, zero);
                Ok(())
            })?;
        }
        Ok(self.new_virtual(class, [length, start].map(Slot::Value)))
    }

    /// Each bytecode has its own words. In a loop, arrays that it made earlier may still be alive, so it has room for
    /// as many more as might be, and takes the first that is free.
    fn find_room(&mut self, arena: Arena, words: u32) -> Option<Value> {
        let (mut taken, used) = (Vec::new(), i128::from(self.func.scratch.0[arena as usize]));
        for index in self.live_objects() {
            let start = (self.arena_of(index) == Some(arena)).then(|| primitive(self.contents(index)[1]));
            taken.extend(start.filter(|&start| self.func[start].stamp.range().is_none_or(|(_, most)| most >= used)));
        }
        let first = self.reserve(arena, words * (taken.len() as u32 + 1))?;
        let mut start = self.int(first as i32);
        for &other in taken.iter().cycle().take(taken.len() * taken.len()) {
            let choice =
                [self.compare(Condition::Eq, start, other), self.with(BinaryOp::Add, start, words.into()), start];
            start = self.build(Op::Select, &choice);
        }
        Some(start)
    }
}
