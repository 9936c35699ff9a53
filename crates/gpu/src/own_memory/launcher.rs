//! Runs a kernel on an image that is on the device, judges the launch, and fetches what the kernel has emitted.

use super::Queue;
use super::pace::Pace;
use super::sharing::Sharing;
use super::workspace::{ALL, Area, Workspace};
use crate::block::{self, Areas, Block, ordered_sizes, record_size};
use crate::grid;
use crate::image::{Graph, Image};
use std::mem::offset_of;
use std::ops::Range;
use sunda_device::{Call, Discarded};
use sunda_host::Ran;
use sunda_ir::Output;
use sunda_kernel::Launch;
use sunda_reason::Reason;

/// A launch is discarded if more than one element in so many gives up, or if their frames take more bytes than this.
const ELEMENTS_FOR_EACH_EXIT: u32 = 8;
const MAX_RECORD_BYTES: usize = 16 << 20;
/// The bytes of the block that a kernel writes.
const PARTIALS: Range<usize> = 0..offset_of!(Launch, image);
const STATUS: Range<usize> = offset_of!(Launch, gave_up)..Launch::ARGS;

pub(super) struct Launcher<'a, 'b, Q: Queue> {
    code: &'a Q::Code,
    call: &'a mut Call<'b>,
    workspace: &'a mut Workspace<Q>,
    graph: &'a mut Graph,
    image: &'a Image,
    /// Whether an element may have several items, or an item several elements.
    pub may_share: bool,
    /// Whether an item has given up in such a grid. Its frame says nothing about the others.
    pub was_too_wide: bool,
    /// Whether the kernel may have stored to the image.
    pub has_started: bool,
}

/// One run of the kernel.
#[derive(Clone, Copy)]
struct Shape {
    elements: u32,
    sharing: Sharing,
    max_records: u32,
    is_scout: bool,
}

/// A launch that cannot beat its baseline is turned down before anything is copied. A loop's size is not known so early.
pub(super) fn admit(call: &Call, elements: u32, threads: u32) -> Result<(), Reason> {
    let items = Sharing::best(grid(call.kernel), elements, threads).items(elements);
    Pace::new(elements, items, threads, call.baseline.filter(|_| !grid(call.kernel).is_loop)).map(drop)
}

/// The bytes that a launch takes on the device beside the image and its marks, as far as fewer elements would take fewer.
pub(super) fn bytes_by_element(call: &Call, elements: u32) -> usize {
    ordered_sizes(call.kernel, elements).iter().sum::<usize>() + block::group_of(call.kernel, elements - 1).end
}

impl<'a, 'b, Q: Queue> Launcher<'a, 'b, Q> {
    /// # Safety
    /// As for [`Call::run`]. The graph's last walk must have been for the call, and the workspace must have its image, with marks.
    pub unsafe fn new(
        code: &'a Q::Code,
        call: &'a mut Call<'b>,
        workspace: &'a mut Workspace<Q>,
        graph: &'a mut Graph,
        image: &'a Image,
    ) -> Launcher<'a, 'b, Q> {
        Launcher { code, call, workspace, graph, image, may_share: true, was_too_wide: false, has_started: false }
    }

    /// Runs the first so many elements.
    pub fn run(&mut self, elements: u32) -> Result<Ran, Discarded> {
        let kernel = self.call.kernel;
        if grid(kernel).is_loop {
            return self.run_loop();
        }
        let usual = (elements / ELEMENTS_FOR_EACH_EXIT).min((MAX_RECORD_BYTES / record_size(kernel)) as u32);
        let max_records = self.call.tolerated_exits.map_or(0, |tolerated| usual.max(tolerated));
        let block = self.run_grid(self.shape(elements, max_records))?;
        self.collect(block)
    }

    /// See [`sunda_kernel::Grid::is_loop`].
    fn run_loop(&mut self) -> Result<Ran, Discarded> {
        let mut scout =
            self.run_grid(Shape { elements: 1, sharing: Sharing::default(), max_records: 1, is_scout: true })?;
        let iterations = scout.launch().iterations as u32;
        let mut ran = self.collect(scout)?;
        if iterations > 0 {
            self.run_grid(self.shape(iterations, 0))?;
        }
        let has_no_frame = |&pc: &i32| self.call.kernel.debug_info.at(pc).is_ok_and(|deopt| deopt.scopes.is_empty());
        ran.declined = ran.gave_up.first().map(|scout| scout.frame.pc()).filter(has_no_frame);
        ran.gave_up.retain(|_| ran.declined.is_none());
        Ok(ran)
    }

    fn shape(&self, elements: u32, max_records: u32) -> Shape {
        let best = Sharing::best(grid(self.call.kernel), elements, self.workspace.queue.threads());
        Shape {
            elements,
            sharing: if self.may_share { best } else { Sharing::default() },
            max_records,
            is_scout: false,
        }
    }

