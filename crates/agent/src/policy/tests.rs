use super::*;

const SIZE: u64 = 100_000;
const WIDE: Style = Style { is_turned: false, refills: false, doublings: 1 };

/// A pipeline on one thread. Its kernels arrive as soon as they are asked for.
struct Simulation {
    policy: Policy,
    /// In nanoseconds for an element: in Java, in the first kernel, and in its one rival.
    costs: [f64; 3],
    exits_each: u64,
    size: u64,
    /// One stream in so many takes five times as long.
    disturbed: u32,
    random: fastrand::Rng,
}

impl Simulation {
    fn new(is_eager: bool, [java, kernel]: [f64; 2]) -> Simulation {
        let (policy, random) = (Policy::new(is_eager, Style::default()), fastrand::Rng::with_seed(1));
        Simulation { policy, costs: [java, kernel, kernel], exits_each: 0, size: SIZE, disturbed: u32::MAX, random }
    }

    /// Gives the mean cost of an element, without the disturbances.
    fn run(&mut self, streams: u64) -> f64 {
        (0..streams).map(|_| self.stream()).sum::<f64>() / (streams * self.size) as f64
    }

    fn stream(&mut self) -> f64 {
        let (mut left, mut total) = (self.size, 0.0);
        let noise = if self.random.u32(..self.disturbed) == 0 { 5.0 } else { 1.0 };
        while left > 0 {
            let side = self.policy.sides(self.size).into_iter().flatten().next().unwrap();
            let (cost, exits_each) = match side {
                Side::Java => (self.costs[0], 0),
                Side::Kernel(style) if !self.policy.rivals.contains_key(&style) => {
                    self.policy.kernel_arrived(style, vec![WIDE], Duration::from_millis(100));
                    continue;
                }
                Side::Kernel(style) => (self.costs[1 + usize::from(style == WIDE)], self.exits_each),
            };
            let turn = self.policy.turn(side, self.size);
            // A slice ends as soon as it storms.
            let elements = turn.elements.min(left).min(if exits_each > 0 { 256 } else { u64::MAX });
            let nanos = elements as f64 * cost;
            self.policy.record(turn, Work { nanos: noise * nanos, elements, exits: exits_each * elements });
            (total, left) = (total + nanos, left - elements);
        }
        total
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
    assert!(simulation.policy.has_lost());
    (simulation.costs, simulation.exits_each) = ([80.0, 10.0, 10.0], 0);
    assert!(simulation.run(5000) < 15.0);
}

#[test]
fn a_kernel_that_has_become_slow_is_challenged_at_once() {
    let mut simulation = Simulation::new(false, [80.0, 10.0]);
    simulation.run(5000);
    simulation.costs = [80.0, 200.0, 200.0];
    simulation.run(10);
    assert!(simulation.policy.has_lost());
}

#[test]
fn java_wins_back_a_close_race_once_it_is_warm() {
    let mut simulation = Simulation::new(false, [440.0, 400.0]);
    simulation.run(8);
    assert!(!simulation.policy.has_lost());
    simulation.costs[0] = 200.0;
    simulation.run(12);
    assert!(simulation.policy.has_lost());
}

#[test]
fn each_size_has_its_own_winner() {
    let (mut simulation, mut totals) = (Simulation::new(false, [80.0, 10.0]), [0.0; 2]);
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
        assert_eq!(simulation.policy.rivals.len(), 1);
        simulation.run(200);
        assert_eq!((simulation.policy.rivals.len(), simulation.policy.best()), (2, best));
    }
}

#[test]
fn an_eager_kernel_runs_unless_it_storms() {
    assert_eq!(Simulation::new(true, [10.0, 80.0]).run(100), 80.0);
    assert!(Simulation { exits_each: 1, ..Simulation::new(true, [80.0, 3000.0]) }.run(500) < 85.0);
}

#[test]
fn short_work_is_neither_watched_nor_compiled() {
    let mut simulation = Simulation::new(false, [2.0, 1.0]);
    simulation.run(10);
    assert_eq!((simulation.policy.wants_kernel(), simulation.policy.least_size()), (false, 25_000));
}
