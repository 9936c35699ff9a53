//! What the front end is asked for, and what it gives.

use crate::Sample;
use sunda_ir::{ClassId, Function, JavaType, Kind, MethodId, Output};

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
}

#[derive(Clone, Debug)]
pub struct Request {
    pub entry: Entry,
    /// The class of the last sink, whose `accept` becomes `emit`. There is none in a `forEach`.
    pub last_sink: Option<ClassId>,
    pub output: Output,
    /// Whether elements give up at a loop header when the VM asks for a safepoint.
    pub gives_way: bool,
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
    /// The `Class` object, which holds the static fields.
    Mirror(ClassId),
    /// What the header of an instance holds.
    ClassWord(ClassId),
    /// The n-th slot of a resumed element, counting the locals and then the stack of each scope.
    Resumed(u32),
}

/// The bytecode that a guard came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub method: MethodId,
    pub bci: u32,
    /// What the code does there, to follow its name in a sentence: "calls java.io.PrintStream.printf".
    pub what: String,
}

#[derive(Debug)]
pub struct Translation {
    pub func: Function,
    pub arguments: Vec<Argument>,
    /// By [`sunda_ir::Guard::site`].
    pub sites: Vec<Site>,
}

/// No element could get through a kernel, because of this.
#[derive(Debug)]
pub struct Refusal(pub Site);
