//! One slice of a region in a kernel.
//!
//! A kernel stops after a vector or a grid in which some elements gave up. They are then [finished](super::finish) in
//! order, and ordered values are delivered between them. After an exception no element starts, but those that are half
//! done are finished.

use super::account::Account;
use super::finish::Finisher;
use super::loaded::{Loaded, cause_of};
use super::policy::Work;
use super::prepared::{Prepared, TOLERATED_EXITS};
use super::region::{Elements, Order};
use super::{devices, late_exits, residence};
use crate::state::agent;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_device::Discarded;
use sunda_devices::Target;
use sunda_host::Ran;
use sunda_hotspot::{Java, Jvm, take_interruption};
use sunda_ir::{Cause, Output};

/// The most ordered values that wait in the processor's buffer, which then stays in the first-level cache.
const MAX_BUFFERED: u32 = 2048;

#[derive(Default)]
pub struct Done {
    /// Without its time.
    pub work: Work,
    /// Whether a better kernel can be compiled now.
    pub has_learned: bool,
    /// Why the device ran no more.
    pub discarded: Option<Discarded>,
}

struct Slice<'a> {
    account: &'a Account,
    region: &'a dyn Elements,
    finisher: Finisher<'a>,
    done: Done,
    /// For the last launch.
    bears_late_exits: bool,
    /// The time that Java has taken: for elements that gave up, and for the values that the kernel emitted.
    finishing: Duration,
    delivering: Duration,
}

/// Runs at most `count` elements. It makes local handles.
pub fn run(
    jvm: &'static Jvm,
    account: &Account,
    region: &dyn Elements,
    loaded: Arc<Loaded>,
    first: i64,
    count: u32,
) -> Java<Done> {
    let is_buffered = loaded.kernel.tables.grid.is_none() && matches!(loaded.kernel.tables.output, Output::Ordered(_));
    let mut most = if is_buffered { MAX_BUFFERED.min(count) } else { count };
    let Some(mut kernel) = Prepared::new(jvm, account, region, loaded, most)? else { return Ok(Done::default()) };
    let began = Instant::now();
    let finisher = Finisher::new(jvm, account, region);
    let mut slice = Slice {
        account,
        region,
        finisher,
        done: Done::default(),
        bears_late_exits: false,
        finishing: Duration::ZERO,
        delivering: Duration::ZERO,
    };
    let mut end = count;
    while slice.done.work.elements < end.into()
        && !slice.done.has_learned
        && !slice.done.work.has_too_many_exits()
        && !region.has_ended()?
        && kernel.is_current()
    {
        take_interruption(region.env())?;
        let so_far = slice.done.work.elements as u32;
        let next = first.wrapping_add(so_far.into());
        let count = most.min(end - so_far);
        let launched = Instant::now();
        match kernel.launch(next, count, &[])? {
            Ok(ran) => {
                if ran.started < count && devices::has_own_memory(kernel.loaded.context.start.target()) {
                    // The device has room for no more.
                    most = ran.started;
                }
                slice.bears_late_exits = late_exits::are_borne(launched.elapsed(), ran.started);
                slice.settle(&kernel, &ran, next, count)?
            }
            Err(discarded) => {
                end = match discarded {
                    // A few of those that gave up are finished, since they may teach a better kernel.
                    Discarded::TooManyExits { lowest } if !region.extent().is_whole => {
                        count.min((lowest + TOLERATED_EXITS).min(count / 2).max(TOLERATED_EXITS)) + so_far
                    }
                    _ => so_far,
                };
                slice.done.discarded = Some(discarded);
            }
        }
    }
    let took = began.elapsed();
    kernel.loaded.time.fetch_add(took.as_nanos() as u64, Relaxed);
    if !slice.finishing.is_zero() {
        kernel.loaded.time_finishing.fetch_add(slice.finishing.as_nanos() as u64, Relaxed);
    }
    if agent().options.is_reported() {
        let mut figures = account.figures.lock();
        figures.on_gpus += kernel.usage;
        figures.time_in_slices += took;
        figures.time_delivering += slice.delivering;
    }
    Ok(slice.done)
}

