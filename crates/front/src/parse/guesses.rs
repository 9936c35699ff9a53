//! Ints that are taken to stay as they are in the live objects, such as a radius, a divisor or the length of a row.
//!
//! A pass notes where each int comes from. Those that would make a divisor or a small stride constant, or a loop short
//! enough to write out, are guessed in the next pass, behind a guard. No other int is, since a wrong guess costs a compilation.
//!
//! Nothing depends on a guess being right. The load stays, a guard compares it with the guess, and the constant is used
//! only behind that guard. So the samples and the choice of bytecodes decide about speed alone.

use super::{Parsed, Parser};
use crate::library::Trait;
use crate::{FieldInfo, FieldValue};
use rustc_hash::FxHashSet;
use sunda_ir::{
    BinaryOp, Block, Cfg, Condition, Function, Homes, Inst, Kind, Loop, Loops, MethodId, Op, Terminator, Value,
};
use sunda_reason::Construct;

/// The largest number that is guessed for the sake of a loop.
const MAX_BOUND: u64 = 32;
/// A loop of no more trips is clearly faster if its bound is guessed.
const VERY_SHORT: u32 = 16;
/// The largest that is guessed for the sake of a stride.
const MAX_STRIDE: u64 = 4;
/// The most values that one bound or divisor may be computed from.
const MAX_VALUES: usize = 32;

/// Where an int was loaded from.
#[derive(Clone, Copy)]
pub(super) enum Loaded {
    Field(Value, FieldInfo),
    Static(FieldInfo),
    Length(Value),
}

/// An int that could be guessed.
#[derive(Clone, Copy)]
pub(super) struct Guessable {
    /// That which loaded it.
    bytecode: (MethodId, u32),
    from: Loaded,
}

impl Parser<'_> {
    /// What stands for a value that the current bytecode has loaded.
    pub(super) fn guessed(&mut self, value: Value, from: Loaded) -> Parsed<Value> {
        if !self.func.kind(value).is_int() || self.func.as_constant(value).is_some() {
            return Ok(value);
        }
        let bytecode = (self.scope().method, self.scope().bci);
        self.guessable.insert(value, Guessable { bytecode, from });
        let most = match self.findings.guessed.get(&bytecode).copied() {
            Some(most) => most,
            None if self.is_setting(from) => u64::MAX,
            None => return Ok(value),
        };
        let Some(now) = self.guess(Guessable { bytecode, from }, most) else { return Ok(value) };
        let guess = self.func.int(self.func.kind(value), now);
        let holds = self.compare(Condition::Eq, value, guess);
        let guard = self.guard(holds, Construct::ChangedNumber)?;
        self.note_evidence(guard, [true]);
        Ok(guess)
    }

    /// What an int is, or was loaded as from the live objects.
    pub(crate) fn usual_int(&mut self, value: Value) -> Option<i64> {
        let value = self.func.unrefined(value);
        let allocation = self.func.address(value).first().map(|&array| &self.func[self.func.unrefined(array)]);
        match (self.guessable.get(&value).copied(), allocation) {
            (_, Some(Inst { op: Op::Allocate, args, .. })) if self.func[value].op == Op::Length => {
                self.usual_int(args[2])
            }
            (Some(Guessable { from, .. }), _) => self.sampled(from, u64::MAX),
            (None, _) => self.func.as_int(value),
        }
    }

    fn is_setting(&mut self, from: Loaded) -> bool {
        matches!(from, Loaded::Field(_, field) if self.class_has(field.holder, Trait::HasSettings))
    }

    /// There is none where a guess has failed before.
    fn guess(&mut self, Guessable { bytecode: (method, bci), from }: Guessable, most: u64) -> Option<i64> {
        if self.vm.seen(method, bci).is_unusual { None } else { self.sampled(from, most) }
    }

    /// The number on which all samples agree, unless it is further than `most` from zero.
    fn sampled(&mut self, from: Loaded, most: u64) -> Option<i64> {
        let mut numbers: Vec<FieldValue> = match from {
            Loaded::Static(field) => vec![self.vm.static_value(field)],
            Loaded::Field(object, field) => {
                let samples = self.samples(object).into_iter().flatten();
                samples.filter_map(|sample| self.vm.sample_field(sample, field)).collect()
            }
            Loaded::Length(array) => {
                let lengths = self.samples(array).into_iter().flatten().filter_map(|one| self.vm.sample_length(one));
                lengths.map(|length| FieldValue::Bits(length.into())).collect()
            }
        };
        numbers.dedup();
        let [FieldValue::Bits(bits)] = numbers[..] else { return None };
        let number = match from {
            Loaded::Field(_, field) | Loaded::Static(field) => field.ty.kind().normalize(bits) as i64,
            Loaded::Length(_) => bits as i64,
        };
        if number.unsigned_abs() <= most { Some(number) } else { None }
    }

    /// At the end of a pass. Says whether a divisor, or the bound of a loop that has been short, follows from loads alone.
    pub(super) fn choose_guesses(&mut self) -> bool {
        if self.findings.invalidated_by.is_some() || !self.findings.guessed.is_empty() {
            return false;
        }
        let func = &self.func;
        let cfg = Cfg::new(&self.func);
        let loops = Loops::new(&cfg);
        let homes = cfg.homes(func);
        let is_division = |&inst: &Value| {
            matches!(func[inst].op, Op::Binary(BinaryOp::Div | BinaryOp::Rem)) && func.kind(inst).is_int()
        };
        let divisors = Vec::from_iter(func.insts_in(&cfg.order).filter(is_division).map(|inst| func[inst].args[1]));
        let bounds = loops.iter().filter_map(|id| only_test(func, &loops, id)).map(|test| (test, MAX_BOUND));
        let has_been_short = |&id: &Loop| func[loops[id].header].trips.is_some_and(|trips| trips <= VERY_SHORT);
        let short_bounds = loops.iter().filter(has_been_short).filter_map(|id| only_test(func, &loops, id));
        let has_sources = |value: Value| self.sources(&cfg, &homes, value).is_some_and(|sources| !sources.is_empty());
        let would_gain = short_bounds.chain(divisors.iter().copied()).any(has_sources);
        let wanted: Vec<(Vec<Guessable>, u64)> = bounds
            .chain(divisors.into_iter().map(|divisor| (divisor, u64::MAX)))
            .chain(strides(func, &cfg, &loops, &homes).into_iter().map(|stride| (stride, MAX_STRIDE)))
            .filter_map(|(value, most)| Some((self.sources(&cfg, &homes, value)?, most)))
            .collect();
        for (sources, most) in wanted {
            if sources.iter().all(|&source| self.guess(source, most).is_some()) {
                self.findings.guessed.extend(sources.iter().map(|source| (source.bytecode, most)));
            }
        }
        would_gain
    }

    /// The loads that a value is computed from, if it depends on nothing else.
    fn sources(&self, cfg: &Cfg, homes: &Homes, value: Value) -> Option<Vec<Guessable>> {
        let func = &self.func;
        let mut work = vec![value];
        let mut seen = FxHashSet::default();
        let mut sources = Vec::new();
        while let Some(value) = work.pop().map(|value| func.unrefined(value)) {
            match func[value].op {
                _ if seen.len() > MAX_VALUES => return None,
                _ if !seen.insert(value) => {}
                Op::Const(_) => {}
                Op::Param => {
                    let block = homes[value]?;
                    let index = func[block].params.iter().position(|&param| param == value)?;
                    work.extend(cfg.preds[block].iter().filter_map(|&pred| func[pred].end.args().get(index)));
                }
                op if op.is_arithmetic() => work.extend(&func[value].args),
                _ => sources.push(*self.guessable.get(&value)?),
            }
        }
        Some(sources)
    }
}

