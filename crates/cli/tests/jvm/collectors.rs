//! Each collector, with the flags that expose a missing load check, and each header and pointer mode.

use crate::harness::{JDKS, Setup};

const DIAGNOSTIC: &str = "-XX:+UnlockDiagnosticVMOptions";
const ZGC: [&str; 3] = [DIAGNOSTIC, "-XX:+UseZGC", "-XX:ZFragmentationLimit=0"];

fn check(jdk: u32, jvm: &[&str]) {
    if JDKS.contains_key(&jdk) {
        Setup { jdk, jvm, sunda: &["--eager"], env: &[] }.check(&[
            "MovingHeap",
            "ManyLive",
            "ColdPath",
            "ArrayKinds",
            "Dispatch",
            "Escaping",
            "Recursion",
        ]);
    }
}

#[test]
fn those_that_stop_the_world() {
    JDKS.keys().for_each(|&jdk| check(jdk, &["-XX:+UseParallelGC", "-Xmn16m"]));
    JDKS.keys().for_each(|&jdk| check(jdk, &["-XX:+UseSerialGC", "-Xmn16m"]));
}

#[test]
fn zgc() {
    let stressed = [&ZGC[..], &["-XX:+ZStressRelocateInPlace", "-XX:ZCollectionInterval=0.01"]].concat();
    JDKS.keys().for_each(|&jdk| check(jdk, &stressed));
    check(21, &[&stressed[..], &["-XX:+ZGenerational"]].concat());
}

#[test]
fn shenandoah() {
    JDKS.keys()
        .for_each(|&jdk| check(jdk, &[DIAGNOSTIC, "-XX:+UseShenandoahGC", "-XX:ShenandoahGCHeuristics=aggressive"]));
    check(25, &["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational", "-Xmx256m"]);
}

#[test]
fn headers_and_pointers() {
    check(17, &["-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"]);
    // A heap that starts so high needs a base for its compressed references.
    check(17, &["-Xmx1g", "-XX:HeapBaseMinAddress=64g"]);
    check(25, &["-XX:-UseCompressedOops"]);
    check(25, &["-XX:+UseCompactObjectHeaders"]);
}
