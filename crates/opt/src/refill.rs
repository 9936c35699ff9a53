//! Refills the lanes that a loop of uneven length has finished with. Takes the lowered stage, with a lane for each
//! element and no guard among them.
//!
//! Each lane takes one element of every group of as many as there are lanes, at its own pace. Its place in the group
//! moves on by one each time, since costs often follow a pattern. Once a quarter of the lanes have left the loop, the
//! others *pause* until those have ended their elements and reached the loop with their next ones.
//!
//! ```text
//! for (element = lane; element < count; ) {
//!     if (!paused) before;
//!     do { step } while (more && !(paused = few lanes are on));
//!     if (!paused) { after; element = next }
//! }
//! ```

use crate::analysis::Analysis;
use crate::axis::is_same_in_lanes;
use crate::bounds::At;
use cranelift_entity::SecondaryMap;
use sunda_ir::{BinaryOp, Block, Condition, Function, Kind, Loop, Op, Output, Stamp, Terminator, Value};

/// The most values that a lane keeps while it pauses.
const MAX_KEPT: usize = 16;

/// The loop that lanes leave at different times, if the kernel can be refilled.
pub(crate) fn uneven_loop(func: &Function, analysis: &Analysis) -> Option<Loop> {
    let (Analysis { loops, elements, .. }, is_same) = (analysis, is_same_in_lanes(func, analysis, analysis.elements));
    let is_free = |inst: Value| !matches!(func[inst].op, Op::Guard(_) | Op::FirstAt | Op::Atomic(_) | Op::Allocate);
    let is_uneven = |&id: &Loop| {
        let parts_lanes = |&block: &Block| match func[block].end {
            Terminator::Branch(condition, targets) => {
                !is_same(condition) && targets.iter().any(|&target| !loops.contains(id, target))
            }
            _ => false,
        };
        loops[id].parent == Some(*elements) && loops[id].blocks.iter().any(parts_lanes)
    };
    let is_open = !matches!(func.output, Output::Ordered(_)) && func.insts_in(&loops[*elements].blocks).all(is_free);
    let id = loops.iter().find(is_uneven).filter(|_| is_open)?;
    (func[loops[id].header].params.len() + Crossing::find(func, analysis, id).values.len() <= MAX_KEPT).then_some(id)
}

/// The values that an element computes in front of the loop, and uses from there on.
struct Crossing {
    values: Vec<Value>,
    /// The element's blocks from the loop's header on, in order.
    blocks: Vec<Block>,
}

impl Crossing {
    fn find(func: &Function, Analysis { cfg, loops, homes, elements }: &Analysis, id: Loop) -> Crossing {
        let (mut blocks, start) = (vec![loops[id].header], loops[*elements].header);
        for &block in loops[*elements].blocks.iter().filter(|&&block| block != start && block != loops[id].header) {
            if cfg.forward_preds(block).any(|pred| blocks.contains(&pred)) {
                blocks.push(block);
            }
        }
        let uses = blocks.iter().filter(|&&block| block != loops[*elements].latch).flat_map(|&block| {
            func[block].insts.iter().flat_map(|&inst| &func[inst].args).chain(func[block].end.args())
        });
        let is_earlier = |&value: &Value| {
            let is_own = |home: Block| loops.contains(*elements, home) && !blocks.contains(&home);
            homes[value].is_some_and(is_own) && value != func[start].params[0]
        };
        let mut values: Vec<Value> = uses.copied().filter(is_earlier).collect();
        values.sort_unstable();
        values.dedup();
        Crossing { values, blocks }
    }

    /// Makes the blocks use `kept` in place of the values, on the paths that come through the loop.
    fn reroute(&self, func: &mut Function, Analysis { cfg, homes, .. }: &Analysis, kept: &[Value]) {
        let mut current = SecondaryMap::<Block, Option<Vec<Value>>>::new();
        for &block in &self.blocks {
            let preds: Vec<Block> = cfg.forward_preds(block).collect();
            let now = match &current[preds[0]] {
                _ if block == self.blocks[0] => kept.to_vec(),
                Some(only) if preds.iter().all(|&pred| current[pred].as_ref() == Some(only)) => only.clone(),
                _ => {
                    for &pred in &preds {
                        let is_there = |value: Value| homes[value].is_some_and(|home| cfg.dominates(home, pred));
                        let or_zero = |&value: &Value| if is_there(value) { value } else { zero_for(func, value) };
                        let more = current[pred].clone().unwrap_or_else(|| self.values.iter().map(or_zero).collect());
                        if let Terminator::Jump(_, args) = &mut func[pred].end {
                            args.extend(more);
                        }
                    }
                    params_for(func, block, &self.values)
                }
            };
            let replace = |arg: &mut Value| *arg = self.values.binary_search(arg).map_or(*arg, |index| now[index]);
            func[block].end.args_mut().iter_mut().for_each(replace);
            func[block].insts.clone().into_iter().for_each(|inst| func[inst].args.iter_mut().for_each(replace));
            current[block] = Some(now);
        }
    }
}

