//! Guesses where the program has a data race, for the report. No code depends on the guess.
//!
//! An address is an element's *own* if it follows from the element's number by steps that tend to keep numbers apart,
//! as in `a[i * w + x]`, `rows[i][x]`, `a[i / w][i % w]` and `a[starts[i] + x]`. A race is likely where an element loads
//! and stores any other address, as in `counts[data[i]]++`, or stores its own value at one that all elements have.

use crate::analysis::Analysis;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{BinaryOp, Function, Kind, Op, Place, Value, alias};

/// What a value has of the element's number. It is the element's own if it has both parts.
const QUOTIENT: u8 = 1;
const REMAINDER: u8 = 2;
const OWN: u8 = QUOTIENT | REMAINDER;
/// A number from the element's own memory, which may be where its part of an array starts.
const START: u8 = 4;
/// Of an inner loop.
const COUNTER: u8 = 8;

pub(crate) fn likely(func: &Function) -> Vec<Place> {
    let analysis = Analysis::new(func);
    let (parts, insts) = (parts(func, &analysis), || func.insts_in(&analysis.loops[analysis.elements].blocks));
    let address = |access| Vec::from_iter(func.address(access).iter().map(|&value| func.unrefined(value)));
    let loads: FxHashSet<_> = insts()
        .filter_map(|inst| if let Op::Load(place) = func[inst].op { Some((place, address(inst))) } else { None })
        .collect();
    let is_common =
        |value: &Value| parts.get(value).is_none_or(|&parts| parts == 0) && is_fixed(func, &analysis, *value, 4);
    let mut races = Vec::new();
    for inst in insts() {
        let Op::Store(place) = func[inst].op else { continue };
        let (address, stored) = (address(inst), func[inst].args.last());
        let is_own = of_all(&parts, &address) & OWN == OWN || alias::is_private(place.alias());
        let is_overwritten = address.iter().all(is_common) && !stored.is_some_and(is_common);
        if !is_own && (is_overwritten || loads.contains(&(place, address))) && !races.contains(&place) {
            races.push(place);
        }
    }
    races
}

/// Whether it is the same for all elements, or is loaded in so many steps from what is.
fn is_fixed(func: &Function, analysis: &Analysis, value: Value, steps: u32) -> bool {
    let value = func.unrefined(value);
    let is_load = steps > 0 && matches!(func[value].op, Op::Load(Place::Field { .. }));
    analysis.is_invariant(value) || (is_load && is_fixed(func, analysis, func[value].args[0], steps - 1))
}

fn of_all(parts: &FxHashMap<Value, u8>, values: &[Value]) -> u8 {
    values.iter().filter_map(|value| parts.get(value)).fold(0, |all, one| all | one)
}

/// One walk in order, in which a parameter has what its first values have.
fn parts(func: &Function, analysis: &Analysis) -> FxHashMap<Value, u8> {
    let elements = &analysis.loops[analysis.elements];
    let mut parts: FxHashMap<Value, u8> = func[elements.header].params.iter().map(|&param| (param, OWN)).collect();
    for &block in analysis.cfg.order.iter().filter(|&&block| analysis.loops.contains(analysis.elements, block)) {
        for &inst in &func[block].insts {
            let found = of_inst(func, inst, of_all(&parts, &func[inst].args));
            parts.insert(inst, found);
        }
        let [next] = *func[block].end.successors() else { continue };
        let is_entry = analysis.loops.headed_by(next).map(|id| analysis.loops[id].preheader == block);
        for (&param, &arg) in func[next].params.iter().zip(func[block].end.args()).filter(|_| is_entry != Some(false)) {
            let counts = is_entry.is_some() && matches!(func.kind(param), Kind::I32 | Kind::I64);
            let found = joined(of_all(&parts, &[arg]) | if counts { COUNTER } else { 0 });
            *parts.entry(param).or_default() |= found;
        }
    }
    parts
}

fn joined(parts: u8) -> u8 {
    if parts & (START | COUNTER) == START | COUNTER { OWN } else { parts }
}

fn of_inst(func: &Function, inst: Value, operands: u8) -> u8 {
    use BinaryOp::*;
    let if_own = |parts| if operands & OWN == OWN { parts } else { 0 };
    match func[inst].op {
        Op::Allocate | Op::Atomic(_) | Op::Load(Place::Scratch(_)) => OWN,
        Op::Load(_) if func.kind(inst) == Kind::Ref => operands & OWN,
        Op::Load(_) => if_own(START),
        Op::Binary(Add) => joined(operands),
        Op::Binary(Div | Shr | Ushr) => if_own(QUOTIENT),
        Op::Binary(Rem | And) => if_own(REMAINDER),
        Op::Refine => operands,
        Op::Binary(Sub | Mul | Shl | Or | Xor) | Op::Convert(_) | Op::Unary(_) | Op::Select
            if !matches!(func.kind(inst), Kind::F32 | Kind::F64) =>
        {
            operands
        }
        _ => 0,
    }
}
