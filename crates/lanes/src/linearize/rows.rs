//! Reads of neighbouring places in each lane's own object, such as `p[0]`, `p[1]` or the fields `x`, `y` and `z`. One
//! piece of each object, transposed, costs far less than a gather for each place.

use super::Linearizer;
use crate::shapes::Shape;
use crate::{PIECE_BYTES, Piece, Stmt};
use sunda_ir::{BinaryOp, Function, Kind, Op, Stamp, Value, alias};

/// No piece starts further from the first read, in bytes.
const MAX_DISTANCE: i64 = 448;
/// How many instructions are looked ahead.
const MAX_AHEAD: usize = 256;
const MAX_DEPTH: usize = 4;

/// What reads must share to be neighbours: their object, the terms of their index that are not constant, and their size.
type Row = (Value, Vec<Value>, i64);

impl Linearizer<'_> {
    /// Does the first instruction, if it is a read that has neighbours among the others. Gives all that it has done.
    pub(super) fn read_rows(&mut self, insts: &[Value]) -> Option<Vec<Value>> {
        let (func, first) = (self.graph.func, insts[0]);
        let (Op::Read(access), (row, origin)) = (func[first].op, place_of(func, first)?) else { return None };
        let (args, size) = (&func[first].args, row.2);
        let is_wide = |&arg: &Value| self.shapes.seen_from(self.block, arg) != Shape::Strided(0);
        (args.iter().any(is_wide) && !self.is_in_line(access, args).contains(&true)).then_some(())?;

        // A read may go first, unless it must stay behind a guard or a store.
        let (mut reads, mut stored) = (Vec::new(), Vec::new());
        for &inst in insts.iter().take(MAX_AHEAD) {
            match (func[inst].op, place_of(func, inst)) {
                (op, _) if op.guard().is_some() || op.synchronizes() => break,
                (op, _) if op.has_effect() => stored.push(op.alias()),
                (op, Some((other, offset))) if other == row && !stored.contains(&op.alias()) => {
                    reads.extend(((offset - origin).abs() <= MAX_DISTANCE).then_some((offset - origin, inst)));
                }
                _ => {}
            }
        }
        reads.sort_unstable();
        reads.dedup_by_key(|read| read.0);
        (reads.len() > 1 && reads.contains(&(0, first))).then_some(())?;

        // All between two places lies in their object, and so does a header in front of them.
        let (last_start, mut pieces) = (reads[reads.len() - 1].0 + size - PIECE_BYTES, Vec::<Piece>::new());
        for &(offset, _) in &reads {
            if pieces.last().is_none_or(|piece| offset >= piece.start + PIECE_BYTES) {
                pieces.push(Piece { start: offset.min(last_start), columns: Vec::new() });
            }
            let piece = pieces.last_mut()?;
            piece.columns.push(((offset - piece.start) / size) as u32);
        }
        let (address, mask) = (self.address(access, args), self.mask(self.block));
        let results = reads.iter().map(|read| self.var(read.1)).collect();
        self.code.push(Stmt::ReadRows { results, pieces, address, mask });
        Some(reads.into_iter().map(|read| read.1).collect())
    }
}

/// For a read of a whole int, long, float or double from the heap: its row, and its offset there in bytes.
fn place_of(func: &Function, inst: Value) -> Option<(Row, i64)> {
    let Op::Read(access) = func[inst].op else { return None };
    let is_number = func.kind(inst) != Kind::Ref && access.stamp == Stamp::any(func.kind(inst));
    let is_in_heap = access.alias != 0 && !(alias::SCRATCH..alias::FIRST_FIELD).contains(&access.alias);
    let (mut terms, size) = (Vec::new(), i64::from(access.stamp.size_in_bytes()));
    let steps = match func[inst].args.get(1) {
        Some(&index) if func.kind(index) == Kind::I32 => split(func, index, &mut terms, MAX_DEPTH),
        Some(_) => return None,
        None => 0,
    };
    terms.sort_unstable();
    let row = (func[inst].args[0], terms, size);
    (is_number && is_in_heap).then_some((row, i64::from(access.offset) + steps * size))
}

/// Collects the terms of a sum, and gives the total of those that are constant.
fn split(func: &Function, value: Value, terms: &mut Vec<Value>, depth: usize) -> i64 {
    match (func.as_int(value), func[value].op) {
        (Some(constant), _) => constant,
        (_, Op::Binary(BinaryOp::Add)) if depth > 0 => {
            func[value].args.iter().map(|&term| split(func, term, terms, depth - 1)).sum()
        }
        _ => {
            terms.push(value);
            0
        }
    }
}
