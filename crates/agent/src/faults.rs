//! Keeps Sunda's own faults from the program, and notes them for the report.

use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use sunda_hotspot::Unwound;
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
