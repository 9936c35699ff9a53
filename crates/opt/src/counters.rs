//! Leaves a counted loop one counter, as in `c[at++] += b[from++]`. Takes the Java stage.
//!
//! Other ints and longs that move by a fixed step are computed from the counter, and what the loop leaves in them is computed
//! from its limit. Nothing is then carried from one iteration to the next, so lanes can run along the loop.
//!
//! With a counter that steps by 1 or -1, the number of the iteration is `(counter - start) * step`. That is so in
//! wrapping arithmetic too, so no int needs a check. A long does, and gets only a counter that is known not to wrap.

use crate::clamp;
use crate::cursor::Cursor;
use crate::replacements::Replacements;
use crate::simple_loop::SimpleLoop;
use rustc_hash::FxHashMap;
use sunda_analysis::{Expr, Nest, Progression};
use sunda_ir::{BinaryOp, Block, Condition, Counted, Function, Kind, Loop, Op, Value};

/// A long is followed back through so many operations.
const MAX_DEPTH: u32 = 6;

pub(crate) fn unify(func: &mut Function) {
    let nest = Nest::new(func);
    let mut replacements = Replacements::default();
    for id in nest.inner_loops() {
        let Some(counted) = nest.counted(func, id) else { continue };
        if !matches!(counted.step, 1 | -1) || func.kind(counted.counter) != Kind::I32 {
            continue;
        }
        let header = nest[id].header;
        let body = std::mem::take(&mut func[header].insts);
        for param in func[header].params.clone().into_iter().filter(|&param| param != counted.counter) {
            if let Some(line) = Line::of(func, &nest, id, &counted, param) {
                replacements.insert(param, line.at(func, header, counted.counter));
            } else if let Some(line) = Line::of_long(func, &nest, id, &counted, param) {
                replacements.insert(param, line.at(func, header, counted.counter));
            } else if let Some(value) = one_behind(func, &nest, id, &counted, param) {
                replacements.insert(param, value);
            }
        }
        func[header].insts.extend(body);
    }
    replacements.apply(func);
}

/// Computes in front of each loop what it will leave in the ints that follow its counter.
/// A plain loop's wait, since it may yet be made to end sooner.
pub(crate) fn compute_results(func: &mut Function) {
    let nest = Nest::new(func);
    let plain_loop = clamp::plain_loop(func, &nest);
    compute_results_of(func, &Vec::from_iter(nest.inner_loops().rev().filter(|&id| Some(id) != plain_loop)));
}

/// Inner ones come first.
pub(crate) fn compute_results_of(func: &mut Function, loops: &[Loop]) {
    let mut nest = Nest::new(func);
    for &id in loops {
        let Some(simple) = SimpleLoop::counting_up(func, &nest, id) else { continue };
        let mut computed = FxHashMap::default();
        for result in simple.results(func, &nest) {
            // A refined value must stay behind its check.
            if func[result].op != Op::Refine
                && let Some(line) = Line::of(func, &nest, id, &simple.counted, result)
                    .or_else(|| Line::of_long(func, &nest, id, &simple.counted, result))
            {
                let last = last_counter(Cursor::at(func, simple.preheader), &simple.counted);
                computed.insert(result, line.at(func, simple.preheader, last));
            }
        }
        if !computed.is_empty() {
            simple.replace_behind(func, &nest, computed);
            nest.homes = nest.cfg.homes(func);
        }
    }
}

/// For a parameter that gets an int which follows the counter, as in `last = i`. It builds in the header.
fn one_behind(func: &mut Function, nest: &Nest, id: Loop, counted: &Counted, param: Value) -> Option<Value> {
    let data = &nest[id];
    let index = func[data.header].params.iter().position(|&other| other == param)?;
    let [first, passed] = [data.preheader, data.latch].map(|block| func[block].end.args()[index]);
    let line = Line::of(func, nest, id, counted, passed)?;
    let previous = Cursor::at(func, data.header).with(BinaryOp::Sub, counted.counter, counted.step);
    let later = line.at(func, data.header, previous);
    let is_first = Cursor::at(func, data.header).compare(Condition::Eq, counted.counter, counted.start);
    counted.range(func).map(|_| func.build(data.header, Op::Select, &[is_first, first, later]))
}

