//! The kernels of one account: those that are ready, those that are being compiled, and those that were refused. One
//! that a few exits have outdated runs on until its successor is there.

use super::lessons::{Lessons, Met, Verdict};
use super::loaded::{Loaded, Start};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_deopt::Deopt;
use sunda_devices::Target;
use sunda_hotspot::Env;
use sunda_reason::{Forecast, Reason};

/// The most loop headers at which elements go back.
const MAX_RESUMES: usize = 12;
/// A refusal for a [passing](Reason::is_passing) cause lasts this long at first, and twice as long each time.
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Slot {
    ready: Option<Arc<Loaded>>,
    next: Next,
}

/// What becomes of the slot's next kernel.
#[derive(Default)]
enum Next {
    #[default]
    Wanted,
    Unwanted,
    Compiling,
    Refused {
        reason: Reason,
        until: Option<Instant>,
    },
}

/// A kernel that should be compiled, if the region can pay for it.
#[derive(Clone, Copy)]
pub struct Need {
    pub forecast: Option<Forecast>,
}

#[derive(Default)]
struct State {
    slots: FxHashMap<Start, Slot>,
    lessons: Lessons,
    last_delay: Duration,
}

impl Slot {
    fn is_compiling(&self) -> bool {
        matches!(self.next, Next::Compiling)
    }

    /// Its kernel is compiled again when it is needed.
    fn clear(&mut self) {
        self.ready = None;
        self.want_successor();
    }

    fn want_successor(&mut self) {
        if matches!(self.next, Next::Unwanted) {
            self.next = Next::Wanted;
        }
    }
}

impl State {
    fn resumes(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|(start, _)| start.is_resume()).map(|(_, slot)| slot)
    }

    fn need(&self, start: &Start) -> Option<Need> {
        let Some(slot) = self.slots.get(start) else {
            // What one costs must be known before the next is begun.
            let has_room =
                !start.is_resume() || (self.resumes().count() < MAX_RESUMES && !self.resumes().any(Slot::is_compiling));
            return if has_room { Some(Need { forecast: None }) } else { None };
        };
        match &slot.next {
            Next::Wanted => Some(Need { forecast: slot.ready.as_ref().map(|old| old.kernel.tables.forecast) }),
            Next::Refused { until: Some(end), .. } if Instant::now() >= *end => Some(Need { forecast: None }),
            Next::Refused { reason, .. } => reason.forecast().map(|forecast| Need { forecast: Some(forecast) }),
            Next::Unwanted | Next::Compiling => None,
        }
    }

    fn slot_of(&mut self, loaded: &Arc<Loaded>) -> Option<&mut Slot> {
        let has_it = |slot: &&mut Slot| slot.ready.as_ref().is_some_and(|ready| Arc::ptr_eq(ready, loaded));
        self.slots.get_mut(&loaded.context.start).filter(has_it)
    }

    fn remove(&mut self, loaded: &Arc<Loaded>) -> bool {
        self.slot_of(loaded).map(Slot::clear).is_some()
    }

    /// Other kernels for whole elements would fail where this one has, and a GPU's at a far higher price.
    fn outdate_others(&mut self, failed: &Start, keeps_them: bool) {
        self.lessons.recompilations += 1;
        let is_on_processor = |start: &Start| matches!(start, Start::Elements(Target::PROCESSOR, _));
        for (start, slot) in self.slots.iter_mut().filter(|(start, _)| !start.is_resume()) {
            match is_on_processor(start) {
                true if !is_on_processor(failed) => {}
                true if keeps_them => slot.want_successor(),
                _ => slot.clear(),
            }
        }
    }
}

#[derive(Default)]
pub struct Kernels {
    state: Mutex<State>,
    changed: Condvar,
}

impl Kernels {
    /// Why there is no first kernel for whole elements.
    pub fn refusal(&self, target: Target) -> Option<Reason> {
        match self.state.lock().slots.get(&Start::first(target)) {
            Some(Slot { ready: None, next: Next::Refused { reason, .. } }) => Some(reason.clone()),
            _ => None,
        }
    }

    /// Whether the first kernel for whole elements has yet to come, or to be refused.
    pub fn is_awaited(&self, target: Target) -> bool {
        let state = self.state.lock();
        state
            .slots
            .get(&Start::first(target))
            .is_none_or(|slot| slot.ready.is_none() && !matches!(slot.next, Next::Refused { .. }))
    }

    /// Whether an element in the interpreter can expect to go back at a loop header.
    pub fn can_resume(&self) -> bool {
        let state = self.state.lock();
        let serves = |slot: &Slot| slot.ready.as_ref().map_or(matches!(slot.next, Next::Wanted), |it| !it.is_futile());
        state.resumes().count() < MAX_RESUMES && state.resumes().all(serves)
    }

    /// Whether the first kernel to go back to is being compiled.
    pub fn awaits_first_resume(&self) -> bool {
        let state = self.state.lock();
        state.resumes().any(Slot::is_compiling) && state.resumes().all(|slot| slot.ready.is_none())
    }

    /// A kernel to go back to that was refused, and why, if there is no other.
    pub fn refusal_to_resume(&self) -> Option<(Start, Reason)> {
        let state = self.state.lock();
        if state.resumes().any(|slot| slot.ready.is_some()) {
            return None;
        }
        state.slots.iter().find_map(|(start, slot)| match &slot.next {
            Next::Refused { reason, until: None } if start.is_resume() => Some((start.clone(), reason.clone())),
            _ => None,
        })
    }

