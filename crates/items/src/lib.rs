//! From a function for a range of elements to [item code](Program) for one work-item of a GPU. The code does all that
//! the devices have in common: it finds its element, writes its frame if it gives up, marks what it stores and adds
//! up its value. A back end only has to spell it.
#![forbid(unsafe_code)]

mod builder;
pub mod check;
mod code;
mod lower;
mod reach;
mod terms;
mod text;

pub use code::{Address, Atomic, BasicBlock, End, Label, Loading, Program, Stmt, Var, VarData};

use sunda_ir::{Cause, Cfg, Function, Layout, MathFn, Op, Value};
use sunda_kernel::{Dump, Grid, Job, Memory, Tables, image_layout};
use sunda_opt::Items;
use sunda_reason::Reason;

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// That of the objects as the device sees them.
    pub layout: &'a Layout,
    pub memory: Memory,
    /// The stores at which two elements may meet.
    pub unproven: &'a [Value],
    /// See [`Grid::least_width`].
    pub least_width: Option<u32>,
}

/// Runs the passes, and then [`from_lowered`].
pub fn compile(job: Job, dump: Dump) -> Result<(Program, Tables), Reason> {
    let options = sunda_opt::Options::of(&job);
    let Job { mut func, layout, capabilities, .. } = job;
    let is_copy = capabilities.memory == Memory::Own;
    let layout = if is_copy { image_layout(&layout) } else { layout };
    let observe: sunda_opt::Observer = &mut |pass, func| dump.show(pass, func);
    let items = sunda_opt::optimize_for_items(&mut func, &layout, options, is_copy, observe);
    let Items { unproven, least_width, races } = items.map_err(Reason::compiler_fault)?.ok_or(Reason::GpuLoop)?;
    let plan = Plan { layout: &layout, memory: capabilities.memory, unproven: &unproven, least_width };
    let (program, tables) = from_lowered(&func, plan, dump)?;
    Ok((program, Tables { races, ..tables }))
}

/// What it gives has passed the checker.
pub fn from_lowered(func: &Function, plan: Plan, dump: Dump) -> Result<(Program, Tables), Reason> {
    refuse_routines(func)?;
    let stored = insts(func).filter_map(|op| match op {
        Op::Write(access) if op.is_visible() => Some(access.stamp),
        _ => None,
    });
    let is_loop = insts(func).any(|op| op.guard().is_some_and(|guard| guard.cause == Cause::Pause));
    let (reach, windowed) = reach::find(func, plan.memory == Memory::Own && !is_loop);
    let grid = Grid {
        reach,
        is_loop,
        may_conflict: !plan.unproven.is_empty(),
        least_width: plan.least_width,
        has_tile: false,
        grain_shift: stored.map(|stamp| stamp.size_in_bytes().ilog2()).min().unwrap_or(3),
        private_bytes: 0,
    };
    let (program, tables) = lower::lower(func, plan, grid, windowed).map_err(Reason::compiler_fault)?;
    dump.show("item code", &program);
    check::check(&program, &tables).map_err(Reason::compiler_fault)?;
    Ok((program, tables))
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
