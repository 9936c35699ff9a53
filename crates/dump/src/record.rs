//! What an agent keeps in memory about each kernel, for `sunda inspect` to read from outside.

use serde::{Deserialize, Serialize};
use std::sync::atomic::AtomicU64;
use sunda_ir::{AccessName, Pair};
use sunda_kernel::{Job, Tables};

/// What a kernel's numbers stand for in the Java program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Names {
    /// Such as `Galaxy.lambda$main$1 (Galaxy.java:20)`.
    pub title: String,
    pub methods: Vec<MethodNames>,
    pub classes: Vec<String>,
    /// For each guard's site, what happens there.
    pub sites: Vec<String>,
}

impl Names {
    /// Such as `the store at Solver.step (Solver.java:12)`. A store comes first.
    pub fn pair(&self, pair: Pair) -> [String; 2] {
        let mut accesses = pair.accesses();
        accesses.sort_by_key(|access| !access.stores);
        accesses.map(|AccessName { origin, stores }| {
            let kind = if stores { "store" } else { "load" };
            let place = origin.and_then(|at| Some(self.methods.get(at.method.0 as usize)?.frame(at.bci)));
            place.map_or(format!("a {kind}"), |place| format!("the {kind} at {place}"))
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodNames {
    /// With its class.
    pub name: String,
    pub file: Option<String>,
    /// The bytecode index at which each line starts, and the line.
    pub lines: Vec<(u32, u32)>,
}

impl MethodNames {
    /// As in a stack trace.
    pub fn frame(&self, bci: u32) -> String {
        match (&self.file, self.lines.iter().filter(|(start, _)| *start <= bci).max()) {
            (Some(file), Some((_, line))) => format!("{} ({file}:{line})", self.name),
            _ => self.name.clone(),
        }
    }
}

/// What a kernel is made from.
#[derive(Debug, Serialize, Deserialize)]
pub struct Origin {
    pub job: Job,
    pub names: Names,
}

/// The forms between the job and the code are not kept, since compiling the job again gives them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub origin: Origin,
    pub tables: Tables,
    /// The [digest](Record::digest_of) of the object that was loaded.
    pub digest: u64,
}

impl Record {
    pub fn digest_of(object: &[u8]) -> u64 {
        std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, object)
    }
}

/// The agent exports one. Only a `sunda` of the same build can read the records that it leads to.
#[repr(C)]
pub struct Directory {
    /// It grows before and after each change, so it is odd during one. A reader starts again if it has changed.
    pub sequence: AtomicU64,
    /// The address of `count` of [`DirectoryEntry`].
    pub entries: AtomicU64,
    pub count: AtomicU64,
}

/// Where a record lies, as `sunda_wire::send` writes it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct DirectoryEntry {
    pub address: u64,
    pub length: u64,
}

impl Directory {
    pub const SYMBOL: &str = "gSundaKernels";
}
