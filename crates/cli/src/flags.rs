//! The agent's options as flags. [`Options`] reads their values, so that they mean the same wherever they are given.

use anyhow::Result;
use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use strum::VariantNames;
use sunda_kernel::{Isa, MathMode};
use sunda_options::{CachePlace, DeviceChoice, Options};
use sunda_reason::Capability;

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    OneOf(&'static [&'static str]),
    Device,
    Word(&'static str),
    Path(&'static str),
}

#[rustfmt::skip]
const USUAL: [(&str, Takes, &str); 16] = [
    ("device", Takes::Device, "Where kernels run [default: auto]"),
    ("opencl-device", Takes::Word("NUMBER|NAME"), "One of the OpenCL devices that sunda doctor lists [default: the first GPU]"),
    ("math", Takes::OneOf(MathMode::VARIANTS), "Whether Math must give this JVM's bits, or any that it allows [default: exact]"),
    ("summary", Takes::Nothing, "At exit, say on standard error where each loop and pipeline ran"),
    ("report", Takes::Path("FILE|FOLDER/"), "Write a JSON report; in a folder, one for each JVM"),
    ("observe", Takes::Nothing, "Compile nothing, and say where the time goes and what would probably gain"),
    ("compiler-share", Takes::Word("PERCENT"), "Let compiling take at most this share of the JVM's processor time"),
    ("include", Takes::Word("NAMES"), "Compile only loops and pipelines that run code of these packages or classes"),
    ("exclude", Takes::Word("NAMES"), "Leave in Java the loops and pipelines that run code of these packages or classes"),
    ("no-loops", Takes::Nothing, "Leave plain loops and sequential streams alone, and take only parallel streams"),
    ("cache", Takes::Path("FOLDER"), "Keep compiled kernels here, or with `off` nowhere [default: ~/.cache/sunda]"),
    ("perf-map", Takes::Nothing, "Name kernels for a perf that attaches later"),
    ("dump", Takes::Path("FILE"), "Append each kernel to this file, for sunda inspect"),
    ("any-jdk", Takes::Nothing, "Run on a JDK whose version Sunda does not know, if that passes Sunda's checks"),
    ("max-kernels", Takes::Word("N"), "Hold at most so many kernels [default: 2000]"),
    ("isa", Takes::OneOf(Isa::VARIANTS), "Use no instruction set above this one"),
];

#[rustfmt::skip]
const FOR_TESTS: [(&str, Takes, &str); 7] = [
    ("eager", Takes::Nothing, "Compile before a pipeline's first run, and use the kernel whether or not it pays"),
    ("lanes", Takes::Word("N"), "The lanes of a vector: 4, 8, 16, 32 or 64"),
    ("turn", Takes::Nothing, "Run lanes along the axis that seems the worse"),
    ("refill", Takes::Nothing, "Refill the lanes that leave a loop early, where that can be done"),
    ("profile", Takes::Nothing, "With --eager, run a pipeline's first stream in Java, and use HotSpot's profile"),
    ("force-deopt", Takes::Word("SEED"), "Make guards fail at random"),
    ("without", Takes::OneOf(Capability::VARIANTS), "Do without a capability, as if its probe had failed"),
];

/// Names and values.
pub struct Flags(Vec<(String, Vec<u8>)>);

impl Flags {
    /// They lie over those of the environment. Paths are made absolute, since a JVM may start in another folder.
    pub fn options(self) -> Result<Options> {
        let mut options = Options::from_environment()?.with(self.0)?;
        let cache = if let CachePlace::Folder(folder) = &mut options.cache { Some(folder) } else { None };
        for path in [options.report.as_mut(), options.dump.as_mut(), cache].into_iter().flatten() {
            *path = std::path::absolute(&*path)?;
        }
        Ok(options)
    }
}

/// Takes any value, and offers some for help and completions.
#[derive(Clone)]
struct Offering(Vec<&'static str>);

impl TypedValueParser for Offering {
    type Value = OsString;

    fn parse_ref(&self, _: &Command, _: Option<&Arg>, value: &OsStr) -> Result<OsString, clap::Error> {
        Ok(value.into())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        (!self.0.is_empty()).then(|| Box::new(self.0.iter().map(PossibleValue::new)) as _)
    }
}

fn arg((name, takes, help): (&'static str, Takes, &'static str)) -> Arg {
    let arg = Arg::new(name).long(name).help(help).action(ArgAction::Append).value_parser(Offering(Vec::new()));
    match takes {
        Takes::Nothing => arg.num_args(0).default_missing_value(""),
        Takes::OneOf(values) => arg.value_parser(Offering(values.into())).value_name("NAME"),
        Takes::Device => arg.value_parser(Offering(DeviceChoice::names())).value_name("NAME"),
        Takes::Word(what) => arg.value_name(what).value_hint(ValueHint::Other),
        Takes::Path(what) => arg.value_name(what).value_hint(ValueHint::AnyPath),
    }
}

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.args(USUAL.map(arg)).args(FOR_TESTS.map(|flag| arg(flag).help_heading("For tests")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Flags, clap::Error> {
        let given = |name: &'static str| {
            matches
                .get_many::<OsString>(name)
                .into_iter()
                .flatten()
                .map(move |value| (name.into(), value.clone().into_vec()))
        };
        Ok(Flags(USUAL.iter().chain(&FOR_TESTS).flat_map(|flag| given(flag.0)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Flags::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