    pub fn ready(&self) -> Vec<Arc<Loaded>> {
        self.state.lock().slots.values().filter_map(|slot| slot.ready.clone()).collect()
    }

    /// If it `waits`, then until no kernel of this account is being compiled.
    pub fn look_up(&self, start: &Start, waits: bool) -> (Option<Arc<Loaded>>, Option<Need>) {
        let mut state = self.state.lock();
        while waits && state.slots.values().any(Slot::is_compiling) {
            self.changed.wait(&mut state);
        }
        // New elements would only lose time until the kernel that they go back to is there.
        let is_held_back = !start.is_resume() && state.resumes().any(Slot::is_compiling);
        let loaded = state.slots.get(start).filter(|_| !is_held_back).and_then(|slot| slot.ready.clone());
        (loaded.inspect(|loaded| loaded.note_use()), state.need(start))
    }

    /// If the kernel is needed, the caller must compile it with these lessons, and then [settle](Kernels::settle) or
    /// [abandon](Kernels::abandon) it.
    pub fn claim(&self, start: &Start) -> Option<Lessons> {
        let mut state = self.state.lock();
        state.need(start)?;
        state.slots.entry(start.clone()).or_default().next = Next::Compiling;
        Some(state.lessons.clone())
    }

    pub fn settle(&self, start: Start, outcome: Result<Arc<Loaded>, Reason>) {
        let mut state = self.state.lock();
        let mut until = None;
        if outcome.as_ref().is_err_and(Reason::is_passing) {
            state.last_delay = (2 * state.last_delay).clamp(FIRST_DELAY, MAX_DELAY);
            until = Some(Instant::now() + state.last_delay);
        }
        let slot = state.slots.entry(start).or_default();
        match outcome {
            Ok(loaded) => *slot = Slot { ready: Some(loaded), next: Next::Unwanted },
            Err(reason) => slot.next = Next::Refused { reason, until },
        }
        self.changed.notify_all();
    }

    /// The next thread that wants the kernel compiles it.
    pub fn abandon(&self, start: &Start) {
        self.state.lock().slots.entry(start.clone()).or_default().next = Next::Wanted;
        self.changed.notify_all();
    }

    /// It is compiled again if it is needed again.
    pub fn evict(&self, loaded: &Arc<Loaded>) {
        self.state.lock().remove(loaded);
    }

    /// Drops a kernel whose classes have changed. A region that sees this often is not failing, so it starts afresh.
    pub fn invalidate(&self, loaded: &Arc<Loaded>) {
        let mut state = self.state.lock();
        if state.remove(loaded) {
            log::debug!("{}: its classes have changed", loaded.context.title);
            state.lessons.recompilations = 0;
        }
    }

    /// Notes what a guard's failure teaches, which must not have led to an exception. If another kernel could do better
    /// there, this one is [outdated](Loaded::is_outdated) or else dropped at once. Says whether it is gone.
    pub fn learn(&self, loaded: &Arc<Loaded>, deopt: &Deopt, met: &[Met], drops_it: bool) -> bool {
        if !Lessons::can_teach(loaded, deopt) {
            return false;
        }
        let mut state = self.state.lock();
        match state.lessons.learn(loaded, deopt, met) {
            Verdict::AsGoodAsAny => return false,
            // If another element has dropped it, its exits say nothing against the device.
            Verdict::NothingNew => return state.slot_of(loaded).is_none(),
            Verdict::Outdated => {}
        }
        if !loaded.is_outdated.swap(true, Relaxed) {
            let exit = || loaded.context.site_of(deopt).map_or("a check failed".into(), |site| site.exit.to_string());
            log::debug!("{}: {:?} is outdated, since {}", loaded.context.title, loaded.context.start, exit());
        }
        if drops_it && state.remove(loaded) {
            state.outdate_others(&loaded.context.start, false);
        }
        drops_it
    }

    /// An outdated kernel gets a successor.
    pub fn replace(&self, loaded: &Arc<Loaded>) {
        let mut state = self.state.lock();
        if state.slot_of(loaded).is_some_and(|slot| matches!(slot.next, Next::Unwanted)) {
            state.outdate_others(&loaded.context.start, true);
        }
    }

    pub fn forget_unloaded(&self, env: Env) {
        let is_alive = |loaded: &Arc<Loaded>| loaded.context.symbols.classes.iter().all(|class| class.is_alive(env));
        let mut state = self.state.lock();
        state.slots.retain(|_, slot| slot.ready.as_ref().is_none_or(is_alive) || slot.is_compiling());
        state.lessons.forget_unloaded(env);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_for_a_passing_cause_is_tried_again() {
        let kernels = Kernels::default();
        let [passing, lasting] = [1, 2].map(|bci| Start::Resume(vec![(0, bci)]));
        for (start, reason) in [(&passing, Reason::MemoryLimit(200)), (&lasting, Reason::GpuObjects)] {
            assert!(kernels.claim(start).is_some());
            assert!(kernels.claim(start).is_none());
            kernels.settle(start.clone(), Err(reason));
        }
        std::thread::sleep(FIRST_DELAY);
        assert!(kernels.claim(&passing).is_some());
        assert!(kernels.claim(&lasting).is_none());
    }
}
