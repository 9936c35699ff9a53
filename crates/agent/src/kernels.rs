//! The kernels of one site, and what their failures have taught.
//!
//! The front end needs live objects, so it runs on the stream's own thread. The rest is done in the background.

use crate::eviction;
use crate::leaf::Leaf;
use crate::loaded::{Context, Loaded, Start};
use crate::site::Site;
use crate::why::Why;
use crate::{agent, chain, compiler, contained, naming, scopes};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use sunda_deopt::Deopt;
use sunda_front::{Refusal, Request, Translation};
use sunda_hotspot::{Activation, Class, Compilation, Env, Jvm, Lessons, Needs, is_interrupted};
use sunda_ir::{Cause, MethodId, Op};
use sunda_kernel::{Job, Origin, Target, Tuning};

/// After this many recompilations no guard is hoisted, and after twice as many the kernels stay as they are.
const MAX_LESSONS: u32 = 16;
/// After this many, no int is guessed.
const MAX_WRONG_GUESSES: u32 = 4;
/// The most loop headers at which elements go back.
const MAX_RESUMES: usize = 12;
/// The front end recurses.
const STACK_TO_COMPILE: u64 = 512 << 10;

enum Slot {
    Compiling,
    Ready(Arc<Loaded>),
    Refused(Why),
}

#[derive(Default)]
struct State {
    slots: FxHashMap<Start, Slot>,
    lessons: Lessons,
    may_alias: bool,
    recompilations: u32,
}

impl State {
    fn is_compiling(&self) -> bool {
        self.slots.values().any(|slot| matches!(slot, Slot::Compiling))
    }

    fn resumes(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|(start, _)| matches!(start, Start::Resume(_))).map(|(_, slot)| slot)
    }

    fn remove(&mut self, loaded: &Arc<Loaded>) -> bool {
        let is_current =
            matches!(self.slots.get(&loaded.context.start), Some(Slot::Ready(ready)) if Arc::ptr_eq(ready, loaded));
        is_current && self.slots.remove(&loaded.context.start).is_some()
    }
}

#[derive(Default)]
pub struct Kernels {
    state: Mutex<State>,
    changed: Condvar,
}

/// The class of an object that an element met where it gave up, or `None` for null.
pub type Met = Option<Arc<Class>>;

