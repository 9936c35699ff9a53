//! The affine form of an int or a long: a sum of *variables*, each times a coefficient, and a constant part.
//!
//! A form is taken with respect to a loop. Values from outside the loop are *symbols*. The coefficients and the
//! constant part are polynomials in the symbols, so `(first + i) * width + x` has the variables `i` and `x`, with the
//! coefficients `width` and 1. A variable is any value of the loop that is not linear in others: an induction variable,
//! or something opaque such as a load. So every integer has a form, if only the one that is itself.
//!
//! # Wrapping
//!
//! A form never claims to equal its value as a whole number. It claims that the two agree in their low
//! [`Affine::bits`]. Java's addition and multiplication are those of the integers modulo 2³² or 2⁶⁴, so rearranging a
//! sum keeps that true, whatever overflows. Widening an int keeps only the low 32 bits linear, and so a form that has
//! met an int has 32 bits. Whoever needs a whole number must show that nothing wraps.

use crate::Expr;
use crate::linear::Linear;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use sunda_ir::{BinaryOp, Function, Kind, Op, Value};

/// The most operations that are looked into for one form. Values beyond them are opaque.
const MAX_OPERATIONS: u32 = 48;
/// A product with more terms than this is opaque.
const MAX_TERMS: usize = 16;

/// A product of at most one variable and any symbols. The empty one is the number 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Term {
    variable: Option<Value>,
    /// Sorted. An int stands for itself, sign-extended.
    symbols: SmallVec<[Value; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Affine {
    /// The factor of each term, which is never 0, and is normalized for the kind.
    terms: BTreeMap<Term, i64>,
    /// That in whose arithmetic the form holds.
    kind: Kind,
}

impl Affine {
    /// The form of an int or a long. `is_symbol` says which values lie outside the loop.
    pub fn of(func: &Function, value: Value, is_symbol: impl Fn(Value) -> bool) -> Affine {
        debug_assert!(func.kind(value).is_int());
        Reader { func, is_symbol, operations_left: MAX_OPERATIONS }.read(value)
    }

    pub fn constant(value: i64) -> Affine {
        Affine::new(Kind::I64, [(Term::default(), value)])
    }

    fn new(kind: Kind, all: impl IntoIterator<Item = (Term, i64)>) -> Affine {
        let mut terms = BTreeMap::new();
        for (term, factor) in all {
            let sum: &mut i64 = terms.entry(term).or_default();
            *sum = kind.normalize(sum.wrapping_add(factor) as u64) as i64;
        }
        terms.retain(|_, factor| *factor != 0);
        Affine { terms, kind }
    }

    fn terms(&self) -> impl Iterator<Item = (Term, i64)> {
        self.terms.iter().map(|(term, &factor)| (term.clone(), factor))
    }

    /// How many low bits of the value the form gives: 32 or 64.
    pub fn bits(&self) -> u32 {
        self.kind.bits()
    }

    /// The form of the low 32 bits.
    pub fn low_half(&self) -> Affine {
        Affine::new(Kind::I32, self.terms())
    }

    fn common_kind(&self, other: &Affine) -> Kind {
        if self.kind == Kind::I64 { other.kind } else { Kind::I32 }
    }

    pub fn plus(&self, other: &Affine) -> Affine {
        Affine::new(self.common_kind(other), self.terms().chain(other.terms()))
    }

    pub fn minus(&self, other: &Affine) -> Affine {
        let negated = other.terms().map(|(term, factor)| (term, factor.wrapping_neg()));
        Affine::new(self.common_kind(other), self.terms().chain(negated))
    }

    pub fn scaled(&self, by: i64) -> Affine {
        Affine::new(self.kind, self.terms().map(|(term, factor)| (term, factor.wrapping_mul(by))))
    }

    /// One of the two must be [invariant](Affine::is_invariant).
    pub fn times(&self, other: &Affine) -> Affine {
        debug_assert!(self.is_invariant() || other.is_invariant());
        let products = self.terms.iter().flat_map(|(one, x)| {
            other.terms.iter().map(move |(another, y)| {
                let mut symbols: SmallVec<[Value; 2]> = one.symbols.iter().chain(&another.symbols).copied().collect();
                symbols.sort_unstable();
                (Term { variable: one.variable.or(another.variable), symbols }, x.wrapping_mul(*y))
            })
        });
        Affine::new(self.common_kind(other), products)
    }

    pub fn is_invariant(&self) -> bool {
        self.terms.keys().all(|term| term.variable.is_none())
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.keys().all(|term| *term == Term::default()).then(|| self.number())
    }

    fn number(&self) -> i64 {
        self.terms.get(&Term::default()).copied().unwrap_or(0)
    }

    /// The form without its plain number, and that number.
    pub fn split_number(mut self) -> (Affine, i64) {
        let number = self.terms.remove(&Term::default()).unwrap_or(0);
        (self, number)
    }

    /// Each once.
    pub fn variables(&self) -> Vec<Value> {
        let mut variables: Vec<Value> = self.terms.keys().filter_map(|term| term.variable).collect();
        variables.dedup();
        variables
    }

    /// That of a variable. With none, the constant part.
    pub fn coefficient(&self, variable: Option<Value>) -> Affine {
        let terms = self.terms().filter(|(term, _)| term.variable == variable);
        Affine::new(self.kind, terms.map(|(term, factor)| (Term { variable: None, ..term }, factor)))
    }

    /// Its low [`Affine::bits`] are right. `bits_of` gives the variables and the symbols.
    pub fn evaluate(&self, bits_of: &dyn Fn(Value) -> u64) -> u64 {
        let product = |(term, &factor): (&Term, &i64)| {
            term.values().fold(factor as u64, |product, value| product.wrapping_mul(bits_of(value)))
        };
        self.terms.iter().map(product).fold(0, u64::wrapping_add)
    }

    /// The low 32 bits, as an int.
    pub fn to_int(&self, func: &Function) -> Expr {
        let int = |value: i64| Expr::constant(Kind::I32, value);
        let mut added = int(0);
        let mut subtracted = int(0);
        for (term, &factor) in self.terms.iter().filter(|(term, _)| **term != Term::default()) {
            let values = term.values().map(|value| Expr::value(func, value).convert(Kind::I32));
            let product = values.fold(int(1), |product, value| product.times(&value));
            if factor > 0 {
                added = added.plus(&product.times(&int(factor)));
            } else {
                subtracted = subtracted.plus(&product.times(&int(factor.wrapping_neg())));
            }
        }
        added.minus(&subtracted).plus(&int(self.number()))
    }

    /// The low 32 bits, sign-extended.
    pub fn to_long(&self, func: &Function) -> Expr {
        self.to_int(func).convert(Kind::I64)
    }
}

impl Term {
    fn values(&self) -> impl Iterator<Item = Value> {
        self.symbols.iter().copied().chain(self.variable)
    }
}

struct Reader<'a, F> {
    func: &'a Function,
    is_symbol: F,
    operations_left: u32,
}

