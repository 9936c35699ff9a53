//! Counted loops: an int that moves by a constant step, and goes round again only while it is short of a limit.
//! The loop may have other exits, and its first iteration runs whatever the limit.

use crate::{BinaryOp, Block, Cfg, Condition, Function, Homes, Kind, Loop, Loops, Op, Stamp, Terminator, Value};

#[derive(Clone, Copy, Debug)]
pub struct Counted {
    /// The header's parameter.
    pub counter: Value,
    pub start: Value,
    pub step: i64,
    pub limit: Value,
    /// Whether the counter may equal the limit.
    pub inclusive: bool,
    /// The block whose branch compares the next value with the limit.
    pub test: Block,
}

impl Counted {
    pub fn find(func: &Function, cfg: &Cfg, loops: &Loops, homes: &Homes, id: Loop) -> Option<Counted> {
        let data = &loops[id];
        let mut dominators =
            std::iter::successors(Some(data.latch), |&block| cfg.idom(block)).take_while(|&block| block != data.header);
        dominators.find_map(|block| {
            let test = cfg.preds[block][0];
            let Terminator::Branch(condition, targets) = func[test].end else { return None };
            let (Op::Compare(compare @ (Condition::Lt | Condition::Le)), &[a, b]) =
                (func[condition].op, &func[condition].args[..])
            else {
                return None;
            };
            let goes_on_if_true = targets[0] == block;
            let (low, high) = if goes_on_if_true { (a, b) } else { (b, a) };
            let inclusive = (compare == Condition::Le) == goes_on_if_true;
            [(low, high, 1), (high, low, -1)].into_iter().find_map(|(next, limit, direction)| {
                let index = func[data.latch].end.args().iter().position(|&arg| arg == next)?;
                let (counter, start) = (func[data.header].params[index], func[data.preheader].end.args()[index]);
                let steps = func[next].op == Op::Binary(BinaryOp::Add) && func[next].args[0] == counter;
                let step = steps.then(|| func.as_int(func[next].args[1]))??;
                (func.kind(counter) == Kind::I32 && step.signum() == direction && loops.is_invariant(id, homes, limit))
                    .then_some(Counted { counter, start, step, limit, inclusive, test })
            })
        })
    }

    /// What to add to the limit to get the furthest value with which the loop goes round again.
    pub fn margin(&self) -> i64 {
        if self.inclusive { 0 } else { -self.step.signum() }
    }

    /// The values that the counter takes, unless it may wrap around.
    pub fn range(&self, func: &Function) -> Option<(i128, i128)> {
        let (start, limit) = (func[self.start].stamp.range()?, func[self.limit].stamp.range()?);
        let (margin, step) = (i128::from(self.margin()), i128::from(self.step));
        let (lo, hi) =
            if step > 0 { (start.0, start.1.max(limit.1 + margin)) } else { (start.0.min(limit.0 + margin), start.1) };
        let (least, most) = Stamp::any(Kind::I32).range()?;
        (lo + step >= least && hi + step <= most).then_some((lo, hi))
    }
}
