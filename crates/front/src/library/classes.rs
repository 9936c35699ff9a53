//! Classes whose code or objects get special treatment.

use Classes::{Class, Package};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    /// Every object is an instance of it.
    Root,
    /// Its objects are text.
    Text,
    /// It implements streams. Nothing changes its final fields, and its methods repeat on the stack without being
    /// recursive: each sink calls the next.
    Stream,
    /// Its `valueOf` has a cache of boxes. All the program's boxing goes through that, so its profile says
    /// nothing of one caller.
    CachesBoxes,
    /// Its loops walk the stages of a stream inside the element. They are unrolled, so that the stages stay virtual.
    WalksStages,
    /// It chooses among many ways by its int fields, and most of those ways would not fit in a kernel. So they are
    /// always guessed.
    HasSettings,
    /// It is Sunda's own, and no stack trace shows it.
    Hidden,
    /// It checks the bounds of a buffer before each access to its memory.
    Buffer,
    /// An `InternalError` is an instance of it.
    CatchesInternalError,
    /// The VM must see each instance of it and of its subclasses.
    AlwaysAllocated,
    /// Native code changes its final fields, as `System.setOut` does.
    WrittenNatively,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Classes {
    Class(&'static str),
    /// With the packages below it. It ends in a slash.
    Package(&'static str),
}

/// The sink by which a kernel computes the keys of a reduction.
pub(super) const KEYS: &str = "java/util/stream/SundaKeys";

pub(super) const TRAITS: &[(Trait, Classes)] = &[
    (Trait::Root, Class("java/lang/Object")),
    (Trait::Text, Class("java/lang/String")),
    (Trait::Stream, Package("java/util/stream/")),
    (Trait::CachesBoxes, Class("java/lang/Boolean")),
    (Trait::CachesBoxes, Class("java/lang/Character")),
    (Trait::CachesBoxes, Class("java/lang/Integer")),
    (Trait::CachesBoxes, Class("java/lang/Long")),
    (Trait::CachesBoxes, Class("java/lang/Short")),
    (Trait::WalksStages, Class("java/util/stream/AbstractPipeline")),
    (Trait::HasSettings, Class("java/awt/image/ColorModel")),
    (Trait::HasSettings, Class("java/awt/image/ComponentColorModel")),
    (Trait::HasSettings, Class("java/awt/image/DirectColorModel")),
    (Trait::HasSettings, Class("java/awt/image/IndexColorModel")),
    (Trait::HasSettings, Class("java/awt/image/PackedColorModel")),
    (Trait::HasSettings, Class("java/util/stream/SundaKeys$Key")),
    (Trait::Hidden, Class(KEYS)),
    (Trait::Buffer, Package("java/nio/")),
    (Trait::CatchesInternalError, Class("java/lang/InternalError")),
    (Trait::CatchesInternalError, Class("java/lang/VirtualMachineError")),
    (Trait::CatchesInternalError, Class("java/lang/Error")),
    (Trait::CatchesInternalError, Class("java/lang/Throwable")),
    (Trait::AlwaysAllocated, Class("java/lang/ClassLoader")),
    (Trait::AlwaysAllocated, Class("java/lang/String")),
    (Trait::AlwaysAllocated, Class("java/lang/Thread")),
    (Trait::AlwaysAllocated, Class("java/lang/Throwable")),
    (Trait::AlwaysAllocated, Class("java/lang/ref/Reference")),
    (Trait::AlwaysAllocated, Package("java/lang/invoke/")),
    (Trait::WrittenNatively, Class("java/lang/System")),
];

impl Classes {
    pub(super) fn contains(self, class: &str) -> bool {
        match self {
            Class(name) => class == name,
            Package(name) => class.starts_with(name),
        }
    }
}

pub(crate) fn has(class: &str, wanted: Trait) -> bool {
    TRAITS.iter().any(|&(found, classes)| found == wanted && classes.contains(class))
}

/// Whether only the JVM and the JDK can define a class of this name.
pub(crate) fn is_reserved(class: &str) -> bool {
    class.starts_with('[') || class.starts_with("java/")
}

/// Whether the VM must see each instance of this class and of its subclasses, so that none may be virtual.
pub fn is_always_allocated(class: &str) -> bool {
    has(class, Trait::AlwaysAllocated)
}

/// Whether the final fields of this class may change, as `System.setOut` and its like change them.
pub fn is_written_natively(class: &str) -> bool {
    has(class, Trait::WrittenNatively)
}
