//! HSAIL through GCC's finalizer, and CUDA on the stand-in for its driver.

use crate::harness::{CLASSES, EAGER_WITH_LOOPS, SUNDA, Setup, loops, newest, offloaded, pipelines};
use serde_json::Value;
use std::process::Command;
use std::sync::LazyLock;

pub const PROGRAMS: [&str; 13] = [
    "basics",
    "deopt",
    "hazards",
    "pitfalls",
    "Reductions",
    "EveryBytecode",
    "WholeStreams",
    "Dispatch",
    "ShortLived",
    "Sources",
    "Atomics",
    "Recursion",
    "Randoms",
];
const CUDA: [&str; 3] = ["--eager", "--device", "cuda"];
const CUDA_WITH_LOOPS: [&str; 3] = [EAGER_WITH_LOOPS, "--device", "cuda"];
const HSAIL: [&str; 3] = ["--eager", "--device", "hsail"];

pub fn stand_in() -> (&'static str, &'static str) {
    static FOLDER: LazyLock<String> = LazyLock::new(|| sunda_fuzz::machine::stand_in().display().to_string());
    ("LD_LIBRARY_PATH", &FOLDER)
}

/// Asserts that all pipelines ran on the processor, and that one says why.
pub fn assert_stayed(report: &Value, why: &str) {
    let says_why = |pipeline: &Value| pipeline["gpu_reason"].as_str().is_some_and(|reason| reason.contains(why));
    let all = pipelines(report);
    assert!(all.iter().any(says_why) && offloaded(report, "cpu") > 0, "expected {why:?}: {report:#}");
}

#[test]
fn on_hsail() {
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &HSAIL, env: &[] };
    setup.check(&PROGRAMS);
    Setup { jvm: &["-XX:+UseSerialGC", "-XX:-UseCompressedOops"], ..setup }.check(&["MovingHeap", "LongElements"]);
}

#[test]
fn on_cuda() {
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &[stand_in()] };
    setup.check(&PROGRAMS);
    Setup { jvm: &["-XX:+UseZGC"], ..setup }.check(&["ManyLive", "Dispatch"]);
}

#[test]
fn with_guards_that_fail_at_random() {
    for device in [CUDA, HSAIL] {
        let sunda = [&device[..], &["--force-deopt", "2"]].concat();
        Setup { jdk: newest(), jvm: &[], sunda: &sunda, env: &[stand_in()] }.check(&[
            "ControlFlow",
            "ManyLive",
            "OrderedSinks",
        ]);
    }
}

#[test]
fn a_fault_of_the_driver_leaves_the_heap_to_the_processor() {
    let faults: [(&[(&str, &str)], &str); 8] = [
        (&[("FAKE_CUDA_COMPILER", "crash")], "the GPU's driver crashed"),
        (&[("FAKE_CUDA_VERSION", "10020")], "is for CUDA 10.2"),
        (&[("FAKE_CUDA_MEMORY", "4096")], "too little memory"),
        (&[("FAKE_CUDA_FAIL", "cuLaunchKernel")], "cuLaunchKernel"),
        (&[("FAKE_CUDA_FAIL", "cuStreamSynchronize")], "cuStreamSynchronize"),
        (&[("FAKE_CUDA_FAIL", "cuMemcpyDtoHAsync_v2"), ("FAKE_CUDA_FAIL_AFTER", "2")], "cuMemcpyDtoHAsync"),
        (&[("FAKE_CUDA_DEVICES", "display"), ("FAKE_CUDA_WATCHDOG_MS", "0")], "CUDA_ERROR_LAUNCH_TIMEOUT"),
        (&[("FAKE_CUDA_DEVICES", "taken")], "CUDA_ERROR_DEVICE_UNAVAILABLE"),
    ];
    for (fault, why) in faults {
        let env = [fault, &[stand_in()]].concat();
        assert_stayed(
            &Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &env }.compare(&CLASSES, "WholeStreams"),
            why,
        );
    }
}

