//! Methods of the JDK that are native, or have a better form than their bytecode.

use super::{Parsed, Parser};
use crate::{MathSupport, MethodInfo};
use sunda_bytecode::Signature;
use sunda_ir::{BinaryOp, Cause, Kind, MathFn, Op, UnaryOp, Value};

/// `first` is the kind of the first parameter.
fn operation(class: &str, name: &str, first: Kind) -> Option<Op> {
    use UnaryOp::{Abs, BitCount, Ceil, Floor, LeadingZeros, Reverse, ReverseBytes, Rint, Sqrt, TrailingZeros};
    Some(match (class.strip_prefix("java/lang/")?, name) {
        ("Math" | "StrictMath", "abs") => Op::Unary(Abs),
        ("Math" | "StrictMath", "sqrt") => Op::Unary(Sqrt),
        ("Math" | "StrictMath", "floor") => Op::Unary(Floor),
        ("Math" | "StrictMath", "ceil") => Op::Unary(Ceil),
        ("Math" | "StrictMath", "rint") => Op::Unary(Rint),
        ("Math" | "StrictMath", "min") => Op::Binary(BinaryOp::Min),
        ("Math" | "StrictMath", "max") => Op::Binary(BinaryOp::Max),
        ("Math" | "StrictMath", "fma") => Op::Fma,
        ("Math" | "StrictMath", "multiplyHigh") => Op::Binary(BinaryOp::MulHigh),
        ("Integer" | "Long", "bitCount") => Op::Unary(BitCount),
        ("Integer" | "Long", "numberOfLeadingZeros") => Op::Unary(LeadingZeros),
        ("Integer" | "Long", "numberOfTrailingZeros") => Op::Unary(TrailingZeros),
        ("Integer" | "Long", "reverse") => Op::Unary(Reverse),
        ("Integer" | "Long", "reverseBytes") => Op::Unary(ReverseBytes),
        ("Float", "floatToRawIntBits") => Op::Bitcast(Kind::I32),
        ("Float", "intBitsToFloat") => Op::Bitcast(Kind::F32),
        ("Double", "doubleToRawLongBits") => Op::Bitcast(Kind::I64),
        ("Double", "longBitsToDouble") => Op::Bitcast(Kind::F64),
        _ if first == Kind::F64 => Op::Math(MathFn::of_method(class, name)?),
        _ => return None,
    })
}

impl Parser<'_> {
    /// Whether the call became an operation.
    pub(super) fn intrinsic(&mut self, method: &MethodInfo) -> Parsed<bool> {
        let class = self.vm.class(method.holder).name;
        let Ok(Signature { params, result: Some(result) }) = Signature::parse(&method.descriptor) else {
            return Ok(false);
        };
        let Some(op) = params.first().and_then(|first| operation(&class, &method.name, first.kind())) else {
            return Ok(false);
        };
        if let Op::Math(function) = op {
            match self.vm.math(function) {
                MathSupport::Routine => {}
                MathSupport::Bytecode => return Ok(false),
                MathSupport::Unknown => {
                    let what = format!("calls Math.{}, whose routine in this VM Sunda cannot find", method.name);
                    return self.give_up(Cause::Unsupported, &what);
                }
            }
        }
        let mut args: Vec<Value> = params.iter().rev().map(|param| self.pop_value(param.kind())).collect();
        args.reverse();
        let value = match (op, &args[..]) {
            // HotSpot's routine and its compilers all make this a product.
            (Op::Math(MathFn::Pow), &[x, y]) if self.func.as_constant(y) == Some(2f64.to_bits()) => {
                self.binary(BinaryOp::Mul, x, x)
            }
            _ => self.build(op, &args),
        };
        let value = self.build(Op::Convert(result.kind()), &[value]);
        self.push_value(value);
        Ok(true)
    }
}
