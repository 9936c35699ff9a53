//! Reads and writes the operands of the current instruction, which are counted from 0.

use super::{Machine, STACK, STACK_BYTES, Vector};
use crate::graph::Node;
use iced_x86::{OpKind, Register};
use sunda_ir::{BinaryOp, Kind, Lookup, Op};

const LOW_16: u64 = 0xFFFF;

impl Machine<'_, '_> {
    /// In bytes, for a register or memory.
    pub(super) fn size(&self, nth: u32) -> usize {
        match self.instruction.op_kind(nth) {
            OpKind::Memory => self.instruction.memory_size().size(),
            _ => self.instruction.op_register(nth).size(),
        }
    }

    /// A long for 64 bits and an int for 32. An immediate is of the first operand's size. Only the low bits count for less.
    pub(super) fn integer(&mut self, nth: u32) -> Option<Node> {
        if let Ok(bits) = self.instruction.try_immediate(nth) {
            return Some(self.graph.constant(if self.size(0) == 8 { Kind::I64 } else { Kind::I32 }, bits));
        }
        let word = match self.instruction.op_kind(nth) {
            OpKind::Memory => self.load()?[0],
            _ => self.general[number_of(self.instruction.op_register(nth))?],
        };
        Some(if self.size(nth) == 8 { self.graph.cast(word, Kind::I64) } else { self.graph.split(word)[0] })
    }

    /// To the first operand. 32 bits clear the rest of a register, and 16 bits leave it.
    pub(super) fn set_integer(&mut self, value: Node) -> Option<()> {
        let number = number_of(self.instruction.op0_register())?;
        self.general[number] = match self.size(0) {
            4 | 8 => self.graph.widen(value),
            2 => self.with_piece(self.general[number], 0, value),
            _ => return None,
        };
        Some(())
    }

    /// The word with the low 16 bits of an int in place of one of its own four pieces.
    pub(super) fn with_piece(&mut self, word: Node, nth: u64, int: Node) -> Node {
        let mut halves = self.graph.split(word);
        let (half, shift) = (&mut halves[nth as usize / 2], 16 * (nth % 2));
        let kept = self.graph.with(BinaryOp::And, *half, !(LOW_16 << shift));
        let piece = self.graph.with(BinaryOp::And, int, LOW_16);
        let piece = self.graph.with(BinaryOp::Shl, piece, shift);
        *half = self.graph.binary(BinaryOp::Or, Kind::I32, kept, piece);
        self.graph.join(halves)
    }

    /// One of a word's four pieces of 16 bits, as an int.
    pub(super) fn piece(&mut self, word: Node, nth: u64) -> Node {
        let half = self.graph.split(word)[nth as usize / 2];
        let shifted = self.graph.with(BinaryOp::Ushr, half, 16 * (nth % 2));
        self.graph.with(BinaryOp::And, shifted, LOW_16)
    }

    pub(super) fn vector(&mut self, nth: u32) -> Option<Vector> {
        match self.instruction.op_kind(nth) {
            OpKind::Memory => self.load(),
            _ => self.vectors.get(Some(self.instruction.op_register(nth)).filter(|it| it.is_xmm())?.number()).copied(),
        }
    }

    /// To the first operand.
    pub(super) fn set_vector(&mut self, vector: Vector) -> Option<()> {
        if self.instruction.op0_kind() == OpKind::Memory {
            let (address, None) = self.address()? else { return None };
            let address = self.graph.constant(Kind::I64, address);
            return (self.size(0) == 8).then(|| self.store_word(address, vector[0]))?;
        }
        *self.vectors.get_mut(Some(self.instruction.op0_register()).filter(|it| it.is_xmm())?.number())? = vector;
        Some(())
    }

    /// A routine may store only to its stack.
    pub(super) fn store_word(&mut self, address: Node, word: Node) -> Option<()> {
        let address = self.graph.as_constant(address).filter(|&it| is_on_stack(it) && it % 8 == 0)?;
        self.stack.insert(address, word);
        Some(())
    }

