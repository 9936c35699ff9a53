//! Times Java without the cost of touching memory for the first time.
//!
//! Java that runs all of a stream soon fills its young generation, and then uses the same pages again. A kernel mostly
//! makes no objects, so the few elements that Java runs beside it take new pages, and seem several times slower.

use super::clock;
use memmap2::MmapMut;
use std::sync::LazyLock;
use std::time::Duration;

/// How many pages are touched to find what one costs.
const TRIAL_PAGES: usize = 128;
/// The price of a fault is rough, so one part in so many of the time always counts.
const LEAST_PART: u32 = 8;

static PRICE: LazyLock<Duration> = LazyLock::new(|| measure_price().unwrap_or_default());

/// Also gives the time that the work took, and how much of that went into faults.
pub fn time_apart<T>(work: impl FnOnce() -> T) -> (T, Duration, Duration) {
    let (result, took, faults) = time_and_count(work);
    let in_faults = if faults == 0 { Duration::ZERO } else { *PRICE * faults };
    (result, took, in_faults.min(took - took / LEAST_PART))
}

fn time_and_count<T>(work: impl FnOnce() -> T) -> (T, Duration, u32) {
    let faults_before = faults_of_thread();
    let (result, took) = clock::timed(work);
    (result, took, faults_of_thread().wrapping_sub(faults_before))
}

fn measure_price() -> Option<Duration> {
    let page = rustix::param::page_size();
    let mut memory = MmapMut::map_anon(TRIAL_PAGES * page).ok()?;
    let touch = || memory.chunks_mut(page).for_each(|page| std::hint::black_box(page)[0] = 1);
    let ((), took, faults) = time_and_count(touch);
    took.checked_div(faults)
}

fn faults_of_thread() -> u32 {
    // SAFETY: the structure holds only numbers, and the call writes nothing else.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage);
        usage.ru_minflt as u32
    }
}
