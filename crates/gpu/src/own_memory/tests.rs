//! The protocol on a device that has no driver: its memory is the host's, and its kernel is a function.

use super::*;
use std::cell::Cell;
use std::time::Duration;
use sunda_deopt::{DebugInfo, Frame, FrameShape, OopMap};
use sunda_device::{Code, Kernel, Usage};
use sunda_host::still::Still;
use sunda_host::{Arg, Handle};
use sunda_ir::interpret::{Heap, Mode};
use sunda_ir::{JavaType, Output, Place, Scratch};
use sunda_kernel::{ArrayHeader, Grid, Launch, Reach, Tables, Use, image_layout};
use sunda_reason::Reason;

const LENGTH: usize = 64;
const JUNK: u64 = 0xDEAD_BEEF_DEAD_BEEF;

thread_local! {
    /// So many calls of the queue succeed, and then one fails.
    static CALLS_LEFT: Cell<u32> = const { Cell::new(u32::MAX) };
    static ALLOCATIONS: Cell<i32> = const { Cell::new(0) };
}

fn call_driver() -> Result<(), Reason> {
    match CALLS_LEFT.replace(CALLS_LEFT.get().wrapping_sub(1)) {
        0 => Err(Reason::DriverError { call: "a call".into(), answer: "no".into() }),
        _ => Ok(()),
    }
}

/// What a kernel sees of its one argument, an array of ints.
struct Items<'a> {
    launch: &'a mut Launch,
    values: &'a mut [i32],
    marks: &'a mut [u8],
}

impl Items<'_> {
    fn double_every_other(&mut self) {
        for index in (0..LENGTH).step_by(2) {
            self.values[index] *= 2;
            self.marks[index] = u8::MAX;
            // It is not marked, so it must not come back.
            self.values[index + 1] = -1;
        }
    }
}

struct Immediate;

// SAFETY: its memory is words that are never freed, and all is done before a call returns.
unsafe impl Queue for Immediate {
    type Code = fn(&mut Items);

    fn open() -> Result<Immediate, Reason> {
        call_driver().map(|()| Immediate)
    }

    fn threads(&self) -> u32 {
        1
    }

    fn allocate(&self, bytes: usize) -> Result<u64, Reason> {
        self.allocate_staging(bytes).map(|address| address as u64)
    }

    fn allocate_staging(&self, bytes: usize) -> Result<*mut u8, Reason> {
        call_driver()?;
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        Ok(vec![JUNK; bytes.div_ceil(8)].leak().as_mut_ptr().cast())
    }

    unsafe fn free(&self, _: u64) {
        ALLOCATIONS.set(ALLOCATIONS.get() - 1);
    }

    unsafe fn free_staging(&self, _: *mut u8) {
        ALLOCATIONS.set(ALLOCATIONS.get() - 1);
    }

    unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<(), Reason> {
        // SAFETY: the caller vouches for the ranges.
        call_driver().map(|()| unsafe { from.copy_to_nonoverlapping(to as *mut u8, bytes) })
    }

    unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<(), Reason> {
        // SAFETY: as above.
        call_driver().map(|()| unsafe { to.copy_from_nonoverlapping(from as *const u8, bytes) })
    }

    unsafe fn clear(&self, address: u64, bytes: usize) -> Result<(), Reason> {
        // SAFETY: as above.
        call_driver().map(|()| unsafe { (address as *mut u8).write_bytes(0, bytes) })
    }

    unsafe fn launch(&self, code: &Self::Code, block: u64, _: &Launch, items: u32) -> Result<(), Reason> {
        call_driver()?;
        assert_eq!(items as usize, LENGTH);
        // SAFETY: the block is followed by the count and the array's offset in the image.
        unsafe {
            let first = *((block as usize + Launch::ARGS + 8) as *const u64) + size_of::<ArrayHeader>() as u64;
            let launch = &mut *(block as *mut Launch);
            let values = std::slice::from_raw_parts_mut((launch.image + first) as *mut i32, LENGTH);
            let marks = std::slice::from_raw_parts_mut((launch.marks + first / 4) as *mut u8, LENGTH);
            code(&mut Items { launch, values, marks });
        }
        Ok(())
    }

    fn wait(&self) -> Result<(), Reason> {
        call_driver()
    }

    fn kernel_time(&self) -> Result<Duration, Reason> {
        call_driver().map(|()| Duration::from_secs(1))
    }
}

