//! Splits the borders off a loop that has the lanes. Takes the Java stage.
//!
//! A filter or a stencil looks at each point's neighbours, and so has to clamp, mirror, wrap or skip near the ends:
//!
//! ```text
//! for (x) ... a[min(max(x + dx, 0), width - 1)] ...
//! ```
//!
//! In the *interior* none of those [tests](edges) does anything, and no index is out of bounds. So a copy of the loop
//! without them runs there, and its lanes load consecutive elements. The loop itself keeps the two borders:
//!
//! ```text
//! do { if (x is the interior's first) the copy, to the interior's end; else the loop, up to there or to its end } while (more)
//! ```
//!
//! The interior's ends are computed in front of the loop, and it may be empty. So nothing is guessed, and no guard is added.

mod edges;

use crate::axis::trips;
use crate::cursor::Cursor;
use crate::simple_loop::{Iteration, SimpleLoop};
use crate::{Options, params};
use edges::{Stretch, Test};
use rustc_hash::FxHashSet;
use sunda_analysis::{Expr, Nest, Trips};
use sunda_ir::{BinaryOp, Block, Cause, Condition, Function, Kind, Loop, Op, Stamp, Terminator, Value};

/// The interior of a shorter loop would have less than a vector.
const LEAST_TRIPS: f64 = 32.0;
/// The largest loop that is copied in any kernel, and in one that [asks for it](sunda_kernel::Style::splits_borders).
const SMALL: usize = 200;
const LARGE: usize = 2000;
/// What follows a test that has gone may show another. It is looked for so many times.
const MAX_ROUNDS: usize = 4;

/// The loop and its copy, which both leave for the same block.
struct Pair {
    borders: SimpleLoop,
    copy: Iteration,
    /// Where the two are entered, and where the copy is left.
    entries: [Block; 2],
    exit: Block,
    /// Its parameters are what the next iteration would start with.
    join: Block,
}

/// Says whether any loop has been split.
pub(crate) fn split(func: &mut Function, options: &Options) -> bool {
    let headers = Vec::from_iter(func.blocks.iter().filter(|(_, data)| data.in_lanes).map(|(header, _)| header));
    let vector = options.processor.isa.ints();
    let most = if options.style.splits_borders { LARGE } else { SMALL };
    let mut is_split = false;
    for header in headers {
        let nest = Nest::new(func);
        let Some(id) = nest.loops.headed_by(header) else { continue };
        let Some(simple) = with_borders(func, &nest, id).filter(|it| it.size(func) <= most) else { continue };
        log::debug!("{id} gets a copy for its interior");
        let pair = Pair::new(func, &nest, simple);
        let stretch = pair.drop_tests(func);
        pair.take_turns(func, &stretch, vector);
        is_split = true;
    }
    is_split
}

/// Whether a loop has been left whole that another style would split.
pub(crate) fn has_large_loop(func: &Function, options: &Options) -> bool {
    let nest = Nest::new(func);
    let with_lanes = nest.inner_loops().filter(|&id| func[nest[id].header].in_lanes);
    let mut sizes = with_lanes.filter_map(|id| with_borders(func, &nest, id)).map(|simple| simple.size(func));
    !options.style.splits_borders && sizes.any(|size| size <= LARGE)
}

/// The loop, if it is worth a copy. Where all bounds checks have moved out of it, its tests protect no index.
fn with_borders(func: &Function, nest: &Nest, id: Loop) -> Option<SimpleLoop> {
    let simple = SimpleLoop::counting_up(func, nest, id)?;
    let checks_bounds = |inst: Value| func[inst].op.guard().is_some_and(|guard| guard.cause == Cause::Bounds);
    let is_worth = trips(func, nest, id) >= LEAST_TRIPS
        && func.insts_in(&simple.blocks).any(checks_bounds)
        && edges::all(func, nest, id).iter().any(Test::marks_border)
        && simple.results(func, nest).iter().all(|&result| matches!(func[result].op, Op::Fold(_)));
    is_worth.then_some(simple)
}

impl Pair {
    /// For now either of the two runs all iterations.
    fn new(func: &mut Function, nest: &Nest, borders: SimpleLoop) -> Pair {
        let carried = borders.carried(func);
        let params = Vec::from_iter(carried.iter().map(|&value| func.new_inst(Op::Param, &[], func[value].stamp)));
        borders.replace_behind(func, nest, carried.iter().copied().zip(params.clone()).collect());
        let join = func.split_block(borders.exit, 0);
        func[join].params = params;
        func[borders.exit].end = Terminator::Jump(join, carried.clone());

        let [to_copy, to_borders, latch, exit] = func.new_blocks();
        let first = func[borders.preheader].end.args().to_vec();
        let copy = borders.append_copy(func, to_copy, first.clone());
        let Terminator::Branch(test, targets) = func[borders.counted.test].end else { unreachable!("it is counted") };
        let targets = targets.map(|target| if target == borders.latch { latch } else { exit });
        func[copy.test].end = Terminator::Branch(copy.values(&[test])[0], targets);
        func[latch].end = Terminator::Jump(copy.header, copy.values(&carried));
        func[exit].end = Terminator::Jump(join, copy.values(&carried));

        func[to_borders].end = Terminator::Jump(borders.header, first);
        let either = func.boolean(true);
        func[borders.preheader].end = Terminator::Branch(either, [to_copy, to_borders]);
        Pair { borders, copy, entries: [to_copy, to_borders], exit, join }
    }

