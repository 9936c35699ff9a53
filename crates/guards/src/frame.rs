//! Where the values of a frame state lie in a frame.

use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use sunda_deopt::{Error, FrameShape, Location, ObjectInfo, ScopeInfo, Source};
use sunda_ir::{FrameState, Function, Kind, Slot, Value};
use sunda_kernel::value_kind;

/// The default is that of an element which is run again.
#[derive(Default)]
pub struct FrameLayout {
    /// What must be stored. A value is there once however many slots have it, and a constant not at all.
    pub values: Vec<(Location, Value)>,
    pub(crate) references: Vec<(Location, Value)>,
    pub(crate) shape: FrameShape,
    pub(crate) scopes: Vec<ScopeInfo>,
    pub(crate) objects: Vec<ObjectInfo>,
}

impl FrameLayout {
    pub(crate) fn new(func: &Function, state: &FrameState) -> Result<FrameLayout, Error> {
        let mut layout = FrameLayout::default();
        let mut locations = FxHashMap::default();
        for value in state.values().filter(|&value| func.as_constant(value).is_none()) {
            let Entry::Vacant(entry) = locations.entry(value) else { continue };
            let location = *entry.insert(layout.shape.allocate(func.kind(value).bits() == 64)?);
            layout.values.push((location, value));
            if func.kind(value) == Kind::Ref {
                layout.references.push((location, value));
            }
        }
        let source = |slot: &Slot| match *slot {
            Slot::Dead => Source::Dead,
            Slot::Object(index) => Source::Object(index),
            Slot::Value(value) => match func.as_constant(value) {
                Some(bits) => Source::Constant(value_kind(func.kind(value)), bits),
                None => Source::Saved(value_kind(func.kind(value)), locations[&value]),
            },
        };
        let sources = |slots: &[Slot]| slots.iter().map(source).collect();
        for scope in &state.scopes {
            layout.scopes.push(ScopeInfo {
                method: scope.method.0,
                bci: scope.bci,
                locals: sources(&scope.locals),
                stack: sources(&scope.stack),
            });
        }
        for object in &state.objects {
            layout.objects.push(ObjectInfo { class: object.class.0, fields: sources(&object.fields) });
        }
        Ok(layout)
    }

    /// Whether the element is simply run again.
    pub fn is_empty(&self) -> bool {
        self.scopes.is_empty()
    }
}
