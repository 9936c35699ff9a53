//! Methods that are one operation, and the routines of `Math`.

use super::{Call, Outcome};
use crate::MathSupport;
use crate::parse::{Parsed, Parser, value_of};
use sunda_bytecode::Signature;
use sunda_ir::{BinaryOp, MathFn, Op, Value};
use sunda_reason::Construct;

pub fn operation(parser: &mut Parser, call: Call, op: Op) -> Parsed<Outcome> {
    let descriptor = parser.vm.method(call.method).descriptor;
    let Ok(Signature { params, result: Some(result) }) = Signature::parse(&descriptor) else {
        unreachable!("an operation has a result");
    };
    let mut args: Vec<Value> = params.iter().rev().map(|param| parser.pop_value(param.kind())).collect();
    args.reverse();
    let value = parser.build(op, &args);
    // The bits of a long are counted in a long.
    let value = parser.build(Op::Convert(result.kind()), &[value]);
    parser.push_value(value);
    Ok(Outcome::Replaced)
}

/// The result must have the bits that this VM gives.
pub fn routine(parser: &mut Parser, call: Call, function: MathFn) -> Parsed<Outcome> {
    match parser.vm.math(function) {
        MathSupport::Bytecode => Ok(Outcome::Declined),
        MathSupport::Unknown => {
            let method = parser.method_name(call.method);
            parser.give_up(Construct::UnknownMathRoutine { method })
        }
        // HotSpot's routine and its compilers all make a square a product.
        MathSupport::Routine if function == MathFn::Pow && is_exponent_two(parser) => {
            let base = value_of(parser.peek(call.slots - 1));
            let square = parser.binary(BinaryOp::Mul, base, base);
            call.returns(parser, square)
        }
        MathSupport::Routine => operation(parser, call, Op::Math(function)),
    }
}

fn is_exponent_two(parser: &Parser) -> bool {
    parser.func.as_constant(value_of(parser.peek(1))) == Some(2f64.to_bits())
}
