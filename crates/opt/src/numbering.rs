//! Folding and global value numbering, in one walk in reverse post-order.
//!
//! A load is the same as an earlier one if the kernel never stores to its kind of place, or if no such store lies on
//! any path between them, and that path neither enters nor leaves a loop. Java's memory model allows that, unless a
//! synchronizing action may lie between, as one anywhere in a loop does between a load in front of that loop and one
//! inside.
//!
//! A branch or a guard gives a *fact* about its condition for all that it dominates. That decides later branches and
//! guards, and tells of [low bits](crate::low_bits).

use crate::low_bits::LowBits;
use crate::replacements::Replacements;
use crate::{checks, params};
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{
    BinaryOp, Block, Cfg, Counted, Folded, Function, Inst, Loops, Op, Stage, Stamp, Terminator, Value, alias,
};

/// The alias numbers that the blocks store to.
pub(crate) fn stored_in(func: &Function, blocks: &[Block]) -> FxHashSet<u32> {
    let ops = func.insts_in(blocks).map(|inst| func[inst].op);
    ops.filter(|op| op.has_effect()).filter_map(Op::alias).collect()
}

/// Instructions that agree in this have the same value.
#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    /// Unrefined.
    operands: Vec<Value>,
    /// For a load from memory that the kernel stores to, the version of that memory. Otherwise 0.
    version: u32,
}

/// A condition has this outcome in all that the block dominates.
#[derive(Clone, Copy)]
struct Fact {
    outcome: bool,
    block: Block,
    /// The guard that says so, if no branch does.
    guard: Option<Value>,
}

type Versions = FxHashMap<u32, u32>;

struct Numbering<'a> {
    cfg: &'a Cfg,
    stored: FxHashSet<u32>,
    known: FxHashMap<Expression, Vec<(Value, Block)>>,
    /// By alias number. Each store starts a new one, and so does each block that cannot inherit it.
    versions: Versions,
    next_version: u32,
    /// By condition.
    facts: FxHashMap<Value, Vec<Fact>>,
    low_bits: LowBits,
    replacements: Replacements,
}

/// Says whether anything changed.
pub(crate) fn number(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg);
    bound_counters(func, &cfg, &loops);
    let mut pass = Numbering {
        cfg: &cfg,
        stored: stored_in(func, &cfg.order),
        known: FxHashMap::default(),
        versions: FxHashMap::default(),
        next_version: 0,
        facts: FxHashMap::default(),
        low_bits: LowBits::default(),
        replacements: Replacements::default(),
    };
    let mut changed = false;
    let mut versions_at_end = FxHashMap::default();
    for &block in &cfg.order {
        pass.versions = inherited_versions(&cfg, &loops, &versions_at_end, block);
        let inner_loop = loops.headed_by(block).filter(|&id| loops[id].parent.is_some());
        if inner_loop.is_some_and(|id| func.insts_in(&loops[id].blocks).any(|inst| func[inst].op.synchronizes())) {
            pass.forget_loads();
        }
        if func[block].entry_state.is_none() && cfg.forward_preds(block).count() == cfg.preds[block].len() {
            pass.narrow_params(func, block);
        }
        for inst in std::mem::take(&mut func[block].insts) {
            match pass.equal_value(func, block, inst) {
                Some(earlier) => pass.replacements.insert(inst, earlier),
                None => func[block].insts.push(inst),
            }
        }
        changed |= pass.finish_block(func, block);
        versions_at_end.insert(block, std::mem::take(&mut pass.versions));
    }
    changed |= pass.replacements.apply(func);
    // A frame state needs a value, not what is known about it.
    let mut states = std::mem::take(&mut func.states);
    states.values_mut().for_each(|state| state.replace_values(|value| func.unrefined(value)));
    func.states = states;
    changed
}

/// Those on which all the block's predecessors agree, if they are in its own loop.
fn inherited_versions(cfg: &Cfg, loops: &Loops, at_end: &FxHashMap<Block, Versions>, block: Block) -> Versions {
    let from = |pred: &Block| at_end.get(pred).filter(|_| loops.innermost(*pred) == loops.innermost(block));
    let all: Option<Vec<&Versions>> = cfg.preds[block].iter().map(from).collect();
    let Some((first, others)) = all.as_deref().and_then(<[_]>::split_first) else { return Versions::default() };
    let is_shared = |(alias, version): &(&u32, &u32)| others.iter().all(|other| other.get(alias) == Some(version));
    first.iter().filter(is_shared).map(|(&alias, &version)| (alias, version)).collect()
}

fn bound_counters(func: &mut Function, cfg: &Cfg, loops: &Loops) {
    let homes = cfg.homes(func);
    for id in loops.iter() {
        if let Some(counted @ Counted { counter, .. }) = Counted::find(func, cfg, loops, &homes, id)
            && let Some((lo, hi)) = counted.range(func)
        {
            func[counter].stamp = Stamp::ranged(func.kind(counter), lo, hi).join(func[counter].stamp);
        }
    }
}

