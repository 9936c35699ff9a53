//! Finds the kernels that a runtime must not run in lanes if it has failed the probe of joins, as Intel's for processors does.
//!
//! The fault: items part at a branch, one way has a loop, and each way gives a variable a value that is the same for all its items.
//! Where the ways meet, all items then get one of those values. The runtime's optimizer makes such shapes itself, from a loop
//! with a condition that does not change in it. So only shapes that cannot lead there are taken to be safe.

use std::collections::HashSet;
use sunda_ir::Kind;
use sunda_items::{End, Label, Program, Stmt, Var};

/// Whether items may take different ways round a loop, and meet again.
pub(super) fn may_meet_behind_loop(program: &Program) -> bool {
    let (labels, varying) = (program.reverse_postorder(), varying(program));
    let successors = |label: Label| program.blocks[label].end.successors();
    let in_loops: HashSet<Label> =
        labels.iter().copied().filter(|&label| reached(program, successors(label)).contains(&label)).collect();
    let parts_and_meets = |label: Label| match program.blocks[label].end {
        // A loop of one block, which items leave at different times, has no way round it.
        End::Branch { condition, targets, .. } if varying.contains(&condition) && !targets.contains(&label) => {
            let [one, other] = targets.map(|target| reached(program, &[target]));
            let behind_loops = |way: &HashSet<Label>| reached(program, &Vec::from_iter(way & &in_loops));
            !behind_loops(&one).is_disjoint(&other) || !behind_loops(&other).is_disjoint(&one)
        }
        _ => false,
    };
    let has_old_condition = |&label: &Label| {
        let block = &program.blocks[label];
        let is_fresh = |var| block.stmts.iter().any(|stmt| matches!(stmt, Stmt::Compute(result, ..) if *result == var));
        let tested = if let End::Branch { condition, .. } = block.end { Some(condition) } else { None };
        let mut used = block.stmts.iter().flat_map(Stmt::vars).chain(tested);
        used.any(|var| program.vars[var].kind == Kind::Bool && varying.contains(&var) && !is_fresh(var))
    };
    labels.iter().copied().any(parts_and_meets) || in_loops.iter().any(has_old_condition)
}

fn reached(program: &Program, starts: &[Label]) -> HashSet<Label> {
    let (mut reached, mut open) = (HashSet::new(), starts.to_vec());
    while let Some(label) = open.pop() {
        if reached.insert(label) {
            open.extend(program.blocks[label].end.successors());
        }
    }
    reached
}

/// The variables that may differ between items. Those that do so only by the way taken are left out where that way is unsafe
/// itself, or leads to no loop.
fn varying(program: &Program) -> HashSet<Var> {
    let mut varying = HashSet::new();
    loop {
        let known = varying.len();
        for (label, block) in &program.blocks {
            let is_left_unevenly = matches!(block.end, End::Branch { condition, targets, .. }
                if targets.contains(&label) && varying.contains(&condition));
            for stmt in &block.stmts {
                let is_source = matches!(stmt, Stmt::Item(_) | Stmt::Atomic { .. });
                if is_left_unevenly || is_source || stmt.vars().iter().any(|var| varying.contains(var)) {
                    varying.extend(stmt.assigned());
                }
            }
        }
        if varying.len() == known {
            return varying;
        }
    }
}
