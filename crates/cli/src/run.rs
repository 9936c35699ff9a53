//! `sunda run`: the process becomes the JVM, so that its streams, signals and exit status are the program's own.

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;
use strum::VariantNames;
use sunda_kernel::{CachePlace, Device, Isa, MathMode, Options};

#[derive(clap::Args)]
pub struct Run {
    /// Where kernels run
    #[arg(long, default_value = "auto", value_parser = one_of::<Device>())]
    device: Device,
    /// Whether Math must give this JVM's bits, or may give any that its specification allows
    #[arg(long, default_value = "exact", value_parser = one_of::<MathMode>())]
    math: MathMode,
    /// For tests: compile before a pipeline's first run, and use the kernel whether or not it pays
    #[arg(long)]
    eager: bool,
    /// Write a JSON report at exit
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Keep compiled kernels in this folder, or with `off` nowhere [default: ~/.cache/sunda]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Run on a JDK whose version Sunda does not know, if that passes Sunda's checks
    #[arg(long)]
    any_jdk: bool,
    /// Hold at most so many kernels [default: 2000]
    #[arg(long, value_name = "N")]
    max_kernels: Option<u32>,
    /// Use no instruction set above this one
    #[arg(long, value_parser = one_of::<Isa>())]
    isa: Option<Isa>,
    /// For tests: the lanes of a vector, 4, 8, 16, 32 or 64
    #[arg(long, value_name = "N")]
    lanes: Option<u32>,
    /// For tests: run lanes along the axis that seems the worse
    #[arg(long)]
    turn: bool,
    /// For tests: refill the lanes that leave a loop early, where that can be done
    #[arg(long)]
    refill: bool,
    /// For tests: make guards fail at random
    #[arg(long, value_name = "SEED")]
    force_deopt: Option<u64>,
    /// The java command and its arguments
    #[arg(last = true, required = true, value_name = "java ARGS")]
    command: Vec<OsString>,
}

fn one_of<T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static>()
-> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

impl Run {
    pub fn start(self) -> Result<Infallible> {
        let Run {
            device,
            math,
            eager,
            report,
            cache,
            any_jdk,
            max_kernels,
            isa,
            lanes,
            turn,
            refill,
            force_deopt,
            command,
        } = self;
        let (java, args) = command.split_first().context("no command follows --")?;
        let program = which::which(java).map_err(|_| anyhow!("cannot find the program {java:?}"))?;
        let cache = cache.map(CachePlace::from).unwrap_or_default();
        let options =
            Options { device, math, eager, report, cache, any_jdk, max_kernels, isa, lanes, turn, refill, force_deopt };
        options.check()?;

        let library = std::env::current_exe()?.with_file_name("libsunda.so");
        ensure!(library.is_file(), "cannot find the agent {library:?}; it must lie beside this program");
        // The JVM ends the library's path at the first equals sign.
        ensure!(
            !library.as_os_str().as_encoded_bytes().contains(&b'='),
            "the JVM cannot load {library:?}, whose path has a '='"
        );
        let mut agent = OsString::from("-agentpath:");
        agent.extend([library.into_os_string(), format!("={options}").into()]);
        Err(Command::new(program).arg0(java).arg(agent).args(args).exec())
            .with_context(|| format!("cannot run {java:?}"))
    }
}
