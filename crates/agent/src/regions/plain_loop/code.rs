//! What all threads share of a plain loop: its bytecode, its account, and the usual size of its runs.

use crate::regions::account::{Account, Label};
use crate::regions::figures::Place;
use crate::state::agent;
use crate::switch;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use sunda_bytecode::{HookedLoop, Instruction};
use sunda_hotspot::{Body, Env, Java, Jvm, Method};
use sunda_reason::{Construct, Exit, Reason};

/// Whole runs are compared with each other if they take Java no longer than this.
const LONGEST_EPOCH: Duration = Duration::from_millis(40);
/// Runs that differ by less than this factor are in one race.
const ALIKE: u64 = 8;

pub struct PlainLoop {
    pub account: Arc<Account>,
    pub hook: HookedLoop,
    pub slice: Arc<Body>,
    pub iteration: Arc<Body>,
    /// What stands for the size of its regions: the iterations of a usual run, or 1 if that is long or has not ended.
    size: AtomicU64,
    /// The iterations of the last run that has ended, or zero.
    pub(super) last_run: AtomicU64,
    pub(super) has_been_entered: AtomicBool,
}

impl PlainLoop {
    /// The method's class must be kept alive meanwhile. `source` names it in the report, if not its own line.
    pub fn new(jvm: &Jvm, env: Env, method: &Method, hook: HookedLoop, source: Option<Place>) -> Java<PlainLoop> {
        let slice = jvm.excerpt(env, method, |code| hook.slice(code))?;
        let iteration = jvm.excerpt(env, method, |code| hook.iteration(code))?;
        let place = slice.place(hook.range.start);
        let exit = |construct: &Construct| Exit { place: place.clone(), through: None, construct: construct.clone() };
        let construct = slice.code.as_ref().and(iteration.code.as_ref()).err();
        let construct = construct.or((!jvm.can_interpret()).then_some(&Construct::EffectWithoutInterpreter));
        let refusal = construct.map(|construct| Reason::AlwaysExits(exit(construct).into()));
        let source = source.unwrap_or_else(|| match agent().options.is_reported() {
            true => Place::in_method(env, &slice, place),
            false => Place { words: place, ..Place::default() },
        });
        let label = Label { family: hook.number.into(), source, is_loop: true };
        let account = Account::open(label, refusal, &agent().options);
        Ok(PlainLoop {
            account,
            hook,
            slice,
            iteration,
            size: 1.into(),
            last_run: 0.into(),
            has_been_entered: false.into(),
        })
    }

    /// Whether it has three loops inside each other, and no call.
    pub fn is_deep_nest(&self) -> bool {
        let is_call = |(_, instruction): &(u32, Instruction)| matches!(instruction, Instruction::Invoke(..));
        self.slice.code.as_ref().is_ok_and(|code| {
            let loops = code.loops();
            let depth = |start: u32| loops.iter().filter(|outer| outer.contains(&start)).count();
            !code.instructions.iter().any(is_call) && loops.iter().any(|inner| depth(inner.start) >= 3)
        })
    }

    pub fn is_switched_off(&self) -> bool {
        let is_off = switch::is_turned()
            && (switch::stops_all() || self.account.kernels.ready().iter().any(|loaded| loaded.is_switched_off()));
        if is_off {
            self.account.figures.lock().held_back_by = Some(Reason::SwitchedOff);
        }
        is_off
    }

    /// Whether it has a call or an inner loop.
    pub fn may_hold_regions(&self) -> bool {
        let is_call = |(_, instruction): &(u32, Instruction)| matches!(instruction, Instruction::Invoke(..));
        self.iteration.code.as_ref().is_ok_and(|code| {
            code.loops().iter().any(|inner| inner.start > self.hook.range.start)
                || code.instructions.iter().any(is_call)
        })
    }

    pub(super) fn size(&self) -> u64 {
        self.size.load(Relaxed)
    }

    /// What so many iterations take in code that HotSpot has optimized, if that is known.
    pub fn time_in_warm_java(&self, iterations: u64) -> Option<Duration> {
        let each = self.account.policy.lock().on_processor().baseline_cost();
        each.filter(|_| self.account.warmth.is_warm())
            .map(|each| Duration::from_nanos((each * iterations as f64) as u64))
    }

    /// A run has ended after so many iterations.
    pub fn note_run(&self, iterations: u64) {
        self.last_run.store(iterations.max(1), Relaxed);
        let size = self.size();
        if iterations > size * ALIKE || size > iterations * ALIKE {
            let each = self.account.policy.lock().on_processor().baseline_cost();
            let is_long = each.is_none_or(|nanos| nanos * iterations as f64 > LONGEST_EPOCH.as_nanos() as f64);
            self.size.store(if is_long { 1 } else { iterations.max(1) }, Relaxed);
        }
    }
}
