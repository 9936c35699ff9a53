//! Building instructions at the end of one block.

use sunda_ir::{BinaryOp, Block, Condition, Function, Op, Terminator, UnaryOp, Value};

pub(crate) struct Cursor<'a> {
    func: &'a mut Function,
    block: Block,
}

impl Cursor<'_> {
    pub fn at(func: &mut Function, block: Block) -> Cursor<'_> {
        Cursor { func, block }
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.func.build(self.block, Op::Binary(op), &[x, y])
    }

    /// With a constant for the second operand.
    pub fn with(&mut self, op: BinaryOp, x: Value, constant: i64) -> Value {
        let y = self.func.int(self.func.kind(x), constant);
        self.binary(op, x, y)
    }

    pub fn compare(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.func.build(self.block, Op::Compare(condition), &[x, y])
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.func.build(self.block, Op::Unary(UnaryOp::Not), &[condition])
    }

    /// Ends the block with a branch on a comparison.
    pub fn branch(&mut self, condition: Condition, x: Value, y: Value, targets: [Block; 2]) {
        let holds = self.compare(condition, x, y);
        self.func[self.block].end = Terminator::Branch(holds, targets);
    }
}
