//! The program's code that an element may run and that is not in its kernel: what lies behind a place at which it
//! gives up, handlers, paths that throw, and all that those call. [`super::waiting`] must know that none of it waits
//! for other elements or looks at their counters, so its bytecode is read for that alone.
//!
//! The answer errs towards the worse. Every bytecode of the program's inlined methods counts unless the parser has got
//! through it, whether or not it can be reached. A call is followed only if it has one possible target, and is unknown
//! otherwise. The JDK's code is not read: it is quiet only where the library says so.

use super::Parser;
use crate::library::{self, Bootstrap, Meaning};
use rustc_hash::FxHashSet;
use sunda_bytecode::{Code, Instruction, Invoke};
use sunda_ir::{Cause, MethodId};

/// No more methods are read.
const MAX_METHODS: usize = 200;

/// The most that the code may do. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Behavior {
    Quiet,
    /// It adds one to an atomic, and does not look at the result.
    Increments,
    /// It calls a method that cannot be read yet, or one that may be overridden.
    CallsUnknown,
    Synchronizes,
}

/// What one instruction amounts to.
enum Step {
    Does(Behavior),
    /// Whatever this method of the program's does.
    Calls(MethodId),
}

impl Parser<'_> {
    /// At the end of a pass. A path that was left out may wait, as one that was parsed may.
    pub(super) fn check_untaken_paths(&mut self) {
        if !self.may_wait && self.sites.iter().any(|site| site.cause == Cause::Untaken) {
            self.may_wait = self.uncompiled_behavior() >= Behavior::CallsUnknown;
        }
    }

    pub(super) fn uncompiled_behavior(&mut self) -> Behavior {
        // Each with whether the parts that the kernel has are left out.
        let mut work = Vec::from_iter(self.inlined.iter().map(|&method| (method, true)));
        work.sort_unstable();
        let mut called = FxHashSet::default();
        let mut most = Behavior::Quiet;
        while let Some((method, is_inlined)) = work.pop() {
            let info = self.vm.method(method);
            if self.vm.class(info.holder).is_jdk {
                continue;
            }
            let Ok(code) = info.code else { return Behavior::Synchronizes };
            for (bci, _) in &code.instructions {
                if is_inlined && self.parsed.contains(&(method, *bci)) {
                    continue;
                }
                match self.look_at(method, &code, *bci) {
                    Step::Does(behavior) => most = most.max(behavior),
                    Step::Calls(_) if called.len() >= MAX_METHODS => most = most.max(Behavior::CallsUnknown),
                    Step::Calls(callee) => {
                        if called.insert(callee) {
                            work.push((callee, false));
                        }
                    }
                }
            }
        }
        most
    }

    fn look_at(&mut self, method: MethodId, code: &Code, bci: u32) -> Step {
        Step::Does(match *code.at(bci) {
            Instruction::MonitorEnter => Behavior::Synchronizes,
            Instruction::GetField { index, is_static } => match self.vm.resolve_field(method, index, is_static) {
                Some(field) if field.is_volatile => Behavior::Synchronizes,
                _ => Behavior::Quiet,
            },
            Instruction::InvokeDynamic(index) => match self.bootstrap_of(method, index) {
                Some(Bootstrap::Concatenation) => Behavior::Quiet,
                _ => Behavior::CallsUnknown,
            },
            Instruction::Invoke(invoke, index) => {
                return self.look_at_call(method, invoke, index, code.drops_result(bci));
            }
            _ => Behavior::Quiet,
        })
    }

    fn look_at_call(&mut self, method: MethodId, invoke: Invoke, index: u16, drops_result: bool) -> Step {
        let unknown = Step::Does(Behavior::CallsUnknown);
        let pool = self.vm.method(method).pool;
        let Ok(named) = pool.member(index) else { return unknown };
        let class = pool.class_name(named.class).unwrap_or_default();
        // Such a class need not be loaded.
        if library::is_reserved(class) {
            let is_result_unused = drops_result || named.descriptor.ends_with('V');
            return Step::Does(call_of_jdk(class, named.name, named.descriptor, is_result_unused));
        }
        let Some(callee) = self.vm.resolve_method(method, index, invoke) else { return unknown };
        let info = self.vm.method(callee);
        let holder = self.vm.class(info.holder);
        if holder.is_jdk {
            Step::Does(call_of_jdk(&holder.name, &info.name, &info.descriptor, false))
        } else if matches!(invoke, Invoke::Static | Invoke::Special) || info.is_final {
            Step::Calls(callee)
        } else {
            unknown
        }
    }
}

fn call_of_jdk(class: &str, name: &str, descriptor: &str, is_result_unused: bool) -> Behavior {
    if library::is_quiet(class, name, descriptor) {
        Behavior::Quiet
    } else if is_result_unused && matches!(library::meaning(class, name, descriptor), Some(Meaning::Increment)) {
        Behavior::Increments
    } else {
        Behavior::Synchronizes
    }
}
