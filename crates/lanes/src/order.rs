//! The function as the vectorizer walks it.
//!
//! Blocks come in an order in which every forward edge goes forward, a loop is one stretch that ends in its latch,
//! and so is what a block dominates within its loop. A *lane loop* is one whose iterations the lanes take. Its test is
//! not run: the block of the test goes to the latch, which steps by a whole vector and decides.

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
    pub position: SecondaryMap<Block, usize>,
    /// The element loop is one of them, also when it gives its one element to lane 0.
    pub lane_loops: FxHashMap<Loop, LaneLoop>,
    pub across_elements: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct LaneLoop {
    pub counted: Counted,
    pub exit: Block,
    pub fills_lanes: bool,
}

impl<'a> Graph<'a> {
    pub fn new(func: &'a Function, across_elements: bool) -> Graph<'a> {
        let cfg = Cfg::new(func);
        let (loops, homes) = (Loops::new(&cfg), cfg.homes(func));
        let lane_loop = |id: Loop| {
            let counted = Counted::find(func, &cfg, &loops, &homes, id).expect("a lane loop is counted");
            let exit = func[counted.test].end.successors().iter().find(|&&target| target != loops[id].latch);
            let fills_lanes = across_elements || id != loops.element_loop();
            (id, LaneLoop { counted, exit: *exit.expect("its test leaves it"), fills_lanes })
        };
        let takes_lanes = |&id: &Loop| id == loops.element_loop() || func[loops[id].header].in_lanes;
        let lane_loops = loops.iter().filter(takes_lanes).map(lane_loop).collect();
        let order = compact_order(&cfg, &loops);
        let mut position = SecondaryMap::new();
        order.iter().enumerate().for_each(|(index, &block)| position[block] = index);
        Graph { func, cfg, loops, homes, order, position, lane_loops, across_elements }
    }

    /// The lane loop whose test ends the block.
    pub fn tested_in(&self, block: Block) -> Option<Loop> {
        self.loops
            .innermost(block)
            .filter(|id| self.lane_loops.get(id).is_some_and(|lanes| lanes.counted.test == block))
    }

    /// Whether any lane but the first can be on.
    pub fn has_lanes(&self, block: Block) -> bool {
        self.loops.around(block).any(|id| self.lane_loops.get(&id).is_some_and(|lanes| lanes.fills_lanes))
    }

    pub fn latched_by(&self, block: Block) -> Option<Loop> {
        self.loops.innermost(block).filter(|&id| self.loops[id].latch == block)
    }

    pub fn gives_up(&self, block: Block) -> bool {
        self.func[block].insts.last().is_some_and(|&last| self.func.gives_up(last))
    }

    /// Where lanes go from a block, without going round a loop.
    pub fn successors(&self, block: Block) -> Vec<Block> {
        match (self.tested_in(block), self.latched_by(block)) {
            _ if self.gives_up(block) => Vec::new(),
            (Some(id), _) => vec![self.loops[id].latch],
            (_, Some(id)) => self.lane_loops.get(&id).map(|lanes| lanes.exit).into_iter().collect(),
            _ => self.func[block].end.successors().to_vec(),
        }
    }

    /// The loops that hold `from` and not `to`, from the inside out.
    pub fn left(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> {
        self.loops.around(from).take_while(move |&id| !self.loops.contains(id, to))
    }

    /// The block in which all paths from a branch meet again within the iteration, unless they give up.
    pub fn meeting_of(&self, branch: Block) -> Option<Block> {
        let mut front = BTreeSet::from_iter(self.successors(branch).into_iter().map(|block| self.position[block]));
        while let Some(block) = front.pop_first().map(|position| self.order[position]) {
            if self.left(branch, block).next().is_some() || self.latched_by(block) == self.loops.innermost(branch) {
                return None;
            } else if front.is_empty() && self.cfg.forward_preds(block).count() > 1 {
                let is_own = self.cfg.idom(block) == Some(branch) && self.left(block, branch).next().is_none();
                return is_own.then_some(block);
            }
            front.extend(self.successors(block).into_iter().map(|next| self.position[next]));
        }
        None
    }

    /// The edges that leave a loop.
    pub fn exits(&self, id: Loop) -> impl Iterator<Item = (Block, Block)> {
        let edges =
            self.loops[id].blocks.iter().flat_map(|&from| self.successors(from).into_iter().map(move |to| (from, to)));
        edges.filter(move |&(_, to)| !self.loops.contains(id, to))
    }

    /// What a block reads: operands, frame states and what its terminator takes.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.func[block];
        data.insts.iter().flat_map(|&inst| self.func.uses(inst)).chain(data.end.args().iter().copied())
    }
}

/// A walk of the dominator tree, in which a block outside a loop waits for the end of that loop.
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
    let (mut order, mut stack) = (Vec::new(), vec![cfg.order[0]]);
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.extend(children[block].iter().chain(&after_loop[block]).rev());
    }
    order
}
