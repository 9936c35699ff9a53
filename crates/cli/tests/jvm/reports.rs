//! Where reports go, what they say, and how they are read.

use crate::harness::{offloaded, pipelines, root};
use crate::user::Home;
use serde_json::Value;
use std::fs;
use std::time::Duration;
use sunda_fuzz::machine::entries;

#[test]
fn each_jvm_of_a_script_has_its_own_report() {
    let home = Home::new();
    home.write("start", "java -version; mkdir -p in; cd in; java Ranges; java Walks");
    let said = home.run("JAVA_TOOL_OPTIONS=-Xmx300m sunda run --eager --summary --report 'a \"b\"/' -- sh start");
    let said = said.has(0, &["-Xmx300m", "sunda: Ranges (process", "sunda: Walks (process"]);
    assert_eq!(said.errors.matches("sunda: ").count(), 2);
    let mut kernels =
        Vec::from_iter(entries(home.path("a \"b\"")).iter().map(|file| offloaded(&home.report(file), "cpu") > 0));
    kernels.sort();
    assert_eq!(kernels, [false, true, true]);

    // The file itself goes to the first that has a pipeline.
    home.write("r.json", "an old one");
    home.run("sunda run --eager --report r.json -- sh start").has(0, &[]);
    assert_eq!(home.report("r.json")["jvm"]["program"], "Ranges");
    home.run("ls r-*.json | wc -l; sunda explain r-*.json")
        .has(0, &["2\n", "Walks (process", "ran no parallel stream"]);
}

#[test]
fn a_servers_report_is_refreshed_and_survives_sigterm() {
    let home = Home::new();
    let mut server = home.serve("--report r.json");
    for elements in [10_000, 20_000] {
        let is_there = |_| {
            std::thread::sleep(Duration::from_millis(2));
            // Once there is a report, each reading is of a whole one.
            fs::metadata(home.path("r.json")).unwrap().len() > 0
                && home.report("r.json")["pipelines"][0]["elements"] == elements
        };
        assert!((0..30_000).any(is_there));
        server.ask();
    }
    home.run("sunda explain r.json").has(0, &["had not ended after"]);
    let _open = server.child.stdin.take();
    home.run(&format!("kill -TERM {}", server.child.id())).has(0, &[]);
    assert_eq!(server.child.wait().unwrap().code(), Some(143));
    let report = home.report("r.json");
    assert!(report["jvm"]["finished"] == true && report["pipelines"][0]["kernel_elements"] == 30_000, "{report:#}");
    assert_eq!(home.run("ls -A").printed, "cache\nr.json\n");
}

#[test]
fn the_report_times_streams_and_says_what_lies_outside_them() {
    let home = Home::new();
    home.run("sunda run --exclude Surroundings --report r.json -- java Surroundings").has(0, &[]);
    let report = home.report("r.json");
    let number = |value: &Value| value.as_f64().unwrap();
    let (jvm, seconds) = (&report["jvm"], number(&pipelines(&report)[0]["seconds"]));
    assert!(seconds > number(&jvm["seconds"]) / 4.0 && seconds < number(&jvm["seconds"]), "{report:#}");
    let share = number(&jvm["cpu_seconds_in_streams"]) / number(&jvm["cpu_seconds"]);
    assert!(share > 0.5 && share < 1.0, "{report:#}");
}

#[test]
fn likely_races_are_named_and_sound_code_is_not_blamed() {
    let (home, source) = (Home::new(), fs::read_to_string(root().join("tests/programs/special/Races.java")).unwrap());
    home.run("sunda run --eager --summary --report r.json -- java Races")
        .has(0, &["likely data race: several elements"]);
    let report = home.report("r.json");
    assert_eq!((pipelines(&report).len(), offloaded(&report, "cpu")), (24, 24), "{report:#}");
    for pipeline in pipelines(&report) {
        let number: usize = pipeline["source"].as_str().unwrap().split_once(':').unwrap().1.parse().unwrap();
        let line = source.lines().nth(number - 1).unwrap();
        assert_eq!(pipeline["races"], Value::from_iter(line.split("// ").skip(1)), "{line}");
    }
}

