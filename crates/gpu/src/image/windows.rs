//! Works out which part of an array some elements of a kernel can use, by interval arithmetic on its [terms](Term).

use super::graph::{Content, Field, Graph};
use super::walk::{entered, read};
use crate::grid;
use std::ops::Range;
use sunda_device::Call;
use sunda_host::Arg;
use sunda_ir::{Access, BinaryOp, Kind};
use sunda_kernel::Term;

/// The least and the greatest value of an integer, if they are known.
pub(super) type Bounds = Option<(i128, i128)>;

#[derive(Clone, Copy, Default)]
struct Known {
    bounds: Bounds,
    object: Option<u32>,
}

/// The indexes that pass the check of an array's bounds.
pub(super) fn within(bounds: Bounds, length: u32) -> Range<u32> {
    let clamp = |index: i128| index.clamp(0, length.into()) as u32;
    bounds.map_or(0..length, |(least, greatest)| clamp(least)..clamp(greatest + 1))
}

/// Gives those of each term, for a launch of the first so many elements.
///
/// # Safety
/// As for [`Call::run`]. The graph's objects must be at hand.
pub(super) unsafe fn evaluate(graph: &mut Graph, call: &mut Call, elements: u32) -> Vec<Bounds> {
    let number = |bounds: Bounds| Known { bounds, object: None };
    let exactly = |value: i128| number(Some((value, value)));
    let mut all: Vec<Known> = Vec::new();
    for &term in &grid(call.kernel).reach.terms {
        let known = match term {
            Term::Between(least, greatest) => number(Some((least.into(), greatest.into()))),
            Term::Element => number(Some((0, i128::from(elements) - 1))),
            Term::Argument(0, _) => exactly(elements.into()),
            Term::Argument(nth, kind) => match call.args[nth as usize] {
                Arg::Bits(bits) if kind.is_int() => exactly(signed(kind.bits(), bits)),
                _ => Known { bounds: None, object: graph.roots[nth as usize] },
            },
            Term::Field(holder, access) => {
                // SAFETY: the caller vouches for all.
                all[holder].object.map_or(Known::default(), |holder| unsafe { field(graph, call, holder, access) })
            }
            Term::Length(array) => {
                all[array].object.map_or(Known::default(), |array| exactly(graph.objects[array as usize].length.into()))
            }
            Term::Binary(op, kind, [x, y]) => {
                number(all[x].bounds.zip(all[y].bounds).and_then(|(x, y)| binary(op, kind, x, y)))
            }
            Term::Either([x, y]) => number(all[x].bounds.zip(all[y].bounds).map(|(x, y)| (x.0.min(y.0), x.1.max(y.1)))),
        };
        all.push(known);
    }
    all.into_iter().map(|known| known.bounds).collect()
}

fn signed(width: u32, bits: u64) -> i128 {
    if width == 32 { (bits as i32).into() } else { (bits as i64).into() }
}

/// Nothing is known of a field that the object lacks.
unsafe fn field(graph: &mut Graph, call: &mut Call, holder: u32, access: Access) -> Known {
    let object = &mut graph.objects[holder as usize];
    let (handle, bytes) = (object.handle, access.stamp.size_in_bytes());
    let Some(Field { content, .. }) = object.field_at(access.offset).filter(|field| u32::from(field.size) == bytes)
    else {
        return Known::default();
    };
    let bits = match *content {
        Content::Link(link) => return Known { bounds: None, object: link.target() },
        Content::Pinned(bits) => bits,
        // SAFETY: the thread has entered, and the object has the field.
        Content::Live => entered(call.host, |host| unsafe { read(host.address(handle), access) }),
    };
    *content = Content::Pinned(bits);
    let value = signed(8 * bytes, bits);
    Known { bounds: Some((value, value)), object: None }
}

fn binary(op: BinaryOp, kind: Kind, x: (i128, i128), y: (i128, i128)) -> Bounds {
    let width = i128::from(kind.bits());
    let is_distance = y.0 >= 0 && y.1 < width;
    // Each of these only rises or only falls with each operand, so it is least and greatest at corners.
    let apply: fn(i128, i128) -> i128 = match op {
        BinaryOp::Add => |x, y| x + y,
        BinaryOp::Sub => |x, y| x - y,
        BinaryOp::Mul => |x, y| x * y,
        BinaryOp::Min => i128::min,
        BinaryOp::Max => i128::max,
        BinaryOp::Div if y.0 > 0 => |x, y| x / y,
        BinaryOp::Shl if is_distance => |x, y| x << y,
        BinaryOp::Shr if is_distance => |x, y| x >> y,
        BinaryOp::Rem if y.0 > 0 => return Some((x.0.min(0).max(1 - y.1), x.1.max(0).min(y.1 - 1))),
        _ => return None,
    };
    let corners = [apply(x.0, y.0), apply(x.0, y.1), apply(x.1, y.0), apply(x.1, y.1)];
    let (least, greatest) = (corners.into_iter().min()?, corners.into_iter().max()?);
    let limit = 1 << (width - 1);
    (least >= -limit && greatest < limit).then_some((least, greatest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::{Add, Div, Max, Min, Mul, Rem, Shl, Shr, Sub};

    #[test]
    fn bounds_hold_each_result() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut bounded = 0;
        for _ in 0..200_000 {
            let op = random.choice([Add, Sub, Mul, Div, Rem, Shl, Shr, Min, Max]).unwrap();
            let kind = random.choice([Kind::I32, Kind::I64]).unwrap();
            let mut operand = || {
                let shift = random.u32(64 - kind.bits()..64);
                let mut three = [(); 3].map(|()| i128::from(random.i64(..) >> shift));
                three.sort();
                ((three[0], three[2]), kind.normalize(three[random.usize(..3)] as u64))
            };
            let ((x_bounds, x), (y_bounds, y)) = (operand(), operand());
            let Some((least, greatest)) = binary(op, kind, x_bounds, y_bounds) else { continue };
            let result = signed(kind.bits(), sunda_ir::eval::binary(op, kind, x, y));
            assert!((least..=greatest).contains(&result), "{op:?} {kind:?} {x_bounds:?} {y_bounds:?} {result}");
            bounded += 1;
        }
        assert!(bounded > 100_000);
    }
}
