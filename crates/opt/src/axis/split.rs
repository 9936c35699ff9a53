//! Lanes along a loop that carries more than [totals](super::totals): a compensated sum, or a minimum with its index.
//! Takes the Java stage.
//!
//! The *front* of an iteration is what does not depend on the carried values. It runs in lanes for a *strip* of
//! iterations, and leaves its results in scratch memory. The *tail* then runs for one iteration at a time.
//!
//! ```text
//! do {
//!     for (k = 0; k < length; k++) in lanes: words[k] = front(at + k)
//!     for (k = 0; k < length; k++) carried = tail(carried, at + k, words[k])
//! } while (more)
//! ```
//!
//! The loop has no effect and no other exit than its test. So each front is one that Java runs too, it finds the same
//! memory, and all guards can go back to the loop's start. Java does not get there if an earlier iteration throws,
//! though, so a loop with guards may hold only loops that [end soon](run_ahead).

use super::run_ahead;
use crate::checks::Checks;
use crate::cursor::Cursor;
use crate::rewind;
use crate::simple_loop::SimpleLoop;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_analysis::Nest;
use sunda_ir::{
    Arena, BinaryOp, Block, Condition, Function, JavaType, Kind, Loop, Op, Pair, Place, Stamp, Terminator, Value,
};

const STRIP: i64 = 64;
/// The most values of the front that the tail may need.
const MAX_RESULTS: usize = 4;
/// Arithmetic on the counter is done again in the tail, up to so many operations deep.
const MAX_DEPTH: u32 = 4;

pub(super) struct Split {
    header: Block,
    /// The front's blocks. The last runs in each iteration, and the tail starts in it.
    front: Vec<Block>,
    /// The instructions of those that belong to the tail, in order.
    postponed: Vec<Value>,
    /// All the tail's instructions.
    pub tail: Vec<Value>,
    checks: Checks,
}

pub(super) fn plan(func: &Function, nest: &Nest, id: Loop, failed_checks: &[Pair]) -> Option<Split> {
    let simple = SimpleLoop::counting_up(func, nest, id)?;
    let ops = || func.insts_in(&simple.blocks).map(|inst| func[inst].op);
    if ops().any(|op| (op.is_pinned() && op.guard().is_none()) || op == Op::Allocate) {
        return None;
    }
    let has_guards = !rewind::guards_to_entry(func, nest, id)?.is_empty();
    let checks = if has_guards { run_ahead::limit(func, nest, id, failed_checks)? } else { Checks::default() };

    let carried = dependent_on_carried(func, &simple);
    let always = Vec::from_iter(nest.own_blocks(id).filter(|&block| nest.cfg.dominates(block, simple.counted.test)));
    let up_to = |last: Block| {
        let before = simple.blocks.iter().copied().filter(|&block| !nest.cfg.dominates(last, block));
        Vec::from_iter(before.chain([last]))
    };
    let can_be_front = |blocks: &Vec<Block>| {
        blocks.iter().all(|block| {
            let data = &func[*block];
            let params = if *block == simple.header { &[][..] } else { &data.params };
            let insts = if always.contains(block) { &[][..] } else { &data.insts };
            let end = if Some(block) == blocks.last() { &[][..] } else { data.end.args() };
            !params.iter().chain(insts).chain(end).any(|value| carried.contains(value))
        })
    };
    let front = always.iter().rev().map(|&last| up_to(last)).find(can_be_front)?;
    let rest = Vec::from_iter(simple.blocks.iter().copied().filter(|block| !front.contains(block)));
    if rest.iter().any(|&block| nest.loops.headed_by(block).is_some()) {
        return None;
    }
    let postponed = Vec::from_iter(func.insts_in(&front).filter(|inst| carried.contains(inst)));
    let tail = postponed.iter().copied().chain(func.insts_in(&rest)).collect();
    let split = Split { header: simple.header, front, postponed, tail, checks };
    let mut stored = split.needed_by_tail(func, nest, &simple);
    stored.retain(|&value| !is_computed_again(func, nest, id, simple.counted.counter, value, MAX_DEPTH));
    let is_storable = |&value: &Value| !matches!(func[value].stamp, Stamp::ClassPointer { .. });
    ((1..=MAX_RESULTS).contains(&stored.len()) && stored.iter().all(is_storable)).then_some(split)
}

/// The loop's values that follow from any of its parameters but the counter.
fn dependent_on_carried(func: &Function, simple: &SimpleLoop) -> FxHashSet<Value> {
    let mut found = FxHashSet::from_iter(func[simple.header].params.iter().copied());
    found.remove(&simple.counted.counter);
    loop {
        let before = found.len();
        for data in simple.blocks.iter().map(|&block| &func[block]) {
            for &inst in &data.insts {
                if func[inst].args.iter().any(|arg| found.contains(arg)) {
                    found.insert(inst);
                }
            }
            if let Terminator::Jump(target, args) = &data.end {
                let passed = func[*target].params.iter().zip(args).filter(|(_, arg)| found.contains(arg));
                found.extend(Vec::from_iter(passed.map(|(&param, _)| param)));
            }
        }
        if found.len() == before {
            return found;
        }
    }
}

