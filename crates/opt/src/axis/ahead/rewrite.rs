//! Makes the two loops of a [`Plan`].

use super::{AHEAD, Plan};
use crate::cursor::Cursor;
use crate::hoist::hoisted;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_analysis::Nest;
use sunda_ir::{Arena, BinaryOp, Block, Cause, Condition, Function, Guard, JavaType, Kind, Loop, Op, Place, Stamp};
use sunda_ir::{State, Terminator, Value};

/// The tail computes and loads a value again if that takes a chain of no more operations, since that is cheaper than
/// scratch memory. References there would also have to be kept safe from the collector.
const MAX_DEPTH: u32 = 7;

impl Plan {
    fn last(&self) -> Block {
        *self.front.last().expect("the header is in front")
    }

    pub(super) fn is_early(&self, nest: &Nest, value: Value) -> bool {
        let is_in_front = nest.homes[value].is_some_and(|home| self.front.contains(&home));
        is_in_front && !self.late.contains(&value) && value != self.counted.counter
    }

    /// The front's values that anything else uses, also in a frame state.
    fn needed_by_tail(&self, func: &Function, nest: &Nest) -> Vec<Value> {
        let others = || nest.cfg.order.iter().copied().filter(|block| !self.front.contains(block));
        let postponed = func.insts_in(&self.front).filter(|inst| self.late.contains(inst));
        let insts = postponed.chain(others().flat_map(|block| func[block].insts.iter().copied()));
        let in_ends = others().chain([self.last()]).flat_map(|block| func[block].end.args().iter().copied());
        let on_entry =
            others().filter_map(|block| func[block].entry_state).flat_map(|state| func.states[state].values());
        let mut used = Vec::from_iter(insts.flat_map(|inst| func.uses(inst)).chain(in_ends).chain(on_entry));
        used.retain(|&value| self.is_early(nest, value));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// How many of those go through scratch memory, if all can.
    pub(super) fn words(&self, func: &Function, nest: &Nest) -> Option<usize> {
        let mut stored = self.needed_by_tail(func, nest);
        stored.retain(|&value| !self.is_computed_again(func, nest, value, MAX_DEPTH));
        stored.iter().all(|&value| !matches!(func[value].stamp, Stamp::ClassPointer { .. })).then_some(stored.len())
    }

    /// Guards and anchors have no value, and lie behind the tail by then.
    fn is_computed_again(&self, func: &Function, nest: &Nest, value: Value, depth: u32) -> bool {
        let op = func[value].op;
        let is_light = func.is_cheap(value) || matches!(op, Op::Refine | Op::Length | Op::ClassOf);
        // The tail loads it before any store of its own iteration, and no store of another meets it.
        let is_repeatable = is_light || (matches!(op, Op::Load(_)) && func.kind(value) == Kind::Ref);
        let follows = |&arg: &Value| self.is_computed_again(func, nest, arg, depth - 1);
        !self.is_early(nest, value)
            || func[value].stamp == Stamp::Void
            || (depth > 0 && is_repeatable && func[value].args.iter().all(follows))
    }

    pub fn apply(mut self, func: &mut Function) {
        let nest = Nest::new(func);
        let id = nest.loops.headed_by(self.header).expect("no loop goes away");
        log::debug!("{id} computes ahead in lanes");
        let on_entry = func[self.header].entry_state.expect("it was found to have one");
        std::mem::take(&mut self.early_checks).insert(func, &nest, id);
        for tables in std::mem::take(&mut self.tables) {
            tables.insert_check(func, nest[id].preheader, Some(on_entry));
        }
        self.give_lanes_their_words(func);
        let before = FxHashSet::from_iter(func.insts_in(&nest[id].blocks));
        std::mem::take(&mut self.late_checks).insert(func, &nest, id);
        self.late.extend(func.insts_in(&nest[id].blocks).filter(|inst| !before.contains(inst)));

        let nest = Nest::new(func);
        let needed = self.needed_by_tail(func, &nest);
        let last = self.last();
        let preheader = nest[id].preheader;
        let [join, again, between, tail] = func.new_blocks();
        let within = Stamp::ranged(Kind::I32, 0, i128::from(AHEAD) - 1);

        // The tail takes over the loop's parameters.
        func[tail].params = std::mem::take(&mut func[self.header].params);
        func[tail].end = std::mem::take(&mut func[last].end);
        func[tail].trips = func[self.header].trips;
        func[self.counted.counter].stamp = within;
        let first_values = func[preheader].end.args().to_vec();
        if let Terminator::Jump(target, _) = &mut func[nest[id].latch].end {
            *target = tail;
        }
        let lane = func.add_param(self.header, within);
        let good = func.add_param(self.header, Stamp::any(Kind::I32));
        let postponed = Vec::from_iter(func.insts_in(&self.front).filter(|inst| self.late.contains(inst)));
        self.front.iter().for_each(|&block| func[block].insts.retain(|inst| !self.late.contains(inst)));
        let front_insts = Vec::from_iter(func.insts_in(&self.front));

        let mut handover = Handover { func, nest: &nest, plan: &self, lane, tail };
        let in_tail = FxHashMap::from_iter(needed.into_iter().map(|value| (value, handover.pass(value, MAX_DEPTH))));
        func[tail].insts.extend(postponed);
        let others = nest.cfg.order.iter().copied().filter(|block| !self.front.contains(block));
        others.chain([tail]).for_each(|block| rename(func, block, &in_tail));
        let in_front = FxHashMap::from_iter([(self.counted.counter, lane)]);
        for &block in &self.front {
            rename(func, block, &in_front);
        }

        let [zero, all_good] = [0, i32::MAX.into()].map(|number| func.int(Kind::I32, number));
        let count = Cursor::at(func, preheader).with(BinaryOp::Min, self.counted.limit, AHEAD.into());
        func[preheader].end = Terminator::Jump(self.header, vec![zero, count]);
        func[last].end = Terminator::Jump(join, vec![all_good]);
        rewind_or_stop(func, &nest, id, &front_insts, (join, lane));
        self.front.iter().for_each(|&block| func[block].entry_state = None);
        func[self.header].in_lanes = true;

        let outcome = func.add_param(join, Stamp::any(Kind::I32));
        let good = func.build(join, Op::Fold(BinaryOp::Min), &[good, outcome]);
        let next = Cursor::at(func, join).with(BinaryOp::Add, lane, 1);
        Cursor::at(func, join).branch(Condition::Lt, next, count, [again, between]);
        func[again].end = Terminator::Jump(self.header, vec![next, good]);

        let has_any = Cursor::at(func, between).compare(Condition::Lt, zero, good);
        let leaves = Guard { max_hoists: 0, ..Guard::new(Cause::Leaves, Guard::NO_SITE, Some(on_entry)) };
        func.append(between, Op::Guard(leaves), &[has_any], Stamp::Void);
        func[between].end = Terminator::Jump(tail, first_values);
        self.end_tail_at(func, if self.counted.test == last { tail } else { self.counted.test }, good, nest[id].latch);
    }

    fn end_tail_at(&self, func: &mut Function, test: Block, limit: Value, latch: Block) {
        let exit = *func[test].end.successors().iter().find(|&&next| next != latch).expect("it is a loop's test");
        let next = Cursor::at(func, test).with(BinaryOp::Add, self.counted.counter, 1);
        Cursor::at(func, test).branch(Condition::Lt, next, limit, [latch, exit]);
    }
}

/// For each guard of the front. A lane that stops passes its number to the join.
fn rewind_or_stop(func: &mut Function, nest: &Nest, id: Loop, insts: &[Value], (join, lane): (Block, Value)) {
    let on_entry = func[nest[id].header].entry_state;
    // The last comes first, so that each is still in its home.
    for &inst in insts.iter().rev() {
        let Op::Guard(guard) = func[inst].op else { continue };
        let home = nest.homes[inst].expect("it is in the loop");
        let teaches = matches!(guard.cause, Cause::Class | Cause::Untaken | Cause::Guess);
        // A way out would make the lanes of an inner loop part.
        let is_inside = guard.cause.throws() && nest.loops.innermost(home) != Some(id);
        let rewound = match guard.cause {
            Cause::Alias => Some(Guard { state: on_entry, was_branch: false, ..guard }),
            _ => hoisted(func, nest, id, guard).filter(|_| teaches || is_inside),
        };
        if let Some(rewound) = rewound {
            func[inst].op = Op::Guard(rewound);
            continue;
        }
        let position = func[home].insts.iter().position(|&other| other == inst).expect("its home has it");
        let goes_on = func.split_block(home, position);
        let stops = func.new_block();
        func[home].end = Terminator::Branch(func[inst].args[0], [goes_on, stops]);
        func[stops].end = Terminator::Jump(join, vec![lane]);
        func[inst].op = Op::Anchor;
        func[inst].args.clear();
    }
}

fn rename(func: &mut Function, block: Block, values: &FxHashMap<Value, Value>) {
    let renamed = |value: Value| *values.get(&value).unwrap_or(&value);
    let state_of = |func: &mut Function, state: State| {
        let mut state = func.states[state].clone();
        state.replace_values(renamed);
        func.states.push(state)
    };
    func[block].entry_state = func[block].entry_state.map(|state| state_of(func, state));
    func[block].end.args_mut().iter_mut().for_each(|arg| *arg = renamed(*arg));
    for inst in func[block].insts.clone() {
        func[inst].args.iter_mut().for_each(|arg| *arg = renamed(*arg));
        if let Op::Guard(guard) = func[inst].op {
            func[inst].op = Op::Guard(Guard { state: guard.state.map(|state| state_of(func, state)), ..guard });
        }
    }
}

/// Gets values from the front to the tail.
struct Handover<'a> {
    func: &'a mut Function,
    nest: &'a Nest,
    plan: &'a Plan,
    /// The number of the iteration in the front.
    lane: Value,
    tail: Block,
}

