//! The operations. Arithmetic follows Java, and is total: nothing but a guard can fail.

use crate::{Access, Kind, Place, Stamp, State, alias};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, FromRepr, IntoEnumIterator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum UnaryOp {
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
    Reverse,
    /// From a half float in the low bits of an int to a float's bits, and back to a short. A NaN becomes quiet and keeps
    /// the high bits of its payload. Only the processor has them.
    WidenHalf,
    NarrowToHalf,
    /// What this x86 processor estimates for the reciprocal of a float. Only a [`crate::Trace`] has it.
    RoughReciprocal,
}

/// Both operands have the result's kind. Shift counts are masked. Integer division by zero gives 0, and so does the
/// remainder; a guard in front keeps the program from seeing that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    /// Integers only; floats use [`MathFn::Remainder`].
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
    Min,
    Max,
    MulHigh,
}

impl BinaryOp {
    /// The value that changes nothing, for the operations that are exactly associative and commutative on integers.
    pub fn identity(self, kind: Kind) -> Option<u64> {
        let (least, most) = Stamp::any(kind).range()?;
        match self {
            BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor => Some(0),
            BinaryOp::Mul => Some(1),
            BinaryOp::And => Some(kind.normalize(u64::MAX)),
            BinaryOp::Min => Some(most as u64),
            BinaryOp::Max => Some(least as u64),
            _ => None,
        }
    }

    /// For an operation with a [neutral](BinaryOp::neutral) value.
    pub fn is_associative(self, kind: Kind) -> bool {
        !kind.is_float() || matches!(self, BinaryOp::Min | BinaryOp::Max)
    }

    /// The same as [`BinaryOp::identity`], and also for the sum, the product, the least and the greatest of floats.
    pub fn neutral(self, kind: Kind) -> Option<u64> {
        let float = match self {
            _ if !kind.is_float() => return self.identity(kind),
            BinaryOp::Add => -0.0,
            BinaryOp::Mul => 1.0,
            BinaryOp::Min => f64::INFINITY,
            BinaryOp::Max => f64::NEG_INFINITY,
            _ => return None,
        };
        Some(crate::eval::convert(Kind::F64, kind, f64::to_bits(float)))
    }
}

/// A comparison. On floats, each is false if an operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Condition {
    Eq,
    Lt,
    Le,
    /// Unsigned less-than, for integers.
    Below,
}

/// A function on doubles whose bits are those of the running VM's own routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, EnumIter, FromRepr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum MathFn {
    Exp,
    Log,
    Log10,
    Sin,
    Cos,
    Tan,
    Tanh,
    Cbrt,
    Sinh,
    Pow,
    /// Java's `%`.
    Remainder,
    StrictLog,
    StrictLog10,
    StrictLog1p,
    StrictExpm1,
    StrictSin,
    StrictCos,
    StrictTan,
    StrictAsin,
    StrictAcos,
    StrictAtan,
    StrictSinh,
    StrictCosh,
    StrictTanh,
    StrictAtan2,
    StrictIeeeRemainder,
}

impl MathFn {
    /// The class and the name of the method that it computes.
    pub fn method(self) -> Option<(&'static str, String)> {
        let name = self.to_string();
        match name.strip_prefix("strict_") {
            None if self == MathFn::Remainder => None,
            None => Some(("java/lang/Math", name)),
            Some("ieee_remainder") => Some(("java/lang/StrictMath", "IEEEremainder".into())),
            Some(name) => Some(("java/lang/StrictMath", name.into())),
        }
    }

    pub fn of_method(class: &str, name: &str) -> Option<MathFn> {
        MathFn::iter().find(|function| function.method().is_some_and(|method| (method.0, &*method.1) == (class, name)))
    }

    pub fn arity(self) -> usize {
        match self {
            MathFn::Pow | MathFn::Remainder | MathFn::StrictAtan2 | MathFn::StrictIeeeRemainder => 2,
            _ => 1,
        }
    }
}

