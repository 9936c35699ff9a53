//! Gives each pause the references that are live across it.
//!
//! Liveness is that of the lane code, so it covers lanes that are off. Every lane of a live reference is valid or
//! null: it was cleared, read under a mask, or copied from such a value, and every pause since then has updated it.

use crate::{Label, Program, Stmt, Var, VarData};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::collections::BTreeSet;
use sunda_deopt::{Error, FrameShape};
use sunda_ir::Kind;
use sunda_kernel::TableBuilder;

type Live = BTreeSet<Var>;

pub(crate) fn save_references(program: &mut Program, tables: &mut TableBuilder) -> Result<(), Error> {
    let Program { runs, vars, lanes, .. } = program;
    let mut live_in = SecondaryMap::<Label, Live>::new();
    let live_out = |live_in: &SecondaryMap<Label, Live>, next: &[Label]| -> Live {
        next.iter().flat_map(|&next| &live_in[next]).copied().collect()
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (label, run) in runs.iter().rev() {
            let mut live = live_out(&live_in, run.end.successors());
            run.stmts.iter().rev().for_each(|stmt| step_back(vars, stmt, &mut live));
            changed |= live != live_in[label];
            live_in[label] = live;
        }
    }
    for run in runs.values_mut() {
        let mut live = live_out(&live_in, run.end.successors());
        for stmt in run.stmts.iter_mut().rev() {
            stmt.assigned().iter().for_each(|var| _ = live.remove(var));
            if let Some(pause) = stmt.pause_mut() {
                let mut shape = FrameShape::default();
                for &var in &live {
                    pause.references.push((var, shape.allocate_slots(if vars[var].wide { *lanes as u16 } else { 1 })?));
                }
                pause.pc = tables.add_pause(shape.slots);
            }
            step_back(vars, stmt, &mut live);
        }
    }
    Ok(())
}

fn step_back(vars: &PrimaryMap<Var, VarData>, stmt: &Stmt, live: &mut Live) {
    stmt.assigned().iter().for_each(|var| _ = live.remove(var));
    live.extend(stmt.operands().into_iter().filter(|&var| vars[var].kind == Kind::Ref && vars[var].constant.is_none()));
}
