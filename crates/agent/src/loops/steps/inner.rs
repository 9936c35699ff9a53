//! The hooked loops that the stepper comes to. It has no gates, so it offers them to their driver itself.

use crate::loops::header::{frame_at_header, values_of};
use crate::loops::site::{self, Site};
use crate::loops::usage::Usage;
use crate::regions::devices;
use crate::regions::plain_loop::PlainLoop;
use crate::regions::plain_loop::driver::{self, Entry, Next, Outcome};
use crate::state::agent;
use rustc_hash::FxHashMap;
use std::time::Instant;
use sunda_bytecode::Local;
use sunda_hotspot::{Activation, Env, Interpreter, Java, Jvm, Thrown, Value, in_frame};

#[derive(Default)]
pub struct InnerLoops {
    /// By the serial number of a method's body.
    sites: FxHashMap<u64, Vec<&'static Site>>,
}

/// Where a loop has left the interpreter.
pub enum Left {
    /// At its header, from where it has little to do itself.
    AtHeader,
    /// At its header, since it is Java's turn.
    ToJava,
    /// At this bytecode, with the last values on its stack.
    Behind(u32),
    /// At its header, by an exception that is the last of the values.
    Throwing,
}

impl InnerLoops {
    /// The one at whose header the frame stands, if it is to be offered.
    pub fn at(&mut self, jvm: &Jvm, env: Env, frame: &Activation) -> Option<&'static PlainLoop> {
        let method = frame.body.method.id;
        let sites = self.sites.entry(frame.body.serial).or_insert_with(|| site::in_method(method));
        let site =
            sites.iter().find(|site| site.hook.range.start == frame.bci && site.hook.is_numeric && !site.is_shared)?;
        let usage =
            Usage::of(site, None).filter(|usage| usage.is_on() || devices::named_gpu(&agent().options).is_some())?;
        usage.history.lock().last_offer = Some(Instant::now());
        let code = usage.code(jvm, env, method).filter(|code| code.account.refusal.is_none() && !site.is_stepped())?;
        code.slice.is_current(env).then_some(code)
    }
}

/// Runs the loop at whose header the innermost frame stands, as far as its driver wants to. Gives what it has thrown.
pub fn drive(
    jvm: &'static Jvm,
    env: Env,
    interpreter: &mut Interpreter,
    code: &PlainLoop,
) -> Java<(Left, Option<Value>)> {
    let (frame, callers) = interpreter.frames().split_last().expect("a method is running");
    let inputs = code.hook.inputs.iter().map(|input| frame.locals[usize::from(input.slot)].clone()).collect();
    let entry = Entry {
        frame: frame_at_header(code, inputs),
        is_new_run: true,
        callers: callers.iter().map(|caller| (caller.body.clone(), caller.bci)).collect(),
        may_step: devices::named_gpu(&agent().options).is_some(),
        invite_loop: &|| false,
    };
    // The driver leaves handles behind.
    let (mut values, (locals, left)) = in_frame(env, || take_apart(env, code, driver::drive(jvm, env, code, entry)))?;
    let mut rest = values.split_off(locals.len());
    let frame = interpreter.top();
    for (local, value) in locals.iter().zip(values) {
        frame.set_local(local.slot, value);
    }
    if let Left::Behind(bci) = left {
        (frame.bci, frame.stack) = (bci, std::mem::take(&mut rest));
    }
    Ok((left, rest.pop()))
}

/// The values begin with those of the locals.
fn take_apart(
    env: Env,
    code: &PlainLoop,
    Outcome { frame, iterations, next }: Outcome,
) -> (Vec<Value>, (&[Local], Left)) {
    let hook = &code.hook;
    let carried = &hook.inputs[..hook.carried];
    let mut values = values_of(&frame, carried);
    if iterations > 0 && matches!(next, Ok(Next::Iterations(1) | Next::Exit(_))) {
        code.note_run(iterations);
    }
    let left = match next {
        Ok(Next::Steps | Next::Iterations(..=1)) => Left::AtHeader,
        Ok(Next::Slice(_) | Next::Iterations(_)) => Left::ToJava,
        Ok(Next::Exit(last)) => {
            let outputs = &hook.exits[hook.exit_at(last.bci).expect("an excerpt ends only at an exit")].outputs;
            return ([values_of(&last, outputs), last.stack].concat(), (outputs, Left::Behind(last.bci)));
        }
        Err(Thrown(thrown)) => {
            values.push(Value::owning(env, thrown));
            Left::Throwing
        }
    };
    (values, (carried, left))
}
