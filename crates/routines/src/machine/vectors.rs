//! Instructions on vector registers of 128 bits, with and without the VEX prefix.
//!
//! With that prefix an instruction names its first source, and without it that is the destination. So sources are counted
//! from the last operand.

use super::{Machine, Vector};
use crate::graph::Node;
use iced_x86::Mnemonic::*;
use iced_x86::OpKind;
use sunda_ir::BinaryOp::{self, Add, And, Mul, Or, Shl, Sub, Ushr, Xor};
use sunda_ir::Kind::{self, F32, F64, I32, I64};
use sunda_ir::{Op, UnaryOp};

impl Machine<'_, '_> {
    pub(super) fn on_vectors(&mut self) -> Option<()> {
        let last = self.instruction.op_count() - 1;
        let result = match self.instruction.mnemonic() {
            Movdqu | Vmovdqu | Movdqa | Vmovdqa | Movapd | Vmovapd | Movaps | Vmovaps => self.vector(1)?,
            Movd | Vmovd | Movq | Vmovq => return self.move_low(),
            Movsd | Vmovsd if self.instruction.op_kinds().any(|kind| kind == OpKind::Memory) => return self.move_low(),
            Movsd | Vmovsd => self.mixed(|[_, high], [low, _]| [low, high])?,
            Movddup | Vmovddup => [self.vector(1)?[0]; 2],
            Unpcklpd | Vunpcklpd | Movlhps | Vmovlhps => self.mixed(|x, y| [x[0], y[0]])?,
            Unpckhpd | Vunpckhpd => self.mixed(|x, y| [x[1], y[1]])?,
            Pshufd | Vpshufd => self.shuffled()?,
            Pextrw | Vpextrw if self.size(0) >= 4 => {
                let (vector, nth) = (self.vector(1)?, self.instruction.immediate(2) % 8);
                let piece = self.piece(vector[nth as usize / 4], nth % 4);
                return self.set_integer(piece);
            }
            Pinsrw | Vpinsrw => {
                let (mut vector, int) = (self.vector(last - 2)?, self.integer(last - 1)?);
                let nth = self.instruction.immediate(last) % 8;
                vector[nth as usize / 4] = self.with_piece(vector[nth as usize / 4], nth % 4, int);
                vector
            }
            Addsd | Vaddsd => self.in_first(Add, F64)?,
            Subsd | Vsubsd => self.in_first(Sub, F64)?,
            Mulsd | Vmulsd => self.in_first(Mul, F64)?,
            Mulss | Vmulss => self.in_first(Mul, F32)?,
            Addpd | Vaddpd => self.in_all(Add, F64)?,
            Subpd | Vsubpd => self.in_all(Sub, F64)?,
            Mulpd | Vmulpd => self.in_all(Mul, F64)?,
            Paddq | Vpaddq => self.in_all(Add, I64)?,
            Paddd | Vpaddd => self.in_all(Add, I32)?,
            Pand | Vpand | Andpd | Vandpd => self.in_all(And, I64)?,
            Por | Vpor | Orpd | Vorpd => self.in_all(Or, I64)?,
            Pxor | Vpxor | Xorpd | Vxorpd => self.in_all(Xor, I64)?,
            Psllq | Vpsllq => self.shifted(Shl, I64)?,
            Psrlq | Vpsrlq => self.shifted(Ushr, I64)?,
            Psrld | Vpsrld => self.shifted(Ushr, I32)?,
            Sqrtsd | Vsqrtsd => {
                let (x, y) = (self.vector(last - 1)?, self.vector(last)?);
                [self.unary(UnaryOp::Sqrt, F64, y[0]), x[1]]
            }
            Rcpps | Vrcpps => self.vector(1)?.map(|word| {
                let estimates = self.graph.split(word).map(|int| self.unary(UnaryOp::RoughReciprocal, F32, int));
                self.graph.join(estimates)
            }),
            Cvtsi2sd | Vcvtsi2sd => {
                let (x, int) = (self.vector(last - 1)?, self.integer(last)?);
                [self.graph.apply(Op::Convert(F64), F64, &[int]), x[1]]
            }
            _ => return None,
        };
        self.set_vector(result)
    }

    /// Moves 32 or 64 bits, and clears the rest of a register.
    fn move_low(&mut self) -> Option<()> {
        let word = if self.instruction.op1_register().is_xmm() { self.vector(1)?[0] } else { self.integer(1)? };
        if self.instruction.op0_register().is_gpr() {
            let value = if self.size(0) == 4 { self.graph.split(word)[0] } else { word };
            return self.set_integer(value);
        }
        let low = if self.graph.kind(word) == I32 { self.graph.widen(word) } else { word };
        let zero = self.graph.constant(I64, 0);
        self.set_vector([low, zero])
    }

    fn sources(&mut self) -> Option<[Vector; 2]> {
        let last = self.instruction.op_count() - 1;
        Some([self.vector(last - 1)?, self.vector(last)?])
    }

    fn mixed(&mut self, mix: impl Fn(Vector, Vector) -> Vector) -> Option<Vector> {
        self.sources().map(|[x, y]| mix(x, y))
    }

    /// Each two bits of the last operand choose one of the four ints.
    fn shuffled(&mut self) -> Option<Vector> {
        let (vector, choices) = (self.vector(1)?, self.instruction.immediate(2) as usize);
        Some([choices, choices >> 4].map(|choice| match [choice % 4, choice / 4 % 4] {
            [0, 1] => vector[0],
            [2, 3] => vector[1],
            ints => {
                let ints = ints.map(|nth| self.graph.split(vector[nth / 2])[nth % 2]);
                self.graph.join(ints)
            }
        }))
    }

    fn unary(&mut self, op: UnaryOp, kind: Kind, x: Node) -> Node {
        let x = self.graph.cast(x, kind);
        self.graph.apply(Op::Unary(op), kind, &[x])
    }

    /// On the first number of each source. The rest comes from the first source.
    fn in_first(&mut self, op: BinaryOp, kind: Kind) -> Option<Vector> {
        let [x, y] = self.sources()?;
        if kind.bits() == 64 {
            return Some([self.graph.binary(op, kind, x[0], y[0]), x[1]]);
        }
        let [[first, second], [other, _]] = [x[0], y[0]].map(|word| self.graph.split(word));
        let first = self.graph.binary(op, kind, first, other);
        Some([self.graph.join([first, second]), x[1]])
    }

    fn in_all(&mut self, op: BinaryOp, kind: Kind) -> Option<Vector> {
        let [x, y] = self.sources()?;
        Some([0, 1].map(|nth| self.in_word(op, kind, x[nth], y[nth])))
    }

    fn in_word(&mut self, op: BinaryOp, kind: Kind, x: Node, y: Node) -> Node {
        if kind.bits() == 64 {
            return self.graph.binary(op, kind, x, y);
        }
        let [x, y] = [x, y].map(|word| self.graph.split(word));
        let results = [0, 1].map(|nth| self.graph.binary(op, kind, x[nth], y[nth]));
        self.graph.join(results)
    }

    /// By a constant that is less than the numbers' size. The IR would mask a greater one, and the processor would not.
    fn shifted(&mut self, op: BinaryOp, kind: Kind) -> Option<Vector> {
        let last = self.instruction.op_count() - 1;
        let count = self.instruction.try_immediate(last).ok().filter(|&count| count < kind.bits().into())?;
        let counts = self.graph.constant(I64, if kind == I32 { count << 32 | count } else { count });
        Some(self.vector(last - 1)?.map(|word| self.in_word(op, kind, word, counts)))
    }
}
