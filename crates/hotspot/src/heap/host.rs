//! The heap as the host of a running kernel. A local handle is the address of a word that holds the reference.

use super::Thread;
use crate::Jvm;
use crate::jni::{Env, Object};
use crate::known::{new_instance, reference_at, store_reference};
use crate::structs::peek;
use sunda_host::{Handle, Host, Routine};
use sunda_ir::{JavaType, MathFn};
use sunda_kernel::Context;

pub struct Heap {
    jvm: &'static Jvm,
    thread: Thread,
    /// No handle can be made while the thread has entered, so these are made first.
    ready: Vec<Object>,
    released: Vec<Object>,
}

impl Heap {
    /// `any` is an object for the handles to hold until they are needed: HotSpot reuses a handle that holds null.
    pub fn new(jvm: &'static Jvm, env: Env, references: u32, any: Object) -> Heap {
        let ready = (0..references).map(|_| env.local(any)).collect();
        Heap { jvm, thread: jvm.thread(env), ready, released: Vec::new() }
    }
}

// SAFETY: no safepoint starts while the thread has entered, and HotSpot has updated its local handles by then.
unsafe impl Host for Heap {
    fn enter(&mut self, context: &mut Context) {
        self.thread.enter();
        context.poll_word = self.thread.poll_word();
        self.jvm.heap.describe_collector(context);
    }

    fn leave(&mut self) {
        self.thread.leave();
        self.released.drain(..).for_each(|handle| self.thread.env.delete(handle));
    }

    fn address(&mut self, handle: Handle) -> u64 {
        // SAFETY: a kernel is given local handles only.
        unsafe { peek(handle) }
    }

    fn hold(&mut self, n: usize, address: u64) -> Handle {
        let handle = self.ready[n].0;
        // SAFETY: the handle is this thread's own, and no collector looks at it while the thread has entered.
        unsafe { (handle as *mut u64).write_volatile(address) };
        handle
    }

    fn load(&mut self, object: Handle, offset: u64) -> Handle {
        reference_at(self.thread.env, Object(object), offset).map_or(0, |loaded| loaded.0)
    }

    fn load_element(&mut self, array: Handle, index: u32) -> Handle {
        self.thread.env.element(Object(array), index as i32, JavaType::Object).unwrap_or(0)
    }

    fn try_store(&mut self, object: u64, offset: u64, value: u64) -> bool {
        // SAFETY: the thread has entered, and a kernel stores only to places that it has checked.
        unsafe { self.jvm.heap.store(object + offset, value) }
    }

    fn store(&mut self, object: Handle, offset: u64, value: Handle) {
        _ = store_reference(self.thread.env, Object(object), offset, Object(value));
    }

    fn try_allocate(&mut self, class_word: u64, length: i32) -> Option<u64> {
        // SAFETY: the thread has entered, and a kernel makes instances only of initialized classes.
        unsafe { self.jvm.heap.allocate(self.thread.address, class_word, length) }
    }

    fn allocate(&mut self, class: Handle, length: i32) -> Handle {
        new_instance(self.thread.env, Object(class), length).map_or(0, |made| made.0)
    }

    fn length(&mut self, array: Handle) -> u32 {
        self.thread.env.length(Object(array)) as u32
    }

    fn release(&mut self, handle: Handle) {
        self.released.push(Object(handle));
    }

    fn routine(&self, function: MathFn) -> Option<Routine> {
        self.jvm.math.get(function)
    }
}
