//! Guards, and their frame states. A bytecode makes its guards while its operands are still on the stack, so that
//! the JVM can run it again.

use super::{Ended, Parsed, Parser};
use crate::Site;
use sunda_ir::{Cause, FrameState, Guard, MethodId, Op, Slot, Stamp, State, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    /// Gives the guard, for a `Refine`.
    pub(super) fn guard(&mut self, condition: Value, what: Construct) -> Parsed<Value> {
        match self.func.as_constant(condition) {
            Some(0) => self.give_up(what),
            Some(_) => Ok(condition),
            None => {
                let site = self.add_site(what);
                Ok(self.add_guard(condition, site))
            }
        }
    }

    /// Ends the path: the JVM does the current bytecode and the rest of the element.
    pub(super) fn give_up<T>(&mut self, what: Construct) -> Parsed<T> {
        let site = self.add_site(what);
        self.commitments += usize::from(self.sites[site as usize].cause == Cause::Class);
        self.give_up_for(site)
    }

    /// For what may wait for another thread.
    pub(super) fn give_up_to_wait<T>(&mut self, what: Construct) -> Parsed<T> {
        self.may_wait = true;
        self.give_up(what)
    }

    pub(super) fn give_up_for<T>(&mut self, site: u32) -> Parsed<T> {
        let never = self.func.boolean(false);
        self.add_guard(never, site);
        self.gave_up = Some(site);
        self.jump(self.done, Vec::new());
        Err(Ended)
    }

    fn add_site(&mut self, what: Construct) -> u32 {
        let site = self.site_here(what);
        self.sites.push(site);
        self.sites.len() as u32 - 1
    }

    fn add_guard(&mut self, condition: Value, site: u32) -> Value {
        let Site { bytecode: (method, bci), cause, .. } = self.sites[site as usize];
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
        if self.state.scopes.last().is_none_or(|scope| scope.method == MethodId::STACKED) {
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

    /// Java's own check, which throws.
    pub(super) fn non_null(&mut self, object: Value) -> Parsed<Value> {
        self.guard_not_null(object, Construct::NullPointer)
    }

    pub(super) fn guard_not_null(&mut self, object: Value, what: Construct) -> Parsed<Value> {
        let is_object = self.is_not_zero(object);
        let guard = self.guard(is_object, what)?;
        Ok(self.refine(object, guard, Stamp::NON_NULL))
    }

    /// The slot under `above` others, checked for null.
    pub(super) fn checked_reference(&mut self, above: usize) -> Parsed<Slot> {
        match self.peek(above) {
            Slot::Value(object) => self.non_null(object).map(Slot::Value),
            object => self.exclude_null(above).map(|()| object),
        }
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
