//! Loop headers. A loop's body is parsed once, before its back edges are known, so the header's state is an assumption.
//!
//! At first that is the state in front of the loop, with parameters only for the numbers in locals that the loop
//! writes. When the loop is closed, the state at its back edge must *fit* the header: it has the same virtual objects,
//! linked in the same way, and the same value wherever the header has no parameter. By induction, the header then
//! describes every iteration. If it does not fit, the pass is thrown away, and the header is *widened*: the union of
//! the two states is a template, which the next pass unifies with the state in front of the loop.
//!
//! A template is only a hint, since the fit is checked in every pass. Values widen only a few times. Objects could go
//! on growing, as the nodes of a list do, so after some widenings the loop's objects are allocated.

use super::merge::{Mark, Path};
use super::unify::{Cell, Union, cell_index};
use super::{Parsed, Parser};
use rustc_hash::FxHashSet;
use sunda_ir::{Block, FrameState, Kind, MethodId, Op, Slot, Stamp, State, Value};
use sunda_reason::Construct;

/// A loop whose header has grown this often builds a list or a tree, so its objects are allocated.
const MAX_WIDENINGS: usize = 6;

/// A loop of a method: the bytecode at which the method's flow starts, and the header's node in that.
type LoopPlace = (u32, usize);

/// Tells a loop from others, in every pass.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// A recursion's loop has none.
    place: Option<LoopPlace>,
    /// For each frame: its method, its bytecode, and the sizes of its locals and its stack.
    frames: Vec<(MethodId, u32, usize, usize)>,
}

/// What the loop does to one value of a template.
#[derive(Clone, Copy)]
enum Evolution {
    /// It keeps the value that it has in front of the loop.
    Invariant(Kind),
    Constant(Kind, u64),
    Varying(Kind),
}

#[derive(Clone)]
struct Template {
    /// Each value in it is an index into `values`.
    state: FrameState,
    values: Vec<Evolution>,
}

/// What earlier passes have found about a loop.
#[derive(Default)]
pub(super) struct Summary {
    template: Option<Template>,
    widenings: usize,
}

/// The header of a loop whose back edges are still being parsed.
pub(super) struct OpenLoop {
    key: Key,
    header: Path,
    opened: Mark,
    /// Whether all objects escape at each edge into the header.
    allocates: bool,
    pub back_edges: Vec<Path>,
}

impl OpenLoop {
    pub fn header_block(&self) -> Block {
        self.header.block
    }
}

