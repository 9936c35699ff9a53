//! Which class an object has. The parser follows a reference back to live objects to guess, adds what elements that
//! gave up have seen, and guards the guess. Casts and `instanceof` are decided for each guessed class beforehand.

use super::{Parsed, Parser};
use crate::{Argument, Sample, Seen};
use sunda_ir::{BinaryOp, Cause, ClassId, Condition, Kind, Op, Place, Slot, Stamp, Value};

/// The most classes that one call or cast tells apart. Others give up.
const MAX_CLASSES: usize = 8;
/// The most samples followed for one value.
const MAX_SAMPLES: usize = 64;

pub(super) const OTHER_CLASS: &str = "meets an object of a class that the kernel was not compiled for";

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
    fn samples(&mut self, value: Value) -> Vec<Option<Sample>> {
        let value = self.func.unrefined(value);
        let mut samples: Vec<_> = match self.origins.get(&value).cloned() {
            None if self.func.as_constant(value).is_some() => return vec![None],
            None => return Vec::new(),
            Some(Origin::Constant(sample)) => return vec![Some(sample)],
            Some(Origin::Samples(samples)) => return samples,
            Some(Origin::Loaded(object, place)) => {
                let objects = self.samples(object);
                objects.into_iter().flatten().flat_map(|object| self.vm.sample_load(object, place)).collect()
            }
            Some(Origin::Any(values)) => values.into_iter().flat_map(|value| self.samples(value)).collect(),
        };
        if samples.len() > MAX_SAMPLES {
            samples = samples.iter().copied().step_by(samples.len().div_ceil(MAX_SAMPLES)).collect();
        }
        self.origins.insert(value, Origin::Samples(samples.clone()));
        samples
    }

    /// The classes that `object` may have at the current bytecode.
    pub(super) fn guess_classes(&mut self, object: Value) -> Seen {
        let stamp = self.func[object].stamp;
        let mut seen = self.vm.seen(self.scope().method, self.scope().bci);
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

    fn class_word(&mut self, class: ClassId) -> Value {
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
            None => self.give_up(Cause::Unlinked, "uses a class that is not loaded"),
        }
    }

    pub(super) fn require_initialized(&mut self, class: ClassId) -> Parsed {
        if self.vm.class(class).is_initialized {
            return Ok(());
        }
        let what = format!("uses {}, which is not initialized", self.class_name(class));
        self.give_up(Cause::Unlinked, &what)
    }

    /// `checkcast` or `instanceof`.
    pub(super) fn type_test(&mut self, index: u16, is_cast: bool) -> Parsed {
        let on_null = |parser: &mut Self, _| {
            if !is_cast {
                parser.pop_slots(1);
                let no = parser.int(0);
                parser.push_value(no);
            }
            Ok(())
        };
        let object = match self.peek(0) {
            Slot::Value(object) if self.func.as_constant(object).is_some() => return on_null(self, object),
            Slot::Value(object) => object,
            slot => {
                let target = self.loaded_class(index)?;
                return self.test_virtual(slot, target, is_cast);
            }
        };
        let target = self.loaded_class(index)?;
        let seen = self.guess_classes(object);
        if !seen.null {
            let object = self.non_null(object, Cause::Class)?;
            return self.test_object(object, target, &seen.classes, is_cast);
        }
        let is_null = self.is_null(object);
        self.either(is_null, &on_null, &|parser, anchor| {
            let object = parser.refine(object, anchor, Stamp::NON_NULL);
            parser.test_object(object, target, &seen.classes, is_cast)
        })
    }

    fn test_virtual(&mut self, slot: Slot, target: ClassId, is_cast: bool) -> Parsed {
        let Slot::Object(index) = slot else { unreachable!("verified bytecode tests a reference") };
        let passes = self.vm.is_subtype(self.state.objects[index as usize].class, target);
        if is_cast {
            return if passes { Ok(()) } else { self.give_up(Cause::Throw, "fails a cast") };
        }
        self.pop_slots(1);
        let result = self.int(passes.into());
        self.push_value(result);
        Ok(())
    }

    fn test_object(&mut self, object: Value, target: ClassId, guessed: &[ClassId], is_cast: bool) -> Parsed {
        let word = self.class_of(object);
        let is_leaf = self.vm.class(target).is_leaf;
        let passing: Vec<ClassId> = match is_leaf {
            true => vec![target],
            false => guessed.iter().copied().filter(|&class| self.vm.is_subtype(class, target)).collect(),
        };
        let passes = self.is_any_class(word, &passing);
        let result = if is_cast {
            let guard = self.guard(passes, Cause::Class, OTHER_CLASS)?;
            let stamp = if let [only] = passing[..] { Stamp::exactly(only) } else { Stamp::NON_NULL };
            self.refine(object, guard, stamp)
        } else {
            if !is_leaf {
                let is_known = self.is_any_class(word, guessed);
                self.guard(is_known, Cause::Class, OTHER_CLASS)?;
            }
            self.build(Op::Convert(Kind::I32), &[passes])
        };
        self.pop_slots(1);
        self.push_value(result);
        Ok(())
    }
}
