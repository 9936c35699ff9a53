//! Stores of references under Serial, Parallel and G1, which find references between the parts of the heap by a table
//! with a *card* for every few hundred bytes. A store here does what the JVM's own barrier does, or nothing at all: one
//! that had to be taken back could have been seen, or could erase another thread's.
//!
//! Some G1s swap two tables. A swap ends with a handshake, which waits for a thread that has entered. So the table
//! that such a thread has just looked up is not swept before it has left.
//!
//! The order is that of HotSpot's barriers on x86-64 and on AArch64. Only G1 with one table reads cards while the thread runs, and only
//! it has a fence between the store and the card.

use super::objects::{ObjectLayout, read, write};
use super::releases::Release;
use super::structs::{Checked, Structs, peek};
use super::threads::THREAD_BYTES;
use super::{Thread, probe};
use crate::jni::{Java, Object};
use crate::known::new_array_of;
use std::sync::atomic::{Ordering, fence};
use sunda_ir::{JavaType, Place};

/// The probe's array covers some whole cards, of any size that the JVM allows.
const SAMPLE_LENGTH: i32 = 2048;
const SAMPLE_INDEXES: [i32; 2] = [512, 1536];
/// Its card covers only nulls.
const UNUSED_INDEX: i32 = 1024;

/// A thread's list of the cards that it has made dirty. It is filled from its end.
#[derive(Clone, Copy)]
struct Queue {
    /// Where the thread has the offset of the last entry, and the list's address.
    index: u64,
    buffer: u64,
}

#[derive(Clone, Copy)]
enum Barrier {
    /// Serial and Parallel only mark the card.
    Marks,
    /// G1 with two tables marks a card that is clean.
    MarksClean,
    /// G1 with one table leaves the cards of young objects alone, and queues any other that it marks. The sample is a
    /// global handle of the probe's array.
    Queues { young: u8, queue: Queue, sample: Object },
}

#[derive(Clone, Copy)]
pub(crate) struct Cards {
    /// The address of the pointer to the current table, and where that has the address of card 0.
    table: u64,
    base: u64,
    shift: u32,
    clean: u8,
    dirty: u8,
    barrier: Barrier,
}

/// What a store by the JVM did.
struct Observed {
    card: u64,
    /// The card's value in a new object.
    fresh: u8,
    /// The words of the thread afterwards.
    thread: Vec<u64>,
}

impl Cards {
    pub(super) fn find(thread: Thread, structs: &Structs, objects: &ObjectLayout, release: Release) -> Checked<Cards> {
        let is_g1 = structs.is_on("UseG1GC");
        if release == Release::Unknown {
            return Err("no probe can show when this JDK's collector reads a card".into());
        }
        // SAFETY: it is a pointer, and with these collectors it leads to a `CardTableBarrierSet`.
        let barrier_set = unsafe { peek::<u64>(structs.field("BarrierSet", "_barrier_set")?) };
        let cards = Cards {
            table: barrier_set + structs.field("CardTableBarrierSet", "_card_table")?,
            base: structs.field("CardTable", "_byte_map_base")?,
            shift: match structs.number("GCCardSizeInBytes") {
                Some(bytes) => bytes.ilog2(),
                None => structs.constant("CardTable::card_shift")? as u32,
            },
            clean: structs.constant("CardTable::clean_card")? as u8,
            dirty: structs.constant("CardTable::dirty_card")? as u8,
            barrier: Barrier::Marks,
        };
        let bounds = [structs.field("CardTable", "_byte_map")?, structs.field("CardTable", "_byte_map_size")?];
        // This field went when the second table came.
        let has_one_table = structs.field("CardTableBarrierSet", "_defer_initial_card_mark").is_ok();
        let queue_fields = structs.field("PtrQueue", "_index").ok().zip(structs.field("PtrQueue", "_buf").ok());

        let env = thread.env;
        probe(env, "card marks", || {
            let array = new_array_of(env, env.find_class("java/lang/Object")?, SAMPLE_LENGTH)?;
            let [first, second] = SAMPLE_INDEXES.map(|index| cards.observe(thread, objects, bounds, array, index));
            let (Some(first), Some(second)) = (first?, second?) else { return Ok(None) };
            let barrier = if !is_g1 {
                Some(Barrier::Marks)
            } else if !has_one_table {
                (first.fresh == cards.clean).then_some(Barrier::MarksClean)
            } else if first.fresh != cards.clean && first.fresh != cards.dirty {
                let queue = queue_fields.and_then(|fields| Queue::find(thread, fields, &first, &second));
                queue.map(|queue| Barrier::Queues { young: first.fresh, queue, sample: env.global(array) })
            } else {
                None
            };
            Ok(barrier.map(|barrier| Cards { barrier, ..cards }))
        })
    }

