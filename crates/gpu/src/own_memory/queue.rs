//! All that a device with its own memory must be able to do.

use std::time::Duration;
use sunda_kernel::Launch;
use sunda_reason::Reason;

/// Transfers and launches that happen in order, and perhaps after the call that asks for them has returned.
///
/// *Staging* memory is the host's, of a kind that the device can copy from and to by itself.
///
/// # Safety
/// Staging memory must be valid for its size and aligned to 8 bytes until it is freed. Once [`Queue::wait`] has
/// returned, with an error or not, nothing that was asked for before may touch it any more.
pub unsafe trait Queue: Sized + Send + 'static {
    /// A loaded kernel.
    type Code;

    /// A thread uses queues only within this.
    fn attached<T>(work: impl FnOnce() -> T) -> Result<T, Reason> {
        Ok(work())
    }

    fn open() -> Result<Self, Reason>;

    /// How many work-items the device runs at once.
    fn threads(&self) -> u32;

    /// Gives an address of the device's, which is not zero.
    fn allocate(&self, bytes: usize) -> Result<u64, Reason>;

    fn allocate_staging(&self, bytes: usize) -> Result<*mut u8, Reason>;

    /// # Safety
    /// It must come from [`Queue::allocate`], and nothing may use it any more.
    unsafe fn free(&self, address: u64);

    /// # Safety
    /// It must come from [`Queue::allocate_staging`], and nothing may use it any more.
    unsafe fn free_staging(&self, address: *mut u8);

    /// # Safety
    /// Both ranges must lie within allocations of this queue. The host must leave its own alone until it has waited.
    unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<(), Reason>;

    /// # Safety
    /// As for [`Queue::upload`].
    unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<(), Reason>;

    /// Fills with zeros.
    ///
    /// # Safety
    /// The range must lie within an allocation of this queue.
    unsafe fn clear(&self, address: u64, bytes: usize) -> Result<(), Reason>;

    /// Starts at least so many work-items, each with the address of the [launch block](Launch), which starts with `launch`.
    /// It starts no more if they are a [round's multiple](super::ROUND_MULTIPLE).
    ///
    /// # Safety
    /// The block must hold what the kernel expects, once the transfers so far are done.
    unsafe fn launch(&self, code: &Self::Code, block: u64, launch: &Launch, items: u32) -> Result<(), Reason>;

    /// Until all that has been asked for is done.
    fn wait(&self) -> Result<(), Reason>;

    /// That of the last launch, once it is done.
    fn kernel_time(&self) -> Result<Duration, Reason>;
}
