//! One call of a kernel.

use crate::image::Image;
use crate::{Error, stub};
use std::ffi::c_void;
use sunda_deopt::{DebugInfo, Frame, FrameShape, Location, OopMap};
use sunda_ir::MathFn;
use sunda_kernel::{Compiled, Context, MAX_LANES, Tables, column_of};

/// A reference that stays valid when the heap moves. Zero is null.
pub type Handle = u64;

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
pub unsafe trait Host {
    /// Also sets the poll word and what the load check needs.
    fn enter(&mut self, context: &mut Context);
    fn leave(&mut self);
    /// While entered.
    fn address(&mut self, handle: Handle) -> u64;
    /// While entered: makes the n-th of the [`Tables::references`] handles that the host has ready refer to an object.
    fn hold(&mut self, n: usize, address: u64) -> Handle;
    /// While not entered: loads a reference. The handle lives until [`Host::release`].
    fn load(&mut self, object: Handle, offset: u64) -> Handle;
    /// While entered, and without leaving.
    fn release(&mut self, handle: Handle);
    fn routine(&self, function: MathFn) -> Option<Routine>;
}

pub struct Kernel {
    image: Image,
    pub tables: Tables,
    pub oop_map: OopMap,
    pub debug_info: DebugInfo,
}

impl Kernel {
    pub fn load(Compiled { object, mut tables }: Compiled) -> Result<Kernel, Error> {
        let oop_map = OopMap::from_words(std::mem::take(&mut tables.oop_map))?;
        let debug_info = DebugInfo::from_bytes(std::mem::take(&mut tables.debug_info))?;
        Ok(Kernel { image: Image::load(&object)?, tables, oop_map, debug_info })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    Bits(u64),
    Object(Handle),
}

/// An element that waits to be finished. The references in its frame are handles.
#[derive(Debug)]
pub struct GaveUp {
    pub element: u32,
    pub frame: Frame,
}

#[derive(Debug, Default)]
pub struct Ran {
    /// The pc offset of the guard that declined the range, so that no element ran.
    pub declined: Option<i32>,
    /// How many elements were started.
    pub started: u32,
    /// In order. They are all in the last vector.
    pub gave_up: Vec<GaveUp>,
    pub emitted: u32,
    pub reduced: u64,
    last_vector: u32,
    last_emitted: u64,
}

impl Ran {
    /// How many of the ordered values come from elements before this one of the last vector.
    pub fn emitted_before(&self, element: u32) -> u32 {
        self.emitted - (self.last_emitted >> (element - self.last_vector)).count_ones()
    }
}

/// What a thread needs to call one kernel, again and again. The context comes first, so that a pause finds the rest.
#[repr(C)]
pub struct Launcher<'a> {
    context: Context,
    kernel: &'a Kernel,
    host: &'a mut dyn Host,
    pause_frame: Frame,
    columns: Vec<[u64; MAX_LANES]>,
    words: Vec<u64>,
    waiting: Vec<(u32, Frame)>,
    /// The addresses that handles hold, and those handles.
    held: Vec<(u64, Handle)>,
}

