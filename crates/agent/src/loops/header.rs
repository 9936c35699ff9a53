//! A hooked loop's locals, as a frame of one of its excerpts has them.

use crate::regions::plain_loop::PlainLoop;
use sunda_bytecode::Local;
use sunda_hotspot::{Activation, Value};

pub fn frame_at_header(code: &PlainLoop, inputs: Vec<Value>) -> Activation {
    let body = code.slice.clone();
    let bytecode = body.code.clone().expect("a loop that has none is refused");
    let mut locals = vec![Value::Dead; bytecode.max_locals.into()];
    for (input, value) in code.hook.inputs.iter().zip(inputs) {
        locals[usize::from(input.slot)] = value;
    }
    Activation { body, code: bytecode, bci: 0, locals, stack: Vec::new() }
}

/// One that is dead there may hold anything, and becomes zero.
pub fn values_of(frame: &Activation, locals: &[Local]) -> Vec<Value> {
    let value_of = |local: &Local| {
        let value = &frame.locals[usize::from(local.slot)];
        let is_live = frame.bci == 0 || frame.code.is_live(frame.bci, local.slot.into());
        if is_live && value.kind() == Some(local.kind) { value.clone() } else { Value::Bits(local.kind, 0) }
    };
    locals.iter().map(value_of).collect()
}
