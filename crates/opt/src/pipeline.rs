//! The order of the passes, for lanes and for work-items.

use crate::axis::{Marked, Preference, Unmarked};
use crate::math::{self, Expansion};
use crate::pass::{Pass, simplify};
use crate::{Axis, Error, Items, Observer, Options, Outlook, Placement};
use crate::{
    axis, clamp, conflicts, counters, defer, force, forecast, hoist, interior, lower, promote, races, recount, rows,
    running, speculate, steady, steps, tile, unroll,
};
use sunda_analysis::{Iterations, Nest};
use sunda_ir::{Function, Layout, Pair, Place, verify};
use sunda_kernel::{LoopLanes, MathMode};

/// The most loops inside each other that are written out.
const MAX_UNROLLED_DEPTH: usize = 3;
/// See [`choose_and_place`].
const POOR_GAIN: f64 = 2.2;
const CLEARLY_BETTER: f64 = 1.4;
/// The forecast knows no caches, and a tile's loads stay in them.
const GAIN_OF_TILES: f64 = 1.5;

/// Takes a function from the front end to the lowered stage, for lanes.
pub fn optimize(func: &mut Function, layout: &Layout, options: Options, observe: Observer) -> Result<Placement, Error> {
    let races = prepare(func, &options, observe)?;

    let (Placed { func: placed, axis, conflict, loop_lanes, can_split, outlook, tile_rows }, can_turn) =
        choose_and_place(func, layout, &options, observe)?;
    *func = placed;
    steps::widen_walks(func, axis);
    finish(Pass::Steps, func, observe)?;
    math::expand(func, Expansion::of(&options));
    finish(Pass::Math, func, observe)?;

    let nest = Nest::new(func);
    let can_refill = axis == Axis::Elements && crate::refill::uneven_loop(func, &nest).is_some();
    let is_waiting = tile_rows.is_none() && axis::is_latency_bound(func, &nest, axis);
    Ok(Placement { axis, can_turn, can_refill, can_split, is_waiting, races, conflict, outlook, loop_lanes, tile_rows })
}

/// Also says whether the other axis might prove better.
///
/// The cost model that prefers an axis comes before the passes that find out where lanes must take turns. So if the
/// forecast for that axis is poor, the other gets one too.
fn choose_and_place(
    func: &Function,
    layout: &Layout,
    options: &Options,
    observe: Observer,
) -> Result<(Placed, bool), Error> {
    if options.resumes {
        return Ok((place(func, Axis::InnerLoops, layout, options, observe)?, false));
    }
    let Preference { axis: preferred, is_in_doubt, has_choice } = axis::preference(func, options);
    let first = place(func, preferred, layout, options, observe)?;
    let mut is_overruled = false;
    if has_choice && first.outlook.gain < POOR_GAIN {
        let second = place(func, preferred.other(), layout, options, &mut |_, _| {})?;
        is_overruled = second.outlook.gain > first.outlook.gain * CLEARLY_BETTER;
        log::debug!("{:?} would gain {:.1}x", second.axis, second.outlook.gain);
    }
    let is_in_doubt = is_in_doubt || is_overruled;
    let (wanted, placed) = if is_overruled == (is_in_doubt && options.style.is_turned) {
        (preferred, first)
    } else {
        (preferred.other(), place(func, preferred.other(), layout, options, observe)?)
    };
    let can_turn = is_in_doubt && placed.axis == wanted;
    Ok((placed, can_turn))
}

struct Placed {
    func: Function,
    axis: Axis,
    conflict: Option<Pair>,
    loop_lanes: Option<LoopLanes>,
    can_split: bool,
    outlook: Outlook,
    tile_rows: Option<u32>,
}

