//! Runs a plain loop in its kernel, slice by slice, until it ends or it is Java's turn.
//!
//! A kernel always ends at a guard: a pause, one of the loop's exits, or any other. From the last kind the
//! [finisher](Finisher) runs the rest of that one iteration. So Java gets its frame back at the header or at an exit.

use super::code::PlainLoop;
use super::planner::Offered;
use crate::regions::finish::Finisher;
use crate::regions::loaded::{Loaded, Start, cause_of};
use crate::regions::policy::{Side, Turn, Work};
use crate::regions::prepared::Prepared;
use crate::regions::{build, clock, devices, recording, residence, verdicts};
use crate::state::agent;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_devices::Target;
use sunda_hotspot::{Activation, Body, Env, Java, Jvm, Value, fault, take_interruption};
use sunda_ir::{Cause, Kind};
use sunda_kernel::LoopLanes;
use sunda_reason::Reason;

/// What an open gate adds to an iteration in Java, in nanoseconds, with what it keeps HotSpot from optimizing. It is
/// never taken for more than this part of the time.
const GATE: f64 = 1.0;
const MOST_FOR_GATE: f64 = 0.35;
/// In an iteration that takes this long, the loop's own bytecodes do not count.
const LONG_ITERATION: Duration = Duration::from_micros(20);
/// After so many the loop comes in anew, which frees the handles that they have made.
const MAX_LAUNCHES: usize = 64;
/// A kernel reads its cancel flags only before a launch, and an inner loop can make an iteration take any time. So the first
/// launch of such a kernel has one vector, each of the next has so many times as many, and none has more than the most.
const GROWTH_WITH_FLAGS: u32 = 4;
const MOST_WITH_FLAGS: u32 = 512;
/// A slice of several launches ends after so long.
const LONGEST_SLICE: Duration = Duration::from_millis(4);
/// With the option `profile`, Java runs so many iterations first.
const PROFILED_ITERATIONS: u64 = 200;

/// A GPU's launch has all iterations that are left, up to so many.
const MOST_ON_GPU: u32 = 1 << 30;

/// How a loop has come here.
pub struct Entry<'a> {
    /// It stands at the header, and has the loop's inputs.
    pub frame: Activation,
    pub is_new_run: bool,
    /// See [`sunda_hotspot::Interpreter::callers`].
    pub callers: Vec<(Arc<Body>, u32)>,
    /// Whether the answer may be [`Next::Steps`].
    pub may_step: bool,
    /// As [`crate::regions::region::Elements::invite_loop`].
    pub invite_loop: &'a dyn Fn() -> bool,
}

/// What Java is to do next.
pub enum Next {
    /// It runs a slice, and says when that is over.
    Slice(JavaSlice),
    /// It runs so many iterations. With one, that is mostly the test which ends the loop.
    Iterations(u32),
    /// It leaves the loop, from this frame of an excerpt.
    Exit(Activation),
    /// Nothing has run. The GPU that is named has no kernel for this loop, and may have some for what it holds.
    Steps,
}

pub struct JavaSlice {
    pub iterations: u32,
    turn: Turn,
    events: Option<u64>,
    began: Duration,
}

pub struct Outcome {
    /// At the header, as far as the loop has got.
    pub frame: Activation,
    pub iterations: u64,
    pub next: Java<Next>,
}

/// How one launch has ended.
struct Launch {
    work: Work,
    /// `None` if the next may follow.
    next: Option<Next>,
}

struct Driver<'a> {
    jvm: &'static Jvm,
    code: &'a PlainLoop,
    region: &'a Offered<'a>,
    frame: &'a RefCell<Activation>,
    finisher: Finisher<'a>,
    kernel: Option<Prepared<'a>>,
    iterations: u64,
    /// The iterations of the last launch, if it was limited for the sake of cancel flags.
    limit_with_flags: u32,
}

