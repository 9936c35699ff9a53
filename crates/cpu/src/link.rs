//! The relocations that LLVM's position-independent code has, on x86-64 and on AArch64.

use object::elf;

/// `adrp` counts in these, whatever the size of the system's pages.
const PAGE: i64 = 4096;

/// The four bytes at `place`, once they refer to `target`. Both count from the start of a page.
pub(crate) fn relocate(kind: u32, word: u32, place: i64, target: i64) -> Option<u32> {
    let within_page = |size_shift: u32| word | ((target % PAGE) as u32 >> size_shift) << 10;
    Some(match kind {
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 | elf::R_AARCH64_PREL32 => (target - place) as u32,
        elf::R_AARCH64_ADR_PREL_PG_HI21 => {
            let pages = (target / PAGE - place / PAGE) as u32;
            word | (pages & 3) << 29 | (pages >> 2 & 0x7_FFFF) << 5
        }
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => within_page(0),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => within_page(1),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => within_page(2),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => within_page(3),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => within_page(4),
        _ => return None,
    })
}
