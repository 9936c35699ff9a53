use super::*;
use std::time::Duration;
use sunda_kernel::Style;
use sunda_reason::Reason;

const SIZE: u64 = 100_000;
const WIDE: Style = Style { is_turned: false, refills: false, doublings: 1, splits_borders: false };

/// A region on one thread. Its kernels arrive as soon as they are asked for.
struct Simulation {
    policy: Policy,
    arrived: Vec<(Target, Style)>,
    /// In nanoseconds for an element: in Java, in the first kernel, and in its one rival.
    costs: [f64; 3],
    exits_each: u64,
    size: u64,
    /// One run in so many takes five times as long.
    disturbed: u32,
    /// One run in so many takes the kernel a hundred times as long.
    slow_in_kernel: u64,
    /// What the kernel's next slice takes beside its elements.
    setting_up: f64,
    runs: u64,
    is_cold: bool,
    random: fastrand::Rng,
    gpu: Option<Gpu>,
}

/// It takes whole regions.
#[derive(Clone, Copy, Default)]
struct Gpu {
    cost: f64,
    discards: bool,
    launches: u32,
}

fn gpu() -> Target {
    DeviceChoice::Auto.targets().nth(1).unwrap()
}

impl Simulation {
    fn new(eager: bool, costs: [f64; 2]) -> Simulation {
        Simulation::with(&Options { eager, ..Options::default() }, costs, None)
    }

    fn with(options: &Options, [java, kernel]: [f64; 2], gpu: Option<Gpu>) -> Simulation {
        Simulation {
            policy: Policy::new(options, 1),
            arrived: Vec::new(),
            costs: [java, kernel, kernel],
            exits_each: 0,
            size: SIZE,
            disturbed: u32::MAX,
            slow_in_kernel: u64::MAX,
            setting_up: 0.0,
            runs: 0,
            is_cold: false,
            random: fastrand::Rng::with_seed(1),
            gpu,
        }
    }

    /// Gives the mean cost of an element, without the disturbances.
    fn run(&mut self, runs: u64) -> f64 {
        (0..runs).map(|_| self.run_on_gpu().unwrap_or_else(|| self.run_in_slices())).sum::<f64>()
            / (runs * self.size) as f64
    }

    /// Its kernel has arrived.
    fn side(&mut self, target: Target) -> Side {
        let sides = self.policy.contest(target).sides(self.size);
        match sides.challenger.unwrap_or(sides.champion) {
            Side::Kernel(style) if !self.arrived.contains(&(target, style)) => {
                self.arrived.push((target, style));
                let rivals = if target == Target::PROCESSOR { vec![WIDE] } else { Vec::new() };
                self.policy.contest(target).kernel_arrived(style, rivals, Duration::from_millis(100));
                self.side(target)
            }
            side => side,
        }
    }

    fn run_on_gpu(&mut self) -> Option<f64> {
        let side = (self.gpu.is_some() && self.policy.is_hot()).then(|| self.side(gpu()))?;
        let device = self.gpu.as_mut().filter(|_| side != Side::Baseline)?;
        // The first launch sets the device up.
        let nanos = self.size as f64 * device.cost + if device.launches == 0 { 100.0 * MILLISECOND } else { 0.0 };
        device.launches += 1;
        let is_discarded = device.discards;
        let turn = self.policy.turn(gpu(), side, self.size);
        let elements = if is_discarded { 0 } else { self.size };
        self.policy.record(gpu(), turn, Work { nanos, elements, is_discarded, ..Work::default() });
        Some(if is_discarded { nanos + self.run_in_slices() } else { nanos })
    }

