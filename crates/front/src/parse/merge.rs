//! Where paths meet. Values that differ become block parameters. Virtual objects stay virtual if they are linked
//! alike on both paths; a path on which they are not gives up.

use super::classes::Origin;
use super::guards::compact;
use super::{Ended, Parsed, Parser};
use rustc_hash::FxHashSet;
use sunda_ir::{Block, Cause, FrameState, Op, Slot, Stamp, Value};

const UNMERGED: &str = "merges a new object with a different one, or with null";

/// A path that waits: its last block, which has no terminator yet, and its state.
#[derive(Clone)]
pub(super) struct Path {
    pub block: Block,
    pub state: FrameState,
}

/// The header of a loop whose back edges are still being parsed.
pub(super) struct OpenLoop {
    header: Path,
    pub back_edges: Vec<Path>,
}

impl Parser<'_> {
    /// Sets the current path aside. Its innermost frame is before the bytecode at which it will go on.
    pub(super) fn suspend(&mut self) -> Path {
        self.drop_dead_locals();
        compact(&mut self.state);
        Path { block: self.block, state: self.state.clone() }
    }

    pub(super) fn take_up(&mut self, path: Path) {
        (self.block, self.state) = (path.block, path.state);
    }

    /// Goes on with all of `paths` as one.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Parsed {
        if paths.len() <= 1 {
            return paths.pop().map(|path| self.take_up(path)).ok_or(Ended);
        }
        let mut merged = paths[0].state.clone();
        let paths = self.keep_fitting(paths, |state| linked_alike(state, &merged));
        let block = self.func.new_block();
        let mut columns: Vec<_> = paths.iter().map(|path| path.state.slots()).collect();
        let mut args = vec![Vec::new(); paths.len()];
        for slot in merged.slots_mut() {
            let incoming: Vec<Slot> = columns.iter_mut().filter_map(|column| column.next().copied()).collect();
            if incoming.iter().all(|other| other == slot) {
                continue;
            }
            let Some(values) = self.values_of_one_kind(&incoming) else {
                *slot = Slot::Dead;
                continue;
            };
            let stamp = values.iter().map(|&value| self.func[value].stamp).reduce(Stamp::meet).unwrap_or(Stamp::Void);
            let param = self.func.add_param(block, stamp);
            args.iter_mut().zip(&values).for_each(|(args, &value)| args.push(value));
            self.origins.insert(param, Origin::Any(values));
            *slot = Slot::Value(param);
        }
        for (path, args) in paths.iter().zip(args) {
            self.block = path.block;
            self.jump(block, args);
        }
        self.take_up(Path { block, state: merged });
        Ok(())
    }

    fn values_of_one_kind(&self, slots: &[Slot]) -> Option<Vec<Value>> {
        let values: Option<Vec<Value>> =
            slots.iter().map(|slot| if let Slot::Value(value) = slot { Some(*value) } else { None }).collect();
        values.filter(|values| values.iter().all(|&value| self.func.kind(value) == self.func.kind(values[0])))
    }

    /// The paths whose states do not fit give up.
    fn keep_fitting(&mut self, paths: Vec<Path>, fits: impl Fn(&FrameState) -> bool) -> Vec<Path> {
        let (fitting, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| fits(&path.state));
        for path in others {
            self.take_up(path);
            let _: Parsed = self.give_up(Cause::Unsupported, UNMERGED);
        }
        fitting
    }

    /// Starts a loop that writes the locals in `written`. Everything that it may change becomes a parameter.
    pub(super) fn open_loop(&mut self, written: &FxHashSet<usize>) -> OpenLoop {
        let block = self.func.new_block();
        self.func[block].entry_state = Some(self.snapshot());
        let mut state = self.suspend().state;
        let mut args = Vec::new();
        let mut vary = |parser: &mut Self, slot: &mut Slot| {
            if let Slot::Value(value) = slot {
                let param = parser.func.add_param(block, Stamp::any(parser.func.kind(*value)));
                parser.origins.insert(param, Origin::Any(vec![*value]));
                args.push(std::mem::replace(value, param));
            }
        };
        // An object in a written local may be a new one each time round, and so may the objects that it holds.
        let mut replaced = Vec::new();
        if let Some(scope) = state.scopes.last_mut() {
            for (_, local) in scope.locals.iter_mut().enumerate().filter(|(index, _)| written.contains(index)) {
                replaced.push(*local);
                vary(self, local);
            }
            scope.stack.iter_mut().for_each(|slot| vary(self, slot));
        }
        for (index, object) in state.objects.iter_mut().enumerate() {
            let fields = self.vm.virtual_fields(object.class).unwrap_or_default();
            let is_replaced = replaced.contains(&Slot::Object(index as u32));
            for (slot, _) in object.fields.iter_mut().zip(fields).filter(|(_, field)| is_replaced || !field.is_final) {
                replaced.push(*slot);
                vary(self, slot);
            }
        }
        self.jump(block, args);
        let header = Path { block, state };
        self.take_up(header.clone());
        OpenLoop { header, back_edges: Vec::new() }
    }

    /// Joins the back edges in one latch.
    pub(super) fn close_loop(&mut self, OpenLoop { header, back_edges }: OpenLoop) {
        let params = self.func[header.block].params.clone();
        let is_param = |slot: &Slot| matches!(slot, Slot::Value(value) if params.contains(value));
        let keeps_the_rest = |state: &FrameState| {
            header
                .state
                .slots()
                .zip(state.slots())
                .all(|(ours, theirs)| ours == theirs || is_param(ours) || *ours == Slot::Dead)
        };
        let back_edges =
            self.keep_fitting(back_edges, |state| linked_alike(state, &header.state) && keeps_the_rest(state));
        if self.merge(back_edges).is_ok() {
            let mut args = params.clone();
            for (ours, theirs) in header.state.slots().zip(self.state.slots()) {
                if let (Some(index), Slot::Value(value)) =
                    (params.iter().position(|&param| *ours == Slot::Value(param)), theirs)
                {
                    args[index] = *value;
                }
            }
            self.jump(header.block, args);
        }
    }

    /// Ends the current block in a branch, and gives the paths for true and for false, less one that cannot be taken.
    pub(super) fn branch(&mut self, condition: Value) -> [Option<Block>; 2] {
        match self.func.as_constant(condition) {
            Some(0) => [None, Some(self.block)],
            Some(_) => [Some(self.block), None],
            None => {
                let targets = [(); 2].map(|()| self.func.new_block());
                self.func[self.block].end = sunda_ir::Terminator::Branch(condition, targets);
                targets.map(Some)
            }
        }
    }

    /// Parses the current bytecode one way if `condition` holds and another way if not. Each way gets an anchor.
    pub(super) fn either(
        &mut self,
        condition: Value,
        then: &dyn Fn(&mut Self, Value) -> Parsed,
        otherwise: &dyn Fn(&mut Self, Value) -> Parsed,
    ) -> Parsed {
        let before = self.state.clone();
        let mut paths = Vec::new();
        for (block, way) in self.branch(condition).into_iter().zip([then, otherwise]) {
            let Some(block) = block else { continue };
            self.take_up(Path { block, state: before.clone() });
            let anchor = self.build(Op::Anchor, &[]);
            if way(self, anchor).is_ok() {
                self.scope_mut().bci = self.code().after(self.scope().bci);
                paths.push(self.suspend());
            }
        }
        self.merge(paths)?;
        self.scope_mut().bci = before.scopes[before.scopes.len() - 1].bci;
        Ok(())
    }
}

/// Whether two compacted states have virtual objects of the same classes in the same places.
fn linked_alike(a: &FrameState, b: &FrameState) -> bool {
    let objects = |state: &FrameState| -> Vec<Option<Slot>> {
        state.slots().map(|&slot| matches!(slot, Slot::Object(_)).then_some(slot)).collect()
    };
    a.objects.iter().map(|object| object.class).eq(b.objects.iter().map(|object| object.class))
        && objects(a) == objects(b)
}
