//! A short, fixed set of the fuzzer's programs. It has each device, and guards that fail at random.

use sunda_fuzz::java::Case;
use sunda_fuzz::machine::built;

/// Runs the programs, and gives the share of their pipelines that ran mostly in kernels.
fn check(seeds: &[u64], is_forced: bool) -> f64 {
    let (mut pipelines, mut in_kernels) = (0, 0);
    for &seed in seeds {
        let case = Case::new(seed);
        assert_eq!(case.sunda.iter().any(|word| word == "--force-deopt"), is_forced, "seed {seed}");
        let counts = case.run(&built("sunda")).unwrap().unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
        assert!(counts.in_kernels > 0 && counts.past_limits == 0, "seed {seed}: {counts:?}");
        (pipelines, in_kernels) = (pipelines + counts.pipelines, in_kernels + counts.in_kernels);
    }
    in_kernels as f64 / pipelines as f64
}

#[test]
fn random_pipelines_give_the_jvms_results() {
    let share = check(&[0, 2, 3, 5, 6, 8, 9], false);
    assert!(share >= 0.8, "only {share} of the pipelines ran in kernels");
}

#[test]
fn they_do_where_guards_fail_at_random() {
    // Which guards fail, and so which pipelines go back to Java, depends on how the threads interleave.
    let share = check(&[4, 7, 10], true);
    assert!(share >= 0.5, "only {share} of the pipelines ran in kernels");
}

#[test]
fn they_do_with_native_memory_atomics_and_large_objects() {
    // Some pipelines there are written to stay in Java.
    let share = check(&[11, 12, 14], false);
    assert!(share >= 0.6, "only {share} of the pipelines ran in kernels");
    let share = check(&[13], true);
    assert!(share >= 0.3, "only {share} of the pipelines ran in kernels");
}

#[test]
fn random_nests_of_loops_leave_the_jvms_heap_and_locals() {
    let (mut nests, mut in_kernels) = (0, 0);
    for seed in 0..8 {
        let counts = Case::of_loops(seed).run(&built("sunda")).unwrap();
        let counts = counts.unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
        (nests, in_kernels) = (nests + counts.pipelines, in_kernels + counts.in_kernels);
    }
    assert!(2 * in_kernels >= nests, "only {in_kernels} of {nests} nests ran in kernels");
}

#[test]
fn random_steps_never_show_java_stale_data() {
    let counts = Case::of_loops(8).run(&built("sunda")).unwrap().unwrap_or_else(|error| panic!("{error:#}"));
    assert!(2 * counts.stepped >= counts.pipelines, "{counts:?}");
}
