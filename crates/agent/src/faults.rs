//! Keeps Sunda's own faults from the program, and notes them for the report.

use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use sunda_hotspot::{Env, Java, Unwound, fault, take_interruption};
use sunda_reason::Reason;

/// One fault may come again and again, each time in other words.
const MAX_FAULTS: usize = 16;

static FAULTS: Mutex<Vec<Reason>> = Mutex::new(Vec::new());

/// Turns a panic into a reason.
pub fn contained<T>(work: impl FnOnce() -> T) -> Result<T, Reason> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast_ref::<Unwound>() {
        Some(Unwound) => Reason::JvmThrew("an exception".into()),
        None => note(sunda_wire::panic_text(&*payload)),
    })
}

pub fn note(what: String) -> Reason {
    let fault = Reason::Fault(what);
    log::error!("{fault}");
    let mut faults = FAULTS.lock();
    if faults.len() < MAX_FAULTS && !faults.contains(&fault) {
        faults.push(fault.clone());
    }
    fault
}

pub fn all() -> Vec<Reason> {
    FAULTS.lock().clone()
}

/// Leaves an exception for the JVM to throw. An asynchronous one goes before any other.
pub fn returning<T>(env: Env, result: Java<T>) -> Option<T> {
    take_interruption(env).and(result).map_err(|thrown| env.throw(thrown)).ok()
}

/// For work that may leave elements half done if it panics, which the program must hear of.
pub fn or_throw<T>(env: Env, work: impl FnOnce() -> Java<T>) -> Java<T> {
    contained(work).unwrap_or_else(|reason| Err(fault(env, &reason.to_string())))
}
