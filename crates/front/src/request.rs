//! What the front end is asked for, and what it gives.

use crate::Sample;
use sunda_ir::{Cause, ClassId, FrameState, Function, JavaType, Kind, MethodId, Output};
use sunda_kernel::Capabilities;
use sunda_reason::Construct;

#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// Consecutive ints or longs.
    Range(Kind),
    /// Consecutive elements of an array like this one.
    Array(JavaType, Sample),
}

/// A local or stack slot of an element that is in the interpreter.
#[derive(Clone, Copy, Debug)]
pub enum Resumed {
    Dead,
    Value(Kind, Option<Sample>),
    /// A value of which nothing more is known.
    Unseen(Kind),
}

#[derive(Clone, Debug)]
pub struct ResumedScope {
    pub method: MethodId,
    pub bci: u32,
    pub locals: Vec<Resumed>,
    pub stack: Vec<Resumed>,
}

#[derive(Clone, Debug)]
pub enum Entry {
    /// Each element of the source goes to `accept` of a sink like this one.
    Elements { source: Source, sink: Sample, accept: MethodId },
    /// One element goes on from these frames, outermost first.
    Resume(Vec<ResumedScope>),
    /// One element is a [slice](sunda_bytecode::HookedLoop::slice) of a plain loop. Its two counts are not among these
    /// locals, and the most iterations are the argument that follows them.
    Loop { method: MethodId, locals: Vec<Resumed> },
}

#[derive(Clone, Debug)]
pub struct Request {
    pub entry: Entry,
    /// The class of the last sink, whose `accept` becomes `emit`. There is none in a `forEach`.
    pub last_sink: Option<ClassId>,
    pub output: Output,
    pub emission: Emission,
    pub capabilities: Capabilities,
    /// Whether the last sink calls the program's code, as a collector's does. It runs behind the kernel.
    pub last_sink_runs_program: bool,
    /// If set, an element gives up before any visible effect, so that it need not have run at all.
    pub forbids_effects: Option<NoEffects>,
    /// Whether divisors and the bounds of short loops may be taken to stay as they are.
    pub may_guess: bool,
    /// Whether a hoisted guard has failed in an earlier kernel.
    pub doubts_guards: bool,
    /// The most bytecodes to parse, over all passes.
    pub max_bytecodes: usize,
}

/// How an element calls the last sink.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emission {
    /// At most once, as the last thing that it does.
    Once,
    /// Any number of times, as behind a `flatMap`. The output must be a reduction.
    Repeated,
    /// The same for a sink that only counts, so that each call emits the long 1.
    Ones,
}

/// Why elements may have no visible effect in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoEffects {
    /// The stream is a search, which may end before them.
    Search,
    /// What follows them, such as a `limit` or a `forEachOrdered`, runs behind the kernel.
    Ordered,
    /// There is no interpreter for this JVM, so an element that gives up must be run again from its start.
    NoInterpreter,
}

/// What a kernel takes. Nothing that differs from one process to the next is compiled into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The number of elements; always the first argument.
    Count,
    /// The first value of a range, or the first index of an array.
    First,
    Array,
    Sink,
    LastSink,
    /// An array for the objects that are emitted, with an element for each of the kernel's.
    Buffer,
    /// The string at an index of a method's constant pool.
    String(MethodId, u16),
    /// See [`crate::Lambda::Constant`].
    Lambda(u32),
    /// What `ThreadLocalRandom.current` gives.
    ThreadRandom,
    /// The `Class` object, which holds the static fields.
    Mirror(ClassId),
    /// What the header of an instance holds.
    ClassWord(ClassId),
    /// The n-th slot of a resumed element, counting the locals and then the stack of each scope.
    Resumed(u32),
    /// For a plain loop.
    CurrentThread,
    /// The value of one of [`Translation::flags`], and the object that holds it. Both are read before each launch.
    Flag(u32),
    FlagHolder(u32),
}

/// A volatile field that a plain loop reads in each iteration, as it does to see whether it has been cancelled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    pub start: Argument,
    /// The ids of the fields that lead from there to it, with its own last.
    pub fields: Vec<u32>,
}

/// The bytecode that a guard came from.
#[derive(Clone, Debug)]
pub struct Site {
    pub bytecode: (MethodId, u32),
    /// The program's bytecode that led there.
    pub shown: (MethodId, u32),
    pub cause: Cause,
    /// The method of the JDK that the program's bytecode calls, if the guard is inside it: `java.util.ArrayList.get`.
    pub through: Option<String>,
    /// What the code does there.
    pub what: Construct,
}

#[derive(Debug)]
pub struct Translation {
    pub func: Function,
    pub arguments: Vec<Argument>,
    /// By [`sunda_ir::Guard::site`].
    pub sites: Vec<Site>,
    pub continuations: Vec<Continuation>,
    pub flags: Vec<Flag>,
    /// Whether an element may give up in order to wait for another.
    pub may_wait: bool,
    /// Whether it calls functions that Java would call at another time, so that an element which gives up must start again.
    pub computes_keys: bool,
    /// If no element can get to its end, or no usual iteration of a plain loop, the number of the site that stops it.
    pub stopped_by: Option<u32>,
    /// The methods and bytecodes from which Java would call the last sink, innermost first.
    pub emitters: Vec<(MethodId, u32)>,
    /// Whether an int is worth a guess. If there were no samples, some would then give a better kernel.
    pub wants_samples: bool,
}

/// Frames that wait on a recursion's stack, at some depth.
///
/// A scope of [`MethodId::STACKED`] stands for all that wait. In place of a bytecode index it has the first of the
/// narrow scratch words that hold the number of each depth's continuation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Continuation {
    /// Each value in it is an index into the cells.
    pub state: FrameState,
    pub cells: Vec<Stacked>,
}

impl Continuation {
    /// The first locals of such a scope: how many wait, which case runs next, and the highest identity of their
    /// objects.
    pub const DEPTH: usize = 0;
    pub(crate) const NEXT: usize = 1;
    pub(crate) const HIGHEST_IDENTITY: usize = 2;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stacked {
    Constant(Kind, u64),
    /// In scratch memory, at this word plus the depth.
    Word(Kind, u32),
    /// In this local of the scope.
    Kept(usize),
}

#[derive(Debug)]
pub enum Refusal {
    /// No element could get through a kernel, because of this.
    AlwaysExits(Site),
    /// See [`Request::max_bytecodes`].
    TooMuchWork,
}
