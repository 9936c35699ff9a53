//! The passes between the front end and the vectorizer. Each keeps the meaning that the IR's interpreter gives a
//! function, except that a guard may fail sooner than it did, with a frame state of that sooner point.
//!
//! [`Pass`] lists them, and `pipeline.rs` has their order. What they know of indexes and memory comes from
//! [`sunda_analysis`].
#![forbid(unsafe_code)]

mod axis;
mod blocks;
mod bounds;
mod checks;
mod clamp;
mod conflicts;
mod counters;
mod cursor;
mod dead_code;
mod defer;
mod force;
mod forecast;
mod give_up;
mod hoist;
mod interior;
mod latency;
mod low_bits;
mod lower;
mod math;
mod numbering;
mod params;
mod pass;
mod pipeline;
mod processor;
mod promote;
mod races;
mod recount;
mod refill;
mod replacements;
mod rewind;
mod rows;
mod running;
mod select;
mod simple_loop;
mod speculate;
mod steady;
mod steps;
mod tables;
mod tile;
mod unroll;

pub use forecast::Outlook;
pub use pass::Pass;
pub use pipeline::{optimize, optimize_for_items, refill};
pub use processor::Processor;

use sunda_ir::{Function, Pair, Place, Trace, Value, VerifyError};
use sunda_kernel::{Isa, Job, LoopLanes, MathMode, Style, Tuning};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// See [`Job::failed_checks`].
    pub failed_checks: Vec<Pair>,
    /// A seed with which to add guards that fail at random.
    pub force_deopt: Option<u64>,
    /// Whether the kernel takes up a single element, so that it has no others to run beside it.
    pub resumes: bool,
    pub math: MathMode,
    /// See [`Job::traces`].
    pub traces: Vec<Trace>,
    pub style: Style,
    /// See [`Tuning::short_leaves`].
    pub short_leaves: u8,
    /// What the [`Outlook`] and the sizes of tiles are for.
    pub processor: Processor,
}

impl Options {
    pub fn of(job: &Job) -> Options {
        let Tuning { force_deopt, style, short_leaves, isa, .. } = job.tuning;
        let Job { resumes, math, .. } = *job;
        let (failed_checks, traces) = (job.failed_checks.clone(), job.traces.clone());
        let processor = Processor { isa: isa.unwrap_or(Isa::Avx512), zen: None };
        Options { failed_checks, force_deopt, resumes, math, traces, style, short_leaves, processor }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the IR is wrong after {pass}: {error}")]
pub struct Error {
    pub pass: &'static str,
    pub error: VerifyError,
}

/// Where the lanes of a kernel run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Elements,
    /// Along the loops that are marked for it, if any, with one element at a time.
    InnerLoops,
}

#[derive(Debug)]
pub struct Placement {
    pub axis: Axis,
    /// Whether the other axis might prove better.
    pub can_turn: bool,
    /// Whether [`refill`] would do anything.
    pub can_refill: bool,
    /// Whether [`Style::splits_borders`] would change anything.
    pub can_split: bool,
    /// Whether the lanes mostly wait for their own results, round a short loop or in a function of `Math`.
    pub is_waiting: bool,
    /// See [`sunda_kernel::Tables::races`].
    pub races: Vec<Place>,
    /// The accesses that kept lanes from running across elements, or at which those go one at a time. Failing that, if
    /// no loop has lanes, the accesses that kept them from an inner loop.
    pub conflict: Option<Pair>,
    pub outlook: Outlook,
    /// `None` unless the kernel is a plain loop's.
    pub loop_lanes: Option<LoopLanes>,
    /// How many rows of a nest it computes at once, if it has tiles.
    pub tile_rows: Option<u32>,
}

/// What a GPU's work-items must know beyond the function.
pub struct Items {
    /// The stores at which two elements may meet.
    pub unproven: Vec<Value>,
    /// See [`sunda_kernel::Grid::least_width`].
    pub least_width: Option<u32>,
    pub races: Vec<Place>,
}

/// It sees the function after each pass, verified.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);
