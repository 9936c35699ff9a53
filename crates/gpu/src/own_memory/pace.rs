//! Cuts a grid into *rounds* that each keep the device only for a short time, and ends it early if it cannot win.
//!
//! A kernel cannot be stopped once it has started. Meanwhile a display stands still, and in the end a watchdog resets
//! the device.

use std::ops::Range;
use std::time::Duration;
use sunda_device::Baseline;
use sunda_reason::Reason;

/// Each round starts at a multiple of so many items.
pub const ROUND_MULTIPLE: u32 = 1024;
/// What a round should take, and how many times as many items it may have as the last.
const ROUND: Duration = Duration::from_millis(50);
const GROWTH: f64 = 8.0;
/// One item of a GPU is about so many times slower than one thread of the processor.
const SLOWER: f64 = 16.0;
/// No round is shorter than its items, so those may be expected to take this long at most.
const LONGEST_ITEM: Duration = Duration::from_millis(500);
/// The first items may be so many times as long as the average one, as the rows of a triangle are.
const UNEVEN: f64 = 2.0;

pub(super) struct Pace {
    items: u32,
    /// So many fill the device once.
    least: u32,
    /// Those of the next round.
    next: Range<u32>,
    busy: Duration,
    /// The seconds to beat, if there is a baseline.
    limit: Option<f64>,
}

impl Pace {
    /// The device runs so many threads at once.
    pub fn new(elements: u32, items: u32, threads: u32, baseline: Option<Baseline>) -> Result<Pace, Reason> {
        let limit = baseline.map(|baseline| baseline.each * f64::from(elements) / f64::from(baseline.threads));
        if let Some((baseline, limit)) = baseline.zip(limit)
            && baseline.each * SLOWER * f64::from(elements) / f64::from(items) > limit.min(LONGEST_ITEM.as_secs_f64())
        {
            return Err(Reason::GpuElements);
        }
        let least = threads.max(1).next_multiple_of(ROUND_MULTIPLE);
        Ok(Pace { items, least, next: 0..least.min(items), busy: Duration::ZERO, limit })
    }

    pub fn next_round(&self) -> Option<Range<u32>> {
        (!self.next.is_empty()).then(|| self.next.clone())
    }

    /// The round has run, in this time.
    pub fn record(&mut self, took: Duration) -> Result<(), Reason> {
        self.busy += took;
        let done = self.next.end;
        let wanted = self.next.len() as f64 * ROUND.div_duration_f64(took).min(GROWTH);
        let whole_waves = (wanted as u32 / self.least).max(1);
        self.next = done..done.saturating_add(whole_waves * self.least).min(self.items);

        let rest = self.busy.as_secs_f64() * f64::from(self.items - done) / f64::from(done);
        if self.limit.is_some_and(|limit| rest > UNEVEN * limit) { Err(Reason::GpuNoFaster) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREADS: u32 = 2000;

    /// The sizes of the rounds, on a device that takes so long for each item.
    fn rounds(elements: u32, each: Duration, baseline: Option<Baseline>) -> (Vec<u32>, Result<(), Reason>) {
        let (mut sizes, mut pace) = (Vec::new(), Pace::new(elements, elements, THREADS, baseline).unwrap());
        while let Some(round) = pace.next_round() {
            assert_eq!((round.start, round.start % ROUND_MULTIPLE), (sizes.iter().sum(), 0));
            sizes.push(round.len() as u32);
            if let Err(reason) = pace.record(each * round.len() as u32) {
                return (sizes, Err(reason));
            }
        }
        (sizes, Ok(()))
    }

    #[test]
    fn quick_items_need_few_rounds_and_slow_ones_get_short_ones() {
        assert_eq!(rounds(200_000, Duration::ZERO, None), (vec![2048, 16_384, 131_072, 50_496], Ok(())));
        let each = Duration::from_micros(1);
        let (sizes, _) = rounds(1 << 30, each, None);
        assert_eq!(sizes.iter().sum::<u32>(), 1 << 30);
        assert!(sizes.iter().all(|&size| each * size <= ROUND) && sizes.len() < 23_000);
        assert_eq!(rounds(5000, Duration::from_secs(1), None).0, [2048, 2048, 904]);
    }

    #[test]
    fn a_grid_that_falls_far_behind_the_processor_ends_after_its_first_round() {
        let baseline = Some(Baseline { each: 8e-6, threads: 8 });
        assert_eq!(rounds(1 << 20, Duration::from_micros(3), baseline), (vec![2048], Err(Reason::GpuNoFaster)));
        assert_eq!(rounds(1 << 20, Duration::from_micros(1), baseline).1, Ok(()));
    }

    #[test]
    fn few_or_long_elements_are_not_started_unless_their_items_are_many() {
        let is_started = |elements: u32, width: u32, millis: u32| {
            Pace::new(elements, elements * width, THREADS, Some(Baseline { each: f64::from(millis) / 1e3, threads: 8 }))
                .is_ok()
        };
        assert_eq!([is_started(100, 1, 1), is_started(100, 32, 1), is_started(1000, 1, 1)], [false, true, true]);
        assert_eq!([is_started(1 << 20, 1, 100), is_started(1 << 20, 32, 100)], [false, true]);
    }
}
