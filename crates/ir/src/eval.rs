//! The meaning of arithmetic, on bits in the form of [`Kind::normalize`]. Constant folding, the IR's interpreter
//! and the bytecode interpreter all use it.

use crate::{BinaryOp, Condition, JavaType, Kind, Op, UnaryOp};

/// The result of an arithmetic operation whose last operand has `kind`. Other operations, and `Math`, which
/// needs the VM, give `None`.
pub fn evaluate(op: Op, kind: Kind, args: &[u64]) -> Option<u64> {
    Some(match (op, args) {
        (Op::Unary(op), &[x]) => unary(op, kind, x),
        (Op::Binary(op), &[x, y]) => binary(op, kind, x, y),
        (Op::Compare(condition), &[x, y]) => compare(condition, kind, x, y).into(),
        (Op::Select, &[condition, x, y]) => [y, x][usize::from(condition != 0)],
        (Op::Fma, &[x, y, z]) if kind == Kind::F32 => float(x).mul_add(float(y), float(z)).to_bits().into(),
        (Op::Fma, &[x, y, z]) => double(kind, x).mul_add(double(kind, y), double(kind, z)).to_bits(),
        (Op::Convert(to), &[x]) => convert(kind, to, x),
        (Op::Bitcast(to), &[x]) => to.normalize(x),
        _ => return None,
    })
}

