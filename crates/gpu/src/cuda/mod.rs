//! One launch on a CUDA device: copy in, run, judge, copy back. The heap changes only after the last call to the
//! driver has succeeded, and the thread never waits for the device while it has entered.

mod driver;
mod station;

pub use driver::Module;
pub use driver::NAME;
pub(crate) use driver::find;

use crate::block::{self, Areas, Block, ordered_sizes, record_size};
use crate::image::Image;
use crate::{Call, Error, grid};
use driver::Current;
use station::{Area, Station};
use sunda_host::Ran;

/// A launch is discarded if more than one element in so many gives up, or if their frames take more bytes than this.
const STORM: u32 = 8;
const MAX_RECORD_BYTES: usize = 16 << 20;
/// The most items of one element, and of a grid in which elements have more than one.
const MAX_WIDTH: u32 = 1024;
const MAX_ITEMS: u32 = 1 << 30;
/// A grid fills the device evenly if it has this many items for each thread.
const WAVES: u32 = 8;

/// # Safety
/// As for [`Call::run`].
pub(crate) unsafe fn run(module: &Module, mut call: Call) -> Result<Ran, Error> {
    let current = Current::new()?;
    // SAFETY: the caller vouches for the arguments.
    let image = unsafe { Image::of(&mut call) }?;
    let (mut station, count) = (Station::take(&current)?, call.count());
    let filling = (WAVES * current.threads).div_ceil(count).next_power_of_two().min(MAX_WIDTH);
    let width = grid(call.kernel).least_width.map_or(1, |least| filling.max(least).min(MAX_ITEMS / count).max(1));

    let mut attempt = Attempt { module, call, image, station: &mut station };
    let done = attempt.run(width.ilog2()).and_then(|mut block| match block.launch().gave_up {
        1.. if width > 1 => attempt.run(0),
        _ => Ok(block),
    });
    let ran = done.and_then(|block| attempt.finish(block));
    if let Err(Error::Memory | Error::Driver(..)) = ran {
        station.reset();
    }
    ran
}

struct Attempt<'a, 'b> {
    module: &'a Module,
    call: Call<'b>,
    image: Image,
    station: &'a mut Station,
}

impl Attempt<'_, '_> {
    /// Gives the block as the kernel left it.
    fn run(&mut self, width_shift: u32) -> Result<Block, Error> {
        let Attempt { module, call, image, station } = self;
        let (kernel, count) = (call.kernel, call.count());
        let max_records = (count / STORM).min((MAX_RECORD_BYTES / record_size(kernel)) as u32).max(call.least_records);
        let (mut block, grains) = (Block::new(call, max_records), image.writable >> grid(kernel).grain_shift);
        let ([values, flags], block_bytes) = (ordered_sizes(kernel, count), block.bytes().len());
        block.args().copy_from_slice(&image.args);
        let launch = block.launch();
        launch.width_shift = width_shift;
        launch.image = station.reserve(Area::Image, image.size)?;
        launch.marks = station.reserve(Area::Marks, grains)?;
        launch.owners = station.reserve(Area::Owners, if grid(kernel).may_conflict { 4 * grains } else { 0 })?;
        launch.values = station.reserve(Area::Values, values)?;
        launch.flags = station.reserve(Area::Flags, flags)?;
        launch.records = station.reserve(Area::Records, max_records as usize * record_size(kernel))?;
        launch.scratch = station.reserve(Area::Scratch, block::group_of(kernel, count - 1).end)?;
        station.reserve(Area::Block, block_bytes)?;

        [Area::Marks, Area::Owners, Area::Flags].into_iter().try_for_each(|area| station.clear(area))?;
        // SAFETY: each part of a twin is filled before it is sent, and read only after the wait.
        unsafe {
            (*station.host(Area::Block)).copy_from_slice(block.bytes());
            station.upload(Area::Block, 0..block_bytes)?;
            image.copy_in(call.host, station.host(Area::Image).cast(), |part| station.upload(Area::Image, part))?;
            station.launch(module, count << width_shift)?;
            station.download(Area::Block, block_bytes)?;
            station.wait()?;
            block.bytes().copy_from_slice(&*station.host(Area::Block));
        }
        *call.busy += station.kernel_time()?;
        Ok(block)
    }

    fn finish(self, mut block: Block) -> Result<Ran, Error> {
        let (Attempt { call: Call { kernel, host, buffer, .. }, image, station, .. }, launch) =
            (self, block.launch().clone());
        let recorded = launch.gave_up.min(launch.max_records) as usize * record_size(kernel);
        station.download(Area::Records, recorded)?;
        if launch.conflict == 0 && launch.gave_up <= launch.max_records {
            station.download(Area::Image, image.writable)?;
            [Area::Marks, Area::Values, Area::Flags]
                .into_iter()
                .try_for_each(|area| station.download(area, usize::MAX))?;
        }
        station.wait()?;
        // SAFETY: nothing is on its way any more.
        let [objects, marks, records, values, flags] =
            [Area::Image, Area::Marks, Area::Records, Area::Values, Area::Flags]
                .map(|area| unsafe { &*station.host(area) });
        let records = &records[..recorded];

        // A frame may hold what its element loaded from a place that another element then stored to.
        let may_be_stale =
            |pc| grid(kernel).may_conflict && kernel.debug_info.at(pc).is_ok_and(|deopt| deopt.had_effect);
        if launch.gave_up > launch.max_records {
            return Err(Error::Storm(
                block::records(kernel, records).map(|gave_up| gave_up.element).min().unwrap_or(0),
            ));
        } else if launch.conflict != 0 {
            return Err(Error::Conflict);
        } else if block::records(kernel, records).any(|gave_up| may_be_stale(gave_up.frame.pc())) {
            return Err(Error::HalfDone);
        }
        let mut ran = block.outcome(kernel, Areas { records, values, flags }, buffer);
        for gave_up in &mut ran.gave_up {
            kernel.oop_map.update(&mut gave_up.frame, |reference| image.handle_at(reference))?;
            if kernel.tables.scratch.bytes() > 0 {
                let group = station.fetch_group(block::group_of(kernel, gave_up.element))?;
                block::take_scratch(kernel, gave_up, &group, |reference| image.handle_at(reference));
            }
        }
        // SAFETY: the kernel has stored and marked only places that the objects have.
        unsafe { image.copy_back(host, objects, marks, grid(kernel).grain_shift) };
        Ok(ran)
    }
}
