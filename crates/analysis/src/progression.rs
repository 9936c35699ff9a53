//! The values that an integer takes as one loop runs.
//!
//! In iteration `k`, counted from 0, the value is `start + stride * k + t`, for some `t` from `low` to `high`. The
//! *window* of `t` is what the loops inside add. For `a[i * w + x]`, with `x` in `0..n`, along `i` from 0, the start is
//! 0, the stride is `w` and the window is `0..=max(n - 1, 0)`.
//!
//! # Why it is sound
//!
//! The equation is one between [low bits](crate::affine): those of the start and the stride if there is no window, and
//! else 32. It comes from the value's affine form, by putting in what each variable is:
//!
//! - An induction variable of the loop itself is `start + step * k`. That holds although it wraps around.
//! - One of an inner loop is the same with that loop's iteration, which [`Trips`] bounds.
//! - Where an inner loop's bounds move, its trips are not known in front of the outer loop. But its counter lies
//!   between its start and its limit, and so within the hull of their windows. That compares whole numbers, so it takes
//!   a proof or a check that neither has wrapped around.
//!
//! The ends of a window are whole numbers. Where one is multiplied, it and the product are shown or checked to lie
//! within 2³² of 0, so no long overflows.

use crate::trips::can_step;
use crate::{Affine, Expr, Nest, Trips};
use std::fmt::{self, Display, Formatter};
use sunda_ir::{Counted, Function, Induction, Kind, Loop, Value};

/// How far from 0 the end of a window may lie, to be multiplied by an int or added to others without overflow.
const MAX_EXTENT: i64 = (1 << 32) - 1;

/// Everything in it can be computed in front of the loop.
#[derive(Clone, Debug)]
pub struct Progression {
    pub start: Affine,
    pub stride: Affine,
    /// Longs.
    pub low: Expr,
    pub high: Expr,
    /// The condition under which the window is right.
    pub holds: Expr,
}

impl Nest {
    /// The form of an int or a long with respect to a loop.
    pub fn affine(&self, func: &Function, id: Loop, value: Value) -> Affine {
        Affine::of(func, value, |value| self.is_invariant(id, value))
    }

    /// How a value moves along a loop, if it is an integer that depends on nothing but induction variables.
    pub fn progression(&self, func: &Function, id: Loop, value: Value) -> Option<Progression> {
        if !func.kind(value).is_int() {
            return None;
        }
        let form = self.affine(func, id, value);
        let mut sum = Progression::fixed(form.coefficient(None));
        for variable in form.variables() {
            let moved = self.progression_of_variable(func, id, variable)?;
            sum = sum.plus(&moved.times(func, &form.coefficient(Some(variable))));
        }
        Some(sum)
    }

    /// The induction variable that the value is, and its loop.
    pub fn induction(&self, func: &Function, value: Value) -> Option<(Loop, Induction)> {
        let id = self.loops.headed_by(self.homes[value]?)?;
        Some((id, Induction::all(func, &self.loops, &self.homes, id).find(|induction| induction.param == value)?))
    }

    fn progression_of_variable(&self, func: &Function, id: Loop, variable: Value) -> Option<Progression> {
        let (home, induction) = self.induction(func, variable)?;
        let step = self.affine(func, id, induction.step).scaled(if induction.subtracts { -1 } else { 1 });
        let start = self.progression(func, id, induction.start)?;
        if home == id {
            return Some(Progression { stride: step, ..start });
        }
        let counted = self.counted(func, home)?;
        if self.is_invariant(id, counted.start) && self.is_invariant(id, counted.limit) && step.is_invariant() {
            let steps = Progression { stride: step, ..Progression::fixed(Affine::constant(0)) };
            Some(start.plus(&steps.swept(func, &Trips::of(func, &counted))))
        } else if counted.counter == variable && func.kind(variable) == Kind::I32 {
            self.between_bounds(func, id, &counted, start)
        } else {
            None
        }
    }

