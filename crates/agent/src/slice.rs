//! One slice of a leaf in a kernel, and the elements that give up in it.
//!
//! A kernel stops after a vector or a grid in which some gave up. They are then finished in order, and ordered values
//! are delivered between them. After an exception no element starts, but those that are half done are finished.

use crate::agent;
use crate::kernels::Met;
use crate::leaf::Leaf;
use crate::loaded::{Loaded, Start};
use crate::policy::Work;
use crate::prepared::Prepared;
use crate::site::Site;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_deopt::Deopt;
use sunda_gpu::LEAST_RECORDS;
use sunda_host::{Abandoned, GaveUp, Ran};
use sunda_hotspot::{Activation, Interpreter, Java, Jvm, Stop, bad_page, fault, take_interruption};
use sunda_ir::{Cause, Output};
use sunda_kernel::Target;

/// The most ordered values that wait in the buffer, which then stays in the first-level cache.
const MAX_BUFFERED: u32 = 2048;
/// The interpreter goes round loops this often before a kernel to go back to is worth compiling.
const BACK_EDGES_TO_COMPILE: u64 = 1000;
/// While there is no such kernel, it asks again after at most this many.
const MAX_BACK_EDGES: u32 = 512;
/// An element that gives up again sooner than this stays longer in the interpreter before its next try.
const WORTH_GOING_BACK: Duration = Duration::from_micros(2);

struct Slice<'a> {
    jvm: &'static Jvm,
    site: &'a Site,
    leaf: &'a Leaf,
    resumes: Vec<Prepared>,
    done: Done,
    on_gpu: bool,
}

#[derive(Default)]
pub struct Done {
    pub work: Work,
    /// Whether a better kernel can be compiled now.
    pub has_learned: bool,
    /// Why a GPU ran no more.
    pub failure: Option<sunda_gpu::Error>,
    /// The time that a GPU spent in the kernel.
    pub busy: Duration,
}

/// Runs at most `count` elements. It makes local handles.
pub fn run(jvm: &'static Jvm, site: &Site, leaf: &Leaf, loaded: Arc<Loaded>, first: i64, count: u32) -> Java<Done> {
    let on_gpu = loaded.context.start.target() != Target::Cpu;
    let mut slice = Slice { jvm, site, leaf, resumes: Vec::new(), done: Done::default(), on_gpu };
    let is_buffered = !on_gpu && matches!(loaded.kernel.tables().output, Output::Ordered(_));
    let (most, mut end) = (if is_buffered { MAX_BUFFERED.min(count) } else { count }, count);
    let Some(mut kernel) = Prepared::new(jvm, site, leaf, loaded, most)? else { return Ok(slice.done) };
    while slice.done.work.elements < end.into()
        && !slice.done.has_learned
        && !slice.done.work.is_storm()
        && !leaf.has_ended()?
        && kernel.is_current(site, leaf)
    {
        take_interruption(leaf.env)?;
        let done = slice.done.work.elements as u32;
        let (first, count) = (first.wrapping_add(done.into()), most.min(end - done));
        match kernel.launch(site, leaf, first, count, &[]) {
            Ok(ran) => slice.settle(&kernel, &ran, first, count)?,
            Err(error) => {
                end = match error {
                    // A few of those that gave up are finished, since they may teach a better kernel.
                    sunda_gpu::Error::Storm(lowest) if !leaf.is_whole => {
                        done + (lowest + LEAST_RECORDS).min(count / 2).max(LEAST_RECORDS)
                    }
                    _ => done,
                };
                slice.done.failure = Some(error);
            }
        }
    }
    Ok(Done { busy: kernel.busy, ..slice.done })
}

