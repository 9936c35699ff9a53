//! Values, their variables, and the instructions that are neither guards nor control flow.

use super::Linearizer;
use crate::shapes::Shape;
use crate::{Stmt, Var};
use sunda_ir::{Block, LoadCheck, Loop, Op, Value};
use sunda_kernel::Service;

impl Linearizer<'_> {
    /// Makes the variables, and reads the arguments. It must do so in the entry, since a pause does not update them.
    pub(super) fn declare_values(&mut self) {
        let graph = self.graph;
        for &block in &graph.order {
            for &param in &graph.func[block].params {
                self.declare(param, self.owner_of(block));
            }
            for &inst in &graph.func[block].insts {
                self.declare(inst, graph.loops.innermost(block));
            }
            for value in graph.uses(block) {
                if self.vars[value].is_none() {
                    self.vars[value] = Some(self.constant_or_argument(value));
                }
                self.declare_live_outs(block, value);
                self.clear_around_use(block, value);
            }
        }
    }

    fn declare(&mut self, value: Value, owner: Option<Loop>) {
        let varying = self.shapes.of(value) == Shape::Varying;
        self.vars[value] = Some(self.cleared_var(owner, self.graph.func.kind(value), varying));
    }

    /// A value may come from a loop that has ended before the block. Control can pass that loop by when it has no
    /// lanes, and still get to the use, with none on. So the loop around both clears the value's variables too. They
    /// are then defined on every path, and a pause on the way never saves junk as a reference.
    fn clear_around_use(&mut self, block: Block, value: Value) {
        let graph = self.graph;
        let left = Vec::from_iter(graph.homes[value].into_iter().flat_map(|home| graph.left(home, block)));
        let Some(&outermost) = left.last() else { return };
        let live_outs = left.iter().filter_map(|&id| self.live_outs.get(&(id, value))).map(|live_out| live_out.var);
        let vars = Vec::from_iter(live_outs.chain([self.var(value)]));
        let cleared = self.cleared.entry(graph.loops[outermost].parent).or_default();
        for var in vars {
            if !cleared.contains(&var) {
                cleared.push(var);
            }
        }
    }

    fn constant_or_argument(&mut self, value: Value) -> Var {
        let kind = self.graph.func.kind(value);
        match self.graph.func[value].op {
            Op::Const(bits) => self.code.constant(kind, bits),
            Op::Arg(index) => self.code.define(kind, false, |var| Stmt::Arg(var, index)),
            _ => unreachable!("a definition comes before its uses"),
        }
    }

    /// The variable that the value's definition assigns.
    pub(super) fn var(&self, value: Value) -> Var {
        self.vars[value].expect("all values are declared")
    }

    /// The value in each lane, as the current block sees it.
    pub(super) fn operand(&mut self, value: Value) -> Var {
        if let Some(id) = self.shapes.divergent_loops_left(self.block, value).last() {
            return self.live_outs[&(id, value)].var;
        }
        match self.shapes.of(value) {
            Shape::Strided(stride) if stride != 0 => self.code.ramp(self.var(value), stride),
            _ => self.var(value),
        }
    }

    /// What a value of `shape` is made from: a strided one takes lane 0 of its operand.
    fn operand_for(&mut self, shape: Shape, value: Value) -> Var {
        if shape == Shape::Varying { self.operand(value) } else { self.var(value) }
    }

    pub(super) fn operands_for(&mut self, shape: Shape, values: &[Value]) -> Vec<Var> {
        values.iter().map(|&value| self.operand_for(shape, value)).collect()
    }

    /// Assigns the parameters of a jump's target.
    pub(super) fn pass_arguments(&mut self, target: Block, args: &[Value]) {
        let graph = self.graph;
        match graph.loops.headed_by(target) {
            Some(id) if graph.lane_loops.contains_key(&id) => return self.enter_lane_loop(id, args),
            Some(id) if graph.loops[id].preheader == self.block => self.start_sums(id, args),
            _ => {}
        }
        // A parameter may be another's argument, so all are read before any is assigned.
        let params = &graph.func[target].params;
        let mut copies = Vec::new();
        for (&param, &arg) in params.iter().zip(args) {
            let arg = self.operand_for(self.shapes.of(param), arg);
            copies.push(self.code.define(self.code.kind(arg), self.code.is_varying(arg), |copy| Stmt::Copy(copy, arg)));
        }
        let mask = self.mask(self.block);
        let must_blend = self.others_may_wait_at(target);
        for (&param, copy) in params.iter().zip(copies) {
            if must_blend {
                self.code.blend(self.var(param), copy, mask)
            } else {
                self.code.copy(self.var(param), copy)
            }
        }
    }

    /// Whether lanes may be at the target already, with their own values in its parameters.
    fn others_may_wait_at(&self, target: Block) -> bool {
        let graph = self.graph;
        // No lane can have got there before those of the first edge, unless that edge is taken more than once.
        let is_first = graph.cfg.preds[target].iter().all(|&pred| graph.position[pred] >= graph.position[self.block]);
        let is_taken_once = graph.left(self.block, target).next().is_none();
        !(is_first && is_taken_once) && (self.shapes.divergent_joins[target] || self.may_be_empty[self.block])
    }

    pub(super) fn lower_inst(&mut self, inst: Value) {
        let func = self.graph.func;
        let args = &func[inst].args[..];
        let shape = self.shapes.of(inst);
        let result = self.var(inst);
        let mask = self.mask(self.block);
        let stmt = match func[inst].op {
            Op::Read(access) => self.read(result, access, args),
            Op::Write(_) if self.deferred.is_some() && !func.is_in_lane_scratch(inst) => return self.defer_store(inst),
            Op::Write(access) => self.write(result, access, args),
            Op::Allocate => self.serve(result, Service::Allocate, args),
            Op::Atomic(op) => self.atomic(result, op, args),
            Op::LaneScratch => Stmt::Clear(vec![result]),
            // Under a load barrier, two different words may stand for one object.
            Op::Disjoint if self.plan.load_check != LoadCheck::None => Stmt::Clear(vec![result]),
            Op::Disjoint if args.len() == 1 => self.serve(result, Service::Distinct, args),
            Op::Disjoint => self.serve(result, Service::Disjoint, args),
            Op::Random => Stmt::Random(result),
            Op::Lucky => Stmt::Lucky(result),
            Op::Fence => Stmt::Fence,
            Op::KeepAlive => Stmt::KeepAlive(self.operand(args[0])),
            Op::Emit => return self.emit(args[0]),
            Op::Fold(op) => return self.fold(inst, op),
            Op::Math(function) => Stmt::Math { result, function, args: self.operands_for(shape, args), mask },
            Op::FirstAt => Stmt::FirstAt { result, keys: self.operands_for(shape, args), mask },
            Op::LanesOn => Stmt::Copy(result, self.code.count(mask)),
            op => Stmt::Compute(result, op, self.operands_for(shape, args)),
        };
        self.code.push(stmt);
        self.add_to_sum(inst);
    }
}
