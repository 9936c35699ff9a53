//! The values that pass between Rust and Java.

use super::Object;
use sunda_ir::{JavaType, Kind};

/// An argument, a result, or what a field holds. Booleans, bytes, chars and shorts are ints, as on the JVM's stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JavaValue {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Object),
}

/// The arguments of a call, as a slice of [`JavaValue`]s.
#[macro_export]
macro_rules! args {
    ($($arg:expr),* $(,)?) => { &[$($crate::JavaValue::from($arg)),*] };
}

macro_rules! conversions {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for JavaValue {
            fn from(value: $ty) -> JavaValue {
                JavaValue::$variant(value.into())
            }
        }
    )*};
}
conversions!(bool => Int, u8 => Int, i8 => Int, u16 => Int, i16 => Int, i32 => Int, i64 => Long);
conversions!(f32 => Float, f64 => Double, Object => Object);

impl JavaValue {
    /// An address, as a `long`.
    ///
    /// # Safety
    /// Whatever the method that gets it does with the address must be valid for the pointer.
    pub unsafe fn address<T>(pointer: *const T) -> JavaValue {
        JavaValue::Long(pointer as i64)
    }

    /// The number with these bits. It panics for the type of references.
    pub fn number(ty: JavaType, bits: u64) -> JavaValue {
        match ty {
            JavaType::Object => panic!("a number is used as a reference"),
            JavaType::Long => JavaValue::Long(bits as i64),
            JavaType::Float => JavaValue::Float(f32::from_bits(bits as u32)),
            JavaType::Double => JavaValue::Double(f64::from_bits(bits)),
            _ => JavaValue::Int(bits as i32),
        }
    }

    pub(crate) fn kind(self) -> Kind {
        match self {
            JavaValue::Int(_) => Kind::I32,
            JavaValue::Long(_) => Kind::I64,
            JavaValue::Float(_) => Kind::F32,
            JavaValue::Double(_) => Kind::F64,
            JavaValue::Object(_) => Kind::Ref,
        }
    }

    /// It panics for a number.
    pub fn object(self) -> Object {
        let JavaValue::Object(object) = self else { panic!("a number is used as a reference") };
        object
    }

    /// Those of a number, as the IR keeps them. It panics for a reference.
    pub fn bits(self) -> u64 {
        assert!(self.kind() != Kind::Ref, "a reference is used as a number");
        self.word()
    }

    /// As JNI's `jvalue`. Each member of that union starts at the word's low end.
    pub(super) fn word(self) -> u64 {
        const { assert!(cfg!(target_endian = "little") && size_of::<jvmti_bindings::sys::jni::jvalue>() == 8) };
        match self {
            JavaValue::Int(value) => value as u64,
            JavaValue::Long(value) => value as u64,
            JavaValue::Float(value) => value.to_bits().into(),
            JavaValue::Double(value) => value.to_bits(),
            JavaValue::Object(object) => object.word(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_bits() {
        let signaling_nans = [(JavaType::Float, 0xFF80_0001), (JavaType::Double, 0x7FF0_0000_0000_0001)];
        let integers = [(JavaType::Int, -5i64 as u64), (JavaType::Char, 0xFFFF), (JavaType::Long, 1 << 63)];
        for (ty, bits) in signaling_nans.into_iter().chain(integers) {
            let value = JavaValue::number(ty, bits);
            assert_eq!(value.kind(), ty.kind());
            assert_eq!(value.bits(), bits);
        }
    }

    #[test]
    #[should_panic(expected = "a number is used as a reference")]
    fn bits_make_no_reference() {
        JavaValue::number(JavaType::Object, 8);
    }

    #[test]
    #[should_panic(expected = "a number is used as a reference")]
    fn a_long_is_no_reference() {
        JavaValue::Long(8).object();
    }
}
