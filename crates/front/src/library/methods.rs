//! The registry of methods that mean something to the compiler.
//!
//! To add an intrinsic, write its function in [`super::intrinsics`], and enter it here.

use super::intrinsics::{
    Call, Outcome, arithmetic, arrays, atomics, buffers, copies, gaussian, halves, objects, random, segments, streams,
    threads,
};
use crate::parse::{Parsed, Parser};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use strum::IntoEnumIterator;
use sunda_ir::{AtomicOp, BinaryOp, JavaType, Kind, MathFn, Op, UnaryOp};

type Intrinsic = dyn Fn(&mut Parser, Call) -> Parsed<Outcome> + Send + Sync;

pub(crate) enum Meaning {
    /// The function may replace a call of it.
    Intrinsic(Box<Intrinsic>),
    /// It links an `invokedynamic`.
    Bootstrap(Bootstrap),
    /// It applies a function to an atomic's number, again and again until no other thread interferes.
    RetryLoop,
    /// It is such a loop, and updates the seed of a `Random`.
    SeedUpdate,
    /// It adds one to an atomic.
    Increment,
    /// It waits for another thread, and every class inherits it.
    Wait,
    /// It is a terminal operation that gives the same result however its stream is split.
    SplitInvariant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bootstrap {
    Lambda,
    TypeSwitch,
    Concatenation,
    RecordMethod,
}

pub(super) struct Entry {
    pub name: String,
    pub descriptor: String,
    meaning: Meaning,
}

#[derive(Default)]
pub(super) struct Registry {
    /// By the class that declares the method.
    pub classes: FxHashMap<String, Vec<Entry>>,
}

pub(super) static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    registry.enter_arithmetic();
    registry.enter_objects();
    registry.enter_arrays();
    registry.enter_random_numbers();
    registry.enter_threads();
    registry.enter_atomics();
    registry.enter_native_memory();
    registry.enter_streams();
    registry.enter_bootstraps();
    registry
});

/// The class is one of the JDK's.
pub(crate) fn meaning(class: &str, name: &str, descriptor: &str) -> Option<&'static Meaning> {
    let entries = REGISTRY.classes.get(class)?;
    entries.iter().find(|entry| entry.name == name && entry.descriptor == descriptor).map(|entry| &entry.meaning)
}

/// A primitive type, as the JDK spells it in the names of methods and in descriptors.
#[derive(Clone, Copy)]
struct Number {
    ty: JavaType,
    word: &'static str,
    letter: char,
}

const BYTE: Number = Number { ty: JavaType::Byte, word: "Byte", letter: 'B' };
const CHAR: Number = Number { ty: JavaType::Char, word: "Char", letter: 'C' };
const SHORT: Number = Number { ty: JavaType::Short, word: "Short", letter: 'S' };
const INT: Number = Number { ty: JavaType::Int, word: "Int", letter: 'I' };
const LONG: Number = Number { ty: JavaType::Long, word: "Long", letter: 'J' };
const FLOAT: Number = Number { ty: JavaType::Float, word: "Float", letter: 'F' };
const DOUBLE: Number = Number { ty: JavaType::Double, word: "Double", letter: 'D' };

const OBJECT: &str = "Ljava/lang/Object;";

impl Registry {
    fn add(&mut self, class: &str, name: &str, descriptor: &str, meaning: Meaning) {
        let entry = Entry { name: name.into(), descriptor: descriptor.into(), meaning };
        self.classes.entry(class.into()).or_default().push(entry);
    }

    fn intrinsic(
        &mut self,
        class: &str,
        name: &str,
        descriptor: &str,
        function: impl Fn(&mut Parser, Call) -> Parsed<Outcome> + Send + Sync + 'static,
    ) {
        self.add(class, name, descriptor, Meaning::Intrinsic(Box::new(function)));
    }

    /// A static method that is one operation on its parameters.
    fn operation(&mut self, class: &str, name: &str, descriptor: &str, op: Op) {
        self.intrinsic(class, name, descriptor, move |parser, call| arithmetic::operation(parser, call, op));
    }

