//! How many low bits of an integer are known to be zero.
//!
//! A test such as `n % 2 == 0` or `(n & 7) == 0` tells that for the code that it dominates. Sums, products and shifts
//! carry it on. [Numbering](crate::numbering) uses it where a division leaves no remainder: that is a shift whatever
//! the sign, and the remainder is 0.

use rustc_hash::FxHashMap;
use sunda_ir::{BinaryOp, Block, Cfg, Condition, Function, Op, Value};

/// How many operations are looked through.
const MAX_DEPTH: u32 = 4;

#[derive(Default)]
pub(crate) struct LowBits {
    /// For a value: so many of its low bits are zero in all that the block dominates.
    facts: FxHashMap<Value, Vec<(u32, Block)>>,
}

impl LowBits {
    /// Takes note that a condition has this outcome, from here on, in all that the block dominates.
    pub fn learn(&mut self, func: &Function, condition: Value, outcome: bool, block: Block) {
        if let Some((value, zeros)) = implied_zeros(func, condition, outcome) {
            self.facts.entry(func.unrefined(value)).or_default().push((zeros, block));
        }
    }

    pub fn zeros(&self, func: &Function, cfg: &Cfg, block: Block, value: Value) -> u32 {
        self.zeros_within(func, cfg, block, value, MAX_DEPTH)
    }

    fn zeros_within(&self, func: &Function, cfg: &Cfg, block: Block, value: Value, depth: u32) -> u32 {
        use BinaryOp::{Add, And, Mul, Or, Shl, Sub, Xor};
        let value = func.unrefined(value);
        let bits = func.kind(value).bits();
        let of = |operand| self.zeros_within(func, cfg, block, operand, depth - 1);
        let computed = match (func[value].op, &func[value].args[..]) {
            (Op::Const(constant), _) => constant.trailing_zeros(),
            _ if depth == 0 => 0,
            (Op::Binary(Add | Sub | Or | Xor), &[x, y]) => of(x).min(of(y)),
            (Op::Binary(And), &[x, y]) => of(x).max(of(y)),
            (Op::Binary(Mul), &[x, y]) => of(x) + of(y),
            (Op::Binary(Shl), &[x, count]) => of(x) + func.as_int(count).map_or(0, |count| count as u32 % bits),
            (Op::Convert(_), &[x]) if func.kind(x).is_int() => of(x),
            _ => 0,
        };
        let facts = self.facts.get(&value).into_iter().flatten();
        let tested = facts.filter(|(_, from)| cfg.dominates(*from, block)).map(|(zeros, _)| *zeros);
        tested.fold(computed, u32::max).min(bits)
    }
}

/// A value, and how many of its low bits are zero if the condition has this outcome.
fn implied_zeros(func: &Function, condition: Value, outcome: bool) -> Option<(Value, u32)> {
    let (Op::Compare(Condition::Eq), &[rest, expected]) = (func[condition].op, &func[condition].args[..]) else {
        return None;
    };
    let (Op::Binary(op), &[value, operand]) = (func[rest].op, &func[rest].args[..]) else { return None };
    let operand = func.as_int(operand)?;
    let is_zero = match func.as_int(expected)? {
        0 => outcome,
        1 => !outcome && op == BinaryOp::And && operand == 1,
        _ => false,
    };
    match op {
        BinaryOp::And if is_zero => Some((value, operand.trailing_ones())),
        BinaryOp::Rem if is_zero && operand != 0 => Some((value, operand.trailing_zeros())),
        _ => None,
    }
}
