//! Writes loops out.
//!
//! - A short loop with constant bounds goes altogether. What its iterations load can then move out of the loop around.
//! - A loop in which each lane walks along its own row takes several steps at a time, so that the vectorizer can load a
//!   piece of each row and transpose. The loop itself stays, for the steps that are left over.

use crate::analysis::Analysis;
use crate::axis::is_gather;
use crate::bounds::{At, Bounds};
use crate::copies::{Iteration, Plain};
use sunda_ir::{BinaryOp, Block, Condition, Function, Kind, Loop, Op, Terminator, Value};

const MAX_TRIPS: i128 = 32;
/// The most instructions that one loop may become, and that a kernel may grow by in one round.
const MAX_SIZE: usize = 800;
const MAX_GROWTH: usize = 2400;
/// A loop that walks along rows takes so many steps at a time, if it has at most so many instructions.
const STEPS: i64 = 8;
const MAX_WALK_SIZE: usize = 48;

/// Takes the Java stage, and only innermost loops, so a nest takes several rounds. Says whether there were any.
pub(crate) fn short_loops(func: &mut Function) -> bool {
    let (analysis, mut growth) = (Analysis::new(func), 0);
    for id in analysis.loops.iter().filter(|&id| id != analysis.elements && !analysis.loops.has_inner_loops(id)) {
        let Some(plain) = Plain::find(func, &analysis, id) else { continue };
        let Some(trips) = trips(func, &plain) else { continue };
        let size = trips * plain.size(func);
        if size <= MAX_SIZE && growth + size <= MAX_GROWTH {
            growth += size;
            write_out(func, &plain, trips);
        }
    }
    growth > 0
}

fn trips(func: &Function, Plain { counted, .. }: &Plain) -> Option<usize> {
    func.as_int(counted.start).and(func.as_int(counted.limit))?;
    let (lo, hi) = counted.range(func)?;
    let trips = (hi - lo) / i128::from(counted.step.abs()) + 1;
    (trips <= MAX_TRIPS).then_some(trips as usize)
}

/// The loop's own blocks are the last iteration, so what follows needs no change.
fn write_out(func: &mut Function, plain: &Plain, trips: usize) {
    let (mut last, mut args) = (plain.preheader, func[plain.preheader].end.args().to_vec());
    for _ in 1..trips {
        let copy = append_copy(func, plain, last, args);
        (last, args) = (copy.test, copy.values(&plain.carried(func)));
    }
    func[last].end = Terminator::Jump(plain.header, args);
    func[plain.counted.test].end = Terminator::Jump(plain.exit, Vec::new());
    func[plain.header].entry_state = None;
}

fn append_copy(func: &mut Function, plain: &Plain, after: Block, args: Vec<Value>) -> Iteration {
    let copy = plain.copy(func);
    func[after].end = Terminator::Jump(copy.header, args);
    copy
}

/// Takes the lowered stage. The lanes run across elements, or else along the loops that are marked.
pub(crate) fn walks_along_rows(func: &mut Function, across_elements: bool) {
    let analysis = Analysis::new(func);
    let loops = &analysis.loops;
    let has_lanes = |&id: &Loop| analysis.has_lanes(func, id, across_elements);
    let lanes_around = |id: Loop| loops.around(loops[id].preheader).find(has_lanes);
    let innermost = loops.iter().filter(|&id| !loops.has_inner_loops(id));
    let candidates: Vec<(Loop, Loop)> = innermost.filter_map(|id| Some((id, lanes_around(id)?))).collect();
    let walks = candidates.into_iter().filter(|&(id, lanes)| is_walk(func, &analysis, id, lanes).is_some());
    for header in walks.map(|(id, _)| loops[id].header).collect::<Vec<_>>() {
        let analysis = Analysis::new(func);
        if let Some(plain) = analysis.loops.headed_by(header).and_then(|id| Plain::find(func, &analysis, id)) {
            take_steps(func, &analysis, &plain);
        }
    }
}

/// A guard between two loads would keep them apart.
fn is_walk(func: &mut Function, analysis: &Analysis, id: Loop, lanes: Loop) -> Option<()> {
    let (plain, Analysis { cfg, loops, homes, .. }) = (Plain::find(func, analysis, id)?, analysis);
    let insts: Vec<Value> = func.insts_in(&plain.blocks).collect();
    let is_straight = plain.blocks.len() == 1 && insts.iter().all(|&inst| func[inst].op.guard().is_none());
    (is_straight && plain.counted.step == 1 && plain.size(func) <= MAX_WALK_SIZE).then_some(())?;
    let (is_gather, bounds) = (is_gather(func, analysis, lanes), Bounds::new(func, cfg, loops, homes, id)?);
    let walks = |load: Value| {
        let (Op::Read(access), &[row, index]) = (func[load].op, &func[load].args[..]) else { return false };
        let is_number = access.stamp.size_in_bytes() >= 4 && func.kind(load) != Kind::Ref && access.arena().is_none();
        let (one, is_own) = (func.int(Kind::I32, 1), is_gather(func, load) && loops.is_invariant(id, homes, row));
        is_number && is_own && bounds.linear(index, &mut At(func, plain.preheader)).is_some_and(|line| line[0] == one)
    };
    insts.into_iter().any(walks).then_some(())
}

/// ```text
/// if (has_room) do { steps; if (!more) goto join } while (has_room)
/// do { step } while (more)
/// join:
/// ```
fn take_steps(func: &mut Function, analysis: &Analysis, plain: &Plain) {
    let ((join, results), counted) = (plain.share_exit(func, analysis), plain.counted);
    let (starts, params) = (func[plain.preheader].end.args().to_vec(), func[plain.header].params.clone());
    let position = params.iter().position(|&param| param == counted.counter).expect("the counter is a parameter");
    let [enter, skip, again, after, done, more, rest] = [(); 7].map(|()| func.new_block());

    // The steps start only from counters below this bound, which does not wrap around.
    let mut before = At(func, plain.preheader);
    let limit = before.with(BinaryOp::Max, counted.limit, i64::from(i32::MIN) + STEPS);
    let bound = before.with(BinaryOp::Sub, limit, STEPS - 1);
    let has_room = before.compare(Condition::Lt, counted.start, bound);
    func[plain.preheader].end = Terminator::Branch(has_room, [enter, skip]);

    let first = append_copy(func, plain, enter, starts.clone());
    let (header, mut last) = (first.header, first);
    for _ in 1..STEPS {
        let args = last.values(&plain.carried(func));
        last = append_copy(func, plain, last.test, args);
    }
    let carried = last.values(&plain.carried(func));
    let has_room = At(func, last.test).compare(Condition::Lt, carried[position], bound);
    func[last.test].end = Terminator::Branch(has_room, [again, after]);
    func[again].end = Terminator::Jump(header, carried.clone());
    let within = if counted.inclusive { Condition::Le } else { Condition::Lt };
    let has_more = At(func, after).compare(within, carried[position], counted.limit);
    func[after].end = Terminator::Branch(has_more, [more, done]);
    func[done].end = Terminator::Jump(join, last.values(&results));

    let left: Vec<Value> = params.iter().map(|&param| func.add_param(rest, func[param].stamp)).collect();
    func[skip].end = Terminator::Jump(rest, starts);
    func[more].end = Terminator::Jump(rest, carried);
    func[rest].end = Terminator::Jump(plain.header, left);
    func[plain.header].entry_state = None;
}