    fn enter_arithmetic(&mut self) {
        for class in ["java/lang/Math", "java/lang/StrictMath"] {
            for Number { letter: t, .. } in [INT, LONG, FLOAT, DOUBLE] {
                self.operation(class, "abs", &format!("({t}){t}"), Op::Unary(UnaryOp::Abs));
                self.operation(class, "min", &format!("({t}{t}){t}"), Op::Binary(BinaryOp::Min));
                self.operation(class, "max", &format!("({t}{t}){t}"), Op::Binary(BinaryOp::Max));
            }
            self.operation(class, "sqrt", "(D)D", Op::Unary(UnaryOp::Sqrt));
            self.operation(class, "floor", "(D)D", Op::Unary(UnaryOp::Floor));
            self.operation(class, "ceil", "(D)D", Op::Unary(UnaryOp::Ceil));
            self.operation(class, "rint", "(D)D", Op::Unary(UnaryOp::Rint));
            self.operation(class, "fma", "(FFF)F", Op::Fma);
            self.operation(class, "fma", "(DDD)D", Op::Fma);
            self.operation(class, "multiplyHigh", "(JJ)J", Op::Binary(BinaryOp::MulHigh));
        }
        for function in MathFn::iter() {
            let Some((class, name)) = function.method() else { continue };
            let descriptor = format!("({})D", "D".repeat(function.arity()));
            self.intrinsic(class, &name, &descriptor, move |parser, call| arithmetic::routine(parser, call, function));
        }
        for (class, t) in [("java/lang/Integer", 'I'), ("java/lang/Long", 'J')] {
            self.operation(class, "bitCount", &format!("({t})I"), Op::Unary(UnaryOp::BitCount));
            self.operation(class, "numberOfLeadingZeros", &format!("({t})I"), Op::Unary(UnaryOp::LeadingZeros));
            self.operation(class, "numberOfTrailingZeros", &format!("({t})I"), Op::Unary(UnaryOp::TrailingZeros));
            self.operation(class, "reverse", &format!("({t}){t}"), Op::Unary(UnaryOp::Reverse));
            self.operation(class, "reverseBytes", &format!("({t}){t}"), Op::Unary(UnaryOp::ReverseBytes));
        }
        self.operation("java/lang/Float", "floatToRawIntBits", "(F)I", Op::Bitcast(Kind::I32));
        self.operation("java/lang/Float", "intBitsToFloat", "(I)F", Op::Bitcast(Kind::F32));
        self.operation("java/lang/Double", "doubleToRawLongBits", "(D)J", Op::Bitcast(Kind::I64));
        self.operation("java/lang/Double", "longBitsToDouble", "(J)D", Op::Bitcast(Kind::F64));
        self.intrinsic("java/lang/Float", "float16ToFloat", "(S)F", halves::half_to_float);
        self.intrinsic("java/lang/Float", "floatToFloat16", "(F)S", halves::float_to_half);
    }

    fn enter_objects(&mut self) {
        self.intrinsic("java/lang/System", "arraycopy", &format!("({OBJECT}I{OBJECT}II)V"), copies::array_copy);
        self.intrinsic("java/lang/Object", "clone", &format!("(){OBJECT}"), copies::clone_array);
        self.intrinsic("java/lang/Object", "getClass", "()Ljava/lang/Class;", objects::get_class);
        self.intrinsic("java/lang/Object", "hashCode", "()I", objects::identity_hash);
        self.intrinsic("java/lang/System", "identityHashCode", &format!("({OBJECT})I"), objects::identity_hash);
        self.intrinsic("java/lang/ref/Reference", "reachabilityFence", &format!("({OBJECT})V"), objects::keep_alive);
        for descriptor in ["()V", "(J)V", "(JI)V"] {
            self.add("java/lang/Object", "wait", descriptor, Meaning::Wait);
        }
    }

    fn enter_arrays(&mut self) {
        const SUPPORT: &str = "jdk/internal/util/ArraysSupport";
        for Number { ty, letter: t, .. } in [BYTE, CHAR, SHORT, INT, LONG, FLOAT, DOUBLE] {
            for descriptor in [format!("([{t})V"), format!("([{t}II)V")] {
                self.intrinsic("java/util/Arrays", "sort", &descriptor, move |parser, call| {
                    arrays::sort(parser, call, ty)
                });
            }
            for descriptor in [format!("([{t}[{t}I)I"), format!("([{t}I[{t}II)I")] {
                self.intrinsic(SUPPORT, "mismatch", &descriptor, move |parser, call| {
                    arrays::mismatch(parser, call, ty)
                });
            }
        }
        let descriptor = "(IILjava/util/function/BiFunction;)I";
        self.intrinsic("jdk/internal/util/Preconditions", "checkIndex", descriptor, arrays::check_index);
        for descriptor in ["([Z[ZI)I", "([ZI[ZII)I"] {
            self.intrinsic(SUPPORT, "mismatch", descriptor, |parser, call| {
                arrays::mismatch(parser, call, JavaType::Byte)
            });
        }
    }

