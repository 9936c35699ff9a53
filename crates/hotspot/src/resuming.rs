//! Describes an element that is in the interpreter to the front end, for a kernel that takes it up there.

use crate::compilation::Compilation;
use crate::interpreter::{Activation, Value};
use sunda_front::{Entry, Resumed, ResumedScope};
use sunda_ir::Kind;

impl Compilation<'_> {
    /// The frames come outermost first.
    pub fn resume(&mut self, frames: &[Activation]) -> Entry {
        Entry::Resume(frames.iter().map(|frame| self.resumed_scope(frame)).collect())
    }

    fn resumed_scope(&mut self, frame: &Activation) -> ResumedScope {
        let method = self.body_id(&frame.body);
        let local = |(index, value)| {
            if frame.code.is_live(frame.bci, index) { self.resumed_slot(value) } else { Resumed::Dead }
        };
        let locals = frame.locals.iter().enumerate().map(local).collect();
        let stack = frame.stack.iter().map(|value| self.resumed_slot(value)).collect();
        ResumedScope { method, bci: frame.bci, locals, stack }
    }

    fn resumed_slot(&mut self, value: &Value) -> Resumed {
        match value.kind() {
            None => Resumed::Dead,
            Some(Kind::Ref) => Resumed::Value(Kind::Ref, value.object().non_null().map(|object| self.sample(object))),
            Some(kind) => Resumed::Value(kind, None),
        }
    }
}
