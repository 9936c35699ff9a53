//! The launch block on its way to a kernel, and what the kernel's output areas say afterwards.

use sunda_deopt::Frame;
use sunda_device::{Call, Kernel};
use sunda_host::{GaveUp, Ran};
use sunda_ir::{BinaryOp, Kind, Output, eval};
use sunda_kernel::Launch;

/// A [`Launch`] and its arguments.
pub struct Block(Vec<u64>);

impl Block {
    /// The addresses and the arguments are left to the device.
    pub fn new(call: &Call, max_records: u32) -> Block {
        let mut block = Block(vec![0; Launch::ARGS / 8 + call.args.len()]);
        let launch = block.launch();
        launch.max_records = max_records;
        launch.random = fastrand::u64(..);
        launch.partials.fill(combination(call.kernel.tables.output).identity(Kind::I64).unwrap_or(0));
        if let Some(forced) = call.forced_exits {
            launch.seed = forced.seed as u32;
            launch.bad_luck = u32::MAX / forced.one_in;
        }
        block
    }

    pub fn launch(&mut self) -> &mut Launch {
        // SAFETY: the words are aligned and long enough, and any bits are a `Launch`.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }

    pub fn args(&mut self) -> &mut [u64] {
        &mut self.0[Launch::ARGS / 8..]
    }

    pub fn words(&mut self) -> &mut [u64] {
        &mut self.0
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        as_bytes(&mut self.0)
    }

    /// The frames still hold the device's references.
    pub fn outcome(&mut self, kernel: &Kernel, areas: Areas, buffer: &mut Vec<u64>) -> Ran {
        let (started, output) = (self.args()[0] as u32, kernel.tables.output);
        let launch = self.launch();
        let mut gave_up: Vec<GaveUp> = records(kernel, areas.records).take(launch.gave_up as usize).collect();
        gave_up.sort_unstable_by_key(|gave_up| gave_up.element);
        let total = launch.partials.into_iter().reduce(|x, y| eval::binary(combination(output), Kind::I64, x, y));
        let emitted = match output {
            Output::Ordered(kind) => pack(areas, kind.bits() as usize / 8, &mut gave_up, buffer),
            Output::Reduce(..) => launch.has_reduced,
            Output::Count | Output::Nothing => total.unwrap_or(0) as u32,
        };
        let emitters = stretches(areas.flags, 1).map(|stretch| stretch.start as u32..stretch.end as u32).collect();
        Ran { abandoned: None, declined: None, started, gave_up, emitted, reduced: total.unwrap_or(0), emitters }
    }
}

/// See [`Launch`]. There are as many flags as elements, if values are ordered.
#[derive(Clone, Copy)]
pub struct Areas<'a> {
    pub records: &'a [u8],
    pub values: &'a [u8],
    pub flags: &'a [u8],
}

/// The bytes of the values and of the flags.
pub fn ordered_sizes(kernel: &Kernel, count: u32) -> [usize; 2] {
    let Output::Ordered(kind) = kernel.tables.output else { return [0, 0] };
    [count as usize * kind.bits() as usize / 8, count as usize]
}

/// The bytes of scratch memory that a group of elements has.
pub fn group_size(kernel: &Kernel) -> usize {
    kernel.tables.scratch.bytes() * Launch::GROUP
}

/// Where the element's group has its scratch memory, in bytes.
pub fn group_of(kernel: &Kernel, element: u32) -> std::ops::Range<usize> {
    let start = element as usize / Launch::GROUP * group_size(kernel);
    start..start + group_size(kernel)
}

pub fn take_scratch(kernel: &Kernel, gave_up: &mut GaveUp, group: &[u64], mut handle: impl FnMut(u64) -> u64) {
    gave_up.scratch = kernel.tables.scratch.of_lane(
        kernel.tables.scratch,
        group,
        gave_up.element as usize % Launch::GROUP,
        Launch::GROUP,
    );
    gave_up.scratch[sunda_ir::Arena::References as usize].iter_mut().for_each(|word| *word = handle(*word));
}

pub fn record_size(kernel: &Kernel) -> usize {
    Launch::record_size(kernel.oop_map.shape())
}

pub(crate) fn records(kernel: &Kernel, bytes: &[u8]) -> impl Iterator<Item = GaveUp> {
    bytes.chunks_exact(record_size(kernel)).filter_map(|record| {
        let (element, frame) = record.split_first_chunk::<{ Launch::FRAME_IN_RECORD }>()?;
        Some(GaveUp {
            element: u32::from_le_bytes(*element),
            frame: Frame::from_bytes(frame.into()).ok()?,
            scratch: Default::default(),
            emitted_before: 0,
        })
    })
}

pub fn as_bytes(words: &mut [u64]) -> &mut [u8] {
    bytemuck::cast_slice_mut(words)
}

fn combination(output: Output) -> BinaryOp {
    if let Output::Reduce(op, _) = output { op } else { BinaryOp::Add }
}

/// The stretches of bytes that are not zero, as ranges. All such bytes must be `mark`.
pub(crate) fn stretches(bytes: &[u8], mark: u8) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + memchr::memchr(mark, &bytes[end..])?;
        end = memchr::memchr(0, &bytes[start..]).map_or(bytes.len(), |length| start + length);
        Some(start..end)
    })
}

/// Puts the values that were emitted side by side, and gives their number.
fn pack(Areas { values, flags, .. }: Areas, size: usize, gave_up: &mut [GaveUp], buffer: &mut Vec<u64>) -> u32 {
    buffer.resize(buffer.len().max(values.len().div_ceil(8)), 0);
    let (packed, mut waiting, mut count) = (as_bytes(buffer), gave_up.iter_mut().peekable(), 0);
    for stretch in stretches(flags, 1) {
        while let Some(earlier) = waiting.next_if(|gave_up| (gave_up.element as usize) < stretch.start) {
            earlier.emitted_before = count as u32;
        }
        packed[count * size..][..stretch.len() * size]
            .copy_from_slice(&values[stretch.start * size..stretch.end * size]);
        count += stretch.len();
    }
    waiting.for_each(|later| later.emitted_before = count as u32);
    count as u32
}
