//! One launch on a device that has its own memory: copy, launch and commit. A device only supplies a [`Queue`].
//!
//! 1. **Copy.** What the kernel can reach goes to the device as an [image](crate::image).
//! 2. **Launch.** The kernel marks each grain that it stores. Where elements may meet, it also notes who stored it.
//! 3. **Commit.** The marked grains go back to the heap, and no others, since other threads may own those.
//!
//! The heap changes only after the last call of the driver has succeeded and the launch has been judged sound. So any
//! failure *discards* the launch whole, and the elements can run elsewhere. The thread never waits for the device while
//! it has entered the heap, so it holds up no collection.

mod queue;
#[cfg(test)]
mod tests;
mod workspace;

pub use queue::Queue;
pub use workspace::Workspaces;

use crate::block::{self, Areas, Block, ordered_sizes, record_size};
use crate::grid;
use crate::image::Image;
use sunda_device::{Call, Discarded, Kernel, Usage};
use sunda_host::Ran;
use sunda_kernel::Launch;
use sunda_reason::Reason;
use workspace::{Area, Workspace};

/// A launch is discarded if more than one element in so many gives up, or if their frames take more bytes than this.
const ELEMENTS_FOR_EACH_EXIT: u32 = 8;
const MAX_RECORD_BYTES: usize = 16 << 20;
/// The most items of one element, and of a grid in which elements have more than one.
const MAX_WIDTH: u32 = 1024;
const MAX_ITEMS: u32 = 1 << 30;
/// A grid fills the device evenly if it has this many items for each thread.
const WAVES: u32 = 8;

/// Runs all the elements.
///
/// # Safety
/// As for [`sunda_device::Code::run`].
pub unsafe fn run<Q: Queue>(workspaces: &Workspaces<Q>, code: &Q::Code, mut call: Call) -> Result<Ran, Discarded> {
    // SAFETY: the caller vouches for the arguments.
    let image = unsafe { Image::of(&mut call) }?;
    let mut workspace = workspaces.take()?;
    let width = items_for_each_element(&call, workspace.queue.threads());
    let (total, mut usage) = (call.usage, Usage::default());
    let call = Call { usage: &mut usage, host: &mut *call.host, ..call };
    let ran = Attempt { code, call, image, workspace: &mut workspace }.run(width);
    [usage.bytes_to_device, usage.bytes_from_device] = workspace.copied.take();
    *total += usage;
    if let Err(Discarded::Because(Reason::GpuMemory | Reason::DriverError { .. } | Reason::DriverLost(_))) = ran {
        workspace.reset();
    }
    ran
}

/// More than one, if an inner loop may join the grid and the elements alone would not fill the device.
fn items_for_each_element(call: &Call, threads: u32) -> u32 {
    let Some(least) = grid(call.kernel).least_width else { return 1 };
    let filling = (WAVES * threads).div_ceil(call.elements()).next_power_of_two().min(MAX_WIDTH);
    filling.max(least).min(MAX_ITEMS / call.elements()).max(1)
}

struct Attempt<'a, 'b, Q: Queue> {
    code: &'a Q::Code,
    call: Call<'b>,
    image: Image,
    workspace: &'a mut Workspace<Q>,
}

impl<Q: Queue> Attempt<'_, '_, Q> {
    fn run(mut self, width: u32) -> Result<Ran, Discarded> {
        let mut block = self.copy_and_launch(width.ilog2())?;
        // The frame of one item among an element's several says nothing about the others.
        if width > 1 && block.launch().gave_up > 0 {
            block = self.copy_and_launch(0)?;
        }
        self.commit(block)
    }

