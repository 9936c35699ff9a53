//! One slice of a leaf in a kernel, and the elements that give up in it.
//!
//! A kernel stops after a vector in which lanes gave up. Their elements are then finished in order, and ordered values
//! are delivered between them. After an exception no element starts, but those that are half done are finished.

use crate::agent;
use crate::kernels::{Loaded, Met, start_of};
use crate::leaf::Leaf;
use crate::policy::Work;
use crate::site::Site;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use sunda_cpu::{Arg, GaveUp, Launcher, Ran};
use sunda_deopt::Deopt;
use sunda_front::Argument;
use sunda_hotspot::{Activation, Heap, Interpreter, Java, Jvm, Object, Stop, Value, fault};
use sunda_ir::{Cause, Kind, Output};
use sunda_kernel::MAX_LANES;

/// The most ordered values that wait in the buffer, which then stays in the first-level cache.
const MAX_BUFFERED: u32 = 2048;
/// The interpreter goes round loops this often before a kernel to go back to is worth compiling.
const BACK_EDGES_TO_COMPILE: u64 = 1000;
/// While there is no such kernel, it asks again after at most this many.
const MAX_BACK_EDGES: u32 = 512;

/// A kernel whose classes are pinned and whose handles are made.
struct Prepared {
    loaded: Arc<Loaded>,
    heap: Heap,
    args: Vec<Arg>,
    buffer: Vec<u64>,
}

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
    let Some(mut kernel) = slice.prepare(loaded, most) else { return Ok(slice.work) };
    while slice.work.elements < count.into() && !slice.has_learned && !slice.work.is_storm() {
        let done = slice.work.elements;
        slice.run_elements(&mut kernel, first.wrapping_add_unsigned(done), most.min(count - done as u32))?;
    }
    Ok(slice.work)
}