struct Loaded(fn(&mut Items), &'static Workspaces<Immediate>);

impl Code for Loaded {
    unsafe fn run(&self, call: Call) -> Result<Ran, Discarded> {
        // SAFETY: the caller vouches for the call.
        unsafe { run(self.1, &self.0, call) }
    }
}

/// It loads from the array and stores to it.
fn kernel(heap: &Heap, loaded: Loaded) -> Kernel {
    let access = image_layout(heap.layout()).access(Place::Element(JavaType::Int));
    let uses = [false, true].map(|stores| Use { access, stores, leads_to: None, index: None });
    let reach = Reach { nodes: vec![uses.into()], roots: vec![(1, 0)], terms: Vec::new() };
    let tables = Tables {
        lanes: 1,
        across_elements: true,
        scratch_in_frames: Default::default(),
        tile_rows: 1,
        lane_scratch: Default::default(),
        refills: false,
        rivals: Vec::new(),
        output: Output::Nothing,
        scratch: Scratch::default(),
        uses_segments: false,
        oop_map: Vec::new(),
        debug_info: Vec::new(),
        element_slots: 0,
        references: 0,
        races: Vec::new(),
        checks: Vec::new(),
        conflict: None,
        forecast: Default::default(),
        loop_lanes: None,
        grid: Some(Grid {
            reach,
            is_loop: false,
            may_conflict: false,
            least_width: None,
            has_tile: false,
            grain_shift: 2,
            private_bytes: 0,
        }),
    };
    Kernel {
        serial: 0,
        code: Box::new(loaded),
        tables,
        oop_map: OopMap::new(FrameShape::default(), [(1, &[][..])]).unwrap(),
        debug_info: DebugInfo::from_bytes(DebugInfo::encode([])).unwrap(),
    }
}

fn new_workspaces() -> &'static Workspaces<Immediate> {
    Box::leak(Box::new(Workspaces::new()))
}

fn before() -> Vec<u64> {
    (0..LENGTH as u64).collect()
}

/// Also gives the array as it is afterwards.
fn launch(code: fn(&mut Items)) -> (Result<Ran, Discarded>, Vec<u64>) {
    launch_loaded(Loaded(code, new_workspaces()))
}

fn launch_loaded(loaded: Loaded) -> (Result<Ran, Discarded>, Vec<u64>) {
    let mut heap = Heap::new(Mode::CompactHeaders, 1 << 12);
    let array = heap.new_array(1, JavaType::Int, &before());
    // SAFETY: the handles of this host are addresses.
    let handle = unsafe { Handle::from_raw(array) };
    let call = Call {
        kernel: &kernel(&heap, loaded),
        args: &[Arg::Bits(LENGTH as u64), Arg::Object(handle)],
        host: &mut Still::new(&heap, false),
        layout: *heap.layout(),
        has_place: &|_, _| true,
        forced_exits: None,
        tolerated_exits: Some(0),
        baseline: None,
        resident: None,
        buffer: &mut Vec::new(),
        usage: &mut Usage::default(),
    };
    // SAFETY: the arguments are those that the kernel takes.
    (unsafe { call.run() }, heap.elements(JavaType::Int, array))
}

#[test]
fn only_what_is_marked_is_committed() {
    let (ran, after) = launch(|items| items.double_every_other());
    assert_eq!(ran.unwrap().started as usize, LENGTH);
    assert_eq!(after, Vec::from_iter(before().iter().map(|&value| if value % 2 == 0 { 2 * value } else { value })));
}

#[test]
fn a_launch_in_which_elements_met_is_discarded() {
    let (ran, after) = launch(|items| {
        items.double_every_other();
        items.launch.conflict = 1;
    });
    assert!(matches!(ran, Err(Discarded::Because(Reason::SamePlace))) && after == before());
}

#[test]
fn so_is_one_that_too_many_elements_left() {
    let (ran, after) = launch(|items| {
        items.double_every_other();
        items.launch.gave_up = items.launch.max_records + 1;
        let frame = Frame::new(1, FrameShape::default());
        let record = |nth: u32| [&(40 - nth).to_le_bytes(), frame.as_bytes()].concat();
        let records = Vec::from_iter((0..items.launch.max_records).flat_map(record));
        // SAFETY: there is room for so many.
        unsafe { records.as_ptr().copy_to_nonoverlapping(items.launch.records as *mut u8, records.len()) };
    });
    assert!(matches!(ran, Err(Discarded::TooManyExits { lowest: 33 })) && after == before(), "{ran:?}");
}

#[test]
fn whichever_call_of_the_driver_fails_the_heap_is_as_it_was_and_no_memory_is_kept() {
    let mut failures = 0;
    loop {
        CALLS_LEFT.set(failures);
        let (Err(discarded), after) = launch(|items| items.double_every_other()) else { break };
        assert!(matches!(discarded, Discarded::Because(Reason::DriverError { .. })));
        assert_eq!((after, ALLOCATIONS.get()), (before(), 0), "at call {failures}");
        failures += 1;
    }
    assert!(failures > 10);
}

#[test]
fn memory_is_kept_between_launches_and_given_back_when_they_stop() {
    let workspaces = new_workspaces();
    let launch_and_sweep = || {
        launch_loaded(Loaded(|items| items.double_every_other(), workspaces)).0.unwrap();
        workspaces.sweep();
        ALLOCATIONS.get()
    };
    let kept = launch_and_sweep();
    assert!(kept > 0 && launch_and_sweep() == kept);
    workspaces.sweep();
    assert_eq!(ALLOCATIONS.get(), 0);
    assert_eq!(launch_and_sweep(), kept);
}
