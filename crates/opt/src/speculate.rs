//! Loads from an element's own row at the start of each iteration, where the program does so only behind a branch, as
//! in `if (x[k] > 0) sum += x[k] * y[k]`. The branch can then become a [selection](crate::select), and the loop can
//! take [several steps](crate::steps) at a time. Takes the Java stage, with a lane for each element.
//!
//! That is safe if the guards which refine the load's operands lie in front of the loop, since they then hold for all
//! its iterations. The loop may neither store to that kind of array nor synchronize.

use crate::numbering::stored_in;
use sunda_analysis::{Motions, Nest};
use sunda_ir::{Function, JavaType, Loop, Op, Place, Value};

/// The most instructions of a loop, since only a small one can lose its branches.
const MAX_SIZE: usize = 64;

/// Says whether there were any.
pub(crate) fn load_early(func: &mut Function) -> bool {
    let nest = Nest::new(func);
    let motions = Motions::along(func, &nest, nest.elements);
    let mut has_moved = false;
    for id in nest.innermost_loops() {
        let early = movable(func, &nest, id);
        if !early.iter().any(|&inst| motions.is_gather(func, inst)) {
            continue;
        }
        let header = nest[id].header;
        for &block in nest[id].blocks.iter().filter(|&&block| block != header) {
            func[block].insts.retain(|inst| !early.contains(inst));
        }
        let late = Vec::from_iter(early.into_iter().filter(|&inst| nest.homes[inst] != Some(header)));
        has_moved |= !late.is_empty();
        func[header].insts.extend(late);
    }
    has_moved
}

/// In order, the loads of numbers that could be done in the loop's header, and what they need.
fn movable(func: &Function, nest: &Nest, id: Loop) -> Vec<Value> {
    let blocks = &nest[id].blocks;
    let insts = || func.insts_in(blocks);
    if insts().count() > MAX_SIZE || insts().any(|inst| func[inst].op.synchronizes()) {
        return Vec::new();
    }
    let stored = stored_in(func, blocks);
    let is_row_load = |inst: Value| match func[inst].op {
        Op::Load(place @ Place::Element(ty)) => {
            let is_checked = nest.is_invariant(id, func[inst].args[0]) && func[func[inst].args[1]].op == Op::Refine;
            is_checked && ty != JavaType::Object && !stored.contains(&place.alias())
        }
        _ => false,
    };
    let is_in_header = |value: Value| nest.is_invariant(id, value) || nest.homes[value] == Some(nest[id].header);
    let mut possible: Vec<Value> = Vec::new();
    for inst in insts().filter(|&inst| is_row_load(inst) || func[inst].op == Op::Refine || func.is_cheap(inst)) {
        if func[inst].args.iter().all(|&arg| is_in_header(arg) || possible.contains(&arg)) {
            possible.push(inst);
        }
    }
    let mut needed: Vec<Value> = Vec::new();
    for &inst in possible.iter().rev() {
        if is_row_load(inst) || needed.iter().any(|&user| func[user].args.contains(&inst)) {
            needed.push(inst);
        }
    }
    needed.reverse();
    needed
}
