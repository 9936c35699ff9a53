//! Makes a loop in which each lane walks along its own row take several steps at a time. The vectorizer can then load a
//! piece of each row and transpose, in place of a gather for each step. Takes the lowered stage.
//!
//! ```text
//! if (has_room) do { steps; if (!more) goto join } while (has_room)
//! do { step } while (more)
//! join:
//! ```

use crate::Axis;
use crate::cursor::Cursor;
use crate::simple_loop::SimpleLoop;
use sunda_analysis::{MemoryAccess, Motions, Nest};
use sunda_ir::{BinaryOp, Block, Condition, Function, Kind, Loop, Op, Terminator, Value};

/// The most instructions of one step.
const MAX_SIZE: usize = 96;

/// Four floats are a whole piece already.
fn steps_for(size: usize) -> i64 {
    if size <= MAX_SIZE / 2 { 8 } else { 4 }
}

pub(crate) fn widen_walks(func: &mut Function, axis: Axis) {
    let nest = Nest::new(func);
    let walks = nest.innermost_loops().filter(|&id| is_walk(func, &nest, id, axis));
    let headers: Vec<Block> = walks.map(|id| nest[id].header).collect();
    for header in headers {
        let nest = Nest::new(func);
        if let Some(simple) = nest.loops.headed_by(header).and_then(|id| SimpleLoop::find(func, &nest, id)) {
            let steps = steps_for(simple.size(func));
            log::debug!("the loop at {header} takes {steps} steps at a time");
            take_steps(func, &nest, &simple, steps);
        }
    }
}

pub(crate) fn is_walk(func: &Function, nest: &Nest, id: Loop, axis: Axis) -> bool {
    let lanes = nest.loops.around(nest[id].preheader).find(|&outer| axis.runs_along(func, nest, outer));
    let (Some(lanes), Some(simple)) = (lanes, SimpleLoop::counting_up(func, nest, id)) else { return false };
    let insts = || func.insts_in(&simple.blocks);
    // A guard between two loads would keep them apart.
    let is_straight = simple.blocks.len() == 1 && insts().all(|inst| func[inst].op.guard().is_none());
    if !is_straight || simple.size(func) > MAX_SIZE {
        return false;
    }
    let motions = Motions::along(func, nest, lanes);
    insts().any(|inst| motions.is_gather(func, inst) && walks_along_row(func, nest, id, inst))
}

/// Whether it loads the next whole number of one array in each iteration.
pub(crate) fn walks_along_row(func: &Function, nest: &Nest, id: Loop, inst: Value) -> bool {
    let Op::Read(access) = func[inst].op else { return false };
    let Some(MemoryAccess { base, index: Some(index), width, .. }) = MemoryAccess::of(func, inst) else { return false };
    let is_number = access.stamp.size_in_bytes() >= 4 && func.kind(inst) != Kind::Ref && access.arena().is_none();
    let stride = nest.progression(func, id, index).and_then(|index| index.stride.as_constant());
    is_number && nest.is_invariant(id, base) && stride == Some(width.into())
}

fn take_steps(func: &mut Function, nest: &Nest, simple: &SimpleLoop, steps: i64) {
    let counted = simple.counted;
    let (join, results) = simple.share_exit(func, nest);
    let starts = func[simple.preheader].end.args().to_vec();
    let params = func[simple.header].params.clone();
    let position = params.iter().position(|&param| param == counted.counter).expect("the counter is a parameter");
    let [enter, skip, again, after, done, more, rest] = func.new_blocks();

    // The steps start only from counters below this bound, which is the least int if the limit leaves no room.
    let mut before = Cursor::at(func, simple.preheader);
    let limit = before.with(BinaryOp::Max, counted.limit, i64::from(i32::MIN) + steps - 1);
    let bound = before.with(BinaryOp::Sub, limit, steps - 1);
    before.branch(Condition::Lt, counted.start, bound, [enter, skip]);

    let mut last = simple.append_copy(func, enter, starts.clone());
    let header = last.header;
    for _ in 1..steps {
        let args = last.values(&simple.carried(func));
        last = simple.append_copy(func, last.test, args);
    }
    let carried = last.values(&simple.carried(func));
    Cursor::at(func, last.test).branch(Condition::Lt, carried[position], bound, [again, after]);
    func[again].end = Terminator::Jump(header, carried.clone());
    let within = if counted.inclusive { Condition::Le } else { Condition::Lt };
    Cursor::at(func, after).branch(within, carried[position], counted.limit, [more, done]);
    func[done].end = Terminator::Jump(join, last.values(&results));

    // The loop itself stays, for the steps that are left over.
    let left: Vec<Value> = params.iter().map(|&param| func.add_param(rest, func[param].stamp)).collect();
    func[skip].end = Terminator::Jump(rest, starts);
    func[more].end = Terminator::Jump(rest, carried);
    func[rest].end = Terminator::Jump(simple.header, left);
    func[simple.header].entry_state = None;
}
