//! The way between the host and a device. Staging memory is pinned, so there is little of it, however large the data.
//!
//! It has two halves. The host fills or empties one while the device works on the other.

use super::Queue;
use crate::image::{Outbox, PIECE_BYTES};
use crate::moves::{self, Move};
use std::ops::Range;
use sunda_reason::Reason;

pub(super) const HALF_BYTES: usize = 4 * PIECE_BYTES;
/// A gap of so many bytes takes less time to send than another transfer takes to start.
const MAX_GAP: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Ring {
    /// Zero until it is first used.
    staging: usize,
    /// The half that no transfer under way uses.
    free_half: usize,
    /// The bytes that have gone to the device, and those that have come back.
    pub copied: [u64; 2],
}

impl Ring {
    fn half(&mut self, queue: &impl Queue) -> Result<*mut u8, Reason> {
        if self.staging == 0 {
            self.staging = queue.allocate_staging(2 * HALF_BYTES)? as usize;
        }
        Ok((self.staging + self.free_half * HALF_BYTES) as *mut u8)
    }

    /// # Safety
    /// The queue must be idle, and the one that this has been used with.
    pub unsafe fn free(&mut self, queue: &impl Queue) {
        if self.staging != 0 {
            // SAFETY: the caller vouches for it.
            unsafe { queue.free_staging(std::mem::take(&mut self.staging) as *mut u8) };
        }
    }

    /// # Safety
    /// All that is put into it must lie within the queue's allocation at this address.
    pub unsafe fn outbox<'a, Q: Queue>(&'a mut self, queue: &'a Q, buffer: u64) -> Result<Upload<'a, Q>, Reason> {
        Ok(Upload { half: self.half(queue)?, ring: self, queue, buffer, parts: Vec::new() })
    }

    /// Waits for the bytes, and for all that has been asked of the queue before.
    ///
    /// # Safety
    /// So many bytes from this address must lie within an allocation of the queue.
    pub unsafe fn download(&mut self, queue: &impl Queue, from: u64, to: &mut [u8]) -> Result<(), Reason> {
        // SAFETY: a half is read only between the wait for its transfer and the start of its next one.
        let take = |(part, half): (&mut [u8], *mut u8)| unsafe {
            moves::make_all(&[Move { from: half as usize, to: part.as_mut_ptr() as usize, bytes: part.len() }])
        };
        let mut arrived = None;
        for (from, part) in (from..).step_by(HALF_BYTES).zip(to.chunks_mut(HALF_BYTES)) {
            let half = self.half(queue)?;
            // SAFETY: the caller vouches for the device's range, and the part fits into a half.
            unsafe { queue.download(half, from, part.len()) }?;
            self.copied[1] += part.len() as u64;
            self.free_half ^= 1;
            arrived.replace((part, half)).map(take);
            queue.wait()?;
        }
        arrived.map(take);
        Ok(())
    }
}

/// Parts of one buffer on their way to the device.
pub(super) struct Upload<'a, Q> {
    ring: &'a mut Ring,
    queue: &'a Q,
    buffer: u64,
    half: *mut u8,
    parts: Vec<Part>,
}

struct Part {
    in_buffer: Range<usize>,
    in_half: usize,
}

// SAFETY: a part lies within the half, which no transfer uses before it is sent.
unsafe impl<Q: Queue> Outbox for Upload<'_, Q> {
    fn room(&mut self, piece: Range<usize>) -> Option<*mut u8> {
        let filled = self.parts.last().map_or(0, |last| last.in_half + last.in_buffer.len());
        let joined = self.parts.last_mut().filter(|last| piece.start - last.in_buffer.end <= MAX_GAP);
        let in_half = match &joined {
            Some(last) => last.in_half + piece.start - last.in_buffer.start,
            None => filled.next_multiple_of(8),
        };
        if in_half + piece.len() > HALF_BYTES {
            return None;
        }
        match joined {
            Some(last) => last.in_buffer.end = piece.end,
            None => self.parts.push(Part { in_buffer: piece, in_half }),
        }
        Some(self.half.wrapping_add(in_half))
    }

    fn send(&mut self) -> Result<(), Reason> {
        // That frees the other half.
        self.queue.wait()?;
        for Part { in_buffer, in_half } in self.parts.drain(..) {
            self.ring.copied[0] += in_buffer.len() as u64;
            // SAFETY: whoever has made this vouches for the device's range.
            unsafe {
                self.queue.upload(self.buffer + in_buffer.start as u64, self.half.add(in_half), in_buffer.len())
            }?;
        }
        self.ring.free_half ^= 1;
        self.half = self.ring.half(self.queue)?;
        Ok(())
    }
}
