//! How often a counted loop runs.

use crate::Expr;
use sunda_ir::{Counted, Function, Kind, Stamp};

/// Iterations are numbered from 0. Both parts can be computed in front of the loop.
#[derive(Clone, Debug)]
pub struct Trips {
    /// A long, below 2³²: the number of the iteration that the loop's test makes the last. Other exits may come sooner.
    pub last: Expr,
    /// The condition for that: the counter does not wrap around, and a long one does not go further than an int could.
    pub holds: Expr,
}

impl Trips {
    pub fn of(func: &Function, counted: &Counted) -> Trips {
        let kind = func.kind(counted.counter);
        let start = Expr::value(func, counted.start).convert(Kind::I64);
        // A long's margin can wrap around. The counter then seems to go to the far end, which only overstates the
        // trips.
        let furthest = Expr::value(func, counted.limit).convert(Kind::I64).plus_constant(counted.margin());
        let [from, to] = if counted.step > 0 { [&start, &furthest] } else { [&furthest, &start] };
        // Only the difference of two ints has a sign that can be trusted.
        let distance = if kind == Kind::I32 { to.minus(from).max(&Expr::long(0)) } else { to.max(from).minus(from) };
        let stride = Expr::long(counted.step.unsigned_abs().min(1 << 32) as i64);

        let mut holds = distance.is_below(&Expr::long(1 << 32));
        if counted.range(func).is_none() {
            holds = holds.and(&can_step(&start, counted.step, kind)).and(&can_step(&furthest, counted.step, kind));
        }
        // This changes nothing where that holds, and tells the stamp.
        let distance = distance.max(&Expr::long(0)).min(&Expr::long(u32::MAX.into()));
        Trips { last: distance.quotient(&stride), holds }
    }
}

/// Whether a counter of the kind can take a step without wrapping around, from a value that is given as a long.
pub(crate) fn can_step(from: &Expr, step: i64, kind: Kind) -> Expr {
    let (least, most) = Stamp::any(kind).range().expect("a counter is an integer");
    if step > 0 {
        from.is_at_most(&Expr::long(most as i64 - step))
    } else {
        Expr::long(least as i64 - step).is_at_most(from)
    }
}
