//! Other people's bytecode, from their unmodified jars and compilers. Maven fetches them.

use crate::harness::{JDKS, Setup, newest, offloaded, root, succeed};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub static JARS: LazyLock<String> = LazyLock::new(|| {
    let list = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jars.txt");
    let mut maven = Command::new("mvn");
    maven
        .args(["--quiet", "--batch-mode", "dependency:build-classpath"])
        .arg(format!("-Dmdep.outputFile={}", list.display()));
    succeed(maven.current_dir(root().join("tests/libraries")));
    std::fs::read_to_string(list).unwrap()
});

/// Compiles a source with the compiler of that main class, and asserts that so many pipelines of the class ran in kernels.
fn check(compiler: &[&str], source: &str, class: &str, kernels: usize) {
    let classes: PathBuf = Path::new(env!("CARGO_TARGET_TMPDIR")).join(class);
    std::fs::create_dir_all(&classes).unwrap();
    let mut java = Command::new(&JDKS[&newest()]);
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &JARS]).args(compiler).args(["-classpath", &JARS, "-d"]).arg(&classes);
    succeed(java.arg(root().join("tests/libraries").join(source)));
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &["--eager"], env: &[("CLASSPATH", &JARS)] };
    let report = setup.compare(&classes, class);
    assert!(offloaded(&report, "cpu") >= kernels, "{report:#}");
}

#[test]
fn ejml() {
    check(&["com.sun.tools.javac.Main"], "Products.java", "Products", 4);
}

#[test]
fn kotlin() {
    check(&["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect"], "Streams.kt", "StreamsKt", 3);
}

#[test]
fn scala() {
    check(&["scala.tools.nsc.Main"], "Streams.scala", "Streams", 3);
}
