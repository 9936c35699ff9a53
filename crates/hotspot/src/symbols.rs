//! The classes, methods and fields that a kernel depends on.

use crate::Jvm;
use crate::classes::{Body, Class, Field, Weak};
use crate::jni::{Env, Java, JavaValue, Object};
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};
use sunda_front::Continuation;
use sunda_ir::{ClassId, JavaType, MethodId, Place};

/// What a kernel's class and method numbers stand for.
#[derive(Default)]
pub struct Symbols {
    pub classes: Vec<Arc<Class>>,
    pub bodies: Vec<Arc<Body>>,
    pub continuations: Vec<Continuation>,
    pub(crate) fields: Vec<Field>,
    /// The lambdas that capture nothing. Their classes keep them alive.
    pub(crate) lambdas: Vec<Weak>,
}

impl Symbols {
    /// Keeps the classes alive until the local frame ends. False if one has been unloaded or redefined.
    pub fn pin(&self, jvm: &Jvm, env: Env) -> bool {
        self.classes.iter().all(|class| class.is_permanent || env.local(class.mirror) != Object::NULL)
            && self.is_current(jvm, env)
    }

    /// While pinned: whether no class has been redefined.
    pub fn is_current(&self, jvm: &Jvm, env: Env) -> bool {
        !jvm.has_seen_redefinition.load(Ordering::Acquire) || self.bodies.iter().all(|body| body.is_current(env))
    }

    /// A local handle.
    pub fn mirror(&self, env: Env, class: ClassId) -> Object {
        env.local(self.classes[class.0 as usize].mirror)
    }

    /// A local handle.
    pub fn lambda(&self, env: Env, index: u32) -> Object {
        env.local(self.lambdas[index as usize].0)
    }

    pub fn has_handlers(&self) -> bool {
        self.bodies.iter().any(|body| body.code.as_ref().is_ok_and(|code| !code.handlers.is_empty()))
    }

    /// A local handle of a string constant.
    pub fn string(&self, jvm: &Jvm, env: Env, method: MethodId, index: u16) -> Java<Object> {
        jvm.resolve_string(env, &self.bodies[method.0 as usize].pool, index)
    }

    /// Whether an object has the place of this alias number. Number 0 stands for a length, and a static
    /// field is asked only of its own class.
    pub fn has_place(&self, jvm: &Jvm, env: Env, object: Object, alias: u32) -> bool {
        match Place::field_of(alias).map(|id| &self.fields[id as usize]) {
            Some(field) => field.is_static() || field.class.has_instance(env, object),
            None => {
                let element = jvm.class_of(env, object).ok().and_then(|class| class.element());
                let place = element.map(|ty| Place::Element(ty.in_array()));
                place.is_some_and(|place| alias == 0 || place.alias() == alias)
            }
        }
    }

    /// Whether it is a field in which the JDK keeps a hash code once it has computed it. Threads race there by design.
    pub fn is_cached_hash(&self, place: Place) -> bool {
        let field = Place::field_of(place.alias()).and_then(|id| self.fields.get(id as usize));
        field.is_some_and(|field| field.class.is_jdk && field.name.starts_with("hash"))
    }

    /// In words for the report.
    pub fn describe(&self, place: Place) -> String {
        match (place, Place::field_of(place.alias()).and_then(|id| self.fields.get(id as usize))) {
            (_, Some(field)) => format!("the field {}.{}", field.class.java_name(), field.name),
            (Place::Element(JavaType::Object), _) => "an array of objects".into(),
            (Place::Element(JavaType::Byte), _) => "an array of bytes or booleans".into(),
            (Place::Element(ty), _) => format!("an array of {ty}s"),
            _ => "a buffer or a segment".into(),
        }
    }

    /// Follows fields from an object, by their ids. Gives the last one's holder and its value, unless some object on the way
    /// is null or lacks the next field. It makes local handles, and orders later reads behind its own.
    pub fn follow(&self, env: Env, start: Object, fields: &[u32]) -> Option<(Object, JavaValue)> {
        let mut reached = (Object::NULL, JavaValue::Object(start));
        for field in fields.iter().map(|&id| &self.fields[id as usize]) {
            let holder =
                reached.1.object().non_null().filter(|&it| field.is_static() || field.class.has_instance(env, it))?;
            reached = (holder, env.get(holder, &field.jni));
        }
        fence(Ordering::SeqCst);
        Some(reached)
    }

    pub fn class_word(&self, class: ClassId) -> u64 {
        self.classes[class.0 as usize].word
    }
}
