//! Linux on AArch64.

use crate::Platform;

pub const AARCH64: Platform = Platform {
    name: "aarch64",
    loader: "ld-linux-aarch64.so.1",
    model_lines: &["CPU implementer", "CPU part", "Features"],
    max_page_bytes: 64 << 10,
    has_all_math_stubs: false,
    tested_offsets,
    references,
};

/// A compiler may put so many other instructions between two that belong together.
const MAX_GAP: usize = 8;
/// `adrp` counts in these, whatever the size of the system's pages.
const ADRP_BYTES: u64 = 4096;

/// One instruction. Its fields lie at the same bits in all that matter here.
#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn all(code: &[u8]) -> Vec<Word> {
        code.as_chunks().0.iter().map(|&bytes| Word(u32::from_le_bytes(bytes))).collect()
    }

    /// The register that it writes or tests.
    fn first(self) -> u32 {
        self.0 & 31
    }

    fn base(self) -> u32 {
        self.0 >> 5 & 31
    }

    fn immediate(self) -> i64 {
        (self.0 >> 10 & 0xFFF).into()
    }

    /// For `add` and `sub` of a constant, on 64 bits.
    fn addend(self) -> Option<i64> {
        match self.0 & 0xFFC0_0000 {
            0x9100_0000 => Some(self.immediate()),
            0xD100_0000 => Some(-self.immediate()),
            _ => None,
        }
    }

    /// `ldar` or `ldapr`, of 64 bits.
    fn is_acquiring_load(self) -> bool {
        matches!(self.0 & 0xFFFF_FC00, 0xC8DF_FC00 | 0xF8BF_C000)
    }

    /// `tbz` or `tbnz`.
    fn tests_lowest_bit(self) -> bool {
        self.0 & 0xFEF8_0000 == 0x3600_0000
    }

    /// For `ldrb` at a constant offset.
    fn byte_offset(self) -> Option<i64> {
        (self.0 & 0xFFC0_0000 == 0x3940_0000).then(|| self.immediate())
    }

    /// For `adrp`.
    fn pages(self) -> Option<i64> {
        let count = (self.0 >> 5 & 0x7_FFFF) << 2 | self.0 >> 29 & 3;
        (self.0 & 0x9F00_0000 == 0x9000_0000).then(|| ((count << 11) as i32 >> 11).into())
    }
}

fn following(words: &[Word], index: usize) -> impl Iterator<Item = Word> {
    words[index + 1..].iter().copied().take(MAX_GAP)
}

/// As in `add x1, x19, #832; ldar x2, [x1]; tbnz w2, #0`.
fn tested_offsets(code: &[u8]) -> Vec<i64> {
    let words = Word::all(code);
    let offset = |(index, load): (usize, &Word)| {
        let is_tested = following(&words, index).any(|test| test.tests_lowest_bit() && test.first() == load.first());
        let address = words[..index].iter().rfind(|add| add.addend().is_some() && add.first() == load.base())?;
        address.addend().filter(|_| load.is_acquiring_load() && is_tested)
    };
    words.iter().enumerate().filter_map(offset).collect()
}

/// Where an `adrp` and the `add` or `ldrb` behind it point.
fn references(code: &[u8], address: u64) -> Vec<u64> {
    let words = Word::all(code);
    let mut found = Vec::new();
    for (index, adrp) in words.iter().enumerate() {
        let Some(pages) = adrp.pages() else { continue };
        let page = ((address + 4 * index as u64) / ADRP_BYTES).wrapping_add_signed(pages) * ADRP_BYTES;
        let users = following(&words, index).filter(|user| user.base() == adrp.first());
        found.extend(
            users.filter_map(|user| user.addend().or(user.byte_offset())).map(|low| page.wrapping_add_signed(low)),
        );
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn finds_the_test_of_the_poll_word() {
        let [add_832, sub_8, ldar, test_bit_0, test_bit_1] =
            [0x910D_0261, 0xD100_2261, 0xC8DF_FC22, 0x3700_0042, 0x3708_0042];
        assert_eq!(tested_offsets(&code(&[add_832, ldar, test_bit_0, sub_8, ldar, test_bit_0])), [832, -8]);
        assert_eq!(tested_offsets(&code(&[add_832, ldar, test_bit_1])), []);
    }

    #[test]
    fn finds_both_ways_to_reach_a_flag() {
        let [next_page, last_page, add_16, ldrb_5] = [0xB000_0000, 0xF0FF_FFE3, 0x9100_4000, 0x3940_1461];
        assert_eq!(references(&code(&[next_page, last_page, add_16, ldrb_5]), 0x5010), [0x6010, 0x4005]);
    }
}
