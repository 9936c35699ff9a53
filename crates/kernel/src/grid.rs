//! The calling convention of a kernel on a GPU: it takes one pointer, to a [`Launch`].

use crate::Reach;
use serde::{Deserialize, Serialize};
use sunda_deopt::FrameShape;
use sunda_ir::{ClassWord, Layout, LoadCheck, NarrowRefs};

/// The most items of a launch on the heap in place. It cannot be taken back, so each must have room for a frame.
pub const IN_PLACE_ITEMS: u32 = 256;
/// So many neighbouring items load neighbouring values together.
pub const WARP: u32 = 32;

/// The arguments follow it, 8 bytes each. Addresses are the device's.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Launch {
    /// Counts, or reduced values as longs.
    pub partials: [u64; Launch::PARTIALS],

    /// The copy of the objects, if the device has memory of its own. See [`image_layout`].
    pub image: u64,
    /// For each grain of the image that may be stored to: a byte that says that it was, and the 32-bit number of the
    /// element that stored it, plus one.
    pub marks: u64,
    pub owners: u64,
    /// By element: its ordered value, and a byte that says that it has one.
    pub values: u64,
    pub flags: u64,
    /// Each is the 32-bit number of an element, and then its frame.
    pub records: u64,
    /// A word whose lowest bit asks items to give up.
    pub poll_word: u64,
    /// See [`sunda_ir::Scratch`]. Each [group](Launch::GROUP) of elements has its own.
    pub scratch: u64,
    pub max_records: u32,
    /// An element has two to the power of this many items.
    pub width_shift: u32,
    /// An item has two to the power of this many elements: zero, or [`Launch::TILE_SHIFT`] if the kernel has a tile.
    pub tile_shift: u32,
    /// A forced guard fails in an item whose random number is below `bad_luck`.
    pub seed: u32,
    pub bad_luck: u32,
    /// Whether the one item is a plain loop's [scout](Grid::is_loop).
    pub is_scout: u32,
    /// Where the first item's random numbers start.
    pub random: u64,
    /// A grid may run in several rounds. This is the number of the first item of this one.
    pub first_item: u32,

    /// How many items gave up. Those beyond `max_records` left no record.
    pub gave_up: u32,
    /// Whether two elements stored to one grain, and whether any emitted a value to reduce.
    pub conflict: u32,
    pub has_reduced: u32,
    /// How many iterations the scout has passed over.
    pub iterations: u64,
}

impl Launch {
    pub const GROUP: usize = 32;
    pub const TILE_SHIFT: u32 = 2;
    pub const PARTIALS: usize = 256;
    pub const ARGS: usize = size_of::<Launch>();
    pub const FRAME_IN_RECORD: usize = 4;

    pub fn record_size(shape: FrameShape) -> usize {
        Launch::FRAME_IN_RECORD + shape.size()
    }
}

/// What stands in front of an array's elements in an image.
#[repr(C)]
pub struct ArrayHeader {
    pub class_word: u64,
    pub length: u32,
    /// The index of the first element that the image has. See [`crate::Use::index`].
    pub first: u32,
    /// Whether one of its references is in another array of the image too, and whether it has one twice.
    pub shares_rows: u32,
    pub repeats_rows: u32,
}

/// How objects lie in an image. A reference is an offset in it. Fields keep their offsets, and class words their bits.
pub fn image_layout(heap: &Layout) -> Layout {
    Layout {
        narrow_refs: Some(NarrowRefs { base: 0, shift: 3 }),
        class_word: ClassWord { offset: 0, narrow: heap.class_word.narrow, shift: 0 },
        length_offset: std::mem::offset_of!(ArrayHeader, length) as u32,
        array_bases: [size_of::<ArrayHeader>() as u32; 4],
        load_check: LoadCheck::None,
    }
}

/// What the runtime must know about a GPU's kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grid {
    pub reach: Reach,
    /// Whether the elements are the iterations of a plain loop. A *scout* goes first: one item that runs what lies in front of the
    /// loop, counts its iterations, and goes on behind it to the guard that ends the kernel. No other item may give up.
    pub is_loop: bool,
    /// Whether two elements may update the same place.
    pub may_conflict: bool,
    /// If an inner loop joins the grid, the least number of items that an element should have. A launch in which
    /// elements have more than one is worthless once an item gives up.
    pub least_width: Option<u32>,
    /// Whether an item may have [several elements](Launch::tile_shift). Such a launch is worthless then too.
    pub has_tile: bool,
    /// A grain is the smallest value that the kernel stores: two to the power of this many bytes.
    pub grain_shift: u32,
    /// What each item needs for its stack slots, where the runtime provides them.
    pub private_bytes: u32,
}
