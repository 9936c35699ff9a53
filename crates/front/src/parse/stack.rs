//! The innermost frame's operand stack.

use super::Parser;
use crate::MethodInfo;
use std::sync::Arc;
use sunda_bytecode::Code;
use sunda_ir::{Kind, MethodId, Scope, Slot, Value};

/// The slots that a value takes.
pub(crate) fn slot_count(kind: Kind) -> usize {
    if matches!(kind, Kind::I64 | Kind::F64) { 2 } else { 1 }
}

/// For a slot that is neither dead nor a virtual object.
pub(crate) fn value_of(slot: Slot) -> Value {
    match slot {
        Slot::Value(value) => value,
        _ => unreachable!("verified bytecode found {slot:?} where it expects a value"),
    }
}

impl Parser<'_> {
    pub(crate) fn scope(&self) -> &Scope {
        self.state.scopes.last().expect("a method is being parsed")
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        self.state.scopes.last_mut().expect("a method is being parsed")
    }

    pub(crate) fn method(&mut self) -> MethodInfo {
        self.vm.method(self.scope().method)
    }

    pub(super) fn code(&mut self) -> Arc<Code> {
        self.method().code.expect("only methods with code are entered")
    }

    /// The slot that has `above` slots on top of it.
    pub(crate) fn peek(&self, above: usize) -> Slot {
        let stack = &self.scope().stack;
        stack[stack.len() - 1 - above]
    }

    pub(crate) fn pop_slots(&mut self, count: usize) -> Vec<Slot> {
        let stack = &mut self.scope_mut().stack;
        stack.split_off(stack.len() - count)
    }

    pub(super) fn pop(&mut self, kind: Kind) -> Slot {
        self.pop_slots(slot_count(kind))[0]
    }

    pub(crate) fn pop_value(&mut self, kind: Kind) -> Value {
        value_of(self.pop(kind))
    }

    pub(super) fn push(&mut self, slot: Slot) {
        let is_wide = matches!(slot, Slot::Value(value) if slot_count(self.func.kind(value)) == 2);
        self.scope_mut().stack.push(slot);
        if is_wide {
            self.scope_mut().stack.push(Slot::Dead);
        }
    }

    pub(crate) fn replace_top(&mut self, slots: usize, result: Slot) {
        self.pop_slots(slots);
        self.push(result);
    }

    /// Moves the innermost frame to its next bytecode.
    pub(super) fn step_over(&mut self) {
        if self.scope().method != MethodId::STACKED {
            self.scope_mut().bci = self.code().after(self.scope().bci);
        }
    }

    pub(crate) fn push_value(&mut self, value: Value) {
        self.push(Slot::Value(value));
    }
}
