//! Recursion, as one loop with a stack in each element's scratch memory.
//!
//! Each time round, the loop runs one *case*: a method from its start, or the rest of some frames after a call has
//! returned to them. A recursive call stores the frames since the loop's start, and goes round. A scope of
//! [`MethodId::STACKED`] stands for all stored frames. Its locals are as [`Continuation`] says. Its stack has a slot
//! for a result of each kind, and then the arguments of each recursive method.
//!
//! Virtual objects are stored field by field, so one that is also passed on becomes twins, and may no longer change.
//! The objects that the outermost call was given are *kept* in the scope instead, and may.

use super::classes::Origin;
use super::guards::compact;
use super::merge::{Moment, Path};
use super::objects::reachable;
use super::stack::primitive;
use super::{Ended, Parsed, Parser};
use crate::{Continuation, Stacked};
use rustc_hash::FxHashSet;
use sunda_bytecode::Signature;
use sunda_ir::{Arena, BinaryOp, Condition, FrameState, Kind, MethodId, Op, Scope, Slot, Value};
use sunda_reason::Construct;

/// The most calls that wait on the stack.
const DEPTH: u32 = 64;
const MAX_CASES: usize = 32;
const RESULTS: usize = Kind::Ref as usize + 1;

#[derive(Clone, PartialEq)]
enum Case {
    /// By its position among the recursive methods.
    Enter(usize),
    Return {
        /// Among the kernel's continuations.
        number: usize,
        result: Option<Kind>,
        /// For each cell, the value that it always has, if that is from before the loop.
        known: Vec<Option<Value>>,
    },
}

pub(super) struct Recursion {
    /// The position of its scope.
    marker: usize,
    began: Moment,
    /// By arena: the first word of each row, which holds one cell at every depth.
    rows: [Vec<u32>; 3],
    /// Each with values like those of its cells.
    cases: Vec<(Case, Vec<Value>)>,
    back_edges: Vec<Path>,
}

impl Case {
    fn code(&self) -> i32 {
        match *self {
            Case::Enter(position) => -1 - position as i32,
            Case::Return { number, .. } => number as i32,
        }
    }
}

