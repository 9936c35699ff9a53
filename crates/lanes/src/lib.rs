//! The whole-function vectorizer: from a lowered function for one element to [lane code](Program) for many.
//!
//! It follows Karrenberg and Hack, *Whole-Function Vectorization* (2011), and Moll and Hack, *Partial Control-Flow
//! Linearization* (2018). It knows no instruction set and no code generator. `docs/lanes.md` is the introduction.
#![forbid(unsafe_code)]

pub mod check;
mod code;
mod linearize;
mod order;
mod pauses;
mod shapes;
pub mod text;
pub mod verify;
mod whole_vectors;

pub use code::{
    Across, Address, BasicBlock, End, Label, Outcome, PIECE_BYTES, Pattern, Pause, Piece, Prefetch, Program, Stmt, Var,
    VarData,
};

use sunda_ir::{Function, LoadCheck};
use sunda_kernel::{Dump, Tables};

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub lanes: u32,
    /// Whether each lane takes an element. If not, lanes take the iterations of the loops that are marked for it.
    pub across_elements: bool,
    /// Whether an element that has had no effect can be run again.
    pub can_replay: bool,
    pub load_check: LoadCheck,
    /// An innermost lane loop of at most so many statements gets a copy that needs no mask.
    pub most_copied: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Tables(#[from] sunda_deopt::Error),
    #[error("the lane code is wrong: {0}")]
    Verify(#[from] verify::VerifyError),
    #[error("the lane code and its oop map do not agree: {0}")]
    Check(#[from] check::CheckError),
}

/// What it gives has passed the verifier and the checker.
pub fn vectorize(func: &Function, plan: Plan, dump: Dump) -> Result<(Program, Tables), Error> {
    let graph = order::Graph::new(func, plan.across_elements);
    let shapes = shapes::Shapes::new(&graph);
    let (mut program, mut tables, lane_loops) = linearize::linearize(&graph, &shapes, plan)?;
    program.least_not_copied = whole_vectors::copy_loops(&mut program, &lane_loops, plan.most_copied);
    pauses::save_references(&mut program, &mut tables)?;
    program.frame = tables.shape();
    let tables = tables.finish(plan.lanes, plan.across_elements, func)?;
    dump.show("lane code", &program);
    verify::verify(&program)?;
    check::check(&program, &tables)?;
    Ok((program, tables))
}
