//! Definition before use, on every path.
//!
//! From each use that its own block has not assigned, a search goes back through the blocks that do not assign the
//! variable either. If it gets to the entry, some path lacks a definition. All uses of a variable share one search, so
//! the work is the size of the live ranges.

use super::{Rule, VerifyError};
use crate::text::InText;
use crate::{Label, Program, Var};
use cranelift_entity::SecondaryMap;

pub(super) fn check(program: &Program) -> Result<(), VerifyError> {
    let mut preds = SecondaryMap::<Label, Vec<Label>>::new();
    let mut assigned_in = SecondaryMap::<Var, Vec<Label>>::new();
    let mut needed_in = SecondaryMap::<Var, Vec<Label>>::new();
    for label in program.reverse_postorder() {
        let block = &program.blocks[label];
        for &next in block.end.successors() {
            preds[next].push(label);
        }
        let steps = block.stmts.iter().map(|stmt| (stmt.operands(), stmt.assigned()));
        for (operands, results) in steps.chain([(Vec::from_iter(block.end.condition()), &[][..])]) {
            for var in operands {
                if program.vars[var].constant.is_none() && assigned_in[var].last() != Some(&label) {
                    needed_in[var].push(label);
                }
            }
            for &var in results {
                assigned_in[var].push(label);
            }
        }
    }

    // The last variable whose search need not enter the block from its end.
    let mut is_done = SecondaryMap::<Label, Option<Var>>::new();
    for (var, users) in needed_in.iter() {
        for &label in &assigned_in[var] {
            is_done[label] = Some(var);
        }
        for &user in users {
            let mut work = vec![user];
            while let Some(label) = work.pop() {
                if label == Program::ENTRY {
                    let culprit = format!("the use of {}", InText(program, var));
                    return Err(VerifyError { rule: Rule::Definitions, block: user, culprit });
                }
                work.extend(preds[label].iter().filter(|&&pred| is_done[pred].replace(var) != Some(var)));
            }
        }
    }
    Ok(())
}
