//! Makes induction variables of indexes that run on through a nest. Takes the Java stage.
//!
//! ```text
//! for (y) for (x = 0; x < width; x++) out[at++] = ...
//! while (from != last) { end = from + width; while (from < end) ... b[from++] }
//! ```
//!
//! What such an index gains in a round of the outer loop depends on whether the inner one is entered. Guards make sure that
//! it is. The gain is then `width` times the step, and the inner loop can count from 0 to `width`.

use crate::checks::append_guard;
use crate::cursor::Cursor;
use crate::pass::simplify;
use crate::recount::{add_counter, is_small, recount_loop};
use crate::rewind::{self, Earlier};
use crate::simple_loop::SimpleLoop;
use crate::{Options, clamp, hoist};
use rustc_hash::FxHashMap;
use sunda_analysis::{Affine, Nest, Progression};
use sunda_ir::{BinaryOp, Block, Condition, FrameState, Function, Kind, Loop, Op, Pair, State, Terminator, Value};

/// An index runs through at most so many loops.
const MAX_LOOPS: usize = 6;

/// An inner loop that leaves an index to another loop, and the test in front that passes it by if it is empty.
struct Relay {
    id: Loop,
    simple: SimpleLoop,
    tester: Block,
}

/// Says whether anything has changed.
pub(crate) fn straighten(func: &mut Function, options: &Options) -> bool {
    if options.failed_checks.contains(&Pair::NO_ACCESSES) || relays(func, &Nest::new(func)).is_empty() {
        return false;
    }
    hoist::hoist_invariants_only(func);
    let mut outer_headers = Vec::new();
    for _ in 0..MAX_LOOPS {
        simplify(func);
        let nest = Nest::new(func);
        let Some(outer) = relays(func, &nest).into_iter().find_map(|relay| relay.enter(func, &nest, options)) else {
            break;
        };
        outer_headers.push(nest[outer].header);
        simplify(func);
        expose_steps(func, nest[outer].header);
    }
    for header in outer_headers {
        let nest = Nest::new(func);
        let is_inner = |&id: &Loop| id != nest.elements && Some(id) != clamp::plain_loop(func, &nest);
        if let Some(id) = nest.loops.headed_by(header).filter(is_inner)
            && SimpleLoop::counting_up(func, &nest, id).is_none()
        {
            recount_loop(func, &nest, id, &options.failed_checks);
        }
    }
    true
}

/// Inner ones come first.
fn relays(func: &Function, nest: &Nest) -> Vec<Relay> {
    let starts_round = |index: Value| {
        let mut ways_in = nest.inner_loops().flat_map(|id| [nest[id].preheader, nest[id].latch]);
        ways_in.any(|block| func[block].end.args().contains(&index))
    };
    let relay = |id: Loop| {
        let simple = SimpleLoop::counting_up(func, nest, id)?;
        let ([tester], Terminator::Jump(join, passed)) =
            (&nest.cfg.preds[simple.preheader][..], &func[simple.exit].end)
        else {
            return None;
        };
        let moves = |&value: &Value| !nest.is_invariant(id, value) && line(func, nest, id, value).is_some();
        let leaves_index =
            passed.iter().zip(&func[*join].params).any(|(value, &param)| moves(value) && starts_round(param));
        (leaves_index && tests_range(func, *tester, &simple)).then_some(Relay { id, tester: *tester, simple })
    };
    nest.inner_loops().rev().filter_map(relay).collect()
}

fn line(func: &Function, nest: &Nest, id: Loop, value: Value) -> Option<Progression> {
    let is_plain_int = func.kind(value) == Kind::I32 && func[value].op != Op::Refine;
    nest.progression(func, id, value).filter(|line| is_plain_int && line.is_exact())
}

