//! `sunda cache`.

use anyhow::{Context, Result, anyhow};
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use sunda_cache::{Cache, MAX_BYTES};
use sunda_options::Options;
use sunda_report::count;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Action {
    #[default]
    Show,
    Clear,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sunda cache\n  sunda cache clear")]
pub struct Show {
    #[arg(default_value = "show", ignore_case = true)]
    action: Action,
    /// The cache's folder [default: ~/.cache/sunda]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    cache: Option<OsString>,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let options =
            Options::from_environment()?.with(self.cache.map(|folder| ("cache".into(), folder.into_vec())))?;
        let folder = options.cache.folder().map_err(|why| anyhow!("there is no cache: {why}"))?;
        let entries = if folder.exists() { Cache::open(&folder, 0o700, MAX_BYTES)?.entries()? } else { Vec::new() };
        let (kernels, mebibytes) = (
            count(entries.len() as u64, "kernel"),
            entries.iter().map(|entry| entry.1).sum::<u64>() as f64 / f64::from(1 << 20),
        );
        let line = if self.action == Action::Clear {
            for (_, _, file) in &entries {
                std::fs::remove_file(file).with_context(|| format!("cannot remove {file:?}"))?;
            }
            format!("Removed {kernels}, {mebibytes:.1} MiB, from {}", folder.display())
        } else {
            format!("{} has {kernels}, in {mebibytes:.1} of at most {} MiB", folder.display(), MAX_BYTES >> 20)
        };
        Ok(writeln!(io::stdout(), "{line}")?)
    }
}
