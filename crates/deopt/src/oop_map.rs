//! The oop map: for each pc offset of a kernel, the d registers and stack slots that hold references.

use crate::{Error, Frame, FrameShape, Location};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const HEADER_WORDS: usize = 2;

#[derive(Debug)]
pub struct OopMap {
    /// The counts, the length of a row, and then the rows in order of their pc offsets.
    words: Vec<i32>,
    /// The row found last. Lanes tend to give up at the same place, and loops to poll at the same place.
    last_row: AtomicUsize,
}

fn row_length(shape: FrameShape) -> usize {
    1 + (usize::from(shape.d) + usize::from(shape.slots)).div_ceil(32)
}

impl OopMap {
    /// `rows` come in order of their pc offsets.
    pub fn new<'a>(shape: FrameShape, rows: impl IntoIterator<Item = (i32, &'a [Location])>) -> Result<OopMap, Error> {
        let mut words = vec![shape.to_word(), row_length(shape) as i32];
        for (pc, references) in rows {
            let mut row = vec![0; row_length(shape)];
            row[0] = pc;
            for &location in references {
                let bit = match location {
                    Location::D(index) if shape.has(location) => usize::from(index),
                    Location::Stack(index) if shape.has(location) => usize::from(shape.d) + usize::from(index),
                    _ => return Err(Error::NoSuchLocation(location)),
                };
                row[1 + bit / 32] |= 1 << (bit % 32);
            }
            words.extend(row);
        }
        OopMap::from_words(words)
    }

    pub fn from_words(words: Vec<i32>) -> Result<OopMap, Error> {
        let [counts, length, rows @ ..] = words.as_slice() else { return Err(Error::Cut) };
        let shape = FrameShape::from_word(*counts);
        if *length as usize != row_length(shape) {
            return Err(Error::Corrupt("the length of a row does not fit the counts"));
        }
        if rows.len() % row_length(shape) != 0 {
            return Err(Error::Cut);
        }
        let rows = rows.chunks(row_length(shape));
        if !rows.clone().is_sorted_by(|a, b| a[0] < b[0]) {
            return Err(Error::Corrupt("the rows are out of order"));
        }
        if rows.flat_map(|row| locations(shape, row)).any(|location| location.is_none()) {
            return Err(Error::Corrupt("a bit lies beyond the frame"));
        }
        Ok(OopMap { words, last_row: AtomicUsize::new(0) })
    }

    pub fn words(&self) -> &[i32] {
        &self.words
    }

    pub fn shape(&self) -> FrameShape {
        FrameShape::from_word(self.words[0])
    }

    /// The pc offsets that have rows, in order.
    pub fn offsets(&self) -> impl Iterator<Item = i32> {
        self.words[HEADER_WORDS..].iter().step_by(self.words[1] as usize).copied()
    }

    /// The locations that hold references at `pc`.
    pub fn references(&self, pc: i32) -> Result<impl Iterator<Item = Location>, Error> {
        Ok(locations(self.shape(), self.find(pc)?).flatten())
    }

    /// Replaces each reference in a frame, in the order of [`OopMap::references`].
    pub fn update(&self, frame: &mut Frame, mut replace: impl FnMut(u64) -> u64) -> Result<(), Error> {
        self.references(frame.pc())?.try_for_each(|location| frame.write(location, replace(frame.read(location)?)))
    }

    fn find(&self, pc: i32) -> Result<&[i32], Error> {
        let rows = || self.words[HEADER_WORDS..].chunks(self.words[1] as usize);
        if let Some(row) = rows().nth(self.last_row.load(Relaxed)).filter(|row| row[0] == pc) {
            return Ok(row);
        }
        let (index, row) = rows().enumerate().find(|(_, row)| row[0] == pc).ok_or(Error::UnknownPc(pc))?;
        self.last_row.store(index, Relaxed);
        Ok(row)
    }
}

/// The location of each bit that is set in a row, or `None` for a bit beyond the frame.
fn locations(shape: FrameShape, row: &[i32]) -> impl Iterator<Item = Option<Location>> {
    let words = row[1..].iter().enumerate().filter(|(_, word)| **word != 0);
    let bits = words
        .flat_map(|(index, word)| (0..32).filter(move |bit| word >> bit & 1 != 0).map(move |bit| index * 32 + bit));
    bits.map(move |bit| match bit.checked_sub(shape.d.into()) {
        None => Some(Location::D(bit as u8)),
        Some(slot) => (slot < shape.slots.into()).then_some(Location::Stack(slot as u16)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Location::{D, S, Stack};

    const SHAPE: FrameShape = FrameShape { s: 3, d: 30, slots: 40 };

    fn sample() -> OopMap {
        OopMap::new(SHAPE, [(4, &[D(0), D(29), Stack(1), Stack(2), Stack(39)][..]), (9, &[])]).unwrap()
    }

    #[test]
    fn rows_span_several_words() {
        assert_eq!(sample().words(), [3 | 30 << 8 | 40 << 16, 4, 4, 0xA000_0001u32 as i32, 1, 1 << 5, 9, 0, 0, 0]);
        let map = OopMap::from_words(sample().words().to_vec()).unwrap();
        assert!(map.references(4).unwrap().eq([D(0), D(29), Stack(1), Stack(2), Stack(39)]));
    }

    #[test]
    fn the_last_row_is_remembered() {
        let map = sample();
        assert_eq!(map.references(9).unwrap().count(), 0);
        assert_eq!(map.last_row.load(Relaxed), 1);
        assert_eq!(map.references(5).err(), Some(Error::UnknownPc(5)));
        assert_eq!(map.references(4).unwrap().count(), 5);
        assert_eq!(map.last_row.load(Relaxed), 0);
    }

    #[test]
    fn only_references_are_updated() {
        let mut frame = Frame::new(4, SHAPE);
        sample().update(&mut frame, |address| address + 8).unwrap();
        let read = |location| frame.read::<u64>(location).unwrap();
        assert_eq!([D(0), D(1), Stack(39), Stack(38)].map(read), [8, 0, 8, 0]);
    }

    #[test]
    fn bad_maps_are_errors() {
        let changed = |index: usize, word| {
            let mut words = sample().words().to_vec();
            words[index] = word;
            OopMap::from_words(words).err()
        };
        assert_eq!(changed(1, 0), Some(Error::Corrupt("the length of a row does not fit the counts")));
        assert_eq!(changed(6, 4), Some(Error::Corrupt("the rows are out of order")));
        assert_eq!(changed(5, 1 << 6), Some(Error::Corrupt("a bit lies beyond the frame")));
        assert_eq!(OopMap::from_words(sample().words()[..9].to_vec()).err(), Some(Error::Cut));
        assert_eq!(OopMap::from_words(vec![0]).err(), Some(Error::Cut));
        assert_eq!(OopMap::new(SHAPE, [(0, &[S(0)][..])]).err(), Some(Error::NoSuchLocation(S(0))));
    }
}
