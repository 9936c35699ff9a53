//! All that the compiler knows of the JDK by name. The parser only asks.
//!
//! | Module | Key | Says |
//! |---|---|---|
//! | `methods` | Class, name and descriptor | What a method means, such as the intrinsic that replaces its calls |
//! | `fields` | Class, name and type | Which fields the intrinsics read |
//! | `classes` | Class or package | How code and objects of a class are treated |
//! | `components` | Type | How a record hashes and compares it |
//! | `closed` | Start of a class's name | Which code no kernel may run |
//! | `quiet` | Start of a class's name | Which code cannot wait for another element |
//!
//! Names are in the internal form. Each lies in a package of the JDK, so no class of a program has it. A method that
//! some JDK lacks or spells differently just has no meaning there, and is inlined or left to Java like any other.

mod classes;
mod closed;
mod components;
mod fields;
mod intrinsics;
mod methods;
mod quiet;
#[cfg(test)]
mod tests;

pub(crate) use classes::{Trait, has, is_reserved};
pub use classes::{is_always_allocated, is_written_natively};
pub use closed::{may_drop_lock, why_closed};
pub(crate) use components::{comparison_of, hash_of};
pub(crate) use intrinsics::{Call, Outcome, read_volatile};
pub(crate) use methods::{Bootstrap, Meaning, meaning};
pub(crate) use quiet::is_quiet;

/// The method by which a sink takes an element, whatever the type of that.
pub(crate) const SINK_METHOD: &str = "accept";

/// The method in which each of the JDK's spliterators hands its elements to a stream's sinks.
pub(crate) const TRAVERSAL: &str = "forEachRemaining";
