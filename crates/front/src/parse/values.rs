//! Shorthand for building values, and for control flow that no bytecode has.

use super::classes::Origin;
use super::{Parsed, Parser};
use crate::{Argument, Sample};
use sunda_ir::{BinaryOp, Block, Condition, Kind, Op, Stamp, Terminator, UnaryOp, Value};

/// The most iterations that are written out.
const MAX_UNROLLED: i64 = 8;

impl Parser<'_> {
    pub(super) fn argument(&mut self, argument: Argument, stamp: Stamp) -> Value {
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
        self.origins.insert(value, Origin::Samples(vec![Some(sample)]));
        value
    }

    pub(super) fn build(&mut self, op: Op, args: &[Value]) -> Value {
        let value = self.func.build(self.block, op, args);
        if matches!(op, Op::Load(_) | Op::Store(_) | Op::Init(_) | Op::Atomic(_)) {
            self.func[value].origin = self.program_bytecode();
        }
        value
    }

    pub(super) fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.build(Op::Binary(op), &[x, y])
    }

    pub(super) fn with(&mut self, op: BinaryOp, x: Value, constant: i64) -> Value {
        let y = self.func.int(self.func.kind(x), constant);
        self.binary(op, x, y)
    }

    pub(super) fn compare(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.build(Op::Compare(condition), &[x, y])
    }

    pub(super) fn compare_with(&mut self, condition: Condition, x: Value, constant: i64) -> Value {
        let y = self.func.int(self.func.kind(x), constant);
        self.compare(condition, x, y)
    }

    /// Null counts as zero.
    pub(super) fn is_zero(&mut self, x: Value) -> Value {
        self.compare_with(Condition::Eq, x, 0)
    }

    pub(super) fn is_not_zero(&mut self, x: Value) -> Value {
        let is_zero = self.is_zero(x);
        self.not(is_zero)
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        self.build(Op::Unary(UnaryOp::Not), &[condition])
    }

    pub(super) fn all(&mut self, conditions: &[Value]) -> Value {
        conditions.iter().fold(self.func.boolean(true), |all, &one| self.binary(BinaryOp::And, all, one))
    }

    pub(super) fn int(&mut self, value: i32) -> Value {
        self.func.int(Kind::I32, value.into())
    }

    pub(super) fn jump(&mut self, target: Block, args: Vec<Value>) {
        self.func[self.block].end = Terminator::Jump(target, args);
    }

    /// What `then` gives if the condition holds, and `otherwise` if not. It gets an anchor, and must leave the state
    /// as it is.
    pub(super) fn when(
        &mut self,
        condition: Value,
        otherwise: Value,
        then: impl FnOnce(&mut Self, Value) -> Parsed<Value>,
    ) -> Parsed<Value> {
        let [holds, fails] = match self.branch(condition) {
            [Some(holds), Some(fails)] => [holds, fails],
            [Some(_), _] => return then(self, condition),
            _ => return Ok(otherwise),
        };
        self.block = holds;
        let anchor = self.build(Op::Anchor, &[]);
        let Ok(value) = then(self, anchor) else {
            self.block = fails;
            return Ok(otherwise);
        };
        let join = self.func.new_block();
        self.jump(join, vec![value]);
        self.block = fails;
        self.jump(join, vec![otherwise]);
        self.block = join;
        Ok(self.func.add_param(join, self.func[value].stamp.meet(self.func[otherwise].stamp)))
    }

    /// Builds `body` for each int from 0 up to `count`. It too must leave the state as it is.
    pub(super) fn repeat(&mut self, count: Value, body: &dyn Fn(&mut Self, Value) -> Parsed) -> Parsed {
        if let Some(count @ ..=MAX_UNROLLED) = self.func.as_int(count) {
            return (0..count as i32).try_for_each(|index| {
                let index = self.int(index);
                body(self, index)
            });
        }
        let zero = self.int(0);
        let has_any = self.compare(Condition::Lt, zero, count);
        let run = |this: &mut Self, _| {
            let header = this.func.new_block();
            this.jump(header, vec![zero]);
            this.block = header;
            let index = this.func.add_param(header, Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1));
            body(this, index)?;
            let next = this.with(BinaryOp::Add, index, 1);
            let more = this.compare(Condition::Lt, next, count);
            let [again, exit] = [(); 2].map(|()| this.func.new_block());
            this.func[this.block].end = Terminator::Branch(more, [again, exit]);
            this.func[again].end = Terminator::Jump(header, vec![next]);
            this.block = exit;
            Ok(zero)
        };
        self.when(has_any, zero, run).map(drop)
    }
}