impl Parser<'_> {
    /// A call of the recursive method at this position. `receiver` is the one on the stack, refined.
    pub(super) fn call_recursive(&mut self, position: usize, receiver: Option<Slot>) -> Parsed {
        self.commitments += 1;
        if self.recursion.is_some() {
            return self.push_frames(position, receiver);
        }
        let Some(numbers) = self.reserve(Arena::Narrow, DEPTH) else {
            return self.give_up(Construct::RecursionSize);
        };
        let (entry_state, bci, result) = (self.snapshot(), self.scope().bci, self.result_kind(position));
        let args = self.pop_args(self.recursive[position].1, receiver);
        self.drop_dead_locals();

        let kept = reachable(&self.state, &args, &[]).into_iter().map(Slot::Object);
        let counters = [self.int(0), self.int(Case::Enter(position).code()), self.func.int(Kind::I64, 0)];
        let (locals, stack) = (
            counters.map(Slot::Value).into_iter().chain(kept).collect(),
            vec![Slot::Dead; self.area(self.recursive.len())],
        );
        let (marker, area) = (self.state.scopes.len(), self.area(position));
        self.state.scopes.push(Scope { method: MethodId::STACKED, bci: numbers, locals, stack });
        self.scope_mut().stack.splice(area..area + args.len(), args);

        let (began, written) = (self.now(), FxHashSet::from_iter([Continuation::DEPTH, Continuation::NEXT]));
        let mut open = self.open_header(self.loop_key(None), entry_state, &written)?;
        let cases = vec![(Case::Enter(position), Vec::new())];
        self.recursion = Some(Recursion { marker, began, rows: Default::default(), cases, back_edges: Vec::new() });
        let exits = self.run_cases(result);
        open.back_edges = self.recursion.take().map(|recursion| recursion.back_edges).unwrap_or_default();
        let _: Parsed = self.close_loop(open);
        self.merge(exits, began)?;
        self.scope_mut().bci = bci;
        Ok(())
    }

    fn under_way(&mut self) -> &mut Recursion {
        self.recursion.as_mut().expect("a recursion is being parsed")
    }

    /// Where the arguments of the method at this position start.
    fn area(&self, position: usize) -> usize {
        RESULTS + self.recursive[..position].iter().map(|(_, slots)| slots).sum::<usize>()
    }

    fn result_kind(&mut self, position: usize) -> Option<Kind> {
        Some(Signature::parse(&self.vm.method(self.recursive[position].0).descriptor).ok()?.result?.kind())
    }

    fn counter(&self, local: usize) -> Value {
        primitive(self.state.scopes[self.recursion.as_ref().map_or(0, |recursion| recursion.marker)].locals[local])
    }

    /// Gives the paths on which the outermost call, whose result has this kind, has returned.
    fn run_cases(&mut self, result: Option<Kind>) -> Vec<Path> {
        let (header, mut exits, mut nth) = (self.state.clone(), Vec::new(), 0);
        let next = self.counter(Continuation::NEXT);
        while let Some((case, like)) = self.under_way().cases.get(nth).cloned() {
            let is_next = self.compare_with(Condition::Eq, next, case.code().into());
            let [Some(block), Some(otherwise)] = self.branch(is_next) else { unreachable!("it is a parameter") };
            self.take_up(Path { block, state: header.clone() });
            if self.run_case(&case, &like).is_ok() {
                self.pop_frames(result, &mut exits);
            }
            (self.block, nth) = (otherwise, nth + 1);
        }
        // No element gets here.
        self.jump(self.done, Vec::new());
        exits
    }

    /// A case for which the header has no arguments or no result yet is left out. The next pass has them.
    fn run_case(&mut self, case: &Case, like: &[Value]) -> Parsed {
        let (empty, marker) = (vec![Slot::Dead; self.scope().stack.len()], self.under_way().marker);
        let passed = std::mem::replace(&mut self.scope_mut().stack, empty);
        let needed = match *case {
            Case::Enter(position) => &passed[self.area(position)..self.area(position + 1)],
            Case::Return { result, .. } => result.map_or(&[][..], |kind| std::slice::from_ref(&passed[kind as usize])),
        };
        if needed.first() == Some(&Slot::Dead) {
            self.jump(self.done, Vec::new());
            return Err(Ended);
        }
        match case {
            &Case::Enter(position) => {
                let method = self.recursive[position].0;
                let code = self.vm.method(method).code.expect("it has been inlined");
                self.enter(method, &code, needed.to_vec());
                self.give_way();
                self.run_frame()
            }
            Case::Return { number, known, .. } => {
                self.load_frames(*number, known, like);
                needed.iter().for_each(|&result| self.push(result));
                self.return_through(marker + 1)
            }
        }
    }

    /// A method has returned to the recursion's scope, and left its result on top.
    fn pop_frames(&mut self, outermost: Option<Kind>, exits: &mut Vec<Path>) {
        let areas = self.area(self.recursive.len());
        let result = self.scope_mut().stack.split_off(areas).first().copied();
        let kind = result.map(|slot| if let Slot::Value(value) = slot { self.func.kind(value) } else { Kind::Ref });
        let depth = self.counter(Continuation::DEPTH);
        let is_last = if kind == outermost { self.is_zero(depth) } else { self.func.boolean(false) };
        let [last, other] = self.branch(is_last);
        if let Some(block) = last {
            let before = self.state.clone();
            self.block = block;
            self.state.scopes.pop();
            result.into_iter().for_each(|slot| self.push(slot));
            self.step_over();
            exits.push(self.suspend());
            self.state = before;
        }
        let Some(block) = other else { return };
        self.block = block;
        let depth = self.with(BinaryOp::Add, depth, -1);
        let word = self.with(BinaryOp::Add, depth, self.scope().bci.into());
        let next = self.load_scratch(Kind::I32, word);
        kind.zip(result).into_iter().for_each(|(kind, slot)| self.scope_mut().stack[kind as usize] = slot);
        self.go_round(depth, next);
    }

    fn go_round(&mut self, depth: Value, next: Value) {
        let locals = &mut self.scope_mut().locals;
        (locals[Continuation::DEPTH], locals[Continuation::NEXT]) = (Slot::Value(depth), Slot::Value(next));
        let path = self.suspend();
        self.under_way().back_edges.push(path);
    }

    /// The virtual objects that would be stored, if a call took so many slots off the stack.
    fn objects_to_store(&mut self, args: usize) -> Vec<u32> {
        let marker = self.under_way().marker;
        let mut slots: Vec<&Slot> = self.state.scopes[marker + 1..].iter().flat_map(Scope::slots).collect();
        slots.truncate(slots.len() - args);
        reachable(&self.state, slots, &self.state.scopes[marker].locals)
    }

    fn push_frames(&mut self, position: usize, receiver: Option<Slot>) -> Parsed {
        let (slots, depth, marker) =
            (self.recursive[position].1, self.counter(Continuation::DEPTH), self.under_way().marker);
        let has_room = self.compare_with(Condition::Below, depth, DEPTH.into());
        self.guard(has_room, Construct::RecursionDepth { limit: DEPTH })?;
        // A deeper call would use an array's scratch memory again.
        self.drop_dead_locals();
        let arrays = self.objects_to_store(slots).into_iter().filter(|&index| self.arena_of(index).is_some());
        let arrays: Vec<Slot> = arrays.map(Slot::Object).collect();
        self.escape(&arrays)?;

        let (before, mut shared) = (self.state.clone(), self.objects_to_store(slots));
        let args = self.pop_args(slots, receiver.filter(|slot| matches!(slot, Slot::Value(_))));
        let area = self.area(position);
        self.state.scopes[marker].stack.splice(area..area + slots, args);
        let outer = self.state.scopes[..=marker].iter().flat_map(Scope::slots);
        let passed_on = reachable(&self.state, outer, &[]);
        shared.retain(|index| passed_on.contains(index));
        self.number_twins(&shared);
        self.state.scopes[marker].locals[Continuation::TWINS] = Slot::Value(self.highest_twin_number());

        let result = self.result_kind(position);
        let Some(number) = self.store_frames(result) else {
            self.state = before;
            return self.give_up(Construct::RecursionSize);
        };
        let (word, number) = (self.with(BinaryOp::Add, depth, self.scope().bci.into()), self.int(number as i32));
        self.store_scratch(word, number);
        let (cases, enter) = (&mut self.under_way().cases, Case::Enter(position));
        if cases.iter().all(|(case, _)| *case != enter) {
            cases.push((enter.clone(), Vec::new()));
        }
        let (deeper, next) = (self.with(BinaryOp::Add, depth, 1), self.int(enter.code()));
        self.go_round(deeper, next);
        Err(Ended)
    }

    /// Moves the frames since the recursion's scope to its stack, and gives the number of their continuation.
    fn store_frames(&mut self, result: Option<Kind>) -> Option<usize> {
        let (marker, began, depth) =
            (self.under_way().marker, self.under_way().began, self.counter(Continuation::DEPTH));
        let mut state =
            FrameState { scopes: self.state.scopes.split_off(marker + 1), objects: self.state.objects.clone() };
        let kept = self.scope().locals.clone();
        let stand_ins: Vec<Value> = kept.iter().map(|_| self.unknown(Kind::Ref)).collect();
        for slot in state.slots_mut().filter(|slot| matches!(slot, Slot::Object(_))) {
            kept.iter()
                .position(|other| other == slot)
                .into_iter()
                .for_each(|local| *slot = Slot::Value(stand_ins[local]));
        }
        compact(&mut state);

        let (like, mut cells, mut used) = (Vec::from_iter(state.values()), Vec::new(), [0; 3]);
        for &value in &like {
            let kind = self.func.kind(value);
            cells.push(match (stand_ins.iter().position(|&other| other == value), self.func.as_constant(value)) {
                (Some(local), _) => Stacked::Kept(local),
                (_, Some(bits)) => Stacked::Constant(kind, bits),
                _ => Stacked::Word(kind, self.row(Arena::of(kind), &mut used)?),
            });
        }
        let mut positions = 0..;
        state.replace_values(|_| Value::from_u32(positions.next().unwrap_or(0)));
        let old =
            |&value: &Value| [value, self.func.unrefined(value)].into_iter().find(|&value| self.precedes(value, began));
        let (known, continuation) = (Vec::from_iter(like.iter().map(old)), Continuation { state, cells });
        let number = self.number_of(&continuation, result, known, &like)?;

        for (cell, &value) in continuation.cells.iter().zip(&like) {
            if let Stacked::Word(kind, row) = *cell {
                let word = self.with(BinaryOp::Add, depth, row.into());
                let value = if kind == Kind::Bool { self.build(Op::Convert(Kind::I32), &[value]) } else { value };
                self.store_scratch(word, value);
            }
        }
        Some(number)
    }

    fn row(&mut self, arena: Arena, used: &mut [usize; 3]) -> Option<u32> {
        used[arena as usize] += 1;
        if self.under_way().rows[arena as usize].len() < used[arena as usize] {
            let row = self.reserve(arena, DEPTH)?;
            self.under_way().rows[arena as usize].push(row);
        }
        Some(self.under_way().rows[arena as usize][used[arena as usize] - 1])
    }

    /// That of a case which serves, or of a new one.
    fn number_of(
        &mut self,
        wanted: &Continuation,
        result: Option<Kind>,
        known: Vec<Option<Value>>,
        like: &[Value],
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
        (cases.len() < MAX_CASES).then_some(())?;
        cases.push((Case::Return { number: self.continuations.len(), result, known }, like.to_vec()));
        self.continuations.push(wanted.clone());
        Some(self.continuations.len() - 1)
    }

    fn load_frames(&mut self, number: usize, known: &[Option<Value>], like: &[Value]) {
        let Continuation { mut state, cells } = self.continuations[number].clone();
        let (first_object, depth) = (self.state.objects.len() as u32, self.counter(Continuation::DEPTH));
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
                    let word = self.with(BinaryOp::Add, depth, row.into());
                    let value = self.load_scratch(kind, word);
                    self.origins.insert(value, Origin::Any(vec![like[index]]));
                    Slot::Value(if kind == Kind::Bool { self.is_not_zero(value) } else { value })
                }
            };
        }
        self.state.scopes.extend(state.scopes);
        self.state.objects.extend(state.objects);
    }
}
