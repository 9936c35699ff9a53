//! Chooses which of the loops around a sample is to enter a kernel, and opens and closes its gate.
//!
//! The compiler puts the lanes on the best loop inside the one that is chosen. So the first choice is the innermost whose
//! runs are long enough to repay their entries. If it cannot be compiled for what it calls, one further in is tried. If
//! it has no good place for lanes, one further out is, and then one further in, which might compute ahead.
//!
//! To open or close a gate makes HotSpot compile the method again, which can cost as much as a kernel does. So a gate opens
//! only when its kernel is ready, and stays open after a lost race if it costs next to nothing.

use super::usage::{History, Usage};
use super::{callers, work};
use crate::regions::account::Account;
use crate::regions::plain_loop::{PlainLoop, Progress};
use crate::state::agent;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use sunda_devices::Target;
use sunda_hotspot::{Env, Jvm, StackFrame};
use sunda_kernel::{EXCELLENT, PROMISING};
use sunda_reason::Reason;

/// A loop in which the sampler has found threads for so long is looked at, and with it those inside that have half of that.
const HOT: Duration = Duration::from_millis(20);
/// Another loop inside it may be the better choice, so an outer one must have run for so long: beside inner loops that have
/// kernels, or to be tried for the sake of one that has less than half of its time.
const HOT_ELSEWHERE: Duration = Duration::from_millis(200);
/// If it must be entered before anything can be said of its kernel, then only after so long. By then HotSpot has a profile.
const HOT_UNSEEN: Duration = Duration::from_millis(60);
/// It must also have run so many times as long as its gate holds the program up, which matters in a large method.
const HOT_FOR_GATE: u32 = 4;
/// In bytecodes for one run: what is preferred, and the least. A loop in an element of a stream is left to that stream's
/// kernel, unless it is so long that the stream must have few elements.
const AMPLE_WORK: f64 = 1e6;
const LEAST_WORK: f64 = 3e4;
const WORK_IN_STREAM: f64 = 5e7;
/// It is tried all the same once Java has run it for so long, and at once if no stream can get a kernel.
const HOT_IN_STREAM: Duration = Duration::from_secs(2);
/// It is estimated again when the loop has run so many times as long.
const BETWEEN_ESTIMATES: f64 = 1.3;
/// An outer loop is not tried if one iteration does more than this, since trials could not be cut short.
const MOST_IN_ITERATION: f64 = 2e8;
const MAX_OUTER_LOOPS: usize = 2;
/// An outer loop is preferred if its forecast is better by this factor.
const CLEARLY_BETTER: f64 = 1.3;
/// The outermost of three loops with no call comes first if it promises this speed. It is entered least often, and only
/// there can rows share their loads.
const OUTSTANDING: u32 = 500;
/// A gate costs next to nothing if an iteration takes so many nanoseconds, and no run is short.
const LONG_ITERATION: f64 = 500.0;
/// A gate closes if only short runs have come for so long.
const LONGEST_SILENCE: Duration = Duration::from_millis(100);
/// It opens again when its loop has run so much longer, and twice as long each time: after a lost race, and if its kernel
/// could not be paid for.
const FIRST_RETRIAL: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(500);

/// One sample of a thread.
pub struct Around<'a> {
    pub stack: &'a [StackFrame],
    /// Innermost first, each with the depth of its frame.
    pub loops: Vec<(usize, &'static Usage)>,
    pub is_in_stream: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    usage: &'static Usage,
    frame: StackFrame,
    work: f64,
}

/// What has become of a candidate.
#[derive(Clone, Copy)]
enum Standing {
    Waiting,
    /// With the speed that is forecast.
    Ready(u32),
    Running,
    /// A loop inside it may avoid what stops it.
    TooWide,
    /// A loop around it may have a better place for lanes.
    TooNarrow,
}

/// What a sample has found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Found {
    Nothing,
    /// A loop that may become hot.
    Loop,
    /// One that is on its way to a kernel.
    WaitingLoop,
}

/// The sample stands for so much time.
pub fn notice(env: Env, around: &Around, time: Duration) -> Found {
    for (_, usage) in &around.loops {
        usage.add_sample(time);
        if let Some(code) = usage.known_code().filter(|_| !usage.is_on()) {
            code.account.update(|policy| policy.contest(Target::PROCESSOR).note_sampled(time));
        }
    }
    if !around.loops.iter().any(|(_, usage)| usage.sampled() >= HOT) {
        return if around.loops.is_empty() { Found::Nothing } else { Found::Loop };
    }
    let Some(jvm) = agent().jvm(env) else { return Found::Nothing };
    let may_get_kernel = |account: &Arc<Account>| !account.label.is_loop && !account.is_refused_for_good();
    let yields_to_stream = around.is_in_stream && Account::all().iter().any(may_get_kernel);
    let candidate = |&(depth, usage): &(usize, &'static Usage)| {
        let work = work_of(jvm, env, usage, &around.stack[..=depth]);
        let least = if yields_to_stream && usage.sampled() < HOT_IN_STREAM { WORK_IN_STREAM } else { LEAST_WORK };
        (work >= least).then_some(Candidate { usage, frame: around.stack[depth], work })
    };
    let warm = around.loops.iter().filter(|(_, usage)| {
        usage.sampled() >= HOT / 2 && !usage.starts_tasks.load(Relaxed) && !usage.site.is_stepped()
    });
    let candidates = Vec::from_iter(warm.filter_map(candidate));
    Chooser { jvm, env }.choose(&candidates)
}

