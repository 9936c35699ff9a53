//! Lanes along a *search*: a loop that has no effect, and goes round until it finds something, as in
//! `for (d = 2; d * d <= n; d++) if (n % d == 0) return false`. Takes the Java stage.
//!
//! The loop itself stays as it is. A *scout* in front of it finds the first iteration that does not go round again, and
//! the loop starts there:
//!
//! ```text
//! do {
//!     passed = length
//!     for (k = 0; k < length; k++) in lanes: if (!goes_round(at + k)) passed = min(passed, k)
//!     at += passed
//! } while (passed == length)
//! ```
//!
//! Leaving out iterations changes nothing, since they have no effect and carry only induction variables. The scout has
//! no guards: an iteration that would fail one counts as not going round, and so fails it in the loop itself.
//!
//! The scout also runs iterations that Java never reaches. What they compute does not matter, but they must not fault.
//! So it trusts neither a hoisted bounds check nor the stamp of any integer, and checks each index again.

use crate::cursor::Cursor;
use crate::simple_loop::SimpleLoop;
use rustc_hash::FxHashMap;
use sunda_analysis::Nest;
use sunda_ir::{BinaryOp, Block, Condition, Function, Induction, Kind, Loop, Op, Place, Stamp, Terminator, Value};

/// The scout takes so many iterations at first, and twice as many each time up to the most.
const FIRST_LENGTH: i64 = 16;
const MOST_LENGTH: i64 = 64;
/// A shorter search would end within the scout's first vector.
const LEAST_TRIPS: u32 = 16;
/// The most instructions of an iteration.
const MAX_SIZE: usize = 200;

pub(super) fn is_search(func: &Function, nest: &Nest, id: Loop) -> bool {
    let data = &nest[id];
    let only_looks = |inst: Value| match func[inst].op {
        Op::Load(place) => matches!(place, Place::Element(_) | Place::Field { .. }),
        Op::Refine | Op::Anchor | Op::Guard(_) | Op::Length | Op::ClassOf => !func.gives_up(inst),
        op => op.is_arithmetic(),
    };
    let params = func[data.header].params.len();
    !nest.loops.has_inner_loops(id)
        && func[data.header].trips.is_none_or(|trips| trips >= LEAST_TRIPS)
        && params > 0
        && Induction::all(func, &nest.loops, &nest.homes, id).count() == params
        && func.insts_in(&data.blocks).count() <= MAX_SIZE
        && func.insts_in(&data.blocks).all(only_looks)
        && SimpleLoop::find(func, nest, id).is_none()
}

/// Puts a scout in front of the search with this header.
pub(super) fn add_scout(func: &mut Function, header: Block) {
    let nest = Nest::new(func);
    let id = nest.loops.headed_by(header).expect("no loop goes away");
    log::debug!("lanes scout ahead in {id}");
    let inductions = Vec::from_iter(Induction::all(func, &nest.loops, &nest.homes, id));
    let [stretch, lanes, tested, next_lane, scouted, next_stretch, found] = func.new_blocks();
    let [zero, first_length] = [0, FIRST_LENGTH].map(|number| func.int(Kind::I32, number));

    let starts = inductions.iter().map(|induction| induction.start);
    func[nest[id].preheader].end = Terminator::Jump(stretch, starts.chain([first_length]).collect());
    let at = Vec::from_iter(inductions.iter().map(|it| func.add_param(stretch, Stamp::any(func.kind(it.param)))));
    let length = func.add_param(stretch, Stamp::ranged(Kind::I32, FIRST_LENGTH.into(), MOST_LENGTH.into()));
    func[stretch].end = Terminator::Jump(lanes, vec![zero, length]);

    let step = func.add_param(lanes, Stamp::ranged(Kind::I32, 0, i128::from(MOST_LENGTH) - 1));
    let so_far = func.add_param(lanes, Stamp::any(Kind::I32));
    let in_lane = advance(func, lanes, &inductions, &at, step);
    let values = inductions.iter().map(|induction| induction.param).zip(in_lane).collect();
    let goes_round = func.int(Kind::I32, i32::MAX.into());
    Scout { func, nest: &nest, id, values, tested, outcomes: [goes_round, step] }.copy_iteration(lanes);

    let outcome = func.add_param(tested, Stamp::any(Kind::I32));
    let passed = func.build(tested, Op::Fold(BinaryOp::Min), &[so_far, outcome]);
    let next_step = Cursor::at(func, tested).with(BinaryOp::Add, step, 1);
    Cursor::at(func, tested).branch(Condition::Lt, next_step, length, [next_lane, scouted]);
    func[next_lane].end = Terminator::Jump(lanes, vec![next_step, passed]);

    let reached = advance(func, scouted, &inductions, &at, passed);
    Cursor::at(func, scouted).branch(Condition::Eq, passed, length, [next_stretch, found]);
    let doubled = Cursor::at(func, next_stretch).with(BinaryOp::Shl, length, 1);
    let next_length = Cursor::at(func, next_stretch).with(BinaryOp::Min, doubled, MOST_LENGTH);
    func[next_stretch].end = Terminator::Jump(stretch, [&reached[..], &[next_length]].concat());
    func[found].end = Terminator::Jump(header, reached);

    let trips = func[header].trips.replace(1).unwrap_or(MOST_LENGTH as u32);
    func[stretch].trips = Some(trips.div_ceil(MOST_LENGTH as u32));
    func[lanes].trips = Some(trips);
    func[lanes].in_lanes = true;
}

