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

pub fn compiler() -> Result<sunda_wire::Compiler, sunda_reason::Reason> {
    sunda_wire::Compiler::start(&built(sunda_wire::PROGRAM), std::process::Stdio::inherit())
}

/// In order. A missing folder has none.
pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The `java` of each JDK, by version.
pub type Jdks = BTreeMap<u32, PathBuf>;

const USUAL: [u32; 3] = [17, 21, 25];

fn jdk_at(home: PathBuf) -> Option<(u32, PathBuf)> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    let version = release.split_once("JAVA_VERSION=\"")?.1.split(|letter: char| !letter.is_ascii_digit()).next()?;
    Some((version.parse().ok()?, home.join("bin/java")))
}

/// The machine's own JDKs, and those that CI adds where it has none of a version.
pub static INSTALLED: LazyLock<Jdks> = LazyLock::new(|| {
    let on_path = which::which("java").ok().and_then(|java| Some(java.canonicalize().ok()?.parent()?.parent()?.into()));
    let fetched = entries(root().join("target/jdks")).into_iter().map(|prefix| prefix.join("lib/jvm"));
    let all = fetched.chain(entries("/usr/lib/jvm")).chain(on_path).filter_map(jdk_at);
    let found: Jdks = all.filter(|(version, _)| USUAL.contains(version)).collect();
    let needed = if std::env::var_os("SUNDA_TEST_ALL_JDKS").is_some() { USUAL.len() } else { 1 };
    assert!(found.len() >= needed, "of the JDKs {USUAL:?} there are only {found:?}");
    found
});

/// The newest builds that `./x` has fetched.
pub static UPDATES: LazyLock<Jdks> = LazyLock::new(|| {
    let homes =
        entries(root().join("target/updates")).into_iter().flat_map(|one| entries(one.join("root/usr/lib/jvm")));
    homes.filter_map(jdk_at).collect()
});

/// Those that the tests run on: the installed ones, or the updates whose versions `SUNDA_TEST_UPDATES` lists.
pub static JDKS: LazyLock<Jdks> = LazyLock::new(|| {
    let Ok(versions) = std::env::var("SUNDA_TEST_UPDATES") else { return INSTALLED.clone() };
    let update = |version: &str| {
        let found = version.parse().ok().and_then(|version| UPDATES.get_key_value(&version));
        found.map(|(&version, java)| (version, java.clone())).unwrap_or_else(|| panic!("there is no JDK {version}"))
    };
    versions.split_whitespace().map(update).collect()
});

/// For `LD_LIBRARY_PATH`: the folder in which `./x` puts the stand-in for CUDA's driver.
pub fn stand_in() -> PathBuf {
    root().join("target/fake-gpu")
}
