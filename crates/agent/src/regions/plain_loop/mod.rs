//! A plain loop as a region. Its elements are its iterations, and its kernel takes a [slice](HookedLoop::slice) of them
//! as one element with an inner loop. So lanes run only where the compiler shows that nobody can tell.
//!
//! The loop's own frame runs it in Java, and so calls the [`driver`], which says how many iterations it is to run next.

pub mod driver;
mod planner;

use super::account::{Account, Label};
use super::figures::Place;
use super::loaded::Start;
use super::{build, funding};
use crate::state::agent;
use planner::Offered;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use sunda_bytecode::HookedLoop;
use sunda_devices::Target;
use sunda_hotspot::{Body, Env, Java, Jvm, Method};
use sunda_reason::{Construct, Exit, Forecast, Reason};

/// Whole runs are compared with each other if they take Java no longer than this.
const LONGEST_EPOCH: Duration = Duration::from_millis(40);
/// Runs that differ by less than this factor are in one race.
const ALIKE: u64 = 8;

pub struct PlainLoop {
    pub account: Arc<Account>,
    pub hook: HookedLoop,
    pub slice: Arc<Body>,
    iteration: Arc<Body>,
    /// What stands for the size of its regions: the iterations of a usual run, or 1 if that is long or has not ended.
    size: AtomicU64,
    has_been_entered: AtomicBool,
}

/// How far a loop has got with its kernel.
#[derive(Debug)]
pub enum Progress {
    Compiling,
    Ready(Forecast),
    /// The front end needs to see the objects in its locals.
    NeedsSamples,
    Refused(Reason),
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
        Ok(PlainLoop { account, hook, slice, iteration, size: 1.into(), has_been_entered: false.into() })
    }

    /// Has its kernel compiled, as far as it can pay for that, without entering the loop. Its class must be kept alive.
    pub fn prepare(&self, env: Env) -> Progress {
        if self.has_been_entered.load(Relaxed) && self.account.refusal_on(Target::PROCESSOR).is_some() {
            return Progress::NeedsSamples;
        }
        let start = Start::first(Target::PROCESSOR);
        let obtain = || build::obtain(&self.account, &Offered::unseen(env, self), &start, &[]);
        let loaded = self.account.refusal.is_none().then(obtain).flatten();
        match (loaded, self.account.refusal_on(Target::PROCESSOR)) {
            (Some(loaded), _) => Progress::Ready(loaded.kernel.tables.forecast),
            (_, Some(Reason::AlwaysExits(exit))) if exit.construct == Construct::UnexpectedClass => {
                Progress::NeedsSamples
            }
            (_, Some(reason)) => Progress::Refused(reason),
            (None, None) => Progress::Compiling,
        }
    }

    /// For one that [needs samples](Progress::NeedsSamples): whether its next run would have a kernel compiled, or run one.
    pub fn is_worth_a_look(&self, env: Env) -> bool {
        let start = Start::first(Target::PROCESSOR);
        let can_pay = |forecast| {
            funding::budget(&self.account, &Offered::unseen(env, self), &start)
                .is_none_or(|budget| budget.covers(forecast))
        };
        let is_worth = match self.account.refusal_on(Target::PROCESSOR) {
            _ if self.account.refusal.is_some() => false,
            None => return true,
            Some(reason) => !self.has_been_entered.load(Relaxed) || reason.forecast().is_some_and(can_pay),
        };
        if is_worth {
            self.account.kernels.abandon(&start);
        }
        is_worth
    }

    fn size(&self) -> u64 {
        self.size.load(Relaxed)
    }

    /// A run has ended after so many iterations.
    pub fn note_run(&self, iterations: u64) {
        let size = self.size();
        if iterations > size * ALIKE || size > iterations * ALIKE {
            let each = self.account.policy.lock().on_processor().baseline_cost();
            let is_long = each.is_none_or(|nanos| nanos * iterations as f64 > LONGEST_EPOCH.as_nanos() as f64);
            self.size.store(if is_long { 1 } else { iterations.max(1) }, Relaxed);
        }
    }
}
