//! Whether a kernel computes the keys of its reduction, such as the function of a `Comparator.comparing`.
//!
//! A pass does so on trial. Java calls a key at another time, and perhaps more often, so the kernel may have no effect.
//! And each element then needs an object for its keys, which only pays if they are some work.

use super::Parser;
use crate::{Entry, Site};
use sunda_ir::Op;
use sunda_reason::Construct;

/// Keys with no loop and no function of `Math` are worth computing from so many arithmetic instructions on.
const LEAST_WORK: usize = 60;

pub(super) struct Keys {
    site: Site,
    /// How many instructions and loops of the program's lie in front of them.
    insts: usize,
    program_loops: usize,
}

impl Parser<'_> {
    /// At the call that asks.
    pub(crate) fn computes_keys(&mut self) -> bool {
        let is_whole = self.request.is_some_and(|request| matches!(request.entry, Entry::Elements { .. }));
        if is_whole && !self.findings.skips_keys && self.keys.is_none() {
            let site = self.site_here(Construct::KernelSize);
            self.keys = Some(Keys { site, insts: self.func.insts.len(), program_loops: self.program_loops });
        }
        self.keys.is_some()
    }

    /// At the end of a pass. `has_ended` says whether any path has got through the element.
    pub(super) fn check_keys(&mut self, has_ended: bool) {
        let Some(keys) = &self.keys else { return };
        let ops = || self.func.insts.values().map(|inst| inst.op);
        let is_heavy = self.program_loops > keys.program_loops
            || self.findings.recursive.iter().any(|known| self.inlined.contains(&known.method))
            || ops().skip(keys.insts).any(|op| matches!(op, Op::Math(_)))
            || ops().skip(keys.insts).filter(|op| op.is_arithmetic()).count() >= LEAST_WORK;
        let has_effect = ops().any(|op| op.is_visible() && op != Op::Emit);
        // A pass that is thrown away anyway may have stopped short.
        let is_whole = self.findings.invalidated_by.is_none();
        if has_effect || self.findings.is_refused || (is_whole && !(is_heavy && has_ended)) {
            self.findings.skips_keys = true;
            self.findings.is_refused = false;
            self.findings.invalidated_by = Some(keys.site.clone());
        }
    }
}
