//! Entering the VM as a JNI function does, so that no collection starts while a kernel holds addresses.
//!
//! A thread that has entered must make no JNI call, take no lock and wait for nothing. It must look at its poll word
//! often, and leave when that asks it to.

use super::structs::{Checked, Structs, peek};
use crate::args;
use crate::interruption;
use crate::jni::{Env, Object};
use crate::known::Known;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering, fence};
use sunda_platform::HOST;

/// How many bytes of a thread, and of a JNI function, are searched for what is not exported.
pub(super) const THREAD_BYTES: u64 = 1280;
const CODE_BYTES: usize = 256;
/// What the poll word holds while nothing is asked of the thread, and while something is.
const DISARMED: u64 = !ARMED;
const ARMED: u64 = 1;

/// Offsets in HotSpot's `JavaThread`, and values of its state.
#[derive(Clone, Copy)]
pub(crate) struct ThreadLayout {
    env: u64,
    state: u64,
    suspend_flags: u64,
    poll_word: u64,
    stack: [u64; 2],
    in_native: i32,
    leaving_native: i32,
    in_vm: i32,
}

impl ThreadLayout {
    /// On the main thread, before the program starts.
    pub(super) fn find(env: Env, structs: &Structs) -> Checked<ThreadLayout> {
        static CURRENT: Known = Known::on_class("java/lang/Thread", "currentThread", "()Ljava/lang/Thread;");
        static NATIVE: Known = Known::on_object("java/lang/Thread", "eetop", "J");
        let thread = CURRENT.object(env, &[]).and_then(|thread| NATIVE.bits(env, args![thread]));
        let thread = thread.map_err(|_| "the JVM's threads are not HotSpot's")?;
        let field = |name| structs.field("JavaThread", name);
        let in_vm = structs.constant("_thread_in_vm")?;
        let mut layout = ThreadLayout {
            env: (env.raw() as u64).wrapping_sub(thread),
            state: field("_thread_state")?,
            suspend_flags: field("_suspend_flags")?,
            poll_word: 0,
            stack: [field("_stack_base")?, field("_stack_size")?],
            in_native: structs.constant("_thread_in_native")?,
            // A JVM without this state goes straight to the next, and polls there.
            leaving_native: structs.constant("_thread_in_native_trans").unwrap_or(in_vm),
            in_vm,
        };
        // SAFETY: the state is read only if the environment lies inside the thread.
        if layout.env > 4096 || unsafe { peek::<i32>(thread + layout.state) } != layout.in_native {
            return Err("the JVM's threads are not laid out as Sunda expects".into());
        }
        // A safepoint may be under way, so there are several tries.
        let mut tries = (0..20).map(|_| layout.find_poll_word(env, thread));
        layout.poll_word = tries.find_map(|found| found).ok_or("Sunda cannot find where the JVM's threads poll")?;
        Ok(layout)
    }

    /// It is not exported, so two signs must agree: what it holds, and that a JNI function tests it.
    fn find_poll_word(&self, env: Env, thread: u64) -> Option<u64> {
        env.delete(env.local(Object::NULL));
        // SAFETY: a thread is larger than this, and a JNI function is followed by more code.
        let (word, code) = unsafe {
            (|offset| peek::<u64>(thread + offset), std::slice::from_raw_parts(env.sample_function(), CODE_BYTES))
        };
        let is_page = |address: u64| address != 0 && address.is_multiple_of(4096);
        let looks_right = |&offset: &u64| word(offset) == DISARMED && is_page(word(offset + 8));
        let [offset] = (0..THREAD_BYTES).step_by(8).filter(looks_right).collect::<Vec<_>>()[..] else { return None };
        let is_it = |found| found == offset as i64 || found == offset as i64 - self.env as i64;
        (HOST.tested_offsets)(code).into_iter().any(is_it).then_some(offset)
    }

    pub fn of(&self, env: Env) -> Thread {
        Thread { env, address: env.raw() as u64 - self.env, layout: *self }
    }
}

/// The current thread.
#[derive(Clone, Copy)]
pub(crate) struct Thread {
    pub env: Env,
    pub address: u64,
    layout: ThreadLayout,
}

impl Thread {
    fn field<T>(&self, offset: u64) -> &T {
        // SAFETY: each caller names a field of that type, and the thread outlives its own code.
        unsafe { &*((self.address + offset) as *const T) }
    }

    pub fn poll_word(&self) -> u64 {
        self.address + self.layout.poll_word
    }

    /// Whether the VM wants something of the thread.
    fn is_asked(&self) -> bool {
        let poll = self.field::<AtomicU64>(self.layout.poll_word).load(Ordering::SeqCst);
        poll & 1 != 0 || self.field::<AtomicU32>(self.layout.suspend_flags).load(Ordering::SeqCst) != 0
    }

    /// An asynchronous exception that has been waiting is [owed](interruption) afterwards.
    ///
    /// The VM arms the poll word and then reads the state, so the store here must not pass the load. HotSpot has a full fence between
    /// them. Two sequentially consistent accesses keep that order on AArch64 too.
    pub fn enter(&self) {
        let state: &AtomicI32 = self.field(self.layout.state);
        loop {
            state.swap(self.layout.leaving_native, Ordering::SeqCst);
            if !self.is_asked() {
                return state.store(self.layout.in_vm, Ordering::SeqCst);
            }
            self.leave();
            self.answer();
        }
    }

    /// While not entered: does what the VM has asked of the thread, if anything.
    pub fn answer(&self) {
        static ANY_METHOD: Known = Known::on_class("java/lang/Integer", "signum", "(I)I");
        if self.is_asked() {
            // Any JNI call waits for a safepoint, and runs a handshake.
            self.env.local(Object::NULL);
        }
        // Only Java code takes an asynchronous exception.
        if self.is_asked()
            && let Err(thrown) = ANY_METHOD.run(self.env, args![0])
        {
            interruption::owe(self.env, thrown);
            self.env.delete(thrown.0);
        }
    }

    /// Makes a kernel pause at its next poll. The VM takes that for a false alarm, and resets the word.
    pub fn ask_to_pause(&self) {
        self.field::<AtomicU64>(self.layout.poll_word).store(ARMED, Ordering::SeqCst);
    }

    /// A collector that sees the new state must see all that the thread has stored. So must a thread that gets one of its new objects
    /// from Java later, and a store with release order alone would not keep later stores back.
    pub fn leave(&self) {
        fence(Ordering::Release);
        self.field::<AtomicI32>(self.layout.state).store(self.layout.in_native, Ordering::Relaxed);
    }

    /// For a little work that cannot panic.
    pub fn entered<T>(&self, work: impl FnOnce() -> T) -> T {
        self.enter();
        let result = work();
        self.leave();
        result
    }

    pub fn free_stack(&self) -> u64 {
        let [base, size] = self.layout.stack.map(|offset| *self.field::<u64>(offset));
        (&raw const base as u64).saturating_sub(base - size)
    }
}
