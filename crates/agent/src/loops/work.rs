//! Estimates how much one run of a loop does, from HotSpot's own counts of the loops that a thread was found in. Loops
//! beside those are left out, so it errs on the low side.

use super::site;
use std::ops::Range;
use sunda_bytecode::Code;
use sunda_front::Profile;
use sunda_hotspot::{Env, Jvm, StackFrame};

/// What a loop is taken to go round at least if it has never ended, and if nothing has been counted.
const UNENDED: f64 = 64.0;
const UNKNOWN: f64 = 64.0;
/// HotSpot stops counting once it has optimized a method, so a loop that has not ended by then may go on far longer.
const BEYOND_COUNTS: f64 = 16.0;

/// In bytecodes, for the loop that has this header in the last of the frames.
pub fn of_run(jvm: &Jvm, env: Env, stack: &[StackFrame], header: u32) -> f64 {
    let mut work = 0.0;
    for (depth, frame) in stack.iter().enumerate() {
        let Some(method) = jvm.method(env, frame.method) else { continue };
        // The counts of a recursive method cover all its frames, and the JDK's own loops are no work for lanes.
        let is_repeated = stack[depth + 1..].iter().any(|outer| outer.method == frame.method);
        if is_repeated || (method.class.is_jdk && site::in_method(frame.method).is_empty()) {
            continue;
        }
        let Some((code, profile)) = jvm.profiled_code(env, &method) else { continue };
        let mut counted = 0;
        for range in code.loops().iter().rev().filter(|range| range.contains(&frame.bci)) {
            let size = code.within(range).len();
            let trips = profile.as_ref().map_or(UNKNOWN, |profile| trips(&code, profile, range));
            work = (work + size.saturating_sub(counted) as f64) * trips;
            counted = size;
            if depth + 1 == stack.len() && range.start == header {
                return work;
            }
        }
        if counted == 0 {
            work += code.instructions.len() as f64 / 2.0;
        }
    }
    0.0
}

fn trips(code: &Code, profile: &Profile, range: &Range<u32>) -> f64 {
    let mut rounds = 0.0;
    let mut endings = 0.0;
    let mut ways_out = 0;
    for (bci, _) in code.within(range) {
        let Some(counts) = profile.branches.get(bci) else { continue };
        let ways = code.successors(*bci).into_iter().zip(counts.iter().copied().map(f64::from));
        let (staying, leaving): (Vec<_>, Vec<_>) = ways.partition(|(next, _)| range.contains(next));
        rounds = staying.iter().map(|way| way.1).filter(|_| !leaving.is_empty()).fold(rounds, f64::max);
        endings += leaving.iter().map(|way| way.1).sum::<f64>();
        ways_out += leaving.len();
    }
    // With a second way out its length depends on the data, of which HotSpot has counted only the start.
    let least = if ways_out > 1 { UNKNOWN } else { 1.0 };
    if endings > 0.0 { (rounds / endings).max(least) } else { (BEYOND_COUNTS * rounds).max(UNENDED) }
}
