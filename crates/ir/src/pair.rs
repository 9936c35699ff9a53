//! How accesses to memory are named outside one function: in a report, and in what a failed check teaches.

use crate::MethodId;
use serde::{Deserialize, Serialize};

/// A place in the program's own code. For what the JDK does, it is the program's call that leads there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bytecode {
    pub method: MethodId,
    pub bci: u32,
}

/// A load or a store. Copies of it, as unrolling makes them, have the same name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AccessName {
    /// See [`crate::Inst::origin`].
    pub origin: Option<Bytecode>,
    pub stores: bool,
}

/// Two accesses that may touch the same memory, in no particular order. They may be one, in two iterations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pair([AccessName; 2]);

impl Pair {
    /// Stands for a check that is about no memory, such as that a counter does not wrap around. No accesses that
    /// conflict have this name, since one of them stores.
    pub const NO_ACCESSES: Pair = Pair([AccessName { origin: None, stores: false }; 2]);

    pub fn new(one: AccessName, other: AccessName) -> Pair {
        Pair([one.min(other), one.max(other)])
    }

    pub fn accesses(self) -> [AccessName; 2] {
        self.0
    }
}
