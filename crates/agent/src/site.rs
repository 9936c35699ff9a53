//! All that is known about pipelines with the same kind of source, the same stages and the same functions.

use crate::kernels::Kernels;
use crate::policy::Policy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

static SITES: Mutex<Vec<&'static Site>> = Mutex::new(Vec::new());

/// `SundaSite` uses the first two fields.
#[repr(C)]
pub struct Site {
    /// Smaller streams run as they would without Sunda.
    pub least_size: AtomicU64,
    pub elements: AtomicU64,
    pub kernel_elements: AtomicU64,
    pub deopts: AtomicU64,
    /// How often the interpreter has gone round a loop.
    pub back_edges: AtomicU64,
    /// A hash of the functions alone.
    pub chain: u64,
    pub source: String,
    /// Why its leaves never come here.
    pub refusal: Option<String>,
    pub policy: Mutex<Policy>,
    pub kernels: Kernels,
    /// How often elements gave up, by place and cause.
    pub exits: Mutex<FxHashMap<Arc<str>, u64>>,
}

impl Site {
    /// The site lasts as long as the JVM. `SundaSite` limits their number.
    pub fn open(chain: u64, source: String, refusal: Option<String>, is_eager: bool) -> &'static Site {
        let (least_size, elements, kernel_elements, deopts, back_edges, kernels, exits) = Default::default();
        let policy = Mutex::new(Policy::new(is_eager));
        let site = Site {
            least_size,
            elements,
            kernel_elements,
            deopts,
            back_edges,
            chain,
            source,
            refusal,
            policy,
            kernels,
            exits,
        };
        let site = Box::leak(Box::new(site));
        SITES.lock().push(site);
        site
    }

    pub fn all() -> Vec<&'static Site> {
        SITES.lock().clone()
    }
}
