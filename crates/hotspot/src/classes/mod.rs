//! The classes that Sunda has met. They are held weakly, so whoever uses one must keep it alive by a handle, or by
//! having its code on the stack. Nothing here initializes a class.

mod body;
mod callers;
mod members;
mod resolve;

pub use body::{Body, Pool};
pub use members::{Field, Method};
pub(crate) use resolve::Loading;

use crate::Jvm;
use crate::args;
use crate::jni::{Env, Java, Object};
use crate::known::{Known, TRACES, new_instance};
use crate::vm::members as jdk;
use members::Members;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use sunda_bytecode::field_type;
use sunda_ir::JavaType;

pub(crate) mod access {
    pub const PUBLIC: u16 = 1;
    pub const PRIVATE: u16 = 2;
    pub const PROTECTED: u16 = 4;
    pub const STATIC: u16 = 8;
    pub const FINAL: u16 = 0x10;
    pub const SYNCHRONIZED: u16 = 0x20;
    /// For a method, that it is a bridge.
    pub const VOLATILE: u16 = 0x40;
    pub const NATIVE: u16 = 0x100;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
}

/// The weak handles that were dropped, until a thread of the JVM deletes them.
static STALE: Mutex<Vec<Object>> = Mutex::new(Vec::new());

/// A weak handle that any thread may drop.
pub(crate) struct Weak(pub Object);

impl Drop for Weak {
    fn drop(&mut self) {
        STALE.lock().push(self.0);
    }
}

pub struct Class {
    pub(crate) mirror: Object,
    pub(crate) klass: u64,
    /// What the header of an instance holds.
    pub(crate) word: u64,
    /// Such as `java/lang/Math` or `[I`. That of a hidden class has a dot.
    pub name: Arc<str>,
    pub(crate) flags: u16,
    pub is_jdk: bool,
    /// Whether it can never be unloaded.
    pub(crate) is_permanent: bool,
    initialized: AtomicBool,
    members: OnceLock<Members>,
    version: Mutex<Option<body::Version>>,
}

impl Drop for Class {
    fn drop(&mut self) {
        STALE.lock().push(self.mirror);
    }
}

impl Class {
    /// Such as `java.lang.Math`.
    pub fn java_name(&self) -> String {
        self.name.replace('/', ".")
    }

    pub fn is_hidden(&self) -> bool {
        self.name.contains('.')
    }

    pub fn is_array(&self) -> bool {
        self.name.starts_with('[')
    }

    /// `None` unless it is an array.
    pub(crate) fn element(&self) -> Option<JavaType> {
        field_type(self.name.strip_prefix('[')?).ok()
    }

    pub(crate) fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub fn is_alive(&self, env: Env) -> bool {
        self.is_permanent || !env.same(self.mirror, Object::NULL)
    }

    /// A local handle of its `Class` object, or null if it has been unloaded.
    pub fn pin(&self, env: Env) -> Object {
        env.local(self.mirror)
    }

    pub fn has_instance(&self, env: Env, object: Object) -> bool {
        env.is_instance(object, self.mirror)
    }

    pub(crate) fn is_initialized(&self, jvm: &Jvm) -> bool {
        if !self.initialized.load(Ordering::Acquire) && jvm.tool.status(self.mirror).is_some_and(|status| status.1) {
            self.initialized.store(true, Ordering::Release);
        }
        self.initialized.load(Ordering::Acquire)
    }

    /// Whether its initializer has thrown.
    pub(crate) fn has_failed(&self, jvm: &Jvm) -> bool {
        !self.is_initialized(jvm) && jvm.tool.has_failed(self.mirror) == Some(true)
    }

    /// How often it has been redefined.
    pub(crate) fn redefinitions(&self, env: Env) -> Java<u64> {
        // JNI's fast path for reading a field takes no weak handle.
        let mirror = env.local(self.mirror);
        let count = jdk::REDEFINITIONS.bits(env, args![mirror]);
        env.delete(mirror);
        count
    }

