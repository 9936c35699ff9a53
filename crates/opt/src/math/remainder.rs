//! Java's `%` on doubles, by long division with digits of 50 bits. Each step is exact.

use super::term::Term;
use sunda_ir::UnaryOp;

const DIGIT: f64 = (1u64 << 50) as f64;

pub(super) fn of<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let is_defined = y.abs().above(0.0) & x.abs().below(f64::INFINITY);
    let first = [is_defined.select(x.abs(), 0.0), is_defined.select(y.abs(), 1.0)];
    // The divisor grows until a quotient is one digit, and then shrinks back.
    let [rest, _] = Term::repeat(first, |[rest, divisor]| {
        let grows = !rest.below(divisor * DIGIT);
        let less = (-(rest / divisor).unary(UnaryOp::Floor)).fma(divisor, rest);
        let less = less.below(0.0).select(less + divisor, less);
        let next = [(grows | rest.below(divisor)).select(rest, less), divisor * grows.select(DIGIT, 1.0 / DIGIT)];
        (next, grows | divisor.above(first[1]))
    });
    is_defined.select(rest.signed_as(x), f64::NAN)
}
