//! Runs the program on one symbol for each address: is it *current*, or may its object have moved?
//!
//! An assignment makes a variable current. A pause makes all stale, but for the references that go through its frame.
//! [`super::frames`] checks that each of those has slots of its own, which the oop map marks. Where paths meet, a
//! variable is current only if it is on all of them. Once that has settled, every use must find a current value, and so
//! must every saving. Each pause counts as taken, whatever its condition.

use super::CheckError;
use super::contents::{Content, Contents};
use crate::text::InText;
use crate::{Label, Program, Stmt, Var};
use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use sunda_ir::Arena;

/// The bit of the references among the kernel's arguments.
const ARGUMENTS: usize = 0;

struct Machine<'a> {
    program: &'a Program,
    contents: &'a Contents,
    /// The bit of each variable that can go stale.
    bits: SecondaryMap<Var, Option<usize>>,
}

pub(super) fn check_uses(program: &Program, contents: &Contents) -> Result<(), CheckError> {
    let mut machine = Machine { program, contents, bits: SecondaryMap::new() };
    let mut count = ARGUMENTS + 1;
    for (var, data) in &program.vars {
        if contents[var] != Content::Plain && data.constant.is_none() {
            machine.bits[var] = Some(count);
            count += 1;
        }
    }
    let order = program.reverse_postorder();
    let mut at_start = machine.settle(&order, FixedBitSet::with_capacity(count));
    for label in order {
        let mut current = at_start[label].take().expect("the block is reachable");
        let block = &program.blocks[label];
        for stmt in &block.stmts {
            machine.check(stmt, &current)?;
            machine.step(stmt, &mut current);
        }
        if let Some(var) = block.end.condition().filter(|&var| machine.is_stale(var, &current)) {
            let stmt = InText(program, block.end).to_string();
            return Err(CheckError::Stale { var: InText(program, var).to_string(), stmt });
        }
    }
    Ok(())
}

impl Machine<'_> {
    /// What is current at the start of each block. The sets only shrink, so this ends.
    fn settle(&self, order: &[Label], mut at_entry: FixedBitSet) -> SecondaryMap<Label, Option<FixedBitSet>> {
        at_entry.insert(ARGUMENTS);
        let mut at_start = SecondaryMap::new();
        at_start[Program::ENTRY] = Some(at_entry);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &label in order {
                let block = &self.program.blocks[label];
                let mut current: FixedBitSet = at_start[label].clone().expect("a predecessor came first");
                for stmt in &block.stmts {
                    self.step(stmt, &mut current);
                }
                for &next in block.end.successors() {
                    let known = at_start[next].get_or_insert_with(|| current.clone());
                    changed |= !known.is_subset(&current);
                    known.intersect_with(&current);
                }
            }
        }
        at_start
    }

    fn step(&self, stmt: &Stmt, current: &mut FixedBitSet) {
        if let Some(pause) = stmt.pause() {
            current.clear();
            let updated = pause.references.iter().filter(|&&(var, _)| self.contents[var] == Content::Reference);
            current.extend(updated.filter_map(|&(var, _)| self.bits[var]));
        }
        current.extend(stmt.assigned().iter().filter_map(|&var| self.bits[var]));
    }

    fn is_stale(&self, var: Var, current: &FixedBitSet) -> bool {
        self.bits[var].is_some_and(|bit| !current[bit])
    }

    fn check(&self, stmt: &Stmt, current: &FixedBitSet) -> Result<(), CheckError> {
        let text = || InText(self.program, stmt).to_string();
        let saved = stmt.pause().into_iter().flat_map(|pause| &pause.references).map(|&(var, _)| var);
        if let Some(var) = stmt.operands().into_iter().chain(saved).find(|&var| self.is_stale(var, current)) {
            return Err(CheckError::Stale { var: InText(self.program, var).to_string(), stmt: text() });
        }
        match *stmt {
            Stmt::Arg(var, _) if self.contents[var] != Content::Plain && !current[ARGUMENTS] => {
                Err(CheckError::LateArgument(text()))
            }
            _ if self.escapes(stmt) => Err(CheckError::Escapes(text())),
            _ => Ok(()),
        }
    }

    /// Outside frames, the runtime updates the arena of references, and the operands of a service that it knows to be
    /// references. All else that leaves the variables must be plain.
    fn escapes(&self, stmt: &Stmt) -> bool {
        let is_derived = |var: &Var| self.contents[*var] == Content::Derived;
        match stmt {
            Stmt::Write { address, value, .. } if address.access.arena() == Some(Arena::References) => {
                self.contents[*value] != Content::Reference
            }
            Stmt::Write { value, .. } | Stmt::Append { value, .. } | Stmt::Report(_, value) => {
                self.contents[*value] != Content::Plain
            }
            Stmt::SaveFrame { .. } | Stmt::Serve { .. } => stmt.operands().iter().any(is_derived),
            _ => false,
        }
    }
}
