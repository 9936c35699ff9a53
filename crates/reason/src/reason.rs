//! Every reason, apart from [what code does](Construct) where an element leaves its kernel.

use crate::{Construct, Forecast, Hindrance, Obstacle};
use serde::{Deserialize, Serialize};
use std::fmt;
use strum::{EnumIter, EnumMessage, EnumProperty, IntoStaticStr};

/// A place at which elements leave their kernel, and what the code does there.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Exit {
    /// Such as `Main.java:12`.
    pub place: String,
    /// The method of the JDK that is called there, if the construct is inside it.
    pub through: Option<String>,
    pub construct: Construct,
}

impl Exit {
    pub fn code(&self) -> &'static str {
        (&self.construct).into()
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.through {
            Some(method) => write!(f, "{} calls {method}, which {}", self.place, self.construct),
            None => write!(f, "{} {}", self.place, self.construct),
        }
    }
}

/// See the [crate's comment](crate). The property `area` starts a part of `docs/reasons.md`.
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
pub enum Reason {
    /// No element could get through a kernel. It has the code and the advice of the construct.
    #[error("{0}")]
    #[strum(disabled)]
    AlwaysExits(Box<Exit>),
    /// There is a kernel, and too many elements leave it. It has the code and the advice of the construct.
    #[error("its elements keep leaving the kernel: {0}")]
    #[strum(disabled)]
    OftenExits(Box<Exit>),

