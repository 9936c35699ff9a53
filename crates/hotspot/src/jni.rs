//! JNI, with every value as a 64-bit word and every exception as an `Err`.
//!
//! The methods are safe to call as JNI is: with handles that are alive, and ids that fit them. Those come from the
//! JVM, or from bytecode that it has verified.

use jvmti_bindings::sys::jni::{JNIEnv, jobject};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};
use sunda_ir::{JavaType, eval};

/// What a local frame asks for. That reserves nothing, and only keeps `-Xcheck:jni` quiet.
static FRAME_CAPACITY: AtomicI32 = AtomicI32::new(60_000);

/// Calls a JNI function.
macro_rules! jni {
    ($env:expr, $function:ident $(, $arg:expr)*) => {
        // SAFETY: the environment is this thread's; see the module's comment for the arguments.
        unsafe { ((**$env.0).$function)($env.0 $(, $arg)*) }
    };
}

/// Picks the JNI function for a type, from those for booleans, bytes and so on up to objects.
macro_rules! by_type {
    ($ty:expr, $apply:ident, $($variant:ident $function:ident),*) => {
        match $ty { $(JavaType::$variant => $apply!($function),)* #[allow(unreachable_patterns)] _ => unreachable!() }
    };
}

/// A local, global or weak handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(pub u64);

impl Object {
    pub const NULL: Object = Object(0);

    pub fn non_null(self) -> Option<Object> {
        (self != Object::NULL).then_some(self)
    }

    pub(crate) fn raw(self) -> jobject {
        self.0 as jobject
    }

    pub(crate) fn of(raw: jobject) -> Object {
        Object(raw as u64)
    }
}

/// The id of a method or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Id(pub(crate) u64);

impl Id {
    pub(crate) fn raw(self) -> jobject {
        self.0 as jobject
    }
}

/// An exception, which is no longer pending on the thread.
#[derive(Clone, Copy, Debug)]
pub struct Thrown(pub Object);

pub type Java<T> = Result<T, Thrown>;

#[derive(Clone, Copy)]
pub enum Receiver {
    Static(Object),
    Virtual(Object),
    /// An object, and the class whose own method is meant.
    Exact(Object, Object),
}

trait Word: Copy {
    fn word(self) -> u64;
    fn of_word(word: u64) -> Self;
}

macro_rules! words {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            fn word(self) -> u64 { self as u64 }
            fn of_word(word: u64) -> Self { word as Self }
        }
    )*};
}
words!(u8, i8, u16, i16, i32, i64, jobject);

impl Word for f32 {
    fn word(self) -> u64 {
        self.to_bits().into()
    }

    fn of_word(word: u64) -> f32 {
        f32::from_bits(word as u32)
    }
}

impl Word for f64 {
    fn word(self) -> u64 {
        self.to_bits()
    }

    fn of_word(word: u64) -> f64 {
        f64::from_bits(word)
    }
}

/// Text as the JVM takes it.
pub(crate) fn modified_utf8(text: &str) -> CString {
    CString::new(cesu8::to_java_cesu8(text)).expect("modified UTF-8 has no zero byte")
}

