//! Shows that the iterations of an inner loop, run side by side, cannot be told from the same ones run in order.
//!
//! 1. The loop counts up by one to its only exit, and carries no other value round it or out of it but
//!    [totals](super::totals). If it has those and guards, it has no effect, so that a guard can go back to its start.
//! 2. No guard follows a store within an iteration. So when one gives up, later ones can be kept from any effect. A
//!    vector takes both arms of a branch, though. If a guard can lie in one and a store in the other, the stores must
//!    wait for the end of the vector, and so the iteration may not load what it has stored.
//! 3. If it has guards, its inner loops are counted, since a later iteration may be one that Java never reaches.
//! 4. No iteration touches what another that runs with it stores. Where the code does not show that, a guard does.
//!
//! A grid needs no rule 2, since its launch is discarded if an item gives up.

use super::totals::{self, Total};
use crate::analysis::Analysis;
use crate::bounds::{At, Bounds};
use crate::copies::Plain;
use crate::rewind;
use rustc_hash::FxHashSet;
use sunda_ir::{
    BinaryOp, Block, Cause, Cfg, Condition, Counted, Function, Guard, Kind, Loop, LoopData, Op, Stamp, State, UnaryOp,
    Value,
};

/// No vector has more lanes.
const MAX_LANES: i64 = 64;
/// This stride, times the lanes, is far from wrapping.
const MAX_STRIDE: i64 = 1 << 20;
const MAX_CHECKS: usize = 64;

/// Which iterations run side by side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Together {
    /// Those of one vector, in step.
    Vector,
    /// Any, in any order.
    All,
}

/// A guard that a condition holds, or else that two objects are distinct.
struct Check {
    condition: Value,
    objects: [Value; 2],
    block: Block,
    /// The instruction in front of which it goes, if not at the end.
    before: Option<Value>,
    state: State,
}

impl Check {
    fn insert(self, func: &mut Function) {
        let index = func[self.block].insts.iter().position(|&inst| Some(inst) == self.before);
        let rest = index.map_or(Vec::new(), |index| func[self.block].insts.split_off(index));
        let same = At(func, self.block).compare(Condition::Eq, self.objects[0], self.objects[1]);
        let distinct = func.build(self.block, Op::Unary(UnaryOp::Not), &[same]);
        let holds = At(func, self.block).binary(BinaryOp::Or, distinct, self.condition);
        let guard = Guard::new(Cause::Alias, Guard::NO_SITE, Some(self.state));
        func.append(self.block, Op::Guard(guard), &[holds], Stamp::Void);
        func[self.block].insts.extend(rest);
    }
}

/// What a loop needs in order to take the lanes.
pub(super) struct Proof {
    plain: Plain,
    checks: Vec<Check>,
    pub totals: Vec<Total>,
    rewound: Vec<(Value, Op)>,
}

impl Proof {
    pub fn needs_guards(&self) -> bool {
        !self.checks.is_empty()
    }

    /// Marks the loops, none of which lies in another.
    pub fn apply_all(proofs: Vec<Proof>, func: &mut Function, analysis: &Analysis) {
        let mut all_totals = Vec::new();
        for Proof { plain, checks, totals, rewound } in proofs {
            func[plain.header].in_lanes = true;
            checks.into_iter().for_each(|check| check.insert(func));
            rewound.into_iter().for_each(|(guard, op)| func[guard].op = op);
            all_totals.push((plain, totals));
        }
        // Only now are all the states in place that may hold an earlier loop's result.
        for (plain, totals) in all_totals {
            totals.into_iter().for_each(|total| total.fold(func, analysis, &plain));
        }
    }
}

/// It may leave unused arithmetic in front of the loop.
pub(super) fn prove(func: &mut Function, analysis: &Analysis, id: Loop, together: Together) -> Option<Proof> {
    let (data, plain) = (&analysis.loops[id], Plain::find(func, analysis, id).filter(|plain| plain.counted.step == 1)?);
    let (counted, totals) = (plain.counted, totals::find(func, analysis, &plain)?);
    let blocks: FxHashSet<Block> = data.blocks.iter().copied().collect();
    let insts: Vec<Value> = func.insts_in(&data.blocks).collect();
    let is_in_order = match together {
        Together::Vector => !rewind::guard_follows_effect(func, data.header, &blocks),
        Together::All => totals.is_empty(),
    };
    let mut checks = is_in_order.then(|| checks(func, analysis, id, &insts, together))??;
    let must_wait = || together == Together::Vector && !guards_lead_to_stores(func, &analysis.cfg, data, &checks);
    (!(func.reloads(&analysis.cfg, data) && must_wait())).then_some(())?;
    let rewound = if totals.is_empty() { Vec::new() } else { rewind::guards_to_entry(func, &analysis.loops, id)? };
    let can_fail = !rewound.is_empty() || checks.iter().any(|check| check.before.is_some());
    (totals.is_empty() || !can_fail || insts.iter().all(|&inst| !func[inst].op.has_effect())).then_some(())?;
    if counted.range(func).is_none() {
        let (block, state, objects) = (data.preheader, func[data.header].entry_state?, [func.null(); 2]);
        checks.push(Check {
            condition: never_wraps(&counted, &mut At(func, block)),
            objects,
            block,
            before: None,
            state,
        });
    }
    let has_guards = !checks.is_empty() || insts.iter().any(|&inst| func[inst].op.guard().is_some());
    let mut inner = data.blocks.iter().filter_map(|&block| analysis.loops.headed_by(block));
    (!has_guards || inner.all(|inner| analysis.counted(func, inner).is_some())).then_some(Proof {
        plain,
        checks,
        totals,
        rewound,
    })
}

