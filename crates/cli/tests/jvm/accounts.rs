//! What keeps Sunda from costing time: HotSpot's profile, budgets and continuations. And what the report says of that.

use crate::harness::{CLASSES, JDKS, Setup, newest, pipelines, total};
use crate::reasons::pipeline_at;
use crate::user::Home;
use serde_json::Value;

const PROFILED: [&str; 4] = ["--eager", "--profile", "--cache", "off"];

#[test]
fn with_a_profile_the_usual_pipeline_is_compiled_once() {
    for &jdk in JDKS.keys() {
        let report = Setup { jdk, jvm: &["-Xbatch", "-XX:TieredStopAtLevel=3"], sunda: &PROFILED, env: &[] }
            .compare(&CLASSES, "Profiled");
        for name in ["stencil", "fast paths", "sort", "receiver"] {
            let pipeline = pipeline_at(&report, "Profiled", name);
            assert!(pipeline["device"] == "cpu" && pipeline["compilations"] == 1, "{name} on JDK {jdk}: {pipeline:#}");
            assert_eq!(pipeline["races"], Value::Array(Vec::new()));
        }
        let late = pipeline_at(&report, "Profiled", "late path");
        let codes = Vec::from_iter(late["exit_codes"].as_object().unwrap().values());
        assert!(late["device"] == "cpu" && late["compilations"] == 2 && codes == ["untaken-path"], "{late:#}");
    }
}

#[test]
fn without_a_profile_kernels_still_run() {
    let setup = Setup { jdk: newest(), jvm: &["-Xint"], sunda: &PROFILED, env: &[] };
    assert!(total(&setup.compare(&CLASSES, "Favourite"), "kernel_elements") > 0);
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &["--without", "profile"], env: &[] };
    assert!(total(&setup.compare(&CLASSES, "StaysHot"), "kernel_elements") > 0);
}

#[test]
fn long_finishes_run_as_compiled_bytecode() {
    for &jdk in JDKS.keys() {
        let report = Setup { jdk, jvm: &["-esa"], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "LongFinishes");
        let count = |pipeline: &Value| pipeline["continuations"].as_u64().unwrap();
        assert!(pipelines(&report).len() == 9 && pipelines(&report).iter().all(|one| count(one) > 0), "{report:#}");
        // A loop of thousands of rounds leaves its continuation only for what the interpreter must do.
        assert!(pipelines(&report).iter().filter(|one| count(one) > 100).count() <= 1, "{report:#}");
    }
}

#[test]
fn a_huge_body_is_turned_down_before_the_compiler_sees_it() {
    let report = Setup { jdk: newest(), jvm: &[], sunda: &["--cache", "off"], env: &[] }.compare(&CLASSES, "Hopeless");
    let pipeline = &pipelines(&report)[0];
    assert!(pipeline["code"] == "costly-to-compile" && pipeline["compilations"] == 0, "{report:#}");
    assert!(report["won_seconds"].as_f64().unwrap() < 0.0, "{report:#}");
}

#[test]
fn a_compiler_that_is_held_up_holds_up_no_other() {
    let report =
        Setup { jdk: newest(), jvm: &[], sunda: &["--eager", "--cache", "off"], env: &[] }.run(&CLASSES, "HeldUp");
    assert_eq!((&*report.0, total(&report.1, "kernel_elements")), ("the second has ended first\n", 3000));
}

#[test]
fn the_reports_first_line_is_the_balance() {
    let home = Home::new();
    let said = home.run("sunda run --report r.json -- java StaysHot > /dev/null; sunda explain r.json");
    assert!(said.printed.lines().nth(1).unwrap().starts_with("In all, Sunda "), "{said:?}");
    let report = home.report("r.json");
    let number = |value: &Value| value.as_f64().unwrap();
    let pipeline = &pipelines(&report)[0];
    let [won, seconds] = [&pipeline["won_seconds"], &pipeline["seconds"]].map(number);
    assert!((number(&pipeline["gain"]) - (seconds + won) / seconds).abs() < 0.01, "{report:#}");
    assert!((number(&report["won_seconds"]) + number(&report["start_up_seconds"]) - won).abs() < 1e-6, "{report:#}");
}

#[test]
fn a_line_is_named_with_its_method_and_its_jar() {
    let jar = r#"(cd "$CLASSPATH"; jar cf "$OLDPWD/my app.jar" Reasons*.class Show*.class)"#;
    Home::new()
        .run(&format!("{jar}; sunda run --eager --summary -- java -cp 'my app.jar' Reasons"))
        .has(0, &["    Reasons.lambda$main$", " in my app.jar\n"]);
}

#[test]
fn a_small_stack_and_a_security_manager_are_reasons() {
    let report = Setup { jdk: newest(), jvm: &["-Xss256k"], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "Scale");
    assert_eq!(pipelines(&report)[0]["code"], "small-stack");
    let report = Setup { jdk: newest(), jvm: &["-Xss448k"], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "Scale");
    assert_eq!(pipelines(&report)[0]["code"], "small-stack");
    let report =
        Setup { jdk: 17, jvm: &["-Djava.security.manager"], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "Scale");
    assert_eq!(report["stood_down_code"], "security-manager");
}

#[test]
fn one_unreadable_report_in_a_folder_is_named_and_the_others_are_shown() {
    let home = Home::new();
    home.run("sunda run --eager --report all/ -- java Scale");
    home.write("all/cut.json", "{\"format\": 1,");
    home.run("sunda explain all").has(0, &["cut.json", "it is cut short", "Scale.java:"]);
    home.run("rm all/sunda-*; sunda explain all").has(2, &["cut.json", "it is cut short"]);
}
