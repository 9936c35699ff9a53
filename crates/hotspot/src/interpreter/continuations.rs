//! Where the interpreter keeps coming back, it has the code copied into a [continuation](sunda_continuation), and runs
//! that instead. HotSpot compiles it as it would have compiled the method.
//!
//! The continuation's own frame is the stand-in for the interpreted one. Whatever it stops at, the interpreter does.

use super::linking::Constants;
use super::{Activation, Interpreter, Value};
use crate::classes::{Body, Weak};
use crate::jni::{Java, JavaValue, JniMember, Object, Receiver, Thrown};
use crate::known::{Known, KnownClass};
use crate::{args, describe, interruption};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use sunda_bytecode::Instruction;
use sunda_continuation::{CONSTANT, DESCRIPTOR, EXIT, Error, Extent, Layout, Request, Slot, State, Variable};
use sunda_ir::{JavaType, Kind};

pub(super) const CONTINUATIONS: &str = "java/lang/invoke/SundaContinuations";
/// The first of a JVM takes about as long to make as so many rounds or calls take to interpret.
const HOT_LOOP: u32 = 1500;
const HOT_TAIL: u32 = 2000;
/// After so many exits at what could not be linked, a continuation is made anew.
const STALE: u32 = 50;
/// The most that are made for one method.
const MAX_MADE: u32 = 64;

static OBJECT: KnownClass = KnownClass::new("java/lang/Object");

/// Those of one method.
#[derive(Default)]
pub(crate) struct Continuations {
    starts: FxHashMap<(u32, Extent), Start>,
    made: u32,
}

enum Start {
    /// How often the interpreter has been there.
    Warming(u32),
    /// With the number of its exits at what was not linked.
    Ready(Arc<Defined>, u32),
    /// Another thread is making it, or that has failed.
    Missing,
}

/// The interpreted method's class keeps it alive.
struct Defined {
    class: Weak,
    method: JniMember,
    layout: Layout,
    unlinked: Vec<u32>,
}

/// What the interpreter's continuations have done.
#[derive(Default)]
pub struct Continued {
    pub runs: u64,
    /// Why the JVM refused one. That is a bug in Sunda.
    pub fault: Option<String>,
}

fn is_shown(body: &Body) -> bool {
    !body.pool.class.is_jdk && !body.pool.class.is_hidden()
}

impl Interpreter {
    /// At a loop header that it has come to by so many jumps: runs the loops there as compiled code, if they are hot.
    /// Says whether it did.
    pub fn hasten_loops(&mut self, back_edges: u32) -> Java<bool> {
        self.hasten(Extent::Loops, back_edges).or_else(|thrown| self.catch(thrown).map(|()| true))
    }

    /// Says whether a continuation ran. An error is an exception at the bytecode that the frame is at then.
    pub(super) fn hasten(&mut self, extent: Extent, visits: u32) -> Java<bool> {
        let Some(defined) = self.continuation(extent, visits) else { return Ok(false) };
        let frame = self.top();
        let key = (frame.bci, extent);
        if state_of(frame) != defined.layout.entry {
            return Ok(false);
        }
        self.continued.runs += 1;
        let thrown = self.run_continuation(&defined)?;
        let frame = self.top();
        if defined.unlinked.contains(&frame.bci) {
            let starts = &mut frame.body.continuations.lock().starts;
            match starts.get_mut(&key) {
                Some(Start::Ready(_, exits)) if *exits < STALE => *exits += 1,
                Some(start @ Start::Ready(..)) => *start = Start::Warming(u32::MAX),
                _ => {}
            }
        }
        self.rethrow(thrown).map(|()| true)
    }

    /// What a bytecode itself throws, it throws again in the interpreter, and there in the JVM's own words.
    fn rethrow(&mut self, thrown: Value) -> Java<()> {
        static UNCHECKED: KnownClass = KnownClass::new("java/lang/RuntimeException");
        let env = self.env;
        let Some(object) = thrown.object().non_null() else { return Ok(()) };
        let frame = self.top();
        let is_call = matches!(frame.code.at(frame.bci), Instruction::Invoke(..) | Instruction::InvokeDynamic(_));
        if !is_call && env.is_instance(object, UNCHECKED.get(env)?) {
            return Ok(());
        }
        let thrown = Thrown(env.local(object));
        interruption::notice(env, thrown);
        Err(thrown)
    }

