//! `System.arraycopy`, and `clone` of an array, as loops.

use super::{Call, Outcome};
use crate::parse::{Parsed, Parser, Storage, value_of};
use sunda_ir::{BinaryOp, ClassId, Condition, JavaType, Kind, Op, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

/// How many slots lie above each argument of `arraycopy`.
const SOURCE: usize = 4;
const SOURCE_START: usize = 3;
const TARGET: usize = 2;
const TARGET_START: usize = 1;
const COUNT: usize = 0;

pub fn array_copy(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    parser.with_non_null(SOURCE, &|parser| parser.with_non_null(TARGET, &|parser| copy_resolved(parser, call)))?;
    Ok(Outcome::Replaced)
}

fn copy_resolved(parser: &mut Parser, call: Call) -> Parsed {
    // The loop's index is not constant, so a virtual array of references cannot take part.
    for above in [SOURCE, TARGET] {
        if let Slot::Object(index) = parser.peek(above)
            && parser.arena_of(index).is_none()
        {
            parser.escape(&[Slot::Object(index)])?;
        }
    }
    let source = parser.checked_reference(SOURCE)?;
    let target = parser.checked_reference(TARGET)?;
    parser.by_class(source, &|class| class.element.is_some(), &|parser, source, class| {
        // Between arrays of one class, no element needs a check.
        let target = match target {
            Slot::Object(index) if parser.object(index).class == class => target,
            Slot::Object(_) => return parser.give_up(Construct::ArrayStore),
            _ => Slot::Value(parser.require_class(value_of(target), class, Construct::MixedArrayCopy)?),
        };
        copy_range(parser, source, target, class)?;
        call.returns_nothing(parser).map(drop)
    })
}

fn copy_range(parser: &mut Parser, source: Slot, target: Slot, class: ClassId) -> Parsed {
    let ty = element_type(parser, class);
    let (from, from_length) = parser.array_in(source)?;
    let (to, to_length) = parser.array_in(target)?;
    let count = value_of(parser.peek(COUNT));
    let from_start = check_range(parser, value_of(parser.peek(SOURCE_START)), count, from_length)?;
    let to_start = check_range(parser, value_of(parser.peek(TARGET_START)), count, to_length)?;
    parser.prepare_write(to, ty)?;
    let is_same_array = parser.same(source, target);
    let moves_up = parser.compare(Condition::Lt, from_start, to_start);
    let is_backward = parser.all(&[is_same_array, moves_up]);
    parser.counted_loop(count, &|parser, nth| {
        let last = parser.binary_with(BinaryOp::Add, count, -1);
        let from_end = parser.binary(BinaryOp::Sub, last, nth);
        let nth = parser.select(is_backward, from_end, nth);
        let from_index = parser.binary(BinaryOp::Add, from_start, nth);
        let to_index = parser.binary(BinaryOp::Add, to_start, nth);
        let value = parser.get_element(from, ty, from_index);
        parser.set_element(to, ty, to_index, value);
        Ok(())
    })
}

fn element_type(parser: &mut Parser, array: ClassId) -> JavaType {
    parser.vm.class(array).element.expect("it is an array").in_array()
}

/// Gives the start, known to be in range.
pub(super) fn check_range(parser: &mut Parser, start: Value, count: Value, length: Value) -> Parsed<Value> {
    let zero = parser.int(0);
    let signs = parser.binary(BinaryOp::Or, start, count);
    let room = parser.binary(BinaryOp::Sub, length, count);
    let are_non_negative = parser.compare(Condition::Le, zero, signs);
    let has_room = parser.compare(Condition::Le, start, room);
    let fits = parser.all(&[are_non_negative, has_room]);
    let guard = parser.guard(fits, Construct::IndexOutOfBounds)?;
    Ok(parser.refine(start, guard, Stamp::any(Kind::I32)))
}

/// `Object.clone`.
pub fn clone_array(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let Some(array) = call.receiver else { return Ok(Outcome::Declined) };
    let Some(class) = parser.exact_class(array).filter(|&class| parser.vm.class(class).element.is_some()) else {
        return Ok(Outcome::Declined);
    };
    let copy = match parser.array_in(array)? {
        (Storage::Virtual(index), _) => parser.new_virtual(class, parser.contents(index).to_vec()),
        (from, length) => new_copy(parser, class, from, length)?,
    };
    parser.replace_top(call.all_slots(), copy);
    Ok(Outcome::Replaced)
}

fn new_copy(parser: &mut Parser, class: ClassId, from: Storage, length: Value) -> Parsed<Slot> {
    let ty = element_type(parser, class);
    let copy = match ty {
        JavaType::Object => Slot::Value(parser.allocate(class, length)?),
        _ => parser.new_array(class, length, false)?,
    };
    let (to, _) = parser.array_in(copy)?;
    parser.counted_loop(length, &|parser, index| {
        let value = parser.get_element(from, ty, index);
        match to {
            Storage::Heap(array) => _ = parser.build(Op::Init(Place::Element(ty)), &[array, index, value]),
            _ => parser.set_element(to, ty, index, value),
        }
        Ok(())
    })?;
    Ok(copy)
}
