//! One call of a kernel.

use crate::image::Image;
use crate::{bad_pages, services, stub};
use std::cell::Cell;
use std::mem::{offset_of, take};
use std::ops::Range;
use sunda_deopt::{Frame, FrameShape, Location};
use sunda_device::{Call, Code, Discarded, ForcedExits, Kernel};
use sunda_host::{Abandoned, Arg, GaveUp, Handle, Held, Host, Ran};
use sunda_ir::{Arena, Layout, MathFn, Output};
use sunda_kernel::{Context, MAX_LANES, RANDOM_STEP, Service, Tables, column_of};

thread_local! {
    /// Kept from one launch to the next, since it may be large.
    static SCRATCH: Cell<Vec<Line>> = Cell::default();
}

/// Vectors of scratch words do not straddle cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it is read as words")] [u64; 8]);

fn words(lines: &mut [Line]) -> &mut [u64] {
    // SAFETY: a line is words.
    unsafe { lines.align_to_mut().1 }
}

impl Code for Image {
    unsafe fn run(&self, call: Call) -> Result<Ran, Discarded> {
        if let Output::Ordered(_) = call.kernel.tables.output {
            // The last vector is stored whole.
            let room = call.elements() as usize + MAX_LANES;
            call.buffer.resize(call.buffer.len().max(room), 0);
        }
        let mut launcher = Launcher::new(call.kernel, call.host, call.layout);
        if let Some(forced) = call.forced_exits {
            launcher.force(forced);
        }
        // SAFETY: the caller vouches for the code and the arguments, and the buffer has room.
        Ok(unsafe { launcher.run(self, call.args, call.buffer.as_mut_ptr().cast()) })
    }

    fn machine_code(&self) -> Option<&[u8]> {
        Some(self.bytes())
    }
}

/// What a thread needs to call a kernel. The context comes first, so that a pause finds the rest.
#[repr(C)]
pub(crate) struct Launcher<'a> {
    context: Context,
    kernel: &'a Kernel,
    host: &'a mut dyn Host,
    layout: Layout,
    pause_frame: Frame,
    columns: Vec<[u64; MAX_LANES]>,
    words: Vec<u64>,
    waiting: Vec<(u32, Frame)>,
    held: Held,
    scratch: Vec<Line>,
    /// See [`stub::call`].
    caller: u64,
}

// A kernel passes its context to `paused` and `math`, which take it for the launcher.
const _: () = assert!(offset_of!(Launcher, context) == 0);

