//! What replaces the calls of methods that are native, or have a better form than their bytecode.
//!
//! An intrinsic finds its arguments on the operand stack, and leaves them there until it has made its last guard, so
//! that the JVM can make the call again. Then it takes them off and pushes the result. If it declines, it has changed
//! nothing.

pub(super) mod arithmetic;
pub(super) mod arrays;
pub(super) mod atomics;
pub(super) mod buffers;
mod bytes;
pub(super) mod copies;
pub(super) mod gaussian;
pub(super) mod halves;
pub(super) mod objects;
pub(super) mod random;
pub(super) mod segments;
pub(super) mod streams;
pub(super) mod threads;

pub(crate) use atomics::read_volatile;

use crate::parse::{Parsed, Parser};
use sunda_ir::{MethodId, Slot, Value};

#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub method: MethodId,
    /// What its parameters take on the stack, without the receiver.
    pub slots: usize,
    /// The one on the stack, with what guards have shown of it. It is not null.
    pub receiver: Option<Slot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Replaced,
    /// The call is treated like any other.
    Declined,
}

impl Call {
    pub fn all_slots(self) -> usize {
        self.slots + usize::from(self.receiver.is_some())
    }

    /// Ends a call that has a result.
    fn returns(self, parser: &mut Parser, result: Value) -> Parsed<Outcome> {
        parser.replace_top(self.all_slots(), Slot::Value(result));
        Ok(Outcome::Replaced)
    }

    fn returns_nothing(self, parser: &mut Parser) -> Parsed<Outcome> {
        parser.pop_slots(self.all_slots());
        Ok(Outcome::Replaced)
    }
}
