//! The options `observe` and `compiler-share`.

use crate::state::agent;
use rustix::time::{ClockId, clock_gettime};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use sunda_kernel::Permit;

/// In nanoseconds on a processor, for all regions: in the front end, and in the compiler's processes.
static SPENT: AtomicU64 = AtomicU64::new(0);

pub fn note_spent(time: Duration) {
    SPENT.fetch_add(time.as_nanos() as u64, Relaxed);
}

/// For the next kernel. One that costs more than was forecast puts later ones off.
pub fn now() -> Permit {
    let options = &agent().options;
    match options.compiler_share {
        _ if options.observe => Permit::OnlyForecast,
        None => Permit::Any,
        Some(percent) => {
            let of_jvm: Duration = clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default();
            Permit::UpTo((of_jvm * percent / 100).saturating_sub(Duration::from_nanos(SPENT.load(Relaxed))))
        }
    }
}
