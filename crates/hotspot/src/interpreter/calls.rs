//! Calls and constants. What JNI cannot call goes through a method handle, which `SundaLinker` makes and keeps.

use super::stand_ins::is_self_contained;
use super::{Activation, Interpreter, Value};
use crate::classes::Loading;
use crate::fault;
use crate::jni::{Java, Object, Receiver};
use crate::known::{Known, KnownClass, LINKER};
use sunda_bytecode::{Constant, Invoke, Signature};
use sunda_ir::{JavaType, Kind, eval};

/// Who has linked a call.
#[derive(Clone, Copy)]
enum Linker {
    Jvm,
    Interpreter,
}

static OBJECT: KnownClass = KnownClass::new("java/lang/Object");

impl Interpreter {
    pub(super) fn pop_args(&mut self, signature: &Signature) -> Vec<Value> {
        let mut args: Vec<Value> = signature.params.iter().rev().map(|ty| self.top().pop(ty.kind())).collect();
        args.reverse();
        args
    }

    pub(super) fn invoke(&mut self, invoke: Invoke, index: u16) -> Java<()> {
        let (env, pool) = (self.env, self.top().body.pool.clone());
        let (method, signature) = match self.jvm.resolve_call(env, &pool, index, invoke, Loading::Allowed)? {
            Some((method, signature)) if !method.is_polymorphic() && !method.is_caller_sensitive(env)? => {
                (method, signature)
            }
            _ => return self.invoke_by_handle(invoke, index),
        };
        self.initialize_for(&method)?;
        let args = self.pop_args(signature);
        let this = (invoke != Invoke::Static).then(|| self.pop_non_null()).transpose()?;
        let receiver = match &this {
            None => Receiver::Static(method.class.mirror),
            Some(this) if invoke == Invoke::Special => Receiver::Exact(this.object(), method.class.mirror),
            Some(this) => Receiver::Virtual(this.object()),
        };
        let result = if is_self_contained(&method) {
            env.call(receiver, method.id, signature.result, &args.iter().map(Value::word).collect::<Vec<_>>())?
        } else {
            self.call_from_frames(receiver, method.id, signature.result, &args)?
        };
        // A new exception got its trace in the call.
        match (signature.result, this) {
            (Some(JavaType::Object), _) => self.complete_trace(Object(result)),
            (None, Some(this)) if &*method.name == "<init>" => self.complete_trace(this.object()),
            _ => {}
        }
        signature.result.into_iter().for_each(|ty| self.push_word(ty, result));
        Ok(())
    }

    /// For a member that is missing or out of reach, linking throws the error.
    fn invoke_by_handle(&mut self, invoke: Invoke, index: u16) -> Java<()> {
        let kind = match invoke {
            Invoke::Virtual => 5,
            Invoke::Static => 6,
            Invoke::Special => 7,
            Invoke::Interface => 9,
        };
        let call = self.linked(|this| this.handle(kind, index))?;
        let constants = self.top().body.pool.constants.clone();
        let signature = self.sure(constants.member(index).and_then(|member| Signature::parse(member.descriptor)))?;
        let mut args = self.pop_args(&signature);
        if invoke != Invoke::Static {
            args.insert(0, self.pop_non_null()?);
        }
        self.call_linked(&call, &args, signature.result, true)
    }

    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Java<()> {
        static CALL_SITE: Known = Known::on_class(
            LINKER,
            "callSite",
            "(Ljava/lang/Class;Ljava/lang/invoke/MethodHandle;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
        );
        let (env, body) = (self.env, self.top().body.clone());
        let Constant::InvokeDynamic { name_and_type, .. } = *body.pool.constants.get(index) else {
            return Err(fault(env, "a call site has no constant"));
        };
        let (name, descriptor) = self.sure(body.pool.constants.name_and_type(name_and_type))?;
        let link = |this: &mut Self| {
            let constants: Vec<Object> =
                body.bootstraps[&index].iter().map(|&index| this.boxed_constant(index)).collect::<Java<_>>()?;
            let (caller, args) = (body.pool.class.mirror, env.objects(OBJECT.get(env)?, &constants[1..])?);
            CALL_SITE.object(env, &[caller.0, constants[0].0, env.string(name)?.0, env.string(descriptor)?.0, args.0])
        };
        let call = match self.linked_call_site(index)? {
            Some(call) => call,
            None => self.linked(link)?,
        };
        let signature = self.sure(Signature::parse(descriptor))?;
        let args = self.pop_args(&signature);
        // To join strings may call the program's `toString`.
        let may_call_out = signature.params.contains(&JavaType::Object);
        self.call_linked(&call, &args, signature.result, may_call_out)
    }

    /// The call site at the current bytecode, as the JVM has linked it or else as the interpreter has.
    pub(super) fn linked_call_site(&mut self, index: u16) -> Java<Option<Value>> {
        if let Some(call) = self.find_linked(Linker::Jvm)? {
            return Ok(Some(call));
        }
        let (jvm, env, frame) = (self.jvm, self.env, self.top());
        if let Some(sites) = jvm.facts.call_sites.filter(|_| frame.body.is_current(env)) {
            let target = sites.target(jvm.thread(env), frame.body.method.key(), frame.bci, index)?;
            let is_current = frame.body.is_current(env);
            let target = self.own(target);
            if is_current && target.object() != Object::NULL {
                return self.remember(Linker::Jvm, target.object()).map(Some);
            }
        }
        self.find_linked(Linker::Interpreter)
    }

