//! HSA kernels, as GCC's finalizer makes them: a function in a shared library that returns when its grid is done.
//!
//! The thread has entered for the whole dispatch, so the grid is small, and items in loops give up when the VM asks.

use crate::ENTRY;
use std::fs::File;
use std::io::Write;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd};
use std::time::Instant;
use sunda_device::{Call, Code, Discarded};
use sunda_gpu::block::{Areas, Block, as_bytes, group_of, ordered_sizes, record_size, take_scratch};
use sunda_gpu::grid;
use sunda_host::{Held, Ran};
use sunda_kernel::{Context, IN_PLACE_ITEMS};
use sunda_reason::Reason;

/// HSA's kernel dispatch packet.
#[derive(Default)]
#[repr(C, align(64))]
struct Packet {
    header: u16,
    dimensions: u16,
    group_size: [u16; 4],
    grid_size: [u32; 3],
    private_bytes: u32,
    group_bytes: u32,
    kernel: u64,
    args: u64,
    rest: [u64; 2],
}

// HSA fixes these offsets.
const _: () = {
    assert!(offset_of!(Packet, dimensions) == 2);
    assert!(offset_of!(Packet, group_size) == 4);
    assert!(offset_of!(Packet, grid_size) == 12);
    assert!(offset_of!(Packet, private_bytes) == 24);
    assert!(offset_of!(Packet, group_bytes) == 28);
    assert!(offset_of!(Packet, kernel) == 32);
    assert!(offset_of!(Packet, args) == 40);
    assert!(size_of::<Packet>() == 64);
};

/// What GCC's runtime takes.
#[repr(C)]
struct LaunchData {
    packet: *const Packet,
    its_own: [u64; 12],
    args: *const u64,
}

const _: () = assert!(offset_of!(LaunchData, packet) == 0 && offset_of!(LaunchData, args) == 104);

type Entry = unsafe extern "C" fn(*mut LaunchData, *mut u8);

pub struct Library {
    entry: Entry,
    _library: libloading::Library,
    /// The loader knows a library by its path, so no other may get this descriptor meanwhile.
    _file: File,
}

impl Library {
    pub(crate) fn load(object: &[u8]) -> Result<Library, Reason> {
        let open = || -> Result<Library, Box<dyn std::error::Error>> {
            // SAFETY: the descriptor is new, and the library is the finalizer's, which exports such an entry.
            unsafe {
                let descriptor = libc::memfd_create(c"sunda".as_ptr(), libc::MFD_CLOEXEC);
                let mut file = (descriptor >= 0)
                    .then(|| File::from_raw_fd(descriptor))
                    .ok_or_else(std::io::Error::last_os_error)?;
                file.write_all(object)?;
                let library = libloading::Library::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
                Ok(Library { entry: *library.get(ENTRY)?, _library: library, _file: file })
            }
        };
        open().map_err(Reason::load_fault)
    }

    unsafe fn dispatch(&self, block: &mut Block, items: u32, private_bytes: u32) {
        let args = [block.bytes().as_mut_ptr() as u64];
        let packet = Packet {
            dimensions: 1,
            group_size: [items as u16, 1, 1, 0],
            grid_size: [items, 1, 1],
            private_bytes,
            args: args.as_ptr() as u64,
            ..Packet::default()
        };
        // SAFETY: the caller vouches for the block. The kernel has no group segment.
        unsafe {
            (self.entry)(
                &mut LaunchData { packet: &packet, its_own: [0; 12], args: args.as_ptr() },
                std::ptr::null_mut(),
            )
        };
    }
}

impl Code for Library {
    unsafe fn run(&self, call: Call) -> Result<Ran, Discarded> {
        // What is done in place cannot be discarded, so elements that may conflict go one at a time.
        let count = call.elements().min(if grid(call.kernel).may_conflict { 1 } else { IN_PLACE_ITEMS });
        let mut block = Block::new(&call, count);
        let Call { kernel, args, host, buffer, usage, .. } = call;
        let [value_bytes, flag_bytes] = ordered_sizes(kernel, count);
        let mut words =
            [count as usize * record_size(kernel), value_bytes, flag_bytes].map(|bytes| vec![0; bytes.div_ceil(8)]);
        let launch = block.launch();
        [launch.records, launch.values, launch.flags] = words.each_mut().map(|area| area.as_mut_ptr() as u64);

        let mut scratch = vec![0; group_of(kernel, count - 1).end / 8];
        launch.scratch = scratch.as_mut_ptr() as u64;

        let start = Instant::now();
        let mut context = Context::default();
        host.enter(&mut context);
        block.launch().poll_word = context.poll_word;
        for (word, arg) in block.args().iter_mut().zip(args) {
            // SAFETY: the thread has entered, and the caller vouches for the arguments.
            *word = arg.word(|handle| unsafe { host.address(handle) });
        }
        block.args()[0] = count.into();
        // SAFETY: the block is complete, and its addresses hold while the thread has entered.
        unsafe { self.dispatch(&mut block, count, grid(kernel).private_bytes) };
        let [records, values, flags] = words.each_mut().map(|area| &*as_bytes(area));
        let mut ran = block.outcome(kernel, Areas { records, values, flags: &flags[..flag_bytes] }, buffer);
        let mut held = Held::default();
        // SAFETY: the thread has entered. It is given only what the oop map marks, and references in scratch memory.
        let mut hold = |address| unsafe { held.hold(host, address) }.raw();
        for gave_up in &mut ran.gave_up {
            _ = kernel.oop_map.update(&mut gave_up.frame, &mut hold);
            let group = &scratch[group_of(kernel, gave_up.element).start / 8..];
            take_scratch(kernel, gave_up, group, &mut hold);
        }
        host.leave();
        usage.busy += start.elapsed();
        Ok(ran)
    }
}