/// The most that any sample has shown. The stack ends with the loop's frame. An estimate is dear, so they grow ever rarer.
fn work_of(jvm: &Jvm, env: Env, usage: &Usage, stack: &[StackFrame]) -> f64 {
    let sampled = usage.sampled();
    let History { work, estimated_at, .. } = *usage.history.lock();
    if sampled < estimated_at.mul_f64(BETWEEN_ESTIMATES) {
        return work;
    }
    let may_compute = usage.caller.is_none_or(|caller| callers::seems_numeric(jvm, env, caller));
    let estimate = if may_compute { work::of_run(jvm, env, stack, usage.site.hook.range.start) } else { 0.0 };
    let mut history = usage.history.lock();
    log::trace!("loop {} does {estimate:.0} bytecodes in a run", usage.site.hook.number);
    history.work = work.max(estimate);
    history.estimated_at = sampled;
    history.work
}

struct Chooser {
    jvm: &'static Jvm,
    env: Env,
}

impl Chooser {
    /// They come innermost first.
    fn choose(&self, candidates: &[Candidate]) -> Found {
        let in_use = |it: &&Candidate| it.usage.is_on() && matches!(self.standing(it, 0), Standing::Running);
        if candidates.iter().any(|it| in_use(&it)) {
            return Found::Nothing;
        }
        let ample = candidates.iter().position(|candidate| candidate.work >= AMPLE_WORK);
        let Some(first) = ample.or(candidates.len().checked_sub(1)) else { return Found::Nothing };
        if let [inner, outer, ..] = &candidates[first..]
            && inner.frame == outer.frame
            && leads_out(inner, outer)
            && outer.usage.code(self.jvm, self.env, outer.frame.method).is_some_and(PlainLoop::is_deep_nest)
        {
            match self.standing(outer, OUTSTANDING) {
                Standing::Waiting => return Found::WaitingLoop,
                Standing::Running => return Found::Nothing,
                Standing::Ready(OUTSTANDING..) => return self.open(outer, candidates),
                _ => {}
            }
        }
        let pairs = candidates[first..].windows(2).take_while(|pair| leads_out(&pair[0], &pair[1]));
        let mut outer = pairs.map(|pair| &pair[1]).take(MAX_OUTER_LOOPS);
        let mut inner = candidates[..first].iter().rev();

        let mut best: Option<(&Candidate, u32)> = None;
        let mut next = Some(&candidates[first]);
        let mut may_go_out = true;
        while let Some(candidate) = next.take() {
            if best.is_none() && candidate.usage.sampled_beside_kernels().is_some_and(|rest| rest < HOT_ELSEWHERE) {
                may_go_out = false;
                next = inner.next();
                continue;
            }
            let further_out = candidates.iter().skip_while(|other| !std::ptr::eq(*other, candidate)).skip(1);
            further_out.for_each(|outer| outer.usage.note_inner(candidate.usage));
            let least_speed = best.map_or(0, |(_, speed)| (CLEARLY_BETTER * f64::from(speed)) as u32);
            match self.standing(candidate, least_speed) {
                Standing::Waiting => return Found::WaitingLoop,
                Standing::Running => return Found::Nothing,
                Standing::Ready(speed) if speed < least_speed => {}
                Standing::Ready(speed) => {
                    next = if best.is_none() && speed < EXCELLENT && may_go_out { outer.next() } else { None };
                    best = Some((candidate, speed));
                }
                _ if best.is_some() => {}
                Standing::TooWide => {
                    may_go_out = false;
                    next = inner.next();
                }
                Standing::TooNarrow => {
                    next = outer.next().filter(|_| may_go_out);
                    may_go_out = next.is_some();
                    next = next.or_else(|| inner.next());
                }
            }
        }
        best.map_or(Found::Nothing, |(chosen, _)| self.open(chosen, candidates))
    }

