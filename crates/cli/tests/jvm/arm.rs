//! The archive and the jar for AArch64, with Debian's JDKs under `qemu-user`.
//!
//! Only a machine that is set up for it starts that processor's programs by itself. So `sunda-compiler` is replaced by a script,
//! which runs the real one under the emulator. The emulator's own memory counts against the compiler's limit, so the largest
//! kernels do not fit.

use crate::harness::{loops, offloaded, pipelines, root};
use crate::user::Home;

/// The jar's folder keeps a file that has the right length.
const EMULATE_COMPILER: &str = r#"mv sunda-compiler real-compiler
    printf '#!/bin/sh\nexec qemu-aarch64 -cpu neoverse-n1 "$(dirname "$0")/real-compiler" "$@"\n' >sunda-compiler
    truncate -r real-compiler sunda-compiler; chmod 500 sunda-compiler"#;
const WITH_ARCHIVE: &str = "-agentpath:\"$PWD/bin/libsunda.so\"=eager,no-loops,report=r.json";

fn unpacked() -> Home {
    let home = Home::with_archive("aarch64");
    home.run(&format!("cd bin; {EMULATE_COMPILER}")).has(0, &[]);
    home
}

/// What the class prints. Hot code throws exceptions with their messages.
fn java(home: &Home, jdk: u32, flags: &str, class: &str) -> String {
    let java = root().join(format!("target/arm/jdk{jdk}/bin/java"));
    let line = format!(
        "timeout -s KILL 1800 \"$JAVA\" -XX:-OmitStackTraceInFastThrow -Djava.awt.headless=true {flags} {class}"
    );
    home.run_with(&line, &[("JAVA", java.as_ref())]).has(0, &[]).printed
}

/// Asserts that each class prints what it does without Sunda, and has had a kernel.
fn check(home: &Home, jdk: u32, flags: &str, classes: &[&str]) {
    for class in classes {
        let ours = java(home, jdk, &format!("{flags} {WITH_ARCHIVE}"), class);
        assert_eq!(ours, java(home, jdk, flags, class), "{class} on JDK {jdk} with {flags}");
        let report = home.report("r.json");
        assert!(offloaded(&report, "cpu") > 0 && sunda_fuzz::reports::fault(&report).is_none(), "{report:#}");
        assert!(report["without"].as_object().unwrap().is_empty(), "{report:#}");
    }
}

#[test]
fn the_archive_runs_kernels_that_give_up_and_that_allocate() {
    let home = unpacked();
    check(&home, 25, "", &["ColdPath", "OldToYoung"]);
    home.run("qemu-aarch64 bin/sunda explain r.json").has(0, &["OldToYoung.java"]);
}

#[test]
fn the_jar_runs_a_stream_and_a_loop() {
    let home = Home::with_jar();
    let plain = java(&home, 25, "-javaagent:sunda.jar=device=off", "Switched");
    home.run(&format!("cd data/sunda/*; {EMULATE_COMPILER}")).has(0, &[]);
    assert_eq!(java(&home, 25, "-javaagent:sunda.jar=eager,report=r.json", "Switched"), plain);
    let report = home.report("r.json");
    assert!(offloaded(&report, "cpu") == 1 && loops(&report)[0]["device"] == "cpu", "{report:#}");
}

#[test]
#[ignore = "./x matrix runs it"]
fn on_each_jdk_under_the_emulator() {
    let classes = [
        "ArrayKinds",
        "FloatCorners",
        "IntegerCorners",
        "NarrowLanes",
        "UnevenLoops",
        "ExceptionKinds",
        "LateClasses",
        "ThrowMidway",
        "Atomics",
        "Dispatch",
        "Escaping",
        "NewArrays",
        "Recursion",
    ];
    let home = unpacked();
    for jdk in [17, 21, 25] {
        check(&home, jdk, "", &classes);
        check(&home, jdk, "", &["MathBits"]);
        assert!(
            pipelines(&home.report("r.json")).iter().all(|one| !one["reason"].to_string().contains("does not know"))
        );
    }
}

#[test]
#[ignore = "./x matrix runs it"]
fn with_each_collector() {
    let home = unpacked();
    for collector in ["G1", "Parallel", "Serial", "Shenandoah", "Z"] {
        check(&home, 25, &format!("-XX:+Use{collector}GC -Xmx512m"), &["MovingHeap", "OldToYoung", "Escaping"]);
    }
}
