//! Calls. Every call becomes an intrinsic, joins a recursion's loop, is inlined, or gives up.

use super::merge::Path;
use super::recursion::Recursive;
use super::stack::slot_count;
use super::{Ended, Parsed, Parser};
use crate::library::{self, Call, Meaning, Outcome, Trait};
use crate::{Emission, MethodInfo};
use sunda_bytecode::{Code, Invoke, Signature};
use sunda_ir::{ClassId, MethodId, Scope, Slot, Value};
use sunda_reason::Construct;

const MAX_DEPTH: usize = 64;
/// How often one method may be on the stack of inlined frames, before it counts as recursive.
const MAX_RECURSION: usize = 4;
/// The instructions and blocks after which no call is inlined.
const MAX_SIZE: usize = 40_000;
/// The same for bytecodes, which may leave no instruction behind.
const MAX_BYTECODES: usize = 300_000;
/// Loops and virtual objects make a function grow without calls. The compiler has no room for one of this size.
const REFUSED_SIZE: usize = 3 * MAX_SIZE;

impl Parser<'_> {
    pub(super) fn invoke(&mut self, invoke: Invoke, index: u16) -> Parsed {
        let Some(method) = self.vm.resolve_method(self.scope().method, index, invoke) else {
            return self.give_up(Construct::MethodNotLoaded);
        };
        // The call's own descriptor counts: that of a signature-polymorphic method differs.
        let pool = self.method().pool;
        let signature = pool.member(index).and_then(|member| Signature::parse(member.descriptor));
        let slots = signature.expect("the VM has resolved this method").slots();
        let info = self.vm.method(method);
        if invoke == Invoke::Static {
            self.require_initialized(info.holder)?;
            return self.call(Call { method, slots, receiver: None });
        }
        // An intrinsic of `Object` depends on the class of its receiver, even if the method is final.
        let needs_class =
            self.holder_has(method, Trait::Root) && matches!(self.meaning(method), Some(Meaning::Intrinsic(_)));
        if invoke == Invoke::Special || (invoke == Invoke::Virtual && info.is_final && !needs_class) {
            let receiver = self.checked_reference(slots)?;
            return self.call(Call { method, slots, receiver: Some(receiver) });
        }
        self.with_non_null(slots, &|this| {
            let receiver = this.checked_reference(slots)?;
            this.by_class(receiver, &|_| true, &|this, receiver, class| this.call_on(class, method, slots, receiver))
        })
    }

    /// A virtual call whose receiver has exactly this class.
    fn call_on(&mut self, class: ClassId, method: MethodId, slots: usize, receiver: Slot) -> Parsed {
        if self.is_last_sink(class) && self.passes_element_on(method, receiver) {
            return self.accept(slots);
        }
        match self.vm.select(class, method) {
            Some(method) => self.call(Call { method, slots, receiver: Some(receiver) }),
            None => self.give_up(Construct::MissingMethod),
        }
    }

    /// Whether the stream's own last sink is getting a value. Under a frame of the program's, a sink belongs to a stream
    /// inside the element, unless a `flatMap` or a `mapMulti` has handed it there.
    fn passes_element_on(&mut self, callee: MethodId, receiver: Slot) -> bool {
        if &*self.vm.method(callee).name != library::SINK_METHOD {
            false
        } else if self.emission() == Emission::Once {
            self.frame_methods().into_iter().all(|method| self.holder_has(method, Trait::Stream))
        } else {
            matches!(receiver, Slot::Value(_))
        }
    }

    /// Calls exactly the method that `call` names.
    pub(super) fn call(&mut self, call: Call) -> Parsed {
        if let Some(Meaning::Intrinsic(intrinsic)) = self.meaning(call.method)
            && intrinsic(self, call)? == Outcome::Replaced
        {
            return Ok(());
        }
        if let Some(position) = self.recursive.iter().position(|known| known.method == call.method) {
            self.require_own_frames()?;
            return self.call_recursive(position, call.receiver);
        }
        let info = self.vm.method(call.method);
        match self.inlinable(call, &info) {
            Ok(code) => self.inline(call, code),
            Err(why) => {
                self.may_wait |= info.may_wait();
                self.give_up(why)
            }
        }
    }

    fn inline(&mut self, call: Call, code: &Code) -> Parsed {
        if self.is_programs_loop(call.method, code) {
            self.require_own_frames()?;
        }
        let before = Path { block: self.block, state: self.state.clone() };
        let length = self.func[self.block].insts.len();
        let rollback_barriers = self.rollback_barriers;
        let first_site = self.sites.len();
        let args = self.pop_args(call.all_slots(), call.receiver);
        self.drop_dead_locals();
        self.enter(call.method, code, args);
        let inlined = self.run_frame();
        match (&inlined, self.exit_to_blame(first_site)) {
            // No path gets through the callee, so the JVM may as well run all of it, at full speed. It must not,
            // though, if the element can go back into a loop there, or the interpreter is to see a class.
            (Err(Ended), Some(site)) if self.rollback_barriers == rollback_barriers => {
                self.func[before.block].insts.truncate(length);
                self.switch_to(before);
                self.give_up_for(site)
            }
            _ => inlined,
        }
    }

    pub(super) fn pop_args(&mut self, slots: usize, receiver: Option<Slot>) -> Vec<Slot> {
        let mut args = self.pop_slots(slots);
        if let Some(refined) = receiver {
            args[0] = refined;
        }
        args
    }

    fn inlinable<'m>(&mut self, call: Call, info: &'m MethodInfo) -> Result<&'m Code, Construct> {
        let method = call.method;
        let repeats = self.frames().filter(|&(outer, _)| outer == method).count();
        let is_known_recursive = self.findings.recursive.iter().any(|known| known.method == method);
        let recurses = is_known_recursive || (repeats >= MAX_RECURSION && !self.holder_has(method, Trait::Stream));
        if recurses && self.pinned.is_some() {
            Err(Construct::RecordMethod)
        } else if recurses {
            if !is_known_recursive {
                self.findings.recursive.push(Recursive { method, slots: call.all_slots() });
            }
            // The next pass makes a loop of it.
            self.invalidate(Construct::RecursiveMethods);
            Err(Construct::RecursiveMethods)
        } else if self.state.scopes.len() >= MAX_DEPTH {
            Err(Construct::CallDepth { method: self.method_name(method) })
        } else if self.func.insts.len() + self.func.blocks.len() >= MAX_SIZE || self.bytecodes >= MAX_BYTECODES {
            Err(Construct::InliningLimit { method: self.method_name(method) })
        } else {
            info.code.as_deref().map_err(Construct::clone)
        }
    }

    /// Counts one more bytecode, and refuses the whole function if it has grown too large.
    pub(super) fn count_bytecode(&mut self) -> Parsed {
        self.bytecodes += 1;
        self.findings.bytecodes += 1;
        let is_too_much = self.request.is_some_and(|request| self.findings.bytecodes > request.max_bytecodes);
        if (is_too_much || self.func.insts.len() >= REFUSED_SIZE) && !self.findings.is_refused {
            self.refuse(Construct::KernelSize);
        }
        if self.findings.is_refused { Err(Ended) } else { Ok(()) }
    }

    fn is_programs_loop(&mut self, method: MethodId, code: &Code) -> bool {
        let holder = self.vm.method(method).holder;
        !self.vm.class(holder).is_jdk && code.has_loops()
    }

    /// Pushes a frame, whose first locals are the arguments.
    pub(super) fn enter(&mut self, method: MethodId, code: &Code, mut locals: Vec<Slot>) {
        if self.is_programs_loop(method, code) {
            self.program_loops += 1;
            self.rollback_barriers += 1;
        }
        self.inlined.insert(method);
        locals.resize(code.max_locals.into(), Slot::Dead);
        self.state.scopes.push(Scope { method, bci: 0, locals, stack: Vec::new() });
    }

    /// Parses the outermost method.
    pub(super) fn run_root(&mut self, method: MethodId, args: &[Value]) -> Parsed {
        let code = self.vm.method(method).code.map_err(|_| Ended)?;
        let slots =
            |&value: &Value| [Slot::Value(value), Slot::Dead].into_iter().take(slot_count(self.func.kind(value)));
        self.enter(method, &code, args.iter().flat_map(slots).collect());
        self.run_frame()
    }
}
