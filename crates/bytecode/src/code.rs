//! The body of a method, and which of its locals are live where.

use crate::bytes::Bytes;
use crate::{Error, Instruction};
use fixedbitset::FixedBitSet;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;
use sunda_ir::Kind;

/// A row of the exception table. `catch_type` is 0 for `finally`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    pub catch_type: u16,
}

#[derive(Debug)]
pub struct Code {
    /// With their bytecode indexes, in order.
    pub instructions: Vec<(u32, Instruction)>,
    pub handlers: Vec<Handler>,
    pub max_locals: u16,
    bytes: Box<[u8]>,
    /// For each bytecode index at which an instruction starts, its position in `instructions`.
    positions: Vec<Option<u32>>,
    live: OnceLock<Vec<FixedBitSet>>,
}

impl Code {
    pub fn decode(bytecode: &[u8], max_locals: u16, handlers: Vec<Handler>) -> Result<Code, Error> {
        let mut bytes = Bytes::new(bytecode);
        let mut instructions = Vec::new();
        while !bytes.is_done() {
            instructions.push((bytes.position as u32, Instruction::read(&mut bytes)?));
        }
        Code::of(instructions, bytecode, max_locals, handlers)
    }

    /// The instructions may be only some of the bytecode's, or stand in their place.
    pub(crate) fn of(
        instructions: Vec<(u32, Instruction)>,
        bytecode: &[u8],
        max_locals: u16,
        handlers: Vec<Handler>,
    ) -> Result<Code, Error> {
        let mut positions = vec![None; bytecode.len()];
        for (position, (bci, _)) in (0..).zip(&instructions) {
            positions[*bci as usize] = Some(position);
        }
        let jumps = instructions.iter().flat_map(|(_, instruction)| instruction.targets());
        let mut targets = jumps.chain(handlers.iter().map(|handler| handler.target));
        if let Some(bad) = targets.find(|&bci| positions.get(bci as usize).is_none_or(Option::is_none)) {
            return Err(Error::Target(bad));
        }
        Ok(Code { instructions, handlers, max_locals, bytes: bytecode.into(), positions, live: OnceLock::new() })
    }

    /// The position in [`Code::instructions`] of the instruction that starts at `bci`.
    pub fn position(&self, bci: u32) -> usize {
        self.positions[bci as usize].expect("an instruction starts here") as usize
    }

    pub fn at(&self, bci: u32) -> &Instruction {
        &self.instructions[self.position(bci)].1
    }

    /// The bytecode from `bci` on, as it was given.
    pub fn bytes_from(&self, bci: u32) -> &[u8] {
        &self.bytes[bci as usize..]
    }

    /// The index of the instruction that follows the one at `bci`.
    pub fn after(&self, bci: u32) -> u32 {
        self.instructions[self.position(bci) + 1].0
    }

    /// Where control goes from `bci` without an exception: the jump targets, and then the next instruction.
    pub fn successors(&self, bci: u32) -> Vec<u32> {
        let mut successors = self.at(bci).targets();
        successors.extend(self.at(bci).falls_through().then(|| self.after(bci)));
        successors
    }

    /// Whether the result of the call at `bci` is dropped at once.
    pub fn drops_result(&self, bci: u32) -> bool {
        matches!(self.at(self.after(bci)), Instruction::Shuffle { pop: 1.., push: [] })
    }

