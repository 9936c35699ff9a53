//! Makes the loops that compute a tile, and has the nest look its sums up.

use super::Plan;
use super::shape::Shape;
use super::slice::{Axes, COLUMN, Item, ROW, STEP};
use crate::checks;
use crate::cursor::Cursor;
use crate::simple_loop::SimpleLoop;
use rustc_hash::FxHashMap;
use sunda_analysis::{Expr, Nest, Trips};
use sunda_ir::{
    Arena, BinaryOp, Block, BlockData, Condition, Counted, Function, JavaType, Kind, Op, Place, Scratch, Stamp,
    Terminator, Value,
};

/// The most columns and steps. A tile of many columns has fewer rows.
const MAX_COLUMNS: i64 = 8192;
const MAX_STEPS: i64 = 4096;
/// The words of scratch memory for each result of a tile.
const WORDS: i64 = 1 << 17;
/// The same where a tile has all the rows. Only the words that are used take up memory.
const WORDS_FOR_ALL_ROWS: i64 = 1 << 20;
/// Each row starts at a multiple of so many, and so at the start of a cache line.
const ALIGNMENT: i64 = 16;

/// What stands for the nest's values at some point of the tile.
type Copies = FxHashMap<Value, Value>;

struct Builder<'a> {
    func: &'a mut Function,
    plan: &'a Plan,
    block: Block,
    /// The first scratch word of each result, and the first of a lane's own for each packed value.
    results: Vec<i64>,
    packed: Vec<i64>,
}

/// A loop from zero that is being built.
struct Open {
    header: Block,
    counter: Value,
}

/// Known in front of the tile.
#[derive(Clone, Copy)]
struct Sizes {
    rows: Value,
    columns: Value,
    steps: Value,
    /// The words from one row to the next.
    stride: Value,
}

impl Plan {
    /// Gives the number of rows in a whole tile.
    pub fn apply(mut self, func: &mut Function, nest: &Nest) -> u32 {
        log::debug!("{} is computed in tiles, {} rows at a time", self.shape.outermost, self.group);
        std::mem::take(&mut self.precautions.checks).insert(func, nest, self.shape.outermost);
        std::mem::take(&mut self.precautions.checks_of_rows).insert(func, nest, self.shape.rows);
        let tables = std::mem::take(&mut self.precautions.tables);
        // The first iteration of the outermost loop that the tile serves, and how many it does.
        let first_word = reserve(&mut func.scratch, Kind::I32, ALIGNMENT);
        let (mut results, mut packed) = (Vec::new(), Vec::new());
        for &result in &self.shape.results {
            let kind = func.kind(result);
            results.push(reserve(&mut func.scratch, kind, self.words()));
        }
        for &value in &self.slice.packed {
            let kind = func.kind(value);
            packed.push(reserve(&mut func.lane_scratch, kind, MAX_STEPS));
        }
        let [first_word, count_word] = [first_word, first_word + 1].map(|word| func.int(Kind::I32, word));

        let preheader = self.shape.middle().preheader;
        let ready = func.split_block(preheader, func[preheader].insts.len());
        let [lacks, has] = func.new_blocks();
        let mut builder = Builder { func, plan: &self, block: preheader, results, packed };
        let current = self.outer_counter.counter;
        builder.forget_tile_in_first_iteration(nest[self.shape.outermost].header, count_word);
        let [first, count] = [first_word, count_word].map(|word| builder.load(Kind::I32, None, word));
        let position = builder.cursor().binary(BinaryOp::Sub, current, first);
        let columns = builder.count_of(&self.shape.columns.counted).0;
        let stride = builder.cursor().with(BinaryOp::Add, columns, ALIGNMENT - 1);
        let stride = builder.cursor().with(BinaryOp::And, stride, -ALIGNMENT);
        builder.cursor().branch(Condition::Below, position, count, [has, lacks]);

        builder.block = lacks;
        tables.into_iter().for_each(|tables| tables.insert_check(builder.func, lacks, Some(self.state)));
        let sizes = builder.sizes(stride);
        builder.tile(sizes);
        builder.store(None, first_word, current);
        builder.store(None, count_word, if self.shape.all_rows.is_some() { sizes.steps } else { sizes.rows });
        let row = match &self.shape.all_rows {
            None => builder.join_rows([has, ready], position),
            Some(all_rows) => builder.pass_by_rows([has, ready], all_rows),
        };
        builder.look_up(nest, row, stride);
        self.height()
    }