pub fn drive(jvm: &'static Jvm, env: Env, code: &PlainLoop, entry: Entry) -> Outcome {
    let Entry { frame, is_new_run, callers, may_step, invite_loop } = entry;
    code.has_been_entered.store(true, Relaxed);
    let mut region = Offered::at(env, code, frame);
    region.callers = callers;
    let frame = region.frame.as_ref().expect("it has been given one");
    let finisher = Finisher::new(jvm, &code.account, &region);
    let mut driver =
        Driver { jvm, code, region: &region, frame, finisher, kernel: None, iterations: 0, limit_with_flags: 0 };
    let is_reported = agent().options.is_reported();
    code.account.threads.fetch_add(is_reported.into(), Relaxed);
    let next = match driver.try_gpus(is_new_run, invite_loop).transpose() {
        Some(next) => next,
        None if may_step && code.may_hold_regions() && !code.is_for_named_gpu() => Ok(Next::Steps),
        None => driver.run(),
    };
    code.account.threads.fetch_sub(is_reported.into(), Relaxed);
    let iterations = driver.iterations;
    drop(driver);
    Outcome { frame: region.frame.expect("it has been given one").into_inner(), iterations, next }
}

impl JavaSlice {
    fn begin(jvm: &Jvm, env: Env, code: &PlainLoop) -> JavaSlice {
        let turn = code.account.policy.lock().turn(Target::PROCESSOR, Side::Baseline, code.size());
        // With one, a gate at the loop's end would have no fuel.
        let iterations = turn.elements.max(2) as u32;
        JavaSlice { iterations, turn, events: code.account.warmth.events(jvm, env), began: clock::now() }
    }

    /// Java has run so many of its iterations.
    pub fn end(self, jvm: &Jvm, env: Env, code: &PlainLoop, iterations: u64) {
        let took = clock::now().saturating_sub(self.began);
        let account = &code.account;
        // A slice with no iteration is quiet even in the interpreter.
        if let Some(before) = self.events.filter(|_| iterations > 0)
            && let Some(after) = account.warmth.events(jvm, env)
        {
            // The method itself starts again in the interpreter when its gate opens, while its callees stay compiled.
            let events = after.wrapping_sub(before);
            let is_own_code_cold = events >= iterations && took < LONG_ITERATION * iterations as u32;
            account.warmth.note_slice(took, if is_own_code_cold { u64::MAX } else { events });
        }
        let is_cold = !account.warmth.is_warm() && !agent().options.eager;
        let mut work = Work { elements: iterations, is_cold, ..Work::default() }.took(took);
        work.nanos -= (GATE * iterations as f64).min(MOST_FOR_GATE * work.nanos);
        log::trace!("Java has run {work:?}");
        account.shared.elements.fetch_add(iterations, Relaxed);
        if iterations > 0 {
            account.update(|policy| policy.record(Target::PROCESSOR, self.turn, work));
            recording::choices(account);
        }
    }
}

