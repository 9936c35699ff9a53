//! Allocation and stores of references, by a thread that has entered. Each does what the JIT's own fast path does, and
//! leaves all else to the VM.

use super::HeapLayout;
use crate::structs::{Checked, Structs, peek};
use std::sync::atomic::{Ordering, fence};

/// The header of an object that is unlocked and has no hash.
const UNLOCKED: u64 = 1;
const DIRTY: u8 = 0;
const CLEAN: u8 = 0xFF;
/// Zeroing more would hold up a safepoint.
const MAX_BYTES: u64 = 64 << 10;

/// Where a thread's allocation buffer is, and how a class gives its instances' size.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    top: u64,
    end: u64,
    layout_helper: u64,
    alignment: u64,
}

impl Buffers {
    pub fn find(structs: &Structs) -> Checked<Buffers> {
        let (buffer, field) = (structs.field("Thread", "_tlab")?, |name| structs.field("ThreadLocalAllocBuffer", name));
        Ok(Buffers {
            top: buffer + field("_top")?,
            end: buffer + field("_end")?,
            layout_helper: structs.field("Klass", "_layout_helper")?,
            alignment: structs.number("ObjectAlignmentInBytes").ok_or("the JVM hides its alignment")?.into(),
        })
    }
}

/// The table in which a collector that stops the world finds references from old objects to young ones.
#[derive(Clone, Copy)]
pub(super) struct Cards {
    base: u64,
    shift: u32,
    is_g1: bool,
}

impl Cards {
    pub fn find(structs: &Structs) -> Option<Cards> {
        let is_g1 = structs.is_on("UseG1GC");
        (is_g1 || structs.is_on("UseParallelGC") || structs.is_on("UseSerialGC")).then_some(())?;
        let path =
            [("BarrierSet", "_barrier_set"), ("CardTableBarrierSet", "_card_table"), ("CardTable", "_byte_map_base")];
        // SAFETY: each is a pointer, and with these collectors the barrier set has a card table.
        let follow = |holder: u64, (ty, name)| Some(unsafe { peek(holder + structs.field(ty, name).ok()?) });
        let sized = structs.number("GCCardSizeInBytes").map(u32::ilog2);
        let shift = sized.or(structs.constant("CardTable::card_shift").ok().map(|shift| shift as u32))?;
        Some(Cards { base: path.into_iter().try_fold(0, follow)?, shift, is_g1 })
    }
}

impl HeapLayout {
    /// # Safety
    /// The thread must be the current one and have entered, and the class must be initialized.
    pub(super) unsafe fn allocate(&self, thread: u64, class_word: u64, length: i32) -> Option<u64> {
        let (buffers, word) = (self.buffers?, self.layout.class_word);
        let class_word = if word.narrow { u64::from(class_word as u32) } else { class_word };
        let klass = self.narrow_classes.map_or(class_word, |narrow| narrow.base + (class_word << narrow.shift));
        // SAFETY: the VM's tables give these fields, and what lies between the top and the end is the thread's own.
        unsafe {
            // For an array: the bytes of its header and the logarithm of an element's. Otherwise the bytes, and a
            // bit that asks for the slow path.
            let bytes = match peek::<i32>(klass + buffers.layout_helper) {
                helper @ ..0 => u64::from((helper >> 16) as u8) + ((length as u64) << (helper as u8)),
                helper => (helper & 1 == 0).then_some(helper as u64)?,
            };
            let (bytes, object) = (bytes.next_multiple_of(buffers.alignment), peek::<u64>(thread + buffers.top));
            (bytes <= MAX_BYTES && object + bytes <= peek(thread + buffers.end)).then_some(())?;
            *((thread + buffers.top) as *mut u64) = object + bytes;
            (object as *mut u64).write_bytes(0, bytes as usize / 8);
            *(object as *mut u64) = UNLOCKED;
            write(object + u64::from(word.offset), word.narrow, class_word << word.shift);
            if length >= 0 {
                write(object + u64::from(self.layout.length_offset), true, length as u64);
            }
            Some(object)
        }
    }

    /// Says whether it did.
    ///
    /// # Safety
    /// The thread must have entered, and the address must be that of a reference in an object.
    pub(super) unsafe fn store(&self, address: u64, value: u64) -> bool {
        let Some(Cards { base, shift, is_g1 }) = self.cards else { return false };
        let (narrow, new) = (self.layout.narrow_refs.is_some(), self.layout.compress(value));
        let card = base.wrapping_add(address >> shift) as *mut u8;
        // SAFETY: the caller vouches for the address, and the table covers the heap.
        unsafe {
            let old = if narrow { peek::<u32>(address).into() } else { peek::<u64>(address) };
            if old == new {
                return true;
            } else if !is_g1 {
                write(address, narrow, new);
                card.write_volatile(DIRTY);
                return true;
            } else if old != 0 || card.read_volatile() == CLEAN {
                // G1 may have to mark the old object, and has to queue a card that becomes dirty.
                return false;
            }
            write(address, narrow, new);
            fence(Ordering::SeqCst);
            // Another thread may have cleaned the card meanwhile, without seeing the store.
            let is_seen = card.read_volatile() != CLEAN;
            if !is_seen {
                write(address, narrow, old);
            }
            is_seen
        }
    }
}

unsafe fn write(address: u64, narrow: bool, value: u64) {
    // SAFETY: the caller vouches for the address.
    unsafe {
        if narrow {
            (address as *mut u32).write_volatile(value as u32)
        } else {
            (address as *mut u64).write_volatile(value)
        }
    }
}
