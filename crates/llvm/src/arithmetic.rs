//! Java's arithmetic in LLVM's terms. Lanes that are off compute too, so nothing here may trap or make poison.

use crate::text::{BOOL, I32, Scalar, Text, Val};
use sunda_ir::{BinaryOp, Condition, Kind, Op, UnaryOp};

const MANTISSA_BITS: u32 = 52;

/// The operands are all uniform or all varying, and the last one has `kind`, and may be a constant.
pub fn compute(text: &mut Text, op: Op, (kind, constant): (Kind, Option<u64>), result: Kind, args: &[Val]) -> Val {
    match (op, args) {
        (Op::Unary(op), [x]) => unary(text, op, kind, x),
        (Op::Binary(op), [x, y]) if kind.is_float() => match op {
            BinaryOp::Min | BinaryOp::Max => text.intrinsic(&format!("{op}imum"), &[x, y]),
            _ => text.binary(&format!("f{op}"), x, y),
        },
        (Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem)), [x, y]) => divide(text, op, x, y, constant),
        (Op::Binary(op), [x, y]) => integer(text, op, x, y),
        (Op::Compare(condition), [x, y]) => text.test(comparison(condition, kind), x, y),
        (Op::Select, [condition, x, y]) => text.select(condition, x, y),
        (Op::Fma, [x, y, z]) => text.intrinsic("fma", &[x, y, z]),
        (Op::Convert(_), [x]) => convert(text, kind, result, x),
        (Op::Bitcast(_), [x]) => text.reinterpret(x, Scalar::of(result)),
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}

fn comparison(condition: Condition, kind: Kind) -> &'static str {
    match (condition, kind.is_float()) {
        (Condition::Eq, true) => "fcmp oeq",
        (Condition::Lt, true) => "fcmp olt",
        (Condition::Le, true) => "fcmp ole",
        (Condition::Eq, false) => "icmp eq",
        (Condition::Lt, false) => "icmp slt",
        (Condition::Le, false) => "icmp sle",
        (Condition::Below, _) => "icmp ult",
    }
}

fn unary(text: &mut Text, op: UnaryOp, kind: Kind, x: &Val) -> Val {
    let defined_everywhere = &BOOL.one().constant(0);
    match op {
        UnaryOp::Neg if kind.is_float() => text.give(x.ty, format_args!("fneg {x}")),
        UnaryOp::Abs if kind.is_float() => text.intrinsic("fabs", &[x]),
        UnaryOp::Neg => text.binary("sub", &x.ty.constant(0), x),
        UnaryOp::Abs => text.intrinsic("abs", &[x, defined_everywhere]),
        UnaryOp::Not => text.with("xor", x, -1),
        UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil => text.intrinsic(&op.to_string(), &[x]),
        UnaryOp::Rint => text.intrinsic("roundeven", &[x]),
        UnaryOp::BitCount => text.intrinsic("ctpop", &[x]),
        UnaryOp::LeadingZeros => text.intrinsic("ctlz", &[x, defined_everywhere]),
        UnaryOp::TrailingZeros => text.intrinsic("cttz", &[x, defined_everywhere]),
        UnaryOp::ReverseBytes => text.intrinsic("bswap", &[x]),
        UnaryOp::Reverse => text.intrinsic("bitreverse", &[x]),
        UnaryOp::RoughReciprocal => unreachable!("only the processor's lanes have it"),
        UnaryOp::WidenHalf => {
            let half = text.reinterpret(x, Scalar::Half);
            let float = text.cast("fpext", &half, Scalar::Float);
            text.reinterpret(&float, I32)
        }
        UnaryOp::NarrowToHalf => {
            // Without the fence, LLVM would drop a conversion there and back, which makes a NaN quiet.
            let float = text.reinterpret(x, Scalar::Float);
            let float = text.intrinsic("arithmetic.fence", &[&float]);
            let half = text.cast("fptrunc", &float, Scalar::Half);
            let bits = text.reinterpret(&half, Scalar::Int(16));
            text.cast("sext", &bits, I32)
        }
    }
}

