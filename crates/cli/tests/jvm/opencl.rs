//! OpenCL, on PoCL. `OCL_ICD_VENDORS` names the folder of another runtime.

use crate::gpus::{PROGRAMS, assert_stayed, assert_that_data_stays};
use crate::harness::{CLASSES, EAGER_WITH_LOOPS, Setup, is_matrix, newest, pipelines, total};
use crate::user::Home;
use std::time::{Duration, Instant};

const OPENCL: [&str; 3] = ["--eager", "--device", "opencl"];

fn setup() -> Setup<'static> {
    Setup { jdk: newest(), jvm: &[], sunda: &OPENCL, env: &[] }
}

/// The runtime takes about half a second for each kernel.
#[test]
fn runs_the_programs() {
    if is_matrix() {
        setup().check(&PROGRAMS);
    }
    setup().check(&[
        "EarlyBreaks",
        "FloatCorners",
        "IntegerCorners",
        "ThrowMidway",
        "GridTiles",
        "LargeImages",
        "ExitInLaunch",
    ]);
    Setup { sunda: &[&OPENCL[..], &["--force-deopt", "2"]].concat(), ..setup() }.check(&["ManyLive"]);
}

#[test]
fn data_stays_on_the_device() {
    assert_that_data_stays(Setup { sunda: &[EAGER_WITH_LOOPS, "--device", "opencl"], ..setup() });
}

#[test]
fn a_driver_that_dies_leaves_the_rest_to_the_processor() {
    let report = setup().compare(&CLASSES, "LostDriver");
    assert_stayed(&report, "the GPU's driver crashed");
    // Each launch of the first two streams has sent the array, and has got it back with a mark for each int.
    let [sent, received] = ["bytes_to_device", "bytes_from_device"].map(|field| total(&report, field));
    assert!(sent >= 2 * 80_000 && received >= 2 * 100_000 && received < 2 * sent, "{:#?}", pipelines(&report));
}

#[test]
fn a_device_that_is_not_there_is_named_with_those_that_are() {
    let home = Home::new();
    let said = home.run("sunda run --device opencl --opencl-device Voodoo -- java -version");
    said.has(2, &["no device is \"voodoo\"; there are: "]);
    let said = home.run("mkdir none; OCL_ICD_VENDORS=$PWD/none sunda run --device opencl -- java -version");
    said.has(2, &["an OpenCL driver is not installed"]);
}

#[test]
fn the_runtimes_process_ends_with_the_jvm() {
    let home = Home::new();
    let mut server = home.serve("--device opencl");
    let children = home.run(&format!("pgrep --parent {} sunda-opencl", server.child.id())).has(0, &[]).printed;
    server.child.kill().unwrap();
    // Nothing may be there to reap it, and a zombie has no program.
    let is_running = || std::fs::read_link(format!("/proc/{}/exe", children.trim())).is_ok();
    let deadline = Instant::now() + Duration::from_secs(60);
    while is_running() {
        assert!(Instant::now() < deadline, "process {children} goes on");
        std::thread::sleep(Duration::from_millis(20));
    }
}
