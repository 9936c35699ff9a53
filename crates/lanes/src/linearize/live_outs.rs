//! The values of a divergent loop that are used behind it.
//!
//! Lanes leave such a loop at different times, and later iterations overwrite its variables in all lanes. So each
//! *live-out* value has a second, varying variable, which blocks behind the loop read. An exit copies the value to it
//! in the lanes that are on. Some of those stay in the loop, and get a later copy when they do leave. A lane that has
//! left is off, and keeps what it had.
//!
//! A live-out *running sum* needs no copy. Its second variable does the addition itself, under the mask, which is one
//! instruction and not two. The addition dominates the latch, so a lane does it once in each of its iterations, as it
//! does the original.

use super::Linearizer;
use crate::Var;
use rustc_hash::FxHashSet;
use sunda_ir::{BinaryOp, Block, Loop, Op, Value};

pub(super) struct LiveOut {
    pub var: Var,
    /// The blocks behind the loop that use it.
    users: Vec<Block>,
    /// If the value is a running sum: its place among the loop's parameters.
    sum_param: Option<usize>,
}

impl Linearizer<'_> {
    /// For a use of the value in the block.
    pub(super) fn declare_live_outs(&mut self, block: Block, value: Value) {
        let graph = self.graph;
        let shapes = self.shapes;
        for id in shapes.divergent_loops_left(block, value) {
            if let Some(live_out) = self.live_outs.get_mut(&(id, value)) {
                live_out.users.push(block);
            } else {
                let var = self.cleared_var(graph.loops[id].parent, graph.func.kind(value), true);
                let sum_param = self.sum_param(id, value);
                self.live_outs.insert((id, value), LiveOut { var, users: vec![block], sum_param });
            }
        }
    }

    fn sum_param(&self, id: Loop, value: Value) -> Option<usize> {
        let graph = self.graph;
        let func = graph.func;
        let data = &graph.loops[id];
        let is_own = graph.loops.innermost(graph.homes[value]?) == Some(id) && !graph.lane_loops.contains_key(&id);
        if !is_own || func[value].op != Op::Binary(BinaryOp::Add) {
            return None;
        }
        let mut carried = func[data.header].params.iter().zip(func[data.latch].end.args());
        carried.position(|(&param, &next)| next == value && func[value].args[0] == param)
    }

    /// In a preheader.
    pub(super) fn start_sums(&mut self, id: Loop, args: &[Value]) {
        let own = self.live_outs.iter().filter(|((owner, _), _)| *owner == id);
        let sums: Vec<(Var, usize)> = own.filter_map(|(_, out)| Some((out.var, out.sum_param?))).collect();
        for (var, param) in sums {
            let first = self.operand(args[param]);
            self.code.copy(var, first);
        }
    }

    /// Where the value has been computed.
    pub(super) fn add_to_sum(&mut self, value: Value) {
        let live_out = self.graph.loops.innermost(self.block).and_then(|id| self.live_outs.get(&(id, value)));
        if let Some(&LiveOut { var, sum_param: Some(_), .. }) = live_out {
            let term = self.operand(self.graph.func[value].args[1]);
            let mask = self.mask(self.block);
            self.code.add_where(var, term, mask);
        }
    }

    /// On an edge that may leave loops.
    pub(super) fn update_live_outs(&mut self, target: Block) {
        let graph = self.graph;
        let mask = self.mask(self.block);
        let left: Vec<Loop> = graph.left(self.block, target).collect();
        if left.is_empty() {
            return;
        }
        let reachable = self.reachable_from(target);
        let mut needed = Vec::new();
        for (&(id, value), live_out) in &self.live_outs {
            let is_defined = graph.homes[value].is_some_and(|home| graph.cfg.dominates(home, self.block));
            let is_used = live_out.users.iter().any(|user| reachable.contains(user));
            if left.contains(&id) && is_defined && is_used && live_out.sum_param.is_none() {
                needed.push((value, live_out.var));
            }
        }
        for (value, var) in needed {
            let now = self.operand(value);
            self.code.blend(var, now, mask);
        }
    }

    /// Without going round a loop.
    fn reachable_from(&self, start: Block) -> FxHashSet<Block> {
        let mut reached = FxHashSet::default();
        let mut work = vec![start];
        while let Some(block) = work.pop() {
            if reached.insert(block) {
                work.extend(self.graph.successors(block));
            }
        }
        reached
    }
}
