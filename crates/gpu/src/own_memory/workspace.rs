//! What one launch needs on a device: a queue, a ring, and a buffer for each area. Memory is slow to get, so workspaces
//! keep theirs until they have been idle for a while. There are few, so that many threads do not multiply the memory.

use super::Queue;
use super::ring::{Ring, Upload};
use crate::block::as_bytes;
use crate::image::Outbox;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::ops::Range;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use sunda_reason::Reason;

const WORKSPACES: usize = 4;
/// A workspace gives its memory back after one or two such times without a launch.
const IDLE: Duration = Duration::from_secs(5);

/// See [`sunda_kernel::Launch`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    Block,
    Image,
    Marks,
    Values,
    Flags,
    Records,
    Scratch,
    Owners,
}

impl Area {
    const COUNT: usize = Area::Owners as usize + 1;
}

#[derive(Default)]
struct Buffer {
    /// Zero stands for no allocation.
    device: u64,
    capacity: usize,
    length: usize,
    /// What has last come back, in ordinary memory, and how many bytes that is.
    received: Vec<u64>,
    received_bytes: usize,
}

/// Those of one device.
pub struct Workspaces<Q> {
    all: [Mutex<Option<Workspace<Q>>>; WORKSPACES],
    turn: AtomicUsize,
    sweeper: Once,
}

impl<Q: Queue> Workspaces<Q> {
    #[expect(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Workspaces<Q> {
        Workspaces { all: [const { Mutex::new(None) }; WORKSPACES], turn: AtomicUsize::new(0), sweeper: Once::new() }
    }

    /// Starts a thread that [sweeps](Workspaces::sweep) now and then, unless there is one.
    pub fn keep_tidy(&'static self) {
        let sweep = move || {
            loop {
                std::thread::sleep(IDLE);
                self.sweep();
            }
        };
        self.sweeper.call_once(|| _ = std::thread::Builder::new().name("sunda".into()).spawn(sweep));
    }

    /// Empties those that have not been used since the last sweep.
    pub(super) fn sweep(&self) {
        for mut slot in self.all.iter().filter_map(Mutex::try_lock) {
            let Some(workspace) = slot.as_mut() else { continue };
            workspace.idle_sweeps = workspace.idle_sweeps.saturating_add(1);
            if workspace.idle_sweeps == 2 {
                _ = Q::attached(|| workspace.reset());
            }
        }
    }

    /// Waits for one if all are taken.
    pub(super) fn take(&self) -> Result<MappedMutexGuard<'_, Workspace<Q>>, Reason> {
        let free = self.all.iter().find_map(Mutex::try_lock);
        let mut slot = free.unwrap_or_else(|| self.all[self.turn.fetch_add(1, Ordering::Relaxed) % WORKSPACES].lock());
        let workspace = match slot.take() {
            Some(workspace) => Workspace { idle_sweeps: 0, ..workspace },
            None => Workspace { queue: Q::open()?, ring: Ring::default(), buffers: Default::default(), idle_sweeps: 0 },
        };
        Ok(MutexGuard::map(slot, |slot| slot.insert(workspace)))
    }
}

/// Its queue is idle between launches.
pub(super) struct Workspace<Q> {
    pub queue: Q,
    pub ring: Ring,
    buffers: [Buffer; Area::COUNT],
    idle_sweeps: u32,
}

impl<Q: Queue> Workspace<Q> {
    /// Gives the device's address of an area of this size, whose contents are unknown. The queue must be idle.
    pub fn reserve(&mut self, area: Area, bytes: usize) -> Result<u64, Reason> {
        let buffer = &mut self.buffers[area as usize];
        if bytes > buffer.capacity {
            buffer.free(&self.queue);
            let capacity = bytes + bytes / 8;
            buffer.device = self.queue.allocate(capacity)?;
            buffer.capacity = capacity;
        }
        buffer.length = bytes;
        Ok(buffer.device)
    }

    /// Nothing is left under way, and all memory goes back.
    pub fn reset(&mut self) {
        _ = self.queue.wait();
        self.buffers.iter_mut().for_each(|buffer| buffer.free(&self.queue));
        // SAFETY: the queue is idle.
        unsafe { self.ring.free(&self.queue) };
    }

    pub fn clear(&self, area: Area) -> Result<(), Reason> {
        let Buffer { device, length, .. } = self.buffers[area as usize];
        // SAFETY: so much has been allocated.
        if length == 0 { Ok(()) } else { unsafe { self.queue.clear(device, length) } }
    }

    /// # Safety
    /// All that is put into it must lie within the area.
    pub unsafe fn outbox(&mut self, area: Area) -> Result<Upload<'_, Q>, Reason> {
        // SAFETY: the caller vouches for it.
        unsafe { self.ring.outbox(&self.queue, self.buffers[area as usize].device) }
    }

    /// The bytes are few, and go to the area's start.
    pub fn upload(&mut self, area: Area, bytes: &[u8]) -> Result<(), Reason> {
        assert!(bytes.len() <= self.buffers[area as usize].length);
        // SAFETY: they lie within the area, and the outbox has room for them.
        unsafe {
            let mut outbox = self.outbox(area)?;
            let room = outbox.room(0..bytes.len()).expect("they are few");
            room.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            outbox.send()
        }
    }

    /// Waits for what the area has of this part.
    pub fn download(&mut self, area: Area, part: Range<usize>) -> Result<(), Reason> {
        let Buffer { device, length, received, received_bytes, .. } = &mut self.buffers[area as usize];
        *received_bytes = part.end.min(*length).saturating_sub(part.start);
        let lacking = received_bytes.div_ceil(8).saturating_sub(received.len());
        let too_much = |_| Reason::TooMuchToCopy("more than this process has memory for".into());
        received.try_reserve_exact(lacking).map_err(too_much)?;
        received.resize(received.len() + lacking, 0);
        let to = &mut as_bytes(received)[..*received_bytes];
        // SAFETY: the part has been cut down to the buffer.
        unsafe { self.ring.download(&self.queue, *device + part.start as u64, to) }
    }

    /// What was last downloaded of the area. It is aligned to 8 bytes.
    pub fn received(&self, area: Area) -> &[u8] {
        let Buffer { received, received_bytes, .. } = &self.buffers[area as usize];
        &bytemuck::cast_slice(received)[..*received_bytes]
    }
}

impl Buffer {
    fn free(&mut self, queue: &impl Queue) {
        let Buffer { device, .. } = std::mem::take(self);
        if device != 0 {
            // SAFETY: the queue is idle, so nothing uses it.
            unsafe { queue.free(device) };
        }
    }
}
