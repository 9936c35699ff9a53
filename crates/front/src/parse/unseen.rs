//! The program's code that an element may run and that is not in its kernel: what lies behind a place at which it
//! gives up, handlers, paths that throw, and all that those call. [`super::waiting`] must know that none of it waits
//! for other elements or looks at their counters, so its bytecode is read for that alone.

use super::Parser;
use rustc_hash::FxHashSet;
use sunda_bytecode::{Code, Constant, Instruction, Invoke};
use sunda_ir::MethodId;

/// No more methods are read.
const MAX_METHODS: usize = 200;

/// Whether the JDK's classes of this name neither wait nor run functions of the program's. The first that fits counts.
const IS_QUIET: [(&str, bool); 17] = [
    ("java/lang/Thread", false),
    ("java/lang/Runnable", false),
    ("java/lang/invoke/", false),
    ("java/lang/reflect/", false),
    ("java/lang/", true),
    ("java/util/concurrent/Concurrent", true),
    ("java/util/concurrent/ThreadLocalRandom", true),
    ("java/util/concurrent/", false),
    ("java/util/function/", false),
    ("java/util/", true),
    ("java/io/", true),
    ("java/nio/", true),
    ("java/math/", true),
    ("java/text/", true),
    ("java/time/", true),
    ("java/awt/", true),
    ("[", true),
];

/// The most that the code may do. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unseen {
    Quiet,
    /// It adds one to an atomic, and does not look at the result.
    Increments,
    /// It calls a method that cannot be read yet, or one that may be overridden.
    CallsUnknown,
    Synchronizes,
}

impl Parser<'_> {
    pub(super) fn unseen_code(&mut self) -> Unseen {
        // Each with whether the parts that the kernel has are left out.
        let mut work = Vec::from_iter(self.inlined.iter().map(|&method| (method, true)));
        work.sort_unstable();
        let mut called = FxHashSet::default();
        let mut most = Unseen::Quiet;
        while let Some((method, is_inlined)) = work.pop() {
            let info = self.vm.method(method);
            if self.vm.class(info.holder).is_jdk {
                continue;
            }
            let Ok(code) = info.code else { return Unseen::Synchronizes };
            for (bci, _) in &code.instructions {
                if is_inlined && self.parsed.contains(&(method, *bci)) {
                    continue;
                }
                match self.look_at(method, &code, *bci) {
                    Ok(unseen) => most = most.max(unseen),
                    Err(_) if called.len() >= MAX_METHODS => most = most.max(Unseen::CallsUnknown),
                    Err(callee) => work.extend(called.insert(callee).then_some((callee, false))),
                }
            }
        }
        most
    }

    /// What one instruction may do, or else the method of the program's that it calls.
    fn look_at(&mut self, method: MethodId, code: &Code, bci: u32) -> Result<Unseen, MethodId> {
        let pool = self.vm.method(method).pool;
        Ok(match *code.at(bci) {
            Instruction::MonitorEnter => Unseen::Synchronizes,
            Instruction::GetField { index, is_static } => match self.vm.resolve_field(method, index, is_static) {
                Some(field) if field.is_volatile => Unseen::Synchronizes,
                _ => Unseen::Quiet,
            },
            Instruction::InvokeDynamic(index) => {
                let bootstrap = self.vm.bootstrap(method, index).first().map(|&handle| pool.get(handle));
                let name = match bootstrap {
                    Some(&Constant::MethodHandle { member, .. }) => {
                        pool.member(member).map_or("", |member| member.name)
                    }
                    _ => "",
                };
                if name.starts_with("makeConcat") { Unseen::Quiet } else { Unseen::CallsUnknown }
            }
            Instruction::Invoke(invoke, index) => {
                let Ok(named) = pool.member(index) else { return Ok(Unseen::CallsUnknown) };
                let class = pool.class_name(named.class).unwrap_or_default();
                if class.starts_with('[') || class.starts_with("java/") {
                    return Ok(call_of_jdk(
                        class,
                        named.name,
                        named.descriptor.ends_with('V') || is_dropped(code, bci),
                    ));
                }
                let Some(callee) = self.vm.resolve_method(method, index, invoke) else {
                    return Ok(Unseen::CallsUnknown);
                };
                let info = self.vm.method(callee);
                let holder = self.vm.class(info.holder);
                if holder.is_jdk {
                    call_of_jdk(&holder.name, &info.name, false)
                } else if matches!(invoke, Invoke::Static | Invoke::Special) || info.is_final {
                    return Err(callee);
                } else {
                    Unseen::CallsUnknown
                }
            }
            _ => Unseen::Quiet,
        })
    }
}

/// Whether the result of the call at `bci` is dropped at once.
pub(super) fn is_dropped(code: &Code, bci: u32) -> bool {
    matches!(code.at(code.after(bci)), Instruction::Shuffle { push: [], .. })
}

fn call_of_jdk(class: &str, name: &str, is_result_dropped: bool) -> Unseen {
    let is_quiet = IS_QUIET.iter().find(|(prefix, _)| class.starts_with(prefix)).is_some_and(|(_, is_quiet)| *is_quiet);
    let increments = matches!(name, "increment" | "incrementAndGet" | "getAndIncrement");
    if is_quiet && name != "wait" {
        Unseen::Quiet
    } else if increments && is_result_dropped && class.starts_with("java/util/concurrent/atomic/") {
        Unseen::Increments
    } else {
        Unseen::Synchronizes
    }
}
