//! When the report is written, and to which file.

use super::{gather, meter};
use crate::faults::contained;
use crate::state::Agent;
use parking_lot::Mutex;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{process, thread};
use sunda_options::{Options, Owner};
use sunda_report::Report;

const REFRESH: Duration = Duration::from_secs(1);
/// A large report is refreshed so rarely that this takes one part in so many of the time.
const PATIENCE: u32 = 200;

enum State {
    Unplaced,
    At(PathBuf),
    Finished,
}

static STATE: Mutex<State> = Mutex::new(State::Unplaced);

/// Starts the thread that samples the CPU time and refreshes the report. Without it, the report still comes at exit.
pub fn start(agent: &'static Agent) {
    let work = || {
        let mut due = Instant::now() + REFRESH;
        loop {
            meter::sample();
            thread::sleep(meter::PERIOD);
            let now = Instant::now();
            if now >= due && agent.options.report.is_some() {
                _ = contained(|| save(&agent.options, &gather::report(agent, false), false));
                due = now + REFRESH.max(PATIENCE * now.elapsed());
            }
        }
    };
    _ = thread::Builder::new().name("sunda report".into()).spawn(work);
}

pub fn finish(options: &Options, report: &Report) {
    let mut errors = io::stderr();
    if let Err(error) = save(options, report, true) {
        _ = writeln!(
            errors,
            "sunda: cannot write the report {:?}: {error}",
            options.report.clone().unwrap_or_default()
        );
    }
    // A build tool's own JVMs have nothing to tell.
    if options.summary
        && (options.owner != Some(Owner::First) || report.is_worth_telling() || report.stood_down.is_some())
    {
        _ = errors.write_all(format!("\nsunda: {report}").as_bytes());
    }
}

fn save(options: &Options, report: &Report, is_last: bool) -> io::Result<()> {
    let Some(given) = &options.report else { return Ok(()) };
    let text = report.to_json();
    let mut state = STATE.lock();
    // Under `eager` a build tool's own JVM has loops in kernels too, and must not claim the file before its tests do.
    let may_claim = if options.eager { !report.pipelines.is_empty() } else { report.is_worth_telling() };
    let is_waiting = options.owner == Some(Owner::First) && !may_claim && !is_last;
    let path = match &*state {
        State::Finished => return Ok(()),
        State::Unplaced if is_waiting => return Ok(()),
        State::Unplaced => place(options, given, report, &text)?,
        State::At(path) => path.clone(),
    };
    *state = if is_last { State::Finished } else { State::At(path.clone()) };
    // A pipe, a terminal or a link cannot be replaced, nor can a file that is mounted by itself.
    let replaced = is_plain(&path) && replace(&path, &text).is_ok();
    if is_last && !replaced { fs::write(path, text) } else { Ok(()) }
}

fn is_plain(path: &Path) -> bool {
    fs::symlink_metadata(path).map_or(true, |metadata| metadata.is_file())
}

fn place(options: &Options, given: &Path, report: &Report, text: &str) -> io::Result<PathBuf> {
    if let Some(folder) = options.report_folder() {
        // A build may have cleaned it away.
        return fs::create_dir_all(folder).map(|()| folder.join(format!("sunda-{}.json", process::id())));
    }
    let is_ours = match options.owner.filter(|_| is_plain(given)) {
        None => true,
        Some(Owner::Process(number)) => number == process::id(),
        Some(Owner::First) => report.is_worth_telling() && claim(given, text)?,
    };
    let mut name = OsString::from(given.file_stem().unwrap_or_default());
    name.push(format!("-{}", process::id()));
    name.extend(given.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
    Ok(if is_ours { given.into() } else { given.with_file_name(name) })
}

fn claim(path: &Path, text: &str) -> io::Result<bool> {
    let mut file = File::options().append(true).create(true).open(path)?;
    file.lock()?;
    if file.metadata()?.len() > 0 { Ok(false) } else { file.write_all(text.as_bytes()).map(|()| true) }
}

/// A reader sees the old report or the new one, whole.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let permissions = fs::metadata(path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let mut file =
        tempfile::Builder::new().prefix(".sunda").permissions(permissions).tempfile_in(path.with_file_name(""))?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}
