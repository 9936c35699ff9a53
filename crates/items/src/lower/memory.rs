//! Loads and stores, in the heap or in its image. In an image a store also marks its grains, for the way back.

use super::{Lowering, field};
use crate::{Address, Atomic, Loading, Stmt, Var};
use std::mem::offset_of;
use sunda_ir::{Access, Arena, AtomicOp, BinaryOp, Condition, Kind, Op, Stamp};
use sunda_kernel::{ArrayHeader, Launch};

impl Lowering<'_> {
    /// A field of the header of an array in the image.
    fn in_header(&mut self, array: Var, offset: usize) -> Var {
        let access = Access { offset: offset as u32, ..self.layout.length() };
        self.read(access, &[array])
    }

    /// Makes the index among an access's operands count from the start of its array's window.
    pub(super) fn count_in_window(&mut self, args: &mut [Var]) {
        let first = self.in_header(args[0], offset_of!(ArrayHeader, first));
        let [index, first] = [args[1], first].map(|int| self.code.convert(Kind::I64, int));
        args[1] = self.code.binary(BinaryOp::Sub, index, first);
    }

    /// See [`Op::Disjoint`]. The host has compared the rows.
    pub(super) fn are_disjoint(&mut self, arrays: &[Var]) -> Var {
        let &[one, other] = arrays else {
            let repeats = self.in_header(arrays[0], offset_of!(ArrayHeader, repeats_rows));
            return self.code.is_zero(repeats);
        };
        let shares = [one, other].map(|array| self.in_header(array, offset_of!(ArrayHeader, shares_rows)));
        let both_share = self.code.binary(BinaryOp::And, shares[0], shares[1]);
        let are_same = self.code.compare(Condition::Eq, one, other);
        let are_same = self.code.convert(Kind::I32, are_same);
        let may_meet = self.code.binary(BinaryOp::Or, both_share, are_same);
        self.code.is_zero(may_meet)
    }

    fn address(&mut self, access: Access, args: &[Var]) -> Address {
        if let Some(arena) = access.arena() {
            return self.in_scratch(arena, args[1]);
        }
        let mut base = args[0];
        if self.is_copy {
            let image = self.launch_field(Kind::I64, offset_of!(Launch, image));
            base = self.code.binary(BinaryOp::Add, image, base);
        }
        let index = args.get(1).map(|&index| self.code.convert(Kind::I64, index));
        Address { base, index, offset: access.offset, bytes: access.stamp.size_in_bytes() }
    }

    fn in_scratch(&mut self, arena: Arena, index: Var) -> Address {
        let scratch = self.func.scratch;
        let group_size = Launch::GROUP as i64;
        let [element, index] = [self.item.element, index].map(|int| self.code.convert(Kind::I64, int));
        let first = self.code.binary_imm(BinaryOp::And, element, -group_size);
        let lane = self.code.binary_imm(BinaryOp::And, element, group_size - 1);
        let all = self.launch_field(Kind::I64, offset_of!(Launch, scratch));
        let before = self.code.binary_imm(BinaryOp::Mul, first, scratch.bytes() as i64);
        let base = self.code.binary(BinaryOp::Add, all, before);
        let row = self.code.binary_imm(BinaryOp::Mul, index, group_size);
        let index = Some(self.code.binary(BinaryOp::Add, row, lane));
        Address { base, index, offset: (scratch.start(arena) * Launch::GROUP) as u32, bytes: arena.word_size() as u32 }
    }

    /// In the heap itself.
    pub(super) fn atomic(&mut self, op: AtomicOp, args: &[Var]) -> Var {
        let address = field(self.code.binary(BinaryOp::Add, args[0], args[1]), 0, self.code.kind(args[2]).bits() / 8);
        let how = if op == AtomicOp::SwapIf { Atomic::SwapIf(args[3]) } else { Atomic::Update(BinaryOp::Add) };
        self.code.atomic(how, address, args[2])
    }

    pub(super) fn read(&mut self, access: Access, args: &[Var]) -> Var {
        let address = self.address(access, args);
        let loading =
            if self.is_copy && !self.stored.contains(&access.alias) { Loading::Constant } else { Loading::Plain };
        let (Stamp::NarrowRef, Some(refs)) = (access.stamp, self.layout.narrow_refs) else {
            let signed = matches!(access.stamp, Stamp::Int { lo, .. } if lo < 0);
            return self.code.define(access.stamp.kind(), |result| Stmt::Load { result, address, signed, loading });
        };
        let narrow = self.code.load(Kind::I64, address, loading);
        let offset = self.code.binary_imm(BinaryOp::Shl, narrow, refs.shift.into());
        if refs.base == 0 {
            return offset;
        }
        let is_null = self.code.is_zero(narrow);
        let based = self.code.binary_imm(BinaryOp::Add, offset, refs.base as i64);
        self.code.compute(Kind::I64, Op::Select, &[is_null, offset, based])
    }

    pub(super) fn write(&mut self, access: Access, args: &[Var], may_conflict: bool) {
        let (&value, place) = args.split_last().expect("a write has a value");
        let address = self.address(access, place);
        self.code.push(Stmt::Store(address, value));
        if !self.is_copy || access.arena().is_some() {
            return;
        }
        let mut byte = self.code.binary_imm(BinaryOp::Add, place[0], access.offset.into());
        if let Some(index) = address.index {
            let scaled = self.code.binary_imm(BinaryOp::Mul, index, address.bytes.into());
            byte = self.code.binary(BinaryOp::Add, byte, scaled);
        }
        let grain = self.code.binary_imm(BinaryOp::Ushr, byte, self.grid.grain_shift.into());
        let marks = self.launch_field(Kind::I64, offset_of!(Launch, marks));
        let marks = self.code.binary(BinaryOp::Add, marks, grain);
        self.code.store_constant(field(marks, 0, address.bytes >> self.grid.grain_shift), u64::MAX);
        if may_conflict {
            self.claim(grain);
        }
    }

    /// Makes the element the owner of a grain, and says so if it had another.
    fn claim(&mut self, grain: Var) {
        let owners = self.launch_field(Kind::I64, offset_of!(Launch, owners));
        let address = Address { index: Some(grain), ..field(owners, 0, 4) };
        let me = self.code.binary_imm(BinaryOp::Add, self.element(), 1);
        let owner = self.code.atomic(Atomic::Swap, address, me);
        let is_new = self.code.is_zero(owner);
        let is_mine = self.code.compare(Condition::Eq, owner, me);
        let is_fine = self.code.binary(BinaryOp::Or, is_new, is_mine);
        let conflict = offset_of!(Launch, conflict);
        self.code.unless(is_fine, |code| code.store_constant(field(self.item.launch, conflict, 4), 1));
    }
}
