//! Runs the front end on a region, and makes the compiler's job. It needs live objects, so its thread is the JVM's.

use super::account::Account;
use super::figures::Place;
use super::late_exits::LateExits;
use super::lessons::Lessons;
use super::loaded::{Context, GuardSite, Start};
use super::region::Planner;
use super::scopes;
use crate::state::agent;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use sunda_dump::{LOOP_TITLE, Names, Origin};
use sunda_front::{Entry, Refusal, Request, Site, Translation};
use sunda_hotspot::{Compilation, Env, Hints, Jvm, Needs, Object, Suspended, Symbols, describe};
use sunda_ir::{Cause, Cfg, Function, Loops, MethodId, Op};
use sunda_kernel::{Budget, DOUBTFUL, Job, MathMode, Tuning};
use sunda_reason::{Construct, Exit, Forecast, Reason};

/// No kernel is made in less time.
pub const LEAST_COST: Duration = Duration::from_millis(20);
/// The front end comes before any forecast, so beyond some bytecodes it is paid for as a doubtful kernel is.
const FREE_BYTECODES: u32 = 10_000;
const TIME_PER_BYTECODE: Duration = Duration::from_micros(6);
/// A kernel that every element leaves at once is cheap to compile. But before it is known whether they can go back into
/// their loops, the first few finish in code that HotSpot has yet to compile. That takes as long as so many elements in
/// Java, or until it has.
const SLOW_ELEMENTS: u32 = 20;
const MOST_FOR_SLOW_ELEMENTS: Duration = Duration::from_millis(120);

/// All that is needed of the region's thread, but for the objects.
pub struct Commission {
    pub start: Start,
    pub planner: Box<dyn Planner>,
    /// The element at whose frames the kernel starts, if any.
    pub suspended: Option<Suspended>,
    pub lessons: Lessons,
    pub tuning: Tuning,
    pub budget: Option<Budget>,
}

pub struct Translated {
    pub origin: Origin,
    pub context: Context,
    pub budget: Option<Budget>,
}

fn element_in_java(account: &Account) -> Duration {
    Duration::from_nanos(account.policy.lock().on_processor().baseline_cost().unwrap_or(0.0) as u64)
}

/// The lesser price comes first, since Java's elements may be far quicker by the time that it can be paid.
fn admit_trial_of_going_back(account: &Account, budget: Budget) -> Result<(), Reason> {
    let for_slow_elements = (SLOW_ELEMENTS * element_in_java(account)).min(MOST_FOR_SLOW_ELEMENTS);
    [LEAST_COST, LEAST_COST + for_slow_elements]
        .into_iter()
        .try_for_each(|cost| budget.admit(Forecast { speed: DOUBTFUL, cost, ..Forecast::default() }))
}

