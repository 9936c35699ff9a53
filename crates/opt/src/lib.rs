//! The passes between the front end and the vectorizer. Each keeps the meaning that the IR's interpreter gives a
//! function, except that a guard may fail sooner than it did, with a frame state of that sooner point.
#![forbid(unsafe_code)]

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

use sunda_ir::{Function, Layout, VerifyError, verify};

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

/// Takes a function from the front end to the lowered stage. `observe` sees it after each pass, verified.
pub fn optimize(
    func: &mut Function,
    layout: &Layout,
    options: Options,
    observe: &mut dyn FnMut(&'static str, &Function),
) -> Result<(), Error> {
    let mut run = |pass, change: &dyn Fn(&mut Function)| {
        change(func);
        simplify(func);
        verify(func).map_err(|error| Error { pass, error })?;
        observe(pass, func);
        Ok(())
    };
    run("simplify", &|_| {})?;
    if let Some(seed) = options.force_deopt {
        run("force", &|func| force::add_guards(func, seed))?;
    }
    // The second round moves what the first one's numbering showed to be the same value.
    run("hoist", &hoist::hoist)?;
    run("hoist again", &hoist::hoist)?;
    run("lower", &|func| lower::lower(func, layout))?;
    if options.resumes {
        return Ok(());
    }
    run("conflicts", &|func| conflicts::separate_lanes(func, options.may_alias))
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
        if !changed {
            break;
        }
    }
}
