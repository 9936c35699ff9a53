//! Exceptions: raising them in the JVM's words, giving them the JVM's stack trace, and finding their handlers.

use super::{Activation, Interpreter, Value};
use crate::jni::{Java, Object, Thrown};
use crate::known::{Known, KnownClass, THROWS, TRACES};
use sunda_ir::Kind;

const FRAME: &str = "java/lang/StackTraceElement";

impl Interpreter {
    pub(super) fn divide_by_zero(&self) -> Java<()> {
        static THROW: Known = Known::on_class(THROWS, "divideByZero", "()V");
        THROW.word(self.env, &[]).map(drop)
    }

    pub(super) fn pop_non_null(&mut self) -> Java<Value> {
        static THROW: Known = Known::on_class(THROWS, "nullPointer", "(Ljava/lang/Class;II)V");
        let (jvm, env, frame) = (self.jvm, self.env, self.top());
        let value = frame.pop(Kind::Ref);
        if value.object() == Object::NULL {
            let class = &frame.body.pool.class;
            // The JVM explains the code that a class has now, and none of a hidden class.
            let explains = !class.is_hidden() && class.redefinitions(env)? == frame.body.pool.redefinitions;
            let number = jvm.metadata.number(jvm.thread(env), frame.body.method.id);
            THROW.word(env, &[if explains { class.mirror.0 } else { 0 }, number.into(), frame.bci.into()])?;
        }
        Ok(value)
    }

    /// Goes to the handler. If there is none, the element is over.
    pub(super) fn unwind(&mut self, thrown: Value) -> Java<()> {
        while let Some(frame) = self.frames.last() {
            let (code, bci) = (frame.code.clone(), frame.bci);
            for handler in code.handlers_at(bci) {
                if handler.catch_type == 0 || self.class(handler.catch_type)?.has_instance(self.env, thrown.object()) {
                    (self.top().bci, self.top().stack) = (handler.target, vec![thrown]);
                    return Ok(());
                }
            }
            self.frames.pop();
        }
        Err(Thrown(self.env.local(thrown.object())))
    }

    /// If the object is an exception that was made just now, adds the frames that the JVM could not see.
    pub(super) fn complete_trace(&self, object: Object) {
        static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
        static FRAMES: KnownClass = KnownClass::new(FRAME);
        static COMPLETE: Known = Known::on_class(
            TRACES,
            "complete",
            "(Ljava/lang/Throwable;[Ljava/lang/StackTraceElement;Ljava/util/function/Supplier;)V",
        );
        let env = self.env;
        if self.frames.is_empty()
            || object == Object::NULL
            || !THROWABLE.get(env).is_ok_and(|class| env.is_instance(object, class))
        {
            return;
        }
        // With no stack or heap left, the program's own exception matters more than its trace.
        let completed = env.frame(|| {
            let shown = self.frames.iter().rev().filter(|frame| !frame.body.pool.class.is_hidden());
            let frames: Vec<Object> = shown.map(|frame| self.trace_element(frame)).collect::<Java<_>>()?;
            COMPLETE.word(env, &[object.0, env.objects(FRAMES.get(env)?, &frames)?.0, self.skipped_frames.0])
        });
        completed.err().into_iter().for_each(|Thrown(ignored)| env.delete(ignored));
    }

    fn trace_element(&self, Activation { body, bci, .. }: &Activation) -> Java<Object> {
        static NEW: Known = Known::on_class(
            TRACES,
            "frame",
            "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;I)Ljava/lang/StackTraceElement;",
        );
        static FORMAT: Known = Known::on_object(FRAME, "computeFormat", "()V");
        let env = self.env;
        let file = body.file.as_ref().map_or(Ok(Object::NULL), |file| env.string(file))?;
        let line = body.line(*bci).map_or(u64::MAX, u64::from);
        let element = NEW.object(env, &[body.pool.class.mirror.0, env.string(&body.method.name)?.0, file.0, line])?;
        FORMAT.word(env, &[element.0]).map(|_| element)
    }
}
