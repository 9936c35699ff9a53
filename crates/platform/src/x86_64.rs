//! Linux on x86-64.

use crate::Platform;

pub const X86_64: Platform = Platform {
    name: "x86_64",
    loader: "ld-linux-x86-64.so.2",
    model_lines: &["vendor_id", "cpu family", "model\t", "flags"],
    max_page_bytes: 4096,
    has_all_math_stubs: true,
    tested_offsets: |code| (0..code.len()).filter_map(|at| tested_offset(&code[at..])).collect(),
    references,
};

/// The displacement, if the code starts with `mov displacement(%register), %rax; test $1, %al`.
fn tested_offset(code: &[u8]) -> Option<i64> {
    let [0x48 | 0x49, 0x8b, operand, rest @ ..] = code else { return None };
    // Some base registers take one more byte.
    match (operand >> 3, rest.get(usize::from(operand & 7 == 4)..)?) {
        (0b01_000, &[near, 0xa8, 1, ..]) => Some((near as i8).into()),
        (0b10_000, &[a, b, c, d, 0xa8, 1, ..]) => Some(i32::from_le_bytes([a, b, c, d]).into()),
        _ => None,
    }
}

/// Where the `lea` and `cmpb` instructions point that are relative to themselves.
fn references(code: &[u8], address: u64) -> Vec<u64> {
    let target = |(instruction, end): (&[u8], u64)| {
        let displacement = match *instruction {
            [0x48 | 0x4c, 0x8d, operands, a, b, c, d] if operands & 0xc7 == 5 => [a, b, c, d],
            [0x80, 0x3d, a, b, c, d, 0] => [a, b, c, d],
            _ => return None,
        };
        Some(end.wrapping_add_signed(i32::from_le_bytes(displacement).into()))
    };
    code.windows(7).zip(address + 7..).filter_map(target).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_test_of_the_poll_word() {
        assert_eq!(tested_offset(&[0x48, 0x8b, 0x43, 0x28, 0xa8, 1]), Some(40));
        assert_eq!(tested_offset(&[0x49, 0x8b, 0x84, 0x24, 0x40, 3, 0, 0, 0xa8, 1]), Some(832));
        assert_eq!(tested_offset(&[0x48, 0x8b, 0x43, 0x28, 0xa8, 2]), None);
        assert_eq!(tested_offset(&[0x48, 0x8b, 0x84]), None);
    }

    #[test]
    fn finds_both_ways_to_reach_a_flag() {
        let code =
            [0x90, 0x48, 0x8d, 0x05, 16, 0, 0, 0, 0x80, 0x3d, 0xff, 0xff, 0xff, 0xff, 0, 0x48, 0x8d, 0x04, 1, 2, 3, 4];
        assert_eq!(references(&code, 1000), [1024, 1014]);
    }
}
