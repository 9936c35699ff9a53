//! The oop map and the debug information. A pc offset is the number of a guard or a pause, counted from 1.

use crate::FrameLayout;
use rustc_hash::FxHashSet;
use sunda_deopt::{DebugInfo, Deopt, Error, FrameShape, Location, OopMap};
use sunda_ir::{Arena, Function, Guard, Value};
use sunda_kernel::Tables;

/// A guard, or a pause, which has no record.
struct Point {
    references: Vec<Location>,
    deopt: Option<Deopt>,
}

#[derive(Default)]
pub struct TableBuilder {
    /// By pc offset, less one.
    points: Vec<Point>,
    /// What the frames of elements need together.
    elements: FrameShape,
    pause_slots: u16,
    /// The references in frames that all lanes share, and the most others that one frame has.
    shared_references: FxHashSet<Value>,
    own_references: u32,
}

impl TableBuilder {
    /// Makes room for a frame. `is_shared` says whether a value is the same for all elements.
    pub(crate) fn add_frame(&mut self, frame: &FrameLayout, is_shared: impl Fn(Value) -> bool) {
        let references = frame.references.iter().map(|&(_, value)| value);
        let (shared, own): (Vec<Value>, Vec<Value>) = references.partition(|&value| is_shared(value));
        self.shared_references.extend(shared);
        self.own_references = self.own_references.max(own.len() as u32);
        self.elements = self.elements.union(frame.shape);
    }

    pub(crate) fn add_guard(&mut self, guard: Guard, had_effect: bool, frame: &FrameLayout) -> i32 {
        let deopt = Deopt {
            cause: guard.cause as u32,
            site: guard.site,
            hoists: guard.hoists.into(),
            had_effect: had_effect && !frame.is_empty(),
            scopes: frame.scopes.clone(),
            objects: frame.objects.clone(),
        };
        let references = frame.references.iter().map(|&(location, _)| location).collect();
        self.add(Point { references, deopt: Some(deopt) })
    }

    /// A pause at which the first `slots` stack slots hold references.
    pub fn add_pause(&mut self, slots: u16) -> i32 {
        self.pause_slots = self.pause_slots.max(slots);
        self.add(Point { references: (0..slots).map(Location::Stack).collect(), deopt: None })
    }

    fn add(&mut self, point: Point) -> i32 {
        self.points.push(point);
        self.points.len() as i32
    }

    pub fn shape(&self) -> FrameShape {
        self.elements.union(FrameShape { slots: self.pause_slots, ..FrameShape::default() })
    }

    pub fn finish(self, lanes: u32, across_elements: bool, func: &Function) -> Result<Tables, Error> {
        let points = || (1..).zip(&self.points);
        let oop_map = OopMap::new(self.shape(), points().map(|(pc, point)| (pc, &point.references[..])))?;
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
            scratch_in_frames: func.scratch,
            tile_rows: 1,
            lane_scratch: func.lane_scratch,
            uses_segments: func.uses_segments(),
            oop_map: oop_map.words().to_vec(),
            debug_info: DebugInfo::encode(points().filter_map(|(pc, point)| Some((pc, point.deopt.as_ref()?)))),
            element_slots: self.elements.slots,
            references,
            races: Vec::new(),
            checks: func.checks.clone(),
            conflict: None,
            forecast: Default::default(),
            loop_lanes: None,
            grid: None,
        })
    }
}
