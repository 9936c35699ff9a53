//! For a caller that runs a loop one bytecode at a time: it is told what each is about to do, and can take stores back.

use super::frames::is_wide;
use super::{Activation, Interpreter, Skipped, Value};
use crate::Jvm;
use crate::classes::{Class, Field, Loading, Method, access};
use crate::jni::{Env, Java, Object};
use crate::known::KnownClass;
use std::sync::Arc;
use sunda_bytecode::{Constant, Instruction, Invoke};
use sunda_ir::{JavaType, Kind};

/// What a bytecode does, unless it throws.
pub enum Effect {
    /// Nothing that lasts, and it reads no number from an object. It may read a reference, or make a small object.
    Nothing,
    /// It reads a number from this object. That of a static field is its class's.
    Reads {
        object: Value,
        is_array: bool,
    },
    Writes(Overwritten),
    /// With the method that it reaches.
    Calls {
        method: Method,
        receiver: Option<Value>,
    },
    /// It may run any code, or order this thread's accesses with another's.
    Unknown,
}

/// A place, and what it holds before a store.
pub struct Overwritten {
    pub object: Value,
    place: Place,
    value: Value,
}

enum Place {
    Element(i32, JavaType),
    Field(Field),
}

impl Overwritten {
    pub fn is_element(&self) -> bool {
        matches!(self.place, Place::Element(..))
    }

    pub fn restore(self, env: Env) -> Java<()> {
        match self.place {
            Place::Element(index, ty) => env.set_element(self.object.object(), index, ty, self.value.as_type(ty))?,
            Place::Field(field) => env.set(self.object.object(), &field.jni, self.value.as_type(field.ty())),
        }
        Ok(())
    }
}

impl Interpreter {
    /// For a frame of a loop's excerpt.
    pub fn at(jvm: &'static Jvm, env: Env, frame: Activation) -> Interpreter {
        Interpreter::with_frames(jvm, env, Skipped::NONE, vec![frame])
    }

    /// It has held the same monitors since it had these frames.
    pub fn go_back_to(&mut self, frames: Vec<Activation>) {
        self.frames = frames;
    }

    /// That of the next bytecode. A class that it needs is loaded now if it `may_load`, which may run the program's code.
    pub fn next_effect(&mut self, may_load: bool) -> Java<Effect> {
        let (code, bci) = (self.top().code.clone(), self.top().bci);
        let effect = match *code.at(bci) {
            Instruction::ArrayLoad(JavaType::Object) => Some(Effect::Nothing),
            Instruction::ArrayLoad(_) => self.object_under(1).map(|object| Effect::Reads { object, is_array: true }),
            Instruction::ArrayStore(ty) => self.element_store(ty)?,
            Instruction::GetField { index, is_static } => self.field_access(index, is_static, false, may_load)?,
            Instruction::PutField { index, is_static } => self.field_access(index, is_static, true, may_load)?,
            Instruction::Invoke(invoke, index) => self.call(invoke, index, may_load)?,
            Instruction::InvokeDynamic(index) => self.makes_lambda(index, may_load)?.then_some(Effect::Nothing),
            Instruction::New(index) => {
                self.known_class(index, may_load)?.filter(|class| self.is_plain(class)).map(|_| Effect::Nothing)
            }
            Instruction::CheckCast(index) | Instruction::InstanceOf(index) => {
                self.known_class(index, may_load)?.map(|_| Effect::Nothing)
            }
            Instruction::Ldc(index) => {
                let constant = self.top().body.pool.constants.get(index);
                matches!(constant, Constant::Number(..) | Constant::String(_)).then_some(Effect::Nothing)
            }
            Instruction::NewArray(_) | Instruction::NewObjectArray(_) | Instruction::MultiNewArray(..) => None,
            Instruction::Throw | Instruction::MonitorEnter | Instruction::MonitorExit => None,
            _ => Some(Effect::Nothing),
        };
        Ok(effect.unwrap_or(Effect::Unknown))
    }

    /// In place of the call at the next bytecode, goes on in its method. Says whether it could.
    pub fn enter(&mut self, method: &Method) -> Java<bool> {
        static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
        let body = self.jvm.body(self.env, method)?;
        let Ok(code) = body.code.clone() else { return Ok(false) };
        // An exception leaves its own constructors out of its trace, and must find them on the stack for that.
        if method.is(access::SYNCHRONIZED) || self.env.is_subtype(method.class.mirror, THROWABLE.get(self.env)?) {
            return Ok(false);
        }
        let stack = &mut self.top().stack;
        let mut locals = stack.split_off(stack.len() - body.signature.slots() - usize::from(!method.is_static()));
        locals.resize(code.max_locals.into(), Value::Dead);
        self.frames.push(Activation { body, code, bci: 0, locals, stack: Vec::new() });
        Ok(true)
    }

