//! Virtual objects that may be one object.
//!
//! After `b = c ? a : new Box()`, the state has an object for `a` and another for `b`, since their fields may differ.
//! In the lanes in which `c` held, the two are *aliases*. To tell where, each object has an *identity*, a number that
//! is computed at run time: objects that exist and have the same identity, other than 0, are one object.
//!
//! An object gets an identity when a merge or a recursion copies it. That is higher than any other in the state, so it
//! is shared only with those copies. Aliases always have equal fields, since a store either reaches all of them through
//! a select, or is guarded by the object's identity being 0. So a load may use any one of them.

use super::stack::value_of;
use super::{Parsed, Parser};
use crate::Continuation;
use sunda_ir::{BinaryOp, Condition, Kind, MethodId, Slot, Value, VirtualObject};
use sunda_reason::Construct;

impl Parser<'_> {
    pub(super) fn identity(&self, index: u32) -> Value {
        value_of(self.object(index).fields[VirtualObject::IDENTITY])
    }

    pub(super) fn are_aliases(&mut self, a: u32, b: u32) -> Value {
        let identities = [a, b].map(|index| self.identity(index));
        if a == b || !self.may_be_aliases(a, b) {
            return self.func.boolean(a == b);
        }
        let are_equal = self.compare(Condition::Eq, identities[0], identities[1]);
        let is_assigned = self.is_not_zero(identities[0]);
        self.all(&[are_equal, is_assigned])
    }

    pub(super) fn may_be_aliases(&self, a: u32, b: u32) -> bool {
        let [x, y] = [a, b].map(|index| self.func.as_constant(self.identity(index)));
        let is_alike = self.object(a).class == self.object(b).class && self.contents(a).len() == self.contents(b).len();
        a != b && is_alike && x != Some(0) && y != Some(0) && x.zip(y).is_none_or(|(x, y)| x == y)
    }

    /// The highest identity of all objects, those on a recursion's stack too.
    pub(super) fn highest_identity(&mut self) -> Value {
        let recursion = self.state.scopes.iter().find(|scope| scope.method == MethodId::STACKED);
        let stacked = recursion.map(|scope| value_of(scope.locals[Continuation::HIGHEST_IDENTITY]));
        let identities: Vec<Value> =
            self.live_objects().into_iter().map(|index| self.identity(index)).chain(stacked).collect();
        identities.into_iter().fold(self.func.int(Kind::I64, 0), |highest, identity| {
            if self.func.as_constant(identity) == Some(0) {
                highest
            } else {
                self.binary(BinaryOp::Max, highest, identity)
            }
        })
    }

    /// Gives each object an identity that its copies will share, unless it has one.
    pub(super) fn assign_identities(&mut self, objects: &[u32]) {
        if objects.is_empty() {
            return;
        }
        let highest = self.highest_identity();
        for (nth, &index) in (1..).zip(objects) {
            let old = self.identity(index);
            let has_none = self.is_zero(old);
            let fresh = self.binary_with(BinaryOp::Add, highest, nth);
            let identity = self.select(has_none, fresh, old);
            self.state.objects[index as usize].fields[VirtualObject::IDENTITY] = Slot::Value(identity);
        }
    }

    /// Before a change that could not reach the object's aliases.
    pub(super) fn require_unaliased(&mut self, index: u32) -> Parsed {
        let is_single = self.is_zero(self.identity(index));
        self.guard(is_single, Construct::SharedNewObject).map(drop)
    }

    /// Sets one of the contents of an object that exists.
    pub(crate) fn set_content(&mut self, index: u32, position: usize, value: Slot) -> Parsed {
        let mut aliases = self.live_objects();
        aliases.retain(|&other| self.may_be_aliases(index, other));
        let is_value = |slot: Slot| matches!(slot, Slot::Value(_));
        let can_select = aliases.iter().all(|&alias| is_value(value) && is_value(self.contents(alias)[position]));
        // In a recursion, an alias may lie on the stack.
        if self.recursion.is_some() || !can_select {
            self.require_unaliased(index)?;
            aliases.clear();
        }
        for alias in aliases {
            let is_same = self.are_aliases(index, alias);
            let old = value_of(self.contents(alias)[position]);
            let chosen = Slot::Value(self.select(is_same, value_of(value), old));
            self.state.objects[alias as usize].fields[VirtualObject::HEADER + position] = chosen;
        }
        self.state.objects[index as usize].fields[VirtualObject::HEADER + position] = value;
        Ok(())
    }
}
