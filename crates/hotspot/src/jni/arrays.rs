//! Arrays. JNI checks each index, but not that an array has the type of element that it is said to have.

use super::{Env, Java, JavaValue, Object};
use std::ptr::null_mut;
use sunda_ir::{JavaType, eval};

/// Applies a macro to the JNI function for a primitive type.
macro_rules! by_type {
    ($ty:expr, $apply:ident, $($variant:ident $function:ident),*) => {
        match $ty {
            $(JavaType::$variant => $apply!($function),)*
            JavaType::Object => panic!("an array of references is used as one of numbers"),
        }
    };
}

impl Env {
    /// An array of primitives.
    pub(crate) fn new_array(self, ty: JavaType, length: i32) -> Java<Object> {
        macro_rules! new {
            ($function:ident) => {
                jni_object!(self, $function, length)
            };
        }
        self.checked(by_type!(ty, new, Boolean NewBooleanArray, Byte NewByteArray, Char NewCharArray,
            Short NewShortArray, Int NewIntArray, Long NewLongArray, Float NewFloatArray, Double NewDoubleArray))
    }

    /// An array of the primitives with these bits.
    pub(crate) fn array_of(self, ty: JavaType, numbers: &[u64]) -> Java<Object> {
        let array = self.new_array(ty, numbers.len() as i32)?;
        for (index, &bits) in (0..).zip(numbers) {
            self.set_element(array, index, ty, JavaValue::number(ty, bits))?;
        }
        Ok(array)
    }

    /// Initializes the class.
    pub(crate) fn objects(self, class: Object, objects: &[Object]) -> Java<Object> {
        let array = self.checked(jni_object!(self, NewObjectArray, objects.len() as i32, class.raw(), null_mut()))?;
        for (index, &object) in (0..).zip(objects) {
            self.set_element(array, index, JavaType::Object, object.into())?;
        }
        Ok(array)
    }

    pub fn length(self, array: Object) -> i32 {
        jni!(self, GetArrayLength, array.raw())
    }

    /// An element of an array of references.
    pub fn object_at(self, array: Object, index: i32) -> Java<Object> {
        self.checked(jni_object!(self, GetObjectArrayElement, array.raw(), index))
    }

    pub fn element(self, array: Object, index: i32, ty: JavaType) -> Java<JavaValue> {
        if ty == JavaType::Object {
            return self.object_at(array, index).map(JavaValue::Object);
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
        self.checked(JavaValue::number(ty, eval::narrow(ty, word)))
    }

    /// An int is narrowed to the type.
    pub fn set_element(self, array: Object, index: i32, ty: JavaType, value: JavaValue) -> Java<()> {
        assert!(value.kind() == ty.kind(), "an array of {ty}s does not take {value:?}");
        if let JavaValue::Object(object) = value {
            jni!(self, SetObjectArrayElement, array.raw(), index, object.raw());
            return self.checked(());
        }
        let word = eval::narrow(ty, value.bits());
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
}
