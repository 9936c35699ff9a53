//! The interpreter's values and frames.

use super::Interpreter;
use crate::Body;
use crate::jni::{Env, Java, JavaValue, Object};
use std::rc::Rc;
use std::sync::Arc;
use sunda_bytecode::{Code, Instruction, Invoke, Signature};
use sunda_ir::{JavaType, Kind};

/// A local handle that is deleted with its last user, so that a long loop does not pile them up.
pub struct Local(Env, Object);

impl Drop for Local {
    fn drop(&mut self) {
        self.0.delete(self.1);
    }
}

/// A long or a double is followed by a dead slot.
#[derive(Clone)]
pub enum Value {
    Dead,
    /// A primitive, or null.
    Bits(Kind, u64),
    Object(Rc<Local>),
}

impl Value {
    /// Takes over a local handle.
    pub fn owning(env: Env, object: Object) -> Value {
        object.non_null().map_or(Value::Bits(Kind::Ref, 0), |object| Value::Object(Rc::new(Local(env, object))))
    }

    /// Those of a primitive. It panics for an object.
    pub fn bits(&self) -> u64 {
        match self {
            Value::Dead => 0,
            Value::Bits(_, bits) => *bits,
            Value::Object(_) => panic!("a reference is used as a number"),
        }
    }

    /// The handle, which lives as long as the value. It panics for bits other than those of null.
    pub fn object(&self) -> Object {
        match self {
            Value::Object(local) => local.1,
            Value::Dead | Value::Bits(_, 0) => Object::NULL,
            Value::Bits(..) => panic!("a number is used as a reference"),
        }
    }

    /// For a parameter, a field or an element of this type.
    pub(super) fn as_type(&self, ty: JavaType) -> JavaValue {
        if ty == JavaType::Object { self.object().into() } else { JavaValue::number(ty, self.bits()) }
    }

    pub fn kind(&self) -> Option<Kind> {
        match self {
            Value::Dead => None,
            Value::Bits(kind, _) => Some(*kind),
            Value::Object(_) => Some(Kind::Ref),
        }
    }
}

/// As [`Env::frame`], but the values that the work gives outlive its other handles.
pub fn in_frame<T>(env: Env, work: impl FnOnce() -> (Vec<Value>, T)) -> Java<(Vec<Value>, T)> {
    let to_global = |value| if let Value::Object(local) = value { Err(env.global(local.1)) } else { Ok(value) };
    let to_local = |global| {
        let value = Value::owning(env, env.local(global));
        env.delete_global(global);
        value
    };
    let (values, result) = env.frame(|| {
        let (values, result) = work();
        Ok((Vec::from_iter(values.into_iter().map(to_global)), result))
    })?;
    Ok((values.into_iter().map(|value| value.unwrap_or_else(to_local)).collect(), result))
}

pub(super) fn is_wide(kind: Kind) -> bool {
    matches!(kind, Kind::I64 | Kind::F64)
}

/// One running method. The innermost is before the bytecode at `bci`, and the others are inside the call there.
#[derive(Clone)]
pub struct Activation {
    pub body: Arc<Body>,
    pub code: Arc<Code>,
    pub bci: u32,
    pub locals: Vec<Value>,
    pub stack: Vec<Value>,
}

impl Activation {
    pub(super) fn push(&mut self, value: Value) {
        let padding = value.kind().is_some_and(is_wide).then_some(Value::Dead);
        self.stack.extend([value].into_iter().chain(padding));
    }

    pub(super) fn push_bits(&mut self, kind: Kind, bits: u64) {
        self.push(Value::Bits(kind, bits));
    }

    pub(super) fn pop(&mut self, kind: Kind) -> Value {
        self.stack.truncate(self.stack.len() - usize::from(is_wide(kind)));
        self.stack.pop().expect("verified code pops what it pushed")
    }

    pub(super) fn pop_bits(&mut self, kind: Kind) -> u64 {
        self.pop(kind).bits()
    }

    pub(super) fn change(&mut self, from: Kind, to: Kind, change: impl FnOnce(u64) -> u64) {
        let bits = change(self.pop_bits(from));
        self.push_bits(to, bits);
    }

    pub fn set_local(&mut self, slot: u16, value: Value) {
        if value.kind().is_some_and(is_wide) {
            self.locals[usize::from(slot) + 1] = Value::Dead;
        }
        self.locals[usize::from(slot)] = value;
    }

    /// The objects whose classes the next bytecode depends on.
    pub fn tested_objects(&self) -> Vec<Object> {
        let slots =
            |index| Some(Signature::parse(self.body.pool.constants.member(index).ok()?.descriptor).ok()?.slots());
        let depths = match *self.code.at(self.bci) {
            Instruction::CheckCast(_) | Instruction::InstanceOf(_) => 0..1,
            Instruction::InvokeDynamic(_) => 1..2,
            Instruction::ArrayStore(_) => 0..3,
            Instruction::Invoke(Invoke::Static, index) => 0..slots(index).unwrap_or(0),
            Instruction::Invoke(_, index) => slots(index).map_or(0..0, |slots| slots..slots + 1),
            _ => 0..0,
        };
        let values = self.stack.iter().rev().take(depths.end).skip(depths.start);
        values.filter(|value| value.kind() == Some(Kind::Ref)).map(Value::object).collect()
    }
}

impl Interpreter {
    /// Takes over a local handle.
    pub(super) fn own(&self, object: Object) -> Value {
        Value::owning(self.env, object)
    }

    /// For what JNI gave. It takes over its handle.
    pub(super) fn value_of(&self, value: JavaValue) -> Value {
        match value {
            JavaValue::Object(object) => self.own(object),
            number => Value::Bits(number.kind(), number.bits()),
        }
    }

    pub(super) fn push(&mut self, value: impl Into<JavaValue>) {
        let value = self.value_of(value.into());
        self.top().push(value);
    }
}
