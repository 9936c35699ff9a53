//! What the JVM's process and the runtime's say to each other. Both are of one build.
//!
//! There are two sockets, so that no launch waits while a kernel is built. The runtime's process has them as its standard input
//! and output, and ends when either is closed.

use serde::{Deserialize, Serialize};
use std::mem::offset_of;
use sunda_kernel::Launch;

/// The name of each kernel's function. `kernel` is a word of the language.
pub const ENTRY: &str = "sunda";
/// The kernel's parameters behind the launch block, each with the place where that block has its address. Without shared
/// virtual memory, a kernel knows a buffer's address only as a parameter.
pub const AREAS: [(&str, usize); 7] = [
    ("image", offset_of!(Launch, image)),
    ("marks", offset_of!(Launch, marks)),
    ("owners", offset_of!(Launch, owners)),
    ("values", offset_of!(Launch, values)),
    ("flags", offset_of!(Launch, flags)),
    ("records", offset_of!(Launch, records)),
    ("scratch", offset_of!(Launch, scratch)),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// With that of its runtime.
    pub name: String,
    pub is_gpu: bool,
    pub is_nvidias: bool,
    /// About how many work-items it runs at once.
    pub threads: u32,
}

/// What a device does exactly as Java does, or what a kernel needs of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abilities {
    /// Items that have taken different ways keep their own values where those meet.
    pub joins: bool,
    /// With denormals, and with no product fused into a sum.
    pub floats: bool,
    /// And their square roots.
    pub division_of_floats: bool,
    pub doubles: bool,
    pub atomics_on_longs: bool,
}

impl Abilities {
    /// In words for a report.
    pub fn first_lacking(self, needs: Abilities) -> Option<&'static str> {
        let each = [
            (self.joins, needs.joins, "branches round loops"),
            (self.floats, needs.floats, "arithmetic on floats"),
            (self.division_of_floats, needs.division_of_floats, "division and square roots of floats"),
            (self.doubles, needs.doubles, "arithmetic on doubles"),
            (self.atomics_on_longs, needs.atomics_on_longs, "atomic updates of longs"),
        ];
        each.into_iter().find(|&(has, is_needed, _)| is_needed && !has).map(|(_, _, words)| words)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Failure {
    NoRuntime,
    NoMemory,
    Call { name: String, answer: String },
}

pub type Answer<T> = Result<T, Failure>;

/// Each gets an [`Answer`].
#[derive(Serialize, Deserialize)]
pub enum Building {
    /// Gives a `Vec` of [`Model`]s. It comes first.
    List,
    /// By its position in that list. Gives its [`Abilities`].
    Open(usize),
    /// Gives the kernel's number.
    Build(String),
}

/// A place in a buffer of the device's, or in staging memory that both processes have mapped. Each has a number.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    pub buffer: u64,
    pub offset: usize,
}

/// They are carried out in order.
#[derive(Serialize, Deserialize)]
pub enum Launching {
    /// So many bytes. It gets an [`Answer`] with the buffer's number.
    Allocate(usize),
    /// A file follows, which is to be mapped as staging memory with this number.
    Share(u64),
    Free(u64),
    Unshare(u64),
    Unload(u64),
    /// For the queue of this number. After a failure, that queue's work is skipped until it waits.
    Work(u64, Work),
    /// It gets an [`Answer`] with the time of that queue's last kernel.
    Wait(u64),
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Upload {
        to: Place,
        from: Place,
        bytes: usize,
    },
    Download {
        to: Place,
        from: Place,
        bytes: usize,
    },
    Clear {
        place: Place,
        bytes: usize,
    },
    /// The buffers are the launch block and the [`AREAS`]. Zero stands for none.
    Launch {
        kernel: u64,
        buffers: [u64; 1 + AREAS.len()],
        items: u32,
    },
}
