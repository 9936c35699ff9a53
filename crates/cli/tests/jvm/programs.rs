//! The programs of `tests/programs`, on each JDK and with each kind of kernel.

use crate::harness::{JDKS, Setup, newest};

/// All but those that need a setup of their own.
pub const FOLDERS: [&str; 8] = ["basics", "deopt", "gc", "hazards", "objects", "pipelines", "pitfalls", "resume"];

#[test]
fn on_each_jdk() {
    JDKS.keys().for_each(|&jdk| Setup { jdk, jvm: &[], sunda: &["--eager"], env: &[] }.check(&FOLDERS));
}

#[test]
fn with_guards_that_fail_at_random() {
    Setup { jdk: newest(), jvm: &[], sunda: &["--eager", "--force-deopt", "1"], env: &[] }.check(&FOLDERS);
}

#[test]
fn with_other_vectors() {
    for sunda in [["--eager", "--isa", "avx2", "--lanes", "4"], ["--eager", "--isa", "avx512", "--lanes", "32"]] {
        Setup { jdk: newest(), jvm: &[], sunda: &sunda, env: &[] }.check(&[
            "basics",
            "pitfalls",
            "OrderedSinks",
            "RacyCounters",
        ]);
    }
}

#[test]
fn with_the_bits_of_math_near_rounding_boundaries() {
    for &jdk in JDKS.keys() {
        Setup { jdk, jvm: &[], sunda: &["--eager", "--no-loops"], env: &[] }.check(&["MathSweep"]);
    }
}

/// Without AVX, HotSpot writes its routines in other forms of the same instructions.
#[test]
fn with_the_steps_of_the_jvms_own_routines() {
    for (jdk, jvm) in JDKS.keys().map(|&jdk| (jdk, &[][..])).chain([(newest(), &["-XX:UseAVX=0"][..])]) {
        let folder = tempfile::tempdir().unwrap();
        let dump = folder.path().join("dump");
        let sunda = &["--eager", "--no-loops", "--isa", "avx2", "--dump", dump.to_str().unwrap()];
        Setup { jdk, jvm, sunda, env: &[] }.check(&["MathSweep"]);
        let stages = std::fs::read_to_string(&dump).unwrap();
        for function in ["exp", "log", "log10", "pow"] {
            assert!(stages.contains(&format!("lookup {function} ")), "JDK {jdk} {jvm:?}: {function} is not followed");
        }
    }
}

#[test]
fn within_the_rules_of_jni() {
    let jdk = *JDKS.keys().next().unwrap();
    Setup { jdk, jvm: &["-Xcheck:jni"], sunda: &["--eager"], env: &[] }.check(&[
        "resume",
        "ColdPath",
        "ManyLive",
        "Unloading",
    ]);
}
