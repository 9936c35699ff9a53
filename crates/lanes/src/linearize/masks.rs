//! The mask of each block: the lanes that are at it.
//!
//! A mask starts each iteration of its loop empty, and each edge into its block adds the lanes that take that edge. All
//! those edges are taken before the block runs, so the mask is then exact. The edge into a loop's header replaces the
//! mask, since the lanes of the last iteration are done with it.
//!
//! Two kinds of block *inherit* a mask from an earlier point, which costs less than to collect it:
//!
//! - The reconvergence point of a divergent branch gets the mask of the branch. Each of those lanes gets there or gives
//!   up, and no other lane gets there.
//! - The *main exit* of a divergent loop gets the lanes that enter the loop, and each other exit takes its own away.
//!   The loop ends only when every lane has left it or given up, so the rest have taken the main exit.
//!
//! Both switch off the lanes that have given up, before they do anything else.

use super::Linearizer;
use crate::Var;
use crate::shapes::UNIFORM;
use sunda_ir::{BinaryOp, Block, Kind, Loop, Value};

impl Linearizer<'_> {
    pub(super) fn mask(&mut self, block: Block) -> Var {
        let mask = self.masks[block].unwrap_or_else(|| self.cleared_var(self.owner_of(block), Kind::Bool, true));
        self.masks[block] = Some(mask);
        mask
    }

    pub(super) fn set_mask(&mut self, block: Block, lanes: Var) {
        let mask = self.mask(block);
        self.code.copy(mask, lanes);
    }

    /// Sends each lane of the current block to its side of a divergent branch.
    pub(super) fn split_mask(&mut self, condition: Value, [if_true, if_false]: [Block; 2]) {
        let mask = self.mask(self.block);
        if let Some(join) = self.graph.reconvergence_point(self.block) {
            self.set_mask(join, mask);
            self.reconverges[join] = true;
        }
        let condition = self.operand(condition);
        let true_lanes = self.code.and(mask, condition);
        let false_lanes = self.code.and_not(mask, condition);
        self.take_edge(if_true, true_lanes);
        self.take_edge(if_false, false_lanes);
    }

    /// Notes that `lanes` go from the current block to `target`.
    pub(super) fn take_edge(&mut self, target: Block, lanes: Var) {
        let graph = self.graph;
        self.update_live_outs(target);
        let headed = graph.loops.headed_by(target);
        let entered = headed.filter(|&id| graph.loops[id].preheader == self.block);
        if let Some(exit) = entered.and_then(|id| self.main_exit(id)) {
            self.set_mask(exit, lanes);
        }
        for id in graph.left(self.block, target) {
            if let Some(exit) = self.main_exit(id).filter(|&exit| exit != target) {
                let before = self.mask(exit);
                let rest = self.code.and_not(before, lanes);
                self.set_mask(exit, rest);
            }
        }
        if self.inherits_mask(target) {
            return;
        }
        if headed.is_some() {
            self.set_mask(target, lanes);
        } else {
            let before = self.mask(target);
            let all = self.code.binary(BinaryOp::Or, before, lanes);
            self.set_mask(target, all);
        }
    }

    pub(super) fn inherits_mask(&self, block: Block) -> bool {
        let left = self.graph.cfg.preds[block].first().and_then(|&pred| self.graph.loops.innermost(pred));
        self.reconverges[block] || left.and_then(|id| self.main_exit(id)) == Some(block)
    }

    /// The first divergent exit that leaves just this loop, and does not give up.
    fn main_exit(&self, id: Loop) -> Option<Block> {
        let graph = self.graph;
        let loops = &graph.loops;
        if !self.shapes.divergent_loops[id] || graph.lane_loops.contains_key(&id) {
            return None;
        }
        let qualifies = |&(from, exit): &(Block, Block)| {
            let is_divergent = self.shapes.seen_from(from, graph.func[from].end.args()[0]) != UNIFORM;
            is_divergent && loops.innermost(from) == Some(id) && loops.innermost(exit) == loops[id].parent
        };
        graph.exits(id).filter(|&(_, exit)| !graph.gives_up(exit)).find(qualifies).map(|(_, exit)| exit)
    }
}
