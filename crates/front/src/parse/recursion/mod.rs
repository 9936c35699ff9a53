//! Recursion, as one loop with a stack in each element's scratch memory.
//!
//! Each time round, the loop runs one *case*: a method from its start, or the rest of some frames after a call has
//! returned to them. A recursive call [stores the frames](continuations) since the loop's start, and jumps to the
//! header. A scope of [`MethodId::STACKED`] stands for all stored frames. Its locals are as [`Continuation`] says. Its
//! stack has a slot for a result of each kind, and then the arguments of each recursive method. The header is that of
//! any other [loop](super::loops), so it is widened until it fits every case.
//!
//! This runs the same bytecodes in the same order as Java. At each guard, the frames of the state and those on the
//! stack are together the JVM's own, so it can rebuild them all. Only virtual objects need care:
//!
//! - They are stored field by field, so one that is also passed on is copied. The copies are [aliases](super::aliases),
//!   and an element that changes one or lets it escape gives up.
//! - Those that the outermost call was given are *kept* in the scope, and not stored. They may change, unless a
//!   merge has copied them.
//! - An array in scratch memory escapes before its frame is stored, since a deeper call would use its words again.

mod continuations;

use super::merge::{Mark, Path};
use super::objects::reachable;
use super::stack::value_of;
use super::{Ended, Parsed, Parser};
use crate::Continuation;
use rustc_hash::FxHashSet;
use sunda_bytecode::Signature;
use sunda_ir::{Arena, BinaryOp, Condition, Kind, MethodId, Scope, Slot, Value};
use sunda_reason::Construct;

/// The most calls that wait on the stack.
const MAX_DEPTH: u32 = 64;
/// One for each kind.
const RESULTS: usize = Kind::Ref as usize + 1;

/// A method that calls itself too deeply to be inlined.
#[derive(Clone, Copy)]
pub(super) struct Recursive {
    pub method: MethodId,
    /// What its arguments take, with the receiver.
    pub slots: usize,
}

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

/// The one that is being parsed. All recursive calls inside it join its loop.
pub(super) struct Recursion {
    /// The position of its scope.
    scope_index: usize,
    began: Mark,
    /// By arena: the first word of each row, which holds one cell at every depth.
    rows: [Vec<u32>; 3],
    /// Each with an example of each of its cells, from which to guess classes.
    cases: Vec<(Case, Vec<Value>)>,
    back_edges: Vec<Path>,
}

impl Case {
    /// What [`Continuation::NEXT`] holds when this case is to run.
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
        self.rollback_barriers += 1;
        if self.recursion.is_some() {
            return self.push_frames(position, receiver);
        }
        // The number of each depth's continuation.
        let Some(numbers) = self.reserve(Arena::Narrow, MAX_DEPTH) else {
            return self.give_up(Construct::RecursionSize);
        };
        let entry_state = self.snapshot();
        let bci = self.scope().bci;
        let result = self.result_kind(position);
        let args = self.pop_args(self.recursive[position].slots, receiver);
        self.drop_dead_locals();

        let kept = reachable(&self.state, &args, &[]).into_iter().map(Slot::Object);
        let counters = [self.int(0), self.int(Case::Enter(position).code()), self.func.int(Kind::I64, 0)];
        let locals = counters.map(Slot::Value).into_iter().chain(kept).collect();
        let stack = vec![Slot::Dead; self.arguments_start(self.recursive.len())];
        let scope_index = self.state.scopes.len();
        let start = self.arguments_start(position);
        self.state.scopes.push(Scope { method: MethodId::STACKED, bci: numbers, locals, stack });
        self.scope_mut().stack.splice(start..start + args.len(), args);

