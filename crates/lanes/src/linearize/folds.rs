//! The running totals of a lane loop. Where order does not matter, each lane keeps its own until the loop ends.

use super::Linearizer;
use crate::{Stmt, Var};
use sunda_ir::{BinaryOp, Loop, Op, Value};

impl Linearizer<'_> {
    /// Each total's place among the loop's parameters, and the fold that gives its next value.
    fn folds_of(&self, id: Loop) -> Vec<(usize, Value, BinaryOp)> {
        let func = self.graph.func;
        let fold = |(index, &next): (usize, &Value)| {
            if let Op::Fold(op) = func[next].op { Some((index, next, op)) } else { None }
        };
        func[self.graph.loops[id].latch].end.args().iter().enumerate().filter_map(fold).collect()
    }

    fn neutral(&mut self, fold: Value, op: BinaryOp) -> Var {
        let kind = self.graph.func.kind(fold);
        self.code.constant(kind, op.neutral(kind).expect("the verifier has checked it"))
    }

    /// In the preheader.
    pub(super) fn start_folds(&mut self, id: Loop, args: &[Value]) {
        let (func, data) = (self.graph.func, &self.graph.loops[id]);
        for (index, fold, op) in self.folds_of(id) {
            self.code.copy(self.var(func[data.header].params[index]), self.var(args[index]));
            if op.is_associative(func.kind(fold)) {
                let (partial, neutral) = (self.owned_var(data.parent, func.kind(fold), true), self.neutral(fold, op));
                self.code.copy(partial, neutral);
                self.partials.insert(fold, partial);
            }
        }
    }

    pub(super) fn fold(&mut self, fold: Value, op: BinaryOp) {
        let (func, mask, neutral) = (self.graph.func, self.mask(self.block), self.neutral(fold, op));
        let [total, term] = [0, 1].map(|index| self.operand(func[fold].args[index]));
        let terms = self.code.compute(func.kind(fold), Op::Select, &[mask, term, neutral]);
        match self.partials.get(&fold) {
            Some(&partial) => self.code.update(op, partial, terms),
            None => {
                self.code.push(Stmt::Fold { result: total, op, total, terms });
                self.code.copy(self.var(fold), total);
            }
        }
    }

    /// Where the loop has run to its end.
    pub(super) fn end_folds(&mut self, id: Loop) {
        for (_, fold, op) in self.folds_of(id) {
            if let Some(&terms) = self.partials.get(&fold) {
                let (result, total) = (self.var(fold), self.var(self.graph.func[fold].args[0]));
                self.code.push(Stmt::Fold { result, op, total, terms });
            }
        }
    }
}
