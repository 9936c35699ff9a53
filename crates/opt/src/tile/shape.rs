//! The two orders in which a nest may have its columns and its steps.
//!
//! ```text
//! for (j) { sum = ...; for (k) sum = next(sum, ...); ... }
//! for (j) row[j] = ...; for (k) for (j) row[j] = next(row[j], ...)
//! ```
//!
//! In the second, the sums lie in memory, and the loop that gives them their first values may be missing.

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
    pub rows: Loop,
    pub columns: SimpleLoop,
    pub steps: SimpleLoop,
    pub sums: Vec<Sum>,
    /// The values of the last step that are used behind it.
    pub results: Vec<Value>,
    /// In the second order: the store of the sums, and the loop in front with its own.
    pub update: Option<MemoryAccess>,
    pub start: Option<(SimpleLoop, MemoryAccess)>,
}

impl Shape {
    pub fn of(func: &Function, nest: &Nest, innermost: Loop) -> Option<Shape> {
        let middle = nest[innermost].parent?;
        let rows = nest[middle].parent?;
        let [middle, inner] =
            [SimpleLoop::counting_up(func, nest, middle)?, SimpleLoop::counting_up(func, nest, innermost)?];
        let is_in_middle = |bound: Value| nest.homes[bound].is_some_and(|home| middle.blocks.contains(&home));
        if inner.blocks.len() > 1 || is_in_middle(inner.counted.start) || is_in_middle(inner.counted.limit) {
            return None;
        }
        match only_store(func, &inner) {
            Some(update) => Shape::with_steps_outside(func, nest, rows, [inner, middle], update),
            None => Some(Shape::with_steps_inside(func, nest, rows, [middle, inner])),
        }
    }

    fn with_steps_inside(func: &Function, nest: &Nest, rows: Loop, [columns, steps]: [SimpleLoop; 2]) -> Shape {
        let ends = func[steps.preheader].end.args().iter().zip(steps.carried(func));
        let carried = func[steps.header].params.iter().zip(ends).filter(|(param, _)| **param != steps.counted.counter);
        let sums = carried.map(|(&before, (&first, next))| Sum { before, first, next }).collect();
        Shape { rows, results: steps.results(func, nest), columns, steps, sums, update: None, start: None }
    }

    /// Only the first step will be left, and store the last one's sums. So no guard may follow a store of it.
    fn with_steps_outside(
        func: &Function,
        nest: &Nest,
        rows: Loop,
        [columns, steps]: [SimpleLoop; 2],
        update: MemoryAccess,
    ) -> Option<Shape> {
        let stays_behind = |inst: Value| {
            let is_in_front = nest.homes[inst].is_some_and(|home| nest.cfg.dominates(home, columns.preheader));
            inst == update.inst || (is_in_front && func[inst].op.guard().is_some())
        };
        let only_counts = |simple: &SimpleLoop| func[simple.header].params.len() == 1;
        let headers = steps.blocks.iter().filter(|&&block| nest.loops.headed_by(block).is_some());
        let is_plain = func.insts_in(&steps.blocks).filter(|&inst| func[inst].op.is_pinned()).all(stays_behind)
            && only_counts(&steps)
            && only_counts(&columns)
            && headers.count() == 2
            && steps.results(func, nest).is_empty();
        let loads = func.insts_in(&columns.blocks).filter_map(|inst| MemoryAccess::of(func, inst));
        let [load, _] = Vec::from_iter(loads.filter(|access| access.has_address_of(&update)))[..] else { return None };
        let next = func.stored_value(update.inst);
        let sum = Sum { before: load.inst, first: load.inst, next };
        let mut shape =
            Shape { rows, columns, steps, sums: vec![sum], results: vec![next], update: Some(update), start: None };
        shape.find_start(func, nest, &update);
        (is_plain && !load.stores && is_whole(func, &update)).then_some(shape)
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

    /// The one of the two that holds the other. The tile is computed in front of it.
    pub fn outer(&self) -> &SimpleLoop {
        if self.update.is_some() { &self.steps } else { &self.columns }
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
        let stored = stored_in(func, &nest[self.rows].blocks);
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
