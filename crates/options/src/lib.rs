//! The agent's options: `device=cpu,math=ulp,eager,report=FILE`. In a value, `%2C` is a comma and `%25` a percent sign.
#![forbid(unsafe_code)]

mod setting;
pub mod switch;
#[cfg(test)]
mod tests;
mod values;

pub use values::{CachePlace, DeviceChoice, Owner, Scopes};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use setting::Setting;
use std::fs::File;
use std::mem::take;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};
use sunda_devices::{Settings, Target};
use sunda_kernel::{Isa, MathMode, Style};
use sunda_reason::{Capability, Reason};

/// Holds options for every JVM and every command. Those that are given directly win.
pub const OPTIONS_VARIABLE: &str = "SUNDA_OPTIONS";
/// Names a file to which each kernel's forms are appended, as the option `dump` does.
const DUMP_VARIABLE: &str = "SUNDA_DUMP";
/// The folders in which a JVM looks for a library that `-Xrun` names.
pub const LIBRARY_PATH_PROPERTY: &str = "sun.boot.library.path";
/// The JVM splits `JAVA_TOOL_OPTIONS` at spaces and quotes.
const ESCAPED: &AsciiSet = &CONTROLS.add(b',').add(b'%').add(b' ').add(b'"').add(b'\'');
#[rustfmt::skip]
const NAMES: [&str; 24] = [
    "device", "math", "eager", "report", "summary", "include", "exclude", "cache", "perf-map", "dump", "any-jdk",
    "max-kernels", "isa", "lanes", "turn", "refill", "profile", "force-deopt", "without", "owner", "no-loops",
    "opencl-device", "observe", "compiler-share",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub device: DeviceChoice,
    /// See [`Settings::model`].
    pub opencl_device: Option<String>,
    pub math: MathMode,
    pub eager: bool,
    /// Whether kernels are only forecast.
    pub observe: bool,
    /// The most that compiling may take of the JVM's time on processors, in percent.
    pub compiler_share: Option<u32>,
    /// Whether plain loops and sequential streams are left alone.
    pub no_loops: bool,
    /// A file, or a folder for one file for each JVM.
    pub report: Option<PathBuf>,
    pub owner: Option<Owner>,
    pub summary: bool,
    pub include: Scopes,
    pub exclude: Scopes,
    pub cache: CachePlace,
    pub perf_map: bool,
    pub dump: Option<PathBuf>,
    pub any_jdk: bool,
    pub max_kernels: Option<u32>,
    pub isa: Option<Isa>,
    pub lanes: Option<u32>,
    pub turn: bool,
    pub refill: bool,
    /// Whether even with `eager` a region runs once in Java, and HotSpot's profile is used.
    pub profile: bool,
    pub force_deopt: Option<u64>,
    pub without: Option<Capability>,
}

#[derive(Debug, thiserror::Error)]
pub enum OptionsError {
    #[error("unknown option {:?}; {}the options are {}", .0, setting::suggestion(.0, &NAMES), NAMES.join(", "))]
    Unknown(String),
    #[error("{name} cannot be {value:?}; {hint}it takes {takes}")]
    Value { name: String, value: String, hint: String, takes: String },
    #[error("a quote is not closed")]
    Quote,
    #[error("in {OPTIONS_VARIABLE}: {0}")]
    Variable(Box<OptionsError>),
    #[error("device {0} is not available: {1}")]
    Missing(Target, Reason),
    #[error("cannot write the report {0:?}: {1}")]
    Report(PathBuf, std::io::Error),
}

impl Options {
    pub fn from_environment() -> Result<Options, OptionsError> {
        let options = Options { dump: env::var_os(DUMP_VARIABLE).map(PathBuf::from), ..Options::default() };
        let text = env::var_os(OPTIONS_VARIABLE).unwrap_or_default();
        options.with_text(text.as_bytes()).map_err(|error| OptionsError::Variable(error.into()))
    }

    pub fn parse(text: &[u8]) -> Result<Options, OptionsError> {
        Options::default().with_text(text)
    }

