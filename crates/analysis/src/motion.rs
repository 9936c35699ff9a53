//! How a value changes from one iteration of a loop to the next, which is from one lane to the next.
//!
//! This is the stride of an [affine form](crate::Affine), taken one operation at a time. The vectorizer needs it so,
//! because a value's stride also depends on where lanes part and meet, which only it knows. The cost model asks
//! [`Motions`], which takes it that lanes never part.

use crate::linear::Linear;
use crate::{MemoryAccess, Nest};
use cranelift_entity::SecondaryMap;
use sunda_ir::{BinaryOp, Function, Induction, Loop, Op, Terminator, UnaryOp, Value};

/// Larger strides count as scattered. This one, times the lanes, is far from wrapping.
const MAX_STRIDE: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Lane `n` has the value of lane 0 plus `n` times this, in wrapping arithmetic.
    Stride(i64),
    /// A guess: it rises by one, except where it is clamped, wrapped or mirrored at a border.
    MostlyByOne,
    Scattered,
}

impl Motion {
    pub const STILL: Motion = Motion::Stride(0);

    /// That of an instruction whose result depends only on its operands, from theirs.
    pub fn of(func: &Function, inst: Value, motion_of: impl Fn(Value) -> Motion) -> Motion {
        let operands = &func[inst].args;
        let motions: smallvec::SmallVec<[Motion; 3]> = operands.iter().map(|&operand| motion_of(operand)).collect();
        if let (Op::Refine, [motion, _]) = (func[inst].op, &motions[..]) {
            return *motion;
        }
        if motions.iter().all(|&motion| motion == Motion::STILL) {
            return Motion::STILL;
        }
        let stride_of = |value| match motions[operands.iter().position(|&operand| operand == value)?] {
            Motion::Stride(stride) => Some(stride),
            _ => None,
        };
        match stride(func, inst, stride_of) {
            Some(stride) if (-MAX_STRIDE..=MAX_STRIDE).contains(&stride) => Motion::Stride(stride),
            None if mostly_rises_by_one(func[inst].op, &motions) => Motion::MostlyByOne,
            _ => Motion::Scattered,
        }
    }

    pub fn mostly_rises_by_one(self) -> bool {
        matches!(self, Motion::Stride(1) | Motion::MostlyByOne)
    }

    /// That of a parameter which gets both, as at the end of `x < 0 ? 0 : x`.
    fn merge(self, other: Motion) -> Motion {
        let is_calm = |motion: Motion| motion == Motion::STILL || motion.mostly_rises_by_one();
        match self {
            _ if self == other => self,
            _ if is_calm(self) && is_calm(other) => Motion::MostlyByOne,
            _ => Motion::Scattered,
        }
    }
}

fn stride(func: &Function, inst: Value, stride_of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    match Linear::of(func, inst)? {
        Linear::Same(x) => stride_of(x),
        // A rising int that has wrapped around is negative, so no lane that is on has one. Once the function is
        // lowered, only the long may still have the stamp that a bounds check gave.
        Linear::Extended(x) => {
            let is_non_negative = [x, inst].iter().any(|&value| func[value].stamp.is_non_negative());
            stride_of(x).filter(|&stride| stride > 0 && is_non_negative)
        }
        Linear::Sum(x, y) => Some(stride_of(x)? + stride_of(y)?),
        Linear::Difference(x, y) => Some(stride_of(x)? - stride_of(y)?),
        Linear::Scaled(x, factor) => stride_of(x)?.checked_mul(factor),
        Linear::Product(..) => None,
    }
}

fn mostly_rises_by_one(op: Op, operands: &[Motion]) -> bool {
    use BinaryOp::{Add, And, Max, Min, Rem, Sub};
    match (op, operands) {
        // The other term of a sum may be a row's start, as in `p / width * width + p % width`.
        (Op::Binary(Add), [x, y]) | (Op::Select, [_, x, y]) => x.mostly_rises_by_one() || y.mostly_rises_by_one(),
        (Op::Binary(Min | Max | And), [x, Motion::STILL] | [Motion::STILL, x])
        | (Op::Binary(Sub | Rem), [x, Motion::STILL])
        | (Op::Convert(_) | Op::Unary(UnaryOp::Abs), [x]) => x.mostly_rises_by_one(),
        _ => false,
    }
}

/// A guess at the motion of each value, if lanes took the iterations of one loop.
pub struct Motions(SecondaryMap<Value, Option<Motion>>);

impl Motions {
    pub fn along(func: &Function, nest: &Nest, id: Loop) -> Motions {
        let header = nest[id].header;
        let mut motions = Motions(SecondaryMap::new());
        for &param in &func[header].params {
            motions.0[param] = Some(Motion::Scattered);
        }
        for induction in Induction::all(func, &nest.loops, &nest.homes, id) {
            let step = induction.constant_step(func).filter(|step| (-MAX_STRIDE..=MAX_STRIDE).contains(step));
            motions.0[induction.param] = Some(step.map_or(Motion::Scattered, Motion::Stride));
        }
        // A parameter only rises, from a stride to scattered, so this ends.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &nest[id].blocks {
                for &inst in &func[block].insts {
                    let motion = Motion::of(func, inst, |operand| motions.of(operand));
                    motions.0[inst] = Some(if func.is_in_lane_scratch(inst) { Motion::Scattered } else { motion });
                }
                if let Terminator::Jump(target, args) = &func[block].end
                    && *target != header
                {
                    for (&param, &arg) in func[*target].params.iter().zip(args) {
                        let merged = motions.0[param].map_or(motions.of(arg), |old| old.merge(motions.of(arg)));
                        changed |= motions.0[param].replace(merged) != Some(merged);
                    }
                }
            }
        }
        motions
    }

    pub fn of(&self, value: Value) -> Motion {
        self.0[value].unwrap_or(Motion::STILL)
    }

    pub fn is_still(&self, value: Value) -> bool {
        self.of(value) == Motion::STILL
    }

    /// Whether the instruction touches memory, and neither one place in all lanes nor places that follow each other.
    pub fn is_gather(&self, func: &Function, inst: Value) -> bool {
        if func.address(inst).first().is_some_and(|&object| !self.is_still(object)) {
            return true;
        }
        let Some(MemoryAccess { index: Some(index), width, .. }) = MemoryAccess::of(func, inst) else { return false };
        match self.of(index) {
            Motion::Stride(stride) => stride != 0 && stride != i64::from(width),
            Motion::MostlyByOne => width != 1,
            Motion::Scattered => true,
        }
    }
}
