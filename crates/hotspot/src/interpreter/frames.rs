//! The interpreter's values and frames, and how they are rebuilt from what a kernel left.

use super::Interpreter;
use crate::jni::{Env, Java, Object};
use crate::{Body, Jvm, Symbols, fault};
use std::rc::Rc;
use std::sync::Arc;
use sunda_bytecode::{Code, Instruction, Signature};
use sunda_deopt::{Deopt, Frame, Source, ValueKind};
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
    /// The bits, or the handle.
    pub fn word(&self) -> u64 {
        match self {
            Value::Dead => 0,
            Value::Bits(_, bits) => *bits,
            Value::Object(local) => local.1.0,
        }
    }

    pub fn object(&self) -> Object {
        Object(self.word())
    }

    pub fn kind(&self) -> Option<Kind> {
        match self {
            Value::Dead => None,
            Value::Bits(kind, _) => Some(*kind),
            Value::Object(_) => Some(Kind::Ref),
        }
    }
}

pub(super) fn is_wide(kind: Kind) -> bool {
    matches!(kind, Kind::I64 | Kind::F64)
}

/// One running method. The innermost is before the bytecode at `bci`, and the others are inside the call there.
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
        self.pop(kind).word()
    }

    pub(super) fn change(&mut self, from: Kind, to: Kind, change: impl FnOnce(u64) -> u64) {
        let bits = change(self.pop_bits(from));
        self.push_bits(to, bits);
    }

    /// The object whose class the next bytecode depends on.
    pub fn tested_object(&self) -> Option<Object> {
        let above = match *self.code.at(self.bci) {
            Instruction::CheckCast(_) | Instruction::InstanceOf(_) => 0,
            Instruction::Invoke(_, index) => {
                Signature::parse(self.body.pool.constants.member(index).ok()?.descriptor).ok()?.slots()
            }
            _ => return None,
        };
        self.stack.iter().rev().nth(above).filter(|value| value.kind() == Some(Kind::Ref)).map(Value::object)
    }
}

impl Interpreter {
    /// Takes over an element whose frame holds handles, and allocates the objects that its kernel did not.
    pub fn new(
        jvm: &'static Jvm,
        env: Env,
        symbols: &Symbols,
        deopt: &Deopt,
        frame: &Frame,
        skipped_frames: Object,
    ) -> Java<Interpreter> {
        let mut this = Interpreter { jvm, env, skipped_frames, frames: Vec::new(), monitors: 0 };
        let classes = deopt.objects.iter().map(|object| &symbols.classes[object.class as usize]);
        let objects: Vec<Value> =
            classes.clone().map(|class| Ok(this.own(env.allocate(class.mirror)?))).collect::<Java<_>>()?;
        let read = |source: &Source| {
            let (kind, bits) = match *source {
                Source::Dead => return Ok(Value::Dead),
                Source::Object(index) => return Ok(objects[index as usize].clone()),
                Source::Constant(kind, bits) => (kind, Ok(bits)),
                Source::Saved(kind @ (ValueKind::Int | ValueKind::Float), at) => {
                    (kind, frame.read::<u32>(at).map(u64::from))
                }
                Source::Saved(kind, at) => (kind, frame.read::<u64>(at)),
            };
            let bits = bits.map_err(|error| fault(env, &error.to_string()))?;
            let primitive = |kind: Kind| Value::Bits(kind, kind.normalize(bits));
            Ok(match kind {
                ValueKind::Int => primitive(Kind::I32),
                ValueKind::Long => primitive(Kind::I64),
                ValueKind::Float => primitive(Kind::F32),
                ValueKind::Double => primitive(Kind::F64),
                ValueKind::Reference => this.own(env.local(Object(bits))),
            })
        };
        for ((info, class), object) in deopt.objects.iter().zip(classes).zip(&objects) {
            for (field, source) in jvm.instance_fields(env, class).iter().zip(&info.fields) {
                env.set(object.object(), field.id, field.ty(), false, read(source)?.word());
            }
        }
        let read_all = |sources: &[Source]| sources.iter().map(read).collect::<Java<_>>();
        let activation = |scope: &sunda_deopt::ScopeInfo| {
            let body = symbols.bodies[scope.method as usize].clone();
            let code = body.code.clone().map_err(|why| fault(env, &why))?;
            Ok(Activation {
                body,
                code,
                bci: scope.bci,
                locals: read_all(&scope.locals)?,
                stack: read_all(&scope.stack)?,
            })
        };
        let frames = deopt.scopes.iter().map(activation).collect::<Java<_>>()?;
        this.frames = frames;
        Ok(this)
    }

    /// Takes over a local handle.
    pub(super) fn own(&self, object: Object) -> Value {
        object.non_null().map_or(Value::Bits(Kind::Ref, 0), |object| Value::Object(Rc::new(Local(self.env, object))))
    }

    /// Pushes what JNI gave.
    pub(super) fn push_word(&mut self, ty: JavaType, word: u64) {
        let value = if ty == JavaType::Object { self.own(Object(word)) } else { Value::Bits(ty.kind(), word) };
        self.top().push(value);
    }
}
