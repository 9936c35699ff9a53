//! Looks now and then at the stacks of the threads that are running, to find the loops in which they spend their time.
//!
//! It takes a small, fixed share of one processor, so it looks less often at a program with many threads or deep stacks.

use super::callers;
use super::level::{self, Around, Found};
use super::site::{self, Site};
use super::usage::Usage;
use crate::faults::contained;
use crate::regions::{clock, devices, funding};
use crate::state::agent;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use sunda_hotspot::{Env, Id, Known, Object, StackFrame, args};

const LEAST_PERIOD: Duration = Duration::from_millis(6);
const MOST_PERIOD: Duration = Duration::from_millis(500);
/// It sleeps so many times as long as it works: after it has found a loop that may still get a kernel, and otherwise.
const REST_IF_FOUND: u32 = 40;
const REST: u32 = 300;
/// A loop that waits for its kernel may take turns with others, so it counts as found for so long.
const LONGEST_TURN: Duration = Duration::from_millis(400);
/// The period also grows with the time since a loop was found, by one part in so many.
const PATIENCE: u32 = 100;
/// Some of the JVM's own threads count as running while they wait.
const LEAST_TIME: Duration = Duration::from_micros(200);
/// What one sample counts for in [`Sampler::fullness`]. Sunda's own front end keeps a processor busy for a few, and a pool
/// leaves one idle between two jobs.
const WEIGHT: f64 = 0.2;
const MOSTLY_FULL: f64 = 0.45;
const MAX_THREADS: usize = 4;
const MAX_FRAMES: usize = 40;
const MAX_KNOWN_METHODS: usize = 50_000;

/// What a method means for the loops around a call of it.
enum Role {
    Plain(Vec<&'static Site>),
    /// No kernel can reach across it.
    Native,
    /// The same, for a method that runs the tasks of a fork/join pool.
    Pool,
    /// The same, for one from which the agent or the JDK runs the elements of a parallel stream.
    Stream,
}

#[derive(Default)]
struct Sampler {
    roles: FxHashMap<Id, Role>,
    redefinitions: u64,
    /// By thread: its time on a processor at the last sample, if it was running then.
    times: FxHashMap<u64, Duration>,
    last: Option<Instant>,
    /// The share of the latest samples that have found all processors busy.
    fullness: f64,
    /// The threads take turns, if there are many.
    rounds: usize,
}

/// On a thread of its own, for as long as the JVM runs.
pub fn run(env: Env, _: &[Object]) {
    // A thread that slept in native code would delay the JVM's exit.
    static SLEEP: Known = Known::on_class("java/lang/Thread", "sleep", "(J)V");
    let mut sampler = Sampler::default();
    let mut period = LEAST_PERIOD;
    let mut last_found = Instant::now();
    let mut expected_until = last_found;
    let mut usual_cost = Duration::ZERO;
    while agent().stood_down.get().is_none() {
        _ = env.frame(|| SLEEP.run(env, args![period.as_millis() as i64]));
        let (outcome, cost) = clock::timed(|| contained(|| env.frame(|| Ok(sampler.sample(env, period)))));
        let Ok(outcome) = outcome else { return };
        let found = outcome.unwrap_or(Found::Nothing);
        if found == Found::WaitingLoop {
            expected_until = Instant::now() + LONGEST_TURN;
        }
        let has_found = found != Found::Nothing || Instant::now() < expected_until;
        if has_found {
            last_found = Instant::now();
        }
        // What is dear only once, such as the probes of the JVM, must not put the next sample off.
        usual_cost = cost.min(2 * usual_cost + Duration::from_micros(20));
        let rest = usual_cost * if has_found { REST_IF_FOUND } else { REST };
        period = rest.max(last_found.elapsed() / PATIENCE).clamp(LEAST_PERIOD, MOST_PERIOD.max(rest));
    }
}

impl Sampler {
    /// So much time has passed since the last.
    fn sample(&mut self, env: Env, period: Duration) -> Found {
        let redefinitions = agent().redefinitions();
        if std::mem::replace(&mut self.redefinitions, redefinitions) != redefinitions
            || self.roles.len() > MAX_KNOWN_METHODS
        {
            self.roles.clear();
        }
        let mut busy = self.busy_threads(env, period);
        let all: Duration = busy.iter().map(|(_, time)| *time).sum();
        self.rounds += 1;
        let first = self.rounds * MAX_THREADS % busy.len().max(1);
        busy.rotate_left(first);
        busy.truncate(MAX_THREADS);
        let mut found = Found::Nothing;
        for &(thread, _) in &busy {
            let stack = agent().tool.stack(thread, MAX_FRAMES).unwrap_or_default();
            let around = self.loops_around(env, &stack);
            found = found.max(level::notice(env, &around, all / busy.len() as u32));
        }
        found
    }

