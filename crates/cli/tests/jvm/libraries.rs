//! Other people's bytecode, from their unmodified jars and compilers. Maven fetches them.

use crate::harness::{EAGER_WITH_LOOPS, JDKS, Setup, loops, newest, offloaded, root, succeed};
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

const JAVAC: [&str; 1] = ["com.sun.tools.javac.Main"];

/// Compiles a source with the compiler of that main class, and gives the folder of classes.
fn compile(compiler: &[&str], source: &str, class: &str) -> PathBuf {
    let classes: PathBuf = Path::new(env!("CARGO_TARGET_TMPDIR")).join(class);
    std::fs::create_dir_all(&classes).unwrap();
    let mut java = Command::new(&JDKS[&newest()]);
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &JARS]).args(compiler).args(["-classpath", &JARS, "-d"]).arg(&classes);
    succeed(java.arg(root().join("tests/libraries").join(source)));
    classes
}

/// Asserts that so many pipelines of the class ran in kernels.
fn check(compiler: &[&str], source: &str, class: &str, kernels: usize) {
    let classes = compile(compiler, source, class);
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &[EAGER_WITH_LOOPS], env: &[("CLASSPATH", &JARS)] };
    let report = setup.compare(&classes, class);
    assert!(offloaded(&report, "cpu") >= kernels, "{report:#}");
}

#[test]
fn ejml() {
    check(&JAVAC, "Products.java", "Products", 4);
}

#[test]
fn kotlin() {
    check(&["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect"], "Streams.kt", "StreamsKt", 3);
}

#[test]
fn scala() {
    check(&["scala.tools.nsc.Main"], "Streams.scala", "Streams", 3);
}

#[test]
fn the_loops_of_commons_math_and_ejml() {
    // With all their paths, two nests there are past the compiler's limits.
    let sunda = [EAGER_WITH_LOOPS, "--exclude", "org.ejml.dense.row.decomposition.eig.watched"];
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &sunda, env: &[("CLASSPATH", &JARS)] };
    let report = setup.compare(&compile(&JAVAC, "Routines.java", "Routines"), "Routines");
    for jar in ["commons-math3", "ejml-ddense"] {
        let of_jar = loops(&report).iter().filter(|one| one["jar"].as_str().is_some_and(|name| name.starts_with(jar)));
        assert!(of_jar.filter(|one| one["kernel_elements"].as_u64() > Some(0)).count() >= 15, "{jar}: {report:#}");
    }
}

#[test]
fn each_class_of_the_jars_verifies_with_its_hooks() {
    let classes = compile(&JAVAC, "Verified.java", "Verified");
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &[], env: &[("CLASSPATH", &JARS)] };
    setup.compare(&classes, "Verified");
}