    fn run_in_slices(&mut self) -> f64 {
        let noise = if self.random.u32(..self.disturbed) == 0 { 5.0 } else { 1.0 };
        self.runs += 1;
        let slowness = if self.runs.is_multiple_of(self.slow_in_kernel) { 100.0 } else { 1.0 };
        let mut left = self.size;
        let mut total = 0.0;
        while left > 0 {
            let side = self.side(Target::PROCESSOR);
            let (cost, exits_each) = match side {
                Side::Baseline => (self.costs[0], 0),
                Side::Kernel(style) => (slowness * self.costs[1 + usize::from(style == WIDE)], self.exits_each),
            };
            let turn = self.policy.turn(Target::PROCESSOR, side, self.size);
            // A slice ends as soon as it has too many exits.
            let elements = turn.elements.min(left).min(if exits_each > 0 { 256 } else { u64::MAX });
            let once = if side == Side::Baseline { 0.0 } else { std::mem::take(&mut self.setting_up) };
            let nanos = elements as f64 * cost + once;
            let is_cold = self.is_cold && side == Side::Baseline;
            let work =
                Work { nanos: noise * nanos, elements, exits: exits_each * elements, is_cold, ..Work::default() };
            self.policy.record(Target::PROCESSOR, turn, work);
            total += nanos;
            left -= elements;
        }
        total
    }

    fn launches(&self) -> u32 {
        self.gpu.unwrap().launches
    }
}

#[test]
fn the_faster_side_runs_nearly_all() {
    assert!(Simulation::new(false, [80.0, 10.0]).run(5000) < 10.5);
    assert!(Simulation::new(false, [80.0, 900.0]).run(500) < 83.0);
    assert!(Simulation::new(false, [80.0, 100.0]).run(500) < 81.0);
}

#[test]
fn noise_does_not_unseat_the_faster_side() {
    for costs in [[30.0, 20.0], [20.0, 30.0]] {
        let mut simulation = Simulation { disturbed: 8, ..Simulation::new(false, costs) };
        simulation.run(100);
        let cost = simulation.run(3000);
        assert!(cost < 20.4, "{cost} with {costs:?}");
    }
}

#[test]
fn it_follows_a_change_and_the_change_back() {
    let mut simulation = Simulation::new(false, [80.0, 10.0]);
    simulation.run(200);
    (simulation.costs, simulation.exits_each) = ([80.0, 3000.0, 3000.0], 1);
    assert!(simulation.run(200) < 85.0);
    assert!(simulation.policy.on_processor().has_lost());
    (simulation.costs, simulation.exits_each) = ([80.0, 10.0, 10.0], 0);
    assert!(simulation.run(5000) < 15.0);
}

#[test]
fn a_kernel_that_has_become_slow_is_challenged_at_once() {
    let mut simulation = Simulation::new(false, [80.0, 10.0]);
    simulation.run(5000);
    simulation.costs = [80.0, 200.0, 200.0];
    simulation.run(10);
    assert!(simulation.policy.on_processor().has_lost());
}

#[test]
fn setting_a_kernel_up_does_not_lose_it_its_first_trial() {
    let mut simulation = Simulation::new(false, [300.0, 130.0]);
    (simulation.size, simulation.setting_up) = (2000, 2.0 * MILLISECOND);
    while simulation.arrived.is_empty() {
        simulation.run(1);
    }
    for _ in 0..100 {
        simulation.run(1);
        assert_eq!(simulation.policy.on_processor().defeats(), 0);
    }
    assert!(simulation.policy.on_processor().is_kernel_in_use());
}

#[test]
fn java_wins_back_a_close_race_once_it_is_warm() {
    let mut simulation = Simulation::new(false, [440.0, 400.0]);
    simulation.run(8);
    assert!(!simulation.policy.on_processor().has_lost());
    simulation.costs[0] = 200.0;
    simulation.run(12);
    assert!(simulation.policy.on_processor().has_lost());
}

#[test]
fn rare_slow_runs_are_charged_in_full() {
    // The kernel's mean is 134, though seven runs in eight cost it 10.
    let mut simulation = Simulation { slow_in_kernel: 8, ..Simulation::new(false, [80.0, 10.0]) };
    let cost = simulation.run(3000);
    assert!(cost < 84.0, "{cost}");
    // Here it is 30.
    let mut simulation = Simulation { slow_in_kernel: 50, ..Simulation::new(false, [80.0, 10.0]) };
    let cost = simulation.run(3000);
    assert!(cost < 40.0, "{cost}");
}

