//! Chooses one of the machine's NVIDIA GPUs.

use crate::api::call;
use cudarc::driver::sys::CUdevice_attribute::{self, *};
use cudarc::driver::sys::{CUcomputemode, CUdevice};
use std::ffi::CStr;
use sunda_reason::Reason;

const OLDEST_VERSION: i32 = 11_000;
/// The compute capability that the PTX is for.
const OLDEST_GENERATION: i32 = 7;

pub(crate) struct Gpu {
    pub device: CUdevice,
    pub name: String,
    /// How many it runs at once.
    pub threads: u32,
    /// Whether several processes may have contexts on it.
    pub is_shared: bool,
}

/// The first that is fit. If none is, the first one's fault is the reason.
pub(crate) fn choose(is_named: bool) -> Result<Gpu, Reason> {
    let (mut version, mut count) = (0, 0);
    // SAFETY: each call gets a place for its result.
    unsafe {
        call!(cuDriverGetVersion(&mut version))?;
        if version < OLDEST_VERSION {
            return Err(Reason::OldDriver {
                driver: "NVIDIA's driver".into(),
                version: format!("CUDA {}", in_words(version)),
                needed: in_words(OLDEST_VERSION),
            });
        }
        call!(cuInit(0))?;
        call!(cuDeviceGetCount(&mut count))?;
    }
    examine(0, is_named).or_else(|fault| (1..count).find_map(|nth| examine(nth, is_named).ok()).ok_or(fault))
}

fn in_words(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

fn examine(ordinal: i32, is_named: bool) -> Result<Gpu, Reason> {
    let (mut device, mut name) = (0, [0; 256]);
    // SAFETY: each call gets a place for its result, and the name's last byte stays zero.
    let name: String = unsafe {
        call!(cuDeviceGet(&mut device, ordinal))?;
        call!(cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, device))?;
        CStr::from_ptr(name.as_ptr()).to_string_lossy().into()
    };
    let attribute = |attribute: CUdevice_attribute| {
        let mut value = 0;
        // SAFETY: as above.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device)) }.map(|()| value)
    };
    let unfit = |fault: &str| Err(Reason::UnfitGpu(format!("{name} {fault}")));
    if attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? < OLDEST_GENERATION {
        return unfit(&format!("has a compute capability below {OLDEST_GENERATION}.0"));
    }
    // A kernel that the watchdog ends takes all CUDA work of the process with it.
    if !is_named && attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0 {
        return unfit("drives a display, which limits how long a kernel may run");
    }
    let is_shared = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)? == CUcomputemode::CU_COMPUTEMODE_DEFAULT as i32;
    // Sunda's context would be the only one, and the program may want its own.
    if !is_named && !is_shared {
        return unfit("is not set to be shared");
    }
    let each = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
    let threads = (attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? * each) as u32;
    Ok(Gpu { device, name, threads, is_shared })
}

#[cfg(test)]
mod tests {
    /// It runs on the stand-in, which `./x` puts on the library path.
    #[test]
    fn a_gpu_that_others_depend_on_is_taken_only_if_cuda_is_named() {
        let chosen = |devices: &str, is_named| {
            // SAFETY: only this thread calls the stand-in, and all others read the environment through Rust.
            unsafe { std::env::set_var("FAKE_CUDA_DEVICES", devices) };
            super::choose(is_named).map(|gpu| gpu.device).map_err(|reason| reason.to_string())
        };
        assert_eq!(chosen("old,display,exclusive,usual", false), Ok(3));
        assert_eq!(chosen("old,display,exclusive,usual", true), Ok(1));
        assert_eq!(chosen("exclusive,display", false), Err("stand-in is not set to be shared".into()));
        assert_eq!(chosen("old", true), Err("stand-in has a compute capability below 7.0".into()));
    }
}
