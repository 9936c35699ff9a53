//! Random programs. An element stores only to its own rows, slices and views, so the order of elements does not matter.

use super::program::{Local, Location, Operand, Program, Step};
use super::world::{FIRST_SHARED, FIRST_TABLE, FLAT, ROWS, SHARED, Shape, TYPES, VIEWS};
use super::writer::{BOUND, INDEX, OpenLoop, WRAPPING, Writer, int};
use fastrand::Rng;
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, Op, UnaryOp, eval};

const KINDS: [Kind; 4] = [Kind::I32, Kind::I64, Kind::F32, Kind::F64];
/// An element uses so much of its slice.
const SLICE_USED: i32 = 32;

/// Something that can be indexed with an int.
#[derive(Clone, Copy)]
enum Memory {
    Array { array: Local, ty: JavaType },
    Slice { array: Local, start: Operand },
    View { owner: Local, view: Local, ty: JavaType },
}

struct Generator<'a> {
    code: Writer<'a>,
    variables: Vec<Local>,
    own: Vec<Memory>,
    /// Each with its counter as a small int.
    loops: Vec<(OpenLoop, Operand)>,
}

pub fn program(random: &mut Rng, shape: Shape) -> Program {
    let mut this = Generator { code: Writer::new(random), variables: Vec::new(), own: Vec::new(), loops: Vec::new() };
    this.choose_memory(shape);
    for kind in KINDS.into_iter().chain([Kind::I32]) {
        this.variables.push(this.code.set(kind, Op::Convert(kind), &[INDEX]));
    }
    this.block(3);

    let Generator { mut code, variables, .. } = this;
    let mut hash = code.set(Kind::I64, Op::Convert(Kind::I64), &[INDEX]);
    for variable in code.random.choose_multiple(variables, 3) {
        let mut value = Operand::Local(variable);
        if code.program.kinds[variable].is_float() {
            let kind = code.program.kinds[variable];
            value = code.binary(BinaryOp::Mul, value, Operand::Constant(kind, eval::convert(Kind::I32, kind, 1 << 30)));
        }
        let wide = code.converted(Kind::I64, value);
        let scaled = code.binary(BinaryOp::Mul, Operand::Local(hash), int(1_000_003));
        hash = code.set(Kind::I64, Op::Binary(BinaryOp::Add), &[scaled, wide]);
    }
    code.push(Step::Emit(hash));
    code.program
}

impl Memory {
    fn ty(self) -> JavaType {
        match self {
            Memory::Array { ty, .. } | Memory::View { ty, .. } => ty,
            Memory::Slice { .. } => JavaType::Int,
        }
    }
}

