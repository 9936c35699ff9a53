//! The context and the modules. Sunda has a context of its own, so that neither it nor a program that uses CUDA itself can
//! spoil the other's.

use crate::DEVICE;
use crate::api::call;
use cudarc::driver::sys;
use parking_lot::Mutex;
use std::ffi::CString;
use std::ptr::null_mut;
use sunda_kernel::ENTRY_SYMBOL;
use sunda_reason::Reason;

/// The context, while it is this thread's current one.
pub(crate) struct Current(());

impl Current {
    pub fn new() -> Result<Current, Reason> {
        let context = context()? as sys::CUcontext;
        // SAFETY: the context is never destroyed.
        unsafe { call!(cuCtxPushCurrent_v2(context)) }.map(Current)
    }
}

/// If it cannot be made, as while another process has all the GPU's memory, the next call tries again.
fn context() -> Result<usize, Reason> {
    static CONTEXT: Mutex<usize> = Mutex::new(0);
    let mut known = CONTEXT.lock();
    if *known == 0 {
        let (device, mut context) = (DEVICE.gpu()?.device, null_mut());
        // SAFETY: each call gets a place for its result. A new context is current, and is popped at once.
        unsafe {
            call!(cuCtxCreate_v2(&mut context, sys::CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32, device))?;
            call!(cuCtxPopCurrent_v2(&mut context))?;
        }
        *known = context as usize;
    }
    Ok(*known)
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
    /// The image is machine code, or PTX that ends in zero.
    pub(crate) fn load(image: &[u8]) -> Result<Module, Reason> {
        let _current = Current::new()?;
        let mut this = Module { module: null_mut(), function: null_mut() };
        let name = CString::new(ENTRY_SYMBOL).unwrap_or_default();
        // SAFETY: the driver can tell where the image and the name end.
        unsafe {
            call!(cuModuleLoadData(&mut this.module, image.as_ptr().cast()))?;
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
