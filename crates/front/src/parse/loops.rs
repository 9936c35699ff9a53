//! Loop headers. A header starts as the state in front of the loop, with parameters only for the numbers in locals that
//! the loop writes. If the state at the back edge does not fit it, their union is the template for the next pass.

use super::classes::Origin;
use super::merge::{Moment, Path};
use super::unify::{Union, cell_index};
use super::{Parsed, Parser};
use rustc_hash::FxHashSet;
use sunda_ir::{FrameState, Kind, MethodId, Slot, Stamp, State, Value};
use sunda_reason::Construct;

/// A loop whose header has grown this often builds a list or a tree, so its objects are allocated.
const MAX_WIDENINGS: usize = 6;

/// Tells a loop from others, in every pass: its number in its method, and what frames it has.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(Option<(u32, usize)>, Vec<(MethodId, u32, usize, usize)>);

#[derive(Clone, Copy)]
enum Cell {
    /// It keeps the value that it has in front of the loop.
    Keeps(Kind),
    Constant(Kind, u64),
    Varies(Kind),
}

#[derive(Default)]
pub(super) struct Lesson {
    /// Each value in the state is an index into the cells.
    template: Option<(FrameState, Vec<Cell>)>,
    widenings: usize,
}

/// The header of a loop whose back edges are still being parsed.
pub(super) struct OpenLoop {
    key: Key,
    header: Path,
    opened: Moment,
    allocates: bool,
    pub back_edges: Vec<Path>,
}

