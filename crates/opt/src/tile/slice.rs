//! All that the sums of a nest follow from, sorted by which of its three loops it changes with.

use crate::simple_loop::SimpleLoop;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_analysis::Nest;
use sunda_ir::{Block, Cause, Function, Kind, Loop, Op, Pair, Place, Stamp, Terminator, Value};

/// A set of the three loops.
pub(super) type Axes = u8;
pub(super) const ROW: Axes = 1;
pub(super) const COLUMN: Axes = 2;
pub(super) const STEP: Axes = 4;

/// The most values that are packed for each step, and that are kept for each row and column.
const MAX_PACKED: usize = 3;
const MAX_RESULTS: usize = 2;
/// The most operations between a loop's bound and the lengths that it follows from.
const MAX_DEPTH: u32 = 4;

#[derive(Clone, Copy)]
pub(super) enum Item {
    Inst(Value),
    /// A branch on the way to the steps has this outcome.
    Condition(Value, bool),
    /// A loop's bound is the same in this row as in the current one. So all else may take the current one's.
    SameBound(Value),
}

/// What the steps carry, other than their counter.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub param: Value,
    pub first: Value,
    pub next: Value,
}

pub(super) struct Slice {
    /// In the nest's order.
    pub items: Vec<(Item, Axes)>,
    pub sums: Vec<Sum>,
    /// The values of the last step that are used behind it.
    pub results: Vec<Value>,
    /// Those that all rows share and each column has for itself, as far as a row's own work uses them.
    pub packed: Vec<Value>,
    axes: FxHashMap<Value, Axes>,
}

impl Slice {
    pub fn of(
        func: &Function,
        nest: &Nest,
        rows: Loop,
        row: Value,
        columns: &SimpleLoop,
        steps: &SimpleLoop,
    ) -> Option<Slice> {
        let bounds = [columns, steps].map(|simple| [simple.counted.start, simple.counted.limit]).concat();
        let conditions = conditions_on_the_way(func, nest, rows, steps.header);
        let is_in_columns = |value: &Value| nest.homes[*value].is_some_and(|home| columns.blocks.contains(&home));
        let mut must_be_steady = bounds.iter().chain(conditions.values().map(|(condition, _)| condition));
        if bounds.iter().any(is_in_columns) || !must_be_steady.all(|&it| is_steady(func, nest, rows, it, MAX_DEPTH)) {
            return None;
        }

        let ends = func[steps.preheader].end.args().iter().zip(steps.carried(func));
        let sums = func[steps.header].params.iter().zip(ends).map(|(&param, (&first, next))| Sum { param, first, next });
        let sums = Vec::from_iter(sums.filter(|sum| sum.param != steps.counted.counter));
        let results = steps.results(func, nest);
        let guards = func.insts_in(&steps.blocks).filter(|&inst| func[inst].op.is_pinned());
        let roots = (sums.iter().flat_map(|sum| [sum.first, sum.next]).chain(results.iter().copied()).chain(guards))
            .chain(bounds.iter().copied().chain(conditions.values().map(|(condition, _)| *condition)));

        let counters = [(row, ROW), (columns.counted.counter, COLUMN), (steps.counted.counter, STEP)];
        let given = counters.into_iter().chain(sums.iter().map(|sum| (sum.param, ROW | COLUMN | STEP)));
        let mut slice = Slice { items: Vec::new(), axes: given.collect(), sums: sums.clone(), results: results.clone(), packed: Vec::new() };
        let needed = slice.needed_for(func, nest, rows, roots.collect())?;
        let mut behind_branches = 0;
        for &block in &nest[rows].blocks {
            if let Some(&(condition, outcome)) = conditions.get(&block) {
                behind_branches |= slice.axes_of(condition);
                slice.items.push((Item::Condition(condition, outcome), slice.axes_of(condition)));
            }
            for &inst in func[block].insts.iter().filter(|inst| needed.contains(inst)) {
                let of_operands = func[inst].args.iter().fold(0, |axes, &arg| axes | slice.axes_of(arg));
                let axes = if func[inst].op == Op::Anchor { behind_branches } else { of_operands };
                if bounds.contains(&inst) {
                    slice.items.push((Item::SameBound(inst), ROW));
                } else {
                    slice.axes.insert(inst, axes);
                    slice.items.push((Item::Inst(inst), axes));
                }
            }
        }
        slice.find_packed(func);
        slice.is_worth_a_tile(func).then_some(slice)
    }

    pub fn axes_of(&self, value: Value) -> Axes {
        self.axes.get(&value).copied().unwrap_or(0)
    }

