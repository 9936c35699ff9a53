//! Finishes an element that has left its kernel.
//!
//! One that has had no effect is run again in Java, unless it has done most of its work. Any other goes on from its
//! frames in the interpreter, which is slow, so at loop headers it *goes back* into a kernel that is compiled to start
//! there. While there is none, or if the element would only leave that again, the loop runs as bytecode that HotSpot
//! compiles.

use super::account::Account;
use super::lessons::Met;
use super::loaded::{Loaded, Start, cause_of};
use super::prepared::Prepared;
use super::region::{Elements, Order, Region};
use super::translate::note_place;
use super::{build, clock, recording};
use crate::faults;
use crate::state::agent;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_deopt::Deopt;
use sunda_host::{Abandoned, GaveUp, Ran};
use sunda_hotspot::{Activation, Body, Continued, Interpreter, Java, Jvm, Stop, bad_page, fault, take_interruption};
use sunda_ir::Cause;
use sunda_reason::{Construct, Exit};

/// The interpreter goes round loops this often before a kernel to go back to is worth compiling.
const BACK_EDGES_TO_COMPILE: u64 = 1000;
/// While there is no such kernel, it asks again after at most this many.
const MAX_BACK_EDGES: u32 = 512;
/// An element that gives up again sooner than this stays longer in the interpreter before its next try.
const WORTH_GOING_BACK: Duration = Duration::from_micros(10);
/// With forced failures, one element in so many gets its continuations at once.
const HASTY: i64 = 3;

/// It lives no longer than the local frame in which it was made.
pub struct Finisher<'a> {
    jvm: &'static Jvm,
    account: &'a Account,
    region: &'a dyn Region,
    /// The kernels that elements have gone back to.
    resumes: Vec<Prepared<'a>>,
}

pub struct Finished {
    /// Whether it ended in a kernel after all.
    pub went_back: bool,
    /// See [`super::late_exits`].
    pub left_late: bool,
    /// Whether its exit has dropped the kernel that it left.
    pub has_learned: bool,
}

/// An exit from a kernel that an element had gone back to. It teaches only once its bytecode has run and not thrown.
struct PendingLesson {
    loaded: Arc<Loaded>,
    deopt: Deopt,
    met: Vec<Met>,
}

