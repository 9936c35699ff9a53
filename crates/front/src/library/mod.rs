//! What the compiler knows of the JDK by name.

mod closed;

pub use closed::{is_always_allocated, is_written_natively, why_closed};