    /// The instructions of the nest from which the values follow, if all of them can be copied.
    fn needed_for(&self, func: &Function, nest: &Nest, rows: Loop, mut work: Vec<Value>) -> Option<FxHashSet<Value>> {
        let mut needed = FxHashSet::default();
        while let Some(value) = work.pop() {
            if nest.is_invariant(rows, value) || self.axes.contains_key(&value) || !needed.insert(value) {
                continue;
            }
            match func[value].op {
                Op::Guard(guard) if guard.cause == Cause::Forced || guard.cause.is_loop_end() => return None,
                Op::Refine | Op::Anchor | Op::Guard(_) | Op::Length | Op::ClassOf => {}
                Op::Load(Place::Element(_) | Place::Field { .. }) => {}
                op if op.is_arithmetic() => {}
                _ => return None,
            }
            work.extend(&func[value].args);
        }
        Some(needed)
    }

    /// With their axes.
    pub fn insts(&self) -> impl Iterator<Item = (Value, Axes)> {
        self.items.iter().filter_map(|&(item, axes)| if let Item::Inst(inst) = item { Some((inst, axes)) } else { None })
    }

    pub fn loads(&self, func: &Function) -> Vec<Value> {
        let all = self.items.iter().filter_map(|(item, _)| match *item {
            Item::Inst(inst) | Item::SameBound(inst) => Some(inst),
            Item::Condition(..) => None,
        });
        all.filter(|&inst| matches!(func[inst].op, Op::Load(_))).collect()
    }

    fn find_packed(&mut self, func: &Function) {
        let of_rows = self.insts().filter(|(_, axes)| axes & ROW != 0).flat_map(|(inst, _)| func[inst].args.clone());
        let used = of_rows.chain(self.sums.iter().map(|sum| sum.next)).chain(self.results.iter().copied());
        let mut packed = Vec::from_iter(used.filter(|&value| self.axes_of(value) == COLUMN | STEP));
        packed.sort_unstable();
        packed.dedup();
        self.packed = packed;
    }

    /// The rows must share something, and load nothing that they could not share.
    fn is_worth_a_tile(&self, func: &Function) -> bool {
        let is_number = |&value: &Value| {
            matches!(func[value].stamp, Stamp::Int { .. } | Stamp::Float { .. }) && func.kind(value) != Kind::Bool
        };
        let loads = self.loads(func);
        let has_load = |axes| loads.iter().any(|&load| self.axes_of(load) == axes);
        (1..=MAX_PACKED).contains(&self.packed.len())
            && (1..=MAX_RESULTS).contains(&self.results.len())
            && self.packed.iter().chain(&self.results).chain(self.sums.iter().map(|sum| &sum.param)).all(is_number)
            && has_load(COLUMN | STEP)
            && !has_load(ROW | COLUMN | STEP)
    }

    /// Drops the checks that only keep these pairs apart. Nothing is refined by a check.
    pub fn without_checks_of(mut self, func: &Function, pairs: &[Pair]) -> Slice {
        let is_spare = |inst: Value| {
            let check = func[inst].op.guard().filter(|guard| guard.cause == Cause::Alias);
            check.is_some_and(|check| func.checks[check.site as usize].iter().all(|pair| pairs.contains(pair)))
        };
        let used = FxHashSet::from_iter(self.insts().flat_map(|(inst, _)| func[inst].args.clone()));
        self.items.retain(|&(item, _)| !matches!(item, Item::Inst(inst) if is_spare(inst) && !used.contains(&inst)));
        self
    }
}

/// By the block that it leads to: each branch that an iteration passes on its way to `last`, but for the tests of loops.
fn conditions_on_the_way(func: &Function, nest: &Nest, id: Loop, last: Block) -> FxHashMap<Block, (Value, bool)> {
    let dominators = std::iter::successors(Some(last), |&block| nest.cfg.idom(block));
    let condition_of = |block: Block| {
        let &[pred] = &nest.cfg.preds[block][..] else { return None };
        let Terminator::Branch(condition, targets) = func[pred].end else { return None };
        let ends_loop = nest.loops.innermost(pred).is_some_and(|inner| !nest.loops.contains(inner, block));
        (!ends_loop).then_some((block, (condition, targets[0] == block)))
    };
    dominators.take_while(|&block| block != nest[id].header).filter_map(condition_of).collect()
}

/// Whether it is likely to be the same in all iterations, as the length of a row is.
fn is_steady(func: &Function, nest: &Nest, id: Loop, value: Value, depth: u32) -> bool {
    let follows = |&arg: &Value| depth > 0 && is_steady(func, nest, id, arg, depth - 1);
    nest.is_invariant(id, value)
        || func[value].op == Op::Length
        || (func[value].op.is_arithmetic() && func[value].args.iter().all(follows))
}
