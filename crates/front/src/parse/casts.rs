//! Casts and `instanceof`. A kernel cannot walk a class's supertypes, so the answer is worked out beforehand for each
//! guessed class. An object of any other class gives up, and the next kernel is compiled for that one too.

use super::stack::value_of;
use super::{Parsed, Parser};
use crate::Seen;
use crate::library::Trait;
use sunda_ir::{BinaryOp, ClassId, Kind, Op, Slot, Stamp, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    pub(super) fn instance_of(&mut self, index: u16) -> Parsed {
        self.with_resolved(0, &|this| {
            let passes = match this.peek(0) {
                Slot::Value(null) if this.func.as_constant(null).is_some() => this.func.boolean(false),
                slot => this.loaded_class(index).and_then(|target| this.is_instance(slot, target, false))?,
            };
            let result = this.build(Op::Convert(Kind::I32), &[passes]);
            this.replace_top(1, Slot::Value(result));
            Ok(())
        })
    }

    /// For a resolved slot.
    pub(super) fn is_instance(&mut self, slot: Slot, target: ClassId, if_null: bool) -> Parsed<Value> {
        let if_null = self.func.boolean(if_null);
        let object = match slot {
            Slot::Object(index) => {
                let passes = self.vm.is_subtype(self.object(index).class, target);
                return Ok(self.func.boolean(passes));
            }
            _ => value_of(slot),
        };
        let guessed = self.guess_classes(object).classes;
        let is_object = self.is_not_zero(object);
        self.if_then(is_object, if_null, |this, anchor| {
            let object = this.refine(object, anchor, Stamp::NON_NULL);
            let word = this.class_of(object);
            let info = this.vm.class(target);
            let passing: Vec<ClassId> =
                guessed.iter().copied().filter(|&class| this.vm.is_subtype(class, target)).collect();
            // The JDK's rare cases, such as a hash map's trees, are large.
            let is_unlikely = info.is_jdk && passing.is_empty() && !guessed.is_empty();
            if this.class_has(target, Trait::Root) {
                return Ok(this.func.boolean(true));
            } else if info.is_leaf && !is_unlikely {
                return Ok(this.is_class(word, target));
            }
            let is_known = this.is_any_class(word, &guessed);
            this.guard(is_known, Construct::UnexpectedClass)?;
            Ok(if passing.len() == guessed.len() { this.func.boolean(true) } else { this.is_any_class(word, &passing) })
        })
    }

    pub(super) fn check_cast(&mut self, index: u16) -> Parsed {
        let null = Slot::Value(self.func.null());
        let mut slot = self.peek(0);
        // A virtual object passes where it exists, so only what stands in its place elsewhere needs a check.
        while slot != null {
            let target = self.loaded_class(index)?;
            match slot {
                Slot::Object(object) if self.vm.is_subtype(self.object(object).class, target) => {
                    slot = self.fallback(object)
                }
                _ => return self.with_resolved(0, &|this| this.cast_resolved(target)),
            }
        }
        Ok(())
    }

    fn cast_resolved(&mut self, target: ClassId) -> Parsed {
        let object = match self.peek(0) {
            Slot::Object(index) if self.vm.is_subtype(self.object(index).class, target) => return Ok(()),
            Slot::Object(_) => return self.give_up(Construct::ClassCast),
            slot => value_of(slot),
        };
        let Seen { mut classes, null, .. } = self.guess_classes(object);
        classes.retain(|&class| self.vm.is_subtype(class, target));
        let passing = if self.vm.class(target).is_leaf { vec![target] } else { classes };
        let cast = |this: &mut Self, object: Value| {
            let word = this.class_of(object);
            let passes = this.is_any_class(word, &passing);
            let guard = this.guard(passes, Construct::UnexpectedClass)?;
            let stamp = if let [only] = passing[..] { Stamp::exactly(only) } else { Stamp::NON_NULL };
            let object = this.refine(object, guard, stamp);
            this.replace_top(1, Slot::Value(object));
            Ok(())
        };
        if !null {
            return self.guard_not_null(object, Construct::UnexpectedNull).and_then(|object| cast(self, object));
        }
        let is_null = self.is_zero(object);
        self.if_else(is_null, &|_, _| Ok(()), &|this, anchor| {
            let object = this.refine(object, anchor, Stamp::NON_NULL);
            cast(this, object)
        })
    }

    fn is_any_class(&mut self, word: Value, classes: &[ClassId]) -> Value {
        classes.iter().fold(self.func.boolean(false), |any, &class| {
            let is_class = self.is_class(word, class);
            self.binary(BinaryOp::Or, any, is_class)
        })
    }
}
