//! Calls of methods and accesses to fields, each checked against the member's descriptor.

use super::{Env, Id, Java, JavaValue, Object, modified_utf8};
use sunda_bytecode::{Signature, field_type};
use sunda_ir::{JavaType, eval};

/// A call with no more arguments than this allocates nothing.
const INLINE_ARGS: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Receiver {
    Static(Object),
    Virtual(Object),
    /// An object, and the class whose own method is meant.
    Exact(Object, Object),
}

/// What a descriptor says.
#[derive(Debug)]
enum MemberType {
    Field(JavaType),
    Method(Signature),
}

impl MemberType {
    fn parse(descriptor: &str) -> MemberType {
        let parsed = if descriptor.starts_with('(') {
            Signature::parse(descriptor).map(MemberType::Method)
        } else {
            field_type(descriptor).map(MemberType::Field)
        };
        parsed.expect("the JVM has a member with this descriptor")
    }

    /// Whether they are a method's arguments without its receiver, or the one value that a field is set to.
    fn takes(&self, values: &[JavaValue]) -> bool {
        let types = match self {
            MemberType::Field(ty) => std::slice::from_ref(ty),
            MemberType::Method(signature) => &signature.params,
        };
        types.len() == values.len() && types.iter().zip(values).all(|(ty, value)| ty.kind() == value.kind())
    }
}

/// A method or a field: its id, with the type that its uses are checked against.
#[derive(Debug)]
pub(crate) struct JniMember {
    id: Id,
    is_static: bool,
    ty: MemberType,
}

impl JniMember {
    /// # Safety
    /// The member with this id must have this descriptor, and be static or not as it is said to be.
    pub unsafe fn new(id: Id, descriptor: &str, is_static: bool) -> JniMember {
        JniMember { id, is_static, ty: MemberType::parse(descriptor) }
    }

    pub fn id(&self) -> Id {
        self.id
    }

    pub fn is_static(&self) -> bool {
        self.is_static
    }

    pub fn is_field(&self) -> bool {
        matches!(self.ty, MemberType::Field(_))
    }

    /// A method's, without its receiver.
    pub fn params(&self) -> &[JavaType] {
        &self.signature().params
    }

    fn signature(&self) -> &Signature {
        let MemberType::Method(signature) = &self.ty else { panic!("a field is used as a method") };
        signature
    }

    fn type_in(&self, holder: Object) -> JavaType {
        let MemberType::Field(ty) = self.ty else { panic!("a method is used as a field") };
        assert!(holder != Object::NULL, "a field of null is used");
        ty
    }

    /// Gives the type of the result.
    fn check_call(&self, receiver: Receiver, args: &[JavaValue]) -> Option<JavaType> {
        assert!(matches!(receiver, Receiver::Static(_)) == self.is_static, "{self:?} has the wrong kind of receiver");
        assert!(self.ty.takes(args), "{self:?} does not take {args:?}");
        self.signature().result
    }
}

impl Env {
    /// The id of a method or, if the descriptor is a field's, of a field. Initializes the class.
    pub(crate) fn member_id(self, class: Object, name: &str, descriptor: &str, is_static: bool) -> Java<Id> {
        let name = modified_utf8(name);
        let text = modified_utf8(descriptor);
        let id = self.checked(match (descriptor.starts_with('('), is_static) {
            (true, true) => jni!(self, GetStaticMethodID, class.raw(), name.as_ptr(), text.as_ptr()),
            (true, false) => jni!(self, GetMethodID, class.raw(), name.as_ptr(), text.as_ptr()),
            (false, true) => jni!(self, GetStaticFieldID, class.raw(), name.as_ptr(), text.as_ptr()),
            (false, false) => jni!(self, GetFieldID, class.raw(), name.as_ptr(), text.as_ptr()),
        })?;
        // SAFETY: JNI gave it, and threw nothing.
        Ok(unsafe { Id::from_raw(id) })
    }

    /// The same, for a member that is to be used.
    pub(crate) fn member(self, class: Object, name: &str, descriptor: &str, is_static: bool) -> Java<JniMember> {
        let id = self.member_id(class, name, descriptor, is_static)?;
        // SAFETY: JNI found it by these.
        Ok(unsafe { JniMember::new(id, descriptor, is_static) })
    }

