//! Calls and constants. What JNI cannot call goes through a method handle, which `SundaLinker` makes and keeps.

use super::stand_ins::is_self_contained;
use super::{Activation, Interpreter, Value};
use crate::args;
use crate::classes::Loading;
use crate::fault;
use crate::jni::{Java, JavaValue, Object, Receiver};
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

/// As in JVMS 5.4.3.5.
pub(super) fn handle_kind(invoke: Invoke) -> u8 {
    match invoke {
        Invoke::Virtual => 5,
        Invoke::Static => 6,
        Invoke::Special => 7,
        Invoke::Interface => 9,
    }
}

impl Interpreter {
    pub(super) fn pop_args(&mut self, signature: &Signature) -> Vec<Value> {
        let mut args: Vec<Value> = signature.params.iter().rev().map(|ty| self.top().pop(ty.kind())).collect();
        args.reverse();
        args
    }

    pub(super) fn invoke(&mut self, invoke: Invoke, index: u16) -> Java<()> {
        let env = self.env;
        let pool = self.top().body.pool.clone();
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
            let args: Vec<JavaValue> = args.iter().zip(&signature.params).map(|(arg, &ty)| arg.as_type(ty)).collect();
            env.call(receiver, &method.jni, &args)?
        } else {
            self.call_from_frames(receiver, &method.jni, &args)?
        };
        // A new exception got its trace in the call.
        match (result, this) {
            (Some(JavaValue::Object(object)), _) => self.complete_trace(object),
            (None, Some(this)) if &*method.name == "<init>" => self.complete_trace(this.object()),
            _ => {}
        }
        if let Some(result) = result {
            self.push(result);
        }
        Ok(())
    }

    /// For a member that is missing or out of reach, linking throws the error.
    fn invoke_by_handle(&mut self, invoke: Invoke, index: u16) -> Java<()> {
        let call = self.linked(|this| this.handle(handle_kind(invoke), index))?;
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
        let env = self.env;
        let body = self.top().body.clone();
        let Constant::InvokeDynamic { name_and_type, .. } = *body.pool.constants.get(index) else {
            return Err(fault(env, "a call site has no constant"));
        };
        let (name, descriptor) = self.sure(body.pool.constants.name_and_type(name_and_type))?;
        let link = |this: &mut Self| {
            let constants: Vec<Object> =
                body.bootstraps[&index].iter().map(|&index| this.boxed_constant(index)).collect::<Java<_>>()?;
            let caller = body.pool.class.mirror;
            let args = env.objects(OBJECT.get(env)?, &constants[1..])?;
            CALL_SITE.object(env, args![caller, constants[0], env.string(name)?, env.string(descriptor)?, args])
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
        let jvm = self.jvm;
        let env = self.env;
        let frame = self.top();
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
    fn key(&mut self, linker: Linker) -> (Object, i64) {
        let Activation { body, bci, .. } = self.top();
        let number = (body.serial << 16 | u64::from(*bci)) << 1 | linker as u64;
        (body.pool.class.mirror, number as i64)
    }

    fn find_linked(&mut self, linker: Linker) -> Java<Option<Value>> {
        static FIND: Known = Known::on_class(LINKER, "find", "(Ljava/lang/Class;J)Ljava/lang/invoke/SundaLinker;");
        let (class, number) = self.key(linker);
        Ok(FIND.object(self.env, args![class, number])?.non_null().map(|call| self.own(call)))
    }

    fn remember(&mut self, linker: Linker, target: Object) -> Java<Value> {
        static REMEMBER: Known = Known::on_class(
            LINKER,
            "remember",
            "(Ljava/lang/Class;JLjava/lang/invoke/MethodHandle;)Ljava/lang/invoke/SundaLinker;",
        );
        let (class, number) = self.key(linker);
        Ok(self.own(REMEMBER.object(self.env, args![class, number, target])?))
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
        // Each argument lies in one of two arrays. A primitive result comes back in the first.
        let mut numbers = vec![0; args.len() + 1];
        let mut objects = vec![Object::NULL; args.len()];
        for (index, arg) in args.iter().enumerate() {
            match arg {
                Value::Object(_) => objects[index] = arg.object(),
                _ => numbers[index] = arg.bits(),
            }
        }
        let numbers = self.own(env.array_of(JavaType::Long, &numbers)?);
        let objects = self.own(env.objects(OBJECT.get(env)?, &objects)?);
        let returned = if is_seen {
            let receiver = Receiver::Virtual(call.object());
            let returned = self.call_from_frames(receiver, CALL.find(env)?, &[numbers.clone(), objects])?;
            returned.map_or(Object::NULL, JavaValue::object)
        } else {
            CALL.object(env, args![call.object(), numbers.object(), objects.object()])?
        };
        let returned = self.own(returned);
        match result {
            Some(JavaType::Object) => self.top().push(returned),
            Some(ty) => {
                let bits = env.element(numbers.object(), 0, JavaType::Long)?.bits();
                self.top().push_bits(ty.kind(), eval::narrow(ty, bits));
            }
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
        let env = self.env;
        let pool = self.top().body.pool.clone();
        let member = self.sure(pool.constants.member(index))?;
        let holder = self.class(member.class)?;
        let name = env.string(member.name)?;
        let descriptor = env.string(member.descriptor)?;
        HANDLE.object(env, args![pool.class.mirror, kind, holder.mirror, name, descriptor])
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
        let env = self.env;
        let pool = self.top().body.pool.clone();
        match *pool.constants.get(index) {
            Constant::Number(kind, bits) => {
                let descriptor = match kind {
                    Kind::I32 => b'I',
                    Kind::F32 => b'F',
                    Kind::F64 => b'D',
                    _ => b'J',
                };
                BOX.object(env, args![descriptor, bits as i64])
            }
            Constant::String(_) => self.jvm.resolve_string(env, &pool, index),
            Constant::Class(_) => Ok(env.local(self.class(index)?.mirror)),
            Constant::MethodHandle { kind, member } => self.handle(kind, member),
            Constant::MethodType(text) => {
                TYPE.object(env, args![pool.class.mirror, env.string(self.sure(pool.constants.utf8(text))?)?])
            }
            _ => Err(fault(env, "a constant cannot be loaded")),
        }
    }

    /// For what the JVM has verified.
    fn sure<T>(&self, result: Result<T, sunda_bytecode::Error>) -> Java<T> {
        result.map_err(|error| fault(self.env, &error.to_string()))
    }
}
