//! How much one launch of a kernel may allocate.
//!
//! A thread in Java holds one element's objects at a time. A kernel holds those of all its lanes, and those that wait
//! for the last sink. So a launch gets a small share of the free heap, and an element that would pass it is finished
//! in Java. That is decided before the JVM is asked: by the time that it throws an `OutOfMemoryError`, it has dumped
//! the heap or exited, if its flags say so.

use crate::jni::{Env, Java};
use crate::known::Known;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// All launches together get so small a part of the heap's limit, and of what is free.
const SHARE_OF_LIMIT: u64 = 16;
const SHARE_OF_FREE: u64 = 4;
/// Garbage counts as used, so a heap may seem full that is not.
const LEAST_BYTES: u64 = 64 << 10;

/// The budgets that there are now.
static OPEN: AtomicU64 = AtomicU64::new(0);

pub(super) struct Budget {
    bytes: u64,
    left: u64,
}

impl Budget {
    pub fn new(env: Env) -> Java<Budget> {
        const RUNTIME: &str = "java/lang/Runtime";
        static GET: Known = Known::on_class(RUNTIME, "getRuntime", "()Ljava/lang/Runtime;");
        static LIMIT: Known = Known::on_object(RUNTIME, "maxMemory", "()J");
        static TOTAL: Known = Known::on_object(RUNTIME, "totalMemory", "()J");
        static UNUSED: Known = Known::on_object(RUNTIME, "freeMemory", "()J");
        static PROCESSORS: LazyLock<u64> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, |count| count.get() as u64));
        let runtime = [GET.value(env, &[])?];
        let limit = LIMIT.bits(env, &runtime)?;
        let used = TOTAL.bits(env, &runtime)?.saturating_sub(UNUSED.bits(env, &runtime)?);
        let for_all = (limit / SHARE_OF_LIMIT).min(limit.saturating_sub(used) / SHARE_OF_FREE);
        let threads = PROCESSORS.max(OPEN.fetch_add(1, Ordering::Relaxed) + 1);
        let bytes = (for_all / threads).max(LEAST_BYTES);
        Ok(Budget { bytes, left: bytes })
    }

    /// The objects of the last launch have been delivered or dropped.
    pub fn renew(&mut self) {
        self.left = self.bytes;
    }

    /// Says whether so many were left.
    pub fn spend(&mut self, bytes: u64) -> bool {
        let is_left = bytes <= self.left;
        if is_left {
            self.left -= bytes;
        }
        is_left
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Ordering::Relaxed);
    }
}
