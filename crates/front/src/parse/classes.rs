//! Which class an object has. The parser follows a reference back to live objects to guess, adds what elements that
//! gave up have seen, and guards the guess. Casts and `instanceof` are decided for each guessed class beforehand.

use super::stack::primitive;
use super::{Parsed, Parser};
use crate::{Argument, ClassInfo, Sample, Seen};
use sunda_ir::{BinaryOp, ClassId, Condition, Kind, Op, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

/// The most classes that one call or cast tells apart. Others give up.
const MAX_CLASSES: usize = 8;
/// The most samples followed for one value.
const MAX_SAMPLES: usize = 64;
/// The most loads and merges that a value is followed back through.
const MAX_ORIGINS: usize = 100;

type ForClass<'a, P> = &'a dyn Fn(&mut P, Slot, ClassId) -> Parsed;

/// Where a reference comes from.
#[derive(Clone)]
pub(super) enum Origin {
    /// It is this object for good.
    Constant(Sample),
    /// It is like these, where `None` is null.
    Samples(Vec<Option<Sample>>),
    Loaded(Value, Place),
    Any(Vec<Value>),
}

impl Parser<'_> {
    pub(super) fn samples(&mut self, value: Value) -> Vec<Option<Sample>> {
        self.samples_within(value, MAX_ORIGINS)
    }

    fn samples_within(&mut self, value: Value, depth: usize) -> Vec<Option<Sample>> {
        let value = self.func.unrefined(value);
        let mut samples: Vec<_> = match self.origins.get(&value).cloned() {
            None if self.func.as_constant(value).is_some() => return vec![None],
            None => return Vec::new(),
            Some(Origin::Constant(sample)) => return vec![Some(sample)],
            Some(Origin::Samples(samples)) => return samples,
            Some(_) if depth == 0 => return Vec::new(),
            Some(Origin::Loaded(object, place)) => {
                let objects = self.samples_within(object, depth - 1);
                objects.into_iter().flatten().flat_map(|object| self.vm.sample_load(object, place)).collect()
            }
            Some(Origin::Any(values)) => {
                values.into_iter().flat_map(|value| self.samples_within(value, depth - 1)).collect()
            }
        };
        if samples.len() > MAX_SAMPLES {
            samples = samples.iter().copied().step_by(samples.len().div_ceil(MAX_SAMPLES)).collect();
        }
        self.origins.insert(value, Origin::Samples(samples.clone()));
        samples
    }

    /// A loop's parameter may be like what comes round, too.
    pub(super) fn add_samples(&mut self, param: Value, arg: Value) {
        if self.func.kind(param) == Kind::Ref {
            let samples = [self.samples(param), self.samples(arg)].concat();
            self.origins.insert(param, Origin::Samples(samples));
        }
    }

    pub(super) fn seen_here(&mut self) -> Seen {
        self.vm.seen(self.scope().method, self.scope().bci)
    }

    /// Parses the current bytecode once for each class that a resolved slot, which is not null, may have and that is
    /// `wanted`. The last test is a guard.
    pub(super) fn by_class(
        &mut self,
        slot: Slot,
        wanted: &dyn Fn(&ClassInfo) -> bool,
        then: ForClass<'_, Self>,
    ) -> Parsed {
        let mut classes = match slot {
            Slot::Object(index) => vec![self.object(index).class],
            _ => self.guess_classes(primitive(slot)).classes,
        };
        classes.retain(|&class| wanted(&self.vm.class(class)));
        match (slot, classes.first()) {
            (Slot::Object(_), Some(&class)) => then(self, slot, class),
            (Slot::Value(object), _) => {
                let word = self.class_of(object);
                self.dispatch(&classes, word, object, then)
            }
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
            return refined(self, guard);
        }
        self.either(is_class, &refined, &|this, _| this.dispatch(others, word, object, then))
    }

    /// The classes that `object` may have at the current bytecode.
    pub(super) fn guess_classes(&mut self, object: Value) -> Seen {
        let stamp = self.func[object].stamp;
        let mut seen = self.seen_here();
        // What was seen is for the bytecode wherever it is inlined, so samples of this very value come first.
        let samples = self.samples(object);
        let sampled: Vec<ClassId> = samples.iter().flatten().map(|&sample| self.vm.sample_class(sample)).collect();
        let mut classes = Vec::new();
        for class in sampled.into_iter().chain(seen.classes) {
            if !classes.contains(&class) && classes.len() < MAX_CLASSES {
                classes.push(class);
            }
        }
        seen.classes = stamp.exact_class().map_or(classes, |class| vec![class]);
        seen.null = !stamp.is_non_null() && (seen.null || samples.contains(&None));
        seen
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
    pub(super) fn require_class(&mut self, object: Value, class: ClassId, what: Construct) -> Parsed<Value> {
        let word = self.class_of(object);
        let is_class = self.is_class(word, class);
        let guard = self.guard(is_class, what)?;
        Ok(self.refine(object, guard, Stamp::exactly(class)))
    }

    fn is_any_class(&mut self, word: Value, classes: &[ClassId]) -> Value {
        classes.iter().fold(self.func.boolean(false), |any, &class| {
            let is_class = self.is_class(word, class);
            self.binary(BinaryOp::Or, any, is_class)
        })
    }

    pub(super) fn class_name(&mut self, class: ClassId) -> String {
        self.vm.class(class).name.replace('/', ".")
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

    pub(super) fn instance_of(&mut self, index: u16) -> Parsed {
        self.resolved(0, &|this| {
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
            _ => primitive(slot),
        };
        let (guessed, is_object) = (self.guess_classes(object).classes, self.is_not_zero(object));
        self.when(is_object, if_null, |this, anchor| {
            let object = this.refine(object, anchor, Stamp::NON_NULL);
            let (word, info) = (this.class_of(object), this.vm.class(target));
            let passing: Vec<ClassId> =
                guessed.iter().copied().filter(|&class| this.vm.is_subtype(class, target)).collect();
            // The JDK's rare cases, such as a hash map's trees, are large.
            let is_unlikely = info.is_jdk && passing.is_empty() && !guessed.is_empty();
            if &*info.name == "java/lang/Object" {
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
        while slot != null {
            let target = self.loaded_class(index)?;
            match slot {
                Slot::Object(object) if self.vm.is_subtype(self.object(object).class, target) => {
                    slot = self.instead(object)
                }
                _ => return self.resolved(0, &|this| this.cast_resolved(target)),
            }
        }
        Ok(())
    }

    fn cast_resolved(&mut self, target: ClassId) -> Parsed {
        let object = match self.peek(0) {
            Slot::Object(index) if self.vm.is_subtype(self.object(index).class, target) => return Ok(()),
            Slot::Object(_) => return self.give_up(Construct::ClassCast),
            slot => primitive(slot),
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
        self.either(is_null, &|_, _| Ok(()), &|this, anchor| {
            let object = this.refine(object, anchor, Stamp::NON_NULL);
            cast(this, object)
        })
    }
}
