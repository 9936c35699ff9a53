//! A compensated sum of doubles in lanes, with the bits of one that takes them one by one.
//!
//! Each step of that sum needs the one before. So the values are cut into [`LANES`] pieces, and the state at the start of each
//! is *guessed*. All pieces are then added up side by side, each in its own order. A piece's start is *true* if the piece before
//! had a true start, and has ended in just that state. Until all are true, the guesses are [corrected](States::correct) and it
//! is done again. So the result never rests on a guess, and a poor one only costs another round.

use std::cell::RefCell;
use sunda_kernel::Isa;

const LANES: usize = 16;
/// The most values in a piece.
const MAX_STEPS: usize = 128;
/// After so many, the pieces that are not true yet are added one by one. Smooth values take two, and random ones up to six.
const MAX_ROUNDS: usize = 8;
/// So many values of a piece are asked whether they have bits to lose.
const SAMPLED_STEPS: usize = 8;

type Lanes = [f64; LANES];

/// The first value of each piece, the second of each, and so on.
#[repr(align(64))]
struct Steps([Lanes; MAX_STEPS]);

thread_local! {
    static STEPS: RefCell<Box<Steps>> = RefCell::new(Box::new(Steps([[0.0; LANES]; MAX_STEPS])));
}

/// The true sum is about `sum - excess`. The `plain` one has no compensation.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub sum: f64,
    pub excess: f64,
    pub plain: f64,
}

/// One for each piece.
#[derive(Clone, Copy)]
struct States {
    sum: Lanes,
    excess: Lanes,
    plain: Lanes,
}