    /// Has the JVM store in a new array under a clean card, which must become dirty. The card covers nothing but the
    /// array's nulls, and the array refers only to itself, so no collector needs the card.
    fn observe(
        &self,
        thread: Thread,
        objects: &ObjectLayout,
        [map, map_size]: [u64; 2],
        array: Object,
        index: i32,
    ) -> Java<Option<Observed>> {
        let offset = offset_of_element(objects, index);
        // SAFETY: the handle is a local one, the thread has entered whenever this is called, and the VM's tables give
        // the fields.
        let find_card = || unsafe {
            let table = peek::<u64>(self.table);
            let card = self.card_of(peek::<u64>(array.word()) + offset);
            ((card as u64).wrapping_sub(peek(table + map)) < peek(table + map_size)).then_some(card)
        };
        // SAFETY: the card lies in the table.
        let cleaned = thread.entered(|| find_card().map(|card| (card, unsafe { card.replace(self.clean) })));
        let Some((card, fresh)) = cleaned else { return Ok(None) };
        thread.env.set_element(array, index, JavaType::Object, array.into())?;
        // SAFETY: as above, and a thread is larger than this.
        Ok(thread.entered(|| unsafe {
            // A collection would have moved the array, and reset its cards.
            if find_card() != Some(card) || card.replace(fresh) != self.dirty {
                return None;
            }
            let words = (0..THREAD_BYTES).step_by(8).map(|offset| peek(thread.address + offset)).collect();
            Some(Observed { card: card as u64, fresh, thread: words })
        }))
    }

    /// Has the JVM give the thread a new queue if it has no room in one, which is so after each collection.
    ///
    /// The JVM does that only to queue a card. It never would for stores under cards that stay dirty, as those of an old array with
    /// young objects do, and all of them would be left to it. So it is made to queue a card of the sample, which no collector needs.
    /// G1 passes over a queued card of a young object.
    pub fn make_room(&self, thread: Thread, objects: &ObjectLayout) -> Java<()> {
        let Barrier::Queues { queue, sample, .. } = self.barrier else { return Ok(()) };
        // SAFETY: the thread has entered.
        if !thread.entered(|| unsafe { queue.is_full(thread) }) {
            return Ok(());
        }
        log::debug!("the thread needs a new queue of cards");
        let (env, offset) = (thread.env, offset_of_element(objects, UNUSED_INDEX));
        env.frame(|| {
            let array = env.local(sample);
            // SAFETY: the thread has entered, the handle is a local one, and the probe has found the table to cover the heap.
            thread.entered(|| unsafe { self.card_of(peek::<u64>(array.word()) + offset).write_volatile(self.clean) });
            env.set_element(array, UNUSED_INDEX, JavaType::Object, Object::NULL.into())
        })
    }

    /// # Safety
    /// The thread must have entered.
    unsafe fn card_of(&self, address: u64) -> *mut u8 {
        // SAFETY: the VM's tables give these fields.
        let base = unsafe { peek::<u64>((self.table as *const u64).read_volatile() + self.base) };
        base.wrapping_add(address >> self.shift) as *mut u8
    }

