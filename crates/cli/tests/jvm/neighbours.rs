//! What else may be in the same JVM: other agents, archives of classes, modules and many threads.

use crate::harness::{CLASSES, JDKS, SUNDA, Setup, loops, newest, offloaded, pipelines, root, succeed, total};
use crate::libraries::JARS;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

/// The JVM's flag for an agent that may redefine classes, and starts in this one.
pub fn agent_jar(folder: &Path, class: &str) -> String {
    let [manifest, jar] = ["manifest", "agent.jar"].map(|name| folder.join(name));
    let text = format!("Premain-Class: {class}\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n");
    std::fs::write(&manifest, text).unwrap();
    succeed(Command::new("jar").arg("cfm").args([&jar, &manifest]));
    format!("-javaagent:{}", jar.display())
}

#[test]
fn a_redefined_method_is_compiled_again() {
    let folder = tempfile::tempdir().unwrap();
    let agent = agent_jar(folder.path(), "Redefined");
    for &jdk in JDKS.keys() {
        let setup = Setup { jdk, jvm: &[&agent], sunda: &["--eager"], env: &[] };
        let report = setup.compare(&CLASSES, "Redefined");
        assert_eq!((offloaded(&report, "cpu"), total(&report, "elements")), (1, 800_000), "{report:#}");
        let report = setup.compare(&CLASSES, "RedefinedMidway");
        assert!(total(&report, "kernel_elements") > 0, "{report:#}");
        let report = setup.compare(&CLASSES, "RetransformedNulls");
        assert!(total(&report, "deopts") > 0, "{report:#}");
    }
}

#[test]
fn it_stands_down_for_a_debugger() {
    let debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
    let report = Setup { jdk: newest(), jvm: &[debugger], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "Ranges");
    assert!(report["stood_down"].as_str().unwrap().contains("debugger") && pipelines(&report).is_empty(), "{report:#}");
}

const EAGER: [&str; 1] = ["--eager"];

#[test]
fn with_the_flight_recorder() {
    let folder = tempfile::tempdir().unwrap();
    let recording =
        format!("-XX:StartFlightRecording=settings=profile,filename={}", folder.path().join("run.jfr").display());
    for &jdk in JDKS.keys() {
        Setup { jdk, jvm: &[&recording, "-Xlog:jfr+startup=off"], sunda: &EAGER, env: &[] }.check(&[
            "MovingHeap",
            "Escaping",
            "ColdPath",
        ]);
    }
}

#[test]
fn what_jacoco_instruments_runs_in_java_and_the_rest_in_kernels() {
    let jar = JARS.split(':').find(|jar| jar.contains("jacoco")).unwrap();
    let agent = format!("-javaagent:{jar}=output=none,includes=ThrowMidway*:Show");
    for &jdk in JDKS.keys() {
        let setup = Setup { jdk, jvm: &[&agent], sunda: &EAGER, env: &[] };
        assert!(setup.compare(&CLASSES, "ThrowMidway").to_string().contains("leave that class out of its coverage"));
        setup.check(&["Ranges"]);
    }
}

#[test]
fn with_the_agent_given_twice() {
    let agent = format!("-agentpath:{}=device=off", Path::new(SUNDA).with_file_name("libsunda.so").display());
    Setup { jdk: newest(), jvm: &[&agent], sunda: &EAGER, env: &[] }.check(&["Ranges"]);
}

#[test]
fn with_many_threads_at_once_and_virtual_ones() {
    JDKS.keys().for_each(|&jdk| Setup { jdk, jvm: &[], sunda: &EAGER, env: &[] }.check(&["Crowd"]));
}

/// Runs `java` with these words in the folder, with and without Sunda, and asserts that kernels ran.
fn check_launch(jdk: u32, folder: &Path, words: &[&str]) {
    let plain = succeed(Command::new(&JDKS[&jdk]).args(words).current_dir(folder));
    let mut sunda = Command::new(SUNDA);
    sunda.args(["run", "--eager", "--cache", "off", "--report", "report.json", "--"]).arg(&JDKS[&jdk]);
    assert_eq!(succeed(sunda.args(words).current_dir(folder)), plain, "{words:?} on {jdk}");
    let report = serde_json::from_slice(&std::fs::read(folder.join("report.json")).unwrap()).unwrap();
    assert_eq!(offloaded(&report, "cpu"), 3, "{words:?} on {jdk}: {report:#}");
    let is_in_kernel = |one: &Value| one["method"] == "app.Main.roots" && one["device"] == "cpu";
    // The AOT cache has loaded its classes before any agent can see them.
    let is_loaded_ahead = words.iter().any(|word| word.contains("AOTCache"));
    assert!(is_loaded_ahead || loops(&report).iter().any(is_in_kernel), "{words:?} on {jdk}: {report:#}");
}

#[test]
fn from_the_module_path_and_from_archives_of_classes() {
    let folder = tempfile::tempdir().unwrap();
    let (sources, run) = (root().join("tests/modular"), |command: &mut Command| succeed(command.current_dir(&folder)));
    run(Command::new("javac")
        .args(["--release", "17", "-d", "classes"])
        .args(["module-info.java", "app/Main.java"].map(|name| sources.join(name))));
    run(Command::new("jar").args(["cf", "app.jar", "-C", "classes", "."]));
    for &jdk in JDKS.keys() {
        check_launch(jdk, folder.path(), &["--module-path", "app.jar", "--module", "app/app.Main"]);
        let dynamic = ["-XX:ArchiveClassesAtExit=app.jsa", "-XX:SharedArchiveFile=app.jsa", "-Xshare:on"];
        let ahead = ["-XX:AOTCacheOutput=app.aot", "-XX:AOTCache=app.aot", "-XX:AOTMode=on"];
        for [make, archive, insist] in [dynamic, ahead].into_iter().take(if jdk < 25 { 1 } else { 2 }) {
            run(Command::new(&JDKS[&jdk]).args([make, "-cp", "app.jar", "app.Main"]));
            check_launch(jdk, folder.path(), &[archive, insist, "-cp", "app.jar", "app.Main"]);
        }
    }
}
