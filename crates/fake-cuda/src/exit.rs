//! A real driver takes itself apart when the process exits, and a thread that is in it meanwhile may crash.

use crate::faults;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

static INSIDE: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

/// Runs a function of the driver.
pub fn inside<T>(work: impl FnOnce() -> T) -> T {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| _ = atexit(take_apart));
    INSIDE.fetch_add(1, SeqCst);
    let result = work();
    INSIDE.fetch_sub(1, SeqCst);
    result
}

extern "C" fn take_apart() {
    let Some(millis) = faults::setting("FAKE_CUDA_EXIT_MS") else { return };
    let end = Instant::now() + Duration::from_millis(millis);
    while Instant::now() < end {
        assert_eq!(INSIDE.load(SeqCst), 0, "a thread is in the driver while the process exits");
        std::thread::yield_now();
    }
}
