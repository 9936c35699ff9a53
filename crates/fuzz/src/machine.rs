//! What the tests and the fuzzers find on this machine, once the project has been built.

use std::path::PathBuf;
pub use sunda_jdks::{INSTALLED, JDKS, UPDATES, entries, root};

pub fn built(name: &str) -> PathBuf {
    root().join("target/release").join(name)
}

pub fn compiler() -> Result<sunda_wire::Compiler, sunda_reason::Reason> {
    sunda_wire::Compiler::start(&built(sunda_wire::PROGRAM), std::process::Stdio::inherit())
}

/// For `LD_LIBRARY_PATH`: the folder in which `./x` puts the stand-in for CUDA's driver.
pub fn stand_in() -> PathBuf {
    root().join("target/fake-gpu")
}
