//! Guards. An item that fails one notes its pc offset, takes the next free record of the launch, writes its frame
//! there and returns. [`sunda_guards`] decides what a frame holds, and which guards share one.

use super::{Lowering, field};
use crate::{Atomic, BasicBlock, End, Label, Stmt, Var};
use std::mem::offset_of;
use std::rc::Rc;
use sunda_deopt::FrameShape;
use sunda_guards::{Exit, FrameLayout};
use sunda_ir::{BinaryOp, Condition, Kind, Op, Value};
use sunda_kernel::Launch;

/// The block in which items write a frame. All frames without values have one between them.
pub(super) struct FrameBlock {
    label: Label,
    frame: Rc<FrameLayout>,
}

impl Lowering<'_> {
    pub(super) fn lower_guard(&mut self, guard: Value, exit: &Exit) {
        let writes_frame = self.frame_block(&exit.frame);
        let conditions = self.in_all_cells(self.func[guard].args[0], self.tile.axes(guard));
        let condition = self.code.all(conditions).expect("there is a cell");
        let pc = self.code.constant(Kind::I32, exit.pc as u64);
        let fails = self.code.require(condition);
        self.code.program.blocks[fails] =
            BasicBlock { stmts: vec![Stmt::Copy(self.item.pc, pc)], end: End::Jump(writes_frame) };
    }

    fn frame_block(&mut self, frame: &Rc<FrameLayout>) -> Label {
        let fits =
            |known: &&FrameBlock| Rc::ptr_eq(&known.frame, frame) || (known.frame.is_empty() && frame.is_empty());
        if let Some(known) = self.frames.iter().rfind(fits) {
            return known.label;
        }
        let label = self.code.new_label();
        self.frames.push(FrameBlock { label, frame: frame.clone() });
        label
    }

    /// Once the shape of the frames is known.
    pub(super) fn write_frames(&mut self) {
        let shape = self.guards.tables().shape();
        for FrameBlock { label, frame } in std::mem::take(&mut self.frames) {
            self.code.current = label;
            let record = self.take_record(shape);
            for &(location, value) in &frame.values {
                let value = self.var(value);
                self.store_words(record, Launch::FRAME_IN_RECORD + shape.offset(location), value);
            }
        }
    }

    /// Returns if there is none left, or if the item has no element.
    fn take_record(&mut self, shape: FrameShape) -> Var {
        let counter = field(self.item.launch, offset_of!(Launch, gave_up), 4);
        let one = self.code.convert(Kind::I32, self.item.has_element);
        let number = self.code.atomic(Atomic::Update(BinaryOp::Add), counter, one);
        let most = self.launch_field(Kind::I32, offset_of!(Launch, max_records));
        let has_room = self.code.compare(Condition::Below, number, most);
        let gets_one = self.code.binary(BinaryOp::And, has_room, self.item.has_element);
        self.code.require(gets_one);
        let records = self.launch_field(Kind::I64, offset_of!(Launch, records));
        let number = self.code.convert(Kind::I64, number);
        let offset = self.code.binary_imm(BinaryOp::Mul, number, Launch::record_size(shape) as i64);
        let record = self.code.binary(BinaryOp::Add, records, offset);
        self.store_words(record, 0, self.item.element);
        self.store_words(record, Launch::FRAME_IN_RECORD, self.item.pc);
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
                let high = self.code.binary_imm(BinaryOp::Ushr, bits, 32);
                [bits, high].map(|half| self.code.convert(Kind::I32, half)).into()
            }
        };
        for (nth, word) in words.into_iter().enumerate() {
            self.code.push(Stmt::Store(field(record, offset + 4 * nth, 4), word));
        }
    }
}
