//! Follows the machine code of a JVM's routine for a function of `Math`, and writes down its steps as a [`Trace`].
//!
//! HotSpot promises no particular bits for `exp`, `log` or `pow`, and each of its routines is mostly a straight run of
//! arithmetic with a table. So the surest way to its bits is to do in lanes just what it does. Nothing of any routine
//! is known here. Each is read from the JVM that runs.
//!
//! 1. For a few [typical operands](operands), a [model of the processor](machine) runs the routine, and records each step
//!    in a [graph]. Each branch becomes a condition of that path.
//! 2. Many more operands show which part of each [table](tables) is used. That part is copied.
//! 3. The trace must give the routine's own bits for all of those.
#![forbid(unsafe_code)]

mod graph;
mod machine;
mod memory;
mod operands;
mod tables;
#[cfg(test)]
mod tests;

use memory::Memory;
use std::io;
use sunda_ir::{MathFn, Trace};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("none of its paths is asked for")]
    Unwanted,
    #[error("its memory cannot be read: {0}")]
    Memory(#[from] io::Error),
    #[error("it has an instruction that is not understood, at {0:#x}")]
    Instruction(u64),
    #[error("it uses a register or a part of the stack that it has not set")]
    Unset,
    #[error("it is too long, or its tables are too large")]
    Size,
    #[error("its trace gives another result for {0:?}")]
    Differs([f64; 2]),
}

/// Fills the bytes from an address.
pub type Read<'a> = &'a dyn Fn(u64, &mut [u8]) -> io::Result<()>;

/// The routine is x86-64 code at the address, and follows the C convention. `call` runs it.
pub fn trace(function: MathFn, address: u64, read: Read, call: &dyn Fn(f64, f64) -> f64) -> Result<Trace, Error> {
    let typical = operands::typical(function);
    if typical.is_empty() {
        return Err(Error::Unwanted);
    }
    let mut memory = Memory::new(read);
    let mut runs = Vec::new();
    for &operands in typical {
        let run = machine::run(function, address, operands, &mut memory)?;
        if !runs.contains(&run) {
            runs.push(run);
        }
    }
    let samples = operands::samples(function);
    let trace = tables::copy(function, &runs, &samples, &mut memory)?;
    let differs =
        |&[x, y]: &[f64; 2]| trace.evaluate([x, y]).is_some_and(|ours| ours.to_bits() != call(x, y).to_bits());
    match samples.into_iter().find(differs) {
        Some(operands) => Err(Error::Differs(operands)),
        None => Ok(trace),
    }
}
