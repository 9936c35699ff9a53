//! One launch on a device that has its own memory: copy, launch and commit. A device only supplies a [`Queue`].
//!
//! 1. **Copy.** What the kernel can reach goes to the device as an [image](crate::image).
//! 2. **Launch.** The kernel runs in [rounds](pace), and marks each grain that it stores. Where elements may meet, it also
//!    notes who stored it.
//! 3. **Commit.** The marked grains go back to the heap, and no others, since other threads may own those.
//!
//! The heap changes only after the last call of the driver has succeeded and the launch has been judged sound. So any
//! failure *discards* the launch whole, and the elements can run elsewhere. The thread never waits for the device while
//! it has entered the heap, so it holds up no collection.

mod pace;
mod queue;
mod ring;
#[cfg(test)]
mod tests;
mod workspace;

pub use pace::ROUND_MULTIPLE;
pub use queue::Queue;
pub use workspace::Workspaces;

use crate::block::{self, Areas, Block, ordered_sizes, record_size};
use crate::grid;
use crate::image::Image;
use pace::Pace;
use std::mem::offset_of;
use std::ops::Range;
use sunda_device::{Call, Discarded, Kernel, Usage};
use sunda_host::Ran;
use sunda_kernel::{Grid, Launch};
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
/// Of an area.
const ALL: Range<usize> = 0..usize::MAX;

/// Runs all the elements.
///
/// # Safety
/// As for [`sunda_device::Code::run`].
pub unsafe fn run<Q: Queue>(workspaces: &Workspaces<Q>, code: &Q::Code, call: Call) -> Result<Ran, Discarded> {
    // SAFETY: the caller vouches for the call.
    Q::attached(|| unsafe { run_attached(workspaces, code, call) })?
}

unsafe fn run_attached<Q: Queue>(workspaces: &Workspaces<Q>, code: &Q::Code, mut call: Call) -> Result<Ran, Discarded> {
    // SAFETY: the caller vouches for the arguments.
    let image = unsafe { Image::of(&mut call) }?;
    let mut workspace = workspaces.take()?;
    let sharing = Sharing::best(&call, workspace.queue.threads());
    let (total, mut usage) = (call.usage, Usage::default());
    let call = Call { usage: &mut usage, host: &mut *call.host, ..call };
    let ran = Attempt { code, call, image, workspace: &mut workspace }.run(sharing);
    [usage.bytes_to_device, usage.bytes_from_device] = std::mem::take(&mut workspace.ring.copied);
    *total += usage;
    if let Err(Discarded::Because(Reason::GpuMemory | Reason::DriverError { .. } | Reason::DriverLost(_))) = ran {
        workspace.reset();
    }
    ran
}

/// How items share the elements. See [`Launch`]. By default each has one.
#[derive(Clone, Copy, Default)]
struct Sharing {
    width_shift: u32,
    tile_shift: u32,
}

impl Sharing {
    /// An element gets several items if an inner loop may join the grid, and the elements alone would not fill the device.
    fn best(call: &Call, threads: u32) -> Sharing {
        let Grid { least_width: Some(least), has_tile, .. } = *grid(call.kernel) else { return Sharing::default() };
        let narrow = Sharing { width_shift: 0, tile_shift: if has_tile { Launch::TILE_SHIFT } else { 0 } };
        let items = narrow.items(call);
        let filling = (WAVES * threads).div_ceil(items).next_power_of_two().min(MAX_WIDTH);
        Sharing { width_shift: filling.max(least).min(MAX_ITEMS / items).max(1).ilog2(), ..narrow }
    }

    fn items(self, call: &Call) -> u32 {
        call.elements().div_ceil(1 << self.tile_shift) << self.width_shift
    }
}

struct Attempt<'a, 'b, Q: Queue> {
    code: &'a Q::Code,
    call: Call<'b>,
    image: Image,
    workspace: &'a mut Workspace<Q>,
}

impl<Q: Queue> Attempt<'_, '_, Q> {
    fn run(mut self, sharing: Sharing) -> Result<Ran, Discarded> {
        let mut block = self.copy_and_launch(sharing)?;
        if is_too_wide(block.launch()) {
            block = self.copy_and_launch(Sharing::default())?;
        }
        self.commit(block)
    }