    /// The name of the jar that it was loaded from, if it was.
    pub fn jar(&self, env: Env) -> Option<String> {
        static JAR: Known = Known::on_class(TRACES, "jar", "(Ljava/lang/Class;)Ljava/lang/String;");
        env.frame(|| Ok(env.text(JAR.object(env, args![self.mirror])?))).ok()?
    }

    /// The name of the method in which this anonymous class is declared, and its class.
    pub fn declared_in(&self, jvm: &Jvm, env: Env) -> Java<Option<(Arc<Class>, Option<String>)>> {
        let Some(parts) = jdk::ENCLOSING_METHOD.object(env, args![self.mirror])?.non_null() else { return Ok(None) };
        let part = |index| env.object_at(parts, index);
        Ok(Some((jvm.class(env, part(0)?)?, env.text(part(1)?))))
    }
}

/// By the address of the `Klass`, which another class may get once this one is unloaded.
#[derive(Default)]
pub(crate) struct Classes(Mutex<FxHashMap<u64, Arc<Class>>>);

impl Jvm {
    /// The class for a `Class` object that is not a primitive type's.
    pub fn class(&self, env: Env, mirror: Object) -> Java<Arc<Class>> {
        let klass = self.facts.fields.klass(env, mirror)?;
        let known = self.classes.0.lock().get(&klass).cloned();
        if let Some(class) = known.filter(|class| env.same(class.mirror, mirror)) {
            return Ok(class);
        }
        let new = Arc::new(env.frame(|| self.describe_class(env, mirror, klass))?);
        // JNI is called under the lock, but only threads that a safepoint need not wait for can wait for that.
        let mut classes = self.classes.0.lock();
        let class = classes.entry(klass).or_insert_with(|| new.clone());
        if !env.same(class.mirror, mirror) {
            std::mem::replace(class, new).version.lock().take();
        }
        Ok(class.clone())
    }

    pub fn class_of(&self, env: Env, object: Object) -> Java<Arc<Class>> {
        let mirror = env.class_of(object);
        let class = self.class(env, mirror);
        env.delete(mirror);
        class
    }

    fn describe_class(&self, env: Env, mirror: Object, klass: u64) -> Java<Class> {
        let described =
            || Some((self.tool.signature(mirror)?, self.tool.class_flags(mirror)?, self.tool.loader(mirror)?));
        let (signature, flags, loader) =
            described().ok_or_else(|| crate::fault(env, "JVMTI cannot describe a class"))?;
        let name = signature.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(&signature);
        let is_jdk = loader == Object::NULL || env.same(loader, jdk::PLATFORM_LOADER.object(env, &[])?);
        // A lambda's class lives as long as its loader. Other hidden classes need not.
        let follows_loader = !name.contains('.') || name.contains("$$Lambda");
        let is_permanent = follows_loader && (is_jdk || env.same(loader, jdk::APPLICATION_LOADER.object(env, &[])?));
        let (initialized, members, version) = Default::default();
        // Some JVMs give arrays of references a `Klass` that is not their mirror's.
        let word = if name.starts_with("[L") || name.starts_with("[[") {
            self.facts.objects.class_word_of(self.thread(env), new_instance(env, mirror, 0)?)
        } else {
            self.facts.objects.class_word(klass)
        };
        let mirror = env.weak(mirror);
        Ok(Class { mirror, klass, word, name: name.into(), flags, is_jdk, is_permanent, initialized, members, version })
    }

    /// Forgets the classes that have been unloaded.
    pub fn sweep(&self, env: Env) {
        self.classes.0.lock().retain(|_, class| {
            let is_alive = class.is_alive(env);
            if !is_alive {
                // Its constant pool refers back to it.
                class.version.lock().take();
            }
            is_alive
        });
        let stale = std::mem::take(&mut *STALE.lock());
        stale.into_iter().for_each(|weak| env.delete_weak(weak));
    }
}
