//! For how many iterations a test holds, if it compares a value that moves by a fixed step with one that stays.
//!
//! Only iterations in which the moving value has not passed the other are counted. So it has not wrapped around in
//! them, and it is its start plus its steps as a whole number.

use crate::{Expr, Nest, Progression};
use sunda_ir::{BinaryOp, Condition, Function, Kind, Loop, Op, Stamp, Value};

/// With this many more than the first, and one in which the test fails, the iterations are still an int.
const MOST: i64 = i32::MAX as i64 - 2;

/// All its parts can be computed in front of the loop.
pub struct Stretch {
    /// A condition under which the test holds in the first iteration, and then in so many in a row. That is a long.
    pub holds: Expr,
    pub iterations: Expr,
    /// A condition under which the test fails right behind those, or in the first iteration unless the other holds.
    pub is_exact: Expr,
}

/// A value in the first iteration, and what each iteration adds. Both are longs.
struct Line {
    start: Expr,
    step: Expr,
}

impl Stretch {
    /// For the iterations of a loop in which a condition has this outcome.
    pub fn of(func: &Function, nest: &Nest, id: Loop, test: Value, outcome: bool) -> Option<Stretch> {
        let (comparison, is_positive) = func.polarity(test);
        let is_positive = is_positive == outcome;
        let (Op::Compare(condition), &[x, y]) = (func[comparison].op, &func[comparison].args[..]) else { return None };
        let is_x_still = nest.is_invariant(id, x);
        if is_x_still == nest.is_invariant(id, y) || !func.kind(x).is_int() {
            return None;
        }
        let (moving, still) = if is_x_still { (y, x) } else { (x, y) };
        let (Line { start, step }, kind) = line(func, nest, id, moving)?;
        let (goes_up, may_equal) = match (condition, is_positive) {
            (Condition::Lt | Condition::Le, _) => {
                (is_x_still != is_positive, (condition == Condition::Le) == is_positive)
            }
            (Condition::Eq, false) => (step.as_constant().is_none_or(|step| step > 0), false),
            (Condition::Below, true) if !is_x_still && func[y].stamp.is_non_negative() => (true, false),
            _ => return None,
        };
        let is_unsigned = condition == Condition::Below;
        let is_in_order = if is_unsigned { Expr::long(0).is_at_most(&start) } else { Expr::boolean(true) };
        // An int that is compared with a long must not wrap around on its way there.
        let (least, greatest) = Stamp::any(kind).range()?;
        let [least, greatest] = [least, greatest].map(|end| Expr::long(end as i64));
        let bound = Expr::value(func, still).convert(Kind::I64);
        let speed = if goes_up { step } else { step.negated() };
        if speed.as_constant().is_some_and(|speed| speed <= 0) {
            return None;
        }
        let overshoot = speed.max(&Expr::long(1)).plus_constant(i64::from(may_equal) - 1);
        let (low, high, has_room) = if goes_up {
            (start, bound.min(&greatest), bound.is_at_most(&greatest.minus(&overshoot)))
        } else {
            (bound.max(&least), start, least.plus(&overshoot).is_at_most(&bound))
        };

        let is_first_true = if may_equal { low.is_at_most(&high) } else { low.is_less(&high) };
        // A distance that is too great for a long seems negative, and then only one iteration is counted.
        let distance = high.minus(&low).plus_constant(i64::from(may_equal) - 1);
        let later = distance.max(&Expr::long(0)).quotient(&speed.max(&Expr::long(1))).min(&Expr::long(MOST));
        let moves = Expr::long(0).is_less(&speed);
        let is_false_at_once = match condition {
            Condition::Eq => low.is_at_most(&high).and(&high.is_at_most(&low)),
            _ if may_equal => high.is_less(&low),
            _ => high.is_at_most(&low),
        };
        let mut is_counted =
            is_first_true.and(&Expr::long(0).is_at_most(&distance)).and(&later.is_less(&Expr::long(MOST)));
        if condition == Condition::Eq && speed.as_constant() != Some(1) {
            let hits_bound = high.minus(&low).remainder(&speed.max(&Expr::long(1))).is_at_most(&Expr::long(0));
            is_counted = is_counted.and(&hits_bound);
        }
        Some(Stretch {
            holds: is_first_true.and(&moves).and(&is_in_order),
            iterations: later.plus_constant(1),
            is_exact: moves.and(&is_in_order).and(&has_room).and(&is_false_at_once.or(&is_counted)),
        })
    }
}

/// Also gives the kind in which the value wraps around.
fn line(func: &Function, nest: &Nest, id: Loop, value: Value) -> Option<(Line, Kind)> {
    let value = func.unrefined(value);
    if func.kind(value) == Kind::I32 {
        let Progression { start, stride, .. } = nest.progression(func, id, value).filter(Progression::is_exact)?;
        let [start, step] = [start, stride].map(|form| form.to_int(func).convert(Kind::I64));
        return Some((Line { start, step }, Kind::I32));
    }
    match (func[value].op, &func[value].args[..]) {
        (Op::Convert(Kind::I64), &[int]) if func.kind(int) == Kind::I32 => line(func, nest, id, int),
        (Op::Binary(BinaryOp::Add), &[moving, offset]) if nest.is_invariant(id, offset) => {
            let (Line { start, step }, kind) = line(func, nest, id, moving)?;
            (kind == Kind::I64).then(|| (Line { start: start.plus(&Expr::value(func, offset)), step }, kind))
        }
        _ => {
            let (_, induction) = nest.induction(func, value).filter(|(home, _)| *home == id)?;
            let step = Expr::value(func, induction.step);
            let step = if induction.subtracts { step.negated() } else { step };
            Some((Line { start: Expr::value(func, induction.start), step }, Kind::I64))
        }
    }
}
