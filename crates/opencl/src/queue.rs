//! A queue whose work the runtime's process does. Its staging memory is a file in memory, which both processes map.

use crate::DEVICE;
use crate::client::{Channel, Client};
use crate::protocol::{AREAS, Launching, Place, Work};
use memmap2::MmapRaw;
use rustix::fs::{FallocateFlags, MemfdFlags};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use sunda_gpu::own_memory::Queue;
use sunda_kernel::Launch;
use sunda_reason::Reason;

/// A device's address is the number of a buffer, above so many bits of an offset.
const OFFSET_BITS: u32 = 40;

pub(crate) struct RemoteQueue {
    client: &'static Client,
    number: u64,
    /// By address, which is also its number.
    staging: RefCell<BTreeMap<usize, MmapRaw>>,
    kernel_time: Cell<Duration>,
    /// Whether work has been ordered since the last wait.
    is_busy: Cell<bool>,
}

fn on_device(address: u64) -> Place {
    Place { buffer: address >> OFFSET_BITS, offset: (address % (1 << OFFSET_BITS)) as usize }
}

impl RemoteQueue {
    fn channel(&self) -> &Channel {
        &self.client.launching
    }

    fn order(&self, work: Work) -> Result<(), Reason> {
        self.is_busy.set(true);
        self.channel().tell(&Launching::Work(self.number, work), None)
    }

    fn in_staging(&self, address: usize) -> Place {
        let start = *self.staging.borrow().range(..=address).next_back().expect("it is staging memory").0;
        Place { buffer: start as u64, offset: address - start }
    }
}

// SAFETY: a mapping is aligned to a page. An answer to `Wait` comes after all earlier work, and without one the process is gone.
unsafe impl Queue for RemoteQueue {
    /// The kernel's number.
    type Code = u64;

    fn open() -> Result<RemoteQueue, Reason> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let (staging, kernel_time, is_busy) = Default::default();
        Ok(RemoteQueue {
            client: DEVICE.client()?,
            number: OPENED.fetch_add(1, Relaxed),
            staging,
            kernel_time,
            is_busy,
        })
    }

    fn threads(&self) -> u32 {
        self.client.model.threads
    }

    fn allocate(&self, bytes: usize) -> Result<u64, Reason> {
        self.channel().ask(&Launching::Allocate(bytes)).map(|buffer: u64| buffer << OFFSET_BITS)
    }

    fn allocate_staging(&self, bytes: usize) -> Result<*mut u8, Reason> {
        let map = || {
            let file = rustix::fs::memfd_create("sunda", MemfdFlags::CLOEXEC)?;
            // A page that could not be had later would be a signal.
            rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, bytes as u64)?;
            io::Result::Ok((MmapRaw::map_raw(&file)?, file))
        };
        let (mapping, file) = map().map_err(|_| Reason::GpuMemory)?;
        let address = mapping.as_mut_ptr();
        self.channel().tell(&Launching::Share(address as u64), Some(file.as_fd()))?;
        self.staging.borrow_mut().insert(address as usize, mapping);
        Ok(address)
    }

    unsafe fn free(&self, address: u64) {
        _ = self.channel().tell(&Launching::Free(on_device(address).buffer), None);
    }

    unsafe fn free_staging(&self, address: *mut u8) {
        _ = self.channel().tell(&Launching::Unshare(address as u64), None);
        self.staging.borrow_mut().remove(&(address as usize));
    }

    unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<(), Reason> {
        self.order(Work::Upload { to: on_device(to), from: self.in_staging(from as usize), bytes })
    }

    unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<(), Reason> {
        self.order(Work::Download { to: self.in_staging(to as usize), from: on_device(from), bytes })
    }

    unsafe fn clear(&self, address: u64, bytes: usize) -> Result<(), Reason> {
        self.order(Work::Clear { place: on_device(address), bytes })
    }

    unsafe fn launch(&self, &kernel: &u64, block: u64, launch: &Launch, items: u32) -> Result<(), Reason> {
        let Launch { image, marks, owners, values, flags, records, scratch, .. } = *launch;
        let addresses: [u64; 1 + AREAS.len()] = [block, image, marks, owners, values, flags, records, scratch];
        self.order(Work::Launch { kernel, buffers: addresses.map(|address| on_device(address).buffer), items })
    }

    fn wait(&self) -> Result<(), Reason> {
        if !self.is_busy.replace(false) {
            return Ok(());
        }
        self.channel().ask(&Launching::Wait(self.number)).map(|time| self.kernel_time.set(time))
    }

    fn kernel_time(&self) -> Result<Duration, Reason> {
        Ok(self.kernel_time.get())
    }
}