    /// The text is in the agent's form, or is flags as `sunda run` takes them.
    pub fn with_text(self, text: &[u8]) -> Result<Options, OptionsError> {
        let split = |option: &[u8]| {
            let mut parts = option.splitn(2, |&byte| byte == b'=');
            let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
            (name.trim().trim_start_matches("--").to_owned(), parts.next().unwrap_or_default().to_vec())
        };
        if !text.trim_ascii().starts_with(b"--") {
            let options = text.split(|&byte| byte == b',').filter(|option| !option.trim_ascii().is_empty()).map(split);
            return self.with(options.map(|(name, value)| (name, percent_decode(value.trim_ascii()).collect())));
        }
        let (words, mut settings) = (shlex::bytes::split(text).ok_or(OptionsError::Quote)?, Vec::<(_, Vec<_>)>::new());
        for word in words {
            match settings.last_mut() {
                Some((_, value)) if value.is_empty() && !word.starts_with(b"--") => *value = word,
                _ => settings.push(split(&word)),
            }
        }
        self.with(settings)
    }

    /// Takes names and values. Their lists replace those that were there before.
    pub fn with(mut self, settings: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Options, OptionsError> {
        let before = [take(&mut self.include), take(&mut self.exclude)];
        let mut last = String::new();
        for (name, bytes) in settings {
            // As in `exclude=com.acme,org.other`.
            let continues_list = matches!(&*last, "include" | "exclude") && name.contains('.') && bytes.is_empty();
            if !continues_list {
                last = name.to_lowercase();
            }
            self.set(&Setting { name: &last, bytes: if continues_list { name.as_bytes() } else { &bytes } })?;
        }
        let lists = [&mut self.include, &mut self.exclude].into_iter().zip(before);
        lists.filter(|(list, _)| list.0.is_empty()).for_each(|(list, before)| *list = before);
        Ok(self)
    }

    fn set(&mut self, value: &Setting) -> Result<(), OptionsError> {
        match value.name {
            "device" => self.device = value.among(&DeviceChoice::names())?,
            "opencl-device" if value.word().is_empty() => return Err(value.error("a number, or a part of a name")),
            "opencl-device" => self.opencl_device = Some(value.word()),
            "math" => self.math = value.one_of()?,
            "eager" => self.eager = value.flag()?,
            "observe" => self.observe = value.flag()?,
            "compiler-share" => self.compiler_share = Some(value.percent()?),
            "no-loops" => self.no_loops = value.flag()?,
            "report" => self.report = Some(value.path("a file")?),
            "owner" if value.word() == "first" => self.owner = Some(Owner::First),
            "owner" => self.owner = Some(Owner::Process(value.read("first, or a process's number")?)),
            "summary" => self.summary = value.flag()?,
            "include" => self.include.0.extend(value.scopes()?),
            "exclude" => self.exclude.0.extend(value.scopes()?),
            "cache" if value.word() == "off" => self.cache = CachePlace::Off,
            "cache" => self.cache = CachePlace::Folder(value.path("a folder, or off")?),
            "perf-map" => self.perf_map = value.flag()?,
            "dump" => self.dump = Some(value.path("a file")?),
            "any-jdk" => self.any_jdk = value.flag()?,
            "max-kernels" => self.max_kernels = Some(value.read("a number")?),
            "isa" => self.isa = Some(value.one_of()?),
            "lanes" => self.lanes = Some(value.read("a number")?),
            "turn" => self.turn = value.flag()?,
            "refill" => self.refill = value.flag()?,
            "profile" => self.profile = value.flag()?,
            "force-deopt" => self.force_deopt = Some(value.read("a number")?),
            "without" => self.without = Some(value.one_of()?),
            name => return Err(OptionsError::Unknown(name.into())),
        }
        Ok(())
    }

    /// Tells each device what it needs to know. The folder is the agent's.
    pub fn set_up_devices(&self, folder: &Path) {
        for target in Target::all() {
            let is_named = self.device == DeviceChoice::Named(target);
            target.set_up(&Settings { folder: folder.into(), is_named, model: self.opencl_device.clone() });
        }
    }

    /// What the agent goes by. To observe, it needs no GPU, waits for nothing, and must tell someone.
    pub fn in_effect(self) -> Options {
        if !self.observe || self.device == DeviceChoice::Off {
            return self;
        }
        let summary = self.summary || self.report.is_none();
        Options { device: DeviceChoice::Named(Target::PROCESSOR), eager: false, summary, ..self }
    }

    /// That of a pipeline's first kernel.
    pub fn style(&self) -> Style {
        Style { is_turned: self.turn, refills: self.refill, doublings: 0, splits_borders: self.eager }
    }

    pub fn takes_loops(&self) -> bool {
        !self.no_loops && self.device != DeviceChoice::Off
    }

    /// Whether anyone will read what pipelines did.
    pub fn is_reported(&self) -> bool {
        self.report.is_some() || self.summary
    }

    /// The report's place, if it is one that several JVMs share. A name that ends with a slash is a folder's.
    pub fn report_folder(&self) -> Option<&PathBuf> {
        self.report.as_ref().filter(|path| path.as_os_str().as_bytes().ends_with(b"/") || path.is_dir())
    }

    /// Whether this machine can do what the options ask, a GPU apart. An old report is left as it is.
    pub fn check(&self) -> Result<(), OptionsError> {
        if let Some(lanes) = self.lanes.filter(|lanes| !matches!(lanes, 4 | 8 | 16 | 32 | 64)) {
            return Err(Setting { name: "lanes", bytes: lanes.to_string().as_bytes() }.error("4, 8, 16, 32 or 64"));
        }
        match (Isa::of_host(), self.device, self.isa) {
            (Err(why), DeviceChoice::Named(target @ Target::PROCESSOR), _) => {
                return Err(OptionsError::Missing(target, why));
            }
            (Ok(best), _, Some(isa)) if (best == Isa::Neon) != (isa == Isa::Neon) => {
                let takes = if best == Isa::Neon { "neon here" } else { "avx2 or avx512 here" };
                return Err(Setting { name: "isa", bytes: isa.to_string().as_bytes() }.error(takes));
            }
            _ => {}
        }
        let Some(path) = &self.report else { return Ok(()) };
        let made = match self.report_folder() {
            Some(folder) => std::fs::create_dir_all(folder),
            None => File::options().append(true).create(true).open(path).map(drop),
        };
        made.map_err(|error| OptionsError::Report(path.clone(), error))
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "device={},math={}", self.device, self.math)?;
        let flags = [
            (self.eager, "eager"),
            (self.observe, "observe"),
            (self.no_loops, "no-loops"),
            (self.summary, "summary"),
            (self.perf_map, "perf-map"),
            (self.any_jdk, "any-jdk"),
            (self.turn, "turn"),
            (self.refill, "refill"),
            (self.profile, "profile"),
        ];
        flags.iter().filter(|flag| flag.0).try_for_each(|(_, name)| write!(f, ",{name}"))?;
        self.isa.map_or(Ok(()), |isa| write!(f, ",isa={isa}"))?;
        self.lanes.map_or(Ok(()), |lanes| write!(f, ",lanes={lanes}"))?;
        self.compiler_share.map_or(Ok(()), |share| write!(f, ",compiler-share={share}"))?;
        self.max_kernels.map_or(Ok(()), |most| write!(f, ",max-kernels={most}"))?;
        self.force_deopt.map_or(Ok(()), |seed| write!(f, ",force-deopt={seed}"))?;
        self.without.map_or(Ok(()), |capability| write!(f, ",without={capability}"))?;
        match self.owner {
            Some(Owner::Process(number)) => write!(f, ",owner={number}")?,
            Some(Owner::First) => write!(f, ",owner=first")?,
            None => {}
        }
        let cache = match &self.cache {
            CachePlace::Usual => None,
            CachePlace::Folder(path) => Some(path.as_path()),
            CachePlace::Off => Some("off".as_ref()),
        };
        let paths = [("cache", cache), ("dump", self.dump.as_deref()), ("report", self.report.as_deref())];
        let paths = paths.into_iter().filter_map(|(name, path)| Some((name, path?.as_os_str().as_bytes())));
        let lists = [("include", &self.include), ("exclude", &self.exclude)];
        let scopes = lists.into_iter().flat_map(|(name, list)| list.0.iter().map(move |one| (name, one.as_bytes())));
        let model = self.opencl_device.iter().map(|model| ("opencl-device", model.as_bytes()));
        model
            .chain(scopes)
            .chain(paths)
            .try_for_each(|(name, bytes)| write!(f, ",{name}={}", percent_encode(bytes, ESCAPED)))
    }
}