/// Lowers a copy for the axis, or for inner loops if elements cannot run side by side.
fn place(
    original: &Function,
    wanted: Axis,
    layout: &Layout,
    options: &Options,
    observe: Observer,
) -> Result<Placed, Error> {
    let mut copy = original.clone();
    let func = &mut copy;
    let (axis, mut conflict) = match wanted {
        Axis::Elements => place_across_elements(func, layout, options, observe)?,
        Axis::InnerLoops => (wanted, None),
    };
    let mut loop_lanes = None;
    let mut can_split = false;
    let mut tile_rows = None;
    if axis == Axis::InnerLoops {
        tile_rows = tile::tile(func, options);
        if tile_rows.is_some() {
            finish(Pass::Tile, func, observe)?;
        }
        let marked = axis::mark_inner_loops(func, &options.failed_checks);
        if let Marked::None(unmarked) = marked {
            conflict = conflict.or(unmarked.conflict);
        }
        finish(Pass::Axis, func, observe)?;
        loop_lanes = lanes_of_plain_loop(func, marked);
        if interior::split(func, options) {
            finish(Pass::Interior, func, observe)?;
        }
        can_split = interior::has_large_loop(func, options);
        lower::lower(func, layout);
        finish(Pass::Lower, func, observe)?;
    }
    let mut outlook = forecast::outlook(func, axis, options.processor, options.short_leaves);
    if tile_rows.is_some() {
        outlook.gain *= GAIN_OF_TILES;
    }
    Ok(Placed { func: copy, axis, conflict, loop_lanes, can_split, outlook, tile_rows })
}

/// `None` unless the kernel is a plain loop's.
fn lanes_of_plain_loop(func: &Function, marked: Marked) -> Option<LoopLanes> {
    let nest = Nest::new(func);
    clamp::plain_loop(func, &nest).map(|id| match marked {
        Marked::None(Unmarked { obstacle, .. }) => LoopLanes::Nowhere(obstacle),
        Marked::Ahead => LoopLanes::Ahead(axis::AHEAD),
        Marked::Loops if func[nest[id].header].in_lanes => LoopLanes::Along,
        Marked::Loops => LoopLanes::Inside,
    })
}

/// Makes a kernel that [can](Placement::can_refill) do all its elements in one vector of so many lanes. It must have
/// been optimized with [`sunda_kernel::Style::refills`], since any two elements may then run side by side.
pub fn refill(func: &mut Function, lanes: u32, observe: Observer) -> Result<bool, Error> {
    let is_done = crate::refill::refill(func, lanes);
    finish(Pass::Refill, func, observe)?;
    Ok(is_done)
}

/// The same as [`optimize`], for work-items. With `may_widen`, an inner loop may be marked to join the grid. Gives nothing for a
/// plain loop whose iterations cannot be work-items.
pub fn optimize_for_items(
    func: &mut Function,
    layout: &Layout,
    options: Options,
    may_widen: bool,
    observe: Observer,
) -> Result<Option<Items>, Error> {
    // A remainder is a loop, and no loop may end up in front of the element loop.
    math::expand(func, Expansion::Remainders);
    let races = prepare(func, &options, observe)?;
    if options.resumes {
        if !axis::spread_plain_loop(func, &options.failed_checks) {
            return Ok(None);
        }
        finish(Pass::Grid, func, observe)?;
    }
    let least_width = if may_widen { axis::join_grid(func, &options.failed_checks) } else { None };
    if least_width.is_some() {
        finish(Pass::Grid, func, observe)?;
    }
    lower::lower(func, layout);
    finish(Pass::Lower, func, observe)?;

    let groups = match options.resumes {
        true => Vec::new(),
        false => conflicts::unproven(func, Iterations::Different, &options.failed_checks),
    };
    let unproven = groups.iter().flat_map(|group| group.stores()).map(|store| store.inst).collect();
    if options.math == MathMode::Ulp {
        math::expand(func, Expansion::WithinUlp);
    }
    finish(Pass::Math, func, observe)?;
    Ok(Some(Items { unproven, least_width, races }))
}

