//! The compilers that end in LLVM: lane code becomes an object file for the processor, and item code becomes PTX. Both
//! go through LLVM's IR as text. Only the compiler process links this crate.
#![forbid(unsafe_code)]

mod arithmetic;
mod emit;
mod lanes;
mod machine;
mod memory;
mod pause;
mod prefetch;
mod ptx;
mod rows;
mod text;

use sunda_kernel::{Compiled, Dump, Failure, Isa, Job, MAX_LANES, Reply, Style, Tables};
use sunda_lanes::Plan;
use sunda_opt::{Axis, Placement};

/// Lanes compare themselves with each other in some kernels, so elements get no more.
const MAX_ELEMENT_LANES: u32 = 32;
/// A kernel of more statements has enough to do while it waits for a result, and too few registers for more lanes.
const MAX_SIZE_TO_WIDEN: usize = 4000;

pub fn compile_for_cpu(job: Job, dump: Dump) -> Reply {
    let (options, Job { mut func, layout, resumes, tuning, .. }) = (sunda_opt::Options::of(&job), job);
    let isa = match tuning.isa {
        Some(Isa::Neon) => Isa::Neon,
        most => Isa::of_host().map_err(Failure::fault)?.min(most.unwrap_or(Isa::Avx512)),
    };
    let observe: sunda_opt::Observer = &mut |pass, func| dump.show(pass, func);
    let Placement { axis, can_turn, can_refill, is_waiting, races, conflict } =
        sunda_opt::optimize(&mut func, &layout, options, observe).map_err(Failure::fault)?;

    let (style, across_elements) = (tuning.style, axis == Axis::Elements);
    let most = if across_elements { MAX_ELEMENT_LANES } else { MAX_LANES as u32 };
    let lanes = tuning.lanes.unwrap_or(isa.ints() << (i8::from(is_waiting) + style.doublings).max(0)).min(most);
    let refills =
        style.refills && can_refill && sunda_opt::refill(&mut func, lanes, observe).map_err(Failure::fault)?;
    let plan = Plan { lanes, across_elements, can_replay: !resumes, load_check: layout.load_check };
    let (program, tables) = sunda_lanes::vectorize(&func, plan).map_err(Failure::fault)?;
    let object = machine::object_file(&emit::module(&program, &layout, isa), isa, dump).map_err(Failure::Fault)?;

    let size: usize = program.runs.values().map(|run| run.stmts.len()).sum();
    let can_widen = tuning.lanes.is_none() && lanes < most && size <= MAX_SIZE_TO_WIDEN;
    let rivals = [
        (can_turn, Style { is_turned: !style.is_turned, ..style }),
        (can_refill, Style { refills: !style.refills, ..style }),
        (can_widen, Style { doublings: style.doublings + 1, ..style }),
        (tuning.lanes.is_none() && lanes > isa.ints(), Style { doublings: style.doublings - 1, ..style }),
    ];
    let rivals = rivals.into_iter().filter_map(|(differs, rival)| differs.then_some(rival)).collect();
    Ok(Compiled { object, tables: Tables { refills, rivals, races, conflict, ..tables } })
}

pub fn compile_for_cuda(job: Job, dump: Dump) -> Reply {
    let (program, tables) = sunda_items::compile(job, &mut |pass, func| dump.show(pass, func))?;
    Ok(Compiled { object: machine::ptx(&ptx::module(&program), dump).map_err(Failure::Fault)?, tables })
}
