//! What both generators need to write a program: locals, arithmetic, jumps and loops.

use super::program::{Local, Operand, Program, Step};
use super::world::{FIRST_TABLE, VIEWS};
use fastrand::Rng;
use sunda_ir::{BinaryOp, Condition, Kind, Op};

/// The element's number, and an int from 0 to 21 that all elements have.
pub const INDEX: Operand = Operand::Local(0);
pub const BOUND: Operand = Operand::Local(1);
/// Small multiples of these wrap around to small ints.
pub const WRAPPING: [i32; 5] = [i32::MIN, 1 << 30, -(1 << 30), 0x5555_5556, i32::MAX];
/// A loop that might go on for long is left after so many rounds.
const FUEL: i32 = 12;

pub fn int(value: i32) -> Operand {
    Operand::Constant(Kind::I32, value as u64)
}

pub struct Writer<'a> {
    pub random: &'a mut Rng,
    pub program: Program,
}

/// How a loop counts.
#[derive(Clone, Copy)]
pub struct Header {
    pub start: Operand,
    pub limit: Operand,
    pub step: i64,
    pub is_inclusive: bool,
    /// Whether it needs another exit, since it may wrap around or have far to go.
    pub may_run_away: bool,
}

/// A loop whose body is being written.
pub struct OpenLoop {
    header: Header,
    first_step: usize,
    pub counter: Local,
    /// The other induction variables, each with how it moves.
    followers: Vec<(Local, BinaryOp, Operand)>,
    /// The jumps that have no target yet.
    pub breaks: Vec<usize>,
    pub continues: Vec<usize>,
}

impl OpenLoop {
    pub fn follower(&self) -> Option<Operand> {
        self.followers.first().map(|follower| Operand::Local(follower.0))
    }
}

impl Writer<'_> {
    /// The program's arguments are those of [`super::world::World`].
    pub fn new(random: &mut Rng) -> Writer<'_> {
        let mut kinds = vec![Kind::I32; FIRST_TABLE];
        kinds.resize(VIEWS[1] + 1, Kind::Ref);
        Writer { random, program: Program { arguments: kinds.len() - 1, kinds, steps: Vec::new() } }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    pub fn local(&mut self, kind: Kind) -> Local {
        self.program.kinds.push(kind);
        self.program.kinds.len() - 1
    }

    pub fn push(&mut self, step: Step) -> usize {
        self.program.steps.push(step);
        self.program.steps.len() - 1
    }

    /// Makes the jumps go to the next step.
    pub fn land(&mut self, jumps: &[usize]) {
        let here = self.program.steps.len();
        for &jump in jumps {
            if let Step::Jump(target) | Step::JumpUnless(_, target) = &mut self.program.steps[jump] {
                *target = here;
            }
        }
    }

    pub fn set(&mut self, kind: Kind, op: Op, operands: &[Operand]) -> Local {
        let to = self.local(kind);
        self.push(Step::Set(to, Some(op), operands.to_vec()));
        to
    }

    fn copy(&mut self, from: Operand) -> Local {
        let to = self.local(self.program.kind(from));
        self.push(Step::Set(to, None, vec![from]));
        to
    }

    pub fn update(&mut self, local: Local, op: BinaryOp, by: Operand) {
        self.push(Step::Set(local, Some(Op::Binary(op)), vec![Operand::Local(local), by]));
    }

    /// The second operand is converted to the kind of the first.
    pub fn binary(&mut self, op: BinaryOp, x: Operand, y: Operand) -> Operand {
        let kind = self.program.kind(x);
        let y = self.converted(kind, y);
        Operand::Local(self.set(kind, Op::Binary(op), &[x, y]))
    }

    pub fn converted(&mut self, kind: Kind, any: Operand) -> Operand {
        if self.program.kind(any) == kind { any } else { Operand::Local(self.set(kind, Op::Convert(kind), &[any])) }
    }

    pub fn jump_unless(&mut self, condition: Condition, x: Operand, y: Operand) -> usize {
        let holds = self.set(Kind::Bool, Op::Compare(condition), &[x, y]);
        self.push(Step::JumpUnless(holds, 0))
    }

    /// A loop from one small int to another, or back. It may count in longs, by other steps, or at the end of its
    /// range. Also gives what has been added to both.
    pub fn header(&mut self, low: Operand, high: Operand) -> (Header, Operand) {
        let kind = if self.one_in(6) { Kind::I64 } else { Kind::I32 };
        let most = if kind == Kind::I64 { i64::MAX } else { i32::MAX.into() };
        let is_wild = self.one_in(12);
        let step = if is_wild {
            self.pick(&[1, -1, 2, -3, 1 << 30, -(1 << 30), most, !most, most / 3 + 1])
        } else {
            self.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 7, -1, -1, -2, -5])
        };
        let is_shifted = is_wild || self.one_in(10);
        let near = self.random.i64(0..20);
        let origin = if is_shifted {
            self.pick(&[most - near, most - near / 4, !most + near, !most, !most, 1000, -9])
        } else {
            0
        };
        let shift = Operand::Constant(kind, origin as u64);
        let [low, high] = [low, high].map(|end| self.binary(BinaryOp::Add, shift, end));
        let [start, limit] = if step > 0 { [low, high] } else { [high, low] };
        let may_run_away = is_wild || origin > 1000 || (origin < -1000 && step < 0);
        (Header { start, limit, step, is_inclusive: self.one_in(3), may_run_away }, shift)
    }

    /// With its test in front and at the bottom, as the front end leaves a loop. One that may run away can do without
    /// the first.
    pub fn open(&mut self, header: Header) -> OpenLoop {
        let counter = self.copy(header.start);
        let mut followers = Vec::new();
        if self.one_in(4) {
            let variable = self.binary(BinaryOp::And, BOUND, int(3));
            let stride = self.pick(&[int(1), int(2), variable, variable]);
            let (op, start) = self.pick(&[(BinaryOp::Add, 0), (BinaryOp::Add, 1), (BinaryOp::Sub, 25)]);
            followers.push((self.copy(int(start)), op, stride));
        }
        let fuel = header.may_run_away.then(|| self.copy(int(FUEL)));
        let mut open =
            OpenLoop { header, first_step: 0, counter, followers, breaks: Vec::new(), continues: Vec::new() };
        if !header.may_run_away || self.one_in(2) {
            self.test(&mut open);
        }
        open.first_step = self.program.steps.len();
        if let Some(fuel) = fuel {
            self.update(fuel, BinaryOp::Sub, int(1));
            let left = self.binary(BinaryOp::Max, Operand::Local(fuel), int(0));
            open.breaks.push(self.jump_unless(Condition::Lt, int(0), left));
        }
        open
    }

    pub fn close(&mut self, mut open: OpenLoop) {
        self.land(&open.continues);
        for &(follower, op, stride) in &open.followers {
            self.update(follower, op, stride);
        }
        let step = Operand::Constant(self.program.kinds[open.counter], open.header.step as u64);
        self.update(open.counter, BinaryOp::Add, step);
        self.test(&mut open);
        self.push(Step::Jump(open.first_step));
        self.land(&open.breaks);
    }

    fn test(&mut self, open: &mut OpenLoop) {
        let Header { limit, step, is_inclusive, .. } = open.header;
        let counter = Operand::Local(open.counter);
        let [x, y] = if step > 0 { [counter, limit] } else { [limit, counter] };
        open.breaks.push(self.jump_unless(if is_inclusive { Condition::Le } else { Condition::Lt }, x, y));
    }
}
