//! PTX's fundamental types. A register holds the bits of its value, and zeros above its own width.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// `b`, `u`, `s` or `f`. A predicate is one bit.
    pub class: char,
    pub bits: u32,
}

impl Type {
    pub fn named(name: &str) -> Option<Type> {
        let (class, bits) =
            if name == "pred" { ('b', 1) } else { (name.chars().next()?, name.get(1..)?.parse().ok()?) };
        let is_known = matches!((class, bits), ('b', 1) | ('b' | 'u' | 's', 8 | 16 | 32 | 64) | ('f', 32 | 64));
        is_known.then_some(Type { class, bits })
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// The number that the low bits stand for.
    pub fn int(self, word: u64) -> i128 {
        let unused = 64 - self.bits;
        if self.class == 's' { ((word << unused) as i64 >> unused).into() } else { (word & self.mask()).into() }
    }

    pub fn float(self, word: u64) -> f64 {
        if self.bits == 32 { f32::from_bits(word as u32).into() } else { f64::from_bits(word) }
    }

    /// Rounds to nearest. A single-precision NaN is always the same one, as on a GPU.
    pub fn of_float(self, value: f64) -> u64 {
        match self.bits {
            32 if value.is_nan() => 0x7FFF_FFFF,
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}
