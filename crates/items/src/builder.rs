//! Appends item code.

use crate::{Address, Atomic, BasicBlock, End, Label, Loading, Program, Stmt, Var, VarData};
use sunda_ir::{BinaryOp, Condition, Kind, Op};

pub(crate) struct Builder {
    pub program: Program,
    pub current: Label,
}

impl Builder {
    pub fn new() -> Builder {
        let mut program = Program::default();
        Builder { current: program.blocks.push(BasicBlock::default()), program }
    }

    pub fn new_label(&mut self) -> Label {
        self.program.blocks.push(BasicBlock::default())
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.program.blocks[self.current].stmts.push(stmt);
    }

    pub fn end(&mut self, end: End) {
        self.program.blocks[self.current].end = end;
    }

    /// Goes on where the condition holds, as it mostly does. Gives the label for where it does not, which returns.
    pub fn require(&mut self, condition: Var) -> Label {
        let targets = [self.new_label(), self.new_label()];
        self.end(End::Branch { condition, targets, rare: Some(false) });
        self.current = targets[0];
        targets[1]
    }

    pub fn unless(&mut self, condition: Var, body: impl FnOnce(&mut Builder)) {
        let inside = self.require(condition);
        let after = std::mem::replace(&mut self.current, inside);
        body(self);
        self.go_on_at(after);
    }

    pub fn go_on_at(&mut self, label: Label) {
        self.end(End::Jump(label));
        self.current = label;
    }

    /// Whether all of these hold, if there are any.
    pub fn all(&mut self, conditions: Vec<Var>) -> Option<Var> {
        conditions.into_iter().reduce(|one, other| self.binary(BinaryOp::And, one, other))
    }

    pub fn var(&mut self, kind: Kind) -> Var {
        self.program.vars.push(VarData { kind: plain(kind), is_reference: kind == Kind::Ref, constant: None })
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Var {
        let var = self.var(kind);
        self.program.vars[var].constant = Some(kind.normalize(bits));
        var
    }

    pub fn kind(&self, var: Var) -> Kind {
        self.program.vars[var].kind
    }

    /// A new variable that a statement assigns.
    pub fn define(&mut self, kind: Kind, stmt: impl FnOnce(Var) -> Stmt) -> Var {
        let result = self.var(kind);
        self.push(stmt(result));
        result
    }

    pub fn compute(&mut self, kind: Kind, op: Op, args: &[Var]) -> Var {
        self.define(kind, |result| Stmt::Compute(result, op, args.to_vec()))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Var, y: Var) -> Var {
        self.compute(self.kind(x), Op::Binary(op), &[x, y])
    }

    pub fn binary_imm(&mut self, op: BinaryOp, x: Var, constant: i64) -> Var {
        let y = self.constant(self.kind(x), constant as u64);
        self.binary(op, x, y)
    }

    pub fn compare(&mut self, condition: Condition, x: Var, y: Var) -> Var {
        self.compute(Kind::Bool, Op::Compare(condition), &[x, y])
    }

    pub fn is_zero(&mut self, x: Var) -> Var {
        let zero = self.constant(self.kind(x), 0);
        self.compare(Condition::Eq, x, zero)
    }

    pub fn convert(&mut self, kind: Kind, x: Var) -> Var {
        if self.kind(x) == kind { x } else { self.compute(kind, Op::Convert(kind), &[x]) }
    }

    /// Without a sign.
    pub fn load(&mut self, kind: Kind, address: Address, loading: Loading) -> Var {
        self.define(kind, |result| Stmt::Load { result, address, signed: false, loading })
    }

    pub fn store_constant(&mut self, address: Address, bits: u64) {
        let value = self.constant(if address.bytes == 8 { Kind::I64 } else { Kind::I32 }, bits);
        self.push(Stmt::Store(address, value));
    }

    pub fn atomic(&mut self, how: Atomic, address: Address, value: Var) -> Var {
        self.define(self.kind(value), |result| Stmt::Atomic { result, how, address, value })
    }
}

fn plain(kind: Kind) -> Kind {
    if matches!(kind, Kind::Ref | Kind::Pointer) { Kind::I64 } else { kind }
}