    /// Gives the block as the kernel left it, if the grid did what some order of its elements would have done in Java.
    fn run_grid(&mut self, shape: Shape) -> Result<Block, Discarded> {
        let Shape { elements, sharing, is_scout, .. } = shape;
        let baseline = self.call.baseline.filter(|_| !is_scout);
        let mut pace = Pace::new(elements, sharing.items(elements), self.workspace.queue.threads(), baseline)?;
        let (mut block, address) = self.prepare(shape)?;
        while let Some(round) = pace.next_round() {
            let Launcher { code, call, workspace, .. } = self;
            block.launch().first_item = round.start;
            workspace.update(Area::Block, 0, block.words())?;
            self.has_started |= !is_scout;
            // SAFETY: the block and all its areas have been sent.
            unsafe { workspace.queue.launch(code, address, block.launch(), round.len() as u32) }?;
            let has_partials = matches!(call.kernel.tables.output, Output::Count | Output::Reduce(..));
            workspace.refresh(
                Area::Block,
                if has_partials { PARTIALS.start..STATUS.end } else { STATUS },
                block.words(),
            )?;
            let took = workspace.queue.kernel_time()?;
            call.usage.busy += took;
            self.judge_round(block.launch(), sharing)?;
            pace.record(took)?;
        }
        self.judge_frames(block.launch())?;
        Ok(block)
    }

    /// Gives the block, and its address on the device.
    fn prepare(&mut self, Shape { elements, sharing, max_records, is_scout }: Shape) -> Result<(Block, u64), Reason> {
        let Launcher { call, workspace, graph, image, .. } = self;
        let kernel = call.kernel;
        let grains = if grid(kernel).may_conflict { image.writable >> grid(kernel).grain_shift } else { 0 };
        let [value_bytes, flag_bytes] = ordered_sizes(kernel, elements);

        let mut block = Block::new(call, max_records);
        block.args().copy_from_slice(&image.args(graph, call.args));
        block.args()[0] = elements.into();
        let launch = block.launch();
        (launch.width_shift, launch.tile_shift) = (sharing.width_shift, sharing.tile_shift);
        launch.is_scout = is_scout.into();
        launch.image = workspace.address(Area::Image);
        launch.marks = workspace.address(Area::Marks(grid(kernel).grain_shift));
        launch.owners = workspace.reserve(Area::Owners, 4 * grains)?;
        launch.values = workspace.reserve(Area::Values, value_bytes)?;
        launch.flags = workspace.reserve(Area::Flags, flag_bytes)?;
        launch.records = workspace.reserve(Area::Records, max_records as usize * record_size(kernel))?;
        launch.scratch = workspace.reserve(Area::Scratch, block::group_of(kernel, elements - 1).end)?;
        let address = workspace.reserve(Area::Block, 8 * block.words().len())?;
        workspace.clear(Area::Owners)?;
        workspace.clear(Area::Flags)?;
        Ok((block, address))
    }

    /// No further item could mend these faults.
    fn judge_round(&mut self, launch: &Launch, sharing: Sharing) -> Result<(), Discarded> {
        self.was_too_wide = sharing != Sharing::default() && launch.gave_up > 0;
        if self.was_too_wide || launch.gave_up > launch.max_records {
            let (kernel, records) = (self.call.kernel, self.download_records(launch)?);
            let lowest = block::records(kernel, records).map(|gave_up| gave_up.element).min().unwrap_or(0);
            return Err(Discarded::TooManyExits { lowest });
        }
        if launch.conflict == 0 { Ok(()) } else { Err(Reason::SamePlace.into()) }
    }

    /// A frame may hold what its element loaded from a place that another element then stored to.
    fn judge_frames(&mut self, launch: &Launch) -> Result<(), Reason> {
        let (kernel, records) = (self.call.kernel, self.download_records(launch)?);
        let had_effect = |pc| kernel.debug_info.at(pc).is_ok_and(|deopt| deopt.had_effect);
        let is_half_done = block::records(kernel, records).any(|gave_up| had_effect(gave_up.frame.pc()));
        if grid(kernel).may_conflict && is_half_done { Err(Reason::HalfDone) } else { Ok(()) }
    }

    fn download_records(&mut self, launch: &Launch) -> Result<&[u8], Reason> {
        let bytes = launch.gave_up.min(launch.max_records) as usize * record_size(self.call.kernel);
        self.workspace.download(Area::Records, 0..bytes)?;
        Ok(self.workspace.received(Area::Records))
    }

    /// For the last grid.
    fn collect(&mut self, mut block: Block) -> Result<Ran, Discarded> {
        let Launcher { call: Call { kernel, host, buffer, .. }, workspace, graph, image, .. } = self;
        workspace.download(Area::Values, ALL)?;
        workspace.download(Area::Flags, ALL)?;
        let [records, values, flags] = [Area::Records, Area::Values, Area::Flags].map(|area| workspace.received(area));
        let mut ran = block.outcome(kernel, Areas { records, values, flags }, buffer);
        // SAFETY: the thread has not entered.
        let mut handle_at = |reference| unsafe { image.handle_at(graph, *host, reference) };
        for gave_up in &mut ran.gave_up {
            kernel.oop_map.update(&mut gave_up.frame, &mut handle_at).map_err(Reason::load_fault)?;
            if kernel.tables.scratch.bytes() > 0 {
                workspace.download(Area::Scratch, block::group_of(kernel, gave_up.element))?;
                block::take_scratch(
                    kernel,
                    gave_up,
                    bytemuck::cast_slice(workspace.received(Area::Scratch)),
                    &mut handle_at,
                );
            }
        }
        Ok(ran)
    }
}
