//! Keeps the agent from slowing virtual threads down.
//!
//! Once anyone has asked for a JVMTI environment, HotSpot calls into the VM whenever a virtual thread is mounted or
//! unmounted, so that agents can tell it from its carrier. That makes a yield up to twice as slow, and Sunda has no use
//! for it. One flag decides, which Sunda puts back while the JVM still has a single thread. The JVM is then as it is
//! before an agent attaches, and turns the flag on again for any other agent, at its start or later.

use super::structs::{peek, symbol};
use sunda_platform::HOST;

/// The function tests the flag within so many bytes.
const CODE_BYTES: u64 = 256;

/// The bytes that were zero, among those to which the JVM's function for mounting refers.
pub(crate) struct Notifications(Vec<u64>);

impl Notifications {
    /// JVMs without that function have no such flag, or one that does not decide alone.
    pub fn before_jvmti() -> Notifications {
        let Some(function) = symbol(c"libjvm.so", "JVM_VirtualThreadMount") else { return Notifications(Vec::new()) };
        // SAFETY: more code follows the function.
        let code: [u8; CODE_BYTES as usize] = unsafe { peek(function) };
        let mut addresses = (HOST.references)(&code, function);
        addresses.sort_unstable();
        addresses.dedup();
        // SAFETY: the address lies in a library.
        addresses.retain(|&address| library_of(address) == library_of(function) && unsafe { peek::<u8>(address) } == 0);
        Notifications(addresses)
    }

    /// It does nothing unless just one of the bytes has become true since.
    ///
    /// # Safety
    /// The agent must be loading, and must have done nothing else to the JVM than ask for JVMTI.
    pub unsafe fn restore(mut self) {
        // SAFETY: they have been read before.
        self.0.retain(|&address| unsafe { peek::<u8>(address) } == 1);
        if let [flag] = self.0[..] {
            // SAFETY: the JVM has just written it, and has no other thread.
            unsafe { (flag as *mut u8).write_volatile(0) };
        }
    }
}

/// The base of the library that has a segment at the address, or null.
fn library_of(address: u64) -> *mut libc::c_void {
    // SAFETY: `dladdr` takes any address.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const libc::c_void, &mut info);
        info.dli_fbase
    }
}
