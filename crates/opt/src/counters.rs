//! Leaves a counted loop one counter, as in `c[at++] += b[from++]`. Takes the Java stage.
//!
//! Other ints that move by a fixed step are computed from the counter, and what the loop leaves in them is computed
//! from its limit. Nothing is then carried from one iteration to the next, so bounds checks can move out and lanes in.

use crate::analysis::Analysis;
use crate::bounds::{At, Bounds};
use crate::copies::Plain;
use crate::numbering::Replacements;
use rustc_hash::FxHashMap;
use sunda_ir::{BinaryOp, Counted, Function, Kind, Loop, Op, Stamp, Value};

pub(crate) fn unify(func: &mut Function) {
    let (analysis, mut replacements) = (Analysis::new(func), Replacements::default());
    for id in analysis.loops.iter().filter(|&id| id != analysis.elements) {
        if let Some(counted) = analysis.counted(func, id).filter(|counted| counted.step.abs() == 1) {
            derive_from_counter(func, &analysis, id, counted, &mut replacements);
        }
    }
    replacements.apply(func);
}

fn derive_from_counter(func: &mut Function, analysis: &Analysis, id: Loop, counted: Counted, by: &mut Replacements) {
    let data = &analysis.loops[id];
    let body = std::mem::take(&mut func[data.header].insts);
    for (index, param) in func[data.header].params.clone().into_iter().enumerate() {
        let [start, next] = [data.preheader, data.latch].map(|block| func[block].end.args()[index]);
        let step = match (func[next].op, &func[next].args[..]) {
            (Op::Binary(BinaryOp::Add), &[x, step] | &[step, x]) if func.unrefined(x) == param => step,
            _ => continue,
        };
        if param != counted.counter
            && func.kind(param) == Kind::I32
            && analysis.loops.is_invariant(id, &analysis.homes, step)
        {
            let mut before = At(func, data.preheader);
            let scale = before.with(BinaryOp::Mul, step, counted.step);
            let skipped = before.binary(BinaryOp::Mul, counted.start, scale);
            let offset = before.binary(BinaryOp::Sub, start, skipped);
            by.insert(param, affine(&mut At(func, data.header), counted.counter, [scale, offset]));
        }
    }
    func[data.header].insts.extend(body);
}

fn affine(at: &mut At, counter: Value, [scale, offset]: [Value; 2]) -> Value {
    let scaled = at.binary(BinaryOp::Mul, counter, scale);
    at.binary(BinaryOp::Add, scaled, offset)
}

/// Computes in front of each loop what it will leave in the ints that follow its counter.
pub(crate) fn foresee_results(func: &mut Function) {
    let mut analysis = Analysis::new(func);
    let elements = analysis.elements;
    for id in analysis.loops.iter().rev().filter(|&id| id != elements) {
        let Some(plain) = Plain::find(func, &analysis, id).filter(|plain| plain.counted.step == 1) else { continue };
        let Analysis { cfg, loops, homes, .. } = &analysis;
        let Some(bounds) = Bounds::new(func, cfg, loops, homes, id) else { continue };
        let mut foreseen = FxHashMap::default();
        for result in plain.results(func, &analysis) {
            // A refined value must stay behind its check.
            let is_number =
                func[result].stamp != Stamp::Void && func.kind(result) == Kind::I32 && func[result].op != Op::Refine;
            let mut before = At(func, plain.preheader);
            if let Some(line) = is_number.then(|| bounds.linear(result, &mut before)).flatten() {
                let last = last_counter(&mut before, &plain.counted);
                foreseen.insert(result, affine(&mut before, last, line));
            }
        }
        if !foreseen.is_empty() {
            plain.replace_behind(func, &analysis, foreseen);
            analysis.homes = analysis.cfg.homes(func);
        }
    }
}

/// That of a loop that counts up by one and ends, also if its first step wraps around.
fn last_counter(at: &mut At, counted: &Counted) -> Value {
    let (second, beyond) =
        (at.with(BinaryOp::Add, counted.start, 1), at.with(BinaryOp::Add, counted.limit, counted.inclusive.into()));
    let after = at.binary(BinaryOp::Max, second, beyond);
    at.with(BinaryOp::Sub, after, 1)
}
