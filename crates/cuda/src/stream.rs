//! A CUDA stream as a queue. Its staging memory is pinned.

use crate::DEVICE;
use crate::api::call;
use crate::driver::{Current, Module};
use cudarc::driver::sys::{CUevent, CUevent_flags, CUstream, CUstream_flags};
use std::ptr::null_mut;
use std::time::Duration;
use sunda_gpu::own_memory::Queue;
use sunda_kernel::Launch;
use sunda_reason::Reason;

const BLOCK_THREADS: u32 = 128;

/// Its handles are never destroyed.
pub(crate) struct Stream {
    stream: CUstream,
    before_kernel: CUevent,
    after_kernel: CUevent,
    threads: u32,
}

// SAFETY: the driver's handles are valid on every thread.
unsafe impl Send for Stream {}

// SAFETY: pinned memory is aligned to a page, and synchronizing a stream waits for all its work.
unsafe impl Queue for Stream {
    type Code = Module;

    fn attached<T>(work: impl FnOnce() -> T) -> Result<T, Reason> {
        let _current = Current::new()?;
        Ok(work())
    }

    fn open() -> Result<Stream, Reason> {
        let threads = DEVICE.gpu()?.threads;
        let mut this = Stream { stream: null_mut(), before_kernel: null_mut(), after_kernel: null_mut(), threads };
        // SAFETY: each call gets a place for its result.
        unsafe {
            call!(cuEventCreate(&mut this.before_kernel, CUevent_flags::CU_EVENT_DEFAULT as u32))?;
            call!(cuEventCreate(&mut this.after_kernel, CUevent_flags::CU_EVENT_DEFAULT as u32))?;
            call!(cuStreamCreate(&mut this.stream, CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
        }
        Ok(this)
    }

    fn threads(&self) -> u32 {
        self.threads
    }

    fn allocate(&self, bytes: usize) -> Result<u64, Reason> {
        let mut address = 0;
        // SAFETY: it gets a place for its result.
        unsafe { call!(cuMemAlloc_v2(&mut address, bytes)) }?;
        Ok(address)
    }

    fn allocate_staging(&self, bytes: usize) -> Result<*mut u8, Reason> {
        let mut address = null_mut();
        // SAFETY: as above.
        unsafe { call!(cuMemHostAlloc(&mut address, bytes, 0)) }?;
        Ok(address.cast())
    }

    unsafe fn free(&self, address: u64) {
        // SAFETY: the caller vouches for it.
        _ = unsafe { call!(cuMemFree_v2(address)) };
    }

    unsafe fn free_staging(&self, address: *mut u8) {
        // SAFETY: the caller vouches for it.
        _ = unsafe { call!(cuMemFreeHost(address.cast())) };
    }

    unsafe fn upload(&self, to: u64, from: *const u8, bytes: usize) -> Result<(), Reason> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { call!(cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.stream)) }
    }

    unsafe fn download(&self, to: *mut u8, from: u64, bytes: usize) -> Result<(), Reason> {
        // SAFETY: the caller vouches for the ranges.
        unsafe { call!(cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.stream)) }
    }

    unsafe fn clear(&self, address: u64, bytes: usize) -> Result<(), Reason> {
        // SAFETY: the caller vouches for the range.
        unsafe { call!(cuMemsetD8Async(address, 0, bytes, self.stream)) }
    }

    unsafe fn launch(&self, module: &Module, mut block: u64, _: &Launch, items: u32) -> Result<(), Reason> {
        let mut params = [(&raw mut block).cast()];
        let blocks = items.div_ceil(BLOCK_THREADS);
        // SAFETY: the kernel takes one word, and the caller vouches for what that leads to.
        unsafe {
            call!(cuEventRecord(self.before_kernel, self.stream))?;
            call!(cuLaunchKernel(
                module.function,
                blocks,
                1,
                1,
                BLOCK_THREADS,
                1,
                1,
                0,
                self.stream,
                params.as_mut_ptr(),
                null_mut()
            ))?;
            call!(cuEventRecord(self.after_kernel, self.stream))
        }
    }

    fn wait(&self) -> Result<(), Reason> {
        // SAFETY: the stream is never destroyed.
        unsafe { call!(cuStreamSynchronize(self.stream)) }
    }

    fn kernel_time(&self) -> Result<Duration, Reason> {
        let mut millis = 0.0;
        // SAFETY: the events are never destroyed.
        unsafe { call!(cuEventElapsedTime(&mut millis, self.before_kernel, self.after_kernel)) }?;
        Ok(Duration::try_from_secs_f32(millis / 1000.0).unwrap_or_default())
    }
}
