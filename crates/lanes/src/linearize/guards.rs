//! Guards. Lanes that fail one are marked, leave their frames' values and are switched off; the others go on.
//!
//! Guards that follow each other with no effect between them can all carry on from the state of the first, so such a
//! *row* leaves its values once, at its end.

use super::Linearizer;
use crate::{End, Label, Outcome, Stmt, Var};
use sunda_deopt::Error;
use sunda_ir::{BinaryOp, Guard, Kind, Value};
use sunda_kernel::FrameLayout;

/// A row whose values have not been left yet.
struct Row {
    /// The index of its last guard in the block.
    last: usize,
    layout: FrameLayout,
    failed: Var,
    any_failed: Var,
    leave: Label,
}

impl Linearizer<'_> {
    pub(super) fn run_insts(&mut self) -> Result<(), Error> {
        let func = self.graph.func;
        let insts = &func[self.block].insts;
        let mut had_effect = self.after_effect[self.block] || !self.plan.can_replay;
        let (mut open, mut read_early) = (None::<Row>, Vec::new());
        for (index, &inst) in insts.iter().enumerate() {
            let Some(guard) = func[inst].op.guard() else {
                had_effect |= func[inst].op.is_visible();
                if !read_early.contains(&inst) {
                    match self.read_rows(&insts[index..]) {
                        Some(reads) => read_early.extend(reads),
                        None => self.run_inst(inst),
                    }
                }
                continue;
            };
            let condition = self.operand(func[inst].args[0]);
            let Some(state) = guard.state else {
                self.decline_unless(condition, guard);
                continue;
            };
            let (layout, last) = match &open {
                Some(row) => (row.layout.clone(), row.last),
                None if !had_effect && guard.cause.throws() => (FrameLayout::default(), index),
                None => {
                    let (graph, elements) = (self.graph, self.graph.loops.element_loop());
                    let is_shared = |value| graph.loops.is_invariant(elements, &graph.homes, value);
                    (
                        self.tables.lay_out(func, &func.states[state], is_shared)?,
                        index + self.row_length(guard, &insts[index..]),
                    )
                }
            };
            let pc = self.tables.add_guard(guard, had_effect, &layout);
            if last == index && open.is_none() {
                self.lone_guard(condition, pc, &layout);
                continue;
            }
            let row = open.take().unwrap_or_else(|| self.open_row(layout, last));
            self.guard_in_row(condition, pc, &row);
            if last == index { self.close_row(&row) } else { open = Some(row) }
        }
        if self.graph.gives_up(self.block) {
            self.go_on(&[], false);
        }
        Ok(())
    }

    /// How far behind `first`, which starts `insts`, the last guard of its row is.
    fn row_length(&self, first: Guard, insts: &[Value]) -> usize {
        let ops = insts.iter().map(|&inst| self.graph.func[inst].op);
        let row = ops.take_while(|op| !op.has_effect() && op.guard().is_none_or(|guard| first.serves(guard)));
        row.enumerate().filter(|(_, op)| op.guard().is_some()).last().map_or(0, |(index, _)| index)
    }

    fn decline_unless(&mut self, condition: Var, guard: Guard) {
        let pc = self.tables.add_guard(guard, false, &FrameLayout::default());
        let [holds, fails] = self.code.branch(condition, Some(false));
        self.code.switch_to(fails);
        let pc = self.code.constant(Kind::I64, pc as u64);
        self.code.push(Stmt::Report(Outcome::Pc, pc));
        self.code.switch_to(holds);
    }

    /// Goes on where some lanes fail, and gives those, and the label at which all is well.
    fn fail(&mut self, condition: Var, pc: i32) -> (Var, Label) {
        let mask = self.mask(self.block);
        let failing = self.code.and_not(mask, condition);
        let [fails, holds] = if self.code.is_wide(condition) {
            let any = self.code.any(failing);
            self.code.branch(any, Some(true))
        } else {
            let [holds, fails] = self.code.branch(condition, Some(false));
            [fails, holds]
        };
        self.code.switch_to(fails);
        self.code.push(Stmt::Mark { pc, mask: failing });
        self.code.update(BinaryOp::And, mask, condition);
        (failing, holds)
    }

    fn lone_guard(&mut self, condition: Var, pc: i32, layout: &FrameLayout) {
        let (failing, holds) = self.fail(condition, pc);
        self.leave(layout, failing, self.code.is_wide(condition).then_some(holds));
        self.code.switch_to(holds);
    }

    fn open_row(&mut self, layout: FrameLayout, last: usize) -> Row {
        let (failed, any_failed) = (self.code.var(Kind::Bool, true), self.code.var(Kind::Bool, false));
        self.code.push(Stmt::Clear(vec![failed, any_failed]));
        Row { last, layout, failed, any_failed, leave: self.code.new_label() }
    }

    fn guard_in_row(&mut self, condition: Var, pc: i32, row: &Row) {
        let (failing, holds) = self.fail(condition, pc);
        self.code.update(BinaryOp::Or, row.failed, failing);
        if self.code.is_wide(condition) {
            self.code.set(row.any_failed, 1);
            let mask = self.mask(self.block);
            let condition = self.code.any(mask);
            self.code.end(End::If { condition, targets: [holds, row.leave], rare: None });
        } else {
            self.code.end(End::Goto(row.leave));
        }
        self.code.switch_to(holds);
    }

    fn close_row(&mut self, row: &Row) {
        let after = self.code.new_label();
        self.code.end(End::If { condition: row.any_failed, targets: [row.leave, after], rare: Some(true) });
        self.code.switch_to(row.leave);
        self.leave(&row.layout, row.failed, Some(after));
        self.code.switch_to(after);
    }

    /// Leaves the frames' values, and goes to `rest` if the block still has lanes.
    fn leave(&mut self, layout: &FrameLayout, lanes: Var, rest: Option<Label>) {
        let values = layout.values.iter().map(|&(location, value)| (location, self.operand(value))).collect();
        self.code.push(Stmt::Stage { values, mask: lanes });
        self.note_gone(lanes);
        match rest {
            Some(rest) => {
                self.skip_if_idle(None);
                self.code.end(End::Goto(rest));
            }
            None => self.go_on(&[], false),
        }
    }
}
