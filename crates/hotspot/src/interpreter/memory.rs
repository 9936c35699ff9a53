//! Arrays, fields, allocation and casts. JNI checks little, so the checks are here.

use super::Interpreter;
use crate::args;
use crate::classes::{Class, Field, Loading};
use crate::fault;
use crate::jni::{Java, Object};
use crate::known::{Known, KnownClass, THROWS, component_type, new_array_of};
use crate::vm::members;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};
use sunda_ir::{JavaType, Kind};

static BOOLEANS: KnownClass = KnownClass::new("[Z");
/// The kinds of method handle that read an instance field and a static one.
const GETTERS: [u8; 2] = [1, 2];

impl Interpreter {
    pub(super) fn class(&mut self, index: u16) -> Java<Arc<Class>> {
        let pool = self.top().body.pool.clone();
        let class = self.jvm.resolve_class(self.env, &pool, index, Loading::Allowed)?;
        class.cloned().ok_or_else(|| fault(self.env, "a class constant has no class"))
    }

    /// Pops an array and an index, and gives them with the type that the array really has.
    fn element(&mut self, ty: JavaType) -> Java<(super::Value, i32, JavaType)> {
        static OUT_OF_BOUNDS: Known = Known::on_class(THROWS, "outOfBounds", "(II)V");
        let index = self.top().pop_bits(Kind::I32) as i32;
        let array = self.pop_non_null()?;
        let length = self.env.length(array.object());
        if !(0..length).contains(&index) {
            OUT_OF_BOUNDS.run(self.env, args![index, length])?;
        }
        let ty = self.element_type(array.object(), ty)?;
        Ok((array, index, ty))
    }

    /// The bytecodes for bytes serve booleans too.
    pub(super) fn element_type(&self, array: Object, ty: JavaType) -> Java<JavaType> {
        let is_boolean = ty == JavaType::Byte && self.env.is_instance(array, BOOLEANS.get(self.env)?);
        Ok(if is_boolean { JavaType::Boolean } else { ty })
    }

    pub(super) fn array_load(&mut self, ty: JavaType) -> Java<()> {
        let (array, index, ty) = self.element(ty)?;
        self.push(self.env.element(array.object(), index, ty)?);
        Ok(())
    }

    pub(super) fn array_store(&mut self, ty: JavaType) -> Java<()> {
        static STORE: Known = Known::on_class(THROWS, "store", "([Ljava/lang/Object;ILjava/lang/Object;)V");
        let value = self.top().pop(ty.kind());
        let (array, index, ty) = self.element(ty)?;
        let stored = self.env.set_element(array.object(), index, ty, value.as_type(ty));
        if stored.is_err() && ty == JavaType::Object {
            // JNI words a failure otherwise, so a bytecode tries again.
            return STORE.run(self.env, args![array.object(), index, value.object()]);
        }
        stored
    }

    pub(super) fn array_length(&mut self) -> Java<()> {
        let array = self.pop_non_null()?;
        self.push(self.env.length(array.object()));
        Ok(())
    }

    fn field(&mut self, index: u16, is_static: bool) -> Java<Field> {
        let pool = self.top().body.pool.clone();
        match self.jvm.resolve_member(self.env, &pool, index, Loading::Allowed)? {
            Some((field, _)) if field.is_static() == is_static => self.initialize_for(field).map(|()| field.clone()),
            // Linking a handle fails as the bytecode would.
            _ => self
                .handle(GETTERS[usize::from(is_static)], index)
                .and_then(|_| Err(fault(self.env, "a field is lost"))),
        }
    }

    /// Initializes the class of a static member.
    pub(super) fn initialize_for(&self, member: &Field) -> Java<()> {
        if member.is_static() && !member.class.is_initialized(self.jvm) {
            self.env.member_id(member.class.mirror, &member.name, &member.descriptor, true)?;
        }
        Ok(())
    }

    pub(super) fn get_field(&mut self, index: u16, is_static: bool) -> Java<()> {
        let field = self.field(index, is_static)?;
        let object = (!is_static).then(|| self.pop_non_null()).transpose()?;
        let holder = object.as_ref().map_or(field.class.mirror, |object| object.object());
        self.push(self.env.get(holder, &field.jni));
        Ok(())
    }

    pub(super) fn put_field(&mut self, index: u16, is_static: bool) -> Java<()> {
        let field = self.field(index, is_static)?;
        let value = self.top().pop(field.ty().kind());
        let object = (!is_static).then(|| self.pop_non_null()).transpose()?;
        let holder = object.as_ref().map_or(field.class.mirror, |object| object.object());
        self.env.set(holder, &field.jni, value.as_type(field.ty()));
        // The field may be volatile.
        fence(Ordering::SeqCst);
        Ok(())
    }

    pub(super) fn new_object(&mut self, index: u16) -> Java<()> {
        let class = self.class(index)?;
        self.push(self.env.allocate(class.mirror)?);
        Ok(())
    }

    fn pop_length(&mut self) -> Java<u64> {
        let length = self.top().pop_bits(Kind::I32) as i32;
        u64::try_from(length).map_err(|_| self.env.error("java/lang/NegativeArraySizeException", &length.to_string()))
    }

    pub(super) fn new_array(&mut self, ty: JavaType) -> Java<()> {
        let length = self.pop_length()?;
        self.push(self.env.new_array(ty, length as i32)?);
        Ok(())
    }

    pub(super) fn new_object_array(&mut self, index: u16) -> Java<()> {
        let class = self.class(index)?;
        let length = self.pop_length()?;
        self.push(new_array_of(self.env, class.mirror, length as i32)?);
        Ok(())
    }

    pub(super) fn new_arrays(&mut self, index: u16, dimensions: u8) -> Java<()> {
        let env = self.env;
        let class = self.class(index)?;
        let frame = self.top();
        let lengths = frame.stack.split_off(frame.stack.len() - usize::from(dimensions));
        let mut component = self.own(env.local(class.mirror));
        for length in &lengths {
            self.top().push(length.clone());
            self.pop_length()?;
            component = self.own(component_type(env, component.object())?);
        }
        let lengths =
            self.own(env.array_of(JavaType::Int, &lengths.iter().map(super::Value::bits).collect::<Vec<_>>())?);
        self.push(members::NEW_ARRAYS.object(env, args![component.object(), lengths.object()])?);
        Ok(())
    }

    /// `checkcast` or `instanceof`. Neither loads the class for null.
    pub(super) fn type_test(&mut self, index: u16, is_cast: bool) -> Java<()> {
        static FAIL: Known = Known::on_class(THROWS, "failCast", "(Ljava/lang/Object;Ljava/lang/Class;)V");
        let value = self.top().pop(Kind::Ref);
        let class = (value.object() != Object::NULL).then(|| self.class(index)).transpose()?;
        match class {
            Some(class) if !class.has_instance(self.env, value.object()) && is_cast => {
                FAIL.run(self.env, args![value.object(), class.mirror])?;
            }
            _ if is_cast => self.top().push(value),
            _ => self.push(class.is_some_and(|class| class.has_instance(self.env, value.object()))),
        }
        Ok(())
    }
}
