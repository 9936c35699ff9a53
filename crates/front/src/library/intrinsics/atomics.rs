//! The JDK's atomic ints and longs. Additions become operations, and so do its own loops around a compare-and-swap.
//! Any other use may be part of a lock, and is left to Java. At the end of a pass, the parser's module `waiting`
//! decides whether the kernel may keep the operations.

use super::{Call, Outcome};
use crate::FieldInfo;
use crate::library::Meaning;
use crate::library::fields::{self, KnownField};
use crate::parse::{Parsed, Parser, Storage, Update, slot_count, value_of};
use sunda_ir::{AtomicOp, BinaryOp, Cause, Condition, JavaType, Kind, MethodId, Op, Slot, Value};
use sunda_reason::Construct;

#[derive(Clone, Copy)]
pub struct AtomicClass {
    pub class: &'static str,
    pub ty: JavaType,
    /// That of its number. An array has none.
    pub field: Option<KnownField>,
}

pub const CLASSES: [AtomicClass; 4] = [
    AtomicClass { class: fields::ATOMIC_INT_VALUE.class, ty: JavaType::Int, field: Some(fields::ATOMIC_INT_VALUE) },
    AtomicClass { class: fields::ATOMIC_LONG_VALUE.class, ty: JavaType::Long, field: Some(fields::ATOMIC_LONG_VALUE) },
    AtomicClass { class: "java/util/concurrent/atomic/AtomicIntegerArray", ty: JavaType::Int, field: None },
    AtomicClass { class: "java/util/concurrent/atomic/AtomicLongArray", ty: JavaType::Long, field: None },
];

/// Those that an operation lacks are zero.
#[derive(Clone, Copy)]
struct Operands {
    value: Value,
    expected: Value,
}

fn atomic_class(parser: &mut Parser, method: MethodId) -> Option<AtomicClass> {
    let holder = parser.vm.method(method).holder;
    let name = parser.vm.class(holder).name;
    CLASSES.into_iter().find(|atomic| atomic.class == &*name)
}

/// A call of `Unsafe` or of a `VarHandle`. Only for the atomics' own calls is it known what the address stands for:
/// they pass an object and an offset, or an array and an index.
pub fn update(parser: &mut Parser, call: Call, op: AtomicOp) -> Parsed<Outcome> {
    let Some(atomic) = atomic_class(parser, parser.scope().method) else { return Ok(Outcome::Declined) };
    let kind = atomic.ty.kind();
    let address_slots = if atomic.field.is_some() { 3 } else { 2 };
    let operand_slots = call.slots - address_slots;
    parser.with_non_null(call.slots - 1, &|parser| {
        let zero = parser.func.int(kind, 0);
        let [value, expected] = [1, 2].map(|nth| {
            let depth = nth * slot_count(kind);
            if depth <= operand_slots { value_of(parser.peek(depth - 1)) } else { zero }
        });
        let operands = Operands { value, expected };
        let old = match (parser.peek(call.slots - 1), atomic.field) {
            (Slot::Object(object), Some(field)) => update_virtual(parser, object, field, op, operands)?,
            _ => {
                let address = address(parser, atomic, operand_slots)?;
                let is_result_used = is_result_used(parser);
                build_atomic(parser, op, address, operands, is_result_used)?
            }
        };
        let has_swapped = parser.compare(Condition::Eq, old, expected);
        let result = if op == AtomicOp::SwapIf { parser.build(Op::Convert(Kind::I32), &[has_swapped]) } else { old };
        call.returns(parser, result).map(drop)
    })?;
    Ok(Outcome::Replaced)
}

/// `LongAdder.add`. Lanes add as one, so its first cell is enough.
pub fn add_to_adder(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    parser.escape(&[parser.peek(call.slots)])?;
    let adder = parser.non_null(value_of(parser.peek(call.slots)))?;
    let field = fields::ADDER_BASE.resolve(parser)?;
    let offset = parser.func.int(Kind::I64, field.offset.into());
    let value = value_of(parser.peek(call.slots - 1));
    build_atomic(parser, AtomicOp::Add, [adder, offset], Operands { value, expected: value }, false)?;
    call.returns_nothing(parser)
}

