//! `sunda inspect`, and the names that `perf` gets.

use crate::harness::root;
use crate::user::Home;
use std::fs;
use sunda_fuzz::machine::entries;

const TITLE: &str = "Server.lambda$main$0 (Server.java:18)";
/// The frames and the virtual object at the division.
const DECODED: [&str; 4] =
    ["; ---- oop map", "at Server.serve (Server.java:11)", "is a new Server$Point [int $s", "[$d0"];

#[test]
fn a_dump_shows_each_form_for_each_device() {
    let home = Home::new();
    for (device, stage, code) in [("cpu", "assembly", "ret"), ("cuda", "PTX", ".entry"), ("hsail", "hsail", "kernel &")]
    {
        home.run(&format!("sunda run --eager --no-loops --device {device} --dump {device} -- java Server")).has(0, &[]);
        home.run(&format!("sunda inspect {device}")).has(0, &[&format!("1  {TITLE} for {device}")]);
        home.run(&format!("sunda inspect {device} --kernel 1")).has(0, &["; ---- front end"]).has(0, &DECODED);
        let one = home.run(&format!("sunda inspect {device} --kernel server.java --stage {stage}")).has(0, &[code]);
        assert_eq!(one.printed.matches("; ---- ").count(), 2);
    }
    home.run("sunda inspect cpu --stage asm").has(2, &["the stages are assembly"]);
    home.run("sunda inspect cpu --kernel 9").has(2, &["no kernel is"]);
    home.run("echo hello > other; sunda inspect other").has(2, &["it is not one that"]);
}

#[test]
fn a_running_jvm_shows_what_its_dump_does() {
    let home = Home::new();
    let mut server = home.serve("--dump dump");
    let live = home.run(&format!("sunda inspect --pid {} --kernel 1", server.child.id())).has(0, &DECODED);
    let lines = |text: &str| Vec::from_iter(text.lines().filter(|line| !line.is_empty()).map(String::from));
    assert_eq!((lines(&live.printed), &*live.errors), (lines(&home.run("sunda inspect dump --kernel 1").printed), ""));
    server.ask();
    home.run("sunda inspect --pid $$; true").has(2, &["has not loaded Sunda"]);
    home.run("sunda inspect --pid 99999999").has(2, &["there is no process"]);
}

#[test]
fn the_perf_map_names_the_kernels_code() {
    let home = Home::new();
    let server = home.serve("--perf-map");
    let (file, maps) = (format!("/tmp/perf-{}.map", server.child.id()), format!("/proc/{}/maps", server.child.id()));
    let [map, maps] = [&file, &maps].map(|path| fs::read_to_string(path).unwrap());
    fs::remove_file(file).unwrap();
    let [start, size, name] = map.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{map}") };
    let hex = |text: &str| u64::from_str_radix(text, 16).unwrap();
    let holds = |line: &str| {
        let words = Vec::from_iter(line.split([' ', '-']));
        line.contains(" r-xp ") && hex(words[0]) <= hex(start) && hex(start) + hex(size) <= hex(words[1])
    };
    assert!(maps.lines().any(holds) && name == format!("{TITLE} [sunda]\n"), "{map}");
}

#[test]
fn dumps_of_every_release_open() {
    let home = Home::new();
    let files = entries(root().join("tests/dumps"));
    assert!(!files.is_empty());
    for file in files {
        let inspect =
            |flags: &str| home.run_with(&format!("sunda inspect \"$FILE\" {flags}"), &[("FILE", file.as_ref())]);
        inspect("").has(0, &["1  Sum.lambda$main$0 (Sum.java:4) for cpu"]);
        let lines = |text: &str| Vec::from_iter(text.lines().filter(|line| !line.is_empty()).map(String::from));
        assert_eq!(lines(&inspect("--kernel 1").printed), lines(&fs::read_to_string(&file).unwrap()));
    }
}

/// Without its comment, and without the numbers of its values, blocks and states.
fn shape_of(line: &str) -> Vec<&str> {
    let words = line.split(';').next().unwrap().split([' ', ':', '[', ']', '=']).filter(|word| !word.is_empty());
    words.map(|word| word.trim_end_matches(char::is_numeric)).collect()
}

#[test]
fn the_walkthroughs_excerpts_are_in_its_programs_dump() {
    let home = Home::new();
    home.run("sunda run --eager --isa avx2 --dump dump -- java Scale").has(0, &["4.5"]);
    let page = fs::read_to_string(root().join("docs/walkthrough.md")).unwrap();
    for stage in ["front-end", "hoist", "conflicts", "lane-code", "oop-map"] {
        let (excerpt, _) = page.split_once(&format!("```{stage}\n")).unwrap().1.split_once("```").unwrap();
        let whole = home.run(&format!("sunda inspect dump --kernel 1 --stage {stage}")).has(0, &[]).printed;
        let mut rest = whole.lines();
        for line in excerpt.lines() {
            assert!(rest.any(|real| shape_of(real) == shape_of(line)), "{stage} lacks {line:?}:\n{whole}");
        }
    }
}