/// One of two doubles side by side in the table of a function's [`crate::Trace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lookup {
    pub function: MathFn,
    /// In bytes. The offset is added to it.
    pub start: u32,
    pub is_second: bool,
}

impl Lookup {
    /// Those of both doubles.
    pub const BYTES: usize = 16;
}

/// What an atomic operation does. Each gives the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum AtomicOp {
    Get,
    Add,
    /// Stores the value if the old one is the expected one.
    SwapIf,
}

/// Why a guard is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, FromRepr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Cause {
    Null,
    Bounds,
    Zero,
    /// The object has a class that the kernel was not compiled for.
    Class,
    /// A class had not been loaded or initialized when the kernel was compiled.
    Unlinked,
    /// The path throws.
    Throw,
    /// The path does something that no kernel can.
    Unsupported,
    /// An array is too long for scratch memory.
    Unusual,
    /// Two elements may store to the same place.
    Alias,
    /// A test asked for it.
    Forced,
    /// The VM wants its threads to stop, and the device cannot pause.
    Safepoint,
    /// An int is not what it was when the kernel was compiled.
    Guess,
    /// The VM had never seen the path run, so it was not compiled.
    Untaken,
    /// The kernel is a plain loop's, and that loop ends.
    Leaves,
    /// The kernel is a plain loop's, and has run as many iterations as it was asked to. It may as well stop sooner.
    Pause,
}

impl Cause {
    /// Whether it is how a plain loop's kernel ends when all goes well.
    pub fn is_loop_end(self) -> bool {
        matches!(self, Cause::Leaves | Cause::Pause)
    }

    /// Whether a failure means that Java throws an exception.
    pub fn throws(self) -> bool {
        matches!(self, Cause::Null | Cause::Bounds | Cause::Zero | Cause::Throw)
    }
}

/// What is known of a guard's condition where its path does not run. That decides how far it may be hoisted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Evidence {
    None,
    /// It held for all the live objects that the front end looked at.
    Held,
    /// It failed for one of them, or hoisted guards have failed in an earlier kernel.
    Doubted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Guard {
    pub cause: Cause,
    /// The front end's number for the bytecode that the guard came from.
    pub site: u32,
    /// Where the JVM carries on. A guard in front of the element loop has none: it declines the whole range.
    pub state: Option<State>,
    /// Whether only elements that fail it may use its state: it was a branch, and the state lies behind that, or a
    /// branch in front of it brings memory up to date for them.
    pub was_branch: bool,
    /// The loops that the guard has been moved out of. It may then fail although the bytecode would not.
    pub hoists: u8,
    pub max_hoists: u8,
    pub evidence: Evidence,
}

impl Guard {
    /// The site of a guard that no bytecode asked for.
    pub const NO_SITE: u32 = u32::MAX;

    /// A state from which any element that reaches the guard can carry on.
    pub fn state_before(self) -> Option<State> {
        self.state.filter(|_| !self.was_branch)
    }

    /// Whether a later guard can carry on from this one's state, if no effect lies between them. One that the
    /// interpreter is to learn from keeps its own.
    pub fn serves(self, later: Guard) -> bool {
        (later.cause.throws() && !self.was_branch) || later.state == self.state
    }