/// Only a retry loop or a plain loop may read a volatile field. Other code may be waiting for it to change.
pub(crate) fn read_volatile(parser: &mut Parser, object: Value, field: FieldInfo) -> Parsed<Value> {
    let offset = parser.func.int(Kind::I64, field.offset.into());
    let zero = parser.func.constant(field.ty.kind(), 0);
    if !matches!(field.ty, JavaType::Int | JavaType::Long) || !is_in_retry_loop(parser) {
        return parser.read_flag(object, field);
    }
    build_atomic(parser, AtomicOp::Get, [object, offset], Operands { value: zero, expected: zero }, true)
}

/// The object and the offset in it, from the arguments under `above` slots.
fn address(parser: &mut Parser, atomic: AtomicClass, above: usize) -> Parsed<[Value; 2]> {
    if atomic.field.is_some() {
        let object = parser.non_null(value_of(parser.peek(above + 2)))?;
        return Ok([object, value_of(parser.peek(above + 1))]);
    }
    parser.escape(&[parser.peek(above + 1)])?;
    let (Storage::Heap(array), index) = parser.element_address(above)? else { unreachable!("it has escaped") };
    let index = parser.build(Op::Convert(Kind::I64), &[index]);
    let base = parser.vm.array_base(atomic.ty);
    let bytes = parser.binary_with(BinaryOp::Mul, index, (atomic.ty.kind().bits() / 8).into());
    Ok([array, parser.binary_with(BinaryOp::Add, bytes, base.into())])
}

/// No other thread can see the object. Gives the old number.
fn update_virtual(
    parser: &mut Parser,
    object: u32,
    field: KnownField,
    op: AtomicOp,
    operands: Operands,
) -> Parsed<Value> {
    let field = field.resolve(parser)?;
    let position = parser.position_of(object, field);
    let old = value_of(parser.contents(object)[position]);
    let is_expected = parser.compare(Condition::Eq, old, operands.expected);
    let new = match op {
        AtomicOp::Add => parser.binary(BinaryOp::Add, old, operands.value),
        AtomicOp::Get | AtomicOp::SwapIf => parser.select(is_expected, operands.value, old),
    };
    parser.set_content(object, position, Slot::Value(new))?;
    Ok(old)
}

fn build_atomic(
    parser: &mut Parser,
    op: AtomicOp,
    [object, offset]: [Value; 2],
    Operands { value, expected }: Operands,
    is_result_used: bool,
) -> Parsed<Value> {
    parser.require_effects()?;
    if !parser.capabilities().has_atomics() {
        return parser.give_up(Construct::GpuAtomic);
    }
    if op != AtomicOp::Add && !is_in_retry_loop(parser) {
        return parser.give_up_to_wait(Construct::AtomicOperation);
    }
    let site = parser.site_here(Construct::AtomicOperation);
    match parser.findings.left_to_java.get(&site.shown) {
        Some(Cause::Unlinked) => return parser.give_up(Construct::ClassNotLoaded),
        Some(_) => return parser.give_up_to_wait(Construct::AtomicOperation),
        None => {}
    }
    let inst = parser.build(Op::Atomic(op), &[object, offset, value, expected]);
    if op != AtomicOp::Get && !is_in_seed_update(parser) {
        parser.updates.push(Update { inst, is_result_used, site });
    }
    Ok(inst)
}

/// The innermost frame that is not an atomic's own.
fn caller(parser: &mut Parser) -> Option<(MethodId, u32)> {
    Vec::from_iter(parser.frames()).into_iter().find(|&(method, _)| atomic_class(parser, method).is_none())
}

/// Whether the code that has called the atomic's method does more with the result than drop it.
fn is_result_used(parser: &mut Parser) -> bool {
    caller(parser).is_none_or(|(method, bci)| !parser.vm.method(method).code.is_ok_and(|code| code.drops_result(bci)))
}

fn is_in_seed_update(parser: &mut Parser) -> bool {
    caller(parser).is_some_and(|(method, _)| matches!(parser.meaning(method), Some(Meaning::SeedUpdate)))
}

/// Whether such a loop of the JDK's is making the access itself, and not the function that it applies.
fn is_in_retry_loop(parser: &mut Parser) -> bool {
    for method in parser.frame_methods() {
        if matches!(parser.meaning(method), Some(Meaning::RetryLoop | Meaning::SeedUpdate)) {
            return true;
        }
        if atomic_class(parser, method).is_none() {
            return false;
        }
    }
    false
}
