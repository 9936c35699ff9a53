//! Folding and global value numbering, in one walk in reverse post-order.
//!
//! A load is the same as an earlier one if the kernel never stores to its kind of place, or within one block if no
//! such store lies between. Java's memory model allows that, unless a synchronizing action may lie
//! between, as one anywhere in a loop does between a load in front of that loop and one inside.

use crate::params;
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{
    BinaryOp, Block, Cfg, Condition, Counted, Folded, Function, Kind, Loops, Op, Stage, Stamp, Terminator, Value, alias,
};

#[derive(Default)]
pub(crate) struct Replacements {
    by: SecondaryMap<Value, Option<Value>>,
    any: bool,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.by[old] = Some(new);
        self.any = true;
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.by[value] {
            value = next;
        }
        value
    }

    /// Whether there were any.
    pub fn apply(&self, func: &mut Function) -> bool {
        if self.any {
            func.replace_uses(|value| self.resolve(value));
        }
        self.any
    }
}

/// The alias numbers that the blocks store to.
pub(crate) fn stored_in(func: &Function, blocks: &[Block]) -> FxHashSet<u32> {
    let ops = func.insts_in(blocks).map(|inst| func[inst].op);
    ops.filter(|op| op.has_effect()).filter_map(Op::alias).collect()
}

/// An operation, its operands, and a count of the stores that a load may not pass.
type Expression = (Op, Vec<Value>, u32);

struct Numbering<'a> {
    cfg: &'a Cfg,
    stored: FxHashSet<u32>,
    known: FxHashMap<Expression, Vec<(Value, Block)>>,
    versions: FxHashMap<u32, u32>,
    next_version: u32,
    /// For a condition, its value in all that a block dominates, and the guard that says so if no branch does.
    facts: FxHashMap<Value, Vec<(bool, Block, Option<Value>)>>,
    replacements: Replacements,
}

/// Whether anything changed.
pub(crate) fn number(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg);
    bound_counters(func, &cfg, &loops);
    let (known, versions, facts, replacements) = Default::default();
    let mut pass = Numbering {
        cfg: &cfg,
        stored: stored_in(func, &cfg.order),
        known,
        versions,
        next_version: 0,
        facts,
        replacements,
    };
    let mut changed = false;
    for &block in &cfg.order {
        pass.versions.clear();
        let inner_loop = loops.headed_by(block).filter(|&id| loops[id].parent.is_some());
        if inner_loop.is_some_and(|id| func.insts_in(&loops[id].blocks).any(|inst| func[inst].op.synchronizes())) {
            pass.forget_loads();
        }
        if func[block].entry_state.is_none() && cfg.forward_preds(block).count() == cfg.preds[block].len() {
            pass.narrow_params(func, block);
        }
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| {
            pass.equal_value(func, block, inst).map(|other| pass.replacements.insert(inst, other)).is_none()
        });
        func[block].insts = insts;
        changed |= pass.finish_block(func, block);
    }
    changed |= pass.replacements.apply(func);
    // A frame state needs a value, not what is known about it.
    let mut states = std::mem::take(&mut func.states);
    states.values_mut().for_each(|state| state.replace_values(|value| func.unrefined(value)));
    func.states = states;
    changed
}

fn bound_counters(func: &mut Function, cfg: &Cfg, loops: &Loops) {
    let homes = cfg.homes(func);
    for id in loops.iter() {
        if let Some(counted) = Counted::find(func, cfg, loops, &homes, id)
            && let Some((lo, hi)) = counted.range(func)
        {
            func[counted.counter].stamp = Stamp::ranged(Kind::I32, lo, hi).join(func[counted.counter].stamp);
        }
    }
}

