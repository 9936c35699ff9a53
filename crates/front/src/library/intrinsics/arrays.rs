//! Checking indexes, and comparing and sorting arrays of numbers. The JDK's own code reads them through `Unsafe`, or is huge.

use super::copies::check_range;
use super::{Call, Outcome};
use crate::parse::{Parsed, Parser, index_stamp, value_of};
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, Op, Value};
use sunda_reason::Construct;

/// The work of a sort grows with the square of this. [`Construct::LongSort`] names it.
const MAX_SORTED: i64 = 64;

/// `Preconditions.checkIndex`, as lists and buffers call it. As a bounds check it can leave a loop.
pub fn check_index(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let [index, length] = [2, 1].map(|above| value_of(parser.peek(above)));
    let length = parser.binary_with(BinaryOp::Max, length, 0);
    let in_bounds = parser.compare(Condition::Below, index, length);
    let guard = parser.guard(in_bounds, Construct::IndexOutOfBounds)?;
    let index = parser.refine(index, guard, index_stamp());
    call.returns(parser, index)
}

/// `ArraysSupport.mismatch`, with two arrays, perhaps a start behind each, and a count.
pub fn mismatch(parser: &mut Parser, call: Call, ty: JavaType) -> Parsed<Outcome> {
    let has_starts = call.slots == 5;
    let arrays = if has_starts { [4, 2] } else { [2, 1] };
    let compare = |parser: &mut Parser| {
        let count = value_of(parser.peek(0));
        let mut range = |above: usize| {
            let (storage, length) = parser.array_in(parser.peek(above))?;
            let start = if has_starts { value_of(parser.peek(above - 1)) } else { parser.int(0) };
            Ok((storage, check_range(parser, start, count, length)?))
        };
        let ranges = [range(arrays[0])?, range(arrays[1])?];
        let index = parser.first_where(count, &|parser, nth| {
            let [x, y] = ranges.map(|(storage, start)| {
                let index = parser.binary(BinaryOp::Add, start, nth);
                parser.get_element(storage, ty, index)
            });
            let are_same = are_same(parser, x, y);
            parser.not(are_same)
        })?;
        call.returns(parser, index).map(drop)
    };
    parser.with_non_null(arrays[0], &|parser| parser.with_non_null(arrays[1], &compare))?;
    Ok(Outcome::Replaced)
}

/// All NaNs are the same, and the two zeros are not.
fn are_same(parser: &mut Parser, x: Value, y: Value) -> Value {
    let bits = match parser.func.kind(x) {
        Kind::F32 => Kind::I32,
        Kind::F64 => Kind::I64,
        _ => return parser.compare(Condition::Eq, x, y),
    };
    let [x_bits, y_bits] = [x, y].map(|value| parser.build(Op::Bitcast(bits), &[value]));
    let have_same_bits = parser.compare(Condition::Eq, x_bits, y_bits);
    let are_nans = [x, y].map(|value| is_nan(parser, value));
    let are_nans = parser.all(&are_nans);
    parser.binary(BinaryOp::Or, have_same_bits, are_nans)
}

fn is_nan(parser: &mut Parser, value: Value) -> Value {
    let is_number = parser.compare(Condition::Eq, value, value);
    parser.not(is_number)
}

/// `Arrays.sort`, with an array and perhaps two indexes. Each number sinks past all before it by exchanges that do not
/// depend on the data, so lanes stay together. Equal numbers have equal bits, so any sort gives the same array.
pub fn sort(parser: &mut Parser, call: Call, ty: JavaType) -> Parsed<Outcome> {
    parser.with_non_null(call.slots - 1, &|parser| {
        let (storage, length) = parser.array_in(parser.peek(call.slots - 1))?;
        let [from, to] =
            if call.slots == 1 { [parser.int(0), length] } else { [1, 0].map(|it| value_of(parser.peek(it))) };
        let count = parser.binary(BinaryOp::Sub, to, from);
        let start = check_range(parser, from, count, length)?;
        if parser.usual_int(count).is_some_and(|count| count > MAX_SORTED) {
            return parser.give_up(Construct::LongSort);
        }
        let is_short = parser.compare_with(Condition::Le, count, MAX_SORTED);
        parser.guard(is_short, Construct::LongSort)?;
        if ty.kind().is_float() {
            let first_nan = parser.first_where(count, &|parser, nth| {
                let index = parser.binary(BinaryOp::Add, start, nth);
                let number = parser.get_element(storage, ty, index);
                is_nan(parser, number)
            })?;
            let has_none = parser.compare_with(Condition::Lt, first_nan, 0);
            parser.guard(has_none, Construct::LongSort)?;
        }
        parser.prepare_write(storage, ty)?;
        let rounds = parser.binary_with(BinaryOp::Add, count, -1);
        parser.counted_loop(rounds, &|parser, round| {
            let steps = parser.binary_with(BinaryOp::Add, round, 1);
            let highest = parser.binary(BinaryOp::Add, start, round);
            parser.counted_loop(steps, &|parser, step| {
                let lower = parser.binary(BinaryOp::Sub, highest, step);
                let upper = parser.binary_with(BinaryOp::Add, lower, 1);
                let [x, y] = [lower, upper].map(|index| parser.get_element(storage, ty, index));
                for (index, op) in [(lower, BinaryOp::Min), (upper, BinaryOp::Max)] {
                    let number = parser.binary(op, x, y);
                    parser.set_element(storage, ty, index, number);
                }
                Ok(())
            })
        })?;
        call.returns_nothing(parser).map(drop)
    })?;
    Ok(Outcome::Replaced)
}