    /// Its `Method` or its `Field`.
    pub(crate) fn reflect(self, class: Object, member: &JniMember) -> Java<Object> {
        self.checked(if member.is_field() {
            jni_object!(self, ToReflectedField, class.raw(), member.id.raw(), member.is_static.into())
        } else {
            jni_object!(self, ToReflectedMethod, class.raw(), member.id.raw(), member.is_static.into())
        })
    }

    /// `None` for a method that is void.
    pub(crate) fn call(self, receiver: Receiver, method: &JniMember, args: &[JavaValue]) -> Java<Option<JavaValue>> {
        let result = method.check_call(receiver, args);
        let mut inline = [0; INLINE_ARGS];
        let mut spilled = Vec::new();
        let words: &mut [u64] = if args.len() <= INLINE_ARGS {
            &mut inline
        } else {
            spilled.resize(args.len(), 0);
            &mut spilled
        };
        words.iter_mut().zip(args).for_each(|(word, arg)| *word = arg.word());

        let id = method.id.raw();
        let args = words.as_ptr().cast();
        macro_rules! call {
            ($jni:ident: $on_class:ident, $virtually:ident, $exactly:ident) => {
                match receiver {
                    Receiver::Static(class) => $jni!(self, $on_class, class.raw(), id, args),
                    Receiver::Virtual(object) => $jni!(self, $virtually, object.raw(), id, args),
                    Receiver::Exact(object, class) => $jni!(self, $exactly, object.raw(), class.raw(), id, args),
                }
            };
        }
        let Some(ty) = result else {
            call!(jni: CallStaticVoidMethodA, CallVoidMethodA, CallNonvirtualVoidMethodA);
            return self.checked(None);
        };
        self.checked(Some(match ty {
            JavaType::Boolean => {
                call!(jni: CallStaticBooleanMethodA, CallBooleanMethodA, CallNonvirtualBooleanMethodA).into()
            }
            JavaType::Byte => call!(jni: CallStaticByteMethodA, CallByteMethodA, CallNonvirtualByteMethodA).into(),
            JavaType::Char => call!(jni: CallStaticCharMethodA, CallCharMethodA, CallNonvirtualCharMethodA).into(),
            JavaType::Short => call!(jni: CallStaticShortMethodA, CallShortMethodA, CallNonvirtualShortMethodA).into(),
            JavaType::Int => call!(jni: CallStaticIntMethodA, CallIntMethodA, CallNonvirtualIntMethodA).into(),
            JavaType::Long => call!(jni: CallStaticLongMethodA, CallLongMethodA, CallNonvirtualLongMethodA).into(),
            JavaType::Float => call!(jni: CallStaticFloatMethodA, CallFloatMethodA, CallNonvirtualFloatMethodA).into(),
            JavaType::Double => {
                call!(jni: CallStaticDoubleMethodA, CallDoubleMethodA, CallNonvirtualDoubleMethodA).into()
            }
            JavaType::Object => {
                call!(jni_object: CallStaticObjectMethodA, CallObjectMethodA, CallNonvirtualObjectMethodA).into()
            }
        }))
    }

    /// `holder` is the class, for a static field.
    pub(crate) fn get(self, holder: Object, field: &JniMember) -> JavaValue {
        macro_rules! get {
            ($jni:ident: $on_class:ident, $on_object:ident) => {
                JavaValue::from(if field.is_static {
                    $jni!(self, $on_class, holder.raw(), field.id.raw())
                } else {
                    $jni!(self, $on_object, holder.raw(), field.id.raw())
                })
            };
        }
        match field.type_in(holder) {
            JavaType::Boolean => get!(jni: GetStaticBooleanField, GetBooleanField),
            JavaType::Byte => get!(jni: GetStaticByteField, GetByteField),
            JavaType::Char => get!(jni: GetStaticCharField, GetCharField),
            JavaType::Short => get!(jni: GetStaticShortField, GetShortField),
            JavaType::Int => get!(jni: GetStaticIntField, GetIntField),
            JavaType::Long => get!(jni: GetStaticLongField, GetLongField),
            JavaType::Float => get!(jni: GetStaticFloatField, GetFloatField),
            JavaType::Double => get!(jni: GetStaticDoubleField, GetDoubleField),
            JavaType::Object => get!(jni_object: GetStaticObjectField, GetObjectField),
        }
    }

