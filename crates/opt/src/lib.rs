//! The passes between the front end and the vectorizer. Each keeps the meaning that the IR's interpreter gives a
//! function, except that a guard may fail sooner than it did, with a frame state of that sooner point.
#![forbid(unsafe_code)]

mod analysis;
mod axis;
mod blocks;
mod bounds;
mod conflicts;
mod copies;
mod counters;
mod dead_code;
mod force;
mod give_up;
mod hoist;
mod lower;
mod math;
mod numbering;
mod params;
mod promote;
mod races;
mod refill;
mod rewind;
mod rows;
mod select;
mod unroll;

use analysis::Analysis;
use math::Expansion;
use sunda_ir::{Function, Layout, Pair, Place, Stage, Value, VerifyError, verify};
use sunda_kernel::{Job, MathMode, Style, Tuning};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether guards that arrays are distinct, or that rows do not overlap, have failed before.
    pub may_alias: bool,
    /// A seed with which to add guards that fail at random.
    pub force_deopt: Option<u64>,
    /// Whether the kernel takes up a single element, so that it has no others to run beside it.
    pub resumes: bool,
    pub math: MathMode,
    pub style: Style,
    pub short_leaves: u8,
}

impl Options {
    pub fn of(job: &Job) -> Options {
        let Tuning { force_deopt, style, short_leaves, .. } = job.tuning;
        let may_alias = !job.failed_checks.is_empty();
        Options { may_alias, force_deopt, resumes: job.resumes, math: job.math, style, short_leaves }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the IR is wrong after {pass}: {error}")]
pub struct Error {
    pub pass: &'static str,
    pub error: VerifyError,
}

/// Where the lanes of a kernel run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Elements,
    /// Along the loops that are marked for it, if any, with one element at a time.
    InnerLoops,
}

pub struct Placement {
    pub axis: Axis,
    /// Whether the other axis might prove better, and whether [`refill`] would do anything.
    pub can_turn: bool,
    pub can_refill: bool,
    /// Whether the lanes go round a short loop together, in which each round waits for the last one's results.
    pub is_waiting: bool,
    /// See [`sunda_kernel::Tables::races`].
    pub races: Vec<Place>,
    /// See [`sunda_kernel::Tables::conflict`].
    pub conflict: Option<Pair>,
}

/// What a GPU's work-items must know beyond the function.
pub struct Items {
    /// The stores at which two elements may meet.
    pub unproven: Vec<Value>,
    /// See [`sunda_kernel::Grid::least_width`].
    pub least_width: Option<u32>,
    pub races: Vec<Place>,
}

/// It sees the function after each pass, verified.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

/// Takes a function from the front end to the lowered stage, for lanes.
pub fn optimize(func: &mut Function, layout: &Layout, options: Options, observe: Observer) -> Result<Placement, Error> {
    let races = prepare(func, options, observe)?;
    let (prefers_inner, is_in_doubt) = axis::prefers_inner_loops(func, options.may_alias, options.short_leaves);
    let is_across = !options.resumes && prefers_inner == (is_in_doubt && options.style.is_turned);
    let axis = place_lanes(func, layout, is_across, options.may_alias, observe)?;
    unroll::walks_along_rows(func, axis == Axis::Elements);
    after("steps", func, observe)?;
    math::expand(func, if options.math == MathMode::Ulp { Expansion::WithinUlp } else { Expansion::Exact });
    after("math", func, observe)?;
    let can_turn = is_in_doubt && !options.resumes && is_across == (axis == Axis::Elements);
    let analysis = Analysis::new(func);
    let can_refill = axis == Axis::Elements && refill::uneven_loop(func, &analysis).is_some();
    let is_waiting = axis::is_waiting(func, &analysis, axis == Axis::Elements);
    Ok(Placement { axis, can_turn, can_refill, is_waiting, races, conflict: None })
}

/// Makes a kernel that [can](Placement::can_refill) do all its elements in one vector of so many lanes.
pub fn refill(func: &mut Function, lanes: u32, observe: Observer) -> Result<bool, Error> {
    let is_done = refill::refill(func, lanes).is_some();
    after("refill", func, observe).map(|()| is_done)
}

/// The same for work-items. With `may_widen`, an inner loop may be marked to join the grid.
pub fn optimize_for_items(
    func: &mut Function,
    layout: &Layout,
    options: Options,
    may_widen: bool,
    observe: Observer,
) -> Result<Items, Error> {
    // A remainder is a loop, and no loop may end up in front of the element loop.
    math::expand(func, Expansion::Remainders);
    let races = prepare(func, options, observe)?;
    let least_width = may_widen.then(|| axis::join_grid(func, options.may_alias)).flatten();
    lower::lower(func, layout);
    after("lower", func, observe)?;
    let mut unproven = conflicts::unproven(func, options.may_alias).concat();
    unproven.retain(|&access| func[access].op.has_effect());
    if options.math == MathMode::Ulp {
        math::expand(func, Expansion::WithinUlp);
    }
    after("math", func, observe).map(|()| Items { unproven, least_width, races })
}

fn after(pass: &'static str, func: &mut Function, observe: Observer) -> Result<(), Error> {
    simplify(func);
    verify(func).map_err(|error| Error { pass, error })?;
    observe(pass, func);
    Ok(())
}

/// Also gives the likely races.
fn prepare(func: &mut Function, options: Options, observe: Observer) -> Result<Vec<Place>, Error> {
    observe("front end", func);
    after("simplify", func, observe)?;
    let races = if options.resumes { Vec::new() } else { races::likely(func) };
    if let Some(seed) = options.force_deopt {
        force::add_guards(func, seed);
        after("force", func, observe)?;
    }
    // Loops are counted only once their limits have moved out. The second round moves what follows from that, and what
    // numbering has shown to be the same value.
    let passes: [(_, fn(&mut Function)); 4] = [
        ("hoist", hoist::hoist),
        ("counters", counters::unify),
        ("results", counters::foresee_results),
        ("hoist again", hoist::hoist),
    ];
    for (name, pass) in passes {
        pass(func);
        after(name, func, observe)?;
    }
    for _ in 0..MAX_NEST {
        if !unroll::short_loops(func) {
            break;
        }
        after("unroll", func, observe)?;
        hoist::hoist(func);
        after("hoist", func, observe)?;
    }
    promote::promote(func, options.may_alias);
    after("promote", func, observe).map(|()| races)
}

fn place_lanes(
    func: &mut Function,
    layout: &Layout,
    is_across: bool,
    may_alias: bool,
    observe: Observer,
) -> Result<Axis, Error> {
    if is_across {
        // The copies can get in the way of an exclusive region.
        let mut with_copies = func.clone();
        for mut across in rows::copy_rows(&mut with_copies).then_some(with_copies).into_iter().chain([func.clone()]) {
            lower::lower(&mut across, layout);
            after("lower", &mut across, observe)?;
            if conflicts::separate_lanes(&mut across, may_alias).is_some() {
                *func = across;
                return after("conflicts", func, observe).map(|()| Axis::Elements);
            }
        }
    }
    axis::mark_inner_loops(func, may_alias);
    after("axis", func, observe)?;
    lower::lower(func, layout);
    after("lower", func, observe).map(|()| Axis::InnerLoops)
}

/// The most loops inside each other that are written out.
const MAX_NEST: usize = 3;
/// The most rounds of simplification. Each leaves a correct function.
const MAX_ROUNDS: usize = 12;

fn simplify(func: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        let mut changed = give_up::cut_paths(func);
        changed |= params::remove_trivial(func);
        blocks::merge(func);
        changed |= numbering::number(func);
        dead_code::remove(func);
        changed |= give_up::branches_to_guards(func);
        changed |= func.stage == Stage::Lowered && select::flatten(func);
        if !changed {
            break;
        }
    }
}
