//! What a region may spend on its next kernel.
//!
//! Its own [policy](super::policy::Policy::budget) says what it has earned. A cheap and promising kernel need not wait
//! for that, but gets an *advance*. All regions draw on one sum for it, and savings pay it back. So a program with many
//! short pipelines loses no more than a program with one.

use super::account::Account;
use super::clock;
use super::loaded::Start;
use super::region::{Order, Region};
use crate::state::agent;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use sunda_devices::Target;
use sunda_kernel::Budget;

/// For one region, and for all. The sum for all grows by a part of the process's time on processors.
const ADVANCE: Duration = Duration::from_millis(250);
const ALL_ADVANCES: Duration = Duration::from_millis(300);
const GROWTH: f64 = 0.025;
/// For a kernel of which less is expected. It grows in the same way.
const SMALL_ADVANCE: Duration = Duration::from_millis(110);

/// A loop whose kernel loses has had HotSpot compile its method twice more. It must have earned that too, unless it gets an advance.
const LOST_GATE: Duration = Duration::from_millis(100);

/// While the program leaves a processor idle, compiling hardly holds it up, and all advances are so many times as large.
const IF_IDLE: u32 = 3;

/// As last seen by whoever watches the program's threads.
pub static HAS_IDLE_PROCESSOR: AtomicBool = AtomicBool::new(false);

/// `None` if cost is no object: the user has asked for kernels or only for forecasts, or the region is so hot that it asks for a GPU.
pub fn budget(account: &Account, region: &dyn Region, start: &Start) -> Option<Budget> {
    if agent().options.eager || agent().options.observe || start.target() != Target::PROCESSOR {
        return None;
    }
    let policy = account.policy.lock();
    if start.is_rival() && start.style() != policy.on_processor().best() {
        return Some(policy.budget_for_rival());
    }
    let certain = if region.order() == Order::Any { region.extent().elements } else { 0 };
    let growth = clock::of_process().mul_f64(GROWTH);
    // A parallel stream leaves none idle while it runs.
    let factor = if account.label.is_loop && HAS_IDLE_PROCESSOR.load(Relaxed) { IF_IDLE } else { 1 };
    let left_for_all = (factor * ALL_ADVANCES + growth).saturating_sub(Account::all_losses());
    let own_loss = Duration::from_nanos(policy.ledger.loss() as u64);
    let left_of =
        |advance: Duration| (factor * advance.min(ADVANCE)).saturating_sub(own_loss).min(left_for_all).as_secs_f64();
    let earned = policy.budget(certain);
    let for_gate = if account.label.is_loop && !earned.has_winner { LOST_GATE } else { Duration::ZERO };
    Some(Budget {
        balance: earned.balance - for_gate.as_secs_f64(),
        advance: left_of(ADVANCE),
        // A loop's gate also has HotSpot compile its method again, at the cost of the program's own threads.
        small_advance: if account.label.is_loop && factor == 1 { 0.0 } else { left_of(SMALL_ADVANCE + growth) },
        least_speed: if policy.on_processor().is_kernel_in_use() { 0 } else { account.least_speed.load(Relaxed) },
        // Exits may have shown that forecast to be wrong.
        known_speed: if account.deopts.load(Relaxed) == 0 { account.known_speed.load(Relaxed) } else { 0 },
        ..earned
    })
}
