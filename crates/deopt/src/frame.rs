//! The frame that an element writes when it gives up.

use crate::Error;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

const HEADER_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// A 32-bit register.
    S(u8),
    /// A 64-bit register.
    D(u8),
    /// An 8-byte stack slot. A 32-bit value takes its low half.
    Stack(u16),
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Location::S(index) => write!(f, "$s{index}"),
            Location::D(index) => write!(f, "$d{index}"),
            Location::Stack(index) => write!(f, "$slot{index}"),
        }
    }
}

/// The size of the save area, which is the same for all frames of a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameShape {
    pub s: u8,
    pub d: u8,
    pub slots: u16,
}

impl FrameShape {
    /// Adds room for a value: a register of its size while there is one, and then a stack slot.
    pub fn allocate(&mut self, wide: bool) -> Result<Location, Error> {
        let (count, register): (_, fn(u8) -> Location) =
            if wide { (&mut self.d, Location::D) } else { (&mut self.s, Location::S) };
        if *count == u8::MAX {
            return self.allocate_slots(1).map(Location::Stack);
        }
        *count += 1;
        Ok(register(*count - 1))
    }

    /// Adds `count` stack slots in a row, and gives the first.
    pub fn allocate_slots(&mut self, count: u16) -> Result<u16, Error> {
        self.slots = self.slots.checked_add(count).ok_or(Error::TooManySlots)?;
        Ok(self.slots - count)
    }

    /// The least shape that has the locations of both.
    pub fn union(self, other: FrameShape) -> FrameShape {
        FrameShape { s: self.s.max(other.s), d: self.d.max(other.d), slots: self.slots.max(other.slots) }
    }

    /// The bytes of a frame, with its header.
    pub fn size(self) -> usize {
        self.offset(Location::Stack(self.slots))
    }

    /// Where a location starts in a frame.
    pub fn offset(self, location: Location) -> usize {
        let (s, wide) = match location {
            Location::S(index) => (index, 0),
            Location::D(index) => (self.s, usize::from(index)),
            Location::Stack(index) => (self.s, usize::from(self.d) + usize::from(index)),
        };
        HEADER_BYTES + 4 * usize::from(s) + 8 * wide
    }

    pub fn has(self, location: Location) -> bool {
        match location {
            Location::S(index) => index < self.s,
            Location::D(index) => index < self.d,
            Location::Stack(index) => index < self.slots,
        }
    }

    /// The counts as a frame's header and an oop map both hold them.
    pub fn to_word(self) -> i32 {
        i32::from(self.s) | i32::from(self.d) << 8 | i32::from(self.slots) << 16
    }

    pub(crate) fn from_word(word: i32) -> FrameShape {
        FrameShape { s: word as u8, d: (word >> 8) as u8, slots: (word >> 16) as u16 }
    }
}

/// A type that a frame can hold, in little-endian order. References are `u64`.
pub trait Word: Copy {
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
}

macro_rules! words {
    ($($ty:ty)*) => {$(
        impl Word for $ty {
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }

            fn write(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}
words!(i32 u32 f32 i64 u64 f64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    bytes: Vec<u8>,
}

impl Frame {
    /// A frame whose save area is zero.
    pub fn new(pc: i32, shape: FrameShape) -> Frame {
        let mut frame = Frame { bytes: vec![0; shape.size()] };
        frame.set_pc(pc);
        shape.to_word().write(&mut frame.bytes[4..HEADER_BYTES]);
        frame
    }

    /// Takes a frame that a device wrote.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Frame, Error> {
        let frame = Frame { bytes };
        match frame.bytes.len() {
            length if length < HEADER_BYTES || length < frame.shape().size() => Err(Error::Cut),
            length if length > frame.shape().size() => Err(Error::Corrupt("a frame is longer than its header says")),
            _ => Ok(frame),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// For machine code that writes the save area in place.
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.bytes.as_mut_ptr()
    }

    pub fn pc(&self) -> i32 {
        i32::read(&self.bytes)
    }

    pub fn set_pc(&mut self, pc: i32) {
        pc.write(&mut self.bytes[..4]);
    }

    pub fn shape(&self) -> FrameShape {
        FrameShape::from_word(i32::read(&self.bytes[4..]))
    }

    pub fn read<T: Word>(&self, location: Location) -> Result<T, Error> {
        Ok(T::read(&self.bytes[self.bytes_of::<T>(location)?]))
    }

    pub fn write<T: Word>(&mut self, location: Location, value: T) -> Result<(), Error> {
        let range = self.bytes_of::<T>(location)?;
        value.write(&mut self.bytes[range]);
        Ok(())
    }

    fn bytes_of<T: Word>(&self, location: Location) -> Result<Range<usize>, Error> {
        let fits =
            matches!((location, size_of::<T>()), (Location::S(_), 4) | (Location::D(_), 8) | (Location::Stack(_), _));
        let start = self.shape().offset(location);
        (fits && self.shape().has(location))
            .then(|| start..start + size_of::<T>())
            .ok_or(Error::NoSuchLocation(location))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: FrameShape = FrameShape { s: 1, d: 1, slots: 2 };

    #[test]
    fn known_bytes() {
        let mut frame = Frame::new(0x0102, SHAPE);
        frame.write(Location::S(0), -2i32).unwrap();
        frame.write(Location::D(0), 1.0f64).unwrap();
        frame.write(Location::Stack(1), 2.0f32).unwrap();
        let parts: [&[u8]; 5] = [
            &[2, 1, 0, 0, 1, 1, 2, 0],
            &[254, 255, 255, 255],
            &[0, 0, 0, 0, 0, 0, 240, 63],
            &[0; 8],
            &[0, 0, 0, 64, 0, 0, 0, 0],
        ];
        assert_eq!(frame.as_bytes(), parts.concat());
        let copy = Frame::from_bytes(parts.concat()).unwrap();
        assert_eq!((copy.pc(), copy.shape()), (0x0102, SHAPE));
        assert_eq!(copy.read(Location::S(0)), Ok(-2i32));
        assert_eq!(copy.read(Location::D(0)), Ok(1.0f64));
        assert_eq!(copy.read(Location::Stack(1)), Ok(2.0f32));
    }

    #[test]
    fn wrong_locations_and_lengths_are_errors() {
        let frame = Frame::new(0, SHAPE);
        assert_eq!(frame.read::<i64>(Location::S(0)), Err(Error::NoSuchLocation(Location::S(0))));
        assert_eq!(frame.read::<f32>(Location::D(0)), Err(Error::NoSuchLocation(Location::D(0))));
        assert_eq!(frame.read::<u64>(Location::Stack(2)), Err(Error::NoSuchLocation(Location::Stack(2))));
        for length in 0..SHAPE.size() {
            assert_eq!(Frame::from_bytes(frame.as_bytes()[..length].to_vec()), Err(Error::Cut));
        }
        assert!(matches!(Frame::from_bytes([frame.as_bytes(), &[0]].concat()), Err(Error::Corrupt(_))));
    }

    #[test]
    fn values_that_do_not_fit_the_registers_go_to_stack_slots() {
        let mut shape = FrameShape::default();
        let locations: Vec<_> = (0..257).map(|_| shape.allocate(true).unwrap()).collect();
        assert_eq!(locations[254..], [Location::D(254), Location::Stack(0), Location::Stack(1)]);
        assert_eq!(shape.allocate(false), Ok(Location::S(0)));
        assert_eq!(shape.allocate_slots(u16::MAX), Err(Error::TooManySlots));
    }
}
