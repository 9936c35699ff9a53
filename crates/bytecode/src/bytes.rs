//! A cursor over big-endian bytes.

use crate::Error;

pub(crate) struct Bytes<'a> {
    all: &'a [u8],
    pub position: usize,
}

impl<'a> Bytes<'a> {
    pub fn new(all: &'a [u8]) -> Bytes<'a> {
        Bytes { all, position: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.position == self.all.len()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        let taken = self.all.get(self.position..self.position + count).ok_or(Error::Cut)?;
        self.position += count;
        Ok(taken)
    }

    /// What has not been taken yet.
    pub fn rest(&self) -> &'a [u8] {
        &self.all[self.position..]
    }

    /// A count, and then so many rows.
    pub fn table<T>(&mut self, mut row: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        (0..self.u16()?).map(|_| row(self)).collect()
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.take(N)?.try_into().map_err(|_| Error::Cut)
    }

    pub fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Error> {
        self.array().map(u64::from_be_bytes)
    }
}

pub(crate) fn put(bytes: &mut Vec<u8>, numbers: &[u16]) {
    bytes.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
}

pub(crate) fn with_length(bytes: Vec<u8>) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes()[..], &bytes].concat()
}

pub(crate) fn instruction(opcode: u8, operand: u16) -> [u8; 3] {
    let [high, low] = operand.to_be_bytes();
    [opcode, high, low]
}
