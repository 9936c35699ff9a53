//! Leaves a counted loop one counter, as in `c[at++] += b[from++]`. Takes the Java stage.
//!
//! Other ints that move by a fixed step are computed from the counter, and what the loop leaves in them is computed
//! from its limit. Nothing is then carried from one iteration to the next, so lanes can run along the loop.
//!
//! With a counter that steps by 1 or -1, the number of the iteration is `(counter - start) * step`. That is so in
//! wrapping arithmetic too, so nothing here needs a check.

use crate::cursor::Cursor;
use crate::replacements::Replacements;
use crate::simple_loop::SimpleLoop;
use rustc_hash::FxHashMap;
use sunda_analysis::{Nest, Progression};
use sunda_ir::{BinaryOp, Block, Counted, Function, Kind, Loop, Op, Value};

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
            }
        }
        func[header].insts.extend(body);
    }
    replacements.apply(func);
}

/// Computes in front of each loop what it will leave in the ints that follow its counter.
pub(crate) fn compute_results(func: &mut Function) {
    let mut nest = Nest::new(func);
    for id in nest.inner_loops().rev() {
        let Some(simple) = SimpleLoop::counting_up(func, &nest, id) else { continue };
        let mut computed = FxHashMap::default();
        for result in simple.results(func, &nest) {
            // A refined value must stay behind its check.
            if func[result].op != Op::Refine
                && let Some(line) = Line::of(func, &nest, id, &simple.counted, result)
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

/// An int that is `scale * counter + offset`.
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

    fn at(&self, func: &mut Function, block: Block, counter: Value) -> Value {
        let mut cursor = Cursor::at(func, block);
        let scaled = cursor.binary(BinaryOp::Mul, counter, self.scale);
        cursor.binary(BinaryOp::Add, scaled, self.offset)
    }
}

/// That of a loop that counts up by one and ends, also if its first step wraps around.
fn last_counter(mut cursor: Cursor, counted: &Counted) -> Value {
    let second = cursor.with(BinaryOp::Add, counted.start, 1);
    let beyond = cursor.with(BinaryOp::Add, counted.limit, counted.inclusive.into());
    let after = cursor.binary(BinaryOp::Max, second, beyond);
    cursor.with(BinaryOp::Sub, after, 1)
}
