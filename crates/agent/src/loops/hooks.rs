//! Gives each class of the program its [hooks](sunda_bytecode::hook_loops) as it loads.
//!
//! That cannot wait until a loop is hot. HotSpot never compiles a frame again that was running when its class was
//! retransformed, and `main` would be such a frame.

use super::{natives, sampler, site};
use crate::state::{Agent, define_helpers};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use sunda_bytecode::{HookedClass, LOOPS_CLASS, Selection, hook_loops};
use sunda_hotspot::{Env, Known, Object, args, describe, has_security_manager};
use sunda_reason::Reason;

/// The JDK's own classes compute little, and many come from an archive that a patch would pass over.
const OF_THE_JDK: [&str; 6] = ["java/", "javax/", "jdk/", "sun/", "com/sun/tools/", "com/sun/org/apache/"];

/// Its loops over the sources of sequential streams, and over an array that a function fills.
const SHARED: [(&str, &str); 8] = [
    ("java/util/stream/Streams$RangeIntSpliterator", TRAVERSAL),
    ("java/util/stream/Streams$RangeLongSpliterator", TRAVERSAL),
    ("java/util/Spliterators$ArraySpliterator", TRAVERSAL),
    ("java/util/Spliterators$IntArraySpliterator", TRAVERSAL),
    ("java/util/Spliterators$LongArraySpliterator", TRAVERSAL),
    ("java/util/Spliterators$DoubleArraySpliterator", TRAVERSAL),
    ("java/util/ArrayList$ArrayListSpliterator", TRAVERSAL),
    (ARRAYS, "setAll"),
];
const TRAVERSAL: &str = "forEachRemaining";
const ARRAYS: &str = "java/util/Arrays";
/// The name as a constant of a class file.
const SET_ALL: &[u8] = b"\x01\x00\x06setAll";

thread_local! {
    /// Whether the thread is loading a class that may call `Arrays.setAll`.
    static WANTS_SET_ALL: Cell<bool> = const { Cell::new(false) };
    /// Whether it is loading classes for the hooks' own sake.
    static IS_PATCHING: Cell<bool> = const { Cell::new(false) };
}
static HAS_SET_ALL: AtomicBool = AtomicBool::new(false);

pub fn install(agent: &Agent) {
    if agent.options.takes_loops() {
        agent.watch_class_files();
    }
}

/// What to put in place of a class file. A class that cannot be patched loads as it is.
pub fn patched(agent: &'static Agent, env: Env, loader: Object, name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
    if !agent.options.takes_loops() || agent.stood_down.get().is_some() || IS_PATCHING.get() {
        return None;
    }
    let is_shared = loader == Object::NULL;
    let selection = if is_shared {
        Selection::InMethods(SHARED.iter().find(|(class, _)| *class == name)?.1)
    } else if OF_THE_JDK.iter().any(|start| name.starts_with(start)) {
        return None;
    } else {
        if !HAS_SET_ALL.load(Relaxed) && memchr::memmem::find(bytes, SET_ALL).is_some() {
            WANTS_SET_ALL.set(true);
        }
        Selection::Numeric
    };
    let HookedClass { class_file: patched, methods } = hook_loops(bytes, selection, &mut site::next_number)
        .inspect_err(|error| log::debug!("{name} gets no hooks: {error}"))
        .ok()??;
    IS_PATCHING.set(true);
    let add_all = || methods.into_iter().try_for_each(|method| site::add(env, method, is_shared));
    let is_added = natives::has_stack(env)
        && agent.starting_up(|| is_ready(agent, env) && finds_helpers(env, loader) && env.frame(add_all).is_ok());
    IS_PATCHING.set(false);
    is_added.then_some(patched)
}

/// A class has been prepared. `Arrays` is loaded before the agent can see it, so it is retransformed once there is a need.
/// Its methods that are running then have no loop of their own that lasts.
pub fn notice(agent: &Agent, env: Env) {
    if !IS_PATCHING.get() && WANTS_SET_ALL.take() && natives::has_stack(env) && !HAS_SET_ALL.swap(true, Relaxed) {
        let retransform = || Ok(agent.tool.retransform(env.find_class(ARRAYS)?));
        _ = agent.starting_up(|| env.frame(retransform));
    }
}

/// A class loader may refuse whatever its classes do not name, as a sandbox does. Once it has found these, the JVM does not ask
/// it again.
fn finds_helpers(env: Env, loader: Object) -> bool {
    static FIND: Known = Known::on_class(LOOPS_CLASS, "findHelpers", "(Ljava/lang/ClassLoader;)Z");
    loader == Object::NULL || env.frame(|| FIND.bits(env, args![loader])).is_ok_and(|found| found != 0)
}

/// The first class with a hook brings the helper classes and the sampler.
fn is_ready(agent: &'static Agent, env: Env) -> bool {
    static IS_READY: OnceLock<bool> = OnceLock::new();
    let prepare = || {
        if has_security_manager(env) {
            return Err(Reason::SecurityManager);
        }
        define_helpers(env, |name| name.starts_with(LOOPS_CLASS))?;
        let started = if agent.options.eager { Ok(true) } else { agent.tool.spawn(env, &[], sampler::run) };
        match started {
            Ok(true) => Ok(()),
            Ok(false) => Err(Reason::NoResources("no thread can be started".into())),
            Err(thrown) => Err(Reason::JvmThrew(describe(env, thrown))),
        }
    };
    *IS_READY.get_or_init(|| prepare().inspect_err(|reason| log::debug!("loops get no hooks: {reason}")).is_ok())
}