    /// A stage may stop the stream before its source ends.
    #[error("it may stop early, as limit and takeWhile do")]
    #[strum(props(area = "The shape of a pipeline"))]
    #[strum(props(advice = "move that stage behind a toArray or a collect"))]
    StopsEarly,
    /// The stream ends in `forEachOrdered`, and has no `map` or `filter` in front of that.
    #[error("forEachOrdered runs one element after another")]
    #[strum(props(advice = "store the results by index in a forEach, or use toArray, and go through them afterwards"))]
    ForEachOrdered,
    /// The terminal operation is none of those that the JDKs which Sunda knows have.
    #[error("Sunda does not know its terminal operation")]
    #[strum(props(advice = "end the stream with forEach, reduce, collect or toArray"))]
    UnknownTerminal,
    /// The source runs the program's code for each element, as `Stream.generate` and a spliterator of its own do.
    #[error("its source makes each element by code that only Java can run")]
    #[strum(props(advice = "stream a range, an array, an iterator or one of the JDK's collections"))]
    UnknownSource,
    /// The stages follow a `limit`, `skip`, `takeWhile`, `dropWhile` or `distinct` that runs the stages before it meanwhile.
    #[error("its elements come out of a stage that keeps state, such as limit, skip, takeWhile or distinct")]
    #[strum(props(
        advice = "use a shorter range in place of that stage, or put a toArray behind it and stream the array"
    ))]
    AfterStatefulStage,
    /// The first stage is a `flatMap` or a `mapMulti`, and the terminal operation needs its values in order.
    #[error("it has the stage {0}, which does not run in lanes")]
    #[strum(props(advice = "move that stage behind a toArray or a collect"))]
    UnknownStage(String),
    /// The option `exclude` names code that the pipeline runs.
    #[error("it runs code of {0}, which is excluded")]
    #[strum(props(advice = "change the option include or exclude, which SUNDA_OPTIONS may hold too"))]
    Excluded(String),
    /// The option `include` names no code that the pipeline runs.
    #[error("it runs no code of {0}, which alone is included")]
    #[strum(props(advice = "change the option include or exclude, which SUNDA_OPTIONS may hold too"))]
    NotIncluded(String),
    /// `sunda off` has stopped its kernels.
    #[error("Sunda was switched off for it")]
    #[strum(props(advice = "run sunda on with the JVM's process number"))]
    SwitchedOff,
    /// The option `observe` is set. The words have the gain that the compiler expects.
    #[error("Sunda only observes, and expects {}", .0.expectation())]
    Observed(Forecast),
    /// The option `compiler-share` leaves too little time for its kernel so far.
    #[error("compiling it would take more than the compiler's share of the processor time")]
    #[strum(props(advice = "raise the option compiler-share, or fill the cache in a run without it"))]
    CompilerShare(Forecast),

    /// One iteration of a loop may store where another loads or stores, so they cannot run side by side.
    #[error("{0} and {1} may touch the same place in different iterations")]
    #[strum(props(area = "The shape of a loop"))]
    #[strum(props(
        advice = "store to an array that the loop does not read, at an index that follows from its counter"
    ))]
    LoopDependence(String, String),
    /// No loop of the nest can run in lanes, or none would gain by it.
    #[error("no loop of it can run in lanes, since {0}")]
    #[strum(props(advice = "put a counted loop with independent iterations round the work, or inside it"))]
    NoLanes(Obstacle),
    /// Each run of the loop is over too soon to repay entering a kernel.
    #[error("each run of it takes too little time for a kernel to gain")]
    #[strum(props(
        advice = "give the loop more iterations, or call it from a loop that computes and does nothing else"
    ))]
    ShortLoop,
    /// A loop inside it or around it was chosen for a kernel. That one has its own entry in the report.
    #[error("another loop of its nest was taken instead")]
    OtherLoop,
    /// Its iterations start streams or loops that run on a GPU. Those have their own entries in the report.
    #[error("it steps through kernels, whose data stays on the GPU meanwhile")]
    Steps,

    /// The pipeline has not run long enough in Java to be worth compiling.
    #[error("it takes too little processor time to repay compiling")]
    #[strum(props(area = "The race against Java"))]
    TooShort,
    /// The pipeline's streams take under 60 µs each, so Sunda only samples them.
    #[error("each of its streams takes too little time for a kernel to gain")]
    #[strum(props(advice = "run fewer and larger streams"))]
    ShortStreams,
    /// Most of the pipeline ran before its kernel was ready.
    #[error("most of it ran before a kernel was ready")]
    EndedEarly,
    /// Sunda expects little of a kernel, and tries one only when that costs a small part of the pipeline's time.
    #[error("a kernel would gain too little to repay compiling, since {}", .0.hindrance)]
    Unpromising(Forecast),
    /// The body is large, and the pipeline has not run long enough to pay for compiling it.
    #[error("it has not run long enough to pay for {:.1} s or more of compiling", .0.cost.as_secs_f64())]
    #[strum(props(advice = "split the body into several streams or loops"))]
    CostlyToCompile(Forecast),
    /// The kernel lost its race in an earlier run. It gets another trial if the pipeline runs long, or after a week.
    #[error("its kernel was no faster than Java in an earlier run, since {}", .0.hindrance)]
    #[strum(props(advice = "to try it again at once, run sunda cache clear"))]
    LostBefore(Forecast),
    /// The kernel was timed against Java, and did not win.
    #[error("its kernel was no faster than Java, since {0}")]
    NoFaster(Hindrance),
    /// The thread has too little stack left for a kernel, or a new thread too little for compiling.
    #[error("its threads have less than {0} KiB of stack to spare")]
    #[strum(props(advice = "give threads the usual stack of 1 MiB, with -Xss1m"))]
    SmallStack(u64),
    /// The kernel did not win, and a store kept it from running elements side by side.
    #[error("its kernel was no faster than Java, since {0} and {1} may touch the same place")]
    #[strum(props(advice = "let each element store only to places of its own, in arrays that no other element reads"))]
    Dependence(String, String),

    /// The kernel needs more processor time or memory to compile than the compiler is allowed.
    #[error("the compiler failed: {0}")]
    #[strum(props(area = "The compiler"))]
    #[strum(props(advice = "split the body into several streams or loops"))]
    CompilerLimit(String),
    /// The compiler's program is missing, or may not be run.
    #[error("the compiler failed: cannot start {program}: {cause}")]
    #[strum(props(advice = "unpack the archive again, where programs may run, and keep its files together"))]
    CompilerMissing { program: String, cause: String },
    /// The container has too little memory left for the compiler. Sunda tries again later.
    #[error("the compiler failed: it may need {0} MiB, and the cgroup's memory limit is nearer")]
    #[strum(props(advice = "raise the container's memory limit by 200 MiB, or fill the cache beforehand"))]
    MemoryLimit(u64),
    /// The system had no memory, thread, process or file descriptor to spare. Sunda tries again later.
    #[error("the system lacked the resources to compile or load its kernel: {0}")]
    #[strum(props(advice = "raise the limits on memory, processes or open files"))]
    NoResources(String),
    /// The JVM threw an exception, such as `OutOfMemoryError`, while Sunda read the code. Sunda tries again later.
    #[error("the JVM threw {0} while Sunda read the code")]
    #[strum(props(advice = "give the JVM a larger heap or stack, if it has run out of either"))]
    JvmThrew(String),
    /// The kernel reads a memory segment, and Sunda cannot catch the signal for a mapped file that has been cut short.
    #[error("Sunda cannot handle SIGBUS: {0}")]
    #[strum(props(advice = "copy the data to an array or to a buffer from allocateDirect"))]
    NoSignalHandler(String),
    /// The file that the option `dump` names cannot be written.
    #[error("cannot write the dump {0}")]
    #[strum(props(advice = "name a file that you can write with --dump or SUNDA_DUMP"))]
    UnwritableDump(String),
    /// The compiler has a bug, or its process was killed.
    #[error("the compiler failed: {0}")]
    #[strum(props(advice = "report this as a bug"))]
    CompilerFault(String),
    /// A device did not accept what the compiler made.
    #[error("the kernel cannot be loaded: {0}")]
    #[strum(props(advice = "report this as a bug"))]
    LoadFault(String),
    /// The agent has a bug.
    #[error("a fault in Sunda: {0}")]
    #[strum(props(advice = "report this as a bug"))]
    Fault(String),

    /// The GPU's driver is not installed.
    #[error("{0} is not installed")]
    #[strum(props(area = "GPUs"))]
    #[strum(props(advice = "to use a GPU, install its maker's driver; Sunda works without one"))]
    NoDriver(String),
    /// The GPU's driver is too old.
    #[error("{driver} is for {version}, and Sunda needs {needed} or later")]
    #[strum(props(advice = "to use the GPU, install a newer driver; Sunda works without it"))]
    OldDriver { driver: String, version: String, needed: String },
    /// A program that the device needs to make kernels is not installed.
    #[error("{tool} is not on the PATH; Debian has it in {packages}")]
    #[strum(props(advice = "install the packages that the reason names"))]
    NoTool { tool: String, packages: String },
    /// A call of the GPU's driver failed.
    #[error("the GPU's driver answered {answer} to {call}")]
    #[strum(props(advice = "check that other programs can use the GPU, or use --device cpu"))]
    DriverError { call: String, answer: String },
    /// The GPU is too old, or to use it unasked could harm the program or others.
    #[error("{0}")]
    #[strum(props(advice = "unless it is too old, --device cuda uses it all the same"))]
    UnfitGpu(String),
    /// The process that has the GPU's driver has crashed or hung. It is not started again.
    #[error("the GPU's driver {0}")]
    #[strum(props(advice = "try another driver, or use --device cpu"))]
    DriverLost(String),
    /// The option `opencl-device` names no device of this machine.
    #[error("no device is {wanted:?}; there are: {found}")]
    #[strum(props(advice = "give a number that sunda doctor shows, or a part of a name"))]
    NoSuchGpu { wanted: String, found: String },
    /// The device lacks some arithmetic that the kernel needs, or failed Sunda's test of it.
    #[error("the GPU does not have Java's {0}")]
    #[strum(props(advice = "choose another GPU, or use --device cpu"))]
    GpuLacks(String),
    /// The GPU's memory cannot hold the objects. Sunda tries again later.
    #[error("the GPU has too little memory for what the kernel can reach")]
    #[strum(props(advice = "work on smaller arrays, or free the GPU's memory"))]
    GpuMemory,
    /// The objects that the kernel can reach are too many or too large to copy.
    #[error("it can reach {0}, which is too much to copy")]
    #[strum(props(advice = "keep the data in a few arrays of numbers"))]
    TooMuchToCopy(String),
    /// The stream hands objects to its terminal operation.
    #[error("it passes objects to its terminal operation, which a GPU cannot")]
    #[strum(props(advice = "end the stream with numbers, or use --device cpu"))]
    GpuObjects,
    /// A GPU takes a plain loop only if it is counted, has no total, and its iterations can run in any order.
    #[error("its iterations cannot be shown to be independent, as a GPU needs")]
    #[strum(props(advice = "let each iteration store to its own places, and read none that another stores to"))]
    GpuLoop,
    /// The stream has a `flatMap` or a `mapMulti`.
    #[error("it has the stage {0}, which a GPU cannot run")]
    #[strum(props(advice = "write the inner stream as a loop, or use --device cpu"))]
    GpuStage(String),
    /// A function of `Math` has other bits on a GPU than in the JVM.
    #[error("only the processor has the JVM's bits for Math.{0}; --math ulp allows others")]
    #[strum(props(advice = "use --math ulp, if the last bit does not matter"))]
    GpuMath(String),
    /// A function of `StrictMath` is native code of this JVM.
    #[error("only the processor has this JVM's native StrictMath.{0}")]
    #[strum(props(advice = "use JDK 21 or later, whose StrictMath is Java"))]
    GpuStrictMath(String),
    /// The device works on the heap in place, and the collector moves objects while the program runs.
    #[error("this device cannot follow a collector that moves objects while it runs")]
    #[strum(props(advice = "use the G1, Parallel or Serial collector"))]
    MovingCollector,
    /// Two elements stored to one place, so the launch was discarded.
    #[error("two of its elements update the same place")]
    #[strum(props(advice = "give each element its own place to store to, or use a reduction"))]
    SamePlace,
    /// An element left the kernel after a store, where elements may share places, so the launch was discarded.
    #[error("an element left the kernel half done, and others may update the same places")]
    #[strum(props(advice = "give each element its own place to store to, or use a reduction"))]
    HalfDone,
    /// More than one element in eight left the GPU's kernel.
    #[error("too many of its elements leave the kernel")]
    #[strum(props(advice = "move what they leave it for out of the stream or the loop"))]
    TooManyExits,
    /// The stream's result depends on how it is split, so it cannot run in one launch.
    #[error("it would need a launch and a copy for each of its parts; --device {0} does that")]
    NeedsParts(String),
    /// The pipeline is hot enough, and most of it ran while the GPU or its kernel was not ready.
    #[error("most of it ran before a kernel was ready on the GPU")]
    GpuLate,
    /// The pipeline has not run long enough on the processor to be worth a GPU, or its streams are too short.
    #[error("it takes too little time to repay starting a GPU")]
    GpuTooShort,
    /// Each of a GPU's threads is slow. With so few elements it would lose, and such long ones would hold it for seconds.
    #[error("its elements are too few or too long for a GPU")]
    #[strum(props(advice = "split the work into many short elements"))]
    GpuElements,
    /// The GPU was timed against all the processor's threads, and did not win.
    #[error("with its copies, the GPU was no faster than the processor")]
    GpuNoFaster,

    /// The option `device=off` is set.
    #[error("the device is off")]
    #[strum(props(area = "Why Sunda stands down"))]
    #[strum(props(advice = "take device=off out of the options, or out of SUNDA_OPTIONS"))]
    DeviceOff,
    /// The processor is an x86-64 without AVX2.
    #[error("the processor lacks AVX2")]
    #[strum(props(advice = "use a processor with AVX2; in a virtual machine, pass the host's processor through"))]
    NoAvx2,
    /// The JDK is older than 17.
    #[error("this is JDK {version}, and Sunda needs {known}")]
    #[strum(props(advice = "use a HotSpot JDK 17, 21, 25, 26 or 27 for glibc, such as Temurin"))]
    OldJdk { version: String, known: String },
    /// The JDK is a release that Sunda is not tested on.
    #[error("this is JDK {version}, and Sunda knows only {known}; the option any-jdk tries it all the same")]
    #[strum(props(advice = "use a HotSpot JDK 17, 21, 25, 26 or 27 for glibc, such as Temurin"))]
    UnknownJdk { version: String, known: String },
    /// The JVM is not HotSpot, or has failed one of Sunda's probes.
    #[error("{0}")]
    #[strum(props(advice = "use a HotSpot JDK 17, 21, 25, 26 or 27 for glibc, such as Temurin"))]
    UnexpectedJvm(String),
    /// The JDK is built for musl or for 32 bits.
    #[error("this JDK is {kind}, and Sunda's agent needs one {needed}")]
    #[strum(props(advice = "use a HotSpot JDK 17, 21, 25, 26 or 27 for glibc, such as Temurin"))]
    ForeignJdk { kind: String, needed: String },
    /// The system's libraries are too old for the agent, or one is missing.
    #[error("Sunda's agent needs glibc 2.28 and libgcc_s.so.1, and the loader says: {0}")]
    #[strum(props(advice = "use a system with glibc 2.28 or later, and install its package libgcc or libgcc-s1"))]
    OldSystem(String),
    /// The JVM has the debugging agent.
    #[error("a debugger may attach, and kernels would not stop at its breakpoints")]
    #[strum(props(advice = "remove -agentlib:jdwp from the JVM's flags"))]
    Debugger,
    /// The JVM has a security manager that denies what Sunda needs.
    #[error("a security manager keeps Sunda from looking at the program's streams")]
    #[strum(props(advice = "run without a security manager"))]
    SecurityManager,
    /// The JVM compiles with Graal.
    #[error("the JVM compiles with Graal, whose Math may differ from its interpreter's")]
    #[strum(props(advice = "add -XX:-UseJVMCICompiler to the JVM's flags"))]
    Graal,
    /// The JVM was started to write a CDS archive or an AOT cache.
    #[error("this JVM is going to write an archive of classes, which it does only without agents")]
    #[strum(props(advice = "nothing needs to change: Sunda runs in the JVMs that use the archive"))]
    WritesArchive,

    /// The option `cache=off` is set.
    #[error("it is off")]
    #[strum(props(area = "Why the cache is not used"))]
    #[strum(props(advice = "to spare each run some compiling, name a folder that you can write with --cache"))]
    CacheOff,
    /// The option `dump` is set, and a kernel from the cache would not be dumped.
    #[error("kernels are being dumped")]
    Dumping,
    /// There is no folder for the usual cache.
    #[error("the user has no home folder")]
    #[strum(props(advice = "to spare each run some compiling, name a folder that you can write with --cache"))]
    NoHome,
    /// Another user could put code into the cache's folder.
    #[error("another user could change {0}")]
    #[strum(props(advice = "run chmod go-w on that folder, or name another with --cache"))]
    SharedCache(String),
    /// The cache's folder cannot be opened, or the compiler has no build ID.
    #[error("{0}")]
    #[strum(props(advice = "to spare each run some compiling, name a folder that you can write with --cache"))]
    UnusableCache(String),
}

