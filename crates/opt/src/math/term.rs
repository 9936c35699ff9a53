//! Formulas in Rust's own notation, which append to a function as they are evaluated.

use std::cell::{Cell, RefCell};
use sunda_ir::{BinaryOp, Block, Condition, Function, Kind, Op, Stamp, Terminator, UnaryOp, Value};

pub(super) struct Builder<'a> {
    func: RefCell<&'a mut Function>,
    block: Cell<Block>,
}

/// What a term needs of its builder, without the lifetime of the function.
trait Builds {
    fn with(&self, work: &mut dyn FnMut(&mut Function, &Cell<Block>));
}

impl Builds for Builder<'_> {
    fn with(&self, work: &mut dyn FnMut(&mut Function, &Cell<Block>)) {
        work(&mut self.func.borrow_mut(), &self.block);
    }
}

impl<'a> Builder<'a> {
    pub fn new(func: &'a mut Function, block: Block) -> Builder<'a> {
        Builder { func: RefCell::new(func), block: Cell::new(block) }
    }

    pub fn term(&self, value: Value) -> Term<'_> {
        Term { builder: self, value }
    }

    pub fn end(&self, end: Terminator) {
        self.func.borrow_mut()[self.block.get()].end = end;
    }
}

#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    builder: &'a dyn Builds,
    pub value: Value,
}

/// A term, a double or a long.
pub(super) trait Operand<'a>: Copy {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        Term { value: other.edit(|func, _| func.constant(Kind::F64, self.to_bits())), ..other }
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        Term { value: other.edit(|func, _| func.int(Kind::I64, self)), ..other }
    }
}

impl<'a> Term<'a> {
    fn edit<T>(self, mut work: impl FnMut(&mut Function, &Cell<Block>) -> T) -> T {
        let mut result = None;
        self.builder.with(&mut |func, block| result = Some(work(func, block)));
        result.expect("the builder has done the work")
    }

    pub fn apply(self, op: Op, others: &[Term<'a>]) -> Term<'a> {
        let args: Vec<Value> = [self].iter().chain(others).map(|term| term.value).collect();
        Term { value: self.edit(|func, block| func.build(block.get(), op, &args)), ..self }
    }

    pub fn constant(self, kind: Kind, bits: u64) -> Term<'a> {
        Term { value: self.edit(|func, _| func.constant(kind, bits)), ..self }
    }

    pub fn unary(self, op: UnaryOp) -> Term<'a> {
        self.apply(Op::Unary(op), &[])
    }

    pub fn binary(self, op: BinaryOp, y: impl Operand<'a>) -> Term<'a> {
        self.apply(Op::Binary(op), &[y.beside(self)])
    }

    pub fn abs(self) -> Term<'a> {
        self.unary(UnaryOp::Abs)
    }

    /// `self * y + z`, rounded once.
    pub fn fma(self, y: impl Operand<'a>, z: impl Operand<'a>) -> Term<'a> {
        self.apply(Op::Fma, &[y.beside(self), z.beside(self)])
    }

    pub fn to(self, kind: Kind) -> Term<'a> {
        self.apply(Op::Convert(kind), &[])
    }

    pub fn bits(self) -> Term<'a> {
        self.apply(Op::Bitcast(Kind::I64), &[])
    }

    pub fn as_double(self) -> Term<'a> {
        self.apply(Op::Bitcast(Kind::F64), &[])
    }

    /// This, which is not negative, with the sign of `y`.
    pub fn signed_as(self, y: Term<'a>) -> Term<'a> {
        (self.bits() | y.bits() & i64::MIN).as_double()
    }

    pub fn compare(self, condition: Condition, y: impl Operand<'a>) -> Term<'a> {
        self.apply(Op::Compare(condition), &[y.beside(self)])
    }

    pub fn equals(self, y: impl Operand<'a>) -> Term<'a> {
        self.compare(Condition::Eq, y)
    }

    pub fn below(self, y: impl Operand<'a>) -> Term<'a> {
        self.compare(Condition::Lt, y)
    }

    pub fn above(self, y: impl Operand<'a>) -> Term<'a> {
        y.beside(self).below(self)
    }

    /// By this condition, one of two values that are both computed.
    pub fn select(self, x: impl Operand<'a>, y: impl Operand<'a>) -> Term<'a> {
        self.apply(Op::Select, &[x.beside(self), y.beside(self)])
    }

    /// `usual` if this condition holds. Only otherwise is `other` computed.
    pub fn or_else(self, usual: Term<'a>, other: impl FnOnce() -> Term<'a>) -> Term<'a> {
        if let Some(bits) = self.edit(|func, _| func.as_constant(self.value)) {
            return if bits != 0 { usual } else { other() };
        }
        let join = self.edit(|func, block| {
            let [yes, no, join] = [(); 3].map(|()| func.new_block());
            func[block.replace(no)].end = Terminator::Branch(self.value, [yes, no]);
            func[yes].end = Terminator::Jump(join, vec![usual.value]);
            join
        });
        self.pass(join, [other()])[0]
    }

    /// Applies `step` to some doubles, and again while it says so.
    pub fn repeat<const N: usize>(
        first: [Term<'a>; N],
        step: impl FnOnce([Term<'a>; N]) -> ([Term<'a>; N], Term<'a>),
    ) -> [Term<'a>; N] {
        let header = first[0].edit(|func, _| func.new_block());
        let (next, goes_on) = step(first[0].pass(header, first));
        goes_on.edit(|func, block| {
            let [latch, exit] = [(); 2].map(|()| func.new_block());
            func[block.replace(exit)].end = Terminator::Branch(goes_on.value, [latch, exit]);
            func[latch].end = Terminator::Jump(header, next.map(|term| term.value).into());
        });
        next
    }

    /// Goes on in a block that has no parameters yet, and gives them.
    fn pass<const N: usize>(self, target: Block, doubles: [Term<'a>; N]) -> [Term<'a>; N] {
        self.edit(|func, block| {
            func[block.replace(target)].end = Terminator::Jump(target, doubles.map(|term| term.value).into());
            doubles.map(|term| Term { value: func.add_param(target, Stamp::any(Kind::F64)), ..term })
        })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<'a, T: Operand<'a>> std::ops::$name<T> for Term<'a> {
            type Output = Term<'a>;

            fn $method(self, y: T) -> Term<'a> {
                self.binary(BinaryOp::$op, y)
            }
        }
    )*};
}
// A shift to the right brings in zeros.
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div);
operators!(BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Ushr);

impl<'a> std::ops::Neg for Term<'a> {
    type Output = Term<'a>;

    fn neg(self) -> Term<'a> {
        self.unary(UnaryOp::Neg)
    }
}

impl<'a> std::ops::Not for Term<'a> {
    type Output = Term<'a>;

    fn not(self) -> Term<'a> {
        self.unary(UnaryOp::Not)
    }
}
