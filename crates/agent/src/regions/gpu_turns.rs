//! What an account remembers of its turns on a GPU, beside their times.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// A kernel that is over sooner has taken hardly longer than its launch.
const SHORT_KERNEL: Duration = Duration::from_millis(1);
/// A loop leaves even a GPU that is named after so many short kernels in a row. One that copies counts for many that do not.
const MAX_SHORT_KERNELS: u32 = 20_000;
const FOR_COPYING: u32 = 200;

#[derive(Default)]
pub struct GpuTurns {
    /// Those whose data could not stay.
    unawaited: AtomicU32,
    short_kernels: AtomicU32,
    /// Whether the latest whole region was turned down before any launch. A part would copy much for little then, and the next
    /// region will be offered whole too.
    pub keeps_parts: AtomicBool,
}

impl GpuTurns {
    /// For a turn whose data cannot stay. Says whether to look for a loop around it, which is done ever more seldom.
    pub fn is_time_to_invite(&self) -> bool {
        self.unawaited.fetch_add(1, Relaxed).wrapping_add(1).is_power_of_two()
    }

    pub fn note_kernel(&self, took: Duration, has_stayed: bool) {
        if took < SHORT_KERNEL {
            self.short_kernels.fetch_add(if has_stayed { 1 } else { FOR_COPYING }, Relaxed);
        } else {
            self.short_kernels.store(0, Relaxed);
        }
    }

    pub fn are_too_short(&self) -> bool {
        self.short_kernels.load(Relaxed) >= MAX_SHORT_KERNELS
    }
}
