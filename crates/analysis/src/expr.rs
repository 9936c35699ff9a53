//! Arithmetic that is in no function yet.
//!
//! The analysis states bounds and conditions as expressions over a function's values. They have the meaning and the
//! stamps of the IR's own operations, and they fold as they are made. So one formula serves twice: where constants and
//! stamps decide it, it is a proof, and otherwise it is the check to make at run time.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use sunda_ir::{BinaryOp, Block, Condition, Function, Kind, Op, Stamp, UnaryOp, Value, eval, infer};

/// An int, a long or a condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    node: Node,
    stamp: Stamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Node {
    Constant(i64),
    Value(Value),
    Apply(Op, Rc<[Expr]>),
}

impl Expr {
    pub fn constant(kind: Kind, value: i64) -> Expr {
        let value = kind.normalize(value as u64) as i64;
        Expr { node: Node::Constant(value), stamp: Stamp::ranged(kind, value.into(), value.into()) }
    }

    pub fn long(value: i64) -> Expr {
        Expr::constant(Kind::I64, value)
    }

    pub fn boolean(value: bool) -> Expr {
        Expr::constant(Kind::Bool, value.into())
    }

    pub fn value(func: &Function, value: Value) -> Expr {
        match func.as_int(value) {
            Some(constant) => Expr::constant(func.kind(value), constant),
            None => Expr { node: Node::Value(value), stamp: func[value].stamp },
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        if let Node::Constant(value) = self.node { Some(value) } else { None }
    }

    pub fn is_true(&self) -> bool {
        self.as_constant() == Some(1)
    }

    pub fn is_false(&self) -> bool {
        self.as_constant() == Some(0)
    }

    fn kind(&self) -> Kind {
        self.stamp.kind()
    }

    fn range(&self) -> (i128, i128) {
        self.stamp.range().expect("an expression is an integer or a condition")
    }

    /// Takes one operand or two.
    fn apply(op: Op, args: &[&Expr]) -> Expr {
        let first = args[0];
        let last = args[args.len() - 1];
        let stamp = infer::stamp(op, &[first.stamp, last.stamp][..args.len()]);
        let constants = first.as_constant().zip(last.as_constant());
        let folded = constants.and_then(|(x, y)| eval::evaluate(op, last.kind(), &[x as u64, y as u64][..args.len()]));
        match (folded, stamp.range()) {
            (Some(bits), _) => Expr::constant(stamp.kind(), bits as i64),
            (None, Some((lo, hi))) if lo == hi => Expr::constant(stamp.kind(), lo as i64),
            _ => Expr { node: Node::Apply(op, args.iter().map(|&arg| arg.clone()).collect()), stamp },
        }
    }

    fn binary(&self, op: BinaryOp, other: &Expr) -> Expr {
        debug_assert_eq!(self.kind(), other.kind());
        let identity = op.identity(self.kind()).map(|bits| bits as i64);
        match op {
            _ if identity.is_some() && other.as_constant() == identity => self.clone(),
            _ if identity.is_some() && self.as_constant() == identity => other.clone(),
            BinaryOp::Sub if other.as_constant() == Some(0) => self.clone(),
            BinaryOp::Sub if self == other => Expr::constant(self.kind(), 0),
            BinaryOp::Div if other.as_constant() == Some(1) => self.clone(),
            _ => Expr::apply(Op::Binary(op), &[self, other]),
        }
    }

    pub fn plus(&self, other: &Expr) -> Expr {
        self.binary(BinaryOp::Add, other)
    }

    pub fn plus_constant(&self, constant: i64) -> Expr {
        self.plus(&Expr::constant(self.kind(), constant))
    }

    pub fn minus(&self, other: &Expr) -> Expr {
        self.binary(BinaryOp::Sub, other)
    }

    pub fn times(&self, other: &Expr) -> Expr {
        self.binary(BinaryOp::Mul, other)
    }

    pub fn quotient(&self, divisor: &Expr) -> Expr {
        self.binary(BinaryOp::Div, divisor)
    }

    /// It has the sign of the dividend, as in Java.
    pub fn remainder(&self, divisor: &Expr) -> Expr {
        self.binary(BinaryOp::Rem, divisor)
    }

    pub fn negated(&self) -> Expr {
        Expr::apply(Op::Unary(UnaryOp::Neg), &[self])
    }

    pub fn abs(&self) -> Expr {
        if self.stamp.is_non_negative() { self.clone() } else { Expr::apply(Op::Unary(UnaryOp::Abs), &[self]) }
    }

    /// The lesser of the two, and the greater.
    pub fn sorted(&self, other: &Expr) -> [Expr; 2] {
        if self.range().1 <= other.range().0 || self == other {
            [self.clone(), other.clone()]
        } else if other.range().1 <= self.range().0 {
            [other.clone(), self.clone()]
        } else {
            [self.binary(BinaryOp::Min, other), self.binary(BinaryOp::Max, other)]
        }
    }

    pub fn min(&self, other: &Expr) -> Expr {
        let [lesser, _] = self.sorted(other);
        lesser
    }

    pub fn max(&self, other: &Expr) -> Expr {
        let [_, greater] = self.sorted(other);
        greater
    }

    pub fn convert(&self, kind: Kind) -> Expr {
        if self.kind() == kind { self.clone() } else { Expr::apply(Op::Convert(kind), &[self]) }
    }

    pub fn is_less(&self, other: &Expr) -> Expr {
        Expr::apply(Op::Compare(Condition::Lt), &[self, other])
    }

    pub fn is_at_most(&self, other: &Expr) -> Expr {
        Expr::apply(Op::Compare(Condition::Le), &[self, other])
    }

    /// Compares without signs.
    pub fn is_below(&self, other: &Expr) -> Expr {
        Expr::apply(Op::Compare(Condition::Below), &[self, other])
    }

    pub fn and(&self, other: &Expr) -> Expr {
        if self.implies(other) {
            self.clone()
        } else if other.implies(self) {
            other.clone()
        } else {
            self.binary(BinaryOp::And, other)
        }
    }

    pub fn or(&self, other: &Expr) -> Expr {
        if self.implies(other) {
            other.clone()
        } else if other.implies(self) {
            self.clone()
        } else {
            self.binary(BinaryOp::Or, other)
        }
    }

    /// Whether the shapes of two conditions show that the other holds if this one does.
    pub fn implies(&self, other: &Expr) -> bool {
        const AND: Op = Op::Binary(BinaryOp::And);
        const LESS: Op = Op::Compare(Condition::Lt);
        match (&self.node, &other.node) {
            _ if self.is_false() || other.is_true() || self == other => true,
            (_, Node::Apply(AND, parts)) => parts.iter().all(|part| self.implies(part)),
            (Node::Apply(AND, parts), _) => parts.iter().any(|part| part.implies(other)),
            (Node::Apply(LESS, ours), Node::Apply(LESS, theirs)) => {
                ours[1] == theirs[1] && theirs[0].range().1 <= ours[0].range().0
            }
            _ => false,
        }
    }

    pub fn evaluate(&self, bits_of: &dyn Fn(Value) -> u64) -> i64 {
        match &self.node {
            Node::Constant(constant) => *constant,
            Node::Value(value) => bits_of(*value) as i64,
            Node::Apply(op, args) => {
                let bits: Vec<u64> = args.iter().map(|arg| arg.evaluate(bits_of) as u64).collect();
                eval::evaluate(*op, args[0].kind(), &bits).expect("an expression is arithmetic") as i64
            }
        }
    }

    /// Adds the instructions to the end of a block, where all its values must be defined.
    pub fn build(&self, func: &mut Function, block: Block) -> Value {
        match &self.node {
            Node::Constant(constant) => func.int(self.kind(), *constant),
            Node::Value(value) => *value,
            Node::Apply(op, args) => {
                let args: Vec<Value> = args.iter().map(|arg| arg.build(func, block)).collect();
                func.build(block, *op, &args)
            }
        }
    }
}

/// Widening is not shown.
impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (op, args) = match &self.node {
            Node::Constant(constant) if self.kind() == Kind::Bool => return write!(f, "{}", *constant != 0),
            Node::Constant(constant) => return write!(f, "{constant}"),
            Node::Value(value) => return write!(f, "{value}"),
            Node::Apply(op, args) => (op, args),
        };
        let sign = match op {
            Op::Convert(Kind::I64) => return write!(f, "{}", args[0]),
            Op::Convert(_) => return write!(f, "int({})", args[0]),
            Op::Unary(UnaryOp::Neg) => return write!(f, "-{}", args[0]),
            Op::Binary(BinaryOp::Add) => "+",
            Op::Binary(BinaryOp::Sub) => "-",
            Op::Binary(BinaryOp::Mul) => "*",
            Op::Binary(BinaryOp::Div) => "/",
            Op::Binary(BinaryOp::Rem) => "%",
            Op::Binary(BinaryOp::And) => "and",
            Op::Binary(BinaryOp::Or) => "or",
            Op::Compare(Condition::Lt) => "<",
            Op::Compare(Condition::Le) => "<=",
            _ => return write!(f, "{op}({})", Vec::from_iter(args.iter().map(Expr::to_string)).join(", ")),
        };
        write!(f, "({} {sign} {})", args[0], args[1])
    }
}
