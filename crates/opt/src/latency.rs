//! How long an iteration must wait for the one before it, in rough cycles, however much a processor can do at once.

use rustc_hash::FxHashMap;
use sunda_analysis::Nest;
use sunda_ir::{BinaryOp, Function, Loop, Op, Terminator, UnaryOp, Value};

/// The longest chain of operations from one of the loop's parameters round to itself. Inner loops add nothing.
pub(crate) fn of_iteration(func: &Function, nest: &Nest, id: Loop) -> f64 {
    let header = nest[id].header;
    let around = |&param: &Value| {
        let mut ready = FxHashMap::from_iter([(param, 0.0)]);
        for &block in &nest[id].blocks {
            let is_own = nest.loops.innermost(block) == Some(id);
            for &inst in &func[block].insts {
                if let Some(start) = func[inst].args.iter().filter_map(|arg| ready.get(arg).copied()).reduce(f64::max) {
                    ready.insert(inst, start + if is_own { cycles(func, inst) } else { 0.0 });
                }
            }
            let Terminator::Jump(target, args) = &func[block].end else { continue };
            for (&next, arg) in func[*target].params.iter().zip(args) {
                match ready.get(arg).copied() {
                    Some(time) if *target != header => {
                        _ = ready.entry(next).and_modify(|it| *it = time.max(*it)).or_insert(time)
                    }
                    Some(time) if next == param => return time,
                    _ => {}
                }
            }
        }
        0.0
    };
    func[header].params.iter().map(around).fold(0.0, f64::max)
}

fn cycles(func: &Function, inst: Value) -> f64 {
    match func[inst].op {
        Op::Math(_) => 60.0,
        Op::Unary(UnaryOp::Sqrt) | Op::Binary(BinaryOp::Div | BinaryOp::Rem) => 14.0,
        Op::Read(_) => 5.0,
        Op::Binary(BinaryOp::Mul | BinaryOp::MulHigh) | Op::Fma => 3.0,
        Op::Binary(_) | Op::Convert(_) | Op::Fold(_) if func.kind(inst).is_float() => 3.0,
        _ => 1.0,
    }
}
