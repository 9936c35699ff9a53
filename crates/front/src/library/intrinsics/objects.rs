//! Native methods that any object may be given to.

use super::{Call, Outcome};
use crate::Argument;
use crate::library::Trait;
use crate::parse::{Parsed, Parser, reachable};
use sunda_ir::{Kind, Op, Slot, Stamp};

/// `Object.getClass`.
pub fn get_class(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let Some(class) = call.receiver.and_then(|receiver| parser.exact_class(receiver)) else {
        return Ok(Outcome::Declined);
    };
    let mirror = parser.argument(Argument::Mirror(class), Stamp::NON_NULL);
    call.returns(parser, mirror)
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
