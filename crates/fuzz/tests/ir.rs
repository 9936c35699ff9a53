//! A short, fixed set of random functions of the IR. `./x test` puts the stand-in for CUDA's driver in place.

use std::collections::BTreeSet;
use sunda_fuzz::ir::{Case, Compiler};
use sunda_kernel::Target;

#[test]
fn each_pass_keeps_the_meaning_and_the_frame_states() {
    let mut passes = BTreeSet::new();
    for seed in 0..3000 {
        let target = if seed % 4 == 0 { Target::Cuda } else { Target::Cpu };
        passes.extend(Case::new(seed).check_passes(target).unwrap_or_else(|error| panic!("seed {seed}: {error:#}")));
    }
    let wanted = ["hoist", "counters", "results", "unroll", "promote", "axis", "conflicts", "steps", "refill", "force"];
    assert!(wanted.iter().all(|pass| passes.contains(pass)), "only {passes:?} did anything");
}

#[test]
fn each_back_end_does_too() {
    let compiler = &mut Compiler::start(&sunda_fuzz::machine::built("sunda")).unwrap();
    for (target, seeds) in [(Target::Cpu, 0..300), (Target::Cuda, 300..400), (Target::Hsail, 400..425)] {
        seeds.for_each(|seed| {
            Case::new(seed).check_back_end(target, compiler).unwrap_or_else(|error| panic!("seed {seed}: {error:#}"))
        });
    }
}
