//! The function's control flow, as the vectorizer walks it.
//!
//! # The order
//!
//! Lanes that part ways run their blocks one after the other, in one fixed order. That order is *compact*, as Moll and
//! Hack require:
//!
//! - Every edge but a back edge goes forward, so a block runs only once all lanes that will reach it have done so.
//! - A loop is one stretch that ends in its latch, so no block outside it runs between two of its iterations.
//! - What a block dominates within its loop is one stretch that starts with it. So lane code reaches a block only
//!   through the blocks that dominate it, and a definition still comes before its uses.
//!
//! A walk of the dominator tree has all three, if children come in reverse post-order and those outside a loop wait for
//! the loop's end.
//!
//! # Two changes to the edges
//!
//! A *lane loop* is one whose iterations the lanes take. Its test is not run: the block of the test goes to the latch,
//! which steps by a whole vector and then goes round or to the exit. And a block that ends in a guard which always
//! fails has no successor, since no lane gets past it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use sunda_ir::{Block, Cfg, Counted, Function, Homes, Loop, Loops, Value};

pub(crate) struct Graph<'a> {
    pub func: &'a Function,
    pub cfg: Cfg,
    pub loops: Loops,
    pub homes: Homes,
    pub order: Vec<Block>,
    /// The index of each block in `order`.
    pub position: SecondaryMap<Block, usize>,
    /// The element loop is one of them, also when it gives its one element to lane 0.
    pub lane_loops: FxHashMap<Loop, LaneLoop>,
    pub across_elements: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct LaneLoop {
    pub counted: Counted,
    pub exit: Block,
    /// Whether each lane takes an iteration. If not, lane 0 takes one at a time.
    pub fills_lanes: bool,
}

impl<'a> Graph<'a> {
    pub fn new(func: &'a Function, across_elements: bool) -> Graph<'a> {
        let cfg = Cfg::new(func);
        let loops = Loops::new(&cfg);
        let homes = cfg.homes(func);
        let mut lane_loops = FxHashMap::default();
        for id in loops.iter().filter(|&id| id == loops.element_loop() || func[loops[id].header].in_lanes) {
            let counted = Counted::find(func, &cfg, &loops, &homes, id).expect("a lane loop is counted");
            let targets = func[counted.test].end.successors();
            let exit = *targets.iter().find(|&&target| target != loops[id].latch).expect("its test leaves it");
            let fills_lanes = across_elements || id != loops.element_loop();
            lane_loops.insert(id, LaneLoop { counted, exit, fills_lanes });
        }
        let order = compact_order(&cfg, &loops);
        let mut position = SecondaryMap::new();
        for (index, &block) in order.iter().enumerate() {
            position[block] = index;
        }
        debug_assert!(
            order.iter().all(|&block| cfg.forward_preds(block).all(|pred| position[pred] < position[block])),
            "forward edges go forward"
        );
        Graph { func, cfg, loops, homes, order, position, lane_loops, across_elements }
    }

    /// The lane loop whose test ends the block.
    pub fn tested_in(&self, block: Block) -> Option<Loop> {
        let id = self.loops.innermost(block)?;
        (self.lane_loops.get(&id)?.counted.test == block).then_some(id)
    }

    /// Whether any lane but the first can be on.
    pub fn has_lanes(&self, block: Block) -> bool {
        self.loops.around(block).any(|id| self.lane_loops.get(&id).is_some_and(|lanes| lanes.fills_lanes))
    }

    /// The loop whose latch the block is.
    pub fn latched_by(&self, block: Block) -> Option<Loop> {
        self.loops.innermost(block).filter(|&id| self.loops[id].latch == block)
    }

    /// Whether the block ends in a guard that always fails.
    pub fn gives_up(&self, block: Block) -> bool {
        self.func[block].insts.last().is_some_and(|&last| self.func.gives_up(last))
    }

    /// Where lanes go from a block. The latch of a lane loop leads to its exit, and any other latch nowhere.
    pub fn successors(&self, block: Block) -> Vec<Block> {
        if self.gives_up(block) {
            Vec::new()
        } else if let Some(id) = self.tested_in(block) {
            vec![self.loops[id].latch]
        } else if let Some(id) = self.latched_by(block) {
            self.lane_loops.get(&id).map(|lanes| lanes.exit).into_iter().collect()
        } else {
            self.func[block].end.successors().to_vec()
        }
    }

    /// The loops that hold `from` and not `to`, from the inside out.
    pub fn left(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> {
        self.loops.around(from).take_while(move |&id| !self.loops.contains(id, to))
    }

    /// The block in which all paths from a branch meet again within the iteration, unless they give up. No other path
    /// leads there.
    pub fn reconvergence_point(&self, branch: Block) -> Option<Block> {
        let positions = |block| self.successors(block).into_iter().map(|next| self.position[next]);
        let mut frontier = BTreeSet::from_iter(positions(branch));
        while let Some(position) = frontier.pop_first() {
            let block = self.order[position];
            let leaves_loop = self.left(branch, block).next().is_some();
            if leaves_loop || self.latched_by(block) == self.loops.innermost(branch) {
                return None;
            }
            if frontier.is_empty() && self.cfg.forward_preds(block).count() > 1 {
                let is_own = self.cfg.idom(block) == Some(branch) && self.left(block, branch).next().is_none();
                return is_own.then_some(block);
            }
            frontier.extend(positions(block));
        }
        None
    }

    /// The edges that leave a loop.
    pub fn exits(&self, id: Loop) -> impl Iterator<Item = (Block, Block)> {
        let edges_of = |&from: &Block| self.successors(from).into_iter().map(move |to| (from, to));
        self.loops[id].blocks.iter().flat_map(edges_of).filter(move |&(_, to)| !self.loops.contains(id, to))
    }

    /// What a block reads: operands, frame states and what its terminator takes.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.func[block];
        data.insts.iter().flat_map(|&inst| self.func.uses(inst)).chain(data.end.args().iter().copied())
    }
}

fn compact_order(cfg: &Cfg, loops: &Loops) -> Vec<Block> {
    let mut children = SecondaryMap::<Block, Vec<Block>>::new();
    let mut after_loop = SecondaryMap::<Block, Vec<Block>>::new();
    for &block in &cfg.order {
        let Some(parent) = cfg.idom(block) else { continue };
        match loops.around(parent).take_while(|&id| !loops.contains(id, block)).last() {
            Some(id) => after_loop[loops[id].header].push(block),
            None => children[parent].push(block),
        }
    }
    let mut order = Vec::new();
    let mut stack = vec![cfg.order[0]];
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.extend(children[block].iter().chain(&after_loop[block]).rev());
    }
    order
}
