//! Has a region's kernels compiled. The region's own thread only starts that: the [front end](super::translate) runs on
//! a new thread of the JVM, and the compiler in its own process.

use super::account::Account;
use super::kernels::Need;
use super::lessons::Lessons;
use super::loaded::{Context, Loaded, Start};
use super::policy::class_of;
use super::region::{Order, Region};
use super::translate::{Commission, LEAST_COST, Translated, translate};
use super::{clock, eviction, funding, perf, recording};
use crate::compiler::permit;
use crate::compiler::queue::{self, Client, Finished, Task};
use crate::faults::contained;
use crate::state::agent;
use crate::switch;
use std::sync::{Arc, Weak};
use std::time::Duration;
use sunda_devices::Target;
use sunda_dump::Names;
use sunda_hotspot::{Activation, Env, Object, Suspended, describe, is_interrupted};
use sunda_kernel::{Budget, Isa, LoopLanes, Tables, Tuning};
use sunda_reason::Reason;

/// The front end recurses.
const STACK_TO_COMPILE: u64 = 512 << 10;

/// Gives the kernel if it is there, and has it compiled if it is needed. `frames` are those at which it starts, if any.
pub fn obtain(account: &Account, region: &dyn Region, start: &Start, frames: &[Activation]) -> Option<Arc<Loaded>> {
    if switch::stops_all() {
        account.figures.lock().held_back_by = Some(Reason::SwitchedOff);
        return None;
    }
    let loaded = find_or_compile(account, region, start, frames)?;
    if loaded.is_switched_off() {
        account.figures.lock().held_back_by = Some(Reason::SwitchedOff);
        return None;
    }
    Some(loaded)
}

fn find_or_compile(
    account: &Account,
    region: &dyn Region,
    start: &Start,
    frames: &[Activation],
) -> Option<Arc<Loaded>> {
    let waits = agent().options.eager;
    let (loaded, need) = account.kernels.look_up(start, waits);
    let loaded = loaded.filter(|loaded| waits || !loaded.context.exits_at_once || may_go_back(account, region));
    let Some(Need { forecast }) = need else { return loaded };
    // The cache may have the kernel, so a region that has not been forecast yet needs only the front end's time.
    if !permit::now().covers(forecast.map_or(LEAST_COST, |forecast| forecast.cost)) {
        account.figures.lock().held_back_by = Some(Reason::CompilerShare(forecast.unwrap_or_default()));
        return loaded;
    }
    let budget = funding::budget(account, region, start);
    let can_pay = |budget: Budget| forecast.map_or(budget.most() >= LEAST_COST, |forecast| budget.covers(forecast));
    if budget.is_none_or(can_pay) {
        if let Some(lessons) = account.kernels.claim(start) {
            commission(account, region, start, frames, lessons, budget);
        }
    } else if start.is_rival() && loaded.is_none() {
        account.update(|policy| {
            policy.contest(start.target()).postpone(start.style(), forecast.map_or(LEAST_COST, |it| it.cost))
        });
    }
    if waits { account.kernels.look_up(start, true).0 } else { loaded }
}

/// A kernel that every element leaves at once is of use only if they can go back into another, or one can be paid for now.
fn may_go_back(account: &Account, region: &dyn Region) -> bool {
    if account.kernels.awaits_first_resume() {
        return false;
    }
    let Some((start, reason)) = account.kernels.refusal_to_resume() else { return true };
    let budget = funding::budget(account, region, &start);
    reason.forecast().is_some_and(|forecast| budget.is_none_or(|budget| budget.covers(forecast)))
}

fn commission(
    account: &Account,
    region: &dyn Region,
    start: &Start,
    frames: &[Activation],
    lessons: Lessons,
    budget: Option<Budget>,
) {
    let env = region.env();
    let (planner, mut objects) = region.planner();
    let suspended = start.is_resume().then(|| Suspended::of(frames, &mut objects));
    let commission = Commission {
        start: start.clone(),
        planner,
        suspended,
        lessons,
        tuning: tuning(account, region, start),
        budget,
    };
    let size_class = class_of(region.extent().elements);
    let me = account.me.clone();
    let work = move |env: Env, objects: &[Object]| {
        if let Some(account) = me.upgrade() {
            _ = contained(|| prepare(env, &account, commission, objects, size_class));
        }
    };
    match agent().tool.spawn(env, &objects, work) {
        Ok(true) => {}
        Ok(false) => settle(account, start.clone(), Err(Reason::NoResources("no thread can be started".into()))),
        // The exception says nothing against the region.
        Err(_) if is_interrupted() => account.kernels.abandon(start),
        Err(thrown) => settle(account, start.clone(), Err(Reason::JvmThrew(describe(env, thrown)))),
    }
}

fn tuning(account: &Account, region: &dyn Region, start: &Start) -> Tuning {
    let options = &agent().options;
    let fills_lanes = matches!(start, Start::Elements(Target::PROCESSOR, _)) && region.order() == Order::Any;
    let halvings = || 4 - region.extent().fair_share.clamp(1, 16).ilog2() as u8;
    Tuning {
        // On x86-64 the compiler finds the best itself.
        isa: options.isa.or(Isa::of_host().ok().filter(|&isa| isa == Isa::Neon)),
        lanes: options.lanes,
        style: start.style(),
        short_leaves: if fills_lanes { *account.short_leaves.get_or_init(halvings) } else { 0 },
        force_deopt: options.force_deopt,
    }
}

