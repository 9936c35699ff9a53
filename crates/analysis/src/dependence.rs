//! The question: can two accesses, of which one stores, touch the same memory in two iterations of a loop?
//!
//! It is about one run of the loop, and any loop of a nest. The accesses may lie in loops inside it, and may be one
//! instruction. It is about memory only: what a loop carries in its parameters is the asker's concern.
//!
//! # Why the answers are sound
//!
//! Two accesses can be told apart in three ways.
//!
//! **By their kinds of place.** Different [alias numbers](sunda_ir::alias) never meet. A first store to a new object
//! has a number of its own. Another iteration can get hold of that object only through a parameter or through memory,
//! which is a dependence in itself. Elements share neither new objects nor scratch memory.
//!
//! **By their objects.** Two arrays do not overlap, and neither do two direct buffers that each allocated their memory.
//! A segment may lie over anything native, so in a function that uses one the objects say nothing about native memory.
//! At least one object must be fixed for the loop, or iterations would have to be compared with each other.
//!
//! **By their indexes**, which needs nothing of the objects. Indexes that differ in their low 32 bits differ, so all
//! reasoning is modulo 2³², where [progressions](crate::progression) are true however the program's arithmetic wraps
//! around. With equal strides, a unit that the first touches in iteration `p`, less one that the second touches in
//! iteration `q`, is
//!
//! ```text
//! stride * (p - q) + distance + t        with -below <= t <= above
//! ```
//!
//! where `distance` lies between their starts, and `t` comes from their windows and widths. [`Gap`] has the conditions
//! under which that is no multiple of 2³². One that stands still may lie between the steps of the other. With other
//! different strides, each access is taken to go anywhere in its whole
//! range, which makes both strides 0.
//!
//! A file that is mapped twice has two addresses for each byte. So where the order of one element's accesses is at stake,
//! those of two segments are not told apart by their indexes either. Two elements that meet in that way have a data race.

use crate::{Affine, Check, Expr, MemoryAccess, Nest, Progression, Trips};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::{self, Display, Formatter};
use sunda_ir::{Function, Loop, Pair, Value, alias};

const WRAP: i64 = 1 << 32;

/// Which iterations the question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iterations {
    /// Two different ones among so many that follow each other, as in a vector.
    Within(u32),
    /// Any two different ones.
    Different,
    /// Any two, or one and the same.
    Any,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Independent,
    IndependentIf(Check),
    /// They may meet.
    Dependent(Dependence),
}

#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    pub accesses: [Value; 2],
    pub why: Why,
}

/// In all but the last case, no comparison of objects can help either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Why {
    /// The indexes move together, and are too close. So it is for a field, whose index never moves.
    Overlap,
    DifferentStrides,
    /// An index is not made of induction variables, or the two count different things.
    UnknownIndex,
    /// The loop's length matters, and it is not counted.
    UnknownTrips,
    /// They go through two segments or mapped buffers, which may show the same bytes at different addresses.
    MayBeMappedTwice,
    /// A check would do, but one for these accesses has failed before.
    CheckFailed,
}

/// Answers the question for one loop.
pub struct Dependences<'a> {
    func: &'a Function,
    nest: &'a Nest,
    id: Loop,
    iterations: Iterations,
    failed_checks: &'a [Pair],
    trips: Option<Trips>,
    accesses: Vec<MemoryAccess>,
    /// By index.
    progressions: FxHashMap<Option<Value>, Option<Progression>>,
    has_segments: bool,
}

impl<'a> Dependences<'a> {
    /// No answer will need a check for any of `failed_checks`.
    pub fn new(
        func: &'a Function,
        nest: &'a Nest,
        id: Loop,
        iterations: Iterations,
        failed_checks: &'a [Pair],
    ) -> Self {
        let mut accesses: Vec<MemoryAccess> =
            func.insts_in(&nest[id].blocks).filter_map(|inst| MemoryAccess::of(func, inst)).collect();
        let stored: FxHashSet<u32> = accesses.iter().filter(|access| access.stores).map(|store| store.alias).collect();
        accesses.retain(|access| stored.contains(&access.alias));
        let mut progressions = FxHashMap::default();
        for access in &accesses {
            progressions.entry(access.index).or_insert_with(|| match access.index {
                Some(index) => nest.progression(func, id, index),
                None => Some(Progression::fixed(Affine::constant(0))),
            });
        }
        let trips = nest.counted(func, id).map(|counted| Trips::of(func, &counted));
        let has_segments = stored.contains(&alias::NATIVE) && func.uses_segments();
        Dependences { func, nest, id, iterations, failed_checks, trips, accesses, progressions, has_segments }
    }

