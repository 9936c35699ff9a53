//! Volatile fields in a plain loop.
//!
//! A kernel runs a slice of about a millisecond, and writes no volatile field. So the reads of all its iterations may
//! happen at its start, as if the thread had been that fast, and the agent makes them before the launch. What follows a
//! read in the program then follows it in the kernel too.
//!
//! That would never end for a loop that waits inside one iteration, and would miss the kernel's own atomic operations.
//! A pass that has either is thrown away, and in the next one each read gives up.

use super::{Parsed, Parser};
use crate::{Argument, Entry, FieldInfo, Flag};
use sunda_ir::{Cfg, Kind, Loops, Op, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    pub(crate) fn is_plain_loop(&self) -> bool {
        self.request.is_some_and(|request| matches!(request.entry, Entry::Loop { .. }))
    }

    /// The holder is not null.
    pub(crate) fn read_flag(&mut self, holder: Value, field: FieldInfo) -> Parsed<Value> {
        let flag = self.path_to(holder).filter(|_| self.is_plain_loop() && !self.findings.has_no_flags);
        let Some(mut flag) = flag else { return self.give_up_to_wait(Construct::VolatileField) };
        flag.fields.push(field.id);
        let number = self.flags.iter().position(|known| *known == flag).unwrap_or(self.flags.len()) as u32;
        if flag.fields.len() > 1 {
            // The loop may have changed a field on the way.
            let read = self.argument(Argument::FlagHolder(number), Stamp::any(Kind::Ref));
            let is_same = self.same(Slot::Value(holder), Slot::Value(read));
            self.guard(is_same, Construct::VolatileField)?;
        }
        if number as usize == self.flags.len() {
            self.flags.push(flag);
        }
        let site = self.site_here(Construct::VolatileField);
        self.flag_reads.push((self.block, site));
        Ok(self.argument(Argument::Flag(number), field.ty.memory_stamp().widened()))
    }

    fn path_to(&self, object: Value) -> Option<Flag> {
        let object = self.func.unrefined(object);
        match self.func[object].op {
            Op::Arg(index) => {
                let start = self.arguments[index as usize].0;
                let is_known = matches!(start, Argument::Resumed(_) | Argument::Mirror(_) | Argument::CurrentThread);
                is_known.then(|| Flag { start, fields: Vec::new() })
            }
            Op::Load(Place::Field { id, .. }) => {
                let mut flag = self.path_to(self.func[object].args[0])?;
                flag.fields.push(id);
                Some(flag)
            }
            _ => None,
        }
    }

    /// At the end of a pass.
    pub(super) fn check_flags(&mut self) {
        if self.flag_reads.is_empty() || self.findings.invalidated_by.is_some() {
            return;
        }
        let loops = Loops::new(&Cfg::new(&self.func));
        let has_atomics = self.func.insts.values().any(|inst| matches!(inst.op, Op::Atomic(_)));
        // Around it lie the element loop and the plain loop.
        let unsound = self.flag_reads.iter().find(|(block, _)| has_atomics || loops.around(*block).count() > 2);
        if let Some((_, site)) = unsound {
            self.findings.has_no_flags = true;
            self.findings.invalidated_by = Some(site.clone());
        }
    }
}
