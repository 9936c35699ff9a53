//! What the exits of a region's kernels have taught, for its next compilation.
//!
//! A lesson only ever makes a kernel assume less, so learning ends. To end it soon, a region that has been compiled
//! again and again stops guessing and hoisting altogether.

use super::loaded::{Loaded, Position, cause_of};
use std::collections::BTreeSet;
use std::sync::Arc;
use sunda_deopt::Deopt;
use sunda_hotspot::{Class, Env, Lesson, Symbols};
use sunda_ir::{AccessName, Bytecode, Cause, MethodId, Pair};

/// After this many recompilations no guard is hoisted, and after twice as many the kernels stay as they are.
const MAX_LESSONS: u32 = 16;
/// After this many, no int is guessed and no path is left out.
const MAX_WRONG_GUESSES: u32 = 4;
/// After this many, a check that fails takes all the others of its kernel with it.
const MAX_FAILED_CHECKS: u32 = 4;

/// The class of an object that an element met where it gave up, or `None` for null.
pub type Met = Option<Arc<Class>>;

/// An [`AccessName`] that holds in any compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    position: Option<Position>,
    stores: bool,
}

#[derive(Clone, Default)]
pub struct Lessons {
    pub by_bytecode: sunda_hotspot::Lessons,
    failed_checks: BTreeSet<[Access; 2]>,
    /// How often an exit has brought a new class. One may do so while the next kernel is being compiled without it.
    pub classes_met: u32,
    pub recompilations: u32,
    /// Whether a hoisted guard has failed. It hides those behind it, so the next kernel is wary of all.
    pub doubts_guards: bool,
    /// Whether that was at something which no kernel can do, so that the next will hardly do better.
    pub has_met_unsupported: bool,
}

/// What an exit says about its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Another kernel would do better there.
    Outdated,
    /// The kernel was compiled with all the classes that have been met, and tells apart as many as it can.
    NothingNew,
    /// No kernel would do better.
    AsGoodAsAny,
}

impl Lessons {
    pub fn max_hoists(&self) -> u8 {
        if self.recompilations < MAX_LESSONS { u8::MAX } else { 0 }
    }

    pub fn may_guess(&self) -> bool {
        self.recompilations < MAX_WRONG_GUESSES
    }

    /// Whether an exit is of a kind that can teach anything.
    pub fn can_teach(loaded: &Loaded, deopt: &Deopt) -> bool {
        match cause_of(deopt) {
            Some(Cause::Unlinked | Cause::Class | Cause::Alias | Cause::Guess | Cause::Untaken) => true,
            // The cure is to allocate in the heap.
            Some(Cause::Unusual) if loaded.context.start.target().capabilities().on_java_thread => true,
            _ => deopt.hoists > 0,
        }
    }

    pub fn learn(&mut self, loaded: &Loaded, deopt: &Deopt, met: &[Met]) -> Verdict {
        if self.recompilations >= 2 * MAX_LESSONS {
            return Verdict::AsGoodAsAny;
        }
        if cause_of(deopt) == Some(Cause::Alias) {
            self.note_failed_check(loaded, deopt.site as usize);
        }
        let Some(site) = loaded.context.site_of(deopt) else { return Verdict::Outdated };
        let lesson = self.by_bytecode.entry(site.position).or_default();
        self.classes_met += u32::from(note_classes(lesson, met));
        let knows_all_classes = loaded.context.classes_met == self.classes_met;
        match (cause_of(deopt), deopt.hoists.checked_sub(1)) {
            (Some(Cause::Guess), _) | (Some(Cause::Unusual), None) => lesson.is_unusual = true,
            (Some(Cause::Untaken), _) => lesson.has_run = true,
            (_, Some(fewer)) => {
                lesson.max_hoists = Some(lesson.max_hoists.unwrap_or(u8::MAX).min(fewer as u8));
                self.doubts_guards = true;
                self.has_met_unsupported |= cause_of(deopt) == Some(Cause::Unsupported);
            }
            (_, None) if !met.is_empty() && knows_all_classes => return Verdict::NothingNew,
            (_, None) => {}
        }
        Verdict::Outdated
    }

    fn note_failed_check(&mut self, loaded: &Loaded, check: usize) {
        let checks = &loaded.kernel.tables.checks;
        let failed = match checks.get(check) {
            Some(pairs) if self.recompilations < MAX_FAILED_CHECKS => pairs.clone(),
            _ => checks.concat(),
        };
        let bodies = &loaded.context.symbols.bodies;
        let lasting = |AccessName { origin, stores }| {
            let position = origin.map(|Bytecode { method, bci }| (bodies[method.0 as usize].serial, bci));
            Access { position, stores }
        };
        self.failed_checks.extend(failed.into_iter().map(|pair| pair.accesses().map(lasting)));
    }

    /// Those whose methods are in a compilation, by its numbers.
    pub fn failed_checks(&self, symbols: &Symbols) -> Vec<Pair> {
        let name = |Access { position, stores }| {
            let Some((serial, bci)) = position else { return Some(AccessName { origin: None, stores }) };
            let method = MethodId(symbols.bodies.iter().position(|body| body.serial == serial)? as u32);
            Some(AccessName { origin: Some(Bytecode { method, bci }), stores })
        };
        let pairs = self.failed_checks.iter().filter_map(|&[one, other]| Some(Pair::new(name(one)?, name(other)?)));
        // Serial numbers differ from run to run, and the job is the cache's key.
        Vec::from_iter(BTreeSet::from_iter(pairs))
    }

    pub fn forget_unloaded(&mut self, env: Env) {
        for lesson in self.by_bytecode.values_mut() {
            lesson.classes.retain(|class| class.is_alive(env));
        }
    }
}

/// Says whether any was new.
fn note_classes(lesson: &mut Lesson, met: &[Met]) -> bool {
    let mut is_news = false;
    for class in met {
        match class {
            None => is_news |= !std::mem::replace(&mut lesson.null, true),
            Some(class) if lesson.classes.iter().any(|known| Arc::ptr_eq(known, class)) => {}
            Some(class) => {
                lesson.classes.push(class.clone());
                is_news = true;
            }
        }
    }
    is_news
}