impl<'a> Launcher<'a> {
    pub fn new(kernel: &'a Kernel, host: &'a mut dyn Host) -> Launcher<'a> {
        let shape = kernel.oop_map.shape();
        let columns = vec![[0; MAX_LANES]; column_of(shape, Location::Stack(kernel.tables.element_slots))];
        let context =
            Context { pause: stub::pause as *const () as u64, math: math as *const () as u64, ..Context::default() };
        let (words, waiting, held) = Default::default();
        Launcher { context, kernel, host, pause_frame: Frame::new(0, shape), columns, words, waiting, held }
    }

    /// Makes each forced guard fail in one lane of `one_in`.
    pub fn force(&mut self, seed: u64, one_in: u32) {
        let mut random = fastrand::Rng::with_seed(seed);
        self.context.seeds.fill_with(|| random.u32(1..));
        self.context.bad_luck = (u32::MAX / one_in).into();
    }

    /// Runs elements until all `args[0]` are done or some give up. The frames' handles are valid until the next call.
    ///
    /// # Safety
    /// The arguments must be what the kernel was compiled for. If its output is ordered, `buffer` must have room for
    /// [`MAX_LANES`] values more than there are elements.
    pub unsafe fn run(&mut self, args: &[Arg], buffer: *mut u8) -> Ran {
        self.words.clear();
        self.words.reserve(args.len());
        self.host.enter(&mut self.context);
        self.words.extend(args.iter().map(|arg| match *arg {
            Arg::Bits(bits) => bits,
            Arg::Object(0) => 0,
            Arg::Object(handle) => self.host.address(handle),
        }));
        let context = &mut self.context;
        (context.args, context.buffer, context.pc) = (self.words.as_ptr() as u64, buffer as u64, 0);
        (context.pause_frame, context.columns) =
            (self.pause_frame.as_mut_ptr() as u64, self.columns.as_mut_ptr() as u64);
        // SAFETY: the entry is a kernel's, the caller vouches for the arguments, and the context starts `self`.
        unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut Self)>(self.kernel.image.entry())(self) };
        self.hold_waiting();
        self.host.leave();
        self.outcome()
    }

    fn outcome(&mut self) -> Ran {
        let (context, tables) = (&self.context, &self.kernel.tables);
        if context.pc != 0 {
            return Ran { declined: Some(context.pc as i32), ..Ran::default() };
        }
        let (last_vector, step) = (context.last_vector as u32, if tables.across_elements { tables.lanes } else { 1 });
        self.waiting.sort_unstable_by_key(|(lane, _)| *lane);
        // Along an inner loop, the lowest lane is where the element stands.
        self.waiting.truncate(step as usize);
        let gave_up = self.waiting.drain(..).map(|(lane, frame)| GaveUp { element: last_vector + lane % step, frame });
        Ran {
            declined: None,
            started: (last_vector + step).min(self.words[0] as u32),
            gave_up: gave_up.collect(),
            emitted: context.emitted as u32,
            reduced: context.reduced,
            last_vector,
            last_emitted: context.last_emitted,
        }
    }

    /// Makes frames of the lanes in the columns, and puts handles in all frames.
    fn hold_waiting(&mut self) {
        let shape = FrameShape { slots: self.kernel.tables.element_slots, ..self.kernel.oop_map.shape() };
        for lane in lanes(std::mem::take(&mut self.context.staged)) {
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
            _ = self.kernel.oop_map.update(frame, |address| hold(self.host, &mut self.held, address));
        }
    }

    fn pause(&mut self) {
        self.hold_waiting();
        let Launcher { context, kernel, host, pause_frame, waiting, held, .. } = self;
        pause_frame.set_pc(std::mem::take(&mut context.pc) as i32);
        _ = kernel.oop_map.update(pause_frame, |address| hold(*host, held, address));
        let reload = std::mem::take(&mut context.reload);
        let mut handles = [0; MAX_LANES];
        lanes(reload).for_each(|lane| handles[lane] = hold(*host, held, context.operands[0][lane]));
        host.leave();
        lanes(reload).for_each(|lane| handles[lane] = host.load(handles[lane], context.operands[1][lane]));
        host.enter(context);
        let mut address = |handle| if handle == 0 { 0 } else { host.address(handle) };
        for frame in waiting.iter_mut().map(|(_, frame)| frame).chain([pause_frame]) {
            _ = kernel.oop_map.update(frame, &mut address);
        }
        context.operands[0] = handles.map(address);
        handles.into_iter().filter(|&handle| handle != 0).for_each(|handle| host.release(handle));
    }
}

fn hold(host: &mut dyn Host, held: &mut Vec<(u64, Handle)>, address: u64) -> Handle {
    if address == 0 {
        return 0;
    }
    held.iter().find(|(known, _)| *known == address).map(|(_, handle)| *handle).unwrap_or_else(|| {
        let handle = host.hold(held.len(), address);
        held.push((address, handle));
        handle
    })
}

fn lanes(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

pub(crate) unsafe extern "C" fn paused(launcher: *mut Launcher) {
    // SAFETY: the kernel passes back the pointer that `run` gave it, and waits.
    unsafe { &mut *launcher }.pause();
}

unsafe extern "C" fn math(launcher: *mut Launcher, function: u32, set: u64) {
    // SAFETY: as in `paused`.
    let Launcher { context, host, .. } = unsafe { &mut *launcher };
    let Some(routine) = MathFn::from_repr(function as u8).and_then(|function| host.routine(function)) else { return };
    let [xs, ys] = &mut context.operands;
    lanes(set).for_each(|lane| xs[lane] = routine.call(f64::from_bits(xs[lane]), f64::from_bits(ys[lane])).to_bits());
}
