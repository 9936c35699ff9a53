//! Copies values between the heap and an image. The thread enters for a little at a time, so collections go on.

use super::graph::{Content, Graph, Link, Object, REFERENCE};
use super::walk::entered;
use super::{HEADER, Image, Place};
use crate::block::stretches;
use crate::moves::{self, Move};
use std::ops::Range;
use sunda_host::{Handle, Host};
use sunda_kernel::ArrayHeader;
use sunda_reason::Reason;

/// The thread enters for about so many bytes.
const ENTERED_BYTES: usize = 4 << 20;
/// Each copy counts as no fewer.
const LEAST_BYTES: usize = 512;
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

/// Ordinary memory for the part of an image that starts at this offset.
struct InWords(usize, Vec<u64>);

// SAFETY: the words do not move, and a room has been checked to lie within them.
unsafe impl Outbox for InWords {
    fn room(&mut self, piece: Range<usize>) -> Option<*mut u8> {
        assert!(piece.start >= self.0 && piece.end - self.0 <= 8 * self.1.len());
        Some(self.1.as_mut_ptr().cast::<u8>().wrapping_add(piece.start - self.0))
    }

    fn send(&mut self) -> Result<(), Reason> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    FromHeap,
    ToHeap,
}

/// Gathers copies, and makes many at once.
struct Copier<'a> {
    host: &'a mut dyn Host,
    way: Way,
    /// Each goes from an offset in its object, and is turned round for the other way.
    waiting: Vec<(Handle, Move)>,
    waiting_bytes: usize,
}

impl<'a> Copier<'a> {
    fn new(host: &'a mut dyn Host, way: Way) -> Copier<'a> {
        Copier { host, way, waiting: Vec::new(), waiting_bytes: 0 }
    }

    /// For a part of the object's image, of which a copy lies at the address.
    ///
    /// # Safety
    /// The object must be at hand and have that part. The address must be valid until all is [finished](Copier::finish).
    unsafe fn add(&mut self, object: &Object, part: Range<usize>, address: *const u8) {
        let in_heap = match object.values {
            Some(values) => values.offset + object.window.start as usize * values.size + part.start - HEADER,
            None => part.start,
        };
        for at in (0..part.len()).step_by(PIECE_BYTES) {
            let bytes = PIECE_BYTES.min(part.len() - at);
            self.waiting.push((object.handle, Move { from: in_heap + at, to: address as usize + at, bytes }));
            self.waiting_bytes += bytes.max(LEAST_BYTES);
            if self.waiting_bytes >= ENTERED_BYTES {
                self.finish();
            }
        }
    }

    fn finish(&mut self) {
        self.waiting_bytes = 0;
        // SAFETY: no object moves while this thread has entered, and whoever has added a copy vouches for it.
        entered(self.host, |host| unsafe {
            let resolve = |(handle, Move { from, to, bytes })| {
                let in_heap = host.address(handle) as usize + from;
                match self.way {
                    Way::FromHeap => Move { from: in_heap, to, bytes },
                    Way::ToHeap => Move { from: to, to: in_heap, bytes },
                }
            };
            moves::make_all(&Vec::from_iter(self.waiting.drain(..).map(resolve)));
        });
    }
}

impl Image {
    /// Sends all but the passing objects. The elements of arrays that are only stored to are left out.
    ///
    /// # Safety
    /// The thread must not have entered, and the host must be of the graph's heap.
    pub unsafe fn copy_in(
        &self,
        graph: &mut Graph,
        host: &mut dyn Host,
        outbox: &mut impl Outbox,
    ) -> Result<(), Reason> {
        // SAFETY: the caller vouches for it.
        unsafe { self.send(&self.order[..self.fixed], graph, host, outbox) }
    }

    /// The words of the passing objects, which take these bytes.
    ///
    /// # Safety
    /// As for [`Image::copy_in`].
    pub unsafe fn copy_passing(
        &self,
        graph: &mut Graph,
        host: &mut dyn Host,
        bytes: Range<usize>,
    ) -> Result<Vec<u64>, Reason> {
        let mut outbox = InWords(bytes.start, vec![0; bytes.len() / 8]);
        // SAFETY: the caller vouches for it.
        unsafe { self.send(&self.order[self.fixed..], graph, host, &mut outbox) }?;
        Ok(outbox.1)
    }