/// On the front end's thread.
fn prepare(env: Env, account: &Account, commission: Commission, objects: &[Object], size_class: u32) {
    let start = commission.start.clone();
    let work = || {
        if agent().free_stack(env) < STACK_TO_COMPILE {
            return Err(Reason::SmallStack(STACK_TO_COMPILE >> 10));
        }
        agent().watch_class_files();
        let stood_down =
            || agent().stood_down.get().cloned().unwrap_or(Reason::UnexpectedJvm("it failed a probe".into()));
        let jvm = agent().jvm(env).ok_or_else(stood_down)?;
        Account::all().iter().for_each(|account| account.kernels.forget_unloaded(env));
        jvm.sweep(env);
        translate(jvm, env, account, commission, objects)
    };
    let translated = env.frame(|| Ok(contained(work).flatten()));
    // The thread has done nothing else.
    let took = clock::now();
    log::debug!("the front end took {took:?} for {start:?}");
    account.pay(took);
    match translated.unwrap_or_else(|_| Err(Reason::JvmThrew("OutOfMemoryError".into()))) {
        Ok(Translated { origin, context, budget }) => queue::submit(Task {
            origin,
            budget,
            size_class,
            client: Box::new(Recipient { account: account.me.clone(), context }),
        }),
        Err(reason) => {
            recording::compilation(account, &start, Some(&reason), Some(took));
            settle(account, start, Err(reason))
        }
    }
}

struct Recipient {
    account: Weak<Account>,
    context: Context,
}

impl Client for Recipient {
    fn pay(&self, time: Duration) {
        self.account.upgrade().inspect(|account| account.pay(time));
    }

    fn receives_at_once(&self) -> bool {
        self.context.start.target() == Target::PROCESSOR
    }

    fn receive(self: Box<Self>, finished: Finished) {
        let Some(account) = self.account.upgrade() else { return };
        let start = self.context.start.clone();
        let took = finished.took;
        let loaded = contained(|| load(&account, finished, self.context)).flatten();
        _ = contained(|| recording::compilation(&account, &start, loaded.as_ref().err(), took));
        settle(&account, start, loaded);
    }
}

fn load(account: &Account, finished: Finished, context: Context) -> Result<Arc<Loaded>, Reason> {
    let Finished { origin, reply, took, entry } = finished;
    let is_compiled = match &reply {
        Ok(compiled) => !matches!(compiled.tables.loop_lanes, Some(LoopLanes::Nowhere(_))),
        Err(reason) => reason.forecast().is_none() && !matches!(reason, Reason::Observed(_)),
    };
    if is_compiled {
        account.figures.lock().add_compilation(took);
    }
    let compiled = reply?;
    log::debug!(
        "{}: {:?} is ready after {took:?}, against {:?}",
        context.title,
        context.start,
        compiled.tables.forecast
    );
    if let Some(entry) = entry.filter(|_| context.start == Start::first(Target::PROCESSOR)) {
        _ = account.first_entry.set(entry);
    }
    note_findings(account, &compiled.tables, &origin.names, &context);
    if let Some(LoopLanes::Nowhere(obstacle)) = compiled.tables.loop_lanes {
        let dependence = |[store, other]: [String; 2]| Reason::LoopDependence(store, other);
        return Err(compiled.tables.conflict.map_or(Reason::NoLanes(obstacle), |it| dependence(origin.names.pair(it))));
    }
    let loaded = Loaded::new(origin, compiled, context)?;
    perf::announce(&loaded);
    Ok(Arc::new(loaded))
}

/// What the compiler has found out about the code, for the report.
fn note_findings(account: &Account, tables: &Tables, names: &Names, context: &Context) {
    let mut figures = account.figures.lock();
    let races = tables.races.iter().filter(|&&place| !context.symbols.is_cached_hash(place));
    figures.races.extend(races.map(|&place| context.symbols.describe(place)));
    if let Start::Elements(Target::PROCESSOR, style) = context.start {
        figures.forecasts.insert(style, tables.forecast);
    }
    if context.start == Start::first(Target::PROCESSOR) {
        figures.conflict = tables.conflict.map(|pair| names.pair(pair));
    }
}

/// The policy hears first, so that a thread which waits for the kernel finds it in the race.
fn settle(account: &Account, start: Start, outcome: Result<Arc<Loaded>, Reason>) {
    if let Err(reason) = &outcome {
        log::debug!("{start:?} is refused: {reason} ({:?})", reason.forecast());
    }
    let has_older = account.kernels.look_up(&start, false).0.is_some();
    account.update(|policy| {
        if let (Ok(loaded), Start::Elements(Target::PROCESSOR, _), true) = (&outcome, &start, account.label.is_loop) {
            policy.ledger.most_gain_over_cold = Some(f64::from(loaded.kernel.tables.forecast.speed) / 100.0);
        }
        let contest = policy.contest(start.target());
        match (&outcome, &start) {
            (Ok(loaded), &Start::Elements(_, style)) => {
                let tables = &loaded.kernel.tables;
                // No other style can help a kernel that has no work for its lanes.
                let rivals = if loaded.context.exits_at_once { Vec::new() } else { tables.rivals.clone() };
                contest.kernel_arrived(style, rivals, tables.forecast.cost)
            }
            (Ok(_), Start::Resume(_)) => contest.renew(None),
            (Err(reason), &Start::Elements(_, style)) if !has_older => match reason.forecast() {
                Some(forecast) if start.is_rival() && style != contest.best() => contest.postpone(style, forecast.cost),
                _ => contest.withdraw(style),
            },
            (Err(_), _) => {}
        }
    });
    if outcome.is_ok() {
        eviction::make_room(agent().options.max_kernels.unwrap_or(eviction::MAX_KERNELS));
    }
    account.kernels.settle(start, outcome);
}
