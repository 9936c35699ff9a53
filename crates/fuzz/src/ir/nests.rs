//! Random nests of loops, for the analysis alone. Their elements race, and their accesses are affine and close to each
//! other, so that many just meet and many just miss. An access that would be out of bounds is skipped, and the loop
//! goes on to where its index wraps around into bounds again.

use super::program::{Local, Location, Operand, Program, Step, offsets_in_view};
use super::world::{FIRST_TABLE, FLAT, VIEWS};
use super::writer::{BOUND, INDEX, WRAPPING, Writer, int};
use fastrand::Rng;
use sunda_ir::{BinaryOp, Condition, JavaType, Kind};

const MAX_DEPTH: usize = 2;

struct Generator<'a> {
    code: Writer<'a>,
    /// Arrays of ints.
    arrays: Vec<Local>,
    /// Each with its owner. If there are any, all accesses go to them.
    views: Vec<(Local, Local)>,
    /// The element's number and the induction variables of the open loops, each with its usual coefficient.
    terms: Vec<(Operand, Operand)>,
}

/// It needs a world with slices and views.
pub fn program(random: &mut Rng) -> Program {
    let mut this = Generator { code: Writer::new(random), arrays: FLAT.to_vec(), views: Vec::new(), terms: Vec::new() };
    let code = &mut this.code;
    if code.one_in(3) {
        for owner in VIEWS {
            let view = code.local(Kind::I64);
            let index = code.pick(&[int(0), int(0), INDEX]);
            code.push(Step::Load { to: view, ty: JavaType::Long, at: Location::Element { array: owner, index } });
            this.views.push((owner, view));
        }
    } else if code.one_in(3) {
        let row = code.local(Kind::Ref);
        code.push(Step::Load {
            to: row,
            ty: JavaType::Object,
            at: Location::Element { array: FIRST_TABLE, index: INDEX },
        });
        this.arrays.push(row);
    }
    this.add_term(INDEX);
    this.body(0);
    let result = this.code.local(Kind::I64);
    this.code.push(Step::Set(result, None, vec![Operand::Constant(Kind::I64, 0)]));
    this.code.push(Step::Emit(result));
    this.code.program
}

impl Generator<'_> {
    fn coefficient(&mut self) -> Operand {
        match self.code.random.u8(..8) {
            0 => int(self.code.pick(&WRAPPING)),
            1 => BOUND,
            2 => self.code.binary(BinaryOp::Sub, int(3), BOUND),
            _ => int(self.code.pick(&[0, 1, 1, 1, 2, 3, 4, 4, 8, 9, -1, -2, -4])),
        }
    }

    fn add_term(&mut self, variable: Operand) {
        let coefficient = self.coefficient();
        self.terms.push((variable, coefficient));
    }

    fn body(&mut self, depth: usize) {
        for _ in 0..self.code.random.u8(1..4) {
            if depth < MAX_DEPTH && self.code.one_in(2 + depth as u8) { self.repeat(depth) } else { self.access() }
        }
    }

    fn repeat(&mut self, depth: usize) {
        let (outer, coefficient) = self.code.pick(&self.terms);
        let outer = self.code.converted(Kind::I32, outer);
        let short = self.code.binary(BinaryOp::Rem, BOUND, int(7));
        let length = self.code.pick(&[int(1), int(2), int(3), int(4), int(8), short, short]);
        let moves = self.code.one_in(3);
        let low = if moves { self.code.binary(BinaryOp::Mul, outer, coefficient) } else { int(0) };
        let high = if self.code.one_in(4) { length } else { self.code.binary(BinaryOp::Add, low, length) };
        let (mut header, shift) = self.code.header(low, high);
        header.may_run_away |= moves;
        let open = self.code.open(header);
        let outer_terms = self.terms.clone();
        if moves && self.code.one_in(2) {
            self.terms.clear();
        }
        let counter = self.code.binary(BinaryOp::Sub, Operand::Local(open.counter), shift);
        self.add_term(open.follower().unwrap_or(counter));
        self.body(depth + 1);
        self.terms = outer_terms;
        self.code.close(open);
    }

    /// Its arithmetic is in ints or in longs.
    fn index(&mut self) -> Operand {
        let kind = self.code.pick(&[Kind::I32, Kind::I32, Kind::I64]);
        let near = self.code.pick(&[0, 0, 0, 0, 1, 2, 3, 4, 5, 8, -1, 60]);
        let mut sum = Operand::Constant(kind, (40 + near) as u64);
        if self.code.one_in(5) {
            sum = self.code.binary(BinaryOp::Add, sum, BOUND);
        }
        for (variable, usual) in self.terms.clone() {
            let coefficient = if self.code.one_in(10) { self.coefficient() } else { usual };
            let variable = self.code.converted(kind, variable);
            let term = self.code.binary(BinaryOp::Mul, variable, coefficient);
            sum = self.code.binary(BinaryOp::Add, sum, term);
        }
        sum
    }

    fn access(&mut self) {
        let index = self.index();
        let code = &mut self.code;
        let (ty, at, skip) = if self.views.is_empty() {
            let array = code.pick(&self.arrays);
            let index = code.converted(Kind::I32, index);
            let length = code.local(Kind::I32);
            code.push(Step::Length { to: length, array });
            let skip = code.jump_unless(Condition::Below, index, Operand::Local(length));
            (JavaType::Int, Location::Element { array, index }, skip)
        } else {
            let (owner, view) = code.pick(&self.views);
            let ty = code.pick(&[JavaType::Byte, JavaType::Short, JavaType::Int, JavaType::Int, JavaType::Long]);
            let offset = code.converted(Kind::I64, index);
            let skip = code.jump_unless(Condition::Below, offset, Operand::Constant(Kind::I64, offsets_in_view(ty)));
            (ty, Location::Native { owner, view, offset }, skip)
        };
        if code.one_in(2) {
            code.push(Step::Store { ty, at, value: Operand::Constant(ty.kind(), 7) });
        } else {
            // A load that nothing uses would go.
            let to = code.local(ty.kind());
            code.push(Step::Load { to, ty, at });
            let never = code.jump_unless(Condition::Eq, Operand::Local(to), Operand::Constant(ty.kind(), 12345));
            code.push(Step::Cold(to));
            code.land(&[never]);
        }
        code.land(&[skip]);
    }
}
