//! `sunda off` and `sunda on`, for a JVM that is running.

use anyhow::{Context, Result, anyhow, ensure};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use sunda_options::switch::{FILE_BYTES, FILE_NAME, Switch, TEXT};

const EXAMPLES: &str = "Examples:
  sunda off 4711                            All runs in Java from the next slice on
  sunda off 4711 --class com.acme.Solver    Only kernels that hold code of this class stop
  sunda on 4711";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Turn {
    /// The JVM's process number, as jps gives it
    pid: u32,
    /// Only for these classes or packages
    #[arg(long = "class", value_name = "NAMES")]
    classes: Vec<String>,
}

impl Turn {
    pub fn run(self, is_on: bool) -> Result<()> {
        let file = open(self.pid)?;
        file.lock()?;
        let mut bytes = vec![0; FILE_BYTES];
        file.read_exact_at(&mut bytes, 0)?;
        let (changes, text) = bytes.split_first_chunk().expect("it is longer than a word");
        let mut switch = Switch::read(text);
        switch.turn(is_on, &self.classes)?;
        let text = switch.to_bytes();
        ensure!(
            TEXT + text.len() <= FILE_BYTES,
            "the names of all switched classes may have at most {} KiB",
            FILE_BYTES >> 10
        );
        file.write_all_at(&text, TEXT as u64)?;
        file.write_all_at(&(u64::from_ne_bytes(*changes) + 1).to_ne_bytes(), 0)?;
        Ok(writeln!(io::stdout(), "In process {}, Sunda is {switch}.", self.pid)?)
    }
}

fn open(pid: u32) -> Result<File> {
    let explain = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => anyhow!("there is no process {pid}"),
        ErrorKind::PermissionDenied => anyhow!("you may not look into process {pid}"),
        _ => anyhow!("cannot reach process {pid}: {error}"),
    };
    let owner =
        |process: &str| fs::metadata(format!("/proc/{process}/")).map(|metadata| metadata.uid()).map_err(explain);
    ensure!(
        owner(&pid.to_string())? == owner("self")?,
        "process {pid} is another user's, and only that user may switch it"
    );
    let is_switch =
        |path: &_| fs::read_link(path).is_ok_and(|name| name.to_string_lossy().contains(&format!("memfd:{FILE_NAME}")));
    let mut files = fs::read_dir(format!("/proc/{pid}/fd")).map_err(explain)?.flatten().map(|entry| entry.path());
    let path = files.find(is_switch).with_context(|| format!("process {pid} has not loaded Sunda"))?;
    File::options().read(true).write(true).open(path).map_err(explain)
}
