//! Appends lane code.

use crate::{Across, End, Label, Program, Run, Stmt, Var, VarData};
use sunda_ir::{BinaryOp, Condition, Kind, Op, UnaryOp};

pub(super) struct Builder {
    pub program: Program,
    current: Label,
}

impl Builder {
    pub fn new(lanes: u32) -> Builder {
        let mut program = Program { lanes, ..Program::default() };
        Builder { current: program.runs.push(Run::default()), program }
    }

    pub fn current(&self) -> Label {
        self.current
    }

    pub fn new_label(&mut self) -> Label {
        self.program.runs.push(Run::default())
    }

    pub fn switch_to(&mut self, label: Label) {
        self.current = label;
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.program.runs[self.current].stmts.push(stmt);
    }

    pub fn end(&mut self, end: End) {
        self.program.runs[self.current].end = end;
    }

    /// Gives the labels for true and for false.
    pub fn branch(&mut self, condition: Var, rare: Option<bool>) -> [Label; 2] {
        let targets = [(); 2].map(|()| self.new_label());
        self.end(End::If { condition, targets, rare });
        targets
    }

    pub fn var(&mut self, kind: Kind, wide: bool) -> Var {
        self.program.vars.push(VarData { kind, wide, constant: None })
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Var {
        self.program.vars.push(VarData { kind, wide: false, constant: Some(kind.normalize(bits)) })
    }

    pub fn kind(&self, var: Var) -> Kind {
        self.program.vars[var].kind
    }

    pub fn is_wide(&self, var: Var) -> bool {
        self.program.vars[var].wide
    }

    pub fn copy(&mut self, to: Var, from: Var) {
        self.push(Stmt::Copy(to, from));
    }

    pub fn set(&mut self, var: Var, bits: u64) {
        let constant = self.constant(self.kind(var), bits);
        self.copy(var, constant);
    }

    /// A new variable that a statement assigns.
    pub fn give(&mut self, kind: Kind, wide: bool, stmt: impl FnOnce(Var) -> Stmt) -> Var {
        let result = self.var(kind, wide);
        self.push(stmt(result));
        result
    }

    pub fn compute(&mut self, kind: Kind, op: Op, args: &[Var]) -> Var {
        self.give(kind, args.iter().any(|&arg| self.is_wide(arg)), |result| Stmt::Compute(result, op, args.to_vec()))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Var, y: Var) -> Var {
        self.compute(self.kind(x), Op::Binary(op), &[x, y])
    }

    pub fn with(&mut self, op: BinaryOp, x: Var, constant: i64) -> Var {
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
    pub fn add_where(&mut self, x: Var, y: Var, mask: Var) {
        let is_known = self.program.vars[y].constant.is_some() && self.kind(y).is_int();
        let y = if is_known { self.give(self.kind(y), false, |result| Stmt::Hide(result, y)) } else { y };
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
        self.give(self.kind(first), true, |result| Stmt::Ramp(result, first, stride))
    }

    pub fn across(&mut self, how: Across, x: Var) -> Var {
        let kind = if let Across::Bits = how { Kind::I64 } else { self.kind(x) };
        self.give(kind, false, |result| Stmt::Across(result, how, x))
    }

    pub fn any(&mut self, mask: Var) -> Var {
        self.across(Across::Any, mask)
    }
}