    /// Gives the block as the kernel left it.
    fn copy_and_launch(&mut self, sharing: Sharing) -> Result<Block, Reason> {
        let threads = self.workspace.queue.threads();
        let mut pace = Pace::new(self.call.elements(), sharing.items(&self.call), threads, self.call.rival)?;
        let (mut block, address) = self.copy(sharing)?;
        let Attempt { code, call, workspace, .. } = self;
        while let Some(round) = pace.next_round() {
            if round.start > 0 {
                block.launch().first_item = round.start;
                workspace.upload(Area::Block, &block.bytes()[..offset_of!(Launch, gave_up)])?;
            }
            // SAFETY: the block and all its areas have been sent.
            unsafe { workspace.queue.launch(code, address, block.launch(), round.len() as u32) }?;
            workspace.download(Area::Block, ALL)?;
            block.bytes().copy_from_slice(workspace.received(Area::Block));
            let took = workspace.queue.kernel_time()?;
            call.usage.busy += took;
            if is_spoilt(block.launch()) || is_too_wide(block.launch()) {
                break;
            }
            pace.record(took)?;
        }
        Ok(block)
    }

    /// Gives the block that has been sent, and its address on the device.
    fn copy(&mut self, sharing: Sharing) -> Result<(Block, u64), Reason> {
        let Attempt { call, image, workspace, .. } = self;
        let kernel = call.kernel;
        let count = call.elements();
        let affordable = (MAX_RECORD_BYTES / record_size(kernel)) as u32;
        let max_records = (count / ELEMENTS_FOR_EACH_EXIT).min(affordable).max(call.tolerated_exits);
        let grains = image.writable >> grid(kernel).grain_shift;
        let [value_bytes, flag_bytes] = ordered_sizes(kernel, count);

        let mut block = Block::new(call, max_records);
        block.args().copy_from_slice(&image.args);
        let launch = block.launch();
        (launch.width_shift, launch.tile_shift) = (sharing.width_shift, sharing.tile_shift);
        launch.image = workspace.reserve(Area::Image, image.size)?;
        launch.marks = workspace.reserve(Area::Marks, grains)?;
        launch.owners = workspace.reserve(Area::Owners, if grid(kernel).may_conflict { 4 * grains } else { 0 })?;
        launch.values = workspace.reserve(Area::Values, value_bytes)?;
        launch.flags = workspace.reserve(Area::Flags, flag_bytes)?;
        launch.records = workspace.reserve(Area::Records, max_records as usize * record_size(kernel))?;
        launch.scratch = workspace.reserve(Area::Scratch, block::group_of(kernel, count - 1).end)?;
        let address = workspace.reserve(Area::Block, block.bytes().len())?;

        workspace.upload(Area::Block, block.bytes())?;
        // SAFETY: the area is as large as the image.
        image.copy_in(call.host, &mut unsafe { workspace.outbox(Area::Image) }?)?;
        for area in [Area::Marks, Area::Owners, Area::Flags] {
            workspace.clear(area)?;
        }
        Ok((block, address))
    }

    fn commit(self, mut block: Block) -> Result<Ran, Discarded> {
        let Attempt { call: Call { kernel, host, buffer, .. }, image, workspace, .. } = self;
        let launch = block.launch().clone();
        workspace.download(Area::Records, 0..launch.gave_up.min(launch.max_records) as usize * record_size(kernel))?;
        judge(kernel, &launch, workspace.received(Area::Records))?;
        workspace.download(Area::Image, 0..image.writable)?;
        for area in [Area::Marks, Area::Values, Area::Flags] {
            workspace.download(area, ALL)?;
        }

        let [records, values, flags] = [Area::Records, Area::Values, Area::Flags].map(|area| workspace.received(area));
        let mut ran = block.outcome(kernel, Areas { records, values, flags }, buffer);
        for gave_up in &mut ran.gave_up {
            let handle_at = |reference| image.handle_at(reference);
            kernel.oop_map.update(&mut gave_up.frame, handle_at).map_err(Reason::load_fault)?;
            if kernel.tables.scratch.bytes() > 0 {
                workspace.download(Area::Scratch, block::group_of(kernel, gave_up.element))?;
                block::take_scratch(
                    kernel,
                    gave_up,
                    bytemuck::cast_slice(workspace.received(Area::Scratch)),
                    handle_at,
                );
            }
        }
        let [objects, marks] = [Area::Image, Area::Marks].map(|area| workspace.received(area));
        // SAFETY: the kernel has stored and marked only places that the objects have.
        unsafe { image.copy_back(host, objects, marks, grid(kernel).grain_shift) };
        Ok(ran)
    }
}

/// A frame says nothing about the other items of its element, or the other elements of its item.
fn is_too_wide(launch: &Launch) -> bool {
    launch.width_shift + launch.tile_shift > 0 && launch.gave_up > 0
}

/// Whether it will be [judged](judge) unsound, whatever further items do.
fn is_spoilt(launch: &Launch) -> bool {
    launch.gave_up > launch.max_records || launch.conflict != 0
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
