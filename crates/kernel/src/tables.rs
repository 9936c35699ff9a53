//! The oop map and the debug information. A pc offset is the number of a guard or a pause, counted from 1.

use crate::Tables;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_deopt::{DebugInfo, Deopt, Error, FrameShape, Location, ObjectInfo, OopMap, ScopeInfo, Source, ValueKind};
use sunda_ir::{Arena, FrameState, Function, Guard, Kind, Slot, Value};

#[derive(Default)]
pub struct TableBuilder {
    /// By pc offset, less one: the references, and the record of a guard.
    points: Vec<(Vec<Location>, Option<Deopt>)>,
    elements: FrameShape,
    pause_slots: u16,
    /// The references in frames that all lanes share, and the most others that one frame has.
    shared_references: FxHashSet<Value>,
    own_references: u32,
}

/// Where the values of a frame state lie in a frame.
#[derive(Clone, Default)]
pub struct FrameLayout {
    pub values: Vec<(Location, Value)>,
    references: Vec<Location>,
    scopes: Vec<ScopeInfo>,
    objects: Vec<ObjectInfo>,
}

impl FrameLayout {
    /// Whether the element is simply run again.
    pub fn is_empty(&self) -> bool {
        self.scopes.is_empty()
    }
}

impl TableBuilder {
    pub fn lay_out(
        &mut self,
        func: &Function,
        state: &FrameState,
        is_shared: impl Fn(Value) -> bool,
    ) -> Result<FrameLayout, Error> {
        let (mut shape, mut layout) = (FrameShape::default(), FrameLayout::default());
        let (mut locations, mut own) = (FxHashMap::default(), 0);
        for value in state.values().filter(|&value| func.as_constant(value).is_none()) {
            if locations.contains_key(&value) {
                continue;
            }
            let location = shape.allocate(func.kind(value).bits() == 64)?;
            locations.insert(value, location);
            layout.values.push((location, value));
            if func.kind(value) == Kind::Ref {
                layout.references.push(location);
                self.shared_references.extend(is_shared(value).then_some(value));
                own += u32::from(!is_shared(value));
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
        layout.objects = state
            .objects
            .iter()
            .map(|object| ObjectInfo { class: object.class.0, fields: sources(&object.fields) })
            .collect();
        self.elements = self.elements.union(shape);
        self.own_references = self.own_references.max(own);
        Ok(layout)
    }

    pub fn add_guard(&mut self, guard: Guard, had_effect: bool, layout: &FrameLayout) -> i32 {
        let FrameLayout { references, scopes, objects, .. } = layout.clone();
        let deopt = Deopt {
            cause: guard.cause as u32,
            site: guard.site,
            hoists: guard.hoists.into(),
            had_effect: had_effect && !scopes.is_empty(),
            scopes,
            objects,
        };
        self.points.push((references, Some(deopt)));
        self.points.len() as i32
    }

    /// A pause at which the first `slots` stack slots hold references.
    pub fn add_pause(&mut self, slots: u16) -> i32 {
        self.pause_slots = self.pause_slots.max(slots);
        self.points.push(((0..slots).map(Location::Stack).collect(), None));
        self.points.len() as i32
    }

    pub fn shape(&self) -> FrameShape {
        self.elements.union(FrameShape { slots: self.pause_slots, ..FrameShape::default() })
    }

    pub fn finish(self, lanes: u32, across_elements: bool, func: &Function) -> Result<Tables, Error> {
        let points = || (1..).zip(&self.points);
        let oop_map = OopMap::new(self.shape(), points().map(|(pc, point)| (pc, &point.0[..])))?;
        // A service has up to two references among its operands.
        let each = self.own_references + 2 + func.scratch.0[Arena::References as usize];
        let references = self.shared_references.len() as u32 + each * lanes + u32::from(self.pause_slots);
        Ok(Tables {
            lanes,
            across_elements,
            refills: false,
            rivals: Vec::new(),
            output: func.output,
            scratch: func.scratch,
            uses_segments: func.uses_segments(),
            oop_map: oop_map.words().to_vec(),
            debug_info: DebugInfo::encode(points().filter_map(|(pc, point)| Some((pc, point.1.as_ref()?)))),
            element_slots: self.elements.slots,
            references,
            races: Vec::new(),
            checks: func.checks.clone(),
            conflict: None,
            grid: None,
        })
    }
}

pub fn value_kind(kind: Kind) -> ValueKind {
    match kind {
        Kind::Bool | Kind::I32 => ValueKind::Int,
        Kind::I64 | Kind::Pointer => ValueKind::Long,
        Kind::F32 => ValueKind::Float,
        Kind::F64 => ValueKind::Double,
        Kind::Ref => ValueKind::Reference,
    }
}
