//! Runs a region slice by slice, each in Java or in a kernel, as the policy says.
//!
//! A device with its own memory copies all that the kernel can reach for each launch. So while the policy wants it,
//! regions are offered *whole*, before they are shared among threads. It gets parts only if the user has named it. Where
//! the result depends on the parts, it computes their values [`ahead`].

use super::account::{Account, NEVER};
use super::loaded::{Loaded, Start};
use super::policy::{Side, Turn, Work};
use super::prepared::TOLERATED_EXITS;
use super::region::{Elements, Order};
use super::{ahead, build, clock, devices, page_faults, recording, residence, slice, verdicts};
use crate::state::agent;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_device::Discarded;
use sunda_devices::Target;
use sunda_hotspot::{Java, Jvm, take_interruption};
use sunda_ir::LoadCheck;
use sunda_kernel::Memory;
use sunda_options::DeviceChoice;
use sunda_reason::Reason;

/// A stack overflow in a kernel would kill the JVM, so a thread with less stack than this runs Java.
pub const STACK_TO_RUN: u64 = 320 << 10;
/// The most elements in a GPU's launch of a whole region, and of a part.
const MAX_WHOLE: u64 = 1 << 30;
const MAX_PART: u64 = 1 << 24;

struct Driver<'a> {
    account: &'a Account,
    region: &'a dyn Elements,
    /// The next element, and how many are left.
    first: i64,
    left: u64,
    /// Whether the values of a whole region wait for its parts.
    is_computed: bool,
}

/// Runs `count` elements, and says whether it did. Only a whole region may be turned down, and then none has run, but [`ahead`].
pub fn drive(account: &Account, region: &dyn Elements, first: i64, count: u64) -> Java<bool> {
    let driver = Driver { account, region, first, left: count, is_computed: false };
    if !agent().options.is_reported() {
        return driver.run();
    }
    account.threads.fetch_add(1, Relaxed);
    let has_run = driver.run();
    account.threads.fetch_sub(1, Relaxed);
    has_run
}