    /// The bytes of the operand in memory come first. What lies behind them has no meaning.
    fn load(&mut self) -> Option<Vector> {
        let size = self.instruction.memory_size().size();
        let mut words = [self.graph.unset(); 2];
        match self.address()? {
            (address, None) if is_on_stack(address) => {
                let word = *self.stack.get(&(address & !7))?;
                words[0] = match (size, address % 8) {
                    (4 | 8, 0) => word,
                    (4, 4) => {
                        let high = self.graph.split(word)[1];
                        self.graph.widen(high)
                    }
                    (2, within @ (0 | 2 | 4 | 6)) => {
                        let piece = self.piece(word, within / 2);
                        self.graph.widen(piece)
                    }
                    _ => return None,
                };
            }
            (address, offset) => {
                for (nth, word) in (0..).zip(words.get_mut(..size.div_ceil(8))?) {
                    *word = self.constant_at(address, offset, nth)?;
                }
            }
        }
        Some(words)
    }

    /// The first or the second word at the address, plus the offset if there is one.
    fn constant_at(&mut self, address: u64, offset: Option<Node>, nth: u64) -> Option<Node> {
        let distance = offset.map_or(0, |offset| u64::from(self.graph.bits(offset) as u32));
        let bits = self.memory.word(address.wrapping_add(distance + 8 * nth)).ok()?;
        let Some(offset) = offset else { return Some(self.graph.constant(Kind::I64, bits)) };
        if self.tables.last() != Some(&address) {
            self.tables.push(address);
        }
        let lookup = Lookup { function: self.function, start: self.tables.len() as u32 - 1, is_second: nth == 1 };
        Some(self.graph.given(Op::Lookup(lookup), Kind::F64, &[offset], bits))
    }

    /// The part that is the same for all operands, and the rest as an int without a sign.
    fn address(&mut self) -> Option<(u64, Option<Node>)> {
        let instruction = self.instruction;
        if instruction.has_segment_prefix() {
            return None;
        } else if instruction.is_ip_rel_memory_operand() {
            return Some((instruction.ip_rel_memory_address(), None));
        }
        let (mut fixed, mut offset) = (instruction.memory_displacement64(), None);
        let parts = [(instruction.memory_base(), 1), (instruction.memory_index(), instruction.memory_index_scale())];
        for (register, scale) in parts.into_iter().filter(|&(register, _)| register != Register::None) {
            let part = self.general[number_of(register).filter(|_| register.is_gpr64())?];
            match self.graph.as_constant(part) {
                Some(bits) => fixed = fixed.wrapping_add(bits.wrapping_mul(scale.into())),
                None if offset.is_none() => offset = Some(self.scaled(part, scale)?),
                None => return None,
            }
        }
        Some((fixed, offset))
    }

    /// Keeps the path to indexes whose offset fits in an int.
    fn scaled(&mut self, index: Node, scale: u32) -> Option<Node> {
        let [low, high] = self.graph.split(index);
        let beyond = self.graph.with(BinaryOp::Ushr, low, 28);
        let beyond = self.graph.binary(BinaryOp::Or, Kind::I32, beyond, high);
        let fits = self.graph.compare_with(sunda_ir::Condition::Eq, beyond, 0);
        self.graph.assume(fits).then(|| self.graph.with(BinaryOp::Mul, low, scale.into()))
    }
}

fn is_on_stack(address: u64) -> bool {
    (STACK..STACK + STACK_BYTES).contains(&address)
}

/// Of a general register that starts at its lowest bit.
fn number_of(register: Register) -> Option<usize> {
    let is_high_byte = matches!(register, Register::AH | Register::BH | Register::CH | Register::DH);
    (register.is_gpr() && !is_high_byte).then(|| register.full_register().number()).filter(|&number| number < 16)
}