/// The induction variables so many iterations later.
fn advance(func: &mut Function, block: Block, inductions: &[Induction], from: &[Value], count: Value) -> Vec<Value> {
    let advance_one = |(induction, &from): (&Induction, &Value)| {
        let count = match func.kind(from) {
            Kind::I32 => count,
            kind => func.build(block, Op::Convert(kind), &[count]),
        };
        let mut cursor = Cursor::at(func, block);
        let distance = cursor.binary(BinaryOp::Mul, count, induction.step);
        cursor.binary(if induction.subtracts { BinaryOp::Sub } else { BinaryOp::Add }, from, distance)
    };
    inductions.iter().zip(from).map(advance_one).collect()
}

/// Copies an iteration, so that each of its paths ends in a jump to `tested`.
struct Scout<'a> {
    func: &'a mut Function,
    nest: &'a Nest,
    id: Loop,
    /// The copy of each value of the loop.
    values: FxHashMap<Value, Value>,
    tested: Block,
    /// What `tested` gets if the iteration goes round, and if it does not.
    outcomes: [Value; 2],
}

impl Scout<'_> {
    fn copy_iteration(&mut self, first: Block) {
        let data = &self.nest[self.id];
        let others = data.blocks.iter().filter(|&&block| block != data.header);
        let mut blocks = FxHashMap::from_iter(others.map(|&block| (block, self.func.new_block())));
        blocks.insert(data.header, first);
        for &original in &data.blocks {
            let mut block = blocks[&original];
            for param in self.func[original].params.clone().into_iter().filter(|_| original != data.header) {
                let stamp = self.trusted_stamp(param);
                self.values.insert(param, self.func.add_param(block, stamp));
            }
            for inst in self.func[original].insts.clone() {
                let copy = self.copy_inst(&mut block, inst);
                self.values.insert(inst, copy);
            }
            self.func[block].end = match self.func[original].end.clone() {
                _ if original == data.latch => Terminator::Jump(self.tested, vec![self.outcomes[0]]),
                Terminator::Jump(target, args) => Terminator::Jump(blocks[&target], self.copies(&args)),
                Terminator::Branch(condition, targets) => {
                    let targets = targets.map(|target| blocks.get(&target).copied().unwrap_or_else(|| self.stop()));
                    Terminator::Branch(self.copies(&[condition])[0], targets)
                }
                Terminator::Return => unreachable!("each block of a loop has a successor"),
            };
        }
    }

    fn copies(&self, originals: &[Value]) -> Vec<Value> {
        originals.iter().map(|original| *self.values.get(original).unwrap_or(original)).collect()
    }

    fn trusted_stamp(&self, value: Value) -> Stamp {
        let kind = self.func.kind(value);
        if kind.is_int() || kind == Kind::Bool { Stamp::any(kind) } else { self.func[value].stamp }
    }

    /// A new block for an iteration that does not go round.
    fn stop(&mut self) -> Block {
        let block = self.func.new_block();
        self.func[block].end = Terminator::Jump(self.tested, vec![self.outcomes[1]]);
        block
    }

    /// Goes on in a new block, and gives an anchor there.
    fn stop_unless(&mut self, block: &mut Block, holds: Value) -> Value {
        let targets = [self.func.new_block(), self.stop()];
        self.func[*block].end = Terminator::Branch(holds, targets);
        *block = targets[0];
        self.func.build(*block, Op::Anchor, &[])
    }

    fn copy_inst(&mut self, block: &mut Block, inst: Value) -> Value {
        let op = self.func[inst].op;
        let mut args = self.copies(&self.func[inst].args);
        match op {
            Op::Guard(_) => return self.stop_unless(block, args[0]),
            Op::Refine if self.func.kind(inst) != Kind::Ref => return args[0],
            Op::Load(Place::Element(_)) => {
                let is_fixed = self.nest.is_invariant(self.id, self.func[inst].args[0]);
                let home = if is_fixed { self.nest[self.id].preheader } else { *block };
                let length = self.func.build(home, Op::Length, &args[..1]);
                let fits = Cursor::at(self.func, *block).compare(Condition::Below, args[1], length);
                let anchor = self.stop_unless(block, fits);
                args[1] = self.func.append(*block, Op::Refine, &[args[1], anchor], self.func[args[1]].stamp);
            }
            _ if op.is_arithmetic() => return self.func.build(*block, op, &args),
            _ => {}
        }
        let copy = self.func.append(*block, op, &args, self.func[inst].stamp);
        self.func[copy].origin = self.func[inst].origin;
        copy
    }
}