    /// The counter of an inner loop whose start or limit changes while the loop `id` runs.
    fn between_bounds(&self, func: &Function, id: Loop, counted: &Counted, start: Progression) -> Option<Progression> {
        let limit = self.progression(func, id, counted.limit)?;
        if start.stride.low_half() != limit.stride.low_half() {
            return None;
        }
        let trips = self.counted(func, id).map(|outer| Trips::of(func, &outer));
        let mut holds = Expr::boolean(true);
        for (bound, margin) in [(&start, 0), (&limit, counted.margin())] {
            let all = bound.whole_range(func, trips.as_ref())?;
            let origin = all.start.to_long(func);
            let least = origin.plus(&all.low);
            let most = origin.plus(&all.high);
            let is_int =
                Expr::long(i32::MIN.into()).is_at_most(&least).and(&most.is_at_most(&Expr::long(i32::MAX.into())));
            holds = holds.and(&all.holds).and(&is_int);
            if counted.range(func).is_none() {
                let furthest = if counted.step > 0 { most } else { least };
                holds = holds.and(&can_step(&furthest.plus_constant(margin), counted.step, Kind::I32));
            }
        }
        let gap = limit.start.to_long(func).minus(&start.start.to_long(func)).plus_constant(counted.margin());
        Some(if counted.step > 0 {
            Progression { high: start.high.max(&gap.plus(&limit.high)), holds, ..start }
        } else {
            Progression { low: start.low.min(&gap.plus(&limit.low)), holds, ..start }
        })
    }
}

impl Progression {
    pub(crate) fn fixed(start: Affine) -> Progression {
        let zero = Expr::long(0);
        Progression { start, stride: Affine::constant(0), low: zero.clone(), high: zero, holds: Expr::boolean(true) }
    }

    /// Whether the value is just `start + stride * k`.
    pub fn is_exact(&self) -> bool {
        self.low.as_constant() == Some(0) && self.high.as_constant() == Some(0) && self.holds.is_true()
    }

    /// The same values with no stride: its window holds those of all iterations. The loop's trips are needed unless
    /// the stride is 0 already.
    pub fn whole_range(&self, func: &Function, trips: Option<&Trips>) -> Option<Progression> {
        if self.stride.low_half().as_constant() == Some(0) {
            Some(self.clone())
        } else {
            Some(self.swept(func, trips?))
        }
    }

    fn swept(&self, func: &Function, trips: &Trips) -> Progression {
        let iteration = Progression {
            high: trips.last.clone(),
            holds: trips.holds.clone(),
            ..Progression::fixed(Affine::constant(0))
        };
        let first = Progression { start: self.start.low_half(), stride: Affine::constant(0), ..self.clone() };
        first.plus(&iteration.times(func, &self.stride))
    }

    fn plus(&self, other: &Progression) -> Progression {
        Progression {
            start: self.start.plus(&other.start),
            stride: self.stride.plus(&other.stride),
            low: self.low.plus(&other.low),
            high: self.high.plus(&other.high),
            holds: self.holds.and(&other.holds),
        }
    }

    fn times(&self, func: &Function, coefficient: &Affine) -> Progression {
        let mut product = Progression {
            start: self.start.times(coefficient),
            stride: self.stride.times(coefficient),
            ..self.clone()
        };
        if !self.is_exact() {
            let factor = coefficient.to_long(func);
            let ends = [self.low.times(&factor), self.high.times(&factor)];
            if factor.as_constant() != Some(1) {
                for end in [&self.low, &self.high].into_iter().chain(&ends) {
                    product.holds = product.holds.and(&is_small(end));
                }
            }
            [product.low, product.high] = match factor.as_constant() {
                Some(0..) => ends,
                Some(_) => [ends[1].clone(), ends[0].clone()],
                None => ends[0].sorted(&ends[1]),
            };
        }
        product
    }
}

fn is_small(end: &Expr) -> Expr {
    end.plus_constant(MAX_EXTENT).is_below(&Expr::long(2 * MAX_EXTENT + 1))
}

impl Display for Progression {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "from {} by {}", self.start, self.stride)?;
        if !self.is_exact() {
            write!(f, ", plus {} to {}", self.low, self.high)?;
        }
        if !self.holds.is_true() {
            write!(f, ", if {}", self.holds)?;
        }
        Ok(())
    }
}
