//! Fields and methods, and how the JVM finds them: JVMS 5.4.3 and 5.4.6.

use super::{Class, access};
use crate::Jvm;
use crate::args;
use crate::jni::{Env, Id, Java, JniMember, Object};
use crate::jvmti::Declaration;
use crate::known::{Known, LINKER};
use crate::vm::MethodKey;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use sunda_bytecode::field_type;
use sunda_ir::JavaType;

pub struct Declared {
    pub id: Id,
    pub(crate) jni: JniMember,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
    flags: u16,
    is_caller_sensitive: OnceLock<bool>,
}

impl Declared {
    pub(crate) fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    pub fn is_static(&self) -> bool {
        self.is(access::STATIC)
    }
}

pub(super) struct Members {
    fields: Vec<Arc<Declared>>,
    methods: Vec<Arc<Declared>>,
    parent: Option<Arc<Class>>,
    interfaces: Vec<Arc<Class>>,
}

/// A field or a method, and the class that declares it.
#[derive(Clone)]
pub struct Member {
    pub class: Arc<Class>,
    declared: Arc<Declared>,
}

pub type Field = Member;
pub type Method = Member;

impl Deref for Member {
    type Target = Declared;

    fn deref(&self) -> &Declared {
        &self.declared
    }
}

impl Member {
    /// Of a field.
    pub(crate) fn ty(&self) -> JavaType {
        field_type(&self.descriptor).unwrap_or(JavaType::Object)
    }

    /// Of a method.
    pub(crate) fn key(&self) -> MethodKey {
        MethodKey { klass: self.class.klass, id: self.id }
    }

    pub fn is_bridge(&self) -> bool {
        self.is(access::VOLATILE)
    }

    /// What a reference field of an object holds.
    pub fn object_in(&self, env: Env, object: Object) -> Object {
        env.get(object, &self.jni).object()
    }

    /// What a field of a primitive type holds.
    pub fn bits_in(&self, env: Env, object: Object) -> u64 {
        env.get(object, &self.jni).bits()
    }

