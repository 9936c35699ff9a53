//! What the rest of the core sees of a plain loop.

use super::code::PlainLoop;
use crate::regions::region::{Extent, Order, Plan, Planner, Region};
use std::cell::RefCell;
use std::sync::Arc;
use sunda_front::{Emission, Entry, Request, Resumed};
use sunda_hotspot::{Activation, Body, Compilation, Env, Jvm, Object, Skipped, Value};
use sunda_ir::{Kind, Output};
use sunda_kernel::Capabilities;
use sunda_reason::Reason;

/// A loop on one thread.
pub struct Offered<'a> {
    pub env: Env,
    pub code: &'a PlainLoop,
    /// Its frame at the header, unless this is not the loop's thread.
    pub frame: Option<RefCell<Activation>>,
    /// A local handle of its class.
    holder: Value,
    pub callers: Vec<(Arc<Body>, u32)>,
}

struct LoopPlanner {
    slice: Arc<Body>,
    /// For each input: its slot, its kind, and where the object that it holds lies among the planner's.
    inputs: Vec<(u16, Kind, Option<usize>)>,
    has_samples: bool,
}

impl<'a> Offered<'a> {
    pub fn unseen(env: Env, code: &'a PlainLoop) -> Offered<'a> {
        Offered {
            env,
            code,
            frame: None,
            callers: Vec::new(),
            holder: Value::owning(env, code.slice.method.class.pin(env)),
        }
    }

    pub fn at(env: Env, code: &'a PlainLoop, frame: Activation) -> Offered<'a> {
        Offered { frame: Some(frame.into()), ..Offered::unseen(env, code) }
    }
}

impl Region for Offered<'_> {
    fn env(&self) -> Env {
        self.env
    }

    fn extent(&self) -> Extent {
        Extent { elements: self.code.size(), fair_share: self.code.size(), is_whole: false }
    }

    fn order(&self) -> Order {
        Order::Sequential
    }

    fn planner(&self) -> (Box<dyn Planner>, Vec<Object>) {
        let mut objects = vec![self.receiver()];
        let mut inputs = Vec::new();
        for input in &self.code.hook.inputs {
            let frame = self.frame.as_ref().filter(|_| input.kind == Kind::Ref);
            let object = frame.and_then(|frame| frame.borrow().locals[usize::from(input.slot)].object().non_null());
            objects.extend(object);
            inputs.push((input.slot, input.kind, object.map(|_| objects.len() - 1)));
        }
        (Box::new(LoopPlanner { slice: self.code.slice.clone(), inputs, has_samples: self.frame.is_some() }), objects)
    }

    fn receiver(&self) -> Object {
        self.holder.object()
    }

    fn skipped(&self, _: i64) -> Skipped {
        Skipped::NONE
    }

    fn callers(&self) -> &[(Arc<Body>, u32)] {
        &self.callers
    }
}

impl Planner for LoopPlanner {
    fn plan(
        &self,
        _: &Jvm,
        vm: &mut Compilation,
        objects: &[Object],
        capabilities: Capabilities,
        resumed: Option<Entry>,
    ) -> Result<Plan, Reason> {
        let entry = resumed.unwrap_or_else(|| {
            let code = self.slice.code.as_ref().expect("a loop that has none is refused");
            let mut locals = vec![Resumed::Dead; usize::from(code.max_locals) - 2];
            for &(slot, kind, object) in &self.inputs {
                locals[usize::from(slot)] = match self.has_samples {
                    true => Resumed::Value(kind, object.map(|index| vm.sample(objects[index]))),
                    false => Resumed::Unseen(kind),
                };
            }
            Entry::Loop { method: vm.body_id(&self.slice), locals }
        });
        let request = Request {
            entry,
            last_sink: None,
            output: Output::Nothing,
            emission: Emission::Once,
            capabilities,
            last_sink_runs_program: false,
            forbids_effects: None,
            may_guess: false,
            doubts_guards: false,
            max_bytecodes: usize::MAX,
        };
        Ok(Plan { request, ignores_split: false, has_samples: self.has_samples })
    }
}
