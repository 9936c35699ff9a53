//! The compiler for the processor: it optimizes a kernel, vectorizes it, writes LLVM's IR as text and has LLVM make an
//! object file of that. Only the compiler process links this crate.
#![forbid(unsafe_code)]

mod arithmetic;
mod emit;
mod lanes;
mod machine;
mod memory;
mod pause;
mod text;

use sunda_ir::Function;
use sunda_kernel::{Compiled, Isa, Job};
use sunda_lanes::Plan;
use sunda_opt::Axis;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the processor lacks AVX2")]
    NoIsa,
    #[error(transparent)]
    Optimizer(#[from] sunda_opt::Error),
    #[error(transparent)]
    Tables(#[from] sunda_deopt::Error),
    #[error("LLVM says: {0}")]
    Llvm(String),
}

/// Gets the name and the text of a kernel's form after each step.
pub type Dump<'a> = Option<&'a dyn Fn(&str, &str)>;

pub fn compile(job: Job, dump: Dump) -> Result<Compiled, Error> {
    let Job { mut func, layout, resumes, tuning } = job;
    let host = Isa::of_host().ok_or(Error::NoIsa)?;
    let isa = tuning.isa.unwrap_or(host).min(host);
    let options = sunda_opt::Options { may_alias: tuning.may_alias, force_deopt: tuning.force_deopt, resumes };
    let mut observe = |pass, func: &Function| dump.map_or((), |dump| dump(pass, &func.to_string()));
    observe("front end", &func);
    let across_elements = sunda_opt::optimize(&mut func, &layout, options, &mut observe)? == Axis::Elements;

    let lanes = tuning.lanes.unwrap_or(if isa == Isa::Avx512 { 16 } else { 8 });
    let plan = Plan { lanes, across_elements, can_replay: !resumes, load_check: layout.load_check };
    let (program, tables) = sunda_lanes::vectorize(&func, plan)?;
    let object = machine::object_file(&emit::module(&program, &layout), isa, dump).map_err(Error::Llvm)?;
    Ok(Compiled { object, tables })
}
