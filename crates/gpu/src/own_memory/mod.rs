//! Launches on a device that has its own memory: copy, launch and commit. A device only supplies a [`Queue`].
//!
//! 1. **Copy.** What the kernel can reach goes to the device as an [image](crate::image).
//! 2. **Launch.** The kernel runs in [rounds](pace), and marks each grain that it stores. Where elements may meet, it also
//!    notes who stored it.
//! 3. **Commit.** The marked grains go back to the heap, and no others, since other threads may own those.
//!
//! The heap changes only after the last call of the driver has succeeded and the launch has been judged sound. So any
//! failure *discards* the launch whole, and the elements can run elsewhere. The thread never waits for the device while
//! it has entered the heap, so it holds up no collection.
//!
//! A [`single`] launch does all three, for as many elements as the device has memory for. A [`resident`] image is copied
//! and committed once for many launches.

mod launcher;
mod pace;
mod queue;
mod resident;
mod ring;
mod sharing;
mod single;
#[cfg(test)]
mod tests;
mod workspace;

pub use pace::ROUND_MULTIPLE;
pub use queue::Queue;
pub use workspace::Workspaces;

use sunda_device::{Call, Discarded};
use sunda_host::Ran;

/// See [`sunda_device::Code::run`].
///
/// # Safety
/// As there.
pub unsafe fn run<Q: Queue>(
    workspaces: &'static Workspaces<Q>,
    code: &Q::Code,
    mut call: Call,
) -> Result<Ran, Discarded> {
    // SAFETY: the caller vouches for the call.
    Q::attached(|| unsafe {
        match call.resident.take().map(|place| resident::find(place, workspaces)).transpose()?.flatten() {
            Some(resident) => resident.run(code, &mut call),
            None => single::run(&mut *workspaces.take()?, code, &mut call),
        }
    })?
}
