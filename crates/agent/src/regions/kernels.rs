//! The kernels of one account: those that are ready, those that are being compiled, and those that were refused.

use super::lessons::{Lessons, Met, Verdict};
use super::loaded::{Loaded, Start};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use sunda_deopt::Deopt;
use sunda_devices::Target;
use sunda_hotspot::Env;
use sunda_reason::Reason;

/// The most loop headers at which elements go back.
const MAX_RESUMES: usize = 12;
/// A refusal for a [passing](Reason::is_passing) cause lasts this long at first, and twice as long each time.
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(60);

enum Slot {
    Compiling,
    Ready(Arc<Loaded>),
    Refused { reason: Reason, until: Option<Instant> },
}

#[derive(Default)]
struct State {
    slots: FxHashMap<Start, Slot>,
    lessons: Lessons,
    last_delay: Duration,
}

impl State {
    fn is_compiling(&self) -> bool {
        self.slots.values().any(|slot| matches!(slot, Slot::Compiling))
    }

    fn resumes(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|(start, _)| start.is_resume()).map(|(_, slot)| slot)
    }

    fn is_missing(&self, start: &Start) -> bool {
        match self.slots.get(start) {
            None => !start.is_resume() || self.resumes().count() < MAX_RESUMES,
            Some(Slot::Refused { until: Some(end), .. }) => Instant::now() >= *end,
            Some(_) => false,
        }
    }

    fn is_current(&self, loaded: &Arc<Loaded>) -> bool {
        matches!(self.slots.get(&loaded.context.start), Some(Slot::Ready(ready)) if Arc::ptr_eq(ready, loaded))
    }

    fn remove(&mut self, loaded: &Arc<Loaded>) -> bool {
        self.is_current(loaded) && self.slots.remove(&loaded.context.start).is_some()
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
            Some(Slot::Refused { reason, .. }) => Some(reason.clone()),
            _ => None,
        }
    }

    /// Whether an element in the interpreter can expect to go back at a loop header.
    pub fn can_resume(&self) -> bool {
        let state = self.state.lock();
        state.resumes().count() < MAX_RESUMES && state.resumes().all(|slot| matches!(slot, Slot::Ready(_)))
    }

    pub fn ready(&self) -> Vec<Arc<Loaded>> {
        let ready = |slot: &Slot| if let Slot::Ready(loaded) = slot { Some(loaded.clone()) } else { None };
        self.state.lock().slots.values().filter_map(ready).collect()
    }

    /// If it `waits`, then until no kernel of this account is being compiled.
    pub fn get(&self, start: &Start, waits: bool) -> Option<Arc<Loaded>> {
        let mut state = self.state.lock();
        while waits && state.is_compiling() {
            self.changed.wait(&mut state);
        }
        // New elements would only crawl in the interpreter until the kernel that they go back to is there.
        if !start.is_resume() && state.resumes().any(|slot| matches!(slot, Slot::Compiling)) {
            return None;
        }
        let Some(Slot::Ready(loaded)) = state.slots.get(start) else { return None };
        loaded.note_use();
        Some(loaded.clone())
    }

    /// If the kernel is missing, the caller must compile it with these lessons, and then [settle](Kernels::settle) or
    /// [abandon](Kernels::abandon) it.
    pub fn claim(&self, start: &Start) -> Option<Lessons> {
        let mut state = self.state.lock();
        if !state.is_missing(start) {
            return None;
        }
        state.slots.insert(start.clone(), Slot::Compiling);
        Some(state.lessons.clone())
    }

    pub fn settle(&self, start: Start, outcome: Result<Arc<Loaded>, Reason>) {
        let mut state = self.state.lock();
        let slot = match outcome {
            Ok(loaded) => Slot::Ready(loaded),
            Err(reason) if reason.is_passing() => {
                state.last_delay = (2 * state.last_delay).clamp(FIRST_DELAY, MAX_DELAY);
                Slot::Refused { reason, until: Some(Instant::now() + state.last_delay) }
            }
            Err(reason) => Slot::Refused { reason, until: None },
        };
        state.slots.insert(start, slot);
        self.changed.notify_all();
    }

    /// The next thread that wants the kernel compiles it.
    pub fn abandon(&self, start: &Start) {
        self.state.lock().slots.remove(start);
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

    /// Drops the kernel if another could do better at this guard, and says whether it could. The failure must not
    /// have led to an exception, or the guard was right.
    pub fn learn(&self, loaded: &Arc<Loaded>, deopt: &Deopt, met: &[Met]) -> bool {
        if !Lessons::can_teach(loaded, deopt) {
            return false;
        }
        let mut state = self.state.lock();
        match state.lessons.learn(loaded, deopt, met) {
            Verdict::AsGoodAsAny => return false,
            // If another element has dropped it, its exits say nothing against the device.
            Verdict::NothingNew => return !state.is_current(loaded),
            Verdict::Outdated => {}
        }
        if state.remove(loaded) {
            let failed = &loaded.context.start;
            let exit = || loaded.context.site_of(deopt).map_or("a check failed".into(), |site| site.exit.to_string());
            log::debug!("{}: dropping {failed:?}, since {}", loaded.context.title, exit());
            state.lessons.recompilations += 1;
            // Other kernels for whole elements would fail there too, and a GPU's at a far higher price.
            let is_on_processor = |start: &Start| matches!(start, Start::Elements(Target::PROCESSOR, _));
            let is_kept = |start: &Start| start.is_resume() || (is_on_processor(start) && !is_on_processor(failed));
            state.slots.retain(|start, slot| is_kept(start) || !matches!(slot, Slot::Ready(_)));
        }
        true
    }

    pub fn forget_unloaded(&self, env: Env) {
        let is_alive = |loaded: &Loaded| loaded.context.symbols.classes.iter().all(|class| class.is_alive(env));
        let mut state = self.state.lock();
        state.slots.retain(|_, slot| !matches!(slot, Slot::Ready(loaded) if !is_alive(loaded)));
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