    /// An int is narrowed to the field's type.
    pub(crate) fn set(self, holder: Object, field: &JniMember, value: JavaValue) {
        let ty = field.type_in(holder);
        assert!(field.ty.takes(&[value]), "{field:?} does not take {value:?}");
        let word = eval::narrow(ty, value.word());
        macro_rules! set {
            ($on_class:ident, $on_object:ident, $value:expr) => {
                if field.is_static {
                    jni!(self, $on_class, holder.raw(), field.id.raw(), $value)
                } else {
                    jni!(self, $on_object, holder.raw(), field.id.raw(), $value)
                }
            };
        }
        match ty {
            JavaType::Boolean => set!(SetStaticBooleanField, SetBooleanField, word as u8),
            JavaType::Byte => set!(SetStaticByteField, SetByteField, word as i8),
            JavaType::Char => set!(SetStaticCharField, SetCharField, word as u16),
            JavaType::Short => set!(SetStaticShortField, SetShortField, word as i16),
            JavaType::Int => set!(SetStaticIntField, SetIntField, word as i32),
            JavaType::Long => set!(SetStaticLongField, SetLongField, word as i64),
            JavaType::Float => set!(SetStaticFloatField, SetFloatField, f32::from_bits(word as u32)),
            JavaType::Double => set!(SetStaticDoubleField, SetDoubleField, f64::from_bits(word)),
            JavaType::Object => set!(SetStaticObjectField, SetObjectField, value.object().raw()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args;

    fn member(descriptor: &str, is_static: bool) -> JniMember {
        // SAFETY: it reaches no JVM.
        unsafe { JniMember::new(Id::from_raw(std::ptr::null_mut()), descriptor, is_static) }
    }

    #[test]
    fn each_type_takes_one_kind_of_value() {
        let values: &[JavaValue] = args![1, 1i64, 1f32, 1f64, Object::NULL];
        let types: [&[&str]; 5] = [&["Z", "B", "C", "S", "I"], &["J"], &["F"], &["D"], &["La/B;", "[J", "[[La;"]];
        for (row, descriptors) in types.into_iter().enumerate() {
            for descriptor in descriptors {
                for (column, &value) in values.iter().enumerate() {
                    let field = MemberType::parse(descriptor);
                    let method = MemberType::parse(&format!("(J{descriptor})V"));
                    assert_eq!(field.takes(&[value]), row == column, "{descriptor} {value:?}");
                    assert_eq!(method.takes(args![0i64, value]), row == column, "{descriptor} {value:?}");
                }
            }
        }
    }

    #[test]
    fn the_count_and_the_order_must_fit() {
        let method = MemberType::parse("(Ljava/lang/Object;J)I");
        assert!(method.takes(args![Object::NULL, 8i64]));
        assert!(!method.takes(args![8i64, Object::NULL]));
        assert!(!method.takes(args![Object::NULL]));
        assert!(!method.takes(args![Object::NULL, 8i64, 8i64]));
    }

    #[test]
    fn a_call_that_fits_has_the_descriptors_result() {
        let receiver = Receiver::Static(Object::NULL);
        assert_eq!(member("(I)[I", true).check_call(receiver, args![3]), Some(JavaType::Object));
        assert_eq!(member("()V", true).check_call(receiver, args![]), None);
    }

    #[test]
    #[should_panic(expected = "does not take [Long(8)]")]
    fn a_number_is_not_passed_as_a_reference() {
        member("(Ljava/lang/Object;)V", true).check_call(Receiver::Static(Object::NULL), args![8i64]);
    }

    #[test]
    #[should_panic(expected = "the wrong kind of receiver")]
    fn an_instance_method_is_not_called_on_a_class() {
        member("()V", false).check_call(Receiver::Static(Object::NULL), args![]);
    }

    #[test]
    #[should_panic(expected = "a field is used as a method")]
    fn a_field_is_not_called() {
        member("I", true).check_call(Receiver::Static(Object::NULL), args![1]);
    }
}