impl Numbering<'_> {
    fn forget_loads(&mut self) {
        self.known.retain(|expression, _| expression.op.alias().is_none_or(|alias| alias == 0));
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
        let mut version = 0;
        match func[inst].op {
            Op::Guard(_) => return self.equal_guard(func, block, inst),
            Op::Refine if func.as_constant(args[1]).is_some() => return Some(args[0]),
            Op::Refine => {}
            Op::Binary(BinaryOp::Rem) if self.exact_shift(func, block, &args).is_some() => {
                return Some(func.int(func.kind(inst), 0));
            }
            Op::Binary(BinaryOp::Div) if let Some(count) = self.exact_shift(func, block, &args) => {
                // The shift may move to where it rounds another way, so it cannot keep the quotient's stamp.
                let kind = func.kind(inst);
                let count = func.int(kind, count.into());
                func[inst] = Inst::new(Op::Binary(BinaryOp::Shr), &[args[0], count], Stamp::any(kind));
                return self.equal_value(func, block, inst);
            }
            op if op.is_arithmetic() => match func.fold(op, &args) {
                Folded::Value(value) => return Some(value),
                Folded::Inst(folded) => func[inst] = Inst { stamp: folded.stamp.join(func[inst].stamp), ..folded },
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
        let same = self.known.entry(Expression { op: func[inst].op, operands, version }).or_default();
        let earlier = same.iter().find(|(_, home)| self.cfg.dominates(*home, block)).map(|(value, _)| *value);
        // Two `Refine`s of one value behind one anchor may know different things.
        let earlier = earlier.filter(|&value| func[inst].op != Op::Refine || func[value].stamp == func[inst].stamp);
        if earlier.is_none() {
            same.push((inst, block));
        }
        earlier
    }

    /// The power of two that the divisor is, if the dividend is known to be a multiple of it.
    fn exact_shift(&self, func: &Function, block: Block, args: &[Value]) -> Option<u32> {
        let divisor = func.as_int(args[1]).filter(|&divisor| divisor > 1 && divisor.count_ones() == 1)?;
        let count = divisor.ilog2();
        (self.low_bits.zeros(func, self.cfg, block, args[0]) >= count).then_some(count)
    }

    fn facts_about(&self, condition: Value, block: Block) -> impl Iterator<Item = Fact> {
        let facts = self.facts.get(&condition).into_iter().flatten().copied();
        facts.filter(move |fact| self.cfg.dominates(fact.block, block))
    }

    fn learn(&mut self, func: &Function, condition: Value, fact: Fact) {
        self.facts.entry(condition).or_default().push(fact);
        self.low_bits.learn(func, condition, fact.outcome, fact.block);
    }

    fn equal_guard(&mut self, func: &mut Function, block: Block, guard: Value) -> Option<Value> {
        if let Some(bits) = func.as_constant(func[guard].args[0]) {
            return (bits != 0).then_some(func[guard].args[0]);
        }
        let (condition, outcome) = func.polarity(func[guard].args[0]);
        let agreeing: Vec<Fact> = self.facts_about(condition, block).filter(|fact| fact.outcome == outcome).collect();
        let earlier_guard = agreeing.iter().find_map(|fact| fact.guard);
        if let Some(earlier) = earlier_guard {
            checks::absorb(func, earlier, guard);
        }
        // While loads may still move, only a guard can stand in for a guard.
        let earlier = match func.stage {
            Stage::Java => earlier_guard,
            Stage::Lowered => agreeing.first().map(|_| func.boolean(true)),
        };
        if earlier.is_none() {
            self.learn(func, condition, Fact { outcome, block, guard: Some(guard) });
        }
        earlier
    }

    /// Says whether a branch became a jump.
    fn finish_block(&mut self, func: &mut Function, block: Block) -> bool {
        let Terminator::Branch(condition, mut targets) = func[block].end else { return false };
        let (condition, is_positive) = func.polarity(self.replacements.resolve(condition));
        if !is_positive {
            targets.reverse();
        }
        let constant = func.as_constant(condition).map(|bits| bits != 0);
        if let Some(outcome) = constant.or_else(|| Some(self.facts_about(condition, block).next()?.outcome)) {
            func[block].end = Terminator::Jump(targets[usize::from(!outcome)], Vec::new());
            return true;
        }
        func[block].end = Terminator::Branch(condition, targets);
        self.learn(func, condition, Fact { outcome: true, block: targets[0], guard: None });
        self.learn(func, condition, Fact { outcome: false, block: targets[1], guard: None });
        false
    }
}
