//! What every device needs from the VM, and what a launch on any device gives back. The VM is behind [`Host`], so
//! devices are tested without one.

mod handle;
pub mod still;

pub use handle::Handle;

use rustc_hash::FxHashMap;
use std::ffi::c_void;
use sunda_deopt::Frame;
use sunda_ir::MathFn;
use sunda_kernel::Context;

/// A math routine. One of one operand ignores the second.
#[derive(Clone, Copy)]
pub enum Routine {
    Plain(unsafe extern "C" fn(f64, f64) -> f64),
    /// A static JNI method that uses neither its environment nor its class.
    Native(unsafe extern "C" fn(*mut c_void, *mut c_void, f64, f64) -> f64),
}

impl Routine {
    pub fn call(self, x: f64, y: f64) -> f64 {
        // SAFETY: a routine is a pure function that is defined for all operands.
        unsafe {
            match self {
                Routine::Plain(routine) => routine(x, y),
                Routine::Native(routine) => routine(std::ptr::null_mut(), std::ptr::null_mut(), x, y),
            }
        }
    }
}

/// The owner of the heap. A thread that has *entered* may use addresses, since nothing that it holds moves then.
///
/// # Safety
/// The addresses that it gives must be those of objects, until the thread leaves. No method may panic.
///
/// The unsafe methods all ask the same of their callers:
/// - The thread has entered or not, as the method says.
/// - A handle is alive, and is an argument of the launch or came from this host. Only a stored value may be null.
/// - An address is that of an object, and the thread has not left since it was got.
/// - The object has what is asked of it: a length, or a reference at the offset, of a type that a stored value has.
/// - A class is one that the kernel has pinned, and is initialized.
#[expect(clippy::missing_safety_doc, reason = "the methods share the trait's")]
pub unsafe trait Host {
    /// Also sets the poll word and what the load check needs.
    fn enter(&mut self, context: &mut Context);
    fn leave(&mut self);
    /// While entered: whether the thread must leave its kernel now, with the elements half done.
    fn must_stop(&self) -> bool;
    /// While entered.
    unsafe fn address(&mut self, handle: Handle) -> u64;
    /// While entered: makes the n-th of the [`sunda_kernel::Tables::references`] handles that the host has ready refer
    /// to an object.
    unsafe fn hold(&mut self, n: usize, address: u64) -> Handle;
    /// While entered: those handles, from the `first` on, need no longer keep their objects alive.
    fn let_go(&mut self, first: usize);
    /// While not entered: loads a reference. The handle lives until [`Host::release`].
    unsafe fn load(&mut self, object: Handle, offset: u64) -> Handle;
    /// The same for an element of an array.
    unsafe fn load_element(&mut self, array: Handle, index: u32) -> Handle;
    /// While entered: stores a reference, unless the collector must see that.
    unsafe fn try_store(&mut self, object: u64, offset: u64, value: u64) -> bool;
    /// While not entered.
    unsafe fn store(&mut self, object: Handle, offset: u64, value: Handle);
    /// While entered, before either way of making an object: whether this launch may take so much more of the heap.
    unsafe fn may_allocate(&mut self, class_word: u64, length: i32) -> bool;
    /// While entered: makes an object, unless the collector must see that. The length is -1 unless it is an array.
    unsafe fn try_allocate(&mut self, class_word: u64, length: i32) -> Option<u64>;
    /// While not entered. It gives null if there is no memory, and a handle lives until [`Host::release`].
    unsafe fn allocate(&mut self, class: Handle, length: i32) -> Handle;
    /// While not entered.
    unsafe fn length(&mut self, array: Handle) -> u32;
    /// While entered, and without leaving.
    unsafe fn release(&mut self, handle: Handle);
    /// While not entered: makes a handle that outlives the launch. Only the next two methods take it.
    unsafe fn keep(&mut self, handle: Handle) -> Kept;
    /// While not entered.
    unsafe fn fetch(&mut self, kept: &Kept) -> Handle;
    /// While not entered.
    unsafe fn forget(&mut self, kept: Kept);
    fn routine(&self, function: MathFn) -> Option<Routine>;
}

/// See [`Host::keep`].
pub struct Kept(pub Handle);

/// The addresses that the host's ready handles hold.
#[derive(Default)]
pub struct Held(FxHashMap<u64, Handle>);

impl Held {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// # Safety
    /// The thread must have entered, and the address must be zero or that of an object.
    pub unsafe fn hold(&mut self, host: &mut dyn Host, address: u64) -> Handle {
        if address == 0 {
            return Handle::NULL;
        }
        let n = self.0.len();
        // SAFETY: the caller vouches for it.
        *self.0.entry(address).or_insert_with(|| unsafe { host.hold(n, address) })
    }

    /// While entered: what an earlier pause held may be garbage by now.
    pub fn let_go_of_others(&self, host: &mut dyn Host) {
        host.let_go(self.0.len());
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    Bits(u64),
    Object(Handle),
}

impl Arg {
    /// What a kernel takes for it, given the device's address of each object.
    pub fn word(self, address: impl FnOnce(Handle) -> u64) -> u64 {
        match self {
            Arg::Bits(bits) => bits,
            Arg::Object(Handle::NULL) => 0,
            Arg::Object(handle) => address(handle),
        }
    }
}

/// An element that waits to be finished. The references in its frame and its scratch memory are
/// [handles](Handle::raw).
#[derive(Debug)]
pub struct GaveUp {
    pub element: u32,
    pub frame: Frame,
    /// See [`sunda_ir::Scratch::of_lane`].
    pub scratch: [Vec<u64>; 3],
    /// How many of the ordered values come from earlier elements.
    pub emitted_before: u32,
}

/// Why a kernel was left in the middle of its elements. The stream must end with an exception then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
pub enum Abandoned {
    /// See [`Host::must_stop`].
    Interrupted = 1,
    /// It touched a page of a mapped file that is no longer there.
    BadPage,
}

#[derive(Debug, Default)]
pub struct Ran {
    /// If so, nothing else here counts.
    pub abandoned: Option<Abandoned>,
    /// The pc offset of the guard that declined the range, so that no element ran.
    pub declined: Option<i32>,
    /// How many elements were started.
    pub started: u32,
    /// In order.
    pub gave_up: Vec<GaveUp>,
    /// How many values were emitted. Of reduced ones it says only whether there were any.
    pub emitted: u32,
    pub reduced: u64,
    /// For a GPU's ordered values: the stretches of elements that have emitted one.
    pub emitters: Vec<std::ops::Range<u32>>,
}
