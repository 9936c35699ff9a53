//! Native methods that any object may be given to.

use super::{Call, Outcome};
use crate::Argument;
use crate::library::Trait;
use crate::parse::{Parsed, Parser, reachable};
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, Op, Place, Slot, Stamp};
use sunda_reason::Construct;

/// `Object.getClass`.
pub fn get_class(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let Some(class) = call.receiver.and_then(|receiver| parser.exact_class(receiver)) else {
        return Ok(Outcome::Declined);
    };
    let mirror = parser.argument(Argument::Mirror(class), Stamp::NON_NULL);
    call.returns(parser, mirror)
}

/// `Object.hashCode` and `System.identityHashCode`. The JVM puts a hash into the object's first word when it is first
/// asked for, and it is there whenever the three lowest bits say that the object is neither locked nor being moved.
pub fn identity_hash(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    const UNLOCKED: i64 = 1;
    let shift = if parser.capabilities().on_java_thread { parser.vm.hash_shift() } else { None };
    let Some(shift) = shift else { return Ok(Outcome::Declined) };
    let Slot::Value(object) = call.receiver.unwrap_or(parser.peek(0)) else {
        return parser.give_up(Construct::IdentityHash);
    };
    let object = parser.guard_not_null(object, Construct::IdentityHash)?;
    let start = parser.func.int(Kind::I64, 0);
    let word = parser.build(Op::Load(Place::Bytes { ty: JavaType::Long, is_native: false }), &[object, start]);
    let state = parser.binary_with(BinaryOp::And, word, 7);
    let hash = parser.binary_with(BinaryOp::Ushr, word, shift.into());
    let hash = parser.build(Op::Convert(Kind::I32), &[hash]);
    let hash = parser.binary_with(BinaryOp::And, hash, i32::MAX.into());
    let conditions = [parser.compare_with(Condition::Eq, state, UNLOCKED), parser.is_not_zero(hash)];
    let is_there = parser.all(&conditions);
    parser.guard(is_there, Construct::IdentityHash)?;
    call.returns(parser, hash)
}

/// `Reference.reachabilityFence`. A virtual object keeps alive what it refers to.
pub fn keep_alive(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    // A GPU's launch holds all its objects, and an access to a buffer holds the owner of its memory.
    if !parser.capabilities().on_java_thread || parser.holder_has(parser.scope().method, Trait::Buffer) {
        return call.returns_nothing(parser);
    }
    let kept = parser.peek(0);
    let objects = reachable(&parser.state, [&kept], &[]);
    let fields = objects.into_iter().flat_map(|index| parser.object(index).fields.clone());
    for slot in Vec::from_iter(fields.chain([kept])) {
        if let Slot::Value(value) = slot
            && parser.func.kind(value) == Kind::Ref
            && parser.func.as_constant(value).is_none()
        {
            parser.build(Op::KeepAlive, &[value]);
        }
    }
    call.returns_nothing(parser)
}