    fn continuation(&mut self, extent: Extent, visits: u32) -> Option<Arc<Defined>> {
        let hot = match extent {
            _ if self.is_hasty => 0,
            Extent::Loops => HOT_LOOP,
            Extent::Tail => HOT_TAIL,
        };
        let body = self.top().body.clone();
        let key = (self.top().bci, extent);
        let mut all = body.continuations.lock();
        let may_make = all.made < MAX_MADE;
        let start = all.starts.entry(key).or_insert(Start::Warming(0));
        match start {
            Start::Ready(defined, _) => return Some(defined.clone()),
            Start::Warming(count) if count.saturating_add(visits) >= hot && may_make => *start = Start::Missing,
            Start::Warming(count) => {
                *count = count.saturating_add(visits);
                return None;
            }
            Start::Missing => return None,
        }
        drop(all);

        let env = self.env;
        let made = env.frame(|| self.make(&body, extent)).unwrap_or_else(|thrown| {
            self.note_refusal(thrown);
            None
        });
        let defined = Arc::new(made?);
        let mut all = body.continuations.lock();
        all.made += 1;
        all.starts.insert(key, Start::Ready(defined.clone(), 0));
        Some(defined)
    }

    /// With no stack or heap left, the interpreter goes on by itself.
    fn note_refusal(&mut self, thrown: Thrown) {
        static LINKAGE: KnownClass = KnownClass::new("java/lang/LinkageError");
        let env = self.env;
        if LINKAGE.get(env).is_ok_and(|class| env.is_instance(thrown.0, class)) {
            self.continued.fault = Some(format!("the JVM refuses a continuation: {}", describe(env, thrown)));
        }
        env.delete(thrown.0);
    }

    fn make(&mut self, body: &Body, extent: Extent) -> Java<Option<Defined>> {
        static DEFINE: Known = Known::on_class(
            CONTINUATIONS,
            "define",
            "(Ljava/lang/Class;Z[BLjava/lang/String;[Ljava/lang/Object;)Ljava/lang/Class;",
        );
        let env = self.env;
        // The constants of a class that has been redefined may have other numbers.
        if !body.is_current(env) {
            return Ok(None);
        }
        let frame = self.top();
        let code = frame.code.clone();
        let request = Request {
            code: &code,
            pool: &body.pool.constants,
            bci: frame.bci,
            state: state_of(frame),
            extent,
            class: if is_shown(body) { &body.pool.class.name } else { "java/lang/invoke/SundaContinuation" },
            method: if is_shown(body) { &body.method.name } else { "run" },
            file: body.file.as_deref(),
            line: &|bci| body.line(bci),
        };
        let mut constants = Constants::new(env)?;
        let continuation = match sunda_continuation::generate(&request, &mut |bci| constants.link(self, bci)) {
            Ok(continuation) => continuation,
            Err(error) => {
                log::debug!("{} has no continuation for {extent:?}: {error}", body.place(request.bci));
                if matches!(error, Error::Bytecode(_) | Error::ClassFile(_)) {
                    self.continued.fault = Some(format!("a continuation cannot be written: {error}"));
                }
                return Ok(None);
            }
        };
        log::debug!("{} has a continuation for {extent:?}", body.place(request.bci));
        let bytes = Vec::from_iter(continuation.class_file.iter().map(|&byte| u64::from(byte)));
        let bytes = env.array_of(JavaType::Byte, &bytes)?;
        let objects = env.objects(OBJECT.get(env)?, &constants.objects)?;
        let class =
            DEFINE.object(env, args![body.pool.class.mirror, is_shown(body), bytes, env.string(CONSTANT)?, objects])?;
        let method = env.member(class, request.method, DESCRIPTOR, request.method != "<init>")?;
        Ok(Some(Defined {
            class: Weak(env.weak(class)),
            method,
            layout: continuation.layout,
            unlinked: constants.unlinked,
        }))
    }