#[test]
fn a_win_against_cold_java_neither_lasts_nor_is_credited() {
    let mut simulation = Simulation { is_cold: true, ..Simulation::new(false, [800.0, 200.0]) };
    simulation.run(4);
    assert!(simulation.policy.ledger.saved().unwrap().on_processors > 0.0);
    (simulation.costs[0], simulation.is_cold) = (100.0, false);
    simulation.run(15);
    assert!(simulation.policy.on_processor().has_lost());
    assert!(simulation.policy.ledger.saved().unwrap().on_processors < 0.0);
}

#[test]
fn samples_price_a_stream_whose_first_elements_are_the_costliest() {
    const ELEMENTS: u64 = 4_000_000;
    const SLICE: u64 = 2000;
    let in_java = |element: u64| if element < ELEMENTS / 10 { 5000.0 } else { 500.0 };
    let work = |elements: u64, each: f64| Work { nanos: elements as f64 * each, elements, ..Work::default() };
    let mut ledger = Ledger::default();
    ledger.record(ELEMENTS, true, work(SLICE, in_java(0)));
    let (mut next, mut saved, mut in_kernels, mut in_samples) = (SLICE, 0.0, 0.0, 0.0);
    while next + SLICE <= ELEMENTS {
        let slice = work(SLICE, in_java(next) / 4.0);
        ledger.record(ELEMENTS, false, slice);
        in_kernels += slice.nanos;
        saved += 3.0 * slice.nanos;
        next += SLICE;
        if let Some(sample) = ledger.next_sample(ELEMENTS, ELEMENTS - next) {
            let nanos = sample.elements as f64 * in_java(next);
            ledger.record_sample(sample, Duration::from_nanos(nanos as u64));
            in_samples += nanos;
            next += sample.elements;
        }
    }
    assert!((ledger.saved().unwrap().elapsed / saved - 1.0).abs() < 0.05);
    assert!((ledger.sampled_gain().unwrap() - 4.0).abs() < 0.2);
    assert!(in_samples < 0.05 * in_kernels);
}

#[test]
fn a_loop_that_was_timed_only_in_the_interpreter_is_credited_with_no_more_than_its_forecast() {
    let work = |each: f64, is_cold| Work { nanos: 1000.0 * each, elements: 1000, is_cold, ..Work::default() };
    let mut ledger = Ledger::default();
    ledger.most_gain_over_cold = Some(3.0);
    ledger.record(SIZE, false, work(10.0, false));
    ledger.record(SIZE, true, work(1500.0, true));
    assert_eq!(ledger.saved().unwrap().on_processors.round(), 20_000.0);
    ledger.record(SIZE, true, work(60.0, false));
    assert_eq!(ledger.saved().unwrap().on_processors.round(), 50_000.0);
}

#[test]
fn the_ledger_has_what_was_really_saved() {
    for kernel in [10.0, 400.0] {
        let mut simulation = Simulation::new(false, [80.0, kernel]);
        let saved = (80.0 - simulation.run(300)) * 300.0 * SIZE as f64;
        assert!((simulation.policy.ledger.saved().unwrap().elapsed - saved).abs() < 1000.0);
        assert_eq!(simulation.policy.ledger.loss() > 0.0, kernel > 80.0);
    }
}

#[test]
fn short_runs_are_watched_only_while_a_kernel_is_to_run_them() {
    let mut simulation = Simulation { size: 10_000, ..Simulation::new(false, [80.0, 10.0]) };
    simulation.run(10);
    assert!(simulation.policy.least_size() > simulation.size);
    simulation.policy.pass(100 * simulation.size, Duration::from_secs(1));
    assert!(simulation.policy.is_hot());
    simulation.run(100);
    assert!(simulation.policy.least_size() <= simulation.size);
}

#[test]
fn each_size_has_its_own_winner() {
    let mut simulation = Simulation::new(false, [80.0, 10.0]);
    let mut totals = [0.0; 2];
    for _ in 0..1000 {
        for (total, (size, kernel)) in totals.iter_mut().zip([(SIZE, 10.0), (SIZE / 20, 160.0)]) {
            (simulation.size, simulation.costs) = (size, [80.0, kernel, kernel]);
            *total += simulation.run(1) / 1000.0;
        }
    }
    assert!(totals[0] < 11.5 && totals[1] < 85.0, "{totals:?}");
}

