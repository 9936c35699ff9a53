//! Where the parser is, in the terms of the program's author: what the JDK's code does is told at the line from which
//! the program calls it.

use super::Parser;
use crate::Site;
use sunda_ir::{Bytecode, Cause, ClassId, MethodId};
use sunda_reason::Construct;

/// Who wrote a method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Program,
    Jdk,
    /// The JVM, as it does a lambda's class.
    Generated,
}

/// What the failure of a guard means to the passes, and to the agent that learns from it.
fn cause_of(construct: &Construct) -> Cause {
    use Construct::*;
    match construct {
        NullPointer => Cause::Null,
        IndexOutOfBounds => Cause::Bounds,
        DivisionByZero => Cause::Zero,
        NegativeArraySize | ClassCast | ArrayStore | MissingMethod | SegmentAccess | ClosedArena | Throw | HeapFull => {
            Cause::Throw
        }
        UnexpectedClass | UnexpectedNull => Cause::Class,
        ClassNotLoaded | MethodNotLoaded | FieldNotLoaded | ClassNotInitialized { .. } | LambdaNotLinked => {
            Cause::Unlinked
        }
        ChangedNumber => Cause::Guess,
        UntakenPath => Cause::Untaken,
        LongArray { .. } | GpuLongArray { .. } => Cause::Unusual,
        GpuSafepoint => Cause::Safepoint,
        LoopEnd => Cause::Leaves,
        LoopPause => Cause::Pause,
        _ => Cause::Unsupported,
    }
}

impl Parser<'_> {
    pub(super) fn author(&mut self, method: MethodId) -> Author {
        *self.authors.entry(method).or_insert_with(|| {
            let holder = self.vm.method(method).holder;
            match self.vm.class(holder) {
                class if class.is_hidden => Author::Generated,
                class if class.is_jdk => Author::Jdk,
                _ => Author::Program,
            }
        })
    }

    /// The position among the scopes of the innermost frame that the program's author wrote.
    fn program_frame(&mut self) -> Option<usize> {
        (0..self.state.scopes.len()).rev().find(|&position| {
            let method = self.state.scopes[position].method;
            method != MethodId::STACKED && self.author(method) == Author::Program
        })
    }

    /// The innermost bytecode of the program's own, or else the innermost of all. There is none outside all frames.
    pub(super) fn program_bytecode(&mut self) -> Option<Bytecode> {
        let (method, bci) = match self.program_frame() {
            Some(position) => (self.state.scopes[position].method, self.state.scopes[position].bci),
            None => self.frames().next()?,
        };
        Some(Bytecode { method, bci })
    }

    /// The method of the JDK that the program's innermost frame is calling.
    fn jdk_callee(&mut self) -> Option<MethodId> {
        let inside = self.program_frame()? + 1..self.state.scopes.len();
        let callees: Vec<MethodId> = self.state.scopes[inside].iter().map(|scope| scope.method).collect();
        callees.into_iter().find(|&method| method != MethodId::STACKED && self.author(method) == Author::Jdk)
    }

    pub(super) fn class_name(&mut self, class: ClassId) -> String {
        self.vm.class(class).name.replace('/', ".")
    }

    /// Such as `java.util.ArrayList.get`.
    pub(crate) fn method_name(&mut self, method: MethodId) -> String {
        let info = self.vm.method(method);
        format!("{}.{}", self.class_name(info.holder), info.name)
    }

    pub(crate) fn site_here(&mut self, what: Construct) -> Site {
        let bytecode = self.frames().next().expect("a method is being parsed");
        let shown = self.program_bytecode().map_or(bytecode, |shown| (shown.method, shown.bci));
        let through = self.jdk_callee().map(|callee| self.method_name(callee));
        Site { bytecode, shown, cause: cause_of(&what), through, what }
    }
}
