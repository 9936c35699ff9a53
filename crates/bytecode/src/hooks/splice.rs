//! Puts hooks into a method's `Code` attribute, and moves all that refers to a bytecode.
//!
//! In a method with a switch, each insertion is filled up to a multiple of four bytes, so the switch keeps its padding.

use super::choose::Chosen;
use super::plan::Plan;
use super::stub::{Label, Piece, Writer, locals_type};
use super::{Exit, HookedLoop, HookedMethod, Way};
use crate::bytes::{Bytes, put, with_length};
use crate::edits::Edits;
use crate::stack_map::{self, Frame, Frames, Type};
use crate::{ClassFile, Error, Handler, Instruction, opcode};
use std::collections::HashMap;
use std::ops::Range;
use sunda_ir::Kind;

/// A hook pushes so many slots onto the method's own, and a stub onto none.
const EXTRA_STACK: u16 = 2;
const STUB_STACK: u16 = 4;
const MAX_PADDING: usize = 3;

/// The most that its hook can add to a method.
pub(super) fn most_bytes(plan: &Plan) -> usize {
    let mut piece = Piece::default();
    let mut writer = Writer { piece: &mut piece, edits: None, number: 0, fuel: u16::MAX };
    writer.prologue();
    writer.gate(plan);
    plan.ends.iter().for_each(|_| writer.end());
    writer.stub(plan);
    piece.bytes.len() + MAX_PADDING * (2 + plan.ends.len())
}

/// The new code.
#[derive(Default)]
struct Layout {
    code: Piece,
    places: HashMap<Label, u32>,
    /// For each loop.
    stubs: Vec<Range<u32>>,
}

/// Gives the attribute, without its name. There is a number for each loop.
pub(super) fn code_attribute(
    class: &ClassFile,
    chosen: &Chosen,
    numbers: &[u16],
    edits: &mut Edits,
) -> Result<(Vec<u8>, HookedMethod), Error> {
    let body = chosen.body;
    let max_locals = body.max_locals.checked_add(numbers.len() as u16).ok_or(Error::TooLarge)?;
    let max_stack = body.max_stack.checked_add(EXTRA_STACK).ok_or(Error::TooLarge)?.max(STUB_STACK);
    let mut layout = Layout::new(chosen, numbers, edits);
    layout.link(chosen)?;

    let mut attribute = Vec::new();
    put(&mut attribute, &[max_stack, max_locals]);
    attribute.extend(with_length(layout.code.bytes.clone()));
    let handlers = layout.handlers(chosen)?;
    put(&mut attribute, &[handlers.len() as u16]);
    for Handler { start, end, target, catch_type } in handlers {
        put(&mut attribute, &[start as u16, end as u16, target as u16, catch_type]);
    }
    let mut attributes = Vec::new();
    for (name, content) in body.attributes()? {
        let content = match class.pool.utf8(name)? {
            "StackMapTable" => stack_map::write(&layout.frames(chosen, numbers)?, edits),
            "LineNumberTable" => layout.lines(chosen, content)?,
            "LocalVariableTable" | "LocalVariableTypeTable" => layout.variables(content)?,
            // HotSpot keeps no other, such as the annotations of types.
            _ => continue,
        };
        attributes.push([&name.to_be_bytes()[..], &with_length(content)].concat());
    }
    put(&mut attribute, &[attributes.len() as u16]);
    attribute.extend(attributes.concat());

    let loops = chosen.loops.iter().zip(numbers).map(|(plan, &number)| layout.describe(plan, number));
    let loops = loops.collect::<Result<_, _>>()?;
    Ok((with_length(attribute), HookedMethod { bytecode: layout.code.bytes, loops }))
}