impl Slice<'_> {
    /// Takes what a launch of `count` elements has left.
    fn settle(&mut self, kernel: &Prepared, ran: &Ran, first: i64, count: u32) -> Java<()> {
        self.finisher.check_ending(ran)?;
        match ran.declined {
            Some(pc) => self.run_declined(&kernel.loaded, pc, first, count),
            None => self.deliver_and_finish(kernel, ran, first),
        }
    }

    fn count_started(&mut self, elements: u32) {
        self.account.shared.elements.fetch_add(elements.into(), Relaxed);
        self.done.work.elements += u64::from(elements);
        residence::credit(elements.into());
    }

    /// A guard in front of all the elements has failed.
    fn run_declined(&mut self, loaded: &Arc<Loaded>, pc: i32, first: i64, count: u32) -> Java<()> {
        let guess = loaded.kernel.debug_info.at(pc).ok().filter(|deopt| cause_of(deopt) == Some(Cause::Guess));
        if guess.is_some_and(|deopt| self.account.kernels.learn(loaded, &deopt, &[], true)) {
            // No exception can follow from a wrong guess, so the elements are left for the next kernel.
            self.done.has_learned = true;
            return Ok(());
        }
        self.count_started(count);
        let deopt = self.finisher.note_exit(loaded, pc)?;
        let began = Instant::now();
        let outcome = self.region.run_in_java(first, count.into());
        self.finishing += self.finisher.charge_exit(loaded, &deopt, began, outcome.is_err());
        outcome?;
        self.done.has_learned |= self.account.kernels.learn(loaded, &deopt, &[], true);
        Ok(())
    }

    fn deliver_and_finish(&mut self, kernel: &Prepared, ran: &Ran, first: i64) -> Java<()> {
        let loaded = &kernel.loaded;
        self.count_started(ran.started);
        self.count_finished(loaded, ran.started - ran.gave_up.len() as u32, ran.started);

        let is_ordered = matches!(loaded.kernel.tables.output, Output::Ordered(_));
        let mut delivered = 0;
        let mut deliver_up_to = |end: u32| kernel.deliver(ran, std::mem::replace(&mut delivered, end)..end, first);
        // The first exception is the one that the program gets.
        let mut outcome = Ok(());
        for gave_up in &ran.gave_up {
            if self.region.order() == Order::UntilEnded && (outcome.is_err() || self.region.has_ended()?) {
                break;
            }
            if is_ordered {
                outcome = outcome.and_then(|()| deliver_up_to(gave_up.emitted_before));
            }
            let deopt = self.finisher.note_exit(loaded, gave_up.frame.pc())?;
            if outcome.is_err() && !deopt.had_effect {
                continue;
            }
            let element = first.wrapping_add(gave_up.element.into());
            let began = Instant::now();
            let finished = self.finisher.finish(self.region, loaded, &deopt, gave_up, element);
            self.finishing += self.finisher.charge_exit(loaded, &deopt, began, finished.is_err());
            let finished = finished.map(|finished| {
                let was_mostly_in_kernels = finished.went_back || (finished.left_late && self.bears_late_exits);
                self.count_resumed(was_mostly_in_kernels);
                let is_avoidable = !matches!(cause_of(&deopt), Some(Cause::Forced | Cause::Safepoint));
                self.done.work.exits += u64::from(is_avoidable && !was_mostly_in_kernels);
                self.done.has_learned |= finished.has_learned;
            });
            outcome = outcome.and(finished);
        }
        outcome?;
        let began = Instant::now();
        let outcome = deliver_up_to(ran.emitted);
        self.delivering += began.elapsed();
        outcome
    }

    /// Only the processor takes up an element again, whichever device has started it.
    fn count_resumed(&self, was_mostly_in_kernels: bool) {
        if was_mostly_in_kernels && agent().options.is_reported() {
            *self.account.figures.lock().kernel_elements.entry(Target::PROCESSOR).or_default() += 1;
        }
    }

    /// So many elements have ended in a kernel, and so many were started in this one.
    fn count_finished(&self, loaded: &Loaded, finished: u32, started: u32) {
        let start = &loaded.context.start;
        let is_on_gpu = loaded.kernel.tables.grid.is_some();
        if !is_on_gpu && !agent().options.is_reported() {
            return;
        }
        let mut figures = self.account.figures.lock();
        *figures.kernel_elements.entry(start.target()).or_default() += u64::from(finished);
        if !is_on_gpu {
            figures.lanes.entry(start.style()).or_default().add(&loaded.kernel.tables, started.into());
        }
    }
}
