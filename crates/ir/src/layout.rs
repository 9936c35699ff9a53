//! How one VM lays out its objects.

use crate::{Access, JavaType, Kind, Place, Stamp};
use serde::{Deserialize, Serialize};

/// A compressed reference `n` stands for `base + (n << shift)`, and 0 for null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NarrowRefs {
    pub base: u64,
    pub shift: u8,
}

/// Where an object's header names its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassWord {
    pub offset: u32,
    pub narrow: bool,
    /// The bits below the class pointer, where it shares its word with the rest of a compact header.
    pub shift: u8,
}

/// What a concurrent collector demands of each reference that is loaded from the heap. A reference that fails the
/// check is loaded again by the VM. The masks and tables change between safepoints, so kernels get them at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoadCheck {
    None,
    /// No bit of a mask may be set, and the address is the value shifted right.
    Colors,
    /// The object's region may not be in one of two states.
    Regions {
        size_shift: u8,
        state_offset: u32,
        moving: [u32; 2],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub narrow_refs: Option<NarrowRefs>,
    pub class_word: ClassWord,
    pub length_offset: u32,
    /// Where the first element lies, for elements of 1, 2, 4 and 8 bytes.
    pub array_bases: [u32; 4],
    pub load_check: LoadCheck,
}

impl Layout {
    pub fn access(&self, place: Place) -> Access {
        let compressed =
            place.ty() == JavaType::Object && self.narrow_refs.is_some() && !matches!(place, Place::Scratch(_));
        let stamp = if compressed { Stamp::NarrowRef } else { place.ty().memory_stamp() };
        let offset = match place {
            Place::Field { offset, .. } | Place::Watched { offset } => offset,
            Place::Element(_) => self.array_bases[stamp.size_in_bytes().ilog2() as usize],
            Place::Scratch(_) | Place::Bytes { .. } => 0,
        };
        Access { offset, stamp, alias: place.alias() }
    }

    pub fn length(&self) -> Access {
        Access { offset: self.length_offset, stamp: Stamp::ranged(Kind::I32, 0, i32::MAX.into()), alias: 0 }
    }

    /// The word that holds the class pointer, before [`ClassWord::shift`].
    pub fn class(&self) -> Access {
        Access {
            offset: self.class_word.offset,
            stamp: Stamp::ClassPointer { narrow: self.class_word.narrow },
            alias: 0,
        }
    }

    #[inline]
    pub fn compress(&self, reference: u64) -> u64 {
        self.narrow_refs.filter(|_| reference != 0).map_or(reference, |refs| (reference - refs.base) >> refs.shift)
    }

    pub fn decompress(&self, stored: u64) -> u64 {
        match self.narrow_refs {
            Some(NarrowRefs { base, shift }) if stored != 0 => base + (u64::from(stored as u32) << shift),
            _ => stored,
        }
    }
}
