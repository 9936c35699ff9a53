//! Values that are to stand in for others. A pass collects them, and rewrites all uses once at its end.

use cranelift_entity::SecondaryMap;
use sunda_ir::{Function, Value};

#[derive(Default)]
pub(crate) struct Replacements {
    by: SecondaryMap<Value, Option<Value>>,
    any: bool,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        debug_assert_ne!(old, self.resolve(new), "a value cannot replace itself");
        self.by[old] = Some(new);
        self.any = true;
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.by[value] {
            value = next;
        }
        value
    }

    /// Says whether there were any.
    pub fn apply(&self, func: &mut Function) -> bool {
        if self.any {
            func.replace_uses(|value| self.resolve(value));
        }
        self.any
    }
}
