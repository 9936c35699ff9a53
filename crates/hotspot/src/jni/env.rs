//! Exceptions, local frames, the kinds of handle, classes, monitors and strings.

use super::{Env, Java, Object, Thrown};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};

/// What a local frame asks for. That reserves nothing, and only keeps `-Xcheck:jni` quiet.
static FRAME_CAPACITY: AtomicI32 = AtomicI32::new(60_000);

/// Text as the JVM takes it.
pub(crate) fn modified_utf8(text: &str) -> CString {
    CString::new(cesu8::to_java_cesu8(text)).expect("modified UTF-8 has no zero byte")
}

pub(crate) fn from_modified_utf8(text: &CStr) -> String {
    cesu8::from_java_cesu8(text.to_bytes()).unwrap_or_default().into_owned()
}

impl Env {
    pub(crate) fn checked<T>(self, value: T) -> Java<T> {
        if jni!(self, ExceptionCheck) == 0 {
            return Ok(value);
        }
        let thrown = Thrown(jni_object!(self, ExceptionOccurred));
        jni!(self, ExceptionClear);
        crate::interruption::notice(self, thrown);
        Err(thrown)
    }

    pub fn throw(self, Thrown(thrown): Thrown) {
        jni!(self, Throw, thrown.raw());
    }

    /// A new exception of a class of the JDK.
    pub fn error(self, class: &str, message: &str) -> Thrown {
        let thrown = self.find_class(class).and_then(|class| {
            jni!(self, ThrowNew, class.raw(), modified_utf8(message).as_ptr());
            self.checked(())
        });
        thrown.err().unwrap_or(Thrown(Object::NULL))
    }

    /// The JVM refuses a frame of a greater capacity, unless this is zero.
    pub(crate) fn limit_frames(capacity: u32) {
        if let Ok(capacity @ 1..) = i32::try_from(capacity) {
            FRAME_CAPACITY.fetch_min(capacity, Ordering::Relaxed);
        }
    }

    /// Frees the local handles that `work` makes, except an exception's.
    pub fn frame<T>(self, work: impl FnOnce() -> Java<T>) -> Java<T> {
        // HotSpot throws nothing when it refuses. The handles then stay until the native method returns.
        if self.checked(jni!(self, PushLocalFrame, FRAME_CAPACITY.load(Ordering::Relaxed)))? != 0 {
            return work();
        }
        let result = work();
        let kept = jni_object!(self, PopLocalFrame, result.as_ref().err().map_or(null_mut(), |thrown| thrown.0.raw()));
        result.map_err(|_| Thrown(kept))
    }

    /// Null for a weak handle whose object is gone.
    pub fn local(self, object: Object) -> Object {
        jni_object!(self, NewLocalRef, object.raw())
    }

    pub fn delete(self, local: Object) {
        jni!(self, DeleteLocalRef, local.raw());
    }

    pub(crate) fn global(self, object: Object) -> Object {
        jni_object!(self, NewGlobalRef, object.raw())
    }

    pub(crate) fn delete_global(self, global: Object) {
        jni!(self, DeleteGlobalRef, global.raw());
    }

    pub(crate) fn weak(self, object: Object) -> Object {
        jni_object!(self, NewWeakGlobalRef, object.raw())
    }

    pub(crate) fn delete_weak(self, weak: Object) {
        jni!(self, DeleteWeakGlobalRef, weak.raw());
    }

    pub fn same(self, a: Object, b: Object) -> bool {
        jni!(self, IsSameObject, a.raw(), b.raw()) != 0
    }

    pub fn class_of(self, object: Object) -> Object {
        jni_object!(self, GetObjectClass, object.raw())
    }

    pub(crate) fn superclass(self, class: Object) -> Object {
        jni_object!(self, GetSuperclass, class.raw())
    }

    /// True for null.
    pub(crate) fn is_instance(self, object: Object, class: Object) -> bool {
        jni!(self, IsInstanceOf, object.raw(), class.raw()) != 0
    }

    pub(crate) fn is_subtype(self, class: Object, of: Object) -> bool {
        jni!(self, IsAssignableFrom, class.raw(), of.raw()) != 0
    }

    /// Initializes the class.
    pub fn find_class(self, name: &str) -> Java<Object> {
        self.checked(jni_object!(self, FindClass, modified_utf8(name).as_ptr()))
    }

    pub fn define_boot_class(self, name: &str, bytes: &[u8]) -> Java<Object> {
        let name = modified_utf8(name);
        let length = bytes.len() as i32;
        self.checked(jni_object!(self, DefineClass, name.as_ptr(), null_mut(), bytes.as_ptr().cast(), length))
    }

    /// Initializes the class, and calls no constructor.
    pub(crate) fn allocate(self, class: Object) -> Java<Object> {
        self.checked(jni_object!(self, AllocObject, class.raw()))
    }

    pub(crate) fn monitor(self, object: Object, enters: bool) -> Java<()> {
        _ = if enters { jni!(self, MonitorEnter, object.raw()) } else { jni!(self, MonitorExit, object.raw()) };
        self.checked(())
    }

    pub fn string(self, text: &str) -> Java<Object> {
        self.checked(jni_object!(self, NewStringUTF, modified_utf8(text).as_ptr()))
    }

    /// `None` for null.
    pub fn text(self, string: Object) -> Option<String> {
        let chars = self.checked(jni!(self, GetStringUTFChars, string.non_null()?.raw(), null_mut())).ok()?;
        // SAFETY: the JVM gave a string that ends in zero.
        let text = from_modified_utf8(unsafe { CStr::from_ptr(chars) });
        jni!(self, ReleaseStringUTFChars, string.raw(), chars);
        Some(text)
    }

    /// The code of a JNI function, which starts by entering the VM.
    pub(crate) fn sample_function(self) -> *const u8 {
        // SAFETY: an environment points to the table of functions.
        unsafe { (**self.raw()).GetArrayLength as *const u8 }
    }
}
