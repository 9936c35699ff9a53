//! The patch that makes `AbstractPipeline` call `SundaHook`.
//!
//! The class is patched by a retransform once it is prepared. To listen for class files from the start would make the
//! JVM give up its class archives. If it takes no plain loops, the agent afterwards listens only once it compiles,
//! since a kernel's classes may be redefined, or once there is a Java agent, whose retransform would otherwise remove the patch.

use crate::regions::recording;
use crate::state::{Agent, define_helpers};
use jvmti_bindings::sys::jvmti;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};
use sunda_bytecode::{Hook, Redirect, Replacement, redirect_calls};
use sunda_hotspot::{Env, Object, describe};
use sunda_reason::Reason;

const PIPELINE: &CStr = c"java/util/stream/AbstractPipeline";
const PIPELINE_SIGNATURE: &str = "Ljava/util/stream/AbstractPipeline;";
const INSTRUMENTATION_SIGNATURE: &str = "Lsun/instrument/InstrumentationImpl;";
pub(super) const HOOK: Hook = Hook {
    class: "java/util/stream/SundaHook",
    watch: "(Ljava/util/Spliterator;Ljava/util/stream/AbstractPipeline;Ljava/lang/Object;)Ljava/lang/Object;",
    marker: "java/util/stream/SundaHook$Watched",
};

pub(super) const REDIRECTS: [Redirect; 2] = [
    Redirect {
        method: "evaluate",
        callee: "evaluateParallel",
        descriptor: "(Ljava/util/stream/TerminalOp;Ljava/util/stream/PipelineHelper;Ljava/lang/Object;)Ljava/lang/Object;",
        after_source: 0,
        passes_first: true,
    },
    Redirect {
        method: "evaluate",
        callee: "evaluateToNode",
        descriptor: "(Ljava/util/stream/AbstractPipeline;Ljava/util/stream/PipelineHelper;Ljava/lang/Object;Z\
                     Ljava/util/function/IntFunction;)Ljava/util/stream/Node;",
        after_source: 2,
        passes_first: false,
    },
];

/// For the stages in front of a stateful one.
pub(super) const REPLACEMENTS: [Replacement; 2] = [
    Replacement {
        method: "sourceSpliterator",
        callee: "opEvaluateParallelLazy",
        descriptor: "(Ljava/util/stream/AbstractPipeline;Ljava/util/stream/PipelineHelper;Ljava/util/Spliterator;)\
                     Ljava/util/Spliterator;",
    },
    Replacement {
        method: "evaluateToArrayNode",
        callee: "opEvaluateParallel",
        descriptor: "(Ljava/util/stream/AbstractPipeline;Ljava/util/stream/PipelineHelper;Ljava/util/Spliterator;\
                     Ljava/util/function/IntFunction;)Ljava/util/stream/Node;",
    },
];

/// Patches the class now if it is there, and otherwise when it is [noticed](notice).
pub fn install(agent: &Agent, env: Env) -> Result<(), Reason> {
    agent.tool.listen(jvmti::JVMTI_EVENT_CLASS_PREPARE, true);
    let patch_loaded =
        || agent.tool.loaded_classes().into_iter().flatten().try_for_each(|class| notice(agent, env, class));
    env.frame(|| Ok(patch_loaded())).map_err(|thrown| Reason::JvmThrew(describe(env, thrown)))?
}

/// A class has been prepared.
pub fn notice(agent: &Agent, env: Env, class: Object) -> Result<(), Reason> {
    static HAS_PIPELINE: AtomicBool = AtomicBool::new(false);
    static HAS_JAVA_AGENT: AtomicBool = AtomicBool::new(false);
    match agent.tool.signature(class).as_deref() {
        Some(PIPELINE_SIGNATURE) if !HAS_PIPELINE.swap(true, Ordering::SeqCst) => {
            agent.starting_up(|| patch(agent, env, class))?
        }
        Some(INSTRUMENTATION_SIGNATURE) => HAS_JAVA_AGENT.store(true, Ordering::SeqCst),
        other => {
            recording::notice(other.unwrap_or_default());
            return Ok(());
        }
    }
    if HAS_PIPELINE.load(Ordering::SeqCst) && HAS_JAVA_AGENT.load(Ordering::SeqCst) {
        agent.watch_class_files();
    }
    Ok(())
}

fn patch(agent: &Agent, env: Env, class: Object) -> Result<(), Reason> {
    define_helpers(env, |name| name.starts_with("java/util/stream/"))?;
    // A class archive may have linked these to the old methods. The JVM corrects that only in classes that are loaded.
    let load = |shape| sunda_hotspot::load_boot_class(env, &format!("java.util.stream.{shape}Pipeline"));
    ["Reference", "Int", "Long", "Double"]
        .into_iter()
        .try_for_each(load)
        .map_err(|thrown| Reason::JvmThrew(describe(env, thrown)))?;
    let patched = agent.watching_class_files(|| agent.tool.retransform(class));
    patched.ok_or(Reason::UnexpectedJvm("the JVM refuses to change its stream library".into()))
}

/// What to put in place of a class file that is being retransformed, if it is the one to patch.
pub fn patched(name: &CStr, bytes: &[u8]) -> Result<Option<Vec<u8>>, Reason> {
    if name != PIPELINE {
        return Ok(None);
    }
    let unexpected = |error| Reason::UnexpectedJvm(format!("the stream library is not as Sunda expects: {error}"));
    redirect_calls(bytes, &HOOK, &REDIRECTS, &REPLACEMENTS).map(Some).map_err(unexpected)
}
