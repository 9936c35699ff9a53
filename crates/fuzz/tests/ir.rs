//! A short, fixed set of random functions of the IR. `./x test` puts the stand-in for CUDA's driver in place.

use std::collections::BTreeSet;
use sunda_devices::Target;
use sunda_fuzz::ir::Case;

fn device(name: &str) -> Target {
    Target::named(name).unwrap()
}

#[test]
fn each_pass_keeps_the_meaning_and_the_frame_states() {
    let mut passes = BTreeSet::new();
    for seed in 0..3000 {
        let target = if seed % 4 == 0 { device("cuda") } else { device("cpu") };
        passes.extend(Case::new(seed).check_passes(target).unwrap_or_else(|error| panic!("seed {seed}: {error:#}")));
    }
    let wanted = ["hoist", "counters", "results", "unroll", "promote", "axis", "conflicts", "steps", "refill", "force"];
    assert!(wanted.iter().all(|pass| passes.contains(pass)), "only {passes:?} did anything");
}

#[test]
fn each_back_end_does_too() {
    let compiler = &mut sunda_fuzz::machine::compiler().unwrap();
    for (target, seeds) in [(device("cpu"), 0..300), (device("cuda"), 300..400), (device("hsail"), 400..425)] {
        seeds.for_each(|seed| {
            Case::new(seed).check_back_end(target, compiler).unwrap_or_else(|error| panic!("seed {seed}: {error:#}"))
        });
    }
}
