//! Other agents in the same JVM.

use crate::harness::{CLASSES, JDKS, Setup, newest, offloaded, pipelines, succeed, total};
use std::process::Command;

#[test]
fn a_redefined_method_is_compiled_again() {
    let folder = tempfile::tempdir().unwrap();
    let [manifest, jar] = ["manifest", "agent.jar"].map(|name| folder.path().join(name));
    std::fs::write(&manifest, "Premain-Class: Redefined\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n")
        .unwrap();
    succeed(Command::new("jar").arg("cfm").args([&jar, &manifest]));
    for &jdk in JDKS.keys() {
        let setup = Setup { jdk, jvm: &[&format!("-javaagent:{}", jar.display())], sunda: &["--eager"], env: &[] };
        let report = setup.compare(&CLASSES, "Redefined");
        assert_eq!((offloaded(&report, "cpu"), total(&report, "elements")), (1, 800_000), "{report:#}");
    }
}

#[test]
fn it_stands_down_for_a_debugger() {
    let debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
    let report = Setup { jdk: newest(), jvm: &[debugger], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "Ranges");
    assert!(report["stood_down"].as_str().unwrap().contains("debugger") && pipelines(&report).is_empty(), "{report:#}");
}
