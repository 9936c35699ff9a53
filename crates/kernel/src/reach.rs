//! What a GPU's kernel can reach from its arguments, so that no more than that is copied.

use serde::{Deserialize, Serialize};
use sunda_ir::{Access, BinaryOp, Kind};

/// What a kernel does with the objects that it can reach. A node stands for the objects that some references may be.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    pub nodes: Vec<Vec<Use>>,
    /// An argument, and a node that its object is in.
    pub roots: Vec<(usize, usize)>,
    /// Each refers only to earlier ones, by their positions.
    pub terms: Vec<Term>,
}

/// A load or a store, which happens only for those objects of its node that have the place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub access: Access,
    pub stores: bool,
    /// The node of a loaded reference.
    pub leads_to: Option<usize>,
    /// The term for its index, if that follows from the element's number. The image may then have only a *window* of the
    /// array, and the kernel counts from [its start](crate::ArrayHeader::first).
    pub index: Option<usize>,
}

/// What the host can work out before a launch: an object, or bounds for an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Term {
    Between(i64, i64),
    /// The number of any element of the launch.
    Element,
    Argument(u32, Kind),
    /// Of an object. The kernel stores to no such field.
    Field(usize, Access),
    Length(usize),
    /// It has no bounds if it may wrap around.
    Binary(BinaryOp, Kind, [usize; 2]),
    /// One of the two, or any number between them.
    Either([usize; 2]),
}
