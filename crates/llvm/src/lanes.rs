//! Operations that look across the lanes of a vector.

use crate::text::{BOOL, I32, Scalar, Text, Val};
use sunda_ir::BinaryOp;

pub fn reduce(text: &mut Text, op: BinaryOp, x: &Val) -> Val {
    let sign = if matches!(op, BinaryOp::Min | BinaryOp::Max) { "s" } else { "" };
    text.call(&format!("vector.reduce.{sign}{op}.{}", x.ty.suffix()), x.ty.scalar.one(), &[x])
}

/// A sum or a product of floats goes from lane to lane.
pub fn fold(text: &mut Text, op: BinaryOp, total: &Val, terms: &Val) -> Val {
    let suffix = terms.ty.suffix();
    match (total.ty.scalar, op) {
        (Scalar::Int(_), _) => {
            let all = reduce(text, op, terms);
            crate::arithmetic::integer(text, op, total, &all)
        }
        (_, BinaryOp::Min | BinaryOp::Max) => {
            let all = text.call(&format!("vector.reduce.f{op}imum.{suffix}"), total.ty, &[terms]);
            text.intrinsic(&format!("{op}imum"), &[total, &all])
        }
        _ => text.call(&format!("vector.reduce.f{op}.{suffix}"), total.ty, &[total, terms]),
    }
}

pub fn below_lowest(text: &mut Text, mask: &Val, lanes: u32) -> Val {
    let bits = text.bits(mask);
    let borrowed = text.with("sub", &bits, 1);
    let others = text.with("xor", &bits, -1);
    let below = text.binary("and", &borrowed, &others);
    text.mask_of(&below, lanes)
}

/// See [`sunda_ir::Op::FirstAt`]. With no objects, all lanes count as having the same one.
pub fn first_at(text: &mut Text, objects: &[Val], index: Option<&Val>, mask: &Val, lanes: u32) -> Val {
    let mut waits = BOOL.times(lanes).constant(0);
    for distance in 1..i64::from(lanes) {
        // Each lane sees the one `distance` below it, or zero.
        let from = I32.times(lanes).each(|lane| if lane < distance { lanes.into() } else { lane - distance });
        let lower =
            |text: &mut Text, x: &Val| text.give(x.ty, format_args!("shufflevector {x}, {}, {from}", x.ty.constant(0)));
        let mut meets = waits.ty.constant(objects.is_empty().into());
        for theirs in objects {
            let theirs = lower(text, theirs);
            for ours in objects {
                let same = text.test("icmp eq", ours, &theirs);
                meets = text.binary("or", &meets, &same);
            }
        }
        if let Some(index) = index {
            let theirs = lower(text, index);
            let same = text.test("icmp eq", index, &theirs);
            meets = text.binary("and", &meets, &same);
        }
        let is_here = lower(text, mask);
        meets = text.binary("and", &meets, &is_here);
        waits = text.binary("or", &waits, &meets);
    }
    text.with("xor", &waits, 1)
}
