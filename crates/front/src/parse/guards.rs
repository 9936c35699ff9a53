//! Guards, and their frame states. A bytecode makes its guards while its operands are still on the stack, so that
//! the JVM can run it again.

use super::objects::compact;
use super::{Ended, Parsed, Parser};
use crate::Site;
use sunda_ir::{Cause, Evidence, Guard, MethodId, Op, Slot, Stamp, State, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    /// Gives the guard, for a `Refine`.
    pub(crate) fn guard(&mut self, condition: Value, what: Construct) -> Parsed<Value> {
        match self.func.as_constant(condition) {
            Some(0) => self.give_up(what),
            Some(_) => Ok(condition),
            None => {
                let site = self.add_site(what);
                Ok(self.add_guard(condition, site))
            }
        }
    }

    /// Notes whether the condition of a guard that was just made holds for each of some live objects.
    pub(super) fn note_evidence(&mut self, guard: Value, outcomes: impl IntoIterator<Item = bool>) {
        let Op::Guard(guard) = &mut self.func[guard].op else { return };
        match outcomes.into_iter().reduce(|all, one| all && one) {
            Some(true) => guard.evidence = Evidence::Held,
            Some(false) => guard.evidence = Evidence::Doubted,
            None => {}
        }
    }

    /// Ends the path: the JVM does the current bytecode and the rest of the element.
    pub(crate) fn give_up<T>(&mut self, what: Construct) -> Parsed<T> {
        let site = self.add_site(what);
        // The interpreter must get here, to see the class.
        if self.sites[site as usize].cause == Cause::Class {
            self.rollback_barriers += 1;
        }
        self.give_up_for(site)
    }

    /// For what may wait for another thread.
    pub(crate) fn give_up_to_wait<T>(&mut self, what: Construct) -> Parsed<T> {
        self.may_wait = true;
        self.give_up(what)
    }

    pub(super) fn give_up_for<T>(&mut self, site: u32) -> Parsed<T> {
        let never = self.func.boolean(false);
        self.add_guard(never, site);
        if !self.sites[site as usize].cause.is_loop_end() {
            self.gave_up = Some(site);
        }
        self.jump(self.done, Vec::new());
        Err(Ended)
    }

    /// What to blame when no path has got through the code whose sites start at `first`: the last exit. If that only
    /// throws, as a test of arguments does, or has never run, then the last that a kernel cannot do, since the usual
    /// path leads there.
    pub(super) fn exit_to_blame(&self, first: usize) -> Option<u32> {
        let last = self.gave_up?;
        if !matches!(self.sites[last as usize].cause, Cause::Throw | Cause::Untaken) {
            return Some(last);
        }
        let unsupported = (first..self.sites.len()).rfind(|&site| self.sites[site].cause == Cause::Unsupported);
        Some(unsupported.map_or(last, |site| site as u32))
    }

    fn add_site(&mut self, what: Construct) -> u32 {
        let mut site = self.site_here(what);
        // From a pinned state, the interpreter would not see the class.
        if self.pinned.is_some() && site.cause == Cause::Class {
            site = self.site_here(Construct::RecordMethod);
        }
        self.sites.push(site);
        self.sites.len() as u32 - 1
    }

    fn add_guard(&mut self, condition: Value, site: u32) -> Value {
        let Site { bytecode: (method, bci), cause, .. } = self.sites[site as usize];
        let mut guard = Guard::new(cause, site, Some(self.snapshot()));
        guard.max_hoists = if cause.is_loop_end() { 0 } else { self.vm.max_hoists(method, bci) };
        if self.request.is_some_and(|request| request.doubts_guards) {
            guard.evidence = Evidence::Doubted;
        }
        self.build(Op::Guard(guard), &[condition])
    }

    /// The frame state at the current bytecode.
    pub(super) fn snapshot(&mut self) -> State {
        if let Some(pinned) = self.pinned {
            return pinned;
        }
        self.drop_dead_locals();
        let mut state = self.state.clone();
        compact(&mut state);
        self.func.states.push(state)
    }

    pub(super) fn drop_dead_locals(&mut self) {
        if self.state.scopes.last().is_none_or(|scope| scope.method == MethodId::STACKED) {
            return;
        }
        let code = self.code();
        let scope = self.scope_mut();
        for (index, local) in scope.locals.iter_mut().enumerate() {
            if !code.is_live(scope.bci, index) {
                *local = Slot::Dead;
            }
        }
    }

    /// `value`, known to have `stamp` behind `check`.
    pub(crate) fn refine(&mut self, value: Value, check: Value, stamp: Stamp) -> Value {
        if self.func.as_constant(check).is_some() {
            return value;
        }
        self.func.append(self.block, Op::Refine, &[value, check], self.func[value].stamp.join(stamp))
    }

    /// Java's own check, which throws.
    pub(crate) fn non_null(&mut self, object: Value) -> Parsed<Value> {
        self.guard_not_null(object, Construct::NullPointer)
    }

    pub(crate) fn guard_not_null(&mut self, object: Value, what: Construct) -> Parsed<Value> {
        let is_object = self.is_not_zero(object);
        let guard = self.guard(is_object, what)?;
        if guard != is_object {
            let samples = self.samples(object);
            self.note_evidence(guard, samples.iter().map(Option::is_some));
        }
        Ok(self.refine(object, guard, Stamp::NON_NULL))
    }

    /// The slot under `above` others, checked for null.
    pub(crate) fn checked_reference(&mut self, above: usize) -> Parsed<Slot> {
        match self.peek(above) {
            Slot::Value(object) => self.non_null(object).map(Slot::Value),
            object => self.exclude_null(above).map(|()| object),
        }
    }
}
