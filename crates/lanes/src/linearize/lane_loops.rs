//! The loops whose iterations the lanes take: the element loop, and inner loops that a pass has marked.
//!
//! One round of such a loop is a *vector*. The counter holds lane 0's iteration, and the header switches on as many
//! lanes as iterations are left. That number is worked out once, as a long, so it does not wrap, and it is at least
//! one, since the IR tests a loop at its end.
//!
//! A kernel stops after the vector in which a lane gave up, so no more frames wait than there are lanes.
//!
//! Along an inner loop, the lanes are iterations of one element, which must seem to run in order. All of such a loop's
//! guards run before its stores, which may have to be [deferred](super::deferred_stores), and a lane above one that
//! gave up stores nothing. So the heap is as the lowest such lane would find it, and its frame is the element's.

use super::Linearizer;
use crate::whole_vectors::LaneLoop;
use crate::{Stmt, Var};
use sunda_ir::{BinaryOp, Kind, Loop, Value};

impl Linearizer<'_> {
    /// The iterations in a full vector.
    fn step(&self, id: Loop) -> i64 {
        if self.graph.lane_loops[&id].fills_lanes { self.plan.lanes.into() } else { 1 }
    }

    /// In the preheader.
    pub(super) fn enter_lane_loop(&mut self, id: Loop, args: &[Value]) {
        self.start_folds(id, args);
        self.decide_to_defer(id);
        let counted = self.graph.lane_loops[&id].counted;
        self.code.copy(self.var(counted.counter), self.var(counted.start));
        let start = self.code.convert(Kind::I64, self.var(counted.start));
        let limit = self.code.convert(Kind::I64, self.var(counted.limit));
        let distance = self.code.binary(BinaryOp::Sub, limit, start);
        let trips = self.code.binary_imm(BinaryOp::Add, distance, counted.inclusive.into());
        let trips = self.code.binary_imm(BinaryOp::Max, trips, 1);
        let remaining = self.cleared_var(self.graph.loops[id].parent, Kind::I64, false);
        self.code.copy(remaining, trips);
        self.remaining.insert(id, remaining);
    }

    /// In the header.
    pub(super) fn start_vector(&mut self, id: Loop) {
        let mut cleared = vec![self.results.given_up, self.results.any_given_up];
        if id == self.graph.loops.element_loop() {
            cleared.extend(self.output_of_one_vector());
        }
        self.code.push(Stmt::Clear(cleared));
        let count = match self.step(id) {
            1 => self.code.constant(Kind::I64, 1),
            step => self.code.binary_imm(BinaryOp::Min, self.remaining[&id], step),
        };
        self.counts.insert(id, count);
        let zero = self.code.constant(Kind::I32, 0);
        let count = self.code.convert(Kind::I32, count);
        let lane = self.code.ramp(zero, 1);
        let on = self.code.less(lane, count);
        self.set_mask(self.block, on);
    }

    /// In the latch.
    pub(super) fn end_vector(&mut self, id: Loop) {
        let graph = self.graph;
        let lane_loop = graph.lane_loops[&id];
        let is_element_loop = id == graph.loops.element_loop();
        let counter = self.var(lane_loop.counted.counter);
        let remaining = self.remaining[&id];
        self.do_deferred_stores(id);
        if is_element_loop {
            self.append_ordered();
        }
        let [stopped, complete] = self.code.branch(self.results.any_given_up, Some(true));

        self.code.switch_to(complete);
        let step = self.code.constant(Kind::I64, self.step(id) as u64);
        let has_more = self.code.less(step, remaining);
        let [more, done] = self.code.branch(has_more, None);

        self.code.switch_to(more);
        self.code.update(BinaryOp::Sub, remaining, step);
        let step = self.code.convert(Kind::I32, step);
        self.code.update(BinaryOp::Add, counter, step);
        self.jump_back(id);
        if self.step(id) > 1 && !graph.loops.has_inner_loops(id) {
            let header = self.labels[graph.loops[id].header].expect("the header came first");
            self.innermost.push(LaneLoop { header, latch: more, remaining, count: self.counts[&id] });
        }

        if is_element_loop {
            for label in [stopped, done] {
                self.code.switch_to(label);
                self.report(counter);
            }
        } else {
            // The one element has given up, so no lane takes the exit.
            self.code.switch_to(stopped);
            self.jump_ahead(&[]);

            self.code.switch_to(done);
            self.end_folds(id);
            let element = self.mask(graph.loops[id].preheader);
            self.take_edge(lane_loop.exit, element);
            self.jump_with_lanes(lane_loop.exit);
        }
    }

    /// Those of the lanes that may store.
    pub(super) fn may_store(&mut self, mask: Var) -> Var {
        if self.plan.across_elements {
            return mask;
        }
        let given_up = self.results.given_up;
        let earlier = self.code.define(Kind::Bool, true, |result| Stmt::BelowLowest(result, given_up));
        self.code.and(mask, earlier)
    }
}
