//! What options can be set to.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use sunda_devices::Target;
use sunda_reason::Reason;

/// Where kernels may run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// On the processor, and on a GPU where that proves faster.
    #[default]
    Auto,
    /// On this device whatever it can run, and the rest on the processor.
    Named(Target),
    Off,
}

impl DeviceChoice {
    fn all() -> impl Iterator<Item = DeviceChoice> {
        [DeviceChoice::Auto].into_iter().chain(Target::all().map(DeviceChoice::Named)).chain([DeviceChoice::Off])
    }

    pub fn names() -> Vec<&'static str> {
        DeviceChoice::all().map(DeviceChoice::name).collect()
    }

    fn name(self) -> &'static str {
        match self {
            DeviceChoice::Auto => "auto",
            DeviceChoice::Named(target) => target.name(),
            DeviceChoice::Off => "off",
        }
    }

    /// The devices that may get kernels. The processor comes first.
    pub fn targets(self) -> impl Iterator<Item = Target> {
        Target::all().filter(move |&target| match self {
            DeviceChoice::Auto => target.is_tried_by_default(),
            DeviceChoice::Named(named) => target == named || target == Target::PROCESSOR,
            DeviceChoice::Off => target == Target::PROCESSOR,
        })
    }
}

impl FromStr for DeviceChoice {
    type Err = ();

    fn from_str(name: &str) -> Result<DeviceChoice, ()> {
        DeviceChoice::all().find(|choice| choice.name() == name).ok_or(())
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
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
    pub fn folder(&self) -> Result<PathBuf, Reason> {
        match self {
            CachePlace::Usual => Ok(dirs::cache_dir().ok_or(Reason::NoHome)?.join("sunda")),
            CachePlace::Folder(folder) => Ok(folder.clone()),
            CachePlace::Off => Err(Reason::CacheOff),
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
        // Source code has a dot before a nested class.
        let plain = |name: &str| name.to_lowercase().replace('$', ".");
        let class = plain(class);
        let holds = |scope: &&str| {
            class.strip_prefix(&plain(scope)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.0.iter().map(String::as_str).find(holds)
    }
}
