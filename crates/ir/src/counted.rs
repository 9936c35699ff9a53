//! Induction variables, and the loops that one of them ends.

use crate::{BinaryOp, Block, Cfg, Condition, Function, Homes, Loop, Loops, Op, Stamp, Terminator, Value};

/// An int or a long to which each iteration adds the same amount, in wrapping arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Induction {
    /// The header's parameter.
    pub param: Value,
    pub start: Value,
    /// What the latch passes for it.
    pub next: Value,
    /// It is defined outside the loop.
    pub step: Value,
    /// Whether the step is subtracted.
    pub subtracts: bool,
}

impl Induction {
    /// Those among the parameters of the loop's header.
    pub fn all(func: &Function, loops: &Loops, homes: &Homes, id: Loop) -> impl Iterator<Item = Induction> {
        let data = &loops[id];
        func[data.header].params.iter().enumerate().filter_map(move |(index, &param)| {
            let start = func[data.preheader].end.args()[index];
            let next = func[data.latch].end.args()[index];
            let (step, subtracts) = match (func[next].op, &func[next].args[..]) {
                (Op::Binary(BinaryOp::Add), &[x, step] | &[step, x]) if func.unrefined(x) == param => (step, false),
                (Op::Binary(BinaryOp::Sub), &[x, step]) if func.unrefined(x) == param => (step, true),
                _ => return None,
            };
            let is_induction = func.kind(param).is_int() && loops.is_invariant(id, homes, step);
            is_induction.then_some(Induction { param, start, next, step, subtracts })
        })
    }

    /// What each iteration adds, if that is a constant.
    pub fn constant_step(&self, func: &Function) -> Option<i64> {
        let step = func.as_int(self.step)?;
        let added = if self.subtracts { step.wrapping_neg() } else { step };
        Some(func.kind(self.param).normalize(added as u64) as i64)
    }
}

/// A loop that goes round again only while an induction variable with a constant step is short of a limit. It may have
/// other exits, and its first iteration runs whatever the limit.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    /// The header's parameter, an int or a long.
    pub counter: Value,
    pub start: Value,
    /// Never 0.
    pub step: i64,
    pub limit: Value,
    /// Whether the counter may equal the limit.
    pub inclusive: bool,
    /// The block whose branch compares the next value with the limit.
    pub test: Block,
}

impl Counted {
    pub fn find(func: &Function, cfg: &Cfg, loops: &Loops, homes: &Homes, id: Loop) -> Option<Counted> {
        Counted::testing(func, cfg, loops, homes, id, |induction| induction.next)
    }

    /// Also takes a loop that tests its counter before it steps, as `while (isInside && count < most)` does. That may go
    /// round once more or less than the result says, so this only shows that it ends.
    pub fn roughly(func: &Function, cfg: &Cfg, loops: &Loops, homes: &Homes, id: Loop) -> Option<Counted> {
        let before_step = || Counted::testing(func, cfg, loops, homes, id, |induction| induction.param);
        Counted::find(func, cfg, loops, homes, id).or_else(|| Some(Counted { inclusive: true, ..before_step()? }))
    }

    fn testing(
        func: &Function,
        cfg: &Cfg,
        loops: &Loops,
        homes: &Homes,
        id: Loop,
        tested: fn(&Induction) -> Value,
    ) -> Option<Counted> {
        let data = &loops[id];
        let mut dominators = cfg.dominators(data.latch).take_while(|&block| block != data.header);
        dominators.find_map(|block| {
            let test = cfg.preds[block][0];
            let Terminator::Branch(condition, targets) = func[test].end else { return None };
            let Op::Compare(compare @ (Condition::Lt | Condition::Le)) = func[condition].op else { return None };
            let goes_on_if_true = targets[0] == block;
            let inclusive = (compare == Condition::Le) == goes_on_if_true;
            // The loop goes on while `low` is below `high`.
            let low = func[condition].args[usize::from(!goes_on_if_true)];
            let high = func[condition].args[usize::from(goes_on_if_true)];
            Induction::all(func, loops, homes, id).find_map(|induction| {
                let step = induction.constant_step(func)?;
                let limit = match step.signum() {
                    1 if tested(&induction) == low => high,
                    -1 if tested(&induction) == high => low,
                    _ => return None,
                };
                let counted =
                    Counted { counter: induction.param, start: induction.start, step, limit, inclusive, test };
                loops.is_invariant(id, homes, limit).then_some(counted)
            })
        })
    }

    /// What to add to the limit to get the furthest value with which the loop goes round again.
    pub fn margin(&self) -> i64 {
        if self.inclusive { 0 } else { -self.step.signum() }
    }

    /// The least and the greatest value that the counter takes, unless it may wrap around.
    pub fn range(&self, func: &Function) -> Option<(i128, i128)> {
        let start = func[self.start].stamp.range()?;
        let limit = func[self.limit].stamp.range()?;
        let margin = i128::from(self.margin());
        let step = i128::from(self.step);
        let (lo, hi) =
            if step > 0 { (start.0, start.1.max(limit.1 + margin)) } else { (start.0.min(limit.0 + margin), start.1) };
        let (least, most) = Stamp::any(func.kind(self.counter)).range()?;
        (lo + step >= least && hi + step <= most).then_some((lo, hi))
    }
}