/// Whether the tail gets the value without scratch memory. Guards and anchors have none, and lie behind it by then.
fn is_computed_again(func: &Function, nest: &Nest, id: Loop, counter: Value, value: Value, depth: u32) -> bool {
    let follows = |&arg: &Value| is_computed_again(func, nest, id, counter, arg, depth - 1);
    value == counter
        || nest.is_invariant(id, value)
        || func[value].stamp == Stamp::Void
        || (depth > 0 && (func.is_cheap(value) || func[value].op == Op::Refine) && func[value].args.iter().all(follows))
}

impl Split {
    fn last(&self) -> Block {
        *self.front.last().expect("the header is in front")
    }

    /// The front's values that the tail uses, or the code behind the loop. The states of the loop's guards do not
    /// count.
    fn needed_by_tail(&self, func: &Function, nest: &Nest, simple: &SimpleLoop) -> Vec<Value> {
        let rest = || simple.blocks.iter().chain([&simple.latch]).filter(|block| !self.front.contains(block));
        let insts = self.postponed.iter().chain(rest().flat_map(|&block| &func[block].insts));
        let in_ends = rest().copied().chain([self.last()]).flat_map(|block| func[block].end.args());
        let mut used = Vec::from_iter(insts.flat_map(|&inst| &func[inst].args).chain(in_ends).copied());
        used.extend(simple.results(func, nest));
        used.retain(|value| {
            let is_in_front = nest.homes[*value].is_some_and(|home| self.front.contains(&home));
            is_in_front && !self.postponed.contains(value) && !func[self.header].params.contains(value)
        });
        used.sort_unstable();
        used.dedup();
        used
    }

    pub fn apply(mut self, func: &mut Function) {
        let nest = Nest::new(func);
        let id = nest.loops.headed_by(self.header).expect("no loop goes away");
        log::debug!("{id} is split, and lanes run along its front");
        let simple = SimpleLoop::counting_up(func, &nest, id).expect("it was found so");
        for (guard, op) in rewind::guards_to_entry(func, &nest, id).expect("it was found so") {
            func[guard].op = op;
        }
        std::mem::take(&mut self.checks).insert(func, &nest, id);
        simple.blocks.iter().for_each(|&block| func[block].entry_state = None);
        let needed = self.needed_by_tail(func, &nest, &simple);

        // The tail takes over the loop's parameters.
        let tail = func.new_block();
        func[tail].params = std::mem::take(&mut func[self.header].params);
        func[tail].end = std::mem::take(&mut func[self.last()].end);
        self.front.iter().for_each(|&block| func[block].insts.retain(|inst| !self.postponed.contains(inst)));
        let strip = Strip::open(func, &simple, tail);

        let mut handover = Handover { func, nest: &nest, id, simple: &simple, strip, tail, last: self.last() };
        let in_tail = FxHashMap::from_iter(needed.into_iter().map(|value| (value, handover.pass(value, MAX_DEPTH))));
        func[tail].insts.extend(&self.postponed);
        let rest = simple.blocks.iter().copied().filter(|block| !self.front.contains(block));
        replace_in(func, rest.chain([tail, simple.latch]), &in_tail);
        simple.replace_behind(func, &nest, in_tail);

        let stamp = func[simple.counted.counter].stamp;
        let counter = func.new_inst(Op::Binary(BinaryOp::Add), &[strip.first, strip.in_front], stamp);
        replace_in(func, self.front.iter().copied(), &FxHashMap::from_iter([(simple.counted.counter, counter)]));
        func[self.header].insts.insert(0, counter);
        strip.close(func, &simple, self.last(), tail);
    }
}

fn replace_in(func: &mut Function, blocks: impl Iterator<Item = Block>, values: &FxHashMap<Value, Value>) {
    let replace = |arg: &mut Value| *arg = *values.get(arg).unwrap_or(arg);
    for block in blocks {
        func[block].end.args_mut().iter_mut().for_each(replace);
        func[block].insts.clone().into_iter().for_each(|inst| func[inst].args.iter_mut().for_each(replace));
    }
}

/// The loop over strips.
#[derive(Clone, Copy)]
struct Strip {
    header: Block,
    /// The counter in its first iteration, and how many it has.
    first: Value,
    length: Value,
    /// The number of the iteration within it, in each of the two loops.
    in_front: Value,
    in_tail: Value,
}

