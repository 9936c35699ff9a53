//! The steps that a VM's own routine takes for a function of `Math`. Lanes that take the same steps get the same bits.

use crate::{Kind, Lookup, MathFn, Op, eval};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub function: MathFn,
    /// The most usual one comes first. Operands that take none must go to the routine itself.
    pub paths: Vec<Path>,
    /// What [`Op::Lookup`] reads.
    pub table: Vec<u8>,
}

/// One way through the routine's branches. All numbers are positions of steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path {
    pub steps: Vec<Step>,
    /// Whether the routine goes this way.
    pub is_taken: usize,
    pub result: usize,
}

/// A constant, an operand of the function, or arithmetic on earlier steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    pub op: Op,
    pub kind: Kind,
    pub args: SmallVec<[usize; 3]>,
}

impl Trace {
    /// `None` if the operands take none of the paths.
    pub fn evaluate(&self, operands: [f64; 2]) -> Option<f64> {
        self.paths.iter().find_map(|path| {
            let values = path.values(operands, |lookup, offset| {
                let first = lookup.start as usize + offset as usize + 8 * usize::from(lookup.is_second);
                Some(u64::from_le_bytes(*self.table.get(first..)?.first_chunk()?))
            })?;
            (values[path.is_taken] != 0).then(|| f64::from_bits(values[path.result]))
        })
    }
}

impl Path {
    /// The bits of each step. `look_up` gets an offset, and gives `None` if there is nothing there.
    pub fn values(&self, operands: [f64; 2], mut look_up: impl FnMut(Lookup, u64) -> Option<u64>) -> Option<Vec<u64>> {
        let mut values = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let args: SmallVec<[u64; 3]> = step.args.iter().map(|&arg| values[arg]).collect();
            values.push(match step.op {
                Op::Const(bits) => bits,
                Op::Arg(nth) => operands[nth as usize].to_bits(),
                Op::Lookup(lookup) => look_up(lookup, args[0])?,
                op => eval::evaluate(op, self.steps[*step.args.last()?].kind, &args)?,
            });
        }
        Some(values)
    }
}
