//! The tests in a loop that only matter near its ends, and the iterations in which each is sure to do nothing.
//!
//! Each asks that an int which moves along the loop lie between two fixed numbers. By its [progression], the int is a whole
//! number `start + stride * k + t`, wrapped around. Where that number lies between two ints, the wrapping changes nothing.
//!
//! [progression]: sunda_analysis::Progression

use sunda_analysis::{Expr, Nest, Progression, Trips};
use sunda_ir::{BinaryOp, Block, Condition, Function, Inst, Kind, Loop, Op, Terminator, Value};

const MAX_STRIDE: i64 = 1 << 12;
/// A constant of up to this size is taken for the lower end of what is compared with it.
const NEAR_ZERO: i64 = 32;

/// If a condition holds: the iterations from `first` up to `end`, counted from 0. Neither is negative.
pub(super) struct Stretch {
    pub holds: Expr,
    pub first: Expr,
    pub end: Expr,
}

pub(super) struct Test {
    pub stretch: Stretch,
    pub block: Block,
    outcome: Outcome,
}

/// What is known within the stretch.
enum Outcome {
    /// A minimum or a maximum gives this operand.
    Operand(Value, Value),
    /// A remainder is its dividend less this int.
    Difference(Value, Expr),
    /// The block's branch goes there.
    Goes(Block),
    Holds(Value),
}

struct Finder<'a> {
    func: &'a Function,
    nest: &'a Nest,
    id: Loop,
}

impl Stretch {
    pub fn all_of(trips: &Trips) -> Stretch {
        Stretch { holds: trips.holds.clone(), first: Expr::long(0), end: trips.last.plus_constant(1) }
    }

    pub fn and(&self, other: &Stretch) -> Stretch {
        Stretch {
            holds: self.holds.and(&other.holds),
            first: self.first.max(&other.first),
            end: self.end.min(&other.end),
        }
    }
}

impl Test {
    /// A guard that fails ends the kernel, so it is no part of what the program does at a border.
    pub fn marks_border(&self) -> bool {
        !matches!(self.outcome, Outcome::Holds(_))
    }

    /// An anchor keeps what follows from the test inside the loop.
    pub fn drop(self, func: &mut Function, preheader: Block) {
        let (inst, value) = match self.outcome {
            Outcome::Goes(target) => return func[self.block].end = Terminator::Jump(target, Vec::new()),
            Outcome::Holds(guard) => return func[guard] = Inst::new(Op::Anchor, &[], func[guard].stamp),
            Outcome::Operand(inst, operand) => (inst, Ok(operand)),
            Outcome::Difference(inst, base) => (inst, Err(base.build(func, preheader))),
        };
        let position = func[self.block].insts.iter().position(|&other| other == inst).expect("it is in its block");
        let rest = func[self.block].insts.split_off(position);
        let dividend = func[inst].args[0];
        let value = value.unwrap_or_else(|base| func.build(self.block, Op::Binary(BinaryOp::Sub), &[dividend, base]));
        let anchor = func.build(self.block, Op::Anchor, &[]);
        func[inst] = Inst::new(Op::Refine, &[value, anchor], func[inst].stamp);
        func[self.block].insts.extend(rest);
    }
}

/// In the order of the loop's blocks.
pub(super) fn all(func: &Function, nest: &Nest, id: Loop) -> Vec<Test> {
    let finder = Finder { func, nest, id };
    let in_block = |&block: &Block| {
        let of_insts = func[block].insts.iter().filter_map(|&inst| finder.in_inst(inst));
        Vec::from_iter(of_insts.chain(finder.in_branch(block)).map(|(stretch, outcome)| Test {
            stretch,
            block,
            outcome,
        }))
    };
    nest[id].blocks.iter().flat_map(in_block).collect()
}

