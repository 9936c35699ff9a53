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
                for id in shapes.left_behind(block, value) {
                    if !self.shadows.contains_key(&(id, value)) {
                        let shadow = self.owned_var(graph.loops[id].parent, func.kind(value), true);
                        self.shadows.insert((id, value), shadow);
                    }
                }
            }
        }
    }

    pub(super) fn var(&self, value: Value) -> Var {
        self.vars[value].expect("all values are declared")
    }

    /// The value as the current block sees it.
    pub(super) fn operand(&mut self, value: Value) -> Var {
        match (self.shapes.left_behind(self.block, value).last(), self.shapes.of(value)) {
            (Some(id), _) => self.shadows[&(id, value)],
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
        if let Some(id) = self.graph.loops.headed_by(target).filter(|id| self.graph.lane_loops.contains_key(id)) {
            return self.enter_lane_loop(id);
        }
        let params = &self.graph.func[target].params;
        // A parameter may be another's argument.
        let mut copies = Vec::new();
        for (&param, &arg) in params.iter().zip(args) {
            let arg = self.operands_for(self.shapes.of(param), &[arg])[0];
            copies.push(self.code.give(self.code.kind(arg), self.code.is_wide(arg), |copy| Stmt::Copy(copy, arg)));
        }
        let (mask, shares_block) =
            (self.mask(self.block), self.shapes.divergent_joins[target] || self.may_be_idle[self.block]);
        for (&param, copy) in params.iter().zip(copies) {
            if shares_block {
                self.code.blend(self.var(param), copy, mask)
            } else {
                self.code.copy(self.var(param), copy)
            }
        }
    }

    /// Lanes that stay in the loop are updated too, and again when they leave.
    pub(super) fn update_shadows(&mut self, target: Block) {
        let (graph, block, lanes) = (self.graph, self.block, self.mask(self.block));
        let left: Vec<_> = graph.left(block, target).collect();
        let is_defined = |value| graph.homes[value].is_some_and(|home| graph.cfg.dominates(home, block));
        let shadows = self.shadows.iter().filter(|((id, value), _)| left.contains(id) && is_defined(*value));
        for (value, shadow) in shadows.map(|(key, &shadow)| (key.1, shadow)).collect::<Vec<_>>() {
            let now = self.operand(value);
            self.code.blend(shadow, now, lanes);
        }
    }

    pub(super) fn run_inst(&mut self, inst: Value) {
        let (func, result, mask) = (self.graph.func, self.var(inst), self.mask(self.block));
        let (args, shape) = (&func[inst].args[..], self.shapes.of(inst));
        let stmt = match func[inst].op {
            Op::Read(access) => self.read(result, access, args),
            Op::Write(access) => self.write(result, access, args),
            Op::Allocate => self.serve(result, Service::Allocate, args),
            Op::Atomic(op) => self.atomic(result, op, args),
            Op::Random => Stmt::Random(result),
            Op::Emit => {
                let value = self.operand(args[0]);
                return self.emit(value, mask);
            }
            Op::Math(function) => Stmt::Math { result, function, args: self.operands_for(shape, args), mask },
            Op::FirstAt => Stmt::FirstAt { result, keys: self.operands_for(shape, args), mask },
            Op::Lucky => Stmt::Lucky(result),
            op => Stmt::Compute(result, op, self.operands_for(shape, args)),
        };
        self.code.push(stmt);
    }
}
