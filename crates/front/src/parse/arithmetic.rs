//! Arithmetic and comparisons.

use super::stack::{slot_count, value_of};
use super::{Parsed, Parser};
use sunda_bytecode::Test;
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, MathFn, Op, Slot, Stamp, Value};
use sunda_reason::Construct;

/// An `lcmp`, `fcmp` or `dcmp`. A jump on its result compares the operands themselves.
#[derive(Clone, Copy)]
pub(super) struct ThreeWay {
    x: Value,
    y: Value,
    nan_is_less: bool,
}

impl Parser<'_> {
    pub(super) fn on_top(&mut self, kind: Kind, op: Op) -> Value {
        let value = self.pop_value(kind);
        self.build(op, &[value])
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, kind: Kind) -> Parsed<Value> {
        if kind.is_int() && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            let divides = self.is_not_zero(value_of(self.peek(slot_count(kind) - 1)));
            self.guard(divides, Construct::DivisionByZero)?;
        }
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr);
        let y = if is_shift { self.on_top(Kind::I32, Op::Convert(kind)) } else { self.pop_value(kind) };
        let x = self.pop_value(kind);
        if kind.is_float() && op == BinaryOp::Rem {
            // A remainder is exact, so the detour through double changes nothing.
            let wide = [x, y].map(|operand| self.build(Op::Convert(Kind::F64), &[operand]));
            let remainder = self.build(Op::Math(MathFn::Remainder), &wide);
            return Ok(self.build(Op::Convert(kind), &[remainder]));
        }
        Ok(self.binary(op, x, y))
    }

    pub(super) fn three_way(&mut self, kind: Kind, unordered: i8) -> Value {
        let y = self.pop_value(kind);
        let x = self.pop_value(kind);
        let mut result = self.int(unordered.into());
        let ordered = if unordered < 0 { [y, x] } else { [x, y] };
        for (condition, operands, outcome) in [(Condition::Eq, [x, y], 0), (Condition::Lt, ordered, -unordered)] {
            let holds = self.build(Op::Compare(condition), &operands);
            let outcome = self.int(outcome.into());
            result = self.select(holds, outcome, result);
        }
        if self.func.as_constant(result).is_none() {
            self.three_ways.insert(result, ThreeWay { x, y, nan_is_less: unordered < 0 });
        }
        result
    }

    /// What is left of a value that is stored or returned as `ty`.
    pub(crate) fn narrowed(&mut self, ty: JavaType, slot: Slot) -> Slot {
        let Slot::Value(value) = slot else { return slot };
        let Stamp::Int { bits: bits @ (8 | 16), lo, hi } = ty.memory_stamp() else { return slot };
        let hi = if ty == JavaType::Boolean { 1 } else { hi };
        if self.func[value].stamp.range().is_some_and(|range| range.0 >= lo.into() && range.1 <= hi.into()) {
            return slot;
        }
        Slot::Value(if lo == 0 {
            let mask = self.int(hi as i32);
            self.binary(BinaryOp::And, value, mask)
        } else {
            let unused = self.int(32 - i32::from(bits));
            let at_top = self.binary(BinaryOp::Shl, value, unused);
            self.binary(BinaryOp::Shr, at_top, unused)
        })
    }

    /// Takes the operands of a conditional jump, and gives whether it is taken.
    pub(super) fn test(&mut self, Test { condition, negated, kind, with_zero }: Test) -> Value {
        let b = if with_zero { Slot::Value(self.func.constant(kind, 0)) } else { self.pop(kind) };
        let a = self.pop(kind);
        let holds = match (a, b) {
            (Slot::Value(a), Slot::Value(b)) => match self.three_ways.get(&a).filter(|_| with_zero) {
                // `x < y` that also holds for NaN is `!(y <= x)`, and so for `<=`.
                Some(&ThreeWay { x, y, nan_is_less: true }) if condition != Condition::Eq => {
                    let opposite = if condition == Condition::Lt { Condition::Le } else { Condition::Lt };
                    let fails = self.build(Op::Compare(opposite), &[y, x]);
                    self.not(fails)
                }
                Some(&ThreeWay { x, y, .. }) => self.build(Op::Compare(condition), &[x, y]),
                None => self.build(Op::Compare(condition), &[a, b]),
            },
            _ => self.same(a, b),
        };
        if negated { self.not(holds) } else { holds }
    }
}
