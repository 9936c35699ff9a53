//! How much of the process's CPU time is spent while a parallel stream runs. It is sampled, since to read that clock
//! around each stream would cost more than a small stream does.

use crate::regions::clock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub const PERIOD: Duration = Duration::from_millis(10);

/// The streams that are running. `SundaClock` counts them.
pub static RUNNING: AtomicU32 = AtomicU32::new(0);
/// In nanoseconds: the CPU time at the last sample, and the part of it in streams.
static SAMPLED: AtomicU64 = AtomicU64::new(0);
static IN_STREAMS: AtomicU64 = AtomicU64::new(0);

pub fn in_streams() -> Duration {
    Duration::from_nanos(IN_STREAMS.load(Relaxed))
}

/// One thread calls it, once in each period.
pub fn sample() {
    let now = clock::of_process().as_nanos() as u64;
    let since = now.saturating_sub(SAMPLED.swap(now, Relaxed));
    IN_STREAMS.fetch_add(if RUNNING.load(Relaxed) > 0 { since } else { 0 }, Relaxed);
}