/// `None` if the sum is not finite, since the bits of a NaN would depend on the order of operands.
pub fn add_all(first: State, values: &[f64], most: Option<Isa>) -> Option<State> {
    let add = |steps: &mut Box<Steps>| match Isa::of_host().map(|isa| isa.min(most.unwrap_or(isa))) {
        // SAFETY: the processor has these instructions.
        #[cfg(target_arch = "x86_64")]
        Ok(Isa::Avx512) => unsafe { with_avx512(first, values, steps) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Ok(Isa::Avx2) => unsafe { with_avx2(first, values, steps) },
        _ => add_blocks(first, values, steps),
    };
    first.is_finite().then(|| STEPS.with_borrow_mut(add)).filter(|last| last.is_finite())
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
fn with_avx512(first: State, values: &[f64], steps: &mut Steps) -> State {
    add_blocks(first, values, steps)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2(first: State, values: &[f64], steps: &mut Steps) -> State {
    add_blocks(first, values, steps)
}

/// It and all that it calls are inlined, so as to get the caller's instructions.
#[inline(always)]
fn add_blocks(mut state: State, mut values: &[f64], Steps(steps): &mut Steps) -> State {
    while values.len() >= LANES * SAMPLED_STEPS {
        let steps = &mut steps[..(values.len() / LANES).min(MAX_STEPS) & !1];
        transpose(values, steps);
        let pieces;
        (state, pieces) = add_pieces(state, steps);
        let (block, rest) = values.split_at(LANES * steps.len());
        state = state.add_each(&block[pieces * steps.len()..]);
        values = rest;
    }
    state.add_each(values)
}

/// Gives the state behind the last piece that has become true, and how many have.
#[inline(always)]
fn add_pieces(first: State, steps: &[Lanes]) -> (State, usize) {
    let (mut starts, grains) = survey(first, steps);
    for round in 1.. {
        let ends = starts.ends(steps);
        let pieces = 1 + (1..LANES).take_while(|&lane| starts.get(lane).bits() == ends.get(lane - 1).bits()).count();
        if pieces == LANES || round == MAX_ROUNDS {
            return (ends.get(pieces - 1), pieces);
        }
        starts.correct(&ends, &grains);
    }
    unreachable!("the last round returns")
}

/// Gives the first guesses, and for each piece a number that [rounds](States::correct) what is added to it as the piece does.
#[inline(always)]
fn survey(first: State, steps: &[Lanes]) -> (States, Lanes) {
    let [mut totals, mut largest] = [[0.0; LANES]; 2];
    for values in steps {
        for lane in 0..LANES {
            totals[lane] += values[lane];
            largest[lane] = if values[lane].abs() > largest[lane] { values[lane].abs() } else { largest[lane] };
        }
    }
    let mut starts = States { sum: [first.sum; LANES], excess: [first.excess; LANES], plain: [first.plain; LANES] };
    let mut so_far = 0.0;
    for lane in 1..LANES {
        so_far += totals[lane - 1];
        starts.sum[lane] += so_far;
        starts.plain[lane] += so_far;
    }

    let powers_of_two = largest.map(|size| f64::from_bits(size.to_bits() & f64::INFINITY.to_bits()));
    let mut grains = [0.0; LANES];
    for values in &steps[..SAMPLED_STEPS] {
        for lane in 0..LANES {
            let (size, power) = (values[lane].abs(), powers_of_two[lane]);
            let has_finer_bits = (size < power) & ((size + power) - power != size);
            grains[lane] = if has_finer_bits { 3.0 * power } else { grains[lane] };
        }
    }
    (starts, grains)
}

/// Puts the next pieces side by side. The steps are even in number.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn transpose(values: &[f64], steps: &mut [Lanes]) {
    use std::arch::x86_64::{__m128d, _mm_unpackhi_pd, _mm_unpacklo_pd};
    let count = steps.len();
    for (lane, pieces) in values.chunks_exact(2 * count).take(LANES / 2).enumerate() {
        let [one, other] = [&pieces[..count], &pieces[count..]].map(|piece| piece.as_chunks::<2>().0);
        for ((&x, &y), [even, odd]) in one.iter().zip(other).zip(steps.as_chunks_mut().0) {
            let [x, y]: [__m128d; 2] = [x, y].map(bytemuck::cast);
            // SAFETY: every such processor has these instructions.
            let [low, high] = unsafe { [_mm_unpacklo_pd(x, y), _mm_unpackhi_pd(x, y)] };
            even.as_chunks_mut::<2>().0[lane] = bytemuck::cast(low);
            odd.as_chunks_mut::<2>().0[lane] = bytemuck::cast(high);
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn transpose(values: &[f64], steps: &mut [Lanes]) {
    for (lane, piece) in values.chunks_exact(steps.len()).take(LANES).enumerate() {
        steps.iter_mut().zip(piece).for_each(|(step, &value)| step[lane] = value);
    }
}

impl State {
    /// One step of Kahan's summation.
    #[inline(always)]
    fn add(self, value: f64) -> State {
        let term = value - self.excess;
        let sum = self.sum + term;
        State { sum, excess: (sum - self.sum) - term, plain: self.plain + value }
    }

    #[inline(always)]
    pub fn add_each(self, values: &[f64]) -> State {
        values.iter().fold(self, |state, &value| state.add(value))
    }

    #[inline(always)]
    pub fn bits(self) -> [u64; 3] {
        [self.sum, self.excess, self.plain].map(f64::to_bits)
    }

    fn is_finite(self) -> bool {
        self.sum.is_finite() && self.excess.is_finite() && self.plain.is_finite()
    }
}

impl States {
    #[inline(always)]
    fn get(&self, lane: usize) -> State {
        State { sum: self.sum[lane], excess: self.excess[lane], plain: self.plain[lane] }
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, state: State) {
        (self.sum[lane], self.excess[lane], self.plain[lane]) = (state.sum, state.excess, state.plain);
    }

    #[inline(always)]
    fn ends(mut self, steps: &[Lanes]) -> States {
        for values in steps {
            for (lane, &value) in values.iter().enumerate() {
                self.set(lane, self.get(lane).add(value));
            }
        }
        self
    }

    /// Each piece is now to start where the one before would have ended, had that one started where it is now to.
    ///
    /// If a piece's start shifts, its end shifts by about as much. But a value rounds away all bits of the excess that are finer
    /// than its own, and a tie rounds away one more. So if the piece has such bits, only the coarser part of the shift passes.
    #[inline(always)]
    fn correct(&mut self, ends: &States, grains: &Lanes) {
        let [mut shift, mut plain_shift] = [0.0; 2];
        for lane in 1..LANES {
            let (end, start) = (ends.get(lane - 1), self.get(lane));
            let passed = (shift + grains[lane - 1]) - grains[lane - 1];
            let shifted = if passed == 0.0 { end } else { end.add(passed) };
            self.set(lane, State { plain: end.plain + plain_shift, ..shifted });
            shift = passed + ((end.sum - start.sum) - (end.excess - start.excess));
            plain_shift += end.plain - start.plain;
        }
    }
}
