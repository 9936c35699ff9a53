//! Guards for the checks that the analysis asks for. Every guard of [`Cause::Alias`] is made here.
//!
//! The site of such a guard is an index into [`Function::checks`], which lists the pairs of accesses that it keeps
//! apart. When it fails, the next compilation gets those pairs as failed, and makes no check for any of them. So each
//! failure rules out at least one of a finite number of pairs, and learning ends.
//!
//! A list is as short as it can be: pairs share a guard only if one condition serves them all. A guard keeps its site
//! when it is moved or copied, and one that takes the place of another [takes over its pairs](absorb).

use crate::cursor::Cursor;
use crate::rewind;
use sunda_analysis::{Answer, Check, Dependences, MemoryAccess, Nest};
use sunda_ir::{BinaryOp, Block, Cause, Condition, Function, Guard, Loop, Op, Pair, Stamp, State, Value};

/// The checks of one loop, none of which follows from another.
#[derive(Default)]
pub(crate) struct Checks(Vec<Planned>);

struct Planned {
    check: Check,
    /// Its own, and those of the checks that it implies.
    pairs: Vec<Pair>,
    state: Option<State>,
}

impl Checks {
    /// The state is that of the loop's entry, or one from in front of [`Check::before`].
    pub fn add(&mut self, check: Check, state: Option<State>) {
        self.merge(Planned { pairs: vec![check.pair], check, state });
    }

    pub fn extend(&mut self, other: Checks) {
        other.0.into_iter().for_each(|planned| self.merge(planned));
    }

    fn merge(&mut self, new: Planned) {
        let is_related = |old: &&mut Planned| old.check.implies(&new.check) || new.check.implies(&old.check);
        let Some(old) = self.0.iter_mut().find(is_related) else { return self.0.push(new) };
        if !old.check.implies(&new.check) {
            old.check = new.check;
        }
        new.pairs.into_iter().for_each(|pair| add_pair(&mut old.pairs, pair));
    }

    /// How many guards they will be.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Those that their guards will have.
    pub fn states(&self) -> impl Iterator<Item = State> {
        self.0.iter().filter_map(|planned| planned.state)
    }

    /// The blocks inside the loop that will get a guard.
    pub fn blocks_inside(&self, nest: &Nest) -> impl Iterator<Item = Block> {
        self.0.iter().filter_map(|planned| nest.homes[planned.check.before?])
    }

    pub fn insert(self, func: &mut Function, nest: &Nest, id: Loop) {
        let preheader = nest[id].preheader;
        for Planned { check, pairs, state } in self.0 {
            log::debug!("{id} gets the check {check}");
            let mut holds = match &check.indexes {
                Some(indexes) => indexes.build(func, preheader),
                None => func.boolean(false),
            };
            let block = check.before.map_or(preheader, |access| nest.homes[access].expect("it is in the loop"));
            let position = func[block].insts.iter().position(|&inst| Some(inst) == check.before);
            let rest = position.map_or(Vec::new(), |position| func[block].insts.split_off(position));
            if let Some([one, other]) = check.objects {
                let mut cursor = Cursor::at(func, block);
                let are_same = cursor.compare(Condition::Eq, one, other);
                let are_distinct = cursor.not(are_same);
                holds = cursor.binary(BinaryOp::Or, are_distinct, holds);
            }
            append_guard(func, block, holds, pairs, state);
            func[block].insts.extend(rest);
        }
    }
}

/// Those under which no store of the loop meets the load, if all can be made in front of it.
pub(crate) fn against_stores(dependences: &Dependences, load: &MemoryAccess) -> Option<Vec<Check>> {
    let mut checks = Vec::new();
    for store in dependences.accesses().iter().filter(|access| access.stores) {
        match dependences.ask(store, load) {
            Answer::Independent => {}
            Answer::IndependentIf(check) if check.before.is_none() => checks.push(check),
            _ => return None,
        }
    }
    Some(checks)
}

/// A check as it can be made in a plain loop whose load is to run sooner, and the state for its guard. Where the store's
/// object changes, each store is checked before it is made.
pub(crate) fn for_early_load(func: &Function, nest: &Nest, id: Loop, check: Check) -> Option<(Check, State)> {
    match check.before.filter(|&access| func[access].op.has_effect()) {
        Some(store) => {
            let (guard, state) = rewind::guard_before(func, nest, store, func.unrefined(func.address(store)[0]))?;
            Some((Check { before: Some(guard), ..check.only_objects()? }, state))
        }
        None => Some((check, func[nest[id].header].entry_state?)),
    }
}

pub(crate) fn append_guard(func: &mut Function, block: Block, holds: Value, pairs: Vec<Pair>, state: Option<State>) {
    debug_assert!(!pairs.is_empty());
    let guard = Guard::new(Cause::Alias, func.checks.len() as u32, state);
    func.checks.push(pairs);
    func.append(block, Op::Guard(guard), &[holds], Stamp::Void);
}

/// Notes that an earlier guard now also does the work of a later one. If the earlier is no check, it fails in the next
/// kernel too, and there is nothing to learn.
pub(crate) fn absorb(func: &mut Function, earlier: Value, later: Value) {
    let site = |inst: Value| func[inst].op.guard().filter(|guard| guard.cause == Cause::Alias).map(|guard| guard.site);
    if let (Some(kept), Some(dropped)) = (site(earlier), site(later)) {
        for pair in func.checks[dropped as usize].clone() {
            add_pair(&mut func.checks[kept as usize], pair);
        }
    }
}

pub(crate) fn add_pair(pairs: &mut Vec<Pair>, pair: Pair) {
    if !pairs.contains(&pair) {
        pairs.push(pair);
    }
}
