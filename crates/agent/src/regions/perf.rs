//! The map from which Linux's `perf` takes the names of generated code.

use super::account::Account;
use super::loaded::Loaded;
use crate::state::agent;
use rustix::fs::{Mode, OFlags};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use sunda_dump::printable;

/// `perf record` sets it for the command that it runs.
const UNDER_PERF: &str = "PERF_BUILDID_DIR";

fn is_wanted() -> bool {
    agent().options.perf_map || std::env::var_os(UNDER_PERF).is_some()
}

pub fn announce(loaded: &Loaded) {
    if let Some(code) = loaded.kernel.code.machine_code().filter(|_| is_wanted()) {
        let name = printable(&loaded.context.title);
        _ = append(&format!("{:x} {:x} {name} [sunda]\n", code.as_ptr() as usize, code.len()));
    }
}

/// The JVM's `DumpPerfMapAtExit` overwrites the file.
pub fn announce_all() {
    if is_wanted() {
        Account::all().iter().flat_map(|account| account.kernels.ready()).for_each(|loaded| announce(&loaded));
    }
}

/// The folder is everyone's, so the file may be another user's trap.
fn append(line: &str) -> io::Result<()> {
    let flags =
        OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut file =
        File::from(rustix::fs::open(format!("/tmp/perf-{}.map", std::process::id()), flags, Mode::from(0o644))?);
    let metadata = file.metadata()?;
    let is_ours = metadata.is_file() && metadata.nlink() == 1 && metadata.uid() == rustix::process::geteuid().as_raw();
    if is_ours { file.write_all(line.as_bytes()) } else { Ok(()) }
}
