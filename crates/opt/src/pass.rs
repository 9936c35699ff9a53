//! The list of passes. Each has a name for dumps, and a folder of that name in `tests/passes`.

use crate::running;
use crate::{
    Axis, Options, axis, blocks, conflicts, counters, dead_code, defer, force, give_up, hoist, interior, lower,
};
use crate::{math, numbering, params, promote, recount, refill, rows, select, speculate, steady, steps, tile, unroll};
use sunda_ir::{Function, Layout};

/// The most rounds of simplification. Each leaves a correct function.
const MAX_ROUNDS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Pass {
    /// The next six in turn, until nothing changes. It follows each of the others.
    Simplify,
    GiveUp,
    Params,
    Blocks,
    Numbering,
    DeadCode,
    Select,
    Force,
    Running,
    Hoist,
    Defer,
    Recount,
    Counters,
    Results,
    Unroll,
    Promote,
    Steady,
    Speculate,
    Rows,
    Tile,
    Axis,
    Interior,
    Grid,
    Lower,
    Conflicts,
    Steps,
    Math,
    Refill,
}

impl Pass {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Runs it and nothing else, for a test. It takes a function that it could get in the pipeline: a simplified one,
    /// of its stage. Where it matters, 4 lanes run across elements unless a loop is marked for them.
    pub fn run_alone(self, func: &mut Function, layout: &Layout, options: &Options) {
        match self {
            Pass::Simplify => simplify(func),
            Pass::GiveUp => {
                give_up::cut_paths(func);
                give_up::branches_to_guards(func);
            }
            Pass::Params => _ = params::remove_trivial(func),
            Pass::Blocks => blocks::merge(func),
            Pass::Numbering => _ = numbering::number(func),
            Pass::DeadCode => dead_code::remove(func),
            Pass::Select => _ = select::flatten(func),
            Pass::Force => force::add_guards(func, options.force_deopt.unwrap_or_default()),
            Pass::Running => _ = running::straighten(func, options),
            Pass::Hoist => hoist::hoist(func),
            Pass::Defer => _ = defer::defer(func, &options.failed_checks),
            Pass::Recount => _ = recount::recount(func, &options.failed_checks),
            Pass::Counters => counters::unify(func),
            Pass::Results => counters::compute_results(func),
            Pass::Unroll => _ = unroll::short_loops(func),
            Pass::Promote => _ = promote::promote(func, &options.failed_checks),
            Pass::Steady => {
                steady::hoist_fields(func, &options.failed_checks);
                steady::hoist_loads(func, &options.failed_checks);
            }
            Pass::Speculate => _ = speculate::load_early(func),
            Pass::Rows => _ = rows::copy_rows(func, &options.failed_checks),
            Pass::Tile => _ = tile::tile(func, options),
            Pass::Axis => _ = axis::mark_inner_loops(func, &options.failed_checks),
            Pass::Interior => _ = interior::split(func, options),
            Pass::Grid => _ = axis::join_grid(func, &options.failed_checks),
            Pass::Lower => lower::lower(func, layout),
            Pass::Conflicts => _ = conflicts::separate_lanes(func, options),
            Pass::Steps => {
                let is_marked = func.blocks.values().any(|block| block.in_lanes);
                steps::widen_walks(func, if is_marked { Axis::InnerLoops } else { Axis::Elements });
            }
            Pass::Math => math::expand(func, math::Expansion::of(options)),
            Pass::Refill => _ = refill::refill(func, 4),
        }
    }
}

pub(crate) fn simplify(func: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        let mut changed = give_up::cut_paths(func);
        changed |= params::remove_trivial(func);
        blocks::merge(func);
        changed |= numbering::number(func);
        dead_code::remove(func);
        changed |= give_up::branches_to_guards(func);
        changed |= select::flatten(func);
        if !changed {
            break;
        }
    }
}
