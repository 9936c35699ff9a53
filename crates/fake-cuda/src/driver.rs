//! The functions of the driver API that Sunda calls. Handles are pointers to boxes, and are trusted.

use crate::memory::{self, Memory};
use crate::parse::{Program, parse};
use crate::{Error, exit, faults, warp};
use parking_lot::Mutex;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

type Stream = Mutex<Vec<Box<dyn FnOnce() -> Result<(), Error>>>>;
type Event = Mutex<Option<Instant>>;

thread_local!(static CONTEXTS: Cell<u32> = const { Cell::new(0) });
/// The sizes of the pinned buffers, by address.
static PINNED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// The system pins no more than this.
const MAX_PINNED: usize = 64 << 20;
static HAS_WATCHDOG: AtomicBool = AtomicBool::new(false);
/// The fault of a kernel. All later work in the process fails with it.
static STICKY: OnceLock<Error> = OnceLock::new();

fn require(condition: bool, error: Error) -> Result<(), Error> {
    condition.then_some(()).ok_or(error)
}

fn attribute(number: u32, device: i32) -> Option<i32> {
    const PROCESSORS: u32 = 16;
    const TIME_LIMIT: u32 = 17;
    const COMPUTE_MODE: u32 = 20;
    const THREADS_OF_PROCESSOR: u32 = 39;
    const GENERATION: u32 = 75;
    let kind = faults::devices().into_iter().nth(device as usize)?;
    match number {
        PROCESSORS => Some(2),
        TIME_LIMIT => Some((kind == "display").into()),
        COMPUTE_MODE => Some(if kind == "exclusive" || kind == "taken" { 3 } else { 0 }),
        THREADS_OF_PROCESSOR => Some(256),
        GENERATION => Some(if kind == "old" { 6 } else { 9 }),
        _ => None,
    }
}

fn check_pinned(host: *const u8, bytes: usize) -> Result<(), Error> {
    let end = PINNED.lock().range(..=host as usize).next_back().map(|(start, size)| start + size);
    require(end >= Some(host as usize + bytes), Error::InvalidValue)
}

fn run_kernel(program: &Program, shape: [u32; 2], params: &[u64]) -> Result<(), Error> {
    let (began, limit) = (Instant::now(), faults::setting("FAKE_CUDA_WATCHDOG_MS").unwrap_or(2000));
    let ran = warp::run_grid(program, shape, params);
    let is_in_time = !HAS_WATCHDOG.load(Relaxed) || began.elapsed() < Duration::from_millis(limit);
    ran.and(require(is_in_time, Error::LaunchTimeout)).map_err(|error| *STICKY.get_or_init(|| error))
}

/// Whether the thread can ask for work.
fn has_context() -> Result<(), Error> {
    require(CONTEXTS.get() > 0, Error::InvalidContext)?;
    STICKY.get().map_or(Ok(()), |&error| Err(error))
}

/// What stands for machine code is the text behind this.
const COMPILED: &str = "\x7fELF";

fn compile(ptx: &str) -> Result<String, Error> {
    faults::break_compiler();
    faults::assemble(ptx).map_err(reject)?;
    Ok(format!("{COMPILED}{ptx}"))
}

fn reject(what: String) -> Error {
    eprintln!("the stand-in driver rejects: {what}");
    Error::InvalidPtx
}

fn enqueue(stream: &Stream, work: impl FnOnce() -> Result<(), Error> + 'static) {
    stream.lock().push(Box::new(work));
}

