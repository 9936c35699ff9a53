//! What is known of a loop that has been seen running. One of the JDK's has a usage for each of its
//! [callers](super::callers).

use super::site::{self, Site};
use crate::regions::figures::Place;
use crate::regions::plain_loop::PlainLoop;
use crate::state::agent;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};
use sunda_devices::Target;
use sunda_hotspot::{Env, Id, Jvm, StackFrame};

/// None is ever freed.
const MAX_USAGES: usize = 40_000;

type Usages = FxHashMap<(u16, Option<StackFrame>), &'static Usage>;
static USAGES: LazyLock<RwLock<Usages>> = LazyLock::new(RwLock::default);

pub struct Usage {
    pub site: &'static Site,
    pub caller: Option<StackFrame>,
    /// From the time that it is hot.
    code: OnceLock<Option<PlainLoop>>,
    /// In nanoseconds: how long the sampler has found threads in it.
    sampled: AtomicU64,
    /// Whether its runs are offered to the core.
    is_on: AtomicBool,
    /// Whether it has been found running a parallel stream or other tasks of a pool, which no kernel can do.
    pub starts_tasks: AtomicBool,
    pub history: Mutex<History>,
}

#[derive(Default)]
pub struct History {
    /// When it last called the agent, or was turned on.
    pub last_offer: Option<Instant>,
    /// How often it has been turned off, and how long it had been sampled by the last time.
    pub closings: u32,
    pub closed_at: Duration,
    /// The bytecodes of one run, and how long it had been sampled when they were estimated.
    pub work: f64,
    pub estimated_at: Duration,
    /// The loops inside it that have been tried.
    pub inner: Vec<&'static Usage>,
}

impl Usage {
    pub fn known(site: &Site, caller: Option<StackFrame>) -> Option<&'static Usage> {
        USAGES.read().get(&(site.hook.number, caller)).copied()
    }

    pub fn of(site: &'static Site, caller: Option<StackFrame>) -> Option<&'static Usage> {
        let new = || -> &'static Usage {
            let (code, sampled, starts_tasks, history) = Default::default();
            let is_on = (agent().options.eager && site.hook.is_numeric).into();
            Box::leak(Box::new(Usage { site, caller, code, sampled, is_on, starts_tasks, history }))
        };
        Usage::known(site, caller).or_else(|| {
            let mut usages = USAGES.write();
            (usages.len() < MAX_USAGES).then(|| *usages.entry((site.hook.number, caller)).or_insert_with(new))
        })
    }

    pub fn known_code(&self) -> Option<&PlainLoop> {
        self.code.get()?.as_ref()
    }

    /// For a frame of this method. There is none for a copy of the class, or once the class has been redefined.
    pub fn code(&self, jvm: &Jvm, env: Env, method: Id) -> Option<&PlainLoop> {
        let hook = &self.site.hook;
        let place_of = |caller: StackFrame| {
            let body = jvm.body(env, &jvm.method(env, caller.method)?).ok()?;
            Some(Place::in_method(env, &body, body.place(caller.bci)))
        };
        let read = || {
            let method = jvm.method(env, method)?;
            let code = PlainLoop::new(jvm, env, &method, hook.clone(), self.caller.and_then(place_of)).ok()?;
            // The class may be redefined at any time, so this comes last.
            site::in_method(method.id).iter().any(|site| site.hook.number == hook.number).then_some(code)
        };
        if self.code.get().is_none() {
            // Reading may run Java code, so no lock is held meanwhile.
            _ = self.code.set(env.frame(|| Ok(read())).ok()?);
        }
        self.known_code().filter(|code| code.slice.method.id == method)
    }

    pub fn sampled(&self) -> Duration {
        Duration::from_nanos(self.sampled.load(Relaxed))
    }

    pub fn add_sample(&self, time: Duration) {
        self.sampled.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// Whether it has a kernel or is getting one, and has not been left to Java since.
    fn is_hopeful(&self) -> bool {
        let may_win = |code: &PlainLoop| {
            code.account.refusal_on(Target::PROCESSOR).is_none()
                && !code.account.policy.lock().on_processor().has_lost()
        };
        (self.is_on() || self.history.lock().closings == 0) && self.known_code().is_some_and(may_win)
    }

    /// How long it has been sampled outside the loops inside it that have a kernel or are getting one, if there are any.
    pub fn sampled_beside_kernels(&self) -> Option<Duration> {
        let inner = self.history.lock().inner.clone();
        let inside =
            inner.iter().filter(|inner| inner.is_hopeful()).map(|inner| inner.sampled()).reduce(|a, b| a + b)?;
        Some(self.sampled().saturating_sub(inside))
    }

    pub fn note_inner(&self, inner: &'static Usage) {
        let mut history = self.history.lock();
        if !history.inner.iter().any(|&known| std::ptr::eq(known, inner)) {
            history.inner.push(inner);
        }
    }

    /// Closes its gate, and does not hold that against it.
    pub fn suspend(&self, env: Env) {
        if self.is_on.swap(false, Relaxed) {
            self.site.count_user(env, false);
        }
    }

    pub fn turn(&self, env: Env, is_on: bool) {
        if self.is_on.swap(is_on, Relaxed) == is_on {
            return;
        }
        let source = self.known_code().map_or("a loop", |code| &code.account.label.source.words);
        log::debug!("the gate of {source} {}", if is_on { "opens" } else { "closes" });
        let mut history = self.history.lock();
        history.last_offer = Some(Instant::now());
        history.closings += u32::from(!is_on);
        history.closed_at = self.sampled();
        drop(history);
        // With `eager`, a shared gate stays open for callers that have yet to come.
        if !(self.site.is_shared && agent().options.eager) {
            self.site.count_user(env, is_on);
        }
    }
}