        let began = self.mark();
        let written = FxHashSet::from_iter([Continuation::DEPTH, Continuation::NEXT]);
        let mut open = self.open_header(self.loop_key(None), entry_state, &written)?;
        let cases = vec![(Case::Enter(position), Vec::new())];
        self.recursion =
            Some(Recursion { scope_index, began, rows: Default::default(), cases, back_edges: Vec::new() });
        let exits = self.run_cases(result);
        open.back_edges = self.recursion.take().map(|recursion| recursion.back_edges).unwrap_or_default();
        let _: Parsed = self.close_loop(open);
        self.merge(exits, began)?;
        self.scope_mut().bci = bci;
        Ok(())
    }

    fn recursion_mut(&mut self) -> &mut Recursion {
        self.recursion.as_mut().expect("a recursion is being parsed")
    }

    /// Where the arguments of the method at this position start.
    fn arguments_start(&self, position: usize) -> usize {
        RESULTS + self.recursive[..position].iter().map(|method| method.slots).sum::<usize>()
    }

    fn result_kind(&mut self, position: usize) -> Option<Kind> {
        Some(Signature::parse(&self.vm.method(self.recursive[position].method).descriptor).ok()?.result?.kind())
    }

    /// One of the first locals of the recursion's scope.
    fn counter(&self, local: usize) -> Value {
        let recursion = self.recursion.as_ref().expect("a recursion is being parsed");
        value_of(self.state.scopes[recursion.scope_index].locals[local])
    }

    /// Gives the paths on which the outermost call, whose result has this kind, has returned.
    fn run_cases(&mut self, result: Option<Kind>) -> Vec<Path> {
        let header = self.state.clone();
        let mut exits = Vec::new();
        let mut nth = 0;
        let next = self.counter(Continuation::NEXT);
        while let Some((case, examples)) = self.recursion_mut().cases.get(nth).cloned() {
            let is_next = self.compare_with(Condition::Eq, next, case.code().into());
            let [Some(block), Some(otherwise)] = self.branch(is_next) else { unreachable!("it is a parameter") };
            self.switch_to(Path { block, state: header.clone() });
            if self.run_case(&case, &examples).is_ok() {
                self.pop_frames(result, &mut exits);
            }
            self.block = otherwise;
            nth += 1;
        }
        // No element gets here.
        self.jump(self.done, Vec::new());
        exits
    }

    /// A case for which the header has no arguments or no result yet is left out. The next pass has them.
    fn run_case(&mut self, case: &Case, examples: &[Value]) -> Parsed {
        let empty = vec![Slot::Dead; self.scope().stack.len()];
        let scope_index = self.recursion_mut().scope_index;
        let passed = std::mem::replace(&mut self.scope_mut().stack, empty);
        let needed = match *case {
            Case::Enter(position) => &passed[self.arguments_start(position)..self.arguments_start(position + 1)],
            Case::Return { result, .. } => result.map_or(&[][..], |kind| std::slice::from_ref(&passed[kind as usize])),
        };
        if needed.first() == Some(&Slot::Dead) {
            self.jump(self.done, Vec::new());
            return Err(Ended);
        }
        match case {
            &Case::Enter(position) => {
                let method = self.recursive[position].method;
                let code = self.vm.method(method).code.expect("it has been inlined");
                self.enter(method, &code, needed.to_vec());
                self.leave_at_safepoint();
                self.run_frame()
            }
            Case::Return { number, known, .. } => {
                self.load_frames(*number, known, examples);
                needed.iter().for_each(|&result| self.push(result));
                self.return_through(scope_index + 1)
            }
        }
    }

    /// A method has returned to the recursion's scope, and left its result on top.
    fn pop_frames(&mut self, outermost: Option<Kind>, exits: &mut Vec<Path>) {
        let arguments_end = self.arguments_start(self.recursive.len());
        let result = self.scope_mut().stack.split_off(arguments_end).first().copied();
        let kind = result.map(|slot| if let Slot::Value(value) = slot { self.func.kind(value) } else { Kind::Ref });
        let depth = self.counter(Continuation::DEPTH);
        let is_last = if kind == outermost { self.is_zero(depth) } else { self.func.boolean(false) };
        let [last, other] = self.branch(is_last);
        if let Some(block) = last {
            let before = self.state.clone();
            self.block = block;
            self.state.scopes.pop();
            if let Some(result) = result {
                self.push(result);
            }
            self.step_over();
            exits.push(self.suspend());
            self.state = before;
        }
        let Some(block) = other else { return };
        self.block = block;
        let depth = self.binary_with(BinaryOp::Add, depth, -1);
        let word = self.binary_with(BinaryOp::Add, depth, self.scope().bci.into());
        let next = self.load_scratch(Kind::I32, word);
        if let Some((kind, result)) = kind.zip(result) {
            self.scope_mut().stack[kind as usize] = result;
        }
        self.jump_to_header(depth, next);
    }

    fn jump_to_header(&mut self, depth: Value, next: Value) {
        let locals = &mut self.scope_mut().locals;
        locals[Continuation::DEPTH] = Slot::Value(depth);
        locals[Continuation::NEXT] = Slot::Value(next);
        let path = self.suspend();
        self.recursion_mut().back_edges.push(path);
    }

    /// The virtual objects that would be stored, if a call took so many slots off the stack.
    fn objects_to_store(&mut self, args: usize) -> Vec<u32> {
        let scope_index = self.recursion_mut().scope_index;
        let mut slots: Vec<&Slot> = self.state.scopes[scope_index + 1..].iter().flat_map(Scope::slots).collect();
        slots.truncate(slots.len() - args);
        reachable(&self.state, slots, &self.state.scopes[scope_index].locals)
    }

    /// A recursive call inside the loop: the frames go on the stack, and the loop goes on with the callee.
    fn push_frames(&mut self, position: usize, receiver: Option<Slot>) -> Parsed {
        let slots = self.recursive[position].slots;
        let depth = self.counter(Continuation::DEPTH);
        let scope_index = self.recursion_mut().scope_index;
        let has_room = self.compare_with(Condition::Below, depth, MAX_DEPTH.into());
        self.guard(has_room, Construct::RecursionDepth { limit: MAX_DEPTH })?;
        self.drop_dead_locals();
        let arrays = self.objects_to_store(slots).into_iter().filter(|&index| self.arena_of(index).is_some());
        let arrays: Vec<Slot> = arrays.map(Slot::Object).collect();
        self.escape(&arrays)?;

        let before = self.state.clone();
        let mut shared = self.objects_to_store(slots);
        let args = self.pop_args(slots, receiver.filter(|slot| matches!(slot, Slot::Value(_))));
        let start = self.arguments_start(position);
        self.state.scopes[scope_index].stack.splice(start..start + slots, args);
        let outer = self.state.scopes[..=scope_index].iter().flat_map(Scope::slots);
        let passed_on = reachable(&self.state, outer, &[]);
        shared.retain(|index| passed_on.contains(index));
        self.assign_identities(&shared);
        self.state.scopes[scope_index].locals[Continuation::HIGHEST_IDENTITY] = Slot::Value(self.highest_identity());

        let result = self.result_kind(position);
        let Some(number) = self.store_frames(result) else {
            self.state = before;
            return self.give_up(Construct::RecursionSize);
        };
        let word = self.binary_with(BinaryOp::Add, depth, self.scope().bci.into());
        let number = self.int(number as i32);
        self.store_scratch(word, number);
        let cases = &mut self.recursion_mut().cases;
        let enter = Case::Enter(position);
        if cases.iter().all(|(case, _)| *case != enter) {
            cases.push((enter.clone(), Vec::new()));
        }
        let deeper = self.binary_with(BinaryOp::Add, depth, 1);
        let next = self.int(enter.code());
        self.jump_to_header(deeper, next);
        Err(Ended)
    }
}