    /// Whether a method takes whatever descriptor its caller gives.
    pub(crate) fn is_polymorphic(&self) -> bool {
        matches!(&*self.class.name, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle")
            && self.is(access::NATIVE)
            && self.descriptor.starts_with("([Ljava/lang/Object;)")
    }

    /// Whether a method acts with the rights of its caller's class.
    pub(crate) fn is_caller_sensitive(&self, env: Env) -> Java<bool> {
        static ASK: Known = Known::on_class(LINKER, "isCallerSensitive", "(Ljava/lang/reflect/Method;)Z");
        if let Some(known) = self.declared.is_caller_sensitive.get() {
            return Ok(*known);
        }
        let reflected = || env.reflect(self.class.mirror, &self.jni);
        let may_be = self.class.is_jdk && !self.name.starts_with('<') && !self.class.is_hidden();
        let answer = may_be && env.frame(|| ASK.boolean(env, args![reflected()?]))?;
        Ok(*self.declared.is_caller_sensitive.get_or_init(|| answer))
    }
}

impl Jvm {
    /// `None` if the class is not linked.
    fn members<'a>(&self, env: Env, class: &'a Class) -> Option<&'a Members> {
        if let Some(members) = class.members.get() {
            return Some(members);
        }
        let declare = |Declaration { jni, name, descriptor, flags }| {
            Arc::new(Declared {
                id: jni.id(),
                jni,
                name: name.into(),
                descriptor: descriptor.into(),
                flags,
                is_caller_sensitive: OnceLock::new(),
            })
        };
        let list = || {
            let is_interface = class.is(access::INTERFACE);
            let parent =
                if is_interface { env.find_class("java/lang/Object").ok()? } else { env.superclass(class.mirror) };
            let interfaces = self.tool.interfaces(class.mirror)?.into_iter().map(|mirror| self.class(env, mirror));
            Some(Members {
                fields: self.tool.fields(class.mirror)?.into_iter().map(declare).collect(),
                methods: self.tool.methods(class.mirror)?.into_iter().map(declare).collect(),
                parent: parent.non_null().map(|parent| self.class(env, parent)).transpose().ok()?,
                interfaces: interfaces.collect::<Java<_>>().ok()?,
            })
        };
        let members = env.frame(|| Ok(list())).ok()??;
        Some(class.members.get_or_init(|| members))
    }

    pub(crate) fn parent(&self, env: Env, class: &Class) -> Option<Arc<Class>> {
        self.members(env, class)?.parent.clone()
    }

    /// The class and then its superclasses, where those of an interface are `Object`.
    pub(crate) fn lineage(&self, env: Env, class: &Arc<Class>) -> impl Iterator<Item = Arc<Class>> {
        std::iter::successors(Some(class.clone()), move |class| self.parent(env, class))
    }

    /// Those that the class itself declares.
    pub fn methods(&self, env: Env, class: &Arc<Class>) -> Vec<Method> {
        let declared = self.members(env, class).into_iter().flat_map(|members| &members.methods);
        declared.map(|declared| Member { class: class.clone(), declared: declared.clone() }).collect()
    }

    /// Inherited ones too.
    pub fn instance_fields(&self, env: Env, class: &Arc<Class>) -> Vec<Field> {
        let mut fields = Vec::new();
        for class in self.lineage(env, class) {
            let declared = self.members(env, &class).into_iter().flat_map(|members| &members.fields);
            let declared = declared.filter(|field| !field.is_static());
            fields.extend(declared.map(|declared| Member { class: class.clone(), declared: declared.clone() }));
        }
        fields
    }

    fn declared(&self, env: Env, class: &Arc<Class>, name: &str, descriptor: &str) -> Option<Member> {
        let members = self.members(env, class)?;
        let all = if descriptor.starts_with('(') { &members.methods } else { &members.fields };
        let mut named = all.iter().filter(|declared| &*declared.name == name);
        named.find_map(|declared| {
            let member = || Member { class: class.clone(), declared: declared.clone() };
            (&*declared.descriptor == descriptor || (declared.is(access::NATIVE) && member().is_polymorphic()))
                .then(member)
        })
    }

    pub(crate) fn find_field(&self, env: Env, class: &Arc<Class>, name: &str, descriptor: &str) -> Option<Field> {
        self.declared(env, class, name, descriptor).or_else(|| {
            let Members { interfaces, parent, .. } = self.members(env, class)?;
            interfaces.iter().chain(parent).find_map(|above| self.find_field(env, above, name, descriptor))
        })
    }

    /// The first of that name in the class or a superclass, whatever its type.
    pub(crate) fn field_named(&self, env: Env, class: &Arc<Class>, name: &str) -> Option<Field> {
        self.lineage(env, class).find_map(|class| {
            let declared = self.members(env, &class)?.fields.iter().find(|field| &*field.name == name)?.clone();
            Some(Member { class, declared })
        })
    }

    pub fn find_method(&self, env: Env, class: &Arc<Class>, name: &str, descriptor: &str) -> Option<Method> {
        self.lineage(env, class).find_map(|class| self.declared(env, &class, name, descriptor)).or_else(|| {
            let candidates = self.most_specific(env, class, name, descriptor);
            only_concrete(&candidates).or(candidates.first().cloned())
        })
    }

    /// The method that a call of `method` reaches on an instance of `class`. `None` also where packages would decide.
    pub(crate) fn select(&self, env: Env, class: &Arc<Class>, method: &Method) -> Option<Method> {
        if !env.is_subtype(class.mirror, method.class.mirror) {
            return None;
        } else if method.is(access::PRIVATE) {
            return Some(method.clone());
        }
        let name = &*method.name;
        let descriptor = &*method.descriptor;
        let mut declared = self.lineage(env, class).filter_map(|class| self.declared(env, &class, name, descriptor));
        let Some(found) = declared.find(|found| !found.is(access::STATIC | access::PRIVATE)) else {
            return only_concrete(&self.most_specific(env, class, name, descriptor));
        };
        let overrides =
            method.is(access::PUBLIC | access::PROTECTED) || self.same_package(env, &found.class, &method.class);
        (overrides && !found.is(access::ABSTRACT)).then_some(found)
    }

    /// The methods of superinterfaces that no other superinterface overrides.
    fn most_specific(&self, env: Env, class: &Arc<Class>, name: &str, descriptor: &str) -> Vec<Method> {
        let mut above: Vec<Arc<Class>> = self.lineage(env, class).collect();
        let mut next = 0;
        while let Some(class) = above.get(next).cloned() {
            for interface in self.members(env, &class).into_iter().flat_map(|members| &members.interfaces) {
                if !above.iter().any(|known| Arc::ptr_eq(known, interface)) {
                    above.push(interface.clone());
                }
            }
            next += 1;
        }
        let interfaces = above.iter().filter(|class| class.is(access::INTERFACE));
        let declared = interfaces.filter_map(|interface| self.declared(env, interface, name, descriptor));
        let all: Vec<Method> = declared.filter(|method| !method.is(access::STATIC | access::PRIVATE)).collect();
        let overrides = |lower: &Method, upper: &Method| {
            lower.id != upper.id && env.is_subtype(lower.class.mirror, upper.class.mirror)
        };
        all.iter().filter(|upper| !all.iter().any(|lower| overrides(lower, upper))).cloned().collect()
    }

    pub(super) fn same_package(&self, env: Env, a: &Class, b: &Class) -> bool {
        let [package, other] = [a, b].map(|class| class.name.rsplit_once('/').map(|parts| parts.0));
        let loader = |class: &Class| self.tool.loader(class.mirror).unwrap_or(Object::NULL);
        package == other && env.frame(|| Ok(env.same(loader(a), loader(b)))).unwrap_or(false)
    }
}

fn only_concrete(methods: &[Method]) -> Option<Method> {
    let mut concrete = methods.iter().filter(|method| !method.is(access::ABSTRACT));
    concrete.next().filter(|_| concrete.next().is_none()).cloned()
}
