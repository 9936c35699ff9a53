//! The constants of a [continuation](super::continuations). To link them initializes no class. What the program has not
//! loaded or linked yet is an exit, and so is all that fails.

use super::Interpreter;
use super::continuations::CONTINUATIONS;
use crate::args;
use crate::classes::{Class, Loading, access};
use crate::jni::{Env, Java, Object};
use crate::known::{Known, KnownClass, LINKER, component_type};
use std::sync::Arc;
use sunda_bytecode::{Constant, Instruction, Invoke};

/// The kinds of method handle, as in JVMS 5.4.3.5.
const GET_FIELD: u8 = 1;
const PUT_FIELD: u8 = 3;
const NEW: u8 = 8;

pub(super) struct Constants {
    /// Local handles, by their numbers.
    pub objects: Vec<Object>,
    /// The bytecodes that may be linked once the interpreter has run them.
    pub unlinked: Vec<u32>,
}

enum Link {
    Made(Object),
    NotYet,
    Never,
}

impl Constants {
    pub fn new(env: Env) -> Java<Constants> {
        static HOLDER: Known = Known::on_class(CONTINUATIONS, "holder", "()Ljava/lang/invoke/MethodHandle;");
        const _: () = assert!(sunda_continuation::HOLD == 0);
        Ok(Constants { objects: vec![HOLDER.object(env, &[])?], unlinked: Vec::new() })
    }

    /// See [`sunda_continuation::Linker`].
    pub fn link(&mut self, interpreter: &mut Interpreter, bci: u32) -> Option<u16> {
        match interpreter.link(bci).unwrap_or(Link::Never) {
            Link::Made(object) => {
                self.objects.push(object);
                return u16::try_from(self.objects.len() - 1).ok();
            }
            Link::NotYet => self.unlinked.push(bci),
            Link::Never => {}
        }
        None
    }
}

impl Interpreter {
    fn link(&mut self, bci: u32) -> Java<Link> {
        static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
        let jvm = self.jvm;
        let env = self.env;
        let code = self.top().code.clone();
        let pool = self.top().body.pool.clone();
        let loaded = |index| jvm.resolve_class(env, &pool, index, Loading::Forbidden);
        let mirror =
            |class: Option<&Arc<Class>>| class.map_or(Link::NotYet, |class| Link::Made(env.local(class.mirror)));
        Ok(match *code.at(bci) {
            Instruction::Ldc(index) => match *pool.constants.get(index) {
                Constant::String(_) => Link::Made(jvm.resolve_string(env, &pool, index)?),
                Constant::Class(_) => mirror(loaded(index)?),
                _ => Link::Never,
            },
            Instruction::CheckCast(index) | Instruction::InstanceOf(index) | Instruction::NewObjectArray(index) => {
                mirror(loaded(index)?)
            }
            Instruction::MultiNewArray(index, dimensions) => match loaded(index)? {
                Some(class) => {
                    Link::Made((0..dimensions).try_fold(class.mirror, |array, _| component_type(env, array))?)
                }
                None => Link::NotYet,
            },
            Instruction::New(index) => match loaded(index)? {
                // The interpreter completes its stack trace.
                Some(class) if env.is_subtype(class.mirror, THROWABLE.get(env)?) => Link::Never,
                class => mirror(class.filter(|class| class.is_initialized(jvm))),
            },
            Instruction::GetField { index, is_static } => self.link_member(GET_FIELD + u8::from(is_static), index)?,
            Instruction::PutField { index, is_static } => self.link_member(PUT_FIELD + u8::from(is_static), index)?,
            Instruction::Invoke(Invoke::Special, index)
                if pool.constants.member(index).is_ok_and(|it| it.name == "<init>") =>
            {
                self.link_member(NEW, index)?
            }
            Instruction::Invoke(invoke, index) => self.link_member(super::calls::handle_kind(invoke), index)?,
            Instruction::InvokeDynamic(index) => self.link_call_site(bci, index)?,
            _ => Link::Never,
        })
    }

    fn link_member(&mut self, kind: u8, index: u16) -> Java<Link> {
        let pool = self.top().body.pool.clone();
        let Some((member, _)) = self.jvm.resolve_member(self.env, &pool, index, Loading::Forbidden)? else {
            return Ok(Link::NotYet);
        };
        if (PUT_FIELD..=PUT_FIELD + 1).contains(&kind) && member.is(access::FINAL) {
            return Ok(Link::Never);
        }
        // A handle would initialize it from frames of its own.
        if (member.is_static() || kind == NEW) && !member.class.is_initialized(self.jvm) {
            return Ok(Link::NotYet);
        }
        erased(self.env, self.handle(kind, index)?)
    }

    fn link_call_site(&mut self, bci: u32, index: u16) -> Java<Link> {
        static TARGET: Known = Known::on_object(LINKER, "target", "Ljava/lang/invoke/MethodHandle;");
        let current = std::mem::replace(&mut self.top().bci, bci);
        let call = self.linked_call_site(index);
        self.top().bci = current;
        match call? {
            Some(call) => erased(self.env, TARGET.object(self.env, args![call.object()])?),
            None => Ok(Link::NotYet),
        }
    }
}

fn erased(env: Env, handle: Object) -> Java<Link> {
    static ERASE: Known =
        Known::on_class(CONTINUATIONS, "erase", "(Ljava/lang/invoke/MethodHandle;)Ljava/lang/invoke/MethodHandle;");
    ERASE.object(env, args![handle]).map(Link::Made)
}

/// What the native method `SundaContinuations.hold` does.
pub fn hold_monitor(env: Env, object: Object) -> Java<()> {
    env.monitor(object, true)
}
