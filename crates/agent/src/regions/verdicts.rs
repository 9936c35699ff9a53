//! What follows from a slice in one of the processor's kernels, beyond the race: whether the kernel is replaced, and
//! what later runs of the program are told.

use super::account::Account;
use super::loaded::Loaded;
use crate::compiler::queue;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use sunda_reason::Forecast;

/// An outdated kernel is replaced once finishing elements has taken so long, and one part in so many of its time.
const LEAST_WASTE: Duration = Duration::from_millis(3);
const WASTE: u64 = 20;
/// After so many lost trials in a row, later runs are spared them.
const DEFEATS: u32 = 2;
/// A region that has lost before must run long enough to pay this much for another try.
const PRICE_OF_RETRIAL: Duration = Duration::from_millis(150);

/// Says whether a successor is wanted now.
pub fn review(account: &Account, loaded: &Arc<Loaded>) -> bool {
    let policy = account.policy.lock();
    let contest = policy.on_processor();
    let defeats = contest.defeats();
    let is_in_use = contest.is_kernel_in_use();
    let gain = contest.gain();
    drop(policy);

    if loaded.is_outdated.load(Relaxed) {
        let waste = loaded.time_finishing.load(Relaxed);
        let is_wasteful = Duration::from_nanos(waste) >= LEAST_WASTE && WASTE * waste >= loaded.time.load(Relaxed);
        // Even a short trial may have been lost by its exits.
        if is_wasteful || (defeats > 0 && WASTE * waste >= loaded.time.load(Relaxed)) {
            account.kernels.replace(loaded);
            return true;
        }
    }
    let is_loser = defeats >= DEFEATS;
    if let Some(&entry) = account.first_entry.get()
        && (is_loser || is_in_use)
        && account.is_known_loser.lock().replace(is_loser) != Some(is_loser)
    {
        let speed = (100.0 * gain.unwrap_or(0.0).min(1.0)) as u32;
        let loss = Forecast { speed, cost: PRICE_OF_RETRIAL, ..loaded.kernel.tables.forecast };
        queue::in_background(move || entry.note_race(is_loser.then_some(loss)));
    }
    false
}
