//! What becomes of the values that elements emit.
//!
//! Each lane counts and reduces its own, and the lanes are combined when the kernel returns. Ordered values wait until
//! the end of their vector, since a high lane may emit before a low one, and then go to the buffer together.

use super::Linearizer;
use super::builder::Builder;
use crate::{Across, Outcome, Stmt, Var};
use sunda_ir::{BinaryOp, Kind, Output, Value};

/// What the kernel has to show for its work so far.
#[derive(Clone, Copy)]
pub(super) struct Results {
    /// The lanes that have given up in this vector, and as a uniform value whether there are any.
    pub given_up: Var,
    pub any_given_up: Var,
    /// The lanes that have emitted an ordered value in this vector.
    emitting: Var,
    /// How many values were emitted: by each lane, or by all if they are ordered. Of reduced ones, whether any was.
    count: Var,
    /// What each lane has reduced so far, or its ordered value.
    values: Var,
}

impl Results {
    pub fn new(code: &mut Builder, output: Output) -> Results {
        let (kind, first) = match output {
            Output::Reduce(op, kind) => (kind, op.identity(kind).unwrap_or(0)),
            Output::Ordered(kind) => (kind, 0),
            Output::Nothing | Output::Count => (Kind::I32, 0),
        };
        let results = Results {
            given_up: code.varying(Kind::Bool),
            emitting: code.varying(Kind::Bool),
            count: code.var(Kind::I32, !matches!(output, Output::Ordered(_))),
            any_given_up: code.uniform(Kind::Bool),
            values: code.varying(kind),
        };
        code.set(results.count, 0);
        code.set(results.values, first);
        results
    }
}

impl Linearizer<'_> {
    fn is_ordered(&self) -> bool {
        matches!(self.graph.func.output, Output::Ordered(_))
    }

    /// The variables that each vector of elements starts anew.
    pub(super) fn output_of_one_vector(&self) -> Vec<Var> {
        if self.is_ordered() { vec![self.results.values, self.results.emitting] } else { Vec::new() }
    }

    pub(super) fn emit(&mut self, value: Value) {
        let Results { emitting, count, values, .. } = self.results;
        let mask = self.mask(self.block);
        let value = self.operand(value);
        if self.is_ordered() {
            self.code.blend(values, value, mask);
            return self.code.update(BinaryOp::Or, emitting, mask);
        }
        let one = self.code.constant(Kind::I32, 1);
        let Output::Reduce(op, _) = self.graph.func.output else { return self.code.add_where(count, one, mask) };
        // An element may emit any number of these, so a sum could wrap around to zero.
        self.code.blend(count, one, mask);
        let reduced = self.code.binary(op, values, value);
        self.code.blend(values, reduced, mask);
    }

    /// At the end of a vector of elements.
    pub(super) fn append_ordered(&mut self) {
        let Results { emitting, count, values, .. } = self.results;
        if self.is_ordered() {
            self.code.push(Stmt::Append { value: values, mask: emitting, at: count });
            let added = self.code.count(emitting);
            self.code.update(BinaryOp::Add, count, added);
        }
    }

    /// Before the kernel returns. `counter` has the first element of the last vector.
    pub(super) fn report(&mut self, counter: Var) {
        let Results { emitting, count, values, .. } = self.results;
        let total = if self.is_ordered() { count } else { self.code.across(Across::Reduce(BinaryOp::Add), count) };
        let mut outcomes = vec![(Outcome::LastVector, counter), (Outcome::Emitted, total)];
        match self.graph.func.output {
            Output::Reduce(op, _) => outcomes.push((Outcome::Reduced, self.code.across(Across::Reduce(op), values))),
            Output::Ordered(_) => outcomes.push((Outcome::LastEmitted, self.code.across(Across::Bits, emitting))),
            Output::Nothing | Output::Count => {}
        }
        for (outcome, var) in outcomes {
            let word = self.code.convert(Kind::I64, var);
            self.code.push(Stmt::Report(outcome, word));
        }
    }
}
