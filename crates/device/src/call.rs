//! One launch of a kernel.

use crate::{Kernel, Resident};
use std::time::Duration;
use sunda_host::{Arg, Handle, Host, Ran};
use sunda_ir::Layout;
use sunda_reason::Reason;

/// What one launch needs.
pub struct Call<'a> {
    pub kernel: &'a Kernel,
    /// The first is the number of elements.
    pub args: &'a [Arg],
    pub host: &'a mut dyn Host,
    pub layout: Layout,
    /// While not entered: whether an object has the place of an alias number.
    pub has_place: &'a dyn Fn(Handle, u32) -> bool,
    pub forced_exits: Option<ForcedExits>,
    /// So many elements may give up, however few there are, before a GPU's launch counts as having too many exits. With `None`,
    /// one is too many.
    pub tolerated_exits: Option<u32>,
    /// A GPU discards a launch that it cannot finish before this would.
    pub baseline: Option<Baseline>,
    /// If there is such a place, a device with its own memory leaves there what the kernel stores, and finds there what earlier
    /// ones have. No other device may have used it.
    pub resident: Option<&'a mut Option<Box<dyn Resident>>>,
    /// Gets the ordered values, side by side. It grows as it must.
    pub buffer: &'a mut Vec<u64>,
    /// A GPU adds to it, also in a launch that is discarded.
    pub usage: &'a mut Usage,
}

/// The processor, which could run the same elements.
#[derive(Clone, Copy)]
pub struct Baseline {
    /// What one thread takes for an element, in seconds.
    pub each: f64,
    pub threads: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// In kernels themselves.
    pub busy: Duration,
    pub bytes_to_device: u64,
    pub bytes_from_device: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Usage) {
        self.busy += more.busy;
        self.bytes_to_device += more.bytes_to_device;
        self.bytes_from_device += more.bytes_from_device;
    }
}

/// How the guards that `--force-deopt` adds are to fail.
#[derive(Clone, Copy)]
pub struct ForcedExits {
    pub seed: u64,
    /// Each fails for one in so many elements.
    pub one_in: u32,
}

/// Why a launch has had no effect. The heap is as it was.
#[derive(Clone, Debug)]
pub enum Discarded {
    /// With the number of the lowest element that is known to have given up.
    TooManyExits {
        lowest: u32,
    },
    Because(Reason),
}

impl From<Reason> for Discarded {
    fn from(reason: Reason) -> Discarded {
        Discarded::Because(reason)
    }
}

impl From<Discarded> for Reason {
    fn from(discarded: Discarded) -> Reason {
        match discarded {
            Discarded::TooManyExits { .. } => Reason::TooManyExits,
            Discarded::Because(reason) => reason,
        }
    }
}

impl Call<'_> {
    /// See [`crate::Code::run`].
    ///
    /// # Safety
    /// The arguments must be what the kernel was compiled for, and the layout that of the host's heap.
    pub unsafe fn run(self) -> Result<Ran, Discarded> {
        // SAFETY: the caller vouches for the call, and the code is its kernel's.
        unsafe { self.kernel.code.run(self) }
    }

    pub fn elements(&self) -> u32 {
        self.args[0].word(|_| 0) as u32
    }
}
