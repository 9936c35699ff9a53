//! The compilers that end in LLVM: lane code becomes an object file for the processor, and item code becomes PTX. Both
//! go through LLVM's IR as text. Only the compiler process links this crate.
#![forbid(unsafe_code)]

mod arithmetic;
mod emit;
mod lanes;
mod machine;
mod memory;
mod pause;
mod ptx;
mod text;

use sunda_kernel::{Compiled, Dump, Failure, Isa, Job, Reply};
use sunda_lanes::Plan;
use sunda_opt::Axis;

pub fn compile_for_cpu(job: Job, dump: Dump) -> Reply {
    let (options, Job { mut func, layout, resumes, tuning, .. }) = (sunda_opt::Options::of(&job), job);
    let host = Isa::of_host().ok_or(Failure::fault("the processor lacks AVX2"))?;
    let isa = tuning.isa.unwrap_or(host).min(host);
    let axis = sunda_opt::optimize(&mut func, &layout, options, &mut |pass, func| dump.show(pass, func))
        .map_err(Failure::fault)?;

    let lanes = tuning.lanes.unwrap_or(if isa == Isa::Avx512 { 16 } else { 8 });
    let plan =
        Plan { lanes, across_elements: axis == Axis::Elements, can_replay: !resumes, load_check: layout.load_check };
    let (program, tables) = sunda_lanes::vectorize(&func, plan).map_err(Failure::fault)?;
    let object = machine::object_file(&emit::module(&program, &layout), isa, dump).map_err(Failure::Fault)?;
    Ok(Compiled { object, tables })
}

pub fn compile_for_cuda(job: Job, dump: Dump) -> Reply {
    let (program, tables) = sunda_items::compile(job, &mut |pass, func| dump.show(pass, func))?;
    Ok(Compiled { object: machine::ptx(&ptx::module(&program), dump).map_err(Failure::Fault)?, tables })
}