    fn words(&self) -> i64 {
        if self.shape.all_rows.is_some() { WORDS_FOR_ALL_ROWS } else { WORDS }
    }

    /// What the counters of rows and of steps are at the start of a tile.
    fn firsts(&self) -> [Value; 2] {
        match self.shape.all_rows {
            None => [self.row_counter.counter, self.shape.steps.counted.start],
            Some(_) => [self.row_counter.start, self.shape.steps.counted.counter],
        }
    }
}

impl Builder<'_> {
    fn cursor(&mut self) -> Cursor<'_> {
        Cursor::at(self.func, self.block)
    }

    /// The owner is the lanes', or none for the element's words.
    fn load(&mut self, kind: Kind, owner: Option<Value>, word: Value) -> Value {
        let owner = owner.unwrap_or_else(|| self.func.null());
        self.func.build(self.block, Op::Load(Place::Scratch(JavaType::of(kind))), &[owner, word])
    }

    fn store(&mut self, owner: Option<Value>, word: Value, value: Value) {
        let owner = owner.unwrap_or_else(|| self.func.null());
        let place = Place::Scratch(JavaType::of(self.func.kind(value)));
        self.func.build(self.block, Op::Store(place), &[owner, word, value]);
    }

    fn guard(&mut self, holds: Value) -> Value {
        checks::append_guard(self.func, self.block, holds, vec![self.plan.blamed], Some(self.plan.state));
        *self.func[self.block].insts.last().expect("it has just been added")
    }

    /// Scratch memory still has the tile of an earlier run.
    fn forget_tile_in_first_iteration(&mut self, header: Block, count_word: Value) {
        let Counted { counter, start, .. } = self.plan.outer_counter;
        let block = std::mem::replace(&mut self.block, header);
        let rest = std::mem::take(&mut self.func[header].insts);
        let is_first = self.cursor().compare(Condition::Eq, counter, start);
        let [zero, count] = [self.func.int(Kind::I32, 0), self.load(Kind::I32, None, count_word)];
        let count = self.func.build(header, Op::Select, &[is_first, zero, count]);
        self.store(None, count_word, count);
        self.func[header].insts.extend(rest);
        self.block = block;
    }

    /// The loop's iterations as an int, cut off just past the most columns, and the trips that they follow from.
    fn count_of(&mut self, counted: &Counted) -> (Value, Trips) {
        let trips = Trips::of(self.func, counted);
        let count = trips.last.min(&Expr::long(MAX_COLUMNS)).plus_constant(1).convert(Kind::I32);
        (count.build(self.func, self.block), trips)
    }

    /// The iterations of an inner loop, which must be at most so many.
    fn whole_count(&mut self, simple: &SimpleLoop, most: i64) -> Value {
        let (count, trips) = self.count_of(&simple.counted);
        let fits = trips.holds.and(&trips.last.is_less(&Expr::long(most))).build(self.func, self.block);
        self.guard(fits);
        count
    }

    fn sizes(&mut self, stride: Value) -> Sizes {
        let plan = self.plan;
        let columns = self.whole_count(&plan.shape.columns, MAX_COLUMNS);
        let middle = self.whole_count(plan.shape.all_rows.as_ref().unwrap_or(&plan.shape.steps), MAX_STEPS);
        let (left, trips) = self.count_of(&Counted { start: plan.outer_counter.counter, ..plan.outer_counter });
        let never_wraps = trips.holds.build(self.func, self.block);
        self.guard(never_wraps);
        // The last group may have rows to spare.
        let words = self.func.int(Kind::I32, plan.words());
        let mut cursor = self.cursor();
        let room = cursor.binary(BinaryOp::Div, words, stride);
        let groups = cursor.with(BinaryOp::Div, room, plan.group.into());
        let room = cursor.with(BinaryOp::Mul, groups, plan.group.into());
        let served = cursor.with(BinaryOp::Min, left, plan.height().into());
        if plan.shape.all_rows.is_none() {
            return Sizes { rows: cursor.binary(BinaryOp::Min, served, room), columns, steps: middle, stride };
        }
        let fits = cursor.compare(Condition::Le, middle, room);
        self.guard(fits);
        Sizes { rows: middle, columns, steps: served, stride }
    }

    /// With a new tile or the one that it `has`, the nest goes on in `ready`. Gives the current row's position in the tile.
    fn join_rows(&mut self, [has, ready]: [Block; 2], position: Value) -> Value {
        let zero = self.func.int(Kind::I32, 0);
        self.func[self.block].end = Terminator::Jump(ready, vec![zero]);
        self.func[has].end = Terminator::Jump(ready, vec![position]);
        self.block = ready;
        self.func.add_param(ready, Stamp::any(Kind::I32))
    }

    /// The same, but a step that an earlier tile has taken passes the rows by.
    fn pass_by_rows(&mut self, [has, ready]: [Block; 2], all_rows: &SimpleLoop) -> Value {
        self.func[self.block].end = Terminator::Jump(ready, Vec::new());
        let behind = self.func.split_block(all_rows.exit, 0);
        for block in [has, all_rows.exit] {
            self.func[block].end = Terminator::Jump(behind, Vec::new());
        }
        // Only one step in many runs it.
        self.func[all_rows.header].trips = Some(1);
        self.block = self.plan.shape.columns.preheader;
        self.cursor().binary(BinaryOp::Sub, all_rows.counted.counter, all_rows.counted.start)
    }

    /// The trips are for the forecast, which takes the tile for the work of one row.
    fn open(&mut self, most: i64, trips: u32, carried: &[Value]) -> Open {
        let header = self.func.new_block();
        let zero = self.func.int(Kind::I32, 0);
        self.func[self.block].end = Terminator::Jump(header, [&[zero], carried].concat());
        self.func[header].trips = Some(trips.max(1));
        self.block = header;
        Open { header, counter: self.func.add_param(header, Stamp::ranged(Kind::I32, 0, most.into())) }
    }

    fn close(&mut self, Open { header, counter }: Open, step: u32, count: Value, carried: &[Value]) {
        let [again, exit] = self.func.new_blocks();
        let next = self.cursor().with(BinaryOp::Add, counter, step.into());
        self.cursor().branch(Condition::Lt, next, count, [again, exit]);
        self.func[again].end = Terminator::Jump(header, [&[next], carried].concat());
        self.block = exit;
    }

    /// Notes what the loop's counter is so many iterations behind `start`.
    fn set_counter(&mut self, copies: &mut Copies, counter: Value, start: Value, distance: Value) {
        let stamp = self.func[counter].stamp;
        copies.insert(counter, self.func.append(self.block, Op::Binary(BinaryOp::Add), &[start, distance], stamp));
    }

    /// Copies those items whose axes are wanted.
    fn copy(&mut self, copies: &mut Copies, is_wanted: impl Fn(Axes) -> bool) {
        let plan = self.plan;
        for &(item, _) in plan.slice.items.iter().filter(|(_, axes)| is_wanted(*axes)) {
            match item {
                Item::Inst(inst) => {
                    let copy = self.copy_inst(copies, inst);
                    copies.insert(inst, copy);
                    for &[_, other] in plan.precautions.objects.iter().filter(|[object, _]| *object == inst) {
                        let are_same = self.cursor().compare(Condition::Eq, copy, other);
                        let differ = self.cursor().not(are_same);
                        self.guard(differ);
                    }
                }
                Item::Condition(condition, outcome) => {
                    let condition = copy_of(copies, condition);
                    let holds = if outcome { condition } else { self.cursor().not(condition) };
                    self.guard(holds);
                }
                Item::SameBound(bound) => {
                    let own = self.copy_inst(copies, bound);
                    let is_same = self.cursor().compare(Condition::Eq, own, bound);
                    self.guard(is_same);
                }
            }
        }
    }

    fn copy_inst(&mut self, copies: &Copies, original: Value) -> Value {
        let mut inst = self.func[original].clone();
        inst.args.iter_mut().for_each(|arg| *arg = copy_of(copies, *arg));
        if inst.op.guard().is_some() {
            return self.guard(inst.args[0]);
        }
        let copy = self.func.insts.push(inst);
        self.func[self.block].insts.push(copy);
        copy
    }

    fn tile(&mut self, sizes: Sizes) {
        let Plan { shape: shape @ Shape { columns, steps, .. }, slice, .. } = self.plan;
        let mut shared = Copies::default();
        self.copy(&mut shared, |axes| axes == 0);
        let lanes = self.open(MAX_COLUMNS - 1, self.func[columns.header].trips.unwrap_or(64), &[]);
        self.func[lanes.header].in_lanes = true;
        let owner = self.func.append(self.block, Op::LaneScratch, &[], Stamp::any(Kind::Ref));
        shape.column_counters().for_each(|it| self.set_counter(&mut shared, it, columns.counted.start, lanes.counter));
        self.copy(&mut shared, |axes| axes == COLUMN);

        let packing = self.open(MAX_STEPS - 1, 1, &[]);
        let mut copies = shared.clone();
        self.set_counter(&mut copies, steps.counted.counter, self.plan.firsts()[1], packing.counter);
        self.copy(&mut copies, |axes| axes & (ROW | STEP) == STEP);
        for (&value, first) in slice.packed.iter().zip(self.packed.clone()) {
            let word = self.cursor().with(BinaryOp::Add, packing.counter, first);
            self.store(Some(owner), word, copies[&value]);
        }
        self.close(packing, 1, sizes.steps, &[]);

        let groups = self.open(if shape.all_rows.is_some() { MAX_STEPS } else { self.plan.height().into() }, 1, &[]);
        let (rows, firsts) = self.start_group(&shared, groups.counter, sizes);
        let rows = self.take_steps(rows, &firsts, owner, sizes);
        for (nth, copies) in (0..).zip(rows) {
            let row = self.cursor().with(BinaryOp::Add, groups.counter, nth);
            let offset = self.cursor().binary(BinaryOp::Mul, row, sizes.stride);
            for (&result, first) in shape.results.iter().zip(self.results.clone()) {
                let start = self.cursor().with(BinaryOp::Add, offset, first);
                let word = self.cursor().binary(BinaryOp::Add, start, lanes.counter);
                self.store(None, word, copy_of(&copies, result));
            }
        }
        self.close(groups, self.plan.group, sizes.rows, &[]);
        self.close(lanes, 1, sizes.columns, &[]);
    }

    /// Gives each row's copies, and the first values of all sums. Rows beyond the tile's last do the work of that one again.
    fn start_group(&mut self, shared: &Copies, first: Value, sizes: Sizes) -> (Vec<Copies>, Vec<Value>) {
        let Plan { shape, row_counter: Counted { counter: current, .. }, group, .. } = self.plan;
        let last = self.cursor().with(BinaryOp::Sub, sizes.rows, 1);
        let (mut rows, mut firsts) = (Vec::new(), Vec::new());
        for nth in 0..*group {
            let mut copies = shared.clone();
            let distance = self.cursor().with(BinaryOp::Add, first, nth.into());
            let distance = self.cursor().binary(BinaryOp::Min, distance, last);
            self.set_counter(&mut copies, *current, self.plan.firsts()[0], distance);
            self.copy(&mut copies, |axes| axes & (ROW | STEP) == ROW);
            for sum in &shape.sums {
                let mut first = copy_of(&copies, sum.first);
                if shape.start.is_some() {
                    // The current row has stored its first values already.
                    let is_current = self.cursor().compare(Condition::Eq, copies[current], *current);
                    first = self.func.build(self.block, Op::Select, &[is_current, copies[&sum.before], first]);
                }
                firsts.push(first);
            }
            rows.push(copies);
        }
        (rows, firsts)
    }

    /// Gives what each row has in the last step.
    fn take_steps(&mut self, mut rows: Vec<Copies>, firsts: &[Value], owner: Value, sizes: Sizes) -> Vec<Copies> {
        let Plan { shape: shape @ Shape { steps, .. }, slice, group, .. } = self.plan;
        let trips = self.func[shape.all_rows.as_ref().unwrap_or(steps).header].trips.unwrap_or(64) / group;
        let stepping = self.open(MAX_STEPS - 1, trips, firsts);
        let mut shared = rows[0].clone();
        self.set_counter(&mut shared, steps.counted.counter, self.plan.firsts()[1], stepping.counter);
        self.copy_passed(&mut shared);
        for (&value, first) in slice.packed.iter().zip(self.packed.clone()) {
            let word = self.cursor().with(BinaryOp::Add, stepping.counter, first);
            let loaded = self.load(self.func.kind(value), Some(owner), word);
            shared.insert(value, loaded);
        }
        shared.retain(|&value, _| slice.axes_of(value) & (ROW | STEP) == STEP);
        for copies in &mut rows {
            copies.extend(&shared);
            for sum in &shape.sums {
                copies.insert(sum.before, self.func.add_param(stepping.header, self.func[sum.before].stamp));
            }
            self.copy(copies, |axes| axes & (ROW | STEP) == ROW | STEP);
        }
        let nexts = rows.iter().flat_map(|copies| shape.sums.iter().map(|sum| copy_of(copies, sum.next)));
        self.close(stepping, 1, sizes.steps, &Vec::from_iter(nexts));
        rows
    }

    /// Copies what changes only from step to step. Its guards have been passed while packing.
    fn copy_passed(&mut self, copies: &mut Copies) {
        for (inst, _) in self.plan.slice.insts().filter(|&(_, axes)| axes == STEP) {
            let copy = match self.func[inst].op {
                Op::Guard(_) => self.func.build(self.block, Op::Anchor, &[]),
                _ => self.copy_inst(copies, inst),
            };
            copies.insert(inst, copy);
        }
    }

    /// Puts loads from the tile in place of the steps. The row is a position in the tile.
    fn look_up(&mut self, nest: &Nest, row: Value, stride: Value) {
        let Shape { all_rows, columns, steps, results, update, .. } = &self.plan.shape;
        let offset = self.cursor().binary(BinaryOp::Mul, row, stride);
        let offset = self.cursor().binary(BinaryOp::Sub, offset, columns.counted.start);
        let starts =
            Vec::from_iter(self.results.clone().into_iter().map(|it| self.cursor().with(BinaryOp::Add, offset, it)));
        self.block = if update.is_some() { columns.header } else { steps.preheader };
        let rest = if update.is_some() { std::mem::take(&mut self.func[self.block].insts) } else { Vec::new() };
        let mut loaded = Copies::default();
        for (&result, start) in results.iter().zip(starts) {
            let word = self.cursor().binary(BinaryOp::Add, start, columns.counted.counter);
            loaded.insert(result, self.load(self.func.kind(result), None, word));
        }
        self.func[self.block].insts.extend(rest);
        if let Some(update) = update {
            *self.func[update.inst].args.last_mut().expect("a store has a value") = loaded[&results[0]];
            if all_rows.is_none() {
                self.func[steps.counted.test].end = Terminator::Jump(steps.exit, Vec::new());
                self.func[steps.header].entry_state = None;
            }
        } else {
            self.func[steps.preheader].end = Terminator::Jump(steps.exit, Vec::new());
            self.func[steps.header] = BlockData::default();
            steps.replace_behind(self.func, nest, loaded);
        }
    }
}

/// Gives the first of so many new words.
fn reserve(scratch: &mut Scratch, kind: Kind, count: i64) -> i64 {
    let words = &mut scratch.0[Arena::of(kind) as usize];
    let first = words.next_multiple_of(ALIGNMENT as u32);
    *words = first + count as u32;
    first.into()
}

fn copy_of(copies: &Copies, value: Value) -> Value {
    copies.get(&value).copied().unwrap_or(value)
}
