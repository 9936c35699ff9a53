//! Finishes an element from its frame. It interprets only the rest of the methods that were inlined: every call goes
//! to the JVM, as does every access, through JNI. Where that would take long, it runs a [continuation](continuations).

mod calls;
mod continuations;
mod frames;
mod linking;
mod memory;
mod rebuild;
mod stand_ins;
mod supervised;
mod throw;
mod traces;

pub(crate) use continuations::Continuations;
pub use continuations::Continued;
pub use frames::{Activation, Value, in_frame};
pub use linking::hold_monitor;
pub(crate) use stand_ins::StandIn;
pub use stand_ins::{Call, continue_call};
pub use supervised::{Effect, Overwritten};
pub use traces::{Skipped, complete_trace};

use crate::jni::{Env, Java, Object, Thrown};
use crate::{Body, Jvm, take_interruption};
use std::cmp::Ordering;
use std::sync::Arc;
use sunda_bytecode::{Instruction, Test};
use sunda_continuation::Extent;
use sunda_ir::{BinaryOp, Condition, Kind, UnaryOp, eval};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It has no frame left, or its one frame is at the end of an excerpt.
    Finished,
    /// It has just jumped backwards, so compiled code can take over.
    AtLoopHeader,
}

pub struct Interpreter {
    jvm: &'static Jvm,
    env: Env,
    skipped: Skipped,
    /// Outermost first.
    frames: Vec<Activation>,
    /// If another interpreter has called the outermost frame's method: its frames as far as that call, outermost first.
    pub callers: Vec<(Arc<Body>, u32)>,
    monitors: usize,
    /// How many frames had stand-ins in the call that the current bytecode has made.
    stand_ins: usize,
    /// Whether it makes continuations at once, to test them.
    pub is_hasty: bool,
    pub continued: Continued,
    /// What is thrown at the first bytecode, since the heap had no room for an object of the frames.
    pub failure: Option<Thrown>,
}

impl Interpreter {
    fn with_frames(jvm: &'static Jvm, env: Env, skipped: Skipped, frames: Vec<Activation>) -> Interpreter {
        let (callers, continued) = Default::default();
        Interpreter {
            jvm,
            env,
            skipped,
            frames,
            callers,
            monitors: 0,
            stand_ins: 0,
            is_hasty: false,
            continued,
            failure: None,
        }
    }

    /// The methods that the JVM cannot see, innermost first, each with its bytecode.
    fn unseen(&self) -> impl Iterator<Item = (&Body, u32)> {
        let own = self.frames.iter().rev().map(|frame| (&*frame.body, frame.bci));
        own.chain(self.callers.iter().rev().map(|(body, bci)| (&**body, *bci)))
    }

    pub fn frames(&self) -> &[Activation] {
        &self.frames
    }

    /// Lets the outermost frame go on in another excerpt of its method.
    pub fn switch_excerpt(&mut self, body: &Arc<Body>) {
        let frame = &mut self.frames[0];
        frame.code = body.code.clone().expect("the excerpts of a loop have the same calls");
        frame.body = body.clone();
    }

    pub fn into_outermost_frame(self) -> Option<Activation> {
        self.frames.into_iter().next()
    }

    pub fn holds_monitors(&self) -> bool {
        self.monitors > 0
    }

    /// Runs until the element is finished, or has gone round loops this often.
    pub fn run(&mut self, mut back_edges: u32) -> Java<Stop> {
        if let Some(thrown) = self.failure.take() {
            self.catch(thrown)?;
        }
        while !self.is_done() {
            match self.advance() {
                Ok(false) => {}
                Ok(true) if back_edges <= 1 && !self.is_done() => return Ok(Stop::AtLoopHeader),
                Ok(true) => back_edges = back_edges.saturating_sub(1),
                Err(thrown) => self.catch(thrown)?,
            }
        }
        Ok(Stop::Finished)
    }

    /// See [`Stop::Finished`].
    pub fn is_done(&self) -> bool {
        self.frames.last().is_none_or(|frame| matches!(frame.code.at(frame.bci), Instruction::Leave { .. }))
    }

    /// Does one bytecode, and perhaps a continuation before it. Says whether it has jumped backwards.
    fn advance(&mut self) -> Java<bool> {
        let frame = self.top();
        if matches!(frame.code.at(frame.bci), Instruction::Invoke(..) | Instruction::InvokeDynamic(_)) {
            self.hasten(Extent::Tail, 1)?;
        }
        self.run_bytecode()
    }

    /// Says whether it has jumped backwards. An exception must still be [caught](Interpreter::catch).
    pub fn run_bytecode(&mut self) -> Java<bool> {
        let code = self.top().code.clone();
        let depth = self.frames.len();
        let bci = self.top().bci;
        if matches!(code.at(bci), Instruction::Leave { .. }) {
            return Ok(false);
        }
        self.stand_ins = 0;
        let target = self.step(code.at(bci)).and_then(|target| self.poll(bci, target))?;
        match target {
            Some(target) => self.top().bci = target,
            None if self.frames.len() == depth => self.top().bci = code.after(bci),
            None => {}
        }
        Ok(target.is_some_and(|target| target <= bci))
    }

    /// For an exception at the current bytecode.
    pub fn catch(&mut self, thrown: Thrown) -> Java<()> {
        self.complete_trace(thrown.0);
        self.unwind(self.own(thrown.0), 0..0)
    }

    /// A loop that makes no call must take an asynchronous exception too.
    fn poll(&self, bci: u32, target: Option<u32>) -> Java<Option<u32>> {
        if target.is_some_and(|target| target <= bci) {
            self.jvm.thread(self.env).answer();
            take_interruption(self.env)?;
        }
        Ok(target)
    }

