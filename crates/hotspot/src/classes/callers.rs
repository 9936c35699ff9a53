//! Calls that depend on the very class that makes them. Only the JVM can run a method that has one: the interpreter
//! calls from [stand-ins](crate::interpreter), which are other classes.

use super::body::full_name;
use super::resolve::Loading;
use super::{Method, Pool};
use crate::Jvm;
use crate::jni::{Env, Java};
use crate::known::boot_class;
use sunda_bytecode::{Code, ConstantPool, Instruction};

/// Their methods look only at the caller's loader and module, which a method handle gets right. `Class.newInstance` is
/// the exception.
const CONTENT_WITH_MODULE: [&str; 7] = [
    "java/lang/Class",
    "java/lang/ClassLoader",
    "java/lang/System",
    "java/lang/Thread",
    "java/util/ResourceBundle",
    "java/util/ServiceLoader",
    "java/util/logging/Logger",
];

impl Jvm {
    /// The first call of that kind in the code, such as `java.lang.reflect.Field.getInt`.
    pub(super) fn call_that_needs_its_caller(&self, env: Env, pool: &Pool, code: &Code) -> Java<Option<String>> {
        for index in calls_in(code) {
            let Some(callee) = env.frame(|| self.peek_at_callee(env, pool, index))? else { continue };
            let needs_it = if callee.class.is_jdk {
                let is_content = CONTENT_WITH_MODULE.contains(&&*callee.class.name) && &*callee.name != "newInstance";
                !is_content && callee.is_caller_sensitive(env)?
            } else {
                self.asks_stack_walker(env, &callee)?
            };
            if needs_it {
                return Ok(Some(full_name(&callee)));
            }
        }
        Ok(None)
    }

    /// It runs none of the program's code, so it finds a method of the program only if that is loaded already.
    fn peek_at_callee(&self, env: Env, pool: &Pool, index: u16) -> Java<Option<Method>> {
        let Ok(named) = pool.constants.member(index) else { return Ok(None) };
        let name = pool.constants.class_name(named.class).unwrap_or_default();
        let class = if name.starts_with("java/") {
            boot_class(env, &name.replace('/', "."))?.non_null().map(|mirror| self.class(env, mirror)).transpose()?
        } else {
            // A class that cannot be resolved has no method to call.
            self.resolve_class(env, pool, named.class, Loading::Forbidden).ok().flatten().cloned()
        };
        let Some(class) = class else { return Ok(None) };
        if class.is_jdk {
            self.link(env, &class)?;
        }
        Ok(self.find_method(env, &class, named.name, named.descriptor).filter(|method| !method.class.has_failed(self)))
    }

    fn asks_stack_walker(&self, env: Env, method: &Method) -> Java<bool> {
        let pool = self.pool(env, &method.class)?;
        let code =
            self.tool.bytecode(method.id).and_then(|(bytes, locals)| Code::decode(&bytes, locals, Vec::new()).ok());
        Ok(code.is_some_and(|code| calls_in(&code).any(|index| is_get_caller_class(&pool.constants, index))))
    }
}

fn calls_in(code: &Code) -> impl Iterator<Item = u16> {
    code.instructions.iter().filter_map(|(_, instruction)| match *instruction {
        Instruction::Invoke(_, index) => Some(index),
        _ => None,
    })
}

fn is_get_caller_class(pool: &ConstantPool, index: u16) -> bool {
    pool.member(index).is_ok_and(|member| {
        member.name == "getCallerClass" && pool.class_name(member.class) == Ok("java/lang/StackWalker")
    })
}
