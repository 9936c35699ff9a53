//! Which class an object has. The parser guesses from [samples](super::samples), adds what the VM and elements that
//! gave up have seen, and guards the guess.

use super::sites::Author;
use super::stack::value_of;
use super::{Parsed, Parser};
use crate::{Argument, ClassInfo, Seen};
use sunda_ir::{ClassId, Condition, Op, Slot, Stamp, Value};
use sunda_reason::Construct;

/// The most classes that one call or cast tells apart. Others give up.
const MAX_CLASSES: usize = 8;

type ForClass<'a, P> = &'a dyn Fn(&mut P, Slot, ClassId) -> Parsed;

impl Parser<'_> {
    pub(super) fn seen_here(&mut self) -> Seen {
        self.vm.seen(self.scope().method, self.scope().bci)
    }

    /// Parses the current bytecode once for each class that a resolved slot, which is not null, may have and that is
    /// `wanted`. The last test is a guard.
    pub(crate) fn by_class(
        &mut self,
        slot: Slot,
        wanted: &dyn Fn(&ClassInfo) -> bool,
        then: ForClass<'_, Self>,
    ) -> Parsed {
        let mut classes = match slot {
            Slot::Object(index) => vec![self.object(index).class],
            _ => self.guess_classes(value_of(slot)).classes,
        };
        classes.retain(|&class| wanted(&self.vm.class(class)));
        match (slot, classes.first()) {
            (Slot::Object(_), Some(&class)) => then(self, slot, class),
            (Slot::Value(object), _) => {
                let word = self.class_of(object);
                self.dispatch(&classes, word, object, then)
            }
            // Only `arraycopy` can be given a virtual object that it does not want.
            _ => self.give_up(Construct::ArrayStore),
        }
    }

    fn dispatch(&mut self, classes: &[ClassId], word: Value, object: Value, then: ForClass<'_, Self>) -> Parsed {
        let Some((&class, others)) = classes.split_first() else { return self.give_up(Construct::UnexpectedClass) };
        let is_class = self.is_class(word, class);
        let refined = |this: &mut Self, check| {
            let object = this.refine(object, check, Stamp::exactly(class));
            then(this, Slot::Value(object), class)
        };
        if others.is_empty() {
            let guard = self.guard(is_class, Construct::UnexpectedClass)?;
            let samples = self.samples(object).into_iter().flatten();
            let outcomes = Vec::from_iter(samples.map(|sample| self.vm.sample_class(sample) == class));
            self.note_evidence(guard, outcomes);
            return refined(self, guard);
        }
        self.if_else(is_class, &refined, &|this, _| this.dispatch(others, word, object, then))
    }

    /// The classes that `object` may have at the current bytecode.
    pub(super) fn guess_classes(&mut self, object: Value) -> Seen {
        let stamp = self.func[object].stamp;
        let mut seen = self.seen_here();
        // What was seen is for the bytecode wherever it is inlined, so samples of this very value come first.
        let samples = self.samples(object);
        let sampled: Vec<ClassId> = samples.iter().flatten().map(|&sample| self.vm.sample_class(sample)).collect();
        // The VM's counts mix all callers, so they add nothing to an object that is always the same.
        if sampled.len() != 1 && stamp.exact_class().is_none() {
            let method = self.scope().method;
            if sampled.is_empty() || self.author(method) == Author::Program {
                seen.classes.extend(self.vm.profiled_classes(method, self.scope().bci));
            }
        }
        let mut classes = Vec::new();
        for class in sampled.into_iter().chain(self.own_classes(object)).chain(seen.classes) {
            if !classes.contains(&class) && classes.len() < MAX_CLASSES {
                classes.push(class);
            }
        }
        seen.classes = stamp.exact_class().map_or(classes, |class| vec![class]);
        seen.null = !stamp.is_non_null() && (seen.null || samples.contains(&None));
        seen
    }

    pub(crate) fn exact_class(&self, slot: Slot) -> Option<ClassId> {
        match slot {
            Slot::Object(index) => Some(self.object(index).class),
            _ => self.func[value_of(slot)].stamp.exact_class(),
        }
    }

    /// The class word of an object that is not null.
    pub(super) fn class_of(&mut self, object: Value) -> Value {
        match self.func[object].stamp.exact_class() {
            Some(class) => self.class_word(class),
            None => self.build(Op::ClassOf, &[object]),
        }
    }

    pub(super) fn class_word(&mut self, class: ClassId) -> Value {
        self.argument(Argument::ClassWord(class), Stamp::ClassPointer { narrow: false })
    }

    pub(super) fn is_class(&mut self, word: Value, class: ClassId) -> Value {
        let known = self.arguments.iter().find(|(_, value)| *value == word);
        if let Some(&(Argument::ClassWord(known), _)) = known {
            return self.func.boolean(known == class);
        }
        let expected = self.class_word(class);
        self.build(Op::Compare(Condition::Eq), &[word, expected])
    }

    /// The object, which must not be null, as one of exactly that class. Any other is left to Java.
    pub(crate) fn require_class(&mut self, object: Value, class: ClassId, what: Construct) -> Parsed<Value> {
        let word = self.class_of(object);
        let is_class = self.is_class(word, class);
        let guard = self.guard(is_class, what)?;
        Ok(self.refine(object, guard, Stamp::exactly(class)))
    }

    pub(super) fn loaded_class(&mut self, index: u16) -> Parsed<ClassId> {
        match self.vm.resolve_class(self.scope().method, index) {
            Some(class) => Ok(class),
            None => self.give_up(Construct::ClassNotLoaded),
        }
    }

    pub(super) fn require_initialized(&mut self, class: ClassId) -> Parsed {
        if self.vm.class(class).is_initialized {
            return Ok(());
        }
        let class = self.class_name(class);
        self.give_up(Construct::ClassNotInitialized { class })
    }
}
