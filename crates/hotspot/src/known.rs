//! Classes, methods and fields of `java.base` that Sunda uses by name. Each is looked up when it is first needed.

use crate::args;
use crate::jni::{Env, Java, JavaValue, JniMember, Object, Receiver};
use crate::vm::members;
use std::sync::OnceLock;

pub(crate) const LINKER: &str = "java/lang/invoke/SundaLinker";
pub(crate) const THROWS: &str = "java/lang/invoke/SundaThrows";
pub(crate) const TRACES: &str = "java/lang/invoke/SundaTraces";
pub(crate) const UNSAFE: &str = "jdk/internal/misc/Unsafe";

pub struct KnownClass(&'static str, OnceLock<Object>);

impl KnownClass {
    pub const fn new(name: &'static str) -> KnownClass {
        KnownClass(name, OnceLock::new())
    }

    pub fn get(&self, env: Env) -> Java<Object> {
        // Finding a class may wait for another thread, so no lock is held meanwhile.
        if let Some(class) = self.1.get() {
            return Ok(*class);
        }
        env.frame(|| env.find_class(self.0).map(|class| *self.1.get_or_init(|| env.global(class))))
    }
}

/// A method or a field. To use it is to call the method or to read the field, and the receiver, if any, is the first
/// argument. It panics if the arguments or the result do not fit the descriptor.
pub struct Known {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    is_static: bool,
    found: OnceLock<JniMember>,
}

impl Known {
    pub const fn on_class(class: &'static str, name: &'static str, descriptor: &'static str) -> Known {
        Known { class: KnownClass::new(class), name, descriptor, is_static: true, found: OnceLock::new() }
    }

    pub const fn on_object(class: &'static str, name: &'static str, descriptor: &'static str) -> Known {
        Known { class: KnownClass::new(class), name, descriptor, is_static: false, found: OnceLock::new() }
    }

    pub(crate) fn class(&self, env: Env) -> Java<Object> {
        self.class.get(env)
    }

    pub(crate) fn find(&self, env: Env) -> Java<&JniMember> {
        if let Some(found) = self.found.get() {
            return Ok(found);
        }
        let member = env.member(self.class.get(env)?, self.name, self.descriptor, self.is_static)?;
        Ok(self.found.get_or_init(|| member))
    }

    /// `None` for a method that is void.
    fn apply(&self, env: Env, args: &[JavaValue]) -> Java<Option<JavaValue>> {
        let member = self.find(env)?;
        let holder = if member.is_static() { self.class.get(env)? } else { args[0].object() };
        if member.is_field() {
            Ok(Some(env.get(holder, member)))
        } else if member.is_static() {
            env.call(Receiver::Static(holder), member, args)
        } else {
            env.call(Receiver::Virtual(holder), member, &args[1..])
        }
    }

    /// Drops the result, if there is one.
    pub fn run(&self, env: Env, args: &[JavaValue]) -> Java<()> {
        self.apply(env, args).map(drop)
    }

    pub fn value(&self, env: Env, args: &[JavaValue]) -> Java<JavaValue> {
        Ok(self.apply(env, args)?.unwrap_or_else(|| panic!("{} has no result", self.name)))
    }

    pub fn object(&self, env: Env, args: &[JavaValue]) -> Java<Object> {
        self.value(env, args).map(JavaValue::object)
    }

    /// Those of a number.
    pub fn bits(&self, env: Env, args: &[JavaValue]) -> Java<u64> {
        self.value(env, args).map(JavaValue::bits)
    }

    pub fn boolean(&self, env: Env, args: &[JavaValue]) -> Java<bool> {
        Ok(self.bits(env, args)? != 0)
    }
}

/// The one `Unsafe`, as a global handle.
pub(crate) fn the_unsafe(env: Env) -> Java<Object> {
    static FIELD: Known = Known::on_class(UNSAFE, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
    static HANDLE: OnceLock<Object> = OnceLock::new();
    match HANDLE.get() {
        Some(handle) => Ok(*handle),
        None => FIELD.object(env, &[]).map(|local| *HANDLE.get_or_init(|| env.global(local))),
    }
}

/// The reference at an offset in an object, through the collector's barriers.
///
/// # Safety
/// The object must have a reference there.
pub(crate) unsafe fn reference_at(env: Env, object: Object, offset: u64) -> Java<Object> {
    static GET: Known = Known::on_object(UNSAFE, "getReference", "(Ljava/lang/Object;J)Ljava/lang/Object;");
    GET.object(env, args![the_unsafe(env)?, object, offset as i64])
}

/// # Safety
/// The object must have a reference at the offset, of a type that the value has.
pub(crate) unsafe fn store_reference(env: Env, object: Object, offset: u64, value: Object) -> Java<()> {
    static PUT: Known = Known::on_object(UNSAFE, "putReference", "(Ljava/lang/Object;JLjava/lang/Object;)V");
    PUT.run(env, args![the_unsafe(env)?, object, offset as i64, value])
}

/// Null if there is none. Neither links nor initializes it.
pub(crate) fn boot_class(env: Env, name: &str) -> Java<Object> {
    members::BOOT_CLASS.object(env, args![env.string(name)?])
}

pub fn load_boot_class(env: Env, name: &str) -> Java<()> {
    env.frame(|| boot_class(env, name).map(drop))
}

/// Null unless the class is an array's.
pub(crate) fn component_type(env: Env, class: Object) -> Java<Object> {
    let class = env.local(class);
    members::COMPONENT_TYPE.object(env, args![class]).inspect(|_| env.delete(class))
}

/// JNI's own function would initialize the class.
pub(crate) fn new_array_of(env: Env, component: Object, length: i32) -> Java<Object> {
    members::NEW_ARRAY.object(env, args![component, length])
}

/// An instance full of zeros. The length is negative unless it is an array.
pub(crate) fn new_instance(env: Env, class: Object, length: i32) -> Java<Object> {
    if length < 0 {
        return env.allocate(class);
    }
    let component = component_type(env, class)?;
    new_array_of(env, component, length).inspect(|_| env.delete(component))
}

/// An exception as one line, for the report.
pub fn describe(env: Env, thrown: crate::Thrown) -> String {
    static TO_STRING: Known = Known::on_object("java/lang/Object", "toString", "()Ljava/lang/String;");
    let text = thrown.0.non_null().and_then(|thrown| TO_STRING.object(env, args![thrown]).ok());
    text.and_then(|text| env.text(text)).unwrap_or("an exception".into())
}

pub fn has_security_manager(env: Env) -> bool {
    static GET: Known = Known::on_class("java/lang/System", "getSecurityManager", "()Ljava/lang/SecurityManager;");
    env.frame(|| GET.object(env, &[])).is_ok_and(|manager| manager != Object::NULL)
}