impl Layout {
    fn new(chosen: &Chosen, numbers: &[u16], edits: &mut Edits) -> Layout {
        let mut prologue = Piece::default();
        // By the label that follows each.
        let mut insertions = HashMap::<Label, Piece>::new();
        let mut stubs = Vec::new();
        let loops = || chosen.loops.iter().zip(numbers).zip(chosen.body.max_locals..);
        for ((plan, &number), fuel) in loops() {
            Writer { piece: &mut prologue, edits: Some(edits), number, fuel }.prologue();
            Writer { piece: stubs.push_mut(Piece::default()), edits: Some(edits), number, fuel }.stub(plan);
            for &end in &plan.ends {
                Writer { piece: insertions.entry(Label::At(end)).or_default(), edits: Some(edits), number, fuel }.end();
            }
        }
        // An inner loop may end where an outer one has its gate.
        for ((plan, &number), fuel) in loops() {
            let piece = insertions.entry(plan.end_of_gate()).or_default();
            Writer { piece, edits: Some(edits), number, fuel }.gate(plan);
        }

        let instructions = &chosen.code.instructions;
        let has_switch = instructions.iter().any(|(_, instruction)| matches!(instruction, Instruction::Switch { .. }));
        let multiple = if has_switch { 4 } else { 1 };
        let bytecode = &chosen.body.bytecode;
        let mut layout = Layout::default();
        layout.append(prologue, multiple);
        let ends = instructions.iter().skip(1).map(|(bci, _)| *bci as usize).chain([bytecode.len()]);
        for (&(bci, _), end) in instructions.iter().zip(ends) {
            for label in [Label::Before(bci), Label::At(bci)] {
                layout.append(insertions.remove(&label).unwrap_or_default(), multiple);
                layout.places.insert(label, layout.length());
            }
            layout.code.bytes.extend(&bytecode[bci as usize..end]);
        }
        layout.places.insert(Label::Before(bytecode.len() as u32), layout.length());
        for stub in stubs {
            let start = layout.length();
            layout.append(stub, 1);
            layout.stubs.push(start..layout.length());
        }
        layout
    }

