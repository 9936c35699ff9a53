//! A stand-in for a Java heap: real memory, laid out as a [`Layout`] says, so that machine code can run on it too.

use crate::{Access, ClassWord, JavaType, Layout, LoadCheck, NarrowRefs, Place, Stamp};

/// The header and pointer modes of HotSpot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
pub enum Mode {
    Compressed,
    WideRefs,
    WideRefsAndClasses,
    CompactHeaders,
}

pub struct Heap {
    layout: Layout,
    /// Its length never changes, so addresses stay valid.
    words: Vec<u64>,
    top: u64,
}

impl Heap {
    pub fn new(mode: Mode, bytes: usize) -> Heap {
        let words = vec![0; bytes / 8];
        let base = words.as_ptr() as u64;
        let (class_word, length_offset, array_bases) = match mode {
            Mode::Compressed | Mode::WideRefs => (ClassWord { offset: 8, narrow: true, shift: 0 }, 12, [16; 4]),
            Mode::WideRefsAndClasses => (ClassWord { offset: 8, narrow: false, shift: 0 }, 16, [20, 20, 20, 24]),
            Mode::CompactHeaders => (ClassWord { offset: 4, narrow: true, shift: 10 }, 8, [12, 12, 12, 16]),
        };
        let narrow_refs =
            matches!(mode, Mode::Compressed | Mode::CompactHeaders).then_some(NarrowRefs { base, shift: 3 });
        let layout = Layout { narrow_refs, class_word, length_offset, array_bases, load_check: LoadCheck::None };
        Heap { layout, words, top: base + 8 }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Makes an object of `bytes` in all. Panics if the heap is full.
    pub fn new_object(&mut self, class: u64, bytes: u32) -> u64 {
        let object = self.top;
        self.top += u64::from(bytes.next_multiple_of(8));
        assert!(self.top <= self.words.as_ptr_range().end as u64, "the heap is full");
        self.write(self.layout.class(), object, 0, class << self.layout.class_word.shift);
        object
    }

    pub fn new_array(&mut self, class: u64, ty: JavaType, values: &[u64]) -> u64 {
        let access = self.layout.access(Place::Element(ty));
        let array = self.new_object(class, access.offset + values.len() as u32 * access.stamp.size_in_bytes());
        self.write(self.layout.length(), array, 0, values.len() as u64);
        for (index, &value) in values.iter().enumerate() {
            self.store(Place::Element(ty), array, index as u64, value);
        }
        array
    }

    pub fn elements(&self, ty: JavaType, array: u64) -> Vec<u64> {
        let length = self.read(self.layout.length(), array, 0).unwrap_or(0);
        (0..length).filter_map(|index| self.load(Place::Element(ty), array, index)).collect()
    }

    /// Accesses give `None` outside the objects that have been made.
    pub fn load(&self, place: Place, object: u64, index: u64) -> Option<u64> {
        self.read(self.layout.access(place), object, index)
    }

    pub fn store(&mut self, place: Place, object: u64, index: u64, value: u64) -> Option<()> {
        self.write(self.layout.access(place), object, index, value)
    }

    pub fn read(&self, access: Access, object: u64, index: u64) -> Option<u64> {
        self.read_at(access.stamp, element_address(access, object, index)?)
    }

    pub fn write(&mut self, access: Access, object: u64, index: u64, value: u64) -> Option<()> {
        self.write_at(access.stamp, element_address(access, object, index)?, value)
    }

    /// At any alignment.
    pub fn read_at(&self, stamp: Stamp, address: u64) -> Option<u64> {
        let (word, shift, unused) = self.locate(stamp, address)?;
        let at_top = ((self.two_words(word) >> shift) as u64) << unused;
        let signed = matches!(stamp, Stamp::Int { lo, .. } if lo < 0);
        let bits = if signed { (at_top as i64 >> unused) as u64 } else { at_top >> unused };
        Some(if stamp == Stamp::NarrowRef { self.layout.decompress(bits) } else { stamp.kind().normalize(bits) })
    }

    pub fn write_at(&mut self, stamp: Stamp, address: u64, value: u64) -> Option<()> {
        let (word, shift, unused) = self.locate(stamp, address)?;
        let mask = u128::from(u64::MAX >> unused) << shift;
        let value = if stamp == Stamp::NarrowRef { self.layout.compress(value) } else { value };
        let both = self.two_words(word) & !mask | u128::from(value) << shift & mask;
        self.words[word] = both as u64;
        if mask >> 64 != 0 {
            self.words[word + 1] = (both >> 64) as u64;
        }
        Some(())
    }

    fn two_words(&self, first: usize) -> u128 {
        u128::from(self.words[first]) | u128::from(self.words.get(first + 1).copied().unwrap_or(0)) << 64
    }

    /// The word in which an access starts, its first bit there, and by how many bits it is narrower than a word.
    fn locate(&self, stamp: Stamp, address: u64) -> Option<(usize, u64, u64)> {
        let size = u64::from(stamp.size_in_bytes());
        if size == 0 || address.checked_add(size)? > self.top {
            return None;
        }
        let at = address.checked_sub(self.words.as_ptr() as u64)?;
        Some((at as usize / 8, at % 8 * 8, 64 - size * 8))
    }
}

pub(super) fn element_address(access: Access, object: u64, index: u64) -> Option<u64> {
    object.checked_add(access.offset.into())?.checked_add(index.checked_mul(access.stamp.size_in_bytes().into())?)
}
