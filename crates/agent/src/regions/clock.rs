//! The one clock by which all sides are timed: how long work has kept its thread.
//!
//! That is the thread's own time on a processor, so a thread that is throttled, or that waits for a core or for a
//! collection, does not count that against the side that it was running. While a thread waits for a device, all the
//! time that passes counts.

use rustix::time::{ClockId, clock_gettime};
use std::cell::Cell;
use std::time::{Duration, Instant};

thread_local! {
    /// What counts beside the thread's time on a processor, and what does not.
    static ADDED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static FORGIVEN: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Only the difference of two readings on one thread means anything.
pub fn now() -> Duration {
    (on_processor() + ADDED.get()).saturating_sub(FORGIVEN.get())
}

/// A cost that many slices share is taken from the one that has met it, and each is [charged](charge) its part.
pub fn forgive(time: Duration) {
    FORGIVEN.set(FORGIVEN.get() + time);
}

pub fn charge(time: Duration) {
    ADDED.set(ADDED.get() + time);
}

/// Also gives the time that the work took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let began = now();
    let result = work();
    (result, now().saturating_sub(began))
}

pub fn waiting_for_device<T>(work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let busy_before = on_processor();
    let result = work();
    let busy = on_processor().saturating_sub(busy_before);
    charge(began.elapsed().saturating_sub(busy));
    result
}

/// The time that all threads of the process have had on processors.
pub fn of_process() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

fn on_processor() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wait_for_a_device_counts() {
        const NAP: Duration = Duration::from_millis(100);
        let start = now();
        std::thread::sleep(NAP);
        assert!(now() - start < NAP);
        waiting_for_device(|| std::thread::sleep(NAP));
        assert!(now() - start >= NAP);
    }
}
