//! Guards, and their frame states. A bytecode makes its guards while its operands are still on the stack, so that
//! the JVM can run it again.

use super::{Ended, Parsed, Parser};
use crate::Site;
use sunda_ir::{Cause, Condition, FrameState, Guard, Op, Slot, Stamp, State, Value};

impl Parser<'_> {
    /// Gives the guard, for a `Refine`.
    pub(super) fn guard(&mut self, condition: Value, cause: Cause, what: &str) -> Parsed<Value> {
        match self.func.as_constant(condition) {
            Some(0) => self.give_up(cause, what),
            Some(_) => Ok(condition),
            None => {
                let site = self.site(what);
                Ok(self.add_guard(condition, cause, site))
            }
        }
    }

    /// Ends the path: the JVM does the current bytecode and the rest of the element.
    pub(super) fn give_up<T>(&mut self, cause: Cause, what: &str) -> Parsed<T> {
        let site = self.site(what);
        self.give_up_for(cause, site)
    }

    pub(super) fn give_up_for<T>(&mut self, cause: Cause, site: u32) -> Parsed<T> {
        let never = self.func.boolean(false);
        self.add_guard(never, cause, site);
        self.gave_up = Some((cause, site));
        self.jump(self.done, Vec::new());
        Err(Ended)
    }

    pub(super) fn site(&mut self, what: &str) -> u32 {
        self.sites.push(Site { method: self.scope().method, bci: self.scope().bci, what: what.into() });
        self.sites.len() as u32 - 1
    }

    fn add_guard(&mut self, condition: Value, cause: Cause, site: u32) -> Value {
        let Site { method, bci, .. } = self.sites[site as usize];
        let guard =
            Guard { max_hoists: self.vm.max_hoists(method, bci), ..Guard::new(cause, site, Some(self.snapshot())) };
        self.build(Op::Guard(guard), &[condition])
    }

    pub(super) fn snapshot(&mut self) -> State {
        self.drop_dead_locals();
        let mut state = self.state.clone();
        compact(&mut state);
        self.func.states.push(state)
    }

    pub(super) fn drop_dead_locals(&mut self) {
        if self.state.scopes.is_empty() {
            return;
        }
        let (code, scope) = (self.code(), self.scope_mut());
        for (index, local) in scope.locals.iter_mut().enumerate() {
            if !code.is_live(scope.bci, index) {
                *local = Slot::Dead;
            }
        }
    }

    /// `value`, known to have `stamp` behind `check`.
    pub(super) fn refine(&mut self, value: Value, check: Value, stamp: Stamp) -> Value {
        if self.func.as_constant(check).is_some() {
            return value;
        }
        self.func.append(self.block, Op::Refine, &[value, check], self.func[value].stamp.join(stamp))
    }

    pub(super) fn is_null(&mut self, object: Value) -> Value {
        let null = self.func.null();
        self.build(Op::Compare(Condition::Eq), &[object, null])
    }

    pub(super) fn non_null(&mut self, object: Value, cause: Cause) -> Parsed<Value> {
        let is_null = self.is_null(object);
        let is_object = self.not(is_null);
        let guard = self.guard(is_object, cause, "meets a null reference")?;
        Ok(self.refine(object, guard, Stamp::NON_NULL))
    }
}

/// Drops the virtual objects that nothing refers to, and numbers the rest in the order in which they are reached. Two
/// states whose objects are linked alike then have their slots in the same order.
pub(super) fn compact(state: &mut FrameState) {
    let old = std::mem::take(&mut state.objects);
    let mut reached: Vec<u32> = Vec::new();
    let renumber = |slot: &mut Slot, reached: &mut Vec<u32>| {
        if let Slot::Object(index) = slot {
            let known = reached.iter().position(|other| other == index);
            reached.extend(known.is_none().then_some(*index));
            *index = known.unwrap_or(reached.len() - 1) as u32;
        }
    };
    state.slots_mut().for_each(|slot| renumber(slot, &mut reached));
    while let Some(&index) = reached.get(state.objects.len()) {
        let mut object = old[index as usize].clone();
        object.fields.iter_mut().for_each(|slot| renumber(slot, &mut reached));
        state.objects.push(object);
    }
}
