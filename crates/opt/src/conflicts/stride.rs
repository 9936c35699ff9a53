//! Shows that elements store to different indexes: each index is `stride * element + t`, and all `t` lie in a window
//! narrower than the stride.
//!
//! Indexes that wrap around are taken as if they did not. If that is wrong, lanes race only as threads may.

use crate::analysis::Analysis;
use crate::bounds::At;
use sunda_ir::{BinaryOp, Condition, Counted, Function, Kind, Op, UnaryOp, Value};

const MAX_DEPTH: usize = 12;

/// Longs that are computed in front of the element loop.
#[derive(Clone, Copy)]
struct Span {
    /// A product, kept as its sorted factors so that equal strides compare equal: `coefficient * factor`.
    stride: (i64, Option<Value>),
    /// The window is `base + [low, high]`. Keeping the base apart lets constant windows fold.
    base: Option<Value>,
    low: Value,
    high: Value,
}

/// A condition, in front of the element loop, under which no two elements have an index in common.
pub(super) fn lie_apart(func: &mut Function, analysis: &Analysis, indexes: &[Value]) -> Option<Value> {
    let mut spans = Spans { at: analysis.in_front(func), analysis, built: Vec::new() };
    let mut all = spans.of(indexes[0], MAX_DEPTH)?;
    for &index in &indexes[1..] {
        let span = spans.of(index, MAX_DEPTH)?;
        all = spans.hull(all, span)?;
    }
    let width = spans.binary(BinaryOp::Sub, all.high, all.low);
    let mut stride = spans.at.0.int(Kind::I64, all.stride.0);
    all.stride.1.into_iter().for_each(|factor| stride = spans.binary(BinaryOp::Mul, factor, stride));
    let stride = spans.at.0.build(spans.at.1, Op::Unary(UnaryOp::Abs), &[stride]);
    Some(spans.at.compare(Condition::Lt, width, stride)).filter(|_| all.stride.0 != 0)
}

struct Spans<'a> {
    at: At<'a>,
    analysis: &'a Analysis,
    /// So that the same sum or product is the same value.
    built: Vec<((Op, Vec<Value>), Value)>,
}

impl Spans<'_> {
    fn build(&mut self, op: Op, args: &[Value]) -> Value {
        let key = (op, args.to_vec());
        self.built.iter().find(|(known, _)| *known == key).map(|(_, value)| *value).unwrap_or_else(|| {
            let value = self.at.0.build(self.at.1, op, args);
            self.built.push((key, value));
            value
        })
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.build(Op::Binary(op), &[x, y])
    }

    /// The window with its base added in.
    fn window(&mut self, span: Span) -> [Value; 2] {
        [span.low, span.high].map(|end| span.base.map_or(end, |base| self.binary(BinaryOp::Add, base, end)))
    }

    fn hull(&mut self, a: Span, b: Span) -> Option<Span> {
        let (base, x, y) = if a.base == b.base {
            (a.base, [a.low, a.high], [b.low, b.high])
        } else {
            (None, self.window(a), self.window(b))
        };
        let (low, high) = (self.binary(BinaryOp::Min, x[0], y[0]), self.binary(BinaryOp::Max, x[1], y[1]));
        (a.stride == b.stride).then_some(Span { stride: a.stride, base, low, high })
    }

    fn of(&mut self, value: Value, depth: usize) -> Option<Span> {
        let (Analysis { cfg, loops, homes, elements }, zero) = (self.analysis, self.at.0.int(Kind::I64, 0));
        let origin = Span { stride: (0, None), base: None, low: zero, high: zero };
        if !self.at.0.kind(value).is_int() {
            return None;
        }
        if self.analysis.is_invariant(value) {
            let wide = self.build(Op::Convert(Kind::I64), &[value]);
            let is_constant = self.at.0.as_constant(wide).is_some();
            return Some(if is_constant {
                Span { low: wide, high: wide, ..origin }
            } else {
                Span { base: Some(wide), ..origin }
            });
        }
        let (op, args, depth) = (self.at.0[value].op, self.at.0[value].args.clone(), depth.checked_sub(1)?);
        match op {
            Op::Param => {
                let id = loops.headed_by(homes[value]?)?;
                let counted =
                    Counted::find(self.at.0, cfg, loops, homes, id).filter(|counted| counted.counter == value)?;
                if id == *elements {
                    return Some(Span { stride: (1, None), ..origin });
                }
                let (start, limit) = (self.of(counted.start, depth)?, self.of(counted.limit, depth)?);
                let [low, high] = [limit.low, limit.high].map(|end| self.at.with(BinaryOp::Add, end, counted.margin()));
                self.hull(start, Span { low, high, ..limit })
            }
            Op::Convert(_) => self.of(args[0], depth),
            Op::Binary(BinaryOp::Add) => {
                self.of(args[0], depth).zip(self.of(args[1], depth)).and_then(|(x, y)| self.sum(x, y))
            }
            Op::Binary(BinaryOp::Sub) => {
                let (x, y, minus_one) =
                    (self.of(args[0], depth)?, self.of(args[1], depth)?, self.at.0.int(Kind::I64, -1));
                let y = self.product(y, minus_one)?;
                self.sum(x, y)
            }
            Op::Binary(BinaryOp::Mul) => {
                let side = args.iter().position(|&arg| self.analysis.is_invariant(arg))?;
                let (span, factor) =
                    (self.of(args[1 - side], depth)?, self.build(Op::Convert(Kind::I64), &[args[side]]));
                self.product(span, factor)
            }
            Op::Binary(BinaryOp::Shl) => {
                let count = self.at.0.as_int(args[1]).filter(|count| (0..31).contains(count))?;
                let (span, factor) = (self.of(args[0], depth)?, self.at.0.int(Kind::I64, 1 << count));
                self.product(span, factor)
            }
            _ => None,
        }
    }

    fn sum(&mut self, x: Span, y: Span) -> Option<Span> {
        let stride = match (x.stride, y.stride) {
            ((0, _), other) | (other, (0, _)) => other,
            ((a, factor), (b, other)) => (a.checked_add(b)?, (factor == other).then_some(factor)?),
        };
        let base = [x.base, y.base].into_iter().flatten().reduce(|a, b| self.binary(BinaryOp::Add, a, b));
        Some(Span {
            stride,
            base,
            low: self.binary(BinaryOp::Add, x.low, y.low),
            high: self.binary(BinaryOp::Add, x.high, y.high),
        })
    }

    fn product(&mut self, span: Span, by: Value) -> Option<Span> {
        let stride = match (span.stride, self.at.0.as_int(by)) {
            ((0, _), _) => (0, None),
            ((coefficient, factor), Some(by)) => (coefficient.checked_mul(by)?, factor),
            ((coefficient, factor), None) => {
                (coefficient, Some(factor.map_or(by, |factor| self.binary(BinaryOp::Mul, factor, by))))
            }
        };
        let [a, b] = [span.low, span.high].map(|end| self.binary(BinaryOp::Mul, end, by));
        let base = span.base.map(|base| self.binary(BinaryOp::Mul, base, by));
        Some(Span { stride, base, low: self.binary(BinaryOp::Min, a, b), high: self.binary(BinaryOp::Max, a, b) })
    }
}
