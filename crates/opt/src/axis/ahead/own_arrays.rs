//! Arrays that an iteration makes, fills and drops, such as a copy of a column. All iterations use the same words of
//! scratch memory for them, so lanes need words of their own.
//!
//! That is decided for a whole arena. All its accesses must be in the front, and no frame state of the tail, or in front of
//! the loop, may hold an array in it. One that an iteration left to the next would be in the state of the loop's pause.

use super::Plan;
use sunda_analysis::Nest;
use sunda_ir::{Arena, Block, Function, Kind, Op, Stamp, State, Value};

fn arena_of(func: &Function, inst: Value) -> Option<Arena> {
    Arena::with_alias(func[inst].op.alias()?)
}

pub(super) fn is_in(func: &Function, inst: Value, arenas: &[Arena]) -> bool {
    arena_of(func, inst).is_some_and(|arena| arenas.contains(&arena))
}

/// The sets of arenas to try, with the largest first and the empty one last. The collector must see all references.
pub(super) fn choices(func: &Function, nest: &Nest) -> Vec<Vec<Arena>> {
    let is_used = |arena: &Arena| func.insts_in(&nest.cfg.order).any(|inst| arena_of(func, inst) == Some(*arena));
    let sets: [&[Arena]; 4] = [&[Arena::Wide, Arena::Narrow], &[Arena::Wide], &[Arena::Narrow], &[]];
    sets.into_iter().filter(|set| set.iter().all(is_used)).map(<[_]>::to_vec).collect()
}

impl Plan {
    pub(super) fn only_front_uses(&self, func: &Function, nest: &Nest, arena: Arena) -> bool {
        let has_array = |state: State| {
            func.states[state].objects.iter().any(|object| func.scratch_classes.get(&object.class) == Some(&arena))
        };
        let uses = |inst: Value| {
            arena_of(func, inst) == Some(arena) || func[inst].op.guard().and_then(|it| it.state).is_some_and(has_array)
        };
        let keeps_state = |block: &&Block| **block == self.header || !self.front.contains(block);
        let mut on_entry = nest.cfg.order.iter().filter(keeps_state).filter_map(|&block| func[block].entry_state);
        let mut others = func.insts_in(&nest.cfg.order).filter(|&inst| !self.is_early(nest, inst));
        !on_entry.any(has_array) && !others.any(uses) && !self.late_checks.states().any(has_array)
    }

    /// Before any word is added for the tail.
    pub(super) fn give_lanes_their_words(&self, func: &mut Function) {
        let accesses = Vec::from_iter(func.insts_in(&self.front).filter(|&inst| is_in(func, inst, &self.own_arenas)));
        if accesses.is_empty() {
            return;
        }
        let own = func.new_inst(Op::LaneScratch, &[], Stamp::any(Kind::Ref));
        func[self.header].insts.insert(0, own);
        accesses.into_iter().for_each(|access| func[access].args[0] = own);
        for &arena in &self.own_arenas {
            func.lane_scratch.0[arena as usize] = func.scratch.0[arena as usize];
        }
    }
}
