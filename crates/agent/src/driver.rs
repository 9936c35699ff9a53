//! Runs a leaf slice by slice, each on a GPU if that takes it, or else in Java or in lanes as the policy says.

use crate::leaf::Leaf;
use crate::loaded::{Loaded, Start};
use crate::policy::{Side, Work};
use crate::site::{NEVER, Site};
use crate::{agent, offload, slice};
use rustix::time::{ClockId, clock_gettime};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use sunda_hotspot::{Java, Jvm, take_interruption};
use sunda_kernel::Target;

/// A stack overflow in a kernel would kill the JVM, so a thread with less stack than this runs Java.
const STACK_TO_RUN: u64 = 320 << 10;

/// Says whether it did. Only a whole stream may be turned down, and then none of its elements has run.
pub fn drive(site: &Site, leaf: &Leaf, mut first: i64, mut left: u64) -> Java<bool> {
    let has_stack = agent().free_stack(leaf.env) >= STACK_TO_RUN;
    while left > 0 && !leaf.has_ended()? {
        take_interruption(leaf.env)?;
        let is_hot = has_stack && site.policy.lock().wants_kernel();
        let jvm = is_hot.then(|| agent().jvm(leaf.env)).flatten();
        let on_gpu = jvm.map_or(Ok(0), |jvm| offload::run(jvm, site, leaf, first, left))?;
        if leaf.is_whole {
            return Ok(on_gpu > 0);
        } else if on_gpu > 0 {
            (first, left) = (first.wrapping_add_unsigned(on_gpu), left - on_gpu);
            continue;
        }

        let kernel = jvm.and_then(|jvm| Some((jvm, choose(jvm, site, leaf, left)?)));
        if is_hot && kernel.is_none() && (jvm.is_none() || site.kernels.refusal(Target::Cpu).is_some()) {
            site.least_size.store(NEVER, Relaxed);
            site.elements.fetch_add(left, Relaxed);
            return leaf.run_in_java(first, left).map(|()| true);
        }

        let side = kernel.as_ref().map_or(Side::Java, |(_, loaded)| Side::Kernel(loaded.context.start.style()));
        let (turn, start) = (site.policy.lock().turn(side, leaf.stream_size), time_on_processor());
        let work = match kernel {
            Some((jvm, loaded)) => {
                // Only a leaf's last vector has idle lanes.
                let count = turn.elements.next_multiple_of(loaded.kernel.tables().width().into()).min(left);
                leaf.env.frame(|| slice::run(jvm, site, leaf, loaded, first, count as u32))?.work
            }
            None => {
                let elements = turn.elements.min(left);
                site.elements.fetch_add(elements, Relaxed);
                leaf.run_in_java(first, elements)?;
                Work { elements, ..Work::default() }
            }
        };
        let (work, mut policy) = (work.took(time_on_processor().saturating_sub(start)), site.policy.lock());
        policy.record(turn, work);
        site.least_size.store(policy.least_size().min(NEVER), Relaxed);
        (first, left) = (first.wrapping_add_unsigned(work.elements), left - work.elements);
    }
    Ok(true)
}

/// The kernel for the next slice, unless Java runs it.
fn choose(jvm: &'static Jvm, site: &Site, leaf: &Leaf, left: u64) -> Option<Arc<Loaded>> {
    let [challenger, champion] = site.policy.lock().sides(leaf.stream_size);
    let kernel_of = |side| {
        let Side::Kernel(style) = side else { return None };
        site.kernel(jvm, leaf, (Start::Elements(Target::Cpu, style), &[]), true)
    };
    if challenger == Some(Side::Java) {
        return None;
    }
    // A leaf that was split off before the trial began would leave the challenger's lanes empty.
    let is_fair = |loaded: &Arc<Loaded>| left >= leaf.most_grain.min(grain(site, loaded));
    let (challenger, champion) = (challenger.and_then(kernel_of), champion.and_then(kernel_of));
    let wanted = challenger.iter().chain(&champion).map(|loaded| grain(site, loaded)).max();
    site.grain.store(wanted.unwrap_or(0), Relaxed);
    challenger.filter(is_fair).or(champion)
}

/// See [`Site::grain`].
fn grain(site: &Site, Loaded { kernel, context, .. }: &Loaded) -> u64 {
    let is_free = context.ignores_split && !context.may_wait && !site.calls_out.load(Relaxed);
    if is_free { kernel.tables().width().into() } else { 0 }
}

/// That of this thread.
fn time_on_processor() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
