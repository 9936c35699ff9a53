//! What becomes of the value that an element emits.

use super::{Lowering, field};
use crate::{Address, Atomic, Stmt, Var};
use std::mem::offset_of;
use sunda_ir::{BinaryOp, Kind, Output};
use sunda_kernel::Launch;

impl Lowering<'_> {
    pub(super) fn emit(&mut self, value: Var) {
        let element = self.code.convert(Kind::I64, self.item.element);
        match self.func.output {
            Output::Nothing => {}
            Output::Count => {
                let one = self.code.constant(Kind::I64, 1);
                self.combine(BinaryOp::Add, element, one);
            }
            Output::Reduce(op, _) => {
                self.code.store_constant(field(self.item.launch, offset_of!(Launch, has_reduced), 4), 1);
                let value = self.code.convert(Kind::I64, value);
                self.combine(op, element, value);
            }
            Output::Ordered(kind) => {
                let [values, flags] = [offset_of!(Launch, values), offset_of!(Launch, flags)]
                    .map(|offset| self.launch_field(Kind::I64, offset));
                let at = |base, bytes| Address { base, index: Some(element), offset: 0, bytes };
                self.code.push(Stmt::Store(at(values, kind.bits() / 8), value));
                self.code.store_constant(at(flags, 1), 1);
            }
        }
    }

    /// Neighbours go to different partial results, so that they do not wait for each other.
    fn combine(&mut self, op: BinaryOp, element: Var, value: Var) {
        let index = self.code.binary_imm(BinaryOp::And, element, Launch::PARTIALS as i64 - 1);
        let address = Address { index: Some(index), ..field(self.item.launch, offset_of!(Launch, partials), 8) };
        self.code.atomic(Atomic::Update(op), address, value);
    }
}
