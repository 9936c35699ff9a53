//! All that is known about one region's code, from all its runs.

use super::devices::{named_gpu, processors};
use super::figures::{Figures, Place};
use super::gpu_turns::GpuTurns;
use super::kernels::Kernels;
use super::policy::Policy;
use super::warmth::Warmth;
use crate::compiler::permit;
use crate::compiler::stored::Entry;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};
use sunda_devices::Target;
use sunda_options::Options;
use sunda_reason::Reason;

/// As a size, it is one that no region has.
pub const NEVER: u64 = i64::MAX as u64;

/// For the report, so many accounts are kept though their classes are gone.
const MAX_KEPT: usize = 20_000;

static ACCOUNTS: Mutex<Vec<Arc<Account>>> = Mutex::new(Vec::new());
/// In nanoseconds.
static LOSSES: AtomicU64 = AtomicU64::new(0);

/// What the Java code that offers regions reads and writes without calling the agent.
#[repr(C)]
pub struct Shared {
    /// Smaller regions run as they would without Sunda, but for a sample now and then.
    pub least_size: AtomicU64,
    pub elements: AtomicU64,
    /// Larger regions are offered whole, before they are shared among threads.
    pub whole_above: AtomicU64,
    /// Parts should have a multiple of so many elements, as far as that leaves no processor idle. With zero they are
    /// cut as they would be without Sunda.
    pub part_multiple: AtomicU64,
    /// The time that its runs have taken, if there is a report.
    pub nanos: AtomicU64,
    /// The elements of those smaller regions that are not tiny, since the agent last looked.
    pub unwatched: AtomicU64,
    /// Samples have shown smaller regions to take too little time for any kernel.
    pub tiny_size: AtomicU64,
}

/// How a region's code is told in the report.
pub struct Label {
    /// Accounts with the same number and the same source are told as one.
    pub family: u64,
    pub source: Place,
    pub is_loop: bool,
}

#[repr(C)]
pub struct Account {
    pub shared: Shared,
    pub me: Weak<Account>,
    pub label: Label,
    /// Why its regions are never offered.
    pub refusal: Option<Reason>,
    pub policy: Mutex<Policy>,
    pub kernels: Kernels,
    pub deopts: AtomicU64,
    /// How often the interpreter has gone round a loop.
    pub back_edges: AtomicU64,
    /// Whether an element has left a kernel to do what none can. That may block, and then a pool needs all its threads.
    pub calls_out: AtomicBool,
    /// See [`sunda_kernel::Tuning::short_leaves`]. It stays, so that each style keeps its meaning.
    pub short_leaves: OnceLock<u8>,
    /// See [`sunda_kernel::Budget::least_speed`].
    pub least_speed: AtomicU32,
    /// Whether it is a loop whose kernel would be better for a look at the objects in its locals.
    pub wants_samples: AtomicBool,
    /// See [`sunda_kernel::Budget::known_speed`].
    pub known_speed: AtomicU32,
    /// The most rounds that HotSpot's counts have shown for a run of a plain loop.
    pub longest_runs: AtomicU32,
    pub figures: Mutex<Figures>,
    pub warmth: Warmth,
    pub gpu_turns: GpuTurns,
    /// How many threads are running its regions, if there is a report.
    pub threads: AtomicU32,
    /// When the agent last looked at [`Shared::unwatched`].
    pub looked_at: Mutex<Instant>,
    /// Where the next run of the program will look for its first kernel, and whether that is on record as a loser.
    pub first_entry: OnceLock<Entry>,
    /// That of its first kernel.
    pub title: OnceLock<String>,
    pub is_known_loser: Mutex<Option<bool>>,
    /// Its part of [`Account::all_losses`].
    loss: AtomicU64,
}

impl Account {
    /// It lasts until it is closed.
    pub fn open(label: Label, refusal: Option<Reason>, options: &Options) -> Arc<Account> {
        let policy = if label.is_loop { Policy::for_loop(options) } else { Policy::new(options, processors()) };
        let account = Arc::new_cyclic(|me| Account {
            shared: Shared {
                least_size: 0.into(),
                elements: 0.into(),
                whole_above: if options.eager && named_gpu(options).is_some() { 0 } else { NEVER }.into(),
                part_multiple: 0.into(),
                nanos: 0.into(),
                unwatched: 0.into(),
                tiny_size: 0.into(),
            },
            me: me.clone(),
            label,
            refusal,
            policy: Mutex::new(policy),
            kernels: Kernels::default(),
            deopts: 0.into(),
            back_edges: 0.into(),
            calls_out: false.into(),
            short_leaves: OnceLock::new(),
            least_speed: 0.into(),
            longest_runs: 0.into(),
            wants_samples: false.into(),
            known_speed: 0.into(),
            figures: Mutex::default(),
            warmth: Warmth::default(),
            gpu_turns: GpuTurns::default(),
            threads: 0.into(),
            looked_at: Mutex::new(Instant::now()),
            first_entry: OnceLock::new(),
            title: OnceLock::new(),
            is_known_loser: Mutex::new(None),
            loss: 0.into(),
        });
        ACCOUNTS.lock().push(account.clone());
        account
    }

    /// Once no region can have it any more.
    pub fn close(account: *const Account, is_reported: bool) {
        let mut accounts = ACCOUNTS.lock();
        if !is_reported || accounts.len() > MAX_KEPT {
            accounts.retain(|other| Arc::as_ptr(other) != account);
        }
    }

    pub fn all() -> Vec<Arc<Account>> {
        ACCOUNTS.lock().clone()
    }

    /// What all accounts have spent and not won back.
    pub fn all_losses() -> Duration {
        Duration::from_nanos(LOSSES.load(Relaxed))
    }

    /// Changes the policy, and tells the Java code and the other accounts what follows from that.
    pub fn update<T>(&self, change: impl FnOnce(&mut Policy) -> T) -> T {
        let mut policy = self.policy.lock();
        let result = change(&mut policy);
        publish(&self.shared.least_size, policy.least_size().min(NEVER));
        let loss = policy.ledger.loss() as u64;
        let before = self.loss.swap(loss, Relaxed);
        if loss != before {
            LOSSES.fetch_add(loss.wrapping_sub(before), Relaxed);
        }
        result
    }

    /// For time on a processor that went into making kernels.
    pub fn pay(&self, time: Duration) {
        permit::note_spent(time);
        self.update(|policy| policy.ledger.spent += time.as_nanos() as f64);
    }

    /// Whether no time that it runs can get it a kernel on the processor.
    pub fn is_refused_for_good(&self) -> bool {
        self.refusal_on(Target::PROCESSOR).is_some_and(|reason| !reason.is_passing() && reason.forecast().is_none())
    }

    /// Why the device has no kernel for it, if that is settled or was so when it was last tried.
    pub fn refusal_on(&self, target: Target) -> Option<Reason> {
        self.refusal.clone().or_else(|| self.kernels.refusal(target))
    }
}

/// Every thread that starts a region reads it, so it is written only if it changes.
fn publish(word: &AtomicU64, value: u64) {
    if word.load(Relaxed) != value {
        word.store(value, Relaxed);
    }
}
