//! Classes, methods and fields of `java.base` that Sunda uses by name. Each is looked up when it is first needed.

use crate::jni::{Env, Id, Java, Object, Receiver};
use crate::vm::members;
use std::sync::OnceLock;
use sunda_bytecode::{Signature, field_type};
use sunda_ir::JavaType;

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

/// A method or a field.
pub struct Known {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    is_static: bool,
    found: OnceLock<(Id, Option<JavaType>)>,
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

    pub(crate) fn find(&self, env: Env) -> Java<(Id, Option<JavaType>)> {
        if let Some(found) = self.found.get() {
            return Ok(*found);
        }
        let id = env.member(self.class.get(env)?, self.name, self.descriptor, self.is_static)?;
        let result = Signature::parse(self.descriptor).map_or(field_type(self.descriptor).ok(), |method| method.result);
        Ok(*self.found.get_or_init(|| (id, result)))
    }

    /// Calls the method or reads the field. The receiver, if any, is the first argument.
    pub fn word(&self, env: Env, args: &[u64]) -> Java<u64> {
        let (id, result) = self.find(env)?;
        let holder = if self.is_static { self.class.get(env)? } else { Object(args[0]) };
        match result {
            Some(ty) if !self.descriptor.starts_with('(') => Ok(env.get(holder, id, ty, self.is_static)),
            _ if self.is_static => env.call(Receiver::Static(holder), id, result, args),
            _ => env.call(Receiver::Virtual(holder), id, result, &args[1..]),
        }
    }

    pub fn object(&self, env: Env, args: &[u64]) -> Java<Object> {
        self.word(env, args).map(Object)
    }
}

/// The one `Unsafe`, as a global handle.
pub(crate) fn the_unsafe(env: Env) -> Java<u64> {
    static FIELD: Known = Known::on_class(UNSAFE, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
    static HANDLE: OnceLock<Object> = OnceLock::new();
    match HANDLE.get() {
        Some(handle) => Ok(handle.0),
        None => FIELD.object(env, &[]).map(|local| HANDLE.get_or_init(|| env.global(local)).0),
    }
}

/// The reference at an offset in an object, through the collector's barriers.
pub(crate) fn reference_at(env: Env, object: Object, offset: u64) -> Java<Object> {
    static GET: Known = Known::on_object(UNSAFE, "getReference", "(Ljava/lang/Object;J)Ljava/lang/Object;");
    GET.object(env, &[the_unsafe(env)?, object.0, offset])
}

pub(crate) fn store_reference(env: Env, object: Object, offset: u64, value: Object) -> Java<()> {
    static PUT: Known = Known::on_object(UNSAFE, "putReference", "(Ljava/lang/Object;JLjava/lang/Object;)V");
    PUT.word(env, &[the_unsafe(env)?, object.0, offset, value.0]).map(drop)
}

/// Null if there is none. Neither links nor initializes it.
pub(crate) fn boot_class(env: Env, name: &str) -> Java<Object> {
    members::BOOT_CLASS.object(env, &[env.string(name)?.0])
}

pub fn load_boot_class(env: Env, name: &str) -> Java<()> {
    env.frame(|| boot_class(env, name).map(drop))
}

/// Null unless the class is an array's.
pub(crate) fn component_type(env: Env, class: Object) -> Java<Object> {
    let class = env.local(class);
    members::COMPONENT_TYPE.object(env, &[class.0]).inspect(|_| env.delete(class))
}

/// JNI's own function would initialize the class.
pub(crate) fn new_array_of(env: Env, component: Object, length: i32) -> Java<Object> {
    members::NEW_ARRAY.object(env, &[component.0, length as u64])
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
    let text = thrown.0.non_null().and_then(|thrown| TO_STRING.object(env, &[thrown.0]).ok());
    text.and_then(|text| env.text(text)).unwrap_or("an exception".into())
}