fn zero_for(func: &mut Function, value: Value) -> Value {
    func.constant(func.kind(value), 0)
}

fn params_for(func: &mut Function, block: Block, values: &[Value]) -> Vec<Value> {
    values.iter().map(|&value| func.add_param(block, Stamp::any(func.kind(value)))).collect()
}

fn next_element(at: &mut At, element: Value, lanes: i64) -> Value {
    let (last, beside) = (at.with(BinaryOp::Or, element, lanes - 1), at.with(BinaryOp::Add, element, 1));
    let (group, place) = (at.with(BinaryOp::Add, last, 1), at.with(BinaryOp::And, beside, lanes - 1));
    at.binary(BinaryOp::Add, group, place)
}

/// The element loop then has one vector, which does all the elements.
pub(crate) fn refill(func: &mut Function, lanes: u32) -> Option<()> {
    let analysis = Analysis::new(func);
    let (id, counted, end) =
        (uneven_loop(func, &analysis)?, analysis.counted(func, analysis.elements)?, func.element_end()?);
    let (inner, outer, crossing) =
        (&analysis.loops[id], &analysis.loops[analysis.elements], Crossing::find(func, &analysis, id));
    let [start, turn, resume, join, again, pause, next, merge, last] = [(); 9].map(|()| func.new_block());

    // What a lane keeps: the parameters of the loop, and the values that cross it.
    let first = [func[inner.preheader].end.args(), &crossing.values].concat();
    let joined = params_for(func, join, &first);
    let (state, kept) = joined.split_at(func[inner.header].params.len());
    crossing.reroute(func, &analysis, kept);
    let (carried, zeros) =
        (func[inner.latch].end.args().to_vec(), Vec::from_iter(first.iter().map(|&value| zero_for(func, value))));

    // The old header runs for lanes that start an element.
    let (element, [no, yes]) = (counted.counter, [false, true].map(|value| func.boolean(value)));
    let lane = func.add_param(start, func[element].stamp);
    func[turn].params = std::mem::take(&mut func[outer.header].params);
    let (is_paused, held) = (func.add_param(turn, Stamp::any(Kind::Bool)), params_for(func, turn, &first));
    func[outer.preheader].end = Terminator::Jump(start, vec![counted.start]);
    func[start].end = Terminator::Jump(turn, [&[lane, no], &zeros[..]].concat());
    func[turn].end = Terminator::Branch(is_paused, [resume, outer.header]);
    func[resume].end = Terminator::Jump(join, held);
    func[inner.preheader].end = Terminator::Jump(join, first);
    func[join].end = Terminator::Jump(inner.header, state.to_vec());

    let entered = func.build(join, Op::LanesOn, &[]);
    let most = At(func, join).with(BinaryOp::Mul, entered, 3);
    let few = At(func, join).with(BinaryOp::Shr, most, 2);
    let staying = func.build(inner.latch, Op::LanesOn, &[]);
    func[inner.latch].end =
        Terminator::Branch(At(func, inner.latch).compare(Condition::Lt, few, staying), [again, pause]);
    func[again].end = Terminator::Jump(inner.header, carried.clone());
    func[pause].end = Terminator::Jump(merge, [&[element, yes], &carried[..], kept].concat());

    let exit = *func[end].end.successors().iter().find(|&&target| target != outer.latch)?;
    let following = next_element(&mut At(func, end), element, lanes.into());
    let (has_more, done) = (At(func, end).compare(Condition::Below, following, counted.limit), func.new_block());
    func[end].end = Terminator::Branch(has_more, [next, done]);
    func[next].end = Terminator::Jump(merge, [&[following, no], &zeros[..]].concat());
    func[merge].end = Terminator::Jump(turn, params_for(func, merge, &func[turn].params.clone()));

    let width = At(func, outer.preheader).with(BinaryOp::Min, counted.limit, lanes.into());
    let next_lane = At(func, last).with(BinaryOp::Add, lane, 1);
    func[done].end = Terminator::Jump(last, Vec::new());
    func[last].end = Terminator::Branch(At(func, last).compare(Condition::Lt, next_lane, width), [outer.latch, exit]);
    func[outer.latch].end = Terminator::Jump(start, vec![next_lane]);
    Some(())
}
