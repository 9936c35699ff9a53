//! Faults around Sunda. In each case the program behaves as it does without it, and leaves no process behind.

use crate::harness::{CLASSES, JDKS, SUNDA, Setup, newest, offloaded, succeed};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

fn java(command: &mut Command) -> &mut Command {
    command.arg(&JDKS[&newest()]).args(["-XX:-UsePerfData", "-cp"]).arg(&*CLASSES)
}

/// A process that has ended may stay as a zombie, where nothing reaps orphans.
fn has_ended(process: &str) -> bool {
    let is_running =
        || fs::read_to_string(format!("/proc/{process}/status")).is_ok_and(|status| !status.contains("(zombie)"));
    (0..100).any(|_| {
        !is_running() || {
            thread::sleep(Duration::from_millis(50));
            false
        }
    })
}

#[test]
fn the_compiler_is_killed_or_hangs_or_the_jvm_ends_meanwhile() {
    let cases = [("killed", 0), ("hangs", 0), ("exit", 7), ("TERM", 143), ("KILL", -9)];
    for (mishap, status) in cases {
        let witness = tempfile::NamedTempFile::new().unwrap();
        let properties = [format!("-Dmishap={mishap}"), format!("-Dwitness={}", witness.path().display())];
        let mut command = Command::new("timeout");
        command.args(["--foreground", "--signal=KILL", "100", SUNDA, "run", "--cache", "off", "--"]);
        let output = java(&mut command).args(properties).arg("Mishaps").output().unwrap();
        let code = output.status.code().or(output.status.signal().map(|signal| -signal));
        let printed = if status == 0 { "0 wrong\n" } else { "" };
        assert_eq!(
            (code, &output.stdout[..], &output.stderr[..]),
            (Some(status), printed.as_bytes(), &[][..]),
            "{mishap}"
        );
        assert!(has_ended(&fs::read_to_string(witness).unwrap()), "the compiler has outlived {mishap}");
    }
}

#[test]
fn the_compiler_is_missing_or_talks_nonsense() {
    let plain = succeed(java(&mut Command::new("env")).arg("Ranges"));
    for (script, why) in
        [(None, "cannot start"), (Some("exit 3"), "gave no answer"), (Some("echo nonsense"), "gave no answer")]
    {
        let folder = tempfile::tempdir().unwrap();
        let [library, compiler, report] =
            ["libsunda.so", "sunda-compiler", "report.json"].map(|name| folder.path().join(name));
        fs::copy(Path::new(SUNDA).with_file_name("libsunda.so"), &library).unwrap();
        if let Some(script) = script {
            fs::write(&compiler, format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(&compiler, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let agent = format!("-agentpath:{}=eager,report={}", library.display(), report.display());
        assert_eq!(succeed(java(&mut Command::new("env")).args([&agent, "Ranges"])), plain);
        let report = fs::read_to_string(report).unwrap();
        assert!(report.contains("the compiler failed") && report.contains(why), "{report}");
    }
}

#[test]
fn there_is_no_home_or_nothing_is_writable_or_there_is_one_processor() {
    let (plain, cache) = (succeed(java(&mut Command::new("env")).arg("Walks")), tempfile::tempdir().unwrap());
    let first_processor = "taskset -c $(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')";
    // Even root can write nothing under /proc, and no byte past a limit of zero.
    let settings = [
        ("exec env -u XDG_CACHE_HOME HOME=/proc/nobody TMPDIR=/proc".into(), "cannot open the folder"),
        ("ulimit -f 0; exec".into(), "\"cache_hits\": 0"),
        (format!("exec {first_processor}"), "\"cache_reason\": null"),
    ];
    for (setting, expected) in settings {
        assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
        let mut command = Command::new("sh");
        command.args([
            "-c",
            &format!("{setting} \"$@\""),
            "sh",
            SUNDA,
            "run",
            "--eager",
            "--report",
            "/dev/stdout",
            "--",
        ]);
        let printed = succeed(java(&mut command).arg("Walks").env("XDG_CACHE_HOME", cache.path().join("own")));
        let report = printed.strip_prefix(&plain).unwrap_or_else(|| panic!("with {setting}: {printed}"));
        assert!(report.contains(expected) && offloaded(&serde_json::from_str(report).unwrap(), "cpu") > 0, "{report}");
        _ = ["own/sunda", "own"].map(|folder| fs::remove_dir(cache.path().join(folder)));
    }
}

#[test]
fn code_past_the_limits_runs_in_java() {
    Setup { jdk: newest(), jvm: &[], sunda: &["--eager"], env: &[] }.check(&["Sprawl", "Tangles"]);
}

#[test]
fn the_heap_or_the_stack_runs_out() {
    JDKS.keys().for_each(|&jdk| Setup { jdk, jvm: &["-Xmx48m"], sunda: &["--eager"], env: &[] }.check(&["Scarcity"]));
}