    /// The call at the current bytecode. `link` gives its method handle, the first time.
    fn linked(&mut self, link: impl FnOnce(&mut Self) -> Java<Object>) -> Java<Value> {
        if let Some(call) = self.find_linked(Linker::Interpreter)? {
            return Ok(call);
        }
        let env = self.env;
        let target = env.frame(|| link(self).map(|target| env.global(target)))?;
        let call = self.remember(Linker::Interpreter, target);
        env.delete_global(target);
        call
    }

    /// The class that keeps the current bytecode's call, and its number there.
    fn key(&mut self, linker: Linker) -> [u64; 2] {
        let Activation { body, bci, .. } = self.top();
        [body.pool.class.mirror.0, (body.serial << 16 | u64::from(*bci)) << 1 | linker as u64]
    }

    fn find_linked(&mut self, linker: Linker) -> Java<Option<Value>> {
        static FIND: Known = Known::on_class(LINKER, "find", "(Ljava/lang/Class;J)Ljava/lang/invoke/SundaLinker;");
        let key = self.key(linker);
        Ok(FIND.object(self.env, &key)?.non_null().map(|call| self.own(call)))
    }

    fn remember(&mut self, linker: Linker, target: Object) -> Java<Value> {
        static REMEMBER: Known = Known::on_class(
            LINKER,
            "remember",
            "(Ljava/lang/Class;JLjava/lang/invoke/MethodHandle;)Ljava/lang/invoke/SundaLinker;",
        );
        let [class, number] = self.key(linker);
        Ok(self.own(REMEMBER.object(self.env, &[class, number, target.0])?))
    }

    /// With `is_seen`, the callee sees the interpreted frames.
    pub(super) fn call_linked(
        &mut self,
        call: &Value,
        args: &[Value],
        result: Option<JavaType>,
        is_seen: bool,
    ) -> Java<()> {
        static CALL: Known = Known::on_object(LINKER, "call", "([J[Ljava/lang/Object;)Ljava/lang/Object;");
        let env = self.env;
        let words: Vec<u64> = args.iter().map(Value::word).chain([0]).collect();
        let objects: Vec<Object> =
            args.iter().map(|arg| if let Value::Object(_) = arg { arg.object() } else { Object::NULL }).collect();
        let (words, objects) =
            (self.own(env.array_of(JavaType::Long, &words)?), self.own(env.objects(OBJECT.get(env)?, &objects)?));
        let returned = if is_seen {
            let (method, result) = CALL.find(env)?;
            self.call_from_frames(Receiver::Virtual(call.object()), method, result, &[words.clone(), objects])?
        } else {
            CALL.word(env, &[call.word(), words.word(), objects.word()])?
        };
        let returned = self.own(Object(returned));
        match result {
            Some(JavaType::Object) => self.top().push(returned),
            Some(ty) => self.push_word(ty, eval::narrow(ty, env.element(words.object(), 0, JavaType::Long)?)),
            None => {}
        }
        Ok(())
    }

    /// A method handle for a field or a method. `kind` is as in JVMS 5.4.3.5.
    pub(super) fn handle(&mut self, kind: u8, index: u16) -> Java<Object> {
        static HANDLE: Known = Known::on_class(
            LINKER,
            "handle",
            "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/String;)Ljava/lang/invoke/MethodHandle;",
        );
        let (env, pool) = (self.env, self.top().body.pool.clone());
        let member = self.sure(pool.constants.member(index))?;
        let (holder, name, descriptor) =
            (self.class(member.class)?, env.string(member.name)?, env.string(member.descriptor)?);
        HANDLE.object(env, &[pool.class.mirror.0, kind.into(), holder.mirror.0, name.0, descriptor.0])
    }

    pub(super) fn ldc(&mut self, index: u16) -> Java<()> {
        let value = match *self.top().body.pool.constants.get(index) {
            Constant::Number(kind, bits) => Value::Bits(kind, bits),
            _ => self.boxed_constant(index).map(|object| self.own(object))?,
        };
        self.top().push(value);
        Ok(())
    }

    fn boxed_constant(&mut self, index: u16) -> Java<Object> {
        static BOX: Known = Known::on_class(LINKER, "box", "(CJ)Ljava/lang/Object;");
        static TYPE: Known =
            Known::on_class(LINKER, "type", "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/invoke/MethodType;");
        let (env, pool) = (self.env, self.top().body.pool.clone());
        match *pool.constants.get(index) {
            Constant::Number(kind, bits) => {
                let letters = [(Kind::I32, 'I'), (Kind::F32, 'F'), (Kind::F64, 'D')];
                BOX.object(
                    env,
                    &[letters.iter().find(|letter| letter.0 == kind).map_or('J', |letter| letter.1).into(), bits],
                )
            }
            Constant::String(_) => self.jvm.resolve_string(env, &pool, index),
            Constant::Class(_) => Ok(env.local(self.class(index)?.mirror)),
            Constant::MethodHandle { kind, member } => self.handle(kind, member),
            Constant::MethodType(text) => {
                TYPE.object(env, &[pool.class.mirror.0, env.string(self.sure(pool.constants.utf8(text))?)?.0])
            }
            _ => Err(fault(env, "a constant cannot be loaded")),
        }
    }

    /// For what the JVM has verified.
    fn sure<T>(&self, result: Result<T, sunda_bytecode::Error>) -> Java<T> {
        result.map_err(|error| fault(self.env, &error.to_string()))
    }
}
