//! Has a region's kernels compiled.
//!
//! The front end needs live objects, so it runs on the region's own thread. The rest is done in the background.

use super::account::Account;
use super::lessons::Lessons;
use super::loaded::{Context, GuardSite, Loaded, Start};
use super::region::{Order, Region};
use super::{eviction, perf, scopes};
use crate::compiler::queue::{self, Finished};
use crate::faults::contained;
use crate::state::agent;
use std::sync::Arc;
use std::time::{Duration, Instant};
use sunda_devices::Target;
use sunda_dump::{Names, Origin};
use sunda_front::{Refusal, Request, Site, Translation};
use sunda_hotspot::{Activation, Compilation, Jvm, Needs, Symbols, describe, is_interrupted};
use sunda_ir::Op;
use sunda_kernel::{Job, Tables, Tuning};
use sunda_reason::{Construct, Exit, Reason};

/// The front end recurses.
const STACK_TO_COMPILE: u64 = 512 << 10;

/// Asks for a kernel if it is missing. `frames` are those at which it starts, if any.
pub fn request(jvm: &'static Jvm, account: &Account, region: &dyn Region, start: &Start, frames: &[Activation]) {
    let env = region.env();
    if agent().free_stack(env) < STACK_TO_COMPILE {
        return;
    }
    let Some(lessons) = account.kernels.claim(start) else { return };
    let began = Instant::now();
    let translate = || {
        Account::all().iter().for_each(|account| account.kernels.forget_unloaded(env));
        jvm.sweep(env);
        Translator { jvm, account, region, start }.translate(lessons, frames)
    };
    let translated = env.frame(|| Ok(contained(translate).flatten()));
    match translated.unwrap_or_else(|_| Err(Reason::JvmThrew("OutOfMemoryError".into()))) {
        // The exception says nothing against the region.
        Err(_) if is_interrupted() => account.kernels.abandon(start),
        Err(reason) => settle(account, start.clone(), Err(reason), Duration::ZERO),
        Ok((origin, context)) => {
            log::debug!("{}: the front end took {:?} for {start:?}", context.title, began.elapsed());
            let account = account.me.clone();
            queue::submit(origin, move |finished| {
                if let Some(account) = account.upgrade() {
                    let start = context.start.clone();
                    let loaded = contained(|| load(&account, finished, context)).flatten();
                    settle(&account, start, loaded, began.elapsed());
                }
            });
        }
    }
}

fn load(
    account: &Account,
    Finished { origin, reply, took }: Finished,
    context: Context,
) -> Result<Arc<Loaded>, Reason> {
    account.figures.lock().add_compilation(took);
    let compiled = reply?;
    note_findings(account, &compiled.tables, &origin.names, &context);
    let loaded = Loaded::new(origin, compiled, context)?;
    perf::announce(&loaded);
    Ok(Arc::new(loaded))
}

/// What the compiler has found out about the code, for the report.
fn note_findings(account: &Account, tables: &Tables, names: &Names, context: &Context) {
    let mut figures = account.figures.lock();
    figures.races.extend(tables.races.iter().map(|&place| context.symbols.describe(place)));
    if context.start == Start::first(Target::PROCESSOR) {
        figures.conflict = tables.conflict.map(|pair| names.pair(pair));
    }
}

/// The policy hears first, so that a thread which waits for the kernel finds it in the race.
fn settle(account: &Account, start: Start, outcome: Result<Arc<Loaded>, Reason>, took: Duration) {
    match &outcome {
        Ok(loaded) => log::debug!("{}: {start:?} is ready after {took:?}", loaded.context.title),
        Err(reason) => log::debug!("{start:?} is refused: {reason}"),
    }
    let mut policy = account.policy.lock();
    let contest = policy.contest(start.target());
    match (&outcome, &start) {
        (Ok(loaded), &Start::Elements(_, style)) => {
            contest.kernel_arrived(style, loaded.kernel.tables.rivals.clone(), took)
        }
        (Err(_), &Start::Elements(_, style)) => contest.withdraw(style),
        (Ok(_), Start::Resume(_)) => contest.renew(None),
        (Err(_), Start::Resume(_)) => {}
    }
    drop(policy);
    if outcome.is_ok() {
        eviction::make_room(agent().options.max_kernels.unwrap_or(eviction::MAX_KERNELS));
    }
    account.kernels.settle(start, outcome);
}

