//! Interprets a loop, and brings the heap up to date before any bytecode that could tell that it is behind.
//!
//! While launches are pending, a bytecode runs as it is only if
//! - it reads no number from an object that kernels store to, and stores to none that the device has a copy of;
//! - it orders nothing with another thread, so that no thread has a right to see what is pending; and
//! - it can be [taken back](super::journal).
//!
//! Kernels on a GPU store no references, so those can always be read.

use super::calls::{Role, role_of};
use super::inner::{self, InnerLoops, Left};
use super::journal::{Checkpoint, Journal};
use super::onlookers::Onlookers;
use crate::regions::plain_loop::PlainLoop;
use crate::regions::residence::{self, Seen};
use crate::state::agent;
use std::sync::atomic::Ordering::Relaxed;
use sunda_device::Holding;
use sunda_hotspot::{Activation, Effect, Env, Interpreter, Java, Jvm, Known, Method, Stop, Value};

/// After so many bytecodes without a launch, the rest of the iteration runs unwatched, as compiled code where it loops.
const MAX_BYTECODES: u32 = 2000;
const MAX_DEPTH: usize = 6;
/// A loop goes back to Java after so many iterations in a row that were of no use to a GPU, or after so many losses.
const MAX_MISSES: u32 = 3;
const MAX_LOSSES: u32 = 3;
/// How often an unwatched loop goes round before it is asked whether that is worth compiling.
const ROUNDS: u32 = 64;

pub enum Ending {
    Exit {
        frame: Activation,
        had_pending: bool,
    },
    /// At the header.
    GivenUp,
}

pub struct Stepper<'a> {
    jvm: &'static Jvm,
    env: Env,
    code: &'a PlainLoop,
    interpreter: Interpreter,
    /// The loop's frame as it was when this iteration began.
    header: Activation,
    journal: Journal,
    inner_loops: InnerLoops,
    onlookers: Onlookers,
    /// The stream that has been made since the latest checkpoint, and whether it is parallel.
    stream: Option<(Value, bool)>,
    /// Whether the innermost frame has just come back from the driver of the loop at whose header it stands.
    is_back: bool,
    /// Since a GPU was last of use.
    bytecodes: u32,
    /// Whether one has been of use in this iteration, and how many may yet pass without.
    is_of_use: bool,
    misses_left: u32,
    losses: u32,
    /// After a loss: so many launches have succeeded before, and are committed before the next can spoil them.
    safe_launches: u32,
}