/// Whether the block leads into the loop just if the start lies below the limit.
fn tests_range(func: &Function, tester: Block, simple: &SimpleLoop) -> bool {
    let Terminator::Branch(test, targets) = func[tester].end else { return false };
    let [start, limit] = [simple.counted.start, simple.counted.limit];
    let enters_if_true = targets[0] == simple.preheader;
    !simple.counted.inclusive
        && match (func[test].op, &func[test].args[..]) {
            (Op::Compare(Condition::Lt), operands) => enters_if_true && operands == [start, limit],
            (Op::Compare(Condition::Le), operands) => !enters_if_true && operands == [limit, start],
            _ => false,
        }
}

impl Relay {
    /// Puts guards in place of the test, if the width stays. Gives the loop around.
    fn enter(self, func: &mut Function, nest: &Nest, options: &Options) -> Option<Loop> {
        let Relay { id, simple, tester } = self;
        let outer = nest[id].parent?;
        let [start, limit] = [simple.counted.start, simple.counted.limit];
        let width = Some(nest.affine(func, outer, limit).minus(&nest.affine(func, outer, start)));
        let width = width.filter(Affine::is_invariant)?;
        let (block, state) = place_for_guards(func, nest, outer, start, tester, options)?;
        log::debug!("{id} is taken to be entered, for the sake of an index that runs on");

        let width = width.to_int(func).build(func, block);
        let zero = func.int(Kind::I32, 0);
        let has_width = Cursor::at(func, block).compare(Condition::Lt, zero, width);
        for holds in [has_width, is_small(func, block, start), is_small(func, block, width)] {
            append_guard(func, block, holds, vec![Pair::NO_ACCESSES], Some(state));
        }
        func[tester].end = Terminator::Jump(simple.preheader, Vec::new());

        let mut last_values = FxHashMap::default();
        for result in simple.results(func, nest) {
            let Some(Progression { start, stride, .. }) = line(func, nest, id, result) else { continue };
            let [before, stride] =
                [start.minus(&stride), stride].map(|form| form.to_int(func).build(func, simple.preheader));
            let mut cursor = Cursor::at(func, simple.preheader);
            let gain = cursor.binary(BinaryOp::Mul, stride, width);
            last_values.insert(result, cursor.binary(BinaryOp::Add, before, gain));
        }
        simple.replace_behind(func, nest, last_values);
        if func.as_int(start) != Some(0) {
            add_counter(func, nest, id, [simple.counted.test, simple.exit], width);
        }
        Some(outer)
    }
}

/// In front of the outer loop if the start stays as the width does, and otherwise where the test is.
fn place_for_guards(
    func: &mut Function,
    nest: &Nest,
    outer: Loop,
    start: Value,
    tester: Block,
    options: &Options,
) -> Option<(Block, State)> {
    if let Some(state) = func[nest[outer].header].entry_state.filter(|_| nest.is_invariant(outer, start)) {
        return Some((nest[outer].preheader, state));
    }
    match rewind::state_at(func, &nest.cfg, nest[nest.elements].header, tester, func[tester].insts.len())? {
        Earlier::State(state) => Some((tester, state)),
        Earlier::Start => (!options.resumes).then(|| (tester, func.states.push(FrameState::default()))),
    }
}

/// Writes what a round adds to each of the loop's ints as one sum, where that is the same in all rounds.
fn expose_steps(func: &mut Function, header: Block) {
    let nest = Nest::new(func);
    let Some(id) = nest.loops.headed_by(header) else { return };
    for (position, param) in func[header].params.clone().into_iter().enumerate() {
        if func.kind(param) != Kind::I32 || nest.induction(func, param).is_some() {
            continue;
        }
        let next = func[nest[id].latch].end.args()[position];
        let step = nest.affine(func, id, next).minus(&nest.affine(func, id, param));
        if step.is_invariant() {
            let step = step.to_int(func).build(func, nest[id].preheader);
            let sum = Cursor::at(func, header).binary(BinaryOp::Add, param, step);
            func[nest[id].latch].end.args_mut()[position] = sum;
        }
    }
}