    pub fn handlers_at(&self, bci: u32) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| (handler.start..handler.end).contains(&bci))
    }

    pub fn has_loops(&self) -> bool {
        self.instructions.iter().any(|(bci, instruction)| instruction.targets().iter().any(|target| target <= bci))
    }

    /// Whether a jump back passes over the instruction.
    pub fn is_in_loop(&self, bci: u32) -> bool {
        let from_there = &self.instructions[self.position(bci)..];
        from_there.iter().any(|(_, instruction)| instruction.targets().iter().any(|&target| target <= bci))
    }

    /// Whether a local may be read at or after `bci`, also by a handler, before it is written.
    pub fn is_live(&self, bci: u32, local: usize) -> bool {
        self.live.get_or_init(|| self.find_live_locals())[self.position(bci)].contains(local)
    }

    /// The kind of value that a local holds, if it [is live](Code::is_live).
    pub(crate) fn live_kind(&self, bci: u32, local: u16) -> Option<Kind> {
        let mut seen = FixedBitSet::with_capacity(self.instructions.len());
        let mut work = vec![bci];
        while let Some(bci) = work.pop() {
            if seen.put(self.position(bci)) || !self.is_live(bci, local.into()) {
                continue;
            }
            work.extend(self.handlers_at(bci).map(|handler| handler.target));
            match *self.at(bci) {
                Instruction::Load(kind, read) if read == local => return Some(kind),
                Instruction::Increment(read, _) if read == local => return Some(Kind::I32),
                Instruction::Store(_, written) if written == local => {}
                _ => work.extend(self.successors(bci)),
            }
        }
        None
    }

    /// From each place that a jump goes back to, up to the end of the last such jump. Outer loops come first.
    pub fn loops(&self) -> Vec<Range<u32>> {
        let mut ends = BTreeMap::new();
        let next_starts = self.instructions.iter().skip(1).map(|(bci, _)| *bci).chain([self.bytes.len() as u32]);
        for ((bci, instruction), next) in self.instructions.iter().zip(next_starts) {
            ends.extend(instruction.targets().into_iter().filter(|target| target <= bci).map(|header| (header, next)));
        }
        ends.into_iter().map(|(header, end)| header..end).collect()
    }

    /// The instructions that start in the range.
    pub fn within(&self, range: &Range<u32>) -> &[(u32, Instruction)] {
        let position = |bound| self.instructions.partition_point(|(bci, _)| *bci < bound);
        &self.instructions[position(range.start)..position(range.end)]
    }

    fn find_live_locals(&self) -> Vec<FixedBitSet> {
        let none = FixedBitSet::with_capacity(self.max_locals.into());
        let mut live = vec![none.clone(); self.instructions.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (position, (bci, instruction)) in self.instructions.iter().enumerate().rev() {
                let mut here = none.clone();
                self.successors(*bci).into_iter().for_each(|next| here.union_with(&live[self.position(next)]));
                match *instruction {
                    Instruction::Store(_, local) => here.remove(local.into()),
                    Instruction::Load(_, local) | Instruction::Increment(local, _) => here.insert(local.into()),
                    Instruction::Leave { ref kept, .. } => here.extend(kept.iter().copied().map(usize::from)),
                    _ => {}
                }
                self.handlers_at(*bci).for_each(|handler| here.union_with(&live[self.position(handler.target)]));
                changed |= here != live[position];
                live[position] = here;
            }
        }
        live
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handler_keeps_a_local_alive() {
        // iload_0, iload_0, idiv, ireturn; and the handler: pop, iload_1, ireturn.
        let bytecode = [26, 26, 108, 172, 87, 27, 172];
        let guarded = Code::decode(&bytecode, 2, vec![Handler { start: 0, end: 3, target: 4, catch_type: 0 }]).unwrap();
        assert!(guarded.is_live(2, 1) && !guarded.is_live(3, 1) && !guarded.is_live(2, 0));
        assert!(!Code::decode(&bytecode, 2, vec![]).unwrap().is_live(2, 1));
    }

    #[test]
    fn wide_forms_and_switches() {
        let switch = [170, 0, 0, 0, 0, 22, 0, 0, 0, 4, 0, 0, 0, 5, 0, 0, 0, 22, 255, 255, 255, 250];
        let code =
            Code::decode(&[&[196, 132, 1, 0, 255, 254], &switch[..], &[139, 177]].concat(), 300, vec![]).unwrap();
        assert_eq!(code.at(0), &Instruction::Increment(256, -2));
        assert_eq!(code.at(6), &Instruction::Switch { cases: [(5, 0)].into(), default: 28 });
        assert_eq!(code.at(28), &Instruction::Convert(Kind::F32, Kind::I32));
        assert!(code.has_loops() && code.is_in_loop(0) && !code.is_in_loop(28));
    }

    #[test]
    fn bad_code_is_an_error() {
        assert_eq!(Code::decode(&[168, 0, 3], 0, vec![]).err(), Some(Error::Opcode(168)));
        assert_eq!(Code::decode(&[167, 0, 1], 0, vec![]).err(), Some(Error::Target(1)));
        assert_eq!(Code::decode(&[17, 0], 0, vec![]).err(), Some(Error::Cut));
    }
}