impl Slice<'_> {
    fn count_in_kernel(&self, elements: u64) {
        self.site.kernel_elements.fetch_add(elements, Relaxed);
        if self.on_gpu {
            self.site.gpu_elements.fetch_add(elements, Relaxed);
        }
    }

    /// Delivers what a launch emitted, and finishes the elements that gave up.
    fn settle(&mut self, kernel: &Prepared, ran: &Ran, first: i64, count: u32) -> Java<()> {
        let (site, leaf, loaded) = (self.site, self.leaf, &kernel.loaded);
        self.check_ending(ran)?;
        if let Some(pc) = ran.declined
            && self.is_wrong_guess(loaded, pc)
        {
            // The elements are left for the next kernel.
            self.done.has_learned = true;
            return Ok(());
        }
        let started = u64::from(if ran.declined.is_some() { count } else { ran.started });
        site.elements.fetch_add(started, Relaxed);
        self.done.work.elements += started;
        if let Some(pc) = ran.declined {
            let deopt = self.note_exit(loaded, pc)?;
            leaf.run_in_java(first, started)?;
            self.done.has_learned |= site.kernels.learn(loaded, &deopt, &[]);
            return Ok(());
        }
        self.count_in_kernel(started - ran.gave_up.len() as u64);
        if !self.on_gpu && agent().options.is_reported() {
            site.lanes.lock().entry(loaded.context.start.style()).or_default().add(loaded.kernel.tables(), started);
        }

        let (output, mut delivered) = (loaded.kernel.tables().output, 0);
        let mut deliver = |end: u32| {
            let start = std::mem::replace(&mut delivered, end);
            let delivered = leaf.deliver(kernel, end - start, ran.reduced, start);
            delivered.inspect_err(|&thrown| kernel.complete_trace(leaf, thrown, first))
        };
        let mut outcome = Ok(());
        for gave_up in &ran.gave_up {
            if leaf.searches && (outcome.is_err() || leaf.has_ended()?) {
                break;
            }
            if let Output::Ordered(_) = output {
                outcome = outcome.and_then(|()| deliver(gave_up.emitted_before));
            }
            let deopt = self.note_exit(loaded, gave_up.frame.pc())?;
            if outcome.is_ok() || deopt.had_effect {
                outcome = outcome.and(self.finish(loaded, &deopt, gave_up, first));
            }
        }
        outcome.and_then(|()| deliver(ran.emitted))
    }

    /// Gives the exception with which the stream ends, if the kernel was abandoned.
    fn check_ending(&self, ran: &Ran) -> Java<()> {
        let env = self.leaf.env;
        match ran.abandoned {
            None => Ok(()),
            Some(Abandoned::BadPage) => Err(bad_page(env)),
            Some(Abandoned::Interrupted) => {
                take_interruption(env).and_then(|()| Err(fault(env, "an exception is lost")))
            }
        }
    }

    /// If so, the kernel has been dropped.
    fn is_wrong_guess(&self, loaded: &Arc<Loaded>, pc: i32) -> bool {
        let deopt = loaded.kernel.debug_info().at(pc).ok().filter(|deopt| deopt.cause == Cause::Guess as u32);
        deopt.is_some_and(|deopt| self.site.kernels.learn(loaded, &deopt, &[]))
    }

    fn note_exit(&self, loaded: &Loaded, pc: i32) -> Java<Deopt> {
        let deopt = loaded.kernel.debug_info().at(pc).map_err(|error| fault(self.leaf.env, &error.to_string()))?;
        self.site.deopts.fetch_add(1, Relaxed);
        if deopt.cause == Cause::Unsupported as u32 {
            self.site.calls_out.store(true, Relaxed);
        }
        let is_reported = agent().options.is_reported() && deopt.cause != Cause::Forced as u32;
        if let Some((_, why)) = loaded.context.sites.get(deopt.site as usize).filter(|_| is_reported) {
            *self.site.exits.lock().entry(why.clone()).or_default() += 1;
        }
        Ok(deopt)
    }

    /// Runs the element again in Java, or the rest of it in the interpreter.
    fn finish(&mut self, loaded: &Arc<Loaded>, deopt: &Deopt, gave_up: &GaveUp, first: i64) -> Java<()> {
        let has_loops = |method: u32| {
            let body = loaded.context.symbols.bodies.get(method as usize);
            body.is_some_and(|body| body.code.as_ref().is_ok_and(|code| code.has_loops()))
        };
        let cause = Cause::from_repr(deopt.cause as u8);
        let may_go_back = || deopt.scopes.iter().any(|scope| has_loops(scope.method)) && self.site.kernels.can_resume();
        let is_tested = cause == Some(Cause::Forced) && !deopt.scopes.is_empty();
        let gains =
            matches!(cause, Some(Cause::Unsupported | Cause::Safepoint)) && !self.leaf.searches && may_go_back();
        let prefers_to = self.jvm.can_interpret() && ((is_tested && !self.leaf.searches) || gains);
        let interprets = deopt.had_effect || prefers_to;
        let element = first.wrapping_add(gave_up.element.into());
        let taken_over = (interprets || cause == Some(Cause::Class))
            .then(|| self.take_over(loaded, deopt, gave_up, element))
            .transpose()?;
        let (interpreter, met) = taken_over.unzip();
        let went_back = match interpreter.filter(|_| interprets) {
            Some(interpreter) => self.interpret(interpreter, element)?,
            None => self.leaf.run_in_java(element, 1).map(|()| false)?,
        };
        self.count_in_kernel(went_back.into());
        self.done.work.exits += u64::from(!went_back && !matches!(cause, Some(Cause::Forced | Cause::Safepoint)));
        self.done.has_learned |= self.site.kernels.learn(loaded, deopt, &met.unwrap_or_default());
        Ok(())
    }

    fn take_over(
        &self,
        loaded: &Loaded,
        deopt: &Deopt,
        gave_up: &GaveUp,
        element: i64,
    ) -> Java<(Interpreter, Vec<Met>)> {
        let (jvm, env) = (self.jvm, self.leaf.env);
        let interpreter =
            Interpreter::new(jvm, env, &loaded.context.symbols, deopt, gave_up, self.leaf.skipped(element))?;
        let frame = interpreter.frames().last().filter(|_| deopt.cause == Cause::Class as u32 && deopt.hoists == 0);
        let objects = frame.into_iter().flat_map(Activation::tested_objects);
        let met = objects
            .map(|object| object.non_null().map(|object| jvm.class_of(env, object)).transpose())
            .collect::<Java<_>>()?;
        Ok((interpreter, met))
    }

    /// Finishes an element, going back into compiled code at loop headers. Says whether a kernel finished it.
    fn interpret(&mut self, mut interpreter: Interpreter, element: i64) -> Java<bool> {
        let (mut back_edges, mut unlearned) = (1, None::<(_, _, Vec<Met>)>);
        loop {
            let stop = interpreter.run(back_edges)?;
            if let Some((loaded, deopt, met)) = unlearned.take()
                && self.site.kernels.learn(&loaded, &deopt, &met)
            {
                self.resumes.retain(|kept| !Arc::ptr_eq(&kept.loaded, &loaded));
            }
            if stop == Stop::Finished {
                return Ok(false);
            }
            let is_hot = self.site.back_edges.fetch_add(back_edges.into(), Relaxed) >= BACK_EDGES_TO_COMPILE;
            back_edges = MAX_BACK_EDGES.min(2 * back_edges);
            let Some(index) = self.resume_kernel(interpreter.frames(), is_hot)? else { continue };
            let start = Instant::now();
            let Ok(ran) = self.resumes[index].launch(self.site, self.leaf, 0, 1, interpreter.frames()) else {
                continue;
            };
            self.check_ending(&ran)?;
            let kernel = &self.resumes[index];
            let loaded = kernel.loaded.clone();
            if start.elapsed() > WORTH_GOING_BACK {
                back_edges = 1;
            }
            let Some(pc) = ran.declined.or(ran.gave_up.first().map(|gave_up| gave_up.frame.pc())) else {
                let delivered = self.leaf.deliver(kernel, ran.emitted, ran.reduced, 0);
                return delivered
                    .inspect_err(|&thrown| kernel.complete_trace(self.leaf, thrown, element))
                    .map(|()| true);
            };
            let (deopt, mut met) = (self.note_exit(&loaded, pc)?, Vec::new());
            if let Some(gave_up) = ran.gave_up.first() {
                (interpreter, met) = self.take_over(&loaded, &deopt, gave_up, element)?;
            }
            unlearned = Some((loaded, deopt, met));
        }
    }

    /// Its index in `resumes`. There is none inside a recursion, where each depth would need its own.
    fn resume_kernel(&mut self, frames: &[Activation], may_compile: bool) -> Java<Option<usize>> {
        let start = Start::at(frames);
        self.resumes.retain(|kernel| kernel.loaded.context.start != start || kernel.is_current(self.site, self.leaf));
        if let Some(index) = self.resumes.iter().position(|kernel| kernel.loaded.context.start == start) {
            return Ok(Some(index));
        }
        // No kernel may hold a method that has been redefined, as a running one may have been.
        if !frames.iter().all(|frame| frame.body.is_current(self.leaf.env)) {
            return Ok(None);
        }
        let mut users = frames.iter().filter(|frame| !frame.body.pool.class.is_jdk).map(|frame| frame.body.serial);
        let mut seen = FxHashSet::default();
        let may_compile = may_compile && users.all(|serial| seen.insert(serial));
        let Some(loaded) = self.site.kernel(self.jvm, self.leaf, (start, frames), may_compile) else { return Ok(None) };
        Ok(Prepared::new(self.jvm, self.site, self.leaf, loaded, 1)?.map(|kernel| {
            self.resumes.push(kernel);
            self.resumes.len() - 1
        }))
    }
}
