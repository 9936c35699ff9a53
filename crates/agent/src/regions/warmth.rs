//! Whether HotSpot has finished optimizing a region's Java code. Until then Java is several times slower than it will be.
//!
//! Its interpreter and its first compiler count every branch and call, and its last compiler's code counts nothing. So
//! Java is warm once a slice leaves the counts of the region's methods nearly as they were. That holds however methods
//! were inlined, and in a JVM that never counts.

use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use sunda_hotspot::{Body, Env, Jvm};

const MAX_METHODS: usize = 64;
/// Code that counts does so far more often.
const TIME_PER_EVENT: Duration = Duration::from_nanos(200);
/// A slice that is shorter proves nothing.
const LEAST_SLICE: Duration = Duration::from_micros(10);
/// Code that has run for so long will get no better.
const LONGEST: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Warmth {
    is_warm: AtomicBool,
    /// They are known once the front end has run.
    methods: Mutex<Option<Arc<[Arc<Body>]>>>,
    watched_for: Mutex<Duration>,
}

impl Warmth {
    pub fn is_warm(&self) -> bool {
        self.is_warm.load(Relaxed)
    }

    pub fn watch(&self, bodies: &[Arc<Body>]) {
        if !self.is_warm() {
            // The JDK's streams run between the slices too.
            let own = bodies.iter().filter(|body| !body.method.class.name.starts_with("java/util/stream/"));
            self.methods.lock().get_or_insert_with(|| own.take(MAX_METHODS).cloned().collect());
        }
    }

    /// `None` if there is no need to count, or nothing to count yet.
    pub fn events(&self, jvm: &Jvm, env: Env) -> Option<u64> {
        let methods = if self.is_warm() { None } else { self.methods.lock().clone() }?;
        env.frame(|| Ok(methods.iter().map(|body| jvm.events_counted(env, body)).fold(0, u64::wrapping_add))).ok()
    }

    /// A slice has taken so long, with so many events.
    pub fn note_slice(&self, time: Duration, events: u64) {
        let mut watched_for = self.watched_for.lock();
        *watched_for += time;
        let is_quiet = time >= LEAST_SLICE && u128::from(events) < time.as_nanos() / TIME_PER_EVENT.as_nanos();
        if is_quiet || *watched_for > LONGEST {
            log::debug!("Java is warm, after {:?} more", *watched_for);
            self.is_warm.store(true, Relaxed);
            self.methods.lock().take();
        }
    }
}
