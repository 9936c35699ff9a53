//! NVIDIA's driver, which is opened at run time. Sunda has a context of its own on the first device, so that neither
//! it nor a program that uses CUDA itself can spoil the other's.

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::{LazyLock, OnceLock};
use sunda_kernel::ENTRY_SYMBOL;
use sunda_reason::Reason;

const OLDEST_VERSION: i32 = 11_000;

/// Calls the driver. The caller must be in an `unsafe` block.
macro_rules! call {
    ($name:ident($($arg:expr),*)) => {
        $crate::driver::check(stringify!($name), cudarc::driver::sys::$name($($arg),*))
    };
}
pub(crate) use call;

pub(crate) fn check(name: &'static str, result: CUresult) -> Result<(), Reason> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Reason::GpuMemory),
        // The driver may be newer than the bindings, so it names its errors itself.
        other => {
            let mut text = std::ptr::null();
            // SAFETY: it gives a string that lasts, or null.
            let text = unsafe {
                (sys::cuGetErrorName(other, &mut text) == CUresult::CUDA_SUCCESS).then(|| CStr::from_ptr(text))
            };
            let answer = text.map_or((other as u32).to_string(), |text| text.to_string_lossy().into());
            Err(Reason::DriverError { call: name.into(), answer })
        }
    }
}

/// The device's, once it has been found.
pub static NAME: OnceLock<String> = OnceLock::new();

static DEVICE: LazyLock<Result<sys::CUdevice, Reason>> = LazyLock::new(|| {
    let mut version = 0;
    let mut device = 0;
    // SAFETY: each call gets a place for its result.
    unsafe {
        if !sys::is_culib_present() {
            return Err(Reason::NoDriver("NVIDIA's driver, libcuda.so.1,".into()));
        }
        call!(cuDriverGetVersion(&mut version))?;
        if version < OLDEST_VERSION {
            return Err(Reason::OldDriver {
                driver: "NVIDIA's driver".into(),
                version: format!("CUDA {}", in_words(version)),
                needed: in_words(OLDEST_VERSION),
            });
        }
        call!(cuInit(0))?;
        call!(cuDeviceGet(&mut device, 0))?;
        let mut name = [0; 256];
        if call!(cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, device)).is_ok() {
            _ = NAME.set(CStr::from_ptr(name.as_ptr()).to_string_lossy().into());
        }
        Ok(device)
    }
});

fn in_words(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

pub(crate) fn find() -> Result<(), Reason> {
    DEVICE.clone().map(drop)
}

/// The context, while it is this thread's current one.
pub(crate) struct Current {
    /// How many threads the device runs at once.
    pub threads: u32,
}

impl Current {
    pub fn new() -> Result<Current, Reason> {
        static CONTEXT: LazyLock<Result<(usize, u32), Reason>> = LazyLock::new(|| {
            let device = DEVICE.clone()?;
            let mut context = null_mut();
            let mut processors = 0;
            let mut threads = 0;
            // SAFETY: as above. A new context is current, and is popped at once.
            unsafe {
                use CUdevice_attribute::{
                    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR as THREADS,
                    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT as PROCESSORS,
                };
                call!(cuDeviceGetAttribute(&mut processors, PROCESSORS, device))?;
                call!(cuDeviceGetAttribute(&mut threads, THREADS, device))?;
                call!(cuCtxCreate_v2(&mut context, sys::CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32, device))?;
                call!(cuCtxPopCurrent_v2(&mut context)).map(|()| (context as usize, (processors * threads) as u32))
            }
        });
        let (context, threads) = CONTEXT.clone()?;
        // SAFETY: the context is never destroyed.
        unsafe { call!(cuCtxPushCurrent_v2(context as sys::CUcontext)) }.map(|()| Current { threads })
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: it was pushed on this thread.
        _ = unsafe { call!(cuCtxPopCurrent_v2(&mut null_mut())) };
    }
}

pub struct Module {
    module: sys::CUmodule,
    pub(crate) function: sys::CUfunction,
}

// SAFETY: the driver's handles are valid on every thread.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    /// The driver compiles the PTX for its device.
    pub(crate) fn load(mut ptx: Vec<u8>) -> Result<Module, Reason> {
        ptx.push(0);
        let _current = Current::new()?;
        let mut this = Module { module: null_mut(), function: null_mut() };
        let name = CString::new(ENTRY_SYMBOL).unwrap_or_default();
        // SAFETY: both texts end in zero.
        unsafe {
            call!(cuModuleLoadData(&mut this.module, ptx.as_ptr().cast()))?;
            call!(cuModuleGetFunction(&mut this.function, this.module, name.as_ptr())).map(|()| this)
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let (Ok(_current), false) = (Current::new(), self.module.is_null()) {
            // SAFETY: a launch borrows its module until the device is done.
            _ = unsafe { call!(cuModuleUnload(self.module)) };
        }
    }
}