    fn open(&self, chosen: &Candidate, all: &[Candidate]) -> Found {
        chosen.usage.turn(self.env, true);
        for Candidate { usage, .. } in all {
            usage.known_code().inspect(|code| code.account.figures.lock().is_passed_over = !usage.is_on());
        }
        Found::Nothing
    }

    /// No kernel is compiled whose forecast is below the speed.
    fn standing(&self, &Candidate { usage, frame, .. }: &Candidate, least_speed: u32) -> Standing {
        let env = self.env;
        let is_new = usage.known_code().is_none();
        let Some(code) = usage.code(self.jvm, env, frame.method) else { return Standing::TooWide };
        if is_new {
            code.account.update(|policy| policy.contest(Target::PROCESSOR).note_sampled(usage.sampled()));
        }
        if agent().has_seen_redefinition() && !code.slice.is_current(env) {
            return Standing::TooWide;
        }
        if code.is_switched_off() {
            usage.suspend(env);
            return Standing::Running;
        }
        if usage.is_on() {
            return self.review(usage, code);
        }
        if usage.sampled() < HOT_FOR_GATE * usage.site.cost_of_gate() {
            return Standing::Waiting;
        }
        if code.is_for_named_gpu() && usage.history.lock().closings == 0 {
            usage.turn(env, true);
            return Standing::Running;
        }
        let first_wait = if code.account.refusal_on(Target::PROCESSOR).is_some() { FIRST_RETRY } else { FIRST_RETRIAL };
        let history = usage.history.lock();
        let wait = history.closings.checked_sub(1).map(|doublings| first_wait.saturating_mul(1 << doublings.min(20)));
        if wait.is_some_and(|wait| usage.sampled() < history.closed_at + wait) {
            return after_loss(code);
        }
        drop(history);
        // The profile of a shared loop mixes all its callers' functions.
        let progress = if usage.site.is_shared { Progress::NeedsSamples } else { code.prepare(env, least_speed) };
        match progress {
            Progress::Compiling => Standing::Waiting,
            Progress::Ready(forecast) => Standing::Ready(forecast.speed),
            // Nothing says that it would be the better one.
            Progress::NeedsSamples if least_speed > 0 => Standing::TooWide,
            Progress::NeedsSamples if usage.sampled() < HOT_UNSEEN => Standing::Waiting,
            Progress::NeedsSamples | Progress::WantsSamples if code.is_worth_a_look(env) => {
                usage.turn(env, true);
                Standing::Running
            }
            Progress::NeedsSamples | Progress::WantsSamples => after_loss(code),
            Progress::Refused(reason) => after_refusal(&reason),
        }
    }

    /// For a loop whose gate is open, and which has been found in Java.
    fn review(&self, usage: &Usage, code: &PlainLoop) -> Standing {
        let has_short_runs = usage.site.has_short_runs();
        let is_silent = usage.history.lock().last_offer.is_some_and(|last| last.elapsed() > LONGEST_SILENCE);
        let policy = code.account.policy.lock();
        let contest = policy.on_processor();
        let has_lost = contest.defeats() > 0 && code.account.warmth.is_warm();
        let is_cheap = !has_short_runs
            && !usage.site.is_shared
            && contest.baseline_cost().is_some_and(|nanos| nanos >= LONG_ITERATION);
        let has_lost_for_good = has_lost && (contest.defeats() > 1 || contest.gain().is_some_and(|gain| gain < 0.8));
        drop(policy);
        if has_short_runs && is_silent {
            code.account.figures.lock().has_short_runs = true;
        } else if !has_lost_for_good || code.has_hope_of_gpu() {
            return Standing::Running;
        } else if is_cheap {
            return after_loss(code);
        }
        usage.turn(self.env, false);
        after_loss(code)
    }
}

/// Whether the outer loop is worth a try if the inner one has no good kernel.
fn leads_out(inner: &Candidate, outer: &Candidate) -> bool {
    let time = outer.usage.sampled();
    inner.work <= MOST_IN_ITERATION && (2 * inner.usage.sampled() >= time || time >= HOT_ELSEWHERE)
}

fn after_refusal(reason: &Reason) -> Standing {
    match reason {
        // The search ends where it would have found a kernel.
        Reason::Observed(forecast) if forecast.speed >= PROMISING => Standing::Running,
        Reason::CompilerShare(_) => Standing::Waiting,
        Reason::AlwaysExits(_) | Reason::CostlyToCompile(_) | Reason::CompilerLimit(_) | Reason::Excluded(_) => {
            Standing::TooWide
        }
        _ => Standing::TooNarrow,
    }
}

fn after_loss(code: &PlainLoop) -> Standing {
    match code.account.refusal_on(Target::PROCESSOR) {
        Some(reason) => after_refusal(&reason),
        None if code.account.deopts.load(Relaxed) > 0 => Standing::TooWide,
        None => Standing::TooNarrow,
    }
}
