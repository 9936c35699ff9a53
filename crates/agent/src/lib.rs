//! `libsunda.so`, the JVMTI agent, which the JVM loads at its start or [the jar](jar) later. No panic leaves it.
//!
//! - [`regions`] is its core. It races Java and the devices' kernels on a *region*, and knows neither streams nor any
//!   one device.
//! - [`streams`] hooks the stream library, and offers the core each leaf of a parallel stream as a region.
//! - [`loops`] hooks the program's plain loops, and offers it those that are hot.
//! - [`compiler`] gets kernels from the cache or from the compiler's process.
//! - [`switch`] is what `sunda off` turns.
//! - [`report`] tells what happened.
//!
//! No two files import each other, directly or through others. A test checks that.

mod archives;
mod compiler;
mod directory;
mod events;
mod faults;
mod jar;
#[cfg(test)]
mod layering;
mod loading;
mod loops;
mod regions;
mod report;
mod state;
mod streams;
mod switch;

use faults::contained;
use jvmti_bindings::sys::jni::JavaVM;
use state::Agent;
use std::ffi::{CStr, c_char, c_void};

/// # Safety
/// Only the JVM calls this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    if Agent::is_installed() {
        return 0;
    }
    // SAFETY: the JVM passes a string or null.
    let text = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    // SAFETY: the JVM passed `vm`.
    let error = match contained(|| unsafe { loading::load(vm, text.to_bytes(), None) }) {
        Ok(Ok(())) => return 0,
        Ok(Err(error)) => error.to_string(),
        Err(fault) => fault.to_string(),
    };
    eprintln!("sunda: {error}");
    std::process::exit(2)
}
