//! `compare`, `doctor`, `cache`, `agent-path`, completions, and where options come from.

use crate::harness::{JDKS, offloaded, pipelines};
use crate::user::Home;

#[test]
fn compare_gives_both_runs_the_same_input() {
    let said = Home::new().run("printf ab | sunda compare --eager java Server");
    said.has(
        0,
        &["Running without Sunda", "30,000 elements, 100% in a kernel", "The output is the same.", "With Sunda it was"],
    );
}

#[test]
fn compare_takes_turns_and_gives_the_spread() {
    let home = Home::new();
    home.run("sunda compare --runs 3 -- sh -c 'echo -n ${JAVA_TOOL_OPTIONS:+S}. >>turns'")
        .has(0, &["Without Sunda: ", "at the median of 3 runs, from", "with 95% confidence"]);
    assert_eq!(home.run("cat turns").printed, ".S.S...S.");
    home.run("sunda compare -- java -javaagent:lib/sunda-0.1.0.jar=summary Server")
        .has(2, &["no run would be without Sunda"]);
    home.run("sunda compare --runs 0 -- true").has(2, &["from 1 to 1000"]);
}

#[test]
fn compare_tells_what_varies_from_what_differs() {
    let home = Home::new();
    home.run("yes | sunda compare -- sh -c 'echo a; echo $$' || exit ${PIPESTATUS[1]}")
        .has(0, &["the same, but for 1 line"]);
    let differs = home.run("sunda compare -- sh -c 'echo a; echo ${JAVA_TOOL_OPTIONS:+agent}'");
    differs.has(1, &["DIFFERS, first in line 2 of standard output", "with Sunda:    agent"]);
    home.run("sunda compare -- java -jar none.jar").has(0, &["fails without Sunda", "none.jar"]);
}

#[test]
fn options_come_from_the_environment_and_flags_win() {
    let home = Home::new();
    let kernels = |line: &str| {
        home.run(line).has(0, &[]);
        offloaded(&home.report("r.json"), "cpu")
    };
    assert!(kernels("SUNDA_OPTIONS=' Eager, report=r.json' java \"$(sunda agent-path)\" Ranges") > 0);
    assert_eq!(kernels("SUNDA_OPTIONS='--eager --device OFF' sunda run --report r.json java Ranges"), 0);
    assert!(kernels("SUNDA_OPTIONS=eager,device=off sunda run --device ' Auto ' --report r.json java Ranges") > 0);
    assert!(kernels("flag=$(sunda agent-path --eager --report r.json); rm r.json; cd /; java \"$flag\" Ranges") > 0);
    home.run("SUNDA_OPTIONS=egaer sunda run java").has(2, &["in SUNDA_OPTIONS", "did you mean eager?"]);
    home.run("sunda run --devise cpu -- java").has(2, &["did you mean --device?"]);
    home.run("sunda run --math exakt -- java").has(2, &["did you mean exact?"]);
    home.run("sunda run --help").has(0, &["Examples:", "--exclude"]);
    home.run("sunda explian").has(2, &["did you mean explain?"]);
}

#[test]
fn classes_can_be_included_and_excluded() {
    let home = Home::new();
    let cases = [
        ("--exclude 'Server$Point'", Some("it runs code of Server$Point, which is excluded")),
        ("--exclude other,Serve", None),
        ("--include other --include server", None),
        ("--include 'com.acme.*'", Some("it runs no code of com.acme, which alone is included")),
    ];
    for (flags, reason) in cases {
        home.run(&format!("sunda run --eager {flags} --report r.json -- java Server")).has(0, &[]);
        let report = home.report("r.json");
        assert_eq!(
            (pipelines(&report)[0]["reason"].as_str(), offloaded(&report, "cpu")),
            (reason, reason.is_none().into())
        );
    }
}

#[test]
fn the_doctor_tests_each_jdk_and_knows_cures() {
    let home = Home::new();
    for (version, java) in &*JDKS {
        let said = home.run_with("sunda doctor \"$JAVA\" -XX:+UseParallelGC", &[("JAVA", java.as_ref())]);
        said.has(
            0,
            &[&format!("JDK        {version}"), "Parallel", "a kernel gave Java's result", "stand-in", "works here"],
        );
    }
    let debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
    home.run(&format!("sunda doctor java {debugger}")).has(1, &["PROBLEM  JDK", "cure: remove -agentlib:jdwp"]);
    home.run("sunda doctor java -Xnonsense").has(1, &["Unrecognized option: -Xnonsense"]);
    home.run("PATH=$(dirname \"$(which sunda)\") JAVA_HOME= sunda doctor")
        .has(1, &["there is no java", "cure: use a HotSpot"]);
    home.run("SUNDA_OPTIONS=devise=cpu sunda doctor").has(1, &["PROBLEM  Options"]);
    home.run("chmod 777 cache/sunda; FAKE_CUDA_VERSION=10000 sunda doctor")
        .has(0, &["cure: run chmod", "is for CUDA 10.0"]);
}

#[test]
fn the_cache_is_shown_and_cleared() {
    let home = Home::new();
    home.run("sunda cache").has(0, &["has 0 kernels"]);
    home.run("sunda run --eager --no-loops java Server; touch cache/sunda/mine.txt; sunda cache")
        .has(0, &["cache/sunda has 1 kernel,"]);
    home.run("sunda cache Clear").has(0, &["Removed 1 kernel,"]);
    assert_eq!(home.run("ls cache/sunda").printed, "mine.txt\n");
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let home = Home::new();
    for (words, expected) in
        [("sunda doc", "doctor\n"), ("sunda run --summ", "--summary\n"), ("sunda run --math u", "ulp\n")]
    {
        let ask = "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _sunda sunda ${COMP_WORDS[-1]} ${COMP_WORDS[-2]}; echo ${COMPREPLY[@]}";
        assert_eq!(
            home.run(&format!("source <(sunda completions bash); COMP_WORDS=({words}); {ask}")).printed,
            expected
        );
    }
}