    fn enter_random_numbers(&mut self) {
        use random::THREAD_RANDOM;
        self.intrinsic(THREAD_RANDOM, "current", &format!("()L{THREAD_RANDOM};"), random::thread_random);
        self.intrinsic(THREAD_RANDOM, "nextSeed", "()J", random::next_seed);
        self.intrinsic("java/lang/Math", "random", "()D", random::math_random);
        self.intrinsic("java/lang/StrictMath", "random", "()D", random::math_random);
        self.intrinsic("java/util/Random", "nextGaussian", "()D", gaussian::next_gaussian);
        self.add("java/util/Random", "next", "(I)I", Meaning::SeedUpdate);
    }

    fn enter_threads(&mut self) {
        const THREAD: &str = "java/lang/Thread";
        self.intrinsic(THREAD, "currentThread", &format!("()L{THREAD};"), threads::current);
        self.intrinsic(THREAD, "isInterrupted", "()Z", threads::is_interrupted);
        self.intrinsic(THREAD, "interrupted", "()Z", threads::interrupted);
    }

    fn enter_atomics(&mut self) {
        const UNSAFE: &str = "jdk/internal/misc/Unsafe";
        const VAR_HANDLE: &str = "java/lang/invoke/VarHandle";
        const ADDER: &str = "java/util/concurrent/atomic/LongAdder";
        let update = |op| move |parser: &mut Parser, call| atomics::update(parser, call, op);

        self.intrinsic(VAR_HANDLE, "getVolatile", &format!("([{OBJECT}){OBJECT}"), update(AtomicOp::Get));
        self.intrinsic(VAR_HANDLE, "getAndAdd", &format!("([{OBJECT}){OBJECT}"), update(AtomicOp::Add));
        for Number { word, letter: t, .. } in [INT, LONG] {
            self.intrinsic(UNSAFE, &format!("getAndAdd{word}"), &format!("({OBJECT}J{t}){t}"), update(AtomicOp::Add));
        }
        let weak_swaps = ["", "Plain", "Acquire", "Release"].map(|order| ("weakCompareAndSet", order));
        for (verb, order) in [("compareAndSet", "")].into_iter().chain(weak_swaps) {
            self.intrinsic(VAR_HANDLE, &format!("{verb}{order}"), &format!("([{OBJECT})Z"), update(AtomicOp::SwapIf));
            for Number { word, letter: t, .. } in [INT, LONG] {
                let descriptor = format!("({OBJECT}J{t}{t})Z");
                self.intrinsic(UNSAFE, &format!("{verb}{word}{order}"), &descriptor, update(AtomicOp::SwapIf));
            }
        }
        self.intrinsic(ADDER, "add", "(J)V", atomics::add_to_adder);
        self.add(ADDER, "increment", "()V", Meaning::Increment);

        for atomic in atomics::CLASSES {
            let Number { word, letter: t, .. } = if atomic.ty == JavaType::Int { INT } else { LONG };
            let index = if atomic.field.is_some() { "" } else { "I" };
            for name in ["getAndUpdate", "updateAndGet"] {
                let descriptor = format!("({index}Ljava/util/function/{word}UnaryOperator;){t}");
                self.add(atomic.class, name, &descriptor, Meaning::RetryLoop);
            }
            for name in ["getAndAccumulate", "accumulateAndGet"] {
                let descriptor = format!("({index}{t}Ljava/util/function/{word}BinaryOperator;){t}");
                self.add(atomic.class, name, &descriptor, Meaning::RetryLoop);
            }
            for name in ["getAndIncrement", "incrementAndGet"] {
                self.add(atomic.class, name, &format!("({index}){t}"), Meaning::Increment);
            }
        }
        for (word, t) in [("Integer", 'I'), ("Long", 'J')] {
            let updater = format!("java/util/concurrent/atomic/Atomic{word}FieldUpdater");
            for name in ["getAndIncrement", "incrementAndGet"] {
                self.add(&updater, name, &format!("({OBJECT}){t}"), Meaning::Increment);
            }
        }
    }

