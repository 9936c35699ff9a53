//! The agent's options: `device=cpu,math=ulp,eager,report=FILE`. In a value, `%2C` is a comma and `%25` a percent sign.

use crate::Style;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::str::FromStr;
use strum::{Display, EnumString, VariantNames};

const ESCAPED: &AsciiSet = &CONTROLS.add(b',').add(b'%');
const NAMES: &str = "device, math, eager, report, cache, any-jdk, max-kernels, isa, lanes, turn, refill, force-deopt";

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

impl From<PathBuf> for CachePlace {
    fn from(path: PathBuf) -> CachePlace {
        if path.as_os_str() == "off" { CachePlace::Off } else { CachePlace::Folder(path) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub device: Device,
    pub math: MathMode,
    pub eager: bool,
    pub report: Option<PathBuf>,
    pub cache: CachePlace,
    pub any_jdk: bool,
    pub max_kernels: Option<u32>,
    pub isa: Option<Isa>,
    pub lanes: Option<u32>,
    pub turn: bool,
    pub refill: bool,
    pub force_deopt: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum OptionsError {
    #[error("unknown option {0:?}; the options are {NAMES}")]
    Unknown(String),
    #[error("{name} cannot be {value:?}; it takes {takes}")]
    Value { name: String, value: String, takes: String },
    #[error("device {0} is not available: {1}")]
    Missing(Device, String),
    #[error("cannot write the report {0:?}: {1}")]
    Report(PathBuf, std::io::Error),
}

impl Options {
    pub fn parse(text: &[u8]) -> Result<Options, OptionsError> {
        let mut options = Options::default();
        for option in text.split(|&byte| byte == b',').filter(|option| !option.is_empty()) {
            let mut parts = option.splitn(2, |&byte| byte == b'=');
            let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
            let bytes: Vec<u8> = percent_decode(parts.next().unwrap_or_default()).collect();
            let value = Setting { name: &name, value: &String::from_utf8_lossy(&bytes) };
            match &*name {
                "device" => options.device = value.one_of()?,
                "math" => options.math = value.one_of()?,
                "isa" => options.isa = Some(value.one_of()?),
                "lanes" => options.lanes = Some(value.read("a number")?),
                "force-deopt" => options.force_deopt = Some(value.read("a number")?),
                "eager" | "any-jdk" | "turn" | "refill" if !bytes.is_empty() => return Err(value.error("no value")),
                "eager" => options.eager = true,
                "any-jdk" => options.any_jdk = true,
                "max-kernels" => options.max_kernels = Some(value.read("a number")?),
                "turn" => options.turn = true,
                "refill" => options.refill = true,
                "report" if bytes.is_empty() => return Err(value.error("a file")),
                "report" => options.report = Some(OsString::from_vec(bytes.clone()).into()),
                "cache" if bytes.is_empty() => return Err(value.error("a folder, or off")),
                "cache" => options.cache = PathBuf::from(OsString::from_vec(bytes.clone())).into(),
                _ => return Err(OptionsError::Unknown(name.into())),
            }
        }
        Ok(options)
    }

    /// That of a pipeline's first kernel.
    pub fn style(&self) -> Style {
        Style { is_turned: self.turn, refills: self.refill, doublings: 0 }
    }

    /// Whether this machine can do what the options ask, a GPU apart. An old report is left as it is.
    pub fn check(&self) -> Result<(), OptionsError> {
        if let Some(lanes) = self.lanes.filter(|lanes| !matches!(lanes, 4 | 8 | 16 | 32 | 64)) {
            return Err(Setting { name: "lanes", value: &lanes.to_string() }.error("4, 8, 16, 32 or 64"));
        }
        match (Isa::of_host(), self.device, self.isa) {
            (Err(why), Device::Cpu, _) => return Err(OptionsError::Missing(self.device, why.into())),
            (Ok(_), _, Some(Isa::Neon)) => {
                return Err(Setting { name: "isa", value: "neon" }.error("avx2 or avx512 here"));
            }
            _ => {}
        }
        let Some(path) = &self.report else { return Ok(()) };
        File::options()
            .append(true)
            .create(true)
            .open(path)
            .map(drop)
            .map_err(|error| OptionsError::Report(path.clone(), error))
    }
}

struct Setting<'a> {
    name: &'a str,
    value: &'a str,
}

impl Setting<'_> {
    fn error(&self, takes: &str) -> OptionsError {
        OptionsError::Value { name: self.name.into(), value: self.value.into(), takes: takes.into() }
    }

    fn read<T: FromStr>(&self, takes: &str) -> Result<T, OptionsError> {
        self.value.parse().map_err(|_| self.error(takes))
    }

    fn one_of<T: FromStr + VariantNames>(&self) -> Result<T, OptionsError> {
        self.read(&T::VARIANTS.join(", "))
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "device={},math={}", self.device, self.math)?;
        let flags = [(self.eager, "eager"), (self.any_jdk, "any-jdk"), (self.turn, "turn"), (self.refill, "refill")];
        flags.iter().filter(|flag| flag.0).try_for_each(|(_, name)| write!(f, ",{name}"))?;
        self.isa.map_or(Ok(()), |isa| write!(f, ",isa={isa}"))?;
        self.lanes.map_or(Ok(()), |lanes| write!(f, ",lanes={lanes}"))?;
        self.max_kernels.map_or(Ok(()), |most| write!(f, ",max-kernels={most}"))?;
        self.force_deopt.map_or(Ok(()), |seed| write!(f, ",force-deopt={seed}"))?;
        let cache = match &self.cache {
            CachePlace::Usual => None,
            CachePlace::Folder(path) => Some(path.as_path()),
            CachePlace::Off => Some("off".as_ref()),
        };
        [("cache", cache), ("report", self.report.as_deref())].into_iter().try_for_each(|(name, path)| {
            path.map_or(Ok(()), |path| write!(f, ",{name}={}", percent_encode(path.as_os_str().as_bytes(), ESCAPED)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_name_survives_the_trip_to_the_agent() {
        let report = Some(OsString::from_vec(b"a,b=%2C \xc3\xa9\xff.json".to_vec()).into());
        let cache = CachePlace::Folder("./off".into());
        let options = Options { device: Device::Cpu, eager: true, report, cache, lanes: Some(8), ..Options::default() };
        assert_eq!(Options::parse(options.to_string().as_bytes()).unwrap(), options);
    }

    #[test]
    fn errors_name_the_cause_and_the_choices() {
        let error =
            |text: &str| Options::parse(text.as_bytes()).and_then(|options| options.check()).unwrap_err().to_string();
        assert!(error("eager,fast").starts_with("unknown option \"fast\"; the options are device,"));
        assert_eq!(error("device=tpu"), "device cannot be \"tpu\"; it takes auto, cpu, cuda, hsail, off");
        assert_eq!(error("lanes=3"), "lanes cannot be \"3\"; it takes 4, 8, 16, 32 or 64");
        assert_eq!(error("isa=neon"), "isa cannot be \"neon\"; it takes avx2 or avx512 here");
        assert_eq!(error("report"), "report cannot be \"\"; it takes a file");
    }
}
