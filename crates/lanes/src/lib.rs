//! The whole-function vectorizer: from a lowered function for one element to [lane code](Program) for many.
//!
//! It follows Karrenberg and Hack, *Whole-Function Vectorization* (2011), and Moll and Hack, *Partial Control-Flow
//! Linearization* (2018). It knows no instruction set and no code generator.
#![forbid(unsafe_code)]

mod code;
mod linearize;
mod order;
mod pauses;
mod shapes;

pub use code::{Across, Address, End, Label, Outcome, PIECE_BYTES, Pause, Piece, Program, Run, Stmt, Var, VarData};

use sunda_ir::{Function, LoadCheck};
use sunda_kernel::{TableBuilder, Tables};

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub lanes: u32,
    /// Whether each lane takes an element. If not, lanes take the iterations of the loops that are marked for it.
    pub across_elements: bool,
    /// Whether an element that has had no effect can be run again.
    pub can_replay: bool,
    pub load_check: LoadCheck,
}

pub fn vectorize(func: &Function, plan: Plan) -> Result<(Program, Tables), sunda_deopt::Error> {
    let graph = order::Graph::new(func, plan.across_elements);
    let shapes = shapes::Shapes::new(&graph);
    let mut tables = TableBuilder::default();
    let mut program = linearize::linearize(&graph, &shapes, plan, &mut tables)?;
    pauses::save_references(&mut program, &mut tables)?;
    (program.frame, program.across_elements) = (tables.shape(), plan.across_elements);
    Ok((program, tables.finish(plan.lanes, plan.across_elements, func)?))
}
