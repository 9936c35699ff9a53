//! Replaces a bounds check on each iteration of a counted loop by one check of both ends in front of it.
//!
//! The index must be `scale * counter + offset` in int arithmetic, with invariant `scale` and `offset`. That sum is
//! taken in 64 bits, where it cannot wrap. If it is in bounds for the first and the last counter, it is for all
//! between, and there it equals the int.

use crate::hoist::hoisted;
use sunda_ir::{BinaryOp, Block, Cause, Cfg, Condition, Counted, Function, Homes, Kind, Loop, Loops, Op, Value};

/// The deepest index expression that is looked into.
const MAX_DEPTH: usize = 12;

pub(crate) struct Bounds<'a> {
    cfg: &'a Cfg,
    loops: &'a Loops,
    homes: &'a Homes,
    id: Loop,
    counted: Counted,
}

/// Builds arithmetic at the end of one block.
pub(crate) struct At<'a>(pub &'a mut Function, pub Block);

impl At<'_> {
    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.0.build(self.1, Op::Binary(op), &[x, y])
    }

    pub fn with(&mut self, op: BinaryOp, x: Value, constant: i64) -> Value {
        let y = self.0.int(self.0.kind(x), constant);
        self.binary(op, x, y)
    }

    pub fn convert(&mut self, kind: Kind, x: Value) -> Value {
        self.0.build(self.1, Op::Convert(kind), &[x])
    }

    pub fn compare(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.0.build(self.1, Op::Compare(condition), &[x, y])
    }
}

impl<'a> Bounds<'a> {
    pub fn new(func: &Function, cfg: &'a Cfg, loops: &'a Loops, homes: &'a Homes, id: Loop) -> Option<Bounds<'a>> {
        Counted::find(func, cfg, loops, homes, id).map(|counted| Bounds { cfg, loops, homes, id, counted })
    }

    pub fn hoist(&self, func: &mut Function) {
        let data = &self.loops[self.id];
        // Behind a branch, the index is often out of bounds on the iterations that do not take it.
        let always_run = |&block: &Block| self.loops.innermost(block) == Some(self.id) && self.always_runs(func, block);
        for block in data.blocks.iter().copied().filter(always_run).collect::<Vec<_>>() {
            for inst in func[block].insts.clone() {
                let guard = func[inst].op.guard().filter(|guard| guard.cause == Cause::Bounds);
                if let Some(guard) = guard.and_then(|guard| hoisted(func, self.loops, self.id, guard))
                    && let Some(condition) = self.at_both_ends(func[inst].args[0], &mut At(func, data.preheader))
                {
                    (func[inst].op, func[inst].args[0]) = (Op::Guard(guard), condition);
                    func[block].insts.retain(|&other| other != inst);
                    func[data.preheader].insts.push(inst);
                }
            }
        }
    }

    /// Whether each iteration that does not give up or leave passes the block.
    fn always_runs(&self, func: &Function, block: Block) -> bool {
        let latch = self.loops[self.id].latch;
        let end = func.element_end().filter(|_| self.loops[self.id].parent.is_none());
        let finishes = |pred: &&Block| !func[**pred].insts.last().is_some_and(|&last| func.gives_up(last));
        match end {
            Some(end) => self.cfg.preds[end].iter().filter(finishes).all(|&pred| self.cfg.dominates(block, pred)),
            None => self.cfg.dominates(block, latch),
        }
    }

    fn at_both_ends(&self, check: Value, at: &mut At) -> Option<Value> {
        let (Op::Compare(Condition::Below), &[index, length]) = (at.0[check].op, &at.0[check].args[..]) else {
            return None;
        };
        if at.0.kind(index) != Kind::I32 || !self.is_invariant(length) || !at.0[length].stamp.is_non_negative() {
            return None;
        }
        let [scale, offset] = self.linear(index, at)?.map(|part| at.convert(Kind::I64, part));
        let (length, [first, last]) = (at.convert(Kind::I64, length), counter_ends(&self.counted, at));
        let after = at.with(BinaryOp::Add, last, self.counted.step);
        let wrapped = at.convert(Kind::I32, after);
        let wrapped = at.convert(Kind::I64, wrapped);
        let mut holds = match self.counted.range(at.0) {
            Some(_) => at.0.boolean(true),
            None => at.compare(Condition::Eq, after, wrapped),
        };
        for end in [first, last] {
            let scaled = at.binary(BinaryOp::Mul, end, scale);
            let index = at.binary(BinaryOp::Add, scaled, offset);
            let in_bounds = at.compare(Condition::Below, index, length);
            holds = at.binary(BinaryOp::And, holds, in_bounds);
        }
        Some(holds)
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.loops.is_invariant(self.id, self.homes, value)
    }

    /// The ints `[scale, offset]` with which the low 32 bits of `value` are `scale * counter + offset`.
    pub fn linear(&self, value: Value, at: &mut At) -> Option<[Value; 2]> {
        self.linear_within(value, at, MAX_DEPTH)
    }

    fn linear_within(&self, value: Value, at: &mut At, depth: usize) -> Option<[Value; 2]> {
        let [zero, one] = [0, 1].map(|constant| at.0.int(Kind::I32, constant));
        let value = at.0.unrefined(value);
        match value {
            _ if !at.0.kind(value).is_int() => return None,
            _ if value == self.counted.counter => return Some([one, zero]),
            _ if self.is_invariant(value) => return Some([zero, at.convert(Kind::I32, value)]),
            _ => {}
        }
        let (op, args) = (at.0[value].op, at.0[value].args.clone());
        let mut operand = |index: usize| self.linear_within(args[index], at, depth.checked_sub(1)?);
        match op {
            Op::Convert(_) => operand(0),
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) => {
                let (x, y) = (operand(0)?, operand(1)?);
                Some([0, 1].map(|part| at.binary(op, x[part], y[part])))
            }
            Op::Binary(BinaryOp::Mul) => {
                let (x, y) = (operand(0)?, operand(1)?);
                let (varying, [_, factor]) = [(x, y), (y, x)].into_iter().find(|(_, other)| other[0] == zero)?;
                Some(varying.map(|part| at.binary(BinaryOp::Mul, part, factor)))
            }
            Op::Binary(BinaryOp::Shl) => {
                let (x, count) = (operand(0)?, at.0.as_int(args[1]).filter(|count| (0..32).contains(count))?);
                Some(x.map(|part| at.with(BinaryOp::Shl, part, count)))
            }
            _ => None,
        }
    }
}

/// The first and the last value of the counter, as longs, if it does not wrap.
fn counter_ends(counted: &Counted, at: &mut At) -> [Value; 2] {
    let [first, limit] = [counted.start, counted.limit].map(|value| at.convert(Kind::I64, value));
    let furthest = at.with(BinaryOp::Add, limit, counted.margin());
    let last = at.binary(if counted.step > 0 { BinaryOp::Max } else { BinaryOp::Min }, first, furthest);
    if counted.step.abs() == 1 {
        return [first, last];
    }
    let distance = at.binary(BinaryOp::Sub, last, first);
    let beyond = at.with(BinaryOp::Rem, distance, counted.step);
    [first, at.binary(BinaryOp::Sub, last, beyond)]
}
