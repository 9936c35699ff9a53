//! What makes kernels fast and never changes a result: the cache, the size of leaves, and rival kernels.

use crate::harness::{CLASSES, JDKS, Setup, newest, pipelines, total};
use crate::user::Home;
use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_second_run_compiles_nothing_unless_the_cache_is_unsound() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("kernels, and more");
    let run = |place: &str| {
        let setup = Setup { jdk: newest(), jvm: &[], sunda: &["--eager", "--cache", place], env: &[] };
        let report = setup.compare(&CLASSES, "UnevenLoops");
        assert!(total(&report, "kernel_elements") > 0);
        (
            total(&report, "compilations"),
            total(&report, "cache_hits"),
            report["cache_reason"].as_str().map(String::from),
        )
    };
    let place = folder.to_str().unwrap();
    let (kernels, ..) = run(place);
    assert_eq!(run(place), (0, kernels, None));

    let entry = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    fs::write(&entry, &fs::read(&entry).unwrap()[..100]).unwrap();
    assert_eq!(run(place), (1, kernels - 1, None));

    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(run(place), (kernels, 0, Some(format!("another user could change {folder:?}"))));
    assert_eq!(run("off"), (kernels, 0, Some("it is off".into())));
}

#[test]
fn leaves_fill_the_lanes_where_the_result_allows_it() {
    for &jdk in JDKS.keys() {
        let sunda = ["--eager", "--lanes", "16"];
        let report = Setup { jdk, jvm: &["-XX:ActiveProcessorCount=4"], sunda: &sunda, env: &[] }
            .compare(&CLASSES, "FullLeaves");
        let is_full = |pipeline: &Value| pipeline["lane_fill"].as_f64().unwrap() > 0.8;
        let full: Vec<bool> = pipelines(&report).iter().map(is_full).collect();
        assert_eq!(full, [true, true, true, true, true, false, false], "{report:#}");
    }
}

#[test]
fn stores_in_both_arms_leave_the_lanes_along_a_loop() {
    let report = Setup { jdk: newest(), jvm: &[], sunda: &["--eager"], env: &[] }.compare(&CLASSES, "TwoArms");
    let along = pipelines(&report).iter().filter(|pipeline| pipeline["lane_axis"] == "inner loops");
    assert!(along.count() >= 4, "{report:#}");
}

#[test]
fn every_style_of_kernel_gives_the_same() {
    for sunda in [&["--eager", "--refill", "--turn"][..], &["--eager", "--lanes", "64"]] {
        Setup { jdk: newest(), jvm: &[], sunda, env: &[] }.check(&["basics", "pitfalls", "hazards", "ThrowMidway"]);
    }
}

#[test]
fn rivals_are_tried_on_a_pipeline_that_stays_hot() {
    let report = Setup { jdk: newest(), jvm: &[], sunda: &[], env: &[] }.compare(&CLASSES, "StaysHot");
    assert!(total(&report, "compilations") + total(&report, "cache_hits") > 1, "{report:#}");
}

#[test]
fn at_the_limit_of_kernels_the_least_used_goes() {
    let sunda = ["--eager", "--cache", "off", "--max-kernels", "3"];
    let report = Setup { jdk: newest(), jvm: &[], sunda: &sunda, env: &[] }.compare(&CLASSES, "Favourite");
    let compilations: Vec<_> = pipelines(&report).iter().map(|pipeline| pipeline["compilations"].clone()).collect();
    assert_eq!((total(&report, "kernel_elements"), compilations), (24 * 5000, [1, 3, 3, 3, 3].map(Value::from).into()));
}

#[test]
fn long_sums_and_narrow_types_take_their_own_ways() {
    let home = Home::new();
    let run = "sunda run --eager --no-loops --cache off";
    home.run(&format!("SUNDA_LOG=debug {run} -- java LongSums")).has(0, &["the JDK's sum can be added up in lanes"]);
    home.run(&format!("{run} --lanes 16 --dump dump -- java NarrowLanes; sunda inspect dump --kernel 1 --stage llvm"))
        .has(0, &["@llvm.smin.v16i16"]);
}

/// If it got none, it would ask again for each of thousands of stores. The G1 of JDK 26 has no such queue.
#[test]
fn a_thread_gets_a_new_queue_of_cards_after_a_collection() {
    let java = JDKS[&17].display();
    let run = format!("SUNDA_LOG=debug sunda run --eager --no-loops -- {java} -XX:+UseG1GC DirtyCards");
    let requests = Home::new().run(&run).has(0, &[]).errors.matches("needs a new queue of cards").count();
    assert!((1..500).contains(&requests), "it has asked {requests} times");
}
