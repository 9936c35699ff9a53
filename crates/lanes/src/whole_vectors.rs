//! Gives an innermost lane loop a copy for the vectors in which all lanes have an iteration.
//!
//! The copy's mask is a constant, so the code generator drops it from loads, stores and totals. The loop itself is left
//! with the last vector. Lane code is not in SSA form, so both use the same variables.

use crate::{BasicBlock, End, Label, Program, Stmt, Var, VarData};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{Condition, Kind, Op};

/// An innermost loop whose iterations the lanes take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneLoop {
    pub header: Label,
    /// The block that jumps back.
    pub latch: Label,
    /// The iterations that are left.
    pub remaining: Var,
    /// The header assigns it the iterations of this vector.
    pub count: Var,
}

/// Copies each loop of at most so many statements. Gives the size of the smallest that is larger.
pub(crate) fn copy_loops(program: &mut Program, loops: &[LaneLoop], most: usize) -> Option<usize> {
    let mut least_left = None;
    for lane_loop in loops {
        let blocks = blocks_of(program, lane_loop);
        let size = blocks.iter().map(|&label| program.blocks[label].stmts.len()).sum();
        if size <= most {
            copy_loop(program, lane_loop, &blocks);
        } else {
            least_left = Some(least_left.map_or(size, |least: usize| least.min(size)));
        }
    }
    least_left
}

/// In the program's order.
fn blocks_of(program: &Program, lane_loop: &LaneLoop) -> Vec<Label> {
    let mut preds = SecondaryMap::<Label, Vec<Label>>::new();
    for (label, block) in &program.blocks {
        block.end.successors().iter().for_each(|&next| preds[next].push(label));
    }
    let mut inside = FxHashSet::from_iter([lane_loop.header]);
    let mut work = vec![lane_loop.latch];
    while let Some(label) = work.pop() {
        if inside.insert(label) {
            work.extend(&preds[label]);
        }
    }
    program.blocks.keys().filter(|label| inside.contains(label)).collect()
}

/// The header's label goes to a new block that chooses between the two, and to which only the copy jumps back.
fn copy_loop(program: &mut Program, &LaneLoop { header, latch, remaining, count }: &LaneLoop, blocks: &[Label]) {
    let copies: FxHashMap<Label, Label> =
        blocks.iter().map(|&label| (label, program.blocks.push(program.blocks[label].clone()))).collect();
    for &copy in copies.values().filter(|&&copy| copy != copies[&latch]) {
        let targets = match &mut program.blocks[copy].end {
            End::Jump(target) => std::slice::from_mut(target),
            End::Branch { targets, .. } => targets,
            End::Return => &mut [],
        };
        targets.iter_mut().for_each(|target| *target = copies.get(target).copied().unwrap_or(*target));
    }
    let all = program.vars.push(VarData { kind: Kind::I64, varying: false, constant: Some(program.lanes.into()) });
    let is_count = |stmt: &&mut Stmt| matches!(stmt, Stmt::Compute(result, ..) if *result == count);
    let counting = program.blocks[copies[&header]].stmts.iter_mut().find(is_count);
    *counting.expect("the header counts the lanes") = Stmt::Copy(count, all);

    let is_partial = program.vars.push(VarData { kind: Kind::Bool, varying: false, constant: None });
    let partial = program.blocks.push(program.blocks[header].clone());
    program.blocks[latch].end = End::Jump(partial);
    program.blocks[header] = BasicBlock {
        stmts: vec![Stmt::Compute(is_partial, Op::Compare(Condition::Lt), vec![remaining, all])],
        end: End::Branch { condition: is_partial, targets: [partial, copies[&header]], rare: None },
    };
}