pub fn translate(
    jvm: &'static Jvm,
    env: Env,
    account: &Account,
    commission: Commission,
    objects: &[Object],
) -> Result<Translated, Reason> {
    let Commission { start, planner, suspended, lessons, tuning, mut budget } = commission;
    let options = &agent().options;
    let target = start.target();
    let receiver = jvm.class_of(env, objects[0]).map_err(|thrown| Reason::JvmThrew(describe(env, thrown)))?;
    // Kernels that the user has asked for do not depend on how far HotSpot has got.
    let trusts_profile = lessons.may_guess() && (!options.eager || options.profile);
    let mut vm = Compilation::new(
        jvm,
        env,
        Hints { lessons: &lessons.by_bytecode, max_hoists: lessons.max_hoists(), trusts_profile },
    );
    let resumed = suspended.map(|suspended| vm.resume(&suspended, objects));
    let plan = planner.plan(jvm, &mut vm, objects, target.capabilities(), resumed)?;
    let affordable =
        budget.map_or(Duration::MAX, |budget| budget.for_speed(DOUBTFUL).max(FREE_BYTECODES * TIME_PER_BYTECODE));
    let request = Request {
        may_guess: lessons.may_guess(),
        doubts_guards: lessons.doubts_guards,
        max_bytecodes: affordable.div_duration_f64(TIME_PER_BYTECODE) as usize,
        ..plan.request
    };
    let is_loop = matches!(request.entry, Entry::Loop { .. });
    let translation = sunda_front::translate(&mut vm, &request);
    let mut symbols = vm.finish();

    scopes::check(&symbols)?;
    let always_exits = |site: &Site| {
        let exit = exit_at(&symbols, site);
        note_place(env, account, &symbols, site.shown.0, &exit);
        Reason::AlwaysExits(exit.into())
    };
    let translation = match translation {
        Ok(translation) => translation,
        Err(Refusal::AlwaysExits(site)) => return Err(always_exits(&site)),
        // Nothing more is known, so it is tried again when the region can pay several times as much.
        Err(Refusal::TooMuchWork) => {
            return Err(Reason::CostlyToCompile(Forecast {
                speed: DOUBTFUL,
                cost: 4 * affordable,
                ..Forecast::default()
            }));
        }
    };
    if is_loop && !plan.has_samples && translation.wants_samples && !account.wants_samples.swap(true, Relaxed) {
        // Only its forecast is wanted, to tell whether the gate should open for samples.
        budget = budget.map(|budget| Budget { least_speed: u32::MAX, ..budget });
    }
    let Translation {
        mut func,
        arguments,
        sites,
        continuations,
        flags,
        may_wait,
        computes_keys,
        stopped_by,
        emitters,
        ..
    } = translation;
    if is_loop && !start.is_resume() {
        keep_trips(&mut func, account);
    }
    // Such code runs in lanes already.
    if let Some(site) = sites.iter().find(|site| matches!(site.what, Construct::VectorApi { .. })) {
        return Err(always_exits(site));
    }
    if let Some(site) = stopped_by.filter(|_| is_loop).map(|site| &sites[site as usize]) {
        // A kernel is of use only if that exit can teach a better one.
        if !(plan.has_samples && matches!(site.cause, Cause::Class | Cause::Unlinked | Cause::Untaken)) {
            return Err(always_exits(site));
        }
    }
    let stopped_by = stopped_by.filter(|_| !is_loop);
    let can_split = !is_loop && target.capabilities().on_java_thread && !computes_keys && jvm.can_interpret();
    let late_exits = if can_split { LateExits::of(&func, &symbols) } else { LateExits::default() };
    let stopped_by = stopped_by.filter(|&site| sites[site as usize].cause == Cause::Unsupported && !start.is_resume());
    if let Some(site) = stopped_by {
        // Otherwise the kernel is good only if elements can go back into their loops, and no forecast knows that.
        if !late_exits.could_pay(site, element_in_java(account)) {
            budget = budget.map(|budget| Budget { is_doubtful: true, ..budget });
        }
        let reason = always_exits(&sites[site as usize]);
        account.figures.lock().stopped_by = Some(reason);
    }
    if lessons.has_met_unsupported {
        budget = budget.map(|budget| Budget { is_doubtful: true, ..budget });
    }
    if budget.is_some() {
        account.warmth.watch(&symbols.bodies);
    }
    let exits_at_once = stopped_by.is_some() && Loops::new(&Cfg::new(&func)).iter().count() == 1;
    if let Some(budget) = budget.filter(|_| exits_at_once) {
        admit_trial_of_going_back(account, budget)?;
    }

    symbols.continuations = continuations;
    let numbered = (0..).zip(&sites);
    let sites = Vec::from_iter(numbered.map(|(number, site)| guard_site(&symbols, site, late_exits.contains(number))));
    let mut names = names(&symbols, &sites);
    if is_loop {
        names.title = format!("{LOOP_TITLE}{} ({})", symbols.bodies[0].name(), account.label.source.words);
    }
    account.title.get_or_init(|| names.title.clone());
    // The other two are the element loop and the plain loop.
    let may_miss_flags = !flags.is_empty() && Loops::new(&Cfg::new(&func)).iter().count() > 2;
    let needs = Needs {
        allocates: func.insts.values().any(|inst| inst.op == Op::Allocate),
        // A loop that is abandoned would leave its locals behind the heap.
        has_handlers: is_loop || symbols.has_handlers(),
    };
    let follows_routines = options.math == MathMode::Exact && target.capabilities().on_java_thread;
    let job = Job {
        traces: if follows_routines { jvm.traces_for(&func) } else { Vec::new() },
        func,
        layout: jvm.layout(),
        device: target.name().into(),
        capabilities: target.capabilities(),
        math: options.math,
        resumes: start.is_resume() || is_loop,
        tuning,
        failed_checks: lessons.failed_checks(&symbols),
    };
    let context = Context {
        start,
        title: names.title.clone(),
        arguments,
        flags,
        may_miss_flags,
        symbols,
        receiver,
        sites,
        ignores_split: plan.ignores_split,
        may_wait,
        exits_at_once,
        computes_keys,
        needs,
        classes_met: lessons.classes_met,
        emitters,
    };
    Ok(Translated { origin: Origin { job, names }, context, budget })
}

/// For the report: in which method and jar the exit lies.
pub fn note_place(env: Env, account: &Account, symbols: &Symbols, method: MethodId, exit: &Exit) {
    if agent().options.is_reported() && !account.figures.lock().places.contains_key(&exit.place) {
        let place = Place::in_method(env, &symbols.bodies[method.0 as usize], exit.place.clone());
        account.figures.lock().places.insert(exit.place.clone(), place);
    }
}

fn exit_at(symbols: &Symbols, site: &Site) -> Exit {
    let (method, bci) = site.shown;
    let place = symbols.bodies[method.0 as usize].place(bci);
    Exit { place, through: site.through.clone(), construct: site.what.clone() }
}

fn guard_site(symbols: &Symbols, site: &Site, is_late: bool) -> GuardSite {
    let (method, bci) = site.bytecode;
    GuardSite {
        position: (symbols.bodies[method.0 as usize].serial, bci),
        exit: exit_at(symbols, site).into(),
        shown: site.shown.0,
        is_late,
    }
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

/// Once a loop's gate is open, HotSpot counts only the few rounds that are left to Java. A rival is planned for whole runs too.
fn keep_trips(func: &mut Function, account: &Account) {
    let loops = Loops::new(&Cfg::new(func));
    let Some(plain_loop) = loops.iter().find(|&id| loops[id].parent == Some(loops.element_loop())) else { return };
    if let Some(trips) = &mut func[loops[plain_loop].header].trips {
        *trips = account.longest_runs.fetch_max(*trips, Relaxed).max(*trips);
    }
}
