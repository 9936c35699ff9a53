//! Copies values between the heap and an image. The thread enters for a little at a time, so collections go on.

use super::{HEADER, Image, Object};
use crate::block::stretches;
use std::ops::Range;
use sunda_host::Host;
use sunda_kernel::Context;
use sunda_reason::Reason;

/// The thread leaves after so many bytes. Each copy counts as no fewer than the second number.
const ENTERED_BYTES: [usize; 2] = [256 << 10, 64];
/// A part of the image is sent as soon as it is this long, and travels while the next is filled.
const PART_BYTES: usize = 4 << 20;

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
    /// Fills the image, and hands over its parts in order. Arrays that are only stored to are left out.
    ///
    /// # Safety
    /// There must be room for the image at `to`.
    pub unsafe fn copy_in(
        &self,
        host: &mut dyn Host,
        to: *mut u8,
        send: impl Fn(Range<usize>) -> Result<(), Reason>,
    ) -> Result<(), Reason> {
        let (mut copier, mut sent) = (Copier { host, copied: None }, 0);
        for object in self.in_order() {
            // SAFETY: all offsets lie within the object's size, in the image and in the heap.
            let (fetch, start) = unsafe {
                let start = to.add(object.start);
                start.cast::<[u64; 2]>().write([object.class_word, object.length.into()]);
                for &(offset, target) in &object.references {
                    start
                        .add(offset)
                        .cast::<u32>()
                        .write(target.map_or(0, |target| (self.objects[target as usize].start / 8) as u32));
                }
                (
                    move |from: *mut u8, piece: Range<usize>| {
                        from.copy_to_nonoverlapping(start.add(piece.start), piece.len())
                    },
                    object.start,
                )
            };
            for field in &object.fields {
                copier.each_piece(
                    object,
                    field.offset as usize..(field.offset + field.stamp.size_in_bytes()) as usize,
                    fetch,
                );
            }
            let Some(elements) = object.elements else { continue };
            if !elements.are_copied && object.size > PART_BYTES / 64 {
                copier.leave();
                send(std::mem::replace(&mut sent, start + object.size)..start + HEADER)?;
                continue;
            }
            for first in (HEADER..object.size).step_by(PART_BYTES) {
                let end = object.size.min(first + PART_BYTES);
                copier.each_piece(object, first..end, fetch);
                if start + end - sent >= PART_BYTES {
                    copier.leave();
                    send(std::mem::replace(&mut sent, start + end)..start + end)?;
                }
            }
        }
        copier.leave();
        send(sent..self.size)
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