impl Driver<'_> {
    /// `None` if the processor is to go on.
    fn try_gpus(&mut self, is_new_run: bool, invite_loop: &dyn Fn() -> bool) -> Java<Option<Next>> {
        let Driver { code, region, .. } = *self;
        let account = &*code.account;
        if agent().options.profile && account.shared.elements.load(Relaxed) < PROFILED_ITERATIONS {
            return Ok(None);
        }
        take_interruption(region.env)?;
        let Some(loaded) = code.gpu_kernel(region, is_new_run) else { return Ok(None) };
        let is_invited = !residence::is_awaited() && account.gpu_turns.is_time_to_invite() && invite_loop();
        // The next run's data can stay, unless this run is the only one.
        if is_invited && !agent().options.eager && code.last_run.load(Relaxed) > 0 {
            return Ok(None);
        }
        let target = loaded.context.start.target();
        let turn = account.policy.lock().turn(target, Side::Kernel(loaded.context.start.style()), code.size());
        let (launch, took) = clock::timed(|| self.launch(&loaded, MOST_ON_GPU.into()));
        let usage = self.kernel.take().map(|kernel| kernel.usage).unwrap_or_default();
        account.figures.lock().on_gpus += usage;
        let Launch { work, next } = launch?;
        account.gpu_turns.note_kernel(usage.busy, residence::pending() > 0);
        residence::credit(work.elements);
        self.record(&loaded, turn, work.took(took));
        Ok(next.filter(|_| !work.is_discarded))
    }

    fn run(&mut self) -> Java<Next> {
        let Driver { jvm, code, region, .. } = *self;
        let account = &*code.account;
        residence::bring_up_to_date(region.env)?;
        for _ in 0..MAX_LAUNCHES {
            take_interruption(region.env)?;
            let Some(loaded) = self.kernel_for_next_slice() else {
                return Ok(Next::Slice(JavaSlice::begin(jvm, region.env, code)));
            };
            let side = Side::Kernel(loaded.context.start.style());
            let turn = account.policy.lock().turn(Target::PROCESSOR, side, code.size());
            let began = clock::now();
            let Launch { work, next } = self.run_slice(&loaded, turn.elements)?;
            let took = clock::now().saturating_sub(began);
            loaded.time.fetch_add(took.as_nanos() as u64, Relaxed);
            self.record(&loaded, turn, work.took(took));
            if !agent().options.eager && verdicts::review(account, &loaded) {
                build::obtain(account, region, &loaded.context.start, &[]);
            }
            if let Some(next) = next {
                return Ok(next);
            }
        }
        Ok(Next::Iterations(0))
    }

    fn kernel_for_next_slice(&self) -> Option<Arc<Loaded>> {
        let account = &*self.code.account;
        let is_profiling = agent().options.profile && account.shared.elements.load(Relaxed) < PROFILED_ITERATIONS;
        let sides = account.policy.lock().contest(Target::PROCESSOR).sides(self.code.size());
        let kernel_of = |side| {
            let Side::Kernel(style) = side else { return None };
            build::obtain(account, self.region, &Start::Elements(Target::PROCESSOR, style), &[])
        };
        if is_profiling || sides.challenger == Some(Side::Baseline) {
            return None;
        }
        sides.challenger.and_then(kernel_of).or_else(|| kernel_of(sides.champion))
    }

    fn record(&mut self, loaded: &Loaded, turn: Turn, mut work: Work) {
        let account = &*self.code.account;
        work.other_threads = account.threads.load(Relaxed).clamp(1, devices::processors()) - 1;
        log::trace!("a kernel has run {work:?}");
        self.iterations += work.elements;
        account.shared.elements.fetch_add(work.elements, Relaxed);
        let target = loaded.context.start.target();
        if work.elements > 0 || work.exits > 0 {
            account.update(|policy| policy.record(target, turn, work));
            recording::choices(account);
        }
        if agent().options.is_reported() {
            let mut figures = account.figures.lock();
            *figures.kernel_elements.entry(target).or_default() += work.elements.saturating_sub(work.exits);
            if target == Target::PROCESSOR {
                figures
                    .lanes
                    .entry(loaded.context.start.style())
                    .or_default()
                    .add(&loaded.kernel.tables, work.elements);
            }
            figures.time_in_slices += Duration::from_nanos(work.nanos as u64);
        }
    }

    /// A kernel that computes ahead or has cancel flags takes several launches for one.
    fn run_slice(&mut self, loaded: &Arc<Loaded>, planned: u64) -> Java<Launch> {
        let is_ahead = matches!(loaded.kernel.tables.loop_lanes, Some(LoopLanes::Ahead(_)));
        let began = Instant::now();
        let mut slice = self.launch(loaded, planned)?;
        let goes_on = |slice: &Launch| slice.next.is_none() && slice.work.exits == 0 && slice.work.elements < planned;
        while (is_ahead || loaded.context.may_miss_flags) && goes_on(&slice) && began.elapsed() < LONGEST_SLICE {
            let Launch { work, next } = self.launch(loaded, planned - slice.work.elements)?;
            slice = Launch { work: Work { elements: slice.work.elements + work.elements, ..work }, next };
        }
        Ok(slice)
    }

    fn launch(&mut self, loaded: &Arc<Loaded>, planned: u64) -> Java<Launch> {
        let Driver { jvm, code, region, frame, .. } = *self;
        self.kernel.take_if(|kernel| !Arc::ptr_eq(&kernel.loaded, loaded) || !kernel.is_current());
        if self.kernel.is_none() {
            self.kernel = Prepared::new(jvm, &code.account, region, loaded.clone(), 1)?;
        }
        let in_java = |iterations| Launch { work: Work::default(), next: Some(Next::Iterations(iterations)) };
        let Some(kernel) = &mut self.kernel else { return Ok(in_java(1)) };
        let tables = &loaded.kernel.tables;
        let mut planned = planned as u32;
        if loaded.context.may_miss_flags {
            self.limit_with_flags = (GROWTH_WITH_FLAGS * self.limit_with_flags).clamp(1, MOST_WITH_FLAGS);
            planned = planned.min(self.limit_with_flags);
        }
        let count = match tables.loop_lanes {
            _ if tables.grid.is_some() => planned,
            Some(LoopLanes::Along) => planned.next_multiple_of(tables.lanes),
            Some(LoopLanes::Ahead(most)) => planned.next_multiple_of(tables.lanes).min(most),
            _ => planned.next_multiple_of(tables.tile_rows),
        };
        *frame.borrow_mut().locals.last_mut().expect("a slice has two more") = Value::Bits(Kind::I32, count.into());
        let ran = match kernel.launch(0, 1, std::slice::from_ref(&frame.borrow()))? {
            Ok(ran) => ran,
            Err(discarded) if tables.grid.is_some() => {
                code.account.policy.lock().contest(loaded.context.start.target()).note_setback(discarded.into());
                return Ok(Launch { work: Work { exits: 1, is_discarded: true, ..Work::default() }, next: None });
            }
            Err(_) => return Ok(in_java(count)),
        };
        self.finisher.check_ending(&ran)?;

        let pc = ran.declined.or(ran.gave_up.first().map(|gave_up| gave_up.frame.pc()));
        let deopt = self.finisher.note_exit(loaded, pc.ok_or_else(|| fault(region.env, "a loop has no frame"))?)?;
        let cause = cause_of(&deopt);
        let is_expected = matches!(cause, Some(Cause::Leaves | Cause::Pause | Cause::Forced));
        let began = Instant::now();
        let interpreter = ran.gave_up.first().map(|it| self.finisher.take_over(loaded, &deopt, it, 0)).transpose()?;
        let begun = interpreter.as_ref().map_or(0, |it| it.frames()[0].locals[frame.borrow().locals.len() - 2].bits());
        let mut work = Work { elements: begun, exits: (!is_expected).into(), ..Work::default() };
        let is_at_header = |frames: &[Activation]| frames.len() == 1 && code.hook.is_at_header(frames[0].bci);

        let next = match interpreter {
            Some(mut interpreter) if !is_at_header(interpreter.frames()) => {
                if !interpreter.is_done() {
                    residence::bring_up_to_date(region.env)?;
                }
                let outcome = self.finisher.finish_iteration(&mut interpreter, &code.iteration, loaded, &deopt);
                let took = self.finisher.charge_exit(loaded, &deopt, began, outcome.is_err());
                loaded.time_finishing.fetch_add(if is_expected { 0 } else { took.as_nanos() as u64 }, Relaxed);
                if outcome.is_err() {
                    interpreter.frames().first().inspect(|frame| self.go_on_from(frame));
                    self.count_before_exception(loaded, begun);
                }
                outcome?;
                let last = interpreter.into_outermost_frame().expect("it has left the excerpt");
                if code.hook.is_at_header(last.bci) {
                    self.go_on_from(&last);
                    None
                } else {
                    Some(Next::Exit(last))
                }
            }
            interpreter => {
                if let Some(interpreter) = interpreter {
                    self.go_on_from(&interpreter.frames()[0]);
                    interpreter.failure.map_or(Ok(()), Err)?;
                }
                self.finisher.charge_exit(loaded, &deopt, began, false);
                let is_stalled = begun == 0 && !is_expected;
                if is_stalled && tables.grid.is_some() {
                    code.account
                        .policy
                        .lock()
                        .contest(loaded.context.start.target())
                        .note_setback(Reason::TooManyExits);
                }
                if code.account.kernels.learn(loaded, &deopt, &[], is_stalled || agent().options.eager) {
                    None
                } else if is_stalled {
                    // A check in front of the loop has failed, and will again.
                    work.is_discarded = true;
                    Some(Next::Iterations(count))
                } else {
                    if begun == 0 && cause == Some(Cause::Leaves) {
                        work.exits += 1;
                        code.account.figures.lock().empty_launches += 1;
                    }
                    (cause != Some(Cause::Pause) || begun < count.into()).then_some(Next::Iterations(1))
                }
            }
        };
        Ok(Launch { work, next })
    }

    /// Takes the locals that the loop writes from a later frame of it.
    fn go_on_from(&self, later: &Activation) {
        let hook = &self.code.hook;
        for slot in hook.inputs[..hook.carried].iter().map(|input| usize::from(input.slot)) {
            self.frame.borrow_mut().locals[slot] = later.locals[slot].clone();
        }
    }

    /// The slice is not timed.
    fn count_before_exception(&self, loaded: &Loaded, begun: u64) {
        let account = &self.code.account;
        account.shared.elements.fetch_add(begun, Relaxed);
        *account.figures.lock().kernel_elements.entry(loaded.context.start.target()).or_default() +=
            begun.saturating_sub(1);
    }
}
