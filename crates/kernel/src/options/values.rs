//! What options can be set to.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use strum::{Display, EnumString, VariantNames};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Device {
    #[default]
    Auto,
    Cpu,
    Cuda,
    Hsail,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum MathMode {
    #[default]
    Exact,
    Ulp,
}

/// What Sunda does by itself where it has understood the JVM, and otherwise leaves to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Capability {
    /// Without it, objects are made through JNI.
    Allocation,
    /// Without it, references are stored through JNI.
    CardMarks,
    /// Without it, an element leaves its kernel before any effect.
    Interpreter,
    /// Without it, methods with an `invokedynamic` run in Java.
    CallSites,
    /// Without it, an element leaves its kernel at a memory segment.
    Segments,
}

/// An instruction set. Those of x86-64 include those before them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Isa {
    Avx2,
    Avx512,
    Neon,
}

impl Isa {
    /// How many fit in a register.
    pub fn ints(self) -> u32 {
        match self {
            Isa::Neon => 4,
            Isa::Avx2 => 8,
            Isa::Avx512 => 16,
        }
    }

    /// The best one that this processor has, or why Sunda does not run on it.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn of_host() -> Result<Isa, &'static str> {
        Err("Sunda has run in a JVM only on x86-64")
    }

    /// The best one that this processor has, or why Sunda does not run on it.
    #[cfg(target_arch = "x86_64")]
    pub fn of_host() -> Result<Isa, &'static str> {
        use std::arch::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("fma") && has!("bmi2") && has!("lzcnt");
        let avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
        avx2.then_some(if avx512 { Isa::Avx512 } else { Isa::Avx2 }).ok_or("the processor lacks AVX2")
    }
}

/// Where compiled kernels are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CachePlace {
    /// In the user's own cache folder.
    #[default]
    Usual,
    Folder(PathBuf),
    Off,
}

impl CachePlace {
    pub fn folder(&self) -> Result<PathBuf, &'static str> {
        match self {
            CachePlace::Usual => Ok(dirs::cache_dir().ok_or("the user has no home folder")?.join("sunda")),
            CachePlace::Folder(folder) => Ok(folder.clone()),
            CachePlace::Off => Err("it is off"),
        }
    }
}

/// Which JVM writes the report's own file, where several have the same options. The others add their process numbers
/// to its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Process(u32),
    /// The first that has a pipeline and finds the file empty.
    First,
}

/// Packages and classes, each with all that lies inside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scopes(pub Vec<String>);

impl Scopes {
    /// The first that holds a class, whose name has dots.
    pub fn holding(&self, class: &str) -> Option<&str> {
        let class = class.to_lowercase();
        let holds = |scope: &&str| {
            class
                .strip_prefix(&scope.to_lowercase())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
        };
        self.0.iter().map(String::as_str).find(holds)
    }
}
