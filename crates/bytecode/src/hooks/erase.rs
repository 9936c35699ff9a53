//! Takes the hooks out of a patched method's code, as if all its gates were closed. Each bytecode keeps its index, so
//! HotSpot's profile, its lines and its messages still fit.
//!
//! Hooks are found by their instructions, since another agent may have moved them. One that it has changed beyond that
//! stays, and is code like any other.

use super::LOOPS_CLASS;
use crate::Instruction::{self, If, Increment, Invoke, Load, Push, Store};
use crate::{Code, ConstantPool, Error};
use fixedbitset::FixedBitSet;

const NOTHING: Instruction = Instruction::Shuffle { pop: 0, push: &[] };

impl Code {
    pub fn without_hooks(self, pool: &ConstantPool) -> Result<Code, Error> {
        let calls = |index: u16, name: &str| {
            pool.member(index).is_ok_and(|it| it.name == name && pool.class_name(it.class) == Ok(LOOPS_CLASS))
        };
        let mut instructions = Vec::new();
        let mut rest = &self.instructions[..];
        while let Some((bci, instruction)) = rest.first() {
            let length = match *rest {
                [
                    (_, Push(..)),
                    (_, Invoke(_, gate)),
                    (_, If(..)),
                    (_, Increment(..)),
                    (_, Load(..)),
                    (_, If(..)),
                    ..,
                ] if calls(gate, "isOn") => 6,
                [(_, Load(..)), (_, Push(..)), (_, Invoke(_, end)), (_, Store(..)), ..] if calls(end, "left") => 4,
                _ => 1,
            };
            instructions.push((*bci, if length == 1 { instruction.clone() } else { NOTHING }));
            rest = &rest[length..];
        }
        if instructions.len() == self.instructions.len() {
            return Ok(self);
        }
        Code::of(instructions, self.bytes_from(0), self.max_locals, self.handlers.clone())?.without_dead_code()
    }

    /// Nothing leads to the stubs any more.
    fn without_dead_code(self) -> Result<Code, Error> {
        let mut reached = FixedBitSet::with_capacity(self.instructions.len());
        let mut work = vec![0];
        while let Some(bci) = work.pop() {
            if !reached.put(self.position(bci)) {
                work.extend(self.successors(bci));
                work.extend(self.handlers_at(bci).map(|handler| handler.target));
            }
        }
        let instructions = Vec::from_iter(reached.ones().map(|position| self.instructions[position].clone()));
        let mut handlers = self.handlers.clone();
        handlers.retain(|handler| instructions.iter().any(|(bci, _)| (handler.start..handler.end).contains(bci)));
        Code::of(instructions, self.bytes_from(0), self.max_locals, handlers)
    }
}
