//! A short, fixed set of the fuzzer's programs. It has each device, and guards that fail at random.

use sunda_fuzz::java::Case;
use sunda_fuzz::machine::built;

fn check(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let counts =
            Case::new(seed).run(&built("sunda")).unwrap().unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
        assert!(2 * counts.in_kernels > counts.pipelines && counts.past_limits == 0, "seed {seed}: {counts:?}");
    }
}

#[test]
fn random_pipelines_give_the_jvms_results() {
    check(0..5);
}

#[test]
fn more_random_pipelines_do() {
    check(5..10);
}
