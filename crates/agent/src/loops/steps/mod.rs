//! Runs a loop whose iterations do little but start kernels on a GPU, so that their data [stays](crate::regions::residence) there.
//!
//! Such a loop is interpreted, one bytecode at a time, and so are the methods that it calls. That costs microseconds for each
//! launch. The [`stepper`] looks at each bytecode before it runs, and brings the heap up to date unless it is certain that the
//! bytecode cannot tell. So Java never sees stale data, and nothing is proved beforehand.
//!
//! A loop is run this way once a region inside it has had a GPU's turn and has [invited](invite) it, and for as long as that is of use.

mod calls;
mod inner;
mod journal;
mod onlookers;
mod stepper;

use super::site::{self, Site};
use super::usage::Usage;
use crate::faults::or_throw;
use crate::regions::devices;
use crate::regions::plain_loop::PlainLoop;
use crate::regions::plain_loop::driver::{Next, Outcome};
use crate::regions::residence;
use crate::state::agent;
use std::sync::atomic::Ordering::Relaxed;
use stepper::{Ending, Stepper};
use sunda_hotspot::{Activation, Env, Jvm, Object};

/// How far up the stack a loop is looked for.
const MAX_FRAMES: usize = 48;

/// Opens the gate of the innermost loop around the native method that is running, or around the loop that has called that.
/// Says whether it was closed.
pub fn invite(env: Env, inner: Option<&Site>) -> bool {
    let is_native = |bci| bci == u32::MAX;
    let stack = agent().tool.stack(Object::NULL, MAX_FRAMES).unwrap_or_default();
    let mut frames = stack.iter().skip(1).take_while(|frame| !is_native(frame.bci));
    let site = frames.find_map(|frame| {
        let sites = site::in_method(frame.method);
        // A loop calls from its stub, which lies behind its method's code.
        let own = inner.filter(|inner| sites.iter().any(|site| std::ptr::eq(*site, *inner)));
        let bci = own.map_or(frame.bci, |inner| inner.hook.range.start);
        let is_around = |site: &&Site| {
            site.hook.range.contains(&bci) && own.is_none_or(|inner| site.hook.range.start < inner.hook.range.start)
        };
        sites.into_iter().rfind(|site| is_around(site) && !site.is_shared)
    });
    site.is_some_and(|site| site.set_stepped(env, true))
}

/// With `eager` no inner region would ever get to invite it, if the processor's kernel ran a loop with all that it holds.
pub(super) fn may_try(site: &Site) -> bool {
    let options = &agent().options;
    options.eager && devices::named_gpu(options).is_some() && !site.is_shared && !site.has_missed.load(Relaxed)
}

/// If the loop, whose frame lies so deep, is to be run as steps.
pub(super) fn code_for(site: &'static Site, env: Env, depth: usize) -> Option<(&'static Jvm, &'static PlainLoop)> {
    if !site.is_stepped() {
        return None;
    }
    let find = || {
        let jvm = agent().jvm(env)?;
        let code = Usage::of(site, None)?.code(jvm, env, agent().tool.frame(depth as i32)?.method)?;
        (code.account.refusal.is_none() && code.slice.is_current(env)).then_some((jvm, code))
    };
    let found = find();
    if found.is_none() {
        site.set_stepped(env, false);
    }
    found
}

/// The frame stands at the header. The heap is up to date afterwards.
pub(super) fn run(jvm: &'static Jvm, env: Env, site: &'static Site, code: &PlainLoop, frame: Activation) -> Outcome {
    let mut stepper = Stepper::new(jvm, env, code, frame, site.is_stepped());
    // Only a panic leaves anything pending.
    let ending = or_throw(env, || stepper.run());
    let ending = residence::bring_up_to_date(env).and(ending);
    let next = ending.map(|ending| match ending {
        Ending::Exit { frame, had_pending } => {
            // The loop around this one may be able to keep the data for longer.
            if had_pending && code.account.gpu_turns.is_time_to_invite() {
                invite(env, Some(site));
            }
            Next::Exit(frame)
        }
        Ending::GivenUp => {
            log::debug!("{} is no longer run as steps", code.account.label.source.words);
            site.has_missed.store(true, Relaxed);
            site.set_stepped(env, false);
            Next::Iterations(0)
        }
    });
    Outcome { frame: stepper.into_header(), iterations: 0, next }
}
