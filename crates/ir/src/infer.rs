//! The stamp of an operation's result, from the stamps of its operands.

use crate::{BinaryOp, Condition, Kind, Op, Stamp, UnaryOp};

type Range = (i128, i128);

/// Operations whose stamp is given and not inferred (constants, arguments, parameters, `Refine`) are not asked.
pub fn stamp(op: Op, args: &[Stamp]) -> Stamp {
    let kind = args.last().map_or(Kind::Bool, |last| last.kind());
    let within = |kind, range: Option<Range>| range.map_or(Stamp::any(kind), |(lo, hi)| Stamp::ranged(kind, lo, hi));
    match op {
        Op::Unary(op) => within(kind, args[0].range().and_then(|x| unary(op, kind, x))),
        Op::Binary(op) => within(kind, args[0].range().zip(args[1].range()).and_then(|(x, y)| binary(op, kind, x, y))),
        Op::Compare(condition) => {
            let known = args[0].range().zip(args[1].range()).and_then(|(x, y)| compare(condition, x, y));
            within(Kind::Bool, known.map(|known| (known.into(), known.into())))
        }
        Op::Select => args[1].meet(args[2]),
        Op::Convert(to) => within(to, args[0].range()),
        Op::Bitcast(to) => Stamp::any(to),
        Op::Lookup(_) => Stamp::any(Kind::F64),
        Op::Length => Stamp::ranged(Kind::I32, 0, i32::MAX.into()),
        Op::ClassOf => Stamp::ClassPointer { narrow: false },
        Op::Load(place) => place.ty().memory_stamp().widened(),
        Op::Read(access) => access.stamp.widened(),
        Op::FirstAt | Op::Disjoint | Op::Lucky | Op::Undisturbed => Stamp::any(Kind::Bool),
        Op::Anchor | Op::Guard(_) | Op::Store(_) | Op::Init(_) | Op::Write(_) | Op::Emit => Stamp::Void,
        Op::Fence | Op::KeepAlive => Stamp::Void,
        Op::Fold(_) => Stamp::any(kind),
        Op::LanesOn => Stamp::ranged(Kind::I32, 0, 64),
        Op::Allocate | Op::LaneScratch => Stamp::any(Kind::Ref),
        Op::Random => Stamp::any(Kind::I64),
        Op::Atomic(_) | Op::Fma | Op::Math(_) | Op::Const(_) | Op::Arg(_) | Op::Param | Op::Refine => Stamp::any(kind),
    }
}

fn unary(op: UnaryOp, kind: Kind, (lo, hi): Range) -> Option<Range> {
    match op {
        UnaryOp::Neg => Some((-hi, -lo)),
        UnaryOp::Not if kind == Kind::Bool => Some((1 - hi, 1 - lo)),
        UnaryOp::Not => Some((!hi, !lo)),
        UnaryOp::NarrowToHalf => Some((i16::MIN.into(), i16::MAX.into())),
        UnaryOp::Abs => Some((0, hi.max(-lo))),
        UnaryOp::BitCount | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => Some((0, kind.bits().into())),
        _ => None,
    }
}

fn binary(op: BinaryOp, kind: Kind, x: Range, y: Range) -> Option<Range> {
    let corners = |f: fn(i128, i128) -> i128, y: Range| {
        let all = [f(x.0, y.0), f(x.0, y.1), f(x.1, y.0), f(x.1, y.1)];
        all.into_iter().min().zip(all.into_iter().max())
    };
    let count = (y.0 == y.1).then(|| y.0.rem_euclid(kind.bits().into()));
    match op {
        BinaryOp::Add => Some((x.0 + y.0, x.1 + y.1)),
        BinaryOp::Sub => Some((x.0 - y.1, x.1 - y.0)),
        BinaryOp::Mul => corners(|a, b| a * b, y),
        BinaryOp::Div if y.0 > 0 => corners(|a, b| a / b, y),
        BinaryOp::Rem => {
            let most = (y.1.max(-y.0) - 1).max(0);
            Some((x.0.clamp(-most, 0), x.1.clamp(0, most)))
        }
        BinaryOp::And => [x, y].into_iter().filter(|range| range.0 >= 0).map(|range| (0, range.1)).min(),
        BinaryOp::Or | BinaryOp::Xor if x.0 >= 0 && y.0 >= 0 => {
            Some((0, (x.1.max(y.1) as u128 + 1).next_power_of_two() as i128 - 1))
        }
        BinaryOp::Shl => count.map(|count| (x.0 << count, x.1 << count)),
        BinaryOp::Shr | BinaryOp::Ushr if op == BinaryOp::Shr || x.0 >= 0 => {
            Some(count.map_or((x.0.min(0), x.1.max(0)), |count| (x.0 >> count, x.1 >> count)))
        }
        BinaryOp::Ushr => count.filter(|&count| count > 0).map(|count| (0, ((1 << kind.bits()) - 1) >> count)),
        BinaryOp::Min => Some((x.0.min(y.0), x.1.min(y.1))),
        BinaryOp::Max => Some((x.0.max(y.0), x.1.max(y.1))),
        _ => None,
    }
}

fn compare(condition: Condition, x: Range, y: Range) -> Option<bool> {
    let (always, never) = match condition {
        Condition::Eq => (x.0 == x.1 && x == y, x.1 < y.0 || y.1 < x.0),
        Condition::Lt => (x.1 < y.0, x.0 >= y.1),
        Condition::Le => (x.1 <= y.0, x.0 > y.1),
        Condition::Below => (x.0 >= 0 && x.1 < y.0, y.0 >= 0 && (x.1 < 0 || x.0 >= y.1)),
    };
    (always || never).then_some(always)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::evaluate;
    use strum::IntoEnumIterator;

    /// A stamp, and a value in it, both drawn mostly from the edges.
    fn draw(random: &mut fastrand::Rng, kind: Kind) -> (Stamp, u64) {
        let mut three = [(); 3].map(|()| {
            let edge = [0, 1 << random.u32(..64), i64::MAX, i32::MAX.into(), random.i64(..)][random.usize(..5)];
            kind.normalize(edge.wrapping_add(random.i64(-2..3)) as u64) as i64
        });
        three.sort_unstable();
        let [lo, value, hi] = if random.u8(..4) == 0 { [three[1]; 3] } else { three };
        (Stamp::ranged(kind, lo.into(), hi.into()), [lo, value, hi][random.usize(..3)] as u64)
    }

    #[test]
    fn results_lie_within_their_stamps() {
        let mut random = fastrand::Rng::with_seed(1);
        let unary = [UnaryOp::Neg, UnaryOp::Not, UnaryOp::Abs, UnaryOp::BitCount, UnaryOp::LeadingZeros].map(Op::Unary);
        let one = unary.into_iter().chain([Op::Convert(Kind::I32), Op::Convert(Kind::I64)]).map(|op| (op, 1));
        let two = BinaryOp::iter().map(Op::Binary).chain(Condition::iter().map(Op::Compare)).map(|op| (op, 2));
        for (op, arity) in one.chain(two) {
            for round in 0..20_000 {
                let kind = [Kind::I32, Kind::I64][round % 2];
                let (stamps, args): (Vec<_>, Vec<_>) = (0..arity).map(|_| draw(&mut random, kind)).unzip();
                let result = i128::from(evaluate(op, kind, &args).unwrap() as i64);
                let (lo, hi) = stamp(op, &stamps).range().unwrap();
                assert!((lo..=hi).contains(&result), "{op:?} of {args:x?} in {stamps:?}");
            }
        }
    }
}
