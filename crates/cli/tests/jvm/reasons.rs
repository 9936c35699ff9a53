//! The codes of reasons, from where they are found to the report and to `sunda explain`.

use crate::gpus::stand_in;
use crate::harness::{CLASSES, Setup, newest, offloaded, pipelines, root};
use crate::user::Home;
use serde_json::Value;
use std::fs;
use sunda_reason::Entry;

/// The number of the program's line that ends with this comment.
fn line_of(program: &str, comment: &str) -> usize {
    let paths = ["special", "pipelines"].map(|folder| root().join(format!("tests/programs/{folder}/{program}.java")));
    let source = paths.iter().find_map(|path| fs::read_to_string(path).ok()).expect(program);
    1 + source.lines().position(|line| line.ends_with(&format!("// {comment}"))).expect(comment)
}

pub fn pipeline_at<'a>(report: &'a Value, program: &str, comment: &str) -> &'a Value {
    let source = format!("{program}.java:{}", line_of(program, comment));
    pipelines(report).iter().find(|one| one["source"] == source).unwrap_or_else(|| panic!("{source}: {report:#}"))
}

#[test]
fn each_has_its_code_and_its_own_advice_whatever_the_program_names_things() {
    let report = Setup { jdk: newest(), jvm: &[], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "Reasons");
    let codes = [
        "after-stateful-stage",
        "for-each-ordered",
        "unknown-source",
        "unknown-stage",
        "synchronized-method",
        "text-building",
        "long-inner-stream",
    ];
    for code in codes {
        let pipeline = pipeline_at(&report, "Reasons", code);
        assert_eq!(pipeline["code"], code, "{pipeline:#}");
        assert_eq!(pipeline["advice"].as_str(), Entry::of(code).unwrap().advice);
    }
    assert_eq!(pipeline_at(&report, "Reasons", "digits")["code"], "text-building");
    let map = &pipeline_at(&report, "Reasons", "a concurrent map")["code"];
    assert!(map.is_string() && map != "throw", "{report:#}");
    let rare = pipeline_at(&report, "Reasons", "a rare exit");
    let (words, code) = rare["exit_codes"].as_object().unwrap().iter().next().unwrap();
    assert!(rare["code"].is_null() && rare["exits"][words] == 1 && code == "input-output", "{rare:#}");
}

#[test]
fn a_gpus_reason_has_its_code_too() {
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &["--eager", "--device", "cuda"], env: &[stand_in()] };
    let report = setup.compare(&CLASSES, "Reasons");
    let pipeline = pipeline_at(&report, "Reasons", "gpu-objects");
    assert_eq!([&pipeline["device"], &pipeline["code"], &pipeline["gpu_code"]], ["cpu", "gpu-objects", "gpu-objects"]);
}

#[test]
fn explain_shows_codes_and_the_two_accesses_that_conflict() {
    let [store, load] = ["the store", "the load"].map(|access| line_of("Reasons", access));
    let conflict = format!(
        "the store at Reasons.follow (Reasons.java:{store}) and the load at Reasons.follow (Reasons.java:{load}) may"
    );
    let home = Home::new();
    home.run("sunda run --eager --report r.json -- java Reasons; sunda explain r.json")
        .has(0, &["[synchronized-method]", "[for-each-ordered]", &conflict]);
    home.run("sunda run --device off --summary -- java Reasons").has(0, &["the device is off [device-off]"]);
}

#[test]
fn a_failed_check_costs_only_its_own_pair_of_accesses() {
    let home = Home::new();
    let plain = home.run("java Checks").printed;
    let ours = home.run("sunda run --eager --no-loops --report r.json --dump dump -- java Checks");
    assert_eq!((ours.printed, offloaded(&home.report("r.json"), "cpu")), (plain, 1));
    let list = home.run("sunda inspect dump").printed;
    let for_elements = list.lines().filter(|line| line.ends_with("for cpu"));
    let checked = |line: &str| {
        let kernel = line.split_whitespace().next().unwrap();
        let tables = home.run(&format!("sunda inspect dump --kernel {kernel} --stage 'oop map'")).printed;
        let checks = String::from_iter(tables.lines().filter(|line| line.contains("the check that keeps")));
        ["apart", "the same"].map(|comment| checks.contains(&format!("(Checks.java:{})", line_of("Checks", comment))))
    };
    assert_eq!(Vec::from_iter(for_elements.map(checked)), [[true, true], [true, false]]);
}

#[test]
fn the_log_tells_the_agents_and_the_compilers_decisions_only_when_it_is_asked_to() {
    let home = Home::new();
    let run = "sunda run --eager --cache off -- java Checks";
    home.run(&format!("SUNDA_LOG=debug {run}")).has(0, &["is ready after", "a check failed", " sunda_opt"]);
    assert!(!home.run(&format!("SUNDA_LOG=sunda_opt=debug {run}")).errors.contains("is ready after"));
    assert_eq!(home.run(run).errors, "");
}

#[test]
fn streams_that_are_each_too_short_are_told_from_a_short_program() {
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &[], env: &[] };
    assert_eq!(pipelines(&setup.compare(&CLASSES, "ShortStreams"))[0]["code"], "short-streams");
    assert_eq!(pipeline_at(&setup.compare(&CLASSES, "Reasons"), "Reasons", "synchronized-method")["code"], "too-short");
}

#[test]
fn a_dump_that_cannot_be_written_is_a_reason() {
    let said = Home::new().run("sunda run --eager --summary --dump /dev/full -- java Scale");
    said.has(0, &["4.5", "No space left on device", "[unwritable-dump]"]);
}

#[test]
fn kernels_compute_the_keys_of_comparators_and_collectors() {
    let home = Home::new();
    home.run("sunda run --eager --dump dump -- java Keys");
    let list = home.run("sunda inspect dump").printed;
    let has_score = |line: &&str| {
        let kernel = line.split_whitespace().next().unwrap();
        home.run(&format!("sunda inspect dump --kernel {kernel} --stage simplify"))
            .printed
            .contains(&0x2c1b_3c6d.to_string())
    };
    let scored = String::from_iter(list.lines().filter(|line| line.ends_with("for cpu")).filter(has_score));
    let computes = |name: &str| scored.contains(&format!("(Keys.java:{})", line_of("Keys", name)));
    for name in ["comparing", "reversed", "groupingBy", "partitioningBy", "toMap", "averagingLong", "summingInt"] {
        assert!(computes(name), "{name} is not among {scored}");
    }
    assert!(!computes("has an effect"), "{scored}");
}
