//! The instructions that compute a register from others. A float's operation must name its rounding, or `ptxas` would
//! be free to fuse it with another.

use crate::types::Type;
use crate::warp::{Row, lanes};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Takes the rows of the operands, a set of lanes, and the row that gets the results.
pub type Compute = Box<dyn Fn([&Row; 4], u32, &mut Row) + Send + Sync>;

/// What the manual leaves unspecified.
const JUNK: i128 = 0x5A5A_5A5A_5A5A_5A5A;

fn words(each: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Option<Compute> {
    Some(Box::new(move |rows, set, result| lanes(set).for_each(|lane| result[lane] = each(rows.map(|row| row[lane])))))
}

fn ints(ty: Type, each: impl Fn([i128; 4]) -> i128 + Send + Sync + 'static) -> Option<Compute> {
    words(move |args| each(args.map(|word| ty.int(word))) as u64)
}

/// A double has more than twice a float's digits, so rounding twice does no harm to a sum, product, quotient or root.
fn floats(ty: Type, each: impl Fn([f64; 4]) -> f64 + Send + Sync + 'static) -> Option<Compute> {
    words(move |args| ty.of_float(each(args.map(|word| ty.float(word)))))
}

/// `name` is the mnemonic's parts before its last type.
pub fn compute(name: &[&str], ty: Type) -> Option<Compute> {
    match *name {
        ["mov"] => words(|[a, ..]| a),
        ["selp"] => words(|[a, b, c, _]| if c != 0 { a } else { b }),
        ["setp", test] => compare(test, ty),
        ["cvt", ref rounding @ .., to] => convert(rounding, Type::named(to)?, ty),
        _ if ty.class == 'f' => float(name, ty),
        _ => integer(name, ty).or_else(|| bitwise(name, ty)),
    }
}

fn float(name: &[&str], ty: Type) -> Option<Compute> {
    let sign = 1 << (ty.bits - 1);
    let pick = move |wanted: Ordering| {
        floats(ty, move |[a, b, ..]| if b.is_nan() || (!a.is_nan() && a.total_cmp(&b) == wanted) { a } else { b })
    };
    match name {
        ["add", "rn"] => floats(ty, |[a, b, ..]| a + b),
        ["sub", "rn"] => floats(ty, |[a, b, ..]| a - b),
        ["mul", "rn"] => floats(ty, |[a, b, ..]| a * b),
        ["div", "rn"] => floats(ty, |[a, b, ..]| a / b),
        ["rcp", "rn"] => floats(ty, |[a, ..]| 1.0 / a),
        ["sqrt", "rn"] => floats(ty, |[a, ..]| a.sqrt()),
        ["fma", "rn"] if ty.bits == 32 => floats(ty, |[a, b, c, _]| (a as f32).mul_add(b as f32, c as f32).into()),
        ["fma", "rn"] => floats(ty, |[a, b, c, _]| a.mul_add(b, c)),
        ["abs"] => floats(ty, |[a, ..]| a.abs()),
        ["neg"] => floats(ty, |[a, ..]| -a),
        ["copysign"] => words(move |[a, b, ..]| a & sign | b & !sign),
        ["min"] => pick(Less),
        ["max"] => pick(Greater),
        _ => None,
    }
}

fn integer(name: &[&str], ty: Type) -> Option<Compute> {
    let (bits, wide) = (ty.bits, Type { bits: 64, ..ty });
    match name {
        ["add"] => ints(ty, |[a, b, ..]| a + b),
        ["sub"] => ints(ty, |[a, b, ..]| a - b),
        ["mul", "lo" | "wide"] => ints(ty, |[a, b, ..]| a.wrapping_mul(b)),
        ["mul", "hi"] => ints(ty, move |[a, b, ..]| a.wrapping_mul(b) >> bits),
        ["mad", "lo"] => ints(ty, |[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c)),
        ["mad", "wide"] => words(move |[a, b, c, _]| (ty.int(a) * ty.int(b) + wide.int(c)) as u64),
        ["div"] => ints(ty, |[a, b, ..]| a.checked_div(b).unwrap_or(JUNK)),
        ["rem"] => ints(ty, |[a, b, ..]| a.checked_rem(b).unwrap_or(JUNK)),
        ["abs"] => ints(ty, |[a, ..]| a.abs()),
        ["neg"] => ints(ty, |[a, ..]| -a),
        ["min"] => ints(ty, |[a, b, ..]| a.min(b)),
        ["max"] => ints(ty, |[a, b, ..]| a.max(b)),
        _ => None,
    }
}

fn bitwise(name: &[&str], ty: Type) -> Option<Compute> {
    // A count is always of 32 bits, and is clamped and not wrapped.
    let (bits, count) = (ty.bits, |word: u64| (word as u32).min(64));
    let pair = |low: u64, high: u64| high << 32 | low & 0xFFFF_FFFF;
    match name {
        ["and"] => words(|[a, b, ..]| a & b),
        ["or"] => words(|[a, b, ..]| a | b),
        ["xor"] => words(|[a, b, ..]| a ^ b),
        ["not"] => words(|[a, ..]| !a),
        ["shl"] => words(move |[a, b, ..]| a.unbounded_shl(count(b))),
        ["shr"] => words(move |[a, b, ..]| (ty.int(a) >> count(b)) as u64),
        ["shf", "l", "wrap"] => words(move |[a, b, c, _]| pair(a, b) << (c & 31) >> 32),
        ["shf", "r", "wrap"] => words(move |[a, b, c, _]| pair(a, b) >> (c & 31)),
        ["popc"] => words(move |[a, ..]| (a & ty.mask()).count_ones().into()),
        ["clz"] => words(move |[a, ..]| (a << (64 - bits)).leading_zeros().min(bits).into()),
        ["brev"] => words(move |[a, ..]| a.reverse_bits() >> (64 - bits)),
        ["bfe"] => words(move |[a, start, length, _]| match count(length & 255) {
            0 => 0,
            length => Type { bits: length, ..ty }.int((ty.int(a) >> count(start & 255)) as u64) as u64,
        }),
        ["prmt"] => words(move |[a, b, selectors, _]| {
            let byte =
                |selector: u64| (pair(a, b) >> (8 * (selector & 7))) as i8 >> if selector & 8 == 0 { 0 } else { 7 };
            u32::from_le_bytes([0, 4, 8, 12].map(|at| byte(selectors >> at) as u8)).into()
        }),
        _ => None,
    }
}

fn compare(test: &str, ty: Type) -> Option<Compute> {
    let unordered = test.strip_suffix('u').filter(|_| ty.class == 'f');
    let holds: &[Ordering] = match unordered.unwrap_or(test) {
        "eq" => &[Equal],
        "ne" => &[Less, Greater],
        "lt" => &[Less],
        "le" => &[Less, Equal],
        "gt" => &[Greater],
        "ge" => &[Greater, Equal],
        "num" => &[Less, Equal, Greater],
        "nan" => &[],
        _ => return None,
    };
    let holds_for_nan = unordered.is_some() || test == "nan";
    words(move |[a, b, ..]| {
        let order =
            if ty.class == 'f' { ty.float(a).partial_cmp(&ty.float(b)) } else { Some(ty.int(a).cmp(&ty.int(b))) };
        order.map_or(holds_for_nan, |order| holds.contains(&order)).into()
    })
}

fn convert(rounding: &[&str], to: Type, from: Type) -> Option<Compute> {
    let whole = match rounding {
        ["rzi"] => Some(f64::trunc as fn(f64) -> f64),
        ["rni"] => Some(f64::round_ties_even as _),
        ["rmi"] => Some(f64::floor as _),
        ["rpi"] => Some(f64::ceil as _),
        _ => None,
    };
    match (to.class == 'f', from.class == 'f', rounding, whole) {
        (false, false, [], _) => words(move |[a, ..]| to.int(from.int(a) as u64) as u64),
        (true, false, ["rn"], _) if to.bits == 32 => words(move |[a, ..]| (from.int(a) as f32).to_bits().into()),
        (true, false, ["rn"], _) => words(move |[a, ..]| (from.int(a) as f64).to_bits()),
        (true, true, _, Some(whole)) if to == from => floats(to, move |[a, ..]| whole(a)),
        (true, true, [] | ["rn"], _) => words(move |[a, ..]| to.of_float(from.float(a))),
        // It saturates. What a NaN gives depends on the types, and nothing may rely on it.
        (false, true, _, Some(whole)) => {
            let (least, most) =
                if to.class == 's' { (-1 << (to.bits - 1), (to.mask() >> 1).into()) } else { (0, to.mask().into()) };
            words(move |[a, ..]| if from.float(a).is_nan() { JUNK } else { (whole(from.float(a)) as i128).clamp(least, most) } as u64)
        }
        _ => None,
    }
}

/// The new value of an atomic's place, from the old one and the operands.
pub fn atomic(name: &str, ty: Type) -> Option<Compute> {
    match name {
        "exch" => words(|[_, b, ..]| b),
        "cas" => ints(ty, |[old, b, c, _]| if old == b { c } else { old }),
        "add" | "min" | "max" | "and" | "or" | "xor" if ty.class != 'f' => compute(&[name], ty),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corners_follow_the_manual() {
        let nan = f64::NAN.to_bits();
        let cases: [(&str, &str, [u64; 3], u64); 10] = [
            ("shl", "b64", [1, 64, 0], 0),
            ("shr", "s32", [0x8000_0000, 99, 0], u64::MAX),
            ("mul.hi", "u64", [u64::MAX, u64::MAX, 0], u64::MAX - 1),
            ("bfe", "s32", [0xF0, 4, 4], u64::MAX),
            ("prmt", "b32", [0x1122_3384, 0, 0x8123], 0xFF33_2211),
            ("shf.l.wrap", "b32", [0x8000_0000, 1, 33], 3),
            ("setp.ltu", "f64", [nan, 0, 0], 1),
            ("setp.ne", "f64", [nan, 0, 0], 0),
            ("min", "f64", [nan, 1 << 63, 0], 1 << 63),
            ("cvt.rzi.s32", "f64", [1e30f64.to_bits(), 0, 0], 0x7FFF_FFFF),
        ];
        for (name, ty, [a, b, c], expected) in cases {
            let (compute, mut result) = (compute(&Vec::from_iter(name.split('.')), Type::named(ty).unwrap()), [0; 32]);
            compute.unwrap()([&[a; 32], &[b; 32], &[c; 32], &[0; 32]], 1, &mut result);
            assert_eq!(result[0], expected, "{name}.{ty}");
        }
    }
}
