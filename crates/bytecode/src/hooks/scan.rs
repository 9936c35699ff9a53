//! A first look at each class that a program loads. It decodes nothing, and takes a few microseconds.

use crate::bytes::Bytes;
use crate::class_file::HEADER_SIZE;
use crate::{Error, opcode};

/// For each opcode, the bytes of its instruction. Zero stands for a switch, for `wide`, and for none.
const LENGTHS: [u8; 256] = {
    let mut lengths = [0; 256];
    let mut opcode = 0;
    while opcode <= 201 {
        lengths[opcode] = match opcode {
            16 | 18 | 21..=25 | 54..=58 | 169 | 188 => 2,
            17 | 19 | 20 | 132 | 153..=168 | 178..=184 | 187 | 189 | 192 | 193 | 198 | 199 => 3,
            197 => 4,
            185 | 186 | 200 | 201 => 5,
            170 | 171 | 196 => 0,
            _ => 1,
        };
        opcode += 1;
    }
    lengths
};

/// Arithmetic and comparisons on floats and doubles.
pub(super) fn is_floating(opcode: u8) -> bool {
    matches!(opcode, 96..=119 if opcode % 4 >= 2) || matches!(opcode, 149..=152)
}

/// Those, a product, quotient, remainder, shift or `xor` of integers, and an access to an array of ints, longs, floats or
/// doubles.
pub(super) fn is_numeric(opcode: u8) -> bool {
    is_floating(opcode) || matches!(opcode, 104..=115 | 120..=125 | 130 | 131 | 46..=49 | 79..=82)
}

/// The names of the JDK's methods that start a parallel stream.
pub(super) const PARALLEL: [&str; 3] = ["parallel", "parallelStream", "parallelSetAll"];

#[derive(Default)]
struct Findings {
    may_start_streams: bool,
    has_numeric_loop: bool,
    has_loop_with_call: bool,
    has_floats: bool,
}

pub(super) fn may_have_numeric_loop(class_file: &[u8]) -> Result<bool, Error> {
    let mut bytes = Bytes::new(class_file);
    bytes.take(HEADER_SIZE)?;
    let mut findings = Findings::default();
    let Some(code_name) = skip_constants(&mut bytes, &mut findings)? else { return Ok(false) };
    // The flags, the class and its parent, and then the interfaces.
    bytes.take(6)?;
    let interfaces = bytes.u16()?;
    bytes.take(2 * usize::from(interfaces))?;
    for _fields_then_methods in 0..2 {
        for _ in 0..bytes.u16()? {
            bytes.take(6)?;
            for _ in 0..bytes.u16()? {
                let name = bytes.u16()?;
                let length = bytes.u32()?;
                let mut content = Bytes::new(bytes.take(length as usize)?);
                if name == code_name {
                    content.take(4)?;
                    let length = content.u32()?;
                    findings.add(content.take(length as usize)?)?;
                }
            }
        }
    }
    Ok(findings.has_numeric_loop
        || ((findings.has_floats || findings.may_start_streams) && findings.has_loop_with_call))
}

/// Gives the index of the text `Code`.
fn skip_constants(bytes: &mut Bytes, findings: &mut Findings) -> Result<Option<u16>, Error> {
    let count = u32::from(bytes.u16()?);
    let mut code_name = None;
    let mut index = 1;
    while index < count {
        let tag = bytes.u8()?;
        let length = match tag {
            1 => bytes.u16()?.into(),
            7 | 8 | 16 | 19 | 20 => 2,
            15 => 3,
            3 | 4 | 9..=12 | 17 | 18 => 4,
            5 | 6 => 8,
            _ => return Err(Error::Constant(index as u16)),
        };
        let content = bytes.take(length)?;
        if content == b"Code" && tag == 1 {
            code_name = Some(index as u16);
        }
        findings.may_start_streams |= PARALLEL.iter().any(|name| name.as_bytes() == content);
        index += if matches!(tag, 5 | 6) { 2 } else { 1 };
    }
    Ok(code_name)
}

impl Findings {
    fn add(&mut self, bytecode: &[u8]) -> Result<(), Error> {
        let mut bytes = Bytes::new(bytecode);
        let mut last_numeric = None;
        let mut last_call = None;
        while !bytes.is_done() {
            let bci = bytes.position;
            let opcode = bytes.u8()?;
            let operands = skip_operands(opcode, &mut bytes)?;
            self.has_floats |= is_floating(opcode);
            match (opcode, operands) {
                _ if is_numeric(opcode) => last_numeric = Some(bci),
                (182..=185, _) => last_call = Some(bci),
                (153..=167 | 198 | 199, &[high @ 128..=255, low]) => {
                    let header = Some(bci.saturating_add_signed(i16::from_be_bytes([high, low]).into()));
                    self.has_numeric_loop |= last_numeric >= header;
                    self.has_loop_with_call |= last_call >= header;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The code with zeros for its indexes into the constant pool, which HotSpot changes when it retransforms a class.
pub fn without_constants(bytecode: &[u8]) -> Result<Vec<u8>, Error> {
    let mut masked = bytecode.to_vec();
    let mut bytes = Bytes::new(bytecode);
    while !bytes.is_done() {
        let opcode = bytes.u8()?;
        let start = bytes.position;
        skip_operands(opcode, &mut bytes)?;
        if matches!(opcode, 18..=20 | 178..=187 | 189 | 192 | 193 | 197) {
            masked[start..bytes.position].fill(0);
        }
    }
    Ok(masked)
}

/// Gives the last of the bytes that it has passed.
fn skip_operands<'a>(opcode: u8, bytes: &mut Bytes<'a>) -> Result<&'a [u8], Error> {
    let length = match opcode {
        opcode::WIDE if bytes.u8()? == opcode::IINC => 4,
        opcode::WIDE => 2,
        opcode::TABLESWITCH | opcode::LOOKUPSWITCH => {
            bytes.take(bytes.position.next_multiple_of(4) - bytes.position + 4)?;
            let first = bytes.u32()?;
            let is_table = opcode == opcode::TABLESWITCH;
            if is_table { 4 * (bytes.u32()?.wrapping_sub(first) as usize + 1) } else { 8 * first as usize }
        }
        _ => LENGTHS[usize::from(opcode)].checked_sub(1).ok_or(Error::Opcode(opcode))?.into(),
    };
    bytes.take(length)
}
