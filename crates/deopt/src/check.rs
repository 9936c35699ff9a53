//! Holds a kernel's tables, decoded as the runtime decodes them, against what its code stores in a frame.
//!
//! The checkers of lane code and of item code find out what is stored at each pc offset. Here, for each:
//!
//! 1. The oop map marks a location if and only if the code stores a reference there.
//! 2. At a guard, every value that the debug information reads from the frame is stored there, and has that kind.
//! 3. At a guard, the oop map and the debug information name the same references.
//! 4. A guard has a record in the debug information, and a pause has none.

use crate::{DebugInfo, Error, FrameShape, Location, OopMap, Source, ValueKind};
use std::collections::{BTreeMap, BTreeSet};

/// The kind of value that the code stores in each location.
pub type Stored = BTreeMap<Location, ValueKind>;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error(transparent)]
    Tables(#[from] Error),
    #[error("at pc {0}, {1} holds a reference that the oop map does not mark")]
    Unmarked(i32, Location),
    #[error("at pc {0}, the oop map marks {1}, which holds no reference")]
    NoReference(i32, Location),
    #[error("at pc {0}, the debug information reads {1} as {2:?}, which the code does not store there")]
    NotStored(i32, Location, ValueKind),
    #[error("at pc {0}, the oop map marks {1}, and the debug information has no reference there")]
    NotInRecord(i32, Location),
    #[error("pc {0} is a pause, and has the record of a guard")]
    PauseWithRecord(i32),
    #[error("the tables have pc {0}, and the code does not")]
    NotInCode(i32),
}

pub struct TableChecker {
    oop_map: OopMap,
    debug_info: DebugInfo,
    unchecked: BTreeSet<i32>,
}

impl TableChecker {
    pub fn new(oop_map: &[i32], debug_info: &[u8]) -> Result<TableChecker, Mismatch> {
        let oop_map = OopMap::from_words(oop_map.to_vec())?;
        let debug_info = DebugInfo::from_bytes(debug_info.to_vec())?;
        let unchecked = oop_map.offsets().chain(debug_info.offsets()).collect();
        Ok(TableChecker { oop_map, debug_info, unchecked })
    }

    /// What the runtime takes a frame to look like.
    pub fn shape(&self) -> FrameShape {
        self.oop_map.shape()
    }

    pub fn check_pause(&mut self, pc: i32, stored: &Stored) -> Result<(), Mismatch> {
        self.check_row(pc, stored)?;
        match self.debug_info.at(pc) {
            Err(Error::UnknownPc(_)) => Ok(()),
            _ => Err(Mismatch::PauseWithRecord(pc)),
        }
    }

    pub fn check_guard(&mut self, pc: i32, stored: &Stored) -> Result<(), Mismatch> {
        let mut marked = self.check_row(pc, stored)?;
        for &source in self.debug_info.at(pc)?.sources() {
            let Source::Saved(kind, location) = source else { continue };
            if stored.get(&location) != Some(&kind) {
                return Err(Mismatch::NotStored(pc, location, kind));
            }
            marked.remove(&location);
        }
        marked.first().map_or(Ok(()), |&location| Err(Mismatch::NotInRecord(pc, location)))
    }

    /// Once all the code has been seen.
    pub fn finish(self) -> Result<(), Mismatch> {
        self.unchecked.first().map_or(Ok(()), |&pc| Err(Mismatch::NotInCode(pc)))
    }

    /// Gives the marked locations.
    fn check_row(&mut self, pc: i32, stored: &Stored) -> Result<BTreeSet<Location>, Mismatch> {
        self.unchecked.remove(&pc);
        let marked: BTreeSet<Location> = self.oop_map.references(pc)?.collect();
        for (&location, &kind) in stored {
            if kind == ValueKind::Reference && !marked.contains(&location) {
                return Err(Mismatch::Unmarked(pc, location));
            }
        }
        match marked.iter().find(|location| stored.get(location) != Some(&ValueKind::Reference)) {
            Some(&location) => Err(Mismatch::NoReference(pc, location)),
            None => Ok(marked),
        }
    }
}