#[test]
fn a_driver_that_hangs_while_it_compiles_holds_nothing_up() {
    let env = [stand_in(), ("FAKE_CUDA_COMPILER", "hang")];
    // The second time the kernel comes from the cache, so the driver hangs before the processor's is asked for.
    for _ in 0..2 {
        let report =
            Setup { jdk: newest(), jvm: &[], sunda: &["--device", "cuda"], env: &env }.compare(&CLASSES, "StaysHot");
        assert_stayed(&report, "");
        assert_eq!(offloaded(&report, "cuda"), 0);
    }
}

/// All that the report has, of both kinds.
fn regions(report: &Value) -> impl Iterator<Item = &Value> {
    pipelines(report).iter().chain(loops(report))
}

fn ran_on(report: &Value, device: &str) -> usize {
    regions(report).filter(|region| region["device"] == device).count()
}

fn stepped(report: &Value) -> usize {
    loops(report).iter().filter(|one| one["code"] == "steps").count()
}

/// The setup takes loops.
pub fn assert_that_data_stays(setup: Setup) {
    let device = *setup.sunda.last().unwrap();
    let bytes = |report: &Value| {
        let both = |region: &Value| {
            region["bytes_to_device"].as_u64().unwrap() + region["bytes_from_device"].as_u64().unwrap()
        };
        regions(report).map(both).sum::<u64>()
    };
    let one = bytes(&Setup { sunda: &["--eager", "--device", device], ..setup }.compare(&CLASSES, "Stencil$OneStream"));
    for class in ["Stencil$ThousandStreams", "Stencil$ThousandLoops"] {
        let report = setup.compare(&CLASSES, class);
        let all = regions(&report).any(|region| region["device"] == device && region["kernel_elements"] == 32_000);
        assert!(all && one > 8 << 20 && bytes(&report) <= 3 * one, "one step copies {one} bytes: {report:#}");
    }
    let report = setup.compare(&CLASSES, "Steps");
    assert!(stepped(&report) >= 6 && ran_on(&report, device) >= 6, "{report:#}");
    // The steps before the one that throws have run on the GPU, and have not each been copied.
    let has_500_steps =
        |region: &&Value| region["device"] == device && region["kernel_elements"].as_u64() >= Some(500 * 68);
    let throwing = Vec::from_iter(regions(&report).filter(has_500_steps));
    assert!(
        throwing.len() == 2 && throwing.iter().all(|it| it["bytes_from_device"].as_u64() < Some(500 * 68 * 8)),
        "{report:#}"
    );
}

#[test]
fn data_stays_on_the_device_for_as_long_as_java_cannot_tell() {
    assert_that_data_stays(Setup { jdk: newest(), jvm: &[], sunda: &CUDA_WITH_LOOPS, env: &[stand_in()] });
    for (jdk, jvm) in [(17, "-XX:+UseSerialGC"), (21, "-XX:+UseZGC")] {
        let report = Setup { jdk, jvm: &[jvm], sunda: &CUDA_WITH_LOOPS, env: &[stand_in()] }.compare(&CLASSES, "Steps");
        assert!(stepped(&report) >= 6, "{report:#}");
    }
}

#[test]
fn steps_that_a_driver_has_lost_are_run_again() {
    for (call, after) in [("cuLaunchKernel", "300"), ("cuStreamSynchronize", "1500"), ("cuMemcpyDtoHAsync_v2", "501")] {
        let env = [stand_in(), ("FAKE_CUDA_FAIL", call), ("FAKE_CUDA_FAIL_AFTER", after)];
        let report = Setup { jdk: newest(), jvm: &[], sunda: &CUDA_WITH_LOOPS, env: &env }.compare(&CLASSES, "Steps");
        assert!(stepped(&report) > 0, "{report:#}");
        assert_stayed(&report, call);
    }
}

#[test]
fn another_thread_sees_the_steps_go_by() {
    let report = Setup { jdk: newest(), jvm: &[], sunda: &CUDA_WITH_LOOPS, env: &[stand_in()] }
        .compare(&CLASSES, "WatchedSteps");
    assert_eq!(stepped(&report), 1, "{report:#}");
}