    /// Takes the tests out of the copy, and gives the iterations in which it may then run.
    fn drop_tests(&self, func: &mut Function) -> Stretch {
        let mut stretch = Stretch::all_of(&Trips::of(func, &self.borders.counted));
        for _ in 0..MAX_ROUNDS {
            let nest = Nest::new(func);
            let id = nest.loops.headed_by(self.copy.header).expect("no test of a loop is dropped");
            let found = edges::all(func, &nest, id);
            if found.is_empty() {
                break;
            }
            // What lies behind the other way of a test asks nothing of the interior.
            let mut reached = FxHashSet::from_iter([self.copy.header]);
            let mut found = found.into_iter().peekable();
            for &block in &nest[id].blocks {
                while let Some(test) = found.next_if(|test| test.block == block) {
                    if reached.contains(&block) {
                        stretch = stretch.and(&test.stretch);
                        test.drop(func, self.borders.preheader);
                    }
                }
                if reached.contains(&block) {
                    reached.extend(func[block].end.successors());
                }
            }
            params::remove_trivial(func);
        }
        stretch
    }

    /// Puts the loop round the two. The interior starts and ends with whole vectors, so that there are no more than before.
    fn take_turns(self, func: &mut Function, stretch: &Stretch, vector: u32) {
        let Pair { borders, copy, entries: [to_copy, to_borders], exit, join } = self;
        let SimpleLoop { counted, preheader, .. } = borders;
        let whole = |count: Expr| count.quotient(&Expr::long(vector.into())).times(&Expr::long(vector.into()));
        let [first, end] = [whole(stretch.first.plus_constant(i64::from(vector) - 1)), whole(stretch.end.clone())];
        let is_there = stretch.holds.and(&first.is_less(&end)).build(func, preheader);
        let start = Expr::value(func, counted.start);
        let [first, end] = [first, end].map(|count| start.plus(&count.convert(Kind::I32)).build(func, preheader));

        let [header, latch] = func.new_blocks();
        let arguments = func[to_borders].end.args().to_vec();
        let params = func[borders.header].params.clone();
        let position = params.iter().position(|&param| param == counted.counter).expect("it is a parameter");
        let params = Vec::from_iter(params.into_iter().map(|param| func.add_param(header, func[param].stamp)));
        func[preheader].end = Terminator::Jump(header, arguments);
        func[header].entry_state = func[borders.header].entry_state.take();
        func[header].trips = Some(1);
        func[borders.header].trips = Some(vector);
        func[to_copy].end = Terminator::Jump(copy.header, params.clone());
        func[to_borders].end = Terminator::Jump(borders.header, params.clone());

        let mut cursor = Cursor::at(func, header);
        let [has_come, is_ahead] = [Condition::Eq, Condition::Lt].map(|condition| {
            let holds = cursor.compare(condition, params[position], first);
            cursor.binary(BinaryOp::And, is_there, holds)
        });
        let goes_on = if counted.inclusive { Condition::Le } else { Condition::Lt };
        let has_last_border = cursor.compare(goes_on, end, counted.limit);
        let limits = [first, end].map(|end| cursor.with(BinaryOp::Sub, end, counted.inclusive.into()));
        let limit = func.build(header, Op::Select, &[is_ahead, limits[0], counted.limit]);
        func[header].end = Terminator::Branch(has_come, [to_copy, to_borders]);
        let next = borders.carried(func)[position];
        end_at(func, counted.test, goes_on, [next, limit]);
        end_at(func, copy.test, goes_on, [copy.values(&[next])[0], limits[1]]);

        // A counter in lanes has no value behind its loop.
        for (exit, counter, has_more) in [(borders.exit, first, is_ahead), (exit, end, has_last_border)] {
            let mut passed = func[exit].end.args().to_vec();
            passed[position] = counter;
            passed.push(has_more);
            func[exit].end = Terminator::Jump(join, passed);
        }
        let behind = func.split_block(join, 0);
        let nexts = func[join].params.clone();
        func[nexts[position]].stamp = Stamp::any(Kind::I32);
        let has_more = func.add_param(join, Stamp::any(Kind::Bool));
        func[join].end = Terminator::Branch(has_more, [latch, behind]);
        func[latch].end = Terminator::Jump(header, nexts);
    }
}

/// Gives a loop's test another limit.
fn end_at(func: &mut Function, test: Block, goes_on: Condition, [next, limit]: [Value; 2]) {
    let Terminator::Branch(old, [one, other]) = func[test].end else { unreachable!("it is counted") };
    let targets = if func[old].args[0] == next { [one, other] } else { [other, one] };
    Cursor::at(func, test).branch(goes_on, next, limit, targets);
}
