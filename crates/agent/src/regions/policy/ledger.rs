//! What a region's kernels have saved, and what Sunda has spent on them.
//!
//! An element in a kernel saves what Java takes for one, in regions of about that size, less what the kernel took. So a
//! lost trial and an element that was slow to finish are charged in full. All is priced anew whenever Java is timed
//! again, so what was credited against cold code does not stand.
//!
//! Elements differ in cost, as the middle of a picture does from its edge. So while Java has run less than one whole
//! region, its price comes from short [samples](Sample), spread evenly among the kernels' elements, if there are any.

use super::contest::class_of;
use super::work::{MILLISECOND, Work};
use std::collections::BTreeMap;
use std::time::Duration;

/// Nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Time {
    /// Added up over all threads.
    pub on_processors: f64,
    /// What a clock would show, with the threads running side by side.
    pub elapsed: f64,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    elements: f64,
    time: Time,
}

impl Sum {
    fn add(&mut self, work: Work) {
        self.elements += work.elements as f64;
        let nanos = work.nanos - work.nanos_in_faults;
        self.time.on_processors += nanos;
        self.time.elapsed += nanos / f64::from(1 + work.other_threads);
    }

    /// How many were at work, on average. It is no number if none was.
    fn threads(self) -> f64 {
        self.time.on_processors / self.time.elapsed
    }

    fn per_element(self) -> Option<f64> {
        (self.elements > 0.0).then(|| self.time.on_processors / self.elements)
    }

    fn scaled(self, factor: f64) -> Sum {
        let time = Time { on_processors: self.time.on_processors * factor, elapsed: self.time.elapsed * factor };
        Sum { elements: self.elements * factor, time }
    }
}

/// For one class of sizes.
#[derive(Default)]
struct Page {
    kernels: Sum,
    /// Those of the kernels' elements that the JVM finished.
    exits: f64,
    java: Sum,
    /// Mostly its latest slices, which are the least cold.
    cold_java: Sum,
    /// That of its latest region.
    size: f64,
    /// Each counts for all the elements that it stands for.
    samples: Sum,
    sample_count: u32,
    /// The kernels' elements that no sample stands for yet.
    unsampled: f64,
}

impl Page {
    const LEAST_SAMPLES: u32 = 4;
    /// Sampling ends when the kernels have run so many regions.
    const SAMPLED_REGIONS: f64 = 2.0;

    fn has_java_run_a_region(&self) -> bool {
        self.java.elements >= self.size
    }

    /// The samples, if they are the best that there is.
    fn sampled(&self) -> Option<Sum> {
        (self.sample_count >= Page::LEAST_SAMPLES && !self.has_java_run_a_region()).then_some(self.samples)
    }
}

/// A few elements for Java to run next, only to be timed.
#[derive(Clone, Copy)]
pub struct Sample {
    pub elements: u64,
    /// How many of the kernels' elements it prices.
    stands_for: f64,
    size_class: u32,
}

#[derive(Default)]
pub struct Ledger {
    pages: BTreeMap<u32, Page>,
    /// On processors, by the front end and the compiler.
    pub spent: f64,
    /// For a plain loop, its kernel's forecast. The open gate has sent its method back to the interpreter, and there it stays
    /// for as long as the kernel does the work. So Java that is cold may be a hundred times as slow as it was.
    pub most_gain_over_cold: Option<f64>,
}

impl Ledger {
    /// Cold slices that lie further back than so many nanoseconds count less and less.
    const COLD_MEMORY: f64 = 20e6;
    /// A sample takes about so long, unless one element takes longer. The kernels run so many times as long between two.
    const SAMPLE: f64 = 0.1 * MILLISECOND;
    const BETWEEN_SAMPLES: f64 = 32.0;

    /// For a slice of a region with `size` elements.
    pub(super) fn record(&mut self, size: u64, is_java: bool, work: Work) {
        let page = self.pages.entry(class_of(size)).or_default();
        page.size = size as f64;
        if !is_java {
            page.kernels.add(work);
            page.unsampled += work.elements as f64;
            page.exits += work.exits as f64;
        } else if !work.is_cold {
            page.java.add(work);
        } else {
            if page.cold_java.time.on_processors > Ledger::COLD_MEMORY {
                page.cold_java = page.cold_java.scaled(0.5);
            }
            page.cold_java.add(work);
        }
    }