    pub fn top(&mut self) -> &mut Activation {
        self.frames.last_mut().expect("a method is running")
    }

    /// Gives the target of a jump that is taken.
    fn step(&mut self, instruction: &Instruction) -> Java<Option<u32>> {
        let frame = self.top();
        match *instruction {
            Instruction::Goto(target) => return Ok(Some(target)),
            Instruction::If(test, target) => return Ok(self.test(test).then_some(target)),
            Instruction::Switch { ref cases, default } => {
                let key = frame.pop_bits(Kind::I32) as i32;
                return Ok(Some(
                    cases.binary_search_by_key(&key, |case| case.0).map_or(default, |found| cases[found].1),
                ));
            }
            Instruction::Return(kind) => self.leave(kind),
            Instruction::Leave { .. } => unreachable!("it stops there"),
            Instruction::Push(kind, bits) => frame.push_bits(kind, bits),
            Instruction::Load(_, local) => frame.push(frame.locals[usize::from(local)].clone()),
            Instruction::Store(kind, local) => {
                let value = frame.pop(kind);
                frame.set_local(local, value);
            }
            Instruction::Increment(local, by) => {
                let local = &mut frame.locals[usize::from(local)];
                *local = Value::Bits(Kind::I32, eval::binary(BinaryOp::Add, Kind::I32, local.bits(), by as u64));
            }
            Instruction::Shuffle { pop, push } => {
                let start = frame.stack.len() - pop;
                push.iter().for_each(|&index| frame.stack.extend_from_within(start + index..=start + index));
                frame.stack.drain(start..start + pop);
            }
            Instruction::Binary(op, kind) => {
                let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr);
                let y = frame.pop_bits(if is_shift { Kind::I32 } else { kind });
                let x = frame.pop_bits(kind);
                frame.push_bits(kind, eval::binary(op, kind, x, y));
                if y == 0 && kind.is_int() && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
                    self.divide_by_zero()?;
                }
            }
            Instruction::Negate(kind) => frame.change(kind, kind, |x| eval::unary(UnaryOp::Neg, kind, x)),
            Instruction::Convert(from, to) => frame.change(from, to, |x| eval::convert(from, to, x)),
            Instruction::Narrow(ty) => frame.change(Kind::I32, Kind::I32, |x| eval::narrow(ty, x)),
            Instruction::ThreeWay { kind, unordered } => {
                let y = frame.pop_bits(kind);
                frame.change(kind, Kind::I32, |x| three_way(kind, x, y).map_or(unordered, |order| order as i8) as u64);
            }
            Instruction::Throw => {
                let thrown = self.pop_non_null()?;
                let depth = self.frames.len();
                self.unwind(thrown, 0..0).inspect_err(|_| self.frames.clear())?;
                return Ok((self.frames.len() == depth).then(|| self.top().bci));
            }
            Instruction::MonitorEnter | Instruction::MonitorExit => {
                let object = self.pop_non_null()?;
                let enters = *instruction == Instruction::MonitorEnter;
                self.env.monitor(object.object(), enters)?;
                self.monitors = if enters { self.monitors + 1 } else { self.monitors - 1 };
            }
            Instruction::Ldc(index) => self.ldc(index)?,
            Instruction::Invoke(invoke, index) => self.invoke(invoke, index)?,
            Instruction::InvokeDynamic(index) => self.invoke_dynamic(index)?,
            Instruction::ArrayLoad(ty) => self.array_load(ty)?,
            Instruction::ArrayStore(ty) => self.array_store(ty)?,
            Instruction::ArrayLength => self.array_length()?,
            Instruction::GetField { index, is_static } => self.get_field(index, is_static)?,
            Instruction::PutField { index, is_static } => self.put_field(index, is_static)?,
            Instruction::New(index) => self.new_object(index)?,
            Instruction::NewArray(ty) => self.new_array(ty)?,
            Instruction::NewObjectArray(index) => self.new_object_array(index)?,
            Instruction::MultiNewArray(index, dimensions) => self.new_arrays(index, dimensions)?,
            Instruction::CheckCast(index) => self.type_test(index, true)?,
            Instruction::InstanceOf(index) => self.type_test(index, false)?,
        }
        Ok(None)
    }

    fn test(&mut self, Test { condition, negated, kind, with_zero }: Test) -> bool {
        let b = if with_zero { Value::Bits(kind, 0) } else { self.top().pop(kind) };
        let a = self.top().pop(kind);
        let holds = match kind {
            Kind::Ref if with_zero => a.object() == Object::NULL,
            Kind::Ref => self.env.same(a.object(), b.object()),
            _ => eval::compare(condition, kind, a.bits(), b.bits()),
        };
        holds != negated
    }

    fn leave(&mut self, kind: Option<Kind>) {
        let frame = self.top();
        let result = kind.map(|kind| match (frame.pop(kind), frame.body.signature.result) {
            (Value::Bits(Kind::I32, bits), Some(ty)) => Value::Bits(Kind::I32, eval::narrow(ty, bits)),
            (value, _) => value,
        });
        self.frames.pop();
        if let Some(caller) = self.frames.last_mut() {
            result.into_iter().for_each(|value| caller.push(value));
            caller.bci = caller.code.after(caller.bci);
        }
    }
}

fn three_way(kind: Kind, x: u64, y: u64) -> Option<Ordering> {
    let orders = [
        (Condition::Lt, x, y, Ordering::Less),
        (Condition::Eq, x, y, Ordering::Equal),
        (Condition::Lt, y, x, Ordering::Greater),
    ];
    orders.into_iter().find(|&(condition, a, b, _)| eval::compare(condition, kind, a, b)).map(|order| order.3)
}
