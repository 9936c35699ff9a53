//! Guards. Lanes that fail one give up: they note its pc offset, save their frames and are switched off. The others go
//! on. [`sunda_guards`] decides what a frame holds, and which guards share one.
//!
//! The failing path is a rare branch, so a guard that holds costs one test. A lane that gives up leaves the current
//! block's mask at once. The only other masks that can have it are those that are [inherited](super::masks), and their
//! blocks switch it off when they start. So it has no further effect.
//!
//! A *group* of guards that share a frame saves it once, behind the last. A lane that failed an earlier one is off by
//! then, and arithmetic has run in it all the same. But the frame's values were all defined before the first guard, and
//! a group lies within one block, so nothing has assigned them again. If the last lane of the block gives up, control
//! goes to the saving at once: a load from one address may need the guard that has just failed.
//!
//! A guard in front of the element loop has no frame. It is uniform, and if it fails the kernel declines the range.

use super::Linearizer;
use crate::{End, Label, Outcome, Stmt, Var};
use sunda_guards::Exit;
use sunda_ir::{BinaryOp, Kind, Value};

/// A group whose frame has not been saved yet.
#[derive(Clone, Copy)]
pub(super) struct OpenGroup {
    failed: Var,
    any_failed: Var,
    /// Where the frame is saved.
    save: Label,
}

impl Linearizer<'_> {
    pub(super) fn lower_guard(&mut self, guard: Value, exit: &Exit, open: &mut Option<OpenGroup>) {
        let condition = self.operand(self.graph.func[guard].args[0]);
        if self.graph.loops.innermost(self.block).is_none() {
            self.decline_unless(condition, exit.pc);
        } else if exit.is_first && exit.is_last {
            self.lone_guard(condition, exit);
        } else {
            debug_assert_eq!(open.is_none(), exit.is_first, "groups do not overlap");
            let group = *open.get_or_insert_with(|| self.open_group());
            self.guard_in_group(condition, exit.pc, group);
            if exit.is_last {
                self.close_group(group, exit);
                *open = None;
            }
        }
    }

    fn decline_unless(&mut self, condition: Var, pc: i32) {
        let [holds, fails] = self.code.branch(condition, Some(false));
        self.code.switch_to(fails);
        let pc = self.code.constant(Kind::I64, pc as u64);
        self.code.push(Stmt::Report(Outcome::Pc, pc));
        self.code.switch_to(holds);
    }

    /// Goes on where some lanes fail. Gives those lanes, and the label at which none does.
    fn test(&mut self, condition: Var, pc: i32) -> (Var, Label) {
        let mask = self.mask(self.block);
        let failing = self.code.and_not(mask, condition);
        let [fails, holds] = if self.code.is_varying(condition) {
            let any = self.code.any(failing);
            self.code.branch(any, Some(true))
        } else {
            let [holds, fails] = self.code.branch(condition, Some(false));
            [fails, holds]
        };
        self.code.switch_to(fails);
        self.code.push(Stmt::GiveUp { pc, mask: failing });
        self.code.update(BinaryOp::And, mask, condition);
        (failing, holds)
    }

    fn lone_guard(&mut self, condition: Var, exit: &Exit) {
        let (failing, holds) = self.test(condition, exit.pc);
        self.save_frame(exit, failing);
        if self.code.is_varying(condition) {
            self.skip_if_empty();
            self.code.end(End::Jump(holds));
        } else {
            self.jump_ahead(&[]);
        }
        self.code.switch_to(holds);
    }

    fn open_group(&mut self) -> OpenGroup {
        let failed = self.code.varying(Kind::Bool);
        let any_failed = self.code.uniform(Kind::Bool);
        self.code.push(Stmt::Clear(vec![failed, any_failed]));
        OpenGroup { failed, any_failed, save: self.code.new_label() }
    }

    fn guard_in_group(&mut self, condition: Var, pc: i32, group: OpenGroup) {
        let (failing, holds) = self.test(condition, pc);
        self.code.update(BinaryOp::Or, group.failed, failing);
        if self.code.is_varying(condition) {
            self.code.set(group.any_failed, 1);
            let mask = self.mask(self.block);
            let has_lanes = self.code.any(mask);
            self.code.end(End::Branch { condition: has_lanes, targets: [holds, group.save], rare: None });
        } else {
            self.code.end(End::Jump(group.save));
        }
        self.code.switch_to(holds);
    }

    fn close_group(&mut self, group: OpenGroup, exit: &Exit) {
        let after = self.code.new_label();
        self.code.end(End::Branch { condition: group.any_failed, targets: [group.save, after], rare: Some(true) });
        self.code.switch_to(group.save);
        self.save_frame(exit, group.failed);
        self.skip_if_empty();
        self.code.end(End::Jump(after));
        self.code.switch_to(after);
    }

    fn save_frame(&mut self, exit: &Exit, lanes: Var) {
        let values = exit.frame.values.iter().map(|&(location, value)| (location, self.operand(value))).collect();
        self.code.push(Stmt::SaveFrame { values, mask: lanes });
        self.code.update(BinaryOp::Or, self.results.given_up, lanes);
        self.code.set(self.results.any_given_up, 1);
    }

    pub(super) fn switch_off_given_up(&mut self) {
        let mask = self.mask(self.block);
        let rest = self.code.and_not(mask, self.results.given_up);
        self.code.copy(mask, rest);
    }
}
