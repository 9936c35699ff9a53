//! What JVMTI does not tell about classes and methods, read from HotSpot's own structures.
//!
//! A redefinition frees them only at a safepoint, so they are read while the thread has entered.

use crate::heap::Thread;
use crate::jni::{Env, Id, Java, Object};
use crate::known::{Known, UNSAFE, the_unsafe};
use crate::structs::{Checked, Structs, peek};
use sunda_bytecode::Handler;

/// The flags that say which tables end a `ConstMethod`.
const CHECKED_EXCEPTIONS: u16 = 2;
const EXCEPTION_TABLE: u16 = 8;
const GENERIC_SIGNATURE: u16 = 16;
const PARAMETERS: u16 = 32;
/// One flag for each of four pointers to annotations.
const ANNOTATIONS: u16 = 0b1111 << 7;
/// Where an `Array<u2>` has its elements.
const ARRAY_DATA: u64 = 4;
/// The low bits of an instance field's id, below its offset.
const FIELD_ID_TAG_BITS: u32 = 2;

/// Offsets in those structures.
pub(crate) struct Metadata {
    klass_in_mirror: u64,
    static_field_offset: u64,
    const_method: u64,
    flags: u64,
    size: u64,
    number: u64,
    constants: u64,
    operands: u64,
}

impl Metadata {
    pub fn find(structs: &Structs) -> Checked<Metadata> {
        let method = |name| structs.field("ConstMethod", name);
        let klass_offset = structs.field("java_lang_Class", "_klass_offset")?;
        Ok(Metadata {
            // SAFETY: it is a static int.
            klass_in_mirror: unsafe { peek::<u32>(klass_offset) }.into(),
            static_field_offset: structs.field("JNIid", "_offset")?,
            const_method: structs.field("Method", "_constMethod")?,
            flags: method("_flags._flags").or_else(|_| method("_flags"))?,
            size: method("_constMethod_size")?,
            number: method("_method_idnum")?,
            constants: method("_constants")?,
            operands: structs.field("ConstantPool", "_operands")?,
        })
    }

    /// The address of the `Klass` behind a `Class` object.
    pub fn klass(&self, env: Env, class: Object) -> Java<u64> {
        static GET_LONG: Known = Known::on_object(UNSAFE, "getLong", "(Ljava/lang/Object;J)J");
        GET_LONG.word(env, &[the_unsafe(env)?, class.0, self.klass_in_mirror])
    }

    /// In its object, or for a static field in its `Class` object.
    pub fn field_offset(&self, field: Id, is_static: bool) -> u32 {
        if is_static {
            // SAFETY: the id of a static field is a `JNIid`.
            unsafe { peek(field.0 + self.static_field_offset) }
        } else {
            (field.0 >> FIELD_ID_TAG_BITS) as u32
        }
    }

    /// Calls `read` with the `ConstMethod` of a method whose class is alive.
    fn with_method<T>(&self, thread: Thread, method: Id, read: impl FnOnce(u64) -> T) -> T {
        // SAFETY: a method's id is the address of a pointer to its `Method`.
        thread.entered(|| read(unsafe { peek(peek::<u64>(method.0) + self.const_method) }))
    }

    /// How a backtrace names the method.
    pub fn number(&self, thread: Thread, method: Id) -> u16 {
        // SAFETY: the VM's tables give this field.
        self.with_method(thread, method, |start| unsafe { peek(start + self.number) })
    }

    pub fn handlers(&self, thread: Thread, method: Id) -> Vec<Handler> {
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

    /// The constant pool indexes of a bootstrap method of this method's class, and then of its arguments.
    pub fn bootstrap(&self, thread: Thread, method: Id, index: u16) -> Vec<u16> {
        // SAFETY: the array starts with an offset for each bootstrap, which leads to its method, a count and so many
        // arguments. The index is from verified code.
        self.with_method(thread, method, |start| unsafe {
            let data = peek::<u64>(peek::<u64>(start + self.constants) + self.operands) + ARRAY_DATA;
            let entry = data + 2 * u64::from(peek::<u32>(data + 4 * u64::from(index)));
            let args = (0..peek::<u16>(entry + 2)).map(|arg| peek(entry + 4 + 2 * u64::from(arg)));
            [peek(entry)].into_iter().chain(args).collect()
        })
    }
}