    /// The loop's stores, and its loads from the kinds of place that it stores to, in order. No other load can
    /// conflict.
    pub fn accesses(&self) -> &[MemoryAccess] {
        &self.accesses
    }

    /// Each pair of those that is worth asking about, once, with a store first. A store is also paired with itself.
    pub fn pairs(&self) -> impl Iterator<Item = (&MemoryAccess, &MemoryAccess)> {
        let numbered = || self.accesses.iter().enumerate();
        numbered().filter(|(_, store)| store.stores).flat_map(move |(position, store)| {
            let others = numbered().filter(move |(nth, other)| !other.stores || *nth >= position);
            others.filter(move |(_, other)| other.alias == store.alias).map(move |(_, other)| (store, other))
        })
    }

    /// Where the index of one of [`Dependences::accesses`] goes, if that is known.
    pub fn range(&self, access: &MemoryAccess) -> Option<&Progression> {
        self.progressions.get(&access.index)?.as_ref()
    }

    pub fn ask(&self, one: &MemoryAccess, other: &MemoryAccess) -> Answer {
        let is_private = alias::is_private(one.alias) && self.id == self.nest.elements;
        if one.alias != other.alias
            || !(one.stores || other.stores)
            || (is_private && self.iterations != Iterations::Any)
        {
            return Answer::Independent;
        }
        let dependent = |why| Answer::Dependent(Dependence { accesses: [one.inst, other.inst], why });
        let is_about_one_element = self.id != self.nest.elements || self.iterations == Iterations::Any;
        if is_about_one_element && one.base != other.base && self.may_lie_anywhere(one) {
            return dependent(Why::MayBeMappedTwice);
        }
        let indexes = self.compare_indexes(one, other);
        if indexes.as_ref().is_ok_and(Expr::is_true) {
            return Answer::Independent;
        }
        let changing: Vec<&MemoryAccess> =
            [one, other].into_iter().filter(|access| !self.nest.is_invariant(self.id, access.base)).collect();
        let can_compare_objects = one.base != other.base && changing.len() < 2 && !self.may_lie_anywhere(one);
        if !can_compare_objects && let Err(why) = &indexes {
            return dependent(*why);
        }
        let pair = self.func.pair_of(one.inst, other.inst);
        if self.failed_checks.contains(&pair) {
            return dependent(Why::CheckFailed);
        }
        Answer::IndependentIf(Check {
            pair,
            objects: can_compare_objects.then(|| [one.base.min(other.base), one.base.max(other.base)]),
            before: changing.first().filter(|_| can_compare_objects).map(|access| access.inst),
            indexes: indexes.ok(),
        })
    }

    fn may_lie_anywhere(&self, access: &MemoryAccess) -> bool {
        access.alias == alias::NATIVE && self.has_segments
    }

    /// A condition under which the indexes lie apart. It is not known to be false.
    fn compare_indexes(&self, one: &MemoryAccess, other: &MemoryAccess) -> Result<Expr, Why> {
        let func = self.func;
        let ranges = self.range(one).zip(self.range(other)).filter(|_| one.has_unit_of(func, other));
        let (first, second) = ranges.ok_or(Why::UnknownIndex)?;
        let widths = [one.width, other.width];
        if first.stride.low_half() == second.stride.low_half() {
            let apart = self.with_equal_strides(first, second, widths, self.iterations)?;
            return if apart.is_false() { Err(Why::Overlap) } else { Ok(apart) };
        }
        if let Some(apart) = self.between_steps(first, second, widths) {
            return Ok(apart);
        }
        let whole = |range: &Progression| range.whole_range(func, self.trips.as_ref()).ok_or(Why::UnknownTrips);
        let apart = self.with_equal_strides(&whole(first)?, &whole(second)?, widths, self.iterations)?;
        // Two ranges in one array mostly overlap, and a check that fails costs a compilation. Segments have no other
        // way.
        if apart.is_true() || (self.may_lie_anywhere(one) && !apart.is_false()) {
            Ok(apart)
        } else {
            Err(Why::DifferentStrides)
        }
    }

    /// Where one stands still and the other takes constant steps, as `a[6 * i + 3]` and `a[6 * j]` do along `j`: a
    /// condition under which it steps over it. The still one is where it would be in iteration 0 if it moved too.
    fn between_steps(&self, first: &Progression, second: &Progression, widths: [u32; 2]) -> Option<Expr> {
        let stride = match (first.stride.as_constant()?, second.stride.as_constant()?) {
            (0, stride) | (stride, 0) if stride.unsigned_abs() > 1 => first.stride.plus(&second.stride),
            _ => return None,
        };
        let [first, second] = [first, second].map(|range| Progression { stride: stride.clone(), ..range.clone() });
        self.with_equal_strides(&first, &second, widths, Iterations::Any).ok().filter(|apart| !apart.is_false())
    }

