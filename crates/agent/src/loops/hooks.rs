//! Gives each class of the program its [hooks](sunda_bytecode::hook_loops) as it loads.
//!
//! That cannot wait until a loop is hot. HotSpot never compiles a frame again that was running when its class was
//! retransformed, and `main` would be such a frame.

use super::site::{self, LOOPS};
use super::{natives, sampler};
use crate::state::{Agent, define_helpers};
use std::sync::OnceLock;
use sunda_bytecode::{Selection, hook_loops};
use sunda_hotspot::{Env, Object, describe, has_security_manager};
use sunda_reason::Reason;

/// The JDK's own classes compute little, and many come from an archive that a patch would spoil.
const OF_THE_JDK: [&str; 6] = ["java/", "javax/", "jdk/", "sun/", "com/sun/tools/", "com/sun/org/apache/"];

pub fn install(agent: &Agent) {
    if agent.options.takes_loops() {
        agent.watch_class_files();
    }
}

/// What to put in place of a class file. A class that cannot be patched loads as it is.
pub fn patched(agent: &'static Agent, env: Env, loader: Object, name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
    let options = &agent.options;
    let is_programs = loader != Object::NULL && !OF_THE_JDK.iter().any(|start| name.starts_with(start));
    if !is_programs || !options.takes_loops() || agent.stood_down.get().is_some() {
        return None;
    }
    let (patched, methods) = hook_loops(bytes, Selection::Numeric, &mut site::next_number)
        .inspect_err(|error| log::debug!("{name} gets no hooks: {error}"))
        .ok()??;
    if !natives::has_stack(env) || !is_ready(agent, env) {
        return None;
    }
    env.frame(|| methods.into_iter().try_for_each(|method| site::add(env, method))).ok()?;
    Some(patched)
}

/// The first class with a hook brings the helper classes and the sampler.
fn is_ready(agent: &'static Agent, env: Env) -> bool {
    static IS_READY: OnceLock<bool> = OnceLock::new();
    let prepare = || {
        if has_security_manager(env) {
            return Err(Reason::SecurityManager);
        }
        define_helpers(env, |name| name.starts_with(LOOPS))?;
        let started = if agent.options.eager { Ok(true) } else { agent.tool.spawn(env, &[], sampler::run) };
        match started {
            Ok(true) => Ok(()),
            Ok(false) => Err(Reason::NoResources("no thread can be started".into())),
            Err(thrown) => Err(Reason::JvmThrew(describe(env, thrown))),
        }
    };
    *IS_READY.get_or_init(|| prepare().inspect_err(|reason| log::debug!("loops get no hooks: {reason}")).is_ok())
}
