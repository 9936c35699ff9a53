//! NIO buffers. Their own code is inlined, down to the access to memory.
//!
//! Most direct buffers are shown to lie in memory that one buffer has allocated, their *owner*. So they are no mapped
//! file, and those with different owners do not overlap. Where the live objects say otherwise, nothing is shown, as for
//! a [segment](super::segments).

use super::bytes::Access;
use super::{Call, Outcome};
use crate::FieldValue;
use crate::library::{Trait, fields};
use crate::parse::{Parsed, Parser, value_of};
use sunda_ir::{JavaType, Slot, Stamp, Value};
use sunda_reason::Construct;

/// `ScopedMemoryAccess.getX` or `putX`, with a session, a base, an offset, perhaps a value, and perhaps the byte order.
/// Only a buffer is known to have checked the offset.
pub fn access(parser: &mut Parser, call: Call, ty: JavaType, stores: bool, has_order: bool) -> Parsed<Outcome> {
    if !parser.holder_has(parser.scope().method, Trait::Buffer) {
        return Ok(Outcome::Declined);
    }
    parser.require_cpu(Construct::GpuBuffer)?;
    parser.escape_top(call.slots)?;
    let parameter = |parser: &Parser, slot: usize| value_of(parser.peek(call.slots - 1 - slot));
    let [session, base, offset] = [0, 1, 2].map(|slot| parameter(parser, slot));
    let is_unscoped = parser.is_zero(session);
    parser.guard(is_unscoped, Construct::MappedBuffer)?;
    let is_native = parser.func.as_constant(base).is_some();
    let object = if is_native { owner_of_memory(parser)? } else { byte_array(parser, base)? };
    let is_big_endian =
        if has_order { parser.is_not_zero(value_of(parser.peek(0))) } else { parser.func.boolean(false) };
    let value = stores.then(|| parameter(parser, 4));
    Access { ty, is_native, object, offset, is_big_endian, value }.build(parser, call)
}

fn byte_array(parser: &mut Parser, base: Value) -> Parsed<Value> {
    let is_array = parser.is_not_zero(base);
    let guard = parser.guard(is_array, Construct::SwappedBufferView)?;
    let array = parser.refine(base, guard, Stamp::NON_NULL);
    let bytes = parser.vm.primitive_array(JavaType::Byte);
    parser.require_class(array, bytes, Construct::MappedBuffer)
}

/// The buffer that allocated the memory of the direct buffer whose method is making the access, or else that itself.
fn owner_of_memory(parser: &mut Parser) -> Parsed<Value> {
    if parser.scope().locals.first().is_none_or(|this| *this == Slot::Dead) {
        return parser.give_up(Construct::MappedBuffer);
    }
    parser.escape(&[parser.scope().locals[0]])?;
    let buffer = parser.non_null(value_of(parser.scope().locals[0]))?;
    let class = parser.method().holder;
    let direct = parser.vm.jdk_class(fields::DIRECT_BUFFER);
    let viewed = fields::BUFFER_VIEWED.resolve_in(parser, class)?;
    let viewed = parser.load(viewed.place(), &[buffer]);
    if is_foreign(parser, buffer, viewed)? {
        super::segments::require_bad_pages(parser)?;
        parser.func.maps_files = true;
        return Ok(buffer);
    }
    let is_no_view = parser.is_zero(viewed);
    let owner = parser.select(is_no_view, buffer, viewed);
    let owner = parser.require_class(owner, direct, Construct::MappedBuffer)?;

    let cleaner = fields::BUFFER_CLEANER.load(parser, owner)?;
    let file = fields::BUFFER_FILE.load(parser, owner)?;
    let frees_memory = parser.is_not_zero(cleaner);
    let maps_no_file = parser.is_zero(file);
    let has_allocated = parser.all(&[frees_memory, maps_no_file]);
    let guard = parser.guard(has_allocated, Construct::MappedBuffer)?;
    Ok(parser.refine(owner, guard, Stamp::NON_NULL))
}

/// Whether some live buffer lies in a mapped file, or in memory that no buffer has allocated.
fn is_foreign(parser: &mut Parser, buffer: Value, viewed: Value) -> Parsed<bool> {
    let direct = parser.vm.jdk_class(fields::DIRECT_BUFFER);
    let cleaner = fields::BUFFER_CLEANER.resolve(parser)?;
    let file = fields::BUFFER_FILE.resolve(parser)?;
    let viewed = parser.samples(viewed);
    let owners = if viewed.iter().any(Option::is_some) { viewed } else { parser.samples(buffer) };
    Ok(owners.into_iter().flatten().any(|owner| {
        let [cleaner, file] = [cleaner, file].map(|field| parser.vm.sample_field(owner, field));
        let null = Some(FieldValue::Bits(0));
        parser.vm.sample_class(owner) != direct || cleaner == null || file != null
    }))
}
