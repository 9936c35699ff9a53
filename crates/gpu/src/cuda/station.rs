//! What one launch needs on the device: a stream, and buffers with pinned twins in the host's memory. Pinning is slow,
//! so stations are kept. There are few, so that many threads do not multiply the memory.

use super::driver::{Current, Module, call};
use crate::Error;
use cudarc::driver::sys::{CUevent, CUevent_flags, CUstream, CUstream_flags};
use parking_lot::{Mutex, MutexGuard};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

const STATIONS: usize = 4;
const BLOCK_THREADS: u32 = 128;

/// See [`sunda_kernel::Launch`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    Block,
    Image,
    Marks,
    Values,
    Flags,
    Records,
    /// Takes a part of the scratch memory on its way back.
    Group,
    /// These have no twins.
    Scratch,
    Owners,
}

#[derive(Clone, Copy, Default)]
struct Buffer {
    device: u64,
    host: usize,
    capacity: usize,
    length: usize,
}

/// A context must be current for each of its methods.
#[derive(Default)]
pub(super) struct Station {
    stream: usize,
    events: [usize; 2],
    buffers: [Buffer; Area::Owners as usize + 1],
}

impl Station {
    /// Waits for one if all are taken.
    pub fn take(_: &Current) -> Result<MutexGuard<'static, Station>, Error> {
        static ALL: LazyLock<[Mutex<Station>; STATIONS]> = LazyLock::new(Default::default);
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let free = ALL.iter().find_map(Mutex::try_lock);
        let mut station = free.unwrap_or_else(|| ALL[TURN.fetch_add(1, Ordering::Relaxed) % STATIONS].lock());
        if station.stream == 0 {
            // SAFETY: the handles are as large as the numbers that keep them.
            unsafe {
                for event in &mut station.events {
                    call!(cuEventCreate((&raw mut *event).cast(), CUevent_flags::CU_EVENT_DEFAULT as u32))?;
                }
                call!(cuStreamCreate((&raw mut station.stream).cast(), CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
            }
        }
        Ok(station)
    }

    /// Gives the device's address of an area of this size, whose contents are unknown.
    pub fn reserve(&mut self, area: Area, bytes: usize) -> Result<u64, Error> {
        if bytes > self.buffers[area as usize].capacity {
            let (buffer, capacity) = (&mut self.buffers[area as usize], bytes + bytes / 8);
            buffer.free();
            // SAFETY: each call gets a place for its result.
            unsafe {
                call!(cuMemAlloc_v2(&mut buffer.device, capacity))?;
                if !matches!(area, Area::Scratch | Area::Owners) {
                    call!(cuMemHostAlloc((&raw mut buffer.host).cast(), capacity, 0))?;
                }
            }
            buffer.capacity = capacity;
        }
        self.buffers[area as usize].length = bytes;
        Ok(self.buffers[area as usize].device)
    }

    /// After a failure: nothing is left under way, and the memory goes back.
    pub fn reset(&mut self) {
        _ = self.wait();
        self.buffers.iter_mut().for_each(Buffer::free);
    }

    /// The twin of an area. A part that is on its way may not be touched before [`Station::wait`].
    pub fn host(&self, area: Area) -> *mut [u8] {
        let Buffer { host, length, .. } = self.buffers[area as usize];
        std::ptr::slice_from_raw_parts_mut(if length == 0 { std::ptr::dangling_mut() } else { host as *mut u8 }, length)
    }

    /// Starts a transfer on a part of an area, unless that is empty.
    fn start(
        &self,
        area: Area,
        part: Range<usize>,
        transfer: impl FnOnce(u64, usize, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Buffer { device, host, length, .. } = self.buffers[area as usize];
        let bytes = part.end.min(length).saturating_sub(part.start);
        if bytes == 0 { Ok(()) } else { transfer(device + part.start as u64, host + part.start, bytes) }
    }

    pub fn upload(&self, area: Area, part: Range<usize>) -> Result<(), Error> {
        // SAFETY: the part lies within the buffer and its twin.
        self.start(area, part, |to, from, bytes| unsafe {
            call!(cuMemcpyHtoDAsync_v2(to, from as *const _, bytes, self.stream()))
        })
    }

    pub fn download(&self, area: Area, length: usize) -> Result<(), Error> {
        // SAFETY: as above.
        self.start(area, 0..length, |from, to, bytes| unsafe {
            call!(cuMemcpyDtoHAsync_v2(to as *mut _, from, bytes, self.stream()))
        })
    }

    /// Waits for a group's part of the scratch memory.
    pub fn fetch_group(&mut self, part: Range<usize>) -> Result<Vec<u64>, Error> {
        self.reserve(Area::Group, part.len())?;
        let twin = self.host(Area::Group);
        // SAFETY: the twin has room and is aligned to a page, and it is read only after the wait.
        unsafe {
            self.start(Area::Scratch, part, |from, _, bytes| {
                call!(cuMemcpyDtoHAsync_v2(twin.cast(), from, bytes, self.stream()))
            })?;
            self.wait().map(|()| (*twin).align_to().1.to_vec())
        }
    }

    pub fn clear(&self, area: Area) -> Result<(), Error> {
        // SAFETY: as above.
        self.start(area, 0..usize::MAX, |at, _, bytes| unsafe { call!(cuMemsetD8Async(at, 0, bytes, self.stream())) })
    }

    /// # Safety
    /// The areas must hold what the kernel expects, once the transfers so far are done.
    pub unsafe fn launch(&self, module: &Module, items: u32) -> Result<(), Error> {
        let (mut block, [before, after]) =
            (self.buffers[Area::Block as usize].device, self.events.map(|event| event as CUevent));
        let (mut params, blocks) = ([(&raw mut block).cast()], items.div_ceil(BLOCK_THREADS));
        // SAFETY: the kernel takes one word, and the caller vouches for what that leads to.
        unsafe {
            call!(cuEventRecord(before, self.stream()))?;
            call!(cuLaunchKernel(
                module.function,
                blocks,
                1,
                1,
                BLOCK_THREADS,
                1,
                1,
                0,
                self.stream(),
                params.as_mut_ptr(),
                null_mut()
            ))?;
            call!(cuEventRecord(after, self.stream()))
        }
    }

    pub fn wait(&self) -> Result<(), Error> {
        // SAFETY: the stream is never destroyed.
        unsafe { call!(cuStreamSynchronize(self.stream())) }
    }

    /// Of the last launch, once that is done.
    pub fn kernel_time(&self) -> Result<Duration, Error> {
        let mut millis = 0.0;
        // SAFETY: the events are never destroyed.
        unsafe { call!(cuEventElapsedTime(&mut millis, self.events[0] as CUevent, self.events[1] as CUevent)) }?;
        Ok(Duration::try_from_secs_f32(millis / 1000.0).unwrap_or_default())
    }

    fn stream(&self) -> CUstream {
        self.stream as CUstream
    }
}

impl Buffer {
    fn free(&mut self) {
        let Buffer { device, host, .. } = std::mem::take(self);
        // SAFETY: the stream is idle between launches, so nothing uses them.
        unsafe {
            (device != 0).then(|| call!(cuMemFree_v2(device)));
            (host != 0).then(|| call!(cuMemFreeHost(host as *mut _)));
        }
    }
}
