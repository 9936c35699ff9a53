//! The name of a pipeline, by the user's first function in it.

use crate::regions::figures::Place;
use std::sync::Arc;
use sunda_bytecode::Instruction;
use sunda_hotspot::{Body, Env, Jvm, Object};

/// How the methods of the functional interfaces of streams start.
const FUNCTIONAL: [&str; 4] = ["accept", "apply", "test", "get"];

/// A pipeline that has only the JDK's functions is named after the place that evaluates it.
pub fn source(jvm: Option<&Jvm>, env: Env, functions: Object) -> Place {
    let find = |jvm: &Jvm| {
        let functions = (0..env.length(functions)).filter_map(|index| env.object_at(functions, index).ok());
        let first = functions.into_iter().find_map(|function| users_code(jvm, env, function));
        first.map(|body| (body, 0)).or_else(|| jvm.user_frame(env))
    };
    let unknown = Place { words: "(unknown)".into(), ..Place::default() };
    jvm.and_then(find).map_or(unknown, |(body, bci)| Place::in_method(env, &body, body.place(bci)))
}

fn users_code(jvm: &Jvm, env: Env, function: Object) -> Option<Arc<Body>> {
    let class = jvm.class_of(env, function).ok().filter(|class| !class.is_jdk)?;
    let is_functional = |name: &str| FUNCTIONAL.iter().any(|start| name.starts_with(start));
    let method =
        jvm.methods(env, &class).into_iter().find(|method| !method.is_bridge() && is_functional(&method.name))?;
    let body = jvm.body(env, &method).ok()?;
    if !class.is_hidden() {
        return Some(body);
    }
    // A lambda's class only passes its arguments on.
    let mut callees = body.code.as_ref().ok()?.instructions.iter().filter_map(|(_, instruction)| match *instruction {
        Instruction::Invoke(invoke, index) => jvm.callee(env, &body.pool, index, invoke),
        _ => None,
    });
    jvm.body(env, &callees.find(|callee| !callee.class.is_jdk)?).ok()
}
