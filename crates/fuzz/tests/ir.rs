//! A short, fixed set of random functions of the IR. `./x test` puts the stand-in for CUDA's driver in place.

use std::collections::BTreeSet;
use sunda_devices::Target;
use sunda_fuzz::ir::Case;
use sunda_reason::Reason;

fn device(name: &str) -> Target {
    Target::named(name).unwrap()
}

const PASSES: [&str; 14] = [
    "hoist",
    "counters",
    "results",
    "unroll",
    "promote",
    "speculate",
    "rows",
    "axis",
    "a scout",
    "a split loop",
    "conflicts",
    "steps",
    "refill",
    "force",
];
const CLAIMS: [&str; 12] = [
    "independent",
    "dependent, and they meet",
    "a check of objects that holds",
    "a check of indexes that holds",
    "a check of addresses that holds",
    "a check that fails, and they meet",
    "a check beside failed ones",
    "a long that moves",
    "a stride in a variable",
    "a stride below -1",
    "a window",
    "a counter that may wrap around",
];

#[test]
fn each_pass_keeps_the_meaning_and_the_analysis_is_true() {
    let mut seen = BTreeSet::new();
    for seed in 0..1200 {
        let target = if seed % 4 == 0 { device("cuda") } else { device("cpu") };
        seen.extend(Case::new(seed).check_passes(target).unwrap_or_else(|error| panic!("seed {seed}: {error:#}")));
    }
    let missing: Vec<_> = PASSES.iter().chain(&CLAIMS).filter(|wanted| !seen.contains(*wanted)).collect();
    assert!(missing.is_empty(), "no function had {missing:?}");
}

#[test]
fn each_back_end_does_too() {
    let compiler = &mut sunda_fuzz::machine::compiler().unwrap();
    let mut narrowed = Vec::new();
    for (name, seeds) in [("cpu", 0..300), ("cuda", 300..400), ("hsail", 400..425), ("opencl", 425..440)] {
        let target = device(name);
        for seed in seeds {
            let mut outcome = Case::new(seed).check_back_end(target, compiler);
            // Where the host has no AVX-512, a vector of 64 lanes takes twice as many registers.
            if outcome.as_ref().is_err_and(|error| matches!(error.downcast_ref(), Some(Reason::CompilerLimit(_)))) {
                narrowed.push(seed);
                *compiler = sunda_fuzz::machine::compiler().unwrap();
                outcome = Case::new(seed).with_half_the_lanes().check_back_end(target, compiler);
            }
            outcome.unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
        }
    }
    assert!(narrowed.len() <= 1, "these were past the compiler's limits: {narrowed:?}");
}
