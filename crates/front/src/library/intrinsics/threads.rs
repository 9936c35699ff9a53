//! A plain loop stays on its own thread, so it may ask whether that has been interrupted.

use super::{Call, Outcome};
use crate::Argument;
use crate::library::fields::THREAD_INTERRUPTED;
use crate::parse::{Parsed, Parser, value_of};
use sunda_ir::{Condition, Slot, Stamp, Value};
use sunda_reason::Construct;

/// `Thread.currentThread`.
pub fn current(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    if !parser.is_plain_loop() {
        return Ok(Outcome::Declined);
    }
    let thread = parser.argument(Argument::CurrentThread, Stamp::NON_NULL);
    call.returns(parser, thread)
}

/// `Thread.isInterrupted`.
pub fn is_interrupted(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let Some(thread @ Slot::Value(_)) = call.receiver.filter(|_| parser.is_plain_loop()) else {
        return Ok(Outcome::Declined);
    };
    let flag = read(parser, value_of(thread))?;
    call.returns(parser, flag)
}

/// `Thread.interrupted`. Java clears a flag that is set.
pub fn interrupted(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    if !parser.is_plain_loop() {
        return Ok(Outcome::Declined);
    }
    let thread = parser.argument(Argument::CurrentThread, Stamp::NON_NULL);
    let flag = read(parser, thread)?;
    let no = parser.int(0);
    let is_clear = parser.compare(Condition::Eq, flag, no);
    parser.guard(is_clear, Construct::CurrentThread { method: "java.lang.Thread.interrupted".into() })?;
    call.returns(parser, no)
}

fn read(parser: &mut Parser, thread: Value) -> Parsed<Value> {
    let field = THREAD_INTERRUPTED.resolve(parser)?;
    parser.read_flag(thread, field)
}