/// What follows each pass.
fn finish(pass: Pass, func: &mut Function, observe: Observer) -> Result<(), Error> {
    simplify(func);
    verify(func).map_err(|error| Error { pass: pass.name(), error })?;
    observe(pass.name(), func);
    Ok(())
}

/// The passes that every device gets. Gives the likely races.
fn prepare(func: &mut Function, options: &Options, observe: Observer) -> Result<Vec<Place>, Error> {
    observe("front end", func);
    finish(Pass::Simplify, func, observe)?;
    let races = if options.resumes { Vec::new() } else { races::likely(func) };
    if let Some(seed) = options.force_deopt {
        force::add_guards(func, seed);
        finish(Pass::Force, func, observe)?;
    }
    if running::straighten(func, options) {
        finish(Pass::Running, func, observe)?;
    }
    // Loops are counted only once their limits have moved out.
    hoist::hoist_early(func);
    finish(Pass::Hoist, func, observe)?;
    if defer::defer(func, &options.failed_checks) {
        finish(Pass::Defer, func, observe)?;
        hoist::hoist_early(func);
        finish(Pass::Hoist, func, observe)?;
    }
    if steady::hoist_fields(func, &options.failed_checks) {
        finish(Pass::Steady, func, observe)?;
        hoist::hoist_early(func);
        finish(Pass::Hoist, func, observe)?;
    }
    // Lanes across elements need no counter, and would each have to work it out.
    if options.resumes && recount::recount(func, &options.failed_checks) {
        finish(Pass::Recount, func, observe)?;
    }
    counters::unify(func);
    finish(Pass::Counters, func, observe)?;
    counters::compute_results(func);
    finish(Pass::Results, func, observe)?;
    // This moves what follows from those two, and what numbering has shown to be the same value.
    hoist::hoist(func);
    finish(Pass::Hoist, func, observe)?;
    for _ in 0..MAX_UNROLLED_DEPTH {
        if !unroll::short_loops(func) {
            break;
        }
        finish(Pass::Unroll, func, observe)?;
        hoist::hoist(func);
        finish(Pass::Hoist, func, observe)?;
    }
    let has_promoted = promote::promote(func, &options.failed_checks);
    finish(Pass::Promote, func, observe)?;
    if has_promoted {
        // Loads that the stores have kept in a loop can leave it now.
        hoist::hoist(func);
        finish(Pass::Hoist, func, observe)?;
    }
    if steady::hoist_loads(func, &options.failed_checks) {
        finish(Pass::Steady, func, observe)?;
        hoist::hoist(func);
        finish(Pass::Hoist, func, observe)?;
    }
    Ok(races)
}

/// Lowers the function for a lane to each element, or else changes nothing and gives the other axis. Also gives the two
/// accesses that forbid such lanes, or at which they go one at a time.
fn place_across_elements(
    func: &mut Function,
    layout: &Layout,
    options: &Options,
    observe: Observer,
) -> Result<(Axis, Option<Pair>), Error> {
    let mut conflict = None;
    // Copies of rows can get in the way of an exclusive region, so there is a second try without them.
    for copies_rows in [true, false] {
        let mut attempt = func.clone();
        if speculate::load_early(&mut attempt) {
            finish(Pass::Speculate, &mut attempt, observe)?;
        }
        if copies_rows {
            if !rows::copy_rows(&mut attempt, &options.failed_checks) {
                continue;
            }
            finish(Pass::Rows, &mut attempt, observe)?;
        }
        lower::lower(&mut attempt, layout);
        finish(Pass::Lower, &mut attempt, observe)?;
        match conflicts::separate_lanes(&mut attempt, options) {
            Ok(bottleneck) => {
                *func = attempt;
                finish(Pass::Conflicts, func, observe)?;
                return Ok((Axis::Elements, bottleneck));
            }
            Err(pair) => conflict = Some(pair),
        }
    }
    Ok((Axis::InnerLoops, conflict))
}
