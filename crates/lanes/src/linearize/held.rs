//! Stores that wait for the end of a vector of an inner loop's iterations.
//!
//! The arms of a branch run one after the other, so a store in one can come before a guard in another. It would then be
//! done for iterations that Java never reaches. In such a loop each store only notes its lanes, and the latch does them
//! all, in order.

use super::Linearizer;
use crate::{End, Var};
use sunda_ir::{Block, Kind, Loop, Op, Value};

pub(super) struct Held {
    block: Block,
    store: Value,
    lanes: Var,
}

impl Linearizer<'_> {
    /// In the preheader.
    pub(super) fn choose_to_hold(&mut self, id: Loop) {
        let (graph, func, data) = (self.graph, self.graph.func, &self.graph.loops[id]);
        let blocks = &graph.order[graph.position[data.header]..=graph.position[data.latch]];
        let mut after_store =
            func.insts_in(blocks).map(|inst| func[inst].op).skip_while(|op| !matches!(op, Op::Write(_)));
        if data.parent.is_some() && after_store.any(|op| op.guard().is_some()) {
            assert!(!func.reloads(&graph.cfg, data), "a loop that loads what it has stored needs its guards first");
            self.held = Some(Vec::new());
        }
    }

    /// Whether the store has to wait.
    pub(super) fn hold_store(&mut self, store: Value) -> bool {
        let Some(mut held) = self.held.take() else { return false };
        let lanes = self.owned_var(self.graph.loops.innermost(self.block), Kind::Bool, true);
        let mask = self.mask(self.block);
        self.code.copy(lanes, mask);
        held.push(Held { block: self.block, store, lanes });
        self.held = Some(held);
        true
    }

    /// In the latch. The operands still have the values that their blocks gave them.
    pub(super) fn release_stores(&mut self) {
        let latch = self.block;
        for Held { block, store, lanes } in self.held.take().unwrap_or_default() {
            let any = self.code.any(lanes);
            let [busy, next] = self.code.branch(any, None);
            self.code.switch_to(busy);
            self.block = block;
            self.set_mask(block, lanes);
            self.run_inst(store);
            self.code.end(End::Goto(next));
            self.code.switch_to(next);
        }
        self.block = latch;
    }
}
