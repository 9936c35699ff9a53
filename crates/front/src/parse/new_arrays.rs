//! New arrays. One of numbers lies in the element's scratch memory, unless it is long. A short one of references is a
//! virtual object like any other. The rest are allocated.

use super::stack::value_of;
use super::{Parsed, Parser, Storage};
use sunda_ir::{Arena, BinaryOp, ClassId, Condition, JavaType, Op, Place, Slot, Value};
use sunda_reason::Construct;

/// The longest array in scratch memory.
const MAX_SCRATCH_LENGTH: u32 = 2048;
/// In a plain loop, for one whose length is known or has been seen to be greater.
const MAX_KNOWN_SCRATCH_LENGTH: u32 = 16_384;
const MAX_SCRATCH_LENGTH_ON_GPU: u32 = 128;
/// Keeps long arrays from falling on the same sets of a cache.
const STAGGER: u32 = 17;
const MAX_VIRTUAL_LENGTH: i64 = 16;
/// Each multiplies the code that makes an array of arrays.
const MAX_DIMENSIONS: usize = 4;

impl Parser<'_> {
    /// The lengths are on the stack, the outermost deepest.
    pub(super) fn new_arrays(&mut self, class: ClassId, dimensions: usize) -> Parsed {
        if dimensions > MAX_DIMENSIONS {
            return self.give_up(Construct::ArrayDimensions);
        }
        let lengths: Vec<Value> = (0..dimensions).rev().map(|above| value_of(self.peek(above))).collect();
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
            self.counted_loop(lengths[0], &|this, index| {
                let inner = this.nested_arrays(component, &lengths[1..])?;
                this.build(Op::Init(Place::Element(JavaType::Object)), &[array, index, inner]);
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// The length is not negative. Unless it `is_cleared`, an array in scratch memory starts as junk.
    pub(crate) fn new_array(&mut self, class: ClassId, length: Value, is_cleared: bool) -> Parsed<Slot> {
        let ty = self.vm.class(class).element.expect("it is an array");
        let zero = self.func.constant(ty.kind(), 0);
        if ty == JavaType::Object {
            return match self.func.as_int(length) {
                Some(length @ ..=MAX_VIRTUAL_LENGTH) => {
                    Ok(self.new_virtual(class, vec![Slot::Value(zero); length as usize]))
                }
                _ => self.allocate(class, length).map(Slot::Value),
            };
        }

        let can_allocate = self.capabilities().on_java_thread;
        let usual = self.usual_int(length).unwrap_or(0).max(0) as u32;
        let limit = if can_allocate { self.scratch_limit(usual) } else { MAX_SCRATCH_LENGTH_ON_GPU };
        let (least, most) = self.func[length].stamp.range().unwrap_or_default();
        // A limit that has been passed may be raised, as a wrong guess may be made again.
        let is_raised = limit > MAX_SCRATCH_LENGTH && self.request.is_some_and(|request| request.may_guess);
        let has_been_long = usual > limit || (self.seen_here().is_unusual && !is_raised);
        let is_long = least > limit.into() || (can_allocate && has_been_long);
        let words = if most < limit.into() { most.max(1) as u32 } else { limit + STAGGER };
        let start = if is_long { None } else { self.find_room(Arena::of(ty.kind()), words) };
        let Some(start) = start else { return self.allocate(class, length).map(Slot::Value) };

        let fits = self.compare_with(Condition::Le, length, limit.into());
        let too_long = if can_allocate { Construct::LongArray { limit } } else { Construct::GpuLongArray { limit } };
        let guard = self.guard(fits, too_long)?;
        // The limit is ours, so no program keeps to it on a path that does not run, as `copyOfRange`'s to `clone`.
        self.note_evidence(guard, [false]);
        if is_cleared {
            self.counted_loop(length, &|this, index| {
                this.set_element(Storage::Scratch(start), ty, index, zero);
                Ok(())
            })?;
        }
        self.func.scratch_classes.insert(class, Arena::of(ty.kind()));
        Ok(self.new_virtual(class, [length, start].map(Slot::Value)))
    }

    fn scratch_limit(&self, usual_length: u32) -> u32 {
        let may_be_raised = self.is_plain_loop() && usual_length <= MAX_KNOWN_SCRATCH_LENGTH;
        if may_be_raised { usual_length.next_power_of_two().max(MAX_SCRATCH_LENGTH) } else { MAX_SCRATCH_LENGTH }
    }

    /// Each bytecode has its own words. In a loop, arrays that it made earlier may still be alive, so it has room for
    /// as many more as might be, and takes the first that is free.
    fn find_room(&mut self, arena: Arena, words: u32) -> Option<Value> {
        let used = i128::from(self.func.scratch.0[arena as usize]);
        let mut taken = Vec::new();
        for index in self.live_objects() {
            if self.arena_of(index) == Some(arena) {
                taken.push(self.scratch_start(index));
            }
        }
        // An array that is known to start in front of the new words is another bytecode's.
        taken.retain(|&start| self.func[start].stamp.range().is_none_or(|(_, most)| most >= used));
        let first = self.reserve(arena, words * (taken.len() as u32 + 1))?;
        let mut start = self.int(first as i32);
        // Each round steps over at least one array, or finds the place free.
        for _ in 0..taken.len() {
            for &other in &taken {
                let is_taken = self.compare(Condition::Eq, start, other);
                let next = self.binary_with(BinaryOp::Add, start, words.into());
                start = self.select(is_taken, next, start);
            }
        }
        Some(start)
    }
}
