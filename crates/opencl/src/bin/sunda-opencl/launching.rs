//! Keeps the buffers, and does the queues' work, one piece after another.

use crate::opened;
use crate::runtime::failed;
use memmap2::MmapMut;
use opencl3::memory::{Buffer, ClMem};
use opencl3::types::CL_BLOCKING;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use std::collections::HashMap;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use sunda_opencl::protocol::{Answer, Launching, Work};
use sunda_wire::{receive, send};

/// The work-items of a group, unless the kernel allows fewer. They are a power of two, so that rounds do not overlap.
const GROUP: usize = 128;

#[derive(Default)]
struct Memory {
    buffers: HashMap<u64, Buffer<u8>>,
    staging: HashMap<u64, MmapMut>,
}

pub fn serve(mut socket: UnixStream) -> io::Result<()> {
    let (mut memory, mut allocated) = (Memory::default(), 0);
    // For each queue, the time of its last kernel, or its first failure since it has waited.
    let mut outcomes = HashMap::<u64, Answer<Duration>>::new();
    loop {
        match receive(&mut socket)? {
            Launching::Allocate(bytes) => {
                allocated += 1;
                let kept = opened().allocate(bytes).map(|buffer| memory.buffers.insert(allocated, buffer));
                send(&kept.map(|_| allocated), &mut socket)?
            }
            Launching::Share(number) => {
                // SAFETY: the other process leaves a part alone while work on it is under way.
                memory.staging.insert(number, unsafe { MmapMut::map_mut(&receive_file(&socket)?) }?);
            }
            Launching::Free(number) => _ = memory.buffers.remove(&number),
            Launching::Unshare(number) => _ = memory.staging.remove(&number),
            Launching::Unload(number) => _ = opened().kernels.lock().remove(&number),
            Launching::Work(queue, work) => {
                let outcome = outcomes.remove(&queue).unwrap_or(Ok(Duration::ZERO));
                outcomes.insert(queue, outcome.and_then(|before| Ok(memory.carry_out(work)?.unwrap_or(before))));
            }
            Launching::Wait(queue) => send(&outcomes.remove(&queue).unwrap_or(Ok(Duration::ZERO)), &mut socket)?,
        }
    }
}

fn receive_file(socket: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let file = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut files) => files.next(),
        _ => None,
    });
    file.ok_or(io::ErrorKind::InvalidData.into())
}

impl Memory {
    /// It is done when this returns. Gives the time of a kernel.
    fn carry_out(&mut self, work: Work) -> Answer<Option<Duration>> {
        const KNOWN: &str = "it has been allocated";
        let queue = &opened().queue;
        // SAFETY: the runtime checks each range of a buffer, and nothing is left under way.
        unsafe {
            match work {
                Work::Upload { to, from, bytes } => {
                    let (buffer, part) =
                        (self.buffers.get_mut(&to.buffer), &self.staging[&from.buffer][from.offset..][..bytes]);
                    let written = queue.enqueue_write_buffer(buffer.expect(KNOWN), CL_BLOCKING, to.offset, part, &[]);
                    written.map_err(failed("clEnqueueWriteBuffer"))?;
                }
                Work::Download { to, from, bytes } => {
                    let part = &mut self.staging.get_mut(&to.buffer).expect(KNOWN)[to.offset..][..bytes];
                    let read =
                        queue.enqueue_read_buffer(&self.buffers[&from.buffer], CL_BLOCKING, from.offset, part, &[]);
                    read.map_err(failed("clEnqueueReadBuffer"))?;
                }
                Work::Clear { place, bytes } => {
                    let buffer = self.buffers.get_mut(&place.buffer).expect(KNOWN);
                    let filled = queue.enqueue_fill_buffer(buffer, &[0], place.offset, bytes, &[]);
                    filled.and_then(|event| event.wait()).map_err(failed("clEnqueueFillBuffer"))?;
                }
                Work::Launch { kernel, buffers, items } => return self.launch(kernel, &buffers, items).map(Some),
            }
        }
        Ok(None)
    }

    fn launch(&self, number: u64, buffers: &[u64], items: u32) -> Answer<Duration> {
        let (runtime, began) = (opened(), Instant::now());
        let kernels = runtime.kernels.lock();
        let kernel = &kernels[&number];
        let most = kernel.get_work_group_size(runtime.device.id()).map_err(failed("clGetKernelWorkGroupInfo"))?;
        let group = 1 << most.min(GROUP).ilog2();
        let all = (items as usize).next_multiple_of(group);
        // SAFETY: the kernel takes so many buffers. One that it does not use may be any. The agent vouches for what they hold.
        let event = unsafe {
            for (nth, buffer) in (0..).zip(buffers) {
                let buffer = self.buffers.get(buffer).unwrap_or(&self.buffers[&buffers[0]]);
                kernel.set_arg(nth, &buffer.get()).map_err(failed("clSetKernelArg"))?;
            }
            runtime.queue.enqueue_nd_range_kernel(kernel.get(), 1, std::ptr::null(), &all, &group, &[])
        };
        drop(kernels);
        event.map_err(failed("clEnqueueNDRangeKernel"))?.wait().map_err(failed("clWaitForEvents"))?;
        Ok(began.elapsed())
    }
}
