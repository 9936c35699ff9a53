//! What an item knows about itself: its place in the grid, and its random numbers.

use super::{Lowering, field};
use crate::builder::Builder;
use crate::{Loading, Stmt, Var};
use std::mem::offset_of;
use sunda_ir::{BinaryOp, Condition, Kind, Op};
use sunda_kernel::{Launch, RANDOM_STEP, WARP};

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub launch: Var,
    pub element: Var,
    /// False for the items that only fill the last group.
    pub has_element: Var,
    /// In the loop that joins the grid: how far its first iteration is from the start, and each from the next.
    pub lane: Var,
    pub width: Var,
    /// See [`Launch::tile_shift`]. The columns of a tile are `gap` iterations apart.
    pub tile_shift: Var,
    pub gap: Var,
    /// The pc offset at which it gives up.
    pub pc: Var,
    /// The states of [`Op::Lucky`] and of [`Op::Random`].
    luck: Var,
    random: Var,
}

impl Item {
    /// `is_wide` says whether an element may have several.
    pub fn new(code: &mut Builder, is_wide: bool, has_tile: bool) -> Item {
        let launch = code.define(Kind::I64, Stmt::Launch);
        let in_round = code.define(Kind::I32, Stmt::Item);
        let mut load_int = |offset| code.load(Kind::I32, field(launch, offset, 4), Loading::Constant);
        let count = load_int(Launch::ARGS);
        let seed = load_int(offset_of!(Launch, seed));
        let shift = load_int(offset_of!(Launch, width_shift));
        let first_item = load_int(offset_of!(Launch, first_item));
        let number = code.binary(BinaryOp::Add, first_item, in_round);
        let shift = if is_wide { shift } else { code.constant(Kind::I32, 0) };
        let one = code.constant(Kind::I32, 1);
        let mut element = code.binary(BinaryOp::Ushr, number, shift);
        let mut width = code.binary(BinaryOp::Shl, one, shift);
        let low_bits = code.binary_imm(BinaryOp::Sub, width, 1);
        let mixed = code.binary(BinaryOp::Add, number, seed);
        let mut lane = code.binary(BinaryOp::And, number, low_bits);
        let luck = code.binary_imm(BinaryOp::Mul, mixed, 0x9E37_79B1);
        let [mut tile_shift, mut gap] = [code.constant(Kind::I32, 0); 2];
        if has_tile {
            // Each warp takes a stretch of the iterations.
            tile_shift = code.load(Kind::I32, field(launch, offset_of!(Launch, tile_shift), 4), Loading::Constant);
            let size = i64::from(WARP);
            gap = code.binary_imm(BinaryOp::Min, width, size);
            let [warp, in_warp] = [-size, size - 1].map(|mask| code.binary_imm(BinaryOp::And, lane, mask));
            let stretch = code.binary(BinaryOp::Shl, warp, tile_shift);
            lane = code.binary(BinaryOp::Add, stretch, in_warp);
            [element, width] = [element, width].map(|count| code.binary(BinaryOp::Shl, count, tile_shift));
        }
        let has_element = code.compare(Condition::Below, element, count);

        let first = code.load(Kind::I64, field(launch, offset_of!(Launch, random), 8), Loading::Constant);
        let number = code.convert(Kind::I64, number);
        let steps = code.binary_imm(BinaryOp::Mul, number, (RANDOM_STEP << 32) as i64);
        let pc = code.var(Kind::I32);
        let random = code.binary(BinaryOp::Add, first, steps);
        Item { launch, element, has_element, lane, width, tile_shift, gap, pc, luck, random }
    }
}

impl Lowering<'_> {
    /// A step of xorshift.
    pub(super) fn lucky(&mut self) -> Var {
        for (op, count) in [(BinaryOp::Shl, 13), (BinaryOp::Ushr, 17), (BinaryOp::Shl, 5)] {
            let shifted = self.code.binary_imm(op, self.item.luck, count);
            self.code.push(Stmt::Compute(self.item.luck, Op::Binary(BinaryOp::Xor), vec![self.item.luck, shifted]));
        }
        let bound = self.launch_field(Kind::I32, offset_of!(Launch, bad_luck));
        let luck = self.code.binary_imm(BinaryOp::Or, self.item.luck, 1);
        self.code.compare(Condition::Below, bound, luck)
    }

    pub(super) fn random(&mut self) -> Var {
        let step = self.code.constant(Kind::I64, RANDOM_STEP);
        self.code.push(Stmt::Compute(self.item.random, Op::Binary(BinaryOp::Add), vec![self.item.random, step]));
        self.item.random
    }

    pub(super) fn undisturbed(&mut self) -> Var {
        let address = self.launch_field(Kind::I64, offset_of!(Launch, poll_word));
        let word = self.code.load(Kind::I32, field(address, 0, 4), Loading::Fresh);
        let bit = self.code.binary_imm(BinaryOp::And, word, 1);
        self.code.is_zero(bit)
    }
}
