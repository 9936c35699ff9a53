//! Finds what the code stores in the frame at each pc offset, and holds that against the tables.
//!
//! A pause names its pc offset and its slots together. A guard does not: its lanes `give_up`, and a later `save_frame`,
//! which several guards may share, stores their values. So the checker follows those lanes along every path, through
//! the masks that they are added to, until they are saved.

use super::CheckError;
use super::contents::{Content, Contents};
use crate::text::InText;
use crate::{End, Label, Outcome, Pause, Program, Stmt, Var};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use sunda_deopt::{FrameShape, Location, Stored, TableChecker, ValueKind};
use sunda_ir::{BinaryOp, Kind, Op};
use sunda_kernel::value_kind;

/// A statement, by its block and its index there.
type Position = (Label, usize);

pub(super) fn check(
    program: &Program,
    contents: &Contents,
    element_slots: u16,
    tables: &mut TableChecker,
) -> Result<(), CheckError> {
    let frames = Frames { program, contents };
    let element_frame = FrameShape { slots: element_slots, ..program.frame };
    let mut search = Search { program, found: FxHashMap::default() };
    let mut saves = BTreeSet::new();
    let mut reached = BTreeSet::new();
    for (label, block) in &program.blocks {
        for (index, stmt) in block.stmts.iter().enumerate() {
            if let Some(pause) = stmt.pause() {
                tables.check_pause(pause.pc, &frames.at_pause(pause)?)?;
            }
            match *stmt {
                Stmt::GiveUp { pc, mask } => {
                    let lanes = Lanes { mask, flag: None };
                    for (label, index) in search.from((label, index + 1), lanes).ok_or(CheckError::NoFrame(pc))? {
                        let Stmt::SaveFrame { values, .. } = &program.blocks[label].stmts[index] else { continue };
                        tables.check_guard(pc, &frames.stored(pc, element_frame, values.iter().copied())?)?;
                        reached.insert((label, index));
                    }
                }
                Stmt::SaveFrame { .. } => _ = saves.insert((label, index)),
                // A guard that declines the range stores nothing.
                Stmt::Report(Outcome::Pc, pc) => {
                    tables.check_guard(program.vars[pc].constant.unwrap_or(0) as i32, &Stored::new())?
                }
                _ => {}
            }
        }
    }
    match saves.difference(&reached).next() {
        Some(&(label, index)) => {
            Err(CheckError::NoGuard(InText(program, &program.blocks[label].stmts[index]).to_string()))
        }
        None => Ok(()),
    }
}

struct Frames<'a> {
    program: &'a Program,
    contents: &'a Contents,
}

impl Frames<'_> {
    fn at_pause(&self, pause: &Pause) -> Result<Stored, CheckError> {
        let slots = |&(var, first): &(Var, u16)| {
            (0..self.program.slots_of(var)).map(move |lane| (Location::Stack(first.saturating_add(lane)), var))
        };
        self.stored(pause.pc, self.program.frame, pause.references.iter().flat_map(slots))
    }

    fn stored(
        &self,
        pc: i32,
        shape: FrameShape,
        values: impl Iterator<Item = (Location, Var)>,
    ) -> Result<Stored, CheckError> {
        let mut stored = Stored::new();
        for (location, var) in values {
            let kind = match (self.contents[var], self.program.vars[var].kind) {
                (Content::Reference, _) => ValueKind::Reference,
                (_, Kind::Ref) => ValueKind::Long,
                (_, kind) => value_kind(kind),
            };
            if !shape.has(location) || stored.insert(location, kind).is_some() {
                return Err(CheckError::Misplaced(pc, location));
            }
        }
        Ok(stored)
    }
}

/// What is known on a path on which some lanes have given up, and are not saved yet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lanes {
    /// A mask that has them all.
    mask: Var,
    /// A uniform variable that has been set to true since.
    flag: Option<Var>,
}

struct Search<'a> {
    program: &'a Program,
    /// From the start of a block. It is `None` while the search is on its way from there, so a cycle fails.
    found: FxHashMap<(Label, Lanes), Option<BTreeSet<Position>>>,
}

impl Search<'_> {
    /// Where the lanes are saved, unless some path loses them.
    fn from(&mut self, (label, start): Position, mut lanes: Lanes) -> Option<BTreeSet<Position>> {
        let block = &self.program.blocks[label];
        for (index, stmt) in block.stmts.iter().enumerate().skip(start) {
            lanes.flag.take_if(|flag| stmt.assigned().contains(flag));
            match *stmt {
                Stmt::SaveFrame { mask, .. } if mask == lanes.mask => return Some([(label, index)].into()),
                Stmt::Compute(union, Op::Binary(BinaryOp::Or), ref args) if args.contains(&lanes.mask) => {
                    lanes.mask = union
                }
                _ if stmt.assigned().contains(&lanes.mask) => return None,
                Stmt::Copy(flag, from) if lanes.flag.is_none() && self.is_true(from) => lanes.flag = Some(flag),
                _ => {}
            }
        }
        let successors = match &block.end {
            End::Return => return None,
            End::Branch { condition, targets, .. } if lanes.flag == Some(*condition) => &targets[..1],
            end => end.successors(),
        };
        let mut saves = BTreeSet::new();
        for &next in successors {
            if !self.found.contains_key(&(next, lanes)) {
                self.found.insert((next, lanes), None);
                let found = self.from((next, 0), lanes);
                self.found.insert((next, lanes), found);
            }
            saves.extend(self.found[&(next, lanes)].as_ref()?);
        }
        Some(saves)
    }

    fn is_true(&self, var: Var) -> bool {
        self.program.vars[var].kind == Kind::Bool && self.program.vars[var].constant == Some(1)
    }
}
