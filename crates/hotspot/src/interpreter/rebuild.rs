//! Rebuilds an element's frames from what its kernel left, and allocates the objects that the kernel did not.

use super::{Activation, Interpreter, Skipped, Value};
use crate::jni::{Env, Java, JavaValue, Object, Thrown};
use crate::known::{Known, LINKER, new_instance};
use crate::{Body, Jvm, Symbols, args, fault};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use sunda_bytecode::Instruction;
use sunda_deopt::{Deopt, ObjectInfo, ScopeInfo, Source, ValueKind};
use sunda_front::{Continuation, Stacked};
use sunda_host::GaveUp;
use sunda_ir::{Arena, JavaType, Kind, MethodId, PendingStore, Place, Slot, VirtualObject};
use sunda_kernel::value_kind;

struct Rebuilder<'a> {
    interpreter: &'a Interpreter,
    symbols: &'a Symbols,
    gave_up: &'a GaveUp,
    objects: Vec<ObjectInfo>,
    made: FxHashMap<u32, Value>,
    /// By class and by [`VirtualObject::IDENTITY`].
    identified: FxHashMap<(u32, u64), Value>,
    /// Why an object could not be made. Null stands for it, and for each after it.
    failure: Option<Thrown>,
}

impl Interpreter {
    /// Takes over an element.
    ///
    /// # Safety
    /// `gave_up` must come from the last launch of a kernel, on this thread and in a local frame that is still open.
    /// `symbols` must be that kernel's, and `deopt` what its debug information says of the frame's pc.
    pub unsafe fn new(
        jvm: &'static Jvm,
        env: Env,
        symbols: &Symbols,
        deopt: &Deopt,
        gave_up: &GaveUp,
        skipped: Skipped,
    ) -> Java<Interpreter> {
        let interpreter = Interpreter::with_frames(jvm, env, skipped, Vec::new());
        let mut rebuilder = Rebuilder {
            interpreter: &interpreter,
            symbols,
            gave_up,
            objects: deopt.objects.clone(),
            made: FxHashMap::default(),
            identified: FxHashMap::default(),
            failure: None,
        };
        let mut scopes = Vec::new();
        for scope in &deopt.scopes {
            match MethodId(scope.method) {
                MethodId::STACKED => rebuilder.unstack(scope, &mut scopes)?,
                _ => scopes.push(scope.clone()),
            }
        }
        let mut frames: Vec<Activation> =
            scopes.iter().map(|scope| rebuilder.activation(scope)).collect::<Java<_>>()?;
        if let Some(outermost) = frames.first_mut() {
            let pending = outermost.locals.split_off(outermost.code.max_locals.into());
            pending
                .as_chunks()
                .0
                .iter()
                .try_for_each(|slots| rebuilder.store(PendingStore::from_slots(slots.clone())))?;
        }
        // The method of a plain loop goes on at its handlers, so it needs its locals all the same.
        let is_plain_loop = frames.first().is_some_and(|frame| frame.body.whole.is_some());
        match rebuilder.failure {
            Some(thrown) if !is_plain_loop => Err(thrown),
            failure => Ok(Interpreter { frames, failure, ..interpreter }),
        }
    }

    /// The class of the lambda that is made at this bytecode, or its only instance if it captures nothing, as a local
    /// handle. It is null unless a program has run that bytecode: to link it could initialize an interface.
    pub(crate) fn linked_lambda(jvm: &'static Jvm, env: Env, body: Arc<Body>, bci: u32) -> Java<Object> {
        static LAMBDA: Known = Known::on_object(LINKER, "lambda", "()Ljava/lang/Object;");
        let code = body.code.clone().map_err(|why| fault(env, &why.to_string()))?;
        let Instruction::InvokeDynamic(index) = *code.at(bci) else { return Ok(Object::NULL) };
        let frame = Activation { body, code, bci, locals: Vec::new(), stack: Vec::new() };
        let mut this = Interpreter::with_frames(jvm, env, Skipped::NONE, vec![frame]);
        this.linked_call_site(index)?.map_or(Ok(Object::NULL), |call| LAMBDA.object(env, args![call.object()]))
    }
}

