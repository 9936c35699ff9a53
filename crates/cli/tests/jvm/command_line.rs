//! The command line, its errors and its report.

use crate::harness::{CLASSES, JDKS, SUNDA, Setup, newest, offloaded, pipelines};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

fn assert_one_line(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), errors.lines().count(), output.stdout.len()), (Some(2), 1, 0), "{errors}");
    assert!(errors.starts_with("sunda: ") && errors.contains(cause), "{errors}");
}

#[test]
fn bad_input_gets_one_line_before_the_program_starts() {
    let cases: [(&[&str], &str); 6] = [
        (&["--fast", "--", "java"], "--fast"),
        (&["--device", "tpu", "--", "java"], "tpu"),
        (&["--lanes", "3", "--", "java"], "4, 8, 16, 32 or 64"),
        (&["--", "no-such-java"], "no-such-java"),
        (&["--report", "/no/such/folder/report.json", "--", "java"], "cannot write the report"),
        (&[], "java ARGS"),
    ];
    cases.iter().for_each(|(args, cause)| assert_one_line(Command::new(SUNDA).arg("run").args(*args), cause));
    let agent = format!("-agentpath:{}=eager,fast", Path::new(SUNDA).with_file_name("libsunda.so").display());
    assert_one_line(Command::new(&JDKS[&newest()]).args([&agent, "-version"]), "unknown option \"fast\"");
}

#[test]
fn the_streams_and_the_status_are_the_programs_own() {
    let mut command = Command::new(SUNDA);
    command.args(["run", "--"]).arg(&JDKS[&newest()]).arg("-cp").arg(&*CLASSES).args(["Surroundings", "a", "b", "c"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"A").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.stdout.ends_with(b" true 65\n"));
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(3), &[][..]));
}

#[test]
fn a_hot_pipeline_is_compiled_in_the_background_and_the_report_explains_the_others() {
    let report = Setup { jdk: newest(), jvm: &[], sunda: &[], env: &[] }.compare(&CLASSES, "Surroundings");
    let [hot, matching] = pipelines(&report) else { panic!("{report:#}") };
    assert!(report["format"] == 1 && report["stood_down"].is_null());
    assert!(hot["source"] == "Surroundings.java:8" && hot["elements"] == 601 * 20_000, "{hot:#}");
    assert!(hot["kernel_elements"].as_u64() > Some(0), "{hot:#}");
    let says = |field: &str, words| matching[field].as_str().unwrap().contains(words);
    assert!(
        matching["device"] == "jvm" && says("reason", "its source") && says("advice", "an iterator"),
        "{matching:#}"
    );
}

#[test]
fn the_device_can_be_off() {
    let report =
        Setup { jdk: newest(), jvm: &[], sunda: &["--eager", "--device", "off"], env: &[] }.compare(&CLASSES, "Ranges");
    assert!(offloaded(&report, "cpu") == 0 && report["stood_down"] == "the device is off");
}
