//! Values, their variables, and the instructions that are neither guards nor control flow.

use super::Linearizer;
use crate::shapes::Shape;
use crate::{Stmt, Var};
use sunda_ir::{Block, Op, Value};
use sunda_kernel::Service;

impl Linearizer<'_> {
    /// Makes the variables, and reads the arguments.
    pub(super) fn declare_values(&mut self) {
        let (graph, func, shapes) = (self.graph, self.graph.func, self.shapes);
        for &block in &graph.order {
            let params = func[block].params.iter().map(|&param| (param, self.outside(block)));
            let insts = func[block].insts.iter().map(|&inst| (inst, graph.loops.innermost(block)));
            for (value, owner) in params.chain(insts).collect::<Vec<_>>() {
                self.vars[value] = Some(self.owned_var(owner, func.kind(value), shapes.of(value) == Shape::Varying));
            }
            for value in graph.uses(block) {
                match func[value].op {
                    _ if self.vars[value].is_some() => {}
                    Op::Const(bits) => self.vars[value] = Some(self.code.constant(func.kind(value), bits)),
                    Op::Arg(index) => {
                        self.vars[value] = Some(self.code.give(func.kind(value), false, |var| Stmt::Arg(var, index)))
                    }
                    _ => unreachable!("a definition comes before its uses"),
                }
                self.declare_shadows(block, value);
            }
        }
    }

    pub(super) fn var(&self, value: Value) -> Var {
        self.vars[value].expect("all values are declared")
    }

    /// The value as the current block sees it.
    pub(super) fn operand(&mut self, value: Value) -> Var {
        match (self.shapes.left_behind(self.block, value).last(), self.shapes.of(value)) {
            (Some(id), _) => self.shadows[&(id, value)].var,
            (None, Shape::Strided(stride)) if stride != 0 => self.code.ramp(self.var(value), stride),
            (None, _) => self.var(value),
        }
    }

    /// What a value of `shape` is made from: a strided one takes lane 0 of its operands.
    pub(super) fn operands_for(&mut self, shape: Shape, values: &[Value]) -> Vec<Var> {
        values
            .iter()
            .map(|&value| if shape == Shape::Varying { self.operand(value) } else { self.var(value) })
            .collect()
    }

    pub(super) fn pass(&mut self, target: Block, args: &[Value]) {
        match self.graph.loops.headed_by(target) {
            Some(id) if self.graph.lane_loops.contains_key(&id) => return self.enter_lane_loop(id, args),
            Some(id) if self.graph.loops[id].preheader == self.block => self.start_totals(id, args),
            _ => {}
        }
        let params = &self.graph.func[target].params;
        // A parameter may be another's argument.
        let mut copies = Vec::new();
        for (&param, &arg) in params.iter().zip(args) {
            let arg = self.operands_for(self.shapes.of(param), &[arg])[0];
            copies.push(self.code.give(self.code.kind(arg), self.code.is_wide(arg), |copy| Stmt::Copy(copy, arg)));
        }
        // No lane can have got there before those of the first edge, which is passed only once.
        let (graph, mask) = (self.graph, self.mask(self.block));
        let is_first = graph.cfg.preds[target].iter().all(|&pred| graph.position[pred] >= graph.position[self.block])
            && graph.left(self.block, target).next().is_none();
        let shares_block = !is_first && (self.shapes.divergent_joins[target] || self.may_be_idle[self.block]);
        for (&param, copy) in params.iter().zip(copies) {
            if shares_block {
                self.code.blend(self.var(param), copy, mask)
            } else {
                self.code.copy(self.var(param), copy)
            }
        }
    }

    pub(super) fn run_inst(&mut self, inst: Value) {
        let (func, result, mask) = (self.graph.func, self.var(inst), self.mask(self.block));
        let (args, shape) = (&func[inst].args[..], self.shapes.of(inst));
        let stmt = match func[inst].op {
            Op::Read(access) => self.read(result, access, args),
            Op::Write(_) if self.hold_store(inst) => return,
            Op::Write(access) => self.write(result, access, args),
            Op::Allocate => self.serve(result, Service::Allocate, args),
            Op::Atomic(op) => self.atomic(result, op, args),
            Op::Random => Stmt::Random(result),
            Op::Fence => return self.code.push(Stmt::Fence),
            Op::KeepAlive => {
                let object = self.operand(args[0]);
                return self.code.push(Stmt::KeepAlive(object));
            }
            Op::Emit => {
                let value = self.operand(args[0]);
                return self.emit(value, mask);
            }
            Op::Math(function) => Stmt::Math { result, function, args: self.operands_for(shape, args), mask },
            Op::FirstAt => Stmt::FirstAt { result, keys: self.operands_for(shape, args), mask },
            Op::Fold(op) => return self.fold(inst, op),
            Op::LanesOn => {
                let count = self.count_lanes(mask);
                Stmt::Copy(result, count)
            }
            Op::Lucky => Stmt::Lucky(result),
            op => Stmt::Compute(result, op, self.operands_for(shape, args)),
        };
        self.code.push(stmt);
        self.add_to_total(inst);
    }
}