    /// Says whether it did.
    ///
    /// # Safety
    /// The thread must have entered, and the address must be that of a reference in an object.
    #[inline]
    pub unsafe fn store(&self, thread: Thread, objects: &ObjectLayout, address: u64, value: u64) -> bool {
        let narrow = objects.layout.narrow_refs.is_some();
        let new = objects.layout.compress(value);
        // SAFETY: the caller vouches for the address, and the table covers the heap.
        unsafe {
            let card = self.card_of(address);
            let old = read(address, narrow);
            match self.barrier {
                _ if old == new => {}
                Barrier::Marks => {
                    write(address, narrow, new);
                    card.write_volatile(self.dirty);
                }
                // G1 may have to mark the object that is overwritten.
                _ if old != 0 => return false,
                Barrier::MarksClean => {
                    write(address, narrow, new);
                    if card.read_volatile() == self.clean {
                        card.write_volatile(self.dirty);
                    }
                }
                Barrier::Queues { young, .. } if card.read_volatile() == young => write(address, narrow, new),
                Barrier::Queues { queue, .. } if queue.is_full(thread) => return false,
                Barrier::Queues { queue, .. } => {
                    write(address, narrow, new);
                    // Whoever cleans the card after this sees the store.
                    fence(Ordering::SeqCst);
                    if card.read_volatile() != self.dirty {
                        card.write_volatile(self.dirty);
                        queue.push(thread, card as u64);
                    }
                }
            }
        }
        true
    }
}

fn offset_of_element(objects: &ObjectLayout, index: i32) -> u64 {
    let access = objects.layout.access(Place::Element(JavaType::Object));
    u64::from(access.offset) + index as u64 * u64::from(access.stamp.size_in_bytes())
}

impl Queue {
    /// Its place in the thread is not exported. Its index is the word that the second store has lowered by one entry.
    fn find(thread: Thread, (index, buffer): (u64, u64), first: &Observed, second: &Observed) -> Option<Queue> {
        let word_at = |observed: &Observed, offset: u64| observed.thread.get(offset as usize / 8).copied();
        let candidates = (0..THREAD_BYTES).step_by(8).map(|at| Queue { index: at + index, buffer: at + buffer });
        let mut lowered = candidates.filter(|queue| {
            let [before, after] = [first, second].map(|observed| word_at(observed, queue.index));
            let [buffer, same] = [first, second].map(|observed| word_at(observed, queue.buffer));
            let is_offset = before.is_some_and(|before| before < u32::MAX.into());
            is_offset && after.map(|after| after.wrapping_add(8)) == before && buffer == same && buffer > Some(0)
        });
        let queue = lowered.next().filter(|_| lowered.next().is_none())?;
        // SAFETY: the queue still has the same list, and has just put two entries there.
        let has_both = thread.entered(|| unsafe {
            let [index, buffer] = [queue.index, queue.buffer].map(|offset| peek::<u64>(thread.address + offset));
            let is_unchanged =
                Some(index) == word_at(second, queue.index) && Some(buffer) == word_at(second, queue.buffer);
            is_unchanged && peek::<[u64; 2]>(buffer + index) == [second.card, first.card]
        });
        has_both.then_some(queue)
    }

    /// # Safety
    /// The thread must have entered.
    unsafe fn is_full(self, thread: Thread) -> bool {
        // SAFETY: the probe has found this field.
        unsafe { peek::<u64>(thread.address + self.index) == 0 }
    }

    /// # Safety
    /// The thread must have entered, and the queue may not be full.
    unsafe fn push(self, thread: Thread, card: u64) {
        // SAFETY: the probe has found these fields, and the list is the thread's own.
        unsafe {
            let index = peek::<u64>(thread.address + self.index) - 8;
            write(peek::<u64>(thread.address + self.buffer) + index, false, card);
            write(thread.address + self.index, false, index);
        }
    }
}
