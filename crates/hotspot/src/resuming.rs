//! Describes an element that is in the interpreter to the front end, for a kernel that takes it up there.

use crate::classes::Body;
use crate::compilation::Compilation;
use crate::interpreter::{Activation, Value};
use crate::jni::Object;
use std::sync::Arc;
use sunda_front::{Entry, Resumed, ResumedScope};
use sunda_ir::Kind;

/// The element's frames, outermost first, in a form that may go to another thread.
pub struct Suspended(Vec<Frame>);

struct Frame {
    body: Arc<Body>,
    bci: u32,
    locals: Vec<Slot>,
    stack: Vec<Slot>,
}

/// `None` if it is dead. A reference that is not null has its index in a list of objects.
type Slot = Option<(Kind, Option<usize>)>;

impl Suspended {
    /// It adds to the objects all that the frames need.
    pub fn of(frames: &[Activation], objects: &mut Vec<Object>) -> Suspended {
        objects.extend(frames.iter().map(|frame| frame.body.method.class.mirror));
        let mut slot = |value: &Value| {
            let kind = value.kind()?;
            let object = if kind == Kind::Ref { value.object().non_null() } else { None };
            objects.extend(object);
            Some((kind, object.map(|_| objects.len() - 1)))
        };
        let describe = |frame: &Activation| {
            let local = |(index, value)| if frame.code.is_live(frame.bci, index) { slot(value) } else { None };
            let locals = frame.locals.iter().enumerate().map(local).collect();
            Frame {
                body: frame.body.clone(),
                bci: frame.bci,
                locals,
                stack: frame.stack.iter().map(&mut slot).collect(),
            }
        };
        Suspended(frames.iter().map(describe).collect())
    }
}

impl Compilation<'_> {
    /// The objects are those that [`Suspended::of`] has listed.
    pub fn resume(&mut self, suspended: &Suspended, objects: &[Object]) -> Entry {
        let scope = |frame: &Frame| {
            let method = self.body_id(&frame.body);
            let mut resumed = |slot: &Slot| match *slot {
                None => Resumed::Dead,
                Some((kind, index)) => Resumed::Value(kind, index.map(|index| self.sample(objects[index]))),
            };
            let locals = frame.locals.iter().map(&mut resumed).collect();
            ResumedScope { method, bci: frame.bci, locals, stack: frame.stack.iter().map(resumed).collect() }
        };
        Entry::Resume(suspended.0.iter().map(scope).collect())
    }
}
