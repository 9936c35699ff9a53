//! The JDKs that tests and fuzzers run on. A missing one is a panic, so that no test passes for lack of it.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The checkout.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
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

/// Such as `17.0.15`.
pub fn version_at(home: &Path) -> Option<String> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    let line = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?;
    Some(line.trim_matches('"').into())
}

fn jdk_at(home: PathBuf) -> Option<(u32, PathBuf)> {
    let release = version_at(&home)?.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    home.join("bin/javac").exists().then(|| (release, home.join("bin/java")))
}

/// The machine's own JDKs, and those that `./x` adds where it has none of a version.
pub static INSTALLED: LazyLock<Jdks> = LazyLock::new(|| {
    let on_path = which::which("java").ok().and_then(|java| Some(java.canonicalize().ok()?.parent()?.parent()?.into()));
    let fetched = entries(root().join("target/jdks")).into_iter().map(|prefix| prefix.join("lib/jvm"));
    let all = fetched.chain(entries("/usr/lib/jvm")).chain(on_path).filter_map(jdk_at);
    let found: Jdks = all.filter(|(version, _)| USUAL.contains(version)).collect();
    assert!(
        found.len() == USUAL.len(),
        "of the JDKs {USUAL:?} there are only {found:?}; `./x test` fetches the others"
    );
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
