//! What a compiler is asked for, and what it gives back.

use crate::{Capabilities, Grid, Isa};
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use sunda_ir::{Function, Layout, Output, Pair, Place, Scratch, Trace};
use sunda_reason::{Forecast, Obstacle, Reason};

/// Whether `Math` must give this JVM's bits, or any that its specification allows.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum MathMode {
    #[default]
    Exact,
    Ulp,
}

/// The choices about lanes that only a trial can settle. The default is the compiler's best guess.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Style {
    /// Whether the lanes run along the axis that seems the worse.
    pub is_turned: bool,
    /// Whether lanes that have left a loop take new elements while others are still in it.
    pub refills: bool,
    /// How often the lanes are doubled, to hide latency. Below zero they are halved, to spare registers.
    pub doublings: i8,
    /// Whether even a large loop gets a copy for its interior and one for whole vectors, which takes longer to compile.
    pub splits_borders: bool,
}

/// The choices that change a kernel's code and never its results.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tuning {
    pub isa: Option<Isa>,
    pub lanes: Option<u32>,
    pub style: Style,
    /// How often 16 must be halved to give the elements that a stream has for each processor.
    pub short_leaves: u8,
    /// A seed with which to add guards that fail at random.
    pub force_deopt: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub func: Function,
    pub layout: Layout,
    /// The name of the device that will run the kernel, and what it can do.
    pub device: String,
    pub capabilities: Capabilities,
    pub math: MathMode,
    /// For those of its functions of `Math` whose routines could be followed.
    pub traces: Vec<Trace>,
    /// Whether the kernel takes up one element in its middle, so that the element cannot be run again.
    pub resumes: bool,
    pub tuning: Tuning,
    /// The pairs of accesses for which a check at run time has failed. The kernel must do without one for them.
    pub failed_checks: Vec<Pair>,
}

/// Where the lanes of a plain loop's kernel run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoopLanes {
    Along,
    /// Along the front of its iterations, of which one launch takes at most so many.
    Ahead(u32),
    /// Along loops inside it, or along parts of it.
    Inside,
    /// It is then not compiled, and has no object.
    Nowhere(Obstacle),
}

/// What the runtime must know about a kernel's code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tables {
    pub lanes: u32,
    /// Whether each lane has its own element. If not, lanes run along inner loops, one element at a time.
    pub across_elements: bool,
    /// How many elements, or iterations of a plain loop, share the work of a tile. It is 1 if there are no tiles.
    pub tile_rows: u32,
    /// Whether one vector does all the elements. None of them can give up then.
    pub refills: bool,
    /// The styles that differ from its own in one choice, and give another kernel.
    pub rivals: Vec<Style>,
    pub output: Output,
    pub scratch: Scratch,
    /// The first of those words, which are all that a frame can refer to.
    pub scratch_in_frames: Scratch,
    /// See [`Function::lane_scratch`].
    pub lane_scratch: Scratch,
    /// Whether it touches a memory segment, which may be a mapped file that has been cut short.
    pub uses_segments: bool,
    pub oop_map: Vec<i32>,
    pub debug_info: Vec<u8>,
    /// The stack slots that frames of elements use. Any further ones are for pauses.
    pub element_slots: u16,
    /// The most distinct references that a pause and the waiting frames hold together.
    pub references: u32,
    /// The places that several elements seem to update with no synchronization.
    pub races: Vec<Place>,
    /// See [`Function::checks`].
    pub checks: Vec<Vec<Pair>>,
    /// The accesses that keep elements from running side by side, if any do.
    pub conflict: Option<Pair>,
    /// For the processor.
    pub forecast: Forecast,
    /// For a plain loop that goes round in its kernel.
    pub loop_lanes: Option<LoopLanes>,
    /// For a GPU.
    pub grid: Option<Grid>,
}

impl Tables {
    /// How many elements run side by side.
    pub fn width(&self) -> u32 {
        if self.across_elements { self.lanes } else { 1 }
    }

    /// A launch is quickest with a multiple of so many elements.
    pub fn batch(&self) -> u32 {
        self.width() * self.tile_rows
    }

    /// What one thread needs.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch.start_of_lanes() * self.width() as usize + self.lane_scratch.bytes() * self.lanes as usize
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// In the form that its device loads.
    pub object: Vec<u8>,
    pub tables: Tables,
}

/// Gets the name and the text of a kernel's form after each step, if anyone wants them.
#[derive(Clone, Copy, Default)]
pub struct Dump<'a>(pub Option<Reader<'a>>);

type Reader<'a> = &'a dyn Fn(&str, &dyn Display);

impl Dump<'_> {
    pub fn show(self, step: &str, form: &dyn Display) {
        self.0.inspect(|read| read(step, form));
    }
}

pub type Reply = Result<Compiled, Reason>;
