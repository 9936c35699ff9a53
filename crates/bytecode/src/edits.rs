//! Changes to a class file: new constants, and other bytes in some places. All else stays as it is, byte for byte.

use crate::bytes::put;
use crate::class_file::HEADER_SIZE;
use crate::{ClassFile, Error};
use std::collections::HashMap;
use std::ops::Range;

const UTF8: u8 = 1;
const CLASS: u8 = 7;
const METHOD: u8 = 10;
const NAME_AND_TYPE: u8 = 12;

pub(crate) struct Edits {
    pool_end: usize,
    /// The constant pool's count, and the bytes of its new entries.
    count: usize,
    constants: Vec<u8>,
    /// The index of each new entry, by its bytes.
    indexes: HashMap<Vec<u8>, u16>,
    replacements: Vec<(Range<usize>, Vec<u8>)>,
}

impl Edits {
    pub fn new(class: &ClassFile) -> Edits {
        let (constants, indexes, replacements) = Default::default();
        Edits { pool_end: class.pool_end, count: class.pool.count().into(), constants, indexes, replacements }
    }

    /// No two places may overlap.
    pub fn replace(&mut self, place: Range<usize>, bytes: Vec<u8>) {
        self.replacements.push((place, bytes));
    }

    pub fn apply(mut self, class_file: &[u8]) -> Result<Vec<u8>, Error> {
        let count = u16::try_from(self.count).map_err(|_| Error::TooLarge)?;
        self.replacements.push((HEADER_SIZE..HEADER_SIZE + 2, count.to_be_bytes().into()));
        self.replacements.push((self.pool_end..self.pool_end, self.constants));
        self.replacements.sort_by_key(|(place, _)| place.start);
        let mut patched = Vec::new();
        let mut copied = 0;
        for (place, bytes) in self.replacements {
            patched.extend(&class_file[copied..place.start]);
            patched.extend(bytes);
            copied = place.end;
        }
        patched.extend(&class_file[copied..]);
        Ok(patched)
    }

    /// Each of these gives the index of a constant.
    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.text(name);
        self.constant(CLASS, &[name], &[])
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let texts = [self.text(name), self.text(descriptor)];
        let parts = [self.class(class), self.constant(NAME_AND_TYPE, &texts, &[])];
        self.constant(METHOD, &parts, &[])
    }

    fn text(&mut self, text: &str) -> u16 {
        let bytes = cesu8::to_java_cesu8(text);
        self.constant(UTF8, &[bytes.len() as u16], &bytes)
    }

    fn constant(&mut self, tag: u8, numbers: &[u16], rest: &[u8]) -> u16 {
        let mut entry = vec![tag];
        put(&mut entry, numbers);
        entry.extend(rest);
        *self.indexes.entry(entry).or_insert_with_key(|entry| {
            self.constants.extend(entry);
            self.count += 1;
            (self.count - 1) as u16
        })
    }
}
