//! Methods of the JDK that are native, or have a better form than their bytecode.

use super::calls::STREAMS;
use super::objects::reachable;
use super::stack::primitive;
use super::{Parsed, Parser};
use crate::{Argument, MathSupport, MethodInfo};
use sunda_bytecode::Signature;
use sunda_ir::{BinaryOp, ClassId, Kind, MathFn, Op, Slot, Stamp, UnaryOp, Value};
use sunda_reason::Construct;

const THREAD_RANDOM: &str = "java/util/concurrent/ThreadLocalRandom";

/// `first` is the kind of the first parameter.
fn operation(class: &str, name: &str, first: Kind) -> Option<Op> {
    use UnaryOp::{Abs, BitCount, Ceil, Floor, LeadingZeros, Reverse, ReverseBytes, Rint, Sqrt, TrailingZeros};
    Some(match (class.strip_prefix("java/lang/")?, name) {
        ("Math" | "StrictMath", "abs") => Op::Unary(Abs),
        ("Math" | "StrictMath", "sqrt") => Op::Unary(Sqrt),
        ("Math" | "StrictMath", "floor") => Op::Unary(Floor),
        ("Math" | "StrictMath", "ceil") => Op::Unary(Ceil),
        ("Math" | "StrictMath", "rint") => Op::Unary(Rint),
        ("Math" | "StrictMath", "min") => Op::Binary(BinaryOp::Min),
        ("Math" | "StrictMath", "max") => Op::Binary(BinaryOp::Max),
        ("Math" | "StrictMath", "fma") => Op::Fma,
        ("Math" | "StrictMath", "multiplyHigh") => Op::Binary(BinaryOp::MulHigh),
        ("Integer" | "Long", "bitCount") => Op::Unary(BitCount),
        ("Integer" | "Long", "numberOfLeadingZeros") => Op::Unary(LeadingZeros),
        ("Integer" | "Long", "numberOfTrailingZeros") => Op::Unary(TrailingZeros),
        ("Integer" | "Long", "reverse") => Op::Unary(Reverse),
        ("Integer" | "Long", "reverseBytes") => Op::Unary(ReverseBytes),
        ("Float", "floatToRawIntBits") => Op::Bitcast(Kind::I32),
        ("Float", "intBitsToFloat") => Op::Bitcast(Kind::F32),
        ("Double", "doubleToRawLongBits") => Op::Bitcast(Kind::I64),
        ("Double", "longBitsToDouble") => Op::Bitcast(Kind::F64),
        _ if first == Kind::F64 => Op::Math(MathFn::of_method(class, name)?),
        _ => return None,
    })
}

