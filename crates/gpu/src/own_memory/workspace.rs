//! What one launch needs on a device: a queue, and a buffer for each area with its staging memory. Staging memory is
//! slow to get, so workspaces are kept. There are few, so that many threads do not multiply the memory.

use super::Queue;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use sunda_reason::Reason;

const WORKSPACES: usize = 4;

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
    Scratch,
    Owners,
}

impl Area {
    const COUNT: usize = Area::Owners as usize + 1;

    /// The others never leave the device whole.
    fn has_staging(self) -> bool {
        !matches!(self, Area::Scratch | Area::Owners)
    }
}

/// An address of zero stands for no allocation.
#[derive(Clone, Copy, Default)]
struct Buffer {
    device: u64,
    staging: usize,
    capacity: usize,
    length: usize,
}

/// Those of one device.
pub struct Workspaces<Q> {
    all: [Mutex<Option<Workspace<Q>>>; WORKSPACES],
    turn: AtomicUsize,
}

impl<Q: Queue> Workspaces<Q> {
    #[expect(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Workspaces<Q> {
        Workspaces { all: [const { Mutex::new(None) }; WORKSPACES], turn: AtomicUsize::new(0) }
    }

    /// Waits for one if all are taken.
    pub(super) fn take(&self) -> Result<MappedMutexGuard<'_, Workspace<Q>>, Reason> {
        let free = self.all.iter().find_map(Mutex::try_lock);
        let mut slot = free.unwrap_or_else(|| self.all[self.turn.fetch_add(1, Ordering::Relaxed) % WORKSPACES].lock());
        let workspace = match slot.take() {
            Some(workspace) => workspace,
            None => Workspace { queue: Q::open()?, buffers: Default::default(), copied: Cell::default() },
        };
        Ok(MutexGuard::map(slot, |slot| slot.insert(workspace)))
    }
}

/// Its queue is idle between launches.
pub(super) struct Workspace<Q> {
    pub queue: Q,
    buffers: [Buffer; Area::COUNT],
    /// The bytes that have gone to the device, and those that have come back.
    pub copied: Cell<[u64; 2]>,
}

impl<Q: Queue> Workspace<Q> {
    /// Gives the device's address of an area of this size, whose contents are unknown. The queue must be idle.
    pub fn reserve(&mut self, area: Area, bytes: usize) -> Result<u64, Reason> {
        let buffer = &mut self.buffers[area as usize];
        if bytes > buffer.capacity {
            buffer.free(&self.queue);
            let capacity = bytes + bytes / 8;
            buffer.device = self.queue.allocate(capacity)?;
            if area.has_staging() {
                buffer.staging = self.queue.allocate_staging(capacity)? as usize;
            }
            buffer.capacity = capacity;
        }
        buffer.length = bytes;
        Ok(buffer.device)
    }

    /// After a failure: nothing is left under way, and the memory goes back.
    pub fn reset(&mut self) {
        _ = self.queue.wait();
        self.buffers.iter_mut().for_each(|buffer| buffer.free(&self.queue));
    }

    /// A part of it that is on its way may not be touched before the queue has been waited for.
    pub fn staging(&self, area: Area) -> *mut [u8] {
        debug_assert!(area.has_staging());
        let Buffer { staging, length, .. } = self.buffers[area as usize];
        let start = if length == 0 { std::ptr::dangling_mut() } else { staging as *mut u8 };
        std::ptr::slice_from_raw_parts_mut(start, length)
    }

    /// The device's address, the staging address and the length of what an area has of a part, unless that is nothing.
    fn clip(&self, area: Area, part: Range<usize>) -> Option<(u64, *mut u8, usize)> {
        let Buffer { device, staging, length, .. } = self.buffers[area as usize];
        let bytes = part.end.min(length).saturating_sub(part.start);
        (bytes > 0).then(|| (device + part.start as u64, (staging + part.start) as *mut u8, bytes))
    }

    fn count(&self, to_device: usize, from_device: usize) {
        self.copied.update(|[to, from]| [to + to_device as u64, from + from_device as u64]);
    }

    pub fn upload(&self, area: Area, part: Range<usize>) -> Result<(), Reason> {
        let Some((device, staging, bytes)) = self.clip(area, part) else { return Ok(()) };
        self.count(bytes, 0);
        // SAFETY: the part lies within the buffer and its staging memory.
        unsafe { self.queue.upload(device, staging, bytes) }
    }

    /// At most so many bytes, from the area's start.
    pub fn download(&self, area: Area, length: usize) -> Result<(), Reason> {
        let Some((device, staging, bytes)) = self.clip(area, 0..length) else { return Ok(()) };
        self.count(0, bytes);
        // SAFETY: as above.
        unsafe { self.queue.download(staging, device, bytes) }
    }

    pub fn clear(&self, area: Area) -> Result<(), Reason> {
        let Some((device, _, bytes)) = self.clip(area, 0..usize::MAX) else { return Ok(()) };
        // SAFETY: as above.
        unsafe { self.queue.clear(device, bytes) }
    }

    /// Waits for a group's part of the scratch memory.
    pub fn fetch_group(&mut self, part: Range<usize>) -> Result<Vec<u64>, Reason> {
        self.reserve(Area::Group, part.len())?;
        let staging = self.staging(Area::Group);
        let Some((device, _, bytes)) = self.clip(Area::Scratch, part) else { return Ok(Vec::new()) };
        self.count(0, bytes);
        // SAFETY: the staging memory has room and is aligned, and it is read only after the wait.
        unsafe {
            self.queue.download(staging.cast(), device, bytes)?;
            self.queue.wait()?;
            Ok((*staging).align_to().1.to_vec())
        }
    }
}

impl Buffer {
    fn free(&mut self, queue: &impl Queue) {
        let Buffer { device, staging, .. } = std::mem::take(self);
        // SAFETY: the queue is idle, so nothing uses them.
        unsafe {
            if device != 0 {
                queue.free(device);
            }
            if staging != 0 {
                queue.free_staging(staging as *mut u8);
            }
        }
    }
}
