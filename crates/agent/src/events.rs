//! The JVM's events.

use crate::faults::contained;
use crate::loops::hooks;
use crate::regions::perf;
use crate::report::{gather, saving};
use crate::state::{Agent, agent};
use crate::streams::hook;
use jvmti_bindings::sys::jni::{JNIEnv, jobject};
use jvmti_bindings::sys::jvmti::{self, jvmtiEnv, jvmtiEventCallbacks};
use std::ffi::{CStr, c_char};
use sunda_hotspot::{Env, Object, Survey, last_redefinition};
use sunda_kernel::Isa;
use sunda_options::DeviceChoice;
use sunda_reason::Reason;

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
    agent.tool.listen(jvmti::JVMTI_EVENT_VM_DEATH, true);
}

unsafe extern "system" fn on_init(_: *mut jvmtiEnv, env: *mut JNIEnv, _: jobject) {
    // SAFETY: the JVM passes this thread's environment.
    start(unsafe { Env::from_raw(env) });
}

/// Once the JVM runs Java.
pub fn start(env: Env) {
    let agent = agent();
    let start = || {
        if agent.options.is_reported() {
            saving::start(agent);
        }
        if agent.options.device == DeviceChoice::Off {
            return Err(Reason::DeviceOff);
        }
        Isa::of_host()?;
        _ = agent.survey.set(Survey::new(agent.tool, env, agent.options.any_jdk)?);
        hooks::install(agent);
        hook::install(agent, env)
    };
    agent.starting_up(|| agent.or_stand_down(start));
}

unsafe extern "system" fn on_prepare(_: *mut jvmtiEnv, env: *mut JNIEnv, _: jobject, class: jobject) {
    // SAFETY: as above.
    let env = unsafe { Env::from_raw(env) };
    // SAFETY: the JVM passes a local handle of the class.
    let class = unsafe { Object::from_raw(class as u64) };
    agent().or_stand_down(|| hook::notice(agent(), env, class));
    _ = contained(|| hooks::notice(agent(), env));
}

unsafe extern "system" fn on_class_file(
    _: *mut jvmtiEnv,
    env: *mut JNIEnv,
    redefined: jobject,
    loader: jobject,
    name: *const c_char,
    _: jobject,
    length: i32,
    bytes: *const u8,
    new_length: *mut i32,
    new_bytes: *mut *mut u8,
) {
    // SAFETY: the JVM passes this thread's environment, a local handle or null, a string or null, and a class file.
    let (env, loader, name, bytes) = unsafe {
        let name = if name.is_null() { c"" } else { CStr::from_ptr(name) };
        (Env::from_raw(env), Object::from_raw(loader as u64), name, std::slice::from_raw_parts(bytes, length as usize))
    };
    // SAFETY: it is a local handle, or null for a class that is being loaded.
    let redefined = unsafe { Object::from_raw(redefined as u64) };
    let agent = agent();
    agent.or_stand_down(|| {
        let mut patched = if redefined == Object::NULL { None } else { hook::patched(name, bytes)? };
        if patched.is_none() {
            let mut last = None;
            if redefined != Object::NULL {
                agent.note_redefinition();
                last =
                    agent.options.takes_loops().then(|| last_redefinition(agent.tool, env, redefined, bytes)).flatten();
            }
            let hook = || hooks::patched(agent, env, loader, name.to_str().ok()?, last.as_deref().unwrap_or(bytes));
            patched = contained(hook).ok().flatten().or(last);
        }
        let Some(patched) = patched else { return Ok(()) };
        let copy = agent.tool.give(&patched).ok_or(Reason::NoResources("there is no memory for the patch".into()))?;
        // SAFETY: the JVM passes places for the results.
        unsafe {
            *new_length = patched.len() as i32;
            *new_bytes = copy;
        }
        Ok(())
    });
}

unsafe extern "system" fn on_death(_: *mut jvmtiEnv, _: *mut JNIEnv) {
    if agent().options.is_reported() {
        _ = contained(|| saving::finish(&agent().options, &gather::report(agent(), true)));
    }
    _ = contained(perf::announce_all);
    _ = contained(|| agent().options.device.targets().for_each(|target| target.close()));
}
