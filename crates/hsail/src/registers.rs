//! Linear scan, as in Poletto and Sarkar, *Linear Scan Register Allocation* (1999), over `$c`, `$s` and `$d`. When a
//! class is full, the variable that lives longest goes to a stack slot.

use cranelift_entity::SecondaryMap;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use sunda_ir::Kind;
use sunda_items::{End, Label, Program, Var};

/// The first registers of each class are the emitter's own.
pub const RESERVED: u32 = 6;
/// `$c`, `$s` and `$d`. The last two fill the 128 words that a work-item can have at full occupancy.
const REGISTERS: [u32; 3] = [16, 48, 40];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Register(u32),
    /// Of 8 bytes.
    Slot(u32),
}

pub struct Allocation {
    /// The blocks that can be reached, in reverse post-order.
    pub order: Vec<Label>,
    pub homes: SecondaryMap<Var, Option<Home>>,
    pub slots: u32,
}

/// An index into [`REGISTERS`].
pub fn class(kind: Kind) -> usize {
    kind.bits() as usize / 32
}

pub fn allocate(program: &Program) -> Allocation {
    let mut result = Allocation { order: program.reverse_postorder(), homes: SecondaryMap::new(), slots: 0 };
    let mut free = REGISTERS.map(|count| BinaryHeap::from_iter((RESERVED..count).map(Reverse)));
    let mut active: [BTreeSet<(usize, Var, u32)>; 3] = Default::default();
    for (start, end, var) in intervals(program, &result.order) {
        let class = class(program.vars[var].kind);
        let free = &mut free[class];
        let active = &mut active[class];
        while active.first().is_some_and(|first| first.0 < start) {
            free.extend(active.pop_first().map(|(.., register)| Reverse(register)));
        }
        let mut spilled = free.is_empty().then_some(var);
        if spilled.is_some() && active.last().is_some_and(|last| last.0 > end) {
            spilled = active.pop_last().inspect(|&(.., register)| free.push(Reverse(register))).map(|last| last.1);
        }
        if let Some(Reverse(register)) = free.pop() {
            result.homes[var] = Some(Home::Register(register));
            active.insert((end, var, register));
        }
        if let Some(spilled) = spilled {
            result.homes[spilled] = Some(Home::Slot(result.slots));
            result.slots += 1;
        }
    }
    result
}

/// The first and last position at which each variable is live, by their starts.
fn intervals(program: &Program, order: &[Label]) -> Vec<(usize, usize, Var)> {
    let mut live_in = SecondaryMap::<Label, BTreeSet<Var>>::new();
    let mut spans = SecondaryMap::<Var, Option<(usize, usize)>>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut position = order.iter().map(|&label| program.blocks[label].stmts.len() + 1).sum::<usize>();
        for &label in order.iter().rev() {
            let block = &program.blocks[label];
            let mut touch = |var: Var, at: usize| {
                spans[var] = Some(spans[var].map_or((at, at), |(lo, hi)| (lo.min(at), hi.max(at))))
            };
            let mut live: BTreeSet<Var> =
                block.end.successors().iter().flat_map(|&next| &live_in[next]).copied().collect();
            if let End::Branch { condition, .. } = block.end {
                live.insert(condition);
            }
            position -= 1;
            live.iter().for_each(|&var| touch(var, position));
            for stmt in block.stmts.iter().rev() {
                let mut vars = stmt.vars();
                position -= 1;
                vars.iter().for_each(|&var| touch(var, position));
                if let Some(assigned) = vars.pop_if(|_| stmt.assigned().is_some()) {
                    live.remove(&assigned);
                }
                live.extend(vars.into_iter().filter(|&var| program.vars[var].constant.is_none()));
            }
            live.iter().for_each(|&var| touch(var, position));
            changed |= live != live_in[label];
            live_in[label] = live;
        }
    }
    let assigned = program.vars.iter().filter(|(_, data)| data.constant.is_none());
    let mut intervals: Vec<_> =
        assigned.filter_map(|(var, _)| spans[var].map(|(start, end)| (start, end, var))).collect();
    intervals.sort_unstable();
    intervals
}

#[cfg(test)]
mod tests {
    use super::*;
    use sunda_ir::{BinaryOp, Op};
    use sunda_items::{BasicBlock, Stmt, VarData};

    #[test]
    fn values_that_are_live_together_get_different_homes() {
        let mut program = Program::default();
        let mut block = BasicBlock::default();
        let vars: Vec<Var> = (0..100)
            .map(|_| program.vars.push(VarData { kind: Kind::I32, is_reference: false, constant: None }))
            .collect();
        block.stmts.extend(vars.iter().map(|&var| Stmt::Item(var)));
        block
            .stmts
            .extend(vars.iter().map(|&var| Stmt::Compute(vars[0], Op::Binary(BinaryOp::Add), vec![vars[0], var])));
        program.blocks.push(block);
        let Allocation { homes, slots, .. } = allocate(&program);
        assert_eq!(slots, 100 - (REGISTERS[1] - RESERVED));
        assert!(vars.iter().all(|&a| vars.iter().all(|&b| a == b || homes[a] != homes[b])));
    }
}