impl Generator<'_> {
    fn choose_memory(&mut self, shape: Shape) {
        let code = &mut self.code;
        // Without memory of its own, an element may need no guard.
        let rows = code.pick(if shape.has_slices || shape.has_views { &[0, 0, 1] } else { &[0, 1, 2, 3, 3] });
        for table in code.random.choose_multiple(0..ROWS, rows) {
            let array = code.local(Kind::Ref);
            let at = Location::Element { array: FIRST_TABLE + table, index: INDEX };
            code.push(Step::Load { to: array, ty: JavaType::Object, at });
            self.own.push(Memory::Array { array, ty: TYPES[table] });
        }
        if shape.has_slices {
            let variable = code.binary(BinaryOp::Add, BOUND, int(SLICE_USED));
            let stride = code.pick(&[int(SLICE_USED), variable]);
            let start = code.binary(BinaryOp::Mul, INDEX, stride);
            self.own.extend(FLAT.map(|array| Memory::Slice { array, start }));
        }
        if shape.has_views {
            for owner in VIEWS {
                let view = code.local(Kind::I64);
                code.push(Step::Load {
                    to: view,
                    ty: JavaType::Long,
                    at: Location::Element { array: owner, index: INDEX },
                });
                let ty = code.pick(&[JavaType::Int, JavaType::Int, JavaType::Int, JavaType::Long, JavaType::Short]);
                self.own.push(Memory::View { owner, view, ty });
            }
        }
    }

    fn locate(&mut self, memory: Memory, index: Operand) -> Location {
        let code = &mut self.code;
        match memory {
            Memory::Array { array, .. } => Location::Element { array, index },
            Memory::Slice { array, start } => {
                let fits = code.set(Kind::Bool, Op::Compare(Condition::Below), &[index, int(SLICE_USED)]);
                code.push(Step::Require(fits));
                Location::Element { array, index: code.binary(BinaryOp::Add, start, index) }
            }
            Memory::View { owner, view, ty } => {
                // With half the size for a step, a store meets itself.
                let step = ty.memory_stamp().size_in_bytes() as i32 / code.pick(&[1, 1, 1, 1, 1, 2]);
                let position = code.converted(Kind::I64, index);
                Location::Native { owner, view, offset: code.binary(BinaryOp::Mul, position, int(step)) }
            }
        }
    }

    fn counter(&mut self) -> Operand {
        let back = usize::from(self.code.one_in(4));
        match self.loops.iter().rev().nth(back) {
            Some((open, counter)) => open.follower().filter(|_| self.code.one_in(2)).unwrap_or(*counter),
            None => self.code.binary(BinaryOp::And, INDEX, int(15)),
        }
    }

    fn index(&mut self) -> Operand {
        let counter = self.counter();
        let small = int(self.code.random.i32(0..4));
        match self.code.random.u8(..31) {
            0 | 1 => {
                let any = self.number(Kind::I32, 1);
                self.code.binary(BinaryOp::And, any, int(15))
            }
            2..=5 => self.code.binary(BinaryOp::Add, counter, small),
            6 | 7 => self.code.binary(BinaryOp::Mul, counter, small),
            8 | 9 => {
                let below = self.code.binary(BinaryOp::Sub, counter, small);
                self.code.binary(BinaryOp::Max, below, int(0))
            }
            10 | 11 => small,
            12 | 13 => {
                let stride = self.code.binary(BinaryOp::Rem, BOUND, int(3));
                self.code.binary(BinaryOp::Mul, counter, stride)
            }
            14 => {
                let stride = int(self.code.pick(&WRAPPING));
                self.code.binary(BinaryOp::Mul, counter, stride)
            }
            _ => counter,
        }
    }

    fn load(&mut self) -> Operand {
        let mut index = self.index();
        if !self.own.is_empty() && self.code.one_in(2) {
            let memory = self.code.pick(&self.own);
            return self.load_from(memory, index);
        }
        if self.code.one_in(2) {
            let stride = self.code.pick(&[int(1), int(3), int(20), BOUND]);
            let start = self.code.binary(BinaryOp::Mul, INDEX, stride);
            index = self.code.binary(BinaryOp::Add, start, index);
        }
        let nth = self.code.random.usize(..SHARED.len());
        self.load_from(Memory::Array { array: FIRST_SHARED + nth, ty: SHARED[nth] }, index)
    }

    fn load_from(&mut self, memory: Memory, index: Operand) -> Operand {
        let at = self.locate(memory, index);
        let to = self.code.local(memory.ty().kind());
        self.code.push(Step::Load { to, ty: memory.ty(), at });
        Operand::Local(to)
    }

    fn store_to(&mut self, memory: Memory, index: Operand, value: Operand) {
        let value = self.code.converted(memory.ty().kind(), value);
        let at = self.locate(memory, index);
        self.code.push(Step::Store { ty: memory.ty(), at, value });
    }

    fn number(&mut self, kind: Kind, depth: u32) -> Operand {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
        let next = depth.saturating_sub(1);
        let any = match self.code.random.u8(..if depth == 0 { 6 } else { 14 }) {
            0 => Operand::Local(self.code.pick(&self.variables)),
            1 => int(self.code.pick(&[0, 1, 2, 3, 7, -1, 64, i32::MAX, i32::MIN])),
            2 => self.counter(),
            3 => self.code.pick(&[INDEX, BOUND]),
            4 | 5 => self.load(),
            6 => {
                let other = self.code.pick(&KINDS);
                self.number(other, next)
            }
            7 => {
                let special =
                    if kind.is_int() { [UnaryOp::Not, UnaryOp::BitCount] } else { [UnaryOp::Sqrt, UnaryOp::Floor] };
                let op = self.code.pick(&[UnaryOp::Neg, UnaryOp::Abs, special[0], special[1]]);
                let x = self.number(kind, next);
                Operand::Local(self.code.set(kind, Op::Unary(op), &[x]))
            }
            _ => {
                let ops = [Add, Add, Sub, Mul, Min, Max, Div, Rem, And, Or, Xor, Shl, Shr, Ushr];
                let op = self.code.pick(&ops[..if kind.is_int() { 14 } else { 7 }]);
                let x = self.number(kind, next);
                let y = self.number(kind, next);
                self.code.binary(op, x, y)
            }
        };
        self.code.converted(kind, any)
    }

    fn maybe_jump(&mut self) -> usize {
        let kind = self.code.pick(&KINDS);
        let condition = self.code.pick(&[Condition::Eq, Condition::Lt, Condition::Le]);
        let x = self.number(kind, 1);
        let y = self.number(kind, 0);
        self.code.jump_unless(condition, x, y)
    }

    fn block(&mut self, depth: u32) {
        (0..self.code.random.u8(1..3)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        let variable = self.code.pick(&self.variables);
        let kind = self.code.program.kinds[variable];
        match self.code.random.u8(..if depth == 0 { 10 } else { 25 }) {
            0 => {
                let value = self.number(kind, 2);
                self.code.push(Step::Set(variable, None, vec![value]));
            }
            1 if !self.loops.is_empty() => {
                let jump = self.maybe_jump();
                let (open, _) = self.loops.last_mut().expect("there is one");
                if self.code.one_in(2) { open.breaks.push(jump) } else { open.continues.push(jump) }
            }
            2 if self.code.one_in(2) => {
                let counter = self.counter();
                let sum = self.code.binary(BinaryOp::Add, INDEX, counter);
                let skip = self.code.jump_unless(Condition::Eq, sum, int(29));
                self.code.push(Step::Cold(self.variables[0]));
                self.code.land(&[skip]);
            }
            3..=5 if !self.own.is_empty() => self.store(),
            6 if kind.is_int() && self.code.one_in(2) => self.divide_after_test(variable),
            10..=12 => self.either(|this| this.block(depth - 1), |this| this.block(depth / 2)),
            // Paths that part, meet again and then give up.
            13 => {
                let few = self.code.binary(BinaryOp::And, INDEX, int(3));
                let skip = self.code.jump_unless(Condition::Eq, few, int(1));
                self.block(depth - 1);
                self.code.push(Step::Cold(self.variables[0]));
                self.code.land(&[skip]);
            }
            nth @ 14..=16 if self.loops.len() < 2 && !self.own.is_empty() => {
                self.repeat(|this| this.in_step(if nth == 14 { 2 } else { 1 }))
            }
            17 | 18 if self.loops.len() < 2 => self.repeat(|this| this.search(variable)),
            19 if self.loops.is_empty() && !self.own.is_empty() => self.repeat(|this| this.reread(variable)),
            20 | 21 if self.loops.len() < 2 => self.repeat(|this| this.keep_best(variable)),
            14.. if self.loops.len() < 2 => self.repeat(|this| this.block(depth - 1)),
            _ => {
                use BinaryOp::{Add, Max, Mul, Sub};
                let op = self.code.pick(&[Add, Add, Add, Sub, Mul, Max]);
                let depth = self.code.random.u32(..3);
                let term = self.number(kind, depth);
                self.code.update(variable, op, term);
            }
        }
    }

    /// A test of low bits, and on one of its sides a division that it may or may not show to be exact.
    fn divide_after_test(&mut self, variable: Local) {
        use BinaryOp::{Add, And, Div, Mul, Rem, Shl, Sub};
        let code = &mut self.code;
        let x = code.binary(Sub, Operand::Local(variable), int(30));
        let (op, operand) = code.pick(&[(And, 1), (And, 3), (And, 6), (Rem, 2), (Rem, 4), (Rem, 6)]);
        let rest = code.binary(op, x, int(operand));
        let expected = Operand::Constant(code.program.kind(x), code.random.u64(..2));
        let mut skip = code.jump_unless(Condition::Eq, rest, expected);
        if code.one_in(3) {
            let done = code.push(Step::Jump(0));
            code.land(&[skip]);
            skip = done;
        }
        let (op, operand) = code.pick(&[(Add, 0), (Add, 0), (Add, 2), (Sub, 1), (Mul, 6), (Shl, 1)]);
        let dividend = code.binary(op, x, int(operand));
        let (op, divisor) = code.pick(&[(Div, 2), (Div, 4), (Rem, 2), (Rem, 4)]);
        let result = code.binary(op, dividend, int(divisor));
        code.update(variable, Add, result);
        code.land(&[skip]);
    }

    /// The body of a loop that has no effect, and notes where it is left.
    fn search(&mut self, found: Local) {
        let skips = Vec::from_iter((0..self.code.random.u8(1..4)).map(|_| self.maybe_jump()));
        let counter = self.counter();
        let counter = self.code.converted(self.code.program.kinds[found], counter);
        self.code.push(Step::Set(found, None, vec![counter]));
        let leave = self.code.push(Step::Jump(0));
        self.loops.last_mut().expect("it is in a loop").0.breaks.push(leave);
        self.code.land(&skips);
    }

    /// The body of a loop that compares a term with what it carries, and may note more than that term.
    fn keep_best(&mut self, best: Local) {
        let kind = self.code.program.kinds[best];
        let term = self.number(kind, 3);
        let skip = self.code.jump_unless(Condition::Lt, term, Operand::Local(best));
        self.code.push(Step::Set(best, None, vec![term]));
        let other = self.code.pick(&self.variables);
        let noted = self.number(self.code.program.kinds[other], 0);
        self.code.update(other, BinaryOp::Sub, noted);
        self.code.land(&[skip]);
    }

    /// The body of a loop that walks along one of the element's rows in each round, and may store to any.
    fn reread(&mut self, total: Local) {
        let row = self.code.pick(&self.own);
        self.repeat(|this| {
            let skip = this.code.one_in(2).then(|| this.maybe_jump());
            let index = this.counter();
            let value = this.load_from(row, index);
            let value = this.code.converted(this.code.program.kinds[total], value);
            this.code.update(total, BinaryOp::Add, value);
            this.code.land(skip.as_slice());
        });
        if self.code.one_in(2) {
            self.store();
        }
    }

    fn either(&mut self, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let skip = self.maybe_jump();
        then(self);
        let done = self.code.push(Step::Jump(0));
        self.code.land(&[skip]);
        otherwise(self);
        self.code.land(&[done]);
    }

    /// Steps whose rounds of the innermost loop may well be independent, so that lanes run along it and part at
    /// branches.
    fn in_step(&mut self, depth: u32) {
        let inner = |this: &mut Self| this.in_step(depth - 1);
        let index = self.counter();
        match self.code.random.u8(if depth == 0 { 5..13 } else { 0..7 }) {
            5 => self.statement(0),
            0..=3 => self.either(inner, inner),
            4 => (0..2).for_each(|_| inner(self)),
            _ => {
                let [from, to] = [(); 2].map(|()| self.code.pick(&self.own));
                let distance = self.code.binary(BinaryOp::Sub, index, INDEX);
                let value = match self.code.random.u8(..7) {
                    0 | 1 => self.code.binary(BinaryOp::Div, int(1000), distance),
                    2 => self.load(),
                    3 | 4 => self.load_from(from, index),
                    _ => distance,
                };
                self.store_to(to, index, value);
            }
        }
    }

    fn store(&mut self) {
        let memory = self.code.pick(&self.own);
        let index = self.index();
        let mut value = self.number(memory.ty().kind(), 2);
        if self.code.one_in(2) {
            let old = self.load_from(memory, index);
            value = self.code.binary(BinaryOp::Add, old, value);
        }
        self.store_to(memory, index, value);
    }

    fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let high = match (self.code.random.u8(..7), self.own.first()) {
            (0 | 1, _) => int(self.code.pick(&[1, 3, 9, 19])),
            (2, _) => self.code.binary(BinaryOp::Rem, INDEX, int(23)),
            (3, Some(&Memory::Array { array, .. })) => {
                let to = self.code.local(Kind::I32);
                self.code.push(Step::Length { to, array });
                Operand::Local(to)
            }
            _ => BOUND,
        };
        let low = int(self.code.pick(&[0, 0, 1]));
        let (header, shift) = self.code.header(low, high);
        let open = self.code.open(header);
        let unshifted = self.code.binary(BinaryOp::Sub, Operand::Local(open.counter), shift);
        let counter = self.code.converted(Kind::I32, unshifted);
        self.loops.push((open, counter));
        body(self);
        let (open, _) = self.loops.pop().expect("it was pushed");
        self.code.close(open);
    }
}