impl<'a> Launcher<'a> {
    fn new(kernel: &'a Kernel, host: &'a mut dyn Host, layout: Layout) -> Launcher<'a> {
        let shape = kernel.oop_map.shape();
        let columns = vec![[0; MAX_LANES]; column_of(shape, Location::Stack(kernel.tables.element_slots))];
        let mut context =
            Context { pause: stub::pause() as *const () as u64, math: math as *const () as u64, ..Context::default() };
        let (mut scratch, first) = (SCRATCH.take(), fastrand::u64(..));
        scratch.resize(scratch.len().max(kernel.tables.scratch_bytes().div_ceil(size_of::<Line>())), Line::default());
        context.randoms = std::array::from_fn(|lane| first.wrapping_add((RANDOM_STEP << 32).wrapping_mul(lane as u64)));
        let (words, waiting, held) = Default::default();
        let pause_frame = Frame::new(0, shape);
        Launcher { context, kernel, host, layout, pause_frame, columns, words, waiting, held, scratch, caller: 0 }
    }

    fn force(&mut self, ForcedExits { seed, one_in }: ForcedExits) {
        let mut random = fastrand::Rng::with_seed(seed);
        self.context.seeds.fill_with(|| random.u32(1..));
        self.context.bad_luck = (u32::MAX / one_in).into();
    }

    /// Runs elements until all `args[0]` are done or some give up. The frames' handles are valid until the next call.
    ///
    /// # Safety
    /// The arguments must be what the kernel was compiled for. If its output is ordered, `buffer` must have room for
    /// [`MAX_LANES`] values more than there are elements.
    unsafe fn run(&mut self, code: &Image, args: &[Arg], buffer: *mut u8) -> Ran {
        self.words.clear();
        self.words.reserve(args.len());
        words(&mut self.scratch)[references_in(&self.kernel.tables)].fill(0);
        self.context.scratch = self.scratch.as_mut_ptr() as u64;
        self.host.enter(&mut self.context);
        // SAFETY: the thread has entered, and the caller vouches for the arguments.
        self.words.extend(args.iter().map(|arg| arg.word(|handle| unsafe { self.host.address(handle) })));
        let context = &mut self.context;
        (context.args, context.buffer, context.pc) = (self.words.as_ptr() as u64, buffer as u64, 0);
        (context.pause_frame, context.columns) =
            (self.pause_frame.as_mut_ptr() as u64, self.columns.as_mut_ptr() as u64);
        let this = &raw mut *self;
        // SAFETY: the entry is a kernel's, the caller vouches for the arguments, and the context starts `self`.
        let ending = unsafe {
            let caller = &raw mut (*this).caller;
            bad_pages::watch(code.bytes().as_ptr_range(), caller, || stub::call(this.cast(), code.entry(), caller))
        };
        if let Some(why) = Abandoned::from_repr(ending as usize) {
            self.context.saved_lanes = 0;
            self.waiting.clear();
            self.host.leave();
            return Ran { abandoned: Some(why), ..Ran::default() };
        }
        self.hold_waiting();
        if !self.waiting.is_empty() {
            let stacked = &mut words(&mut self.scratch)[references_in(&self.kernel.tables)];
            // SAFETY: the thread has entered, and these words hold references or zero.
            stacked.iter_mut().for_each(|word| *word = unsafe { self.held.hold(self.host, *word) }.raw());
        }
        self.held.let_go_of_others(self.host);
        self.host.leave();
        self.outcome()
    }

    fn outcome(&mut self) -> Ran {
        let (context, tables) = (&self.context, &self.kernel.tables);
        if context.pc != 0 {
            return Ran { declined: Some(context.pc as i32), ..Ran::default() };
        }
        let (last_vector, step) = (context.last_vector as u32, tables.width());
        self.waiting.sort_unstable_by_key(|(lane, _)| *lane);
        // Along an inner loop, the lowest lane is where the element stands.
        self.waiting.truncate(step as usize);
        let gave_up = self.waiting.drain(..).map(|(lane, frame)| GaveUp {
            element: last_vector + lane % step,
            frame,
            scratch: tables.scratch.of_lane(
                tables.scratch_in_frames,
                words(&mut self.scratch),
                (lane % step) as usize,
                step as usize,
            ),
            emitted_before: context.emitted as u32 - (context.last_emitted >> (lane % step)).count_ones(),
        });
        Ran {
            emitters: Vec::new(),
            declined: None,
            abandoned: None,
            started: (self.words[0] as u32).min(if tables.refills { u32::MAX } else { last_vector + step }),
            gave_up: gave_up.collect(),
            emitted: context.emitted as u32,
            reduced: context.reduced,
        }
    }

    /// Makes frames of the lanes in the columns, and puts handles in all frames.
    fn hold_waiting(&mut self) {
        let shape = FrameShape { slots: self.kernel.tables.element_slots, ..self.kernel.oop_map.shape() };
        for lane in lanes(take(&mut self.context.saved_lanes)) {
            let mut frame = Frame::new(self.context.pcs[lane], shape);
            for location in (0..shape.s).map(Location::S) {
                _ = frame
                    .write(location, (self.columns[column_of(shape, location)][lane / 2] >> (lane % 2 * 32)) as u32);
            }
            for location in (0..shape.d).map(Location::D).chain((0..shape.slots).map(Location::Stack)) {
                _ = frame.write(location, self.columns[column_of(shape, location)][lane]);
            }
            self.waiting.push((lane as u32, frame));
        }
        self.held.clear();
        for (_, frame) in &mut self.waiting {
            // SAFETY: the thread has entered, and the oop map marks only references.
            _ = self.kernel.oop_map.update(frame, |address| unsafe { self.held.hold(self.host, address) }.raw());
        }
    }

    fn pause(&mut self) {
        let Context { service, asking, pc, operands, .. } = &mut self.context;
        let (service, asking, pc) = (Service::from_repr(take(service) as usize), take(asking), take(pc));
        // SAFETY: the kernel has just left the operands, and runs only while the thread has entered.
        let serve =
            |service| (service, unsafe { services::serve_entered(self.host, &self.layout, service, operands, asking) });
        let left = service.map(serve);
        if let Some((_, 0)) = left {
            return;
        }
        self.hold_waiting();
        let Launcher { context, kernel, host, pause_frame, waiting, held, scratch, .. } = self;
        let stacked = &mut words(scratch)[references_in(&kernel.tables)];
        // SAFETY: the thread has entered. It is given only references: what the oop map marks, those in scratch
        // memory, and the service's.
        let mut hold = |address| unsafe { held.hold(*host, address) }.raw();
        pause_frame.set_pc(pc as i32);
        _ = kernel.oop_map.update(pause_frame, &mut hold);
        stacked.iter_mut().for_each(|word| *word = hold(*word));
        for &row in service.map_or(&[][..], services::references) {
            lanes(asking).for_each(|lane| context.operands[row][lane] = hold(context.operands[row][lane]));
        }
        held.let_go_of_others(*host);

        host.leave();
        // SAFETY: the thread has left, and the references among the operands have become handles.
        let serve = |(service, left)| unsafe { services::serve(*host, service, &mut context.operands, left) };
        let made = left.map_or(0, serve);
        host.enter(context);

        let handles = context.operands[0];
        // SAFETY: the thread has entered again. It is given only the words that `hold` or the service made handles.
        let mut address = |word| if word == 0 { 0 } else { unsafe { host.address(Handle::from_raw(word)) } };
        for frame in waiting.iter_mut().map(|(_, frame)| frame).chain([pause_frame]) {
            _ = kernel.oop_map.update(frame, &mut address);
        }
        stacked.iter_mut().for_each(|word| *word = address(*word));
        lanes(asking).for_each(|lane| context.operands[0][lane] = address(handles[lane]));
        for lane in lanes(made).filter(|&lane| handles[lane] != 0) {
            // SAFETY: the service made the handle, and the kernel has its address now.
            unsafe { host.release(Handle::from_raw(handles[lane])) };
        }
    }
}