#[test]
fn a_rival_is_compiled_once_that_is_repaid_and_kept_if_it_is_faster() {
    for (cost, best) in [(7.0, WIDE), (13.0, Style::default())] {
        let mut simulation = Simulation { costs: [80.0, 10.0, cost], ..Simulation::new(false, [80.0, 10.0]) };
        simulation.run(200);
        assert_eq!(simulation.arrived.len(), 1);
        simulation.run(300);
        assert_eq!((simulation.arrived.len(), simulation.policy.on_processor().best()), (2, best));
    }
}

#[test]
fn an_eager_kernel_runs_unless_too_many_elements_leave_it() {
    assert_eq!(Simulation::new(true, [10.0, 80.0]).run(100), 80.0);
    assert!(Simulation { exits_each: 1, ..Simulation::new(true, [80.0, 3000.0]) }.run(500) < 85.0);
}

#[test]
fn short_work_is_neither_watched_nor_compiled() {
    let mut simulation = Simulation::new(false, [2.0, 1.0]);
    simulation.run(10);
    assert_eq!((simulation.policy.is_hot(), simulation.policy.least_size()), (false, 2_500_000));
}

#[test]
fn a_gpu_is_tried_late_and_kept_only_if_it_beats_the_processors_best() {
    for (cost, best) in [(2.0, 2.0), (30.0, 10.0)] {
        let mut simulation = Simulation::with(&Options::default(), [80.0, 10.0], Some(Gpu { cost, ..Gpu::default() }));
        simulation.run(1000);
        assert_eq!((simulation.launches(), simulation.policy.contest(gpu()).obstacle()), (0, Reason::GpuTooShort));
        simulation.run(2000);
        assert!(simulation.launches() > 0);
        let mean = simulation.run(20_000);
        assert!(mean < 1.05 * best, "{mean} with a GPU that takes {cost}");
        assert_eq!(simulation.policy.contest(gpu()).obstacle() == Reason::GpuNoFaster, cost > best);
        assert_eq!(simulation.policy.contest(gpu()).is_kernel_in_use(), cost == best);
    }
}

#[test]
fn a_gpu_is_not_tried_on_runs_that_are_too_short_for_a_launch() {
    let device = Gpu { cost: 1.0, ..Gpu::default() };
    let mut simulation =
        Simulation { size: 10_000, ..Simulation::with(&Options::default(), [80.0, 10.0], Some(device)) };
    simulation.run(30_000);
    assert!(simulation.policy.contest(gpu()).wants_kernel() && simulation.launches() == 0);
}

#[test]
fn a_gpu_is_not_even_looked_for_where_a_few_elements_take_all_the_time() {
    let mut simulation = Simulation::with(&Options::default(), [1e8, 2e7], Some(Gpu { cost: 1.0, ..Gpu::default() }));
    simulation.size = 8;
    simulation.run(100);
    assert!(simulation.policy.contest(gpu()).wants_kernel());
    assert_eq!((simulation.launches(), simulation.policy.contest(gpu()).obstacle()), (0, Reason::GpuElements));
}

#[test]
fn a_named_gpu_runs_whatever_it_costs_and_ever_more_seldom_while_it_fails() {
    let options = Options { device: DeviceChoice::Named(gpu()), ..Options::default() };
    let mut simulation = Simulation::with(&options, [80.0, 10.0], Some(Gpu { cost: 30.0, ..Gpu::default() }));
    simulation.run(20);
    assert_eq!(simulation.run(100), 30.0);
    assert_eq!(simulation.policy.contest(gpu()).obstacle(), Reason::GpuLate);

    simulation.gpu = Some(Gpu { cost: 30.0, discards: true, launches: 1 });
    simulation.policy.contest(gpu()).note_setback(Reason::SamePlace);
    let failures = [1000, 1000].map(|runs| {
        let before = simulation.launches();
        simulation.run(runs);
        simulation.launches() - before
    });
    assert!(failures[0] < 10 && failures[1] < failures[0], "{failures:?}");
    assert_eq!(simulation.policy.contest(gpu()).obstacle(), Reason::SamePlace);

    simulation.gpu = Some(Gpu { cost: 30.0, discards: false, launches: 1 });
    simulation.run(5000);
    assert_eq!(simulation.run(100), 30.0);
}
