//! From a function for a range of elements to [item code](Program) for one work-item of a GPU. The code does all that
//! the devices have in common: it finds its element, writes its frame if it gives up, marks what it stores and adds
//! up its value. A back end only has to spell it.
#![forbid(unsafe_code)]

mod builder;
mod code;
mod lower;
mod reach;

pub use code::{Address, Atomic, End, Label, Loading, Program, Run, Stmt, Var, VarData};

use sunda_ir::{Cfg, Function, MathFn, Op};
use sunda_kernel::{Grid, Job, Memory, Tables, image_layout};
use sunda_reason::Reason;

/// `observe` sees the function after each pass.
pub fn compile(job: Job, observe: sunda_opt::Observer) -> Result<(Program, Tables), Reason> {
    let (options, Job { mut func, layout, capabilities, .. }) = (sunda_opt::Options::of(&job), job);
    let is_copy = capabilities.memory == Memory::Own;
    let layout = if is_copy { image_layout(&layout) } else { layout };
    let items =
        sunda_opt::optimize_for_items(&mut func, &layout, options, is_copy, observe).map_err(Reason::compiler_fault)?;
    refuse_routines(&func)?;
    let stored = insts(&func).filter_map(|op| match op {
        Op::Write(access) if op.is_visible() => Some(access.stamp),
        _ => None,
    });
    let grid = Grid {
        reach: reach::find(&func),
        may_conflict: !items.unproven.is_empty(),
        least_width: items.least_width,
        grain_shift: stored.map(|stamp| stamp.size_in_bytes().ilog2()).min().unwrap_or(3),
        private_bytes: 0,
    };
    let (program, tables) =
        lower::lower(&func, &layout, is_copy, &items.unproven, grid).map_err(Reason::compiler_fault)?;
    Ok((program, Tables { races: items.races, ..tables }))
}

fn insts(func: &Function) -> impl Iterator<Item = Op> {
    Cfg::new(func).order.into_iter().flat_map(|block| &func[block].insts).map(|&inst| func[inst].op)
}

fn refuse_routines(func: &Function) -> Result<(), Reason> {
    let called = insts(func).filter_map(|op| if let Op::Math(function) = op { Some(function) } else { None });
    // A native routine comes last in the order, and no option helps with it.
    match called.max_by_key(|&function| function as u8).and_then(MathFn::method) {
        Some(("java/lang/Math", name)) => Err(Reason::GpuMath(name)),
        Some((_, name)) => Err(Reason::GpuStrictMath(name)),
        None => Ok(()),
    }
}
