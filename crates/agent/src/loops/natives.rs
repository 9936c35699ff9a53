//! The native methods of `SundaLoops`, which a loop calls while its gate is open.
//!
//! # Safety
//! Only the JVM may call them, with this thread's environment. The arrays are those of a `SundaLoops.Locals`. Any class
//! can get here, so what they hold is used only if the caller is the method that was given the hook.

use super::header::{frame_at_header, values_of};
use super::site::{self, Site};
use super::usage::Usage;
use super::{callers, steps};
use crate::faults::{contained, or_throw, returning};
use crate::regions::driver::STACK_TO_RUN;
use crate::regions::plain_loop::PlainLoop;
use crate::regions::plain_loop::driver::{self, Entry, JavaSlice, Next, Outcome};
use crate::state::agent;
use std::cell::RefCell;
use std::time::Instant;
use sunda_bytecode::{Gate, Local, Way};
use sunda_devices::Target;
use sunda_helpers::loops as java;
use sunda_hotspot::{Env, Java, JavaValue, Jvm, Object, Thrown, Value};
use sunda_ir::{JavaType, Kind};
use sunda_kernel::EXCELLENT;
use sunda_reason::Reason;

/// The loop's frame lies under those of `offer` and of `run`.
const CALLER: usize = 2;
const ALL_THE_REST: u32 = i32::MAX as u32;
/// A thread forgets its oldest run if it has more under way.
const MAX_RUNS: usize = 16;

thread_local! {
    static RUNS: RefCell<Vec<Run>> = const { RefCell::new(Vec::new()) };
}

/// A run of a loop that Java is going on with. One that ends by an exception stays until the next begins.
struct Run {
    site: &'static Site,
    /// There is none if the run stays in Java.
    code: Option<&'static PlainLoop>,
    began: Instant,
    /// Without those that Java has been given last.
    iterations: u64,
    fuel: u32,
    slice: Option<JavaSlice>,
}

/// The arrays in which the stub has put the loop's inputs, and from which it takes its outputs.
struct Locals {
    env: Env,
    numbers: Object,
    objects: Object,
}

