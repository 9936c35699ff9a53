//! Calls. Every call is inlined, becomes an operation, joins a recursion's loop, or gives up.

use super::merge::Path;
use super::stack::size;
use super::{Parsed, Parser};
use crate::MethodInfo;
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
const HOPELESS_SIZE: usize = 3 * MAX_SIZE;

pub(super) const STREAMS: &str = "java/util/stream/";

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
            return self.call(method, slots, None);
        }
        let needs_class = &*info.name == "getClass";
        if invoke == Invoke::Special || (invoke == Invoke::Virtual && info.is_final && !needs_class) {
            let receiver = self.checked_reference(slots)?;
            return self.call(method, slots, Some(receiver));
        }
        self.dereferenced(slots, &|this| {
            let receiver = this.checked_reference(slots)?;
            this.by_class(receiver, &|_| true, &|this, receiver, class| this.call_on(class, method, slots, receiver))
        })
    }

    fn call_on(&mut self, class: ClassId, method: MethodId, slots: usize, receiver: Slot) -> Parsed {
        let name = self.vm.method(method).name;
        // A sink that the element has made belongs to a stream inside it.
        if self.is_last_sink(class)
            && &*name == "accept"
            && self.frame_names().iter().all(|(class, _)| class.starts_with(STREAMS))
        {
            return self.accept(slots);
        }
        match self.vm.select(class, method) {
            Some(target) => self.call(target, slots, Some(receiver)),
            None => self.give_up(Construct::MissingMethod),
        }
    }

    /// Calls exactly `method`, whose parameters take `slots`. `receiver` is the one on the stack, refined.
    fn call(&mut self, method: MethodId, slots: usize, receiver: Option<Slot>) -> Parsed {
        let (info, all_slots) = (self.vm.method(method), slots + usize::from(receiver.is_some()));
        if let Some(parsed) = self.intrinsic(&info, slots, receiver) {
            return parsed;
        } else if let Some(position) = self.recursive.iter().position(|(known, _)| *known == method) {
            return self.call_recursive(position, receiver);
        }
        let code = match self.inlinable(method, &info, all_slots) {
            Ok(code) => code,
            Err(why) => {
                self.may_wait |= info.may_wait();
                return self.give_up(why);
            }
        };
        let before = Path { block: self.block, state: self.state.clone() };
        let (length, commitments) = (self.func[self.block].insts.len(), self.commitments);
        let args = self.pop_args(all_slots, receiver);
        self.drop_dead_locals();
        self.enter(method, code, args);
        match (self.run_frame(), self.gave_up) {
            // No path gets through the callee, so the JVM may as well run all of it, at full speed. It must not,
            // though, if the element can go back into a loop there, or the interpreter is to see a class.
            (Err(_), Some(site)) if self.commitments == commitments => {
                self.func[before.block].insts.truncate(length);
                self.take_up(before);
                self.give_up_for(site)
            }
            (inlined, _) => inlined,
        }
    }

    pub(super) fn pop_args(&mut self, slots: usize, receiver: Option<Slot>) -> Vec<Slot> {
        let mut args = self.pop_slots(slots);
        receiver.into_iter().for_each(|receiver| args[0] = receiver);
        args
    }

    fn inlinable<'m>(&mut self, method: MethodId, info: &'m MethodInfo, slots: usize) -> Result<&'m Code, Construct> {
        // One sink's method calls itself on the next, as often as there are such stages.
        let repeats = self.state.scopes.iter().filter(|scope| scope.method == method).count() >= MAX_RECURSION
            && !self.vm.class(info.holder).name.starts_with(STREAMS);
        let is_noted = self.hindsight.recursive.iter().any(|(known, _)| *known == method);
        if repeats || is_noted {
            self.hindsight.recursive.extend((!is_noted).then_some((method, slots)));
            self.hindsight.stale = Some(self.site_here(Construct::RecursiveMethods));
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
        if self.func.insts.len() >= HOPELESS_SIZE && !self.hindsight.is_hopeless {
            self.refuse(Construct::KernelSize);
        }
        if self.hindsight.is_hopeless { Err(super::Ended) } else { Ok(()) }
    }

    /// Refuses the whole function. Each path ends at its next bytecode.
    pub(super) fn refuse(&mut self, what: Construct) {
        (self.hindsight.stale, self.hindsight.is_hopeless) = (Some(self.site_here(what)), true);
    }

    pub(super) fn enter(&mut self, method: MethodId, code: &Code, mut locals: Vec<Slot>) {
        let holder = self.vm.method(method).holder;
        let has_user_loops = usize::from(!self.vm.class(holder).is_jdk && code.has_loops());
        (self.user_loops, self.commitments) = (self.user_loops + has_user_loops, self.commitments + has_user_loops);
        self.inlined.insert(method);
        locals.resize(code.max_locals.into(), Slot::Dead);
        self.state.scopes.push(Scope { method, bci: 0, locals, stack: Vec::new() });
    }

    /// Parses the outermost method.
    pub(super) fn run_root(&mut self, method: MethodId, args: &[Value]) -> Parsed {
        let code = self.vm.method(method).code.map_err(|_| super::Ended)?;
        let slots = |&value: &Value| [Slot::Value(value), Slot::Dead].into_iter().take(size(self.func.kind(value)));
        self.enter(method, &code, args.iter().flat_map(slots).collect());
        self.run_frame()
    }
}
