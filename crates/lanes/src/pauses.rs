//! Gives each pause the references that are live across it, and its row of the oop map.
//!
//! The collector may move every object during a pause. A reference that is used afterwards must therefore be in the
//! pause's frame, and whatever the oop map marks there must be an object or null.
//!
//! Liveness is that of the lane code and not that of the IR. A lane that is off may be waiting in a later block, with
//! references that the IR calls dead at this point. In lane code they are live, since that block is still to run.
//!
//! Every lane of a live reference is valid or null, whether it is on or off. It was cleared, read under a mask, or
//! copied from such a value, and every pause since then has updated it. No address is computed from a reference outside
//! the statement that uses it, so nothing else needs an update. [`crate::check`] proves this for each kernel.

use crate::{Label, Program, Stmt, Var};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;
use sunda_deopt::{Error, FrameShape};
use sunda_guards::TableBuilder;
use sunda_ir::Kind;

type Live = BTreeSet<Var>;

pub(crate) fn save_references(program: &mut Program, tables: &mut TableBuilder) -> Result<(), Error> {
    let live_in = liveness(program);
    for label in program.blocks.keys() {
        let mut live = live_out(program, &live_in, label);
        let mut stmts = std::mem::take(&mut program.blocks[label].stmts);
        for stmt in stmts.iter_mut().rev() {
            remove_results(stmt, &mut live);
            if let Some(pause) = stmt.pause_mut() {
                let mut shape = FrameShape::default();
                for &var in &live {
                    pause.references.push((var, shape.allocate_slots(program.slots_of(var))?));
                }
                pause.pc = tables.add_pause(shape.slots);
            }
            add_operands(program, stmt, &mut live);
        }
        program.blocks[label].stmts = stmts;
    }
    Ok(())
}

/// The references that are live at the start of each block.
fn liveness(program: &Program) -> SecondaryMap<Label, Live> {
    let mut live_in = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (label, block) in program.blocks.iter().rev() {
            let mut live = live_out(program, &live_in, label);
            for stmt in block.stmts.iter().rev() {
                remove_results(stmt, &mut live);
                add_operands(program, stmt, &mut live);
            }
            changed |= live != live_in[label];
            live_in[label] = live;
        }
    }
    live_in
}

fn live_out(program: &Program, live_in: &SecondaryMap<Label, Live>, label: Label) -> Live {
    program.blocks[label].end.successors().iter().flat_map(|&next| &live_in[next]).copied().collect()
}

fn remove_results(stmt: &Stmt, live: &mut Live) {
    for var in stmt.assigned() {
        live.remove(var);
    }
}

fn add_operands(program: &Program, stmt: &Stmt, live: &mut Live) {
    let may_move = |&var: &Var| program.vars[var].kind == Kind::Ref && program.vars[var].constant.is_none();
    live.extend(stmt.operands().into_iter().filter(may_move));
}
