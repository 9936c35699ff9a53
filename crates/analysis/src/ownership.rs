//! A guess at whether an address is an element's own, where nothing can be proved. No code may depend on it.
//!
//! An address is *own* if it follows from the element's number by steps that tend to keep numbers apart, as in
//! `a[i * w + x]`, `rows[i][x]`, `a[i / w][i % w]` and `a[starts[i] + x]`. Sums and products are seen through by their
//! [affine form](crate::Affine). The rules here are for the variables of that form.

use crate::{MemoryAccess, Nest};
use rustc_hash::FxHashMap;
use sunda_ir::{BinaryOp, Function, Kind, Op, Place, Value, alias};

/// What a value has of the element's number, as a set of the following.
type Parts = u8;
const QUOTIENT: Parts = 1;
const REMAINDER: Parts = 2;
const OWN: Parts = QUOTIENT | REMAINDER;
/// A number from the element's own memory, which may be where its part of an array starts.
const START: Parts = 4;
/// That of an inner loop.
const COUNTER: Parts = 8;

/// A value that lies so many operations behind an address is taken to have nothing of the element's number.
const MAX_DEPTH: u32 = 64;

pub struct Ownership<'a> {
    func: &'a Function,
    nest: &'a Nest,
    known: FxHashMap<Value, Parts>,
}

impl<'a> Ownership<'a> {
    pub fn new(func: &'a Function, nest: &'a Nest) -> Ownership<'a> {
        Ownership { func, nest, known: FxHashMap::default() }
    }

    pub fn is_own(&mut self, access: &MemoryAccess) -> bool {
        alias::is_private(access.alias) || self.of_all(self.func.address(access.inst), MAX_DEPTH) & OWN == OWN
    }

    fn of_all(&mut self, values: &[Value], depth: u32) -> Parts {
        values.iter().fold(0, |all, &value| all | self.of(value, depth))
    }

    fn of(&mut self, value: Value, depth: u32) -> Parts {
        let value = self.func.unrefined(value);
        if depth == 0 || self.nest.is_invariant(self.nest.elements, value) {
            return 0;
        }
        if let Some(&parts) = self.known.get(&value) {
            return parts;
        }
        let form = self.func.kind(value).is_int().then(|| self.nest.affine(self.func, self.nest.elements, value));
        let parts = match form.map(|form| form.variables()) {
            Some(variables) if variables != [value] => summed(self.of_all(&variables, depth - 1)),
            _ if self.func[value].op == Op::Param => self.of_param(value, depth - 1),
            _ => self.of_inst(value, depth - 1),
        };
        self.known.insert(value, parts);
        parts
    }

    /// A parameter has what its first values have.
    fn of_param(&mut self, param: Value, depth: u32) -> Parts {
        let Ownership { func, nest, .. } = *self;
        let block = nest.homes[param].expect("it is not invariant");
        let heads = nest.loops.headed_by(block);
        if heads == Some(nest.elements) {
            return OWN;
        }
        let position = func[block].params.iter().position(|&other| other == param).expect("its home has it");
        let first: Vec<Value> = nest.cfg.forward_preds(block).map(|pred| func[pred].end.args()[position]).collect();
        let counts = heads.is_some() && func.kind(param).is_int();
        summed(self.of_all(&first, depth) | if counts { COUNTER } else { 0 })
    }

    fn of_inst(&mut self, inst: Value, depth: u32) -> Parts {
        use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
        let func = self.func;
        let operands = self.of_all(&func[inst].args, depth);
        let if_own = |parts| if operands & OWN == OWN { parts } else { 0 };
        match func[inst].op {
            Op::Allocate | Op::Atomic(_) | Op::Load(Place::Scratch(_)) => OWN,
            Op::Load(_) if func.kind(inst) == Kind::Ref => operands & OWN,
            Op::Load(_) => if_own(START),
            Op::Binary(Div | Shr | Ushr) => if_own(QUOTIENT),
            Op::Binary(Rem | And) => if_own(REMAINDER),
            _ if func.kind(inst).is_float() => 0,
            Op::Binary(Add | Sub | Mul | Shl | Or | Xor) | Op::Convert(_) | Op::Unary(_) | Op::Select => operands,
            _ => 0,
        }
    }
}

/// Counting on from an own start stays in the element's own part.
fn summed(parts: Parts) -> Parts {
    if parts & (START | COUNTER) == START | COUNTER { OWN } else { parts }
}
