//! Stores the frames that wait for a recursive call, and loads them when it returns.
//!
//! A [`Continuation`] is the shape of such frames. Each of its values is a constant, a kept object, or a word in a
//! *row* of scratch memory, which has one word for each depth. A value from before the loop is stored too, for the JVM,
//! but the kernel need not load it: calls share a continuation only if they agree on each value that its case relies
//! on.

use super::{Case, MAX_DEPTH};
use crate::parse::Parser;
use crate::parse::objects::compact;
use crate::parse::samples::Provenance;
use crate::{Continuation, Stacked};
use sunda_ir::{Arena, BinaryOp, FrameState, Kind, Op, Slot, Value};

const MAX_CASES: usize = 32;

impl Parser<'_> {
    /// Moves the frames since the recursion's scope to its stack, and gives the number of their continuation.
    pub(super) fn store_frames(&mut self, result: Option<Kind>) -> Option<usize> {
        let scope_index = self.recursion_mut().scope_index;
        let began = self.recursion_mut().began;
        let depth = self.counter(Continuation::DEPTH);
        let mut state =
            FrameState { scopes: self.state.scopes.split_off(scope_index + 1), objects: self.state.objects.clone() };
        // Kept objects are not stored, so a placeholder hides each from the compaction.
        let kept = self.scope().locals.clone();
        let placeholders: Vec<Value> = kept.iter().map(|_| self.unknown(Kind::Ref)).collect();
        for slot in state.slots_mut().filter(|slot| matches!(slot, Slot::Object(_))) {
            if let Some(local) = kept.iter().position(|other| other == slot) {
                *slot = Slot::Value(placeholders[local]);
            }
        }
        compact(&mut state);

        let examples = Vec::from_iter(state.values());
        let mut cells = Vec::new();
        let mut used = [0; 3];
        for &value in &examples {
            let kind = self.func.kind(value);
            cells.push(match (placeholders.iter().position(|&other| other == value), self.func.as_constant(value)) {
                (Some(local), _) => Stacked::Kept(local),
                (_, Some(bits)) => Stacked::Constant(kind, bits),
                _ => Stacked::Word(kind, self.row(Arena::of(kind), &mut used)?),
            });
        }
        let mut positions = 0..;
        state.replace_values(|_| Value::from_u32(positions.next().unwrap_or(0)));
        let invariant =
            |&value: &Value| [value, self.func.unrefined(value)].into_iter().find(|&value| self.precedes(value, began));
        let known = Vec::from_iter(examples.iter().map(invariant));
        let continuation = Continuation { state, cells };
        let number = self.number_of(&continuation, result, known, &examples)?;

        for (cell, &value) in continuation.cells.iter().zip(&examples) {
            if let Stacked::Word(kind, row) = *cell {
                let word = self.binary_with(BinaryOp::Add, depth, row.into());
                let value = if kind == Kind::Bool { self.build(Op::Convert(Kind::I32), &[value]) } else { value };
                self.store_scratch(word, value);
            }
        }
        Some(number)
    }

    /// The first word of the next row that this continuation does not use yet. Continuations share rows, since each
    /// depth holds only one.
    fn row(&mut self, arena: Arena, used: &mut [usize; 3]) -> Option<u32> {
        used[arena as usize] += 1;
        if self.recursion_mut().rows[arena as usize].len() < used[arena as usize] {
            let row = self.reserve(arena, MAX_DEPTH)?;
            self.recursion_mut().rows[arena as usize].push(row);
        }
        Some(self.recursion_mut().rows[arena as usize][used[arena as usize] - 1])
    }

    /// That of a case which serves, or of a new one.
    fn number_of(
        &mut self,
        wanted: &Continuation,
        result: Option<Kind>,
        known: Vec<Option<Value>>,
        examples: &[Value],
    ) -> Option<usize> {
        let cases = &mut self.recursion.as_mut()?.cases;
        for (case, _) in &*cases {
            if let Case::Return { number, known: assumed, .. } = case
                && self.continuations[*number] == *wanted
                && assumed.iter().zip(&known).all(|(assumed, ours)| assumed.is_none() || assumed == ours)
            {
                return Some(*number);
            }
        }
        if cases.len() >= MAX_CASES {
            return None;
        }
        cases.push((Case::Return { number: self.continuations.len(), result, known }, examples.to_vec()));
        self.continuations.push(wanted.clone());
        Some(self.continuations.len() - 1)
    }

    /// Pushes the frames of a continuation, with the values at the current depth.
    pub(super) fn load_frames(&mut self, number: usize, known: &[Option<Value>], examples: &[Value]) {
        let Continuation { mut state, cells } = self.continuations[number].clone();
        let first_object = self.state.objects.len() as u32;
        let depth = self.counter(Continuation::DEPTH);
        for slot in state.slots_mut() {
            let index = match *slot {
                Slot::Value(cell) => cell.as_u32() as usize,
                Slot::Object(index) => {
                    *slot = Slot::Object(first_object + index);
                    continue;
                }
                Slot::Dead => continue,
            };
            *slot = match (cells[index], known[index]) {
                (Stacked::Kept(local), _) => self.scope().locals[local],
                (Stacked::Constant(kind, bits), _) => Slot::Value(self.func.constant(kind, bits)),
                (_, Some(value)) => Slot::Value(value),
                (Stacked::Word(kind, row), None) => {
                    let word = self.binary_with(BinaryOp::Add, depth, row.into());
                    let value = self.load_scratch(kind, word);
                    self.provenance.insert(value, Provenance::Any(vec![examples[index]]));
                    Slot::Value(if kind == Kind::Bool { self.is_not_zero(value) } else { value })
                }
            };
        }
        self.state.scopes.extend(state.scopes);
        self.state.objects.extend(state.objects);
    }
}
