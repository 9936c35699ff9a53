//! Calls from the interpreted frames, as the callee sees them.
//!
//! A logger finds its source by walking the stack, where the JVM has no frame for an interpreted method. So a call goes
//! through a *stand-in* for each of the program's frames: a method with the same class name, name, file and line, which
//! only calls back here. `SundaStandIns` makes them.

use super::{Interpreter, Value};
use crate::args;
use crate::classes::{Body, Method, Weak};
use crate::jni::{Env, Java, JavaValue, JniMember, Object, Receiver};
use crate::known::Known;
use std::cell::Cell;
use std::sync::Arc;
use sunda_ir::JavaType;

const STAND_INS: &str = "java/lang/invoke/SundaStandIns";
const DESCRIPTOR: &str = "(Ljava/util/function/LongConsumer;J)V";
/// Frames further out get none.
const MAX_STAND_INS: usize = 8;
/// Their methods call none of the program's, unless they are given one of its objects.
const SELF_CONTAINED: [&str; 9] =
    ["Math", "StrictMath", "Integer", "Long", "Float", "Double", "Character", "String", "StringBuilder"];

static NEXT: Known = Known::on_class(STAND_INS, "NEXT", "Ljava/util/function/LongConsumer;");

/// The interpreted method's class keeps its stand-ins alive.
pub(crate) struct StandIn {
    class: Weak,
    /// It is static unless it is a constructor.
    method: Arc<JniMember>,
}

/// A call on its way through the stand-ins. A local handle is not valid there, so its objects have global ones.
pub struct Call<'a> {
    /// Their classes and methods, innermost first.
    stand_ins: Vec<(Object, Arc<JniMember>)>,
    /// How many of them have yet to be entered.
    left: Cell<usize>,
    receiver: Receiver,
    method: &'a JniMember,
    args: Vec<JavaValue>,
    result: Cell<Option<JavaValue>>,
}

/// What a stand-in does: it enters the next one, or makes the call.
pub fn continue_call(env: Env, call: &Call) -> Java<()> {
    let Some(next) = call.left.get().checked_sub(1) else {
        call.result.set(match env.call(call.receiver, call.method, &call.args)? {
            Some(JavaValue::Object(local)) => Some(env.global(local).into()),
            other => other,
        });
        return Ok(());
    };
    call.left.set(next);
    let (class, ref method) = call.stand_ins[next];
    let receiver =
        if method.is_static() { Receiver::Static(class) } else { Receiver::Exact(env.allocate(class)?, class) };
    // SAFETY: a stand-in only passes the address to `SundaStandIns.accept`, on this thread and before it returns.
    let address = unsafe { JavaValue::address(call) };
    env.call(receiver, method, args![NEXT.object(env, &[])?, address]).map(drop)
}

/// Whether nothing that the method runs could look at its callers.
pub(super) fn is_self_contained(method: &Method) -> bool {
    let class = method.class.name.strip_prefix("java/lang/");
    let params = method.descriptor.split(')').next().unwrap_or_default();
    class.is_some_and(|class| SELF_CONTAINED.contains(&class))
        && !params.replace("Ljava/lang/String;", "").contains('L')
}

impl Interpreter {
    /// As [`Env::call`], where the receiver's class is a weak or a global handle.
    pub(super) fn call_from_frames(
        &mut self,
        receiver: Receiver,
        method: &JniMember,
        args: &[Value],
    ) -> Java<Option<JavaValue>> {
        let env = self.env;
        let is_programs = |(body, _): &(&Body, u32)| !body.pool.class.is_jdk && !body.pool.class.is_hidden();
        let frames = self.unseen().filter(is_programs).take(MAX_STAND_INS);
        // With no stack or heap left to make one, the call matters more than what it sees.
        let stand_ins: Vec<_> = frames.map_while(|(body, bci)| self.stand_in(body, bci).ok()).collect();
        self.stand_ins = stand_ins.len();

        let mut globals = Vec::new();
        let mut share = |object| *globals.push_mut(env.global(object));
        let receiver = match receiver {
            Receiver::Static(class) => Receiver::Static(class),
            Receiver::Virtual(object) => Receiver::Virtual(share(object)),
            Receiver::Exact(object, class) => Receiver::Exact(share(object), class),
        };
        let shared = |(arg, &ty): (&Value, &JavaType)| match arg {
            Value::Object(_) => share(arg.object()).into(),
            _ => arg.as_type(ty),
        };
        let args = args.iter().zip(method.params()).map(shared).collect();
        let call = Call { left: stand_ins.len().into(), stand_ins, receiver, method, args, result: None.into() };

        let outcome = env.frame(|| continue_call(env, &call));
        let mut result = call.result.get();
        if let Some(JavaValue::Object(global)) = result
            && global != Object::NULL
        {
            globals.push(global);
            result = Some(env.local(global).into());
        }
        globals.into_iter().for_each(|global| env.delete_global(global));
        outcome.map(|()| result)
    }

    fn stand_in(&self, body: &Body, bci: u32) -> Java<(Object, Arc<JniMember>)> {
        static DEFINE: Known = Known::on_class(
            STAND_INS,
            "define",
            "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;I)Ljava/lang/Class;",
        );
        let env = self.env;
        let line = body.line(bci);
        let parts = |known: &StandIn| (known.class.0, known.method.clone());
        if let Some(known) = body.stand_ins.lock().get(&line) {
            return Ok(parts(known));
        }
        let new = env.frame(|| {
            let name = &*body.method.name;
            let file = body.file.as_ref().map_or(Ok(Object::NULL), |file| env.string(file))?;
            let number = line.map_or(-1, |line| line as i32);
            let class = DEFINE.object(env, args![body.pool.class.mirror, env.string(name)?, file, number])?;
            let method = env.member(class, name, DESCRIPTOR, name != "<init>")?;
            Ok(StandIn { class: Weak(env.weak(class)), method: method.into() })
        })?;
        Ok(parts(body.stand_ins.lock().entry(line).or_insert(new)))
    }
}
