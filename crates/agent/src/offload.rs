//! Whether a GPU runs the rest of a leaf.
//!
//! A device that the user named runs all that it can. Under `auto` it is tried on pipelines that are very hot, and
//! kept where it beats all of the processor's threads, copies included. After a failure or a loss it *rests*, ever
//! longer, while the pipeline runs on the processor.
//!
//! Each launch on CUDA copies all that the kernel can reach. So once there is a kernel, streams are offered *whole*,
//! before the JDK splits them, unless their result depends on the split.

use crate::agent;
use crate::leaf::Leaf;
use crate::loaded::Start;
use crate::policy::Work;
use crate::site::{NEVER, Site};
use crate::slice::{self, Done};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Once, OnceLock};
use std::time::{Duration, Instant};
use sunda_gpu::{Error, LEAST_RECORDS};
use sunda_hotspot::{Java, Jvm};
use sunda_ir::LoadCheck;
use sunda_kernel::{Device, OptionsError, Target};

/// Under `auto`: the time that a pipeline must have spent on the processor, and that one stream must take there.
const VERY_HOT: Duration = Duration::from_secs(2);
const WORTH_A_LAUNCH: Duration = Duration::from_micros(200);
/// A rest is at least so many times as long as the time that was lost, and at most so long.
const PATIENCE: u32 = 24;
const MAX_REST: Duration = Duration::from_secs(60);
/// The most elements in a launch of a whole stream, and of a part of a leaf.
const MAX_WHOLE: u64 = 1 << 30;
const MAX_PART: u64 = 1 << 24;
/// Elements that give up are counted over about so many.
const EPOCH: u64 = 4096;

static FOUND: OnceLock<Result<(), Error>> = OnceLock::new();

#[derive(Default)]
pub struct Offload {
    /// The time in the kernel itself.
    pub busy: Duration,
    /// Why it last rested, or why it never runs.
    reason: Option<String>,
    rests_until: Option<Instant>,
    rest: Duration,
    epoch: Work,
}

impl Offload {
    fn rest(&mut self, lost: Duration, reason: impl ToString) {
        self.rest = (2 * self.rest).max(PATIENCE * lost).min(MAX_REST);
        (self.rests_until, self.reason) = (Some(Instant::now() + self.rest), Some(reason.to_string()));
        self.epoch = Work::default();
    }

    fn is_resting(&self) -> bool {
        self.rests_until.is_some_and(|end| Instant::now() < end)
    }

    /// `rival` is how long the processor would have taken, if the GPU has to beat that.
    fn record(&mut self, done: Done, took: Duration, rival: Option<Duration>) {
        // The first launch also pays for pinning memory.
        let is_first = self.busy.is_zero();
        self.busy += done.busy;
        if self.epoch.elements > EPOCH {
            self.epoch = Work::default();
        }
        self.epoch.add(done.work);
        match (done.failure, rival.and_then(|rival| took.checked_sub(rival))) {
            _ if done.has_learned => self.epoch = Work::default(),
            (Some(failure), _) => self.rest(took, failure),
            _ if self.epoch.is_storm() => self.rest(took, Error::Storm(0)),
            (_, Some(lost)) if !is_first => {
                self.rest(lost.max(took / PATIENCE), "with its copies, the GPU was no faster than the processor")
            }
            _ => self.rest /= 2,
        }
    }
}

fn target_of(device: Device) -> Option<Target> {
    match device {
        Device::Auto | Device::Cuda => Some(Target::Cuda),
        Device::Hsail => Some(Target::Hsail),
        Device::Cpu | Device::Off => None,
    }
}

/// The GPU that the options allow.
pub fn target() -> Option<Target> {
    target_of(agent().options.device)
}

pub fn processors() -> u32 {
    static COUNT: LazyLock<u32> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, |count| count.get() as u32));
    *COUNT
}

pub fn is_named() -> bool {
    agent().options.device != Device::Auto
}

/// A device that is named must be there. One that is too old is left for the report.
pub fn check(device: Device) -> Result<(), OptionsError> {
    match target_of(device)
        .filter(|_| device != Device::Auto)
        .map(|target| FOUND.get_or_init(|| sunda_gpu::find(target)))
    {
        None | Some(Ok(()) | Err(Error::OldDriver(_))) => Ok(()),
        Some(Err(error)) => Err(OptionsError::Missing(device, error.to_string())),
    }
}

