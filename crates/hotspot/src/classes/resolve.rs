//! From an index into a constant pool to a class, a field or a method.

use super::members::Member;
use super::{Class, Method, Pool, access};
use crate::Jvm;
use crate::args;
use crate::jni::{Env, Java, Object};
use crate::vm::members::{self, Query};
use std::sync::Arc;
use sunda_bytecode::{Invoke, Signature};

/// Whether resolving may load and link classes, as running the code would.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loading {
    Allowed,
    Forbidden,
}

pub(super) enum Link {
    Class(Arc<Class>),
    /// With the descriptor that the code gives a method.
    Member(Member, Option<Signature>),
}

impl Jvm {
    pub(crate) fn resolve_class<'a>(
        &self,
        env: Env,
        pool: &'a Pool,
        index: u16,
        loading: Loading,
    ) -> Java<Option<&'a Arc<Class>>> {
        let link = &pool.links[usize::from(index)];
        if link.get().is_none() {
            let may_load = loading == Loading::Allowed || is_unnoticed(pool, index);
            let query = if may_load { Query::Class } else { Query::ClassIfLoaded };
            let found = env.frame(|| {
                let mirror = self.facts.pools.constant(env, pool.class.mirror, query, index)?;
                mirror.non_null().map(|mirror| self.class(env, mirror)).transpose()
            })?;
            found.into_iter().for_each(|class| _ = link.set(Link::Class(class)));
        }
        Ok(if let Some(Link::Class(class)) = link.get() { Some(class) } else { None })
    }

    pub(crate) fn resolve_string(&self, env: Env, pool: &Pool, index: u16) -> Java<Object> {
        self.facts.pools.constant(env, pool.class.mirror, Query::String, index)
    }

    /// `None` also if the member is missing or out of reach.
    pub(crate) fn resolve_member<'a>(
        &self,
        env: Env,
        pool: &'a Pool,
        index: u16,
        loading: Loading,
    ) -> Java<Option<(&'a Member, Option<&'a Signature>)>> {
        let link = &pool.links[usize::from(index)];
        if link.get().is_none() {
            let Ok(named) = pool.constants.member(index) else { return Ok(None) };
            let Some(class) = self.resolve_class(env, pool, named.class, loading)? else { return Ok(None) };
            // The JVM never links a class through which only inherited static methods are called, as Kotlin does.
            if loading == Loading::Allowed || (class.is_permanent && !class.is_jdk) {
                self.link(env, class)?;
            }
            let signature = Signature::parse(named.descriptor).ok();
            let find = if signature.is_some() { Jvm::find_method } else { Jvm::find_field };
            let Some(member) = find(self, env, class, named.name, named.descriptor) else { return Ok(None) };
            if class.is_array() || self.may_access(env, &pool.class, &member)? {
                _ = link.set(Link::Member(member, signature));
            }
        }
        Ok(if let Some(Link::Member(member, signature)) = link.get() {
            Some((member, signature.as_ref()))
        } else {
            None
        })
    }

    /// The method that a call names or, for `super.method()`, reaches.
    pub(crate) fn resolve_call<'a>(
        &self,
        env: Env,
        pool: &'a Pool,
        index: u16,
        invoke: Invoke,
        loading: Loading,
    ) -> Java<Option<(Method, &'a Signature)>> {
        let Some((method, Some(signature))) = self.resolve_member(env, pool, index, loading)? else { return Ok(None) };
        let names_class = || {
            let class = self.resolve_class(env, pool, pool.constants.member(index).ok()?.class, loading).ok()??;
            (!class.is(access::INTERFACE) && !Arc::ptr_eq(class, &pool.class)).then_some(())
        };
        let reached = match invoke {
            Invoke::Special if &*method.name != "<init>" && names_class().is_some() => self
                .parent(env, &pool.class)
                .and_then(|parent| self.find_method(env, &parent, &method.name, &method.descriptor)),
            _ => Some(method.clone()),
        };
        Ok(reached.filter(|method| method.is_static() == (invoke == Invoke::Static)).map(|method| (method, signature)))
    }

    /// The method that a call names, if its class is loaded and linked, and has not failed to initialize.
    pub fn callee(&self, env: Env, pool: &Pool, index: u16, invoke: Invoke) -> Option<Method> {
        Some(self.resolve_call(env, pool, index, invoke, Loading::Forbidden).ok()??.0)
            .filter(|method| !method.class.has_failed(self))
    }

    pub(super) fn link(&self, env: Env, class: &Class) -> Java<()> {
        let is_linked = || class.is_array() || self.tool.status(class.mirror).is_some_and(|status| status.0);
        if is_linked() {
            return Ok(());
        }
        // Listing them links the class first, and may then fail on a parameter's type, which is not our business.
        env.frame(|| members::CONSTRUCTORS.run(env, args![class.mirror, true]))
            .or_else(|thrown| if is_linked() { Ok(()) } else { Err(thrown) })
    }

    fn may_access(&self, env: Env, from: &Arc<Class>, member: &Member) -> Java<bool> {
        Ok(if member.is(access::PUBLIC) || Arc::ptr_eq(from, &member.class) {
            true
        } else if member.is(access::PRIVATE) {
            members::ARE_NESTMATES.boolean(env, args![from.mirror, member.class.mirror])?
        } else {
            (member.is(access::PROTECTED) && env.is_subtype(from.mirror, member.class.mirror))
                || self.same_package(env, from, &member.class)
        })
    }
}

/// Whether to load the class runs none of the program's code: it is an array of numbers, or the JDK's own loader
/// is asked for one of the JDK's.
fn is_unnoticed(pool: &Pool, index: u16) -> bool {
    let Ok(name) = pool.constants.class_name(index) else { return false };
    let element = name.strip_prefix('[').map(|name| name.trim_start_matches('['));
    let is_jdk = element.map_or(name.starts_with("java/"), |element| element.starts_with("Ljava/"));
    element.is_some_and(|element| element.len() == 1) || (is_jdk && pool.class.is_permanent && !pool.class.is_jdk)
}
