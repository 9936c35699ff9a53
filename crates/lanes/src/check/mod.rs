//! The checker of oop maps. It runs on every kernel, and a kernel that fails it is not used.
//!
//! A wrong oop map shows only when a collection happens to move an object at that very point, so tests by running are
//! weak here. The checker instead proves, for all paths of one kernel:
//!
//! 1. A reference that is used after a pause has been saved in the pause's frame, marked in its row of the oop map,
//!    and loaded from there again. No argument that is a reference is read after a pause.
//! 2. No value that is derived from a reference is used after a pause, or put where it could outlast one.
//! 3. Nothing but a valid reference is marked, or put among the references in scratch memory.
//! 4. Lanes that give up save a frame, and that frame fits the oop map and the debug information at their pc offset.
//!
//! It shares no code with what builds the tables. That works backwards from uses, by liveness. The checker runs the
//! program forwards on symbols, as regalloc2's does, and reads the encoded tables as the runtime will. It does not go
//! by the kinds of variables alone, so it does not lean on the verifier's rules for those either.

mod contents;
mod frames;
mod pauses;

use crate::Program;
use contents::Contents;
use sunda_deopt::{Location, Mismatch, TableChecker};
use sunda_kernel::Tables;

/// Variables and statements are as the text form has them.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckError {
    #[error(transparent)]
    Tables(#[from] Mismatch),
    #[error("the code and the tables have frames of different shapes")]
    Shape,
    #[error("`{stmt}` uses {var}, and the heap may have moved since that was loaded")]
    Stale { var: String, stmt: String },
    #[error("`{0}` reads a reference among the arguments, which a pause does not update")]
    LateArgument(String),
    #[error("`{0}` puts an address where the collector does not update it, or something else where it does")]
    Escapes(String),
    #[error("at pc {0}, {1} is stored twice, or the runtime does not read it")]
    Misplaced(i32, Location),
    #[error("lanes that give up at pc {0} may save no frame")]
    NoFrame(i32),
    #[error("`{0}` saves frames for lanes that have not given up")]
    NoGuard(String),
}

/// Every variable and block that the program names must exist.
pub fn check(program: &Program, tables: &Tables) -> Result<(), CheckError> {
    let mut checker = TableChecker::new(&tables.oop_map, &tables.debug_info)?;
    if checker.shape() != program.frame || tables.lanes != program.lanes {
        return Err(CheckError::Shape);
    }
    let contents = Contents::of(program);
    pauses::check_uses(program, &contents)?;
    frames::check(program, &contents, tables.element_slots, &mut checker)?;
    Ok(checker.finish()?)
}