impl Drop for Launcher<'_> {
    fn drop(&mut self) {
        SCRATCH.set(take(&mut self.scratch));
    }
}

/// The words of scratch memory that hold references. They come last.
fn references_in(tables: &Tables) -> Range<usize> {
    let width = tables.width() as usize;
    tables.scratch.start(Arena::References) * width / 8..tables.scratch.bytes() * width / 8
}

pub(crate) fn lanes(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

/// Gives zero, or the stack pointer to go back to if the kernel is to be abandoned.
pub(crate) unsafe extern "C" fn paused(launcher: *mut Launcher) -> u64 {
    // SAFETY: the kernel passes back the pointer that `run` gave it, and waits.
    let launcher = unsafe { &mut *launcher };
    launcher.pause();
    if launcher.host.must_stop() { launcher.caller } else { 0 }
}

unsafe extern "C" fn math(launcher: *mut Launcher, function: u32, set: u64) {
    // SAFETY: as in `paused`.
    let Launcher { context, host, .. } = unsafe { &mut *launcher };
    let Some(routine) = MathFn::from_repr(function as u8).and_then(|function| host.routine(function)) else { return };
    let [xs, ys, ..] = &mut context.operands;
    lanes(set).for_each(|lane| xs[lane] = routine.call(f64::from_bits(xs[lane]), f64::from_bits(ys[lane])).to_bits());
}
