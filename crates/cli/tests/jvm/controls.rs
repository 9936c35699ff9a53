//! What production needs: observing, the compiler's share, the switch, and the Flight Recorder's events.

use crate::harness::{JDKS, loops, pipelines, total};
use crate::user::{Home, Server};
use serde_json::Value;
use std::time::Duration;

/// A running program, whose report is `r.json`.
struct Watched {
    home: Home,
    server: Server,
}

impl Watched {
    fn start(flags: &str, class: &str) -> Watched {
        let home = Home::new();
        Watched { server: home.start(&format!("sunda run {flags} --report r.json -- java '{class}'")), home }
    }

    fn turn(&self, way: &str, flags: &str, answer: &str) {
        self.home.run(&format!("sunda {way} {} {flags}", self.server.child.id())).has(0, &[answer]);
    }

    /// The first report that was begun after this call.
    fn next_report(&self) -> Value {
        let read = || serde_json::from_slice::<Value>(&std::fs::read(self.home.path("r.json")).unwrap()).ok();
        let next = |old: Option<Value>| {
            let is_new = |_| {
                std::thread::sleep(Duration::from_millis(10));
                read().filter(|new| Some(new) != old.as_ref())
            };
            (0..12_000).find_map(is_new)
        };
        next(next(read())).expect("the report is not refreshed")
    }

    /// Waits until kernels run for just those of the report's lists, in the time between two reports.
    #[track_caller]
    fn assert_kernels_run_only_for(&self, lists: &[&str]) {
        let ran = |report: &Value, list: &str| -> u64 {
            report[list].as_array().unwrap().iter().map(|one| one["kernel_elements"].as_u64().unwrap()).sum()
        };
        let mut before = self.next_report();
        for _ in 0..60 {
            let after = self.next_report();
            let mut running = ["pipelines", "loops"].to_vec();
            running.retain(|list| ran(&after, list) > ran(&before, list));
            assert!(running.iter().all(|list| lists.contains(list)), "{before:#}\n{after:#}");
            if running == lists {
                return;
            }
            before = after;
        }
        panic!("kernels do not run for {lists:?}: {before:#}");
    }
}

#[test]
fn observing_compiles_nothing_and_says_what_would_gain() {
    let mut watched = Watched::start("--observe", "Switched");
    let both = |report: &Value| [pipelines(report), loops(report)].concat();
    let is_observed = |one: &Value| one["code"] == "observed" && one["expected_gain"].as_f64() > Some(1.5);
    let mut reports = (0..60).map(|_| watched.next_report());
    let report = reports.find(|report| both(report).iter().filter(|one| is_observed(one)).count() == 2).unwrap();
    assert!(both(&report).iter().all(|one| one["compilations"] == 0 && one["kernel_elements"] == 0), "{report:#}");
    watched.home.run("sunda explain r.json").has(0, &["Sunda only observed, and expects a gain for 2"]);
    assert_eq!(watched.server.ask(), watched.home.run("java Switched").printed);
}

#[test]
fn the_compiler_waits_for_its_share() {
    let home = Home::new();
    home.run("sunda run --eager --no-loops --compiler-share 1% --report r.json -- java Server").has(0, &[]);
    let report = home.report("r.json");
    assert!(pipelines(&report)[0]["code"] == "compiler-share" && total(&report, "compilations") == 0, "{report:#}");
    home.run("sunda run --compiler-share 120 -- java Server").has(2, &["compiler-share", "120"]);
    Watched::start("--compiler-share 3", "Switched").assert_kernels_run_only_for(&["pipelines", "loops"]);
}

#[test]
fn the_switch_stops_and_starts_kernels_under_load() {
    let mut watched = Watched::start("--eager", "Switched");
    watched.assert_kernels_run_only_for(&["pipelines", "loops"]);
    watched.turn("off", "", "Sunda is off.");
    watched.assert_kernels_run_only_for(&[]);
    watched.home.run("sunda explain r.json").has(0, &["Switched.java"]);
    watched.turn("on", "--class 'Switched$Loops'", "off, but on for Switched$Loops");
    watched.assert_kernels_run_only_for(&["loops"]);
    let pid = watched.server.child.id();
    watched
        .home
        .run(&format!("for turn in $(seq 100); do sunda on {pid}; sunda off {pid}; done; sunda on {pid}"))
        .has(0, &[]);
    watched.turn("off", "--class 'Switched$Loops'", "on, but off for Switched$Loops");
    watched.assert_kernels_run_only_for(&["pipelines"]);
    assert_eq!(watched.server.ask(), watched.home.run("java Switched").printed);
}

#[test]
fn the_switch_reaches_a_stream_that_is_under_way() {
    let watched = Watched::start("--eager", "Switched$Endless");
    watched.assert_kernels_run_only_for(&["pipelines"]);
    watched.turn("off", "", "Sunda is off.");
    watched.assert_kernels_run_only_for(&[]);
}

#[test]
fn a_process_that_cannot_be_switched_gets_one_line() {
    let home = Home::new();
    let mut plain = home.start("java Server");
    let pid = plain.child.id();
    let cases = [
        (format!("sunda off {pid}"), "has not loaded Sunda"),
        ("sunda on 4194305".into(), "there is no process 4194305"),
        ("sunda off java".into(), "java"),
    ];
    for (line, cause) in cases {
        assert_eq!(home.run(&line).has(2, &[cause]).errors.lines().count(), 1);
    }
    plain.ask();

    // Only root can start another user's process. For all others, root's first one serves.
    let line = "if [ $UID = 0 ]; then setpriv --reuid 65534 sleep 60 >/dev/null 2>&1 & other=$!; trap 'kill $other' EXIT; \
                until [ $(stat -c %u /proc/$other/) != 0 ]; do sleep 0.01; done; else other=1; fi; sunda off $other";
    home.run(line).has(2, &["is another user's"]);
}

#[test]
fn a_recording_has_compilations_choices_and_exits() {
    for java in JDKS.values() {
        let home = Home::new();
        let line = "sunda run --eager --no-loops -- \"$JAVA\" -XX:StartFlightRecording=filename=r.jfr CaughtInside >/dev/null; \
                    jfr print --json --categories Sunda r.jfr";
        let recording: Value =
            serde_json::from_str(&home.run_with(line, &[("JAVA", java.as_ref())]).has(0, &[]).printed).unwrap();
        let has = |kind: &str, field: &str, value: &str| {
            let is_it = |event: &Value| {
                let has = |field: &str, value| event["values"][field].to_string().contains(value);
                event["type"] == kind && has(field, value) && has("source", "CaughtInside.java:")
            };
            recording["recording"]["events"].as_array().unwrap().iter().any(is_it)
        };
        assert!(has("sunda.Compilation", "outcome", "compiled"), "{recording:#}");
        assert!(has("sunda.Choice", "used", "true"), "{recording:#}");
        assert!(has("sunda.Exit", "reason", "CaughtInside.java:"), "{recording:#}");
    }
}
