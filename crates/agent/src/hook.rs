//! The JVM's events, and the patch that makes `AbstractPipeline` call `SundaHook`.
//!
//! The class is patched by a retransform once it is prepared. To listen for class files from the start would make the
//! JVM give up its class archives. Listening also slows the loading of every class, so it waits until there is a
//! parallel stream, whose classes may be redefined, or a Java agent, whose retransform would otherwise remove the patch.

use crate::{Agent, agent, contained, perf, report, saving};
use jvmti_bindings::sys::jni::{JNIEnv, jobject};
use jvmti_bindings::sys::jvmti::{self, jvmtiEnv, jvmtiEventCallbacks};
use parking_lot::Mutex;
use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering;
use sunda_bytecode::{Hook, Redirect, redirect_calls};
use sunda_hotspot::{Checked, Env, Object, Survey, describe};
use sunda_kernel::{Device, Isa};

const PIPELINE: &CStr = c"java/util/stream/AbstractPipeline";
const PIPELINE_SIGNATURE: &str = "Ljava/util/stream/AbstractPipeline;";
const INSTRUMENTATION_SIGNATURE: &str = "Lsun/instrument/InstrumentationImpl;";
const HOOK: Hook = Hook {
    class: "java/util/stream/SundaHook",
    watch: "(Ljava/util/Spliterator;Ljava/util/stream/AbstractPipeline;Ljava/util/stream/TerminalOp;)Ljava/lang/Object;",
    marker: "java/util/stream/SundaHook$Watched",
};

const REDIRECTS: [Redirect; 2] = [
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

pub fn callbacks() -> jvmtiEventCallbacks {
    let mut callbacks = jvmtiEventCallbacks::default();
    callbacks.VMInit = Some(on_init);
    callbacks.VMDeath = Some(on_death);
    callbacks.ClassPrepare = Some(on_prepare);
    callbacks.ClassFileLoadHook = Some(on_class_file);
    callbacks.DynamicCodeGenerated = Some(sunda_hotspot::on_stub);
    callbacks
}

pub fn listen(agent: &Agent) {
    agent.tool.listen(jvmti::JVMTI_EVENT_VM_INIT, true);
    agent.tool.listen(jvmti::JVMTI_EVENT_VM_DEATH, agent.options.is_reported() || perf::is_wanted());
}

/// Sunda stands down if an event's work fails.
fn handle(work: impl FnOnce(&'static Agent) -> Checked<()>) {
    agent().or_stand_down(contained(|| work(agent())).flatten());
}

unsafe extern "system" fn on_init(_: *mut jvmtiEnv, env: *mut JNIEnv, _: jobject) {
    // SAFETY: the JVM passes this thread's environment.
    let env = unsafe { Env::from_raw(env) };
    handle(|agent| {
        if agent.options.is_reported() {
            saving::start(agent);
        }
        if agent.options.device == Device::Off {
            return Err("the device is off".into());
        }
        Isa::of_host()?;
        _ = agent.survey.set(Survey::new(agent.tool, env, agent.options.any_jdk)?);
        agent.tool.listen(jvmti::JVMTI_EVENT_CLASS_PREPARE, true);
        let patch_loaded =
            || agent.tool.loaded_classes().into_iter().flatten().try_for_each(|class| notice(agent, env, class));
        env.frame(|| Ok(patch_loaded())).map_err(|thrown| describe(env, thrown))?
    });
}

unsafe extern "system" fn on_prepare(_: *mut jvmtiEnv, env: *mut JNIEnv, _: jobject, class: jobject) {
    // SAFETY: as above.
    handle(|agent| notice(agent, unsafe { Env::from_raw(env) }, Object(class as u64)));
}

struct Stage {
    has_begun_patch: bool,
    /// Whether class files must be listened for once it has.
    watches: bool,
}

static STAGE: Mutex<Stage> = Mutex::new(Stage { has_begun_patch: false, watches: false });

pub fn watch_class_files(agent: &Agent) {
    let mut stage = STAGE.lock();
    if !std::mem::replace(&mut stage.watches, true) && stage.has_begun_patch {
        settle_events(agent, true);
    }
}

fn settle_events(agent: &Agent, watches: bool) {
    agent.tool.listen(jvmti::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, watches);
    agent.tool.listen(jvmti::JVMTI_EVENT_CLASS_PREPARE, !watches);
}

fn notice(agent: &Agent, env: Env, class: Object) -> Checked<()> {
    match agent.tool.signature(class).as_deref() {
        Some(PIPELINE_SIGNATURE) if !std::mem::replace(&mut STAGE.lock().has_begun_patch, true) => {
            patch(agent, env, class)?
        }
        Some(INSTRUMENTATION_SIGNATURE) => watch_class_files(agent),
        _ => {}
    }
    Ok(())
}

fn patch(agent: &Agent, env: Env, class: Object) -> Checked<()> {
    let define = |(name, bytes): &(&str, &[u8])| env.define_boot_class(name, bytes).map(|class| env.delete(class));
    let defined = sunda_helpers::CLASSES.iter().try_for_each(define);
    defined.map_err(|thrown| format!("the JVM refuses Sunda's classes: {}", describe(env, thrown)))?;
    // A class archive may have linked these to the old methods. The JVM corrects that only in classes that are loaded.
    let load = |shape| sunda_hotspot::load_boot_class(env, &format!("java.util.stream.{shape}Pipeline"));
    ["Reference", "Int", "Long", "Double"].into_iter().try_for_each(load).map_err(|thrown| describe(env, thrown))?;
    agent.tool.listen(jvmti::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true);
    let patched = agent.tool.retransform(class);
    let stage = STAGE.lock();
    settle_events(agent, stage.watches);
    patched.ok_or("the JVM refuses to change its stream library".into())
}

unsafe extern "system" fn on_class_file(
    _: *mut jvmtiEnv,
    _: *mut JNIEnv,
    redefined: jobject,
    _: jobject,
    name: *const c_char,
    _: jobject,
    length: i32,
    bytes: *const u8,
    new_length: *mut i32,
    new_bytes: *mut *mut u8,
) {
    if redefined.is_null() || name.is_null() {
        return;
    }
    // SAFETY: the JVM passes a string and a class file.
    let (name, bytes) = unsafe { (CStr::from_ptr(name), std::slice::from_raw_parts(bytes, length as usize)) };
    handle(|agent| {
        if name != PIPELINE {
            agent.has_seen_redefinition.store(true, Ordering::Release);
            return Ok(());
        }
        let patched = redirect_calls(bytes, &HOOK, &REDIRECTS);
        let patched = patched.map_err(|error| format!("the stream library is not as Sunda expects: {error}"))?;
        let copy = agent.tool.give(&patched).ok_or("there is no memory for the patch")?;
        // SAFETY: the JVM passes places for the results.
        unsafe { (*new_length, *new_bytes) = (patched.len() as i32, copy) };
        Ok(())
    });
}

unsafe extern "system" fn on_death(_: *mut jvmtiEnv, _: *mut JNIEnv) {
    _ = contained(|| saving::finish(&agent().options, &report::gather(agent(), true)));
    _ = contained(perf::announce_all);
}
