//! All that is known about pipelines with the same kind of source, the same stages and the same functions.

use crate::kernels::Kernels;
use crate::offload::Offload;
use crate::policy::Policy;
use crate::why::Why;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::atomic::AtomicU64;

/// As a size, it is one that no stream has.
pub const NEVER: u64 = i64::MAX as u64;

static SITES: Mutex<Vec<&'static Site>> = Mutex::new(Vec::new());

/// `SundaSite` uses the first three fields.
#[repr(C)]
pub struct Site {
    /// Smaller streams run as they would without Sunda.
    pub least_size: AtomicU64,
    pub elements: AtomicU64,
    /// Larger streams are offered to the agent whole, before they are split.
    pub whole_above: AtomicU64,
    pub kernel_elements: AtomicU64,
    /// Those of them that a GPU started.
    pub gpu_elements: AtomicU64,
    pub deopts: AtomicU64,
    /// How often the interpreter has gone round a loop.
    pub back_edges: AtomicU64,
    /// A hash of the functions alone.
    pub chain: u64,
    pub source: String,
    /// Why its leaves never come here.
    pub refusal: Option<String>,
    pub policy: Mutex<Policy>,
    pub offload: Mutex<Offload>,
    pub kernels: Kernels,
    /// How often elements gave up, by place and cause.
    pub exits: Mutex<FxHashMap<Why, u64>>,
}

impl Site {
    /// The site lasts as long as the JVM. `SundaSite` limits their number.
    pub fn open(chain: u64, source: String, refusal: Option<String>, is_eager: bool) -> &'static Site {
        let site = Site {
            least_size: 0.into(),
            elements: 0.into(),
            whole_above: NEVER.into(),
            kernel_elements: 0.into(),
            gpu_elements: 0.into(),
            deopts: 0.into(),
            back_edges: 0.into(),
            chain,
            source,
            refusal,
            policy: Mutex::new(Policy::new(is_eager)),
            offload: Mutex::default(),
            kernels: Kernels::default(),
            exits: Mutex::default(),
        };
        let site = Box::leak(Box::new(site));
        SITES.lock().push(site);
        site
    }

    pub fn all() -> Vec<&'static Site> {
        SITES.lock().clone()
    }
}
