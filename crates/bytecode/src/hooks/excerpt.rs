//! A hooked loop as code of its own, which ends wherever its method's real frame can take over.
//!
//! Its bytecodes keep their indexes. All that lies outside the loop is gone, and each exit is an
//! [`Instruction::Leave`]. It has two more locals than the method: how many iterations it has begun, and how many it may.

use super::{HookedLoop, Local, Way};
use crate::{Code, Error, Instruction, Test};
use std::collections::BTreeMap;
use sunda_ir::{Condition, Kind};

/// The method's first bytecodes only set the fuel, so no jump goes there, and the index is free.
const PAUSE: u32 = 1;

impl HookedLoop {
    /// Runs some iterations from the header on, as in `for (; begun < most; begun++) { the loop's test and body }`. The
    /// method's code must be [without hooks](Code::without_hooks).
    pub fn slice(&self, method: &Code) -> Result<Code, Error> {
        let [begun, most] = [method.max_locals, method.max_locals + 1];
        let has_run_all = Test { condition: Condition::Lt, negated: true, kind: Kind::I32, with_zero: false };
        // The gate's bytes are free, and a jump takes the code round them.
        let start = self.gate_range.start + 1;
        let test = [
            Instruction::Load(Kind::I32, begun),
            Instruction::Load(Kind::I32, most),
            Instruction::If(has_run_all, PAUSE),
            Instruction::Increment(begun, 1),
            Instruction::Goto(self.range.start),
        ];
        let pause = leave(&self.inputs[..self.carried], Some(begun), true);
        let added =
            [(0, Instruction::Goto(start)), (PAUSE, pause), (start - 1, Instruction::Goto(self.gate_range.end))];
        self.excerpt(method, start, added.into_iter().chain((start..).zip(test)), Some(begun))
    }

    /// Runs to the end of one iteration, from any place in it.
    pub fn iteration(&self, method: &Code) -> Result<Code, Error> {
        let at_header = leave(&self.inputs[..self.carried], None, false);
        self.excerpt(method, PAUSE, [(0, Instruction::Goto(self.range.start)), (PAUSE, at_header)].into_iter(), None)
    }

    /// Whether a frame of an excerpt is between two iterations, if it has no callee.
    pub fn is_at_header(&self, bci: u32) -> bool {
        bci <= PAUSE || (self.gate_range.start + 1..self.gate_range.end).contains(&bci)
    }

    /// For a frame of an excerpt that has left the loop there: the position of its exit.
    pub fn exit_at(&self, bci: u32) -> Option<usize> {
        let position = |is_wanted: &dyn Fn(Way) -> bool| self.exits.iter().position(|exit| is_wanted(exit.way));
        if self.range.contains(&bci) {
            position(&|way| matches!(way, Way::Return(_)))
        } else {
            position(&|way| way == Way::Jump(bci)).or_else(|| self.exit_for_exceptions())
        }
    }

    pub fn exit_for_exceptions(&self) -> Option<usize> {
        self.exits.iter().position(|exit| exit.way == Way::Throw)
    }

    /// Jumps back to the header go to `again`.
    fn excerpt(
        &self,
        method: &Code,
        again: u32,
        added: impl Iterator<Item = (u32, Instruction)>,
        begun: Option<u16>,
    ) -> Result<Code, Error> {
        let mut instructions = BTreeMap::new();
        for (bci, instruction) in method.within(&self.range) {
            let mut own = if instruction.is_end() { leave(&[], begun, false) } else { instruction.clone() };
            own.redirect(self.range.start, again);
            instructions.insert(*bci, own);
        }
        instructions.extend(added);
        let mut handlers = method.handlers.clone();
        for handler in &mut handlers {
            handler.start = handler.start.max(self.range.start);
            handler.end = handler.end.min(self.range.end);
        }
        handlers.retain(|handler| handler.start < handler.end);
        let jumps =
            self.exits.iter().filter_map(|exit| if let Way::Jump(target) = exit.way { Some(target) } else { None });
        for target in jumps.chain(handlers.iter().map(|handler| handler.target)) {
            if !self.range.contains(&target) {
                let outputs = &self.exits[self.exit_at(target).ok_or(Error::Target(target))?].outputs;
                let live = outputs.iter().copied().filter(|local| method.is_live(target, local.slot.into()));
                instructions.insert(target, leave(&Vec::from_iter(live), begun, false));
            }
        }
        Code::of(instructions.into_iter().collect(), method.bytes_from(0), method.max_locals + 2, handlers)
    }
}

fn leave(locals: &[Local], begun: Option<u16>, is_pause: bool) -> Instruction {
    Instruction::Leave { kept: locals.iter().map(|local| local.slot).chain(begun).collect(), is_pause }
}
