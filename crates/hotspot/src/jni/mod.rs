//! JNI, with typed values and with every exception as an `Err`.
//!
//! JNI checks almost nothing: it takes any word for a reference, and reads a call's arguments as the method's
//! descriptor says, whatever was passed.
//!
//! # What the types guarantee
//! - An [`Object`], an [`Id`] and an [`Env`] were given out by the JVM. Their fields are private to `handles`, so the
//!   only way from an integer is an unsafe `from_raw`, in this crate as in others.
//! - A [`JniMember`] has the type that its descriptor gives it. Each call and each store to a field is checked against
//!   that, so no number arrives where the JVM expects a reference, and none that comes back is taken for one. A
//!   mismatch is a bug in Sunda, and panics before the JVM is called.
//! - An [`Env`] stays on its thread, and no exception is pending between two calls.
//!
//! # What they do not
//! Safe code can still break these rules, and then the behavior is undefined. `-Xcheck:jni` finds most breaches of the
//! first two.
//! - **Lifetime.** An `Object` is `Copy` and has no lifetime. A local handle must not be used after it is deleted,
//!   after its [frame](Env::frame) ends, on another thread or inside a nested native method. An id dies with its class.
//! - **Class.** All references have one type. A receiver, an argument, an array or a class must be of the class that
//!   its use needs, and not null where JNI forbids that. The interpreter has this from the JVM's verifier.
//! - **Java that is unsafe itself.** A `long` may be an address or an offset to the method that gets it, and no
//!   descriptor says so. By convention an address is made with the unsafe [`JavaValue::address`], and a function that
//!   passes its caller's offset to `Unsafe` is unsafe.

/// Calls a JNI function. No file outside this folder can.
macro_rules! jni {
    ($env:expr, $function:ident $(, $arg:expr)*) => {
        // SAFETY: the environment is this thread's; see the module's comment for the arguments.
        unsafe { ((**$env.raw()).$function)($env.raw() $(, $arg)*) }
    };
}

/// Calls a JNI function that gives a reference.
macro_rules! jni_object {
    ($($call:tt)*) => {{
        let handle: jvmti_bindings::sys::jni::jobject = jni!($($call)*);
        // SAFETY: JNI has just made the handle.
        unsafe { Object::from_raw(handle as u64) }
    }};
}

mod arrays;
mod env;
mod handles;
mod members;
mod values;

pub(crate) use env::{from_modified_utf8, modified_utf8};
pub use handles::{Env, Id, Java, Object, Thrown};
pub(crate) use members::{JniMember, Receiver};
pub use values::JavaValue;
