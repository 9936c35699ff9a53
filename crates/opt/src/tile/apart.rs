//! Shows that a tile loads what the nest would: no store of the nest comes between.
//!
//! A store must miss a load in all iterations, with one exception. A sum may start from the place that it ends in, as in
//! `c[i][j] += ...`. Each row and column must then have a place of its own.

use super::shape::Shape;
use super::slice::{COLUMN, ROW, Slice};
use crate::checks::{self, Checks};
use crate::tables::Tables;
use sunda_analysis::{Answer, Check, Dependences, Iterations, MemoryAccess, Nest};
use sunda_ir::{Function, Loop, Pair, Value};

const MAX_CHECKS: usize = 16;

#[derive(Default)]
pub(super) struct Precautions {
    /// For the loop over rows.
    pub checks: Checks,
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
    rows: Loop,
    blamed: Pair,
    found: Precautions,
}

impl Precautions {
    pub fn of(func: &Function, nest: &Nest, shape: &Shape, slice: &Slice, blamed: Pair) -> Option<Precautions> {
        let rows = shape.rows;
        let [in_any, in_others] =
            [Iterations::Any, Iterations::Different].map(|it| Dependences::new(func, nest, rows, it, &[]));
        let mut asker = Asker { func, nest, rows, blamed, found: Precautions::default() };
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
        (found.checks.count() + found.tables.len() + found.objects.len() <= MAX_CHECKS).then_some(found)
    }
}

impl Asker<'_> {
    fn never_meet(&mut self, dependences: &Dependences, store: &MemoryAccess, load: &MemoryAccess) -> Option<()> {
        let Asker { func, nest, rows, blamed, .. } = *self;
        match dependences.ask(store, load) {
            Answer::Independent => {}
            _ if let Some(tables) = Tables::apart(func, nest, rows, [store, load], blamed) => {
                tables.add_to(&mut self.found.tables)
            }
            Answer::IndependentIf(check) if check.before == Some(load.inst) => {
                self.found.objects.push([load.base, store.base])
            }
            Answer::IndependentIf(check) => self.add(check)?,
            Answer::Dependent(_) => return None,
        }
        Some(())
    }

    /// The two go to one place, which must be another for each row and column.
    fn own_place(&mut self, in_other_rows: &Dependences, store: &MemoryAccess, load: &MemoryAccess) -> Option<()> {
        let Asker { func, nest, rows, blamed, .. } = *self;
        let columns = nest.loop_of(load.inst)?;
        let index = nest.progression(func, columns, load.index?).filter(|index| index.is_exact())?;
        if !nest.is_invariant(columns, load.base) || index.stride.as_constant()?.abs() != 1 {
            return None;
        }
        match in_other_rows.ask(store, load) {
            Answer::Independent => {}
            _ if let Some(tables) = Tables::distinct(func, nest, rows, load, blamed) => {
                tables.add_to(&mut self.found.tables)
            }
            Answer::IndependentIf(check) => self.add(check)?,
            Answer::Dependent(_) => return None,
        }
        Some(())
    }

    fn add(&mut self, check: Check) -> Option<()> {
        let Asker { func, nest, rows, blamed, .. } = *self;
        let check = Check { pair: blamed, ..check };
        if check.before.is_none() && rows == nest.elements {
            self.found.checks.add(check, None);
        } else {
            let (check, state) = checks::for_early_load(func, nest, rows, check)?;
            self.found.checks.add(check, Some(state));
        }
        Some(())
    }
}