#[test]
fn independent_loops_run_as_grids() {
    let report =
        Setup { jdk: newest(), jvm: &[], sunda: &CUDA_WITH_LOOPS, env: &[stand_in()] }.compare(&CLASSES, "GridLoops");
    let on_gpu = |method| {
        loops(&report).iter().any(|one| one["method"] == method && one["bytes_from_device"].as_u64() > Some(1000))
    };
    assert!(
        ["GridLoops.scale", "GridLoops.multiply", "GridLoops.addOuterProduct", "GridLoops.quotients"]
            .into_iter()
            .all(on_gpu),
        "{report:#}"
    );
    let sums = loops(&report).iter().find(|one| one["method"] == "GridLoops.prefixSums").unwrap();
    assert_eq!(sums["gpu_code"], "gpu-loop");
}

#[test]
fn a_sum_takes_one_launch_and_keeps_the_jdks_leaves() {
    // Each launch of a leaf would use one up.
    let env = [stand_in(), ("FAKE_CUDA_FAIL", "cuLaunchKernel"), ("FAKE_CUDA_FAIL_AFTER", "12")];
    Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &env }.check(&["GridSums"]);
}

#[test]
fn more_data_than_the_device_has_room_for_goes_in_batches() {
    Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &[stand_in(), ("FAKE_CUDA_MEMORY", "4000000")] }
        .check(&["GridBatches"]);
}

#[test]
fn an_item_computes_a_tile_of_a_product() {
    let folder = tempfile::tempdir().unwrap();
    let dump = folder.path().join("dump");
    let sunda = [&CUDA[..], &["--dump", dump.to_str().unwrap()]].concat();
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &sunda, env: &[stand_in()] };
    setup.check(&["GridTiles"]);
    let stages = std::fs::read_to_string(&dump).unwrap();
    let multiplications = stages.split("; ---- ptx").skip(1).map(|ptx| ptx.matches("mul.rn.f64").count());
    assert_eq!(Vec::from_iter(multiplications), [16; 4]);
    Setup { sunda: &[&CUDA[..], &["--force-deopt", "2"]].concat(), ..setup }.check(&["GridTiles"]);
}

#[test]
fn large_data_goes_through_little_pinned_memory() {
    Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &[stand_in()] }.check(&["LargeImages"]);
}

#[test]
fn no_thread_is_in_the_driver_when_the_jvm_exits() {
    let env = [stand_in(), ("FAKE_CUDA_EXIT_MS", "300")];
    Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &env }.check(&["ExitInLaunch"]);
}

#[test]
fn a_missing_driver_is_an_error_only_if_the_device_is_named() {
    let folder = tempfile::tempdir().unwrap();
    ["libcuda.so", "libcuda.so.1"].iter().for_each(|name| std::fs::write(folder.path().join(name), "").unwrap());
    let env = [("LD_LIBRARY_PATH", folder.path().to_str().unwrap())];
    let mut named = Command::new(SUNDA);
    let output = named.args(["run", "--device", "cuda", "--", "java", "-version"]).envs(env).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && errors.starts_with("sunda: device cuda is not available"), "{errors}");
    Setup { jdk: newest(), jvm: &[], sunda: &["--eager"], env: &env }.check(&["Ranges"]);
}

#[test]
fn a_toolkits_stub_and_an_old_gpu_are_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(sunda_fuzz::machine::built("libsunda.so"), folder.path().join("libcuda.so")).unwrap();
    let path = format!("{}:{}", folder.path().display(), stand_in().1);
    let env = [("LD_LIBRARY_PATH", &*path), ("FAKE_CUDA_DEVICES", "old,exclusive")];
    Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &env }.check(&["WholeStreams"]);
}

#[test]
fn math_moves_only_with_leave_to_differ() {
    let setup = Setup { jdk: newest(), jvm: &[], sunda: &CUDA, env: &[stand_in()] };
    assert_stayed(&setup.compare(&CLASSES, "NearMath"), "--math ulp");
    for device in [CUDA, HSAIL] {
        Setup { sunda: &[&device[..], &["--math", "ulp"]].concat(), ..setup }.check(&["NearMath"]);
    }
}

#[test]
fn hsail_leaves_a_concurrent_collector_to_the_processor() {
    let setup = Setup { jdk: newest(), jvm: &["-XX:+UseZGC"], sunda: &HSAIL, env: &[] };
    assert_stayed(&setup.compare(&CLASSES, "Ranges"), "a collector that moves objects");
}
