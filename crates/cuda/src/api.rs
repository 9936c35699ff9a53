//! The functions of NVIDIA's driver that Sunda calls.
//!
//! Only `libcuda.so.1` is opened. A toolkit's `libcuda.so` may be a stub for linking, which would hide a driver that works.

use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdevice_attribute, CUevent, CUfunction, CUjitInputType, CUlinkState, CUmodule, CUresult,
    CUstream,
};
use libloading::Library;
use parking_lot::RwLock;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use sunda_reason::Reason;

macro_rules! functions {
    ($($name:ident($($param:ty),*);)*) => {
        /// Each gives a number, since the driver may know more errors than the bindings do.
        #[expect(non_snake_case, reason = "they are the driver's names")]
        pub(crate) struct Api {
            $(pub $name: unsafe extern "C" fn($($param),*) -> u32,)*
            _library: Library,
        }

        fn open() -> Result<Api, libloading::Error> {
            // SAFETY: the types are those of the driver's manual, and the library stays open.
            unsafe {
                let library = Library::new("libcuda.so.1")?;
                Ok(Api { $($name: *library.get(stringify!($name))?,)* _library: library })
            }
        }
    };
}

functions! {
    cuInit(u32);
    cuDriverGetVersion(*mut i32);
    cuGetErrorName(u32, *mut *const c_char);
    cuDeviceGetCount(*mut i32);
    cuDeviceGet(*mut CUdevice, i32);
    cuDeviceGetName(*mut c_char, i32, CUdevice);
    cuDeviceGetAttribute(*mut i32, CUdevice_attribute, CUdevice);
    cuCtxCreate_v2(*mut CUcontext, u32, CUdevice);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuLinkCreate_v2(u32, *mut c_void, *mut c_void, *mut CUlinkState);
    cuLinkAddData_v2(CUlinkState, CUjitInputType, *mut c_void, usize, *const c_char, u32, *mut c_void, *mut c_void);
    cuLinkComplete(CUlinkState, *mut *mut c_void, *mut usize);
    cuModuleLoadData(*mut CUmodule, *const c_void);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleUnload(CUmodule);
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemHostAlloc(*mut *mut c_void, usize, u32);
    cuMemFreeHost(*mut c_void);
    cuStreamCreate(*mut CUstream, u32);
    cuStreamSynchronize(CUstream);
    cuMemcpyHtoDAsync_v2(u64, *const c_void, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, u64, usize, CUstream);
    cuMemsetD8Async(u64, u8, usize, CUstream);
    cuLaunchKernel(CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, *mut *mut c_void, *mut *mut c_void);
    cuEventCreate(*mut CUevent, u32);
    cuEventRecord(CUevent, CUstream);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
}

/// The driver takes itself apart when the process exits, while Java's daemon threads still run. So each call holds this
/// lock for reading, and none starts once the JVM ends.
static CALLS: RwLock<()> = RwLock::new(());
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

pub(crate) fn with_api(work: impl FnOnce(&Api) -> Result<(), Reason>) -> Result<(), Reason> {
    static API: LazyLock<Option<Api>> = LazyLock::new(|| open().ok());
    let _under_way = CALLS.read();
    if IS_CLOSED.load(Relaxed) {
        return Err(Reason::DriverLost("is closed, since the JVM ends".into()));
    }
    work(API.as_ref().ok_or_else(|| Reason::NoDriver("NVIDIA's driver, libcuda.so.1,".into()))?)
}

/// Waits for the calls that are under way, unless the driver hangs.
pub(crate) fn close() {
    const PATIENCE: Duration = Duration::from_secs(5);
    IS_CLOSED.store(true, Relaxed);
    drop(CALLS.try_write_for(PATIENCE));
}

/// Calls the driver. The caller must be in an `unsafe` block.
macro_rules! call {
    ($name:ident($($arg:expr),*)) => {
        $crate::api::with_api(|api| api.check(stringify!($name), (api.$name)($($arg),*)))
    };
}
pub(crate) use call;

impl Api {
    pub fn check(&self, name: &'static str, result: u32) -> Result<(), Reason> {
        if result == CUresult::CUDA_SUCCESS as u32 {
            return Ok(());
        } else if result == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32 {
            return Err(Reason::GpuMemory);
        }
        let mut text = std::ptr::null();
        // SAFETY: if it succeeds, it gives a string that lasts.
        let text = unsafe { ((self.cuGetErrorName)(result, &mut text) == 0).then(|| CStr::from_ptr(text)) };
        let answer = text.map_or(result.to_string(), |text| text.to_string_lossy().into());
        Err(Reason::DriverError { call: name.into(), answer })
    }
}