fn float(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

/// Doubles have more than twice the precision of floats, so one float operation may be done in double and rounded.
fn double(kind: Kind, bits: u64) -> f64 {
    if kind == Kind::F32 { float(bits).into() } else { f64::from_bits(bits) }
}

fn rounded(kind: Kind, value: f64) -> u64 {
    if kind == Kind::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

pub fn unary(op: UnaryOp, kind: Kind, x: u64) -> u64 {
    let unused = 64 - kind.bits();
    let sign = 1 << (kind.bits() - 1);
    kind.normalize(match op {
        UnaryOp::Neg if kind.is_float() => x ^ sign,
        UnaryOp::Abs if kind.is_float() => x & !sign,
        UnaryOp::Neg => x.wrapping_neg(),
        UnaryOp::Abs => (x as i64).wrapping_abs() as u64,
        UnaryOp::Not => !x,
        UnaryOp::Sqrt => rounded(kind, double(kind, x).sqrt()),
        UnaryOp::Floor => rounded(kind, double(kind, x).floor()),
        UnaryOp::Ceil => rounded(kind, double(kind, x).ceil()),
        UnaryOp::Rint => rounded(kind, double(kind, x).round_ties_even()),
        UnaryOp::BitCount => (x << unused).count_ones().into(),
        UnaryOp::LeadingZeros => (x << unused).leading_zeros().min(kind.bits()).into(),
        UnaryOp::TrailingZeros => x.trailing_zeros().min(kind.bits()).into(),
        UnaryOp::ReverseBytes => x.swap_bytes() >> unused,
        UnaryOp::Reverse => x.reverse_bits() >> unused,
        UnaryOp::RoughReciprocal => rough_reciprocal(float(x)).to_bits().into(),
        UnaryOp::WidenHalf => half::f16::from_bits(x as u16).to_f32_const().to_bits().into(),
        UnaryOp::NarrowToHalf => half::f16::from_f32_const(f32::from_bits(x as u32)).to_bits() as i16 as u64,
    })
}

#[cfg(target_arch = "x86_64")]
fn rough_reciprocal(x: f32) -> f32 {
    safe_arch::reciprocal_m128([x; 4].into()).to_array()[0]
}

#[cfg(not(target_arch = "x86_64"))]
fn rough_reciprocal(x: f32) -> f32 {
    1.0 / x
}

pub fn binary(op: BinaryOp, kind: Kind, x: u64, y: u64) -> u64 {
    if kind.is_float() {
        return rounded(kind, float_binary(op, double(kind, x), double(kind, y)));
    }
    let a = x as i64;
    let b = y as i64;
    let count = y as u32 % kind.bits();
    let unused = 64 - kind.bits();
    kind.normalize(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div | BinaryOp::Rem if b == 0 => 0,
        BinaryOp::Div => a.wrapping_div(b),
        BinaryOp::Rem => a.wrapping_rem(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => a >> count,
        BinaryOp::Ushr => (x << unused >> unused >> count) as i64,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::MulHigh => ((i128::from(a) * i128::from(b)) >> kind.bits()) as i64,
    } as u64)
}

fn float_binary(op: BinaryOp, x: f64, y: f64) -> f64 {
    match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x * y,
        BinaryOp::Div => x / y,
        BinaryOp::Rem => x % y,
        BinaryOp::Min if !x.is_nan() && !y.is_nan() => std::cmp::min_by(x, y, f64::total_cmp),
        BinaryOp::Max if !x.is_nan() && !y.is_nan() => std::cmp::max_by(x, y, f64::total_cmp),
        _ => f64::NAN,
    }
}

pub fn compare(condition: Condition, kind: Kind, x: u64, y: u64) -> bool {
    let order = match condition {
        Condition::Below => Some(x.cmp(&y)),
        _ if kind.is_float() => double(kind, x).partial_cmp(&double(kind, y)),
        _ => Some((x as i64).cmp(&(y as i64))),
    };
    order.is_some_and(|order| match condition {
        Condition::Eq => order.is_eq(),
        Condition::Lt | Condition::Below => order.is_lt(),
        Condition::Le => order.is_le(),
    })
}

/// Java's cast. Rust's `as` also saturates, and takes NaN to 0.
pub fn convert(from: Kind, to: Kind, x: u64) -> u64 {
    match (from.is_float(), to) {
        (true, Kind::I32) => double(from, x) as i32 as u64,
        (true, Kind::I64) => double(from, x) as i64 as u64,
        (true, _) => rounded(to, double(from, x)),
        (false, Kind::F32) => (x as i64 as f32).to_bits().into(),
        (false, Kind::F64) => (x as i64 as f64).to_bits(),
        (false, _) => to.normalize(x),
    }
}

/// What a load gives back after `x` is stored as `ty`.
pub fn narrow(ty: JavaType, x: u64) -> u64 {
    match ty {
        JavaType::Boolean => x & 1,
        JavaType::Byte => x as i8 as u64,
        JavaType::Char => x as u16 as u64,
        JavaType::Short => x as i16 as u64,
        _ => ty.kind().normalize(x),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_follow_java() {
        let int = |op, x: i32, y: i32| binary(op, Kind::I32, x as u64, y as u64) as i64;
        assert_eq!(int(BinaryOp::Div, i32::MIN, -1), i32::MIN.into());
        assert_eq!(int(BinaryOp::Rem, -7, 2), -1);
        assert_eq!(int(BinaryOp::Shl, 1, 33), 2);
        assert_eq!(int(BinaryOp::Ushr, -1, -4), 15);
        assert_eq!(unary(UnaryOp::LeadingZeros, Kind::I32, 0), 32);
        assert_eq!(unary(UnaryOp::ReverseBytes, Kind::I32, 0x80) as i64, i32::MIN.into());
    }

    #[test]
    fn floats_follow_java() {
        let min = |x: f64, y: f64| f64::from_bits(binary(BinaryOp::Min, Kind::F64, x.to_bits(), y.to_bits()));
        assert!(min(0.0, -0.0).is_sign_negative());
        assert!(min(1.0, f64::NAN).is_nan());
        assert_eq!(convert(Kind::F64, Kind::I32, f64::NAN.to_bits()), 0);
        assert_eq!(convert(Kind::F64, Kind::I32, 1e20f64.to_bits()), i32::MAX as u64);
        assert!(!compare(Condition::Le, Kind::F64, f64::NAN.to_bits(), 0));
    }
}
