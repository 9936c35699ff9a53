//! A short, fixed set of the fuzzer's programs. It has each device, and guards that fail at random.

use sunda_fuzz::java::Case;
use sunda_fuzz::machine::built;

fn check(seeds: std::ops::Range<u64>) {
    let (mut pipelines, mut in_kernels) = (0, 0);
    for seed in seeds {
        let counts =
            Case::new(seed).run(&built("sunda")).unwrap().unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
        assert!(counts.in_kernels > 0 && counts.past_limits == 0, "seed {seed}: {counts:?}");
        (pipelines, in_kernels) = (pipelines + counts.pipelines, in_kernels + counts.in_kernels);
    }
    // Guards that fail at random keep many pipelines of their programs in Java.
    assert!(4 * in_kernels > 3 * pipelines, "only {in_kernels} of {pipelines} ran in kernels");
}

#[test]
fn random_pipelines_give_the_jvms_results() {
    check(0..5);
}

#[test]
fn more_random_pipelines_do() {
    check(5..10);
}
