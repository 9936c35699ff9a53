//! Calls. Every call is inlined, becomes an operation, or gives up.

use super::classes::OTHER_CLASS;
use super::merge::Path;
use super::stack::{primitive, size};
use super::{Parsed, Parser};
use crate::MethodInfo;
use sunda_bytecode::{Code, Invoke, Signature};
use sunda_ir::{Cause, ClassId, MethodId, Op, Scope, Slot, Stamp, Value};

const MAX_DEPTH: usize = 40;
/// How often one method may be on the stack of inlined frames.
const MAX_RECURSION: usize = 4;
/// The instructions and blocks after which no call is inlined.
const MAX_SIZE: usize = 40_000;

const STREAMS: &str = "java/util/stream/";

impl Parser<'_> {
    pub(super) fn invoke(&mut self, invoke: Invoke, index: u16) -> Parsed {
        let Some(method) = self.vm.resolve_method(self.scope().method, index, invoke) else {
            return self.give_up(Cause::Unlinked, "calls a method of a class that is not loaded");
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
        let receiver = self.peek(slots);
        let is_direct = invoke == Invoke::Special || (invoke == Invoke::Virtual && info.is_final);
        if let Slot::Object(object) = receiver {
            let class = self.state.objects[object as usize].class;
            return if is_direct {
                self.call(method, slots, Some(receiver))
            } else {
                self.call_on(class, method, slots, receiver)
            };
        }
        let receiver = self.non_null(primitive(receiver), Cause::Null)?;
        if is_direct {
            return self.call(method, slots, Some(Slot::Value(receiver)));
        }
        let classes = self.guess_classes(receiver).classes;
        let word = self.class_of(receiver);
        self.dispatch(&classes, word, method, slots, receiver)
    }

    /// Tests the receiver's class against each of `classes`; the last test is a guard.
    fn dispatch(
        &mut self,
        classes: &[ClassId],
        word: Value,
        method: MethodId,
        slots: usize,
        receiver: Value,
    ) -> Parsed {
        let Some((&class, others)) = classes.split_first() else { return self.give_up(Cause::Class, OTHER_CLASS) };
        let is_class = self.is_class(word, class);
        let call = |parser: &mut Self, check| {
            let receiver = parser.refine(receiver, check, Stamp::exactly(class));
            parser.call_on(class, method, slots, Slot::Value(receiver))
        };
        if others.is_empty() {
            let guard = self.guard(is_class, Cause::Class, OTHER_CLASS)?;
            return call(self, guard);
        }
        self.either(is_class, &call, &|parser, _| parser.dispatch(others, word, method, slots, receiver))
    }

    fn call_on(&mut self, class: ClassId, method: MethodId, slots: usize, receiver: Slot) -> Parsed {
        if Some(class) == self.last_sink {
            let Slot::Value(value) = self.peek(slots - 1) else {
                return self.give_up(Cause::Unsupported, "passes a new object down the stream");
            };
            self.build(Op::Emit, &[value]);
            self.pop_slots(slots + 1);
            return Ok(());
        }
        match self.vm.select(class, method) {
            Some(target) => self.call(target, slots, Some(receiver)),
            None => self.give_up(Cause::Throw, "calls a method that its receiver lacks"),
        }
    }

    /// Calls exactly `method`, whose parameters take `slots`. `receiver` is the one on the stack, refined.
    fn call(&mut self, method: MethodId, slots: usize, receiver: Option<Slot>) -> Parsed {
        let info = self.vm.method(method);
        if self.intrinsic(&info)? {
            return Ok(());
        }
        let name = format!("{}.{}", self.class_name(info.holder), info.name);
        let code = match self.inlinable(method, &info) {
            Ok(code) => code,
            Err(why) => return self.give_up(Cause::Unsupported, &format!("calls {name}, and {why}")),
        };
        let before = Path { block: self.block, state: self.state.clone() };
        let (length, user_loops) = (self.func[self.block].insts.len(), self.user_loops);
        let mut args = self.pop_slots(slots + usize::from(receiver.is_some()));
        receiver.into_iter().for_each(|receiver| args[0] = receiver);
        self.drop_dead_locals();
        let inlined = self.inline(method, code, args);
        match (&inlined, self.gave_up) {
            // No path gets through the callee, so the JVM may as well run all of it, at full speed. It must not,
            // though, if the element can go back into a loop there, or the interpreter is to see a class.
            (Err(_), Some((cause, site))) if self.user_loops == user_loops && cause != Cause::Class => {
                self.func[before.block].insts.truncate(length);
                self.take_up(before);
                let (caller, callee) = (self.method().holder, self.sites[site as usize].method);
                let callee = self.vm.method(callee).holder;
                if self.vm.class(callee).is_jdk && !self.vm.class(caller).is_jdk && cause != Cause::Unlinked {
                    return self.give_up(cause, &format!("calls {name}"));
                }
                self.give_up_for(cause, site)
            }
            _ => inlined,
        }
    }

    fn inlinable<'m>(&mut self, method: MethodId, info: &'m MethodInfo) -> Result<&'m Code, &'m str> {
        let caller = self.method().holder;
        if self.vm.class(info.holder).name.starts_with(STREAMS) && !self.vm.class(caller).name.starts_with(STREAMS) {
            Err("that is a stream inside a stream")
        } else if self.state.scopes.iter().filter(|scope| scope.method == method).count() >= MAX_RECURSION {
            Err("that is a recursive call")
        } else if self.state.scopes.len() >= MAX_DEPTH {
            Err("calls are nested too deeply there")
        } else if self.func.insts.len() + self.func.blocks.len() >= MAX_SIZE {
            Err("the kernel is too large by then")
        } else {
            info.code.as_deref().map_err(|why| &**why)
        }
    }

    fn inline(&mut self, method: MethodId, code: &Code, mut locals: Vec<Slot>) -> Parsed {
        let holder = self.vm.method(method).holder;
        self.user_loops += usize::from(!self.vm.class(holder).is_jdk && code.has_loops());
        locals.resize(code.max_locals.into(), Slot::Dead);
        self.state.scopes.push(Scope { method, bci: 0, locals, stack: Vec::new() });
        self.run_frame()
    }

    /// Parses the outermost method.
    pub(super) fn run_root(&mut self, method: MethodId, args: &[Value]) -> Parsed {
        let code = self.vm.method(method).code.map_err(|_| super::Ended)?;
        let slots = |&value: &Value| [Slot::Value(value), Slot::Dead].into_iter().take(size(self.func.kind(value)));
        self.inline(method, &code, args.iter().flat_map(slots).collect())
    }
}
