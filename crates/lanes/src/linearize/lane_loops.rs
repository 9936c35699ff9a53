//! The loops whose iterations the lanes take, and what a kernel adds up along the way.
//!
//! A kernel stops after the vector in which a lane gave up, so no more frames wait than there are lanes.
//!
//! Along an inner loop, lanes are iterations of one element, which must seem to run in order. All of such a loop's
//! guards run before its stores, which may have to be [held](super::held). So lanes above one that gave up store nothing,
//! and the lowest frame is the element's.

use super::Linearizer;
use super::builder::Builder;
use crate::{Across, Outcome, Stmt, Var};
use sunda_ir::{BinaryOp, Kind, Loop, Op, Output, UnaryOp, Value};

pub(super) struct Totals {
    /// The lanes of this vector that gave up, and whether there are any.
    gone: Var,
    stopped: Var,
    /// How many values were emitted: by each lane, or by all if they are ordered.
    count: Var,
    /// What each lane has reduced so far, or has emitted in this vector.
    values: Var,
    emitting: Var,
}

impl Totals {
    pub fn new(code: &mut Builder, output: Output) -> Totals {
        let (kind, first) = match output {
            Output::Reduce(op, kind) => (kind, op.identity(kind).unwrap_or(0)),
            Output::Ordered(kind) => (kind, 0),
            Output::Nothing | Output::Count => (Kind::I32, 0),
        };
        let [gone, emitting] = [(); 2].map(|()| code.var(Kind::Bool, true));
        let count = code.var(Kind::I32, !matches!(output, Output::Ordered(_)));
        let (stopped, values) = (code.var(Kind::Bool, false), code.var(kind, true));
        code.set(count, 0);
        code.set(values, first);
        Totals { gone, stopped, count, values, emitting }
    }
}

