//! Everything that Sunda knows about HotSpot: its classes and code for the compiler, its heap for kernels, and an
//! interpreter that finishes elements through JNI. It knows nothing about streams.
//!
//! The module `jni` says what its types guarantee of handles, and what is left to the code that uses them.

mod background;
mod classes;
mod compilation;
mod heap;
mod interpreter;
mod interruption;
mod jni;
mod jvmti;
mod known;
mod profiling;
mod redefinitions;
mod resuming;
mod symbols;
mod vm;

pub use classes::{Body, Class, Field, Method, Pool};
pub use compilation::{Compilation, Hints, Lesson, Lessons, Unwound};
pub use heap::{Heap, Needs};
pub use interpreter::{
    Activation, Call, Continued, Effect, Interpreter, Overwritten, Skipped, Stop, Value, complete_trace, continue_call,
    hold_monitor, in_frame,
};
pub use interruption::{bad_page, is_interrupted, take_interruption};
pub use jni::{Env, Id, Java, JavaValue, Object, Thrown};
pub use jvmti::{StackFrame, Tool};
pub use known::{Known, describe, has_security_manager, load_boot_class};
pub use redefinitions::last_redefinition;
pub use resuming::Suspended;
pub use symbols::Symbols;
pub use vm::{Survey, is_dumping_archive, on_stub};

use std::sync::atomic::AtomicBool;
use sunda_reason::{Capability, Reason};
use vm::{Facts, Thread};

/// A VM that has passed Sunda's probes.
pub struct Jvm {
    tool: Tool,
    facts: Facts,
    classes: classes::Classes,
    /// Set when any class is about to be redefined. Until then, kernels need not check theirs.
    has_seen_redefinition: &'static AtomicBool,
}

impl Jvm {
    /// The helper classes must have been defined. The capability `without` is not even tried.
    pub fn new(
        survey: &Survey,
        env: Env,
        without: Option<Capability>,
        has_seen_redefinition: &'static AtomicBool,
    ) -> Result<&'static Jvm, Reason> {
        let facts = Facts::find(survey, env, without).map_err(Reason::UnexpectedJvm)?;
        Ok(Box::leak(Box::new(Jvm { tool: survey.tool, facts, classes: Default::default(), has_seen_redefinition })))
    }

    pub fn layout(&self) -> sunda_ir::Layout {
        self.facts.objects.layout
    }

    /// For the functions of `Math` in a kernel, as far as this JVM's routines can be followed.
    pub fn traces_for(&self, func: &sunda_ir::Function) -> Vec<sunda_ir::Trace> {
        self.facts.math.traces_for(func)
    }

    /// The capabilities that Sunda does without in this VM, and why.
    pub fn dropped(&self) -> &[(Capability, String)] {
        &self.facts.dropped
    }

    /// Whether an element that has had an effect can be finished.
    pub fn can_interpret(&self) -> bool {
        self.facts.methods.is_some()
    }

    fn thread(&self, env: Env) -> Thread {
        self.facts.threads.of(env)
    }
}

/// An `InternalError`, for what cannot happen.
pub fn fault(env: Env, what: &str) -> Thrown {
    env.error("java/lang/InternalError", &format!("Sunda: {what}"))
}
