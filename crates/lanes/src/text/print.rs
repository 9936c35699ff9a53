//! Prints lane code. Blocks come in the order in which they can run, and those that nothing leads to come last.

use crate::{Across, Address, End, Label, Pattern, Pause, Program, Stmt, Var, VarData};
use cranelift_entity::EntityRef;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use sunda_ir::Kind;

/// A part of a program, which needs the program to name its variables.
pub(crate) struct InText<'a, T>(pub &'a Program, pub T);

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "lanes {}{}", self.lanes, if self.across_elements { " across_elements" } else { "" })?;
        writeln!(f, "frame {} {} {}", self.frame.s, self.frame.d, self.frame.slots)?;
        let reachable = self.reverse_postorder();
        let seen: BTreeSet<Label> = reachable.iter().copied().collect();
        for label in reachable.into_iter().chain(self.blocks.keys().filter(|label| !seen.contains(label))) {
            writeln!(f, "{label}:")?;
            for stmt in &self.blocks[label].stmts {
                writeln!(f, "  {}", InText(self, stmt))?;
            }
            writeln!(f, "  {}", InText(self, self.blocks[label].end))?;
        }
        Ok(())
    }
}

impl Display for InText<'_, Var> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let VarData { kind, varying, constant } = self.0.vars[self.1];
        match (constant, kind) {
            (None, _) => write!(f, "{}{}", if varying { 'v' } else { 'u' }, self.1.index()),
            (Some(bits), Kind::F32) if !f32::from_bits(bits as u32).is_nan() => {
                write!(f, "f32/{:?}", f32::from_bits(bits as u32))
            }
            (Some(bits), Kind::F64) if !f64::from_bits(bits).is_nan() => write!(f, "f64/{:?}", f64::from_bits(bits)),
            (Some(bits), Kind::F32 | Kind::F64) => write!(f, "{kind}/{bits:#x}"),
            (Some(bits), _) => write!(f, "{kind}/{}", bits as i64),
        }
    }
}

/// With a space in front of each.
impl Display for InText<'_, &[Var]> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.1.iter().try_for_each(|&var| write!(f, " {}", InText(self.0, var)))
    }
}

impl Display for InText<'_, &Address> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = |var: Var| InText(self.0, var);
        let Address { access, object, index, pattern } = *self.1;
        write!(f, "{} {} {} [{}", access.stamp, access.offset, access.alias, name(object))?;
        write!(f, "{}", InText(self.0, index.as_slice()))?;
        match pattern {
            Pattern::Plain => Ok(()),
            Pattern::Consecutive(None) => write!(f, " consecutive"),
            Pattern::Consecutive(Some(what)) => write!(f, " consecutive prefetch {what}"),
            Pattern::Strided { first, step } => write!(f, " strided {} {step}", name(first)),
            Pattern::LikelyConsecutive { varying, uniform } => {
                write!(f, " likely_consecutive {} {}", name(varying), name(uniform))
            }
        }?;
        write!(f, "]")
    }
}

impl Display for InText<'_, &Pause> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "pause {}", self.1.pc)?;
        self.1.references.iter().try_for_each(|&(var, slot)| write!(f, " $slot{slot}={}", InText(self.0, var)))
    }
}

impl Display for InText<'_, &Stmt> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let InText(program, stmt) = *self;
        let kind = |var: Var| program.vars[var].kind;
        for same_kind in stmt.assigned().chunk_by(|&a, &b| kind(a) == kind(b)) {
            write!(
                f,
                "{}{}: {} ",
                InText(program, same_kind[0]),
                InText(program, &same_kind[1..]),
                kind(same_kind[0])
            )?;
        }
        if !stmt.assigned().is_empty() {
            write!(f, "= ")?;
        }
        print_operation(f, program, stmt)?;
        if let Some(mask) = stmt.mask() {
            write!(f, " if {}", InText(program, mask))?;
        }
        stmt.pause().map_or(Ok(()), |pause| write!(f, " {}", InText(program, pause)))
    }
}

/// Without the results, the mask and the pause.
fn print_operation(f: &mut Formatter, program: &Program, stmt: &Stmt) -> fmt::Result {
    let name = |var: &Var| InText(program, *var);
    match stmt {
        Stmt::Arg(_, index) => write!(f, "arg {index}"),
        Stmt::Clear(_) => write!(f, "clear"),
        Stmt::Copy(_, from) => write!(f, "copy {}", name(from)),
        Stmt::Opaque(_, from) => write!(f, "opaque {}", name(from)),
        Stmt::Compute(_, op, args) => write!(f, "{op}{}", InText(program, &args[..])),
        Stmt::Ramp(_, first, stride) => write!(f, "ramp {} {stride}", name(first)),
        Stmt::Across(_, Across::Any, mask) => write!(f, "any {}", name(mask)),
        Stmt::Across(_, Across::Bits, mask) => write!(f, "bits {}", name(mask)),
        Stmt::Across(_, Across::Reduce(op), terms) => write!(f, "reduce {op} {}", name(terms)),
        Stmt::Fold { op, total, terms, .. } => write!(f, "fold {op} {} {}", name(total), name(terms)),
        Stmt::BelowLowest(_, mask) => write!(f, "below_lowest {}", name(mask)),
        Stmt::Math { function, args, .. } => write!(f, "math {function}{}", InText(program, &args[..])),
        Stmt::FirstAt { keys, .. } => write!(f, "first_at{}", InText(program, &keys[..])),
        Stmt::Lucky(_) => write!(f, "lucky"),
        Stmt::Random(_) => write!(f, "random"),
        Stmt::Fence => write!(f, "fence"),
        Stmt::KeepAlive(object) => write!(f, "keep_alive {}", name(object)),
        Stmt::Scratch(_) => write!(f, "scratch"),
        Stmt::Serve { service, args, .. } => write!(f, "serve {service}{}", InText(program, &args[..])),
        Stmt::Read { address, .. } => write!(f, "read {}", InText(program, address)),
        Stmt::ReadRows { address, pieces, .. } => {
            write!(f, "read_rows {}", InText(program, address))?;
            for piece in pieces {
                write!(f, " piece {} columns", piece.start)?;
                piece.columns.iter().try_for_each(|column| write!(f, " {column}"))?;
            }
            Ok(())
        }
        Stmt::Write { address, value, .. } => write!(f, "write {} {}", InText(program, address), name(value)),
        Stmt::GiveUp { pc, .. } => write!(f, "give_up {pc}"),
        Stmt::SaveFrame { values, .. } => {
            write!(f, "save_frame")?;
            values.iter().try_for_each(|(location, var)| write!(f, " {location}={}", name(var)))
        }
        Stmt::Append { value, at, .. } => write!(f, "append {} {}", name(value), name(at)),
        Stmt::Report(outcome, word) => write!(f, "report {outcome} {}", name(word)),
        Stmt::Poll(_) => write!(f, "poll"),
    }
}

impl Display for InText<'_, End> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.1 {
            End::Jump(target) => write!(f, "jump {target}"),
            End::Branch { condition, targets: [yes, no], rare } => {
                write!(f, "branch {} {yes} {no}", InText(self.0, condition))?;
                rare.map_or(Ok(()), |outcome| write!(f, " rarely {outcome}"))
            }
            End::Return => write!(f, "return"),
        }
    }
}
