//! Instructions on general registers, and the flags that they leave.

use super::Machine;
use crate::graph::Node;
use iced_x86::{ConditionCode, Mnemonic};
use sunda_ir::{BinaryOp, Condition, Kind, Op, UnaryOp};

#[derive(Clone, Copy, Default)]
pub(super) enum Flags {
    /// No branch may use them.
    #[default]
    Unknown,
    /// As `cmp` leaves them for these two. Logical operations leave those of their result against zero.
    Compared(Node, Node),
}

impl Machine<'_, '_> {
    pub(super) fn on_integers(&mut self) -> Option<()> {
        let mnemonic = self.instruction.mnemonic();
        if mnemonic == Mnemonic::Mov {
            let value = self.integer(1)?;
            return self.set_integer(value);
        }
        let op = match mnemonic {
            Mnemonic::Add => BinaryOp::Add,
            Mnemonic::Sub | Mnemonic::Cmp => BinaryOp::Sub,
            Mnemonic::And | Mnemonic::Test => BinaryOp::And,
            Mnemonic::Or => BinaryOp::Or,
            Mnemonic::Xor => BinaryOp::Xor,
            Mnemonic::Shl => BinaryOp::Shl,
            Mnemonic::Shr => BinaryOp::Ushr,
            Mnemonic::Sar => BinaryOp::Shr,
            Mnemonic::Bsr => return self.highest_bit(),
            _ => return None,
        };
        let (x, y) = (self.integer(0).filter(|_| self.size(0) >= 4)?, self.integer(1)?);
        let kind = self.graph.kind(x);
        // A count in `cl` is an int. The processor masks it as the IR does.
        let y = if kind == Kind::I64 { self.graph.widen(y) } else { y };
        let result = self.graph.binary(op, kind, x, y);
        self.flags = match op {
            BinaryOp::Sub => Flags::Compared(x, y),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => Flags::Compared(result, self.graph.constant(kind, 0)),
            _ => Flags::Unknown,
        };
        if matches!(mnemonic, Mnemonic::Cmp | Mnemonic::Test) { Some(()) } else { self.set_integer(result) }
    }

    /// The result is not defined for zero, which therefore leaves the path.
    fn highest_bit(&mut self) -> Option<()> {
        let x = self.integer(1).filter(|_| self.size(1) == 4)?;
        let is_zero = self.graph.compare_with(Condition::Eq, x, 0);
        if self.graph.assume(is_zero) {
            return None;
        }
        let zeros = self.graph.apply(Op::Unary(UnaryOp::LeadingZeros), Kind::I32, &[x]);
        let position = self.graph.with(BinaryOp::Xor, zeros, 31);
        self.flags = Flags::Unknown;
        self.set_integer(position)
    }

    /// Whether a branch on this condition is taken.
    pub(super) fn test(&mut self, code: ConditionCode) -> Option<Node> {
        let Flags::Compared(x, y) = self.flags else { return None };
        let (condition, [x, y], is_opposite) = match code {
            ConditionCode::e | ConditionCode::ne => (Condition::Eq, [x, y], code == ConditionCode::ne),
            ConditionCode::b | ConditionCode::ae => (Condition::Below, [x, y], code == ConditionCode::ae),
            ConditionCode::a | ConditionCode::be => (Condition::Below, [y, x], code == ConditionCode::be),
            ConditionCode::l | ConditionCode::ge => (Condition::Lt, [x, y], code == ConditionCode::ge),
            ConditionCode::g | ConditionCode::le => (Condition::Lt, [y, x], code == ConditionCode::le),
            _ => return None,
        };
        let holds = self.graph.compare(condition, x, y);
        Some(if is_opposite { self.graph.not(holds) } else { holds })
    }
}
