//! Computes in lanes of 16 bits what follows from loaded bytes and shorts, as far as it fits. A register then holds twice as
//! many. Each such operation is written between a cut and an extension, which LLVM drops where two of them meet.
//!
//! The ranges come from the statements of one block alone, so they hold in lanes that are off too.

use crate::arithmetic;
use crate::text::{I32, Scalar, Text, Val};
use rustc_hash::FxHashMap;
use sunda_ir::{BinaryOp, Condition, Kind, Op, Stamp, UnaryOp, infer};
use sunda_lanes::{Program, Stmt, Var};

const I16: Scalar = Scalar::Int(16);

/// Of the varying ints that follow from narrow loads, at this point of the current block.
#[derive(Default)]
pub(crate) struct Ranges(FxHashMap<Var, Stamp>);

fn is_short(stamp: Stamp) -> bool {
    stamp.range().is_some_and(|(lo, hi)| lo >= i16::MIN.into() && hi <= i16::MAX.into())
}

fn is_char(stamp: Stamp) -> bool {
    stamp.range().is_some_and(|(lo, hi)| lo >= 0 && hi <= u16::MAX.into())
}

impl Ranges {
    /// After each statement.
    pub fn note(&mut self, program: &Program, stmt: &Stmt) {
        let stamp = match stmt {
            Stmt::Read { address, .. } if address.is_consecutive() && address.access.stamp.size_in_bytes() <= 2 => {
                let bits = 8 * address.access.stamp.size_in_bytes();
                let least = if address.access.stamp.is_non_negative() { 0 } else { -1 << (bits - 1) };
                Some(Stamp::ranged(Kind::I32, least, least + (1 << bits) - 1))
            }
            Stmt::Compute(_, op, args) => self.of_operands(program, args).map(|stamps| infer::stamp(*op, &stamps)),
            Stmt::Copy(_, from) => self.0.get(from).copied(),
            _ => None,
        };
        for &var in stmt.assigned() {
            let is_varying_int = program.vars[var].kind == Kind::I32 && program.vars[var].varying;
            match stamp.filter(|_| is_varying_int) {
                Some(stamp) => self.0.insert(var, stamp),
                None => self.0.remove(&var),
            };
        }
    }

    /// If each is a constant, a condition or has a range, and one at least has a range.
    fn of_operands(&self, program: &Program, args: &[Var]) -> Option<Vec<Stamp>> {
        let stamp = |var: &Var| match (program.vars[*var].kind, program.vars[*var].constant) {
            (Kind::I32, Some(bits)) => Some(Stamp::ranged(Kind::I32, (bits as i32).into(), (bits as i32).into())),
            (Kind::Bool, _) => Some(Stamp::any(Kind::Bool)),
            _ => self.0.get(var).copied(),
        };
        args.iter().any(|arg| self.0.contains_key(arg)).then(|| args.iter().map(stamp).collect())?
    }

    /// The result, if 16 bits will do for it.
    pub fn compute(&self, text: &mut Text, program: &Program, op: Op, args: &[Var], values: &[Val]) -> Option<Val> {
        use BinaryOp::{Add, And, Max, Min, Mul, Or, Shl, Shr, Sub, Ushr, Xor};
        let stamps = self.of_operands(program, args)?;
        let result = infer::stamp(op, &stamps);
        let is_short_shift = || program.vars[args[1]].constant.is_some_and(|count| count < 16);
        let are_short = stamps.iter().all(|&stamp| is_short(stamp));
        let op = match op {
            // The low bits of these follow from the low bits of their operands.
            Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Unary(UnaryOp::Neg) | Op::Select => op,
            Op::Binary(Shl) if is_short_shift() => op,
            Op::Binary(Shr | Ushr) if is_short_shift() && is_char(stamps[0]) => Op::Binary(Ushr),
            Op::Binary(Shr) if is_short_shift() && are_short => op,
            Op::Binary(Min | Max) | Op::Unary(UnaryOp::Abs) if are_short => op,
            Op::Compare(Condition::Eq | Condition::Lt | Condition::Le) if are_short => op,
            _ => return None,
        };
        if !is_short(result) && !is_char(result) {
            return None;
        }
        let cut = |value: &Val| if value.ty.scalar == I32 { text.cast("trunc", value, I16) } else { value.clone() };
        let values = Vec::from_iter(values.iter().map(cut));
        let narrow = arithmetic::compute(text, op, (Kind::I32, None), result.kind(), &values);
        Some(match result.kind() {
            Kind::Bool => narrow,
            _ => text.cast(if is_char(result) { "zext" } else { "sext" }, &narrow, I32),
        })
    }
}
