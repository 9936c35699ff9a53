//! The options `observe` and `compiler-share`.

use crate::regions::clock;
use crate::state::agent;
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
            let share = clock::of_process() * percent / 100;
            Permit::UpTo(share.saturating_sub(Duration::from_nanos(SPENT.load(Relaxed))))
        }
    }
}