impl Kernels {
    /// Why there will be no kernel for whole elements.
    pub fn refusal(&self, target: Target) -> Option<Why> {
        let state = self.state.lock();
        if let Some(Slot::Refused(why)) = state.slots.get(&Start::first(target)) { Some(why.clone()) } else { None }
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

    /// It is compiled again if it is needed again.
    pub fn evict(&self, loaded: &Arc<Loaded>) {
        self.state.lock().remove(loaded);
    }

    /// Drops a kernel whose classes have changed. A site that sees this often is not failing, so it starts afresh.
    pub fn invalidate(&self, loaded: &Arc<Loaded>) {
        let mut state = self.state.lock();
        if state.remove(loaded) {
            state.recompilations = 0;
        }
    }

    /// Drops the kernel if another could do better at this guard, and says whether it could. The failure must not
    /// have led to an exception, or the guard was right.
    pub fn learn(&self, loaded: &Arc<Loaded>, deopt: &Deopt, met: &[Met]) -> bool {
        let cause = Cause::from_repr(deopt.cause as u8);
        let teaches = matches!(cause, Some(Cause::Unlinked | Cause::Class | Cause::Alias | Cause::Guess))
            || (cause == Some(Cause::Unusual) && loaded.context.start.target() == Target::Cpu);
        if !teaches && deopt.hoists == 0 {
            return false;
        }
        let mut state = self.state.lock();
        if state.recompilations >= 2 * MAX_LESSONS {
            return false;
        }
        state.may_alias |= cause == Some(Cause::Alias);
        if let Some((bytecode, _)) = loaded.context.sites.get(deopt.site as usize) {
            let lesson = state.lessons.entry(*bytecode).or_default();
            let before = (lesson.classes.len(), lesson.null);
            for class in met.iter().flatten() {
                if !lesson.classes.iter().any(|known| Arc::ptr_eq(known, class)) {
                    lesson.classes.push(class.clone());
                }
            }
            lesson.null |= met.iter().any(Option::is_none);
            match deopt.hoists.checked_sub(1) {
                _ if cause == Some(Cause::Guess) => lesson.is_unusual = true,
                Some(fewer) => lesson.max_hoists = Some(lesson.max_hoists.unwrap_or(u8::MAX).min(fewer as u8)),
                None if cause == Some(Cause::Unusual) => lesson.is_unusual = true,
                // The kernel tells apart as many classes as it can. Or another element has just taught these and dropped
                // it, and then its exits say nothing against the device.
                None if !met.is_empty() && before == (lesson.classes.len(), lesson.null) => {
                    let slot = state.slots.get(&loaded.context.start);
                    return !matches!(slot, Some(Slot::Ready(current)) if Arc::ptr_eq(current, loaded));
                }
                None => {}
            }
        }
        if state.remove(loaded) {
            state.recompilations += 1;
            // Other kernels for whole elements would fail there too, and a GPU's at a far higher price.
            let is_kept = |start: &Start| match (start, &loaded.context.start) {
                (Start::Resume(_), _) => true,
                (_, failed) => start.target() == Target::Cpu && !matches!(failed, Start::Elements(Target::Cpu, _)),
            };
            state.slots.retain(|start, slot| is_kept(start) || !matches!(slot, Slot::Ready(_)));
        }
        true
    }

    fn drop_unloaded(&self, env: Env) {
        let is_alive = |loaded: &Loaded| loaded.context.symbols.classes.iter().all(|class| class.is_alive(env));
        let mut state = self.state.lock();
        state.slots.retain(|_, slot| !matches!(slot, Slot::Ready(loaded) if !is_alive(loaded)));
        state.lessons.values_mut().for_each(|lesson| lesson.classes.retain(|class| class.is_alive(env)));
    }
}

impl Site {
    /// `frames` are those at which it starts, if any. With `may_compile`, a missing kernel is asked for.
    pub fn kernel(
        &self,
        jvm: &'static Jvm,
        leaf: &Leaf,
        (start, frames): (Start, &[Activation]),
        may_compile: bool,
    ) -> Option<Arc<Loaded>> {
        let mut state = self.kernels.state.lock();
        let has_room = frames.is_empty() || state.resumes().count() < MAX_RESUMES;
        if may_compile
            && has_room
            && !state.slots.contains_key(&start)
            && agent().free_stack(leaf.env) >= STACK_TO_COMPILE
        {
            state.slots.insert(start.clone(), Slot::Compiling);
            drop(state);
            self.compile(jvm, leaf, &start, frames);
            state = self.kernels.state.lock();
        }
        while agent().options.eager && state.is_compiling() {
            self.kernels.changed.wait(&mut state);
        }
        // New elements would only crawl in the interpreter until the kernel that they go back to is there.
        let must_wait = frames.is_empty() && state.resumes().any(|slot| matches!(slot, Slot::Compiling));
        match state.slots.get(&start) {
            Some(Slot::Ready(loaded)) if !must_wait => Some(loaded.clone()).inspect(|loaded| loaded.last_use.note()),
            _ => None,
        }
    }

    fn compile(&self, jvm: &'static Jvm, leaf: &Leaf, start: &Start, frames: &[Activation]) {
        let (env, began, me) = (leaf.env, Instant::now(), self.me.clone());
        let translated = env.frame(|| {
            Ok(contained(|| {
                Site::all().iter().for_each(|site| site.kernels.drop_unloaded(env));
                jvm.sweep(env);
                self.translate(jvm, leaf, start, frames)
            }))
        });
        match translated.unwrap_or(Err("the JVM is out of memory".into())).map_err(Why::from).flatten() {
            // The exception says nothing against the pipeline.
            Err(_) if is_interrupted() => {
                self.kernels.state.lock().slots.remove(start);
                self.kernels.changed.notify_all();
            }
            Err(why) => self.settle(start.clone(), Slot::Refused(why), Duration::ZERO),
            Ok((origin, context)) => compiler::submit(origin, move |origin, reply, took| {
                let Some(site) = me.upgrade() else { return };
                site.compiled.lock().add(took);
                let races = reply.iter().flat_map(|compiled| &compiled.tables.races);
                site.races.lock().extend(races.map(|&place| context.symbols.describe(place)));
                let start = context.start.clone();
                let load = |compiled| contained(|| Loaded::new(origin, compiled, context))?;
                let slot = match reply.map_err(|error| error.to_string()).and_then(load) {
                    Ok(loaded) => Slot::Ready(Arc::new(loaded)),
                    Err(why) => Slot::Refused(why.into()),
                };
                site.settle(start, slot, began.elapsed());
            }),
        }
    }