pub(crate) fn from_modified_utf8(text: &CStr) -> String {
    cesu8::from_java_cesu8(text.to_bytes()).unwrap_or_default().into_owned()
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(pub(crate) *mut JNIEnv);

impl Env {
    /// # Safety
    /// The pointer must be the current thread's environment.
    pub unsafe fn from_raw(env: *mut JNIEnv) -> Env {
        Env(env)
    }

    pub(crate) fn checked<T>(self, value: T) -> Java<T> {
        if jni!(self, ExceptionCheck) == 0 {
            return Ok(value);
        }
        let thrown = Thrown(Object::of(jni!(self, ExceptionOccurred)));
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
        let kept = jni!(self, PopLocalFrame, result.as_ref().err().map_or(null_mut(), |thrown| thrown.0.raw()));
        result.map_err(|_| Thrown(Object::of(kept)))
    }

    /// Null for a weak handle whose object is gone.
    pub fn local(self, object: Object) -> Object {
        Object::of(jni!(self, NewLocalRef, object.raw()))
    }

    pub fn delete(self, local: Object) {
        jni!(self, DeleteLocalRef, local.raw());
    }

    pub(crate) fn global(self, object: Object) -> Object {
        Object::of(jni!(self, NewGlobalRef, object.raw()))
    }

    pub(crate) fn delete_global(self, global: Object) {
        jni!(self, DeleteGlobalRef, global.raw());
    }

    pub(crate) fn weak(self, object: Object) -> Object {
        Object::of(jni!(self, NewWeakGlobalRef, object.raw()))
    }

    pub(crate) fn delete_weak(self, weak: Object) {
        jni!(self, DeleteWeakGlobalRef, weak.raw());
    }

    pub fn same(self, a: Object, b: Object) -> bool {
        jni!(self, IsSameObject, a.raw(), b.raw()) != 0
    }

    pub fn class_of(self, object: Object) -> Object {
        Object::of(jni!(self, GetObjectClass, object.raw()))
    }

    pub(crate) fn superclass(self, class: Object) -> Object {
        Object::of(jni!(self, GetSuperclass, class.raw()))
    }

    /// True for null.
    pub(crate) fn is_instance(self, object: Object, class: Object) -> bool {
        jni!(self, IsInstanceOf, object.raw(), class.raw()) != 0
    }

    pub(crate) fn is_subtype(self, class: Object, of: Object) -> bool {
        jni!(self, IsAssignableFrom, class.raw(), of.raw()) != 0
    }

    /// Initializes the class.
    pub(crate) fn find_class(self, name: &str) -> Java<Object> {
        self.checked(Object::of(jni!(self, FindClass, modified_utf8(name).as_ptr())))
    }

    pub fn define_boot_class(self, name: &str, bytes: &[u8]) -> Java<Object> {
        let (name, length) = (modified_utf8(name), bytes.len() as i32);
        self.checked(Object::of(jni!(self, DefineClass, name.as_ptr(), null_mut(), bytes.as_ptr().cast(), length)))
    }

    /// The id of a method or, if the descriptor is a field's, of a field. Initializes the class.
    pub(crate) fn member(self, class: Object, name: &str, descriptor: &str, is_static: bool) -> Java<Id> {
        let (class, name, text) = (class.raw(), modified_utf8(name), modified_utf8(descriptor));
        self.checked(Id(match (descriptor.starts_with('('), is_static) {
            (true, true) => jni!(self, GetStaticMethodID, class, name.as_ptr(), text.as_ptr()),
            (true, false) => jni!(self, GetMethodID, class, name.as_ptr(), text.as_ptr()),
            (false, true) => jni!(self, GetStaticFieldID, class, name.as_ptr(), text.as_ptr()),
            (false, false) => jni!(self, GetFieldID, class, name.as_ptr(), text.as_ptr()),
        } as u64))
    }

    pub(crate) fn reflect_method(self, class: Object, method: Id, is_static: bool) -> Java<Object> {
        self.checked(Object::of(jni!(self, ToReflectedMethod, class.raw(), method.raw(), is_static.into())))
    }

    pub(crate) fn reflect_static_field(self, class: Object, field: Id) -> Java<Object> {
        self.checked(Object::of(jni!(self, ToReflectedField, class.raw(), field.raw(), 1)))
    }

    pub(crate) fn call(self, receiver: Receiver, method: Id, result: Option<JavaType>, args: &[u64]) -> Java<u64> {
        let (method, args) = (method.raw(), args.as_ptr().cast());
        macro_rules! call {
            ($on_class:ident, $virtually:ident, $exactly:ident) => {
                match receiver {
                    Receiver::Static(class) => jni!(self, $on_class, class.raw(), method, args),
                    Receiver::Virtual(object) => jni!(self, $virtually, object.raw(), method, args),
                    Receiver::Exact(object, class) => jni!(self, $exactly, object.raw(), class.raw(), method, args),
                }
            };
        }
        use JavaType::{Boolean, Byte, Char, Double, Float, Int, Long, Object, Short};
        self.checked(match result {
            None => {
                call!(CallStaticVoidMethodA, CallVoidMethodA, CallNonvirtualVoidMethodA);
                0
            }
            Some(Boolean) => call!(CallStaticBooleanMethodA, CallBooleanMethodA, CallNonvirtualBooleanMethodA).word(),
            Some(Byte) => call!(CallStaticByteMethodA, CallByteMethodA, CallNonvirtualByteMethodA).word(),
            Some(Char) => call!(CallStaticCharMethodA, CallCharMethodA, CallNonvirtualCharMethodA).word(),
            Some(Short) => call!(CallStaticShortMethodA, CallShortMethodA, CallNonvirtualShortMethodA).word(),
            Some(Int) => call!(CallStaticIntMethodA, CallIntMethodA, CallNonvirtualIntMethodA).word(),
            Some(Long) => call!(CallStaticLongMethodA, CallLongMethodA, CallNonvirtualLongMethodA).word(),
            Some(Float) => call!(CallStaticFloatMethodA, CallFloatMethodA, CallNonvirtualFloatMethodA).word(),
            Some(Double) => call!(CallStaticDoubleMethodA, CallDoubleMethodA, CallNonvirtualDoubleMethodA).word(),
            Some(Object) => call!(CallStaticObjectMethodA, CallObjectMethodA, CallNonvirtualObjectMethodA).word(),
        })
    }

    /// `holder` is the class, for a static field.
    pub(crate) fn get(self, holder: Object, field: Id, ty: JavaType, is_static: bool) -> u64 {
        macro_rules! get {
            ($function:ident) => {
                jni!(self, $function, holder.raw(), field.raw()).word()
            };
        }
        if is_static {
            by_type!(ty, get, Boolean GetStaticBooleanField, Byte GetStaticByteField, Char GetStaticCharField,
                Short GetStaticShortField, Int GetStaticIntField, Long GetStaticLongField, Float GetStaticFloatField,
                Double GetStaticDoubleField, Object GetStaticObjectField)
        } else {
            by_type!(ty, get, Boolean GetBooleanField, Byte GetByteField, Char GetCharField, Short GetShortField,
                Int GetIntField, Long GetLongField, Float GetFloatField, Double GetDoubleField, Object GetObjectField)
        }
    }

    pub(crate) fn set(self, holder: Object, field: Id, ty: JavaType, is_static: bool, word: u64) {
        let word = eval::narrow(ty, word);
        macro_rules! set {
            ($function:ident) => {
                jni!(self, $function, holder.raw(), field.raw(), Word::of_word(word))
            };
        }
        if is_static {
            by_type!(ty, set, Boolean SetStaticBooleanField, Byte SetStaticByteField, Char SetStaticCharField,
                Short SetStaticShortField, Int SetStaticIntField, Long SetStaticLongField, Float SetStaticFloatField,
                Double SetStaticDoubleField, Object SetStaticObjectField)
        } else {
            by_type!(ty, set, Boolean SetBooleanField, Byte SetByteField, Char SetCharField, Short SetShortField,
                Int SetIntField, Long SetLongField, Float SetFloatField, Double SetDoubleField, Object SetObjectField)
        }
    }

    /// Initializes the class, and calls no constructor.
    pub(crate) fn allocate(self, class: Object) -> Java<Object> {
        self.checked(Object::of(jni!(self, AllocObject, class.raw())))
    }

    pub(crate) fn new_array(self, ty: JavaType, length: i32) -> Java<Object> {
        macro_rules! new {
            ($function:ident) => {
                jni!(self, $function, length)
            };
        }
        let array = by_type!(ty, new, Boolean NewBooleanArray, Byte NewByteArray, Char NewCharArray,
            Short NewShortArray, Int NewIntArray, Long NewLongArray, Float NewFloatArray, Double NewDoubleArray);
        self.checked(Object::of(array))
    }

    /// An array of primitives.
    pub(crate) fn array_of(self, ty: JavaType, words: &[u64]) -> Java<Object> {
        let array = self.new_array(ty, words.len() as i32)?;
        (0..).zip(words).try_for_each(|(index, &word)| self.set_element(array, index, ty, word)).map(|()| array)
    }

    /// Initializes the class.
    pub(crate) fn objects(self, class: Object, objects: &[Object]) -> Java<Object> {
        let array =
            self.checked(Object::of(jni!(self, NewObjectArray, objects.len() as i32, class.raw(), null_mut())))?;
        (0..)
            .zip(objects)
            .try_for_each(|(index, object)| self.set_element(array, index, JavaType::Object, object.0))?;
        Ok(array)
    }

    pub fn length(self, array: Object) -> i32 {
        jni!(self, GetArrayLength, array.raw())
    }

    pub fn element(self, array: Object, index: i32, ty: JavaType) -> Java<u64> {
        if ty == JavaType::Object {
            return self.checked(jni!(self, GetObjectArrayElement, array.raw(), index).word());
        }
        let mut word = 0u64;
        macro_rules! get {
            ($function:ident) => {
                jni!(self, $function, array.raw(), index, 1, (&raw mut word).cast())
            };
        }
        by_type!(ty, get, Boolean GetBooleanArrayRegion, Byte GetByteArrayRegion, Char GetCharArrayRegion,
            Short GetShortArrayRegion, Int GetIntArrayRegion, Long GetLongArrayRegion, Float GetFloatArrayRegion,
            Double GetDoubleArrayRegion);
        self.checked(eval::narrow(ty, word))
    }

    pub(crate) fn set_element(self, array: Object, index: i32, ty: JavaType, word: u64) -> Java<()> {
        if ty == JavaType::Object {
            jni!(self, SetObjectArrayElement, array.raw(), index, word as jobject);
            return self.checked(());
        }
        let word = eval::narrow(ty, word);
        macro_rules! set {
            ($function:ident) => {
                jni!(self, $function, array.raw(), index, 1, (&raw const word).cast())
            };
        }
        by_type!(ty, set, Boolean SetBooleanArrayRegion, Byte SetByteArrayRegion, Char SetCharArrayRegion,
            Short SetShortArrayRegion, Int SetIntArrayRegion, Long SetLongArrayRegion, Float SetFloatArrayRegion,
            Double SetDoubleArrayRegion);
        self.checked(())
    }

    pub(crate) fn monitor(self, object: Object, enters: bool) -> Java<()> {
        _ = if enters { jni!(self, MonitorEnter, object.raw()) } else { jni!(self, MonitorExit, object.raw()) };
        self.checked(())
    }

    pub(crate) fn string(self, text: &str) -> Java<Object> {
        self.checked(Object::of(jni!(self, NewStringUTF, modified_utf8(text).as_ptr())))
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
        unsafe { (**self.0).GetArrayLength as *const u8 }
    }
}
