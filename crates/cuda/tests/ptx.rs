//! The PTX that the built compiler makes of a function. It needs no GPU and no driver.

use expect_test::expect_file;
use std::process::Stdio;
use sunda_cuda::DEVICE;
use sunda_device::Device;
use sunda_ir::interpret::{Heap, Mode};
use sunda_kernel::{Job, MathMode, Tuning};
use sunda_wire::Compiler;

const COMPILER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/release/sunda-compiler");

#[test]
fn a_sum_reads_through_the_constant_cache_and_adds_atomically() {
    let job = Job {
        func: sunda_ir::text::parse(include_str!("../../../tests/ir/sum.ir")).unwrap(),
        layout: *Heap::new(Mode::Compressed, 8).layout(),
        device: DEVICE.name().into(),
        capabilities: DEVICE.capabilities(),
        math: MathMode::Exact,
        traces: Vec::new(),
        resumes: false,
        tuning: Tuning::default(),
        failed_checks: Vec::new(),
    };
    let compiled = Compiler::start(COMPILER.as_ref(), Stdio::inherit()).unwrap().compile(&job, None).unwrap();
    let text = String::from_utf8(compiled.object).unwrap();
    let code = text.lines().map(|line| line.split("//").next().unwrap_or_default().trim_end());
    let code: String = code.filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect();
    expect_file!["../../../tests/lanes/ptx/sum.ptx"].assert_eq(&code);
    for wanted in [".target sm_70", "ld.global.nc", "global.add"] {
        assert!(code.contains(wanted), "there is no `{wanted}`");
    }
}
