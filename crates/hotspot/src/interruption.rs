//! Asynchronous exceptions: that of `Thread.stop`, and the error for a bad page, which HotSpot throws some time after
//! the access.
//!
//! The JVM throws one at whatever Java code the thread runs next, and that may be a call that Sunda makes for itself,
//! and whose failure it gets over. So each one that JNI reports is noted as *owed* to the program, until a handler of
//! the program has it or Sunda returns to Java with it.

use crate::jni::{Env, Java, JniMember, Object, Thrown};
use std::cell::Cell;
use std::sync::OnceLock;

/// HotSpot's error has no class of its own.
const BAD_PAGE: &str = "unsafe memory access operation";

/// They are looked up beforehand, since no Java code can run to recognize an exception when the stack is full.
struct Kinds {
    thread_death: Option<Object>,
    internal_error: Object,
    message: JniMember,
}

static KINDS: OnceLock<Kinds> = OnceLock::new();

thread_local! {
    /// A global handle.
    static OWED: Cell<Option<Object>> = const { Cell::new(None) };
}

pub(crate) fn prepare(env: Env) -> Java<()> {
    env.frame(|| {
        let internal_error = env.find_class("java/lang/InternalError")?;
        let kinds = Kinds {
            thread_death: env.find_class("java/lang/ThreadDeath").ok().map(|class| env.global(class)),
            message: env.member(internal_error, "detailMessage", "Ljava/lang/String;", false)?,
            internal_error: env.global(internal_error),
        };
        _ = KINDS.set(kinds);
        Ok(())
    })
}

/// Notes the exception, if it is of a kind that comes asynchronously.
pub(crate) fn notice(env: Env, thrown: Thrown) {
    let Some(kinds) = KINDS.get() else { return };
    let is_bad_page = || {
        let message = env.get(thrown.0, &kinds.message).object();
        let text = env.text(message);
        env.delete(message);
        text.is_some_and(|text| text.contains(BAD_PAGE))
    };
    let is_death = kinds.thread_death.is_some_and(|class| env.is_instance(thrown.0, class));
    if is_death || (env.is_instance(thrown.0, kinds.internal_error) && is_bad_page()) {
        owe(env, thrown);
    }
}

/// Notes an exception from a call that throws none of its own.
pub(crate) fn owe(env: Env, thrown: Thrown) {
    if !is_interrupted() {
        OWED.set(env.global(thrown.0).non_null());
    }
}

/// Whether an exception is owed.
pub fn is_interrupted() -> bool {
    OWED.get().is_some()
}

/// A handler of the program has got this exception.
pub(crate) fn settle(env: Env, caught: Object) {
    if let Some(owed) = OWED.get().filter(|&owed| env.same(owed, caught)) {
        OWED.set(None);
        env.delete_global(owed);
    }
}

/// Gives the exception that is owed, if any. The caller must hand it to the program.
pub fn take_interruption(env: Env) -> Java<()> {
    let Some(owed) = OWED.take() else { return Ok(()) };
    let thrown = Thrown(env.local(owed));
    env.delete_global(owed);
    Err(thrown)
}

/// The error that HotSpot throws for a page of a mapped file that is no longer there.
pub fn bad_page(env: Env) -> Thrown {
    env.error("java/lang/InternalError", &format!("a fault occurred in an {BAD_PAGE}"))
}
