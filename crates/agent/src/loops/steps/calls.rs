//! Which of the JDK's methods may be called while the heap is behind. None of those runs the program's code or has an effect,
//! but for a terminal operation, which the agent sees before any element runs.

use sunda_hotspot::Method;

/// What a method is to the stepper.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its result depends only on its arguments, and on numbers that never change.
    Pure,
    /// It makes a stream, and reads no element yet.
    Source {
        is_parallel: bool,
    },
    /// It adds to its receiver's pipeline.
    Stage {
        makes_parallel: bool,
    },
    /// It gives a number or nothing, and adds none of the program's functions but that of `forEach`.
    Terminal,
    /// It is interpreted, as far as that can be done.
    Entered,
    Unknown,
}

const STAGES: [&str; 11] = [
    "map",
    "mapToInt",
    "mapToLong",
    "mapToDouble",
    "mapToObj",
    "boxed",
    "asLongStream",
    "asDoubleStream",
    "filter",
    "peek",
    "unordered",
];
const TOTALS: [&str; 5] = ["sum", "count", "min", "max", "average"];
const NUMBERS: [&str; 6] = ["Math", "StrictMath", "Integer", "Long", "Float", "Double"];

/// `receiver` is the name of the receiver's class.
pub fn role_of(method: &Method, receiver: Option<&str>) -> Role {
    let (class, name) = (&*method.class.name, &*method.name);
    let (parameters, result) = method.descriptor.split_once(')').unwrap_or_default();
    let has_objects = parameters.contains(['L', '[']) || result.contains(['L', '[']);
    match (class, name) {
        _ if !method.class.is_jdk => Role::Entered,
        ("java/util/Arrays", "parallelSetAll") => Role::Entered,
        ("java/lang/Object" | "java/lang/Record", "<init>") => Role::Pure,
        ("java/util/Objects", "requireNonNull") if parameters == "(Ljava/lang/Object;" => Role::Pure,
        ("java/util/OptionalInt" | "java/util/OptionalLong" | "java/util/OptionalDouble", _) if !has_objects => {
            Role::Pure
        }
        _ if class.strip_prefix("java/lang/").is_some_and(|class| NUMBERS.contains(&class))
            && !has_objects
            && name != "random"
            && name != "<init>" =>
        {
            Role::Pure
        }
        ("java/util/stream/IntStream" | "java/util/stream/LongStream", "range" | "rangeClosed") => {
            Role::Source { is_parallel: false }
        }
        ("java/util/Arrays", "stream") => Role::Source { is_parallel: false },
        (_, "stream" | "parallelStream") if receiver == Some("java/util/ArrayList") => {
            Role::Source { is_parallel: name != "stream" }
        }
        _ if !class.starts_with("java/util/stream/") || receiver.is_none() => Role::Unknown,
        _ if name == "parallel" || STAGES.contains(&name) => Role::Stage { makes_parallel: name == "parallel" },
        _ if name == "forEach" || (TOTALS.contains(&name) && parameters == "(") => Role::Terminal,
        _ => Role::Unknown,
    }
}
