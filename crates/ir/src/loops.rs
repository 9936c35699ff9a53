//! Natural loops. Each has one preheader and one latch, and both end in a jump to its header.

use crate::{Block, Cfg, Homes, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use std::ops::Index;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub preheader: Block,
    pub latch: Block,
    pub parent: Option<Loop>,
    /// Its blocks and those of the loops inside it, in reverse post-order.
    pub blocks: Vec<Block>,
}

pub struct Loops {
    /// A loop comes before the loops inside it.
    all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Loops {
        let mut loops = Loops { all: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in &cfg.order {
            let latch = cfg.preds[header].iter().copied().find(|&pred| cfg.is_back_edge(pred, header));
            let (Some(latch), Some(preheader)) = (latch, cfg.idom(header)) else { continue };
            let parent = loops.innermost[header];
            let id = Some(loops.all.push(LoopData { header, preheader, latch, parent, blocks: Vec::new() }));
            loops.innermost[header] = id;
            let mut work = vec![latch];
            while let Some(block) = work.pop() {
                if std::mem::replace(&mut loops.innermost[block], id) != id {
                    work.extend(&cfg.preds[block]);
                }
            }
        }
        for &block in &cfg.order {
            for id in loops.around(block).collect::<Vec<_>>() {
                loops.all[id].blocks.push(block);
            }
        }
        loops
    }

    /// Outer loops come first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.all.keys()
    }

    /// The element loop, which holds all others.
    pub fn element_loop(&self) -> Loop {
        self.iter().next().expect("a verified function has an element loop")
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    /// Whether `value`, whose block `homes` gives, is defined outside the loop.
    pub fn is_invariant(&self, id: Loop, homes: &Homes, value: Value) -> bool {
        homes[value].is_none_or(|home| !self.contains(id, home))
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self.all[id].header == block)
    }

    pub fn has_inner_loops(&self, id: Loop) -> bool {
        self.all.values().any(|other| other.parent == Some(id))
    }
}

impl Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.all[id]
    }
}