impl Strip {
    fn open(func: &mut Function, simple: &SimpleLoop, tail: Block) -> Strip {
        let header = func.new_block();
        let originals = func[tail].params.clone();
        let params = Vec::from_iter(originals.iter().map(|&param| func.add_param(header, func[param].stamp)));
        let position = originals.iter().position(|&param| param == simple.counted.counter);
        let first = params[position.expect("the counter is a parameter")];
        func[simple.preheader].end = Terminator::Jump(header, func[simple.preheader].end.args().to_vec());

        // A loop is tested at its end, so its first iteration runs whatever the limit.
        let [from, to] = [first, simple.counted.limit].map(|int| func.build(header, Op::Convert(Kind::I64), &[int]));
        let mut cursor = Cursor::at(func, header);
        let distance = cursor.binary(BinaryOp::Sub, to, from);
        let left = cursor.with(BinaryOp::Add, distance, simple.counted.inclusive.into());
        let left = cursor.with(BinaryOp::Max, left, 1);
        let length = cursor.with(BinaryOp::Min, left, STRIP);
        let length = func.build(header, Op::Convert(Kind::I32), &[length]);

        let within = Stamp::ranged(Kind::I32, 0, i128::from(STRIP) - 1);
        let [in_front, in_tail] = [simple.header, tail].map(|block| func.add_param(block, within));
        Strip { header, first, length, in_front, in_tail }
    }

    fn close(self, func: &mut Function, simple: &SimpleLoop, last_of_front: Block, tail: Block) {
        let [next_front, to_tail, next_tail, next_strip] = func.new_blocks();
        let zero = func.int(Kind::I32, 0);
        func[self.header].end = Terminator::Jump(simple.header, vec![zero]);

        let step = Cursor::at(func, last_of_front).with(BinaryOp::Add, self.in_front, 1);
        Cursor::at(func, last_of_front).branch(Condition::Lt, step, self.length, [next_front, to_tail]);
        func[next_front].end = Terminator::Jump(simple.header, vec![step]);
        func[to_tail].end = Terminator::Jump(tail, [&func[self.header].params[..], &[zero]].concat());

        let carried = simple.carried(func);
        let step = Cursor::at(func, simple.latch).with(BinaryOp::Add, self.in_tail, 1);
        Cursor::at(func, simple.latch).branch(Condition::Lt, step, self.length, [next_tail, next_strip]);
        func[next_tail].end = Terminator::Jump(tail, [&carried[..], &[step]].concat());
        func[next_strip].end = Terminator::Jump(self.header, carried);

        let trips = func[simple.header].trips;
        func[self.header].trips = Some(trips.map_or(1, |trips| trips.div_ceil(STRIP as u32)));
        func[tail].trips = trips;
        func[simple.header].in_lanes = true;
    }
}

/// Gets values from the front to the tail.
struct Handover<'a> {
    func: &'a mut Function,
    nest: &'a Nest,
    id: Loop,
    simple: &'a SimpleLoop,
    strip: Strip,
    /// The front's last block, and the tail's first.
    last: Block,
    tail: Block,
}

impl Handover<'_> {
    /// Gives what stands for the value in the tail.
    fn pass(&mut self, value: Value, depth: u32) -> Value {
        let counter = self.simple.counted.counter;
        let original = self.func[value].clone();
        if value == counter || self.nest.is_invariant(self.id, value) {
            value
        } else if original.stamp == Stamp::Void {
            self.func.boolean(true)
        } else if is_computed_again(self.func, self.nest, self.id, counter, value, depth) {
            let args = Vec::from_iter(original.args.iter().map(|&arg| self.pass(arg, depth - 1)));
            self.func.append(self.tail, original.op, &args, original.stamp)
        } else if self.func.kind(value) == Kind::Bool {
            let number = self.func.build(self.last, Op::Convert(Kind::I32), &[value]);
            let number = self.through_scratch(number);
            let zero = self.func.int(Kind::I32, 0);
            Cursor::at(self.func, self.tail).compare(Condition::Lt, zero, number)
        } else {
            self.through_scratch(value)
        }
    }

    fn through_scratch(&mut self, value: Value) -> Value {
        let Handover { ref mut func, strip, last, tail, .. } = *self;
        let kind = func.kind(value);
        let words = &mut func.scratch.0[Arena::of(kind) as usize];
        let start = i64::from(std::mem::replace(words, *words + STRIP as u32));
        let place = Place::Scratch(JavaType::of(kind));
        let null = func.null();
        let word = Cursor::at(func, last).with(BinaryOp::Add, strip.in_front, start);
        func.build(last, Op::Store(place), &[null, word, value]);
        let word = Cursor::at(func, tail).with(BinaryOp::Add, strip.in_tail, start);
        func.append(tail, Op::Load(place), &[null, word], func[value].stamp)
    }
}
