//! Building arithmetic in its simplest form. The front end and the passes share these rules.
//!
//! Floating-point arithmetic is folded only when every operand is constant: `x + 0.0` is not `x`.

use crate::{BinaryOp, Block, Condition, Function, Inst, Kind, Op, Stamp, UnaryOp, Value, eval, infer};
use smallvec::SmallVec;

pub enum Folded {
    /// The operation equals a value that exists.
    Value(Value),
    /// The instruction to use, with its stamp.
    Inst(Inst),
}

impl Function {
    /// Simplifies any operation whose stamp follows from its operands.
    pub fn fold(&mut self, op: Op, args: &[Value]) -> Folded {
        let stamps: SmallVec<[Stamp; 3]> = args.iter().map(|&arg| self[arg].stamp).collect();
        let stamp = infer::stamp(op, &stamps);
        if op.is_arithmetic() {
            let constants: Option<SmallVec<[u64; 3]>> = args.iter().map(|&arg| self.as_constant(arg)).collect();
            let known = constants.and_then(|bits| eval::evaluate(op, stamps[args.len() - 1].kind(), &bits));
            if let Some(bits) = known.or(stamp.range().filter(|(lo, hi)| lo == hi).map(|(lo, _)| lo as u64)) {
                return Folded::Value(self.constant(stamp.kind(), bits));
            }
            if let Some(simpler) = self.rewrite(op, args) {
                return simpler;
            }
        }
        Folded::Inst(Inst::new(op, args, stamp))
    }

    /// Adds the simplest form of an operation to the end of a block.
    pub fn build(&mut self, block: Block, op: Op, args: &[Value]) -> Value {
        match self.fold(op, args) {
            Folded::Value(value) => value,
            Folded::Inst(inst) => self.append(block, inst.op, &inst.args, inst.stamp),
        }
    }

    fn rewrite(&mut self, op: Op, args: &[Value]) -> Option<Folded> {
        match (op, args) {
            (Op::Binary(op), &[x, y]) if !self.kind(x).is_float() => self.rewrite_binary(op, x, y),
            (Op::Compare(condition), &[x, y]) if !self.kind(x).is_float() => self.rewrite_compare(condition, x, y),
            (Op::Unary(UnaryOp::Not), &[x]) => self.rewrite_not(x),
            (Op::Select, &[condition, x, y]) => match self.as_constant(condition) {
                Some(bits) => Some(Folded::Value(if bits != 0 { x } else { y })),
                None if x == y => Some(Folded::Value(x)),
                None if self.kind(x) == Kind::Bool => match (self.as_constant(x)?, self.as_constant(y)?) {
                    (1, _) => Some(Folded::Value(condition)),
                    _ => Some(self.fold(Op::Unary(UnaryOp::Not), &[condition])),
                },
                None => None,
            },
            (Op::Convert(to), &[x]) => self.rewrite_convert(to, x),
            _ => None,
        }
    }

    fn rewrite_binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Option<Folded> {
        use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
        let kind = self.kind(x);
        let identity = op.identity(kind);
        if identity.is_some() && self.as_constant(x).is_some() {
            return Some(self.fold(Op::Binary(op), &[y, x]));
        }
        let Some(bits) = self.as_constant(y) else {
            return match op {
                Sub | Xor if self.unrefined(x) == self.unrefined(y) => Some(Folded::Value(self.constant(kind, 0))),
                Sub => self.constant_distance(x, y).map(Folded::Value),
                _ => None,
            };
        };
        let divides_by_shift = self[x].stamp.is_non_negative() && bits.is_power_of_two() && (bits as i64) > 0;
        let (op, x, bits) = match op {
            _ if identity == Some(bits) => return Some(Folded::Value(x)),
            Shl | Shr | Ushr if bits % u64::from(kind.bits()) == 0 => return Some(Folded::Value(x)),
            Or if bits == kind.normalize(u64::MAX) => return Some(Folded::Value(y)),
            Div if bits == 1 => return Some(Folded::Value(x)),
            Sub => (Add, x, bits.wrapping_neg()),
            Div if divides_by_shift => (Shr, x, bits.ilog2().into()),
            Rem if divides_by_shift => (And, x, bits - 1),
            Add | Mul if self[x].op == Op::Binary(op) => {
                (op, self[x].args[0], eval::binary(op, kind, self.as_constant(self[x].args[1])?, bits))
            }
            _ => return None,
        };
        let y = self.constant(kind, bits);
        Some(self.fold(Op::Binary(op), &[x, y]))
    }

    /// The constant in `x = y + constant`.
    fn constant_distance(&self, x: Value, y: Value) -> Option<Value> {
        let sum = &self[self.unrefined(x)];
        let (Op::Binary(BinaryOp::Add), &[base, constant]) = (sum.op, &sum.args[..]) else { return None };
        (self.unrefined(base) == self.unrefined(y) && self.as_constant(constant).is_some()).then_some(constant)
    }

    fn rewrite_compare(&mut self, condition: Condition, x: Value, y: Value) -> Option<Folded> {
        if self.unrefined(x) == self.unrefined(y) {
            return Some(Folded::Value(self.boolean(matches!(condition, Condition::Eq | Condition::Le))));
        }
        if condition != Condition::Eq {
            return None;
        }
        if self.as_constant(x).is_some() {
            return Some(self.fold(Op::Compare(condition), &[y, x]));
        }
        let inner = self[x].args.first().copied().filter(|&inner| self.kind(inner) == Kind::Bool);
        match (self[x].op, self.as_constant(y)?) {
            (_, 0) if self[x].stamp.is_non_null() => Some(Folded::Value(self.boolean(false))),
            (Op::Convert(Kind::I32), 0) => Some(self.fold(Op::Unary(UnaryOp::Not), &[inner?])),
            (Op::Select, bits) => {
                let ways = [self.as_constant(self[x].args[1])?, self.as_constant(self[x].args[2])?];
                let [yes, no] = ways.map(|way| self.boolean(way == bits));
                Some(self.fold(Op::Select, &[inner?, yes, no]))
            }
            _ => None,
        }
    }

    fn rewrite_not(&mut self, x: Value) -> Option<Folded> {
        let opposite = match self[x].op {
            Op::Unary(UnaryOp::Not) => return Some(Folded::Value(self[x].args[0])),
            Op::Compare(Condition::Lt) => Condition::Le,
            Op::Compare(Condition::Le) => Condition::Lt,
            _ => return None,
        };
        let a = self[x].args[0];
        let b = self[x].args[1];
        self.kind(a).is_int().then(|| self.fold(Op::Compare(opposite), &[b, a]))
    }

    fn rewrite_convert(&mut self, to: Kind, x: Value) -> Option<Folded> {
        if self.kind(x) == to {
            return Some(Folded::Value(x));
        }
        let inner = *self[x].args.first()?;
        // A double has more than twice a float's digits, so rounding a square root twice gives what rounding once does.
        if (to, self[x].op, self[inner].op) == (Kind::F32, Op::Unary(UnaryOp::Sqrt), Op::Convert(Kind::F64)) {
            let operand = self[inner].args[0];
            return (self.kind(operand) == to).then(|| self.fold(Op::Unary(UnaryOp::Sqrt), &[operand]));
        }
        let lossless =
            matches!((to, self[x].op), (Kind::I32, Op::Convert(Kind::I64)) | (Kind::F32, Op::Convert(Kind::F64)));
        (lossless && self.kind(inner) == to).then_some(Folded::Value(inner))
    }
}
