//! Java's arithmetic as expressions of OpenCL C. An operand is a name or a constant, so it may be written more than once.

use sunda_ir::{BinaryOp, Condition, Kind, Op, UnaryOp};

pub(super) fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => "bool",
        Kind::F32 => "float",
        Kind::F64 => "double",
        _ => bits_of(kind),
    }
}

/// The unsigned type of its size.
fn bits_of(kind: Kind) -> &'static str {
    if kind.bits() == 64 { "ulong" } else { "uint" }
}

pub(super) fn signed(kind: Kind, x: &str) -> String {
    if kind == Kind::Bool { format!("(int){x}") } else { format!("as_{}({x})", &bits_of(kind)[1..]) }
}

pub(super) fn constant(kind: Kind, bits: u64) -> String {
    let number = if kind.bits() == 64 { format!("{bits:#x}UL") } else { format!("{:#x}U", bits as u32) };
    match kind {
        Kind::Bool => (bits != 0).to_string(),
        _ if kind.is_float() => format!("as_{}({number})", type_of(kind)),
        _ => number,
    }
}

/// The last operand has the kind.
pub(super) fn compute(op: Op, kind: Kind, operands: &[String]) -> String {
    match (op, operands) {
        (Op::Unary(op), [x]) => unary(op, kind, x),
        (Op::Binary(op), [x, y]) if kind.is_float() => on_floats(op, kind, x, y),
        (Op::Binary(op), [x, y]) => on_integers(op, kind, x, y),
        (Op::Compare(Condition::Eq), [x, y]) => format!("{x} == {y}"),
        (Op::Compare(Condition::Below), [x, y]) => format!("{x} < {y}"),
        (Op::Compare(condition), [x, y]) => {
            let [x, y] = [x, y].map(|it| if kind.is_float() { it.clone() } else { signed(kind, it) });
            format!("{x} {} {y}", if condition == Condition::Lt { "<" } else { "<=" })
        }
        (Op::Select, [condition, x, y]) => format!("{condition} ? {x} : {y}"),
        (Op::Fma, [x, y, z]) => format!("fma({x}, {y}, {z})"),
        (Op::Convert(to), [x]) => convert(kind, to, x),
        (Op::Bitcast(to), [x]) => format!("as_{}({x})", type_of(to)),
        _ => unreachable!("item code has no {op:?}"),
    }
}

fn unary(op: UnaryOp, kind: Kind, x: &str) -> String {
    let ty = type_of(kind);
    match op {
        UnaryOp::Neg => format!("-{x}"),
        UnaryOp::Not if kind == Kind::Bool => format!("!{x}"),
        UnaryOp::Not => format!("~{x}"),
        UnaryOp::Abs if kind.is_float() => format!("fabs({x})"),
        UnaryOp::Abs => format!("{} < 0 ? -{x} : {x}", signed(kind, x)),
        UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint => format!("{op}({x})"),
        UnaryOp::BitCount => format!("popcount({x})"),
        UnaryOp::LeadingZeros => format!("clz({x})"),
        UnaryOp::TrailingZeros => format!("popcount(({x} & -{x}) - 1)"),
        UnaryOp::ReverseBytes => format!("reverse_bytes_{ty}({x})"),
        UnaryOp::Reverse => format!("reverse_bytes_{ty}(({ty})reverse_in_bytes({x}))"),
        UnaryOp::WidenHalf | UnaryOp::NarrowToHalf | UnaryOp::RoughReciprocal => {
            unreachable!("only the processor has {op}")
        }
    }
}

/// The language masks the count of a shift as Java does.
fn on_integers(op: BinaryOp, kind: Kind, x: &str, y: &str) -> String {
    let (signed_x, signed_y) = (signed(kind, x), signed(kind, y));
    // Division by zero, and that of the least value by -1, may trap.
    let is_odd_divisor = format!("{y} + 1 < 2");
    let divisor = format!("({is_odd_divisor} ? 1 : {signed_y})");
    let sign = match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::Shl => "<<",
        BinaryOp::Ushr => ">>",
        BinaryOp::Shr => return format!("{signed_x} >> {y}"),
        BinaryOp::Div => return format!("{is_odd_divisor} ? {x} * {y} : {signed_x} / {divisor}"),
        BinaryOp::Rem => return format!("{signed_x} % {divisor}"),
        BinaryOp::Min | BinaryOp::Max => return format!("{op}({signed_x}, {signed_y})"),
        BinaryOp::MulHigh => return format!("mul_hi({signed_x}, {signed_y})"),
    };
    format!("{x} {sign} {y}")
}

fn on_floats(op: BinaryOp, kind: Kind, x: &str, y: &str) -> String {
    // `fmin` would drop a NaN, and might take either zero.
    let extreme = |order: &str, signs: &str| {
        let (ty, bits) = (type_of(kind), bits_of(kind));
        let of_equals = format!("as_{ty}(as_{bits}({x}) {signs} as_{bits}({y}))");
        format!("{x} == {y} ? {of_equals} : {x} {order} {y} || {x} != {x} ? {x} : {y}")
    };
    match op {
        BinaryOp::Add => format!("{x} + {y}"),
        BinaryOp::Sub => format!("{x} - {y}"),
        BinaryOp::Mul => format!("{x} * {y}"),
        BinaryOp::Div => format!("{x} / {y}"),
        BinaryOp::Min => extreme("<", "|"),
        BinaryOp::Max => extreme(">", "&"),
        _ => unreachable!("floats have no {op}"),
    }
}

fn convert(from: Kind, to: Kind, x: &str) -> String {
    let ty = type_of(to);
    match (from.is_float(), to.is_float()) {
        // A cast to floating point rounds to the nearest, as Java's does. `convert_double_rte` would be a call on some runtimes.
        (true, true) => format!("({ty}){x}"),
        (false, _) => format!("({ty}){}", signed(from, x)),
        // What a saturating conversion makes of a NaN is only advised.
        (true, false) => {
            let power = to.bits() - 1;
            let bound = format!("0x1p{power}{}", if from == Kind::F32 { "f" } else { "" });
            let [most, least] = [(1 << power) - 1, 1 << power].map(|bits| constant(to, bits));
            format!("{x} >= {bound} ? {most} : {x} > -{bound} ? ({ty})({}){x} : {x} == {x} ? {least} : 0", &ty[1..])
        }
    }
}
