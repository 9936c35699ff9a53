//! Exceptions: raising them in the JVM's words, and finding their handlers.

use super::{Interpreter, Value, traces};
use crate::interruption;
use crate::jni::{Java, Object, Thrown};
use crate::known::{Known, THROWS};
use crate::{Body, args};
use std::ops::Range;
use std::sync::Arc;
use sunda_ir::Kind;

impl Interpreter {
    pub(super) fn divide_by_zero(&self) -> Java<()> {
        static THROW: Known = Known::on_class(THROWS, "divideByZero", "()V");
        THROW.run(self.env, &[])
    }

    pub(super) fn pop_non_null(&mut self) -> Java<Value> {
        static THROW: Known = Known::on_class(THROWS, "nullPointer", "(Ljava/lang/Class;II)V");
        let jvm = self.jvm;
        let env = self.env;
        let frame = self.top();
        let value = frame.pop(Kind::Ref);
        if value.object() == Object::NULL {
            let class = &frame.body.pool.class;
            // The JVM explains the code that a class has now, and none of a hidden class. Another agent may have put the
            // same code in its place, and then its constants keep their numbers.
            let then = frame.body.whole.as_ref().unwrap_or(&frame.code);
            let is_same = |now: Arc<Body>| now.code.as_ref().is_ok_and(|now| now.instructions == then.instructions);
            let explains =
                !class.is_hidden() && (frame.body.is_current(env) || is_same(jvm.body(env, &frame.body.method)?));
            let methods = jvm.facts.methods.filter(|_| explains && jvm.facts.explains_nulls);
            let number = methods.and_then(|methods| methods.number(jvm.thread(env), frame.body.method.key()));
            let class = if number.is_some() { class.mirror } else { Object::NULL };
            THROW.run(env, args![class, number.unwrap_or(0), frame.bci as i32])?;
        }
        Ok(value)
    }

    /// Goes to the handler. If there is none, the element is over. Those in the `passed` part of the innermost frame do not count.
    pub fn unwind(&mut self, thrown: Value, mut passed: Range<u32>) -> Java<()> {
        while let Some(frame) = self.frames.last() {
            let code = frame.code.clone();
            let bci = frame.bci;
            for handler in code.handlers_at(bci).filter(|handler| !passed.contains(&handler.target)) {
                if handler.catch_type == 0 || self.class(handler.catch_type)?.has_instance(self.env, thrown.object()) {
                    interruption::settle(self.env, thrown.object());
                    (self.top().bci, self.top().stack) = (handler.target, vec![thrown]);
                    return Ok(());
                }
            }
            self.frames.pop();
            passed = 0..0;
        }
        Err(Thrown(self.env.local(thrown.object())))
    }

    /// If the object is an exception that was made just now, adds the frames that the JVM could not see.
    pub(super) fn complete_trace(&self, object: Object) {
        if !self.frames.is_empty() {
            traces::complete_trace(self.jvm, self.env, object, self.unseen(), self.stand_ins, self.skipped);
        }
    }
}
