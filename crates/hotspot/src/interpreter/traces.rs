//! Adds the frames that the JVM could not see to the stack trace of an exception that was made just now.

use crate::args;
use crate::jni::{Env, Java, Object, Thrown};
use crate::known::{Known, KnownClass, TRACES};
use crate::vm::members;
use crate::{Body, Jvm};

const FRAME: &str = "java/lang/StackTraceElement";

/// The frames that lie between an element's own and the JVM's.
#[derive(Clone, Copy)]
pub struct Skipped {
    /// A `LongFunction` that gives them, innermost first.
    pub source: Object,
    /// Its argument.
    pub element: i64,
}

impl Skipped {
    /// For an excerpt, whose outermost frame takes the place of the JVM's innermost.
    pub const NONE: Skipped = Skipped { source: Object::NULL, element: 0 };
}

/// `frames` are methods and bytecode indexes, innermost first. So many of them may have stand-ins in the trace. It does
/// nothing unless the object is an exception.
pub fn complete_trace<'a>(
    jvm: &Jvm,
    env: Env,
    object: Object,
    frames: impl Iterator<Item = (&'a Body, u32)>,
    stand_ins: usize,
    skipped: Skipped,
) {
    static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
    static FRAMES: KnownClass = KnownClass::new(FRAME);
    static COMPLETE: Known = Known::on_class(
        TRACES,
        "complete",
        "(Ljava/lang/Throwable;[Ljava/lang/StackTraceElement;ILjava/util/function/LongFunction;JI)V",
    );
    if object == Object::NULL || !THROWABLE.get(env).is_ok_and(|class| env.is_instance(object, class)) {
        return;
    }
    // With no stack or heap left, the program's own exception matters more than its trace.
    let completed = env.frame(|| {
        let shown = frames.filter(|(body, _)| !body.pool.class.is_hidden());
        let elements: Vec<Object> = shown.map(|(body, bci)| trace_element(env, body, bci)).collect::<Java<_>>()?;
        let elements = env.objects(FRAMES.get(env)?, &elements)?;
        let Skipped { source, element } = skipped;
        COMPLETE.run(env, args![object, elements, stand_ins as i32, source, element, jvm.facts.max_trace_depth as i32])
    });
    completed.err().into_iter().for_each(|Thrown(ignored)| env.delete(ignored));
}

fn trace_element(env: Env, body: &Body, bci: u32) -> Java<Object> {
    static NEW: Known = Known::on_class(
        TRACES,
        "frame",
        "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;I)Ljava/lang/StackTraceElement;",
    );
    let file = body.file.as_ref().map_or(Ok(Object::NULL), |file| env.string(file))?;
    let line = body.line(bci).map_or(-1, |line| line as i32);
    let element = NEW.object(env, args![body.pool.class.mirror, env.string(&body.method.name)?, file, line])?;
    members::FORMAT_FRAME.run(env, args![element]).map(|()| element)
}
