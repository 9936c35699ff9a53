//! What one launch needs on a device: a queue, a ring, and a buffer for each area. Memory is slow to get, so workspaces
//! keep theirs until they have been idle for a while. There are few, so that many threads do not multiply the memory.

use super::Queue;
use super::ring::Ring;
use crate::block::as_bytes;
use crate::image::{Graph, Image, Outbox};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::ops::Range;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use sunda_device::{Discarded, Usage};
use sunda_host::Host;
use sunda_reason::Reason;

/// For single launches, and for images that stay.
const WORKSPACES: usize = 4;
const TO_STAY: usize = 2;
/// A grain has 1, 2, 4 or 8 bytes.
const GRAIN_SHIFTS: Range<u32> = 0..4;
/// Of an area.
pub(super) const ALL: Range<usize> = 0..usize::MAX;
/// A workspace gives its memory back after one or two such times without a launch.
const IDLE: Duration = Duration::from_secs(5);

/// See [`sunda_kernel::Launch`].
#[derive(Clone, Copy)]
pub(super) enum Area {
    Block,
    Image,
    Values,
    Flags,
    Records,
    Scratch,
    Owners,
    /// For the kernels with this [grain](sunda_kernel::Grid::grain_shift).
    Marks(u32),
}

impl Area {
    const COUNT: usize = Area::Marks(GRAIN_SHIFTS.end).position();

    const fn position(self) -> usize {
        match self {
            Area::Block => 0,
            Area::Image => 1,
            Area::Values => 2,
            Area::Flags => 3,
            Area::Records => 4,
            Area::Scratch => 5,
            Area::Owners => 6,
            Area::Marks(grain_shift) => 7 + grain_shift as usize,
        }
    }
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
    /// What the device has where it was last [updated](Workspace::update).
    known: Vec<u64>,
}

/// A workspace that one thread has to itself.
pub(super) type Lease<Q> = MappedMutexGuard<'static, Workspace<Q>>;

/// Those of one device.
pub struct Workspaces<Q> {
    all: [Mutex<Option<Workspace<Q>>>; WORKSPACES + TO_STAY],
    turn: AtomicUsize,
    sweeper: Once,
}

impl<Q: Queue> Workspaces<Q> {
    #[expect(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Workspaces<Q> {
        Workspaces { all: [const { Mutex::new(None) }; _], turn: AtomicUsize::new(0), sweeper: Once::new() }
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
    pub(super) fn take(&'static self) -> Result<Lease<Q>, Reason> {
        let free = self.all[..WORKSPACES].iter().find_map(Mutex::try_lock);
        lease(free.unwrap_or_else(|| self.all[self.turn.fetch_add(1, Ordering::Relaxed) % WORKSPACES].lock()))
    }

    /// It may be held for long, so nobody waits for it.
    pub(super) fn take_to_stay(&'static self) -> Result<Option<Lease<Q>>, Reason> {
        self.all[WORKSPACES..].iter().find_map(Mutex::try_lock).map(lease).transpose()
    }
}

fn lease<Q: Queue>(mut slot: MutexGuard<'static, Option<Workspace<Q>>>) -> Result<Lease<Q>, Reason> {
    let workspace = match slot.take() {
        Some(workspace) => Workspace { idle_sweeps: 0, ..workspace },
        None => Workspace { queue: Q::open()?, ring: Ring::default(), buffers: Default::default(), idle_sweeps: 0 },
    };
    Ok(MutexGuard::map(slot, |slot| slot.insert(workspace)))
}

/// Its queue is idle between launches.
pub(super) struct Workspace<Q> {
    pub queue: Q,
    ring: Ring,
    buffers: [Buffer; Area::COUNT],
    idle_sweeps: u32,
}

impl<Q: Queue> Workspace<Q> {
    /// Gives the device's address of an area of this size. If it must grow, it loses its contents.
    pub fn reserve(&mut self, area: Area, bytes: usize) -> Result<u64, Reason> {
        let buffer = &mut self.buffers[area.position()];
        if bytes > buffer.capacity {
            self.queue.wait()?;
            buffer.free(&self.queue);
            let capacity = bytes + bytes / 8;
            buffer.device = self.queue.allocate(capacity)?;
            buffer.capacity = capacity;
        }
        buffer.length = bytes;
        Ok(buffer.device)
    }

    pub fn address(&self, area: Area) -> u64 {
        self.buffers[area.position()].device
    }

    /// Adds the bytes that have been copied since it was last asked.
    pub fn count_copies(&mut self, usage: &mut Usage) {
        let [bytes_to_device, bytes_from_device] = std::mem::take(&mut self.ring.copied);
        *usage += Usage { bytes_to_device, bytes_from_device, ..Usage::default() };
    }

