//! All that is known about pipelines with the same kind of source, the same stages and the same functions.

use crate::figures::{Compilations, LaneUse};
use crate::kernels::Kernels;
use crate::offload::Offload;
use crate::policy::Policy;
use crate::why::Why;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};
use sunda_kernel::Options;

/// As a size, it is one that no stream has.
pub const NEVER: u64 = i64::MAX as u64;

/// For the report, so many sites are kept though their classes are gone.
const MAX_KEPT: usize = 20_000;

static SITES: Mutex<Vec<Arc<Site>>> = Mutex::new(Vec::new());

/// `SundaSite` and `SundaClock` use the first five fields.
#[repr(C)]
pub struct Site {
    /// Smaller streams run as they would without Sunda.
    pub least_size: AtomicU64,
    pub elements: AtomicU64,
    /// Larger streams are offered to the agent whole, before they are split.
    pub whole_above: AtomicU64,
    /// Leaves should have a multiple of so many elements, as far as that leaves no processor idle. With zero they are
    /// the JDK's own.
    pub grain: AtomicU64,
    /// The time that its streams have taken, if there is a report.
    pub nanos: AtomicU64,
    pub kernel_elements: AtomicU64,
    /// Those of them that a GPU started.
    pub gpu_elements: AtomicU64,
    pub deopts: AtomicU64,
    /// How often the interpreter has gone round a loop.
    pub back_edges: AtomicU64,
    /// Whether an element has left a kernel to do what none can. That may block, and then a pool needs all its threads.
    pub calls_out: AtomicBool,
    pub me: Weak<Site>,
    /// A hash of the functions alone.
    pub chain: u64,
    pub source: String,
    /// Why its leaves never come here.
    pub refusal: Option<String>,
    pub policy: Mutex<Policy>,
    pub offload: Mutex<Offload>,
    pub kernels: Kernels,
    /// See [`sunda_kernel::Tuning::short_leaves`]. It stays, so that each style keeps its meaning.
    pub short_leaves: OnceLock<u8>,
    pub compiled: Mutex<Compilations>,
    pub lanes: Mutex<LaneUse>,
    /// Where its kernels have seemed to race, in words.
    pub races: Mutex<BTreeSet<String>>,
    /// How often elements gave up, by place and cause.
    pub exits: Mutex<FxHashMap<Why, u64>>,
}

impl Site {
    /// The site lasts until it is closed. `SundaSite` limits their number.
    pub fn open(chain: u64, source: String, refusal: Option<String>, options: &Options) -> *const Site {
        let site = Arc::new_cyclic(|me| Site {
            me: me.clone(),
            least_size: 0.into(),
            elements: 0.into(),
            whole_above: NEVER.into(),
            grain: 0.into(),
            nanos: 0.into(),
            calls_out: false.into(),
            kernel_elements: 0.into(),
            gpu_elements: 0.into(),
            deopts: 0.into(),
            back_edges: 0.into(),
            chain,
            source,
            refusal,
            policy: Mutex::new(Policy::new(options.eager, options.style())),
            offload: Mutex::default(),
            kernels: Kernels::default(),
            short_leaves: OnceLock::new(),
            compiled: Mutex::default(),
            lanes: Mutex::default(),
            races: Mutex::default(),
            exits: Mutex::default(),
        });
        SITES.lock().push(site.clone());
        Arc::as_ptr(&site)
    }

    /// Once no stream can have it any more.
    pub fn close(site: *const Site, is_reported: bool) {
        let mut sites = SITES.lock();
        if !is_reported || sites.len() > MAX_KEPT {
            sites.retain(|other| Arc::as_ptr(other) != site);
        }
    }

    pub fn all() -> Vec<Arc<Site>> {
        SITES.lock().clone()
    }
}
