//! Where paths meet. [Unifying](super::unify) their states gives a cell for each slot, with what each path has there.
//!
//! A cell becomes a parameter of the new block, unless one value serves for all paths. That value must dominate the
//! block. It does if each path has it or a refinement of it. But a cell may be *absent* on a path, being the field of
//! an object that does not exist there. Then the value must be from before the paths parted, which a [`Mark`] tells.
//! A parameter gets zero from such a path, and nothing reads that.

use super::objects::compact;
use super::unify::{Cell, Union};
use super::{Ended, Parsed, Parser};
use sunda_ir::{Block, FrameState, Stamp, Terminator, Value};

/// A path that waits: its last block, which has no terminator yet, and its state.
#[derive(Clone)]
pub(super) struct Path {
    pub block: Block,
    pub state: FrameState,
}

/// A point in the parse. A value from before it that a later state has is defined on every path through that point.
#[derive(Clone, Copy)]
pub(super) struct Mark(u32);

impl Parser<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark(self.func.insts.len() as u32)
    }

    pub(super) fn precedes(&self, value: Value, Mark(mark): Mark) -> bool {
        value.as_u32() < mark || self.func.is_floating(value)
    }

    /// Sets the current path aside. Its innermost frame is before the bytecode at which it will go on.
    pub(super) fn suspend(&mut self) -> Path {
        self.drop_dead_locals();
        compact(&mut self.state);
        Path { block: self.block, state: self.state.clone() }
    }

    pub(super) fn switch_to(&mut self, path: Path) {
        self.block = path.block;
        self.state = path.state;
    }

    /// Goes on with all of `paths` as one. They were one at `parted`.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>, parted: Mark) -> Parsed {
        if paths.len() <= 1 {
            self.switch_to(paths.pop().ok_or(Ended)?);
            return Ok(());
        }
        let states: Vec<_> = paths.iter().map(|path| (&path.state, Some(path.block))).collect();
        let Union { mut state, cells } = self.unify(&states)?;
        let block = self.func.new_block();
        let mut args = vec![Vec::new(); paths.len()];
        state.replace_values(|cell| {
            let cell = &cells[cell.as_u32() as usize];
            self.common_value(cell, parted).unwrap_or_else(|| self.new_param(block, cell, &mut args))
        });
        for (path, args) in paths.iter().zip(args) {
            self.func[path.block].end = Terminator::Jump(block, args);
        }
        self.switch_to(Path { block, state });
        Ok(())
    }

    /// Adds each path's argument for it to `args`.
    fn new_param(&mut self, block: Block, cell: &Cell, args: &mut [Vec<Value>]) -> Value {
        let present: Vec<Value> = cell.iter().flatten().copied().collect();
        let zero = self.func.constant(self.func.kind(present[0]), 0);
        let passed = cell.iter().map(|value| value.unwrap_or(zero));
        for (args, value) in args.iter_mut().zip(passed.clone()) {
            args.push(value);
        }
        let stamp = passed.map(|value| self.func[value].stamp).reduce(Stamp::meet).expect("a cell has a value");
        let param = self.func.add_param(block, stamp);
        self.note_sources(param, present);
        param
    }

    fn common_value(&self, cell: &Cell, parted: Mark) -> Option<Value> {
        let first = *cell.iter().flatten().next()?;
        let is_common = |&candidate: &Value| {
            cell.iter().all(|value| match *value {
                Some(value) => value == candidate || self.func.unrefined(value) == candidate,
                None => self.precedes(candidate, parted),
            })
        };
        [first, self.func.unrefined(first)].into_iter().find(is_common)
    }
}