    fn enter_native_memory(&mut self) {
        const SCOPED: &str = "jdk/internal/misc/ScopedMemoryAccess";
        const SEGMENT: &str = "jdk/internal/foreign/AbstractMemorySegmentImpl";
        /// In JDK 17, and in later ones.
        const SESSIONS: [&str; 2] =
            ["Ljdk/internal/misc/ScopedMemoryAccess$Scope;", "Ljdk/internal/foreign/MemorySessionImpl;"];

        for Number { ty, word, letter: t } in [BYTE, CHAR, SHORT, INT, LONG, FLOAT, DOUBLE] {
            let has_unaligned = !matches!(ty, JavaType::Byte | JavaType::Float | JavaType::Double);
            let layout = format!("Ljava/lang/foreign/ValueLayout$Of{word};");
            for stores in [false, true] {
                let value = if stores { t.to_string() } else { String::new() };
                let result = if stores { 'V' } else { t };

                let name = format!("{}{word}", if stores { "put" } else { "get" });
                let access =
                    |has_order| move |parser: &mut Parser, call| buffers::access(parser, call, ty, stores, has_order);
                for session in SESSIONS {
                    self.intrinsic(SCOPED, &name, &format!("({session}{OBJECT}J{value}){result}"), access(false));
                    if has_unaligned {
                        let descriptor = format!("({session}{OBJECT}J{value}Z){result}");
                        self.intrinsic(SCOPED, &format!("{name}Unaligned"), &descriptor, access(true));
                    }
                }

                let name = if stores { "set" } else { "get" };
                let descriptor = format!("({layout}J{value}){result}");
                let access = |is_indexed| {
                    move |parser: &mut Parser, call| segments::access(parser, call, ty, stores, is_indexed)
                };
                self.intrinsic(SEGMENT, name, &descriptor, access(false));
                self.intrinsic(SEGMENT, &format!("{name}AtIndex"), &descriptor, access(true));
            }
        }
    }

    fn enter_streams(&mut self) {
        self.intrinsic("java/util/stream/AbstractPipeline", "isParallel", "()Z", streams::is_parallel);
        self.intrinsic(super::classes::KEYS, "areComputed", "()Z", streams::are_keys_computed);
        let mut terminal = |pipeline: &str, name: &str, descriptor: &str| {
            self.add(&format!("java/util/stream/{pipeline}"), name, descriptor, Meaning::SplitInvariant);
        };
        for (pipeline, word, element) in [
            ("IntPipeline", "Int", "I"),
            ("LongPipeline", "Long", "J"),
            ("DoublePipeline", "Double", "D"),
            ("ReferencePipeline", "", OBJECT),
        ] {
            let takes_consumer = format!("(Ljava/util/function/{word}Consumer;)V");
            terminal(pipeline, "forEach", &takes_consumer);
            terminal(&format!("{pipeline}$Head"), "forEach", &takes_consumer);
            terminal(pipeline, "count", "()J");
            terminal(pipeline, "toArray", &format!("()[{element}"));
            for name in ["anyMatch", "allMatch", "noneMatch"] {
                terminal(pipeline, name, &format!("(Ljava/util/function/{word}Predicate;)Z"));
            }
        }
        terminal("ReferencePipeline", "toArray", &format!("(Ljava/util/function/IntFunction;)[{OBJECT}"));
        // A sum of doubles rounds differently in another order.
        for Number { word, letter: t, .. } in [INT, LONG] {
            let pipeline = format!("{word}Pipeline");
            terminal(&pipeline, "sum", &format!("(){t}"));
            terminal(&pipeline, "min", &format!("()Ljava/util/Optional{word};"));
            terminal(&pipeline, "max", &format!("()Ljava/util/Optional{word};"));
        }
    }

    fn enter_bootstraps(&mut self) {
        const CALLER: &str = "Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
        const TYPE: &str = "Ljava/lang/invoke/MethodType;";
        const HANDLE: &str = "Ljava/lang/invoke/MethodHandle;";
        const LAMBDAS: &str = "java/lang/invoke/LambdaMetafactory";
        const STRINGS: &str = "java/lang/invoke/StringConcatFactory";
        for (class, name, arguments, bootstrap) in [
            (LAMBDAS, "metafactory", format!("{TYPE}{HANDLE}{TYPE}"), Bootstrap::Lambda),
            (LAMBDAS, "altMetafactory", format!("[{OBJECT}"), Bootstrap::Lambda),
            (STRINGS, "makeConcat", String::new(), Bootstrap::Concatenation),
            (STRINGS, "makeConcatWithConstants", format!("Ljava/lang/String;[{OBJECT}"), Bootstrap::Concatenation),
            ("java/lang/runtime/SwitchBootstraps", "typeSwitch", format!("[{OBJECT}"), Bootstrap::TypeSwitch),
        ] {
            let descriptor = format!("({CALLER}{TYPE}{arguments})Ljava/lang/invoke/CallSite;");
            self.add(class, name, &descriptor, Meaning::Bootstrap(bootstrap));
        }
        let descriptor =
            format!("({CALLER}Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;[{HANDLE}){OBJECT}");
        self.add(
            "java/lang/runtime/ObjectMethods",
            "bootstrap",
            &descriptor,
            Meaning::Bootstrap(Bootstrap::RecordMethod),
        );
    }
}
