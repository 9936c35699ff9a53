//! What a device's kernels can do. The compiler and the agent decide by this, and never by which device it is.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Capabilities {
    /// Whether a kernel runs on the Java thread that launches it. Only such a kernel can call the JVM: to allocate, to
    /// pause for the collector, or for its routines of `Math`. Any other is a grid of work-items.
    pub on_java_thread: bool,
    pub memory: Memory,
}

/// Where a kernel finds Java's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Memory {
    /// In the heap itself, so that each store is final and other threads see it.
    Heap,
    /// In a copy in the device's own memory. No store reaches the heap until the launch is committed.
    Own,
}

impl Capabilities {
    pub const PROCESSOR: Capabilities = Capabilities { on_java_thread: true, memory: Memory::Heap };

    /// Whether a kernel can load references under a collector that moves objects while the program runs. In place that
    /// takes a call of the JVM now and then.
    pub fn follows_moving_objects(self) -> bool {
        self.on_java_thread || self.memory == Memory::Own
    }

    /// Whether an atomic operation is one for the program's other threads too.
    pub fn has_atomics(self) -> bool {
        self.memory == Memory::Heap
    }

    /// Whether an element must give up when the JVM wants its threads to stop: it holds addresses in the heap, and
    /// cannot pause.
    pub fn gives_up_at_safepoints(self) -> bool {
        self.memory == Memory::Heap && !self.on_java_thread
    }
}
