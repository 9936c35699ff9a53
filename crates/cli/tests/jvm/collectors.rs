//! The matrix of JDKs, collectors, and modes of headers and pointers. Concurrent collectors get the flags that expose a
//! missing load check.
//!
//! The usual run is a sample in which each JDK meets each collector and each mode. `./x matrix` runs all.

use crate::harness::{JDKS, Setup, is_matrix};
use std::ops::RangeInclusive;

/// The JDKs that have it, and its flags.
type Choice = (RangeInclusive<u32>, &'static str);

const COLLECTORS: [Choice; 7] = [
    (17..=99, "-XX:+UseG1GC -Xmn16m"),
    (17..=99, "-XX:+UseParallelGC -Xmn16m"),
    (17..=99, "-XX:+UseSerialGC -Xmn16m"),
    (17..=99, "-XX:+UseShenandoahGC -XX:ShenandoahGCHeuristics=aggressive"),
    (25..=99, "-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational -Xmx256m"),
    (17..=99, "-XX:+UseZGC -XX:ZFragmentationLimit=0 -XX:+ZStressRelocateInPlace -XX:ZCollectionInterval=0.01"),
    (
        21..=21,
        "-XX:+UseZGC -XX:+ZGenerational -XX:ZFragmentationLimit=0 -XX:+ZStressRelocateInPlace -XX:ZCollectionInterval=0.01",
    ),
];
const MODES: [Choice; 7] = [
    // A heap that starts so high needs a base for its compressed references.
    (17..=99, "-Xmx1g -XX:HeapBaseMinAddress=64g"),
    (17..=26, "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers -Xshare:off"),
    (27..=99, "-XX:-UseCompactObjectHeaders"),
    (25..=99, "-XX:+UseCompactObjectHeaders"),
    (17..=26, "-XX:+UseCompressedClassPointers"),
    (17..=99, "-XX:-UseCompressedOops"),
    (25..=99, "-XX:+UseCompactObjectHeaders -XX:-UseCompressedOops"),
];
const PROGRAMS: [&str; 8] =
    ["MovingHeap", "ManyLive", "ColdPath", "ArrayKinds", "Dispatch", "Escaping", "Recursion", "Walks"];

/// A JDK, and its flags for a collector and a mode.
fn cases() -> Vec<(u32, String)> {
    let mut cases = Vec::new();
    for &jdk in JDKS.keys() {
        let of_jdk =
            |choices: &[Choice]| Vec::from_iter(choices.iter().filter(|it| it.0.contains(&jdk)).map(|it| it.1));
        let modes = of_jdk(&MODES);
        for (row, collector) in of_jdk(&COLLECTORS).iter().enumerate() {
            let chosen = if is_matrix() { &modes[..] } else { &[modes[row % modes.len()]] };
            cases.extend(chosen.iter().map(|mode| (jdk, format!("{mode} {collector}"))));
        }
    }
    cases
}

/// Two tests share the work.
fn check_half(first: usize) {
    let cases = cases();
    assert!(cases.len() > first);
    for (jdk, flags) in cases.iter().skip(first).step_by(2) {
        let jvm = Vec::from_iter(["-XX:+UnlockDiagnosticVMOptions"].into_iter().chain(flags.split(' ')));
        Setup { jdk: *jdk, jvm: &jvm, sunda: &["--eager"], env: &[] }.check(&PROGRAMS);
        println!("JDK {jdk} passes with {flags}");
    }
}

#[test]
fn every_other_case() {
    check_half(0);
}

#[test]
fn the_rest() {
    check_half(1);
}

/// Each pause verifies that the cards cover the references from old objects, while refinement cleans them.
#[test]
fn g1_finds_each_stored_reference() {
    let flags = "-XX:+UseG1GC -Xmn8m -XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyAfterGC \
                 -XX:G1RSetUpdatingPauseTimePercent=0";
    for &jdk in JDKS.keys() {
        Setup { jdk, jvm: &Vec::from_iter(flags.split(' ')), sunda: &["--eager"], env: &[] }
            .check(&["OldToYoung", "DirtyCards"]);
    }
}
