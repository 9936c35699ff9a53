//! The verifier of lane code. It runs on every kernel, and a kernel that fails it is not used. Its rules:
//!
//! 1. [`Rule::Names`]: there is an entry, the lanes fit the calling convention, and every variable and block that is
//!    named exists.
//! 2. [`Rule::Constants`]: a constant is uniform, and nothing assigns it. The only constant reference is null.
//! 3. [`Rule::Kinds`]: operands and results have the number and the kinds that their statement takes. So no number is
//!    made from a reference, and no reference from a number.
//! 4. [`Rule::Uniformity`]: what may differ between lanes goes only to a varying variable, and an operand that stands
//!    for the whole vector is uniform.
//! 5. [`Rule::Masks`]: a mask is a varying `bool`.
//! 6. [`Rule::Addresses`]: an address has a reference for its object, or in scratch memory a pointer, and its operands
//!    fit its pattern. The columns of a piece lie inside it. Only the runtime stores a reference in the heap, and only
//!    a load of one from the heap has a pause.
//! 7. [`Rule::Frames`]: a value's location lies in the frame and has its size, and no two values share one.
//! 8. [`Rule::Ends`]: a branch has a uniform `bool` for its condition, and two different targets.
//! 9. [`Rule::Definitions`]: on every path from the entry, a variable is assigned before it is used.
//!
//! Whether the references are where the tables say is for [the checker](crate::check).

mod definitions;
mod kinds;

use crate::text::InText;
use crate::{Across, Address, End, Label, PIECE_BYTES, Pattern, Program, Stmt, Var};
use std::collections::BTreeSet;
use sunda_deopt::Location;
use sunda_ir::Kind;
use sunda_kernel::MAX_LANES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Rule {
    Names,
    Constants,
    Kinds,
    Uniformity,
    Masks,
    Addresses,
    Frames,
    Ends,
    Definitions,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("in {block}, {culprit} breaks the rule of {rule}")]
pub struct VerifyError {
    pub rule: Rule,
    pub block: Label,
    pub culprit: String,
}

type Holds = fn(&Program, &Stmt) -> bool;

/// Each may rely on those before it.
const STATEMENT_RULES: [(Rule, Holds); 6] = [
    (Rule::Constants, constants_fit),
    (Rule::Masks, masks_fit),
    (Rule::Kinds, kinds::fit),
    (Rule::Addresses, addresses_fit),
    (Rule::Uniformity, uniformity_fits),
    (Rule::Frames, frames_fit),
];

pub fn verify(program: &Program) -> Result<(), VerifyError> {
    check_names(program)?;
    for (block, data) in &program.blocks {
        for stmt in &data.stmts {
            if let Some(&(rule, _)) = STATEMENT_RULES.iter().find(|(_, holds)| !holds(program, stmt)) {
                return Err(VerifyError { rule, block, culprit: format!("`{}`", InText(program, stmt)) });
            }
        }
        if !end_fits(program, data.end) {
            return Err(VerifyError { rule: Rule::Ends, block, culprit: format!("`{}`", InText(program, data.end)) });
        }
    }
    definitions::check(program)
}

/// All that a statement names.
fn variables(stmt: &Stmt) -> impl Iterator<Item = Var> {
    let saved = stmt.pause().into_iter().flat_map(|pause| &pause.references).map(|&(var, _)| var);
    stmt.operands().into_iter().chain(stmt.assigned().iter().copied()).chain(saved)
}

fn check_names(program: &Program) -> Result<(), VerifyError> {
    let broken = |block, culprit| Err(VerifyError { rule: Rule::Names, block, culprit });
    if program.blocks.is_empty() {
        return broken(Program::ENTRY, "the lack of an entry".into());
    }
    if !program.lanes.is_power_of_two() || program.lanes as usize > MAX_LANES {
        return broken(Program::ENTRY, format!("`lanes {}`", program.lanes));
    }
    for (block, data) in &program.blocks {
        let mut vars = data.stmts.iter().flat_map(variables).chain(data.end.condition());
        if let Some(var) = vars.find(|&var| !program.vars.is_valid(var)) {
            return broken(block, var.to_string());
        }
        if let Some(target) = data.end.successors().iter().find(|&&target| !program.blocks.is_valid(target)) {
            return broken(block, target.to_string());
        }
    }
    Ok(())
}

fn constants_fit(program: &Program, stmt: &Stmt) -> bool {
    let is_well_formed = |var: Var| {
        let data = program.vars[var];
        data.constant.is_none_or(|bits| !data.varying && (data.kind != Kind::Ref || bits == 0))
    };
    variables(stmt).all(is_well_formed) && stmt.assigned().iter().all(|&var| program.vars[var].constant.is_none())
}

