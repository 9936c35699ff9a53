//! The calling convention of a kernel on the processor: it takes one pointer, to a [`Context`].

use bytemuck::Zeroable;
use sunda_deopt::{FrameShape, Location};

pub const ENTRY_SYMBOL: &str = "kernel";
pub const MAX_LANES: usize = 64;

/// The row of [`Context::columns`] for a location. The row of an s register holds words of 32 bits.
pub fn column_of(shape: FrameShape, location: Location) -> usize {
    match location {
        Location::S(index) => index.into(),
        Location::D(index) => usize::from(shape.s) + usize::from(index),
        Location::Stack(index) => usize::from(shape.s) + usize::from(shape.d) + usize::from(index),
    }
}

/// What each step adds to the state of [`sunda_ir::Op::Random`]. Lanes and items start 2^32 steps apart.
pub const RANDOM_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// What the runtime does for lanes during a pause. Each takes an object and an offset, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Service {
    /// Of a reference that has failed the collector's check.
    Load = 1,
    /// Of a reference, which is the third operand.
    Store,
    /// As [`sunda_ir::Op::Allocate`].
    Allocate,
    /// As [`sunda_ir::Op::Atomic`].
    AddInt,
    AddLong,
    SwapInt,
    SwapLong,
    /// As [`sunda_ir::Op::Disjoint`], with two operands and with one.
    Disjoint,
    Distinct,
}

/// Addresses are plain numbers here. A set of lanes is a number too, with bit `n` for lane `n`.
#[derive(Clone, Debug, Zeroable)]
#[repr(C, align(64))]
pub struct Context {
    /// Those of [`Context::math`] or of a [`Service`], which leave their results in the first row.
    pub operands: [[u64; MAX_LANES]; 4],
    /// Each lane's state for [`sunda_ir::Op::Random`].
    pub randoms: [u64; MAX_LANES],
    /// For each lane that gave up, the pc offset at which it did.
    pub pcs: [i32; MAX_LANES],
    /// The state of each lane's random numbers, for forced deoptimization.
    pub seeds: [u32; MAX_LANES],

    /// The arguments, 8 bytes each. They are read before the first pause.
    pub args: u64,
    /// A word whose lowest bit asks the kernel to pause.
    pub poll_word: u64,
    /// The routine that a kernel calls to pause. It takes the context as a C function would, and preserves every
    /// register.
    pub pause: u64,
    /// A C function of the context, a [`sunda_ir::MathFn`] and a set of lanes.
    pub math: u64,
    /// The frame whose stack slots hold the live references during a pause.
    pub pause_frame: u64,
    /// Where lanes that give up leave their values: a row of [`MAX_LANES`] words for each location of a frame.
    pub columns: u64,
    /// Where ordered values go. It has room for [`MAX_LANES`] more than there are elements.
    pub buffer: u64,
    /// See [`sunda_ir::Scratch`].
    pub scratch: u64,
    /// What [`sunda_ir::LoadCheck`] needs, renewed after each pause.
    pub bad_bits: u64,
    pub load_shift: u64,
    pub regions: u64,
    /// A forced guard fails in a lane whose random number is below this.
    pub bad_luck: u64,
    /// A zero that the compiler does not know.
    pub zero: u64,

    /// The pc offset of the pause, or of the guard that declined the range.
    pub pc: u64,
    /// The [`Service`] that a pause is for, if any, and the lanes that ask for it.
    pub service: u64,
    pub asking: u64,
    /// The lanes whose values are in the columns.
    pub saved_lanes: u64,
    /// The first element of the last vector that ran.
    pub last_vector: u64,
    /// How many values were emitted, and which lanes of the last vector emitted ordered ones.
    pub emitted: u64,
    pub last_emitted: u64,
    pub reduced: u64,
}

impl Default for Context {
    fn default() -> Context {
        Context::zeroed()
    }
}
