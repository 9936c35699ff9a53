//! What a loop takes from its method's frame, and what it gives back at each of its exits.
//!
//! A loop is a range of bytecodes, from a place that a jump goes back to. Control may enter it anywhere, since the agent
//! takes over only at the header. A loop gets no plan unless its stub is certain to verify.

use super::{Exit, Gate, Local, Way};
use crate::stack_map::{Frame, Frames, Type};
use crate::{ClassFile, Code, Declaration, Handler, Instruction};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use sunda_ir::Kind;

/// The length of the arrays in `SundaLoops.Locals`, less one for a result.
const MAX_LOCALS: usize = 63;
const MAX_EXITS: usize = 6;
const THROWABLE: &str = "java/lang/Throwable";

/// Its bytecode indexes are those of the method as it was.
pub(super) struct Plan {
    pub is_numeric: bool,
    pub range: Range<u32>,
    pub gate: Gate,
    /// The bytecode that follows the gate.
    pub behind_gate: u32,
    /// See [`super::HookedLoop::inputs`].
    pub inputs: Vec<Local>,
    /// The types of those that it writes.
    pub carried: Vec<Type>,
    pub exits: Vec<PlannedExit>,
    /// Those that lie outside the loop, and cover all of it.
    pub handlers: Vec<Handler>,
    /// The bytecodes in front of which Java has left the loop: the targets of its exits, and its returns.
    pub ends: Vec<u32>,
    /// For the bytecode behind the loop, if control falls through to it and it has no frame yet.
    pub new_frame: Option<Frame>,
}

pub(super) struct PlannedExit {
    pub exit: Exit,
    /// Those of the outputs, and then that of the result or the exception.
    pub types: Vec<Type>,
}

pub(super) struct Method<'a> {
    pub class: &'a ClassFile,
    pub declaration: &'a Declaration,
    pub code: &'a Code,
    pub frames: Option<&'a Frames>,
}

