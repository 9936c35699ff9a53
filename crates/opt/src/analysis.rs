//! What passes ask about a function's blocks and loops.

use crate::bounds::At;
use sunda_ir::{Cfg, Counted, Function, Homes, Loop, Loops, Value};

pub(crate) struct Analysis {
    pub cfg: Cfg,
    pub loops: Loops,
    pub homes: Homes,
    pub elements: Loop,
}

impl Analysis {
    pub fn new(func: &Function) -> Analysis {
        let cfg = Cfg::new(func);
        let (loops, homes) = (Loops::new(&cfg), cfg.homes(func));
        Analysis { elements: loops.element_loop(), cfg, loops, homes }
    }

    /// Whether the value is the same for all elements.
    pub fn is_invariant(&self, value: Value) -> bool {
        self.loops.is_invariant(self.elements, &self.homes, value)
    }

    /// Whether the lanes run along this loop.
    pub fn has_lanes(&self, func: &Function, id: Loop, across_elements: bool) -> bool {
        if across_elements { id == self.elements } else { func[self.loops[id].header].in_lanes }
    }

    pub fn counted(&self, func: &Function, id: Loop) -> Option<Counted> {
        Counted::find(func, &self.cfg, &self.loops, &self.homes, id)
    }

    /// In front of the element loop.
    pub fn in_front<'a>(&self, func: &'a mut Function) -> At<'a> {
        At(func, self.loops[self.elements].preheader)
    }
}
