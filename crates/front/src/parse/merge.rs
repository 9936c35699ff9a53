//! Where paths part and meet. Values that differ become block parameters.

use super::classes::Origin;
use super::guards::compact;
use super::unify::{Cell, Union};
use super::{Ended, Parsed, Parser};
use sunda_ir::{Block, FrameState, Op, Stamp, Terminator, Value};

/// A path that waits: its last block, which has no terminator yet, and its state.
#[derive(Clone)]
pub(super) struct Path {
    pub block: Block,
    pub state: FrameState,
}

/// A point in the parse. A value from before it that a later state has is defined on every path through that point.
#[derive(Clone, Copy)]
pub(super) struct Moment(u32);

impl Parser<'_> {
    pub(super) fn now(&self) -> Moment {
        Moment(self.func.insts.len() as u32)
    }

    pub(super) fn precedes(&self, value: Value, Moment(moment): Moment) -> bool {
        value.as_u32() < moment || self.func.is_floating(value)
    }

    /// Sets the current path aside. Its innermost frame is before the bytecode at which it will go on.
    pub(super) fn suspend(&mut self) -> Path {
        self.drop_dead_locals();
        compact(&mut self.state);
        Path { block: self.block, state: self.state.clone() }
    }

    pub(super) fn take_up(&mut self, path: Path) {
        (self.block, self.state) = (path.block, path.state);
    }

    /// Goes on with all of `paths` as one. They were one at `parted`.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>, parted: Moment) -> Parsed {
        if paths.len() <= 1 {
            return paths.pop().map(|path| self.take_up(path)).ok_or(Ended);
        }
        let Union { mut state, cells } =
            self.unify(&Vec::from_iter(paths.iter().map(|path| (&path.state, Some(path.block)))))?;
        let (block, mut args) = (self.func.new_block(), vec![Vec::new(); paths.len()]);
        state.replace_values(|cell| {
            let cell = &cells[cell.as_u32() as usize];
            self.common_value(cell, parted).unwrap_or_else(|| {
                let present: Vec<Value> = cell.iter().flatten().copied().collect();
                let zero = self.func.constant(self.func.kind(present[0]), 0);
                args.iter_mut().zip(cell).for_each(|(args, value)| args.push(value.unwrap_or(zero)));
                let stamp = cell.iter().map(|value| self.func[value.unwrap_or(zero)].stamp).reduce(Stamp::meet);
                let param = self.func.add_param(block, stamp.unwrap_or(Stamp::Void));
                self.origins.insert(param, Origin::Any(present));
                param
            })
        });
        for (path, args) in paths.iter().zip(args) {
            self.func[path.block].end = Terminator::Jump(block, args);
        }
        self.take_up(Path { block, state });
        Ok(())
    }

    fn common_value(&self, cell: &Cell, parted: Moment) -> Option<Value> {
        let first = *cell.iter().flatten().next()?;
        let is_common = |&candidate: &Value| {
            cell.iter().all(|value| match *value {
                Some(value) => value == candidate || self.func.unrefined(value) == candidate,
                None => self.precedes(candidate, parted),
            })
        };
        [first, self.func.unrefined(first)].into_iter().find(is_common)
    }

    /// Ends the current block in a branch, and gives the paths for true and for false, less one that cannot be taken.
    pub(super) fn branch(&mut self, condition: Value) -> [Option<Block>; 2] {
        match self.func.as_constant(condition) {
            Some(0) => [None, Some(self.block)],
            Some(_) => [Some(self.block), None],
            None => {
                let targets = [(); 2].map(|()| self.func.new_block());
                self.func[self.block].end = Terminator::Branch(condition, targets);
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
        let (before, bci, parted) = (self.state.clone(), self.scope().bci, self.now());
        let mut paths = Vec::new();
        for (block, way) in self.branch(condition).into_iter().zip([then, otherwise]) {
            let Some(block) = block else { continue };
            self.take_up(Path { block, state: before.clone() });
            let anchor = self.build(Op::Anchor, &[]);
            if way(self, anchor).is_ok() {
                self.step_over();
                paths.push(self.suspend());
            }
        }
        self.merge(paths, parted)?;
        self.scope_mut().bci = bci;
        Ok(())
    }
}
