//! Appends lane code to the current block.

use crate::{Across, BasicBlock, End, Label, Program, Stmt, Var, VarData};
use sunda_ir::{BinaryOp, Condition, Kind, Op, UnaryOp};

pub(super) struct Builder {
    pub program: Program,
    current: Label,
}

impl Builder {
    pub fn new(lanes: u32, across_elements: bool) -> Builder {
        let mut program = Program { lanes, across_elements, ..Program::default() };
        Builder { current: program.blocks.push(BasicBlock::default()), program }
    }

    /// A block that returns, unless it is given another end.
    pub fn new_label(&mut self) -> Label {
        self.program.blocks.push(BasicBlock::default())
    }

    pub fn switch_to(&mut self, label: Label) {
        self.current = label;
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.program.blocks[self.current].stmts.push(stmt);
    }

    pub fn end(&mut self, end: End) {
        self.program.blocks[self.current].end = end;
    }

    /// Gives the labels for true and for false.
    pub fn branch(&mut self, condition: Var, rare: Option<bool>) -> [Label; 2] {
        let targets = [self.new_label(), self.new_label()];
        self.end(End::Branch { condition, targets, rare });
        targets
    }

    pub fn var(&mut self, kind: Kind, varying: bool) -> Var {
        self.program.vars.push(VarData { kind, varying, constant: None })
    }

    pub fn uniform(&mut self, kind: Kind) -> Var {
        self.var(kind, false)
    }

    pub fn varying(&mut self, kind: Kind) -> Var {
        self.var(kind, true)
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Var {
        self.program.vars.push(VarData { kind, varying: false, constant: Some(kind.normalize(bits)) })
    }

    pub fn kind(&self, var: Var) -> Kind {
        self.program.vars[var].kind
    }

    pub fn is_varying(&self, var: Var) -> bool {
        self.program.vars[var].varying
    }

    pub fn copy(&mut self, to: Var, from: Var) {
        self.push(Stmt::Copy(to, from));
    }

    pub fn set(&mut self, var: Var, bits: u64) {
        let constant = self.constant(self.kind(var), bits);
        self.copy(var, constant);
    }

    /// A new variable that a statement assigns.
    pub fn define(&mut self, kind: Kind, varying: bool, stmt: impl FnOnce(Var) -> Stmt) -> Var {
        let result = self.var(kind, varying);
        self.push(stmt(result));
        result
    }

    pub fn compute(&mut self, kind: Kind, op: Op, args: &[Var]) -> Var {
        let varying = args.iter().any(|&arg| self.is_varying(arg));
        self.define(kind, varying, |result| Stmt::Compute(result, op, args.to_vec()))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Var, y: Var) -> Var {
        self.compute(self.kind(x), Op::Binary(op), &[x, y])
    }

    pub fn binary_imm(&mut self, op: BinaryOp, x: Var, constant: i64) -> Var {
        let y = self.constant(self.kind(x), constant as u64);
        self.binary(op, x, y)
    }

    /// `x = x op y`.
    pub fn update(&mut self, op: BinaryOp, x: Var, y: Var) {
        self.push(Stmt::Compute(x, Op::Binary(op), vec![x, y]));
    }

    /// `x = y` in the lanes of the mask.
    pub fn blend(&mut self, x: Var, y: Var, mask: Var) {
        self.push(Stmt::Compute(x, Op::Select, vec![mask, y, x]));
    }

    /// `x += y` in the lanes of the mask.
    pub fn add_where(&mut self, x: Var, mut y: Var, mask: Var) {
        if self.program.vars[y].constant.is_some() && self.kind(y).is_int() {
            y = self.define(self.kind(y), false, |result| Stmt::Opaque(result, y));
        }
        let sum = self.binary(BinaryOp::Add, x, y);
        self.blend(x, sum, mask);
    }

    pub fn convert(&mut self, kind: Kind, x: Var) -> Var {
        if self.kind(x) == kind { x } else { self.compute(kind, Op::Convert(kind), &[x]) }
    }

    pub fn less(&mut self, x: Var, y: Var) -> Var {
        self.compute(Kind::Bool, Op::Compare(Condition::Lt), &[x, y])
    }

    pub fn and(&mut self, x: Var, y: Var) -> Var {
        self.binary(BinaryOp::And, x, y)
    }

    pub fn and_not(&mut self, x: Var, y: Var) -> Var {
        let not = self.compute(Kind::Bool, Op::Unary(UnaryOp::Not), &[y]);
        self.and(x, not)
    }

    pub fn ramp(&mut self, first: Var, stride: i64) -> Var {
        self.define(self.kind(first), true, |result| Stmt::Ramp(result, first, stride))
    }

    pub fn across(&mut self, how: Across, x: Var) -> Var {
        let kind = if let Across::Bits = how { Kind::I64 } else { self.kind(x) };
        self.define(kind, false, |result| Stmt::Across(result, how, x))
    }

    pub fn any(&mut self, mask: Var) -> Var {
        self.across(Across::Any, mask)
    }

    /// How many lanes are on.
    pub fn count(&mut self, mask: Var) -> Var {
        let bits = self.across(Across::Bits, mask);
        let count = self.compute(Kind::I64, Op::Unary(UnaryOp::BitCount), &[bits]);
        self.convert(Kind::I32, count)
    }
}