impl Method<'_> {
    pub fn plan(&self, range: Range<u32>, is_numeric: bool) -> Option<Plan> {
        let code = self.code;
        let header = range.start;
        let instructions = code.within(&range);
        let mut written = BTreeSet::new();
        let mut read = BTreeSet::new();
        let mut targets = BTreeSet::new();
        let mut returns = Vec::new();
        for (bci, instruction) in instructions {
            match *instruction {
                Instruction::Store(_, slot) | Instruction::Increment(slot, _) => _ = written.insert(slot),
                Instruction::Load(_, slot) => _ = read.insert(slot),
                Instruction::Return(kind) => returns.push((*bci, kind)),
                _ => {}
            }
            targets.extend(code.successors(*bci).into_iter().filter(|next| !range.contains(next)));
        }
        let handlers = self.outer_handlers(&range)?;
        if self.frames.is_none() && !self.keeps_stack_empty(&range) {
            return None;
        }
        let at_header = self.frame_at(header)?;
        let new_frame = match self.frames {
            Some(frames) if targets.contains(&range.end) && !frames.contains_key(&range.end) => {
                Some(self.frame_behind(frames, range.end)?)
            }
            _ => None,
        };

        let live = |bci, slot| code.live_kind(bci, slot).map(|kind| Local { slot, kind });
        let carried = Vec::from_iter(written.iter().filter_map(|&slot| live(header, slot)));
        let others = read.difference(&written).filter_map(|&slot| live(header, slot));
        let inputs = Vec::from_iter(carried.iter().copied().chain(others));

        let mut exits = Vec::new();
        for &target in &targets {
            let frame = match &new_frame {
                Some(frame) if target == range.end => frame.clone(),
                _ => self.frame_at(target)?,
            };
            // The verifier also wants each local that the target's frame declares.
            let declared = |slot| match frame.local(slot) {
                ty if ty == at_header.local(slot) || *ty == Type::Top => None,
                Type::Number(kind) => Some(Local { slot, kind: *kind }),
                _ => Some(Local { slot, kind: Kind::Ref }),
            };
            let outputs = Vec::from_iter(written.iter().filter_map(|&slot| live(target, slot).or(declared(slot))));
            let types = self.types_in(&frame, &outputs)?;
            // A handler may count on the narrower type.
            let is_widened = |(local, ty): (&Local, &Type)| matches!(at_header.local(local.slot), before @ Type::Object(_) if before != ty);
            if !handlers.is_empty() && outputs.iter().zip(&types).any(is_widened) {
                return None;
            }
            exits.push(PlannedExit { exit: Exit { way: Way::Jump(target), outputs }, types });
        }
        if let Some(&(_, kind)) = returns.first() {
            let result = self.declaration.descriptor.rsplit(')').next()?;
            let types = if kind.is_some() { vec![self.castable(Type::of(result).ok()?)?] } else { Vec::new() };
            exits.push(PlannedExit { exit: Exit { way: Way::Return(kind), outputs: Vec::new() }, types });
        }
        if !handlers.is_empty() {
            let is_read = |local: &Local| handlers.iter().any(|it| code.is_live(it.target, local.slot.into()));
            let outputs = Vec::from_iter(carried.iter().copied().filter(is_read));
            let types = [self.types_in(&at_header, &outputs)?, vec![Type::Object(THROWABLE.into())]].concat();
            exits.push(PlannedExit { exit: Exit { way: Way::Throw, outputs }, types });
        }
        if exits.len() > MAX_EXITS || inputs.len().max(written.len()) > MAX_LOCALS {
            return None;
        }
        let ends = targets.into_iter().chain(returns.into_iter().map(|(bci, _)| bci)).collect();
        let (gate, behind_gate) = self.place_of_gate(&range);
        Some(Plan {
            is_numeric,
            range,
            gate,
            behind_gate,
            inputs,
            carried: self.types_in(&at_header, &carried)?,
            exits,
            handlers,
            ends,
            new_frame,
        })
    }

    fn place_of_gate(&self, range: &Range<u32>) -> (Gate, u32) {
        use Instruction::*;
        let instructions = self.code.within(range);
        let only_looks = |(_, instruction): &&(u32, Instruction)| {
            matches!(instruction, Push(..) | Ldc(_) | Load(..) | ArrayLoad(_) | ArrayLength | GetField { .. })
                || matches!(instruction, Binary(..) | Negate(_) | Convert(..) | Narrow(_) | ThreeWay { .. })
        };
        let test = &instructions[..=instructions.iter().take_while(only_looks).count()];
        let growth = test.iter().map(|(_, instruction)| instruction.growth(&self.class.pool)).sum::<Result<isize, _>>();
        let is_inside_test = |target: u32| test[1..].iter().any(|(bci, _)| *bci == target);
        let is_entered = self.code.instructions.iter().any(|(_, it)| it.targets().into_iter().any(is_inside_test));
        match (test.last(), instructions.last()) {
            (Some(&(bci, If(_, target))), _) if !range.contains(&target) && growth == Ok(0) && !is_entered => {
                (Gate::BehindTest, self.code.after(bci))
            }
            (_, Some(&(bci, Goto(_)))) if bci > range.start => (Gate::AtEnd, bci),
            _ => (Gate::AtHeader, range.start),
        }
    }

    /// `None` if one covers only a part of the loop, or if the loop may leave a monitor that its frame holds.
    fn outer_handlers(&self, range: &Range<u32>) -> Option<Vec<Handler>> {
        let is_outer = |it: &Handler| it.start < range.end && range.start < it.end && !range.contains(&it.target);
        let handlers = Vec::from_iter(self.code.handlers.iter().copied().filter(is_outer));
        // `javac` splits a handler's range round each way out of its `try`.
        let is_same = |one: &Handler, other: &Handler| (one.target, one.catch_type) == (other.target, other.catch_type);
        let mut distinct: Vec<Handler> = self.code.handlers_at(range.start).copied().filter(is_outer).collect();
        distinct.dedup_by(|one, other| is_same(one, other));
        for (bci, instruction) in self.code.within(range) {
            let here = Vec::from_iter(self.code.handlers_at(*bci).filter(|handler| is_outer(handler)));
            let has_all =
                here.len() == distinct.len() && here.iter().zip(&distinct).all(|(one, other)| is_same(one, other));
            let is_safe = match instruction {
                Instruction::MonitorExit => handlers.is_empty(),
                Instruction::Goto(_) | Instruction::Return(_) => true,
                _ => has_all,
            };
            if !is_safe {
                return None;
            }
        }
        Some(distinct)
    }

    /// That of a jump's target, if nothing is half done there. Old class files declare nothing.
    fn frame_at(&self, bci: u32) -> Option<Frame> {
        let Some(frames) = self.frames else { return Some(Frame::default()) };
        let is_settled = |frame: &&Frame| frame.stack.is_empty() && !frame.locals.iter().any(Type::is_uninitialized);
        frames.get(&bci).filter(is_settled).cloned()
    }

    /// What the verifier knows behind a conditional jump back to the header, unless that takes the type of a reference.
    fn frame_behind(&self, frames: &Frames, end: u32) -> Option<Frame> {
        let (&start, last) = frames.range(..end).next_back()?;
        let mut frame = Frame { locals: last.locals.clone(), stack: Vec::new() };
        for (_, instruction) in self.code.within(&(start..end)) {
            match *instruction {
                Instruction::Store(Kind::Ref, slot) if self.is_unused_behind(frames, end, slot) => {
                    frame.set(slot, Type::Top)
                }
                Instruction::Store(Kind::Ref, _) => return None,
                Instruction::Store(kind, slot) => frame.set(slot, Type::Number(kind)),
                _ => {}
            }
        }
        if frame.locals.iter().any(Type::is_uninitialized) { None } else { Some(frame) }
    }

    /// Whether the local is neither read nor declared anywhere that control can go from here before it is written.
    fn is_unused_behind(&self, frames: &Frames, start: u32, slot: u16) -> bool {
        let mut seen = BTreeSet::new();
        let mut work = vec![start];
        while let Some(bci) = work.pop() {
            if frames.get(&bci).is_some_and(|frame| *frame.local(slot) != Type::Top) {
                return false;
            }
            if seen.insert(bci) && !frames.contains_key(&bci) {
                work.extend(self.code.handlers_at(bci).map(|handler| handler.target));
                if !matches!(*self.code.at(bci), Instruction::Store(_, written) if written == slot) {
                    work.extend(self.code.successors(bci));
                }
            }
        }
        !self.code.is_live(start, slot.into())
    }

    /// Whether the loop leaves the stack as it is at the header, and takes nothing off that.
    fn keeps_stack_empty(&self, range: &Range<u32>) -> bool {
        let mut depths = BTreeMap::new();
        let inner_handlers = self.code.handlers.iter().filter(|handler| range.contains(&handler.target));
        let mut work = Vec::from_iter(inner_handlers.map(|handler| (handler.target, 1)).chain([(range.start, 0)]));
        while let Some((bci, depth)) = work.pop() {
            let known = if range.contains(&bci) { depths.insert(bci, depth) } else { Some(0) };
            let instruction = self.code.at(bci);
            match (known, instruction.effect(&self.class.pool), instruction.growth(&self.class.pool)) {
                (Some(known), ..) if known == depth => {}
                (None, Ok(effect), Ok(growth)) if effect.pops as isize <= depth => {
                    work.extend(self.code.successors(bci).into_iter().map(|next| (next, depth + growth)));
                }
                _ => return false,
            }
        }
        true
    }

    fn types_in(&self, frame: &Frame, locals: &[Local]) -> Option<Vec<Type>> {
        let type_of = |local: &Local| match local.kind {
            Kind::Ref => self.castable(frame.local(local.slot).clone()),
            kind => Some(Type::Number(kind)),
        };
        locals.iter().map(type_of).collect()
    }

    /// A cast checks access to its class, so that must be public for certain, or be one that the method uses anyway.
    fn castable(&self, ty: Type) -> Option<Type> {
        let pool = &self.class.pool;
        let name = match &ty {
            Type::Number(_) => return Some(ty),
            Type::Object(name) => &**name,
            _ => return None,
        };
        let element = match name.trim_start_matches('[') {
            element if element == name => name,
            element if element.len() == 1 => return Some(ty),
            element => element.strip_prefix('L')?.strip_suffix(';')?,
        };
        let package = |name: &str| name.rsplit_once('/').map_or(0, |(package, _)| package.len());
        let this = pool.class_name(self.class.this).ok()?;
        let names_it = |(_, instruction): &(u32, Instruction)| {
            let class = match *instruction {
                Instruction::Invoke(_, index) | Instruction::GetField { index, .. } => {
                    pool.member(index).map(|member| member.class).ok()
                }
                Instruction::CheckCast(index) | Instruction::New(index) => Some(index),
                _ => None,
            };
            class.is_some_and(|class| pool.class_name(class) == Ok(element))
        };
        let is_accessible = matches!(element, "java/lang/Object" | "java/lang/String")
            || element[..package(element)] == this[..package(this)]
            || self.code.instructions.iter().any(names_it);
        is_accessible.then_some(ty)
    }
}
