//! Reads of neighbouring places in each lane's own object, such as `p[0]`, `p[1]` or the fields `x`, `y` and `z`. One
//! piece of each object, transposed, costs far less than a gather for each place.
//!
//! Two indexes whose [forms](Affine) differ by a constant differ by that as whole numbers too, since both are in
//! bounds. That does not hold for a memory segment, which may have more than 2³² bytes.

use super::Linearizer;
use crate::shapes::UNIFORM;
use crate::{PIECE_BYTES, Piece, Stmt};
use sunda_analysis::{Affine, MemoryAccess};
use sunda_ir::{Function, Kind, Op, Stamp, Value, alias};

/// No piece starts further from the first read, in bytes.
const MAX_DISTANCE: i64 = 448;
/// How many instructions are looked ahead.
const MAX_AHEAD: usize = 256;

/// What reads must share to be neighbours.
#[derive(PartialEq)]
struct Row {
    object: Value,
    /// Without its plain number.
    index: Option<Affine>,
    /// Of each value, in bytes.
    size: i64,
}

impl Linearizer<'_> {
    /// Does the first instruction, if it is a read that has neighbours among the others. Gives all that it has done.
    pub(super) fn read_rows(&mut self, insts: &[Value]) -> Option<Vec<Value>> {
        let func = self.graph.func;
        let first = insts[0];
        let Op::Read(access) = func[first].op else { return None };
        let args = &func[first].args;
        let is_uniform = args.iter().all(|&arg| self.shapes.seen_from(self.block, arg) == UNIFORM);
        if is_uniform || self.is_consecutive(access, args) || self.is_likely_consecutive(args) {
            return None;
        }
        let reads = neighbours(func, insts)?;
        let size = i64::from(access.stamp.size_in_bytes());

        // All between two places lies in their object, and so does a header in front of them.
        let last_start = reads[reads.len() - 1].0 + size - PIECE_BYTES;
        let mut pieces: Vec<Piece> = Vec::new();
        for &(offset, _) in &reads {
            if pieces.last().is_none_or(|piece| offset >= piece.start + PIECE_BYTES) {
                pieces.push(Piece { start: offset.min(last_start), columns: Vec::new() });
            }
            let piece = pieces.last_mut()?;
            piece.columns.push(((offset - piece.start) / size) as u32);
        }
        let address = self.address(access, args);
        let mask = self.mask(self.block);
        let results = reads.iter().map(|read| self.var(read.1)).collect();
        self.code.push(Stmt::ReadRows { results, pieces, address, mask });
        Some(reads.into_iter().map(|read| read.1).collect())
    }
}

/// The first instruction and the later reads of its row, if there are any, by their distances from it in bytes. A read
/// may go first, unless it must stay behind a guard or a store.
fn neighbours(func: &Function, insts: &[Value]) -> Option<Vec<(i64, Value)>> {
    let (row, origin) = place_of(func, insts[0])?;
    let mut reads = vec![(0, insts[0])];
    let mut stored = Vec::new();
    for &inst in insts.iter().take(MAX_AHEAD).skip(1) {
        let op = func[inst].op;
        if op.guard().is_some() || op.synchronizes() {
            break;
        } else if op.has_effect() {
            stored.push(op.alias());
        } else if func.address(inst).first() == Some(&row.object)
            && !stored.contains(&op.alias())
            && let Some((other, offset)) = place_of(func, inst)
            && other == row
            && (offset - origin).abs() <= MAX_DISTANCE
        {
            reads.push((offset - origin, inst));
        }
    }
    reads.sort_by_key(|read| read.0);
    reads.dedup_by_key(|read| read.0);
    // A buffer's places may lie at any distance, and nothing need lie in front of them.
    let counts_bytes = MemoryAccess::of(func, insts[0])?.width > 1;
    let fits = || {
        let span = reads[reads.len() - 1].0 + row.size - reads[0].0;
        span >= PIECE_BYTES && reads.iter().all(|read| read.0 % row.size == 0) && !func.watches_arenas()
    };
    (reads.len() > 1 && (!counts_bytes || fits())).then_some(reads)
}

/// For a read of a whole int, long, float or double from the heap or a buffer: its row, and its offset there in bytes.
fn place_of(func: &Function, inst: Value) -> Option<(Row, i64)> {
    let Op::Read(access) = func[inst].op else { return None };
    let MemoryAccess { base, index, width, .. } = MemoryAccess::of(func, inst)?;
    let is_number = func.kind(inst) != Kind::Ref && access.stamp == Stamp::any(func.kind(inst));
    let is_in_heap = access.alias != 0 && !(alias::SCRATCH..alias::FIRST_FIELD).contains(&access.alias);
    if !is_number || !(is_in_heap || access.alias == alias::NATIVE) {
        return None;
    }
    let size = i64::from(access.stamp.size_in_bytes());
    let (index, steps) = index.map(|index| Affine::of(func, index, |_| false).split_number()).unzip();
    Some((Row { object: base, index, size }, i64::from(access.offset) + steps.unwrap_or(0) * (size / i64::from(width))))
}