struct Translator<'a> {
    jvm: &'static Jvm,
    account: &'a Account,
    region: &'a dyn Region,
    start: &'a Start,
}

impl Translator<'_> {
    fn translate(&self, lessons: Lessons, frames: &[Activation]) -> Result<(Origin, Context), Reason> {
        let Translator { jvm, region, start, .. } = *self;
        let env = region.env();
        let target = start.target();
        let receiver =
            jvm.class_of(env, region.receiver()).map_err(|thrown| Reason::JvmThrew(describe(env, thrown)))?;
        let mut vm = Compilation::new(jvm, env, &lessons.by_bytecode, lessons.max_hoists());
        let plan = region.plan(jvm, &mut vm, target.capabilities(), frames)?;
        let translation = sunda_front::translate(&mut vm, &Request { may_guess: lessons.may_guess(), ..plan.request });
        let mut symbols = vm.finish();

        scopes::check(&symbols)?;
        let always_exits = |site: &Site| Reason::AlwaysExits(exit_at(&symbols, site).into());
        let Translation { func, arguments, sites, continuations, may_wait, emitters } =
            translation.map_err(|Refusal(site)| always_exits(&site))?;
        // Such code runs in lanes already.
        if let Some(site) = sites.iter().find(|site| matches!(site.what, Construct::VectorApi { .. })) {
            return Err(always_exits(site));
        }
        symbols.continuations = continuations;
        let sites: Vec<GuardSite> = sites.iter().map(|site| guard_site(&symbols, site)).collect();
        let names = names(&symbols, &sites);
        let needs = Needs {
            allocates: func.insts.values().any(|inst| inst.op == Op::Allocate),
            has_handlers: symbols.has_handlers(),
        };
        let job = Job {
            func,
            layout: jvm.layout(),
            device: target.name().into(),
            capabilities: target.capabilities(),
            math: agent().options.math,
            resumes: start.is_resume(),
            tuning: self.tuning(),
            failed_checks: lessons.failed_checks(&symbols),
        };
        let context = Context {
            start: start.clone(),
            title: names.title.clone(),
            arguments,
            symbols,
            receiver,
            sites,
            ignores_split: plan.ignores_split,
            may_wait,
            needs,
            classes_met: lessons.classes_met,
            emitters,
        };
        Ok((Origin { job, names }, context))
    }

    fn tuning(&self) -> Tuning {
        let options = &agent().options;
        let fills_lanes =
            matches!(self.start, Start::Elements(Target::PROCESSOR, _)) && self.region.order() == Order::Any;
        let halvings = || 4 - self.region.extent().fair_share.clamp(1, 16).ilog2() as u8;
        Tuning {
            isa: options.isa,
            lanes: options.lanes,
            style: self.start.style(),
            short_leaves: if fills_lanes { *self.account.short_leaves.get_or_init(halvings) } else { 0 },
            force_deopt: options.force_deopt,
        }
    }
}

fn exit_at(symbols: &Symbols, site: &Site) -> Exit {
    let (method, bci) = site.shown;
    let place = symbols.bodies[method.0 as usize].place(bci);
    Exit { place, through: site.through.clone(), construct: site.what.clone() }
}

fn guard_site(symbols: &Symbols, site: &Site) -> GuardSite {
    let (method, bci) = site.bytecode;
    GuardSite { position: (symbols.bodies[method.0 as usize].serial, bci), exit: exit_at(symbols, site).into() }
}

/// A kernel is named after the first method in it that the user wrote.
fn names(symbols: &Symbols, sites: &[GuardSite]) -> Names {
    let written = || symbols.bodies.iter().filter(|body| !body.method.class.is_hidden() && !body.method.is_bridge());
    let first = written().find(|body| !body.method.class.is_jdk).or(written().next_back());
    Names {
        title: first.map_or("(unknown)".into(), |body| body.names().frame(0)),
        methods: symbols.bodies.iter().map(|body| body.names()).collect(),
        classes: symbols.classes.iter().map(|class| class.java_name()).collect(),
        sites: sites.iter().map(|site| site.exit.to_string()).collect(),
    }
}
