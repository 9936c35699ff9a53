//! The loop of which an item runs one iteration: the element loop, or a plain loop inside that.

use super::{Lowering, field};
use crate::{End, Stmt};
use std::mem::offset_of;
use sunda_ir::{BinaryOp, Block, Cfg, Counted, Function, Homes, Kind, Loops, Value};
use sunda_kernel::Launch;

#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub header: Block,
    /// It counts from zero.
    pub counter: Value,
    /// Where the loop would decide to go round, unless no iteration gets there.
    pub test: Option<Block>,
    /// For a plain loop: its limit, and the block behind it.
    end: Option<(Value, Block)>,
}

impl Rows {
    pub fn of_elements(func: &Function, loops: &Loops) -> Rows {
        let header = loops[loops.element_loop()].header;
        Rows { header, counter: func[header].params[0], test: func.element_end(), end: None }
    }

    pub fn of_plain_loop(func: &Function, cfg: &Cfg, loops: &Loops, homes: &Homes) -> Option<Rows> {
        let id = loops.iter().find(|&id| loops[id].parent == Some(loops.element_loop()))?;
        let Counted { counter, limit, test, .. } = Counted::find(func, cfg, loops, homes, id)?;
        let exit = *func[test].end.successors().iter().find(|&&next| !loops.contains(id, next))?;
        Some(Rows { header: loops[id].header, counter, test: Some(test), end: Some((limit, exit)) })
    }
}

impl Lowering<'_> {
    /// Items part only here, so that a device can do all that lies in front once for many.
    pub(super) fn enter_rows(&mut self) {
        self.code.require(self.item.has_element);
        if let Some((limit, exit)) = self.rows.end {
            self.let_scout_pass(limit, exit);
        }
        self.assign(self.rows.counter, self.item.element);
        if self.tile.exists {
            self.start_rows(self.rows.counter);
        }
    }

    fn let_scout_pass(&mut self, limit: Value, exit: Block) {
        let is_scout = self.launch_field(Kind::I32, offset_of!(Launch, is_scout));
        let is_other = self.code.is_zero(is_scout);
        let scout = self.code.require(is_other);
        let others = std::mem::replace(&mut self.code.current, scout);

        let limit = self.var(limit);
        // The first iteration runs whatever the limit.
        let iterations = self.code.binary_imm(BinaryOp::Max, limit, 1);
        let iterations = self.code.convert(Kind::I64, iterations);
        self.code.push(Stmt::Store(field(self.item.launch, offset_of!(Launch, iterations), 8), iterations));
        let exit = self.label(exit);
        self.code.end(End::Jump(exit));
        self.code.current = others;
    }
}
