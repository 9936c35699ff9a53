//! The limit on the kernels that a JVM holds. At the limit, the one that was used least recently goes.

use crate::site::Site;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const MAX_KERNELS: u32 = 2000;

/// It ticks whenever a kernel arrives. Uses between two arrivals need no order.
static CLOCK: AtomicU64 = AtomicU64::new(0);

/// When a kernel was last used.
pub struct LastUse(AtomicU64);

impl LastUse {
    pub fn now() -> LastUse {
        LastUse(CLOCK.fetch_add(1, Relaxed).into())
    }

    pub fn note(&self) {
        self.0.store(CLOCK.load(Relaxed), Relaxed);
    }
}

/// For one more. A thread that is running an evicted kernel keeps it until its slice ends.
pub fn make_room(most: u32) {
    let sites = Site::all();
    let mut all: Vec<_> =
        sites.iter().flat_map(|site| site.kernels.ready().into_iter().map(move |loaded| (site, loaded))).collect();
    all.sort_by_cached_key(|(_, loaded)| loaded.last_use.0.load(Relaxed));
    all.iter()
        .take((all.len() + 1).saturating_sub(most as usize))
        .for_each(|(site, loaded)| site.kernels.evict(loaded));
}