impl Parser<'_> {
    /// Starts a loop of a method, which writes these locals.
    pub(super) fn open_loop(&mut self, place: LoopPlace, written: &FxHashSet<usize>) -> Parsed<OpenLoop> {
        let key = self.loop_key(Some(place));
        let allocates = self.findings.loops.get(&key).is_some_and(|summary| summary.widenings >= MAX_WIDENINGS);
        if allocates {
            self.escape_all()?;
        }
        let entry_state = self.snapshot();
        let open = OpenLoop { allocates, ..self.open_header(key, entry_state, written)? };
        self.leave_at_safepoint();
        Ok(open)
    }

    /// A device that cannot pause gives up when the VM asks for a safepoint.
    pub(super) fn leave_at_safepoint(&mut self) {
        if self.capabilities().gives_up_at_safepoints() {
            let undisturbed = self.build(Op::Undisturbed, &[]);
            let _: Parsed<_> = self.guard(undisturbed, Construct::GpuSafepoint);
        }
    }

    pub(super) fn loop_key(&self, place: Option<LoopPlace>) -> Key {
        let frames = self.state.scopes.iter().map(|scope| {
            let bci = if scope.method == MethodId::STACKED { 0 } else { scope.bci };
            (scope.method, bci, scope.locals.len(), scope.stack.len())
        });
        Key { place, frames: frames.collect() }
    }

    /// Ends the current block in a jump to a new header, and goes on there.
    pub(super) fn open_header(&mut self, key: Key, entry_state: State, written: &FxHashSet<usize>) -> Parsed<OpenLoop> {
        let entry = self.suspend();
        let mut invariants = FxHashSet::default();
        let template = self.findings.loops.get(&key).and_then(|summary| summary.template.clone());
        let template = template.map(|template| self.instantiate(template, &mut invariants));
        let mut states = vec![(&entry.state, Some(entry.block))];
        states.extend(template.iter().map(|state| (state, None)));
        let Union { mut state, cells } = self.unify(&states)?;

        let locals = state.scopes.last().into_iter().flat_map(|scope| written.iter().map(|&local| scope.locals[local]));
        let written_cells: Vec<usize> = locals.filter(|slot| matches!(slot, Slot::Value(_))).map(cell_index).collect();
        let block = self.func.new_block();
        let mut args = Vec::new();
        state.replace_values(|cell| {
            let index = cell.as_u32() as usize;
            let cell = &cells[index];
            let kind = self.func.kind(*cell.iter().flatten().next().expect("a cell has a value"));
            let later = cell.get(1).copied().flatten().filter(|value| !invariants.contains(value));
            // Any value will do for one that is absent in front of the loop.
            let zero = self.func.constant(kind, 0);
            let first = cell[0].or(later.filter(|&value| self.func.is_floating(value))).unwrap_or(zero);
            let is_written_number = kind != Kind::Ref && written_cells.contains(&index);
            if !is_written_number && later.is_none_or(|later| later == first) {
                return first;
            }
            let param = self.func.add_param(block, Stamp::any(kind));
            self.note_sources(param, cell[0].into_iter().collect());
            args.push(first);
            param
        });
        self.func[block].entry_state = Some(entry_state);
        self.block = entry.block;
        self.jump(block, args);
        let header = Path { block, state };
        self.switch_to(header.clone());
        Ok(OpenLoop { key, header, opened: self.mark(), allocates: false, back_edges: Vec::new() })
    }

    /// The template as a state of this pass. It adds the values that stand for invariant ones to the set.
    fn instantiate(
        &mut self,
        Template { mut state, values }: Template,
        invariants: &mut FxHashSet<Value>,
    ) -> FrameState {
        state.replace_values(|index| match values[index.as_u32() as usize] {
            Evolution::Constant(kind, bits) => self.func.constant(kind, bits),
            Evolution::Varying(kind) => self.unknown(kind),
            Evolution::Invariant(kind) => {
                let value = self.unknown(kind);
                invariants.insert(value);
                value
            }
        });
        state
    }

    /// Joins the back edges in one latch.
    pub(super) fn close_loop(&mut self, OpenLoop { key, header, opened, allocates, back_edges }: OpenLoop) -> Parsed {
        self.merge(back_edges, opened)?;
        if allocates {
            self.escape_all()?;
        }
        let back = self.suspend();
        let union = self.unify(&[(&header.state, None), (&back.state, Some(back.block))])?;
        self.switch_to(back);
        let params = self.func[header.block].params.clone();
        let Some(args) = self.fit(&header.state, &params, &union) else {
            self.widen(key, &params, union);
            self.jump(self.done, Vec::new());
            return Ok(());
        };
        let mut passed = Vec::new();
        for (&param, arg) in params.iter().zip(args) {
            if let Some(arg) = arg {
                self.add_samples(param, arg);
            }
            let zero = self.func.constant(self.func.kind(param), 0);
            passed.push(arg.unwrap_or(zero));
        }
        self.jump(header.block, passed);
        Ok(())
    }

    fn keeps(&self, before: Value, after: Option<Value>) -> bool {
        after.is_none_or(|after| self.func.unrefined(after) == self.func.unrefined(before))
    }

    /// What the back edge has for each parameter, if the union is no more general than the header.
    fn fit(&self, header: &FrameState, params: &[Value], union: &Union) -> Option<Vec<Option<Value>>> {
        let shapes =
            |state: &FrameState| Vec::from_iter(state.objects.iter().map(|object| (object.class, object.fields.len())));
        if shapes(header) != shapes(&union.state) {
            return None;
        }
        let mut args = vec![None; params.len()];
        for (&ours, &theirs) in header.slots().zip(union.state.slots()) {
            match (ours, theirs) {
                (Slot::Value(before), Slot::Value(_)) => {
                    let after = union.cells[cell_index(theirs)][1];
                    match params.iter().position(|&param| param == before) {
                        Some(index) => args[index] = after,
                        None if self.keeps(before, after) => {}
                        None => return None,
                    }
                }
                _ if ours == theirs => {}
                _ => return None,
            }
        }
        Some(args)
    }

    /// The cell has the header's value and the back edge's.
    fn evolution(&self, cell: &Cell, params: &[Value]) -> Evolution {
        let first = cell[0].or(cell[1]).expect("a cell has a value");
        let kind = self.func.kind(first);
        let stays = !params.contains(&first) && self.keeps(first, cell[1]);
        match self.func.as_constant(first) {
            Some(bits) if stays => Evolution::Constant(kind, bits),
            None if stays && cell[0].is_some() => Evolution::Invariant(kind),
            _ => Evolution::Varying(kind),
        }
    }

    fn widen(&mut self, key: Key, params: &[Value], Union { state, cells }: Union) {
        let values = cells.iter().map(|cell| self.evolution(cell, params)).collect();
        let is_recursion = key.place.is_none();
        let summary = self.findings.loops.entry(key).or_default();
        // Values settle by themselves. Only objects can go on growing.
        if summary.template.as_ref().is_none_or(|old| old.state.objects.len() < state.objects.len()) {
            summary.widenings += 1;
        }
        summary.template = Some(Template { state, values });
        if summary.widenings == MAX_WIDENINGS && !is_recursion {
            // From now on the objects are allocated, so the template must forget them, and only this once.
            summary.widenings += 1;
            summary.template = None;
        }
        if is_recursion && summary.widenings > 2 * MAX_WIDENINGS {
            self.refuse(Construct::GrowingStructure);
        } else {
            self.invalidate(Construct::GrowingStructure);
        }
    }
}
