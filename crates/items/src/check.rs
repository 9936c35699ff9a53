//! The checker of item code's frames. It runs on every kernel, and a kernel that fails it is not used.
//!
//! An item never pauses, so its references meet the collector only in the frame that it writes when it gives up. The
//! checker finds every way into a block that counts an item as having given up, and runs the code from there on
//! symbols. That shows which words of the record get which values. It then reads the record as the runtime does, and
//! holds it against the decoded oop map and debug information. It shares no code with what lays frames out.

use crate::{Address, Label, Program, Stmt, Var};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::mem::offset_of;
use sunda_deopt::{Location, Mismatch, Stored, TableChecker, ValueKind};
use sunda_ir::{BinaryOp, Kind, Op};
use sunda_kernel::{Launch, Tables, value_kind};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckError {
    #[error("the item code and its tables do not agree: {0}")]
    Tables(#[from] Mismatch),
    #[error("an item that gives up in {0} does not write a pc offset and the frame's shape")]
    Header(Label),
    #[error("at pc {0}, byte {1} of the record gets something that is not a whole value in a location")]
    Misplaced(i32, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Symbol {
    Launch,
    /// The address of all records, and that of this item's.
    Records,
    Record,
    Constant(u64),
    /// The bits that a variable got from a load, or had when the guard failed.
    Whole(Var),
    /// The halves of such a variable's 64 bits.
    Low(Var),
    High(Var),
    Unknown,
}

pub fn check(program: &Program, tables: &Tables) -> Result<(), CheckError> {
    let mut checker = TableChecker::new(&tables.oop_map, &tables.debug_info)?;
    let mut start = Machine { program, symbols: FxHashMap::default(), record: BTreeMap::new() };
    for stmt in program.blocks.values().flat_map(|block| &block.stmts) {
        if let Stmt::Launch(var) = *stmt {
            start.symbols.insert(var, Symbol::Launch);
        }
    }
    let counts_item = |stmt: &Stmt| match *stmt {
        Stmt::Atomic { address, .. } => start.is_in_launch(address, offset_of!(Launch, gave_up)),
        _ => false,
    };
    for (label, block) in &program.blocks {
        for &exit in block.end.successors().iter().filter(|&&next| program.blocks[next].stmts.iter().any(counts_item)) {
            let mut machine = start.clone();
            block.stmts.iter().for_each(|stmt| machine.step(stmt));
            // An item for which there is no record writes nothing.
            for end in machine.run_from(exit).into_iter().filter(|end| !end.record.is_empty()) {
                end.check_record(label, tables.element_slots, &mut checker)?;
            }
        }
    }
    Ok(checker.finish()?)
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Program,
    symbols: FxHashMap<Var, Symbol>,
    /// The 32-bit words of the record, by their offsets.
    record: BTreeMap<usize, Symbol>,
}

impl Machine<'_> {
    /// The machine at the end of each path. A path that goes round is followed no further.
    fn run_from(self, start: Label) -> Vec<Self> {
        let mut ends = Vec::new();
        let mut work = vec![(self, vec![start])];
        while let Some((mut machine, path)) = work.pop() {
            let block = &machine.program.blocks[path[path.len() - 1]];
            block.stmts.iter().for_each(|stmt| machine.step(stmt));
            for &next in block.end.successors().iter().filter(|next| !path.contains(next)) {
                work.push((machine.clone(), [&path[..], &[next]].concat()));
            }
            if block.end.successors().is_empty() {
                ends.push(machine);
            }
        }
        ends
    }

    fn symbol(&self, var: Var) -> Symbol {
        let at_start = self.program.vars[var].constant.map_or(Symbol::Whole(var), Symbol::Constant);
        *self.symbols.get(&var).unwrap_or(&at_start)
    }

    fn is_in_launch(&self, address: Address, offset: usize) -> bool {
        self.symbol(address.base) == Symbol::Launch && address.offset as usize == offset
    }

    fn bits(&self, var: Var) -> u32 {
        self.program.vars[var].kind.bits()
    }

    fn step(&mut self, stmt: &Stmt) {
        let symbol = match *stmt {
            Stmt::Store(address, value) if self.symbol(address.base) == Symbol::Record => {
                let is_word = address.bytes == 4 && address.index.is_none();
                self.record.insert(address.offset as usize, if is_word { self.symbol(value) } else { Symbol::Unknown });
                return;
            }
            Stmt::Launch(_) => Symbol::Launch,
            Stmt::Load { address, .. } if self.is_in_launch(address, offset_of!(Launch, records)) => Symbol::Records,
            Stmt::Load { result, .. } => Symbol::Whole(result),
            Stmt::Copy(_, from) => self.symbol(from),
            Stmt::Compute(_, op, ref args) => {
                self.compute(op, &args.iter().map(|&arg| self.symbol(arg)).collect::<Vec<_>>())
            }
            _ => Symbol::Unknown,
        };
        if let Some(result) = stmt.assigned() {
            self.symbols.insert(result, symbol);
        }
    }

    fn compute(&self, op: Op, args: &[Symbol]) -> Symbol {
        match (op, args) {
            (Op::Binary(BinaryOp::Add), [Symbol::Records, _]) => Symbol::Record,
            (Op::Binary(BinaryOp::Ushr), &[Symbol::Whole(var), Symbol::Constant(32)]) => Symbol::High(var),
            (Op::Convert(Kind::I32), &[Symbol::Whole(var)]) if self.bits(var) == 64 => Symbol::Low(var),
            (Op::Convert(Kind::I32) | Op::Bitcast(_), &[symbol]) => symbol,
            _ => Symbol::Unknown,
        }
    }

    fn check_record(mut self, guard: Label, element_slots: u16, tables: &mut TableChecker) -> Result<(), CheckError> {
        let shape = tables.shape();
        let mut words = self.record.split_off(&Launch::FRAME_IN_RECORD);
        let mut take = |offset: usize| words.remove(&(Launch::FRAME_IN_RECORD + offset));
        let pc = match [take(0), take(4)] {
            [Some(Symbol::Constant(pc)), Some(Symbol::Constant(word))] if word as i32 == shape.to_word() => pc as i32,
            _ => return Err(CheckError::Header(guard)),
        };
        let mut stored = Stored::new();
        let long_locations = (0..shape.d).map(Location::D).chain((0..element_slots).map(Location::Stack));
        for location in (0..shape.s).map(Location::S).chain(long_locations) {
            let offset = shape.offset(location);
            let first = take(offset);
            let second = if let Location::S(_) = location { None } else { take(offset + 4) };
            let var = match (first, second, location) {
                (None, None, _) => continue,
                (Some(Symbol::Whole(var)), None, Location::S(_) | Location::Stack(_)) if self.bits(var) <= 32 => var,
                (Some(Symbol::Low(low)), Some(Symbol::High(high)), _) if low == high => low,
                _ => return Err(CheckError::Misplaced(pc, Launch::FRAME_IN_RECORD + offset)),
            };
            let data = self.program.vars[var];
            stored.insert(location, if data.is_reference { ValueKind::Reference } else { value_kind(data.kind) });
        }
        match words.first_key_value() {
            Some((&offset, _)) => Err(CheckError::Misplaced(pc, offset)),
            None => Ok(tables.check_guard(pc, &stored)?),
        }
    }
}
