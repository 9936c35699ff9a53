//! One slice of a leaf in a kernel, and the elements that give up in it.
//!
//! A kernel stops after a vector in which lanes gave up. Their elements are then finished in order, and ordered values
//! are delivered between them. After an exception no element starts, but those that are half done are finished.

use crate::agent;
use crate::kernels::{Loaded, Met, start_of};
use crate::leaf::Leaf;
use crate::policy::Work;
use crate::prepared::Prepared;
use crate::site::Site;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_cpu::GaveUp;
use sunda_deopt::Deopt;
use sunda_hotspot::{Activation, Interpreter, Java, Jvm, Object, Stop, fault};
use sunda_ir::{Cause, Output};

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
    site: &'static Site,
    leaf: &'a Leaf,
    resumes: Vec<Prepared>,
    work: Work,
    /// Whether a better kernel can be compiled now.
    has_learned: bool,
}

/// Runs at most `count` elements. It makes local handles.
pub fn run(
    jvm: &'static Jvm,
    site: &'static Site,
    leaf: &Leaf,
    loaded: Arc<Loaded>,
    first: i64,
    count: u32,
) -> Java<Work> {
    let mut slice = Slice { jvm, site, leaf, resumes: Vec::new(), work: Work::default(), has_learned: false };
    let most = if let Output::Ordered(_) = loaded.kernel.tables.output { MAX_BUFFERED.min(count) } else { count };
    let Some(mut kernel) = Prepared::new(jvm, site, leaf, loaded, most) else { return Ok(slice.work) };
    while slice.work.elements < count.into() && !slice.has_learned && !slice.work.is_storm() {
        let done = slice.work.elements;
        slice.run_elements(&mut kernel, first.wrapping_add_unsigned(done), most.min(count - done as u32))?;
    }
    Ok(slice.work)
}