    /// Those that are running, each with the time that it has had on a processor since the last sample.
    fn busy_threads(&mut self, env: Env, period: Duration) -> Vec<(Object, Duration)> {
        static ID: Known = Known::on_object("java/lang/Thread", "tid", "J");
        let tool = agent().tool;
        let before = std::mem::take(&mut self.times);
        let since = self.last.replace(Instant::now()).map_or(period, |last| last.elapsed());
        let with_time = |thread| {
            let id = ID.bits(env, args![thread]).ok()?;
            let now = tool.processor_time(thread)?;
            self.times.insert(id, now);
            let time = now.saturating_sub(before.get(&id).copied().unwrap_or_default()).min(since);
            (time >= LEAST_TIME).then_some((thread, time))
        };
        let busy = Vec::from_iter(tool.running_threads().unwrap_or_default().into_iter().filter_map(with_time));
        let is_full = busy.len() >= devices::processors() as usize;
        self.fullness += WEIGHT * (f64::from(is_full) - self.fullness);
        funding::HAS_IDLE_PROCESSOR.store(self.fullness < MOSTLY_FULL, Relaxed);
        busy
    }

    fn loops_around<'a>(&mut self, env: Env, stack: &'a [StackFrame]) -> Around<'a> {
        let mut around = Around { stack, loops: Vec::new(), is_in_stream: false };
        let mut is_beyond_pool = false;
        for (depth, frame) in stack.iter().enumerate() {
            match self.roles.entry(frame.method).or_insert_with(|| role_of(env, frame)) {
                Role::Plain(sites) => {
                    let inner_first = sites.iter().rev().filter(|site| site.hook.range.contains(&frame.bci));
                    let usage_of = |site: &&'static Site| {
                        let caller = if site.is_shared { Some(callers::find(env, &stack[depth + 1..])?) } else { None };
                        Usage::of(site, caller)
                    };
                    for usage in inner_first.filter_map(usage_of) {
                        if is_beyond_pool {
                            usage.starts_tasks.store(true, Relaxed);
                        } else {
                            around.loops.push((depth, usage));
                        }
                    }
                }
                Role::Native if is_beyond_pool => {}
                Role::Native => break,
                pool => {
                    around.is_in_stream |= matches!(pool, Role::Stream) && !is_beyond_pool;
                    is_beyond_pool = true;
                }
            }
        }
        around
    }
}

fn role_of(env: Env, frame: &StackFrame) -> Role {
    let tool = agent().tool;
    let holder = tool.holder(frame.method);
    let signature = holder.and_then(|holder| tool.signature(holder)).unwrap_or_default();
    holder.inspect(|&holder| env.delete(holder));
    let is_native = frame.bci == u32::MAX;
    match signature.as_str() {
        "Ljava/util/stream/SundaLeaf;" if is_native => Role::Stream,
        _ if signature.starts_with("Ljava/util/stream/") && signature.ends_with("Task;") => Role::Stream,
        _ if signature.starts_with("Ljava/util/concurrent/ForkJoin") => Role::Pool,
        _ if is_native => Role::Native,
        _ => Role::Plain(site::in_method(frame.method).into_iter().filter(|site| site.hook.is_numeric).collect()),
    }
}
