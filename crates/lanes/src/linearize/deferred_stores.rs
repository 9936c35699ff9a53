//! Stores that wait for the end of a vector of an inner loop's iterations.
//!
//! Along an inner loop, no lane may store if a lower one gives up, since Java never reaches its iteration. That is easy
//! where all guards run before all stores. But the arms of a branch run one after the other, so a store in one can come
//! before a guard in another. In such a loop each store only notes its lanes, and the latch does them all, in order.
//!
//! Nothing in between misses the stores. Iterations are independent, so no lane loads what another stores, and a loop
//! in which a lane may load what it has stored itself does not get here. The latch finds the operands as the store's
//! block left them: the store is not in an inner loop, so that block and all that define its operands are done for this
//! vector.

use super::Linearizer;
use crate::{End, Var};
use sunda_ir::{Block, Kind, Loop, Op, Value};

pub(super) struct DeferredStore {
    block: Block,
    store: Value,
    lanes: Var,
}

impl Linearizer<'_> {
    /// In the preheader of a lane loop.
    pub(super) fn decide_to_defer(&mut self, id: Loop) {
        let graph = self.graph;
        let data = &graph.loops[id];
        let blocks = &graph.order[graph.position[data.header]..=graph.position[data.latch]];
        let shared = graph.func.insts_in(blocks).filter(|&inst| !graph.func.is_in_lane_scratch(inst));
        let ops = shared.map(|inst| graph.func[inst].op);
        let guard_follows_store = ops.skip_while(|op| !matches!(op, Op::Write(_))).any(|op| op.guard().is_some());
        if data.parent.is_some() && guard_follows_store {
            let reloads = graph.func.reloads(&graph.cfg, data);
            assert!(!reloads, "a loop that loads what it has stored needs its guards first");
            log::debug!("the stores of the loop at {} wait for its latch, since a guard follows one", data.header);
            self.deferred = Some(Vec::new());
        }
    }

    pub(super) fn defer_store(&mut self, store: Value) {
        let lanes = self.cleared_var(self.graph.loops.innermost(self.block), Kind::Bool, true);
        let mask = self.mask(self.block);
        self.code.copy(lanes, mask);
        self.deferred.get_or_insert_default().push(DeferredStore { block: self.block, store, lanes });
    }

    /// In the latch.
    pub(super) fn do_deferred_stores(&mut self, id: Loop) {
        let latch = self.block;
        for DeferredStore { block, store, lanes } in self.deferred.take().unwrap_or_default() {
            debug_assert_eq!(self.graph.loops.innermost(block), Some(id), "a lane loop's inner loops store nothing");
            let any = self.code.any(lanes);
            let [has_lanes, next] = self.code.branch(any, None);
            self.code.switch_to(has_lanes);
            self.block = block;
            self.set_mask(block, lanes);
            self.lower_inst(store);
            self.code.end(End::Jump(next));
            self.code.switch_to(next);
        }
        self.block = latch;
    }
}
