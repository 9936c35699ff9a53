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
//!
//! Each element still runs once, with its own instructions in their order. Only the order among elements changes, which
//! a parallel stream leaves open unless it emits in order.

use crate::cursor::Cursor;
use cranelift_entity::SecondaryMap;
use sunda_analysis::{Motions, Nest};
use sunda_ir::{BinaryOp, Block, Condition, Function, Kind, Loop, Op, Output, Stamp, Terminator, Value};

/// The most values that a lane keeps while it pauses.
const MAX_KEPT: usize = 16;

/// The loop that lanes leave at different times, if the kernel can be refilled.
pub(crate) fn uneven_loop(func: &Function, nest: &Nest) -> Option<Loop> {
    let forbids = |inst: Value| matches!(func[inst].op, Op::Guard(_) | Op::FirstAt | Op::Atomic(_) | Op::Allocate);
    if matches!(func.output, Output::Ordered(_)) || func.insts_in(&nest[nest.elements].blocks).any(forbids) {
        return None;
    }
    let motions = Motions::along(func, nest, nest.elements);
    let is_uneven = |id: Loop| {
        nest[id].blocks.iter().any(|&block| match func[block].end {
            Terminator::Branch(condition, targets) => {
                !motions.is_still(condition) && targets.iter().any(|&target| !nest.loops.contains(id, target))
            }
            _ => false,
        })
    };
    let id = nest.inner_loops().find(|&id| nest[id].parent == Some(nest.elements) && is_uneven(id))?;
    let kept = func[nest[id].header].params.len() + Crossing::find(func, nest, id).values.len();
    (kept <= MAX_KEPT).then_some(id)
}

/// The values that an element computes in front of the loop, and uses from there on.
struct Crossing {
    /// Sorted.
    values: Vec<Value>,
    /// The element's blocks from the loop's header on, in order.
    blocks: Vec<Block>,
}

impl Crossing {
    fn find(func: &Function, nest: &Nest, id: Loop) -> Crossing {
        let elements = &nest[nest.elements];
        let mut blocks = vec![nest[id].header];
        for &block in elements.blocks.iter().filter(|&&block| block != elements.header && block != nest[id].header) {
            if nest.cfg.forward_preds(block).any(|pred| blocks.contains(&pred)) {
                blocks.push(block);
            }
        }
        let uses = blocks.iter().filter(|&&block| block != elements.latch).flat_map(|&block| {
            func[block].insts.iter().flat_map(|&inst| &func[inst].args).chain(func[block].end.args())
        });
        let is_in_front = |home: Block| nest.loops.contains(nest.elements, home) && !blocks.contains(&home);
        let element = func[elements.header].params[0];
        let crosses = |&value: &Value| nest.homes[value].is_some_and(is_in_front) && value != element;
        let mut values: Vec<Value> = uses.copied().filter(crosses).collect();
        values.sort_unstable();
        values.dedup();
        Crossing { values, blocks }
    }

    /// Makes the blocks use `kept` in place of the values, on the paths that come through the loop.
    fn reroute(&self, func: &mut Function, nest: &Nest, kept: &[Value]) {
        let mut at_end = SecondaryMap::<Block, Option<Vec<Value>>>::new();
        for &block in &self.blocks {
            let preds: Vec<Block> = nest.cfg.forward_preds(block).collect();
            let current = match &at_end[preds[0]] {
                _ if block == self.blocks[0] => kept.to_vec(),
                Some(only) if preds.iter().all(|&pred| at_end[pred].as_ref() == Some(only)) => only.clone(),
                _ => {
                    for &pred in &preds {
                        let passed = at_end[pred].clone().unwrap_or_else(|| self.originals_at(func, nest, pred));
                        if let Terminator::Jump(_, args) = &mut func[pred].end {
                            args.extend(passed);
                        }
                    }
                    params_for(func, block, &self.values)
                }
            };
            let replace = |arg: &mut Value| *arg = self.values.binary_search(arg).map_or(*arg, |index| current[index]);
            func[block].end.args_mut().iter_mut().for_each(replace);
            for inst in func[block].insts.clone() {
                func[inst].args.iter_mut().for_each(replace);
            }
            at_end[block] = Some(current);
        }
    }

    /// The values on a path that goes by the loop, with zeros for those that it does not compute.
    fn originals_at(&self, func: &mut Function, nest: &Nest, block: Block) -> Vec<Value> {
        let is_defined = |value: Value| nest.homes[value].is_some_and(|home| nest.cfg.dominates(home, block));
        self.values.iter().map(|&value| if is_defined(value) { value } else { zero_for(func, value) }).collect()
    }
}