impl Finder<'_> {
    fn in_inst(&self, inst: Value) -> Option<(Stretch, Outcome)> {
        let func = self.func;
        match (func[inst].op, &func[inst].args[..]) {
            (Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max)), &[x, y]) => {
                let [moving, fixed] = if self.nest.is_invariant(self.id, x) { [y, x] } else { [x, y] };
                let fixed = Some(self.fixed(fixed)?);
                let [least, most] = if op == BinaryOp::Max { [fixed, None] } else { [None, fixed] };
                Some((self.between(&self.moving(moving)?, least, most), Outcome::Operand(inst, moving)))
            }
            (Op::Binary(BinaryOp::Rem), &[dividend, divisor]) => self.in_remainder(inst, dividend, divisor),
            (Op::Guard(_), &[condition]) => {
                let (condition, outcome) = func.polarity(condition);
                Some((self.with_outcome(condition, outcome)?, Outcome::Holds(inst)))
            }
            _ => None,
        }
    }

    /// As in `(x + dx + width) % width`. The quotient is taken to be that of the middle iteration.
    fn in_remainder(&self, inst: Value, dividend: Value, divisor: Value) -> Option<(Stretch, Outcome)> {
        let Finder { func, nest, id } = *self;
        let is_small = func.as_int(func.unrefined(divisor)).is_some_and(|divisor| divisor <= NEAR_ZERO);
        let moving = self.moving(dividend).filter(|it| !is_small && it.stride.as_constant() == Some(1))?;
        let divisor = self.fixed(divisor)?;
        let half = Trips::of(func, &nest.counted(func, id)?).last.quotient(&Expr::long(2));
        let middle = moving.start.to_long(func).plus(&half).max(&Expr::long(0));
        let base = middle.minus(&middle.remainder(&divisor.max(&Expr::long(1))));
        let most = base.plus(&divisor).plus_constant(-1).min(&Expr::long(i32::MAX.into()));
        Some((
            self.between(&moving, Some(base.clone()), Some(most)),
            Outcome::Difference(inst, base.convert(Kind::I32)),
        ))
    }

    fn in_branch(&self, block: Block) -> Option<(Stretch, Outcome)> {
        let Finder { func, nest, .. } = *self;
        let Terminator::Branch(condition, targets) = func[block].end else { return None };
        let own_loop = nest.loops.innermost(block)?;
        let (Op::Compare(compare), &[x, y]) = (func[condition].op, &func[condition].args[..]) else { return None };
        if !targets.iter().all(|&target| nest.loops.contains(own_loop, target)) {
            return None;
        }
        let is_first_moving = !nest.is_invariant(self.id, x);
        let [moving, fixed] = if is_first_moving { [x, y] } else { [y, x] };
        let (progression, bound) = (self.moving(moving)?, self.fixed(fixed)?);
        let is_upper = self.is_upper_end(fixed);
        let (stretch, outcome) = match (compare, is_upper) {
            (Condition::Eq, None) => return None,
            (Condition::Eq, Some(true)) => (self.between(&progression, None, Some(bound.plus_constant(-1))), false),
            (Condition::Eq, Some(false)) => (self.between(&progression, Some(bound.plus_constant(1)), None), false),
            (Condition::Below, _) => (self.with_outcome(condition, true)?, true),
            _ => {
                // The counter itself needs no test against its own limit.
                let is_counter = nest.induction(func, func.unrefined(moving)).is_some();
                let outcome = is_upper.unwrap_or(!is_counter) == is_first_moving;
                (self.with_outcome(condition, outcome)?, outcome)
            }
        };
        Some((stretch, Outcome::Goes(targets[usize::from(!outcome)])))
    }

    /// Whether the interior seems to lie below the fixed value or above it. A wrong guess only makes it empty.
    fn is_upper_end(&self, fixed: Value) -> Option<bool> {
        let Finder { func, nest, id } = *self;
        if let Some(constant) = func.as_int(fixed) {
            return Some(constant > NEAR_ZERO);
        }
        let limit = func.unrefined(nest.counted(func, id)?.limit);
        let origin = |value: Value| match func[value].op {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => func.unrefined(func[value].args[0]),
            _ => value,
        };
        let origin_of_fixed = origin(func.unrefined(fixed));
        let is_size = func[origin_of_fixed].op == Op::Length || [limit, origin(limit)].contains(&origin_of_fixed);
        is_size.then_some(true)
    }

    /// The iterations in which a comparison has this outcome.
    fn with_outcome(&self, condition: Value, outcome: bool) -> Option<Stretch> {
        let (Op::Compare(compare), &[x, y]) = (self.func[condition].op, &self.func[condition].args[..]) else {
            return None;
        };
        let is_first_moving = !self.nest.is_invariant(self.id, x);
        let [moving, fixed] = if is_first_moving { [x, y] } else { [y, x] };
        let (moving, fixed) = (self.moving(moving)?, self.fixed(fixed)?);
        Some(match compare {
            Condition::Below if is_first_moving && outcome => {
                self.between(&moving, Some(Expr::long(0)), Some(fixed.plus_constant(-1)))
            }
            Condition::Lt | Condition::Le => {
                let gap = i64::from((compare == Condition::Lt) == outcome);
                match is_first_moving == outcome {
                    true => self.between(&moving, None, Some(fixed.plus_constant(-gap))),
                    false => self.between(&moving, Some(fixed.plus_constant(gap)), None),
                }
            }
            _ => return None,
        })
    }

    fn moving(&self, value: Value) -> Option<Progression> {
        let has_small_stride = |it: &Progression| {
            it.stride.low_half().as_constant().is_some_and(|stride| (1..=MAX_STRIDE).contains(&stride.abs()))
        };
        let is_int = self.func.kind(value) == Kind::I32;
        is_int.then(|| self.nest.progression(self.func, self.id, value)).flatten().filter(has_small_stride)
    }

    /// An int from outside the loop, as a long.
    fn fixed(&self, value: Value) -> Option<Expr> {
        let is_fixed = self.nest.is_invariant(self.id, value) && self.func.kind(value) == Kind::I32;
        is_fixed.then(|| Expr::value(self.func, value).convert(Kind::I64))
    }

    /// The iterations in which all the values lie from the least to the most. Those are ints, or none lies between.
    fn between(&self, values: &Progression, least: Option<Expr>, most: Option<Expr>) -> Stretch {
        let start = values.start.to_long(self.func);
        let least = least.unwrap_or(Expr::long(i32::MIN.into())).minus(&start).minus(&values.low);
        let most = most.unwrap_or(Expr::long(i32::MAX.into())).minus(&start).minus(&values.high);
        let stride = values.stride.low_half().as_constant().expect("it has been checked");
        let [least, most] = if stride > 0 { [least, most] } else { [most.negated(), least.negated()] };
        let steps = |distance: Expr| distance.max(&Expr::long(0)).quotient(&Expr::long(stride.abs()));
        let [first, end] = [least.plus_constant(stride.abs() - 1), most.plus_constant(stride.abs())].map(steps);
        Stretch { holds: values.holds.clone(), first, end }
    }
}
