//! Computes a nest's ordered sums for many rows at once, so that the rows share their loads. Takes the Java stage.
//!
//! The nest has a loop over *rows*, one over *columns*, and one over *steps* that has no effect:
//!
//! ```text
//! for (i) for (j) { sum = first(i, j); for (k) sum = next(sum, left(i, k), right(k, j)); use(i, j, sum) }
//! ```
//!
//! So it is in a product of matrices, a matrix of distances, or a layer of a network. The loops may come in [any
//! order](shape). Once in some dozens of rows, a *tile* of their sums is computed into scratch memory. The nest
//! then only looks them up, and keeps all its effects and their order.
//!
//! ```text
//! for (j) in lanes {
//!     for (k) packed[k] = right(k, j)
//!     for (i in the tile, a group at a time) { for (k) each sum of the group = next(sum, left(i, k), packed[k]); keep them }
//! }
//! ```
//!
//! Each sum takes its steps in the program's order. The tile is computed from copies of the nest's own instructions, with
//! all their guards. One that fails goes back to the start of the current row's two loops, and the next kernel has no tile.
//! [Checks](apart) show that no store of the nest meets what the tile has loaded.

mod apart;
mod rewrite;
mod shape;
mod slice;

use crate::Options;
use crate::axis::trips;
use apart::Precautions;
use shape::Shape;
use slice::Slice;
use sunda_analysis::Nest;
use sunda_ir::{Counted, Function, Kind, Loop, Pair, State};

/// About so many rows are in a tile.
const ROWS: u32 = 64;
/// The most rows in a group. Each needs a general register for its array.
const MAX_GROUP: u32 = 8;
/// The least trips of the three loops.
const LEAST_TRIPS: [f64; 3] = [8.0, 6.0, 16.0];
/// With fewer columns, lanes across elements may well be better.
const AMPLE_COLUMNS: f64 = 16.0;
/// The most instructions of one step.
const MAX_STEP: usize = 60;

pub(crate) struct Plan {
    shape: Shape,
    row_counter: Counted,
    /// That of the outermost loop.
    outer_counter: Counted,
    /// That in front of the two inner loops.
    state: State,
    /// What is blamed if a guard of the tile fails.
    blamed: Pair,
    slice: Slice,
    precautions: Precautions,
    /// How many rows take their steps together.
    group: u32,
}

/// Gives the rows of a tile, if there is one.
pub(crate) fn tile(func: &mut Function, options: &Options) -> Option<u32> {
    let nest = Nest::new(func);
    Some(plan(func, &nest, options)?.apply(func, &nest))
}

/// For the nest with the most steps.
pub(crate) fn plan(func: &Function, nest: &Nest, options: &Options) -> Option<Plan> {
    let mut innermost = Vec::from_iter(nest.innermost_loops());
    innermost.sort_by(|&one, &other| trips(func, nest, other).total_cmp(&trips(func, nest, one)));
    innermost.into_iter().find_map(|id| {
        Shape::candidates(func, nest, id).into_iter().find_map(|shape| plan_for(func, nest, id, shape, options))
    })
}

fn plan_for(func: &Function, nest: &Nest, innermost: Loop, shape: Shape, options: &Options) -> Option<Plan> {
    let Shape { outermost, rows, .. } = shape;
    let has_few_rows = rows == nest.elements && (options.resumes || options.short_leaves > 1);
    let mut loops = [outermost, nest[innermost].parent?, innermost].into_iter().zip(LEAST_TRIPS);
    let is_short = loops.any(|(id, least)| trips(func, nest, id) < least);
    let is_large = shape.innermost_headers().any(|header| func[header].insts.len() > MAX_STEP);
    if has_few_rows
        || is_short
        || is_large
        || func.insts_in(&nest[outermost].blocks).any(|it| func[it].op.synchronizes())
    {
        return None;
    }
    let row_counter = nest.counted(func, rows).filter(|it| it.step == 1 && func.kind(it.counter) == Kind::I32)?;
    let outer_counter = nest.counted(func, outermost)?;
    let state = func[shape.middle().header].entry_state?;
    let slice = Slice::of(func, nest, &shape, row_counter.counter)?;
    let (last_load, _) = *slice.loads(func).last()?;
    let blamed = func.pair_of(last_load, last_load);
    if options.failed_checks.contains(&blamed) {
        return None;
    }
    let precautions = Precautions::of(func, nest, &shape, &slice, blamed)?;
    let slice =
        if shape.has_late_guards(func, nest) { slice } else { slice.without_checks_of(func, &precautions.pairs) };
    let group = group_for(func, &shape, options)?;
    Some(Plan { shape, row_counter, outer_counter, state, blamed, slice, precautions, group })
}

/// As many rows as have room for their sums in registers, if that is more than one.
fn group_for(func: &Function, shape: &Shape, options: &Options) -> Option<u32> {
    let for_sums = options.processor.registers_for_sums();
    let for_one_row: u32 = shape.sums.iter().map(|sum| func.kind(sum.before).bits().div_ceil(32)).sum();
    let group = for_sums / (for_one_row << options.style.doublings.max(0)).max(1);
    (group > 1).then_some(group.min(MAX_GROUP))
}

impl Plan {
    pub fn fills_lanes(&self, func: &Function, nest: &Nest) -> bool {
        nest.loops.headed_by(self.shape.columns.header).is_some_and(|id| trips(func, nest, id) >= AMPLE_COLUMNS)
    }

    /// The iterations of the outermost loop that a whole tile serves.
    fn height(&self) -> u32 {
        if self.shape.all_rows.is_some() { ROWS } else { ROWS.next_multiple_of(self.group) }
    }
}
