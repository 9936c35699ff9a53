//! `libsunda.so`, the JVMTI agent. No panic leaves it.
//!
//! - [`regions`] is its core. It races Java and the devices' kernels on a *region*, and knows neither streams nor any
//!   one device.
//! - [`streams`] hooks the stream library, and offers the core each leaf of a parallel stream as a region.
//! - [`loops`] hooks the program's plain loops, and offers it those that are hot.
//! - [`compiler`] gets kernels from the cache or from the compiler's process.
//! - [`report`] tells what happened.
//!
//! No two files import each other, directly or through others. A test checks that.

mod archives;
mod compiler;
mod directory;
mod events;
mod faults;
#[cfg(test)]
mod layering;
mod loops;
mod regions;
mod report;
mod state;
mod streams;

use faults::contained;
use jvmti_bindings::sys::jni::JavaVM;
use state::Agent;
use std::ffi::{CStr, c_char, c_void};
use sunda_hotspot::Tool;
use sunda_options::{Options, OptionsError};
use sunda_reason::Reason;
use sunda_report::Report;

/// # Safety
/// Only the JVM calls this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    if Agent::is_installed() {
        return 0;
    }
    // The program's standard error is its own.
    std::panic::set_hook(Box::new(|_| {}));
    // SAFETY: the JVM passes a string or null.
    let text = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    // SAFETY: the JVM passed `vm`.
    let error = match contained(|| unsafe { load(vm, text.to_bytes()) }) {
        Ok(Ok(())) => return 0,
        Ok(Err(error)) => error.to_string(),
        Err(fault) => fault.to_string(),
    };
    eprintln!("sunda: {error}");
    std::process::exit(2)
}

/// # Safety
/// `vm` must be the JVM's.
unsafe fn load(vm: *mut JavaVM, options: &[u8]) -> Result<(), OptionsError> {
    sunda_wire::start_log();
    let options = Options::from_environment()?.with_text(options)?;
    options.check()?;
    options.set_up_devices(&state::beside_agent(""));
    regions::devices::require(options.device)?;
    // SAFETY: the caller vouches for `vm`, and the callbacks contain their panics.
    let Some(tool) = (unsafe { Tool::new(vm, &events::callbacks()) }) else {
        let reason = Reason::UnexpectedJvm("this JVM lacks the JVMTI that Sunda needs".into());
        report::saving::finish(&options, &Report::stood_down(&reason));
        return Ok(());
    };
    archives::restore_library_path(tool);
    events::listen(Agent::install(options, tool));
    Ok(())
}