impl<F: Fn(Value) -> bool> Reader<'_, F> {
    fn read(&mut self, value: Value) -> Affine {
        let func = self.func;
        let value = func.unrefined(value);
        let form = match func.as_int(value) {
            Some(constant) => Affine::constant(constant),
            None if (self.is_symbol)(value) => self.symbol(value),
            None => self.linear(value).unwrap_or_else(|| single(Term { variable: Some(value), ..Term::default() })),
        };
        if func.kind(value) == Kind::I32 && form.kind == Kind::I64 { form.low_half() } else { form }
    }

    /// What lies outside the loop is computed already, and is best used as it is. Only a constant that is added is
    /// taken off, so that neighbours such as `row` and `row + 1` are seen to be neighbours.
    fn symbol(&self, value: Value) -> Affine {
        let func = self.func;
        let symbol = |value| single(Term { variable: None, symbols: [func.unrefined(value)].into_iter().collect() });
        match (func[value].op, &func[value].args[..]) {
            (Op::Binary(BinaryOp::Add), &[x, y]) if let Some(constant) = func.as_int(y) => {
                symbol(x).plus(&Affine::constant(constant))
            }
            _ => symbol(value),
        }
    }

    fn linear(&mut self, value: Value) -> Option<Affine> {
        let linear = Linear::of(self.func, value)?;
        self.operations_left = self.operations_left.checked_sub(1)?;
        Some(match linear {
            Linear::Same(x) | Linear::Extended(x) => self.read(x),
            Linear::Sum(x, y) => self.read(x).plus(&self.read(y)),
            Linear::Difference(x, y) => self.read(x).minus(&self.read(y)),
            Linear::Scaled(x, factor) => self.read(x).scaled(factor),
            Linear::Product(x, y) => {
                let x = self.read(x);
                let y = self.read(y);
                if !(x.is_invariant() || y.is_invariant()) || x.terms.len() * y.terms.len() > MAX_TERMS {
                    return None;
                }
                x.times(&y)
            }
        })
    }
}

fn single(term: Term) -> Affine {
    Affine::new(Kind::I64, [(term, 1)])
}

impl Display for Affine {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let spell = |(term, &factor): (&Term, &i64)| {
            let number = (factor != 1 || *term == Term::default()).then(|| factor.to_string());
            Vec::from_iter(number.into_iter().chain(term.values().map(|value| value.to_string()))).join(" * ")
        };
        let terms: Vec<String> = self.terms.iter().rev().map(spell).collect();
        if terms.is_empty() { write!(f, "0") } else { write!(f, "{}", terms.join(" + ")) }
    }
}
