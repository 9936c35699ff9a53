//! Stays out of a JVM that is going to write an archive of classes, and would refuse to start with an agent.
//!
//! The JVM refuses before it calls the agent, and a script or a file may hide the flags from `sunda run`. But HotSpot
//! also takes a library by `-Xrun`. It opens that once it has read all its flags, and makes an agent of it only if it
//! has no `JVM_OnLoad`. Here that symbol is an indirect function, which exists only in such a JVM.

use crate::faults::contained;
use crate::report::saving;
use crate::state::beside_agent;
use jvmti_bindings::sys::jni::JavaVM;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use sunda_hotspot::Tool;
use sunda_options::{LIBRARY_PATH_PROPERTY, Options};
use sunda_reason::Reason;
use sunda_report::Report;

type OnLoad = unsafe extern "system" fn(*mut JavaVM, *const c_char, *mut c_void) -> i32;

/// The dynamic loader calls this to find the symbol's value.
#[unsafe(no_mangle)]
#[unsafe(naked)]
extern "C" fn JVM_OnLoad() {
    sunda_platform::indirect_function!("JVM_OnLoad", resolve);
}

/// The JVM asks twice, and may have changed its flags in between.
extern "C" fn resolve() -> Option<OnLoad> {
    static IS_DUMPING: LazyLock<bool> = LazyLock::new(|| contained(sunda_hotspot::is_dumping_archive) == Ok(true));
    IS_DUMPING.then_some(stand_aside)
}

unsafe extern "system" fn stand_aside(_: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the JVM passes a string or null.
    let text = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    _ = contained(|| {
        eprintln!("sunda: {}; running without Sunda", Reason::WritesArchive);
        if let Ok(options) = Options::from_environment().and_then(|options| options.with_text(text.to_bytes())) {
            saving::finish(&Options { summary: false, ..options }, &Report::stood_down(&Reason::WritesArchive));
        }
    });
    0
}

/// `-Xrun` takes no path, so `sunda run` has added the agent's folder to those in which the JVM looks for its own
/// libraries. Programs read that property too.
pub fn restore_library_path(tool: Tool) {
    let library = beside_agent("");
    let Some((paths, folder)) = tool.property(LIBRARY_PATH_PROPERTY).zip(library.to_str()) else { return };
    let others: Vec<&str> = paths.split(':').filter(|path| *path != folder.trim_end_matches('/')).collect();
    // The agent may lie among the JVM's own libraries.
    if paths.contains(':') && !others.is_empty() {
        tool.set_property(LIBRARY_PATH_PROPERTY, &others.join(":"));
    }
}
