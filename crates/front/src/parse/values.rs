//! Shorthand for building values.

use super::Parser;
use super::samples::Provenance;
use crate::{Argument, Sample};
use sunda_ir::{BinaryOp, Condition, Kind, Op, Stamp, UnaryOp, Value};

impl Parser<'_> {
    pub(crate) fn argument(&mut self, argument: Argument, stamp: Stamp) -> Value {
        if let Some(&(_, value)) = self.arguments.iter().find(|(known, _)| *known == argument) {
            return value;
        }
        let value = self.func.new_inst(Op::Arg(self.arguments.len() as u32), &[], stamp);
        self.arguments.push((argument, value));
        value
    }

    /// An argument that always has its sample's class.
    pub(super) fn sampled_argument(&mut self, argument: Argument, sample: Sample) -> Value {
        let stamp = Stamp::exactly(self.vm.sample_class(sample));
        let value = self.argument(argument, stamp);
        self.provenance.insert(value, Provenance::Samples(vec![Some(sample)]));
        value
    }

    /// Appends an instruction, unless it folds.
    pub(crate) fn build(&mut self, op: Op, args: &[Value]) -> Value {
        let value = self.func.build(self.block, op, args);
        if matches!(op, Op::Load(_) | Op::Store(_) | Op::Init(_) | Op::Atomic(_)) {
            self.func[value].origin = self.program_bytecode();
        }
        value
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.build(Op::Binary(op), &[x, y])
    }

    /// The second operand is a constant.
    pub(crate) fn binary_with(&mut self, op: BinaryOp, x: Value, constant: i64) -> Value {
        let y = self.func.int(self.func.kind(x), constant);
        self.binary(op, x, y)
    }

    pub(crate) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.build(Op::Select, &[condition, if_true, if_false])
    }

    pub(crate) fn compare(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.build(Op::Compare(condition), &[x, y])
    }

    pub(crate) fn compare_with(&mut self, condition: Condition, x: Value, constant: i64) -> Value {
        let y = self.func.int(self.func.kind(x), constant);
        self.compare(condition, x, y)
    }

    /// Null counts as zero.
    pub(crate) fn is_zero(&mut self, x: Value) -> Value {
        self.compare_with(Condition::Eq, x, 0)
    }

    pub(crate) fn is_not_zero(&mut self, x: Value) -> Value {
        let is_zero = self.is_zero(x);
        self.not(is_zero)
    }

    pub(crate) fn not(&mut self, condition: Value) -> Value {
        self.build(Op::Unary(UnaryOp::Not), &[condition])
    }

    pub(crate) fn all(&mut self, conditions: &[Value]) -> Value {
        conditions.iter().fold(self.func.boolean(true), |all, &one| self.binary(BinaryOp::And, all, one))
    }

    pub(crate) fn int(&mut self, value: i32) -> Value {
        self.func.int(Kind::I32, value.into())
    }
}
