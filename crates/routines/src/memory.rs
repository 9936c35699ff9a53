//! The routine's code and constants, read a page at a time.

use crate::Read;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::io;

/// No page is smaller.
const PAGE: u64 = 4096;

pub(crate) struct Memory<'a> {
    read: Read<'a>,
    pages: FxHashMap<u64, Vec<u8>>,
}

impl<'a> Memory<'a> {
    pub fn new(read: Read<'a>) -> Memory<'a> {
        Memory { read, pages: FxHashMap::default() }
    }

    pub fn fill(&mut self, mut address: u64, mut bytes: &mut [u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let within = address % PAGE;
            let page = match self.pages.entry(address - within) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let mut page = vec![0; PAGE as usize];
                    (self.read)(*entry.key(), &mut page)?;
                    entry.insert(page)
                }
            };
            let (now, later) = bytes.split_at_mut(bytes.len().min((PAGE - within) as usize));
            now.copy_from_slice(&page[within as usize..][..now.len()]);
            address = address.wrapping_add(now.len() as u64);
            bytes = later;
        }
        Ok(())
    }

    pub fn word(&mut self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.fill(address, &mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }
}
