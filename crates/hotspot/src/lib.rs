//! Everything that Sunda knows about HotSpot: its classes and code for the compiler, its heap for kernels, and an
//! interpreter that finishes elements through JNI. It knows nothing about streams.

mod classes;
mod compilation;
mod heap;
mod interpreter;
mod jni;
mod jvmti;
mod known;
mod math;
mod metadata;
mod self_test;
mod structs;
mod symbols;

pub use classes::{Body, Class, Field, Method, Pool, VECTOR_API};
pub use compilation::{Compilation, Lesson, Lessons};
pub use heap::Heap;
pub use interpreter::{Activation, Interpreter, Stop, Value};
pub use jni::{Env, Java, Object, Thrown};
pub use jvmti::Tool;
pub use known::{Known, describe, load_boot_class};
pub use math::on_stub;
pub use structs::Checked;
pub use symbols::Symbols;

use heap::{HeapLayout, Thread, ThreadLayout};
use std::sync::atomic::AtomicBool;
use structs::Structs;

const VERSIONS: [u32; 3] = [17, 21, 25];

/// Sunda's own classes need JDK 17.
fn accepted(version: &str, any_jdk: bool) -> Checked<u32> {
    match version.parse() {
        Ok(number) if VERSIONS.contains(&number) || (any_jdk && number > VERSIONS[0]) => Ok(number),
        Ok(18..) => Err(format!(
            "this is JDK {version}, and Sunda knows only 17, 21 and 25; the option any-jdk tries it all the same"
        )),
        _ => Err(format!("this is JDK {version}, and Sunda needs 17, 21 or 25")),
    }
}

/// What must be learned about the VM before the program starts. It takes under a millisecond.
pub struct Survey {
    tool: Tool,
    version: u32,
    structs: Structs,
    threads: ThreadLayout,
}

impl Survey {
    /// On the main thread, when the VM has been initialized.
    pub fn new(tool: Tool, env: Env, any_jdk: bool) -> Checked<Survey> {
        let version = accepted(&tool.property("java.vm.specification.version").unwrap_or_default(), any_jdk)?;
        let structs = Structs::read()?;
        if structs::symbol(c"libjdwp.so", "Agent_OnLoad").is_some() {
            return Err("a debugger may attach, and kernels would not stop at its breakpoints".into());
        } else if structs.is_on("UseJVMCICompiler") {
            return Err("the JVM compiles with Graal, whose Math may differ from its interpreter's".into());
        }
        Ok(Survey { tool, version, threads: ThreadLayout::find(env, &structs)?, structs })
    }
}

/// A VM that has passed Sunda's tests.
pub struct Jvm {
    tool: Tool,
    threads: ThreadLayout,
    heap: HeapLayout,
    metadata: metadata::Metadata,
    math: math::MathRoutines,
    classes: classes::Classes,
    /// Set when any class is about to be redefined. Until then, kernels need not check theirs.
    has_seen_redefinition: &'static AtomicBool,
}

impl Jvm {
    /// The helper classes must have been defined.
    pub fn new(survey: &Survey, env: Env, has_seen_redefinition: &'static AtomicBool) -> Checked<&'static Jvm> {
        let Survey { tool, version, ref structs, threads } = *survey;
        let (heap, metadata) = (HeapLayout::find(env, structs)?, metadata::Metadata::find(structs)?);
        let (math, classes) = (math::MathRoutines::find(env, tool, version), Default::default());
        let jvm = Box::leak(Box::new(Jvm { tool, threads, heap, metadata, math, classes, has_seen_redefinition }));
        self_test::run(jvm, env).map(|()| &*jvm)
    }

    pub fn layout(&self) -> sunda_ir::Layout {
        self.heap.layout
    }

    fn thread(&self, env: Env) -> Thread {
        self.threads.of(env)
    }
}

impl Survey {
    pub fn collector(&self) -> Option<&'static str> {
        let is_used = |name: &&str| self.structs.is_on(&format!("Use{}GC", name.trim_end_matches("GC")));
        ["G1", "Parallel", "Serial", "ZGC", "Shenandoah", "Epsilon"].into_iter().find(is_used)
    }

    /// The bytes of this thread's stack that are still unused, guard pages included.
    pub fn free_stack(&self, env: Env) -> u64 {
        self.threads.of(env).free_stack()
    }
}

/// An `InternalError`, for what cannot happen.
pub fn fault(env: Env, what: &str) -> Thrown {
    env.error("java/lang/InternalError", &format!("Sunda: {what}"))
}

#[cfg(test)]
mod tests {
    use super::accepted;

    #[test]
    fn an_unknown_jdk_needs_the_users_word() {
        let cases = [("21", false), ("26", false), ("26", true), ("11", true), ("1.8", true)];
        assert_eq!(cases.map(|(version, any)| accepted(version, any).ok()), [Some(21), None, Some(26), None, None]);
        assert!(accepted("26", false).unwrap_err().contains("any-jdk"));
    }
}