    fn length(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    fn append(&mut self, Piece { mut bytes, jumps, labels }: Piece, multiple: usize) {
        let start = self.code.bytes.len();
        bytes.resize(bytes.len().next_multiple_of(multiple), opcode::NOP);
        self.code.bytes.extend(bytes);
        self.code.jumps.extend(jumps.into_iter().map(|(offset, label)| (start + offset, label)));
        self.places.extend(labels.into_iter().map(|(offset, label)| (label, (start + offset) as u32)));
    }

    /// Where a jump to this bytecode now goes.
    fn before(&self, bci: u32) -> Result<u32, Error> {
        self.places.get(&Label::Before(bci)).copied().ok_or(Error::Target(bci))
    }

    fn at(&self, bci: u32) -> Result<u32, Error> {
        self.places.get(&Label::At(bci)).copied().ok_or(Error::Target(bci))
    }

    /// Gives each jump its distance: the hooks' and the method's own.
    fn link(&mut self, chosen: &Chosen) -> Result<(), Error> {
        let mut jumps = std::mem::take(&mut self.code.jumps);
        for (bci, instruction) in &chosen.code.instructions {
            let from = self.at(*bci)? as usize;
            match *instruction {
                Instruction::Goto(_) if self.code.bytes[from] == opcode::GOTO_W => self.move_far(*bci, from + 1)?,
                Instruction::If(_, target) | Instruction::Goto(target) => jumps.push((from, Label::Before(target))),
                Instruction::Switch { .. } => self.move_switch(*bci, from)?,
                _ => {}
            }
        }
        for (from, label) in jumps {
            let distance = i16::try_from(self.places[&label] as isize - from as isize).map_err(|_| Error::TooLarge)?;
            self.code.bytes[from + 1..from + 3].copy_from_slice(&distance.to_be_bytes());
        }
        Ok(())
    }

    fn word(&self, place: usize) -> Result<u32, Error> {
        Bytes::new(&self.code.bytes[place..]).u32()
    }

    /// For a distance of four bytes, which is an operand of the instruction that was at `bci`.
    fn move_far(&mut self, bci: u32, place: usize) -> Result<(), Error> {
        let distance = self.before(bci.wrapping_add(self.word(place)?))?.wrapping_sub(self.at(bci)?);
        self.code.bytes[place..place + 4].copy_from_slice(&distance.to_be_bytes());
        Ok(())
    }

    fn move_switch(&mut self, bci: u32, from: usize) -> Result<(), Error> {
        let default = (from + 1).next_multiple_of(4);
        let first = self.word(default + 4)?;
        let (cases, step) = match self.code.bytes[from] {
            opcode::TABLESWITCH => (self.word(default + 8)?.wrapping_sub(first) + 1, 4),
            _ => (first, 8),
        };
        let places = (0..cases as usize).map(|case| default + 12 + step * case);
        places.chain([default]).try_for_each(|place| self.move_far(bci, place))
    }

    fn handlers(&self, chosen: &Chosen) -> Result<Vec<Handler>, Error> {
        let mut handlers = Vec::new();
        for &handler in &chosen.code.handlers {
            let [start, end, target] = [handler.start, handler.end, handler.target].map(|bci| self.before(bci));
            handlers.push(Handler { start: start?, end: end?, target: target?, ..handler });
        }
        for (plan, stub) in chosen.loops.iter().zip(&self.stubs) {
            for &handler in &plan.handlers {
                handlers.push(Handler {
                    start: stub.start,
                    end: stub.end,
                    target: self.before(handler.target)?,
                    ..handler
                });
            }
        }
        Ok(handlers)
    }

    fn frames(&self, chosen: &Chosen, numbers: &[u16]) -> Result<Frames, Error> {
        let added = chosen.loops.iter().filter_map(|plan| Some((&plan.range.end, plan.new_frame.as_ref()?)));
        let mut frames = Frames::new();
        for (&bci, frame) in chosen.frames.iter().flatten().chain(added) {
            let mut frame = frame.clone();
            for ty in frame.locals.iter_mut().chain(&mut frame.stack) {
                if let Type::Uninitialized(new) = ty {
                    *new = self.at(*new)?;
                }
            }
            let fuels = (chosen.body.max_locals..).take(numbers.len());
            fuels.for_each(|fuel| frame.set(fuel, Type::Number(Kind::I32)));
            frames.insert(self.before(bci)?, frame);
        }
        for (plan, &number) in chosen.loops.iter().zip(numbers) {
            let at_header = frames[&self.before(plan.range.start)?].clone();
            for index in 0..plan.exits.len() {
                let frame = Frame { stack: vec![locals_type()], ..at_header.clone() };
                frames.insert(self.places[&Label::Tail(number, index)], frame);
            }
            frames.insert(self.places[&Label::Stub(number)], at_header.clone());
            frames.entry(self.places[&plan.end_of_gate()]).or_insert(at_header);
        }
        Ok(frames)
    }

    /// What starts with the method also covers the code that is put in front of that.
    fn start(&self, bci: u16) -> Result<u16, Error> {
        Ok(if bci == 0 { 0 } else { self.before(bci.into())? as u16 })
    }

    /// A stub has the line of its loop's header.
    fn lines(&self, chosen: &Chosen, table: &[u8]) -> Result<Vec<u8>, Error> {
        let mut rows = Bytes::new(table).table(|bytes| Ok([self.start(bytes.u16()?)?, bytes.u16()?]))?;
        for (plan, stub) in chosen.loops.iter().zip(&self.stubs) {
            rows.extend(chosen.body.line(plan.range.start).map(|line| [stub.start as u16, line]));
        }
        Ok(table_of(&rows))
    }

    fn variables(&self, table: &[u8]) -> Result<Vec<u8>, Error> {
        let rows = Bytes::new(table).table(|bytes| {
            let old_start = bytes.u16()?;
            let start = self.start(old_start)?;
            let end = self.before(u32::from(old_start) + u32::from(bytes.u16()?))? as u16;
            Ok([start, end - start, bytes.u16()?, bytes.u16()?, bytes.u16()?])
        })?;
        Ok(table_of(&rows))
    }

    fn describe(&self, plan: &Plan, number: u16) -> Result<HookedLoop, Error> {
        let moved = |exit: &Exit| {
            let way = if let Way::Jump(target) = exit.way { Way::Jump(self.before(target)?) } else { exit.way };
            Ok(Exit { way, ..exit.clone() })
        };
        Ok(HookedLoop {
            number,
            is_numeric: plan.is_numeric,
            range: self.before(plan.range.start)?..self.before(plan.range.end)?,
            gate: plan.gate,
            gate_range: self.places[&Label::Gate(number)]..self.places[&plan.end_of_gate()],
            inputs: plan.inputs.clone(),
            carried: plan.carried.len(),
            exits: plan.exits.iter().map(|planned| moved(&planned.exit)).collect::<Result<_, Error>>()?,
        })
    }
}

fn table_of<const N: usize>(rows: &[[u16; N]]) -> Vec<u8> {
    let mut table = Vec::new();
    put(&mut table, &[rows.len() as u16]);
    put(&mut table, rows.as_flattened());
    table
}