    /// What lies under so many slots of the stack, unless it is null.
    fn object_under(&mut self, slots: usize) -> Option<Value> {
        self.top().stack.iter().nth_back(slots).filter(|value| value.object() != Object::NULL).cloned()
    }

    fn element_store(&mut self, ty: JavaType) -> Java<Option<Effect>> {
        let slots = 1 + usize::from(is_wide(ty.kind()));
        let index = self.top().stack.iter().nth_back(slots).map_or(0, Value::bits) as i32;
        let array = self.object_under(slots + 1).filter(|array| (0..self.env.length(array.object())).contains(&index));
        let Some(object) = array else { return Ok(None) };
        let ty = self.element_type(object.object(), ty)?;
        let value = self.value_of(self.env.element(object.object(), index, ty)?);
        Ok(Some(Effect::Writes(Overwritten { object, place: Place::Element(index, ty), value })))
    }

    fn field_access(&mut self, index: u16, is_static: bool, stores: bool, may_load: bool) -> Java<Option<Effect>> {
        let pool = self.top().body.pool.clone();
        let Some((field, _)) = self.jvm.resolve_member(self.env, &pool, index, self.loading(index, may_load))? else {
            return Ok(None);
        };
        if field.is_static() != is_static
            || field.is(access::VOLATILE)
            || (is_static && !field.class.is_initialized(self.jvm))
        {
            return Ok(None);
        }
        let kind = field.ty().kind();
        let slots = if stores { 1 + usize::from(is_wide(kind)) } else { 0 };
        let object = if is_static { Some(self.own(field.class.pin(self.env))) } else { self.object_under(slots) };
        Ok(object.map(|object| match stores {
            true => {
                let value = self.value_of(self.env.get(object.object(), &field.jni));
                Effect::Writes(Overwritten { object, place: Place::Field(field.clone()), value })
            }
            false if kind == Kind::Ref => Effect::Nothing,
            false => Effect::Reads { object, is_array: false },
        }))
    }

    fn call(&mut self, invoke: Invoke, index: u16, may_load: bool) -> Java<Option<Effect>> {
        let Interpreter { jvm, env, .. } = *self;
        let pool = self.top().body.pool.clone();
        let Some((named, signature)) = jvm.resolve_call(env, &pool, index, invoke, self.loading(index, may_load))?
        else {
            return Ok(None);
        };
        if invoke == Invoke::Static {
            let is_ready = named.class.is_jdk || named.class.is_initialized(jvm);
            return Ok(is_ready.then_some(Effect::Calls { method: named, receiver: None }));
        }
        let Some(receiver) = self.object_under(signature.slots()) else { return Ok(None) };
        let method = match invoke {
            Invoke::Special => Some(named),
            _ => jvm.select(env, &jvm.class_of(env, receiver.object())?, &named),
        };
        Ok(method.map(|method| Effect::Calls { method, receiver: Some(receiver) }))
    }

    /// For a member. The JDK's own loaders run none of the program's code to find one of the JDK's classes.
    fn loading(&self, index: u16, may_load: bool) -> Loading {
        let pool = &self.frames.last().expect("a method is running").body.pool;
        let holder = pool.constants.member(index).and_then(|member| pool.constants.class_name(member.class));
        let is_unnoticed = pool.class.is_permanent && holder.is_ok_and(|name| name.starts_with("java/"));
        if may_load || is_unnoticed { Loading::Allowed } else { Loading::Forbidden }
    }

    fn known_class(&mut self, index: u16, may_load: bool) -> Java<Option<Arc<Class>>> {
        let pool = self.top().body.pool.clone();
        let loading = if may_load { Loading::Allowed } else { Loading::Forbidden };
        Ok(self.jvm.resolve_class(self.env, &pool, index, loading)?.cloned())
    }

    /// Whether nobody can tell that an instance has been made.
    fn is_plain(&self, class: &Arc<Class>) -> bool {
        let finalizer = || self.jvm.find_method(self.env, class, "finalize", "()V");
        class.is_initialized(self.jvm) && finalizer().is_some_and(|method| &*method.class.name == "java/lang/Object")
    }

    /// To link a lambda initializes its interface, if that has default methods.
    fn makes_lambda(&mut self, index: u16, may_load: bool) -> Java<bool> {
        let body = self.top().body.clone();
        let constants = &body.pool.constants;
        let (&Constant::InvokeDynamic { name_and_type, .. }, &Constant::MethodHandle { member, .. }) =
            (constants.get(index), constants.get(body.bootstraps[&index][0]))
        else {
            return Ok(false);
        };
        let factory = constants.member(member).and_then(|member| constants.class_name(member.class));
        let has_jdk_interface =
            constants.name_and_type(name_and_type).is_ok_and(|(_, descriptor)| descriptor.contains(")Ljava/"));
        Ok(factory == Ok("java/lang/invoke/LambdaMetafactory")
            && ((has_jdk_interface && (may_load || body.pool.class.is_permanent))
                || self.linked_call_site(index)?.is_some()))
    }
}
