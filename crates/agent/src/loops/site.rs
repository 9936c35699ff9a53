//! The loops that have hooks, and their gates.

use crate::regions::devices;
use crate::state::agent;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;
use sunda_bytecode::{HookedLoop, HookedMethod, LOOPS_CLASS, without_constants};
use sunda_helpers::loops::MAX_LOOPS;
use sunda_hotspot::{Env, Id, Java, Known, args};

/// A run that is over sooner has not repaid its call of the agent.
const SHORT_RUN: Duration = Duration::from_micros(8);
/// After so many of those, short runs are kept in Java. A longer one makes up for one in each so much of its time.
const MAX_SHORT_RUNS: u32 = 64;
const AMENDS: Duration = Duration::from_micros(40);
/// What HotSpot takes to optimize a method of 1,000 bytes. That grows with the square of the size, up to the most.
const RECOMPILING: Duration = Duration::from_millis(20);
const MOST_RECOMPILING: Duration = Duration::from_millis(250);

static SITES: [OnceLock<Box<Site>>; MAX_LOOPS as usize] = [const { OnceLock::new() }; MAX_LOOPS as usize];
static COUNT: AtomicU32 = AtomicU32::new(0);
/// The numbers of each method's loops, by the digest of its code. That has the numbers in it, so no two are alike.
static METHODS: LazyLock<RwLock<FxHashMap<u64, Arc<[u16]>>>> = LazyLock::new(RwLock::default);
static DIGESTS: LazyLock<RandomState> = LazyLock::new(RandomState::new);

pub struct Site {
    pub hook: HookedLoop,
    /// Whether it is one of the JDK's, which runs the functions of many callers.
    pub is_shared: bool,
    /// The size of its method's bytecode.
    method_bytes: usize,
    /// How many want its gate open. It is locked while the gate changes.
    users: Mutex<u32>,
    short_runs: AtomicU32,
    /// See `SundaLoops.DELAYS`.
    delay: AtomicU32,
    /// Whether it is run as [steps](super::steps). That counts as one user of its gate.
    is_stepped: AtomicBool,
    /// Whether that has been given up before.
    pub has_missed: AtomicBool,
}

pub fn next_number() -> Option<u16> {
    let next = |count: u32| (i64::from(count) < MAX_LOOPS).then_some(count + 1);
    COUNT.fetch_update(Relaxed, Relaxed, next).ok().map(|number| number as u16)
}

/// Before its class is defined.
pub fn add(env: Env, method: HookedMethod, is_shared: bool) -> Java<()> {
    static ADD: Known = Known::on_class(LOOPS_CLASS, "add", "(IZ)V");
    let options = &agent().options;
    let numbers = method.loops.iter().map(|hook| hook.number).collect();
    let method_bytes = method.bytecode.len();
    for hook in method.loops {
        let is_stepped = options.eager && !hook.is_numeric && devices::named_gpu(options).is_some();
        let is_open = is_stepped || (options.eager && hook.is_numeric);
        ADD.run(env, args![i32::from(hook.number), is_open])?;
        let place = &SITES[usize::from(hook.number)];
        let (users, is_stepped) = (Mutex::new(is_open.into()), is_stepped.into());
        let (short_runs, delay, has_missed) = Default::default();
        _ = place.set(Box::new(Site {
            hook,
            is_shared,
            method_bytes,
            users,
            short_runs,
            delay,
            is_stepped,
            has_missed,
        }));
    }
    METHODS.write().extend(digest(&method.bytecode).map(|digest| (digest, numbers)));
    Ok(())
}

fn digest(bytecode: &[u8]) -> Option<u64> {
    Some(DIGESTS.hash_one(without_constants(bytecode).ok()?))
}

pub fn numbered(number: i32) -> Option<&'static Site> {
    SITES.get(usize::try_from(number).ok()?)?.get().map(|site| &**site)
}

/// Outer loops come first. There are none if another agent has changed the code since Sunda did.
pub fn in_method(method: Id) -> Vec<&'static Site> {
    let digest = agent().tool.bytecode(method).and_then(|(bytecode, _)| digest(&bytecode));
    let numbers = digest.and_then(|digest| METHODS.read().get(&digest).cloned());
    numbers.iter().flat_map(|numbers| numbers.iter()).filter_map(|&number| numbered(number.into())).collect()
}

impl Site {
    /// One more wants the gate open, or one fewer. If that changes it, HotSpot compiles its method again, and each that
    /// has inlined it.
    pub fn count_user(&self, env: Env, is_added: bool) {
        static SET: Known = Known::on_class(LOOPS_CLASS, "setGate", "(IZ)V");
        let mut users = self.users.lock();
        *users = if is_added { *users + 1 } else { users.saturating_sub(1) };
        if *users == u32::from(is_added) {
            _ = SET.run(env, args![i32::from(self.hook.number), is_added]);
        }
    }

    pub fn is_stepped(&self) -> bool {
        self.is_stepped.load(Relaxed)
    }

    /// Says whether that has changed.
    pub fn set_stepped(&self, env: Env, is_stepped: bool) -> bool {
        let has_changed = self.is_stepped.swap(is_stepped, Relaxed) != is_stepped;
        if has_changed {
            self.count_user(env, is_stepped);
        }
        has_changed
    }

    /// About how long its method runs in the interpreter when the gate changes.
    pub fn cost_of_gate(&self) -> Duration {
        let kilobytes = self.method_bytes as f64 / 1000.0;
        RECOMPILING.mul_f64(kilobytes * kilobytes).min(MOST_RECOMPILING)
    }

    pub fn has_short_runs(&self) -> bool {
        self.delay.load(Relaxed) > 0
    }

    /// A whole run has ended, after so many iterations. Threads may race here, and lose a count.
    pub fn note_run(&self, env: Env, iterations: u64, took: Duration) -> Java<()> {
        static SET: Known = Known::on_class(LOOPS_CLASS, "setDelay", "(II)V");
        let before = self.short_runs.load(Relaxed);
        let amends = took.div_duration_f64(AMENDS).ceil() as u32;
        let short_runs = if took < SHORT_RUN { before + 1 } else { before.saturating_sub(amends) };
        if short_runs != before {
            self.short_runs.store(short_runs % MAX_SHORT_RUNS, Relaxed);
        }
        if short_runs < MAX_SHORT_RUNS {
            return Ok(());
        }
        let delay = (2 * (u64::from(self.delay.load(Relaxed)) + iterations + 1)).min(i32::MAX as u64) as u32;
        self.delay.store(delay, Relaxed);
        SET.run(env, args![i32::from(self.hook.number), delay as i32])
    }
}