/// What an int is advanced by in each round of a loop, and what such an int is multiplied by.
fn strides(func: &Function, cfg: &Cfg, loops: &Loops, homes: &Homes) -> Vec<Value> {
    let is_counter = |value: Value| {
        let value = func.unrefined(value);
        func[value].op == Op::Param && homes[value].is_some_and(|home| loops.headed_by(home).is_some())
    };
    // An element of a range is its first value plus the counter.
    let follows_counter = |value: Value| {
        is_counter(value)
            || (func[value].op == Op::Binary(BinaryOp::Add) && func[value].args.iter().any(|&it| is_counter(it)))
    };
    let carried: FxHashSet<Value> = loops.iter().flat_map(|id| func[loops[id].latch].end.args()).copied().collect();
    let mut strides = Vec::new();
    for inst in func.insts_in(&cfg.order).filter(|&inst| func.kind(inst) == Kind::I32) {
        let (Op::Binary(op), &[x, y]) = (func[inst].op, &func[inst].args[..]) else { continue };
        for (moving, stride) in [(x, y), (y, x)] {
            let is_step = matches!(op, BinaryOp::Add | BinaryOp::Sub) && is_counter(moving) && carried.contains(&inst);
            if is_step || (op == BinaryOp::Mul && follows_counter(moving)) {
                strides.push(stride);
            }
        }
    }
    strides
}

/// The condition of the one branch that leaves the loop, if all others that do so give up.
fn only_test(func: &Function, loops: &Loops, id: Loop) -> Option<Value> {
    let gives_up = |block: Block| func[block].insts.last().is_some_and(|&last| func.gives_up(last));
    let leaves = |&target: &Block| !loops.contains(id, target) && !gives_up(target);
    let mut tests = loops[id].blocks.iter().filter_map(|&block| match func[block].end {
        Terminator::Branch(condition, targets) if targets.iter().any(leaves) => Some(condition),
        _ => None,
    });
    let first = tests.next()?;
    if tests.next().is_none() { Some(first) } else { None }
}
