//! The data that a thread has left on a GPU between two launches.
//!
//! A launch *stays* only if it is [awaited](awaiting) by someone who sees to it that Java meets no stale data. Whatever else
//! runs elements, be it Java or any other launch, first [brings the heap up to date](bring_up_to_date).
//!
//! If that fails, the launches that have stayed are *lost*: the heap is as it was before the first. The error then goes to
//! whoever awaited them, past none of the program's code, and they must be run again.

use super::account::Account;
use super::clock;
use crate::state::agent;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_device::{Discarded, Holding, Resident, Usage};
use sunda_devices::Target;
use sunda_host::Ran;
use sunda_hotspot::{Env, Heap, Java, Jvm, Needs, Object, fault};

/// Until a thread has seen a stay end, it takes one to have so many launches.
const HOPED_LAUNCHES: u32 = 64;

struct Stay {
    resident: Box<dyn Resident>,
    target: Target,
    began: Instant,
    /// Each account that has launched, with the elements that the heap lacks. The latest comes last.
    credits: Vec<(Arc<Account>, u64)>,
}

thread_local! {
    static STAY: RefCell<Option<Stay>> = const { RefCell::new(None) };
    static IS_AWAITED: Cell<bool> = const { Cell::new(false) };
    static SEEN: Cell<Seen> = const { Cell::new(Seen::NoGpu) };
    static LOST: Cell<Option<u32>> = const { Cell::new(None) };
    static USUAL_LAUNCHES: Cell<u32> = const { Cell::new(HOPED_LAUNCHES) };
}

/// What has become of an awaited launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seen {
    NoGpu,
    /// None has stayed, but the region is in a race that a GPU leads or may win.
    Hope,
    /// It has joined earlier ones that the heap lacks.
    Further,
    /// The heap lacks only this one.
    First,
}

/// The first launch of the work may stay, unless anything else has run before it.
pub fn awaiting<T>(work: impl FnOnce() -> T) -> (T, Seen) {
    IS_AWAITED.set(true);
    SEEN.set(Seen::NoGpu);
    let result = work();
    IS_AWAITED.set(false);
    (result, SEEN.get())
}

pub fn is_awaited() -> bool {
    IS_AWAITED.get()
}

pub(super) fn note_hope() {
    SEEN.set(SEEN.get().max(Seen::Hope));
}

/// How many launches the heap lacks.
pub fn pending() -> u32 {
    STAY.with_borrow(|stay| stay.as_ref().map_or(0, |stay| stay.resident.pending()))
}

/// How long the heap has lacked them, and how long their data took to copy.
pub fn age_and_copy_time() -> Option<(Duration, Duration)> {
    STAY.with_borrow(|stay| stay.as_ref().map(|stay| (stay.began.elapsed(), stay.resident.copy_time())))
}

/// If so, that is why an exception has come.
pub fn has_lost() -> bool {
    LOST.get().is_some()
}

/// How many have been lost.
pub fn take_lost() -> Option<u32> {
    LOST.take()
}

/// Whether the next launch on this device may [stay](launch).
pub(super) fn may_stay(target: Target) -> bool {
    is_awaited() && STAY.with_borrow(|stay| stay.as_ref().is_none_or(|stay| stay.target == target))
}

/// After an error, the heap must be brought up to date.
pub(super) fn launch(
    target: Target,
    account: &Account,
    run: impl FnOnce(&mut Option<Box<dyn Resident>>) -> Result<Ran, Discarded>,
) -> Result<Ran, Discarded> {
    IS_AWAITED.set(false);
    let (mut place, mut began, mut credits) = match STAY.take() {
        Some(Stay { resident, began, credits, .. }) => (Some(resident), began, credits),
        None => (None, Instant::now(), Vec::new()),
    };
    let copied_before = place.as_ref().map_or(Duration::ZERO, |resident| resident.copy_time());
    let outcome = run(&mut place);
    let Some(resident) = place else { return outcome };

    // The data comes and goes once for all the launches of a stay.
    clock::forgive(resident.copy_time() - copied_before);
    clock::charge(2 * resident.copy_time() / USUAL_LAUNCHES.get());
    if resident.pending() <= outcome.is_ok().into() {
        began = Instant::now();
        credits.clear();
    }
    if outcome.is_ok() {
        SEEN.set(if resident.pending() == 1 { Seen::First } else { Seen::Further });
    }
    let earlier =
        credits.iter().position(|(other, _)| std::ptr::eq(&**other, account)).map(|index| credits.remove(index));
    credits.extend(earlier.or_else(|| Some((account.me.upgrade()?, 0))));
    STAY.set(Some(Stay { resident, target, began, credits }));
    outcome
}

/// The last launch has been counted as so many elements.
pub(super) fn credit(elements: u64) {
    STAY.with_borrow_mut(|stay| {
        if let Some((_, so_far)) = stay.as_mut().and_then(|stay| stay.credits.last_mut()) {
            *so_far += elements;
        }
    });
}

/// The object is a local handle that is not null.
pub fn holding(jvm: &'static Jvm, env: Env, object: Object, is_array: bool) -> Java<Holding> {
    STAY.with_borrow_mut(|stay| {
        let Some(Stay { resident, .. }) = stay else { return Ok(Holding::Nothing) };
        let mut heap = Heap::new(jvm, env, Needs::default(), 0, object)?;
        let length = is_array.then(|| env.length(object) as u32);
        // SAFETY: the handle is alive, and there is only one heap.
        Ok(unsafe { resident.holding(&mut heap, &jvm.layout(), object.into(), length) })
    })
}

/// As [`bring_up_to_date`], where the program needs that. So later stays will be about as long as this one.
pub fn end_stay(env: Env) -> Java<()> {
    if pending() > 0 {
        USUAL_LAUNCHES.set(pending());
    }
    bring_up_to_date(env)
}

pub fn bring_up_to_date(env: Env) -> Java<()> {
    IS_AWAITED.set(false);
    let Some(jvm) = agent().probed_jvm().filter(|_| STAY.with_borrow(Option::is_some)) else { return Ok(()) };
    env.frame(|| {
        let mut heap = Heap::new(jvm, env, Needs::default(), 0, env.find_class("java/lang/Object")?)?;
        let Stay { resident, target, credits, .. } = STAY.take().expect("it has just been seen");
        let (launches, mut usage) = (resident.pending(), Usage::default());
        // SAFETY: there is only one heap.
        let (outcome, took) = clock::timed(|| unsafe { resident.finish(&mut heap, &mut usage) });
        clock::forgive(took);
        credits.last().inspect(|(account, _)| account.figures.lock().on_gpus += usage);
        outcome.map_err(|reason| {
            log::debug!("{launches} launches are lost: {reason}");
            for (account, elements) in credits {
                account.shared.elements.fetch_sub(elements, Relaxed);
                account
                    .figures
                    .lock()
                    .kernel_elements
                    .entry(target)
                    .and_modify(|count| *count = count.saturating_sub(elements));
            }
            LOST.set(Some(launches));
            fault(env, &format!("what a GPU has computed is lost: {reason}"))
        })
    })
}
