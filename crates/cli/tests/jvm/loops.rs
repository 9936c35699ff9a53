//! Plain loops and sequential streams: the programs of `tests/programs/loops`, and what the commands say of them.

use crate::harness::{CLASSES, EAGER_WITH_LOOPS, JDKS, Setup, loops, newest, root};
use crate::libraries::JARS;
use crate::neighbours::agent_jar;
use crate::programs::FOLDERS;
use crate::user::Home;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use sunda_fuzz::machine::entries;

const EAGER: Setup = Setup { jdk: 0, jvm: &[], sunda: &[EAGER_WITH_LOOPS], env: &[] };

fn has_run_in_kernel(one: &Value) -> bool {
    one["kernel_elements"].as_u64() > Some(0)
}

/// Asserts what the comments at the ends of the program's lines say: `in a kernel`, or `in Java:` and a reason's code. Rows
/// cannot be checked while a collector moves them, so a loop that needs that must then stay in Java.
fn check(setup: Setup, source: &Path) {
    let class = source.file_stem().unwrap().to_str().unwrap();
    let report = setup.compare(&CLASSES, class);
    let text = fs::read_to_string(source).unwrap();
    let claims =
        Vec::from_iter((1..).zip(text.lines()).filter_map(|(nth, line)| Some((nth, line.split_once("// in ")?.1))));
    assert!(!claims.is_empty(), "{class} claims nothing");
    for (line, claim) in claims {
        let mut there = loops(&report).iter().filter(|one| one["source"] == format!("{class}.java:{line}"));
        let is_refused = claim.ends_with("by a check of rows") && report["jvm"]["collector"] == "Shenandoah";
        let claim = if is_refused { "Java: loop-dependence" } else { claim };
        let holds = match claim.strip_prefix("Java: ") {
            Some(code) => there.any(|one| one["code"] == code),
            None => there.any(has_run_in_kernel),
        };
        assert!(holds, "{class}.java:{line} did not run in {claim} with {setup:?}: {report:#}");
    }
}

fn check_all(setup: Setup) {
    entries(root().join("tests/programs/loops")).iter().for_each(|source| check(setup, source));
}

#[test]
fn on_each_jdk() {
    JDKS.keys().for_each(|&jdk| check_all(Setup { jdk, ..EAGER }));
}

#[test]
fn with_other_vectors_and_a_collector_that_moves_objects_all_the_time() {
    let jvm = ["-XX:+UseShenandoahGC", "-XX:+UnlockDiagnosticVMOptions", "-XX:ShenandoahGCHeuristics=aggressive"];
    check_all(Setup { jdk: newest(), jvm: &jvm, sunda: &[EAGER_WITH_LOOPS, "--isa", "avx2"], env: &[] });
}

#[test]
fn with_guards_that_fail_at_random() {
    let setup = Setup { jdk: newest(), sunda: &[EAGER_WITH_LOOPS, "--force-deopt", "1"], ..EAGER };
    let has_kernel = |source: &PathBuf| {
        loops(&setup.compare(&CLASSES, source.file_stem().unwrap().to_str().unwrap())).iter().any(has_run_in_kernel)
    };
    // A short loop may fail a guard in front of each launch.
    let with_kernels = entries(root().join("tests/programs/loops")).into_iter().filter(has_kernel).count();
    assert!(with_kernels >= 5, "only {with_kernels} programs had a loop in a kernel");
}

#[test]
fn within_the_rules_of_jni() {
    check_all(Setup { jdk: *JDKS.keys().next().unwrap(), jvm: &["-Xcheck:jni"], ..EAGER });
}

#[test]
fn the_programs_of_parallel_streams_give_the_same_with_their_loops_in_kernels_too() {
    Setup { jdk: newest(), ..EAGER }.check(&FOLDERS);
}

