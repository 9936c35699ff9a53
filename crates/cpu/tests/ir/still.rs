//! A host for kernels that need nothing from a VM.

use sunda_host::{Handle, Host, Routine};
use sunda_ir::MathFn;
use sunda_kernel::Context;

/// A heap that never moves, so a handle is an address. It holds the poll word.
pub struct Still(pub u64);

// SAFETY: handles are the addresses of objects, and kernels without load checks ask for nothing else.
unsafe impl Host for Still {
    fn enter(&mut self, context: &mut Context) {
        context.poll_word = &raw const self.0 as u64;
    }

    fn leave(&mut self) {}

    fn address(&mut self, handle: Handle) -> u64 {
        handle
    }

    fn hold(&mut self, _: usize, address: u64) -> Handle {
        address
    }

    fn load(&mut self, _: Handle, _: u64) -> Handle {
        unreachable!()
    }

    fn load_element(&mut self, _: Handle, _: u32) -> Handle {
        unreachable!()
    }

    fn try_store(&mut self, _: u64, _: u64, _: u64) -> bool {
        unreachable!()
    }

    fn store(&mut self, _: Handle, _: u64, _: Handle) {
        unreachable!()
    }

    fn try_allocate(&mut self, _: u64, _: i32) -> Option<u64> {
        unreachable!()
    }

    fn allocate(&mut self, _: Handle, _: i32) -> Handle {
        unreachable!()
    }

    fn length(&mut self, _: Handle) -> u32 {
        unreachable!()
    }

    fn release(&mut self, _: Handle) {}

    fn routine(&self, _: MathFn) -> Option<Routine> {
        None
    }
}