    /// Leaves the frame at the exit, and gives the exception that led there, or null.
    fn run_continuation(&mut self, Defined { class, method, layout, .. }: &Defined) -> Java<Value> {
        let env = self.env;
        let mut numbers = vec![0; layout.numbers];
        let mut objects = vec![Object::NULL; layout.objects];
        let frame = self.top();
        for variable in layout.entry.variables() {
            let value = match variable {
                Variable::Local(index, _) => &frame.locals[index],
                Variable::Stack(index, _) => &frame.stack[index],
            };
            match variable.kind() {
                Kind::Ref => objects[layout.variables[&variable]] = value.object(),
                _ => numbers[layout.variables[&variable]] = value.bits(),
            }
        }
        let arrays =
            [self.own(env.array_of(JavaType::Long, &numbers)?), self.own(env.objects(OBJECT.get(env)?, &objects)?)];
        let this = self.own(if method.is_static() { Object::NULL } else { env.allocate(class.0)? });
        let receiver =
            if method.is_static() { Receiver::Static(class.0) } else { Receiver::Exact(this.object(), class.0) };

        let frame = self.frames.pop().expect("a method is running");
        let outcome = self.call_from_frames(receiver, method, &arrays);
        self.stand_ins += usize::from(is_shown(&frame.body));
        self.frames.push(frame);
        outcome?;
        self.take_back(layout, &arrays)
    }

    fn take_back(&mut self, layout: &Layout, [numbers, objects]: &[Value; 2]) -> Java<Value> {
        let env = self.env;
        let number = |index: usize| env.element(numbers.object(), index as i32, JavaType::Long).map(JavaValue::bits);
        let value = |this: &Self, variable: Variable| match (variable.kind(), layout.variables[&variable]) {
            (Kind::Ref, index) => env.object_at(objects.object(), index as i32).map(|object| this.own(object)),
            (kind, index) => number(index).map(|bits| Value::Bits(kind, kind.normalize(bits))),
        };
        let bci = number(EXIT)? as u32;
        let state = &layout.exits[&bci];
        let mut locals = Vec::new();
        for (index, kind) in state.locals.iter().enumerate() {
            locals.push(kind.map_or(Ok(Value::Dead), |kind| value(self, Variable::Local(index, kind)))?);
        }
        let mut stack: Vec<Value> = Vec::new();
        for (index, slot) in state.stack.iter().enumerate() {
            let first_copy = state.stack.iter().position(|other| other == slot).filter(|&first| first < index);
            stack.push(match (*slot, first_copy) {
                (Slot::Value(kind), _) => value(self, Variable::Stack(index, kind))?,
                (Slot::Padding, _) => Value::Dead,
                (Slot::Unmade(_), Some(first)) => stack[first].clone(),
                (Slot::Unmade(new), None) => self.make_late(new)?,
            });
        }
        self.monitors += state.monitors.len();
        let frame = self.top();
        frame.bci = bci;
        frame.locals = locals;
        frame.stack = stack;
        Ok(self.own(env.object_at(objects.object(), EXIT as i32)?))
    }

    /// The object of the `new` at this bytecode.
    fn make_late(&mut self, bci: u32) -> Java<Value> {
        let Instruction::New(index) = *self.top().code.at(bci) else { unreachable!("only `new` makes such a slot") };
        let class = self.class(index)?;
        Ok(self.own(self.env.allocate(class.mirror)?))
    }
}

fn state_of(frame: &Activation) -> State {
    let local = |(index, value): (usize, &Value)| value.kind().filter(|_| frame.code.is_live(frame.bci, index));
    State {
        locals: frame.locals.iter().enumerate().map(local).collect(),
        stack: frame.stack.iter().map(|value| value.kind().map_or(Slot::Padding, Slot::Value)).collect(),
        monitors: Vec::new(),
    }
}
