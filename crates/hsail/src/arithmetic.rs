//! Java's arithmetic in HSAIL. The result is assigned last, since it may share a register with an operand.

use sunda_ir::{BinaryOp, Condition, Kind, Op, UnaryOp};

/// Such as `s32`, `f64` or `b1`.
fn typed(kind: Kind) -> String {
    format!(
        "{}{}",
        if kind.is_float() {
            'f'
        } else if kind == Kind::Bool {
            'b'
        } else {
            's'
        },
        kind.bits()
    )
}

/// Two registers for the steps between.
fn spare(kind: Kind) -> [&'static str; 2] {
    if kind.bits() == 64 { ["$d4", "$d5"] } else { ["$s4", "$s5"] }
}

/// `kind` is that of the last operand.
pub fn compute(op: Op, [kind, result]: [Kind; 2], to: &str, args: &[String]) -> String {
    let ty = typed(kind);
    let bits = kind.bits();
    let all = args.join(", ");
    match op {
        Op::Unary(op) => unary(op, kind, to, &args[0]),
        Op::Binary(op) => binary(op, kind, to, &args[0], &args[1]),
        Op::Compare(Condition::Below) => format!("cmp_lt_b1_u{bits} {to}, {all}"),
        Op::Compare(condition) => format!("cmp_{condition}_b1_{ty} {to}, {all}"),
        Op::Select => format!("cmov_b{bits} {to}, {all}"),
        Op::Fma => format!("fma_{ty} {to}, {all}"),
        Op::Convert(_) if kind.is_float() && result.is_int() => saturate(kind, result, to, &all),
        Op::Convert(_) if kind == Kind::Bool => format!("cvt_u{}_b1 {to}, {all}", result.bits()),
        Op::Convert(_) if kind != result => format!("cvt_{}_{ty} {to}, {all}", typed(result)),
        Op::Convert(_) | Op::Bitcast(_) => format!("mov_b{bits} {to}, {all}"),
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}

/// GCC's own saturation is wrong at the edges of a long.
fn saturate(from: Kind, result: Kind, to: &str, x: &str) -> String {
    let ty = typed(from);
    let bits = result.bits();
    let [t, _] = spare(result);
    let least = i64::MIN >> (64 - bits);
    let suffix = if from == Kind::F32 { "f" } else { "" };
    format!(
        "cvt_zeroi_s{bits}_{ty} {t}, {x}; \
         cmp_ge_b1_{ty} $c4, {x}, 0x1p{edge}{suffix}; cmov_b{bits} {t}, $c4, {most}, {t}; \
         cmp_le_b1_{ty} $c4, {x}, -0x1p{edge}{suffix}; cmov_b{bits} {t}, $c4, {least}, {t}; \
         cmp_nan_b1_{ty} $c4, {x}, {x}; cmov_b{bits} {to}, $c4, 0, {t}",
        edge = bits - 1,
        most = !least,
    )
}

fn unary(op: UnaryOp, kind: Kind, to: &str, x: &str) -> String {
    let ty = typed(kind);
    let bits = kind.bits();
    let [t, u] = spare(kind);
    // Counts are of 32 bits, and all ones where no bit is set.
    let count = |name: &str| {
        let widen = if bits == 64 { "cvt_u64_u32" } else { "mov_b32" };
        format!("{name}{bits} $s4, {x}; min_u32 $s4, $s4, {bits}; {widen} {to}, $s4")
    };
    match op {
        UnaryOp::Not => format!("not_b{bits} {to}, {x}"),
        UnaryOp::BitCount => count("popcount_u32_b"),
        UnaryOp::LeadingZeros => count("firstbit_u32_u"),
        UnaryOp::TrailingZeros => count("lastbit_u32_u"),
        UnaryOp::Reverse => format!("bitrev_b{bits} {to}, {x}"),
        UnaryOp::ReverseBytes => {
            let byte =
                |at| format!("shr_u{bits} {u}, {x}, {at}; and_b{bits} {u}, {u}, 255; mad_u{bits} {t}, {t}, 256, {u}; ");
            format!("mov_b{bits} {t}, 0; {}mov_b{bits} {to}, {t}", String::from_iter((0..bits).step_by(8).map(byte)))
        }
        _ => format!("{op}_{ty} {to}, {x}"),
    }
}

fn binary(op: BinaryOp, kind: Kind, to: &str, x: &str, y: &str) -> String {
    let ty = typed(kind);
    let bits = kind.bits();
    let [t, u] = spare(kind);
    let shift = |name: &str| {
        let narrow = if bits == 64 { "cvt_u32_u64" } else { "mov_b32" };
        format!("{narrow} $s4, {y}; and_b32 $s4, $s4, {}; {name}{bits} {to}, {x}, $s4", bits - 1)
    };
    match op {
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => format!("{op}_b{bits} {to}, {x}, {y}"),
        BinaryOp::Shl => shift("shl_u"),
        BinaryOp::Shr => shift("shr_s"),
        BinaryOp::Ushr => shift("shr_u"),
        BinaryOp::MulHigh => format!("mulhi_{ty} {to}, {x}, {y}"),
        // Of equal operands the bits are merged, for the sign of a zero. A sum keeps a NaN.
        BinaryOp::Min | BinaryOp::Max if kind.is_float() => {
            let (test, merge) = if op == BinaryOp::Min { ("lt", "or") } else { ("gt", "and") };
            format!(
                "cmp_{test}_b1_{ty} $c4, {x}, {y}; cmov_b{bits} {t}, $c4, {x}, {y}; \
                 cmp_eq_b1_{ty} $c4, {x}, {y}; {merge}_b{bits} {u}, {x}, {y}; cmov_b{bits} {t}, $c4, {u}, {t}; \
                 cmp_nan_b1_{ty} $c4, {x}, {y}; add_{ty} {u}, {x}, {y}; cmov_b{bits} {to}, $c4, {u}, {t}"
            )
        }
        // Dividing by 0 or -1 may trap. It is the same as multiplying by it, and leaves no remainder.
        BinaryOp::Div | BinaryOp::Rem if kind.is_int() => {
            let factor = if op == BinaryOp::Div { y } else { "0" };
            format!(
                "add_{ty} {t}, {y}, 1; cmp_lt_b1_u{bits} $c4, {t}, 2; cmov_b{bits} {t}, $c4, 1, {y}; \
                 {op}_{ty} {t}, {x}, {t}; mul_{ty} {u}, {x}, {factor}; cmov_b{bits} {to}, $c4, {u}, {t}"
            )
        }
        _ => format!("{op}_{ty} {to}, {x}, {y}"),
    }
}
