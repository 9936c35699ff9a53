//! Copies values between the heap and an image. The thread enters for a little at a time, so collections go on.

use super::{HEADER, Image, Object};
use crate::block::stretches;
use std::ops::Range;
use sunda_host::Host;
use sunda_kernel::Context;
use sunda_reason::Reason;

/// The thread leaves after so many bytes. Each copy counts as no fewer than the second number.
const ENTERED_BYTES: [usize; 2] = [256 << 10, 64];
/// An object is put into an outbox in pieces of at most this size.
pub(crate) const PIECE_BYTES: usize = 1 << 20;

/// Where an image goes.
///
/// # Safety
/// Its rooms must be valid and aligned to 8 bytes until they are sent.
pub(crate) unsafe trait Outbox {
    /// For a piece that starts at a multiple of 8, behind all earlier ones. There is none if these must be sent first.
    fn room(&mut self, piece: Range<usize>) -> Option<*mut u8>;

    /// It may wait for the device.
    fn send(&mut self) -> Result<(), Reason>;
}

struct Copier<'a> {
    host: &'a mut dyn Host,
    /// Since the thread entered, if it has.
    copied: Option<usize>,
}

impl Copier<'_> {
    /// Calls `copy` for pieces of a range of the object's image, with their addresses in the heap.
    fn each_piece(&mut self, object: &Object, range: Range<usize>, copy: impl Fn(*mut u8, Range<usize>)) {
        let shift = object.elements.map_or(0, |elements| elements.offset as isize - HEADER as isize);
        for start in range.clone().step_by(ENTERED_BYTES[0]) {
            let piece = start..range.end.min(start + ENTERED_BYTES[0]);
            let before = self.copied.unwrap_or_else(|| {
                self.host.enter(&mut Context::default());
                0
            });
            self.copied = Some(before + piece.len().max(ENTERED_BYTES[1]));
            // SAFETY: the thread has entered, and the handles of an image live as long as it does.
            let address = unsafe { self.host.address(object.handle) };
            copy((address as usize + start).wrapping_add_signed(shift) as *mut u8, piece);
            if self.copied >= Some(ENTERED_BYTES[0]) {
                self.leave();
            }
        }
    }

    fn leave(&mut self) {
        self.copied.take().inspect(|_| self.host.leave());
    }
}

impl Drop for Copier<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

impl Image {
    /// Sends the image. The elements of arrays that are only stored to are left out.
    pub fn copy_in(&self, host: &mut dyn Host, outbox: &mut impl Outbox) -> Result<(), Reason> {
        let mut copier = Copier { host, copied: None };
        for object in self.in_order() {
            let size = if object.elements.is_some_and(|elements| !elements.are_copied) { HEADER } else { object.size };
            for first in (0..size).step_by(PIECE_BYTES) {
                let piece = first..size.min(first + PIECE_BYTES);
                let room = loop {
                    if let Some(room) = outbox.room(object.start + piece.start..object.start + piece.end) {
                        break room;
                    }
                    copier.leave();
                    outbox.send()?;
                };
                // SAFETY: the outbox vouches for the room.
                unsafe { self.fill(&mut copier, object, piece, room) };
            }
        }
        copier.leave();
        outbox.send()
    }

    /// # Safety
    /// There must be aligned room for this piece of the object's image.
    unsafe fn fill(&self, copier: &mut Copier, object: &Object, piece: Range<usize>, room: *mut u8) {
        let at = |offset: usize| room.wrapping_add(offset - piece.start);
        // SAFETY: values are aligned, so each lies in one piece. It lies in the heap's object too.
        unsafe {
            if piece.start == 0 {
                room.cast::<[u64; 2]>().write([object.class_word, object.length.into()]);
            }
            for &(offset, target) in object.references.iter().filter(|(offset, _)| piece.contains(offset)) {
                let reference = target.map_or(0, |target| self.objects[target as usize].start / 8);
                at(offset).cast::<u32>().write(reference as u32);
            }
            let fetch = |from: *mut u8, part: Range<usize>| from.copy_to_nonoverlapping(at(part.start), part.len());
            for field in object.fields.iter().filter(|field| piece.contains(&(field.offset as usize))) {
                let offset = field.offset as usize;
                copier.each_piece(object, offset..offset + field.stamp.size_in_bytes() as usize, fetch);
            }
            if object.elements.is_some() {
                copier.each_piece(object, piece.start.max(HEADER)..piece.end, fetch);
            }
        }
    }

    /// Copies the grains that are marked, and nothing else: other threads may own the rest.
    ///
    /// # Safety
    /// Only places that the objects have may be marked.
    pub unsafe fn copy_back(&self, host: &mut dyn Host, image: &[u8], marks: &[u8], grain_shift: u32) {
        let mut copier = Copier { host, copied: None };
        for object in self.in_order().take_while(|object| object.is_stored) {
            let (bytes, grains) = (&image[object.start..][..object.size], object.size >> grain_shift);
            for stretch in stretches(&marks[object.start >> grain_shift..][..grains], u8::MAX) {
                copier.each_piece(object, stretch.start << grain_shift..stretch.end << grain_shift, |to, piece| {
                    // SAFETY: the caller vouches for the place, and the thread has entered.
                    unsafe { to.copy_from_nonoverlapping(bytes[piece.clone()].as_ptr(), piece.len()) }
                });
            }
        }
    }
}
