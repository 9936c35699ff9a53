//! The control-flow graph: order, predecessors and dominators of the reachable blocks.

use crate::{Block, Function, Value};
use cranelift_entity::SecondaryMap;
use std::ops::Range;

/// The block of each parameter and instruction.
pub type Homes = SecondaryMap<Value, Option<Block>>;

pub struct Cfg {
    /// The reachable blocks in reverse post-order.
    pub order: Vec<Block>,
    pub preds: SecondaryMap<Block, Vec<Block>>,
    position: SecondaryMap<Block, Option<u32>>,
    idom: SecondaryMap<Block, Option<Block>>,
    /// Blocks are numbered from 1, each in front of those that it dominates. This has its number and theirs.
    dominated: SecondaryMap<Block, Range<u32>>,
}

impl Cfg {
    pub fn new(func: &Function) -> Cfg {
        let mut order = post_order(func);
        order.reverse();
        let (preds, position, idom, dominated) = Default::default();
        let mut cfg = Cfg { order, preds, position, idom, dominated };
        for (index, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = Some(index as u32);
            for &successor in func[block].end.successors() {
                cfg.preds[successor].push(block);
            }
        }
        // In a reducible graph, back edges do not change dominators, so one pass is enough.
        for index in 1..cfg.order.len() {
            let block = cfg.order[index];
            cfg.idom[block] = cfg.forward_preds(block).reduce(|a, b| cfg.common_dominator(a, b));
        }
        cfg.number_dominated();
        cfg
    }

    fn number_dominated(&mut self) {
        let mut sizes = SecondaryMap::<Block, u32>::with_default(1);
        for &block in self.order.iter().rev() {
            self.idom[block].into_iter().for_each(|parent| sizes[parent] += sizes[block]);
        }
        // A block's range is filled from its end, as its children come.
        let mut free = SecondaryMap::<Block, u32>::new();
        for &block in &self.order {
            let end = self.idom[block].map_or(1 + sizes[block], |parent| free[parent]);
            self.idom[block].into_iter().for_each(|parent| free[parent] -= sizes[block]);
            (self.dominated[block], free[block]) = (end - sizes[block]..end, end);
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block].is_some()
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.position[to] <= self.position[from]
    }

    pub fn forward_preds(&self, block: Block) -> impl Iterator<Item = Block> {
        self.preds[block].iter().copied().filter(move |&pred| !self.is_back_edge(pred, block))
    }

    pub fn idom(&self, block: Block) -> Option<Block> {
        self.idom[block]
    }

    /// The block itself, and then each that dominates it, back to the entry.
    pub fn dominators(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.idom(block))
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.position[a] > self.position[b] { &mut a } else { &mut b };
            *later = self.idom[*later].expect("only the entry has no dominator, and it comes first");
        }
        a
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        dominator == block || self.dominated[dominator].contains(&self.dominated[block].start)
    }

    pub fn homes(&self, func: &Function) -> Homes {
        let mut homes = SecondaryMap::new();
        for &block in &self.order {
            for &value in func[block].params.iter().chain(&func[block].insts) {
                homes[value] = Some(block);
            }
        }
        homes
    }
}

fn post_order(func: &Function) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(func.entry(), func[func.entry()].end.successors().iter())];
    seen[func.entry()] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(&next) if seen[next] => {}
            Some(&next) => {
                seen[next] = true;
                stack.push((next, func[next].end.successors().iter()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order
}
