//! All that the sums of a nest follow from, sorted by which of its three loops it changes with.

use super::shape::Shape;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_analysis::Nest;
use sunda_ir::{Block, Cause, Function, Kind, Loop, Op, Pair, Place, Stamp, Terminator, Value};

/// A set of the three loops.
pub(super) type Axes = u8;
pub(super) const ROW: Axes = 1;
pub(super) const COLUMN: Axes = 2;
pub(super) const STEP: Axes = 4;
const ALL: Axes = ROW | COLUMN | STEP;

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

pub(super) struct Slice {
    /// In the nest's order.
    pub items: Vec<(Item, Axes)>,
    /// Those that all rows share and each column has for itself, as far as a row's own work uses them.
    pub packed: Vec<Value>,
    axes: FxHashMap<Value, Axes>,
}

impl Slice {
    pub fn of(func: &Function, nest: &Nest, shape: &Shape, row: Value) -> Option<Slice> {
        let Shape { outermost, ref columns, ref steps, ref sums, ref results, .. } = *shape;
        let bounds = [columns, steps].map(|simple| [simple.counted.start, simple.counted.limit]).concat();
        let ways = shape.innermost_headers().flat_map(|header| conditions_on_the_way(func, nest, outermost, header));
        let conditions = FxHashMap::from_iter(ways);
        let steady = Vec::from_iter(bounds.iter().copied().chain(conditions.values().map(|(condition, _)| *condition)));
        if !steady.iter().all(|&value| is_steady(func, nest, outermost, value, MAX_DEPTH)) {
            return None;
        }

        let is_update = |inst: Value| shape.update.is_some_and(|update| update.inst == inst);
        let is_guard = |&inst: &Value| func[inst].op.is_pinned() && !is_update(inst);
        let guards = Vec::from_iter(func.insts_in(&steps.blocks).filter(is_guard));
        let of_sums = sums.iter().flat_map(|sum| [sum.before, sum.first, sum.next]);
        let roots = of_sums.chain(results.iter().copied()).chain(guards.iter().copied()).chain(steady).collect();

        let counters =
            shape.column_counters().map(|it| (it, COLUMN)).chain([(row, ROW), (steps.counted.counter, STEP)]);
        let params = sums.iter().filter(|sum| func[sum.before].op == Op::Param).map(|sum| (sum.before, ALL));
        let mut slice = Slice { items: Vec::new(), axes: counters.chain(params).collect(), packed: Vec::new() };
        let needed = slice.needed_for(func, nest, outermost, roots)?;
        if let Some(update) = shape.update.filter(|_| shape.has_late_guards(func, nest)) {
            // Such a load would stay beside the store, and a later pass might add a check for the two that the tile has not made.
            let may_meet_store = |&inst: &Value| func[inst].op.alias() == Some(update.alias);
            if slice.needed_for(func, nest, outermost, guards)?.iter().any(may_meet_store) {
                return None;
            }
        }
        let mut behind_branches = 0;
        for &block in &nest[outermost].blocks {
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
                    // A sum's load is made once, and after that stands for the sum.
                    slice.axes.insert(inst, if sums.iter().any(|sum| sum.before == inst) { ALL } else { axes });
                    slice.items.push((Item::Inst(inst), axes));
                }
            }
        }
        slice.find_packed(func, shape);
        slice.is_worth_a_tile(func, shape).then_some(slice)
    }

    pub fn axes_of(&self, value: Value) -> Axes {
        self.axes.get(&value).copied().unwrap_or(0)
    }

    /// The instructions of the nest from which the values follow, if all of them can be copied.
    fn needed_for(
        &self,
        func: &Function,
        nest: &Nest,
        outermost: Loop,
        mut work: Vec<Value>,
    ) -> Option<FxHashSet<Value>> {
        let mut needed = FxHashSet::default();
        while let Some(value) = work.pop() {
            if nest.is_invariant(outermost, value) || self.axes.contains_key(&value) || !needed.insert(value) {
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
        self.items
            .iter()
            .filter_map(|&(item, axes)| if let Item::Inst(inst) = item { Some((inst, axes)) } else { None })
    }

    /// With their axes.
    pub fn loads(&self, func: &Function) -> Vec<(Value, Axes)> {
        let all = self.items.iter().filter_map(|&(item, axes)| match item {
            Item::Inst(inst) | Item::SameBound(inst) => Some((inst, axes)),
            Item::Condition(..) => None,
        });
        all.filter(|&(inst, _)| matches!(func[inst].op, Op::Load(_))).collect()
    }

    fn find_packed(&mut self, func: &Function, shape: &Shape) {
        let of_rows = self.insts().filter(|(_, axes)| axes & ROW != 0).flat_map(|(inst, _)| func[inst].args.clone());
        let used = of_rows.chain(shape.sums.iter().map(|sum| sum.next)).chain(shape.results.iter().copied());
        let mut packed = Vec::from_iter(used.filter(|&value| self.axes_of(value) == COLUMN | STEP));
        packed.sort_unstable();
        packed.dedup();
        self.packed = packed;
    }

    /// The rows must share something, and load nothing that they could not share.
    fn is_worth_a_tile(&self, func: &Function, shape: &Shape) -> bool {
        let is_number = |&value: &Value| {
            matches!(func[value].stamp, Stamp::Int { .. } | Stamp::Float { .. }) && func.kind(value) != Kind::Bool
        };
        let loads = self.loads(func);
        let has_load = |wanted| loads.iter().any(|&(_, axes)| axes == wanted);
        (1..=MAX_PACKED).contains(&self.packed.len())
            && (1..=MAX_RESULTS).contains(&shape.results.len())
            && self.packed.iter().chain(&shape.results).chain(shape.sums.iter().map(|sum| &sum.before)).all(is_number)
            && has_load(COLUMN | STEP)
            && !has_load(ALL)
    }

    /// Drops the checks that only keep these pairs apart, unless a value is refined by one.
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
    let condition_of = |block: Block| {
        let &[pred] = &nest.cfg.preds[block][..] else { return None };
        let Terminator::Branch(condition, targets) = func[pred].end else { return None };
        let ends_loop = nest.loops.innermost(pred).is_some_and(|inner| !nest.loops.contains(inner, block));
        (!ends_loop).then_some((block, (condition, targets[0] == block)))
    };
    nest.cfg.dominators(last).take_while(|&block| block != nest[id].header).filter_map(condition_of).collect()
}

/// Whether it is likely to be the same in all iterations, as the length of a row is.
fn is_steady(func: &Function, nest: &Nest, id: Loop, value: Value, depth: u32) -> bool {
    let follows = |&arg: &Value| depth > 0 && is_steady(func, nest, id, arg, depth - 1);
    nest.is_invariant(id, value)
        || func[value].op == Op::Length
        || (func[value].op.is_arithmetic() && func[value].args.iter().all(follows))
}