    fn with_equal_strides(
        &self,
        first: &Progression,
        second: &Progression,
        widths: [u32; 2],
        iterations: Iterations,
    ) -> Result<Expr, Why> {
        let stride = first.stride.to_long(self.func).abs();
        let mut holds = first.holds.and(&second.holds);
        let most_steps = match iterations {
            _ if stride.as_constant() == Some(0) => Expr::long(0),
            Iterations::Within(count) => Expr::long(i64::from(count) - 1),
            Iterations::Different | Iterations::Any => {
                let trips = self.trips.as_ref().ok_or(Why::UnknownTrips)?;
                holds = holds.and(&trips.holds);
                trips.last.clone()
            }
        };
        let gap = Gap {
            reach: stride.times(&most_steps),
            stride,
            distance: first.start.minus(&second.start).to_long(self.func),
            above: first.high.minus(&second.low).plus_constant(i64::from(widths[0]) - 1),
            below: second.high.minus(&first.low).plus_constant(i64::from(widths[1]) - 1),
        };
        let can_step = iterations != Iterations::Any && gap.stride.as_constant() != Some(0);
        let is_in_step = if can_step { gap.is_in_step() } else { Expr::boolean(false) };
        let misses = gap.is_out_of_reach().or(&gap.is_interleaved());
        // A constant distance is out of reach only in very short loops, for which a check is not worth making.
        let is_worth_checking = gap.distance.as_constant().is_none() || misses.is_true();
        Ok(holds.and(&if is_worth_checking { is_in_step.or(&misses) } else { is_in_step }))
    }
}

/// The terms of the formula above, as longs. Each condition is enough for the accesses to miss each other.
struct Gap {
    /// Without its sign.
    stride: Expr,
    /// The most that `stride * (p - q)` can be. It is below 2⁶³, and nothing is added to it.
    reach: Expr,
    distance: Expr,
    above: Expr,
    below: Expr,
}

impl Gap {
    /// Within one iteration the two are less than a stride apart, as in `a[i] = a[i] + 1`. So in different iterations
    /// they differ, and by less than 2³².
    fn is_in_step(&self) -> Expr {
        let Gap { stride, reach, distance, above, below } = self;
        let is_close = distance.is_less(&stride.minus(above)).and(&distance.negated().is_less(&stride.minus(below)));
        is_close.and(&reach.is_at_most(&Expr::long(WRAP).minus(stride)))
    }

    /// One is so far ahead that the other does not get there.
    fn is_out_of_reach(&self) -> Expr {
        let Gap { reach, distance, above, below, .. } = self;
        let is_far = reach.is_less(&distance.minus(below)).or(&reach.is_less(&distance.negated().minus(above)));
        is_far.and(&self.is_short_of_wrapping())
    }

    /// Each goes between the steps of the other, as `a[2 * i]` and `a[2 * i + 3]` do.
    fn is_interleaved(&self) -> Expr {
        let spread = self.above.plus(&self.below);
        let (Some(stride), Some(spread)) = (self.stride.as_constant(), spread.as_constant()) else {
            return Expr::boolean(false);
        };
        if !(0..stride - 1).contains(&spread) {
            return Expr::boolean(false);
        }
        // The least of the `spread + 1` numbers lies past a multiple of the stride, and the greatest short of the next.
        let least = self.distance.minus(&self.below);
        let phase = least.remainder(&self.stride).plus_constant(stride).remainder(&self.stride);
        let misses = phase.plus_constant(-1).is_below(&Expr::long(stride - spread - 1));
        // Wrapping around keeps the remainder by a power of two.
        if stride.count_ones() == 1 { misses } else { misses.and(&self.is_short_of_wrapping()) }
    }

    fn is_short_of_wrapping(&self) -> Expr {
        let Gap { reach, distance, above, below, .. } = self;
        let wrap = Expr::long(WRAP);
        reach.is_less(&wrap.minus(distance).minus(above)).and(&reach.is_less(&wrap.plus(distance).minus(below)))
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Answer::Independent => write!(f, "independent"),
            Answer::IndependentIf(check) => write!(f, "independent if {check}"),
            Answer::Dependent(dependence) => write!(f, "dependent: {}", dependence.why),
        }
    }
}

impl Display for Why {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Why::Overlap => "they overlap",
            Why::DifferentStrides => "their strides differ",
            Why::UnknownIndex => "an index is not known",
            Why::UnknownTrips => "the loop is not counted",
            Why::MayBeMappedTwice => "a file may be mapped twice",
            Why::CheckFailed => "a check has failed",
        })
    }
}