    pub fn new(cause: Cause, site: u32, state: Option<State>) -> Guard {
        Guard { cause, site, state, was_branch: false, hoists: 0, max_hoists: u8::MAX, evidence: Evidence::None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Bits in the form of [`Kind::normalize`]. Constants belong to no block.
    Const(u64),
    /// An argument of the kernel. Arguments belong to no block.
    Arg(u32),
    /// A parameter of a block.
    Param,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Compare(Condition),
    /// `(condition, if_true, if_false)`.
    Select,
    /// `a * b + c`, rounded once.
    Fma,
    /// Java's cast to this kind.
    Convert(Kind),
    /// The same bits in another kind.
    Bitcast(Kind),
    Math(MathFn),
    /// `(offset)`, in bytes. In every lane, on or off, both doubles must lie in the table.
    Lookup(Lookup),
    /// `(value, guard or anchor)`: the value with a better stamp. Loads take refined operands, so moving a load
    /// only where its operands are defined keeps it behind its checks.
    Refine,
    /// A point that nothing moves from, for a `Refine` that a branch justifies.
    Anchor,
    /// `(condition)`: the element gives up unless the condition holds.
    Guard(Guard),
    /// `(array)`.
    Length,
    /// `(object)`.
    ClassOf,
    /// `(object, index?)`.
    Load(Place),
    /// `(object, index?, value)`.
    Store(Place),
    /// A store to an object that only this element has seen, before any load from it.
    Init(Place),
    /// `(class object, class word, length or -1)`: a new object full of zeros, or null if there is no room.
    Allocate,
    /// `(object, offset in bytes, value, expected)`.
    Atomic(AtomicOp),
    /// The next of a sequence of longs that no other element has.
    Random,
    /// A synchronizing action of Java's that touches nothing here. What was loaded before it is loaded again after it.
    Fence,
    /// `(object)`: the collector may not find the object unreachable before this.
    KeepAlive,
    /// `(object, index?)`, once lowered.
    Read(Access),
    /// `(object, index?, value)`, once lowered.
    Write(Access),
    /// `(value)`: hands the element's value to the last sink. Unless the output is a reduction, it is the last thing that
    /// an element does.
    Emit,
    /// `(objects..., index?)`: true in a lane unless a lower lane that is here too has one of the same objects, and
    /// the same index.
    FirstAt,
    /// `(total, term)`: the operation, applied to the total and the term of each lane that is here, from the lowest.
    /// The total is a parameter of the loop, and gets the result.
    Fold(BinaryOp),
    /// How many lanes are here, this one included.
    LanesOn,
    /// Null. As the object of an access to scratch memory in a loop that has the lanes, it gives each lane words of its
    /// own. No iteration may load one of those before it has stored it.
    LaneScratch,
    /// `(one, other)`: that no object is an element of both arrays. `(array)`: that none is in it twice. It may be false
    /// although that holds.
    Disjoint,
    /// False now and then, at random, to force deoptimizations.
    Lucky,
    /// False while the VM asks for a safepoint.
    Undisturbed,
}

impl Op {
    /// Whether the result depends on the operands alone, and computing it anywhere is harmless.
    pub fn is_arithmetic(self) -> bool {
        matches!(
            self,
            Op::Unary(_)
                | Op::Binary(_)
                | Op::Compare(_)
                | Op::Select
                | Op::Fma
                | Op::Convert(_)
                | Op::Bitcast(_)
                | Op::Math(_)
                | Op::Lookup(_)
        )
    }

    /// Whether it may not be done again from an earlier frame state.
    pub fn has_effect(self) -> bool {
        matches!(self, Op::Store(_) | Op::Init(_) | Op::Write(_) | Op::Atomic(_) | Op::Random | Op::Emit)
    }

    /// Whether it must stay where it is, although nothing uses its value.
    pub fn is_pinned(self) -> bool {
        self.has_effect() || matches!(self, Op::Guard(_) | Op::Fence | Op::KeepAlive)
    }

    /// Whether other threads' stores must be seen after it.
    pub fn synchronizes(self) -> bool {
        matches!(self, Op::Atomic(_) | Op::Fence)
    }

    /// Whether it would show if the whole element were run again. To draw a random number again would bias it.
    pub fn is_visible(self) -> bool {
        self.has_effect() && !self.alias().is_some_and(alias::is_private)
    }

    /// The alias number of the memory that it loads or stores.
    pub fn alias(self) -> Option<u32> {
        match self {
            Op::Length | Op::ClassOf => Some(0),
            Op::Load(place) | Op::Store(place) => Some(place.alias()),
            Op::Init(_) => Some(alias::FRESH),
            Op::Read(access) | Op::Write(access) => Some(access.alias),
            _ => None,
        }
    }

    pub fn guard(self) -> Option<Guard> {
        match self {
            Op::Guard(guard) => Some(guard),
            _ => None,
        }
    }
}