impl<'a> Finisher<'a> {
    pub fn new(jvm: &'static Jvm, account: &'a Account, region: &'a dyn Region) -> Finisher<'a> {
        Finisher { jvm, account, region, resumes: Vec::new() }
    }

    /// Gives the exception with which the region ends, if the kernel was abandoned.
    pub fn check_ending(&self, ran: &Ran) -> Java<()> {
        let env = self.region.env();
        match ran.abandoned {
            None => Ok(()),
            Some(Abandoned::BadPage) => Err(bad_page(env)),
            Some(Abandoned::Interrupted) => {
                take_interruption(env).and_then(|()| Err(fault(env, "an exception is lost")))
            }
        }
    }

    /// Counts an exit, and gives its record.
    pub fn note_exit(&self, loaded: &Loaded, pc: i32) -> Java<Deopt> {
        let deopt = loaded.kernel.debug_info.at(pc).map_err(|error| fault(self.region.env(), &error.to_string()))?;
        if !cause_of(&deopt).is_some_and(Cause::is_loop_end) {
            self.account.deopts.fetch_add(1, Relaxed);
        }
        if cause_of(&deopt) == Some(Cause::Unsupported) {
            self.account.calls_out.store(true, Relaxed);
        }
        Ok(deopt)
    }

    /// For the report, once it is known what the exit has led to. Gives the time since it `began`.
    pub fn charge_exit(&self, loaded: &Loaded, deopt: &Deopt, began: Instant, has_thrown: bool) -> Duration {
        let took = began.elapsed();
        let is_programs = !matches!(cause_of(deopt), Some(Cause::Forced | Cause::Leaves | Cause::Pause));
        let is_reported = (agent().options.is_reported() || recording::has_started()) && is_programs;
        if let Some(site) = loaded.context.site_of(deopt).filter(|_| is_reported) {
            note_place(self.region.env(), self.account, &loaded.context.symbols, site.shown, &site.exit);
            let is_false_alarm = deopt.hoists > 0 && !has_thrown && cause_of(deopt).is_some_and(Cause::throws);
            let early = || Arc::new(Exit { construct: Construct::EarlyCheck, ..(*site.exit).clone() });
            let exit = if is_false_alarm { early() } else { site.exit.clone() };
            let count = self.account.figures.lock().exits.entry(exit.clone()).or_default().add(took);
            recording::exit(self.account, &exit, count);
        }
        took
    }

    pub fn finish(
        &mut self,
        region: &dyn Elements,
        loaded: &Arc<Loaded>,
        deopt: &Deopt,
        gave_up: &GaveUp,
        element: i64,
    ) -> Java<Finished> {
        let mut met = Vec::new();
        let mut went_back = false;
        let is_late = self.is_late(loaded, deopt);
        if deopt.had_effect || is_late || self.prefers_interpreter(loaded, deopt) {
            let mut interpreter = self.take_over(loaded, deopt, gave_up, element)?;
            met = self.classes_met(&interpreter, deopt)?;
            let outcome = self.interpret(&mut interpreter, element);
            self.note_continuations(&mut interpreter);
            went_back = outcome?;
        } else {
            if cause_of(deopt) == Some(Cause::Class) {
                met = self.classes_met(&self.take_over(loaded, deopt, gave_up, element)?, deopt)?;
            }
            region.run_in_java(element, 1)?;
        }
        // On a GPU an exit costs too much to live with.
        let drops_it = agent().options.eager || !loaded.context.start.target().capabilities().on_java_thread;
        let has_learned = self.account.kernels.learn(loaded, deopt, &met, drops_it);
        Ok(Finished { went_back, left_late: is_late, has_learned })
    }

    /// For a plain loop: runs the rest of the iteration in which the interpreter stands, as this excerpt.
    pub fn finish_iteration(
        &mut self,
        interpreter: &mut Interpreter,
        iteration: &Arc<Body>,
        loaded: &Arc<Loaded>,
        deopt: &Deopt,
    ) -> Java<()> {
        let met = self.classes_met(interpreter, deopt)?;
        interpreter.switch_excerpt(iteration);
        let outcome = self.interpret(interpreter, 0);
        self.note_continuations(interpreter);
        outcome?;
        self.account.kernels.learn(loaded, deopt, &met, agent().options.eager);
        Ok(())
    }

    fn is_late(&self, loaded: &Loaded, deopt: &Deopt) -> bool {
        let is_in_place = cause_of(deopt) == Some(Cause::Unsupported) && deopt.hoists == 0 && !deopt.scopes.is_empty();
        is_in_place
            && self.region.order() != Order::UntilEnded
            && loaded.context.site_of(deopt).is_some_and(|site| site.is_late)
    }

    fn note_continuations(&self, interpreter: &mut Interpreter) {
        let Continued { runs, fault } = std::mem::take(&mut interpreter.continued);
        if runs > 0 && agent().options.is_reported() {
            self.account.figures.lock().continuations += runs;
        }
        fault.into_iter().for_each(|fault| _ = faults::note(fault));
    }

    /// For an element that could be run again.
    fn prefers_interpreter(&self, loaded: &Loaded, deopt: &Deopt) -> bool {
        if !self.jvm.can_interpret() || self.region.order() == Order::UntilEnded || loaded.context.computes_keys {
            return false;
        }
        let has_loops = |method: u32| {
            let body = loaded.context.symbols.bodies.get(method as usize);
            body.is_some_and(|body| body.code.as_ref().is_ok_and(|code| code.has_loops()))
        };
        match cause_of(deopt) {
            // It is there to test the frames.
            Some(Cause::Forced) => !deopt.scopes.is_empty(),
            // The rest of its loops can run in a kernel.
            Some(Cause::Unsupported | Cause::Safepoint) => {
                deopt.scopes.iter().any(|scope| has_loops(scope.method)) && self.account.kernels.can_resume()
            }
            _ => false,
        }
    }

    pub fn take_over(&self, loaded: &Loaded, deopt: &Deopt, gave_up: &GaveUp, element: i64) -> Java<Interpreter> {
        let skipped = self.region.skipped(element);
        // SAFETY: an element is finished before its kernel is launched again, in the local frame of that launch, and
        // `note_exit` has looked up `deopt` by the frame's pc.
        let mut interpreter =
            unsafe { Interpreter::new(self.jvm, self.region.env(), &loaded.context.symbols, deopt, gave_up, skipped) }?;
        interpreter.callers = self.region.callers().into();
        interpreter.is_hasty = agent().options.force_deopt.is_some() && element % HASTY == 1;
        Ok(interpreter)
    }

    /// Those of the objects that a guard on classes has tested. A hoisted guard stands at another bytecode.
    fn classes_met(&self, interpreter: &Interpreter, deopt: &Deopt) -> Java<Vec<Met>> {
        let is_in_place = cause_of(deopt) == Some(Cause::Class) && deopt.hoists == 0;
        let frame = interpreter.frames().last().filter(|_| is_in_place);
        let objects = frame.into_iter().flat_map(Activation::tested_objects);
        let class_of = |object| self.jvm.class_of(self.region.env(), object);
        objects.map(|object| object.non_null().map(class_of).transpose()).collect()
    }

    /// Says whether a kernel finished the element.
    fn interpret(&mut self, interpreter: &mut Interpreter, element: i64) -> Java<bool> {
        let mut back_edges = 1;
        let mut pending = None;
        loop {
            let stop = interpreter.run(back_edges)?;
            if let Some(PendingLesson { loaded, deopt, met }) = pending.take()
                && self.account.kernels.learn(&loaded, &deopt, &met, true)
            {
                self.resumes.retain(|kept| !Arc::ptr_eq(&kept.loaded, &loaded));
            }
            if stop != Stop::AtLoopHeader {
                return Ok(false);
            }
            let is_hot = self.account.back_edges.fetch_add(back_edges.into(), Relaxed) >= BACK_EDGES_TO_COMPILE;
            let rounds = back_edges;
            back_edges = MAX_BACK_EDGES.min(2 * back_edges);
            let may_go_back = !interpreter.holds_monitors() && !interpreter.is_hasty;
            let kernel = if may_go_back { self.resume_kernel(interpreter.frames(), is_hot)? } else { None };
            let Some(index) = kernel else {
                let began = Instant::now();
                if interpreter.hasten_loops(rounds)? {
                    // The interpreter would have gone round at least once in each microsecond.
                    self.account.back_edges.fetch_add(began.elapsed().as_micros() as u64, Relaxed);
                    back_edges = 1;
                }
                continue;
            };

            let began = clock::now();
            let Ok(ran) = self.resumes[index].launch(0, 1, interpreter.frames())? else { continue };
            self.check_ending(&ran)?;
            let worth = clock::now().saturating_sub(began).div_duration_f64(WORTH_GOING_BACK) as u32;
            if worth > 0 {
                back_edges = 1;
            }
            let kernel = &self.resumes[index];
            // Behind a `flatMap`, the element may have emitted values though it has given up again.
            kernel.deliver(&ran, 0..ran.emitted, element)?;
            let Some(pc) = ran.declined.or(ran.gave_up.first().map(|gave_up| gave_up.frame.pc())) else {
                kernel.loaded.short_stays.store(0, Relaxed);
                return Ok(true);
            };
            let loaded = kernel.loaded.clone();
            let deopt = self.note_exit(&loaded, pc)?;
            self.charge_exit(&loaded, &deopt, Instant::now(), false);
            match cause_of(&deopt) {
                Some(Cause::Leaves) => loaded.short_stays.store(0, Relaxed),
                Some(Cause::Forced) => {}
                _ if worth == 0 => _ = loaded.short_stays.fetch_add(1, Relaxed),
                // A longer stay makes up for several short ones.
                _ => loaded.short_stays.store(loaded.short_stays.load(Relaxed).saturating_sub(worth - 1), Relaxed),
            }
            let mut met = Vec::new();
            if let Some(gave_up) = ran.gave_up.first() {
                self.note_continuations(interpreter);
                *interpreter = self.take_over(&loaded, &deopt, gave_up, element)?;
                met = self.classes_met(interpreter, &deopt)?;
            }
            pending = Some(PendingLesson { loaded, deopt, met });
        }
    }

    /// Its index in `resumes`.
    fn resume_kernel(&mut self, frames: &[Activation], may_compile: bool) -> Java<Option<usize>> {
        let start = Start::at(frames);
        self.resumes.retain(|kernel| kernel.loaded.context.start != start || kernel.is_current());
        if let Some(index) = self.resumes.iter().position(|kernel| kernel.loaded.context.start == start) {
            return Ok(Some(index).filter(|_| !self.resumes[index].loaded.is_futile()));
        }
        // No kernel may hold a method that has been redefined, as a running one may have been.
        if !frames.iter().all(|frame| frame.body.is_current(self.region.env())) {
            return Ok(None);
        }
        // In a recursion each depth would need a kernel of its own.
        let loaded = if may_compile && !is_recursion(frames) {
            build::obtain(self.account, self.region, &start, frames)
        } else {
            self.account.kernels.look_up(&start, agent().options.eager).0
        };
        let Some(loaded) = loaded.filter(|loaded| !loaded.is_futile()) else { return Ok(None) };
        let Some(kernel) = Prepared::new(self.jvm, self.account, self.region, loaded, 1)? else { return Ok(None) };
        self.resumes.push(kernel);
        Ok(Some(self.resumes.len() - 1))
    }
}

fn is_recursion(frames: &[Activation]) -> bool {
    let mut seen = FxHashSet::default();
    frames.iter().filter(|frame| !frame.body.pool.class.is_jdk).any(|frame| !seen.insert(frame.body.serial))
}
