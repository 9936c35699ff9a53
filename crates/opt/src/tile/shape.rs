//! The three places that a nest's steps may have. Rows and columns are only names for the outer and the inner of the other two
//! loops, so these are all six orders.
//!
//! ```text
//! for (i) for (j) { sum = ...; for (k) sum = next(sum, ...); ... }
//! for (i) { for (j) row[j] = ...; for (k) for (j) row[j] = next(row[j], ...) }
//! for (k) for (i) for (j) c[i][j] = next(c[i][j], ...)
//! ```
//!
//! In the last two the sums lie in memory. In the second, the loop that gives them their first values may be missing.
//!
//! Of those two, only the first step is left, and it stores the last step's sums. From then on the heap is ahead of every frame
//! state. That does no harm, since the tile has passed copies of all the guards that are still to come, on the same data.

use crate::numbering::stored_in;
use crate::simple_loop::SimpleLoop;
use sunda_analysis::{MemoryAccess, Nest};
use sunda_ir::{Block, Function, JavaType, Loop, Op, Place, Value};

/// The most operations that two addresses are compared through.
const MAX_DEPTH: u32 = 6;

/// What goes from step to step, other than the counter.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    /// What it is at the start of a step.
    pub before: Value,
    pub first: Value,
    pub next: Value,
}

pub(super) struct Shape {
    /// A tile serves some dozens of its iterations.
    pub outermost: Loop,
    pub rows: Loop,
    /// The same loop, if it lies inside the steps. A tile then has all the rows, and some of the steps.
    pub all_rows: Option<SimpleLoop>,
    pub columns: SimpleLoop,
    pub steps: SimpleLoop,
    pub sums: Vec<Sum>,
    /// The values of the last step that are used behind it.
    pub results: Vec<Value>,
    /// Where the sums lie in memory: the store of the sums, and the loop in front with its own.
    pub update: Option<MemoryAccess>,
    pub start: Option<(SimpleLoop, MemoryAccess)>,
}

impl Shape {
    /// Those that the nest round the loop may have. Which loops the sums' place moves with is found out later.
    pub fn candidates(func: &Function, nest: &Nest, innermost: Loop) -> Vec<Shape> {
        let candidates = || {
            let middle_id = nest[innermost].parent?;
            let outermost = nest[middle_id].parent?;
            let [middle, inner] =
                [SimpleLoop::counting_up(func, nest, middle_id)?, SimpleLoop::counting_up(func, nest, innermost)?];
            let is_in_middle = |bound: Value| nest.homes[bound].is_some_and(|home| middle.blocks.contains(&home));
            if inner.blocks.len() > 1 || is_in_middle(inner.counted.start) || is_in_middle(inner.counted.limit) {
                return None;
            }
            let Some(update) = only_store(func, &inner) else {
                return Some(vec![Shape::with_steps_inside(func, nest, outermost, [middle, inner])]);
            };
            let between = Shape::in_memory(func, nest, outermost, [inner.clone(), middle.clone()], update, 2);
            let between = between.filter(|it| it.steps.results(func, nest).is_empty());
            let outside = Shape::with_steps_outside(func, nest, [outermost, middle_id], [middle, inner], update);
            Some(between.map(|shape| shape.with_start(func, nest, &update)).into_iter().chain(outside).collect())
        };
        candidates().unwrap_or_default()
    }

    fn with_steps_inside(func: &Function, nest: &Nest, rows: Loop, [columns, steps]: [SimpleLoop; 2]) -> Shape {
        let ends = func[steps.preheader].end.args().iter().zip(steps.carried(func));
        let carried = func[steps.header].params.iter().zip(ends).filter(|(param, _)| **param != steps.counted.counter);
        let sums = carried.map(|(&before, (&first, next))| Sum { before, first, next }).collect();
        let results = steps.results(func, nest);
        Shape { outermost: rows, rows, all_rows: None, results, columns, steps, sums, update: None, start: None }
    }

    fn with_steps_outside(
        func: &Function,
        nest: &Nest,
        [outermost, rows]: [Loop; 2],
        [all_rows, columns]: [SimpleLoop; 2],
        update: MemoryAccess,
    ) -> Option<Shape> {
        let steps = SimpleLoop::counting_up(func, nest, outermost).filter(|_| outermost != nest.elements)?;
        let bounds = [&all_rows, &columns].map(|it| [it.counted.start, it.counted.limit]).concat();
        let is_plain = bounds.into_iter().all(|bound| nest.is_invariant(outermost, bound))
            && only_counts(func, &all_rows)
            && all_rows.results(func, nest).is_empty();
        let shape = Shape::in_memory(func, nest, outermost, [columns, steps], update, 3).filter(|_| is_plain)?;
        Some(Shape { rows, all_rows: Some(all_rows), ..shape })
    }