fn masks_fit(program: &Program, stmt: &Stmt) -> bool {
    let mask = match *stmt {
        Stmt::Across(_, Across::Any | Across::Bits, mask) | Stmt::BelowLowest(_, mask) => Some(mask),
        _ => stmt.mask(),
    };
    mask.is_none_or(|mask| program.vars[mask].varying && program.vars[mask].kind == Kind::Bool)
}

fn addresses_fit(program: &Program, stmt: &Stmt) -> bool {
    let is_heap_reference =
        |address: &Address, var: Var| program.vars[var].kind == Kind::Ref && address.access.arena().is_none();
    match stmt {
        Stmt::Read { result, address, pause, .. } => {
            address_fits(program, address) && (pause.is_none() || is_heap_reference(address, *result))
        }
        Stmt::Write { address, value, .. } => address_fits(program, address) && !is_heap_reference(address, *value),
        Stmt::ReadRows { address, pieces, .. } => {
            let size = i64::from(address.access.stamp.size_in_bytes());
            let mut columns = pieces.iter().flat_map(|piece| &piece.columns);
            address_fits(program, address)
                && !address.is_consecutive()
                && columns.all(|&column| i64::from(column) * size < PIECE_BYTES)
        }
        _ => true,
    }
}

fn address_fits(program: &Program, address: &Address) -> bool {
    let kind = |var: Var| program.vars[var].kind;
    let is_uniform = |var: Var| !program.vars[var].varying;
    let object_kind = if address.access.arena().is_some() { Kind::Pointer } else { Kind::Ref };
    let index_fits = match (address.pattern, address.index) {
        (Pattern::Plain, index) => index.is_none_or(|index| kind(index).is_int()),
        (_, None) => false,
        (Pattern::Consecutive(_), Some(index)) => kind(index).is_int() && is_uniform(index),
        (Pattern::Strided { first, step }, Some(index)) => {
            [index, first].map(kind) == [Kind::I32; 2] && !is_uniform(index) && is_uniform(first) && step > 1
        }
        (Pattern::LikelyConsecutive { varying, uniform }, Some(index)) => {
            [index, varying, uniform].map(kind) == [Kind::I32; 3] && !is_uniform(index) && is_uniform(uniform)
        }
    };
    kind(address.object) == object_kind
        && index_fits
        && (address.pattern == Pattern::Plain || is_uniform(address.object))
}

fn uniformity_fits(program: &Program, stmt: &Stmt) -> bool {
    let is_varying = |var: &Var| program.vars[*var].varying;
    let takes = |result: &Var, operands: &[Var]| is_varying(result) || !operands.iter().any(is_varying);
    match stmt {
        Stmt::Copy(result, from) => takes(result, &[*from]),
        Stmt::Compute(result, _, args) | Stmt::Math { result, args, .. } | Stmt::Serve { result, args, .. } => {
            takes(result, args)
        }
        Stmt::Read { result, address, .. } => {
            takes(result, &address.operands()) && (is_varying(result) || !address.is_consecutive())
        }
        Stmt::ReadRows { results, address, .. } => {
            results.iter().all(is_varying) && address.operands().iter().any(is_varying)
        }
        Stmt::Ramp(result, first, _) => is_varying(result) && !is_varying(first),
        Stmt::BelowLowest(result, _) | Stmt::FirstAt { result, .. } | Stmt::Lucky(result) => is_varying(result),
        Stmt::Arg(uniform, _)
        | Stmt::Scratch(uniform)
        | Stmt::Opaque(_, uniform)
        | Stmt::Fold { total: uniform, .. }
        | Stmt::Append { at: uniform, .. }
        | Stmt::Report(_, uniform) => !is_varying(uniform),
        Stmt::Clear(_) | Stmt::Across(..) | Stmt::Random(_) | Stmt::Fence | Stmt::KeepAlive(_) | Stmt::Poll(_) => true,
        Stmt::Write { .. } | Stmt::GiveUp { .. } | Stmt::SaveFrame { .. } => true,
    }
}

fn frames_fit(program: &Program, stmt: &Stmt) -> bool {
    let mut taken = BTreeSet::new();
    let mut claim = |location| program.frame.has(location) && taken.insert(location);
    if let Stmt::SaveFrame { values, .. } = stmt {
        return values.iter().all(|&(location, var)| {
            let is_long = program.vars[var].kind.bits() == 64;
            claim(location) && !matches!((location, is_long), (Location::S(_), true) | (Location::D(_), false))
        });
    }
    stmt.pause().into_iter().flat_map(|pause| &pause.references).all(|&(var, first)| {
        (0..program.slots_of(var)).all(|lane| first.checked_add(lane).is_some_and(|slot| claim(Location::Stack(slot))))
    })
}

fn end_fits(program: &Program, end: End) -> bool {
    let End::Branch { condition, targets: [yes, no], .. } = end else { return true };
    program.vars[condition].kind == Kind::Bool && !program.vars[condition].varying && yes != no
}
