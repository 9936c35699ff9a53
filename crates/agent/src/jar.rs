//! The way in for `sunda.jar`, which loads this library into a running JVM.
//!
//! Sunda's helper classes belong to the boot loader, so the JVM looks for their native methods only among that loader's libraries. The jar
//! loads it there, with the options in a system property.

use crate::faults::{contained, or_throw, returning};
use crate::loading;
use crate::state::Agent;
use jvmti_bindings::sys::jni::{JNI_VERSION_1_8, JavaVM};
use std::ffi::{CStr, c_void};
use sunda_hotspot::{Env, Java, Known, Object, args};

const OPTIONS_PROPERTY: &str = "sunda.jar.options";
const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";

/// An exception makes the JVM drop the library again.
///
/// # Safety
/// Only the JVM calls this.
#[unsafe(no_mangle)]
unsafe extern "system" fn JNI_OnLoad(vm: *mut JavaVM, _: *mut c_void) -> i32 {
    static GET: Known = Known::on_class("java/lang/System", "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
    let mut env = std::ptr::null_mut();
    // SAFETY: the JVM calls this on one of its threads, and so has an environment for it.
    let env = unsafe {
        ((**vm).GetEnv)(vm, &mut env, JNI_VERSION_1_8);
        Env::from_raw(env.cast())
    };
    let refuse = |why: &str| env.error("java/lang/UnsatisfiedLinkError", why);
    let start = || {
        let Some(options) = env.text(GET.object(env, args![env.string(OPTIONS_PROPERTY)?])?) else { return Ok(()) };
        if Agent::is_installed() || copies() > 1 {
            return Err(refuse("this JVM has Sunda already"));
        }
        // SAFETY: the JVM has passed `vm`.
        unsafe { loading::load(vm, options.as_bytes(), Some(env)) }.map_err(|error| refuse(&error.to_string()))
    };
    if let Err(thrown) = contained(start).unwrap_or_else(|fault| Err(refuse(&fault.to_string()))) {
        env.throw(thrown);
    }
    JNI_VERSION_1_8
}

/// How many libraries of this one's name the process has. The helper classes of one would call the native methods of another.
fn copies() -> usize {
    unsafe extern "C" fn count(library: *mut libc::dl_phdr_info, _: usize, so_far: *mut c_void) -> i32 {
        // SAFETY: the loader passes a library with its name, and the address that it was given.
        unsafe {
            *so_far.cast::<usize>() +=
                usize::from(CStr::from_ptr((*library).dlpi_name).to_bytes().ends_with(b"/libsunda.so"))
        };
        0
    }
    let mut copies = 0usize;
    // SAFETY: `count` takes such an address.
    unsafe { libc::dl_iterate_phdr(Some(count), (&raw mut copies).cast()) };
    copies
}

/// `Sunda.loadForBootLoader`. Without an `Instrumentation`, only native code may call the JDK's method.
///
/// # Safety
/// Only the JVM calls this.
#[unsafe(export_name = "Java_sunda_Sunda_loadForBootLoader")]
unsafe extern "system" fn load_for_boot_loader(env: Env, _: Object, path: Object) {
    static OF_BOOT: Known = Known::on_class(
        "jdk/internal/loader/BootLoader",
        "getNativeLibraries",
        "()Ljdk/internal/loader/NativeLibraries;",
    );
    static LOAD: Known = Known::on_object(
        LIBRARIES,
        "loadLibrary",
        "(Ljava/lang/Class;Ljava/lang/String;Z)Ljdk/internal/loader/NativeLibrary;",
    );
    let load = || -> Java<()> {
        LOAD.run(env, args![OF_BOOT.object(env, &[])?, env.find_class("java/lang/Object")?, path, false])
    };
    returning(env, or_throw(env, load));
}