    unsafe fn send(
        &self,
        objects: &[u32],
        graph: &mut Graph,
        host: &mut dyn Host,
        outbox: &mut impl Outbox,
    ) -> Result<(), Reason> {
        let mut copier = Copier::new(host, Way::FromHeap);
        for &index in objects {
            // SAFETY: the caller vouches for the host.
            unsafe { graph.handle(copier.host, index) };
            let (object, place) = (&graph.objects[index as usize], self.places[index as usize]);
            let size = if object.values.is_some() && !place.has_values { HEADER } else { place.size };
            for first in (0..size).step_by(PIECE_BYTES) {
                let piece = first..size.min(first + PIECE_BYTES);
                let room = loop {
                    if let Some(room) = outbox.room(place.start + piece.start..place.start + piece.end) {
                        break room;
                    }
                    copier.finish();
                    outbox.send()?;
                };
                // SAFETY: the outbox vouches for the room.
                unsafe { self.fill(&mut copier, object, place, piece, room) };
            }
        }
        copier.finish();
        outbox.send()
    }

    /// # Safety
    /// There must be aligned room for this piece of the object's image.
    unsafe fn fill(&self, copier: &mut Copier, object: &Object, place: Place, piece: Range<usize>, room: *mut u8) {
        let at = |offset: usize| room.wrapping_add(offset - piece.start);
        let reference = |link: Link| link.target().map_or(0, |target| self.places[target as usize].start / 8) as u32;
        let elements = piece.start.max(HEADER)..piece.end;
        // SAFETY: values are aligned, so each lies in one piece. It lies in the heap's object too.
        unsafe {
            if piece.start == 0 {
                room.cast::<ArrayHeader>().write(ArrayHeader {
                    class_word: object.class_word,
                    length: object.length,
                    first: object.window.start,
                    shares_rows: place.shares_rows.into(),
                    repeats_rows: place.repeats_rows.into(),
                });
            }
            for field in object.fields.iter().filter(|field| piece.contains(&(field.offset as usize))) {
                let (offset, size) = (field.offset as usize, usize::from(field.size));
                match field.content {
                    Content::Live => copier.add(object, offset..offset + size, at(offset)),
                    Content::Pinned(bits) => at(offset).copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), size),
                    Content::Link(link) => at(offset).cast::<u32>().write(reference(link)),
                }
            }
            if object.values.is_some() {
                copier.add(object, elements.clone(), at(elements.start));
            } else {
                let links = object.links.iter().skip((elements.start - HEADER) / REFERENCE);
                for (offset, &link) in elements.step_by(REFERENCE).zip(links) {
                    at(offset).cast::<u32>().write(reference(link));
                }
            }
        }
    }

    /// Copies the grains that are marked, and nothing else: other threads may own the rest. `bytes` are the
    /// [stored](Image::stored) ones.
    ///
    /// # Safety
    /// As for [`Image::copy_in`]. Only places that the objects have may be marked.
    pub unsafe fn copy_back(
        &self,
        graph: &mut Graph,
        host: &mut dyn Host,
        bytes: &[u8],
        marks: &[u8],
        grain_shift: u32,
    ) {
        let mut copier = Copier::new(host, Way::ToHeap);
        for (index, place) in self.fixed_objects().take_while(|(_, place)| place.start < bytes.len()) {
            let bytes = &bytes[place.start..][..place.size];
            for stretch in stretches(&marks[place.start >> grain_shift..][..place.size >> grain_shift], u8::MAX) {
                let part = stretch.start << grain_shift..stretch.end << grain_shift;
                // SAFETY: the caller vouches for the host and the place.
                unsafe {
                    graph.handle(copier.host, index);
                    copier.add(&graph.objects[index as usize], part.clone(), bytes[part].as_ptr());
                }
            }
        }
        copier.finish();
    }
}
