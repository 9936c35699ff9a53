//! The passes between the front end and the vectorizer. Each keeps the meaning that the IR's interpreter gives a
//! function, except that a guard may fail sooner than it did, with a frame state of that sooner point.
#![forbid(unsafe_code)]

mod analysis;
mod axis;
mod blocks;
mod bounds;
mod conflicts;
mod dead_code;
mod force;
mod give_up;
mod hoist;
mod lower;
mod numbering;
mod params;
mod rewind;
mod select;

use sunda_ir::{Function, Layout, Stage, VerifyError, verify};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether guards that arrays are distinct, or that rows do not overlap, have failed before.
    pub may_alias: bool,
    /// A seed with which to add guards that fail at random.
    pub force_deopt: Option<u64>,
    /// Whether the kernel takes up a single element, so that it has no others to run beside it.
    pub resumes: bool,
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

type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

/// Takes a function from the front end to the lowered stage. `observe` sees it after each pass, verified.
pub fn optimize(func: &mut Function, layout: &Layout, options: Options, observe: Observer) -> Result<Axis, Error> {
    let mut after = |pass, func: &mut Function| {
        simplify(func);
        verify(func).map_err(|error| Error { pass, error })?;
        observe(pass, func);
        Ok(())
    };
    after("simplify", func)?;
    if let Some(seed) = options.force_deopt {
        force::add_guards(func, seed);
        after("force", func)?;
    }
    // The second round moves what the first one's numbering showed to be the same value.
    for pass in ["hoist", "hoist again"] {
        hoist::hoist(func);
        after(pass, func)?;
    }
    if !options.resumes && !axis::prefers_inner_loops(func, options.may_alias) {
        let mut across = func.clone();
        lower::lower(&mut across, layout);
        after("lower", &mut across)?;
        if conflicts::separate_lanes(&mut across, options.may_alias).is_some() {
            *func = across;
            return after("conflicts", func).map(|()| Axis::Elements);
        }
    }
    axis::mark_inner_loops(func, options.may_alias);
    after("axis", func)?;
    lower::lower(func, layout);
    after("lower", func).map(|()| Axis::InnerLoops)
}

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
