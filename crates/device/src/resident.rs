//! Objects that stay on a device from one launch to the next.

use crate::Usage;
use std::any::Any;
use std::time::Duration;
use sunda_host::{Handle, Host};
use sunda_ir::Layout;
use sunda_reason::Reason;

/// What a device has of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Nothing,
    /// Kernels would not see a store to the heap's object.
    Copy,
    /// Nor does the heap's object have what they have stored.
    Newer,
}

/// It belongs to one thread, which has not entered the heap when it calls a method. Each host must be of that heap.
///
/// A launch that is discarded may have left its traces among those of the earlier ones. They cannot be committed then.
pub trait Resident: Any {
    /// The launches whose stores the heap lacks. A launch may first commit all earlier ones.
    fn pending(&self) -> u32;

    /// How long it has taken to send the objects.
    fn copy_time(&self) -> Duration;

    /// `length` is that of an array.
    ///
    /// # Safety
    /// The handle must be alive and not null, and the layout that of the heap.
    unsafe fn holding(&mut self, host: &mut dyn Host, layout: &Layout, object: Handle, length: Option<u32>) -> Holding;

    /// Brings the heap up to date, and lets go of all. After an error, the heap lacks all of the pending launches.
    ///
    /// # Safety
    /// The host must be of the heap that the launches had.
    unsafe fn finish(self: Box<Self>, host: &mut dyn Host, usage: &mut Usage) -> Result<(), Reason>;
}
