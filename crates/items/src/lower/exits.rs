//! Guards, and the frames of items that fail one. Guards with no effect between them share the frame of the first.

use super::{Lowering, field};
use crate::{Atomic, End, Label, Loading, Stmt, Var};
use std::mem::offset_of;
use sunda_deopt::{Error, FrameShape};
use sunda_ir::{BinaryOp, Block, Cause, Condition, Guard, Kind, Op};
use sunda_kernel::{FrameLayout, Launch, RANDOM_STEP};

/// Where items write a frame, whose pc offset is in `Me::pc`.
#[derive(Clone)]
pub(super) struct Exit {
    label: Label,
    layout: FrameLayout,
}

impl Lowering<'_> {
    pub(super) fn run_insts(&mut self, block: Block) -> Result<(), Error> {
        let (func, mut had_effect, mut row) = (self.func, self.after_effect[block], None::<(Guard, Exit)>);
        for &inst in &func[block].insts {
            let Some(guard) = func[inst].op.guard() else {
                had_effect |= func[inst].op.is_visible();
                row.take_if(|_| func[inst].op.has_effect());
                self.run_inst(inst);
                continue;
            };
            let exit = match &row {
                Some((first, exit)) if !exit.layout.is_empty() && first.serves(guard) => exit.clone(),
                _ => row.insert((guard, self.new_exit(guard, had_effect)?)).1.clone(),
            };
            let pc = self.tables.add_guard(guard, had_effect, &exit.layout);
            let (condition, pc) = (self.var(func[inst].args[0]), self.code.constant(Kind::I32, pc as u64));
            let fails = self.code.require(condition);
            let fails = &mut self.code.program.runs[fails];
            (fails.stmts, fails.end) = (vec![Stmt::Copy(self.me.pc, pc)], End::Goto(exit.label));
        }
        Ok(())
    }

    fn new_exit(&mut self, guard: Guard, had_effect: bool) -> Result<Exit, Error> {
        // Where elements may conflict, what one has loaded may be stale once the others are done.
        let goes_on = had_effect || guard.cause == Cause::Class || !(guard.cause.throws() || self.grid.may_conflict);
        let is_shared = |value| self.loops.is_invariant(self.loops.element_loop(), self.homes, value);
        let layout = match guard.state.filter(|_| goes_on) {
            Some(state) => self.tables.lay_out(self.func, &self.func.states[state], is_shared)?,
            None => FrameLayout::default(),
        };
        let bare = self.exits.iter().find(|exit| exit.layout.is_empty() && layout.is_empty());
        let is_new = bare.is_none();
        let exit = Exit { label: bare.map_or_else(|| self.code.new_label(), |exit| exit.label), layout };
        self.exits.extend(is_new.then(|| exit.clone()));
        Ok(exit)
    }

    /// Once the shape of the frames is known.
    pub(super) fn write_frames(&mut self) {
        let shape = self.tables.shape();
        for Exit { label, layout } in std::mem::take(&mut self.exits) {
            self.code.current = label;
            let record = self.take_record(shape);
            for (location, value) in layout.values {
                let value = self.var(value);
                self.store_words(record, Launch::FRAME_IN_RECORD + shape.offset(location), value);
            }
        }
    }

    /// Returns if there is none left.
    fn take_record(&mut self, shape: FrameShape) -> Var {
        let (counter, one) = (field(self.me.launch, offset_of!(Launch, gave_up), 4), self.code.constant(Kind::I32, 1));
        let number = self.code.atomic(Atomic::Update(BinaryOp::Add), counter, one);
        let most = self.setting(Kind::I32, offset_of!(Launch, max_records));
        let has_room = self.code.compare(Condition::Below, number, most);
        self.code.require(has_room);
        let (records, number) =
            (self.setting(Kind::I64, offset_of!(Launch, records)), self.code.convert(Kind::I64, number));
        let offset = self.code.with(BinaryOp::Mul, number, Launch::record_size(shape) as i64);
        let record = self.code.binary(BinaryOp::Add, records, offset);
        self.store_words(record, 0, self.me.element);
        self.store_words(record, Launch::FRAME_IN_RECORD, self.me.pc);
        self.code.store_constant(field(record, Launch::FRAME_IN_RECORD + 4, 4), shape.to_word() as u64);
        record
    }

    /// A frame's d registers are aligned to only four bytes.
    fn store_words(&mut self, record: Var, offset: usize, value: Var) {
        let words = match self.code.kind(value) {
            Kind::Bool => vec![self.code.convert(Kind::I32, value)],
            Kind::I32 | Kind::F32 => vec![value],
            kind => {
                let bits = if kind == Kind::F64 {
                    self.code.compute(Kind::I64, Op::Bitcast(Kind::I64), &[value])
                } else {
                    value
                };
                let high = self.code.with(BinaryOp::Ushr, bits, 32);
                [bits, high].map(|half| self.code.convert(Kind::I32, half)).into()
            }
        };
        for (nth, word) in words.into_iter().enumerate() {
            self.code.push(Stmt::Store(field(record, offset + 4 * nth, 4), word));
        }
    }

    /// A step of xorshift.
    pub(super) fn lucky(&mut self) -> Var {
        for (op, count) in [(BinaryOp::Shl, 13), (BinaryOp::Ushr, 17), (BinaryOp::Shl, 5)] {
            let shifted = self.code.with(op, self.me.luck, count);
            self.code.push(Stmt::Compute(self.me.luck, Op::Binary(BinaryOp::Xor), vec![self.me.luck, shifted]));
        }
        let (bound, luck) =
            (self.setting(Kind::I32, offset_of!(Launch, bad_luck)), self.code.with(BinaryOp::Or, self.me.luck, 1));
        self.code.compare(Condition::Below, bound, luck)
    }

    pub(super) fn random(&mut self) -> Var {
        let step = self.code.constant(Kind::I64, RANDOM_STEP);
        self.code.push(Stmt::Compute(self.me.random, Op::Binary(BinaryOp::Add), vec![self.me.random, step]));
        self.me.random
    }

    pub(super) fn undisturbed(&mut self) -> Var {
        let address = self.setting(Kind::I64, offset_of!(Launch, poll_word));
        let word = self.code.load(Kind::I32, field(address, 0, 4), Loading::Fresh);
        let bit = self.code.with(BinaryOp::And, word, 1);
        self.code.is_zero(bit)
    }
}
