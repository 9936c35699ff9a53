//! Runs a leaf slice by slice, each on a GPU if that takes it, or else in Java or in lanes as the policy says.

use crate::kernels::Start;
use crate::leaf::Leaf;
use crate::policy::{Side, Work};
use crate::site::{NEVER, Site};
use crate::{agent, offload, slice};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;
use sunda_hotspot::Java;
use sunda_kernel::Target;

/// A stack overflow in a kernel would kill the JVM, so a thread with less stack than this runs Java.
const STACK_TO_RUN: u64 = 320 << 10;

/// Says whether it did. Only a whole stream may be turned down, and then none of its elements has run.
pub fn drive(site: &'static Site, leaf: &Leaf, mut first: i64, mut left: u64) -> Java<bool> {
    let has_stack = agent().free_stack(leaf.env) >= STACK_TO_RUN;
    while left > 0 && !leaf.has_ended()? {
        let is_hot = has_stack && site.policy.lock().wants_kernel();
        let jvm = is_hot.then(|| agent().jvm(leaf.env)).flatten();
        let on_gpu = jvm.map_or(Ok(0), |jvm| offload::run(jvm, site, leaf, first, left))?;
        if leaf.is_whole {
            return Ok(on_gpu > 0);
        } else if on_gpu > 0 {
            (first, left) = (first.wrapping_add_unsigned(on_gpu), left - on_gpu);
            continue;
        }

        let kernel =
            jvm.and_then(|jvm| Some((jvm, site.kernel(jvm, leaf, (Start::Elements(Target::Cpu), &[]), true)?)));
        if is_hot && kernel.is_none() && (jvm.is_none() || site.kernels.refusal(Target::Cpu).is_some()) {
            site.least_size.store(NEVER, Relaxed);
            site.elements.fetch_add(left, Relaxed);
            return leaf.run_in_java(first, left).map(|()| true);
        }

        let turn = site.policy.lock().next(kernel.is_some());
        let (count, start) = (turn.elements.min(left), Instant::now());
        let work = match kernel {
            Some((jvm, loaded)) if turn.side == Side::Kernel => {
                leaf.env.frame(|| slice::run(jvm, site, leaf, loaded, first, count as u32))?.work
            }
            _ => {
                site.elements.fetch_add(count, Relaxed);
                leaf.run_in_java(first, count)?;
                Work { elements: count, ..Work::default() }
            }
        };
        let (work, mut policy) = (work.took(start.elapsed()), site.policy.lock());
        policy.record(turn, work, leaf.stream_size);
        site.least_size.store(policy.least_size().min(NEVER), Relaxed);
        (first, left) = (first.wrapping_add_unsigned(work.elements), left - work.elements);
    }
    Ok(true)
}
