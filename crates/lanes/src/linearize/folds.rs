//! The running totals of a lane loop.
//!
//! Where the operation is exactly associative and commutative, each lane keeps a partial total, and they are combined
//! once, when the loop ends. A sum or a product of floats is not, so each vector's terms go into the total at once,
//! from the lowest lane up, which is Java's order. A lane that is off gives the neutral value, which changes no bit.

use super::Linearizer;
use crate::{Stmt, Var};
use sunda_ir::{BinaryOp, Loop, Op, Value};

struct Fold {
    /// The total's place among the loop's parameters.
    param: usize,
    /// The instruction that gives its next value.
    inst: Value,
    op: BinaryOp,
}

impl Linearizer<'_> {
    fn folds_of(&self, id: Loop) -> Vec<Fold> {
        let func = self.graph.func;
        let fold = |(param, &inst): (usize, &Value)| match func[inst].op {
            Op::Fold(op) => Some(Fold { param, inst, op }),
            _ => None,
        };
        func[self.graph.loops[id].latch].end.args().iter().enumerate().filter_map(fold).collect()
    }

    fn neutral(&mut self, inst: Value, op: BinaryOp) -> Var {
        let kind = self.graph.func.kind(inst);
        self.code.constant(kind, op.neutral(kind).expect("the IR's verifier has checked it"))
    }

    /// In the preheader.
    pub(super) fn start_folds(&mut self, id: Loop, args: &[Value]) {
        let func = self.graph.func;
        let data = &self.graph.loops[id];
        for Fold { param, inst, op } in self.folds_of(id) {
            self.code.copy(self.var(func[data.header].params[param]), self.var(args[param]));
            if op.is_associative(func.kind(inst)) {
                let partial = self.cleared_var(data.parent, func.kind(inst), true);
                let neutral = self.neutral(inst, op);
                self.code.copy(partial, neutral);
                self.partials.insert(inst, partial);
            }
        }
    }

    pub(super) fn fold(&mut self, inst: Value, op: BinaryOp) {
        let func = self.graph.func;
        let mask = self.mask(self.block);
        let neutral = self.neutral(inst, op);
        let total = self.operand(func[inst].args[0]);
        let term = self.operand(func[inst].args[1]);
        let terms = self.code.compute(func.kind(inst), Op::Select, &[mask, term, neutral]);
        match self.partials.get(&inst) {
            Some(&partial) => self.code.update(op, partial, terms),
            None => {
                self.code.push(Stmt::Fold { result: total, op, total, terms });
                self.code.copy(self.var(inst), total);
            }
        }
    }

    /// Where the loop has run to its end.
    pub(super) fn end_folds(&mut self, id: Loop) {
        for Fold { inst, op, .. } in self.folds_of(id) {
            if let Some(&terms) = self.partials.get(&inst) {
                let total = self.var(self.graph.func[inst].args[0]);
                self.code.push(Stmt::Fold { result: self.var(inst), op, total, terms });
            }
        }
    }
}