    /// The sample that is due, if any, in a region of this size. It has no more elements than are `left`.
    pub fn next_sample(&mut self, size: u64, left: u64) -> Option<Sample> {
        let size_class = class_of(size);
        let page = self.pages.get_mut(&size_class)?;
        if page.has_java_run_a_region() || page.kernels.elements > Page::SAMPLED_REGIONS * page.size {
            return None;
        }
        let in_java = page.sampled().unwrap_or(page.java).per_element()?;
        let elements = ((Ledger::SAMPLE / in_java) as u64).max(1);
        let kernels_since = page.unsampled * page.kernels.per_element()?;
        let is_due = kernels_since >= Ledger::BETWEEN_SAMPLES * in_java * elements as f64;
        (is_due && elements <= left).then(|| Sample {
            elements,
            stands_for: std::mem::take(&mut page.unsampled),
            size_class,
        })
    }

    pub fn record_sample(&mut self, sample: Sample, took: Duration) {
        let page = self.pages.entry(sample.size_class).or_default();
        let nanos = took.as_nanos() as f64 * sample.stands_for / sample.elements as f64;
        page.samples.add(Work { nanos, elements: sample.stands_for as u64, ..Work::default() });
        page.sample_count += 1;
    }

    /// How many times as fast as Java the kernels were in the largest regions, if those were sampled.
    pub fn sampled_gain(&self) -> Option<f64> {
        let page = self.pages.values().next_back()?;
        Some(page.sampled()?.per_element()? / page.kernels.per_element()?)
    }

    /// It is negative if the kernels have lost time, and `None` if they have run and Java has not.
    pub fn saved(&self) -> Option<Time> {
        let mut saved = Time::default();
        for (&class, Page { kernels, exits, .. }) in
            self.pages.iter().filter(|(_, page)| page.kernels.time.on_processors > 0.0)
        {
            let (mut java, is_cold) = self.java_near(class)?;
            if let Some(most) = self.most_gain_over_cold.filter(|_| is_cold)
                && let Some((theirs, ours)) = java.per_element().zip(kernels.per_element())
            {
                java.time = java.scaled((most * ours / theirs).min(1.0)).time;
            }
            let instead = java.scaled(kernels.elements / java.elements).time;
            // Elements differ in cost, so those that left might seem to have saved something.
            let most = java.scaled((kernels.elements - exits).max(0.0) / java.elements).time;
            saved.on_processors += (instead.on_processors - kernels.time.on_processors).min(most.on_processors);
            saved.elapsed += (instead.elapsed - kernels.time.elapsed).min(most.elapsed);
        }
        Some(saved)
    }

    /// The nearest class that has any slices of Java. In that, its samples, or else those that were not cold. Says whether
    /// there were only cold ones.
    fn java_near(&self, class: u32) -> Option<(Sum, bool)> {
        let timed = |(other, page): (&u32, &Page)| {
            let warm = page.sampled().into_iter().chain([page.java]).find(|sum| sum.elements > 0.0);
            let mut sum = warm.or(Some(page.cold_java)).filter(|sum| sum.elements > 0.0)?;
            // A few slices may all lie at the end of a run, where the other threads have finished.
            let threads = [page.java, page.cold_java, page.kernels].map(Sum::threads).into_iter().fold(1.0, f64::max);
            sum.time.elapsed = sum.time.on_processors / threads;
            Some((other.abs_diff(class), (sum, warm.is_none())))
        };
        self.pages.iter().filter_map(timed).min_by_key(|(distance, _)| *distance).map(|(_, found)| found)
    }

    /// How many were at work in the kernels, on average.
    pub fn threads(&self) -> f64 {
        self.pages.values().map(|page| page.kernels.threads()).fold(1.0, f64::max)
    }

    /// What has been spent and not won back, on processors.
    pub fn loss(&self) -> f64 {
        (self.spent - self.saved().unwrap_or_default().on_processors).max(0.0)
    }
}