fn zero_for(func: &mut Function, value: Value) -> Value {
    func.constant(func.kind(value), 0)
}

fn params_for(func: &mut Function, block: Block, values: &[Value]) -> Vec<Value> {
    values.iter().map(|&value| func.add_param(block, Stamp::any(func.kind(value)))).collect()
}

fn next_element(mut cursor: Cursor, element: Value, lanes: i64) -> Value {
    let last_of_group = cursor.with(BinaryOp::Or, element, lanes - 1);
    let beside = cursor.with(BinaryOp::Add, element, 1);
    let next_group = cursor.with(BinaryOp::Add, last_of_group, 1);
    let place = cursor.with(BinaryOp::And, beside, lanes - 1);
    cursor.binary(BinaryOp::Add, next_group, place)
}

/// Says whether it could. The element loop then has one vector, which does all the elements.
pub(crate) fn refill(func: &mut Function, lanes: u32) -> bool {
    debug_assert!(lanes.is_power_of_two());
    let nest = Nest::new(func);
    let Some(id) = uneven_loop(func, &nest) else { return false };
    let counted = nest.counted(func, nest.elements).expect("the element loop is counted");
    let end = func.element_end().expect("an element has an end");
    let inner = &nest[id];
    let outer = &nest[nest.elements];
    let crossing = Crossing::find(func, &nest, id);
    let [start, turn, resume, join, again, pause, next, merge, last, done] = func.new_blocks();

    // What a lane keeps: the parameters of the loop, and the values that cross it.
    let first = [func[inner.preheader].end.args(), &crossing.values].concat();
    let joined = params_for(func, join, &first);
    let (state, kept) = joined.split_at(func[inner.header].params.len());
    crossing.reroute(func, &nest, kept);
    let carried = func[inner.latch].end.args().to_vec();
    let zeros: Vec<Value> = first.iter().map(|&value| zero_for(func, value)).collect();

    // The old header runs for lanes that start an element.
    let element = counted.counter;
    let [no, yes] = [false, true].map(|value| func.boolean(value));
    let lane = func.add_param(start, func[element].stamp);
    func[turn].params = std::mem::take(&mut func[outer.header].params);
    let is_paused = func.add_param(turn, Stamp::any(Kind::Bool));
    let held = params_for(func, turn, &first);
    func[outer.preheader].end = Terminator::Jump(start, vec![counted.start]);
    func[start].end = Terminator::Jump(turn, [&[lane, no], &zeros[..]].concat());
    func[turn].end = Terminator::Branch(is_paused, [resume, outer.header]);
    func[resume].end = Terminator::Jump(join, held);
    func[inner.preheader].end = Terminator::Jump(join, first);
    func[join].end = Terminator::Jump(inner.header, state.to_vec());

    // The loop pauses when no more than three quarters of the lanes that entered it are left.
    let entered = func.build(join, Op::LanesOn, &[]);
    let tripled = Cursor::at(func, join).with(BinaryOp::Mul, entered, 3);
    let few = Cursor::at(func, join).with(BinaryOp::Shr, tripled, 2);
    let staying = func.build(inner.latch, Op::LanesOn, &[]);
    Cursor::at(func, inner.latch).branch(Condition::Lt, few, staying, [again, pause]);
    func[again].end = Terminator::Jump(inner.header, carried.clone());
    func[pause].end = Terminator::Jump(merge, [&[element, yes], &carried[..], kept].concat());

    // A lane that ends an element takes its next one.
    let exit = *func[end].end.successors().iter().find(|&&target| target != outer.latch).expect("the end has an exit");
    let following = next_element(Cursor::at(func, end), element, lanes.into());
    Cursor::at(func, end).branch(Condition::Below, following, counted.limit, [next, done]);
    func[next].end = Terminator::Jump(merge, [&[following, no], &zeros[..]].concat());
    func[merge].end = Terminator::Jump(turn, params_for(func, merge, &func[turn].params.clone()));

    // The element loop now counts lanes.
    let width = Cursor::at(func, outer.preheader).with(BinaryOp::Min, counted.limit, lanes.into());
    let next_lane = Cursor::at(func, last).with(BinaryOp::Add, lane, 1);
    func[done].end = Terminator::Jump(last, Vec::new());
    Cursor::at(func, last).branch(Condition::Lt, next_lane, width, [outer.latch, exit]);
    func[outer.latch].end = Terminator::Jump(start, vec![next_lane]);
    true
}
