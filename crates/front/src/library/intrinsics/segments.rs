//! Native memory segments. Their own code goes through method handles, so the checks are made here.
//!
//! Nothing can be shown of a segment's memory, whatever its class: two may overlap, and one may lie in a mapped file.
//! Closing an arena waits until each thread has paused, so memory that is found open stays so until the next pause.

use super::bytes::Access;
use super::{Call, Outcome};
use crate::MethodInfo;
use crate::library::{self, Trait, fields};
use crate::parse::{Parsed, Parser, value_of};
use sunda_bytecode::Handler;
use sunda_ir::{BinaryOp, Condition, JavaType, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

/// Below this, a position times the size of a number cannot overflow.
const MAX_POSITION: i64 = 1 << 56;

/// `get`, `set`, `getAtIndex` or `setAtIndex`, with a layout, a position and perhaps a value.
pub fn access(parser: &mut Parser, call: Call, ty: JavaType, stores: bool, is_indexed: bool) -> Parsed<Outcome> {
    parser.require_cpu(Construct::GpuBuffer)?;
    parser.escape_top(call.all_slots())?;
    let segment = match call.receiver {
        Some(Slot::Value(refined)) => refined,
        _ => value_of(parser.peek(call.slots)),
    };
    let class = parser.func[segment].stamp.exact_class();
    let native = parser.vm.jdk_class(fields::NATIVE_SEGMENT);
    if !class.is_some_and(|class| parser.vm.is_subtype(class, native)) {
        return parser.give_up(Construct::MappedOrHeapSegment);
    }
    require_bad_pages(parser)?;

    let parameter = |parser: &Parser, slot: usize| value_of(parser.peek(call.slots - 1 - slot));
    let (alignment, is_big_endian) = read_layout(parser, parameter(parser, 0))?;
    let position = parameter(parser, 1);
    let size = i64::from(ty.memory_stamp().size_in_bytes());
    let offset = if is_indexed { parser.binary_with(BinaryOp::Mul, position, size) } else { position };
    let start = fields::SEGMENT_ADDRESS.load(parser, segment)?;
    let length = fields::SEGMENT_LENGTH.load(parser, segment)?;
    let address = parser.binary(BinaryOp::Add, start, offset);
    let end = parser.binary_with(BinaryOp::Add, offset, size);
    let low_bits = parser.binary_with(BinaryOp::Add, alignment, -1);
    let misalignment = parser.binary(BinaryOp::And, address, low_bits);
    let is_read_only = fields::SEGMENT_IS_READ_ONLY.load(parser, segment)?;
    let checks = [
        parser.compare_with(Condition::Below, position, MAX_POSITION),
        parser.compare(Condition::Le, end, length),
        parser.is_zero(misalignment),
        parser.compare_with(Condition::Le, alignment, if is_indexed { size } else { i64::MAX }),
        if stores { parser.is_zero(is_read_only) } else { parser.func.boolean(true) },
    ];
    let is_valid = parser.all(&checks);
    parser.guard(is_valid, Construct::SegmentAccess)?;

    let object = require_open(parser, segment)?;
    let value = stores.then(|| parameter(parser, 3));
    Access { ty, is_native: true, object, offset: address, is_big_endian, value }.build(parser, call)
}

/// Before an access to memory that may lie in a file which has been cut short.
pub(super) fn require_bad_pages(parser: &mut Parser) -> Parsed {
    if !parser.vm.survives_bad_pages() {
        parser.give_up(Construct::PossiblyMappedSegment)
    } else if may_catch_internal_error(parser) {
        parser.give_up(Construct::SegmentInTry)
    } else {
        Ok(())
    }
}

/// A kernel that meets a bad page is abandoned, and runs no handler. A buffer's own only keeps it alive.
fn may_catch_internal_error(parser: &mut Parser) -> bool {
    Vec::from_iter(parser.frames()).into_iter().any(|(method, bci)| {
        let MethodInfo { code, pool, .. } = parser.vm.method(method);
        let catches = |handler: &Handler| {
            let is_finally = handler.catch_type == 0;
            is_finally
                || pool
                    .class_name(handler.catch_type)
                    .is_ok_and(|class| library::has(class, Trait::CatchesInternalError))
        };
        !parser.holder_has(method, Trait::Buffer) && code.is_ok_and(|code| code.handlers_at(bci).any(catches))
    })
}

/// Its alignment, and whether it is big-endian. Its interface is sealed, so its class needs no guard.
fn read_layout(parser: &mut Parser, layout: Value) -> Parsed<(Value, Value)> {
    let layout = parser.non_null(layout)?;
    let order = fields::LAYOUT_ORDER.load(parser, layout)?;
    let big_endian = fields::BIG_ENDIAN.resolve(parser)?;
    let big_endian = parser.get_static(big_endian)?;
    let alignment = fields::LAYOUT_ALIGNMENT.load(parser, layout)?;
    Ok((alignment, parser.compare(Condition::Eq, order, big_endian)))
}

/// Gives the segment behind the guard that it is open.
fn require_open(parser: &mut Parser, segment: Value) -> Parsed<Value> {
    let session = fields::SEGMENT_SESSION.load(parser, segment)?;
    let session = parser.non_null(session)?;
    let owner = fields::SESSION_OWNER.load(parser, session)?;
    let is_shared = parser.is_zero(owner);
    parser.guard(is_shared, Construct::ConfinedSegment)?;
    let offset = fields::SESSION_STATE.resolve(parser)?.offset;
    let state = parser.load(Place::Watched { offset }, &[session]);
    let zero = parser.int(0);
    let is_open = parser.compare(Condition::Le, zero, state);
    let guard = parser.guard(is_open, Construct::ClosedArena)?;
    Ok(parser.refine(segment, guard, Stamp::NON_NULL))
}
