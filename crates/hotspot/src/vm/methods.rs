//! What the interpreter needs to know of a method and JVMTI does not tell: its handlers, and its number.
//!
//! A redefinition frees these structures only at a safepoint, so they are read while the thread has entered.

use super::fields::Fields;
use super::structs::{Checked, Structs, peek};
use super::{Thread, probe};
use crate::args;
use crate::jni::{Id, Java, Object};
use crate::known::{Known, THROWS};
use sunda_bytecode::Handler;

/// The flags that say which tables end a `ConstMethod`.
const CHECKED_EXCEPTIONS: u16 = 2;
const EXCEPTION_TABLE: u16 = 8;
const GENERIC_SIGNATURE: u16 = 16;
const PARAMETERS: u16 = 32;
/// One flag for each of four pointers to annotations.
const ANNOTATIONS: u16 = 0b1111 << 7;

/// A method of a class that is alive.
#[derive(Clone, Copy)]
pub(crate) struct MethodKey {
    pub klass: u64,
    pub id: Id,
}

/// Offsets in `InstanceKlass`, `Method` and `ConstMethod`.
#[derive(Clone, Copy)]
pub(crate) struct Methods {
    methods: u64,
    first_method: u64,
    ids: u64,
    const_method: u64,
    flags: u64,
    size: u64,
    number: u64,
}

impl Methods {
    pub(super) fn find(thread: Thread, structs: &Structs, fields: &Fields) -> Checked<Methods> {
        let field = |name| structs.field("ConstMethod", name);
        let methods = Methods {
            methods: structs.field("InstanceKlass", "_methods")?,
            first_method: structs.field("Array<Method*>", "_data")?,
            ids: structs.field("InstanceKlass", "_methods_jmethod_ids")?,
            const_method: structs.field("Method", "_constMethod")?,
            flags: field("_flags._flags").or_else(|_| field("_flags"))?,
            size: field("_constMethod_size")?,
            number: field("_method_idnum")?,
        };
        probe(thread.env, "methods", || Ok(methods.reads_sample(thread, fields)?.then_some(methods)))
    }

    /// Checks the handler of a method that has other tables too, and the JVM's words for a null at its bytecode 1.
    fn reads_sample(&self, thread: Thread, fields: &Fields) -> Java<bool> {
        static SAMPLE: Known = Known::on_class(THROWS, "sampleNull", "([I)Ljava/lang/String;");
        static EXPLAIN: Known = Known::on_class(THROWS, "explainNull", "(Ljava/lang/Class;III)Ljava/lang/String;");
        let env = thread.env;
        let class = SAMPLE.class(env)?;
        let method = MethodKey { klass: fields.klass(env, class)?, id: SAMPLE.find(env)?.id() };
        let (Some(handlers), Some(number)) = (self.handlers(thread, method), self.number(thread, method)) else {
            return Ok(false);
        };
        let has_handler = matches!(handlers[..], [only] if (only.start, only.end, only.target) == (0, 5, 6));
        let ours = EXPLAIN.object(env, args![class, 0, number, 1])?;
        let theirs = SAMPLE.object(env, args![Object::NULL])?;
        Ok(has_handler && env.text(ours) == env.text(theirs))
    }

    /// Calls `read` with the method's `ConstMethod`, unless a redefinition has removed it.
    pub(super) fn with_method<T>(&self, thread: Thread, method: MethodKey, read: impl FnOnce(u64) -> T) -> Option<T> {
        // SAFETY: the VM's tables give this field.
        self.with_address(thread, method, |address| read(unsafe { peek(address + self.const_method) }))
    }

    /// The same with the `Method` itself.
    ///
    /// An id is a pointer in some JVMs and a counter in others. In all, a class lists its methods' ids by their
    /// numbers, behind the length of that list.
    pub(super) fn with_address<T>(&self, thread: Thread, method: MethodKey, read: impl FnOnce(u64) -> T) -> Option<T> {
        // SAFETY: the VM's tables give these fields, and no index passes its array's length.
        thread.entered(|| unsafe {
            let methods = peek::<u64>(method.klass + self.methods);
            let ids = peek::<u64>(method.klass + self.ids);
            let has_id = |&address: &u64| {
                let number = u64::from(peek::<u16>(peek::<u64>(address + self.const_method) + self.number));
                ids != 0 && number < peek(ids) && peek::<u64>(ids + 8 * (number + 1)) == method.id.word()
            };
            let method_at = |index: u32| peek(methods + self.first_method + 8 * u64::from(index));
            (0..peek::<u32>(methods)).map(method_at).find(has_id).map(read)
        })
    }

    /// How a backtrace names the method.
    pub fn number(&self, thread: Thread, method: MethodKey) -> Option<u16> {
        // SAFETY: the VM's tables give this field.
        self.with_method(thread, method, |start| unsafe { peek(start + self.number) })
    }

    pub fn handlers(&self, thread: Thread, method: MethodKey) -> Option<Vec<Handler>> {
        // SAFETY: the tables lie backwards from the end, each behind its length, as the flags say.
        self.with_method(thread, method, |start| unsafe {
            let flags: u16 = peek(start + self.flags);
            let mut end = start + 8 * u64::from(peek::<u32>(start + self.size) - (flags & ANNOTATIONS).count_ones());
            end -= if flags & GENERIC_SIGNATURE != 0 { 2 } else { 0 };
            let mut rows = 0;
            for (flag, row_bytes) in [(PARAMETERS, 4), (CHECKED_EXCEPTIONS, 2), (EXCEPTION_TABLE, 8)] {
                rows = if flags & flag != 0 { u64::from(peek::<u16>(end - 2)) } else { 0 };
                end -= if flags & flag != 0 { 2 + rows * row_bytes } else { 0 };
            }
            let handler = |[start, end, target, catch_type]: [u16; 4]| Handler {
                start: start.into(),
                end: end.into(),
                target: target.into(),
                catch_type,
            };
            (0..rows).map(|row| handler(peek(end + row * 8))).collect()
        })
    }
}