impl Slice<'_> {
    fn prepare(&self, loaded: Arc<Loaded>, elements: u32) -> Option<Prepared> {
        let (jvm, leaf, env, symbols) = (self.jvm, self.leaf, self.leaf.env, &loaded.context.symbols);
        if !symbols.pin(jvm, env) || !loaded.context.sink.has_instance(env, leaf.sink) {
            self.site.kernels.invalidate(&loaded);
            return None;
        }
        let args = loaded.context.arguments.iter().map(|argument| match *argument {
            Argument::Array => Arg::Object(leaf.array.0),
            Argument::Sink => Arg::Object(leaf.sink.0),
            Argument::Mirror(class) => Arg::Object(symbols.mirror(env, class).0),
            Argument::ClassWord(class) => Arg::Bits(symbols.class_word(jvm, class)),
            Argument::Count | Argument::First | Argument::Resumed(_) => Arg::Bits(0),
        });
        let tables = &loaded.kernel.tables;
        let buffer = vec![0; if let Output::Ordered(_) = tables.output { elements as usize + MAX_LANES } else { 0 }];
        Some(Prepared { heap: Heap::new(jvm, env, tables.references, leaf.sink), args: args.collect(), buffer, loaded })
    }

    fn launch(&self, kernel: &mut Prepared, first: i64, count: u32, frames: &[Activation]) -> Ran {
        let slots: Vec<&Value> = frames.iter().flat_map(|frame| frame.locals.iter().chain(&frame.stack)).collect();
        for (arg, argument) in kernel.args.iter_mut().zip(&kernel.loaded.context.arguments) {
            *arg = match *argument {
                Argument::Count => Arg::Bits(count.into()),
                Argument::First => Arg::Bits(first as u64),
                Argument::Resumed(n) if slots[n as usize].kind() == Some(Kind::Ref) => {
                    Arg::Object(slots[n as usize].word())
                }
                Argument::Resumed(n) => Arg::Bits(slots[n as usize].word()),
                _ => *arg,
            };
        }
        let mut launcher = Launcher::new(&kernel.loaded.kernel, &mut kernel.heap);
        if let Some(seed) = agent().options.force_deopt {
            // Failures grow rarer, so that long loops end.
            let so_far = self.site.deopts.load(Relaxed);
            launcher.force(seed ^ so_far << 20 ^ first as u64, u32::try_from(8 + so_far).unwrap_or(u32::MAX));
        }
        // SAFETY: the arguments are those that the kernel lists, its classes are pinned, the first sink has its class,
        // a source array holds the range, and the buffer was sized for `count`.
        unsafe { launcher.run(&kernel.args, kernel.buffer.as_mut_ptr().cast()) }
    }

    fn run_elements(&mut self, kernel: &mut Prepared, first: i64, count: u32) -> Java<()> {
        let ran = self.launch(kernel, first, count, &[]);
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

    fn note_exit(&mut self, loaded: &Loaded, pc: i32) -> Java<Deopt> {
        let deopt = loaded.kernel.debug_info.at(pc).map_err(|error| fault(self.leaf.env, &error.to_string()))?;
        self.site.deopts.fetch_add(1, Relaxed);
        if deopt.cause != Cause::Forced as u32 {
            self.work.exits += 1;
            if let Some((_, words)) =
                loaded.context.sites.get(deopt.site as usize).filter(|_| agent().options.report.is_some())
            {
                *self.site.exits.lock().entry(words.clone()).or_default() += 1;
            }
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
        let interprets =
            deopt.had_effect || cause == Some(Cause::Forced) || (cause == Some(Cause::Unsupported) && may_go_back());
        let taken_over =
            (interprets || cause == Some(Cause::Class)).then(|| self.take_over(loaded, deopt, gave_up)).transpose()?;
        let (interpreter, met) = taken_over.unzip();
        match interpreter.filter(|_| interprets) {
            Some(interpreter) => self.interpret(interpreter)?,
            None => self.leaf.run_in_java(first.wrapping_add(gave_up.element.into()), 1)?,
        }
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

    /// Finishes an element, going back into compiled code at loop headers.
    fn interpret(&mut self, mut interpreter: Interpreter) -> Java<()> {
        let (mut back_edges, exits) = (1, self.work.exits);
        let mut unlearned: Option<(Arc<Loaded>, Deopt, Met)> = None;
        loop {
            let stop = interpreter.run(back_edges)?;
            if let Some((loaded, deopt, met)) = unlearned.take() {
                self.site
                    .kernels
                    .learn(&loaded, &deopt, met)
                    .then(|| self.resumes.retain(|kept| !Arc::ptr_eq(&kept.loaded, &loaded)));
            }
            if stop == Stop::Finished {
                return Ok(());
            }
            let is_hot = self.site.back_edges.fetch_add(back_edges.into(), Relaxed) >= BACK_EDGES_TO_COMPILE;
            back_edges = MAX_BACK_EDGES.min(2 * back_edges);
            let Some(mut kernel) = self.resume_kernel(interpreter.frames(), is_hot) else { continue };
            let (ran, loaded) = (self.launch(&mut kernel, 0, 1, interpreter.frames()), kernel.loaded.clone());
            match (ran.declined, ran.gave_up.first()) {
                (Some(pc), _) => unlearned = Some((loaded.clone(), self.note_exit(&loaded, pc)?, Met::Nothing)),
                (_, Some(gave_up)) => {
                    let (deopt, met);
                    deopt = self.note_exit(&loaded, gave_up.frame.pc())?;
                    (interpreter, met) = self.take_over(&loaded, &deopt, gave_up)?;
                    (unlearned, back_edges) = (Some((loaded, deopt, met)), 1);
                }
                (None, None) => {
                    self.work.exits -= u64::from(exits > 0 && self.work.exits > 0);
                    self.site.kernel_elements.fetch_add(1, Relaxed);
                    let delivered =
                        self.leaf.deliver(loaded.kernel.tables.output, ran.emitted, ran.reduced, &kernel.buffer, 0);
                    self.resumes.push(kernel);
                    return delivered;
                }
            }
            self.resumes.push(kernel);
        }
    }

    fn resume_kernel(&mut self, frames: &[Activation], may_compile: bool) -> Option<Prepared> {
        let start = start_of(frames);
        match self.resumes.iter().position(|kernel| kernel.loaded.context.start == start) {
            Some(index) => Some(self.resumes.swap_remove(index)),
            None => self.prepare(self.site.kernel(self.jvm, self.leaf, frames, may_compile)?, 1),
        }
    }
}
