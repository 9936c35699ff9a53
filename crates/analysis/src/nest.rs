//! The shape of a function: its blocks, its loops, and where each value is defined.

use sunda_ir::{Block, Cfg, Counted, Function, Homes, Loop, LoopData, Loops, Value};

/// A snapshot. A pass that moves instructions or changes edges needs a new one. A value that was made later counts as
/// defined outside all loops.
pub struct Nest {
    pub cfg: Cfg,
    pub loops: Loops,
    pub homes: Homes,
    /// The element loop, which holds all others.
    pub elements: Loop,
}

impl Nest {
    pub fn new(func: &Function) -> Nest {
        let cfg = Cfg::new(func);
        let loops = Loops::new(&cfg);
        let homes = cfg.homes(func);
        Nest { elements: loops.element_loop(), cfg, loops, homes }
    }

    /// Whether the value is defined outside the loop.
    pub fn is_invariant(&self, id: Loop, value: Value) -> bool {
        self.loops.is_invariant(id, &self.homes, value)
    }

    /// The innermost loop in which the value is defined.
    pub fn loop_of(&self, value: Value) -> Option<Loop> {
        self.loops.innermost(self.homes[value]?)
    }

    /// All loops but the element loop, outer ones first.
    pub fn inner_loops(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        let elements = self.elements;
        self.loops.iter().filter(move |&id| id != elements)
    }

    /// Those of the inner loops that hold no other.
    pub fn innermost_loops(&self) -> impl Iterator<Item = Loop> {
        self.inner_loops().filter(|&id| !self.loops.has_inner_loops(id))
    }

    /// The loop's blocks, without those of the loops inside it.
    pub fn own_blocks(&self, id: Loop) -> impl Iterator<Item = Block> {
        self[id].blocks.iter().copied().filter(move |&block| self.loops.innermost(block) == Some(id))
    }

    pub fn counted(&self, func: &Function, id: Loop) -> Option<Counted> {
        Counted::find(func, &self.cfg, &self.loops, &self.homes, id)
    }
}

impl std::ops::Index<Loop> for Nest {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
