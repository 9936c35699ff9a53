//! Loads a piece of each lane's row, and transposes the pieces into columns.
//!
//! Pieces are put side by side as they are loaded, so that every shuffle stays within 128 bits.

use crate::emit::Emitter;
use crate::text::{I32, Scalar, Text, Val};
use sunda_kernel::Context;
use sunda_lanes::{Address, PIECE_BYTES, Piece, Var};

impl Emitter<'_> {
    pub fn read_rows(&mut self, results: &[Var], pieces: &[Piece], address: &Address, mask: Var) {
        let lanes = self.program.lanes;
        let bits = 8 * address.access.stamp.size_in_bytes();
        let pointers = self.pointer(address);
        let mask = self.vector(mask);
        // Lanes that are off read the context, which is larger than any distance between pieces.
        let spare = self.field(size_of::<Context>() / 2);
        let spare = self.text.spread(&spare, Some(lanes));
        let pointers = self.text.select(&mask, &pointers, &spare);
        let rows: Vec<Val> = (0..lanes)
            .map(|lane| self.text.give(Scalar::Ptr.one(), format_args!("extractelement {pointers}, i32 {lane}")))
            .collect();

        let width = 8 * PIECE_BYTES as usize / bits as usize;
        let mut results = results.iter();
        for piece in pieces {
            let side_by_side = |first: usize| {
                let load = |row: &Val| {
                    let pointer = self.text.offset(row, piece.start as usize);
                    self.text.load(Scalar::Int(bits).times(width as u32), &pointer)
                };
                let loaded = rows[first..].iter().step_by(width).map(load).collect();
                self.text.join(loaded)
            };
            let vectors = (0..width).map(side_by_side).collect();
            let columns = transpose(&mut self.text, vectors);
            for (&column, &result) in piece.columns.iter().zip(&mut results) {
                let value = self.text.cast("bitcast", &columns[column as usize], self.type_of(result).scalar);
                self.set(result, &value);
            }
        }
    }
}

/// Transposes each square of two or four vectors.
fn transpose(text: &mut Text, vectors: Vec<Val>) -> Vec<Val> {
    let width = vectors.len() as i64;
    let lanes = vectors[0].ty.lanes.unwrap_or(1);
    // Of each square's row, the low or the high half of `x` and `y` in turns, `run` values at a time.
    let mut mix = |x: &Val, y: &Val, run: i64| {
        [0, width / 2].map(|half| {
            let from = I32.times(lanes).each(|lane| {
                let square = lane - lane % width;
                let turn = lane % width / run;
                square + half + turn / 2 * run + lane % run + turn % 2 * i64::from(lanes)
            });
            text.give(x.ty, format_args!("shufflevector {x}, {y}, {from}"))
        })
    };
    let first = mix(&vectors[0], &vectors[1], 1);
    let [_, _, x, y] = &vectors[..] else { return first.into() };
    let second = mix(x, y, 1);
    [0, 1].map(|half| mix(&first[half], &second[half], 2)).concat()
}
