//! Where loads and stores go, and which of them may touch the same memory.

use crate::{JavaType, Kind, Stamp};
use serde::{Deserialize, Serialize};

/// Accesses with different alias numbers never touch the same memory. Number 0 is never written, and arrays take
/// the next ones by their element types.
pub mod alias {
    /// The first of the [arenas](crate::Arena).
    pub const SCRATCH: u32 = 10;
    /// That of [`crate::Op::Init`].
    pub const FRESH: u32 = 13;
    pub const NATIVE: u32 = 14;
    /// That of [`crate::Place::Watched`].
    pub const WATCHED: u32 = 15;
    pub const FIRST_FIELD: u32 = 16;

    /// Whether no other element can see the memory.
    pub fn is_private(alias: u32) -> bool {
        (SCRATCH..=FRESH).contains(&alias)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// An instance field, or a static field in its class's mirror. `id` tells apart fields at the same offset.
    Field { id: u32, offset: u32, ty: JavaType },
    /// An element of an array; the index is an operand. Arrays of booleans count as arrays of bytes.
    Element(JavaType),
    /// A word of the element's own memory, in the arena for its type. The object is null.
    Scratch(JavaType),
    /// A value at any alignment. The index is a long: its offset in an array of bytes, or if it is native its
    /// address, in memory that the object keeps alive.
    Bytes { ty: JavaType, is_native: bool },
    /// An int field that another thread may change while the kernel pauses. It is loaded anew each time.
    Watched { offset: u32 },
}

impl Place {
    /// The id of the field that has this alias number, if a field has.
    pub fn field_of(alias: u32) -> Option<u32> {
        alias.checked_sub(alias::FIRST_FIELD)
    }

    pub fn alias(self) -> u32 {
        match self {
            Place::Element(ty) => 1 + ty as u32,
            Place::Field { id, .. } => alias::FIRST_FIELD + id,
            Place::Scratch(ty) => alias::SCRATCH + Arena::of(ty.kind()) as u32,
            Place::Watched { .. } => alias::WATCHED,
            Place::Bytes { is_native: true, .. } => alias::NATIVE,
            Place::Bytes { .. } => Place::Element(JavaType::Byte).alias(),
        }
    }

    pub fn ty(self) -> JavaType {
        match self {
            Place::Field { ty, .. } | Place::Element(ty) | Place::Scratch(ty) | Place::Bytes { ty, .. } => ty,
            Place::Watched { .. } => JavaType::Int,
        }
    }
}

/// A lowered access, at `object + offset + index * stamp.size_in_bytes()`. An index that is a long counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub offset: u32,
    /// The value as it lies in memory. Reading a compressed reference gives the full one.
    pub stamp: Stamp,
    pub alias: u32,
}

impl Access {
    pub fn arena(self) -> Option<Arena> {
        Arena::with_alias(self.alias)
    }
}

/// A part of scratch memory. Its words have one size, so that those of neighbouring lanes can lie side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Arena {
    Narrow,
    Wide,
    References,
}

impl Arena {
    pub const ALL: [Arena; 3] = [Arena::Narrow, Arena::Wide, Arena::References];

    pub fn of(kind: Kind) -> Arena {
        match kind {
            Kind::Ref => Arena::References,
            _ if kind.bits() == 64 => Arena::Wide,
            _ => Arena::Narrow,
        }
    }

    pub fn with_alias(alias: u32) -> Option<Arena> {
        Arena::ALL.get(alias.checked_sub(alias::SCRATCH)? as usize).copied()
    }

    pub fn word_size(self) -> usize {
        if self == Arena::Narrow { 4 } else { 8 }
    }
}

/// How many words of each arena an element has. For a group of lanes the arenas follow each other, and word `w` of
/// lane `l` is word `w * lanes + l` of its arena.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scratch(pub [u32; 3]);

impl Scratch {
    /// For one lane: the bytes in front of an arena, and those of all.
    pub fn start(self, arena: Arena) -> usize {
        Arena::ALL[..arena as usize].iter().map(|&before| self.size(before)).sum()
    }

    pub fn bytes(self) -> usize {
        Arena::ALL.iter().map(|&arena| self.size(arena)).sum()
    }

    /// Where [the lanes' own words](crate::Op::LaneScratch) start, behind those of one element. It is a cache line's start.
    pub fn start_of_lanes(self) -> usize {
        self.bytes().next_multiple_of(64)
    }

    fn size(self, arena: Arena) -> usize {
        (self.0[arena as usize] as usize * arena.word_size()).next_multiple_of(8)
    }

    /// So many of a lane's first words, by arena. A narrow one has junk in its high half.
    pub fn of_lane(self, wanted: Scratch, group: &[u64], lane: usize, lanes: usize) -> [Vec<u64>; 3] {
        Arena::ALL.map(|arena| {
            let word = |index| {
                let byte = self.start(arena) * lanes + (index * lanes + lane) * arena.word_size();
                group[byte / 8] >> (byte % 8 * 8)
            };
            (0..wanted.0[arena as usize] as usize).map(word).collect()
        })
    }
}
