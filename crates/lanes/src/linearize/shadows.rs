//! What a value of a divergent loop was in each lane when that lane left.

use super::Linearizer;
use crate::Var;
use rustc_hash::FxHashSet;
use sunda_ir::{BinaryOp, Block, Loop, Op, Value};

pub(super) struct Shadow {
    pub var: Var,
    /// The blocks behind the loop that use it.
    users: Vec<Block>,
    /// If the value is a running total: its place among the loop's parameters. The shadow then adds up by itself,
    /// under the mask, which is one instruction and not two.
    total: Option<usize>,
}

impl Linearizer<'_> {
    /// For a use of the value in the block.
    pub(super) fn declare_shadows(&mut self, block: Block, value: Value) {
        let (graph, shapes) = (self.graph, self.shapes);
        for id in shapes.left_behind(block, value) {
            let shadow = self.shadows.remove(&(id, value)).unwrap_or_else(|| Shadow {
                var: self.owned_var(graph.loops[id].parent, graph.func.kind(value), true),
                users: Vec::new(),
                total: self.running_total(id, value),
            });
            self.shadows.entry((id, value)).or_insert(shadow).users.push(block);
        }
    }

    fn running_total(&self, id: Loop, value: Value) -> Option<usize> {
        let (graph, func, data) = (self.graph, self.graph.func, &self.graph.loops[id]);
        let is_own = graph.loops.innermost(graph.homes[value]?) == Some(id) && !graph.lane_loops.contains_key(&id);
        (is_own && func[value].op == Op::Binary(BinaryOp::Add)).then_some(())?;
        let mut pairs = func[data.header].params.iter().zip(func[data.latch].end.args());
        pairs.position(|(&param, &next)| next == value && func[value].args[0] == param)
    }

    /// In a preheader.
    pub(super) fn start_totals(&mut self, id: Loop, args: &[Value]) {
        let totals = self.shadows.iter().filter(|(key, _)| key.0 == id);
        for (var, index) in totals.filter_map(|(_, shadow)| Some((shadow.var, shadow.total?))).collect::<Vec<_>>() {
            let first = self.operand(args[index]);
            self.code.copy(var, first);
        }
    }

    /// Where the value has been computed.
    pub(super) fn add_to_total(&mut self, value: Value) {
        let shadow = self.graph.loops.innermost(self.block).and_then(|id| self.shadows.get(&(id, value)));
        if let Some(&Shadow { var, total: Some(_), .. }) = shadow {
            let (term, mask) = (self.operand(self.graph.func[value].args[1]), self.mask(self.block));
            self.code.add_where(var, term, mask);
        }
    }

    /// On an edge that may leave loops. Lanes that stay are updated too, and again when they leave.
    pub(super) fn update_shadows(&mut self, target: Block) {
        let (graph, block, lanes) = (self.graph, self.block, self.mask(self.block));
        let left: Vec<_> = graph.left(block, target).collect();
        let (mut reached, mut work) = (FxHashSet::default(), Vec::from_iter((!left.is_empty()).then_some(target)));
        while let Some(next) = work.pop() {
            work.extend(reached.insert(next).then(|| graph.successors(next)).into_iter().flatten());
        }
        let is_defined = |value| graph.homes[value].is_some_and(|home| graph.cfg.dominates(home, block));
        let is_needed =
            |shadow: &Shadow| shadow.total.is_none() && shadow.users.iter().any(|user| reached.contains(user));
        let shadows = self
            .shadows
            .iter()
            .filter(|((id, value), shadow)| left.contains(id) && is_defined(*value) && is_needed(shadow));
        for (value, shadow) in shadows.map(|(key, shadow)| (key.1, shadow.var)).collect::<Vec<_>>() {
            let now = self.operand(value);
            self.code.blend(shadow, now, lanes);
        }
    }
}