/// Each body may use `?`, and runs only if `$ready` gives no error.
macro_rules! api {
    (if $ready:expr; $(fn $name:ident($($param:ident: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($param: $ty),*) -> u32 {
            let mut call = || -> Result<(), Error> {
                $ready?;
                faults::check(stringify!($name))?;
                // SAFETY: the caller passes what the driver's manual asks for.
                unsafe { $body };
                Ok(())
            };
            exit::inside(&mut call).map_or_else(|error| error as u32, |()| 0)
        }
    )*};
}

api! {
    if Ok::<(), Error>(());
    fn cuInit(_flags: u32) {}
    fn cuDriverGetVersion(version: &mut i32) { *version = faults::setting("FAKE_CUDA_VERSION").unwrap_or(12_000) }
    fn cuDeviceGetCount(count: &mut i32) { *count = faults::devices().len() as i32 }
    fn cuDeviceGet(device: &mut i32, ordinal: i32) { *device = ordinal }
    fn cuDeviceGetName(name: &mut [u8; 9], _length: i32, _device: i32) { *name = *b"stand-in\0" }
    fn cuDeviceGetAttribute(value: &mut i32, number: u32, device: i32) {
        *value = attribute(number, device).ok_or(Error::InvalidValue)?
    }
    fn cuGetErrorName(error: u32, name: &mut *const u8) { *name = <&str>::from(Error::from_repr(error).ok_or(Error::InvalidValue)?).as_ptr() }
    fn cuCtxCreate_v2(context: &mut usize, _flags: u32, device: i32) {
        let kind = &faults::devices()[device as usize];
        require(kind != "old", Error::NoDevice)?;
        require(kind != "taken", Error::DeviceUnavailable)?;
        HAS_WATCHDOG.store(kind == "display", Relaxed);
        *context = 1;
        CONTEXTS.set(CONTEXTS.get() + 1)
    }
    fn cuCtxPushCurrent_v2(_context: usize) { CONTEXTS.set(CONTEXTS.get() + 1) }
    fn cuCtxPopCurrent_v2(context: &mut usize) {
        *context = 1;
        CONTEXTS.set(CONTEXTS.get().checked_sub(1).ok_or(Error::InvalidContext)?)
    }
}

api! {
    if has_context();
    fn cuLinkCreate_v2(_count: u32, _options: usize, _values: usize, state: &mut *mut Vec<u8>) { *state = Box::into_raw(Box::default()) }
    fn cuLinkAddData_v2(
        state: &mut Vec<u8>, kind: u32, text: *const u8, bytes: usize, _name: usize, _count: u32, _options: usize, _values: usize
    ) {
        const PTX: u32 = 1;
        let text = CStr::from_bytes_with_nul(std::slice::from_raw_parts(text, bytes)).ok().filter(|_| kind == PTX);
        *state = compile(&text.ok_or(Error::InvalidValue)?.to_string_lossy())?.into_bytes();
        state.push(0)
    }
    fn cuLinkComplete(state: &Vec<u8>, image: &mut *const u8, bytes: &mut usize) { (*image, *bytes) = (state.as_ptr(), state.len()) }
    fn cuModuleLoadData(module: &mut *const Program, image: *const c_char) {
        let image = CStr::from_ptr(image).to_string_lossy();
        let image = if image.starts_with(COMPILED) { image.into_owned() } else { compile(&image)? };
        *module = Arc::into_raw(parse(&image[COMPILED.len()..]).map_err(reject)?.into())
    }
    fn cuModuleGetFunction(function: &mut *const Program, module: *const Program, name: *const c_char) {
        require(CStr::from_ptr(name).to_bytes() == (*module).entry.as_bytes(), Error::NotFound)?;
        *function = module
    }
    fn cuModuleUnload(module: *const Program) { Arc::decrement_strong_count(module) }

    fn cuMemAlloc_v2(address: &mut u64, bytes: usize) { *address = memory::allocate(bytes)? }
    fn cuMemFree_v2(address: u64) { memory::free(address)? }
    fn cuMemHostAlloc(host: &mut usize, bytes: usize, _flags: u32) {
        require(PINNED.lock().values().sum::<usize>() + bytes <= MAX_PINNED, Error::OutOfMemory)?;
        *host = memory::junk(bytes).cast::<u8>() as usize;
        PINNED.lock().insert(*host, bytes)
    }
    fn cuMemFreeHost(host: *mut u8) {
        let bytes = PINNED.lock().remove(&(host as usize)).ok_or(Error::InvalidValue)?;
        drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(host, bytes)))
    }

    fn cuStreamCreate(stream: &mut *mut Stream, _flags: u32) { *stream = Box::into_raw(Box::default()) }
    fn cuStreamSynchronize(stream: &Stream) { std::mem::take(&mut *stream.lock()).into_iter().try_for_each(|work| work())? }
    fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, bytes: usize, stream: &Stream) {
        enqueue(stream, move || check_pinned(from, bytes).and(Memory::now().locate(to, bytes)).map(|to| to.copy_from(from, bytes)))
    }
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, bytes: usize, stream: &Stream) {
        enqueue(stream, move || check_pinned(to, bytes).and(Memory::now().locate(from, bytes)).map(|from| to.copy_from(from, bytes)))
    }
    fn cuMemsetD8Async(at: u64, byte: u8, bytes: usize, stream: &Stream) {
        enqueue(stream, move || Memory::now().locate(at, bytes).map(|at| at.write_bytes(byte, bytes)))
    }
    fn cuLaunchKernel(
        function: *const Program, blocks: u32, rows: u32, layers: u32, threads: u32, high: u32, deep: u32, shared: u32,
        stream: &Stream, params: *const &u64, _extra: usize
    ) {
        require([rows, layers, high, deep, shared + 1] == [1; 5] && blocks > 0 && (1..=1024).contains(&threads), Error::InvalidValue)?;
        Arc::increment_strong_count(function);
        let program = Arc::from_raw(function);
        let params: Vec<u64> = (0..program.params).map(|nth| **params.add(nth)).collect();
        enqueue(stream, move || run_kernel(&program, [blocks, threads], &params))
    }

    fn cuEventCreate(event: &mut *mut Event, _flags: u32) { *event = Box::into_raw(Box::default()) }
    fn cuEventRecord(event: &'static Event, stream: &Stream) {
        *event.lock() = None;
        enqueue(stream, move || {
            *event.lock() = Some(Instant::now());
            Ok(())
        })
    }
    fn cuEventElapsedTime(millis: &mut f32, start: &Event, end: &Event) {
        let (start, end) = start.lock().zip(*end.lock()).ok_or(Error::NotReady)?;
        *millis = (end - start).as_secs_f32() * 1000.0
    }
}
