//! Where a kernel talks to its runtime: pauses, lanes that give up, and the VM's math routines.

use crate::emit::Emitter;
use crate::text::{I8, I32, I64, Type, Val};
use std::mem::offset_of;
use sunda_deopt::Location;
use sunda_ir::MathFn;
use sunda_kernel::{Context, Isa, MAX_LANES, RANDOM_STEP, Service, column_of};
use sunda_lanes::{Pause, Var};

impl Emitter<'_> {
    /// Variables that `body` sets must have stack slots.
    pub fn only_if(&mut self, condition: &Val, rare: Option<bool>, body: impl FnOnce(&mut Self)) {
        let inside = self.text.fresh();
        let after = self.text.fresh();
        let mut before = self.known.clone();
        self.text.branch(condition, [&inside, &after], rare);
        self.text.line(format_args!("{inside}:"));
        body(self);
        self.text.line(format_args!("  br label %{after}\n{after}:"));
        before.retain(|var, value| self.known[var].name == value.name);
        self.known = before;
    }

    pub fn rarely(&mut self, condition: &Val, body: impl FnOnce(&mut Self)) {
        self.only_if(condition, Some(true), body);
    }

    pub fn poll(&mut self, pause: &Pause) {
        let word = self.text.give(I8.one(), "load volatile i8, ptr %poll");
        let bit = self.text.with("and", &word, 1);
        let is_asked = self.text.test_with("icmp ne", &bit, 0);
        self.rarely(&is_asked, |this| this.pause(pause));
    }

    /// The call is hidden from LLVM, which would otherwise keep no vector in a register around a loop that polls.
    fn pause(&mut self, pause: &Pause) {
        let frame = self.context_pointer(offset_of!(Context, pause_frame));
        let mut slots = Vec::new();
        for &(var, slot) in &pause.references {
            let value = self.get(var);
            let pointer = self.text.offset(&frame, self.program.frame.offset(Location::Stack(slot)));
            self.text.store(&value, &pointer);
            slots.push((var, pointer));
        }
        self.set_context(offset_of!(Context, pc), &I64.one().constant(pause.pc as u64));
        let routine = offset_of!(Context, pause);
        let (call, registers) = match self.isa {
            Isa::Neon => (format!(r"ldr x30, [x0, #{routine}]\0Ablr x30"), "{x0},~{lr},~{cc}"),
            Isa::Avx2 | Isa::Avx512 => (format!("call *{routine}(%rdi)"), "{rdi},~{flags}"),
        };
        self.text.line(format_args!(r#"  call void asm sideeffect "{call}", "{registers},~{{memory}}"(ptr %context)"#));
        for (var, pointer) in slots {
            let value = self.text.load(self.type_of(var), &pointer);
            self.set(var, &value);
        }
    }

    /// Without a mask, the first lane asks. Gives the results, as `ty`.
    pub fn serve(&mut self, service: Service, args: &[Val], mask: Option<&Val>, pause: &Pause, ty: Type) -> Val {
        let words: Vec<Val> = args.iter().map(|arg| self.text.reinterpret(arg, I64)).collect();
        self.set_operands(&words);
        let lanes = mask.map_or(I64.one().constant(1), |mask| self.text.bits(mask));
        self.set_context(offset_of!(Context, asking), &lanes);
        self.set_context(offset_of!(Context, service), &I64.one().constant(service as u64));
        self.pause(pause);
        let results = self.field(offset_of!(Context, operands));
        let words = match mask.filter(|_| ty.lanes.is_some()) {
            Some(mask) => self.text.masked_load(I64, &results, mask),
            None => self.text.load(I64.one(), &results),
        };
        self.text.reinterpret(&words, ty.scalar)
    }

    pub fn give_up(&mut self, pc: i32, mask: Var) {
        let mask = self.vector(mask);
        let pcs = self.field(offset_of!(Context, pcs));
        self.text.masked_store(&mask.ty.with(I32).constant(pc as u64), &pcs, &mask);
    }

    pub fn save_frame(&mut self, values: &[(Location, Var)], mask: Var) {
        let mask = self.vector(mask);
        let columns = self.context_pointer(offset_of!(Context, columns));
        for &(location, var) in values {
            let mut value = self.vector(var);
            if value.ty.scalar.bits() == 1 {
                value = self.text.cast("zext", &value, I32);
            }
            let row = self.text.offset(&columns, column_of(self.program.frame, location) * MAX_LANES * 8);
            if matches!(location, Location::Stack(_)) {
                value = self.text.reinterpret(&value, I64);
            }
            self.text.masked_store(&value, &row, &mask);
        }
        let before = self.context_word(offset_of!(Context, saved_lanes));
        let more = self.text.bits(&mask);
        let saved_lanes = self.text.binary("or", &before, &more);
        self.set_context(offset_of!(Context, saved_lanes), &saved_lanes);
    }

    fn set_operands(&mut self, values: &[Val]) {
        for (row, value) in values.iter().enumerate() {
            self.set_context(offset_of!(Context, operands) + row * MAX_LANES * 8, value);
        }
    }

    pub fn math(&mut self, result: Var, function: MathFn, args: &[Var], mask: Var) -> Val {
        let ty = self.type_of(result);
        let values: Vec<Val> = args.iter().map(|&arg| self.get_as(arg, ty.lanes)).collect();
        self.set_operands(&values);
        let mask = if ty.lanes.is_some() { self.vector(mask) } else { I64.one().constant(1) };
        let lanes = if ty.lanes.is_some() { self.text.bits(&mask) } else { mask };
        let routine = self.context_pointer(offset_of!(Context, math));
        self.text.line(format_args!("  call void {}(ptr %context, i32 {}, {lanes})", routine.name, function as u8));
        let results = self.field(offset_of!(Context, operands));
        self.text.load(ty, &results)
    }

    pub fn random(&mut self, ty: Type) -> Val {
        let states = self.field(offset_of!(Context, randoms));
        let old = self.text.load(ty, &states);
        let new = self.text.with("add", &old, RANDOM_STEP as i64);
        self.text.store(&new, &states);
        new
    }

    /// A step of xorshift in each lane.
    pub fn lucky(&mut self) -> Val {
        let ty = I32.times(self.program.lanes);
        let seeds = self.field(offset_of!(Context, seeds));
        let mut state = self.text.load(ty, &seeds);
        for (op, count) in [("shl", 13), ("lshr", 17), ("shl", 5)] {
            let shifted = self.text.with(op, &state, count);
            state = self.text.binary("xor", &state, &shifted);
        }
        self.text.store(&state, &seeds);
        let bound = self.context_word(offset_of!(Context, bad_luck));
        let bound = self.text.cast("trunc", &bound, I32);
        let bound = self.text.spread(&bound, ty.lanes);
        self.text.test("icmp uge", &state, &bound)
    }
}
