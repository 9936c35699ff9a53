//! Which operations on integers are linear. Everything that follows an index through arithmetic asks here.

use sunda_ir::{BinaryOp, Function, Kind, Op, UnaryOp, Value};

/// How an int or a long follows from its operands. Each holds in the wrapping arithmetic of the result's kind.
#[derive(Clone, Copy)]
pub(crate) enum Linear {
    /// The operand, or its low half.
    Same(Value),
    /// An int as a long. Only the low half of this is linear, since the int may have wrapped around.
    Extended(Value),
    Sum(Value, Value),
    Difference(Value, Value),
    Scaled(Value, i64),
    /// Linear in each operand while the other stays the same.
    Product(Value, Value),
}

impl Linear {
    pub fn of(func: &Function, value: Value) -> Option<Linear> {
        let kind = func.kind(value);
        if !kind.is_int() {
            return None;
        }
        Some(match (func[value].op, &func[value].args[..]) {
            (Op::Refine, &[x, _]) => Linear::Same(x),
            (Op::Convert(Kind::I64), &[x]) if func.kind(x) == Kind::I32 => Linear::Extended(x),
            (Op::Convert(_), &[x]) if func.kind(x).is_int() => Linear::Same(x),
            (Op::Unary(UnaryOp::Neg), &[x]) => Linear::Scaled(x, -1),
            (Op::Binary(BinaryOp::Add), &[x, y]) => Linear::Sum(x, y),
            (Op::Binary(BinaryOp::Sub), &[x, y]) => Linear::Difference(x, y),
            (Op::Binary(BinaryOp::Mul), &[x, y]) => match func.as_int(y) {
                Some(factor) => Linear::Scaled(x, factor),
                None => Linear::Product(x, y),
            },
            (Op::Binary(BinaryOp::Shl), &[x, count]) => {
                Linear::Scaled(x, 1 << func.as_int(count)?.rem_euclid(kind.bits().into()))
            }
            _ => return None,
        })
    }
}
