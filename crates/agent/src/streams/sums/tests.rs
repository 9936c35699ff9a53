use super::pieces::{State, add_all};
use fastrand::Rng;
use sunda_kernel::Isa;

const KINDS: [fn(&mut Rng, f64) -> f64; 9] = [
    |_, at| 4.0 / (1.0 + at * at),
    |random, _| random.f64(),
    |random, _| (random.f64() - 0.5) * 3.3,
    |random, _| (-30.0 * random.f64()).exp(),
    |random, _| random.u8(..).into(),
    |random, _| if random.u8(..9) == 0 { random.f64() * 3.3 } else { -0.0 },
    |random, _| (random.f64() - 0.5) * 2f64.powi(random.i32(-900..900)),
    |random, _| f64::from_bits(random.u64(..1 << 53)),
    |_, at| (at * 30.0).sin(),
];

#[test]
fn pieces_give_the_bits_of_one_chain() {
    let mut random = Rng::with_seed(1);
    for (kind, isa) in KINDS.into_iter().flat_map(|kind| [(kind, Isa::Avx2), (kind, Isa::Avx512)]) {
        let mut state = State::default();
        for _ in 0..60 {
            let count = if random.bool() { 2048 } else { random.usize(..5000) };
            let values = Vec::from_iter((0..count).map(|at| kind(&mut random, at as f64 / 5000.0)));
            let ours = add_all(state, &values, Some(isa)).unwrap();
            state = state.add_each(&values);
            assert_eq!(ours.bits(), state.bits());
        }
    }
}

#[test]
fn a_sum_that_is_not_finite_is_left_to_java() {
    for odd in [[f64::NAN, 1.0], [f64::INFINITY, 1.0], [f64::MAX, f64::MAX]] {
        let mut values = vec![0.1; 2048];
        values[700..702].copy_from_slice(&odd);
        assert!(add_all(State::default(), &values, None).is_none());
    }
}