#[test]
fn a_full_heap_leaves_the_locals_in_step_with_it() {
    let source = root().join("tests/programs/special/FullHeapInLoop.java");
    JDKS.keys().for_each(|&jdk| check(Setup { jdk, jvm: &["-Xmx64m", "-XX:+UseSerialGC"], ..EAGER }, &source));
}

#[test]
fn a_redefined_loop_is_compiled_again() {
    let folder = tempfile::tempdir().unwrap();
    let agent = agent_jar(folder.path(), "RedefinedLoop");
    let source = root().join("tests/programs/special/RedefinedLoop.java");
    JDKS.keys().for_each(|&jdk| check(Setup { jdk, jvm: &[&agent], ..EAGER }, &source));
}

#[test]
fn jacoco_records_the_same_coverage() {
    let (home, jar) = (Home::new(), JARS.split(':').find(|jar| jar.contains("jacoco")).unwrap());
    // The file starts with the session's name and times.
    let coverage = |prefix: &str| {
        let agent = format!("-javaagent:{jar}=destfile=coverage,append=false,sessionid=x,includes=InOrder");
        (
            home.run(&format!("{prefix} java {agent} InOrder")).has(0, &[]).printed,
            fs::read(home.path("coverage")).unwrap()[25..].to_vec(),
        )
    };
    assert_eq!(coverage(""), coverage("sunda run --eager --report r.json --"));
    assert!(!loops(&home.report("r.json")).is_empty());
}

#[test]
fn with_default_options_a_loop_in_main_is_found_and_taken_over() {
    let home = Home::new();
    home.run("sunda run --report r.json -- java RunsOnce").has(0, &["0 other pictures"]);
    let report = home.report("r.json");
    assert!(loops(&report).iter().any(has_run_in_kernel), "{report:#}");
}

#[test]
fn the_commands_show_loops_as_they_show_pipelines() {
    let home = Home::new();
    home.run("sunda run --eager --report r.json --dump dump -- java InOrder").has(0, &[]);
    let dependence = "the store at InOrder.recurrence (InOrder.java:14) and the load at InOrder.recurrence \
                      (InOrder.java:14) may touch the same place in different iterations [loop-dependence]";
    home.run("sunda explain r.json").has(0, &["hot loops ran in kernels", "iterations", dependence]);
    home.run("sunda explain r.json --html page.html; cat page.html").has(0, &["InOrder.java:18"]);
    home.run("sunda explain r.json --require InOrder.java:18").has(0, &[]);
    home.run("sunda explain r.json --require InOrder.java:14").has(1, &["may touch the same place"]);
    home.run("sunda inspect dump").has(0, &["the loop in InOrder.rowSums (InOrder.java:18) for cpu"]);
    home.run("sunda inspect dump --kernel InOrder.java:18 --stage assembly").has(0, &["ret"]);
    let perf_map = "sunda run --eager --perf-map -- java InOrder & wait $!; cat /tmp/perf-$!.map; rm /tmp/perf-$!.map";
    home.run(perf_map).has(0, &["InOrder.rowSums (InOrder.java:18) [sunda]"]);
}

#[test]
fn options_choose_which_loops_are_taken() {
    let in_kernels = |options: &[&str]| {
        let sunda = [&[EAGER_WITH_LOOPS], options].concat();
        let report = Setup { jdk: newest(), sunda: &sunda, ..EAGER }.compare(&CLASSES, "OnAnyThread");
        let methods = loops(&report).iter().filter(|one| has_run_in_kernel(one)).map(|one| one["method"].clone());
        (methods.into_iter().any(|method| method == "OnAnyThread.chunk"), loops(&report).is_empty())
    };
    assert_eq!(in_kernels(&["--include", "OnAnyThread"]), (true, false));
    assert_eq!(in_kernels(&["--include", "com.acme"]), (false, false));
    assert_eq!(in_kernels(&["--exclude", "OnAnyThread"]), (false, false));
    assert_eq!(in_kernels(&["--no-loops"]), (false, true));
}