    fn settle(&self, start: Start, slot: Slot, took: Duration) {
        match (&slot, &start) {
            (Slot::Ready(loaded), &Start::Elements(Target::Cpu, style)) => {
                self.policy.lock().kernel_arrived(style, loaded.kernel.tables().rivals.clone(), took);
            }
            (_, &Start::Elements(Target::Cpu, style)) => self.policy.lock().withdraw(style),
            (Slot::Ready(_), Start::Resume(_)) => self.policy.lock().renew(None),
            _ => {}
        }
        if let Slot::Ready(_) = slot {
            eviction::make_room(agent().options.max_kernels.unwrap_or(eviction::MAX_KERNELS));
        }
        self.kernels.state.lock().slots.insert(start, slot);
        self.kernels.changed.notify_all();
    }

    fn translate(
        &self,
        jvm: &'static Jvm,
        leaf: &Leaf,
        start: &Start,
        frames: &[Activation],
    ) -> Result<(Origin, Context), Why> {
        let state = self.kernels.state.lock();
        let (lessons, may_alias) = (state.lessons.clone(), state.may_alias);
        let max_hoists = if state.recompilations < MAX_LESSONS { u8::MAX } else { 0 };
        let may_guess = state.recompilations < MAX_WRONG_GUESSES;
        drop(state);

        let describe = |thrown| sunda_hotspot::describe(leaf.env, thrown);
        let sink = jvm.class_of(leaf.env, leaf.sink).map_err(describe)?;
        let mut vm = Compilation::new(jvm, leaf.env, &lessons, max_hoists);
        let request = Request { may_guess, ..chain::request(jvm, &mut vm, leaf, start.target(), frames)? };
        let ignores_split = chain::ignores_split(jvm, leaf, request.output).map_err(describe)?;
        let translation = sunda_front::translate(&mut vm, &request);
        let mut symbols = vm.finish();
        scopes::check(&symbols)?;
        let Translation { func, arguments, sites, continuations, may_wait, emitters } =
            translation.map_err(|Refusal(site)| Why::at(&symbols, &site))?;
        if let Some(site) = sites.iter().find(|site| site.what.to_string().ends_with(sunda_hotspot::VECTOR_API)) {
            return Err(Why::at(&symbols, site));
        }
        symbols.continuations = continuations;
        let bytecode = |(method, bci): (MethodId, u32)| (symbols.bodies[method.0 as usize].serial, bci);
        let sites: Vec<_> = sites.iter().map(|site| (bytecode(site.bytecode), Why::at(&symbols, site))).collect();
        let names = naming::kernel(&symbols, sites.iter().map(|(_, why)| &*why.words));

        let options = &agent().options;
        let has_leaves = matches!(start, Start::Elements(Target::Cpu, _)) && !leaf.searches;
        let short_leaves = if has_leaves {
            *self.short_leaves.get_or_init(|| 4 - leaf.most_grain.clamp(1, 16).ilog2() as u8)
        } else {
            0
        };
        let tuning = Tuning {
            isa: options.isa,
            lanes: options.lanes,
            style: start.style(),
            short_leaves,
            force_deopt: options.force_deopt,
        };
        let needs = Needs {
            allocates: func.insts.values().any(|inst| inst.op == Op::Allocate),
            has_handlers: symbols.has_handlers(),
        };
        let job = Job {
            func,
            layout: jvm.layout(),
            target: start.target(),
            math: options.math,
            resumes: !frames.is_empty(),
            tuning,
            failed_checks: Vec::from_iter(may_alias.then(Default::default)),
        };
        let (start, title) = (start.clone(), names.title.clone());
        let context =
            Context { start, title, arguments, symbols, sink, sites, ignores_split, may_wait, needs, emitters };
        Ok((Origin { job, names }, context))
    }
}
