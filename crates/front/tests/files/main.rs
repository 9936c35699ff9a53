//! The front end's file tests, which need no running JVM.
//!
//! Each `tests/front/NAME.java` has [cases](case) in its comments, and `NAME.txt` has what they translate to.
//! `UPDATE_EXPECT=1 cargo test -p sunda-front` writes those files anew.

mod case;
mod show;

use case::Case;
use std::fs;
use std::path::{Path, PathBuf};
use sunda_classfiles::{ClassFiles, Jdk};

/// The expected files hold the bytecode indexes of this JDK's compiler and classes.
const RELEASE: u32 = 25;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/front")
}

/// The test's classes extend one in the package of streams, which only a patch of the JDK may add to.
fn compile(jdk: &Jdk, sources: &[PathBuf], classes: &Path) {
    let support = folder().join("support");
    let patch = |folder: &Path| format!("java.base={}", folder.display());
    jdk.compile(&["--patch-module", &patch(&support)], &[support.join("java/util/stream/Stage.java")], classes);
    jdk.compile(&["--patch-module", &patch(classes)], sources, classes);
}

#[test]
fn translations_are_as_expected() {
    let files = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|end| end == "java")).collect();
    sources.sort();
    let jdk = Jdk::of_release(RELEASE);
    let classes = tempfile::tempdir().unwrap();
    compile(&jdk, &sources, classes.path());

    let check = |source: &PathBuf| {
        let outer = source.file_stem().unwrap().to_str().unwrap();
        let cases = Case::all_in(outer, &fs::read_to_string(source).unwrap());
        assert!(!cases.is_empty(), "{outer} has no case");
        let shown = cases.iter().map(|case| case.run(ClassFiles::new(&jdk, classes.path().into())));
        expect_test::expect_file![source.with_extension("txt")].assert_eq(&shown.collect::<Vec<_>>().join("\n"));
    };
    // One file's failure must not hide another's.
    let failed: Vec<_> = sources.iter().filter(|source| std::panic::catch_unwind(|| check(source)).is_err()).collect();
    assert!(failed.is_empty(), "these are not as expected: {failed:#?}");
}
