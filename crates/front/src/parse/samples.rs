//! Follows a reference back to live objects that it may be. They only serve for guesses, and each guess is guarded.

use super::Parser;
use crate::Sample;
use std::collections::BTreeSet;
use sunda_ir::{ClassId, Kind, Place, Value};

/// The most samples followed for one value.
const MAX_SAMPLES: usize = 64;

/// The most loads and merges that a value is followed back through.
const MAX_STEPS: usize = 100;

/// Where a reference comes from.
#[derive(Clone)]
pub(super) enum Provenance {
    /// It is this object for good.
    Constant(Sample),
    /// It is like these, where `None` is null.
    Samples(Vec<Option<Sample>>),
    /// It was loaded from this object.
    Loaded(Value, Place),
    /// It is one of these.
    Any(Vec<Value>),
}

impl Parser<'_> {
    pub(crate) fn samples(&mut self, value: Value) -> Vec<Option<Sample>> {
        self.samples_within(value, MAX_STEPS)
    }

    fn samples_within(&mut self, value: Value, depth: usize) -> Vec<Option<Sample>> {
        let value = self.func.unrefined(value);
        let mut samples: Vec<_> = match self.provenance.get(&value).cloned() {
            None if self.func.as_constant(value).is_some() => return vec![None],
            None => return Vec::new(),
            Some(Provenance::Constant(sample)) => return vec![Some(sample)],
            Some(Provenance::Samples(samples)) => return samples,
            Some(_) if depth == 0 => return Vec::new(),
            Some(Provenance::Loaded(object, place)) => {
                let objects = self.samples_within(object, depth - 1);
                objects.into_iter().flatten().flat_map(|object| self.vm.sample_load(object, place)).collect()
            }
            Some(Provenance::Any(values)) => {
                values.into_iter().flat_map(|value| self.samples_within(value, depth - 1)).collect()
            }
        };
        if samples.len() > MAX_SAMPLES {
            samples = samples.iter().copied().step_by(samples.len().div_ceil(MAX_SAMPLES)).collect();
        }
        self.provenance.insert(value, Provenance::Samples(samples.clone()));
        samples
    }

    /// The classes of the element's own objects that the value may be, where paths have met. They have no samples.
    pub(super) fn own_classes(&self, value: Value) -> Vec<ClassId> {
        self.own_classes.get(&self.func.unrefined(value)).cloned().unwrap_or_default()
    }

    /// A new parameter is one of these values.
    pub(super) fn note_sources(&mut self, param: Value, values: Vec<Value>) {
        let classes_of =
            |&value: &Value| self.func[value].stamp.exact_class().map_or(self.own_classes(value), |it| vec![it]);
        let classes = Vec::from_iter(BTreeSet::from_iter(values.iter().flat_map(classes_of)));
        if !classes.is_empty() {
            self.own_classes.insert(param, classes);
        }
        self.provenance.insert(param, Provenance::Any(values));
    }

    /// A loop's parameter may be like what comes round, too.
    pub(super) fn add_samples(&mut self, param: Value, arg: Value) {
        if self.func.kind(param) == Kind::Ref {
            let samples = [self.samples(param), self.samples(arg)].concat();
            self.provenance.insert(param, Provenance::Samples(samples));
        }
    }
}