/// Whether each guard lies on the way to each store, so that none can be in the other arm of a branch.
fn guards_lead_to_stores(func: &Function, cfg: &Cfg, data: &LoopData, checks: &[Check]) -> bool {
    let having = |is: fn(Op) -> bool| {
        data.blocks.iter().copied().filter(move |&block| func[block].insts.iter().any(|&inst| is(func[inst].op)))
    };
    let checked = checks.iter().filter(|check| check.before.is_some()).map(|check| check.block);
    let guarded: Vec<Block> = having(|op| op.guard().is_some()).chain(checked).collect();
    having(Op::has_effect).all(|storing| {
        let (mut before, mut work) = (FxHashSet::from_iter([data.header]), vec![storing]);
        while let Some(block) = work.pop() {
            work.extend(before.insert(block).then_some(&cfg.preds[block]).into_iter().flatten());
        }
        guarded.iter().all(|block| before.contains(block))
    })
}

fn never_wraps(counted: &Counted, at: &mut At) -> Value {
    let highest =
        if counted.inclusive { at.binary(BinaryOp::Max, counted.start, counted.limit) } else { counted.start };
    let most = at.0.int(Kind::I32, i32::MAX.into());
    at.compare(Condition::Lt, highest, most)
}

fn checks(
    func: &mut Function,
    analysis: &Analysis,
    id: Loop,
    insts: &[Value],
    together: Together,
) -> Option<Vec<Check>> {
    let Analysis { cfg, loops, homes, .. } = analysis;
    let (bounds, data) = (Bounds::new(func, cfg, loops, homes, id)?, &loops[id]);
    let is_store = |&inst: &Value| func[inst].op.has_effect() && func[inst].op != Op::Random;
    let stores: Vec<Value> = insts.iter().copied().filter(is_store).collect();
    let mut checks = Vec::new();
    for (nth, &store) in stores.iter().enumerate() {
        // Lanes that store to one place do so in order, but only within one run of one instruction.
        let is_in_order = together == Together::Vector;
        if is_in_order && loops.innermost(homes[store]?) != Some(id) {
            return None;
        }
        let alias = func[store].op.alias()?;
        let may_meet = |other: &Value| {
            func[*other].op.alias() == Some(alias) && !stores[..nth + usize::from(is_in_order)].contains(other)
        };
        for other in insts.iter().copied().filter(may_meet).collect::<Vec<_>>() {
            let objects = [store, other].map(|access| func.unrefined(func[access].args[0]));
            let apart = lie_apart(&bounds, &mut At(func, data.preheader), [store, other], together);
            match func.as_constant(apart) {
                Some(1) => continue,
                Some(_) if objects[0] == objects[1] => return None,
                _ if !func.objects_are_disjoint(alias) => return None,
                _ if !loops.is_invariant(id, homes, objects[0]) || checks.len() == MAX_CHECKS => return None,
                _ => {}
            }
            let (block, before, state) = if loops.is_invariant(id, homes, objects[1]) {
                (data.preheader, None, func[data.header].entry_state?)
            } else {
                let block = homes[other].filter(|_| !func[other].op.has_effect())?;
                let index = func[block].insts.iter().position(|&inst| inst == other)?;
                (block, Some(other), rewind::state_at(func, cfg, (block, index), None)?)
            };
            checks.push(Check { condition: apart, objects, block, before, state });
        }
    }
    Some(checks)
}

/// A condition under which the accesses have the same index in no two iterations that run together.
fn lie_apart(bounds: &Bounds, at: &mut At, accesses: [Value; 2], together: Together) -> Value {
    let indexes = accesses.map(|access| {
        let index = at.0.address(access).get(1).filter(|&&index| at.0.kind(index) == Kind::I32);
        index.map(|&index| at.0.unrefined(index))
    });
    let [x, y] = indexes.map(|index| {
        let [scale, offset] = bounds.linear(index?, at)?;
        Some((at.0.as_int(scale).filter(|scale| (1..=MAX_STRIDE).contains(&scale.abs()))?, offset))
    });
    let Some(((stride, x), (_, y))) = x.zip(y).filter(|(x, y)| x.0 == y.0) else { return at.0.boolean(false) };
    if indexes[0] == indexes[1] {
        return at.0.boolean(true);
    }
    let (distance, reach) = (at.binary(BinaryOp::Sub, x, y), MAX_LANES * stride.abs());
    let [zero, window] = [0, 2 * reach].map(|constant| at.0.int(Kind::I32, constant));
    let (shifted, beyond) = (at.with(BinaryOp::Add, distance, reach), at.with(BinaryOp::Rem, distance, stride));
    let (is_near, is_in_step) =
        (at.compare(Condition::Below, shifted, window), at.compare(Condition::Eq, beyond, zero));
    let meets = if together == Together::All { is_in_step } else { at.binary(BinaryOp::And, is_near, is_in_step) };
    let (misses, is_own) =
        (at.0.build(at.1, Op::Unary(UnaryOp::Not), &[meets]), at.compare(Condition::Eq, distance, zero));
    at.binary(BinaryOp::Or, misses, is_own)
}
