//! The innermost frame's operand stack.

use super::Parser;
use crate::MethodInfo;
use std::sync::Arc;
use sunda_bytecode::Code;
use sunda_ir::{Kind, MethodId, Scope, Slot, Value};

/// The slots that a value takes.
pub(super) fn size(kind: Kind) -> usize {
    if matches!(kind, Kind::I64 | Kind::F64) { 2 } else { 1 }
}

/// For slots that verified bytecode uses as primitives.
pub(super) fn primitive(slot: Slot) -> Value {
    match slot {
        Slot::Value(value) => value,
        _ => unreachable!("verified bytecode found {slot:?} where it expects a primitive"),
    }
}

impl Parser<'_> {
    pub(super) fn scope(&self) -> &Scope {
        self.state.scopes.last().expect("a method is being parsed")
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        self.state.scopes.last_mut().expect("a method is being parsed")
    }

    pub(super) fn method(&mut self) -> MethodInfo {
        self.vm.method(self.scope().method)
    }

    pub(super) fn code(&mut self) -> Arc<Code> {
        self.method().code.expect("only methods with code are entered")
    }

    /// The slot that has `above` slots on top of it.
    pub(super) fn peek(&self, above: usize) -> Slot {
        let stack = &self.scope().stack;
        stack[stack.len() - 1 - above]
    }

    pub(super) fn pop_slots(&mut self, count: usize) -> Vec<Slot> {
        let stack = &mut self.scope_mut().stack;
        stack.split_off(stack.len() - count)
    }

    pub(super) fn pop(&mut self, kind: Kind) -> Slot {
        self.pop_slots(size(kind))[0]
    }

    pub(super) fn pop_value(&mut self, kind: Kind) -> Value {
        primitive(self.pop(kind))
    }

    pub(super) fn push(&mut self, slot: Slot) {
        let wide = matches!(slot, Slot::Value(value) if size(self.func.kind(value)) == 2);
        self.scope_mut().stack.extend(std::iter::once(slot).chain(wide.then_some(Slot::Dead)));
    }

    pub(super) fn replace_top(&mut self, slots: usize, result: Slot) {
        self.pop_slots(slots);
        self.push(result);
    }

    /// Moves the innermost frame to its next bytecode.
    pub(super) fn step_over(&mut self) {
        if self.scope().method != MethodId::STACKED {
            self.scope_mut().bci = self.code().after(self.scope().bci);
        }
    }

    /// Of the class and the method of each frame, innermost first.
    pub(super) fn frame_names(&mut self) -> Vec<(Arc<str>, Arc<str>)> {
        let methods =
            self.state.scopes.iter().rev().map(|scope| scope.method).filter(|&method| method != MethodId::STACKED);
        let names = methods.map(|method| {
            let MethodInfo { holder, name, .. } = self.vm.method(method);
            (self.vm.class(holder).name, name)
        });
        names.collect()
    }

    pub(super) fn push_value(&mut self, value: Value) {
        self.push(Slot::Value(value));
    }
}