pub fn has_stack(env: Env) -> bool {
    agent().free_stack(env) >= STACK_TO_RUN
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_invoke_SundaLoops_hasStack(env: Env, _: Object) -> bool {
    has_stack(env)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_invoke_SundaLoops_ended(env: Env, _: Object, number: i32, fuel: i32) {
    let end = || {
        let mut run = Run::take(number.try_into().ok()?)?;
        run.count(env, u64::from(run.fuel).saturating_sub(fuel as u64));
        run.end(env).ok()
    };
    _ = contained(end);
    returning(env, Ok(()));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_invoke_SundaLoops_00024Locals_offer(
    env: Env,
    _: Object,
    number: i32,
    last: i32,
    numbers: Object,
    objects: Object,
) -> i64 {
    let Some(site) = site::numbered(number) else { return ALL_THE_REST.into() };
    let locals = Locals { env, numbers, objects };
    returning(env, or_throw(env, || env.frame(|| offer(site, last.into(), &locals)))).unwrap_or(0)
}

fn offer(site: &'static Site, last: i64, locals: &Locals) -> Java<i64> {
    let env = locals.env;
    let hook = &site.hook;
    let inputs = locals.read(&hook.inputs)?;
    let under_way = Run::take(hook.number).filter(|_| last != java::IS_NEW_RUN);
    let is_new_run = last == java::IS_NEW_RUN;
    let mut run = under_way.unwrap_or_else(|| Run::new(site));
    // The first iteration has yet to come to such a gate.
    let free = u32::from(hook.gate == Gate::AtEnd);
    if last == java::WAS_TIMED {
        run.count(env, u64::from(run.fuel) + u64::from(free));
    }
    let for_steps = steps::code_for(site, env, CALLER);
    let Some((jvm, code)) = for_steps.or_else(|| usable_code(site, env)) else {
        // Its end is told all the same, so that short runs stop coming here.
        Run { code: None, fuel: ALL_THE_REST, slice: None, ..run }.keep();
        return Ok(locals.write(None, &inputs[..hook.carried], ALL_THE_REST)? | 1 << java::TIMED_SHIFT);
    };
    let frame = frame_at_header(code, inputs);
    let mut outcome = if for_steps.is_some() {
        Outcome { frame, iterations: 0, next: Ok(Next::Steps) }
    } else {
        run.code = Some(code);
        let invite_loop = &|| steps::invite(env, Some(site));
        driver::drive(
            jvm,
            env,
            code,
            Entry { frame, is_new_run, callers: Vec::new(), may_step: steps::may_try(site), invite_loop },
        )
    };
    if matches!(outcome.next, Ok(Next::Steps)) {
        outcome = steps::run(jvm, env, site, code, outcome.frame);
    }
    let Outcome { frame, iterations, next } = outcome;
    run.iterations += iterations;
    let carried = values_of(&frame, &hook.inputs[..hook.carried]);
    match next {
        Ok(Next::Slice(slice)) => {
            let fuel = slice.iterations - free;
            Run { slice: Some(slice), fuel, ..run }.keep();
            Ok(locals.write(None, &carried, fuel)? | 1 << java::TIMED_SHIFT)
        }
        Ok(Next::Steps) => unreachable!("they have been run"),
        Ok(Next::Iterations(count)) => {
            if count == 1 {
                run.end(env)?
            } else {
                run.keep()
            }
            locals.write(None, &carried, count.saturating_sub(free))
        }
        Ok(Next::Exit(mut frame)) => {
            run.end(env)?;
            let position = hook.exit_at(frame.bci).expect("an excerpt ends only at an exit");
            let exit = &hook.exits[position];
            let mut outputs = values_of(&frame, &exit.outputs);
            // What is returned or thrown lies on top, but for the second half of a long or a double.
            frame.stack.retain(|value| value.kind().is_some());
            if matches!(exit.way, Way::Return(Some(_)) | Way::Throw) {
                outputs.extend(frame.stack.pop());
            }
            locals.write(Some(position), &outputs, 0)
        }
        // The method's handlers must find the locals as they were at the last header.
        Err(Thrown(thrown)) => {
            let position = hook.exit_for_exceptions().ok_or(Thrown(thrown))?;
            let outputs = [values_of(&frame, &hook.exits[position].outputs), vec![Value::owning(env, thrown)]];
            locals.write(Some(position), &outputs.concat(), 0)
        }
    }
}

/// `None` if this run is to stay in Java.
fn usable_code(site: &'static Site, env: Env) -> Option<(&'static Jvm, &'static PlainLoop)> {
    if !site.hook.is_numeric {
        return None;
    }
    let tool = agent().tool;
    let (frame, caller) = if site.is_shared {
        let stack = tool.stack(Object::NULL, CALLER + callers::MAX_DEPTH)?;
        (*stack.get(CALLER)?, Some(callers::find(env, &stack[CALLER + 1..])?))
    } else {
        (tool.frame(CALLER as i32)?, None)
    };
    let usage = if agent().options.eager { Usage::of(site, caller) } else { Usage::known(site, caller) };
    let usage = usage.filter(|usage| usage.is_on())?;
    usage.history.lock().last_offer = Some(Instant::now());
    let usable = || {
        let jvm = agent().jvm(env)?;
        let code = usage.code(jvm, env, frame.method)?;
        let is_refused = code.account.refusal_on(Target::PROCESSOR).is_some_and(|reason| !is_worth_waiting(&reason));
        let is_current = !agent().has_seen_redefinition() || code.slice.is_current(env);
        (is_current && (!is_refused || code.has_hope_of_gpu())).then_some((jvm, code))
    };
    let usable = usable();
    if usable.is_none() {
        usage.turn(env, false);
    }
    usable
}

/// A loop can soon pay for an excellent kernel.
fn is_worth_waiting(reason: &Reason) -> bool {
    reason.is_passing() || matches!(reason, Reason::CostlyToCompile(forecast) if forecast.speed >= EXCELLENT)
}

impl Run {
    fn new(site: &'static Site) -> Run {
        Run { site, code: None, began: Instant::now(), iterations: 0, fuel: 0, slice: None }
    }

    fn take(number: u16) -> Option<Run> {
        RUNS.with_borrow_mut(|runs| Some(runs.remove(runs.iter().position(|run| run.site.hook.number == number)?)))
    }

    /// Java has run so many of the iterations that it was given.
    fn count(&mut self, env: Env, iterations: u64) {
        self.iterations += iterations;
        if let (Some(slice), Some(code), Some(jvm)) = (self.slice.take(), self.code, agent().probed_jvm()) {
            slice.end(jvm, env, code, iterations);
        }
    }

    fn keep(self) {
        RUNS.with_borrow_mut(|runs| {
            runs.drain(..runs.len().saturating_sub(MAX_RUNS - 1));
            runs.push(self);
        });
    }

    fn end(self, env: Env) -> Java<()> {
        self.code.inspect(|code| code.note_run(self.iterations));
        if agent().options.eager {
            return Ok(());
        }
        // A run that is short only thanks to its kernel has repaid its call.
        let in_java = self.code.and_then(|code| code.time_in_warm_java(self.iterations));
        self.site.note_run(env, self.iterations, self.began.elapsed().max(in_java.unwrap_or_default()))
    }
}

impl Locals {
    fn read(&self, inputs: &[Local]) -> Java<Vec<Value>> {
        let env = self.env;
        let [mut numbers, mut objects] = [0.., 0..];
        let read = |input: &Local| match input.kind {
            Kind::Ref => Ok(Value::owning(env, env.object_at(self.objects, objects.next().unwrap_or_default())?)),
            kind => {
                let number = env.element(self.numbers, numbers.next().unwrap_or_default(), JavaType::Long)?;
                Ok(Value::Bits(kind, kind.normalize(number.bits())))
            }
        };
        inputs.iter().map(read).collect()
    }

    /// Gives the answer for the stub. Without an exit it goes to the header.
    fn write(&self, exit: Option<usize>, outputs: &[Value], fuel: u32) -> Java<i64> {
        let (objects, numbers): (Vec<&Value>, Vec<&Value>) =
            outputs.iter().partition(|it| it.kind() == Some(Kind::Ref));
        for (index, number) in (0..).zip(numbers) {
            self.env.set_element(self.numbers, index, JavaType::Long, JavaValue::from(number.bits() as i64))?;
        }
        for (index, object) in (0..).zip(&objects) {
            self.env.set_element(self.objects, index, JavaType::Object, object.object().into())?;
        }
        let exit = exit.map_or(0, |position| position as i64 + 1);
        Ok(i64::from(fuel) | exit << java::EXIT_SHIFT | (objects.len() as i64) << java::OBJECTS_SHIFT)
    }
}