impl Numbering<'_> {
    fn forget_loads(&mut self) {
        self.known.retain(|(op, ..), _| op.alias().is_none_or(|alias| alias == 0));
    }

    fn narrow_params(&self, func: &mut Function, block: Block) {
        // A predecessor whose branch has just been folded still jumps here, if at all, with the same arguments.
        for (index, param) in func[block].params.clone().into_iter().enumerate() {
            let stamps = params::incoming(func, self.cfg, block, index).into_iter().map(|value| func[value].stamp);
            if let Some(stamp) = stamps.reduce(Stamp::meet) {
                func[param].stamp = stamp.join(func[param].stamp);
            }
        }
    }

    /// An earlier value that `inst` equals. If there is none, `inst` is left in its simplest form.
    fn equal_value(&mut self, func: &mut Function, block: Block, inst: Value) -> Option<Value> {
        let args: Vec<Value> = func[inst].args.iter().map(|&arg| self.replacements.resolve(arg)).collect();
        func[inst].args = args.as_slice().into();
        let (op, mut version) = (func[inst].op, 0);
        match op {
            Op::Guard(_) => return self.equal_guard(func, block, inst),
            Op::Refine if func.as_constant(args[1]).is_some() => return Some(args[0]),
            Op::Refine => {}
            Op::Binary(BinaryOp::Div) if let Some(count) = self.divides_exactly(func, block, &args) => {
                (func[inst].op, func[inst].args[1]) = (Op::Binary(BinaryOp::Shr), func.int(func.kind(inst), count));
                return self.equal_value(func, block, inst);
            }
            op if op.is_arithmetic() => match func.fold(op, &args) {
                Folded::Value(value) => return Some(value),
                Folded::Inst(folded) => {
                    func[inst] = sunda_ir::Inst { stamp: folded.stamp.join(func[inst].stamp), ..folded }
                }
            },
            op if op.synchronizes() => {
                self.forget_loads();
                return None;
            }
            op if op.alias() == Some(alias::WATCHED) => return None,
            op if op.has_effect() => {
                self.versions.remove(&op.alias()?);
                return None;
            }
            op if self.stored.contains(&op.alias()?) => {
                self.next_version += 1;
                version = *self.versions.entry(op.alias()?).or_insert(self.next_version);
            }
            _ => {}
        }
        let operands = func[inst].args.iter().map(|&arg| func.unrefined(arg)).collect();
        let same = self.known.entry((func[inst].op, operands, version)).or_default();
        let earlier = same.iter().find(|(_, home)| self.cfg.dominates(*home, block)).map(|(value, _)| *value);
        // Two `Refine`s of one value behind one anchor may know different things.
        let earlier = earlier.filter(|&value| func[inst].op != Op::Refine || func[value].stamp == func[inst].stamp);
        same.extend(earlier.is_none().then_some((inst, block)));
        earlier
    }

    /// The power of two that the divisor is, if a branch has shown that it leaves no remainder.
    fn divides_exactly(&self, func: &mut Function, block: Block, args: &[Value]) -> Option<i64> {
        let divisor = func.as_int(args[1]).filter(|&divisor| divisor > 1 && divisor.count_ones() == 1)?;
        let [zero, low_bits] = [0, divisor - 1].map(|constant| func.int(func.kind(args[0]), constant));
        let equal_to = |op, x, y| self.known.get(&(op, vec![x, y], 0)).into_iter().flatten().map(|known| known.0);
        let x = func.unrefined(args[0]);
        let rests =
            equal_to(Op::Binary(BinaryOp::Rem), x, args[1]).chain(equal_to(Op::Binary(BinaryOp::And), x, low_bits));
        let mut tests = rests.flat_map(|rest| equal_to(Op::Compare(Condition::Eq), rest, zero));
        tests.any(|test| self.fact(test, block).any(|fact| fact.0)).then_some(divisor.ilog2().into())
    }

    fn fact(&self, condition: Value, block: Block) -> impl Iterator<Item = (bool, Option<Value>)> {
        let facts = self.facts.get(&condition).into_iter().flatten();
        facts.filter(move |fact| self.cfg.dominates(fact.1, block)).map(|fact| (fact.0, fact.2))
    }

    fn equal_guard(&mut self, func: &mut Function, block: Block, guard: Value) -> Option<Value> {
        if let Some(bits) = func.as_constant(func[guard].args[0]) {
            return (bits != 0).then_some(func[guard].args[0]);
        }
        let (condition, wanted) = func.polarity(func[guard].args[0]);
        let mut facts = self.fact(condition, block).filter(|fact| fact.0 == wanted);
        // While loads may still move, only a guard can stand in for a guard.
        let earlier = match func.stage {
            Stage::Java => facts.find_map(|fact| fact.1),
            Stage::Lowered => facts.next().map(|_| func.boolean(true)),
        };
        drop(facts);
        self.facts.entry(condition).or_default().extend(earlier.is_none().then_some((wanted, block, Some(guard))));
        earlier
    }

    /// Whether a branch became a jump.
    fn finish_block(&mut self, func: &mut Function, block: Block) -> bool {
        let Terminator::Branch(condition, mut targets) = func[block].end else { return false };
        let (condition, positive) = func.polarity(self.replacements.resolve(condition));
        if !positive {
            targets.reverse();
        }
        let known =
            func.as_constant(condition).map(|bits| bits != 0).or_else(|| Some(self.fact(condition, block).next()?.0));
        func[block].end = match known {
            Some(holds) => Terminator::Jump(targets[usize::from(!holds)], Vec::new()),
            None => Terminator::Branch(condition, targets),
        };
        if known.is_none() {
            self.facts.entry(condition).or_default().extend([(true, targets[0], None), (false, targets[1], None)]);
        }
        known.is_some()
    }
}