impl Parser<'_> {
    /// Starts a loop of a method, given the bytecode at which its flow starts and the header's node in that.
    pub(super) fn open_loop(&mut self, place: (u32, usize), written: &FxHashSet<usize>) -> Parsed<OpenLoop> {
        let key = self.loop_key(Some(place));
        let allocates = self.hindsight.loops.get(&key).is_some_and(|lesson| lesson.widenings >= MAX_WIDENINGS);
        if allocates {
            self.escape_all()?;
        }
        let entry_state = self.snapshot();
        let open = OpenLoop { allocates, ..self.open_header(key, entry_state, written)? };
        self.give_way();
        Ok(open)
    }

    /// A device that cannot pause gives up when the VM asks for a safepoint.
    pub(super) fn give_way(&mut self) {
        if self.capabilities().gives_up_at_safepoints() {
            let undisturbed = self.build(sunda_ir::Op::Undisturbed, &[]);
            let _: Parsed<_> = self.guard(undisturbed, Construct::GpuSafepoint);
        }
    }

    pub(super) fn loop_key(&self, place: Option<(u32, usize)>) -> Key {
        let frames = self.state.scopes.iter().map(|scope| {
            let bci = if scope.method == MethodId::STACKED { 0 } else { scope.bci };
            (scope.method, bci, scope.locals.len(), scope.stack.len())
        });
        Key(place, frames.collect())
    }

    pub(super) fn open_header(&mut self, key: Key, entry_state: State, written: &FxHashSet<usize>) -> Parsed<OpenLoop> {
        let (entry, mut kept) = (self.suspend(), FxHashSet::default());
        let template = self.hindsight.loops.get(&key).and_then(|lesson| lesson.template.clone());
        let template = template.map(|(mut state, cells)| {
            state.replace_values(|cell| match cells[cell.as_u32() as usize] {
                Cell::Constant(kind, bits) => self.func.constant(kind, bits),
                Cell::Varies(kind) => self.unknown(kind),
                Cell::Keeps(kind) => {
                    let value = self.unknown(kind);
                    kept.insert(value);
                    value
                }
            });
            state
        });
        let states = [(&entry.state, Some(entry.block))].into_iter().chain(template.iter().map(|state| (state, None)));
        let Union { mut state, cells } = self.unify(&Vec::from_iter(states))?;

        let locals = state.scopes.last().into_iter().flat_map(|scope| written.iter().map(|&local| scope.locals[local]));
        let forced: Vec<usize> = locals.filter(|slot| matches!(slot, Slot::Value(_))).map(cell_index).collect();
        let (block, mut args) = (self.func.new_block(), Vec::new());
        state.replace_values(|cell| {
            let (index, cell) = (cell.as_u32() as usize, &cells[cell.as_u32() as usize]);
            let kind = self.func.kind(*cell.iter().flatten().next().expect("a cell has a value"));
            let later = cell.get(1).copied().flatten().filter(|value| !kept.contains(value));
            let first =
                cell[0].or(later.filter(|&value| self.func.is_floating(value))).unwrap_or(self.func.constant(kind, 0));
            if (kind == Kind::Ref || !forced.contains(&index)) && later.is_none_or(|later| later == first) {
                return first;
            }
            let param = self.func.add_param(block, Stamp::any(kind));
            self.origins.insert(param, Origin::Any(cell[0].into_iter().collect()));
            args.push(first);
            param
        });
        self.func[block].entry_state = Some(entry_state);
        self.block = entry.block;
        self.jump(block, args);
        let header = Path { block, state };
        self.take_up(header.clone());
        Ok(OpenLoop { key, header, opened: self.now(), allocates: false, back_edges: Vec::new() })
    }

    /// Joins the back edges in one latch.
    pub(super) fn close_loop(&mut self, OpenLoop { key, header, opened, allocates, back_edges }: OpenLoop) -> Parsed {
        self.merge(back_edges, opened)?;
        if allocates {
            self.escape_all()?;
        }
        let back = self.suspend();
        let union = self.unify(&[(&header.state, None), (&back.state, Some(back.block))])?;
        self.take_up(back);
        let params = self.func[header.block].params.clone();
        let Some(args) = self.fit(&header.state, &params, &union) else {
            self.widen(key, &params, union);
            self.jump(self.done, Vec::new());
            return Ok(());
        };
        for (&param, arg) in params.iter().zip(&args) {
            arg.iter().for_each(|&arg| self.add_samples(param, arg));
        }
        let args =
            params.iter().zip(args).map(|(&param, arg)| arg.unwrap_or(self.func.constant(self.func.kind(param), 0)));
        let args = args.collect();
        self.jump(header.block, args);
        Ok(())
    }

    fn keeps(&self, before: Value, after: Option<Value>) -> bool {
        after.is_none_or(|after| self.func.unrefined(after) == self.func.unrefined(before))
    }

    /// What the back edge has for each parameter, if the union is no more general than the header.
    fn fit(&self, header: &FrameState, params: &[Value], union: &Union) -> Option<Vec<Option<Value>>> {
        let shapes =
            |state: &FrameState| Vec::from_iter(state.objects.iter().map(|object| (object.class, object.fields.len())));
        (shapes(header) == shapes(&union.state)).then_some(())?;
        let mut args = vec![None; params.len()];
        for (&ours, &theirs) in header.slots().zip(union.state.slots()) {
            let (Slot::Value(before), Slot::Value(_)) = (ours, theirs) else {
                (ours == theirs).then_some(())?;
                continue;
            };
            let after = union.cells[cell_index(theirs)][1];
            match params.iter().position(|&param| param == before) {
                Some(index) => args[index] = after,
                None => self.keeps(before, after).then_some(())?,
            }
        }
        Some(args)
    }

    fn widen(&mut self, key: Key, params: &[Value], Union { state, cells }: Union) {
        let describe = |cell: &Vec<Option<Value>>| {
            let first = cell[0].or(cell[1]).expect("a cell has a value");
            let (kind, stays) = (self.func.kind(first), !params.contains(&first) && self.keeps(first, cell[1]));
            match self.func.as_constant(first) {
                Some(bits) if stays => Cell::Constant(kind, bits),
                None if stays && cell[0].is_some() => Cell::Keeps(kind),
                _ => Cell::Varies(kind),
            }
        };
        let cells = cells.iter().map(describe).collect();
        let lesson = self.hindsight.loops.entry(key.clone()).or_default();
        // Values settle by themselves. Only objects can go on growing.
        lesson.widenings +=
            usize::from(lesson.template.as_ref().is_none_or(|(old, _)| old.objects.len() < state.objects.len()));
        let starts_afresh = lesson.widenings == MAX_WIDENINGS && key.0.is_some();
        lesson.widenings += usize::from(starts_afresh);
        lesson.template = (!starts_afresh).then_some((state, cells));
        let is_hopeless = key.0.is_none() && lesson.widenings > 2 * MAX_WIDENINGS;
        self.hindsight.is_hopeless |= is_hopeless;
        self.hindsight.stale = Some(self.site_here(Construct::GrowingStructure));
    }
}
