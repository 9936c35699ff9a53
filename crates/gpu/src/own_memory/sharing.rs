//! How the items of a grid share its elements.

use sunda_kernel::{Grid, Launch};

/// The most items of one element, and of a grid in which elements have more than one.
const MAX_WIDTH: u32 = 1024;
const MAX_ITEMS: u32 = 1 << 30;
/// A grid fills the device evenly if it has this many items for each thread.
const WAVES: u32 = 8;

/// See [`Launch`]. By default each item has one element.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Sharing {
    pub width_shift: u32,
    pub tile_shift: u32,
}

impl Sharing {
    /// An element gets several items if an inner loop may join the grid, and the elements alone would not fill the device.
    pub fn best(grid: &Grid, elements: u32, threads: u32) -> Sharing {
        let Grid { least_width: Some(least), has_tile, .. } = *grid else { return Sharing::default() };
        let narrow = Sharing { width_shift: 0, tile_shift: if has_tile { Launch::TILE_SHIFT } else { 0 } };
        let items = narrow.items(elements);
        let filling = (WAVES * threads).div_ceil(items).next_power_of_two().min(MAX_WIDTH);
        Sharing { width_shift: filling.max(least).min(MAX_ITEMS / items).max(1).ilog2(), ..narrow }
    }

    pub fn items(self, elements: u32) -> u32 {
        elements.div_ceil(1 << self.tile_shift) << self.width_shift
    }
}