impl Linearizer<'_> {
    fn step(&self, id: Loop) -> i64 {
        if self.graph.lane_loops[&id].fills_lanes { self.plan.lanes.into() } else { 1 }
    }

    /// In the preheader.
    pub(super) fn enter_lane_loop(&mut self, id: Loop, args: &[Value]) {
        self.start_folds(id, args);
        self.choose_to_hold(id);
        let counted = self.graph.lane_loops[&id].counted;
        let [start, limit] = [counted.start, counted.limit].map(|value| self.var(value));
        self.code.copy(self.var(counted.counter), start);
        let [start, limit] = [start, limit].map(|var| self.code.convert(Kind::I64, var));
        let distance = self.code.binary(BinaryOp::Sub, limit, start);
        let trips = self.code.with(BinaryOp::Add, distance, counted.inclusive.into());
        let trips = self.code.with(BinaryOp::Max, trips, 1);
        let remaining = self.owned_var(self.graph.loops[id].parent, Kind::I64, false);
        self.code.copy(remaining, trips);
        self.remaining.insert(id, remaining);
    }

    pub(super) fn start_vector(&mut self, id: Loop) {
        let mut cleared = vec![self.totals.gone, self.totals.stopped];
        if let (Output::Ordered(_), None) = (self.graph.func.output, self.graph.loops[id].parent) {
            cleared.extend([self.totals.values, self.totals.emitting]);
        }
        self.code.push(Stmt::Clear(cleared));
        let count = match self.step(id) {
            1 => self.code.constant(Kind::I64, 1),
            step => self.code.with(BinaryOp::Min, self.remaining[&id], step),
        };
        let (zero, count) = (self.code.constant(Kind::I32, 0), self.code.convert(Kind::I32, count));
        let lane = self.code.ramp(zero, 1);
        let on = self.code.less(lane, count);
        self.set_mask(self.block, on);
    }

    /// In the latch.
    pub(super) fn end_vector(&mut self, id: Loop) {
        self.release_stores();
        let (data, lanes) = (&self.graph.loops[id], self.graph.lane_loops[&id]);
        let (counter, remaining, step) = (self.var(lanes.counted.counter), self.remaining[&id], self.step(id));
        if data.parent.is_none() {
            self.append_ordered();
        }
        let [stopped, whole] = self.code.branch(self.totals.stopped, Some(true));
        self.code.switch_to(whole);
        let size = self.code.constant(Kind::I64, step as u64);
        let has_more = self.code.less(size, remaining);
        let [more, done] = self.code.branch(has_more, None);

        self.code.switch_to(more);
        self.code.update(BinaryOp::Sub, remaining, size);
        let size = self.code.convert(Kind::I32, size);
        self.code.update(BinaryOp::Add, counter, size);
        self.go_round(id);

        if data.parent.is_none() {
            for label in [stopped, done] {
                self.code.switch_to(label);
                self.report(counter);
            }
        } else {
            self.code.switch_to(stopped);
            self.go_on(&[], false);
            self.code.switch_to(done);
            self.end_folds(id);
            let outer = self.mask(data.preheader);
            self.take_edge(lanes.exit, outer);
            self.go_on(&[lanes.exit], true);
        }
    }

    pub(super) fn note_gone(&mut self, lanes: Var) {
        self.code.update(BinaryOp::Or, self.totals.gone, lanes);
        self.code.set(self.totals.stopped, 1);
    }

    pub(super) fn switch_off_gone(&mut self) {
        let mask = self.mask(self.block);
        let left = self.code.and_not(mask, self.totals.gone);
        self.code.copy(mask, left);
    }

    /// Those of the lanes that may store.
    pub(super) fn may_store(&mut self, mask: Var) -> Var {
        if self.plan.across_elements {
            return mask;
        }
        let gone = self.totals.gone;
        let earlier = self.code.give(Kind::Bool, true, |result| Stmt::BelowLowest(result, gone));
        self.code.and(mask, earlier)
    }

    pub(super) fn emit(&mut self, value: Var, mask: Var) {
        let Totals { count, values, emitting, .. } = self.totals;
        if let Output::Ordered(_) = self.graph.func.output {
            self.code.blend(values, value, mask);
            return self.code.update(BinaryOp::Or, emitting, mask);
        }
        let one = self.code.constant(Kind::I32, 1);
        self.code.add_where(count, one, mask);
        if let Output::Reduce(op, _) = self.graph.func.output {
            let reduced = self.code.binary(op, values, value);
            self.code.blend(values, reduced, mask);
        }
    }

    fn append_ordered(&mut self) {
        let Totals { count, values, emitting, .. } = self.totals;
        if let Output::Ordered(_) = self.graph.func.output {
            self.code.push(Stmt::Append { value: values, mask: emitting, at: count });
            let added = self.count_lanes(emitting);
            self.code.update(BinaryOp::Add, count, added);
        }
    }

    pub(super) fn count_lanes(&mut self, mask: Var) -> Var {
        let bits = self.code.across(Across::Bits, mask);
        let count = self.code.compute(Kind::I64, Op::Unary(UnaryOp::BitCount), &[bits]);
        self.code.convert(Kind::I32, count)
    }

    fn report(&mut self, counter: Var) {
        let Totals { count, values, emitting, .. } = self.totals;
        let total =
            if self.code.is_wide(count) { self.code.across(Across::Reduce(BinaryOp::Add), count) } else { count };
        let last = match self.graph.func.output {
            Output::Reduce(op, _) => Some((Outcome::Reduced, self.code.across(Across::Reduce(op), values))),
            Output::Ordered(_) => Some((Outcome::LastEmitted, self.code.across(Across::Bits, emitting))),
            Output::Nothing | Output::Count => None,
        };
        for (outcome, var) in [(Outcome::LastVector, counter), (Outcome::Emitted, total)].into_iter().chain(last) {
            let word = self.code.convert(Kind::I64, var);
            self.code.push(Stmt::Report(outcome, word));
        }
    }
}