impl Rebuilder<'_> {
    /// Adds the scopes that wait on a recursion's stack, and their objects.
    fn unstack(&mut self, marker: &ScopeInfo, scopes: &mut Vec<ScopeInfo>) -> Java<()> {
        let scratch = &self.gave_up.scratch;
        for depth in 0..self.value(marker.locals[Continuation::DEPTH])?.bits() as usize {
            let number = scratch[Arena::Narrow as usize][marker.bci as usize + depth] as u32;
            let Continuation { state, cells } = &self.symbols.continuations[number as usize];
            let first_object = self.objects.len() as u32;
            let source = |slot: &Slot| match *slot {
                Slot::Dead => Source::Dead,
                Slot::Object(index) => Source::Object(first_object + index),
                Slot::Value(cell) => match cells[cell.as_u32() as usize] {
                    Stacked::Constant(kind, bits) => Source::Constant(value_kind(kind), bits),
                    Stacked::Word(kind, row) => {
                        Source::Constant(value_kind(kind), scratch[Arena::of(kind) as usize][row as usize + depth])
                    }
                    Stacked::Kept(local) => marker.locals[local],
                },
            };
            let sources = |slots: &[Slot]| slots.iter().map(source).collect();
            scopes.extend(state.scopes.iter().map(|scope| ScopeInfo {
                method: scope.method.0,
                bci: scope.bci,
                locals: sources(&scope.locals),
                stack: sources(&scope.stack),
            }));
            let object = |object: &VirtualObject| ObjectInfo { class: object.class.0, fields: sources(&object.fields) };
            self.objects.extend(state.objects.iter().map(object));
        }
        Ok(())
    }

    fn store(&self, PendingStore { alias, object, index, first, last }: PendingStore<Value>) -> Java<()> {
        let &Interpreter { jvm, env, .. } = self.interpreter;
        if first.bits() == last.bits() {
            return Ok(());
        }
        if let Some(id) = Place::field_of(alias.bits() as u32) {
            let field = &self.symbols.fields[id as usize];
            env.set(object.object(), &field.jni, last.as_type(field.ty()));
            return Ok(());
        }
        let ty = jvm.class_of(env, object.object())?.element().expect("the kernel has taken it for an array");
        env.set_element(object.object(), index.bits() as i32, ty, last.as_type(ty))
    }

    fn activation(&mut self, scope: &ScopeInfo) -> Java<Activation> {
        let body = self.symbols.bodies[scope.method as usize].clone();
        let code = body.code.clone().map_err(|why| fault(self.interpreter.env, &why.to_string()))?;
        let mut values = |sources: &[Source]| sources.iter().map(|&source| self.value(source)).collect::<Java<_>>();
        Ok(Activation { body, code, bci: scope.bci, locals: values(&scope.locals)?, stack: values(&scope.stack)? })
    }

    fn value(&mut self, source: Source) -> Java<Value> {
        let env = self.interpreter.env;
        let frame = &self.gave_up.frame;
        let (kind, bits) = match source {
            Source::Dead => return Ok(Value::Dead),
            Source::Object(index) => return self.object(index),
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
            ValueKind::Reference => {
                // SAFETY: the kernel's oop map marks each word that its debug information calls a reference, and the
                // device has put a handle in each word that is marked. A constant reference is null. The caller of
                // `Interpreter::new` vouches that the handles are alive.
                let object = unsafe { Object::from_raw(bits) };
                self.interpreter.own(env.local(object))
            }
        })
    }

    /// The fields of an object that does not exist are junk, so only those that are reached are made.
    fn object(&mut self, index: u32) -> Java<Value> {
        if let Some(made) = self.made.get(&index) {
            return Ok(made.clone());
        }
        let ObjectInfo { class: class_id, fields } = self.objects[index as usize].clone();
        if self.value(fields[VirtualObject::EXISTS])?.bits() == 0 {
            return self.value(fields[VirtualObject::FALLBACK]);
        }
        let identity = self.value(fields[VirtualObject::IDENTITY])?.bits();
        if let Some(made) = self.identified.get(&(class_id, identity)) {
            return Ok(made.clone());
        }

        let &Interpreter { jvm, env, .. } = self.interpreter;
        let class = &self.symbols.classes[class_id as usize];
        let fields = &fields[VirtualObject::HEADER..];
        let element = class.element();
        let length = match element {
            None => -1,
            Some(JavaType::Object) => fields.len() as i32,
            Some(_) => self.value(fields[0])?.bits() as i32,
        };
        let made = match self.failure.map_or_else(|| new_instance(env, class.mirror, length), Err) {
            Ok(made) => self.interpreter.own(made),
            Err(thrown) => {
                self.failure = Some(thrown);
                return Ok(self.interpreter.own(Object::NULL));
            }
        };
        self.made.insert(index, made.clone());
        if identity != 0 {
            self.identified.insert((class_id, identity), made.clone());
        }
        match element {
            None => {
                for (field, &source) in jvm.instance_fields(env, class).iter().zip(fields) {
                    env.set(made.object(), &field.jni, self.value(source)?.as_type(field.ty()));
                }
            }
            Some(JavaType::Object) => {
                for (index, &source) in (0..).zip(fields) {
                    env.set_element(made.object(), index, JavaType::Object, self.value(source)?.object().into())?;
                }
            }
            Some(ty) => {
                let start = self.value(fields[1])?.bits();
                let words = &self.gave_up.scratch[Arena::of(ty.kind()) as usize];
                for (index, &word) in (0..length).zip(&words[start as usize..]) {
                    env.set_element(made.object(), index, ty, JavaValue::number(ty, word))?;
                }
            }
        }
        Ok(made)
    }
}