    /// After a driver's fault, nothing is known of the device's memory.
    pub fn recover_from(&mut self, discarded: &Discarded) {
        if matches!(discarded, Discarded::Because(Reason::DriverError { .. } | Reason::DriverLost(_)))
            || self.queue.wait().is_err()
        {
            self.reset();
        }
    }

    /// Nothing is left under way, and all memory goes back.
    pub fn reset(&mut self) {
        _ = self.queue.wait();
        self.buffers.iter_mut().for_each(|buffer| buffer.free(&self.queue));
        // SAFETY: the queue is idle.
        unsafe { self.ring.free(&self.queue) };
    }

    pub fn clear(&self, area: Area) -> Result<(), Reason> {
        let Buffer { device, length, .. } = self.buffers[area.position()];
        // SAFETY: so much has been allocated.
        if length == 0 { Ok(()) } else { unsafe { self.queue.clear(device, length) } }
    }

    /// Sends an image, with so many spare bytes behind it. It has no marks yet.
    ///
    /// # Safety
    /// As for [`Image::copy_in`].
    pub unsafe fn copy_in(
        &mut self,
        image: &Image,
        graph: &mut Graph,
        host: &mut dyn Host,
        spare: usize,
    ) -> Result<(), Reason> {
        GRAIN_SHIFTS.for_each(|grain_shift| self.buffers[Area::Marks(grain_shift).position()].length = 0);
        self.buffers[Area::Image.position()].known.clear();
        let address = self.reserve(Area::Image, image.size + spare)?;
        // SAFETY: the area is as large as the image, and the caller vouches for the rest.
        unsafe { image.copy_in(graph, host, &mut self.ring.outbox(&self.queue, address)?) }
    }

    /// Unless the image has them already.
    pub fn add_marks(&mut self, image: &Image, grain_shift: u32) -> Result<(), Reason> {
        let area = Area::Marks(grain_shift);
        if self.buffers[area.position()].length == 0 {
            self.reserve(area, image.writable >> grain_shift)?;
            self.clear(area)?;
        }
        Ok(())
    }

    /// The heap changes only if this succeeds.
    ///
    /// # Safety
    /// As for [`Image::copy_back`].
    pub unsafe fn commit(&mut self, image: &Image, graph: &mut Graph, host: &mut dyn Host) -> Result<(), Reason> {
        let stored = image.stored(graph);
        self.download(Area::Image, stored.clone())?;
        GRAIN_SHIFTS.into_iter().try_for_each(|shift| self.download(Area::Marks(shift), 0..stored.end >> shift))?;
        for grain_shift in GRAIN_SHIFTS {
            let marks = self.received(Area::Marks(grain_shift));
            if !marks.is_empty() {
                // SAFETY: the caller vouches for it.
                unsafe { image.copy_back(graph, host, self.received(Area::Image), marks, grain_shift) };
            }
        }
        Ok(())
    }

    /// Makes the area have a few words from this offset on, and sends only what has changed since the last time.
    pub fn update(&mut self, area: Area, start: usize, words: &[u64]) -> Result<(), Reason> {
        let Buffer { device, length, known, .. } = &mut self.buffers[area.position()];
        assert!(start + 8 * words.len() <= *length);
        let before = std::mem::take(known);
        let mut changed = (0..words.len()).filter(|&nth| before.get(nth) != Some(&words[nth]));
        if let Some(first) = changed.next() {
            let changed = &words[first..=changed.next_back().unwrap_or(first)];
            let start = start + 8 * first;
            // SAFETY: the words lie within the area, and the outbox has room for them.
            unsafe {
                let mut outbox = self.ring.outbox(&self.queue, *device)?;
                let room = outbox.room(start..start + 8 * changed.len()).expect("they are few");
                room.cast::<u64>().copy_from_nonoverlapping(changed.as_ptr(), changed.len());
                outbox.send()?;
            }
        }
        *known = words.to_vec();
        Ok(())
    }

    /// For words that have been [sent](Workspace::update) to the area's start: fetches the bytes that a kernel may have changed.
    pub fn refresh(&mut self, area: Area, part: Range<usize>, words: &mut [u64]) -> Result<(), Reason> {
        self.buffers[area.position()].known.clear();
        self.download(area, part.clone())?;
        as_bytes(words)[part].copy_from_slice(self.received(area));
        self.buffers[area.position()].known = words.to_vec();
        Ok(())
    }

    /// Waits for what the area has of this part.
    pub fn download(&mut self, area: Area, part: Range<usize>) -> Result<(), Reason> {
        let Buffer { device, length, received, received_bytes, .. } = &mut self.buffers[area.position()];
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
        let Buffer { received, received_bytes, .. } = &self.buffers[area.position()];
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
