//! What the tests and the fuzzers find on this machine, once the project has been built.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn built(name: &str) -> PathBuf {
    root().join("target/release").join(name)
}

/// In order. A missing folder has none.
pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The `java` of each supported JDK, by version.
pub static JDKS: LazyLock<BTreeMap<u32, PathBuf>> = LazyLock::new(|| {
    let on_path = which::which("java").ok().and_then(|java| Some(java.canonicalize().ok()?.parent()?.parent()?.into()));
    let fetched = entries(root().join("target/jdks")).into_iter().map(|prefix| prefix.join("lib/jvm"));
    let supported = |home: PathBuf| {
        let release = fs::read_to_string(home.join("release")).ok()?;
        let version =
            [17, 21, 25].into_iter().find(|version| release.contains(&format!("JAVA_VERSION=\"{version}")))?;
        Some((version, home.join("bin/java")))
    };
    let found: BTreeMap<_, _> = fetched.chain(entries("/usr/lib/jvm")).chain(on_path).filter_map(supported).collect();
    let needed = if std::env::var_os("SUNDA_TEST_ALL_JDKS").is_some() { 3 } else { 1 };
    assert!(found.len() >= needed, "of the JDKs 17, 21 and 25 there are only {found:?}");
    found
});

/// For `LD_LIBRARY_PATH`: the folder in which `./x` puts the stand-in for CUDA's driver.
pub fn stand_in() -> PathBuf {
    root().join("target/fake-gpu")
}
