//! The Java classes that the agent adds to `java.base`, as class files. Their sources are in `java/`. Those in
//! `recorded/` are for the Flight Recorder, and belong to no module.
//!
//! They run inside other people's programs, so they use no lambda and no stream, and their methods are hidden from
//! stack traces. They are listed by name, so a class comes before those nested in it, which may extend it.
#![forbid(unsafe_code)]

/// Each class's name in the internal form, and its bytes.
pub const CLASSES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/classes.rs"));

/// The constants of `SundaAccount`, among them all that it assumes of the agent's memory.
pub mod account {
    include!(concat!(env!("OUT_DIR"), "/account.rs"));
}

/// The constants of `SundaSinks`: what a last sink takes.
pub mod sinks {
    include!(concat!(env!("OUT_DIR"), "/sinks.rs"));
}

/// The constants of `SundaSource`: the types of element.
pub mod source {
    include!(concat!(env!("OUT_DIR"), "/source.rs"));
}

/// The constants of `SundaLoops`.
pub mod loops {
    include!(concat!(env!("OUT_DIR"), "/loops.rs"));
}