impl<'a> Stepper<'a> {
    /// A loop that is not `invited` gets one iteration to show that it has a use.
    pub fn new(jvm: &'static Jvm, env: Env, code: &'a PlainLoop, frame: Activation, is_invited: bool) -> Stepper<'a> {
        let mut interpreter = Interpreter::at(jvm, env, frame);
        interpreter.switch_excerpt(&code.iteration);
        Stepper {
            jvm,
            env,
            code,
            header: interpreter.frames()[0].clone(),
            interpreter,
            journal: Journal::default(),
            inner_loops: InnerLoops::default(),
            onlookers: Onlookers::new(),
            stream: None,
            is_back: false,
            bytecodes: 0,
            is_of_use: false,
            misses_left: if is_invited { MAX_MISSES } else { 1 },
            losses: 0,
            safe_launches: u32::MAX,
        }
    }

    pub fn into_header(self) -> Activation {
        self.header
    }

    /// An error is an exception that leaves the loop.
    pub fn run(&mut self) -> Java<Ending> {
        loop {
            match self.advance() {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => {}
                Err(thrown) => {
                    if self.catch_up_or_go_back()? {
                        self.interpreter.catch(thrown)?;
                    }
                }
            }
        }
    }

    fn advance(&mut self) -> Java<Option<Ending>> {
        if self.interpreter.is_done() {
            return self.end_iteration();
        }
        self.bytecodes += 1;
        if self.bytecodes > MAX_BYTECODES {
            return self.run_unwatched().map(|()| None);
        }
        let is_back = std::mem::take(&mut self.is_back);
        let depth = self.interpreter.frames().len();
        let frame = self.interpreter.top();
        let is_own_header = depth == 1 && frame.bci == self.code.hook.range.start;
        match if is_back || is_own_header { None } else { self.inner_loops.at(self.jvm, self.env, frame) } {
            Some(inner) => self.run_inner_loop(inner)?,
            None => self.run_bytecode()?,
        }
        Ok(None)
    }

    fn end_iteration(&mut self) -> Java<Option<Ending>> {
        let frame = self.interpreter.frames()[0].clone();
        if !self.code.hook.is_at_header(frame.bci) {
            let had_pending = residence::pending() > 0;
            self.catch_up()?;
            return Ok(Some(Ending::Exit { frame, had_pending }));
        }
        let misses_left = if std::mem::take(&mut self.is_of_use) { MAX_MISSES } else { self.misses_left - 1 };
        let gives_up = misses_left == 0 || self.losses >= MAX_LOSSES;
        if gives_up || self.onlookers.are_due(self.env)? {
            self.catch_up()?;
        }
        // A continuation hands back only the locals that the loop writes.
        for local in &self.code.hook.inputs[..self.code.hook.carried] {
            self.header.set_local(local.slot, frame.locals[usize::from(local.slot)].clone());
        }
        self.interpreter.go_back_to(vec![self.header.clone()]);
        self.misses_left = misses_left;
        self.bytecodes = 0;
        self.code.account.shared.elements.fetch_add(1, Relaxed);
        Ok(gives_up.then_some(Ending::GivenUp))
    }

    /// To the end of the iteration.
    fn run_unwatched(&mut self) -> Java<()> {
        self.catch_up()?;
        self.is_of_use = false;
        while self.interpreter.run(ROUNDS)? == Stop::AtLoopHeader {
            self.interpreter.hasten_loops(ROUNDS)?;
        }
        Ok(())
    }

    fn run_bytecode(&mut self) -> Java<()> {
        // If its class cannot be loaded, the bytecode itself says so.
        let effect = self.interpreter.next_effect(self.journal.is_empty()).unwrap_or(Effect::Unknown);
        match effect {
            Effect::Nothing => {}
            Effect::Reads { object, is_array } if self.holding(&object, is_array)? != Holding::Newer => {}
            Effect::Writes(store)
                if !self.journal.is_full() && self.holding(&store.object, store.is_element())? == Holding::Nothing =>
            {
                self.journal.note_store(store)
            }
            Effect::Calls { method, receiver } => return self.call(&method, receiver),
            _ => self.catch_up()?,
        }
        self.interpreter.run_bytecode().map(drop)
    }

    fn holding(&self, object: &Value, is_array: bool) -> Java<Holding> {
        residence::holding(self.jvm, self.env, object.object(), is_array)
    }

    fn call(&mut self, method: &Method, receiver: Option<Value>) -> Java<()> {
        static EXPECT_STAYS: Known = Known::on_class("java/util/stream/SundaHook", "expectStays", "()V");
        let class = receiver.as_ref().map(|receiver| self.jvm.class_of(self.env, receiver.object())).transpose()?;
        let is_receiver = |(stream, _): &&(Value, bool)| {
            receiver.as_ref().is_some_and(|it| self.env.same(it.object(), stream.object()))
        };
        let own_stream = self.stream.as_ref().filter(is_receiver).map(|(_, is_parallel)| *is_parallel);
        match (role_of(method, class.as_ref().map(|class| &*class.name)), own_stream) {
            (Role::Pure, _) => {}
            (Role::Entered, _) if self.interpreter.frames().len() < MAX_DEPTH && self.interpreter.enter(method)? => {
                return Ok(());
            }
            (Role::Source { is_parallel }, _)
                if receiver.as_ref().map(|list| self.holding(list, false)).transpose()? != Some(Holding::Newer) =>
            {
                self.mark()?;
                return self.make_stream(is_parallel);
            }
            (Role::Stage { makes_parallel }, Some(is_parallel)) => {
                return self.make_stream(is_parallel || makes_parallel);
            }
            // Otherwise the stream library may lack its hook.
            (Role::Terminal, Some(true)) if agent().stood_down.get().is_none() => {
                EXPECT_STAYS.run(self.env, &[])?;
                return self.launch(|this| this.interpreter.run_bytecode().map(drop));
            }
            _ => self.catch_up()?,
        }
        self.interpreter.run_bytecode().map(drop)
    }

    fn make_stream(&mut self, is_parallel: bool) -> Java<()> {
        self.interpreter.run_bytecode()?;
        self.stream = self.interpreter.top().stack.last().map(|stream| (stream.clone(), is_parallel));
        Ok(())
    }

    fn run_inner_loop(&mut self, inner: &PlainLoop) -> Java<()> {
        self.mark()?;
        let (left, thrown) = self.launch(|this| inner::drive(this.jvm, this.env, &mut this.interpreter, inner))?;
        match (left, thrown) {
            (Left::Throwing, Some(thrown)) if self.catch_up_or_go_back()? => {
                self.interpreter.unwind(thrown, inner.hook.range.clone())?;
            }
            (Left::ToJava, _) => {
                self.run_unwatched()?;
                self.is_of_use = inner.awaits_named_gpu();
            }
            (Left::AtHeader, _) => self.is_back = true,
            _ => {}
        }
        Ok(())
    }

    /// A launch may follow.
    fn mark(&mut self) -> Java<()> {
        if residence::pending() >= self.safe_launches {
            self.catch_up()?;
        }
        self.stream = None;
        self.journal.mark(Checkpoint {
            frames: self.interpreter.frames().into(),
            header: self.header.clone(),
            iterations: self.code.account.shared.elements.load(Relaxed),
        });
        Ok(())
    }

    fn launch<T>(&mut self, run: impl FnOnce(&mut Self) -> Java<T>) -> Java<T> {
        self.stream = None;
        let (result, seen) =
            if self.losses < MAX_LOSSES { residence::awaiting(|| run(self)) } else { (run(self), Seen::NoGpu) };
        if !residence::has_lost() {
            self.journal.note_launch(seen, residence::pending());
        }
        if seen != Seen::NoGpu {
            self.is_of_use = true;
            self.bytecodes = 0;
        }
        if seen >= Seen::Further {
            self.code.account.figures.lock().has_stepped = true;
        }
        result
    }

    /// The heap is up to date afterwards, and nothing before can be taken back.
    fn catch_up(&mut self) -> Java<()> {
        residence::end_stay(self.env)?;
        self.journal = Journal::default();
        self.stream = None;
        self.safe_launches = u32::MAX;
        Ok(())
    }

    /// For an exception. Says whether that is the program's. Otherwise launches were lost, and the frames are as before them.
    fn catch_up_or_go_back(&mut self) -> Java<bool> {
        let caught_up = if residence::has_lost() { Ok(()) } else { self.catch_up() };
        let Some(lost) = residence::take_lost() else { return caught_up.map(|()| true) };
        let Checkpoint { frames, header, iterations } = self.journal.roll_back(self.env)?;
        self.interpreter.go_back_to(frames);
        self.header = header;
        self.code.account.shared.elements.store(iterations, Relaxed);
        self.stream = None;
        self.is_back = false;
        self.bytecodes = 0;
        self.losses += 1;
        self.safe_launches = lost;
        Ok(false)
    }
}
