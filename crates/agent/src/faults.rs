//! The faults of Sunda's own that it has kept from the program, for the report.

use parking_lot::Mutex;

/// One fault may come again and again, each time in other words.
const MAX_FAULTS: usize = 16;

static FAULTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Gives the fault in the report's words.
pub fn note(what: &str) -> String {
    let (fault, mut faults) = (format!("a fault in Sunda: {what}"), FAULTS.lock());
    if faults.len() < MAX_FAULTS && !faults.contains(&fault) {
        faults.push(fault.clone());
    }
    fault
}

pub fn all() -> Vec<String> {
    FAULTS.lock().clone()
}