    /// Gives the block as the kernel left it.
    fn copy_and_launch(&mut self, width_shift: u32) -> Result<Block, Reason> {
        let Attempt { code, call, image, workspace } = self;
        let kernel = call.kernel;
        let count = call.elements();
        let affordable = (MAX_RECORD_BYTES / record_size(kernel)) as u32;
        let max_records = (count / ELEMENTS_FOR_EACH_EXIT).min(affordable).max(call.tolerated_exits);
        let grains = image.writable >> grid(kernel).grain_shift;
        let [value_bytes, flag_bytes] = ordered_sizes(kernel, count);

        let mut block = Block::new(call, max_records);
        block.args().copy_from_slice(&image.args);
        let launch = block.launch();
        launch.width_shift = width_shift;
        launch.image = workspace.reserve(Area::Image, image.size)?;
        launch.marks = workspace.reserve(Area::Marks, grains)?;
        launch.owners = workspace.reserve(Area::Owners, if grid(kernel).may_conflict { 4 * grains } else { 0 })?;
        launch.values = workspace.reserve(Area::Values, value_bytes)?;
        launch.flags = workspace.reserve(Area::Flags, flag_bytes)?;
        launch.records = workspace.reserve(Area::Records, max_records as usize * record_size(kernel))?;
        launch.scratch = workspace.reserve(Area::Scratch, block::group_of(kernel, count - 1).end)?;
        let block_bytes = block.bytes().len();
        let block_address = workspace.reserve(Area::Block, block_bytes)?;

        for area in [Area::Marks, Area::Owners, Area::Flags] {
            workspace.clear(area)?;
        }
        // SAFETY: each part of the staging memory is filled before it is sent, and read only after the wait.
        unsafe {
            (*workspace.staging(Area::Block)).copy_from_slice(block.bytes());
            workspace.upload(Area::Block, 0..block_bytes)?;
            let send = |part| workspace.upload(Area::Image, part);
            image.copy_in(call.host, workspace.staging(Area::Image).cast(), send)?;
            workspace.queue.launch(code, block_address, block.launch(), count << width_shift)?;
            workspace.download(Area::Block, block_bytes)?;
            workspace.queue.wait()?;
            block.bytes().copy_from_slice(&*workspace.staging(Area::Block));
        }
        call.usage.busy += workspace.queue.kernel_time()?;
        Ok(block)
    }

    fn commit(self, mut block: Block) -> Result<Ran, Discarded> {
        let Attempt { call: Call { kernel, host, buffer, .. }, image, workspace, .. } = self;
        let launch = block.launch().clone();
        let recorded = launch.gave_up.min(launch.max_records) as usize * record_size(kernel);
        workspace.download(Area::Records, recorded)?;
        if launch.conflict == 0 && launch.gave_up <= launch.max_records {
            workspace.download(Area::Image, image.writable)?;
            for area in [Area::Marks, Area::Values, Area::Flags] {
                workspace.download(area, usize::MAX)?;
            }
        }
        workspace.queue.wait()?;
        // SAFETY: nothing is on its way any more, and only the group's area is reserved again below.
        let [objects, marks, records, values, flags] =
            [Area::Image, Area::Marks, Area::Records, Area::Values, Area::Flags]
                .map(|area| unsafe { &*workspace.staging(area) });
        let records = &records[..recorded];
        judge(kernel, &launch, records)?;

        let mut ran = block.outcome(kernel, Areas { records, values, flags }, buffer);
        for gave_up in &mut ran.gave_up {
            let handle_at = |reference| image.handle_at(reference);
            kernel.oop_map.update(&mut gave_up.frame, handle_at).map_err(Reason::load_fault)?;
            if kernel.tables.scratch.bytes() > 0 {
                let group = workspace.fetch_group(block::group_of(kernel, gave_up.element))?;
                block::take_scratch(kernel, gave_up, &group, handle_at);
            }
        }
        // SAFETY: the kernel has stored and marked only places that the objects have.
        unsafe { image.copy_back(host, objects, marks, grid(kernel).grain_shift) };
        Ok(ran)
    }
}

/// Whether the launch did what some order of its elements would have done in Java.
fn judge(kernel: &Kernel, launch: &Launch, records: &[u8]) -> Result<(), Discarded> {
    if launch.gave_up > launch.max_records {
        let lowest = block::records(kernel, records).map(|gave_up| gave_up.element).min().unwrap_or(0);
        return Err(Discarded::TooManyExits { lowest });
    }
    if launch.conflict != 0 {
        return Err(Reason::SamePlace.into());
    }
    // A frame may hold what its element loaded from a place that another element then stored to.
    let is_half_done = |pc| kernel.debug_info.at(pc).is_ok_and(|deopt| deopt.had_effect);
    if grid(kernel).may_conflict && block::records(kernel, records).any(|gave_up| is_half_done(gave_up.frame.pc())) {
        return Err(Reason::HalfDone.into());
    }
    Ok(())
}
