//! What Java code does at a place where an element leaves its kernel.
//!
//! Each variant has four texts. Its name in kebab case is a code that reports keep for good, so never rename one. Its
//! doc comment is one sentence for the manual. Its `error` is its words in a report, and its `advice` says what helps.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumMessage, EnumProperty, IntoStaticStr};

/// Its words follow the name of a place: "Main.java:12 uses a volatile field".
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    thiserror::Error,
    IntoStaticStr,
    EnumIter,
    EnumMessage,
    EnumProperty,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Construct {
    // Exceptions. The JVM throws them, and runs the handlers.
    /// The code throws a `NullPointerException`.
    #[error("meets a null reference")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    NullPointer,
    /// An index or a copied range lies outside its array.
    #[error("indexes an array out of its bounds")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    IndexOutOfBounds,
    /// The code divides an int or a long by zero.
    #[error("divides by zero")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    DivisionByZero,
    /// The code makes an array of a negative length.
    #[error("makes an array of a negative length")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    NegativeArraySize,
    /// An object that the element has made fails a cast.
    #[error("fails a cast")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    ClassCast,
    /// `System.arraycopy` is given something that is no array, or arrays that do not fit each other.
    #[error("copies between arrays of different types")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    ArrayStore,
    /// A call finds no method in its receiver's class.
    #[error("calls a method that its receiver lacks")]
    #[strum(props(advice = "compile the program's classes again, so that they fit each other"))]
    MissingMethod,
    /// An access to a memory segment is out of bounds, is not aligned, or writes to a read-only segment.
    #[error("uses a segment beyond its bounds, its alignment or its rights")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    SegmentAccess,
    /// The arena of a memory segment has been closed.
    #[error("uses a segment whose arena is closed")]
    #[strum(props(advice = "close the arena after the stream has ended"))]
    ClosedArena,
    /// The code takes a path that ends in a `throw`.
    #[error("throws an exception")]
    #[strum(props(advice = "test for that case with an if, so that nothing is thrown"))]
    Throw,
    /// The heap has no room for the new objects of all lanes at once.
    #[error("makes objects for which the heap has no room in all lanes")]
    #[strum(props(advice = "give the JVM a larger heap, or make smaller objects in an element"))]
    HeapFull,

    // What was not so when the kernel was compiled.
    /// A call, a cast, an `instanceof` or a store meets a class that it was not compiled for, or that it fails on.
    #[error("meets an object of a class that the kernel was not compiled for")]
    #[strum(props(advice = "keep to eight classes or fewer there; if a cast fails there, test with instanceof first"))]
    UnexpectedClass,
    /// A cast meets null, where it had met only objects.
    #[error("meets a null reference")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again for null too"))]
    UnexpectedNull,
    /// A divisor, a loop's bound or a setting is not the number that the kernel was compiled for.
    #[error("finds another number than the kernel was compiled for")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again for any number"))]
    ChangedNumber,
    /// The code takes a path that HotSpot had never seen it take.
    #[error("takes a path that had never run when the kernel was compiled")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again with that path, if that pays"))]
    UntakenPath,
    /// A check that Sunda has moved in front of a loop fails, though the code itself throws nothing.
    #[error("fails a check that Sunda had moved in front of its loop")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again with the check in its place"))]
    EarlyCheck,
    /// A new array is longer than the memory that the kernel has set aside for it.
    #[error("makes an array of more than {limit} elements")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again to make that array in the heap"))]
    LongArray { limit: u32 },
    /// The code uses a class that the program had not loaded yet.
    #[error("uses a class that is not loaded")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again once the class is there"))]
    ClassNotLoaded,
    /// The code calls a method of a class that the program had not loaded yet.
    #[error("calls a method of a class that is not loaded")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again once the class is there"))]
    MethodNotLoaded,
    /// The code uses a field of a class that the program had not loaded yet.
    #[error("uses a field of a class that is not loaded")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again once the class is there"))]
    FieldNotLoaded,
    /// The code uses a class whose static initializer had not run yet.
    #[error("uses {class}, which is not initialized")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again once the class is there"))]
    ClassNotInitialized { class: String },
    /// The code has a lambda expression that the program had not reached yet.
    #[error("makes a lambda that the program has not made yet")]
    #[strum(props(advice = "nothing needs to change: the kernel is compiled again once the class is there"))]
    LambdaNotLinked,

    // Calls of methods that no kernel may run. Each names the method, as in `java.io.PrintStream.println`.
    /// The code reads, writes, prints or logs.
    #[error("calls {method}, and that is input or output")]
    #[strum(props(advice = "collect the results, and print or log them afterwards"))]
    InputOutput { method: String },
    /// The code builds or formats text, as with a `StringBuilder`.
    #[error("calls {method}, and that makes text")]
    #[strum(props(advice = "compute the numbers first, and make the text afterwards"))]
    TextBuilding { method: String },
    /// The code uses a regular expression.
    #[error("calls {method}, and that is a regular expression")]
    #[strum(props(advice = "match the text beforehand, and compute with the numbers"))]
    RegularExpression { method: String },
    /// The code runs a parallel stream whose result may depend on how it is split.
    #[error("calls {method}, and that is a parallel stream whose result depends on its threads")]
    #[strum(props(advice = "make the inner stream sequential"))]
    NestedParallelStream { method: String },
    /// The code uses a fork-join pool or task.
    #[error("calls {method}, and that starts other threads")]
    #[strum(props(advice = "do that work in the element itself, with a loop or a sequential stream"))]
    ForkJoin { method: String },
    /// The code uses a lock of `java.util.concurrent.locks`.
    #[error("calls {method}, and that is a lock")]
    #[strum(props(advice = "give each element its own data, or use a reduction, an atomic addition or a LongAdder"))]
    Lock { method: String },
    /// The code uses `Unsafe`, as most atomic operations and concurrent collections do.
    #[error("calls {method}, and that is an atomic or unsafe access")]
    #[strum(props(
        advice = "use a reduction, or only atomic additions and accumulateAndGet whose results are not used"
    ))]
    UnsafeAccess { method: String },
    /// The code uses a weak, soft or phantom reference, or a cleaner.
    #[error("calls {method}, and the collector must see that")]
    #[strum(props(advice = "get the object from the reference once, beforehand"))]
    WeakReference { method: String },
    /// The code depends on the thread that runs it, as a `ThreadLocal` does.
    #[error("calls {method}, and that depends on the current thread")]
    #[strum(props(
        advice = "move the call out of the stream or the loop; in place of a ThreadLocal, make the object inside the element"
    ))]
    CurrentThread { method: String },
    /// The code calls a method handle or a `VarHandle`.
    #[error("calls {method}, and that is a method handle")]
    #[strum(props(advice = "call the method or use the field directly"))]
    MethodHandle { method: String },
    /// The code uses reflection.
    #[error("calls {method}, and that is reflection")]
    #[strum(props(advice = "call the method or use the field directly, or reflect once beforehand"))]
    Reflection { method: String },
    /// The code uses `java.security`, which may inspect the stack.
    #[error("calls {method}, and that depends on the stack")]
    #[strum(props(advice = "move that out of the stream or the loop, or onto a path that few elements take"))]
    Security { method: String },
    /// The code uses a buffer or a memory segment in another way than to get or put one number.
    #[error("calls {method}, and that uses memory outside the heap")]
    #[strum(props(advice = "get and put single numbers, or copy the data to an array beforehand"))]
    OffHeapAccess { method: String },
    /// The code uses the Vector API.
    #[error("calls {method}, and that is the Vector API, which runs in lanes already")]
    #[strum(props(advice = "nothing needs to change: this code runs in lanes already"))]
    VectorApi { method: String },
    /// The code calls a native method.
    #[error("calls {method}, and that is native")]
    #[strum(props(advice = "move that out of the stream or the loop, or onto a path that few elements take"))]
    NativeMethod { method: String },
    /// The code calls a method that has no body.
    #[error("calls {method}, and that is abstract")]
    #[strum(props(advice = "compile the program's classes again, so that they fit each other"))]
    AbstractMethod { method: String },
    /// The code calls a synchronized method.
    #[error("calls {method}, and that is synchronized")]
    #[strum(props(advice = "give each element its own data, or use a reduction, an atomic addition or a LongAdder"))]
    SynchronizedMethod { method: String },
    /// The code calls a method of the JDK whose result depends on who calls it.
    #[error("calls {method}, and that depends on its caller")]
    #[strum(props(advice = "make that call once, beforehand"))]
    CallerSensitive { method: String },
    /// A method calls something that checks who called it, so only the JVM can run that whole method.
    #[error("calls {method}, and that calls {callee}, which asks who called it")]
    #[strum(props(advice = "move that call into a method of its own"))]
    CallerInspected { method: String, callee: String },
    /// A method calls `MethodHandles.lookup`, so only the JVM can run that whole method.
    #[error("calls {method}, and that calls MethodHandles.lookup")]
    #[strum(props(advice = "keep the lookup in a static field"))]
    MethodHandlesLookup { method: String },
    /// The JVM computes a function of `Math` with a routine whose bits Sunda cannot reproduce.
    #[error("calls {method}, and the JVM computes that with a routine that Sunda does not know")]
    #[strum(props(advice = "call the method of StrictMath in its place"))]
    UnknownMathRoutine { method: String },
    /// A method has a dynamic constant, as coverage tools add.
    #[error("calls {method}, and that has a dynamic constant")]
    #[strum(props(advice = "if a tool such as JaCoCo has put it there, leave that class out of its coverage"))]
    DynamicConstant { method: String },
    /// A method has an `invokedynamic` that is not the Java language's own, or one with dynamic constants.
    #[error("calls {method}, and that has a call site that only the JVM can link")]
    #[strum(props(advice = "move that expression into a method of its own"))]
    CustomCallSite { method: String },
    /// A method has a lambda or another `invokedynamic`, and Sunda cannot read those in this JVM.
    #[error("calls {method}, and that has a call site, which Sunda cannot read in this JVM")]
    #[strum(props(advice = "use a JDK that Sunda has been tested with, and report this as a bug if yours is one"))]
    UnreadableCallSite { method: String },
    /// The JVM does not show a method's bytecode.
    #[error("calls {method}, and the JVM does not show its code")]
    #[strum(props(advice = "use a JDK that Sunda has been tested with, and report this as a bug if yours is one"))]
    UnreadableMethod { method: String },
    /// A method has bytecode that Sunda does not read, such as the subroutines of very old compilers.
    #[error("calls {method}, and {error}")]
    #[strum(props(advice = "compile that class again with a current javac"))]
    UnsupportedBytecode { method: String, error: String },

    // Threads.
    /// The code has a synchronized block.
    #[error("is synchronized")]
    #[strum(props(advice = "give each element its own data, or use a reduction, an atomic addition or a LongAdder"))]
    SynchronizedBlock,
    /// The code reads or writes a volatile field.
    #[error("uses a volatile field")]
    #[strum(props(advice = "read the field once beforehand; if it is a cancel flag, test it in an outer plain loop"))]
    VolatileField,
    /// The code uses atomics in a way by which elements could wait for each other or count each other.
    #[error("uses an atomic operation by which elements may wait for each other, or count each other")]
    #[strum(props(
        advice = "use a reduction, or only atomic additions and accumulateAndGet whose results are not used"
    ))]
    AtomicOperation,
    /// The code runs a parallel stream whose elements may wait for each other.
    #[error("has a parallel stream inside")]
    #[strum(props(advice = "make the inner stream sequential"))]
    NestedStreamWaits,
    /// An element of a match or a find ends the search, or changes something that others can see.
    #[error("ends a search, or has an effect in it")]
    #[strum(props(
        advice = "keep effects out of the functions of a search; the element that ends it always runs in Java"
    ))]
    EffectInSearch,
    /// A stage in front of a `limit`, `takeWhile`, `forEachOrdered` or the like changes something that others can see.
    #[error("has an effect in front of a stage that keeps the order")]
    #[strum(props(advice = "move the effect behind that stage"))]
    EffectBeforeOrderedStage,
    /// An element changes something that others can see, in a JVM in which Sunda cannot finish an element.
    #[error("has an effect, after which Sunda could not finish an element in this JVM")]
    #[strum(props(
        advice = "return the results through toArray or a reduction, or use a JDK that Sunda has been tested with"
    ))]
    EffectWithoutInterpreter,

    // Other constructs of the language and of the library.
    /// The code joins strings with `+`.
    #[error("joins strings")]
    #[strum(props(advice = "compute the numbers first, and make the text afterwards"))]
    StringConcatenation,
    /// The code makes a `String`.
    #[error("makes a java.lang.String")]
    #[strum(props(advice = "compute the numbers first, and make the text afterwards"))]
    NewString,
    /// The code makes an object that the JVM must see, such as an exception, a thread or one with a finalizer.
    #[error("makes a {class}")]
    #[strum(props(advice = "make that object outside the stream or the loop, or on a path that few elements take"))]
    SpecialObject { class: String },
    /// The code calls a record's generated `toString`, or an `equals` or `hashCode` that has an effect, loops or recurses.
    #[error("uses a record's own toString, or an unusual equals or hashCode")]
    #[strum(props(advice = "write that method out in the record"))]
    RecordMethod,
    /// The code asks for the identity hash of an object that has none yet, or is locked.
    #[error("takes the identity hash of an object that has none yet")]
    #[strum(props(advice = "give the class a hashCode of its own"))]
    IdentityHash,
    /// `Arrays.sort` gets more than 64 numbers, or a NaN.
    #[error("sorts more than 64 numbers, or a NaN")]
    #[strum(props(advice = "sort in a stream of its own, or keep the few that are wanted in a loop"))]
    LongSort,
    /// The code has a switch that mixes constants with patterns, or another `invokedynamic`.
    #[error("has a switch with constants and patterns, or another dynamic call")]
    #[strum(props(advice = "test the constants with an if, in front of a switch that has only type patterns"))]
    DynamicCall,
    /// The code loads a method handle or a method type as a constant.
    #[error("uses a method handle")]
    #[strum(props(advice = "call the method or use the field directly"))]
    MethodHandleConstant,
    /// A stream inside an element has more stages than Sunda follows, or a number of them that varies.
    #[error("runs a stream of too many stages")]
    #[strum(props(advice = "give the inner stream fewer stages, or write it as a loop"))]
    LongInnerStream,
    /// A loop can be entered at two places, which javac never causes but other compilers and obfuscators do.
    #[error("has a loop with two entries")]
    #[strum(props(advice = "write that loop in Java, or leave its class out of the obfuscation"))]
    IrreducibleLoop,
    /// `System.arraycopy` copies between arrays of different classes.
    #[error("copies between arrays of different types")]
    #[strum(props(advice = "give both arrays the same class, or copy with a loop"))]
    MixedArrayCopy,
    /// The code changes a new object that may be reached through several variables or recursive calls.
    #[error("changes a new object that several variables or calls may share")]
    #[strum(props(advice = "make another object with the new value, and leave the old one as it is"))]
    SharedNewObject,
    /// A class of the JDK lacks a field that Sunda relies on.
    #[error("uses a class of the JDK that is not as Sunda expects")]
    #[strum(props(advice = "use a JDK that Sunda has been tested with, and report this as a bug if yours is one"))]
    UnexpectedJdk,

    // Buffers and memory segments.
    /// A buffer is a view of a memory segment, or lies in a mapped file where the buffers before it did not.
    #[error("uses a buffer whose memory another object owns")]
    #[strum(props(advice = "copy the data to an array, a buffer from allocateDirect or a segment of a shared arena"))]
    MappedBuffer,
    /// A view of a direct `ByteBuffer` has another byte order than the machine.
    #[error("uses a view of a direct buffer with another byte order")]
    #[strum(props(advice = "give the buffer ByteOrder.nativeOrder(), or use its own getters, such as getInt"))]
    SwappedBufferView,
    /// A memory segment lies in an array.
    #[error("uses a segment of an array")]
    #[strum(props(advice = "copy the data to an array, a buffer from allocateDirect or a segment of a shared arena"))]
    MappedOrHeapSegment,
    /// The code uses a memory segment or a mapped file, in a JVM in which a kernel could not survive a mapped file's error.
    #[error("uses memory that may be a mapped file")]
    #[strum(props(advice = "copy the data to an array, or to a buffer from allocateDirect"))]
    PossiblyMappedSegment,
    /// The code uses a memory segment or a mapped file inside a `try` that has a `finally` or catches errors.
    #[error("uses a memory segment or a mapped file where it catches a mapped file's error")]
    #[strum(props(advice = "put the try around the stream, and not inside its elements"))]
    SegmentInTry,
    /// A memory segment belongs to a confined arena.
    #[error("uses a segment that is confined to one thread")]
    #[strum(props(advice = "allocate the segment from Arena.ofShared or Arena.ofAuto"))]
    ConfinedSegment,

    // Limits.
    /// A recursion goes deeper than a kernel's stack.
    #[error("recurses more than {limit} calls deep")]
    #[strum(props(advice = "make the recursion shallower, or write it as a loop"))]
    RecursionDepth { limit: u32 },
    /// A recursion has too many calls or variables for a kernel's stack.
    #[error("recurses from too many places, or with too many variables")]
    #[strum(props(advice = "recurse from fewer places, or pass fewer new objects"))]
    RecursionSize,
    /// Too many methods of one stream are recursive.
    #[error("calls too many recursive methods")]
    #[strum(props(advice = "write some of the recursions as loops"))]
    RecursiveMethods,
    /// Calls are nested more deeply than a kernel inlines them.
    #[error("calls {method}, and calls are nested too deeply there")]
    #[strum(props(advice = "nest fewer calls, or split the body into several streams or loops"))]
    CallDepth { method: String },
    /// The kernel has grown too large to take in another method.
    #[error("calls {method}, and the kernel is too large by then")]
    #[strum(props(advice = "split the body into several streams or loops"))]
    InliningLimit { method: String },
    /// The code is too large for one kernel.
    #[error("makes the kernel too large")]
    #[strum(props(advice = "split the body into several streams or loops"))]
    KernelSize,
    /// One `new` fills more than four dimensions of an array.
    #[error("makes an array of too many dimensions")]
    #[strum(props(advice = "make the inner arrays in a loop, or use one flat array"))]
    ArrayDimensions,
    /// Too many new objects refer to each other.
    #[error("has too many new objects that refer to each other")]
    #[strum(props(advice = "link fewer new objects, or build the structure outside the stream or the loop"))]
    LinkedObjects,
    /// A loop or a recursion links ever more new objects.
    #[error("builds ever larger structures in a loop or a recursion")]
    #[strum(props(advice = "link fewer new objects, or build the structure outside the stream or the loop"))]
    GrowingStructure,

    // How the kernel of a plain loop ends. No report counts these as exits.
    /// A plain loop ends, and its method goes on in Java.
    #[error("leaves its loop")]
    #[strum(props(advice = "nothing needs to change"))]
    LoopEnd,
    /// A plain loop has run the iterations that its kernel was given.
    #[error("has run a slice of its loop")]
    #[strum(props(advice = "nothing needs to change"))]
    LoopPause,

    // What only a GPU cannot do. See `Construct::is_gpu_only`.
    /// On a GPU, the code makes an object that outlives its element, or an array that must lie in the heap.
    #[error("makes an object that lives in the heap, which a GPU cannot")]
    #[strum(props(
        advice = "use --device cpu, or store the results in arrays of numbers that are made before the stream"
    ))]
    GpuAllocation,
    /// On a GPU, the code stores a reference in an array or a field.
    #[error("stores a reference in the heap, which a GPU cannot")]
    #[strum(props(advice = "use --device cpu, or store only numbers"))]
    GpuReferenceStore,
    /// On a GPU, the code uses a buffer or a memory segment.
    #[error("uses a buffer or a memory segment, which a GPU cannot")]
    #[strum(props(advice = "use --device cpu, or keep the data in arrays"))]
    GpuBuffer,
    /// On a GPU with its own memory, the code uses an atomic operation.
    #[error("uses an atomic operation, which a GPU with its own memory cannot")]
    #[strum(props(advice = "use --device cpu, or use a reduction"))]
    GpuAtomic,
    /// On a GPU, a loop calls `Math.random` and reads memory that another thread may write.
    #[error("calls Math.random in a loop that may have to see another thread's stores, which a GPU cannot")]
    #[strum(props(advice = "use ThreadLocalRandom, or --device cpu"))]
    GpuRandomInLoop,
    /// On a GPU, a new array is longer than the memory that an element has for it.
    #[error("makes an array of more than {limit} elements")]
    #[strum(props(advice = "use --device cpu, whose kernels adapt to that"))]
    GpuLongArray { limit: u32 },
    /// On a GPU that works in the heap, an element is in a loop when the JVM stops its threads.
    #[error("is in a loop when the JVM needs its threads to stop")]
    #[strum(props(advice = "make less garbage in the program's other threads, or use --device cpu"))]
    GpuSafepoint,
}

impl Construct {
    /// Whether a kernel on the processor would have done it.
    pub fn is_gpu_only(&self) -> bool {
        matches!(
            self,
            Construct::GpuAllocation
                | Construct::GpuReferenceStore
                | Construct::GpuBuffer
                | Construct::GpuAtomic
                | Construct::GpuRandomInLoop
                | Construct::GpuLongArray { .. }
                | Construct::GpuSafepoint
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::IntoEnumIterator;

    #[test]
    fn each_construct_has_a_sentence_and_advice() {
        for construct in Construct::iter() {
            let sentence = construct.get_documentation().unwrap_or_default();
            assert!(sentence.ends_with('.') && !sentence.contains('\n'), "{construct:?}");
            assert!(construct.get_str("advice").is_some(), "{construct:?}");
        }
    }

    #[test]
    fn the_code_says_whether_only_a_gpu_is_concerned() {
        for construct in Construct::iter() {
            let code: &str = (&construct).into();
            assert_eq!(code.starts_with("gpu-"), construct.is_gpu_only(), "{code}");
        }
    }
}
