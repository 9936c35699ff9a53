//! Random programs. An element stores only to its own rows, so the order of elements does not matter.

use super::program::{Local, Operand, Program, Step};
use super::world::{ROWS, SHARED, TYPES};
use fastrand::Rng;
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, Op, UnaryOp, eval};

const KINDS: [Kind; 4] = [Kind::I32, Kind::I64, Kind::F32, Kind::F64];
const INDEX: Operand = Operand::Local(0);
const BOUND: Operand = Operand::Local(1);

#[derive(Clone, Copy)]
struct Array {
    local: Local,
    ty: JavaType,
}

/// The jumps to a loop's end, and to its next round, that have no target yet.
struct OpenLoop {
    counter: Local,
    jumps: [Vec<usize>; 2],
}

struct Writer<'a> {
    random: &'a mut Rng,
    program: Program,
    variables: Vec<Local>,
    own: Vec<Array>,
    shared: Vec<Array>,
    loops: Vec<OpenLoop>,
}

fn int(value: i32) -> Operand {
    Operand::Constant(Kind::I32, value as u64)
}

/// Its arguments are those of [`super::world::World`].
pub fn program(random: &mut Rng) -> Program {
    let kinds = [&[Kind::I32; 2][..], &[Kind::Ref; ROWS + SHARED.len()]].concat();
    let shared = (2 + ROWS..).zip(SHARED).map(|(local, ty)| Array { local, ty }).collect();
    let program = Program { arguments: kinds.len() - 1, kinds, steps: Vec::new() };
    let mut this = Writer { random, program, variables: Vec::new(), own: Vec::new(), shared, loops: Vec::new() };
    // Without rows of its own, an element may need no guard.
    for table in this.random.choose_multiple(0..ROWS, [0, 1, 2, 3, 3][this.random.clone().usize(..5)]) {
        let to = this.local(Kind::Ref);
        this.push(Step::Load { to, ty: JavaType::Object, array: 2 + table, index: INDEX });
        this.own.push(Array { local: to, ty: TYPES[table] });
    }
    for kind in KINDS.into_iter().chain([Kind::I32]) {
        let variable = this.set(kind, Op::Convert(kind), &[INDEX]);
        this.variables.push(variable);
    }
    this.block(3);

    let mut hash = this.set(Kind::I64, Op::Convert(Kind::I64), &[INDEX]);
    for variable in this.random.choose_multiple(this.variables.clone(), 3) {
        let mut value = Operand::Local(variable);
        if let kind @ (Kind::F32 | Kind::F64) = this.program.kinds[variable] {
            value = this.binary(BinaryOp::Mul, value, Operand::Constant(kind, eval::convert(Kind::I32, kind, 1 << 30)));
        }
        let wide = Operand::Local(this.set(Kind::I64, Op::Convert(Kind::I64), &[value]));
        let scaled = this.binary(BinaryOp::Mul, Operand::Local(hash), Operand::Constant(Kind::I64, 1_000_003));
        hash = this.set(Kind::I64, Op::Binary(BinaryOp::Add), &[scaled, wide]);
    }
    this.push(Step::Emit(hash));
    this.program
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn local(&mut self, kind: Kind) -> Local {
        self.program.kinds.push(kind);
        self.program.kinds.len() - 1
    }

    fn push(&mut self, step: Step) -> usize {
        self.program.steps.push(step);
        self.program.steps.len() - 1
    }

    /// Makes the jumps go to the next step.
    fn land(&mut self, jumps: &[usize]) {
        let here = self.program.steps.len();
        for &jump in jumps {
            if let Step::Jump(target) | Step::JumpUnless(_, target) = &mut self.program.steps[jump] {
                *target = here;
            }
        }
    }

    fn set(&mut self, kind: Kind, op: Op, operands: &[Operand]) -> Local {
        let to = self.local(kind);
        self.push(Step::Set(to, Some(op), operands.to_vec()));
        to
    }

    fn binary(&mut self, op: BinaryOp, x: Operand, y: Operand) -> Operand {
        Operand::Local(self.set(self.program.kind(x), Op::Binary(op), &[x, y]))
    }

    fn counter(&mut self) -> Operand {
        let back = self.random.usize(..4) / 3;
        let around = self.loops.iter().rev().nth(back).map(|open| Operand::Local(open.counter));
        around.unwrap_or_else(|| self.binary(BinaryOp::And, INDEX, int(15)))
    }

    fn index(&mut self) -> Operand {
        let (counter, small) = (self.counter(), int(self.random.i32(0..4)));
        match self.random.u8(..14) {
            0 => {
                let any = self.number(Kind::I32, 1);
                self.binary(BinaryOp::And, any, int(15))
            }
            1 | 2 => self.binary(BinaryOp::Add, counter, small),
            3 => self.binary(BinaryOp::Mul, counter, small),
            4 => {
                let below = self.binary(BinaryOp::Sub, counter, small);
                self.binary(BinaryOp::Max, below, int(0))
            }
            5 => small,
            _ => counter,
        }
    }

    fn load(&mut self) -> Operand {
        let (is_own, mut index) = (!self.own.is_empty() && self.random.bool(), self.index());
        let Array { local: array, ty } = self.pick(&if is_own { self.own.clone() } else { self.shared.clone() });
        if !is_own && self.random.bool() {
            let stride = self.pick(&[int(1), int(3), int(20), BOUND]);
            let start = self.binary(BinaryOp::Mul, INDEX, stride);
            index = self.binary(BinaryOp::Add, start, index);
        }
        let to = self.local(ty.kind());
        self.push(Step::Load { to, ty, array, index });
        Operand::Local(to)
    }

    fn number(&mut self, kind: Kind, depth: u32) -> Operand {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
        let next = depth.saturating_sub(1);
        let any = match self.random.u8(..if depth == 0 { 6 } else { 14 }) {
            0 => Operand::Local(self.pick(&self.variables.clone())),
            1 => int(self.pick(&[0, 1, 2, 3, 7, -1, 64, i32::MAX, i32::MIN])),
            2 => self.counter(),
            3 => self.pick(&[INDEX, BOUND]),
            4 | 5 => self.load(),
            6 => {
                let other = self.pick(&KINDS);
                self.number(other, next)
            }
            7 => {
                let special =
                    if kind.is_int() { [UnaryOp::Not, UnaryOp::BitCount] } else { [UnaryOp::Sqrt, UnaryOp::Floor] };
                let (op, x) =
                    (self.pick(&[UnaryOp::Neg, UnaryOp::Abs, special[0], special[1]]), self.number(kind, next));
                Operand::Local(self.set(kind, Op::Unary(op), &[x]))
            }
            _ => {
                let ops = [Add, Add, Sub, Mul, Min, Max, Div, Rem, And, Or, Xor, Shl, Shr, Ushr];
                let (op, x, y) = (
                    self.pick(&ops[..if kind.is_int() { 14 } else { 7 }]),
                    self.number(kind, next),
                    self.number(kind, next),
                );
                self.binary(op, x, y)
            }
        };
        self.converted(kind, any)
    }

    fn converted(&mut self, kind: Kind, any: Operand) -> Operand {
        if self.program.kind(any) == kind { any } else { Operand::Local(self.set(kind, Op::Convert(kind), &[any])) }
    }

    fn jump_unless(&mut self, condition: Condition, x: Operand, y: Operand) -> usize {
        let holds = self.set(Kind::Bool, Op::Compare(condition), &[x, y]);
        self.push(Step::JumpUnless(holds, 0))
    }

    fn maybe_jump(&mut self) -> usize {
        let (kind, condition) = (self.pick(&KINDS), self.pick(&[Condition::Eq, Condition::Lt, Condition::Le]));
        let (x, y) = (self.number(kind, 1), self.number(kind, 0));
        self.jump_unless(condition, x, y)
    }

    fn block(&mut self, depth: u32) {
        (0..self.random.u8(1..3)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        let variable = self.pick(&self.variables.clone());
        let (kind, old) = (self.program.kinds[variable], Operand::Local(variable));
        match self.random.u8(..if depth == 0 { 10 } else { 25 }) {
            0 => {
                let value = self.number(kind, 2);
                self.push(Step::Set(variable, None, vec![value]));
            }
            1 if !self.loops.is_empty() => {
                let (jump, way) = (self.maybe_jump(), self.random.usize(..2));
                self.loops.last_mut().into_iter().for_each(|open| open.jumps[way].push(jump));
            }
            2 if self.random.bool() => {
                let counter = self.counter();
                let sum = self.binary(BinaryOp::Add, INDEX, counter);
                let skip = self.jump_unless(Condition::Eq, sum, int(29));
                self.push(Step::Cold(self.variables[0]));
                self.land(&[skip]);
            }
            3..=5 if !self.own.is_empty() => self.store(),
            10..=12 => self.either(|this| this.block(depth - 1), |this| this.block(depth / 2)),
            // Paths that part, meet again and then give up.
            13 => {
                let few = self.binary(BinaryOp::And, INDEX, int(3));
                let skip = self.jump_unless(Condition::Eq, few, int(1));
                self.block(depth - 1);
                self.push(Step::Cold(self.variables[0]));
                self.land(&[skip]);
            }
            nth @ 14..=16 if self.loops.len() < 2 && !self.own.is_empty() => {
                self.repeat(|this| this.in_step(if nth == 14 { 2 } else { 1 }))
            }
            14.. if self.loops.len() < 2 => self.repeat(|this| this.block(depth - 1)),
            _ => {
                use BinaryOp::{Add, Max, Mul, Sub};
                let (op, depth) = (self.pick(&[Add, Add, Add, Sub, Mul, Max]), self.random.u32(..3));
                let term = self.number(kind, depth);
                self.push(Step::Set(variable, Some(Op::Binary(op)), vec![old, term]));
            }
        }
    }

    fn either(&mut self, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let skip = self.maybe_jump();
        then(self);
        let done = self.push(Step::Jump(0));
        self.land(&[skip]);
        otherwise(self);
        self.land(&[done]);
    }

    /// Steps whose rounds of the innermost loop may well be independent, so that lanes run along it and part at branches.
    fn in_step(&mut self, depth: u32) {
        let (inner, index) = (|this: &mut Self| this.in_step(depth - 1), self.counter());
        match self.random.u8(if depth == 0 { 5..13 } else { 0..6 }) {
            0..=3 => self.either(inner, inner),
            4 => (0..2).for_each(|_| inner(self)),
            5 => self.statement(0),
            _ => {
                let Array { local: array, ty } = self.pick(&self.own.clone());
                let distance = self.binary(BinaryOp::Sub, index, INDEX);
                let value = match self.random.u8(..5) {
                    0 | 1 => self.binary(BinaryOp::Div, int(1000), distance),
                    2 => self.load(),
                    _ => distance,
                };
                let value = self.converted(ty.kind(), value);
                self.push(Step::Store { ty, array, index, value });
            }
        }
    }

    fn store(&mut self) {
        let (Array { local: array, ty }, index) = (self.pick(&self.own.clone()), self.index());
        let mut value = self.number(ty.kind(), 2);
        if self.random.bool() {
            let to = self.local(ty.kind());
            self.push(Step::Load { to, ty, array, index });
            value = self.binary(BinaryOp::Add, Operand::Local(to), value);
        }
        self.push(Step::Store { ty, array, index, value });
    }

    /// With its test in front and at the bottom, as the front end leaves a loop.
    fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let high = match self.random.u8(..7) {
            0 | 1 => int(self.pick(&[1, 3, 9, 19])),
            2 => self.binary(BinaryOp::Rem, INDEX, int(23)),
            3 if !self.own.is_empty() => {
                let (to, array) = (self.local(Kind::I32), self.pick(&self.own.clone()).local);
                self.push(Step::Length { to, array });
                Operand::Local(to)
            }
            _ => BOUND,
        };
        let (low, step) = (int(self.pick(&[0, 0, 1])), self.pick(&[1, 1, 1, 1, 1, 2, -1]));
        let (counter, condition) = (self.local(Kind::I32), self.pick(&[Condition::Lt, Condition::Lt, Condition::Le]));
        let (start, x, y) =
            if step > 0 { (low, Operand::Local(counter), high) } else { (high, low, Operand::Local(counter)) };
        self.push(Step::Set(counter, None, vec![start]));
        let skip = self.jump_unless(condition, x, y);

        let header = self.program.steps.len();
        self.loops.push(OpenLoop { counter, jumps: [vec![skip], Vec::new()] });
        body(self);
        let [mut ends, rounds] = self.loops.pop().expect("it was pushed").jumps;
        self.land(&rounds);
        self.push(Step::Set(counter, Some(Op::Binary(BinaryOp::Add)), vec![Operand::Local(counter), int(step)]));
        ends.push(self.jump_unless(condition, x, y));
        self.push(Step::Jump(header));
        self.land(&ends);
    }
}
