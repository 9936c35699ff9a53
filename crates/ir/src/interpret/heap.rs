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
        let (word, shift, unused) = self.locate(access, object, index)?;
        let at_top = self.words[word] >> shift << unused;
        let signed = matches!(access.stamp, Stamp::Int { lo, .. } if lo < 0);
        let bits = if signed { (at_top as i64 >> unused) as u64 } else { at_top >> unused };
        Some(if access.stamp == Stamp::NarrowRef {
            self.layout.decompress(bits)
        } else {
            access.stamp.kind().normalize(bits)
        })
    }

    pub fn write(&mut self, access: Access, object: u64, index: u64, value: u64) -> Option<()> {
        let (word, shift, unused) = self.locate(access, object, index)?;
        let mask = u64::MAX >> unused << shift;
        let value = if access.stamp == Stamp::NarrowRef { self.layout.compress(value) } else { value };
        self.words[word] = self.words[word] & !mask | value << shift & mask;
        Some(())
    }

    /// The word of an access, its first bit there, and the bits of a word that it does not use.
    fn locate(&self, access: Access, object: u64, index: u64) -> Option<(usize, u64, u64)> {
        let size = u64::from(access.stamp.size_in_bytes());
        let address = object.checked_add(access.offset.into())?.checked_add(index.checked_mul(size)?)?;
        let at = address.checked_sub(self.words.as_ptr() as u64).filter(|_| address < self.top && size > 0)?;
        Some((at as usize / 8, at % 8 * 8, 64 - size * 8))
    }
}
