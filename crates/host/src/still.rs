//! For tests: the heap of the IR's interpreter as a host. It never moves, so a handle is an address. Kernels on it may
//! neither allocate nor store references.

use crate::{Handle, Host, Routine};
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

    fn address(&mut self, handle: Handle) -> u64 {
        handle
    }

    fn hold(&mut self, _: usize, address: u64) -> Handle {
        address
    }

    fn let_go(&mut self, _: usize) {}

    fn load(&mut self, _: Handle, _: u64) -> Handle {
        unreachable!()
    }

    fn load_element(&mut self, array: Handle, index: u32) -> Handle {
        self.heap.load(Place::Element(JavaType::Object), array, index.into()).unwrap_or(0)
    }

    fn try_store(&mut self, _: u64, _: u64, _: u64) -> bool {
        unreachable!()
    }

    fn store(&mut self, _: Handle, _: u64, _: Handle) {
        unreachable!()
    }

    fn may_allocate(&mut self, _: u64, _: i32) -> bool {
        unreachable!()
    }

    fn try_allocate(&mut self, _: u64, _: i32) -> Option<u64> {
        unreachable!()
    }

    fn allocate(&mut self, _: Handle, _: i32) -> Handle {
        unreachable!()
    }

    fn length(&mut self, array: Handle) -> u32 {
        self.heap.read(self.heap.layout().length(), array, 0).unwrap_or(0) as u32
    }

    fn release(&mut self, _: Handle) {}

    fn routine(&self, _: MathFn) -> Option<Routine> {
        None
    }
}
