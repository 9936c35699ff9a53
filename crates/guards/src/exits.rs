//! How an element goes on after each guard.
//!
//! An element that has had no visible effect can be run again from its start, and needs no frame. Whether it has had
//! one is judged for all paths to the guard together, so the answer errs only towards a frame, which is always right.
//!
//! Guards that follow each other in a block form a *group*, and share the frame of the first. The JVM then does again
//! what lies between the first and the one that failed. That is sound because nothing there has an effect, and because
//! the first guard's state [serves](sunda_ir::Guard::serves) the later one. Each guard keeps its own pc offset and
//! record, so a failure is still counted, and learned from, where it happened.

use crate::{FrameLayout, TableBuilder};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use sunda_deopt::Error;
use sunda_ir::{Block, Cause, Cfg, Function, Guard, Homes, Loops, Value};

/// When an element that has had no effect is run again, and not finished from a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replay {
    /// The kernel has taken the element up in its middle.
    Never,
    /// If Java is to throw an exception. At any other guard, the interpreter must see the frame to learn from it.
    ToThrow,
    /// Unless there is a class to learn. Elements may conflict, so what one has loaded may be stale once the others
    /// are done.
    UnlessClass,
}

impl Replay {
    fn allows(self, cause: Cause) -> bool {
        match self {
            Replay::Never => false,
            Replay::ToThrow => cause.throws(),
            Replay::UnlessClass => cause != Cause::Class,
        }
    }
}

/// What happens if a guard fails.
pub struct Exit {
    pub pc: i32,
    /// That of its group.
    pub frame: Rc<FrameLayout>,
    /// Its place in the group. A guard that shares with none is both.
    pub is_first: bool,
    pub is_last: bool,
}

/// The guards of one lowered function.
pub struct Guards<'a> {
    func: &'a Function,
    loops: &'a Loops,
    homes: &'a Homes,
    replay: Replay,
    after_effect: SecondaryMap<Block, bool>,
    tables: TableBuilder,
}

impl<'a> Guards<'a> {
    pub fn new(func: &'a Function, cfg: &Cfg, loops: &'a Loops, homes: &'a Homes, replay: Replay) -> Guards<'a> {
        let after_effect = func.after_effect(cfg, loops);
        Guards { func, loops, homes, replay, after_effect, tables: TableBuilder::default() }
    }

    /// Enters the guards of a block in the tables, and gives the exit of each.
    pub fn exits_of(&mut self, block: Block) -> Result<FxHashMap<Value, Exit>, Error> {
        let func = self.func;
        let insts = &func[block].insts;
        let mut had_effect = self.after_effect[block] || self.replay == Replay::Never;
        let mut exits = FxHashMap::default();
        for (index, &inst) in insts.iter().enumerate() {
            had_effect |= func[inst].op.is_visible();
            let Some(first) = func[inst].op.guard().filter(|_| !exits.contains_key(&inst)) else { continue };
            let mut group = vec![(inst, first)];
            let mut frame = FrameLayout::default();
            if let Some(state) = first.state.filter(|_| had_effect || !self.replay.allows(first.cause)) {
                frame = FrameLayout::new(func, &func.states[state])?;
                group.extend(self.served_by(first, &insts[index + 1..]));
            }
            let elements = self.loops.element_loop();
            self.tables.add_frame(&frame, |value| self.loops.is_invariant(elements, self.homes, value));
            let frame = Rc::new(frame);
            for (nth, &(inst, guard)) in group.iter().enumerate() {
                let pc = self.tables.add_guard(guard, had_effect, &frame);
                let is_last = nth + 1 == group.len();
                exits.insert(inst, Exit { pc, frame: frame.clone(), is_first: nth == 0, is_last });
            }
        }
        Ok(exits)
    }

    /// The guards at the start of `later` that can carry on from the state of `first`.
    fn served_by(&self, first: Guard, later: &[Value]) -> impl Iterator<Item = (Value, Guard)> {
        let before_effect = later.iter().take_while(|&&inst| !self.func[inst].op.has_effect());
        let guards = before_effect.filter_map(|&inst| Some((inst, self.func[inst].op.guard()?)));
        guards.take_while(move |&(_, guard)| first.serves(guard))
    }

    pub fn tables(&self) -> &TableBuilder {
        &self.tables
    }

    pub fn into_tables(self) -> TableBuilder {
        self.tables
    }
}