    /// The steps must be so many loops in all, and do nothing but update the sums.
    fn in_memory(
        func: &Function,
        nest: &Nest,
        outermost: Loop,
        [columns, steps]: [SimpleLoop; 2],
        update: MemoryAccess,
        loops: usize,
    ) -> Option<Shape> {
        let is_allowed = |inst: Value| inst == update.inst || func[inst].op.guard().is_some();
        let headers = steps.blocks.iter().filter(|&&block| nest.loops.headed_by(block).is_some());
        let is_plain = func.insts_in(&steps.blocks).filter(|&inst| func[inst].op.is_pinned()).all(is_allowed)
            && only_counts(func, &steps)
            && only_counts(func, &columns)
            && headers.count() == loops;
        let loads = func.insts_in(&columns.blocks).filter_map(|inst| MemoryAccess::of(func, inst));
        let [load, _] = Vec::from_iter(loads.filter(|access| access.has_address_of(&update)))[..] else { return None };
        let next = func.stored_value(update.inst);
        let (sums, results) = (vec![Sum { before: load.inst, first: load.inst, next }], vec![next]);
        let (rows, all_rows, start) = (outermost, None, None);
        let shape = Shape { outermost, rows, all_rows, columns, steps, sums, results, update: Some(update), start };
        (is_plain && !load.stores && is_whole(func, &update)).then_some(shape)
    }

    fn with_start(mut self, func: &Function, nest: &Nest, update: &MemoryAccess) -> Shape {
        self.find_start(func, nest, update);
        self
    }

    /// Whether some guard runs while the heap is ahead. The tile must then make every check that the nest does.
    pub fn has_late_guards(&self, func: &Function, nest: &Nest) -> bool {
        let is_in_front =
            |inst: Value| nest.homes[inst].is_some_and(|home| nest.cfg.dominates(home, self.columns.preheader));
        let is_late = |inst: Value| func[inst].op.guard().is_some() && !is_in_front(inst);
        self.all_rows.is_some() || (self.update.is_some() && func.insts_in(&self.steps.blocks).any(is_late))
    }

    /// The last loop in front of the steps, if it stores to all the sums' places.
    fn find_start(&mut self, func: &Function, nest: &Nest, update: &MemoryAccess) {
        let earlier = nest[self.rows].blocks.iter().take_while(|&&block| block != self.steps.header);
        let last = earlier.filter_map(|&block| nest.loops.headed_by(block)).last();
        let Some(id) = last.filter(|&id| nest[id].parent == Some(self.rows)) else { return };
        let Some(simple) = SimpleLoop::counting_up(func, nest, id).filter(|it| it.blocks.len() == 1) else { return };
        let Some(store) = only_store(func, &simple) else { return };
        let bounds = |simple: &SimpleLoop| (simple.counted.start, simple.counted.limit, simple.counted.inclusive);
        let has_same_bounds = bounds(&simple) == bounds(&self.columns);
        self.start = Some((simple, store));
        if has_same_bounds && self.is_same_place(func, nest, &store, update) {
            self.sums[0].first = func.stored_value(store.inst);
        } else {
            self.start = None;
        }
    }

    /// The middle one of the three. The tile is computed in front of it.
    pub fn middle(&self) -> &SimpleLoop {
        self.all_rows.as_ref().unwrap_or(if self.update.is_some() { &self.steps } else { &self.columns })
    }

    /// Those that count columns.
    pub fn column_counters(&self) -> impl Iterator<Item = Value> {
        self.start.iter().map(|(start, _)| start).chain([&self.columns]).map(|simple| simple.counted.counter)
    }

    /// Those of the loops whose work the tile does, and which no loop lies in.
    pub fn innermost_headers(&self) -> impl Iterator<Item = Block> {
        let inner = if self.update.is_some() { &self.columns } else { &self.steps };
        self.start.iter().map(|(start, _)| start).chain([inner]).map(|simple| simple.header)
    }

    /// Whether the two go to one place for the same row and column.
    pub fn is_same_place(&self, func: &Function, nest: &Nest, one: &MemoryAccess, other: &MemoryAccess) -> bool {
        let stored = stored_in(func, &nest[self.outermost].blocks);
        let is_steady =
            |op: Op| op.is_arithmetic() || matches!(op, Op::Load(place) if !stored.contains(&place.alias()));
        let addresses = [one, other].map(|access| func.address(access.inst));
        one.alias == other.alias && self.are_same(func, &is_steady, addresses, MAX_DEPTH)
    }

    fn are_same(
        &self,
        func: &Function,
        is_steady: &dyn Fn(Op) -> bool,
        [ours, theirs]: [&[Value]; 2],
        depth: u32,
    ) -> bool {
        let is_same = |(&one, &other): (&Value, &Value)| {
            let [one, other] = [one, other].map(|value| func.unrefined(value));
            let count_columns = [one, other].iter().all(|value| self.column_counters().any(|it| it == *value));
            let is_same_work = depth > 0 && func[one].op == func[other].op && is_steady(func[one].op);
            one == other
                || count_columns
                || (is_same_work && self.are_same(func, is_steady, [&func[one].args, &func[other].args], depth - 1))
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_same)
    }
}

fn only_counts(func: &Function, simple: &SimpleLoop) -> bool {
    func[simple.header].params.len() == 1
}

/// The loop's only effect, if that is a store.
fn only_store(func: &Function, simple: &SimpleLoop) -> Option<MemoryAccess> {
    let [effect] = Vec::from_iter(func.insts_in(&simple.blocks).filter(|&inst| func[inst].op.has_effect()))[..] else {
        return None;
    };
    MemoryAccess::of(func, effect)
}

/// A narrow value would be cut in each step.
fn is_whole(func: &Function, store: &MemoryAccess) -> bool {
    use JavaType::{Double, Float, Int, Long};
    matches!(func[store.inst].op, Op::Store(Place::Element(Int | Long | Float | Double)))
}
