//! Shows that a tile loads what the nest would: no store of the nest comes between.
//!
//! A store must miss a load in all iterations, with one exception. A sum may start from the place that it ends in, as in
//! `c[i][j] += ...`. Each row and column must then have a place of its own.

use super::shape::Shape;
use super::slice::{COLUMN, ROW, Slice};
use crate::checks::{self, Checks};
use crate::tables::Tables;
use sunda_analysis::{Answer, Check, Dependences, Expr, Iterations, MemoryAccess, Nest, Trips};
use sunda_ir::{Function, Loop, Pair, State, Value};

const MAX_CHECKS: usize = 16;
/// Times the most columns of a tile, it is still an int.
const MAX_STRIDE: i64 = 1 << 17;

#[derive(Default)]
pub(super) struct Precautions {
    /// For the outermost loop.
    pub checks: Checks,
    /// For the loop over rows, which may be the same.
    pub checks_of_rows: Checks,
    /// For each tile.
    pub tables: Vec<Tables>,
    /// For the tile's own copy of an object that changes: a fixed one that it must not be.
    pub objects: Vec<[Value; 2]>,
    /// The accesses that all these keep apart.
    pub pairs: Vec<Pair>,
}

struct Asker<'a> {
    func: &'a Function,
    nest: &'a Nest,
    outermost: Loop,
    rows: Loop,
    blamed: Pair,
    slice: &'a Slice,
    /// See [`Shape::has_late_guards`].
    has_late_guards: bool,
    found: Precautions,
}

impl Precautions {
    pub fn of(func: &Function, nest: &Nest, shape: &Shape, slice: &Slice, blamed: Pair) -> Option<Precautions> {
        let Shape { outermost, rows, .. } = *shape;
        let in_any = Dependences::new(func, nest, outermost, Iterations::Any, &[]);
        let in_others = Dependences::new(func, nest, rows, Iterations::Different, &[]);
        let has_late_guards = shape.has_late_guards(func, nest);
        let mut asker =
            Asker { func, nest, outermost, rows, blamed, slice, has_late_guards, found: Precautions::default() };
        let loads = slice.loads(func);
        let accesses = in_any.accesses();
        for (position, load) in accesses.iter().enumerate() {
            let Some(&(_, axes)) = loads.iter().find(|(inst, _)| *inst == load.inst) else { continue };
            let is_sum = shape.sums.iter().any(|sum| sum.before == load.inst);
            for (nth, store) in accesses.iter().enumerate().filter(|(_, it)| it.stores && it.alias == load.alias) {
                let gives_first_value =
                    is_sum && shape.start.as_ref().is_some_and(|(_, start)| start.inst == store.inst);
                let is_in_order = position < nth || gives_first_value;
                if is_in_order && axes == ROW | COLUMN && shape.is_same_place(func, nest, store, load) {
                    asker.own_place(&in_others, store, load)?;
                } else if is_sum && shape.update.is_some_and(|update| update.inst == store.inst) {
                    return None;
                } else {
                    asker.never_meet(&in_any, store, load)?;
                    asker.found.pairs.push(func.pair_of(store.inst, load.inst));
                }
            }
        }
        let found = asker.found;
        (found.checks.count() + found.checks_of_rows.count() + found.tables.len() + found.objects.len() <= MAX_CHECKS)
            .then_some(found)
    }
}

impl Asker<'_> {
    fn never_meet(&mut self, dependences: &Dependences, store: &MemoryAccess, load: &MemoryAccess) -> Option<()> {
        let Asker { func, nest, outermost, blamed, .. } = *self;
        match dependences.ask(store, load) {
            Answer::Independent => {}
            _ if let Some(tables) = Tables::apart(func, nest, outermost, [store, load], blamed) => {
                tables.add_to(&mut self.found.tables)
            }
            Answer::IndependentIf(check) if check.before == Some(load.inst) => {
                self.found.objects.push([load.base, store.base])
            }
            Answer::IndependentIf(check) if check.before.is_some() && self.has_late_guards => {
                let is_copied = self.slice.insts().any(|(inst, _)| inst == store.base);
                is_copied.then(|| self.found.objects.push([store.base, load.base]))?
            }
            Answer::IndependentIf(check) => {
                let (check, state) = self.placed(outermost, check)?;
                self.found.checks.add(check, state);
            }
            Answer::Dependent(_) => return None,
        }
        Some(())
    }

    /// The two go to one place, which must be another for each row and column.
    fn own_place(&mut self, in_other_rows: &Dependences, store: &MemoryAccess, load: &MemoryAccess) -> Option<()> {
        let Asker { func, nest, outermost, rows, blamed, .. } = *self;
        let columns = nest.loop_of(load.inst)?;
        let stride = nest.progression(func, columns, load.index?).filter(|index| index.is_exact())?.stride;
        let check = if !nest.is_invariant(columns, load.base) {
            let tables = Tables::distinct(func, nest, columns, load, blamed)?;
            tables.is_fixed_for(func, nest, outermost).then(|| tables.add_to(&mut self.found.tables))?;
            match in_other_rows.ask(store, load) {
                Answer::Independent => return Some(()),
                Answer::IndependentIf(check) => check,
                Answer::Dependent(_) => return None,
            }
        } else if stride.as_constant().is_none_or(|stride| stride.abs() != 1) {
            self.rows_between_columns(load, columns)?
        } else {
            match in_other_rows.ask(store, load) {
                Answer::Independent => return Some(()),
                _ if let Some(tables) = Tables::distinct(func, nest, rows, load, blamed) => {
                    return tables.is_fixed_for(func, nest, outermost).then(|| tables.add_to(&mut self.found.tables));
                }
                Answer::IndependentIf(check) => check,
                Answer::Dependent(_) => return None,
            }
        };
        let (check, state) =
            self.placed(rows, check).filter(|(check, _)| check.before.is_none() || !self.has_late_guards)?;
        self.found.checks_of_rows.add(check, state);
        Some(())
    }

    /// For `c[column * stride + row]`: a check that all rows fit between two columns, and that no column wraps around.
    fn rows_between_columns(&self, load: &MemoryAccess, columns: Loop) -> Option<Check> {
        let Asker { func, nest, outermost, rows, blamed, .. } = *self;
        let [rows, columns] = [nest.counted(func, rows)?, nest.counted(func, columns)?];
        let index = nest.affine(func, outermost, load.index?);
        let is_plain = nest.is_invariant(outermost, load.base)
            && index.variables().iter().all(|it| [rows.counter, columns.counter].contains(it))
            && index.coefficient(Some(rows.counter)).as_constant()?.abs() == 1;
        let (trips, stride) = (Trips::of(func, &rows), index.coefficient(Some(columns.counter)).to_long(func));
        let fits = trips.holds.and(&trips.last.is_less(&stride)).and(&stride.is_at_most(&Expr::long(MAX_STRIDE)));
        is_plain.then_some(Check { pair: blamed, objects: None, before: None, indexes: Some(fits) })
    }

    /// The check as the loop can make it, and the state for its guard.
    fn placed(&self, id: Loop, check: Check) -> Option<(Check, Option<State>)> {
        let check = Check { pair: self.blamed, ..check };
        if check.before.is_none() && id == self.nest.elements {
            return Some((check, None));
        }
        checks::for_early_load(self.func, self.nest, id, check).map(|(check, state)| (check, Some(state)))
    }
}