impl Parser<'_> {
    /// `None` if the call is to be inlined. Its parameters take `slots`, and `receiver` is the one on the stack, refined.
    pub(super) fn intrinsic(&mut self, method: &MethodInfo, slots: usize, receiver: Option<Slot>) -> Option<Parsed> {
        let class = Some(self.vm.class(method.holder)).filter(|class| class.is_jdk)?.name;
        let value = match (&*class, &*method.name) {
            ("java/lang/System", "arraycopy") => return Some(self.array_copy()),
            ("java/lang/Object", "clone") => {
                let class = self.exact_class(receiver?).filter(|&class| self.vm.class(class).element.is_some())?;
                return Some(self.clone_array(receiver?, class));
            }
            ("java/lang/ref/Reference", "reachabilityFence") => {
                self.keep_alive();
                return Some(Ok(()));
            }
            ("java/lang/Float", "float16ToFloat") if self.vm.has_hardware_halves() => {
                Ok(self.widen_half(primitive(self.peek(0))))
            }
            ("java/lang/Float", "floatToFloat16") if self.vm.has_hardware_halves() => {
                Ok(self.narrow_to_half(primitive(self.peek(0))))
            }
            ("jdk/internal/misc/Unsafe" | "java/lang/invoke/VarHandle", name) => return self.atomic_call(name, slots),
            ("java/util/concurrent/atomic/LongAdder", "add") => return Some(self.add_to_adder(method.holder)),
            ("jdk/internal/misc/ScopedMemoryAccess", _) => return self.scoped_access(method),
            ("jdk/internal/foreign/AbstractMemorySegmentImpl", _) => return self.segment_access(method, receiver?),
            ("java/lang/Object", "getClass") => {
                let class = self.exact_class(receiver?)?;
                Ok(self.argument(Argument::Mirror(class), Stamp::NON_NULL))
            }
            (THREAD_RANDOM, "current") => Ok(self.argument(Argument::ThreadRandom, Stamp::exactly(method.holder))),
            (THREAD_RANDOM, "nextSeed") => self.random_seed(),
            ("java/lang/Math" | "java/lang/StrictMath", "random") => self.random_double(),
            ("java/util/stream/AbstractPipeline", "isParallel") if self.ignores_split() => {
                self.sequential_stream = Some(self.site_here(Construct::NestedStreamWaits));
                Ok(self.int(0))
            }
            _ => return self.arithmetic_call(&class, method),
        };
        Some(value.map(|value| self.replace_top(slots + usize::from(receiver.is_some()), Slot::Value(value))))
    }

    /// `reachabilityFence`. A virtual object keeps alive what it refers to.
    fn keep_alive(&mut self) {
        let kept = self.pop_slots(1);
        let caller = self.method().holder;
        // A GPU's launch holds all its objects, and an access to a buffer holds the owner of its memory.
        if !self.capabilities().on_java_thread || self.vm.class(caller).name.starts_with("java/nio/") {
            return;
        }
        let fields = reachable(&self.state, &kept, &[]).into_iter().flat_map(|index| self.object(index).fields.clone());
        for slot in Vec::from_iter(fields.chain(kept.iter().copied())) {
            if let Slot::Value(value) = slot
                && self.func.kind(value) == Kind::Ref
                && self.func.as_constant(value).is_none()
            {
                self.build(Op::KeepAlive, &[value]);
            }
        }
    }

    fn exact_class(&self, slot: Slot) -> Option<ClassId> {
        match slot {
            Slot::Object(index) => Some(self.object(index).class),
            _ => self.func[primitive(slot)].stamp.exact_class(),
        }
    }

    /// Whether a stream inside the element is in a terminal operation that gives the same result on one thread.
    fn ignores_split(&mut self) -> bool {
        if self.hindsight.inner_elements_may_wait {
            return false;
        }
        let frames = self.frame_names();
        let terminal = frames.iter().take_while(|(class, _)| class.starts_with(STREAMS)).last();
        terminal.is_some_and(|(class, name)| match &**name {
            "forEach" | "count" | "toArray" | "anyMatch" | "allMatch" | "noneMatch" => true,
            "sum" | "min" | "max" => class.ends_with("/IntPipeline") || class.ends_with("/LongPipeline"),
            _ => false,
        })
    }

    fn arithmetic_call(&mut self, class: &str, method: &MethodInfo) -> Option<Parsed> {
        let Signature { params, result } = Signature::parse(&method.descriptor).ok()?;
        let (op, result) = (operation(class, &method.name, params.first()?.kind())?, result?);
        if let Op::Math(function) = op {
            match self.vm.math(function) {
                MathSupport::Routine => {}
                MathSupport::Bytecode => return None,
                MathSupport::Unknown => {
                    let method = format!("{}.{}", self.class_name(method.holder), method.name);
                    return Some(self.give_up(Construct::UnknownMathRoutine { method }));
                }
            }
        }
        let mut args: Vec<Value> = params.iter().rev().map(|param| self.pop_value(param.kind())).collect();
        args.reverse();
        let value = match (op, &args[..]) {
            // HotSpot's routine and its compilers all make this a product.
            (Op::Math(MathFn::Pow), &[x, y]) if self.func.as_constant(y) == Some(2f64.to_bits()) => {
                self.binary(BinaryOp::Mul, x, x)
            }
            _ => self.build(op, &args),
        };
        let value = self.build(Op::Convert(result.kind()), &[value]);
        self.push_value(value);
        Some(Ok(()))
    }
}