/// The driver is slow to start, so the search is in the background.
fn is_found(target: Target) -> bool {
    static SEARCH: Once = Once::new();
    if FOUND.get().is_none() {
        let search = move || FOUND.set(sunda_gpu::find(target));
        SEARCH.call_once(|| _ = std::thread::Builder::new().name("sunda".into()).spawn(search));
    }
    matches!(FOUND.get(), Some(Ok(())))
}

/// Why the site's elements did not run on the GPU that the options allow.
pub fn reason(site: &Site) -> Option<String> {
    let missing = FOUND.get().and_then(|found| found.as_ref().err()).map(Error::to_string);
    let refusal = missing.or(site.refusal.clone()).or(site.kernels.refusal(target()?).map(|why| why.words.to_string()));
    refusal.or(site.offload.lock().reason.clone()).or(Some("it takes too little time to repay starting a GPU".into()))
}

/// Gives the number of elements that it ran, from `first` on. Of a whole stream that is all or none.
pub fn run(jvm: &'static Jvm, site: &Site, leaf: &Leaf, first: i64, left: u64) -> Java<u64> {
    let Some(target) = target() else { return Ok(0) };
    let policy = site.policy.lock();
    let rival = (!is_named()).then(|| policy.estimate(leaf.stream_size) / processors());
    let is_wanted = rival.is_none_or(|rival| policy.time_spent() >= VERY_HOT && rival >= WORTH_A_LAUNCH);
    drop(policy);
    let is_free = is_wanted && is_found(target) && !site.offload.lock().is_resting();
    if is_free && target == Target::Hsail && jvm.layout().load_check != LoadCheck::None {
        site.offload.lock().rest(MAX_REST, "HSAIL cannot follow a collector that moves objects while it runs");
        return Ok(0);
    }
    let Some(loaded) = is_free.then(|| site.kernel(jvm, leaf, (Start::first(target), &[]), true)).flatten() else {
        if leaf.is_whole {
            site.whole_above.store(NEVER, Relaxed);
        }
        return Ok(0);
    };

    let may_be_whole = target == Target::Cuda && leaf.stream_size <= MAX_WHOLE && loaded.context.ignores_split;
    site.whole_above.store(if may_be_whole { 0 } else { NEVER }, Relaxed);
    if !may_be_whole && rival.is_some() {
        site.offload
            .lock()
            .rest(MAX_REST, "it would need a launch and a copy for each of its parts; --device cuda does that");
    }
    let is_launched = if leaf.is_whole { may_be_whole } else { is_named() };
    if !is_launched {
        return Ok(0);
    }

    // A launch in place cannot be discarded, so it stays small until some element has got through.
    let is_untried = target == Target::Hsail && site.gpu_elements.load(Relaxed) == 0;
    let most = if is_untried { LEAST_RECORDS.into() } else { MAX_PART };
    let (count, start) = (if leaf.is_whole { left } else { left.min(most) }, Instant::now());
    let mut done = leaf.env.frame(|| slice::run(jvm, site, leaf, loaded, first, count as u32))?;
    // Forced failures grow rarer, and the leaves' own launches show what a storm of a whole stream can teach.
    let goes_on = agent().options.force_deopt.is_some() || (leaf.is_whole && is_named());
    done.failure.take_if(|failure| goes_on && matches!(failure, Error::Storm(_)));
    let elements = done.work.elements;
    site.offload.lock().record(done, start.elapsed(), rival);
    Ok(elements)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn launched() -> Done {
        Done { work: Work { elements: 1000, ..Work::default() }, busy: SECOND, ..Done::default() }
    }

    #[test]
    fn it_rests_once_it_loses_with_its_copies() {
        let mut offload = Offload::default();
        for (took, rests) in [(9, false), (2, false), (4, true)] {
            offload.record(launched(), took * SECOND, Some(3 * SECOND));
            assert_eq!(offload.is_resting(), rests, "after {took} s");
        }
        assert_eq!(offload.rest, 24 * SECOND);
    }

    #[test]
    fn each_failure_doubles_the_rest_unless_it_taught_something() {
        let mut offload = Offload::default();
        let failed = || Done { failure: Some(Error::Conflict), ..launched() };
        offload.record(Done { has_learned: true, ..failed() }, SECOND, None);
        assert!(!offload.is_resting());
        for rest in [24, 48, 60] {
            offload.record(failed(), SECOND, None);
            assert_eq!(offload.rest, rest * SECOND);
        }
    }
}