impl Driver<'_> {
    fn run(mut self) -> Java<bool> {
        let Driver { account, region, .. } = self;
        let env = region.env();
        let has_stack = agent().free_stack(env) >= STACK_TO_RUN;
        if !has_stack {
            account.figures.lock().lacked_stack = Some(STACK_TO_RUN >> 10);
        }
        let count = self.left;
        while self.left > 0 && !region.has_ended()? {
            take_interruption(env)?;
            let is_profiling =
                agent().options.profile && account.shared.elements.load(Relaxed) < region.extent().elements;
            let is_hot = has_stack && !is_profiling && account.policy.lock().is_hot();
            // The first compilation probes the JVM. Only a thread that will wait for its kernel does that itself.
            let jvm = if agent().options.eager && is_hot { agent().jvm(env) } else { agent().probed_jvm() };
            let has_run_on_gpu = jvm.filter(|_| is_hot).map_or(Ok(false), |jvm| self.try_gpus(jvm))?;
            if self.is_computed {
                return Ok(false);
            } else if has_run_on_gpu {
                continue;
            }
            residence::bring_up_to_date(env)?;
            // If a GPU fails after its first batch, this thread runs the rest.
            if region.extent().is_whole && self.left == count {
                return Ok(false);
            }
            let kernel = if is_hot { self.kernel_for(Target::PROCESSOR) } else { None };
            match kernel.zip(agent().probed_jvm()) {
                Some((loaded, jvm)) => {
                    self.run_kernel(jvm, loaded)?;
                    self.sample_java()?;
                }
                None if is_hot && account.is_refused_for_good() => self.leave_to_java()?,
                None => self.run_java(jvm)?,
            }
        }
        Ok(true)
    }

    fn advance(&mut self, elements: u64) {
        self.first = self.first.wrapping_add_unsigned(elements);
        self.left -= elements;
    }

    /// The rest, and all later regions of the account.
    fn leave_to_java(&mut self) -> Java<()> {
        self.account.shared.least_size.store(NEVER, Relaxed);
        self.account.shared.tiny_size.store(NEVER, Relaxed);
        self.account.shared.elements.fetch_add(self.left, Relaxed);
        self.region.run_in_java(self.first, self.left)?;
        self.advance(self.left);
        Ok(())
    }

    fn run_java(&mut self, jvm: Option<&Jvm>) -> Java<()> {
        let Driver { account, region, first, .. } = *self;
        let turn = account.policy.lock().turn(Target::PROCESSOR, Side::Baseline, region.extent().elements);
        let elements = turn.elements.min(self.left);
        let events = || jvm.and_then(|jvm| account.warmth.events(jvm, region.env()));
        let events_before = events();
        account.shared.elements.fetch_add(elements, Relaxed);
        let (took, in_faults) = time_java(region, first, elements)?;
        if let Some(before) = events_before
            && let Some(after) = events()
        {
            account.warmth.note_slice(took, after.wrapping_sub(before));
        }
        let is_cold = !account.warmth.is_warm() && !agent().options.eager;
        let work = Work { elements, is_cold, nanos_in_faults: in_faults.as_nanos() as f64, ..Work::default() };
        self.record(Target::PROCESSOR, turn, work.took(took));
        Ok(())
    }

    /// Only a report needs Java's cost to be known so well.
    fn sample_java(&mut self) -> Java<()> {
        let Driver { account, region, first, left, .. } = *self;
        if !agent().options.is_reported() || agent().options.eager {
            return Ok(());
        }
        let Some(sample) = account.policy.lock().ledger.next_sample(region.extent().elements, left) else {
            return Ok(());
        };
        if region.has_ended()? {
            return Ok(());
        }
        account.shared.elements.fetch_add(sample.elements, Relaxed);
        let (took, in_faults) = time_java(region, first, sample.elements)?;
        log::trace!("Java has run a sample of {} elements from {first} in {took:?}", sample.elements);
        account.policy.lock().ledger.record_sample(sample, took - in_faults);
        self.advance(sample.elements);
        Ok(())
    }

    /// Gives the number of elements that it ran.
    fn run_kernel(&mut self, jvm: &'static Jvm, loaded: Arc<Loaded>) -> Java<u64> {
        let Driver { account, region, first, .. } = *self;
        let extent = region.extent();
        let target = loaded.context.start.target();
        let turn = account.policy.lock().turn(target, Side::Kernel(loaded.context.start.style()), extent.elements);
        let count = self.slice_length(&loaded, turn.elements).min(self.left) as u32;
        let began = clock::now();
        let done = region.env().frame(|| slice::run(jvm, account, region, loaded.clone(), first, count))?;
        // A whole region takes the place of all the processor's threads.
        let threads = if extent.is_whole && target != Target::PROCESSOR { devices::processors() } else { 1 };
        let mut work = done.work.took(clock::now().saturating_sub(began) * threads);
        if let Some(discarded) = done.discarded.filter(|_| !done.has_learned) {
            work.is_discarded = self.note_discarded(target, discarded);
        }
        self.record(target, turn, work);
        if target == Target::PROCESSOR && !agent().options.eager && verdicts::review(account, &loaded) {
            build::obtain(account, region, &loaded.context.start, &[]);
        }
        Ok(work.elements)
    }

    fn compute_ahead(&mut self, jvm: &'static Jvm, loaded: Arc<Loaded>) -> Java<()> {
        let Driver { account, region, first, .. } = *self;
        let target = loaded.context.start.target();
        let turn = account.policy.lock().turn(target, Side::Kernel(loaded.context.start.style()), self.left);
        let (outcome, took) =
            clock::timed(|| region.env().frame(|| ahead::compute(jvm, account, region, loaded, turn, first)));
        match outcome? {
            Ok(()) => self.is_computed = true,
            Err(None) => {}
            Err(Some(discarded)) => {
                let work = Work { is_discarded: self.note_discarded(target, discarded), ..Work::default() };
                self.record(target, turn, work.took(took * devices::processors()));
            }
        }
        Ok(())
    }

    /// Says whether it counts against the device.
    fn note_discarded(&self, target: Target, discarded: Discarded) -> bool {
        // Forced failures grow rarer, and the launches of its parts show what a whole region's exits can teach.
        let goes_on = agent().options.force_deopt.is_some() || (self.region.extent().is_whole && is_named(target));
        let is_excused = goes_on && matches!(discarded, Discarded::TooManyExits { .. });
        if !is_excused {
            self.account.policy.lock().contest(target).note_setback(discarded.into());
        }
        !is_excused
    }

    /// `planned` is what the policy would give a thread's slice.
    fn slice_length(&self, loaded: &Loaded, planned: u64) -> u64 {
        let target = loaded.context.start.target();
        if target.capabilities().on_java_thread && loaded.context.exits_at_once {
            // It has no work for its lanes, and each element of a trial is slow to finish.
            planned
        } else if target.capabilities().on_java_thread {
            // Only a part's last vector has idle lanes.
            planned.next_multiple_of(loaded.kernel.tables.batch().into())
        } else if self.region.extent().is_whole {
            self.left
        } else if target.capabilities().memory == Memory::Heap && self.account.figures.lock().elements_on(target) == 0 {
            // A launch in place cannot be discarded, so it stays small until some element has got through.
            TOLERATED_EXITS.into()
        } else {
            MAX_PART
        }
    }

    fn record(&mut self, target: Target, turn: Turn, mut work: Work) {
        let account = self.account;
        let threads = if self.region.extent().is_whole { u32::MAX } else { account.threads.load(Relaxed) };
        work.other_threads = threads.clamp(1, devices::processors()) - 1;
        log::trace!("{} has run {work:?}", if turn.is_baseline() { "Java" } else { "a kernel" });
        account.update(|policy| {
            policy.record(target, turn, work);
            if account.shared.unwatched.load(Relaxed) > 0 {
                let since = std::mem::replace(&mut *account.looked_at.lock(), Instant::now()).elapsed();
                policy.pass(account.shared.unwatched.swap(0, Relaxed), since * devices::processors());
            }
        });
        recording::choices(account);
        self.advance(work.elements);
    }

    /// The device's kernel for the next slice, if it is the turn of one and that is there.
    fn kernel_for(&self, target: Target) -> Option<Arc<Loaded>> {
        let extent = self.region.extent();
        let sides = self.account.policy.lock().contest(target).sides(extent.elements);
        if sides.challenger == Some(Side::Baseline) {
            return None;
        }
        let kernel_of = |side| {
            let Side::Kernel(style) = side else { return None };
            self.can_use(target)
                .then(|| build::obtain(self.account, self.region, &Start::Elements(target, style), &[]))?
        };
        let challenger = sides.challenger.and_then(kernel_of);
        let champion = kernel_of(sides.champion);
        if !target.capabilities().on_java_thread {
            return challenger.or(champion);
        }
        let multiple = challenger.iter().chain(&champion).map(|loaded| self.part_multiple(loaded)).max();
        self.account.shared.part_multiple.store(multiple.unwrap_or(0), Relaxed);
        // A part that was cut before the trial began would leave the challenger's lanes empty.
        challenger.filter(|loaded| self.left >= extent.fair_share.min(self.part_multiple(loaded))).or(champion)
    }

    fn can_use(&self, target: Target) -> bool {
        if target == Target::PROCESSOR {
            return true;
        }
        let is_found = devices::is_found(target);
        let moves_objects = agent().probed_jvm().is_some_and(|jvm| jvm.layout().load_check != LoadCheck::None);
        if is_found && moves_objects && !target.capabilities().follows_moving_objects() {
            self.account.policy.lock().contest(target).note_setback(Reason::MovingCollector);
            return false;
        }
        is_found
    }

    /// See [`super::account::Shared::part_multiple`].
    fn part_multiple(&self, Loaded { kernel, context, .. }: &Loaded) -> u64 {
        let is_free = context.ignores_split && !context.may_wait && !self.account.calls_out.load(Relaxed);
        if is_free { kernel.tables.batch().into() } else { 0 }
    }

    /// Says whether one ran any elements.
    fn try_gpus(&mut self, jvm: &'static Jvm) -> Java<bool> {
        let Driver { account, region, .. } = *self;
        let extent = region.extent();
        let keeps_parts = &account.gpu_turns.keeps_parts;
        if extent.is_whole {
            keeps_parts.store(true, Relaxed);
        }
        // A GPU that is named gets the first region whole that finds its kernel ready.
        let mut is_wanted_whole =
            devices::named_gpu(&agent().options).is_some_and(|gpu| account.kernels.is_awaited(gpu));
        let mut has_run = false;
        for target in agent().options.device.targets().filter(|&target| target != Target::PROCESSOR) {
            let Some(loaded) = self.kernel_for(target) else { continue };
            let needs_parts = !loaded.context.ignores_split;
            let fits = if needs_parts {
                ahead::value_bytes(&loaded, extent.elements).is_some()
            } else {
                extent.elements <= MAX_WHOLE
            };
            let takes_whole = devices::has_own_memory(target) && fits && region.order() == Order::Any;
            is_wanted_whole |= takes_whole;
            if !takes_whole && !is_named(target) {
                account.policy.lock().contest(target).note_setback(Reason::NeedsParts(target.name().into()));
            }
            let is_launched = match extent.is_whole {
                true => takes_whole && !self.waits_for_loop(),
                false => is_named(target) && !(takes_whole && keeps_parts.load(Relaxed)),
            };
            if !is_launched {
                continue;
            }
            keeps_parts.store(false, Relaxed);
            if extent.is_whole && needs_parts {
                self.compute_ahead(jvm, loaded)?;
            } else {
                has_run = self.run_kernel(jvm, loaded)? > 0;
            }
            if has_run || self.is_computed {
                break;
            }
        }
        // A GPU may have won for regions of another size, and then the offers go on though this one is turned down.
        if is_wanted_whole || (extent.is_whole && account.policy.lock().is_gpu_hopeful()) {
            account.shared.whole_above.store(0, Relaxed);
            residence::note_hope();
        } else if extent.is_whole {
            account.shared.whole_above.store(NEVER, Relaxed);
            keeps_parts.store(false, Relaxed);
        }
        Ok(has_run)
    }

    /// Whether this region had better stay on the processor, since a loop around it will keep the data of the next on the GPU.
    fn waits_for_loop(&self) -> bool {
        let is_invited =
            !residence::is_awaited() && self.account.gpu_turns.is_time_to_invite() && self.region.invite_loop();
        is_invited && !agent().options.eager
    }
}

/// Gives the time that Java takes, and for a report the part of it that goes into [page faults](page_faults).
fn time_java(region: &dyn Elements, first: i64, elements: u64) -> Java<(Duration, Duration)> {
    let run = || region.run_in_java(first, elements);
    if agent().options.is_reported() {
        let (outcome, took, in_faults) = page_faults::time_apart(run);
        outcome.map(|()| (took, in_faults))
    } else {
        let (outcome, took) = clock::timed(run);
        outcome.map(|()| (took, Duration::ZERO))
    }
}

fn is_named(target: Target) -> bool {
    agent().options.device == DeviceChoice::Named(target)
}