/// An int or a long that is `scale * counter + offset`.
struct Line {
    scale: Value,
    offset: Value,
}

impl Line {
    /// Builds the two in front of the loop.
    fn of(func: &mut Function, nest: &Nest, id: Loop, counted: &Counted, value: Value) -> Option<Line> {
        if func.kind(value) != Kind::I32 {
            return None;
        }
        let progression = nest.progression(func, id, value).filter(Progression::is_exact)?;
        let scale = progression.stride.scaled(counted.step);
        let offset = progression.start.minus(&scale.times(&nest.affine(func, id, counted.start)));
        let [scale, offset] = [scale, offset].map(|form| form.to_int(func).build(func, nest[id].preheader));
        Some(Line { scale, offset })
    }

    /// For a long that is a sum of the counter, of induction variables and of what stays, and their multiples. The counter
    /// must not wrap around.
    fn of_long(func: &mut Function, nest: &Nest, id: Loop, counted: &Counted, value: Value) -> Option<Line> {
        let is_long = func.kind(value) == Kind::I64 && counted.range(func).is_some();
        let [scale, offset] = long_terms(func, nest, id, counted, value, MAX_DEPTH).filter(|_| is_long)?;
        let [scale, offset] = [scale, offset].map(|term| term.build(func, nest[id].preheader));
        Some(Line { scale, offset })
    }

    fn at(&self, func: &mut Function, block: Block, counter: Value) -> Value {
        let counter = func.build(block, Op::Convert(func.kind(self.scale)), &[counter]);
        let mut cursor = Cursor::at(func, block);
        let scaled = cursor.binary(BinaryOp::Mul, counter, self.scale);
        cursor.binary(BinaryOp::Add, scaled, self.offset)
    }
}

/// The scale and the offset of a long.
fn long_terms(
    func: &Function,
    nest: &Nest,
    id: Loop,
    counted: &Counted,
    value: Value,
    depth: u32,
) -> Option<[Expr; 2]> {
    if func.kind(value) != Kind::I64 || depth == 0 {
        return None;
    } else if nest.is_invariant(id, value) {
        return Some([Expr::long(0), Expr::value(func, value)]);
    }
    let terms = |operand| long_terms(func, nest, id, counted, operand, depth - 1);
    match (func[value].op, &func[value].args[..]) {
        (Op::Convert(_), &[int]) if int == counted.counter => Some([1, 0].map(Expr::long)),
        (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), &[x, y]) => {
            let [x, y] = [terms(x)?, terms(y)?];
            Some([0, 1].map(|part| if op == BinaryOp::Add { x[part].plus(&y[part]) } else { x[part].minus(&y[part]) }))
        }
        (Op::Binary(BinaryOp::Mul), &[moving, factor] | &[factor, moving]) if nest.is_invariant(id, factor) => {
            Some(terms(moving)?.map(|term| term.times(&Expr::value(func, factor))))
        }
        (Op::Binary(BinaryOp::Shl), &[moving, count]) => {
            let factor = Expr::long(1 << (func.as_int(count)? & 63));
            Some(terms(moving)?.map(|term| term.times(&factor)))
        }
        _ => {
            let (_, induction) = nest.induction(func, value).filter(|(home, _)| *home == id)?;
            let sign = if induction.subtracts { -counted.step } else { counted.step };
            let scale = Expr::value(func, induction.step).times(&Expr::long(sign));
            let skipped = scale.times(&Expr::value(func, counted.start).convert(Kind::I64));
            Some([scale, Expr::value(func, induction.start).minus(&skipped)])
        }
    }
}

/// That of a loop that counts up by one and ends, also if its first step wraps around.
fn last_counter(mut cursor: Cursor, counted: &Counted) -> Value {
    let second = cursor.with(BinaryOp::Add, counted.start, 1);
    let beyond = cursor.with(BinaryOp::Add, counted.limit, counted.inclusive.into());
    let after = cursor.binary(BinaryOp::Max, second, beyond);
    cursor.with(BinaryOp::Sub, after, 1)
}