impl Slice<'_> {
    fn run_elements(&mut self, kernel: &mut Prepared, first: i64, count: u32) -> Java<()> {
        let ran = kernel.launch(self.site, first, count, &[]);
        let (site, leaf, loaded) = (self.site, self.leaf, &kernel.loaded);
        let started = u64::from(if ran.declined.is_some() { count } else { ran.started });
        site.elements.fetch_add(started, Relaxed);
        self.work.elements += started;
        if let Some(pc) = ran.declined {
            let deopt = self.note_exit(loaded, pc)?;
            leaf.run_in_java(first, started)?;
            self.has_learned |= site.kernels.learn(loaded, &deopt, Met::Nothing);
            return Ok(());
        }
        site.kernel_elements.fetch_add(started - ran.gave_up.len() as u64, Relaxed);

        let (output, mut delivered) = (loaded.kernel.tables.output, 0);
        let mut deliver = |end: u32| {
            let start = std::mem::replace(&mut delivered, end);
            leaf.deliver(output, end - start, ran.reduced, &kernel.buffer, start)
        };
        let mut outcome = Ok(());
        for gave_up in &ran.gave_up {
            if let Output::Ordered(_) = output {
                outcome = outcome.and_then(|()| deliver(ran.emitted_before(gave_up.element)));
            }
            let deopt = self.note_exit(loaded, gave_up.frame.pc())?;
            if outcome.is_ok() || deopt.had_effect {
                outcome = outcome.and(self.finish(loaded, &deopt, gave_up, first));
            }
        }
        outcome.and_then(|()| deliver(ran.emitted))
    }

    fn note_exit(&self, loaded: &Loaded, pc: i32) -> Java<Deopt> {
        let deopt = loaded.kernel.debug_info.at(pc).map_err(|error| fault(self.leaf.env, &error.to_string()))?;
        self.site.deopts.fetch_add(1, Relaxed);
        let is_reported = agent().options.report.is_some() && deopt.cause != Cause::Forced as u32;
        if let Some((_, words)) = loaded.context.sites.get(deopt.site as usize).filter(|_| is_reported) {
            *self.site.exits.lock().entry(words.clone()).or_default() += 1;
        }
        Ok(deopt)
    }

    /// Runs the element again in Java, or the rest of it in the interpreter.
    fn finish(&mut self, loaded: &Arc<Loaded>, deopt: &Deopt, gave_up: &GaveUp, first: i64) -> Java<()> {
        let has_loops = |method: u32| {
            loaded.context.symbols.bodies[method as usize].code.as_ref().is_ok_and(|code| code.has_loops())
        };
        let cause = Cause::from_repr(deopt.cause as u8);
        let may_go_back = || deopt.scopes.iter().any(|scope| has_loops(scope.method)) && self.site.kernels.can_resume();
        let is_tested = cause == Some(Cause::Forced) && !deopt.scopes.is_empty();
        let interprets = deopt.had_effect || is_tested || (cause == Some(Cause::Unsupported) && may_go_back());
        let taken_over =
            (interprets || cause == Some(Cause::Class)).then(|| self.take_over(loaded, deopt, gave_up)).transpose()?;
        let (interpreter, met) = taken_over.unzip();
        let went_back = match interpreter.filter(|_| interprets) {
            Some(interpreter) => self.interpret(interpreter)?,
            None => self.leaf.run_in_java(first.wrapping_add(gave_up.element.into()), 1).map(|()| false)?,
        };
        self.site.kernel_elements.fetch_add(went_back.into(), Relaxed);
        self.work.exits += u64::from(!went_back && cause != Some(Cause::Forced));
        self.has_learned |= self.site.kernels.learn(loaded, deopt, met.unwrap_or(Met::Nothing));
        Ok(())
    }

    fn take_over(&self, loaded: &Loaded, deopt: &Deopt, gave_up: &GaveUp) -> Java<(Interpreter, Met)> {
        let (jvm, env) = (self.jvm, self.leaf.env);
        let interpreter = Interpreter::new(jvm, env, &loaded.context.symbols, deopt, &gave_up.frame, self.leaf.object)?;
        let frame = interpreter.frames().last().filter(|_| deopt.cause == Cause::Class as u32 && deopt.hoists == 0);
        let met = match frame.and_then(Activation::tested_object) {
            None => Met::Nothing,
            Some(Object::NULL) => Met::Null,
            Some(object) => Met::Instance(jvm.class_of(env, object)?),
        };
        Ok((interpreter, met))
    }

    /// Finishes an element, going back into compiled code at loop headers. Says whether a kernel finished it.
    fn interpret(&mut self, mut interpreter: Interpreter) -> Java<bool> {
        let (mut back_edges, mut unlearned) = (1, None);
        loop {
            let stop = interpreter.run(back_edges)?;
            if let Some((loaded, deopt, met)) = unlearned.take()
                && self.site.kernels.learn(&loaded, &deopt, met)
            {
                self.resumes.retain(|kept| !Arc::ptr_eq(&kept.loaded, &loaded));
            }
            if stop == Stop::Finished {
                return Ok(false);
            }
            let is_hot = self.site.back_edges.fetch_add(back_edges.into(), Relaxed) >= BACK_EDGES_TO_COMPILE;
            back_edges = MAX_BACK_EDGES.min(2 * back_edges);
            let Some(index) = self.resume_kernel(interpreter.frames(), is_hot) else { continue };
            let (kernel, start) = (&mut self.resumes[index], Instant::now());
            let (ran, loaded) = (kernel.launch(self.site, 0, 1, interpreter.frames()), kernel.loaded.clone());
            if start.elapsed() > WORTH_GOING_BACK {
                back_edges = 1;
            }
            let Some(pc) = ran.declined.or(ran.gave_up.first().map(|gave_up| gave_up.frame.pc())) else {
                self.leaf.deliver(loaded.kernel.tables.output, ran.emitted, ran.reduced, &kernel.buffer, 0)?;
                return Ok(true);
            };
            let (deopt, mut met) = (self.note_exit(&loaded, pc)?, Met::Nothing);
            if let Some(gave_up) = ran.gave_up.first() {
                (interpreter, met) = self.take_over(&loaded, &deopt, gave_up)?;
            }
            unlearned = Some((loaded, deopt, met));
        }
    }

    /// Its index in `resumes`.
    fn resume_kernel(&mut self, frames: &[Activation], may_compile: bool) -> Option<usize> {
        let start = start_of(frames);
        self.resumes.iter().position(|kernel| kernel.loaded.context.start == start).or_else(|| {
            let loaded = self.site.kernel(self.jvm, self.leaf, frames, may_compile)?;
            self.resumes.push(Prepared::new(self.jvm, self.site, self.leaf, loaded, 1)?);
            Some(self.resumes.len() - 1)
        })
    }
}
