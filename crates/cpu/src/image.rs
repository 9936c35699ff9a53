//! Puts the code and the constants of an object file in executable memory.

use crate::Error;
use crate::link::relocate;
use memmap2::{Mmap, MmapMut};
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, SymbolIndex};
use std::collections::HashMap;
use sunda_kernel::ENTRY_SYMBOL;

pub struct Image {
    memory: Mmap,
    entry: usize,
}

impl Image {
    pub fn load(bytes: &[u8]) -> Result<Image, Error> {
        let file = File::parse(bytes)?;
        let sections = || {
            file.sections().filter(|section| matches!(section.kind(), SectionKind::Text | SectionKind::ReadOnlyData))
        };
        let (mut contents, mut starts) = (Vec::new(), HashMap::new());
        for section in sections() {
            contents.resize(contents.len().next_multiple_of(section.align().max(1) as usize), 0);
            starts.insert(section.index(), contents.len());
            contents.extend_from_slice(section.data()?);
        }
        let position = |index: SymbolIndex| -> Result<usize, Error> {
            let symbol = file.symbol_by_index(index)?;
            match symbol.section_index().and_then(|section| starts.get(&section)) {
                Some(start) => Ok(start + symbol.address() as usize),
                None => Err(Error::Link(symbol.name()?.into())),
            }
        };
        for section in sections() {
            for (offset, relocation) in section.relocations() {
                let unknown = || Error::Link(format!("the relocation {:?}", relocation.flags()));
                let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(target)) =
                    (relocation.flags(), relocation.target())
                else {
                    return Err(unknown());
                };
                let (place, target) =
                    (starts[&section.index()] + offset as usize, position(target)? as i64 + relocation.addend());
                let bytes = contents[place..].first_chunk_mut().ok_or_else(unknown)?;
                *bytes = relocate(r_type, u32::from_le_bytes(*bytes), place as i64, target)
                    .ok_or_else(unknown)?
                    .to_le_bytes();
            }
        }
        let entry = position(file.symbol_by_name(ENTRY_SYMBOL).ok_or(Error::Link(ENTRY_SYMBOL.into()))?.index())?;
        let mut memory = MmapMut::map_anon(contents.len())?;
        memory.copy_from_slice(&contents);
        let memory = memory.make_exec()?;
        sunda_platform::flush_instructions(&memory);
        Ok(Image { memory, entry })
    }

    /// The code, and its constants.
    pub fn bytes(&self) -> &[u8] {
        &self.memory
    }

    pub fn entry(&self) -> *const u8 {
        &self.memory[self.entry]
    }
}
