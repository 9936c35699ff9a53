//! The heap as the host of a running kernel. A local handle is the address of a word that holds the reference.

mod budget;

use crate::jni::{Env, Java, Object};
use crate::known::{new_instance, reference_at, store_reference};
use crate::vm::{Thread, peek};
use crate::{Jvm, interruption};
use budget::Budget;
use std::time::{Duration, Instant};
use sunda_host::{Handle, Host, Kept, Routine};
use sunda_ir::MathFn;
use sunda_kernel::Context;

/// After an asynchronous exception, a kernel whose methods have handlers gets this long to end by itself. It cannot
/// run them, and so the exception is better thrown between two elements.
const PATIENCE: Duration = Duration::from_secs(2);
/// For the budget, where the JVM's sizes are not known: the most that an element takes, and a usual object.
const ELEMENT_BYTES: u64 = 8;
const OBJECT_BYTES: u64 = 64;

/// What a kernel asks of the heap.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub allocates: bool,
    pub has_handlers: bool,
}

pub struct Heap {
    jvm: &'static Jvm,
    thread: Thread,
    /// No handle can be made while the thread has entered, so these are made first.
    ready: Vec<Object>,
    /// What they hold while they are not needed: HotSpot reuses a handle that holds null.
    filler: Object,
    /// So many of them may hold something else.
    used: usize,
    released: Vec<Object>,
    budget: Option<Budget>,
    patience: Duration,
    interrupted_at: Option<Instant>,
}

impl Heap {
    /// It makes [so many](sunda_kernel::Tables::references) handles. `filler` is a local one of any object that is
    /// alive anyway.
    pub fn new(jvm: &'static Jvm, env: Env, needs: Needs, references: u32, filler: Object) -> Java<Heap> {
        Ok(Heap {
            jvm,
            thread: jvm.thread(env),
            ready: (0..references).map(|_| env.local(filler)).collect(),
            filler,
            used: 0,
            released: Vec::new(),
            budget: needs.allocates.then(|| Budget::new(env)).transpose()?,
            patience: if needs.has_handlers { PATIENCE } else { Duration::ZERO },
            interrupted_at: None,
        })
    }

    /// Before each launch.
    pub fn renew_budget(&mut self) {
        self.budget.iter_mut().for_each(Budget::renew);
    }

    /// For a call that throws nothing of its own, and may be repeated. A kernel has stack to spare, so an exception
    /// is an asynchronous one.
    fn insist<T>(&self, call: impl Fn(Env) -> Java<T>) -> T {
        let env = self.thread.env;
        loop {
            match call(env) {
                Ok(result) => return result,
                Err(thrown) => {
                    interruption::owe(env, thrown);
                    env.delete(thrown.0);
                }
            }
        }
    }
}

// SAFETY: no safepoint starts while the thread has entered, and HotSpot has updated its local handles by then.
unsafe impl Host for Heap {
    fn enter(&mut self, context: &mut Context) {
        self.thread.enter();
        context.poll_word = self.thread.poll_word();
        self.jvm.facts.objects.describe_collector(context);
        if interruption::is_interrupted() {
            self.interrupted_at.get_or_insert_with(Instant::now);
            self.thread.ask_to_pause();
        }
    }

    fn leave(&mut self) {
        self.thread.leave();
        self.released.drain(..).for_each(|handle| self.thread.env.delete(handle));
    }

    fn must_stop(&self) -> bool {
        self.interrupted_at.is_some_and(|since| since.elapsed() >= self.patience) && interruption::is_interrupted()
    }

    unsafe fn address(&mut self, handle: Handle) -> u64 {
        // SAFETY: a kernel is given local handles only.
        unsafe { peek(handle.raw()) }
    }

    unsafe fn hold(&mut self, n: usize, address: u64) -> Handle {
        let handle = self.ready[n];
        self.used = self.used.max(n + 1);
        // SAFETY: the handle is this thread's own, and no collector looks at it while the thread has entered.
        unsafe { (handle.word() as *mut u64).write_volatile(address) };
        handle.into()
    }

    fn let_go(&mut self, first: usize) {
        // SAFETY: the thread has entered, and the filler is a local handle.
        unsafe {
            let filler = self.address(self.filler.into());
            for n in first..self.used {
                self.hold(n, filler);
            }
        }
        self.used = first;
    }

    unsafe fn load(&mut self, object: Handle, offset: u64) -> Handle {
        // SAFETY: the caller vouches for the place.
        self.insist(|env| unsafe { reference_at(env, object.into(), offset) }).into()
    }

    unsafe fn load_element(&mut self, array: Handle, index: u32) -> Handle {
        self.insist(|env| env.object_at(array.into(), index as i32)).into()
    }

    unsafe fn try_store(&mut self, object: u64, offset: u64, value: u64) -> bool {
        let facts = &self.jvm.facts;
        // SAFETY: the thread has entered, and a kernel stores only to places that it has checked.
        facts.cards.is_some_and(|cards| unsafe { cards.store(self.thread, &facts.objects, object + offset, value) })
    }

    unsafe fn store(&mut self, object: Handle, offset: u64, value: Handle) {
        // SAFETY: the caller vouches for the place and the value.
        self.insist(|env| unsafe { store_reference(env, object.into(), offset, value.into()) });
        let facts = &self.jvm.facts;
        if let Some(cards) = facts.cards {
            self.insist(|_| cards.make_room(self.thread, &facts.objects));
        }
    }

    unsafe fn may_allocate(&mut self, class_word: u64, length: i32) -> bool {
        let facts = &self.jvm.facts;
        // SAFETY: a kernel's classes are pinned.
        let exact = facts.allocation.and_then(|buffers| unsafe { buffers.size(&facts.objects, class_word, length) });
        let bytes = exact.unwrap_or(OBJECT_BYTES + ELEMENT_BYTES * length.max(0) as u64);
        self.budget.as_mut().is_some_and(|budget| budget.spend(bytes))
    }

    unsafe fn try_allocate(&mut self, class_word: u64, length: i32) -> Option<u64> {
        let facts = &self.jvm.facts;
        // SAFETY: the thread has entered, and a kernel makes instances only of initialized classes.
        unsafe { facts.allocation?.allocate(self.thread, &facts.objects, class_word, length) }
    }

    /// Java makes the object again, and so runs out of memory itself. An asynchronous exception has been noted.
    unsafe fn allocate(&mut self, class: Handle, length: i32) -> Handle {
        new_instance(self.thread.env, class.into(), length).map_or(Handle::NULL, Handle::from)
    }

    unsafe fn length(&mut self, array: Handle) -> u32 {
        self.thread.env.length(array.into()) as u32
    }

    unsafe fn release(&mut self, handle: Handle) {
        self.released.push(handle.into());
    }

    unsafe fn keep(&mut self, handle: Handle) -> Kept {
        Kept(self.thread.env.global(handle.into()).into())
    }

    unsafe fn fetch(&mut self, kept: &Kept) -> Handle {
        self.thread.env.local(kept.0.into()).into()
    }

    unsafe fn forget(&mut self, kept: Kept) {
        self.thread.env.delete_global(kept.0.into());
    }

    fn routine(&self, function: MathFn) -> Option<Routine> {
        self.jvm.facts.math.get(function)
    }
}