impl Handover<'_> {
    /// Gives what stands for the value in the tail.
    fn pass(&mut self, value: Value, depth: u32) -> Value {
        let original = self.func[value].clone();
        if !self.plan.is_early(self.nest, value) {
            value
        } else if original.stamp == Stamp::Void {
            self.func.boolean(true)
        } else if self.plan.is_computed_again(self.func, self.nest, value, depth) {
            let args = Vec::from_iter(original.args.iter().map(|&arg| self.pass(arg, depth - 1)));
            self.func.append(self.tail, original.op, &args, original.stamp)
        } else if self.func.kind(value) == Kind::Bool {
            let number = self.func.build(self.plan.last(), Op::Convert(Kind::I32), &[value]);
            let number = self.through_scratch(number);
            let zero = self.func.int(Kind::I32, 0);
            Cursor::at(self.func, self.tail).compare(Condition::Lt, zero, number)
        } else {
            self.through_scratch(value)
        }
    }

    fn through_scratch(&mut self, value: Value) -> Value {
        let Handover { ref mut func, plan, lane, tail, .. } = *self;
        let kind = func.kind(value);
        let words = &mut func.scratch.0[Arena::of(kind) as usize];
        let start = i64::from(std::mem::replace(words, *words + AHEAD));
        let place = Place::Scratch(JavaType::of(kind));
        let null = func.null();
        let word = Cursor::at(func, plan.last()).with(BinaryOp::Add, lane, start);
        func.build(plan.last(), Op::Store(place), &[null, word, value]);
        let word = Cursor::at(func, tail).with(BinaryOp::Add, plan.counted.counter, start);
        func.append(tail, Op::Load(place), &[null, word], func[value].stamp)
    }
}
