//! For tests: the heap of the IR's interpreter as a host. It never moves, so a handle is an address. Kernels on it may
//! neither allocate nor store references.

use crate::{Handle, Host, Kept, Routine};
use sunda_ir::interpret::Heap;
use sunda_ir::{JavaType, MathFn, Place};
use sunda_kernel::Context;

pub struct Still<'a> {
    heap: &'a Heap,
    poll_word: u64,
}

impl Still<'_> {
    /// With `pauses`, a kernel is asked to pause at every poll.
    pub fn new(heap: &Heap, pauses: bool) -> Still<'_> {
        Still { heap, poll_word: pauses.into() }
    }
}

// SAFETY: handles are the addresses of objects, and kernels without load checks ask for nothing else.
unsafe impl Host for Still<'_> {
    fn enter(&mut self, context: &mut Context) {
        context.poll_word = &raw const self.poll_word as u64;
    }

    fn leave(&mut self) {}

    fn must_stop(&self) -> bool {
        false
    }

    unsafe fn address(&mut self, handle: Handle) -> u64 {
        handle.raw()
    }

    unsafe fn hold(&mut self, _: usize, address: u64) -> Handle {
        // SAFETY: here a handle is an address.
        unsafe { Handle::from_raw(address) }
    }

    fn let_go(&mut self, _: usize) {}

    unsafe fn load(&mut self, _: Handle, _: u64) -> Handle {
        unreachable!()
    }

    unsafe fn load_element(&mut self, array: Handle, index: u32) -> Handle {
        let element = self.heap.load(Place::Element(JavaType::Object), array.raw(), index.into());
        // SAFETY: here a handle is an address.
        unsafe { Handle::from_raw(element.unwrap_or(0)) }
    }

    unsafe fn try_store(&mut self, _: u64, _: u64, _: u64) -> bool {
        unreachable!()
    }

    unsafe fn store(&mut self, _: Handle, _: u64, _: Handle) {
        unreachable!()
    }

    unsafe fn may_allocate(&mut self, _: u64, _: i32) -> bool {
        unreachable!()
    }

    unsafe fn try_allocate(&mut self, _: u64, _: i32) -> Option<u64> {
        unreachable!()
    }

    unsafe fn allocate(&mut self, _: Handle, _: i32) -> Handle {
        unreachable!()
    }

    unsafe fn length(&mut self, array: Handle) -> u32 {
        self.heap.read(self.heap.layout().length(), array.raw(), 0).unwrap_or(0) as u32
    }

    unsafe fn release(&mut self, _: Handle) {}

    unsafe fn keep(&mut self, handle: Handle) -> Kept {
        Kept(handle)
    }

    unsafe fn fetch(&mut self, kept: &Kept) -> Handle {
        kept.0
    }

    unsafe fn forget(&mut self, _: Kept) {}

    fn routine(&self, _: MathFn) -> Option<Routine> {
        None
    }
}
