//! A function of `Math` as the steps that the VM's own routine takes.

use super::term::Term;
use sunda_ir::{MathFn, Op, Path};

/// Each path is computed only if some lane has taken none before it. What takes none at all calls the routine.
pub(super) fn along<'a>(paths: &[Path], function: MathFn, args: &[Term<'a>]) -> Term<'a> {
    let [path, others @ ..] = paths else { return args[0].apply(Op::Math(function), &args[1..]) };
    let mut terms: Vec<Term> = Vec::new();
    for step in &path.steps {
        let operands = Vec::from_iter(step.args.iter().map(|&arg| terms[arg]));
        terms.push(match step.op {
            Op::Const(bits) => args[0].constant(step.kind, bits),
            Op::Arg(nth) => args[nth as usize],
            op => operands[0].apply(op, &operands[1..]),
        });
    }
    terms[path.is_taken].or_else(terms[path.result], || along(others, function, args))
}
