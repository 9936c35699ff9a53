//! The JSON report, which the agent writes and `sunda explain` reads. `docs/reference.md` describes its fields.
//!
//! Users store reports. So no field may go or change its meaning, and a new one must have a default.
#![forbid(unsafe_code)]

mod text;

pub use text::{count, seconds};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use sunda_reason::Reason;

pub const FORMAT: u32 = 1;
/// The device of a pipeline that ran in Java.
pub const IN_JAVA: &str = "jvm";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// Below zero if time was lost.
    pub won_seconds: Option<f64>,
    #[serde(default)]
    pub start_up_seconds: f64,
    pub stood_down: Option<String>,
    /// This and the other codes are those of [`Reason::code`].
    pub stood_down_code: Option<String>,
    pub cache_reason: Option<String>,
    pub cache_code: Option<String>,
    #[serde(default)]
    pub without: BTreeMap<String, String>,
    #[serde(default)]
    pub faults: Vec<String>,
    pub jvm: Option<Jvm>,
    /// The parallel streams.
    pub pipelines: Vec<Pipeline>,
    /// The plain loops and sequential streams that were hot. Their elements are iterations.
    #[serde(default)]
    pub loops: Vec<Pipeline>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Jvm {
    pub pid: u32,
    /// The main class or the jar. Its arguments may hold secrets, and are left out.
    pub program: Option<String>,
    pub version: Option<String>,
    pub collector: Option<String>,
    /// The name of the GPU, once it has been looked for.
    pub gpu: Option<String>,
    /// False in a report that was written while the program ran.
    pub finished: bool,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub cpu_seconds_in_streams: f64,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    /// The file tells that by the list in which it stands.
    #[serde(skip)]
    pub is_loop: bool,
    pub source: String,
    pub method: Option<String>,
    pub jar: Option<String>,
    pub device: String,
    pub elements: u64,
    pub kernel_elements: u64,
    pub deopts: u64,
    pub reason: Option<String>,
    pub code: Option<String>,
    pub advice: Option<String>,
    pub seconds: Option<f64>,
    pub won_seconds: Option<f64>,
    /// In a report that has neither `won_seconds` nor `kernel_gain`, it is the kernel's.
    pub gain: Option<f64>,
    pub kernel_gain: Option<f64>,
    /// Under the option `observe`.
    pub expected_gain: Option<f64>,
    pub hindrance: Option<String>,
    pub hindrance_code: Option<String>,
    #[serde(default)]
    pub exits: BTreeMap<String, u64>,
    #[serde(default)]
    pub exit_codes: BTreeMap<String, String>,
    #[serde(default)]
    pub places: BTreeMap<String, Location>,
    #[serde(default)]
    pub continuations: u64,
    #[serde(default)]
    pub races: Vec<String>,
    pub conflict: Option<[String; 2]>,
    pub gpu_reason: Option<String>,
    pub gpu_code: Option<String>,
    #[serde(default)]
    pub gpu_seconds: f64,
    #[serde(default)]
    pub bytes_to_device: u64,
    #[serde(default)]
    pub bytes_from_device: u64,
    pub lanes: Option<u32>,
    pub lane_axis: Option<String>,
    pub lane_fill: Option<f64>,
    #[serde(default)]
    pub compilations: u64,
    #[serde(default)]
    pub compile_seconds: f64,
    #[serde(default)]
    pub cache_hits: u64,
}

/// Where a line lies.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// With its class.
    pub method: Option<String>,
    pub jar: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "it is empty; a JVM that ran no parallel stream may have written one beside it, with its number in the name"
    )]
    Empty,
    #[error("it is cut short, at line {0}")]
    Cut(usize),
    #[error("it is not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("it is JSON, but no report of Sunda's: {0}")]
    Foreign(serde_json::Error),
    #[error("it has format {0}, and this Sunda reads only format {FORMAT}; use the newer Sunda that wrote it")]
    Newer(u64),
}

impl Report {
    /// That of a JVM in which the agent could not start.
    pub fn stood_down(why: &Reason) -> Report {
        Report {
            format: FORMAT,
            stood_down: Some(why.to_string()),
            stood_down_code: Some(why.code().into()),
            ..Report::default()
        }
    }

    pub fn from_json(bytes: &[u8]) -> Result<Report, Error> {
        let value: Value = serde_json::from_slice(bytes).map_err(|error| match error.is_eof() {
            true if bytes.trim_ascii().is_empty() => Error::Empty,
            true => Error::Cut(error.line()),
            false => Error::NotJson(error),
        })?;
        match value["format"].as_u64() {
            Some(format) if format > FORMAT.into() => Err(Error::Newer(format)),
            _ => {
                let mut report: Report = serde_json::from_value(value).map_err(Error::Foreign)?;
                report.loops.iter_mut().for_each(|one| one.is_loop = true);
                Ok(report)
            }
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all its keys are strings") + "\n"
    }

    /// Its pipelines and its loops.
    pub fn all(&self) -> impl Iterator<Item = &Pipeline> {
        self.pipelines.iter().chain(&self.loops)
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    /// Whether it is more than a build tool's own JVM would write, which may well have a hot loop.
    pub fn is_worth_telling(&self) -> bool {
        !self.pipelines.is_empty() || self.loops.iter().any(Pipeline::is_in_kernel)
    }

    /// The slowest first.
    pub fn by_time(&self) -> Vec<&Pipeline> {
        let mut all = Vec::from_iter(self.all());
        all.sort_by(|a, b| {
            b.seconds.unwrap_or(0.0).total_cmp(&a.seconds.unwrap_or(0.0)).then(b.elements.cmp(&a.elements))
        });
        all
    }
}

impl Jvm {
    /// Of its CPU time, from 0 to 1.
    pub fn share_outside_streams(&self) -> f64 {
        (1.0 - self.cpu_seconds_in_streams / self.cpu_seconds.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    }
}

impl Pipeline {
    pub fn is_in_kernel(&self) -> bool {
        // A newer Sunda may have devices that this one does not know, so the counts must agree.
        self.device != IN_JAVA && self.kernel_elements > 0
    }
}