impl Reason {
    pub fn compiler_fault(cause: impl fmt::Display) -> Reason {
        Reason::CompilerFault(cause.to_string())
    }

    pub fn load_fault(cause: impl fmt::Display) -> Reason {
        Reason::LoadFault(cause.to_string())
    }

    pub fn code(&self) -> &'static str {
        match self {
            Reason::AlwaysExits(exit) | Reason::OftenExits(exit) => exit.code(),
            reason => reason.into(),
        }
    }

    pub fn advice(&self) -> Option<&'static str> {
        match self {
            Reason::AlwaysExits(exit) | Reason::OftenExits(exit) => exit.construct.get_str("advice"),
            reason => reason.get_str("advice"),
        }
    }

    /// Whether its cause may go away by itself, so that a later try could succeed.
    pub fn is_passing(&self) -> bool {
        matches!(self, Reason::MemoryLimit(_) | Reason::NoResources(_) | Reason::JvmThrew(_) | Reason::GpuMemory)
    }

    /// That of a kernel which waits only until its region can pay for it.
    pub fn forecast(&self) -> Option<Forecast> {
        match self {
            Reason::Unpromising(forecast)
            | Reason::CostlyToCompile(forecast)
            | Reason::LostBefore(forecast)
            | Reason::CompilerShare(forecast) => Some(*forecast),
            _ => None,
        }
    }

    /// Whether it shows a bug in Sunda.
    pub fn is_fault(&self) -> bool {
        matches!(self, Reason::CompilerFault(_) | Reason::LoadFault(_) | Reason::Fault(_))
    }
}
