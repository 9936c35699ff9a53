//! The matrix of JDKs, collectors, and modes of headers and pointers. Concurrent collectors get the flags that expose a
//! missing load check.
//!
//! The usual run is a sample in which each JDK meets each collector and each mode. `./x matrix` runs all.

use crate::harness::{JDKS, Setup};
use std::ops::RangeInclusive;

/// The JDKs that have it, and its flags.
type Choice = (RangeInclusive<u32>, &'static str);

const COLLECTORS: [Choice; 7] = [
    (17..=25, "-XX:+UseG1GC -Xmn16m"),
    (17..=25, "-XX:+UseParallelGC -Xmn16m"),
    (17..=25, "-XX:+UseSerialGC -Xmn16m"),
    (17..=25, "-XX:+UseShenandoahGC -XX:ShenandoahGCHeuristics=aggressive"),
    (25..=25, "-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational -Xmx256m"),
    (17..=25, "-XX:+UseZGC -XX:ZFragmentationLimit=0 -XX:+ZStressRelocateInPlace -XX:ZCollectionInterval=0.01"),
    (
        21..=21,
        "-XX:+UseZGC -XX:+ZGenerational -XX:ZFragmentationLimit=0 -XX:+ZStressRelocateInPlace -XX:ZCollectionInterval=0.01",
    ),
];
const MODES: [Choice; 6] = [
    // A heap that starts so high needs a base for its compressed references.
    (17..=25, "-Xmx1g -XX:HeapBaseMinAddress=64g"),
    (17..=25, "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers -Xshare:off"),
    (25..=25, "-XX:+UseCompactObjectHeaders"),
    (17..=25, "-XX:+UseCompressedClassPointers"),
    (17..=25, "-XX:-UseCompressedOops"),
    (25..=25, "-XX:+UseCompactObjectHeaders -XX:-UseCompressedOops"),
];
const PROGRAMS: [&str; 8] =
    ["MovingHeap", "ManyLive", "ColdPath", "ArrayKinds", "Dispatch", "Escaping", "Recursion", "Walks"];

fn check(jdk: u32) {
    let of_jdk = |choices: &'static [Choice]| {
        choices.iter().filter(move |choice| choice.0.contains(&jdk)).map(|choice| choice.1)
    };
    let (modes, is_whole) = (of_jdk(&MODES).count(), std::env::var_os("SUNDA_TEST_MATRIX").is_some());
    for (row, collector) in of_jdk(&COLLECTORS).enumerate().filter(|_| JDKS.contains_key(&jdk)) {
        for (_, mode) in of_jdk(&MODES).enumerate().filter(|(column, _)| is_whole || *column == row % modes) {
            let flags = format!("-XX:+UnlockDiagnosticVMOptions {mode} {collector}");
            Setup { jdk, jvm: &Vec::from_iter(flags.split(' ')), sunda: &["--eager"], env: &[] }.check(&PROGRAMS);
            println!("JDK {jdk} passes with {mode} {collector}");
        }
    }
}

#[test]
fn on_jdk_17() {
    check(17);
}

#[test]
fn on_jdk_21() {
    check(21);
}

#[test]
fn on_jdk_25() {
    check(25);
}
