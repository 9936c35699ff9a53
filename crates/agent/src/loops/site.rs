//! The loops that have hooks, and their gates.

use crate::regions::plain_loop::PlainLoop;
use crate::state::agent;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};
use sunda_bytecode::{HookedLoop, HookedMethod};
use sunda_helpers::loops::MAX_LOOPS;
use sunda_hotspot::{Env, Id, Java, Jvm, Known, args};

pub const LOOPS: &str = "java/lang/invoke/SundaLoops";

/// A run that is over sooner has not repaid its call of the agent.
const SHORT_RUN: Duration = Duration::from_micros(8);
/// After so many of those, short runs are kept in Java. A longer one makes up for one in each so much of its time.
const MAX_SHORT_RUNS: u32 = 64;
const AMENDS: Duration = Duration::from_micros(40);

static SITES: [OnceLock<Box<Site>>; MAX_LOOPS as usize] = [const { OnceLock::new() }; MAX_LOOPS as usize];
static COUNT: AtomicU32 = AtomicU32::new(0);
/// The numbers of each method's loops, by the digest of its code. That has the numbers in it, so no two are alike.
static METHODS: RwLock<Option<FxHashMap<u64, Arc<[u16]>>>> = RwLock::new(None);
static DIGESTS: LazyLock<RandomState> = LazyLock::new(RandomState::new);

pub struct Site {
    pub hook: HookedLoop,
    /// From the time that it is hot.
    code: OnceLock<Option<PlainLoop>>,
    /// In nanoseconds: how long the sampler has found threads in it.
    pub sampled: AtomicU64,
    is_open: AtomicBool,
    pub history: Mutex<History>,
}

#[derive(Default)]
pub struct History {
    /// See `SundaLoops.DELAYS`.
    pub delay: u32,
    short_runs: u32,
    /// When it last called the agent, or its gate was opened.
    pub last_offer: Option<Instant>,
    /// How often its gate has been closed, and how long it had been sampled by the last time.
    pub closings: u32,
    pub closed_at: Duration,
    pub has_had_samples: bool,
}

pub fn next_number() -> Option<u16> {
    COUNT
        .fetch_update(Relaxed, Relaxed, |count| (i64::from(count) < MAX_LOOPS).then_some(count + 1))
        .ok()
        .map(|it| it as u16)
}

/// Before its class is defined.
pub fn add(env: Env, method: HookedMethod) -> Java<()> {
    static ADD: Known = Known::on_class(LOOPS, "add", "(IZ)V");
    let is_open = agent().options.eager;
    let numbers = method.loops.iter().map(|hook| hook.number).collect();
    for hook in method.loops {
        ADD.run(env, args![i32::from(hook.number), is_open])?;
        let place = &SITES[usize::from(hook.number)];
        let (code, sampled, history) = Default::default();
        _ = place.set(Box::new(Site { hook, code, sampled, is_open: is_open.into(), history }));
    }
    METHODS.write().get_or_insert_default().insert(DIGESTS.hash_one(&method.bytecode), numbers);
    Ok(())
}

pub fn numbered(number: i32) -> Option<&'static Site> {
    SITES.get(usize::try_from(number).ok()?)?.get().map(|site| &**site)
}

/// Outer loops come first. There are none if another agent has changed the code since Sunda did.
pub fn in_method(method: Id) -> Vec<&'static Site> {
    let digest = agent().tool.bytecode(method).map(|(bytecode, _)| DIGESTS.hash_one(&bytecode));
    let numbers = digest.and_then(|digest| METHODS.read().as_ref()?.get(&digest).cloned());
    numbers.iter().flat_map(|numbers| numbers.iter()).filter_map(|&number| numbered(number.into())).collect()
}

impl Site {
    pub fn known_code(&self) -> Option<&PlainLoop> {
        self.code.get()?.as_ref()
    }

    /// For a frame of this method. There is none for a copy of the class, or once the class has been redefined.
    pub fn code(&self, jvm: &Jvm, env: Env, method: Id) -> Option<&PlainLoop> {
        let read = || {
            let method = jvm.method(env, method)?;
            let code = PlainLoop::new(jvm, env, &method, self.hook.clone(), None).ok()?;
            // The class may be redefined at any time, so this comes last.
            in_method(method.id).iter().any(|site| site.hook.number == self.hook.number).then_some(code)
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

    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    /// HotSpot compiles its method again, and each that has inlined it.
    pub fn set_gate(&self, env: Env, is_open: bool) {
        static SET: Known = Known::on_class(LOOPS, "setGate", "(IZ)V");
        if self.is_open.swap(is_open, Relaxed) == is_open {
            return;
        }
        let source = self.known_code().map_or("a loop", |code| &code.account.label.source.words);
        log::debug!("the gate of {source} {}", if is_open { "opens" } else { "closes" });
        let mut history = self.history.lock();
        history.last_offer = Some(Instant::now());
        history.closings += u32::from(!is_open);
        history.closed_at = self.sampled();
        drop(history);
        _ = SET.run(env, args![i32::from(self.hook.number), is_open]);
    }

    /// A whole run has ended, after so many iterations.
    pub fn note_run(&self, env: Env, iterations: u64, took: Duration) -> Java<()> {
        static SET: Known = Known::on_class(LOOPS, "setDelay", "(II)V");
        let mut history = self.history.lock();
        history.short_runs = match took < SHORT_RUN {
            true => history.short_runs + 1,
            false => history.short_runs.saturating_sub(took.div_duration_f64(AMENDS).ceil() as u32),
        };
        if history.short_runs < MAX_SHORT_RUNS || agent().options.eager {
            return Ok(());
        }
        history.short_runs = 0;
        history.delay = (2 * (u64::from(history.delay) + iterations + 1)).min(i32::MAX as u64) as u32;
        let delay = history.delay as i32;
        drop(history);
        SET.run(env, args![i32::from(self.hook.number), delay])
    }
}
