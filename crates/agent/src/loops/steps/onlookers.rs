//! Another thread may read an array without any synchronization, as one that draws it does. Java promises it nothing, but it
//! would see each step in practice. So it is shown some, at a small part of the loop's time.

use crate::regions::residence;
use std::time::{Duration, Instant};
use sunda_hotspot::{Env, Java, Known, args};

const LEAST_PERIOD: Duration = Duration::from_millis(100);
/// The data stays at least so many times as long as it takes to copy one way.
const PATIENCE: u32 = 20;

pub struct Onlookers {
    looked_at: Instant,
}

impl Onlookers {
    pub fn new() -> Onlookers {
        Onlookers { looked_at: Instant::now() }
    }

    /// Whether the heap should be brought up to date for their sake.
    pub fn are_due(&mut self, env: Env) -> Java<bool> {
        static HOOKS: Known =
            Known::on_class("java/lang/ApplicationShutdownHooks", "hooks", "Ljava/util/IdentityHashMap;");
        static EXIST: Known = Known::on_class("java/lang/invoke/SundaOnlookers", "exist", "(Ljava/util/Map;)Z");
        let is_old =
            residence::age_and_copy_time().is_some_and(|(age, copy_time)| age > LEAST_PERIOD.max(PATIENCE * copy_time));
        if !is_old || self.looked_at.elapsed() < LEAST_PERIOD {
            return Ok(false);
        }
        self.looked_at = Instant::now();
        env.frame(|| EXIST.boolean(env, args![HOOKS.object(env, &[])?]))
    }
}
