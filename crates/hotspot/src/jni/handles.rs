//! What only the JVM can give out. The fields are private to this file.

use jvmti_bindings::sys::jni::{JNIEnv, jobject};
use std::ffi::c_void;
use sunda_host::Handle;

/// A local, global or weak handle.
///
/// It takes `unsafe` to make one of a number:
/// ```
/// let null = unsafe { sunda_hotspot::Object::from_raw(0) };
/// assert_eq!(sunda_hotspot::Thrown(null).0, sunda_hotspot::Object::NULL);
/// ```
/// ```compile_fail,E0133
/// let forged = sunda_hotspot::Object::from_raw(8);
/// ```
/// ```compile_fail,E0423
/// let forged = sunda_hotspot::Object(8);
/// ```
/// ```compile_fail,E0616
/// let mut forged = sunda_hotspot::Object::NULL;
/// forged.0 = 8;
/// ```
/// ```compile_fail,E0308
/// let forged = sunda_hotspot::Thrown(8);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(u64);

impl Object {
    pub const NULL: Object = Object(0);

    /// # Safety
    /// The word must be zero, or a handle of this JVM that is alive.
    pub unsafe fn from_raw(word: u64) -> Object {
        Object(word)
    }

    pub fn non_null(self) -> Option<Object> {
        (self != Object::NULL).then_some(self)
    }

    /// For a local handle, it is the address of a word that holds the reference.
    pub(crate) fn word(self) -> u64 {
        self.0
    }

    pub(crate) fn raw(self) -> jobject {
        self.0 as jobject
    }
}

/// With the JVM as the host, a device's handles are JNI's.
impl From<Object> for Handle {
    fn from(object: Object) -> Handle {
        // SAFETY: the JVM gave it out.
        unsafe { Handle::from_raw(object.0) }
    }
}

/// Whoever made the [`Handle`] has vouched that it is one of the host that gets it.
impl From<Handle> for Object {
    fn from(handle: Handle) -> Object {
        Object(handle.raw())
    }
}

/// The id of a method or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u64);

impl Id {
    /// # Safety
    /// JNI or JVMTI must have given it as the id of a method or a field.
    pub(crate) unsafe fn from_raw(id: *mut c_void) -> Id {
        Id(id as u64)
    }

    pub(crate) fn word(self) -> u64 {
        self.0
    }

    pub(crate) fn raw(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

/// An exception, which is no longer pending on the thread.
#[derive(Clone, Copy, Debug)]
pub struct Thrown(pub Object);

pub type Java<T> = Result<T, Thrown>;

/// The current thread's way into the JVM.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*mut JNIEnv);

impl Env {
    /// # Safety
    /// The pointer must be the current thread's environment.
    pub unsafe fn from_raw(env: *mut JNIEnv) -> Env {
        Env(env)
    }

    pub(crate) fn raw(self) -> *mut JNIEnv {
        self.0
    }
}
