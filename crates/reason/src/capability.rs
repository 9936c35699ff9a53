//! The parts of a JVM that Sunda can do without.

use strum::{Display, EnumString, VariantNames};

/// What Sunda does by itself where it has understood the JVM, and otherwise leaves to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Capability {
    /// Without it, objects are made through JNI.
    Allocation,
    /// Without it, references are stored through JNI.
    CardMarks,
    /// Without it, an element leaves its kernel before any effect.
    Interpreter,
    /// Without it, methods with an `invokedynamic` run in Java.
    CallSites,
    /// Without it, an element leaves its kernel at a memory segment.
    Segments,
    /// Without it, all paths are compiled, whether they have run or not.
    Profile,
}