pub fn integer(text: &mut Text, op: BinaryOp, x: &Val, y: &Val) -> Val {
    let bits = x.ty.scalar.bits();
    let mut shift = |name| {
        let count = text.with("and", y, i64::from(bits) - 1);
        text.binary(name, x, &count)
    };
    match op {
        BinaryOp::Shl => shift("shl"),
        BinaryOp::Shr => shift("ashr"),
        BinaryOp::Ushr => shift("lshr"),
        BinaryOp::Min | BinaryOp::Max => text.intrinsic(&format!("s{op}"), &[x, y]),
        BinaryOp::MulHigh => {
            let [wide_x, wide_y] = [x, y].map(|value| text.cast("sext", value, Scalar::Int(2 * bits)));
            let product = text.binary("mul", &wide_x, &wide_y);
            let high = text.give(product.ty, format_args!("ashr {product}, {}", product.ty.constant(bits.into()).name));
            text.cast("trunc", &high, x.ty.scalar)
        }
        _ => text.binary(&op.to_string(), x, y),
    }
}

fn divide(text: &mut Text, op: BinaryOp, x: &Val, y: &Val, constant: Option<u64>) -> Val {
    if constant.is_some_and(|divisor| !matches!(divisor as i64, 0 | -1)) {
        return text.binary(&format!("s{op}"), x, y);
    }
    let next = text.with("add", y, 1);
    let traps = text.test_with("icmp ult", &next, 2);
    let divisor = text.select(&traps, &y.ty.constant(1), y);
    let quotient = if x.ty.scalar == I32 && x.ty.lanes.is_some() {
        // No processor divides vectors of integers, and a quotient of two ints in doubles truncates exactly.
        let [x, y] = [x, &divisor].map(|value| text.cast("sitofp", value, Scalar::Double));
        let quotient = text.binary("fdiv", &x, &y);
        text.cast("fptosi", &quotient, I32)
    } else if x.ty.lanes.is_some() {
        let both = text.binary("or", x, &divisor);
        let is_small = text.test_with("icmp ult", &both, 1 << MANTISSA_BITS);
        let are_small = text.all(&is_small);
        text.either(&are_small, |text| divide_small(text, x, &divisor), |text| text.binary("sdiv", x, &divisor))
    } else {
        text.binary("sdiv", x, &divisor)
    };
    if op == BinaryOp::Rem {
        let whole = text.binary("mul", &quotient, &divisor);
        return text.binary("sub", x, &whole);
    }
    // Dividing by 0 or -1 is multiplying by it.
    let negated = text.binary("sub", &x.ty.constant(0), x);
    let product = text.binary("and", y, &negated);
    text.select(&traps, &product, &quotient)
}

/// For longs from 0 to 2⁵². Their quotient lies further below the next whole number than a double's rounding reaches.
///
/// AVX2 cannot convert longs. But such a long is the mantissa of the double that is greater by 2⁵².
fn divide_small(text: &mut Text, x: &Val, y: &Val) -> Val {
    let bias_bits = ((1u64 << MANTISSA_BITS) as f64).to_bits();
    let bias = x.ty.with(Scalar::Double).constant(bias_bits);
    let [dividend, divisor] = [x, y].map(|value| {
        let biased = text.with("or", value, bias_bits as i64);
        let biased = text.reinterpret(&biased, Scalar::Double);
        text.binary("fsub", &biased, &bias)
    });
    let quotient = text.binary("fdiv", &dividend, &divisor);
    let whole = text.intrinsic("floor", &[&quotient]);
    let biased = text.binary("fadd", &whole, &bias);
    let biased = text.reinterpret(&biased, x.ty.scalar);
    text.with("xor", &biased, bias_bits as i64)
}

fn convert(text: &mut Text, from: Kind, to: Kind, x: &Val) -> Val {
    let target = Scalar::of(to);
    let narrows = to.bits() < from.bits();
    let op = match (from.is_float(), to.is_float()) {
        (true, false) => return saturate(text, from, to, x),
        (true, true) if narrows => "fptrunc",
        (true, true) => "fpext",
        (false, true) => "sitofp",
        (false, false) if narrows => "trunc",
        (false, false) if from == Kind::Bool => "zext",
        (false, false) => "sext",
    };
    text.cast(op, x, target)
}

/// LLVM's own saturating conversion takes vectors apart.
fn saturate(text: &mut Text, from: Kind, to: Kind, x: &Val) -> Val {
    let least = i64::MIN >> (64 - to.bits());
    let [low, high] = [least as f64, -(least as f64)]
        .map(|bound| x.ty.constant(sunda_ir::eval::convert(Kind::F64, from, bound.to_bits())));
    let mut result = text.cast("fptosi", x, Scalar::of(to));
    for (test, bound, bits) in [("fcmp olt", &low, least), ("fcmp oge", &high, !least), ("fcmp uno", x, 0)] {
        let applies = text.test(test, x, bound);
        result = text.select(&applies, &result.ty.constant(bits as u64), &result);
    }
    result
}
