//! Where a field lies, which JVMTI does not tell, and where a `Class` object keeps its `Klass`.

use super::probe;
use super::structs::{Checked, Structs, peek};
use crate::args;
use crate::jni::{Env, Id, Java, Object};
use crate::known::{Known, UNSAFE, the_unsafe};

/// The id of an instance field is its offset, above a few bits of tags.
const TAG_BITS: [u32; 2] = [2, 3];
const INSTANCE_SAMPLES: [(&str, &str, &str); 3] =
    [("java/lang/Integer", "value", "I"), ("java/lang/Long", "value", "J"), ("java/lang/String", "hash", "I")];

pub(crate) struct Fields {
    klass_in_mirror: u64,
    /// The id of a static field is the address of a `JNIid`, which has the offset here.
    static_offset: u64,
    tag_bits: u32,
}

impl Fields {
    pub(super) fn find(env: Env, structs: &Structs) -> Checked<Fields> {
        let klass_offset = structs.field("java_lang_Class", "_klass_offset")?;
        // SAFETY: it is a static int.
        let klass_in_mirror = unsafe { peek::<u32>(klass_offset) }.into();
        let static_offset = structs.field("JNIid", "_offset")?;
        probe(env, "fields", || {
            for tag_bits in TAG_BITS {
                let fields = Fields { klass_in_mirror, static_offset, tag_bits };
                if fields.agrees_with_unsafe(env)? {
                    return Ok(Some(fields));
                }
            }
            Ok(None)
        })
    }

    fn agrees_with_unsafe(&self, env: Env) -> Java<bool> {
        static OFFSET: Known = Known::on_object(UNSAFE, "objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J");
        static STATIC_OFFSET: Known = Known::on_object(UNSAFE, "staticFieldOffset", "(Ljava/lang/reflect/Field;)J");
        for (class, name, descriptor) in INSTANCE_SAMPLES {
            let class = env.find_class(class)?;
            let ours = self.offset(env.member_id(class, name, descriptor, false)?, false);
            if OFFSET.bits(env, args![the_unsafe(env)?, class, env.string(name)?])? != ours.into() {
                return Ok(false);
            }
        }
        let class = env.find_class("java/lang/Integer")?;
        let field = env.member(class, "MAX_VALUE", "I", true)?;
        let theirs = STATIC_OFFSET.bits(env, args![the_unsafe(env)?, env.reflect(class, &field)?])?;
        Ok(theirs == self.offset(field.id(), true).into())
    }

    /// The address of the `Klass` behind a `Class` object.
    pub fn klass(&self, env: Env, class: Object) -> Java<u64> {
        static GET_LONG: Known = Known::on_object(UNSAFE, "getLong", "(Ljava/lang/Object;J)J");
        GET_LONG.bits(env, args![the_unsafe(env)?, class, self.klass_in_mirror as i64])
    }

    /// In its object, or for a static field in its `Class` object.
    pub fn offset(&self, field: Id, is_static: bool) -> u32 {
        if is_static {
            // SAFETY: the id of a static field is a `JNIid`.
            unsafe { peek(field.word() + self.static_offset) }
        } else {
            (field.word() >> self.tag_bits) as u32
        }
    }
}
