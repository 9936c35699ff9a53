//! The compressed stream: UNSIGNED5 numbers, as HotSpot has written them since JDK 21.
//!
//! A number takes one to five bytes, none of them zero. Each byte stands for itself less one. Of those 255 digits
//! the 191 low ones end the number, and the 64 high ones say that more follows; the fifth byte always ends it. The
//! value is the sum of the digits, each weighted 64 times the one before.

use crate::Error;

const FINAL_DIGITS: u32 = 191;
const CONTINUING_DIGITS: u32 = 64;
const MAX_BYTES: u32 = 5;

#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
}

impl Writer {
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn unsigned(&mut self, mut value: u32) {
        for _ in 1..MAX_BYTES {
            let Some(rest) = value.checked_sub(FINAL_DIGITS) else { break };
            self.bytes.push((1 + FINAL_DIGITS + rest % CONTINUING_DIGITS) as u8);
            value = rest / CONTINUING_DIGITS;
        }
        self.bytes.push((1 + value) as u8);
    }

    /// Zig-zag: 0, -1, 1, -2 become 0, 1, 2, 3.
    pub fn signed(&mut self, value: i32) {
        self.unsigned((value << 1 ^ value >> 31) as u32);
    }

    /// The low half, then the high half.
    pub fn long(&mut self, value: i64) {
        self.signed(value as i32);
        self.signed((value >> 32) as i32);
    }

    /// Reversed, so that the trailing zeros of a round number lead.
    pub fn float(&mut self, value: f32) {
        self.unsigned(value.to_bits().reverse_bits());
    }

    /// The high half, then the low half, each reversed.
    pub fn double(&mut self, value: f64) {
        let reversed = value.to_bits().reverse_bits();
        self.unsigned(reversed as u32);
        self.unsigned((reversed >> 32) as u32);
    }
}

pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Reader<'a> {
        Reader { rest: bytes }
    }

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    pub fn unsigned(&mut self) -> Result<u32, Error> {
        let mut sum = 0;
        for position in 0..MAX_BYTES {
            let byte = self.rest.split_off_first().ok_or(Error::Cut)?;
            let digit = byte.checked_sub(1).ok_or(Error::Corrupt("a zero byte"))?;
            sum += u64::from(digit) * u64::from(CONTINUING_DIGITS).pow(position);
            if u32::from(digit) < FINAL_DIGITS {
                break;
            }
        }
        sum.try_into().map_err(|_| Error::Corrupt("a number of more than 32 bits"))
    }

    pub fn signed(&mut self) -> Result<i32, Error> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32))
    }

    pub fn long(&mut self) -> Result<i64, Error> {
        Ok(i64::from(self.signed()? as u32) | i64::from(self.signed()?) << 32)
    }

    pub fn float(&mut self) -> Result<f32, Error> {
        self.unsigned().map(|reversed| f32::from_bits(reversed.reverse_bits()))
    }

    pub fn double(&mut self) -> Result<f64, Error> {
        let reversed = u64::from(self.unsigned()?) | u64::from(self.unsigned()?) << 32;
        Ok(f64::from_bits(reversed.reverse_bits()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
        let mut writer = Writer::default();
        write(&mut writer);
        writer.into_bytes()
    }

    #[test]
    fn known_bytes() {
        assert_eq!(written(|w| w.unsigned(0)), [1]);
        assert_eq!(written(|w| w.unsigned(190)), [191]);
        assert_eq!(written(|w| w.unsigned(191)), [192, 1]);
        assert_eq!(written(|w| w.unsigned(12414)), [255, 191]);
        assert_eq!(written(|w| w.unsigned(12415)), [192, 192, 1]);
        assert_eq!(written(|w| w.unsigned(u32::MAX)), [192, 254, 253, 253, 253]);
        assert_eq!(written(|w| w.signed(-2)), [4]);
        assert_eq!(written(|w| w.long(-1)), [2, 2]);
        assert_eq!(written(|w| w.float(-2.0)), [4]);
        assert_eq!(written(|w| w.double(2.0)), [3, 1]);
    }

    #[test]
    fn every_kind_of_value_comes_back() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let bits = (random.i64(..) >> random.u32(..64) << random.u32(..64)) as u64;
            let bytes = written(|w| {
                w.unsigned(bits as u32);
                w.signed(bits as i32);
                w.long(bits as i64);
                w.float(f32::from_bits(bits as u32));
                w.double(f64::from_bits(bits));
            });
            assert!(!bytes.contains(&0));
            let mut reader = Reader::new(&bytes);
            assert_eq!(reader.unsigned(), Ok(bits as u32));
            assert_eq!(reader.signed(), Ok(bits as i32));
            assert_eq!(reader.long(), Ok(bits as i64));
            assert_eq!(reader.float().map(f32::to_bits), Ok(bits as u32));
            assert_eq!(reader.double().map(f64::to_bits), Ok(bits));
            assert_eq!(reader.remaining(), 0);
        }
    }

    #[test]
    fn bad_bytes_are_errors() {
        assert_eq!(Reader::new(&[]).unsigned(), Err(Error::Cut));
        assert_eq!(Reader::new(&[200, 200]).unsigned(), Err(Error::Cut));
        assert_eq!(Reader::new(&[5]).double(), Err(Error::Cut));
        assert_eq!(Reader::new(&[200, 0]).unsigned(), Err(Error::Corrupt("a zero byte")));
        assert_eq!(Reader::new(&[255; 5]).unsigned(), Err(Error::Corrupt("a number of more than 32 bits")));
    }
}