#[test]
fn reports_of_every_release_open() {
    let home = Home::new();
    for file in entries(root().join("tests/reports")) {
        let said = home.run_with("sunda explain \"$FILE\"", &[("FILE", file.as_ref())]);
        let stored = home.report(&file);
        let texts =
            pipelines(&stored).iter().flat_map(|one| ["source", "reason", "advice"].map(|name| one[name].as_str()));
        said.has(0, &Vec::from_iter(texts.flatten()));
        home.run_with("sunda explain \"$FILE\" --html page.html", &[("FILE", file.as_ref())]).has(0, &[]);
    }
}

#[test]
fn what_is_no_report_is_named_for_what_it_is() {
    let (home, whole) = (Home::new(), fs::read_to_string(root().join("tests/reports/with-times.json")).unwrap());
    let (deep, newer) = ("[".repeat(100_000), whole.replace("\"format\": 1", "\"format\": 2"));
    let cases = [
        ("", "it is empty"),
        (&whole[..whole.len() / 2], "cut short"),
        ("<html>", "not JSON"),
        (&deep, "recursion limit"),
        ("{\"name\": \"other\"}", "no report of Sunda's: missing field `format`"),
        (&newer, "it has format 2"),
    ];
    for (text, cause) in cases {
        home.write("r.json", text);
        assert_eq!(home.run("sunda explain r.json").has(2, &["r.json", cause]).errors.lines().count(), 1);
    }
    home.run("sunda explain none.json").has(2, &["No such file"]);
    home.run("mkdir empty; sunda explain empty").has(2, &["has no reports"]);
    home.write("r.json", &whole);
    home.run("sunda explain r.json --html r.json").has(2, &["would overwrite"]);
}

#[test]
fn a_pipeline_can_be_required() {
    let home = Home::new();
    home.write("r.json", fs::read(root().join("tests/reports/with-times.json")).unwrap());
    home.run("sunda explain r.json --require ' mixed.java:14'").has(0, &["ran in a kernel"]);
    home.run("sunda explain r.json --require Mixed.java:14 --require Mixed.java:19")
        .has(1, &["is synchronized", "LongAdder"]);
    home.run("sunda explain r.json --require Mixed.java").has(1, &["did not stay in a kernel"]);
    home.run("sunda explain r.json --require Mixed.java:1")
        .has(1, &["no pipeline or hot loop ran at Mixed.java:1; did you mean"]);
}

#[test]
fn the_page_shows_names_as_text_in_chromium() {
    const NAME: &str = "<script>document.title='run'</script><img src=x>\\u001b[2J\\\" onload=\\\"é";
    let (home, whole) = (Home::new(), fs::read_to_string(root().join("tests/reports/with-times.json")).unwrap());
    home.write("r.json", whole.replace("Mixed", NAME));
    assert!(!home.run("sunda explain r.json").has(0, &["\\u{1b}[2J"]).printed.contains('\x1b'));
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --user-data-dir=profile $( ((EUID)) || echo --no-sandbox)";
    let line = format!(
        "sunda explain r.json --html page.html; timeout 120 chromium {flags} --dump-dom \"file://$PWD/page.html\""
    );
    let page =
        home.run(&line).has(0, &["<title>Sunda report</title>", "&lt;script&gt;document.title", "onload=\"é"]).printed;
    assert!(!["<script", "<img", "href="].iter().any(|markup| page.contains(markup)), "{page}");
    assert_eq!(page.matches("<article").count(), 5);
    assert!(
        page.contains("class=\"bar java\"") && page.contains("class=\"bar kernel\" style=\"width:100.0%\""),
        "{page}"
    );
}

#[test]
fn a_device_of_a_later_release_counts_as_a_kernel_only_if_one_ran() {
    let home = Home::new();
    for (kernel_elements, status) in [(900, 0), (0, 1)] {
        let pipeline = serde_json::json!({
            "source": "A.java:1", "device": "other", "elements": 1000, "kernel_elements": kernel_elements, "deopts": 0,
            "reason": "a reason of its own", "code": "not-known-yet",
        });
        home.write("r.json", serde_json::json!({"format": 1, "pipelines": [pipeline]}).to_string());
        home.run("sunda explain r.json --require A.java").has(status, &[]);
    }
}
