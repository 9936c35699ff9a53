//! The matrix of JDKs, collectors, and modes of headers and pointers. Concurrent collectors get the flags that expose a
//! missing load check.
//!
//! The usual run is a sample in which each JDK meets each collector and each mode. `./x matrix` runs all.

use crate::harness::{JDKS, Setup};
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

fn check(jdk: u32) {
    let of_jdk = |choices: &'static [Choice]| {
        choices.iter().filter(move |choice| choice.0.contains(&jdk)).map(|choice| choice.1)
    };
    let (modes, is_whole) = (of_jdk(&MODES).count(), std::env::var_os("SUNDA_TEST_MATRIX").is_some());
    for (row, collector) in of_jdk(&COLLECTORS).enumerate() {
        for (_, mode) in of_jdk(&MODES).enumerate().filter(|(column, _)| is_whole || *column == row % modes) {
            let flags = format!("-XX:+UnlockDiagnosticVMOptions {mode} {collector}");
            Setup { jdk, jvm: &Vec::from_iter(flags.split(' ')), sunda: &["--eager"], env: &[] }.check(&PROGRAMS);
            println!("JDK {jdk} passes with {mode} {collector}");
        }
    }
}

/// Two tests share the work.
#[test]
fn on_every_other_jdk() {
    JDKS.keys().step_by(2).for_each(|&jdk| check(jdk));
}

#[test]
fn on_the_rest() {
    JDKS.keys().skip(1).step_by(2).for_each(|&jdk| check(jdk));
}

/// Each pause verifies that the cards cover the references from old objects, while refinement cleans them.
#[test]
fn g1_finds_each_stored_reference() {
    let flags = "-XX:+UseG1GC -Xmn8m -XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyAfterGC \
                 -XX:G1RSetUpdatingPauseTimePercent=0";
    for &jdk in JDKS.keys() {
        Setup { jdk, jvm: &Vec::from_iter(flags.split(' ')), sunda: &["--eager"], env: &[] }.check(&["OldToYoung"]);
    }
}
