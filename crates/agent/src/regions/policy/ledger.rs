//! What a region's kernels have saved, and what Sunda has spent on them.
//!
//! An element in a kernel saves what Java takes for one, in regions of about that size, less what the kernel took. So a
//! lost trial and an element that was slow to finish are charged in full. All is priced anew whenever Java is timed
//! again, so what was credited against cold code does not stand.

use super::work::Work;
use std::collections::BTreeMap;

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
        self.time.on_processors += work.nanos;
        self.time.elapsed += work.nanos / f64::from(1 + work.other_threads);
    }

    /// How many were at work, on average. It is no number if none was.
    fn threads(self) -> f64 {
        self.time.on_processors / self.time.elapsed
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
}

#[derive(Default)]
pub struct Ledger {
    pages: BTreeMap<u32, Page>,
    /// On processors, by the front end and the compiler.
    pub spent: f64,
}

impl Ledger {
    /// Cold slices that lie further back than so many nanoseconds count less and less.
    const COLD_MEMORY: f64 = 20e6;

    pub(super) fn record(&mut self, size_class: u32, is_java: bool, work: Work) {
        let page = self.pages.entry(size_class).or_default();
        if !is_java {
            page.kernels.add(work);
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

    /// It is negative if the kernels have lost time, and `None` if they have run and Java has not.
    pub fn saved(&self) -> Option<Time> {
        let mut saved = Time::default();
        for (&class, Page { kernels, exits, .. }) in
            self.pages.iter().filter(|(_, page)| page.kernels.time.on_processors > 0.0)
        {
            let java = self.java_near(class)?;
            let instead = java.scaled(kernels.elements / java.elements).time;
            // Elements differ in cost, so those that left might seem to have saved something.
            let most = java.scaled((kernels.elements - exits).max(0.0) / java.elements).time;
            saved.on_processors += (instead.on_processors - kernels.time.on_processors).min(most.on_processors);
            saved.elapsed += (instead.elapsed - kernels.time.elapsed).min(most.elapsed);
        }
        Some(saved)
    }

    /// The nearest class that has any slices of Java. In that, those that were not cold.
    fn java_near(&self, class: u32) -> Option<Sum> {
        let timed = |(other, page): (&u32, &Page)| {
            let mut sum = [page.java, page.cold_java].into_iter().find(|sum| sum.elements > 0.0)?;
            // A few slices may all lie at the end of a run, where the other threads have finished.
            let threads = [page.java, page.cold_java, page.kernels].map(Sum::threads).into_iter().fold(1.0, f64::max);
            sum.time.elapsed = sum.time.on_processors / threads;
            Some((other.abs_diff(class), sum))
        };
        self.pages.iter().filter_map(timed).min_by_key(|(distance, _)| *distance).map(|(_, sum)| sum)
    }

    /// What has been spent and not won back, on processors.
    pub fn loss(&self) -> f64 {
        (self.spent - self.saved().unwrap_or_default().on_processors).max(0.0)
    }
}
